"""One fit for each simulated data set."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from chalkfit.batch.groups import first_suitable
from chalkfit.batch.parcels import ModelText
from chalkfit.batch.resuming import Batch
from chalkfit.batch.running import Failure
from chalkfit.binding import BoundModel, bind
from chalkfit.calibration.data import Simulator
from chalkfit.calibration.trial import Placing, Trial, run_trial
from chalkfit.calibration.verdict import FEWEST_SIMULATIONS
from chalkfit.errors import ChalkfitError
from chalkfit.settings import Method
from chalkfit.tables import Table


@dataclass(frozen=True)
class _Recipe:
    model: ModelText
    method: Method
    seed: int
    truth: Mapping[str, float]

    def __call__(self, table: Table) -> str:
        return json.dumps(vars(run_trial(bind(self.model.parsed(), table), self.truth, self.method, self.seed)))


def first_fittable(simulator: Simulator, method: Method) -> BoundModel:
    numbers = range(1, FEWEST_SIMULATIONS + 1)
    return first_suitable(simulator.fitted, method, numbers, lambda number: simulator.data_set(number).table)


def run_trials(simulator: Simulator, method: Method, count: int, batch: Batch) -> list[str | Failure]:
    def job(number: int) -> tuple[_Recipe, Table] | Failure:
        try:
            data = simulator.data_set(number)
        except ChalkfitError as error:
            return Failure(f"No data could be simulated: {error}")
        return _Recipe(ModelText.of(simulator.fitted), method, data.seed, data.truth), data.table

    return batch.run(map(job, range(1, count + 1)), count, "simulations")


def as_trial(outcome: str | Failure) -> Trial:
    if isinstance(outcome, Failure):
        return Trial(problem=outcome.message)
    found = json.loads(outcome)
    placings = {name: Placing(*values) for name, values in found["placings"].items()}
    return Trial(placings, found["engine"], tuple(found["warnings"]), found["problem"])
