"""Coordinates that suit a hierarchy's data, and whether its joint density has a mode worth reporting."""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.expressions import leaves
from chalkfit.inference.climbing import climb
from chalkfit.inference.gaussian import from_fisher
from chalkfit.inference.mode import Mode, NoMode, mode_near
from chalkfit.inference.search import Peak, Search, find_peaks
from chalkfit.posterior import ModelPosterior

_MOST_FOR_A_FULL_SEARCH = 100


def tune(posterior: ModelPosterior) -> tuple[ModelPosterior, Search]:
    """The same posterior in coordinates that are fitted to it, and its peaks there."""
    starts = posterior.starts(np.random.default_rng(0), 30)
    # With every level at the centre of its prior, what is left is the pooled fit.
    for transform in posterior.coordinates.transforms.values():
        if transform.spread:
            starts[:, transform.parameter.positions] = 0
    values = posterior.log_density(starts)
    if not np.isfinite(values).any():
        starts, values = find_peaks(posterior, rounds=2).best.centre[None], np.zeros(1)
    is_small = posterior.dimension <= _MOST_FOR_A_FULL_SEARCH
    best = starts[np.argsort(-values)[: 6 if is_small else 1]]
    point = climb(posterior, best, iterations=25, tolerance=0.1).best_first().points[0]
    for _ in range(2):
        posterior, point = _retuned(posterior, point)
        point = climb(posterior, point[None], iterations=25, tolerance=0.01).points[0]
    if is_small:
        posterior, point = _retuned(posterior, find_peaks(posterior, point[None], rounds=1).best.centre)
        return posterior, find_peaks(posterior, point[None], rounds=1)
    return posterior, Search((Peak(from_fisher(posterior, point), 1.0),), point[None], 1, 1)


def _retuned(posterior: ModelPosterior, point: Floats) -> tuple[ModelPosterior, Floats]:
    gradient, curvature = posterior.slope(point[None])
    tuned = ModelPosterior(posterior.coordinates.tuned(point, gradient[0], np.diagonal(curvature[0])))
    moved = tuned.free(posterior.coordinates.parameters(point[None]))[0]
    return (tuned, moved) if np.isfinite(moved).all() else (posterior, point)


def hierarchy_mode(posterior: ModelPosterior, search: Search) -> Mode | NoMode:
    """As a spread shrinks to zero with every level at the centre, the joint density mostly grows without limit."""
    peak = search.best
    height = posterior.log_density(peak.centre[None], jacobian=False)[0]
    for transform in posterior.coordinates.transforms.values():
        if not transform.spread:
            continue
        for leaf in leaves("slot", transform.spread[1]):
            probes = np.tile(peak.centre, (4, 1))
            probes[:, transform.parameter.positions] = 0
            shifts = np.array([-12, -20, 12, 20])  # A concentration shrinks the spread by growing.
            probes[:, np.unique(leaf.value.array)] += shifts[:, None]
            near, far = posterior.log_density(probes, jacobian=False).reshape(2, 2).T
            if ((far > near + 1) | (far > height + 1)).any():
                return NoMode(f"it grows without limit as the spread set by {leaf.value.name} shrinks to zero")
    mode = mode_near(posterior, peak.centre)
    if isinstance(mode, Mode) and (np.abs(mode.gaussian.centre - peak.centre) > 3 * peak.sd).any():
        return NoMode("its highest point is a narrow spike at a small spread, away from the bulk of the posterior")
    return mode
