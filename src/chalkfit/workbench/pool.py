"""Worker processes that have imported everything before they are needed."""

import asyncio
import json
import pickle
import subprocess
import sys
from collections.abc import AsyncGenerator, Coroutine
from contextlib import suppress
from enum import Enum, auto
from typing import Any

from chalkfit.workbench.helpers import end_helpers
from chalkfit.workbench.requests import LENGTH_BYTES, Job
from chalkfit.workbench.work import Inputs

# One for a fit, one for the priors or the data beside it, and one while an abandoned fit winds down.
SIZE = 3
# A new process costs seconds of imports, so a worker gets this long to drop its job before it is ended.
_GRACE_SECONDS = 2.0
# So that a worker that cannot start does not keep a core busy trying.
_SECONDS_BETWEEN_TRIES = 5.0
# -P: a numpy.py that lies in the user's folder is not imported.
# -W: when a worker is ended by force, loky clears up after its helpers, and need not say so.
_COMMAND = (sys.executable, "-P", "-W", "ignore:resource_tracker", "-m", "chalkfit.workbench.worker")
# Ctrl-C reaches every process of a terminal, and a worker that is still starting would print a traceback.
if sys.platform == "win32":
    _SHIELDED: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    _SHIELDED: dict[str, Any] = {"start_new_session": True}
_CRASHED = "The process that did the work ended unexpectedly, perhaps for lack of memory. Your text is safe."


class _State(Enum):
    BUSY = auto()
    FREE = auto()
    ENDED = auto()


class _Worker:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self.process = process
        self.job: Job | None = None  # its latest
        # What it has and need not fit again: a single fit, and those of all groups.
        self.fitted: Inputs | None = None
        self.fitted_by_group: Inputs | None = None
        # Read by a task of its own, so that a cancelled request never stops in the middle of a frame.
        self.frames: asyncio.Queue[bytes | _State] = asyncio.Queue()

    async def read(self) -> None:
        """Passes on each event, and each change to being free or having ended."""
        output = self.process.stdout
        assert output
        with suppress(asyncio.IncompleteReadError):
            while True:
                length = int.from_bytes(await output.readexactly(LENGTH_BYTES))
                self.frames.put_nowait(await output.readexactly(length) if length else _State.FREE)
        self.frames.put_nowait(_State.ENDED)

    def send(self, job: Job | None) -> None:
        """None asks it to drop the job at hand."""
        assert self.process.stdin
        if not self.process.stdin.is_closing():
            self.process.stdin.write(pickle.dumps(job))

    def begin(self, job: Job) -> None:
        self.job = job
        if job.subject and job.subject.is_of_all_groups:
            self.fitted_by_group = job.subject
        elif job.subject:
            self.fitted = job.subject
        self.send(job)

    def kill(self) -> None:
        if self.process.returncode is None:
            end_helpers(self.process.pid)
        with suppress(ProcessLookupError):
            self.process.kill()


class Pool:
    def __init__(self) -> None:
        self.workers: set[_Worker] = set()
        self.idle: list[_Worker] = []
        self._changed = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._has_started_one = asyncio.Event()
        self._failures = 0  # to start a worker
        self._is_closed = False

    def open(self) -> None:
        for place in range(SIZE):
            self._in_background(self._keep_a_worker(is_first=place == 0))

    async def close(self) -> None:
        self._is_closed = True
        self._changed.set()
        for worker in list(self.workers):
            worker.kill()
        await asyncio.gather(*(worker.process.wait() for worker in self.workers))

    async def run(self, job: Job) -> AsyncGenerator[bytes, None]:
        """The job's events, as lines of JSON. To leave off early is to cancel the job."""
        if not (worker := await self._take(job)):
            yield _crash("The process that does the work could not start. The terminal has details.")
            return
        state = _State.BUSY
        try:
            worker.begin(job)
            while isinstance(frame := await worker.frames.get(), bytes):
                yield frame
            state = frame
            if state is _State.ENDED:
                yield _crash(_CRASHED)
        finally:
            if state is _State.BUSY:
                self._in_background(self._recall(worker))
            elif state is _State.FREE:
                self._release(worker)

    async def _take(self, job: Job) -> _Worker | None:
        """Waits for a worker. None if there will be none, because the pool has closed or one failed to start."""
        failures = self._failures
        while not (able := self._able(job)):
            if self._is_closed or self._failures > failures:
                return None
            self._changed.clear()
            await self._changed.wait()
        worker = able[-1]
        self.idle.remove(worker)
        return worker

    def _able(self, job: Job) -> list[_Worker]:
        """What follows a fit waits for the worker that has it, which may still be drawing its figures."""
        holders = [worker for worker in self.workers if self._is_worth_waiting_for(worker, job.subject)]
        return [worker for worker in self.idle if worker in holders or not holders]

    def _is_worth_waiting_for(self, worker: _Worker, subject: Inputs | None) -> bool:
        if not (subject and worker.job) or subject not in (worker.fitted, worker.fitted_by_group):
            return False
        return worker in self.idle or (worker.job.subject == subject and not worker.job.may_take_minutes)

    def _release(self, worker: _Worker) -> None:
        if worker in self.workers:
            self.idle.append(worker)
            self._changed.set()

    async def _recall(self, worker: _Worker) -> None:
        """Takes a worker off a job that nobody waits for, by force if it does not stop in time."""
        worker.send(None)
        try:
            async with asyncio.timeout(_GRACE_SECONDS):
                while isinstance(frame := await worker.frames.get(), bytes):
                    pass
            if frame is _State.FREE:
                self._release(worker)
        except TimeoutError:
            worker.kill()

    async def _keep_a_worker(self, is_first: bool) -> None:
        """Starts a worker, and another whenever that one ends."""
        if not is_first:  # The first is ready sooner with the cores to itself.
            await self._has_started_one.wait()
        while not self._is_closed:
            pipe = asyncio.subprocess.PIPE
            worker = _Worker(await asyncio.create_subprocess_exec(*_COMMAND, stdin=pipe, stdout=pipe, **_SHIELDED))
            self.workers.add(worker)
            if self._is_closed:
                worker.kill()
            reading = self._in_background(worker.read())
            has_started = await worker.frames.get() is not _State.ENDED
            if has_started:
                self._has_started_one.set()
                self._release(worker)
            await reading
            self.workers.discard(worker)
            self.idle = [other for other in self.idle if other is not worker]
            self._changed.set()
            await worker.process.wait()
            if not has_started:
                self._failures += 1
                self._changed.set()
                await asyncio.sleep(_SECONDS_BETWEEN_TRIES)

    def _in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)  # The loop holds its tasks only weakly.
        task.add_done_callback(self._tasks.discard)
        return task


def _crash(message: str) -> bytes:
    return json.dumps({"problem": {"message": message, "crashed": True}}).encode() + b"\n"
