"""Mass that chains have missed because it lies on a low, broad plateau, where there is no peak to find.

A curve that can go flat has one: however poor that fit is, much of the prior gives it.
"""

from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding.prior import draw_prior
from chalkfit.inference import policy
from chalkfit.inference.summaries import Computed
from chalkfit.posterior import ModelPosterior

# Draws from the prior: a first look, and at most so many, or as many as go through so many rows.
_FIRST_LOOK, _MOST_DRAWS, _MOST_ROWS = 200, 10_000, 3_000_000
# Relative to the mass that the chains found. With less at the first look, a longer one would find nothing that matters.
_NO_TRACE = 1e-7
# A plateau has many draws of like weight. The few heaviest may be only lucky hits beside the peak.
_LUCKY_HITS = 5
# A plateau matters from a fifth of one tail of a 95% interval, or if it adds this share to a variance.
_LEAST_MASS, _LEAST_ADDED_VARIANCE = 0.005, 0.25


@dataclass(frozen=True)
class Plateau:
    share: float  # of the posterior
    example: Floats  # a point on it


def missed_plateau(posterior: ModelPosterior, computed: Computed) -> Plateau | None:
    """Weighs draws from the prior that lie beyond all of the chains' draws."""
    if not (computed.mixing and computed.evidence):
        return None
    size = posterior.dimension
    most = min(_MOST_DRAWS, _MOST_ROWS // posterior.structure.cost)
    if size > policy.MOST_FOR_PLAIN_WEIGHTS or most < _FIRST_LOOK:
        return None
    rng = np.random.default_rng(0)
    reached = computed.values[..., :size]
    lowest, highest = reached.min(axis=(0, 1)), reached.max(axis=(0, 1))
    for count in (_FIRST_LOOK, most):
        drawn = draw_prior(posterior.bound, rng, count)
        beyond = drawn[((drawn < lowest) | (drawn > highest)).any(axis=1)]
        log_likelihoods = posterior.log_likelihood(posterior.readout.free(beyond))
        masses = np.nan_to_num(np.exp(log_likelihoods - computed.evidence.log_value)) / count
        if masses.sum() < _NO_TRACE:
            return None

    on_plateau = np.argsort(-masses)[_LUCKY_HITS:]
    mass = float(masses[on_plateau].sum())
    # Even a slight one, if it lies far enough out, holds much of a variance.
    distances = (beyond[on_plateau] - computed.summaries.mean[:size]) / computed.summaries.sd[:size]
    added_variance = masses[on_plateau] @ np.square(distances)
    if mass < _LEAST_MASS and not (added_variance > _LEAST_ADDED_VARIANCE).any():
        return None
    return Plateau(mass / (1 + mass), posterior.readout.free(beyond[on_plateau[:1]])[0])
