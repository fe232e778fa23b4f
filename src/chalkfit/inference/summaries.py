"""What every method of computing the posterior hands back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

from chalkfit import limits
from chalkfit.arrays import Floats, Ints, in_blocks
from chalkfit.binding import Quantity
from chalkfit.inference.importance import Evidence
from chalkfit.inference.samplers.mixing import Mixing

if TYPE_CHECKING:
    from chalkfit.inference.grids.grid import Grid

CHAINS = 4
# From a grid or a closed form, where draws are independent.
DRAWS_PER_CHAIN = 1000
# Draws times quantities, up to which draws that the estimates do not need are made and kept.
SPARE_VALUES = 16_000_000


@dataclass(frozen=True)
class Summaries:
    """One entry for each quantity; NaN where it does not exist."""

    mean: Floats
    sd: Floats
    quantiles: Mapping[float, Floats]

    @property
    def width(self) -> Floats:
        """A standard deviation that always exists: a quarter of the 95% interval."""
        return (self.quantiles[0.975] - self.quantiles[0.025]) / 4

    def plus(self, origins: Floats) -> "Summaries":
        return Summaries(self.mean + origins, self.sd, {p: found + origins for p, found in self.quantiles.items()})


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


def independent_draws(quantities: int) -> int:
    """How many to keep from a grid or a closed form, whose estimates do not rest on them."""
    fewest = limits.DRAWN_VALUES // limits.QUANTITIES_WITH_DRAWS
    return CHAINS * min(DRAWS_PER_CHAIN, max(SPARE_VALUES // quantities, fewest) // CHAINS)


def summarise_draws(values: Floats, quantities: Sequence[Quantity], level: float) -> Summaries:
    flat, positions = values.reshape(-1, values.shape[-1]), np.arange(len(quantities))
    blocks = ((positions[block], flat[:, block]) for block in in_blocks(len(quantities), len(flat)))
    return summarise_blocks(blocks, quantities, level)


@np.errstate(all="ignore")
def summarise_blocks(blocks: Iterable[tuple[Ints, Floats]], quantities: Sequence[Quantity], level: float) -> Summaries:
    """Each block has the positions of some quantities, and draws × those. The others are left as NaN."""
    wanted = probabilities(level)
    mean, sd = np.full((2, len(quantities)), np.nan)
    quantiles = np.full((len(wanted), len(quantities)), np.nan)
    for which, draws in blocks:
        ordered = np.array(draws, order="F")
        ordered.sort(axis=0)
        quantiles[:, which] = np.quantile(ordered, wanted, axis=0)
        median = quantiles[wanted.index(0.5), which]
        deviations = ordered - median  # Summing about the median keeps the digits of a very precise value.
        heaviness = np.where([quantities[n].is_bounded for n in which], 0, _tail_index(deviations))
        mean[which] = np.where(heaviness > 0.85, np.nan, median + deviations.mean(axis=0))
        sd[which] = np.where(heaviness > 0.5, np.nan, deviations.std(axis=0, ddof=1))
    return Summaries(mean, sd, dict(zip(wanted, quantiles, strict=True)))


def _tail_index(deviations: Floats) -> Floats:
    """A cautious estimate of k in a power-law tail, which has moments only below the order 1/k.

    This is Hill's estimator on the distances from the median, less two standard errors. It takes the lesser of two
    depths, because a LogNormal's tail looks heavy at first and lightens further out.
    """
    distances = np.sort(np.abs(deviations), axis=0)
    found = []
    for count in (int(3 * len(distances) ** 0.5), int(len(distances) ** 0.5)):
        found.append(np.log(distances[-count:] / distances[-count - 1]).mean(axis=0) * (1 - 2 / count**0.5) * 1.15)
    return np.nan_to_num(np.minimum(*found), posinf=0)
