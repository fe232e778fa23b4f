"""One fit for each simulated outcome of a plan."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field

from chalkfit.batch.parcels import ModelText
from chalkfit.batch.resuming import Batch
from chalkfit.batch.running import Failure
from chalkfit.binding import bind
from chalkfit.planning.prospect import RefitJob
from chalkfit.planning.refit import Refit, RefitEstimate, run_refit
from chalkfit.tables import Table


@dataclass(frozen=True)
class _RefitRecipe:
    model: ModelText
    names: tuple[str, ...]
    mass: float
    seed: int

    def __call__(self, table: Table) -> str:
        return json.dumps(vars(run_refit(bind(self.model.parsed(), table), self.names, self.mass, self.seed)))


@dataclass(frozen=True)
class BatchRefitter:
    """A plan calls it once a round."""

    batch: Batch
    model: ModelText
    mass: float
    outcomes: list[str | Failure] = field(default_factory=list)  # of all rounds so far

    def __call__(self, jobs: Iterable[RefitJob | str], count: int) -> list[Refit]:
        found = self.batch.run(map(self._work, jobs), count, "simulated outcomes", earlier=len(self.outcomes))
        self.outcomes.extend(found)
        return list(map(_as_refit, found))

    def _work(self, job: RefitJob | str) -> tuple[_RefitRecipe, Table] | Failure:
        if isinstance(job, str):
            return Failure(job)
        return _RefitRecipe(self.model, job.names, self.mass, job.seed), job.table


def _as_refit(outcome: str | Failure) -> Refit:
    if isinstance(outcome, Failure):
        return Refit({}, outcome.message)
    found = json.loads(outcome)
    return Refit({name: RefitEstimate(*values) for name, values in found["estimates"].items()}, found["problem"])
