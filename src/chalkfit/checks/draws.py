"""The draws that the checks of a model against its data rest on."""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference.mode.gaussian import Gaussian
from chalkfit.inference.record import Inference
from chalkfit.posterior import Posterior

# Looser than the threshold of convergence: chains that just miss that still show a misfit.
_WORST_USABLE_R_HAT = 1.05
# A draw from the Gaussian is passed over if its log density is lower by so much than the Gaussian says. So many
# candidates are made for each that is needed.
_FURTHER_FALL, _CANDIDATES = 2, 4


def trusted_draws(inference: Inference[Posterior], most: int) -> Floats | None:
    """Evenly spaced draws × quantities, or None if there are none that stand for the posterior."""
    computed = inference.computed
    if computed is None or computed.failure:
        return None
    if computed.mixing and (computed.mixing.r_hat > _WORST_USABLE_R_HAT).any():
        return None
    values = computed.values.reshape(-1, computed.values.shape[-1])
    chosen = np.linspace(0, len(values) - 1, min(most, len(values))).astype(np.intp)
    return values[chosen]


def draws_around_the_mode(inference: Inference[Posterior], count: int) -> Floats | None:
    """Under the method "map": draws × quantities from the Gaussian that is reported, if there is one."""
    if not (gaussian := _reported_gaussian(inference)):
        return None
    return inference.posterior.readout.values(_scores_and_points(gaussian, count)[1])


def sound_draws_around_the_mode(inference: Inference[Posterior], count: int) -> Floats | None:
    """Likewise, but where a ridge bends away from the Gaussian, without those that miss the data."""
    if not (gaussian := _reported_gaussian(inference)):
        return None
    posterior = inference.posterior
    scores, points = _scores_and_points(gaussian, _CANDIDATES * count)
    falls = posterior.log_density(gaussian.centre[None], jacobian=False) - posterior.log_density(points, jacobian=False)
    is_sound = falls < np.square(scores).sum(axis=1) / 2 + _FURTHER_FALL
    return posterior.readout.values(points[is_sound][:count]) if is_sound.sum() >= count else None


def _reported_gaussian(inference: Inference[Posterior]) -> Gaussian | None:
    if inference.computed or inference.endless or not inference.at_mode or not inference.has_regular_mode:
        return None
    return inference.at_mode.mode.gaussian


def _scores_and_points(gaussian: Gaussian, count: int) -> tuple[Floats, Floats]:
    scores = np.random.default_rng(0).standard_normal((count, gaussian.root.shape[1]))
    return scores, gaussian.centre + gaussian.offsets(scores)
