"""The process that does the jobs, so that none can freeze the server or take it down.

It reads pickled jobs from standard input, where None asks it to drop the job at hand. It writes frames of JSON, and an
empty one whenever it is free again.
"""

import json
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from typing import Any

from chalkfit import progress
from chalkfit.errors import ChalkfitError
from chalkfit.workbench.jobs import JOBS, warm_up
from chalkfit.workbench.problems import problem
from chalkfit.workbench.requests import Job


class _Dropped(BaseException):
    """Not an Exception, so that no handler on the way takes it for a failure of its own."""


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's.
    frames = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not land among the frames.
    jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
    is_dropped = threading.Event()

    def write(content: bytes) -> None:
        try:
            frames.write(len(content).to_bytes(8) + content)
            frames.flush()
        except OSError:
            os._exit(0)

    def tell(event: dict[str, Any]) -> None:
        if is_dropped.is_set():
            raise _Dropped
        write(json.dumps(event, allow_nan=False).encode() + b"\n")

    def listen() -> None:
        try:
            while True:
                if job := pickle.load(sys.stdin.buffer):
                    is_dropped.clear()
                    jobs.put(job)
                else:
                    is_dropped.set()
        finally:
            os._exit(0)  # The server has gone, and no fit should outlive it.

    warm_up()
    # Only now: on Windows, a thread that waits on standard input holds up the loading of some libraries.
    threading.Thread(target=listen, daemon=True).start()
    while True:
        write(b"")
        job = jobs.get()
        try:
            with progress.listening(lambda activity, done: tell({"progress": {"activity": activity, "done": done}})):
                for event in _events(job):
                    tell(event)
        except _Dropped:
            pass


def _events(job: Job) -> Iterator[dict[str, Any]]:
    try:
        yield from JOBS[job.kind](job)
    except ChalkfitError as error:
        yield {"problem": problem(error)}
    except Exception as error:
        traceback.print_exc()
        message = f"chalkfit ran into a fault of its own ({type(error).__name__}: {error}). The terminal has details."
        yield {"problem": {"message": message, "crashed": True}}


if __name__ == "__main__":
    main()
