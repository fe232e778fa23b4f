"""Runs tasks on workers, a bounded number at a time, and outlives those that crash."""

import itertools
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from chalkfit import progress
from chalkfit.batch.workers import Workers, deferring_ctrl_c, local_workers
from chalkfit.errors import ChalkfitError, FitError, OptionError, describe_bug
from chalkfit.parallel import single_threaded
from chalkfit.version import __version__

Key = TypeVar("Key")
Outcome = TypeVar("Outcome")
Task = tuple[Key, Callable[[], Outcome]]

# Python on Windows does not notice Ctrl-C during a wait without a limit.
_WAIT_SECONDS = 0.5


@dataclass(frozen=True)
class Failure:
    """Why a task has no outcome."""

    message: str
    is_bad_input: bool = False
    is_crash: bool = False  # its process died, which may not happen another time


def run_tasks(tasks: Iterable[Task[Key, Outcome]], workers: Workers) -> Generator[tuple[Key, Outcome | Failure]]:
    """Outcomes in the order in which they arrive. Tasks must pickle, and are taken only as there is room for them.

    Close the iterator to stop the tasks that are in flight.
    """
    run: _Run[Key, Outcome] = _Run(workers)
    try:
        yield from run.outcomes(iter(tasks))
    finally:
        run.abandon()


class _Run(Generic[Key, Outcome]):
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.flying: dict[Future[Any], Task[Key, Outcome]] = {}

    def outcomes(self, tasks: Iterator[Task[Key, Outcome]]) -> Iterator[tuple[Key, Outcome | Failure]]:
        while True:
            lost: list[Task[Key, Outcome]] = []
            is_broken = False
            while True:
                # After a loss nothing new starts, so that the lost tasks can be tried alone.
                room = 0 if lost else self.workers.room - len(self.flying)
                for task in itertools.islice(tasks, room):
                    self._start(task)
                if not self.flying:
                    break
                for future in self._wait():
                    task = self.flying.pop(future)
                    if error := _error_of(future):
                        lost.append(task)
                        is_broken |= isinstance(error, BrokenExecutor)
                    else:
                        yield task[0], _outcome_of(future)
            if not lost:
                return
            if is_broken and not self.workers.is_local:
                warnings.warn("A crash broke the executor. The other fits run on this computer's cores.", stacklevel=1)
                self.workers = local_workers()
                tasks = itertools.chain(lost, tasks)
            else:
                # A crash loses every task of a pool. Running each alone shows which one caused it.
                yield from ((task[0], self._alone(task)) for task in lost)

    def abandon(self) -> None:
        if self.flying and self.workers.is_local:
            self.workers.executor.shutdown(kill_workers=True)  # type: ignore[call-arg]
        elif self.workers.is_connected():
            for future in self.flying:
                future.cancel()

    def _wait(self) -> set[Future[Any]]:
        done = wait(self.flying, _WAIT_SECONDS, FIRST_COMPLETED).done
        if not done and not self.workers.is_connected():
            raise FitError("The connection to the scheduler was lost. With --out, the same command goes on from here.")
        return done

    def _start(self, task: Task[Key, Outcome]) -> Future[Any]:
        with deferring_ctrl_c() if self.workers.is_local else nullcontext():
            future: Future[Any]
            try:
                future = self.workers.executor.submit(_attempt, task[1])
            except Exception as error:  # Each kind of executor has its own way to say that it is closed.
                future = Future()
                future.set_exception(error)
            self.flying[future] = task
        return future

    def _alone(self, task: Task[Key, Outcome]) -> Outcome | Failure:
        """Tries a lost task once more. If it is lost again, an empty task shows whether the workers are at fault."""
        future = self._finished(task)
        if not _error_of(future):
            return _outcome_of(future)
        empty: Task[Key, Any] = (task[0], int)
        if error := _error_of(self._finished(empty)):
            raise FitError(
                f"The workers cannot run even an empty task: {type(error).__name__}: {error}\n"
                f"Check that they are running, and that chalkfit {__version__} is installed on each, "
                "and on the scheduler if there is one."
            )
        return Failure(
            "The process that ran this fit died, twice. It may have run out of memory: try this fit on its own.",
            is_crash=True,
        )

    def _finished(self, task: Task[Key, Outcome]) -> Future[Any]:
        """Runs one task to its end, replacing the local pool if that is broken before or after."""
        if self.workers.is_local:
            self.workers = local_workers()
        future = self._start(task)
        while not future.done():
            self._wait()
        del self.flying[future]
        if self.workers.is_local and _error_of(future):
            self.workers = local_workers()
        return future


def _attempt(work: Callable[[], Outcome]) -> tuple[str, Outcome | Failure]:
    """Runs on a worker. It raises nothing, so an error from a future always concerns the worker itself."""
    try:
        with single_threaded(), progress.listening(None):
            return __version__, work()
    except ChalkfitError as error:
        return __version__, Failure(str(error), is_bad_input=error.exit_status == OptionError.exit_status)
    except Exception as error:
        return __version__, Failure(describe_bug(error))


def _error_of(future: Future[Any]) -> BaseException | None:
    return RuntimeError("the task was cancelled") if future.cancelled() else future.exception()


def _outcome_of(future: Future[Any]) -> Any:
    version, outcome = future.result()
    if version != __version__:
        raise OptionError(f"A worker has chalkfit {version}, and this computer {__version__}. Install the same on all.")
    return outcome
