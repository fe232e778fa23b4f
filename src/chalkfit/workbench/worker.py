"""The process that does the jobs, so that none can freeze the server or take it down.

It reads pickled jobs from standard input, where None asks it to drop the job at hand. It writes frames of JSON, and an
empty one whenever it is free again.
"""

import ctypes
import json
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from chalkfit import progress
from chalkfit.errors import ChalkfitError
from chalkfit.workbench.forms import FORMS
from chalkfit.workbench.helpers import end_helpers
from chalkfit.workbench.jobs.table import JOBS, warm_up
from chalkfit.workbench.remedies import problem
from chalkfit.workbench.requests import LENGTH_BYTES, Job


class _Dropped(BaseException):
    """Not an Exception, so that no handler on the way takes it for a failure of its own."""


class _Channel:
    """The connection to the server. It takes over standard input and standard output."""

    def __init__(self) -> None:
        self._frames = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # Whatever a library prints must not land among the frames.
        # Nor may a process that this one starts share the pipe on which a thread is waiting.
        self._orders = os.fdopen(os.dup(0), "rb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        _update_standard_handles()
        self._jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
        self._is_dropped = threading.Event()

    def listen(self) -> None:
        """Runs in a thread of its own, so that a job can be dropped while it is at work."""
        try:
            while True:
                if job := pickle.load(self._orders):
                    self._is_dropped.clear()
                    self._jobs.put(job)
                else:
                    self._is_dropped.set()
        finally:
            _leave()

    def next_job(self) -> Job:
        """Says that this worker is free, and waits."""
        self._write(b"")
        return self._jobs.get()

    def tell(self, event: dict[str, Any]) -> None:
        """Raises `_Dropped` if the job is no longer wanted."""
        if self._is_dropped.is_set():
            raise _Dropped
        self._write(json.dumps(event, allow_nan=False).encode() + b"\n")

    def tell_progress(self, activity: str, done: float | None) -> None:
        self.tell({"progress": {"activity": activity, "done": done}})

    def _write(self, content: bytes) -> None:
        try:
            self._frames.write(len(content).to_bytes(LENGTH_BYTES) + content)
            self._frames.flush()
        except OSError:
            _leave()


def _update_standard_handles() -> None:
    """On Windows a new process inherits these, not the descriptors. Under pythonw.exe, `dup2` leaves them stale."""
    if sys.platform == "win32":
        import msvcrt

        for descriptor, which in enumerate((subprocess.STD_INPUT_HANDLE, subprocess.STD_OUTPUT_HANDLE)):
            ctypes.windll.kernel32.SetStdHandle(which, ctypes.c_void_p(msvcrt.get_osfhandle(descriptor)))


def _leave() -> None:
    """The server has gone, and no fit should outlive it."""
    end_helpers(os.getpid())
    os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's.
    channel = _Channel()
    warm_up()
    # Only now: on Windows, a thread that waits on standard input holds up the loading of some libraries.
    threading.Thread(target=channel.listen, daemon=True).start()
    while True:
        job = channel.next_job()
        with suppress(_Dropped), progress.listening(channel.tell_progress):
            for event in _events(job):
                channel.tell(event)


def _events(job: Job) -> Iterator[dict[str, Any]]:
    try:
        yield from JOBS[job.kind](job)
    except ChalkfitError as error:
        yield {"problem": problem(error, job.kind.value if job.kind.value in FORMS else None)}
    except Exception as error:
        traceback.print_exc()
        message = f"chalkfit ran into a fault of its own ({type(error).__name__}: {error}). The terminal has details."
        yield {"problem": {"message": message, "crashed": True}}


if __name__ == "__main__":
    main()
