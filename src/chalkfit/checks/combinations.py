"""Words for what the data do measure, of parameters that they do not measure one by one.

The thresholds here have no derivation. They choose between sentences, and change no status.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.distributions import Axis
from chalkfit.errors import listing
from chalkfit.inference.mode.climbing import climb
from chalkfit.posterior import Posterior
from chalkfit.scaling import LEAST_CURVATURE, unit_diagonal

# Eigenvalues of a curvature with a unit diagonal. Below the first a direction is flat; above the second, no
# combination is measured much worse than its parameters are.
_FLAT_BELOW = 1e-3
_UNCORRELATED_ABOVE = 0.1
# One direction alone is measured if the next has less than this share of its curvature.
_MOST_FOR_THE_SECOND = 0.05
# A parameter takes part in a direction if it has this share of the largest component.
_LEAST_PART = 0.1
# Ratios are simple if they lie this close, relatively, to fractions with such denominators and sizes.
_RATIO_TOLERANCE, _LARGEST_DENOMINATOR, _LARGEST_RATIO = 0.1, 3, 4
# A ridge is followed this far in a logarithm, a factor of two, or by this share of a parameter's size,
_STRIDE = 0.7
# which counts as at least this.
_LEAST_SIZE = 1e-3
_CLIMBING_STEPS = 60
# A combination stays the same along it if it changes by less than this share of what its terms do.
_CONSERVED_WITHIN = 0.12
_NUDGE = 1e-6  # in a coordinate, for the slope of its parameter
_DIGITS_OF_A_WEIGHT = 6  # enough for a number in the model, and too few to show rounding
_MOST_NAMED = 6  # which keeps the message readable


class _Spectrum(NamedTuple):
    """Of a curvature that is scaled to a unit diagonal."""

    strengths: Floats  # the weakest first
    directions: Floats  # one in each column
    units: Floats


def describe_flattest(posterior: Posterior, point: Floats) -> str:
    """A sentence on the parameters along a direction without curvature."""
    spectrum = _spectrum(posterior, point, np.arange(posterior.dimension))
    if spectrum.strengths[0] < _FLAT_BELOW:
        parts = np.abs(spectrum.directions[:, 0])
        takes_part = parts > _LEAST_PART * parts.max()
    else:
        # No combination is flat, so one parameter has lost its effect all by itself.
        takes_part = spectrum.units == spectrum.units.max()
    members = np.flatnonzero(takes_part)
    if combination := describe_combination(posterior, point, members):
        return combination
    listed = listing((posterior.readout.names[n] for n in members), _MOST_NAMED)
    return f"Near the best fit, the data say nothing about {listed}."


def describe_combination(posterior: Posterior, point: Floats, members: Ints) -> str | None:
    """A sentence on what the data measure of these parameters together, near `point`. None if there is nothing."""
    listed = listing((posterior.readout.names[n] for n in members), _MOST_NAMED)
    spectrum = _spectrum(posterior, point, members)
    if len(members) == 1 or spectrum.strengths[0] > _UNCORRELATED_ABOVE:
        return None
    formula = None
    if spectrum.strengths[-2] < _MOST_FOR_THE_SECOND * spectrum.strengths[-1]:
        formula = _formula(posterior, point, members, spectrum.directions[:, -1] / spectrum.units)
    return f"The data measure only {formula or 'a combination'}, not {listed} separately."


def _spectrum(posterior: Posterior, point: Floats, members: Ints) -> _Spectrum:
    curvature = np.nan_to_num(posterior.likelihood_curvature(point[None])[0])
    # A parameter without curvature gets the largest unit that there can be.
    scaled, units = unit_diagonal(curvature[np.ix_(members, members)], unit_if_flat=1 / math.sqrt(LEAST_CURVATURE))
    strengths, directions = np.linalg.eigh(scaled)
    return _Spectrum(strengths, directions, units)


def _formula(posterior: Posterior, point: Floats, members: Ints, gradient: Floats) -> str | None:
    """The product or the sum that has this gradient in the coordinates, if there is a simple one."""
    names = [posterior.readout.names[n] for n in members]
    values = posterior.readout.values(point[None])[0, members]
    nudged = posterior.readout.values(point + _NUDGE * np.eye(len(point))[members])
    stretches = (nudged[np.arange(len(members)), members] - values) / _NUDGE
    by_value = gradient / stretches
    powers = _simple_ratios(by_value * values)
    if powers and _is_conserved(posterior, point, members, powers, Axis.LOG):
        return _as_product(names, powers)
    factors = _simple_ratios(by_value)
    if factors and _is_conserved(posterior, point, members, factors, Axis.LINEAR):
        return _as_sum(names, factors)
    return None


@np.errstate(all="ignore")
def _is_conserved(posterior: Posterior, point: Floats, members: Ints, weights: list[Fraction], axis: Axis) -> bool:
    """Whether a weighted sum on this axis stays the same along the ridge. At one point, a + b can look like a*b."""
    first = members[0]
    size = 1 if posterior.structure.sides[first] else abs(point[first]) + _LEAST_SIZE
    starts = np.tile(point, (2, 1))
    starts[1, first] += _STRIDE * size
    fixed = np.broadcast_to(np.arange(len(point)) == first, starts.shape)
    on_ridge = climb(posterior, starts, iterations=_CLIMBING_STEPS, fixed=fixed).points
    values = posterior.readout.values(on_ridge)[:, members]
    here, further = np.log(np.abs(values)) if axis is Axis.LOG else values
    changes = (further - here) * np.array(weights, float)
    return bool(abs(changes.sum()) < _CONSERVED_WITHIN * np.abs(changes).max())


def _simple_ratios(gradient: Floats) -> list[Fraction] | None:
    """Each component over the first, if all of those are near simple fractions."""
    if not np.isfinite(gradient).all() or not gradient.all():
        return None
    ratios = gradient / gradient[0]
    simple = [Fraction(ratio).limit_denominator(_LARGEST_DENOMINATOR) for ratio in ratios]
    misses = np.abs(np.array(simple, float) / ratios - 1)
    is_simple = misses.max() < _RATIO_TOLERANCE and max(map(abs, simple)) <= _LARGEST_RATIO
    return simple if is_simple else None


def as_formula(names: list[str], weights: list[float], axis: Axis) -> str:
    """The product with these exact powers, or the sum with these factors. The first weight is positive."""
    least = min(map(abs, weights))
    scaled = [float(f"{weight / least:.{_DIGITS_OF_A_WEIGHT}g}") for weight in weights]
    whole = [int(weight) if weight.is_integer() else weight for weight in scaled]
    return _as_product(names, whole) if axis is Axis.LOG else _as_sum(names, whole)


def _as_product(names: list[str], powers: Sequence[Fraction | float]) -> str:
    """Such as a*b^2/c^(1/2). The first power is positive."""
    pairs = list(zip(names, powers, strict=True))
    above = "*".join(_raised(name, power) for name, power in pairs if power > 0)
    below = [_raised(name, -power) for name, power in pairs if power < 0]
    return "/".join([above, *below])


def _raised(name: str, power: Fraction | float) -> str:
    if power == 1:
        return name
    return f"{name}^({power})" if "/" in str(power) else f"{name}^{power}"


def _as_sum(names: list[str], factors: Sequence[Fraction | float]) -> str:
    """Such as a + 2*b - c. The first factor is positive."""
    text = ""
    for name, factor in zip(names, factors, strict=True):
        sign = "+" if factor > 0 else "-"
        term = name if abs(factor) == 1 else f"{abs(factor)}*{name}"
        text += f" {sign} {term}"
    return text.removeprefix(" + ")
