"""How fast the posterior's tails fall: whether it can be normalised, and which moments exist."""

from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.inference.mode.climbing import climb
from chalkfit.inference.mode.gaussian import Gaussian
from chalkfit.posterior import Posterior

_STAGES = 14
_MOST_PROFILED = 30


@dataclass(frozen=True)
class Tails:
    # For each parameter, the power of the distance at which the mass beyond it falls. Lower moments exist.
    orders: Floats
    endless: str | None = None  # words for a direction in which the mass never runs out


def follow_tails(posterior: Posterior, peak: Gaussian) -> Tails:
    """Walks each parameter with an improper or heavy-tailed prior outwards, with the others at their best.

    Its marginal density on the way comes from Laplace's approximation.
    """
    orders, suspects = np.full(posterior.dimension, np.inf), np.flatnonzero(posterior.structure.has_heavy_prior)
    if not len(suspects):
        return Tails(orders)
    posterior = posterior.thinned(np.random.default_rng(0))
    if len(suspects) > _MOST_PROFILED:
        suspects = suspects[np.argsort(-peak.sd[suspects])[:_MOST_PROFILED]]
    which, signs = np.repeat(suspects, 2), np.tile([-1.0, 1.0], len(suspects))
    each, is_log = np.arange(len(which)), posterior.structure.sides[which] > 0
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
        marginals.append(np.where(end.is_done, end.values, -np.inf) + _log_volume(posterior, points, fixed))

    with np.errstate(invalid="ignore"):
        # The mass within each step, by the logarithm of the distance where the coordinate is not a logarithm already.
        masses = np.array(marginals) + np.where(is_log, 0, np.log(distances))
        falls = np.diff(masses, axis=0) / np.diff(np.where(is_log, distances, np.log(distances)), axis=0)
        # Past a few hundred, a parameter inside exp() overflows, so the last steps before that count.
        has_overflowed = ~np.isfinite(masses) & (distances > 300) & ~is_log
        final = np.where(has_overflowed.any(axis=0), np.maximum(has_overflowed.argmax(axis=0), 3), _STAGES) - 1
        last_falls = falls[[final - 2, final - 1], each]
        rates = np.where(np.isfinite(last_falls).all(axis=0), -last_falls.min(axis=0), np.inf)
    np.minimum.at(
        orders, which, np.where(is_log & ((signs < 0) | (posterior.structure.sides[which] == 2)), np.inf, rates)
    )
    is_endless = (rates < 0.05) & posterior.structure.has_improper_prior[which]
    if not is_endless.any():
        return Tails(orders)
    n = int(np.argmax(np.where(is_endless, masses[final, each], -np.inf)))
    name = posterior.readout.names[which[n]]
    if is_log[n] and signs[n] < 0:
        return Tails(orders, f"{name} nears its bound")
    is_upward = (
        posterior.readout.values(points[[n]])[0, which[n]] > posterior.readout.values(peak.centre[None])[0, which[n]]
    )
    return Tails(orders, f"{name} goes to {'plus' if is_upward else 'minus'} infinity")


def _log_volume(posterior: Posterior, points: Floats, fixed: Bools) -> Floats:
    curvature = np.nan_to_num(posterior.slope(points).curvature, posinf=0, neginf=0)
    identity = np.eye(posterior.dimension)
    curvature = np.where(fixed[:, :, None] | fixed[:, None, :], identity, curvature)
    scale = np.sqrt(np.maximum(np.diagonal(curvature, axis1=1, axis2=2), 1e-200))
    scaled = curvature / scale[:, :, None] / scale[:, None, :] + 1e-12 * identity
    return -0.5 * np.linalg.slogdet(scaled)[1] - np.log(scale).sum(axis=1)
