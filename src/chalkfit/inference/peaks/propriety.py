"""Whether a posterior with improper priors can be normalised."""

import numpy as np

from chalkfit.inference.peaks.climbing import climb
from chalkfit.inference.peaks.gaussian import Gaussian
from chalkfit.posterior import Posterior

_STAGES = 14
_MOST_PROFILED = 30


def endless_direction(posterior: Posterior, peak: Gaussian) -> str | None:
    """Words for a direction in which the posterior's mass never runs out, if one is found.

    Each parameter with an improper prior is walked outwards with the others at their best. Its marginal density,
    by Laplace's approximation, must end up falling fast enough to integrate.
    """
    suspects = np.flatnonzero(posterior.has_improper_prior)
    if not len(suspects):
        return None
    posterior = posterior.thinned(np.random.default_rng(0))
    if len(suspects) > _MOST_PROFILED:
        suspects = suspects[np.linspace(0, len(suspects) - 1, _MOST_PROFILED).astype(int)]
    which, signs = np.repeat(suspects, 2), np.tile([-1.0, 1.0], len(suspects))
    each, is_log = np.arange(len(which)), posterior.sides[which] > 0
    fixed = np.eye(posterior.dimension, dtype=bool)[which]

    # A logarithm goes 20 out, and any other coordinate 1e5 times its size: far, yet short of where rounding rules.
    first = np.minimum(2 * peak.sd[which], np.where(is_log, 1, np.abs(peak.centre[which]) + 1))
    last = np.where(is_log, 20, 1e5 * (np.abs(peak.centre[which]) + first))
    distances = np.geomspace(first, last, _STAGES)
    points = earlier = np.tile(peak.centre, (len(which), 1))
    marginals = []
    for stage, distance in enumerate(distances):
        ratio = (distance - distances[stage - 1]) / np.abs(points - earlier)[each, which] if stage else 0 * distance
        with np.errstate(all="ignore"):
            # The others may stay, follow in a line, or follow as a power of the distance.
            guesses = np.stack(
                [points, points + ratio[:, None] * (points - earlier), points * points / earlier, 2 * points - earlier]
            )
        guesses[:, each, which] = peak.centre[which] + signs * distance
        heights = posterior.log_density(guesses.reshape(-1, posterior.dimension)).reshape(len(guesses), -1)
        end = climb(posterior, guesses[heights.argmax(axis=0), each], iterations=40, tolerance=1e-3, fixed=fixed)
        earlier, points = points, end.points
        if stage >= _STAGES - 3:
            marginals.append(np.where(end.is_done, end.values, -np.inf) + _log_volume(posterior, points, fixed))

    with np.errstate(invalid="ignore"):
        # The mass within each step, by the logarithm of the distance where the coordinate is not a logarithm already.
        masses = np.array(marginals) + np.where(is_log, 0, np.log(distances[-3:]))
        falls = np.diff(masses, axis=0) / np.diff(np.where(is_log, distances, np.log(distances))[-3:], axis=0)
        is_endless = np.isfinite(masses).all(axis=0) & (falls > -0.05).all(axis=0)
    if not is_endless.any():
        return None
    n = int(np.argmax(np.where(is_endless, masses[-1], -np.inf)))
    name = posterior.names[which[n]]
    if is_log[n] and signs[n] < 0:
        return f"{name} nears its bound"
    is_upward = posterior.values(points[[n]])[0, which[n]] > posterior.values(peak.centre[None])[0, which[n]]
    return f"{name} goes to {'plus' if is_upward else 'minus'} infinity"


def _log_volume(posterior: Posterior, points: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    curvature = np.nan_to_num(posterior.slope(points).curvature, posinf=0, neginf=0)
    identity = np.eye(posterior.dimension)
    curvature = np.where(fixed[:, :, None] | fixed[:, None, :], identity, curvature)
    scale = np.sqrt(np.maximum(np.diagonal(curvature, axis1=1, axis2=2), 1e-200))
    scaled = curvature / scale[:, :, None] / scale[:, None, :] + 1e-12 * identity
    return -0.5 * np.linalg.slogdet(scaled)[1] - np.log(scale).sum(axis=1)
