"""Damped Fisher scoring (Levenberg–Marquardt for any likelihood), from many starts at once."""

from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.posterior import Posterior

_UNDAMPED = 1e-13
_LONGEST_LOG_STEP = 4.0
_MOST_FOR_DENSE_SOLVES = 600


@dataclass(frozen=True)
class Climb:
    points: Floats
    values: Floats
    is_done: Bools  # no step gains any more

    def take(self, which: Ints | Bools) -> "Climb":
        return Climb(self.points[which], self.values[which], self.is_done[which])

    def joined(self, other: "Climb") -> "Climb":
        return Climb(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def best_first(self) -> "Climb":
        return self.take(np.argsort(-self.values, kind="stable"))


def climb(
    posterior: Posterior,
    starts: Floats,
    *,
    iterations: int,
    jacobian: bool = True,
    tolerance: float = 1e-4,
    fixed: Bools | None = None,
    settling: bool = False,
    cautious: Bools | None = None,
    give_up_below: float | None = None,
) -> Climb:
    """`fixed` marks, for each start, coordinates that stay put.

    Starts that are `cautious` begin with short steps, and never try an undamped one.
    With `settling`, the linear parameters are solved for after every step, which follows curved valleys.
    With `give_up_below`, a start that is far below both that value and the best, and hardly gains, is left.
    """
    points, count = starts.copy(), len(starts)
    values = posterior.log_density(points, jacobian)
    fixed = (np.zeros(points.shape, bool) if fixed is None else fixed) | posterior.structure.is_stepwise
    cautious = np.zeros(count, bool) if cautious is None else cautious
    damping, scale, pace = np.where(cautious, 100, 0.1), np.zeros(points.shape), np.full(count, np.inf)
    is_done, is_active = np.zeros(count, bool), np.isfinite(values)

    for _ in range(iterations):
        if not len(active := np.flatnonzero(is_active)):
            break
        here, each = points[active], np.arange(len(active))
        gradient, curvature = _slope(posterior, here, jacobian, fixed[active])
        # Remembering a larger scale for a while keeps a parameter that has lost its effect from flying off.
        scale[active] = np.maximum(np.diagonal(curvature, axis1=1, axis2=2), 0.3 * scale[active])
        dampings = np.stack([np.full(len(active), _UNDAMPED), damping[active] / 8, damping[active] * 2])
        steps = _solve(curvature, gradient, scale[active], dampings)

        trials = [_along_line(here, steps, posterior.structure.sides)]
        if posterior.structure.sides.any():
            trials.append(
                here + np.where(posterior.structure.sides > 0, steps.clip(-_LONGEST_LOG_STEP, _LONGEST_LOG_STEP), steps)
            )
        tried = np.concatenate(trials)
        heights = posterior.log_density(tried.reshape(-1, points.shape[1]), jacobian).reshape(len(tried), -1)
        heights[::3, cautious[active]] = -np.inf
        best = heights.argmax(axis=0)
        new, height = tried[best, each], heights[best, each]
        if settling:
            # The bolder step may be the better one once the linear parameters have followed.
            both = np.concatenate([new, tried[1]])
            settled, lifted = (x.reshape(2, len(active), *x.shape[1:]) for x in settle(posterior, both, jacobian))
            pick = lifted.argmax(axis=0)
            new, height, best = settled[pick, each], lifted[pick, each], np.where(pick == 1, 1, best)

        gain = height - values[active]
        better = gain > 0
        points[active[better]], values[active[better]] = new[better], height[better]
        damping[active] = np.clip(
            damping[active] * np.where(better, np.where(best % 3 == 2, 1.5, 0.25), 16), 1e-12, None
        )
        pace[active] = np.where(np.isinf(pace[active]), 1e3, 0.7 * pace[active] + 0.3 * np.maximum(gain, 0))
        with np.errstate(all="ignore"):
            promise = np.abs(np.einsum("sp,sp->s", gradient, steps[0]))
        is_done[active] = (promise < tolerance) | (damping[active] > 1e9)
        is_active[active] = ~is_done[active]
        if give_up_below is not None:
            is_active &= values + 30 + 300 * pace > max(give_up_below, values.max())
    return Climb(points, values, is_done)


def settle(posterior: Posterior, points: Floats, jacobian: bool = True) -> tuple[Floats, Floats]:
    """The points with their linear parameters and noise scales at their best, and the log density there."""
    values = posterior.log_density(points, jacobian)
    easy, noise = posterior.structure.is_linear | posterior.structure.is_noise, posterior.structure.is_noise
    if not easy.any():
        return points, values
    gradient, curvature = _slope(posterior, points, jacobian, np.broadcast_to(~easy, points.shape))
    scale = np.diagonal(curvature, axis1=1, axis2=2)
    steps = _solve(curvature, gradient, scale, np.full((1, len(points)), 1e-11))[0]
    with np.errstate(all="ignore"):
        # Scoring is exact for a variance. Part of the misfit goes with the linear step, unless a bound cuts that short.
        explained = np.where(noise, 0, gradient * steps).sum(axis=1, keepdims=True) / np.where(noise, scale, 1)
        moved = _along_line(points, steps, posterior.structure.sides, nearest=1e-3)
        trials = [
            np.where(noise, points + 0.5 * np.log(np.maximum(1 + 2 * (steps - share * explained), 1e-12)), linear)
            for share, linear in ((1, moved), (0, moved), (0, points))
        ]
    tried = np.stack([points, *trials])
    heights = np.vstack([values, posterior.log_density(np.concatenate(trials), jacobian).reshape(3, -1)])
    best, each = heights.argmax(axis=0), np.arange(len(points))
    return tried[best, each], heights[best, each]


def is_outward(points: Floats, direction: Floats, sides: Ints) -> Bools:
    """Whether a move in this direction goes towards the coordinate's nearer bound."""
    return np.where(sides == 2, np.sign(direction) == np.sign(points), (sides == 1) & (direction < 0))


def _slope(posterior: Posterior, points: Floats, jacobian: bool, fixed: Bools) -> tuple[Floats, Floats]:
    gradient, curvature = posterior.slope(points, jacobian)
    diagonal = np.arange(points.shape[1])
    moves = ~fixed & np.isfinite(gradient) & np.isfinite(curvature[:, diagonal, diagonal])
    gradient = np.where(moves, gradient, 0)
    curvature = np.where(moves[:, :, None] & moves[:, None, :] & np.isfinite(curvature), curvature, 0)
    if not jacobian:
        # The bend of the logarithm, which is all the curvature there is beside a bound.
        curvature[:, diagonal, diagonal] += np.abs(gradient) * is_outward(points, gradient, posterior.structure.sides)
    return gradient, curvature


def _solve(curvature: Floats, gradient: Floats, scale: Floats, dampings: Floats) -> Floats:
    """The step for each damping and each point."""
    with np.errstate(all="ignore"):
        unit = np.where(scale > 1e-290, 1 / np.sqrt(scale), 1)
        scaled = np.clip(curvature * unit[:, :, None] * unit[:, None, :], -1, 1)
        if gradient.shape[1] > _MOST_FOR_DENSE_SOLVES:
            return np.nan_to_num(_solve_sparsely(scaled, gradient * unit, dampings) * unit)
        matrices = scaled + dampings[:, :, None, None] * np.eye(gradient.shape[1])
        return np.nan_to_num(np.linalg.solve(matrices, (gradient * unit)[None, :, :, None])[..., 0] * unit)


def _solve_sparsely(matrices: Floats, vectors: Floats, dampings: Floats) -> Floats:
    """Many parameters are levels, and most pairs of levels share no row."""
    from scipy import sparse

    identity = sparse.eye_array(vectors.shape[1], format="csc")
    steps = np.empty((len(dampings), *vectors.shape))
    for n, matrix in enumerate(map(sparse.csc_array, matrices)):
        steps[:, n] = [sparse.linalg.spsolve(matrix + damping * identity, vectors[n]) for damping in dampings[:, n]]
    return steps


def _along_line(points: Floats, steps: Floats, sides: Ints, nearest: float = 0.02) -> Floats:
    """The step taken straight in the parameters as written, rather than in their logarithms or logits.

    It stops short of a bound, at the share `nearest` of the distance.
    """
    with np.errstate(all="ignore"):
        share = np.where(sides == 2, 1 / (1 + np.exp(-points)), 0)
        away = np.log(np.maximum(1 + (1 - share) * steps, nearest)) - np.log(np.maximum(1 - share * steps, nearest))
        return points + np.where(sides > 0, np.minimum(away, 20), steps)
