"""What every method of computing the posterior hands back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference.peaks.importance import Evidence
from chalkfit.inference.samplers.mixing import Mixing
from chalkfit.posterior import Quantity

if TYPE_CHECKING:
    from chalkfit.inference.grids.grid import Grid

CHAINS = 4
# From a grid or a closed form, where draws are independent.
DRAWS_PER_CHAIN = 1000


@dataclass(frozen=True)
class Summaries:
    """One entry for each quantity; NaN where it does not exist."""

    mean: Floats
    sd: Floats
    quantiles: Mapping[float, Floats]


@dataclass(frozen=True)
class Computed:
    method: Literal["mcmc", "grid", "exact"]
    description: str  # such as "4 chains of 500 NUTS draws"
    summaries: Summaries
    points: Floats  # chains × draws × dimension, in free coordinates
    values: Floats  # chains × draws × quantities
    evidence: Evidence | None = None
    mixing: Mixing | None = None
    statistics: Mapping[str, Floats] = field(default_factory=dict)  # the sampler's, under ArviZ's names
    # What keeps the numbers from being right, as a sentence with the next step. Chains are judged by the checks.
    failure: str | None = None
    closed_forms: Mapping[str, str] = field(default_factory=dict)
    grid: "Callable[[], Grid | None] | None" = None


def probabilities(level: float) -> list[float]:
    """For the central interval, for one-sided limits, and for the 95% at which the checks judge."""
    return sorted({(1 - level) / 2, 0.5, (1 + level) / 2, 1 - level, level, 0.025, 0.975})


def summarise_draws(values: Floats, quantities: Sequence[Quantity], level: float) -> Summaries:
    flat = values.reshape(-1, values.shape[-1])
    ordered = np.sort(flat, axis=0)
    with np.errstate(all="ignore"):
        wanted = probabilities(level)
        quantiles = np.quantile(ordered, wanted, axis=0)
        median = quantiles[wanted.index(0.5)]  # Summing about it keeps the digits of a very precise value.
        heaviness = np.where([quantity.is_bounded for quantity in quantities], 0, _tail_index(ordered))
        mean = np.where(heaviness > 0.85, np.nan, median + (flat - median).mean(axis=0))
        sd = np.where(heaviness > 0.5, np.nan, (flat - median).std(axis=0, ddof=1))
    return Summaries(mean, sd, dict(zip(wanted, quantiles, strict=True)))


def _tail_index(ordered: Floats) -> Floats:
    """A cautious estimate of k in a power-law tail, which has moments only below the order 1/k.

    This is Hill's estimator on the distances from the median, less two standard errors. It takes the lesser of two
    depths, because a LogNormal's tail looks heavy at first and lightens further out.
    """
    distances = np.sort(np.abs(ordered - np.median(ordered, axis=0)), axis=0)
    found = []
    for count in (int(3 * len(ordered) ** 0.5), int(len(ordered) ** 0.5)):
        found.append(np.log(distances[-count:] / distances[-count - 1]).mean(axis=0) * (1 - 2 / count**0.5) * 1.15)
    return np.nan_to_num(np.minimum(*found), posinf=0)
