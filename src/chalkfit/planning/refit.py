"""One fit of a simulated outcome, as the user would make it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chalkfit.binding import BoundModel
from chalkfit.checks import failures_in
from chalkfit.fitting import infer_and_check
from chalkfit.settings import FEWEST_DRAWS, Settings


class RefitEstimate(NamedTuple):
    """What does not exist is NaN."""

    lower: float = np.nan
    median: float = np.nan
    upper: float = np.nan
    sd: float = np.nan


@dataclass(frozen=True)
class Refit:
    """One that failed has a `problem`, and no estimates."""

    estimates: dict[str, RefitEstimate]
    problem: str | None = None

    def __getitem__(self, name: str) -> RefitEstimate:
        return self.estimates.get(name, RefitEstimate())


def interval_shares(mass: float) -> tuple[float, float, float]:
    """Below an interval's lower end, its median and its upper end."""
    return (1 - mass) / 2, 0.5, (1 + mass) / 2


def run_refit(bound: BoundModel, names: Sequence[str], mass: float, seed: int) -> Refit:
    inference, checks = infer_and_check(bound, Settings("auto", mass, seed, draws=FEWEST_DRAWS))
    failed = failures_in(checks)
    if failed or not inference.computed:
        return Refit({}, failed)
    summaries = inference.computed.summaries
    quantiles = [summaries.quantiles[share] for share in interval_shares(mass)]
    rows = zip(inference.posterior.readout.names, np.column_stack([*quantiles, summaries.sd]).tolist(), strict=True)
    return Refit({name: RefitEstimate(*row) for name, row in rows if name in names})
