"""Numbers for people: a value is rounded together with its error."""

import math
from collections.abc import Sequence
from decimal import Decimal

_MOST_DIGITS = 17  # that tell any two numbers apart


def rounded(values: Sequence[float], error: float | None) -> tuple[list[str], str]:
    """The values down to the second digit of the error, and the power of ten that they share, such as "e-12"."""
    finite = [abs(value) for value in values if math.isfinite(value)]
    if not error or not 1e-300 < error < 1e300 or not finite:
        return [f"{value:.4g}" for value in values], ""
    last = _exponent(float(f"{error:.1e}")) - 1
    first = max(_exponent(round(float(max(finite)), -last) or error), last)
    # A power of ten saves zeros, unless the value has so many digits that it would put them before the error.
    power = first if first < -3 or last > 3 or (first >= 7 and last > 0 and first - last < 7) else 0
    decimals = min(max(power - last, 0), _MOST_DIGITS - 1)
    digits = [_scaled(round(float(value), -last) + 0.0, power, decimals) for value in values]
    return digits, f"e{power}" if power else ""


def with_error(value: float, error: float | None) -> str:
    """Such as 38.27 ± 0.39, or (4.739 ± 0.046)e-12."""
    if not error or not math.isfinite(error):
        return f"{value:.4g}"
    (shown, margin), power = rounded([value, error], error)
    return f"({shown} ± {margin}){power}" if power else f"{shown} ± {margin}"


def span(lower: float, upper: float, error: float | None = None) -> str:
    """Such as 37.66 to 38.93. An end that is near zero keeps two digits of its own."""
    error = error or (upper - lower) / 4
    ends, power = rounded([lower, upper], error)
    return " to ".join(
        "0" if value == 0 else _digits(value, 2) if lower * upper >= 0 and abs(value) < error / 3 else end + power
        for value, end in zip((lower, upper), ends, strict=True)
    )


def within(value: float, width: float, least_digits: int | None = None) -> str:
    """A value without an error, such as a limit. It has three digits, or as many as it takes to resolve `width`.

    With `least_digits` it has that many instead of three, and no trailing zeros.
    """
    needed = _exponent(abs(value)) - _exponent(width) + 1 if 0 < width < abs(value) < math.inf else 0
    if needed <= (least_digits or 3):
        return f"{value:.{least_digits}g}" if least_digits else three_digits(value)
    (shown,), power = rounded([value], width)
    return shown + power


def three_digits(value: float) -> str:
    return _digits(value, 3)


def _digits(value: float, count: int) -> str:
    value = float(f"{value:.{count}g}")
    (shown,), power = rounded(
        [value], 10.0 ** (_exponent(abs(value)) - count + 2) if 0 < abs(value) < math.inf else None
    )
    return shown + power


def _scaled(value: float, power: int, decimals: int) -> str:
    """Moves the decimal point without a division, whose rounding would show in a 16th digit."""
    return f"{Decimal(repr(value)).scaleb(-power):.{decimals}f}" if math.isfinite(value) else str(value)


def _exponent(value: float) -> int:
    return math.floor(math.log10(value))
