"""What every method of computing the posterior hands back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

from chalkfit import capacity
from chalkfit.arrays import Floats, Ints, in_blocks
from chalkfit.binding import Quantity
from chalkfit.inference.basins import Origin
from chalkfit.inference.evidence import Evidence
from chalkfit.inference.samplers.mixing import Mixing

if TYPE_CHECKING:
    from chalkfit.inference.grids.grid import Grid

CHAINS = 4
# From a grid or a closed form, where draws are independent.
DRAWS_PER_CHAIN = 1000
# Draws times quantities, up to which draws that the estimates do not need are made and kept.
SPARE_VALUES = 16_000_000
# The ends of the 95% interval, at which the checks judge whatever the user's own interval is.
_CHECKED_ENDS = (0.025, 0.975)
# A tail index of 1 leaves no mean, and one of 1/2 no variance. Just short of 1, a mean is too noisy to give.
_HEAVIEST_FOR_A_MEAN, _HEAVIEST_FOR_AN_SD = 0.85, 0.5
# The tail index is estimated from the furthest draws: so many times the root of their number, and once that root.
_DEPTHS = (3, 1)
# By trial, this makes up for the estimator's bias in a Student t's tails.
_INDEX_CORRECTION = 1.15
# If all of so many missing draws lay in one tail, the end of a 95% interval would move by a tenth of an error.
MOST_UNDEFINED = 0.005


@dataclass(frozen=True)
class Summaries:
    """One entry for each quantity; NaN where it does not exist."""

    mean: Floats
    sd: Floats
    quantiles: Mapping[float, Floats]

    @property
    def width(self) -> Floats:
        """A standard deviation that always exists: a quarter of the 95% interval."""
        lower, upper = (self.quantiles[end] for end in _CHECKED_ENDS)
        return (upper - lower) / 4

    def without_moments(self, lacking_mean: Ints, lacking_sd: Ints) -> "Summaries":
        mean, sd = self.mean.copy(), self.sd.copy()
        mean[lacking_mean] = sd[lacking_sd] = np.nan
        return Summaries(mean, sd, self.quantiles)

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
    sampler: str = ""  # its name, under the method "mcmc"
    origin: Origin | None = None  # of a population, if one made the draws or confirmed them

    @property
    def engine(self) -> str:
        return {"mcmc": self.sampler, "grid": "a grid", "exact": "a closed form"}[self.method]


def probabilities(mass: float) -> list[float]:
    """For the central interval, for one-sided limits, and for the 95% at which the checks judge."""
    return sorted({(1 - mass) / 2, 0.5, (1 + mass) / 2, 1 - mass, mass, *_CHECKED_ENDS})


def independent_draws(quantities: int) -> int:
    """How many to keep from a grid or a closed form, whose estimates do not rest on them."""
    fewest = capacity.DRAWN_VALUES // capacity.QUANTITIES_WITH_DRAWS
    return CHAINS * min(DRAWS_PER_CHAIN, max(SPARE_VALUES // quantities, fewest) // CHAINS)


def summarise_draws(values: Floats, quantities: Sequence[Quantity], mass: float) -> Summaries:
    flat, positions = values.reshape(-1, values.shape[-1]), np.arange(len(quantities))
    blocks = ((positions[block], flat[:, block]) for block in in_blocks(len(quantities), len(flat)))
    return summarise_blocks(blocks, quantities, mass)


@np.errstate(all="ignore")
def summarise_blocks(blocks: Iterable[tuple[Ints, Floats]], quantities: Sequence[Quantity], mass: float) -> Summaries:
    """Each block has the positions of some quantities, and draws × those. The others are left as NaN."""
    wanted = probabilities(mass)
    mean, sd = np.full((2, len(quantities)), np.nan)
    quantiles = np.full((len(wanted), len(quantities)), np.nan)
    for which, draws in blocks:
        ordered = np.array(_without_rare_gaps(draws), order="F")
        ordered.sort(axis=0)
        quantiles[:, which] = np.quantile(ordered, wanted, axis=0)
        median = quantiles[wanted.index(0.5), which]
        deviations = ordered - median  # Summing about the median keeps the digits of a very precise value.
        heaviness = np.where([quantities[n].is_bounded for n in which], 0, _tail_index(deviations))
        mean[which] = np.where(heaviness > _HEAVIEST_FOR_A_MEAN, np.nan, median + deviations.mean(axis=0))
        sd[which] = np.where(heaviness > _HEAVIEST_FOR_AN_SD, np.nan, deviations.std(axis=0, ddof=1))
    return Summaries(mean, sd, dict(zip(wanted, quantiles, strict=True)))


def _without_rare_gaps(draws: Floats) -> Floats:
    """Where a quantity is undefined in very few draws, other draws stand in for those."""
    is_undefined = np.isnan(draws)
    shares = is_undefined.mean(axis=0)
    patchy = np.flatnonzero((shares > 0) & (shares <= MOST_UNDEFINED))
    found = draws.copy() if len(patchy) else draws
    for n in patchy:
        gaps = is_undefined[:, n]
        found[gaps, n] = draws[~gaps, n][: gaps.sum()]
    return found


def _tail_index(deviations: Floats) -> Floats:
    """A cautious estimate of k in a power-law tail, which has moments only below the order 1/k.

    This is Hill's estimator on the distances from the median, less two standard errors. It takes the lesser of two
    depths, because a LogNormal's tail looks heavy at first and lightens further out.
    """
    distances = np.sort(np.abs(deviations), axis=0)
    found = []
    for depth in _DEPTHS:
        count = int(depth * len(distances) ** 0.5)
        hill = np.log(distances[-count:] / distances[-count - 1]).mean(axis=0)
        found.append(hill * (1 - 2 / count**0.5) * _INDEX_CORRECTION)
    return np.nan_to_num(np.minimum(*found), posinf=0)
