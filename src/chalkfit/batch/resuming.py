"""A run that shows its progress and, given a place for its journal, goes on where it was interrupted."""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from chalkfit import progress
from chalkfit.batch.journal import Journal, discard_journal
from chalkfit.batch.running import Failure, run_tasks
from chalkfit.batch.workers import using
from chalkfit.errors import OptionError
from chalkfit.tables import Table
from chalkfit.tables.excerpts import fingerprint
from chalkfit.version import __version__

# Called with a table, it returns a JSON object as one line of ASCII. Its repr holds all else that decides the outcome.
Work = Callable[[Table], str]


@dataclass(frozen=True)
class Batch:
    """Where many fits run, and where their journal is kept."""

    journal_path: Path | None = None
    executor: Executor | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.executor is not None and self.scheduler is not None:
            raise OptionError("Give either an executor or a scheduler, not both.")
        if self.executor is not None and not isinstance(self.executor, Executor):
            raise OptionError(
                f"executor is a concurrent.futures.Executor, not a {type(self.executor).__name__}. "
                "For a Dask client, pass client.get_executor(pure=False)."
            )
        if self.scheduler is not None and not (isinstance(self.scheduler, str) and self.scheduler.strip()):
            raise OptionError(f"--scheduler is an address such as tcp://127.0.0.1:8786, not {self.scheduler!r}.")

    def run(
        self, jobs: Iterable[tuple[Work, Table] | Failure], total: int, noun: str, earlier: int = 0
    ) -> list[str | Failure]:
        """The outcomes, in the order of the jobs. A job may have failed already.

        The progress also counts so many `earlier` ones, of the rounds before this.
        """
        found: dict[int, str | Failure] = {}

        def done() -> str:
            return f"{earlier + len(found):,} of {earlier + total:,} {noun}"

        def keep(n: int, outcome: str | Failure) -> None:
            found[n] = outcome
            progress.report(f"Fitted {done()}", (earlier + len(found)) / (earlier + total))

        def tasks() -> Iterator[tuple[tuple[int, str], Callable[[], str]]]:
            for n, job in enumerate(jobs):
                if isinstance(job, Failure):
                    keep(n, job)
                    continue
                work, table = job
                key = fingerprint(table, work, __version__) if journal else ""
                if journal and (recalled := journal.recall(key)):
                    keep(n, recalled)
                else:
                    yield (n, key), partial(work, table)

        if not earlier:
            progress.report("Waiting for the workers")
        with using(self.executor, self.scheduler) as workers:
            journal = self.journal_path and Journal(self.journal_path)
            try:
                with closing(run_tasks(tasks(), workers)) as outcomes:
                    for (n, key), outcome in outcomes:
                        if journal and isinstance(outcome, str):
                            journal.record(key, outcome)
                        keep(n, outcome)
            except KeyboardInterrupt:
                print(self._how_to_go_on(done()), file=sys.stderr)
                raise
        return [found[n] for n in range(total)]

    def tidy(self, outcomes: Iterable[str | Failure]) -> None:
        """Removes the journal, once the results are safe. After a crash it stays, so a rerun does only the rest."""
        if self.journal_path and not any(isinstance(outcome, Failure) and outcome.is_crash for outcome in outcomes):
            discard_journal(self.journal_path)

    def _how_to_go_on(self, done: str) -> str:
        if self.journal_path:
            return f"{done} are done, and kept in {self.journal_path.parent}. Run the same command again to go on."
        return f"{done} were done. With --out FOLDER, a run that is interrupted goes on where it stopped."
