"""From a range and the share of the mass inside it to a family's arguments. The range is finite and not empty."""

import math
from collections.abc import Callable

import numpy as np

from chalkfit.distributions.family import RangeError
from chalkfit.distributions.formulas import special
from chalkfit.normal import normal_half_width

FromRange = Callable[[float, float, float], tuple[float, ...]]

# The terms of a Gamma's or Beta's log density grow with the shape and cancel; beyond this, rounding swamps the rest.
_LARGEST_SHAPE = 1e14
# Below exp(-40), a Gamma's CDF is a plain power of x to all digits.
_TINY_LOG_QUANTILE = -40
# A root is sought within these natural logarithms of its guess, the nearest first.
_LOG_REACHES = (1, 4, 16, 64, 256)
_LOG_TOLERANCE = 1e-15  # about the precision of a float
LARGEST_NUMBER = 1e300  # leaves some room below overflow


def normal_reach(mass: float) -> float:
    """How many scales either side of the centre hold `mass`."""
    return np.float64(normal_half_width(mass))  # Dividing by NumPy's zero gives infinity, where Python's raises.


def cauchy_reach(mass: float) -> float:
    return math.tan(math.pi / 2 * mass)


def exponential_reach(mass: float) -> float:
    return -math.log1p(-mass)


def symmetric(reach: Callable[[float], float]) -> FromRange:
    """For a family with a centre and a scale. `reach` gives the scales either side that hold a mass."""
    return lambda low, high, mass: (low / 2 + high / 2, (high / 2 - low / 2) / reach(mass))


def from_zero(name: str, argument: Callable[[float, float], float]) -> FromRange:
    """For a family with one argument, which the upper end and the mass below it decide."""

    def from_range(low: float, high: float, mass: float) -> tuple[float]:
        if low != 0:
            other = f"{_family_starting_at(low)}({_written(low, high)})"
            from_the_start = f"{name}({_written(0, high)}), or " if high > 0 else ""
            raise RangeError(
                f"A range for {name} must start at 0, not at {low:.15g}. "
                f"Write {from_the_start}{other} to keep both ends."
            )
        return (argument(high, mass),)

    return from_range


def log_uniform(low: float, high: float, mass: float) -> tuple[float, float]:
    if low <= 0:
        raise RangeError(
            f"A range for LogUniform must start above 0, not at {low:.15g}. "
            f"Give a small positive lower end, or write Uniform({_written(low, high)})."
        )
    return low, high


def log_normal(low: float, high: float, mass: float) -> tuple[float, float]:
    width = _log_width("LogNormal", low, high)
    return math.log(low) + width / 2, width / 2 / normal_reach(mass)


def weibull(low: float, high: float, mass: float) -> tuple[float, float]:
    tail = (1 - mass) / 2
    low_hazard, high_hazard = -math.log1p(-tail), -math.log(tail)
    shape = np.log(high_hazard / low_hazard) / _log_width("Weibull", low, high)
    return shape, high / high_hazard ** (1 / shape)


def pareto(low: float, high: float, mass: float) -> tuple[float, float]:
    shape = 2 * np.arctanh(mass) / _log_width("Pareto", low, high)
    return low * ((1 + mass) / 2) ** (1 / shape), shape


def gamma(low: float, high: float, mass: float) -> tuple[float, float]:
    shape, log_upper = _standard_gamma("Gamma", low, high, mass)
    return shape, np.exp(log_upper) / high


def inv_gamma(low: float, high: float, mass: float) -> tuple[float, float]:
    shape, log_upper = _standard_gamma("InvGamma", low, high, mass)
    return shape, np.exp(log_upper) * low


def beta(low: float, high: float, mass: float) -> tuple[float, float]:
    written = _written(low, high)
    if low < 0 or high > 1:
        may_be_percentages = low > 0 and high < 100
        hint = "Write percentages as fractions, or use" if may_be_percentages else "Use"
        other = _family_starting_at(low)
        raise RangeError(f"A Beta lies between 0 and 1, so it cannot hold {written}. {hint} {other}({written}).")
    if low == 0 or high == 1:
        raise RangeError(
            f"A Beta leaves some mass beyond each end of its range, so {written} must not touch 0 or 1. "
            f"Move the end inside, or write Uniform({written})."
        )
    tail = (1 - mass) / 2
    # The logit of a Beta has a variance near 1/a + 1/b.
    width = _log_width("Beta", low, high) + math.log1p((high - low) / (1 - high))
    rough_shape = _rough_shape("Beta", low, high, width, mass)

    def b_for(a: float) -> float:
        """The b that leaves `tail` above the range."""
        return _root(lambda b: special().betaincc(a, b, high) - tail, a * (1 - high) / high)

    a = _root(lambda a: special().betainc(a, b_for(a), low) - tail, rough_shape / (1 - low))
    return a, b_for(a)


def _family_starting_at(low: float) -> str:
    """The usual family for a range with this lower end."""
    if low == 0:
        return "HalfNormal"
    return "LogNormal" if low > 0 else "Normal"


def _written(low: float, high: float) -> str:
    return f"{low:.15g} to {high:.15g}"


def _log_width(name: str, low: float, high: float) -> float:
    """log(high / low), for a family of positive values."""
    if low < 0:
        raise RangeError(
            f"{name} has only positive values, so it cannot hold {_written(low, high)}. "
            f"Use Normal({_written(low, high)})."
        )
    if low == 0:
        raise RangeError(
            f"{name} leaves some mass below its range, so the range must start above 0. "
            f"Give a small positive lower end, or write HalfNormal({_written(low, high)})."
        )
    if high / 2 < low:  # The difference of two close logarithms would lose digits.
        return math.log1p((high - low) / low)
    return math.log(high) - math.log(low)


def _rough_shape(name: str, low: float, high: float, log_width: float, mass: float) -> float:
    """The shape of a Gamma whose range spans `log_width`, taking its logarithm to be Normal."""
    shape = (2 * normal_reach(mass) / log_width) ** 2
    if shape > _LARGEST_SHAPE:
        raise RangeError(
            f"The range {_written(low, high)} is too narrow for {name} to be computed accurately. "
            f"Normal({_written(low, high)}) has the same shape."
        )
    return shape


def _standard_gamma(name: str, low: float, high: float, mass: float) -> tuple[float, float]:
    """The shape whose quantiles are in the ratio of high to low, and the log of the upper one at a rate of 1."""
    width = _log_width(name, low, high)
    tail = (1 - mass) / 2

    def log_quantile(shape: float, p: float) -> float:
        # A tiny quantile underflows, but there the CDF is a plain power.
        as_power = (math.log(p) + math.lgamma(shape + 1)) / shape
        return as_power if as_power < _TINY_LOG_QUANTILE else math.log(special().gammaincinv(shape, p))

    shape = _root(
        lambda shape: log_quantile(shape, 1 - tail) - log_quantile(shape, tail) - width,
        _rough_shape(name, low, high, width, mass),
    )
    return shape, log_quantile(shape, 1 - tail)


def _root(falling: Callable[[float], float], guess: float) -> float:
    """The positive number at which a falling function crosses zero, or NaN if none is found."""
    from scipy.optimize import brentq

    def at(log_factor: float) -> float:
        return falling(guess * math.exp(log_factor))

    for reach in _LOG_REACHES:
        lowest, highest = guess * math.exp(-reach), guess * math.exp(reach)
        if 0 < lowest < highest < LARGEST_NUMBER and at(-reach) >= 0 >= at(reach):
            return guess * math.exp(brentq(at, -reach, reach, xtol=_LOG_TOLERANCE, disp=False))
    return math.nan
