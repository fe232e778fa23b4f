"""Mass that chains have missed because it lies on a low, broad plateau, where there is no peak to find.

A curve that can go flat has one: however poor that fit is, much of the prior gives it.
"""

from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding.prior import draw_prior
from chalkfit.inference.summaries import Computed
from chalkfit.posterior import ModelPosterior

_MOST_PARAMETERS = 12
_MOST_VALUES = 3_000_000  # draws from the prior, times rows
_FIRST_LOOK = 200


@dataclass(frozen=True)
class Plateau:
    share: float  # of the posterior
    example: Floats  # a point on it


def missed_plateau(posterior: ModelPosterior, computed: Computed) -> Plateau | None:
    """Weighs draws from the prior that lie beyond all of the chains' draws."""
    if not (computed.mixing and computed.evidence):
        return None
    most = min(10_000, _MOST_VALUES // posterior.structure.cost)
    if posterior.dimension > _MOST_PARAMETERS or most < _FIRST_LOOK:
        return None
    rng, reached = np.random.default_rng(0), computed.values[..., : posterior.dimension]
    for count in (_FIRST_LOOK, most):
        drawn = draw_prior(posterior.bound, rng, count)
        beyond = drawn[((drawn < reached.min(axis=(0, 1))) | (drawn > reached.max(axis=(0, 1)))).any(axis=1)]
        fits = posterior.log_likelihood(posterior.readout.free(beyond))
        masses = np.nan_to_num(np.exp(fits - computed.evidence.log_value)) / count
        if masses.sum() < 1e-7:
            return None
    # A plateau has many draws of like weight. A single heavy one is only a lucky hit beside the peak.
    order = np.argsort(-masses)[5:]
    mass = float(masses[order].sum())
    # Even a slight one, if it lies far enough out, holds much of a variance.
    mean, sd = (moment[: posterior.dimension] for moment in (computed.summaries.mean, computed.summaries.sd))
    added_variance = masses[order] @ np.square((beyond[order] - mean) / sd)
    if mass < 0.005 and not (added_variance > 0.25).any():
        return None
    return Plateau(mass / (1 + mass), posterior.readout.free(beyond[order[:1]])[0])
