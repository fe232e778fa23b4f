"""Whether a parameter of a flat curve has a real limit: one that the other parameters cannot get round.

The posterior alone cannot tell. A capacity is likely small in a blank well, yet any is possible if growth starts late.
"""

import math
from enum import Enum, auto

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.checks import narrowing
from chalkfit.inference.mode.climbing import climb
from chalkfit.inference.record import Inference
from chalkfit.posterior import ModelPosterior

# An interval suggests a limit if it leaves out this much of the prior on one side, and hardly any on the other.
_LEAST_LEFT_OUT, _MOST_ON_OPEN_SIDE = 0.25, 0.05
# Each side is tried well beyond the interval: where this share of the prior that it leaves out is still further.
_SHARE_FURTHER_OUT = 0.3
# A value is ruled out if the best that the other parameters can do loses this much log likelihood: 2.4 errors.
_LEAST_LOSS = 3
# That best is sought by climbs from so many draws, of so many steps.
_CLIMBERS, _CLIMBING_STEPS = 12, 40


class Sides(Enum):
    """On which sides the data rule values out."""

    ABOVE = auto()
    BELOW = auto()
    NEITHER = auto()


LIMIT_SIGNS = {Sides.ABOVE: "<", Sides.BELOW: ">"}


def measured_sides(inference: Inference[ModelPosterior], n: int, parameters: Floats) -> Sides | None:
    """None unless parameter `n` seems to have a limit. `parameters` holds draws, or only the peak."""
    prior = narrowing.own_prior(inference.posterior.bound, n)
    if not prior or not inference.reference:
        return None
    below, above = narrowing.prior_beyond(prior, narrowing.interval_of(inference, n))
    if max(below, above) < _LEAST_LEFT_OUT or min(below, above) > _MOST_ON_OPEN_SIDE:
        return None
    low, high = narrowing.prior_quantiles(prior, np.array([_SHARE_FURTHER_OUT * below, 1 - _SHARE_FURTHER_OUT * above]))
    starts = parameters[:: math.ceil(len(parameters) / _CLIMBERS)]
    open_side, closed_side = (low, high) if above > below else (high, low)
    if _is_ruled_out(inference.posterior, starts, n, open_side):
        return None  # It is measured, and merely lies in a tail of its prior.
    if not _is_ruled_out(inference.posterior, starts, n, closed_side):
        return Sides.NEITHER
    return Sides.ABOVE if above > below else Sides.BELOW


def _is_ruled_out(posterior: ModelPosterior, starts: Floats, n: int, value: float) -> bool:
    usual = np.median(posterior.log_likelihood(posterior.readout.free(starts)))
    moved = starts.copy()
    moved[:, n] = value
    fixed = np.broadcast_to(np.arange(posterior.dimension) == n, moved.shape)
    best = climb(posterior, posterior.readout.free(moved), iterations=_CLIMBING_STEPS, fixed=fixed).points
    highest = np.nan_to_num(posterior.log_likelihood(best), nan=-np.inf).max()
    return bool(usual - highest > _LEAST_LOSS)
