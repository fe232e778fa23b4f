"""The processes that a worker starts to share out many fits. None may outlive it."""

from contextlib import suppress

import psutil


def end_helpers(worker: int) -> None:
    """`worker` is a process's ID. The one that clears up after the others ignores the signal, and ends by itself."""
    with suppress(psutil.Error):
        for helper in psutil.Process(worker).children(recursive=True):
            with suppress(psutil.Error):
                helper.terminate()
