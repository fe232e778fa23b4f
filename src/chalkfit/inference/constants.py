"""Derived quantities that do not vary, as the contrast of the control with itself in `d[g] = m[g] - m["Control"]`.

Rounding can make one seem to: `100 * m / m - 100` is 0 for most m, and 1e-14 for the others. Size cannot tell that
from a real quantity in small units. But a real quantity barely moves when the parameters barely move, while rounding
errors jump as far as they ever do.
"""

from collections.abc import Callable, Sequence

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import Quantity
from chalkfit.inference.mode.gaussian import Gaussian
from chalkfit.posterior import Posterior

# Where there are no draws: enough points to meet rounding that is off in one case of a hundred.
_GAUSSIAN_POINTS = 400
# Rounding errors take few values, so at least this share of them is the very same number.
_LEAST_SHARE_TIED = 0.05
# In standard deviations. It changes the parameters' last digits, and all but never crosses a real step.
_NUDGE = 1e-8
# Rounding may come out the same after one nudge, but hardly after this many.
_NUDGES = 16
# Of a quantity's largest deviation: a change that no nudge causes in a real quantity.
_JUMP = 0.25


def constant_quantities(
    quantities: Sequence[Quantity], values_at: Callable[[Floats], Floats], points: Floats, values: Floats
) -> dict[int, float]:
    """By their place, the value of those that only rounding changes, and of contrasts that nothing does."""
    derived = [n for n, quantity in enumerate(quantities) if quantity.is_derived]
    usual = {n: value for n in derived if (value := _usual_value(values[:, n])) is not None}
    uneven = {n: value for n, value in usual.items() if (values[:, n] != value).any()}
    noisy = _vary_by_rounding(values_at, points, values, uneven)
    found = {n: value for n, value in usual.items() if n not in uneven and quantities[n].is_contrast}
    # The usual value may itself be a rounding error, which is then no larger than the others.
    return found | {n: 0.0 if abs(usual[n]) <= np.ptp(values[:, n]) else usual[n] for n in noisy}


def rounded_constants(posterior: Posterior, peak: Gaussian) -> dict[int, float]:
    """The same around a peak, without those that are exactly flat there, since they may vary further out."""
    readout = posterior.readout
    if not any(quantity.is_derived for quantity in readout.quantities):
        return {}
    scores = np.random.default_rng(0).standard_normal((_GAUSSIAN_POINTS, peak.root.shape[1]))
    points = peak.centre + scores @ peak.root.T
    values = readout.values(points)
    constants = constant_quantities(readout.quantities, readout.values, points, values)
    return {n: value for n, value in constants.items() if np.ptp(values[:, n])}


def _usual_value(values: Floats) -> float | None:
    """The commonest, if many of the values are exactly that."""
    distinct, counts = np.unique(values, return_counts=True)
    is_usual = np.isfinite(distinct).all() and counts.max() >= _LEAST_SHARE_TIED * len(values)
    return float(distinct[counts.argmax()]) if is_usual else None


def _vary_by_rounding(
    values_at: Callable[[Floats], Floats], points: Floats, values: Floats, usual: dict[int, float]
) -> set[int]:
    """Nudges each quantity at the point where it is furthest from its usual value, and sees whether it jumps."""
    if not usual:
        return set()
    columns = np.array(list(usual))
    furthest = np.array([np.argmax(np.abs(values[:, n] - value)) for n, value in usual.items()])
    extremes = values[furthest, columns]
    deviations = np.abs(extremes - np.array(list(usual.values())))
    rows, row_of_column = np.unique(furthest, return_inverse=True)
    rng = np.random.default_rng(0)
    step = _NUDGE * points.std(axis=0)
    has_jumped = np.zeros(len(columns), bool)
    for _ in range(_NUDGES):
        nudged = values_at(points[rows] + step * rng.standard_normal(len(step)))
        has_jumped |= np.abs(nudged[row_of_column, columns] - extremes) > _JUMP * deviations
    return set(columns[has_jumped].tolist())
