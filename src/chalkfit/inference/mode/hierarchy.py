"""Coordinates that suit a hierarchy's data, and whether its joint density has a mode worth reporting."""

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.expressions import leaves
from chalkfit.inference.mode.climbing import climb
from chalkfit.inference.mode.gaussian import from_fisher
from chalkfit.inference.mode.mode import Mode, ModeOutcome, NoFiniteMode, mode_near
from chalkfit.inference.mode.search import Peak, Search, find_peaks
from chalkfit.posterior import ModelPosterior

_MOST_FOR_A_FULL_SEARCH = 100


def tune(posterior: ModelPosterior) -> tuple[ModelPosterior, Search]:
    """The same posterior in coordinates that are fitted to it, and its peaks there."""
    is_level = np.array(
        [bool(t.spread) for t in posterior.coordinates.transforms.values() for _ in t.parameter.positions]
    )
    is_small = posterior.dimension <= _MOST_FOR_A_FULL_SEARCH
    # First the pooled fit, with every level at the centre of its prior. It says nothing of the spreads.
    starts = np.where(is_level, 0, posterior.guide.starts(np.random.default_rng(0), 30))
    values = posterior.log_density(starts)
    if np.isfinite(values).any():
        best = starts[np.argsort(-values)[: 6 if is_small else 1]]
        is_held = is_level | _sets_spread(posterior)
        best[:, is_held] = starts[0, is_held]
        pooled = climb(posterior, best, iterations=25, tolerance=0.1, fixed=np.broadcast_to(is_held, best.shape))
        point = pooled.best_first().points[0]
    else:
        point = find_peaks(posterior, rounds=2).best.centre
    for _ in range(2):
        posterior, point = _retuned(posterior, point)
        point = climb(posterior, point[None], iterations=20, tolerance=0.03).points[0]
    if is_small:
        search = find_peaks(posterior, point[None], rounds=1)
        if np.abs(search.best.whitened(point[None])).max() > 3:
            posterior, point = _retuned(posterior, search.best.centre)
            search = find_peaks(posterior, point[None], rounds=1)
        return posterior, search
    return posterior, Search((Peak(from_fisher(posterior, point), 1.0),), point[None], 1, 1)


def _sets_spread(posterior: ModelPosterior) -> Bools:
    found = np.zeros(posterior.dimension, bool)
    for leaf in leaves("slot", *(t.spread[1] for t in posterior.coordinates.transforms.values() if t.spread)):
        found[leaf.value.array] = True
    return found


def _retuned(posterior: ModelPosterior, point: Floats) -> tuple[ModelPosterior, Floats]:
    gradient, curvature = posterior.slope(point[None])
    tuned = ModelPosterior(posterior.coordinates.tuned(point, gradient[0], np.diagonal(curvature[0])))
    moved = tuned.coordinates.free(posterior.coordinates.parameters(point[None]))[0]
    return (tuned, moved) if np.isfinite(moved).all() else (posterior, point)


def hierarchy_mode(posterior: ModelPosterior, search: Search) -> ModeOutcome:
    """As a spread shrinks to zero with every level at the centre, the joint density mostly grows without limit."""
    peak, plain = search.best, ModelPosterior.of(posterior.coordinates.bound)
    point = plain.coordinates.free(posterior.coordinates.parameters(peak.centre[None]))[0]
    for transform in plain.coordinates.transforms.values():
        for leaf in leaves("slot", transform.spread[1]) if transform.spread else ():
            probes = np.tile(point, (6, 1))
            probes[:, transform.parameter.positions] = 0
            # A concentration shrinks the spread by growing.
            probes[:, np.unique(leaf.value.array)] += np.array([-10, -14, -18, 10, 14, 18])[:, None]
            with np.errstate(invalid="ignore"):
                first, second = np.diff(plain.log_density(probes, jacobian=False).reshape(2, 3)).T
                if ((first > 1) & (second > first - 0.1)).any():
                    return NoFiniteMode(
                        f"it grows without limit as the spread set by {leaf.value.name} shrinks to zero"
                    )
    mode = mode_near(posterior, peak.centre)
    if isinstance(mode, Mode) and (np.abs(mode.gaussian.centre - peak.centre) > 3 * peak.sd)[_sets_spread(plain)].any():
        return NoFiniteMode(
            "its highest point is a narrow spike at a small spread, away from the bulk of the posterior"
        )
    return mode
