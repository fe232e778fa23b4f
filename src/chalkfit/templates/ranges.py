"""What a template learns from a column: how far it reaches, and its unit. Ranges are written with few digits."""

import math
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Floats

# A Normal's ends are rounded outwards to a power of ten that goes at least this many times into its range.
_FEWEST_STEPS = 3
# In steps. Keeps a value that is already round, but for binary fractions, from moving a whole step.
_ROUNDING = 1e-9
# From the first up to the second, a number is always written without an exponent.
_SMALLEST_PLAIN, _LARGEST_PLAIN = 1e-3, 1e5


@dataclass(frozen=True)
class Extent:
    """The values of a column, of which at least two differ."""

    values: Floats
    unit: str = ""

    @property
    def low(self) -> float:
        return float(self.values.min())

    @property
    def high(self) -> float:
        return float(self.values.max())

    @property
    def width(self) -> float:
        return self.high - self.low

    @property
    def size(self) -> float:
        return max(abs(self.low), abs(self.high))

    @property
    def step(self) -> float:
        """The usual distance between neighbouring values."""
        return float(np.median(np.diff(np.unique(self.values))))

    @property
    def is_mostly_negative(self) -> bool:
        return -self.low > self.high

    def around(self, reach: float) -> str:
        """A prior that goes `reach` beyond the values on either side."""
        return normal(self.low - reach, self.high + reach)


def normal(low: float, high: float) -> str:
    step = _power(high - low, _FEWEST_STEPS)
    lower = math.floor(low / step) * step
    upper = math.ceil(high / step) * step
    return f"Normal({number(lower)} to {number(upper)})"


def log_normal(low: float, high: float, scaling: str = "") -> str:
    """`scaling` follows each end, as " * dose" may."""
    return f"LogNormal({number(round_down(low, low))}{scaling} to {number(_round_up(high))}{scaling})"


def half_normal(high: float) -> str:
    return f"HalfNormal(0 to {number(_round_up(high))})"


def round_down(value: float, precision: float) -> float:
    """To a multiple of the greatest power of ten within `precision`."""
    step = _power(precision)
    return math.floor(value / step + _ROUNDING) * step


def number(value: float) -> str:
    """The shortest spelling, without the noise of binary fractions."""
    if value == 0 or _SMALLEST_PLAIN <= abs(value) < _LARGEST_PLAIN:
        return f"{value + 0.0:.15g}"
    digits, power = f"{value:.14e}".split("e")
    with_exponent = f"{digits.rstrip('0').rstrip('.')}e{int(power)}"
    return min(with_exponent, f"{value:.15g}", key=len)


def _round_up(value: float) -> float:
    """To one digit."""
    step = _power(value)
    return math.ceil(value / step - _ROUNDING) * step


def _power(value: float, times: int = 1) -> float:
    """The greatest power of ten that goes so many times into the value."""
    return 10.0 ** math.floor(math.log10(value / times))
