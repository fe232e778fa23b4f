"""Single steps uphill, from many points at once."""

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.inference.mode.quadratics import quadratics_at
from chalkfit.posterior import Density

# A step that would cross a bound leaves this share of the distance to it. A solved step is trusted to go nearer.
_LEFT_BY_A_STEP = 0.02
_LEFT_BY_SETTLING = 1e-3
# No step takes a parameter more than e^20 times further from its bound.
_LONGEST_LOG_STRETCH = 20
# Too little to shorten a step, but enough that parameters with the same effect can be solved for.
_SETTLING_DAMPING = 1e-11
# A variance shrinks to no less than this share in one step, so that rounding cannot make it negative.
_LEAST_VARIANCE_RATIO = 1e-12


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
    quadratics = quadratics_at(density, points, jacobian, np.broadcast_to(~is_solved, points.shape))
    gradient, diagonals = quadratics.gradient, quadratics.diagonals
    steps = quadratics.damped_steps(diagonals, np.full((1, len(points)), _SETTLING_DAMPING))[0]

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
