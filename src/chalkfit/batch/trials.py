"""The fit of one simulated data set, as a task."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from chalkfit.analysis.calibration_trial import Placing, Trial, run_trial
from chalkfit.batch.parcels import ModelText
from chalkfit.batch.running import Failure
from chalkfit.defaults import Method
from chalkfit.posterior import bind
from chalkfit.tables import Table


@dataclass(frozen=True)
class TrialRecipe:
    model: ModelText
    method: Method
    seed: int
    truth: Mapping[str, float]

    def __call__(self, table: Table) -> str:
        return json.dumps(vars(run_trial(bind(self.model.parsed(), table), self.truth, self.method, self.seed)))


def as_trial(outcome: str | Failure) -> Trial:
    if isinstance(outcome, Failure):
        return Trial(problem=outcome.message)
    found = json.loads(outcome)
    placings = {name: Placing(*values) for name, values in found["placings"].items()}
    return Trial(placings, found["engine"], tuple(found["warnings"]), found["problem"])
