"""Single steps uphill, from many points at once."""

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.inference.policy import MOST_FOR_DENSE_SOLVES
from chalkfit.posterior import Density
from chalkfit.scaling import unit_diagonal

# A step that would cross a bound leaves this share of the distance to it. A solved step is trusted to go nearer.
_LEFT_BY_A_STEP = 0.02
_LEFT_BY_SETTLING = 1e-3
# No step takes a parameter more than e^20 times further from its bound.
_LONGEST_LOG_STRETCH = 20
# Too little to shorten a step, but enough that parameters with the same effect can be solved for.
_SETTLING_DAMPING = 1e-11
# A variance shrinks to no less than this share in one step, so that rounding cannot make it negative.
_LEAST_VARIANCE_RATIO = 1e-12


def usable_slope(density: Density, points: Floats, jacobian: bool, fixed: Bools) -> tuple[Floats, Floats]:
    """The gradient and the curvature, with zeros for the coordinates that are fixed or in which they overflow."""
    gradient, curvature = density.slope_in(np.asarray(~fixed.all(axis=0)), points, jacobian)
    diagonal = np.arange(points.shape[1])
    moves = ~fixed & np.isfinite(gradient) & np.isfinite(curvature[:, diagonal, diagonal])
    gradient = np.where(moves, gradient, 0)
    curvature = np.where(moves[:, :, None] & moves[:, None, :] & np.isfinite(curvature), curvature, 0)
    if not jacobian:
        # The bend of the logarithm, which is all the curvature there is beside a bound.
        curvature[:, diagonal, diagonal] += np.abs(gradient) * is_outward(points, gradient, density.structure.sides)
    return gradient, curvature


def is_outward(points: Floats, direction: Floats, sides: Ints) -> Bools:
    """Whether a move in this direction goes towards the coordinate's nearer bound."""
    return np.where(sides == 2, np.sign(direction) == np.sign(points), (sides == 1) & (direction < 0))


@np.errstate(all="ignore")
def damped_steps(curvature: Floats, gradient: Floats, diagonals: Floats, dampings: Floats) -> Floats:
    """Newton's step, with each damping times `diagonals` added to the curvature: dampings × points × coordinates."""
    scaled, units = unit_diagonal(curvature, diagonals)
    scaled = np.clip(scaled, -1, 1)
    size = gradient.shape[1]
    if size > MOST_FOR_DENSE_SOLVES:
        return np.nan_to_num(_solve_sparsely(scaled, gradient * units, dampings) * units)
    damped = scaled + dampings[:, :, None, None] * np.eye(size)
    steps = np.linalg.solve(damped, (gradient * units)[None, :, :, None])[..., 0]
    return np.nan_to_num(steps * units)


def _solve_sparsely(matrices: Floats, vectors: Floats, dampings: Floats) -> Floats:
    """Many parameters are levels, and most pairs of levels share no row."""
    from scipy import sparse

    identity = sparse.eye_array(vectors.shape[1], format="csc")
    steps = np.empty((len(dampings), *vectors.shape))
    for n, matrix in enumerate(map(sparse.csc_array, matrices)):
        steps[:, n] = [sparse.linalg.spsolve(matrix + damping * identity, vectors[n]) for damping in dampings[:, n]]
    return steps


@np.errstate(all="ignore")
def along_line(points: Floats, steps: Floats, sides: Ints, left: float = _LEFT_BY_A_STEP) -> Floats:
    """The points after steps that are straight in the parameters as written, not in their logarithms or logits.

    A step stops short of a bound, with the share `left` of the distance to go.
    """
    # How far each parameter is from its lower bound to its upper. With one bound, the other is infinitely far.
    position = np.where(sides == 2, 1 / (1 + np.exp(-points)), 0)
    # The factors by which the distances to the bounds change.
    from_lower = np.maximum(1 + (1 - position) * steps, left)
    from_upper = np.maximum(1 - position * steps, left)
    bounded_steps = np.minimum(np.log(from_lower) - np.log(from_upper), _LONGEST_LOG_STRETCH)
    return points + np.where(sides > 0, bounded_steps, steps)


def settle(density: Density, points: Floats, jacobian: bool = True) -> tuple[Floats, Floats]:
    """The points with their linear parameters and noise scales solved for, and the log density there.

    A point that this would not raise stays where it is.
    """
    values = density.log_density(points, jacobian)
    if not (density.structure.is_linear | density.structure.is_noise).any():
        return points, values
    trials = _solved(density, points, jacobian)
    heights = density.log_density(np.concatenate(trials), jacobian).reshape(len(trials), -1)
    _, settled, settled_values = highest_of(np.stack([points, *trials]), np.vstack([values, heights]))
    return settled, settled_values


def _solved(density: Density, points: Floats, jacobian: bool) -> list[Floats]:
    """Up to three versions of the points, since a bound can cut the linear step short or make it useless."""
    is_noise = density.structure.is_noise
    is_solved = density.structure.is_linear | is_noise
    gradient, curvature = usable_slope(density, points, jacobian, np.broadcast_to(~is_solved, points.shape))
    diagonals = np.diagonal(curvature, axis1=1, axis2=2)
    steps = damped_steps(curvature, gradient, diagonals, np.full((1, len(points)), _SETTLING_DAMPING))[0]

    def with_noise(others: Floats, noise_steps: Floats) -> Floats:
        # Scoring is exact for a variance, so the step is taken in that and not in the logarithm of the scale.
        variance_ratio = np.maximum(1 + 2 * noise_steps, _LEAST_VARIANCE_RATIO)
        return np.where(is_noise, points + 0.5 * np.log(variance_ratio), others)

    with np.errstate(all="ignore"):
        moved = along_line(points, steps, density.structure.sides, _LEFT_BY_SETTLING)
        if not is_noise.any():
            return [moved]
        # A full linear step removes this much of the misfit, which the noise then need not account for.
        explained = np.where(is_noise, 0, gradient * steps).sum(axis=1, keepdims=True)
        steps_for_the_rest = steps - explained / np.where(is_noise, diagonals, 1)
        return [with_noise(moved, steps_for_the_rest), with_noise(moved, steps), with_noise(points, steps)]


def highest_of(tried: Floats, heights: Floats) -> tuple[Ints, Floats, Floats]:
    """From trials × points: which trial is the highest for each point, where it lies, and its height."""
    best = heights.argmax(axis=0)
    each = np.arange(len(best))
    return best, tried[best, each], heights[best, each]
