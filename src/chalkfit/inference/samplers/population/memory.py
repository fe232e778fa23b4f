"""Effective draws of walkers, allowing for what they still remember of where tempering left them.

Tempering gives each region about its due share of the walkers, but with an error that no later count of them shows.
That error fades only as walkers move from region to region. So what is left of it is added to the usual one.
"""

import numpy as np

from chalkfit.arrays import Floats, in_blocks
from chalkfit.inference.samplers.mixing import TAIL_SHARE, Mixing, measure_mixing
from chalkfit.inference.summaries import CHAINS

# Tempering is credited with no more than so many independent draws. A tail's mass may then be off by most of itself.
_WORTH_OF_TEMPERING = 35
# A change from the earlier draws to the later ones counts as an error as far as it passes so many standard errors.
_DRIFT_BY_CHANCE = 3.5


def by_walker(array: Floats) -> Floats:
    """From times × walkers to chains × draws, with one walker's draws after another's. A chain is in one half."""
    return np.swapaxes(array, 0, 1).reshape(CHAINS, -1, *array.shape[2:])


def walker_mixing(at_first: Floats, later: Floats) -> Mixing:
    """From the quantities after tempering, as walkers × quantities, and since, as times × walkers × quantities."""
    usual = measure_mixing(by_walker(later))
    blocks = in_blocks(later.shape[2], later[..., 0].size)
    low, middle, high = np.hstack([_variances_left(at_first[:, block], later[..., block]) for block in blocks])
    return Mixing(1 / (1 / usual.bulk + middle), 1 / (1 / usual.tail + np.maximum(low, high)), usual.r_hat)


@np.errstate(all="ignore")
def _variances_left(at_first: Floats, later: Floats) -> Floats:
    """In the shares below the lower tail, the median and the upper tail, in units of one draw's variance."""
    found, middle = [], len(later) // 2
    for mark in np.quantile(later, [TAIL_SHARE, 0.5, 1 - TAIL_SHARE], axis=(0, 1)):
        is_below = later <= mark
        share = is_below.mean(axis=(0, 1))
        variance = share * (1 - share)
        remembered = ((is_below.mean(axis=0) - share) * (at_first <= mark)).mean(axis=0) / variance

        changes = is_below[middle:].mean(axis=0) - is_below[:middle].mean(axis=0)
        by_chance = _DRIFT_BY_CHANCE**2 * changes.var(axis=0) / len(changes)
        drift = np.maximum(changes.mean(axis=0) ** 2 - by_chance, 0) / variance
        found.append(remembered**2 / _WORTH_OF_TEMPERING + drift)
    return np.nan_to_num(found, posinf=0)
