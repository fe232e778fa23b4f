"""Which sampler suits a posterior."""

from dataclasses import replace

import numpy as np

from chalkfit.errors import FitError
from chalkfit.inference.importance import bridge_evidence
from chalkfit.inference.mode.gaussian import Gaussian, tamed
from chalkfit.inference.mode.search import Search
from chalkfit.inference.samplers.ensemble import sample_ensembles
from chalkfit.inference.samplers.independence import sample_independently
from chalkfit.inference.samplers.mixing import is_enough
from chalkfit.inference.samplers.nuts import sample_with_nuts
from chalkfit.inference.summaries import Computed
from chalkfit.posterior import Posterior
from chalkfit.settings import Settings

_MOST_FOR_ENSEMBLES = 20


def draw(posterior: Posterior, search: Search, settings: Settings, rng: np.random.Generator) -> Computed:
    if computed := sample_independently(posterior, search, settings, rng):
        return computed
    shape = tamed(posterior, search.best)
    computed = _by_gradient(posterior, shape, settings, rng) or sample_ensembles(posterior, search, settings, rng)
    assert computed.mixing
    if not (posterior.is_normalised and is_enough(computed.mixing)):
        return computed
    share = min(1, np.nanmedian(computed.mixing.bulk[: posterior.dimension]) / computed.values[..., 0].size)
    return replace(computed, evidence=bridge_evidence(posterior, shape, computed.points, share, rng))


def _by_gradient(
    posterior: Posterior, shape: Gaussian, settings: Settings, rng: np.random.Generator
) -> Computed | None:
    """None where emcee does better: without a gradient, or at steps and walls that the gradient does not show."""
    is_small = posterior.dimension <= _MOST_FOR_ENSEMBLES
    around = shape.centre + 1.5 * np.vstack([shape.root.T, -shape.root.T]) if is_small else shape.centre[None]
    if posterior.guide.may_jump_between(around) or not (nuts := posterior.nuts()):
        return None
    computed = sample_with_nuts(posterior, nuts, shape, settings, rng)
    if not computed and not is_small:
        raise FitError(
            f"Stan cannot reproduce this model's density or gradient near {posterior.readout.describe(shape.centre)}. "
            "This can happen where a formula overflows. Rescale it, or use --method map, which does not need Stan."
        )
    return (
        None if computed and is_small and computed.statistics["diverging"].any() and posterior.has_walls else computed
    )
