"""Numbers for people: a value is rounded together with its error."""

import math
from collections.abc import Sequence
from decimal import Decimal

MOST_DIGITS = 17  # that tell any two numbers apart
# A 95% interval is about this many standard deviations wide, which is near enough to choose digits by.
SDS_IN_AN_INTERVAL = 4
# Beyond these, a power of ten next to the error would underflow or overflow.
_LEAST_ERROR = 1e-300
_GREATEST_ERROR = 1e300
# For the eye: a number is written out with up to this many zeros that only hold a place, and this many digits.
_MOST_ZEROS = 3
_MOST_WHOLE_DIGITS = 7
_DIGITS_WITHOUT_AN_ERROR = 3
# An end of an interval is near zero if it is within this part of the error from it.
_PARTS_OF_AN_ERROR = 3
# An error that is tiny beside its interval, as that within one of two modes is, would leave the ends unrounded.
_MOST_ERRORS_IN_AN_INTERVAL = 100
# As shares of the numbers' size: how far off a sum of many may be, and one difference.
_ERROR_OF_A_SUM, _ERROR_OF_A_DIFFERENCE = 1e-12, 1e-15
# Beside an instrument's 9.9e37 for an overload, a true -1 would pass for a rounding error.
_LARGEST_ROUNDING_ERROR = 1e-6
_DIGITS_OF_A_MEASUREMENT = 4


def rounded(values: Sequence[float], error: float | None) -> tuple[list[str], str]:
    """The values down to the second digit of the error, and the power of ten that they share, such as "e-12"."""
    finite = [abs(value) for value in values if math.isfinite(value)]
    if not error or not _LEAST_ERROR < error < _GREATEST_ERROR or not finite:
        return [f"{value:.4g}" for value in values], ""
    # The powers of ten of the last digit to show, and of the first.
    last = _exponent(float(f"{error:.1e}")) - 1
    first = max(_exponent(round(float(max(finite)), -last) or error), last)
    power = first if _needs_power(first, last) else 0
    decimals = min(max(power - last, 0), MOST_DIGITS - 1)
    digits = [_scaled(round(float(value), -last) + 0.0, power, decimals) for value in values]
    return digits, f"e{power}" if power else ""


def _needs_power(first: int, last: int) -> bool:
    """Whether a number whose digits run from 10^first to 10^last is easier to read with a power of ten."""
    if first < -_MOST_ZEROS or last > _MOST_ZEROS:
        return True
    is_long = first >= _MOST_WHOLE_DIGITS and last > 0
    # With very many digits, the power would only move the zeros to the front of the error.
    return is_long and first - last < _MOST_WHOLE_DIGITS


def with_error(value: float, error: float | None) -> str:
    """Such as 38.27 ± 0.39, or (4.739 ± 0.046)e-12."""
    if not error or not math.isfinite(error):
        return f"{value:.4g}"
    (shown, margin), power = rounded([value, error], error)
    return f"({shown} ± {margin}){power}" if power else f"{shown} ± {margin}"


def span(lower: float, upper: float, error: float | None = None) -> str:
    """Such as 37.66 to 38.93. An end that is near zero keeps two digits of its own."""
    error = max(error or (upper - lower) / SDS_IN_AN_INTERVAL, (upper - lower) / _MOST_ERRORS_IN_AN_INTERVAL)
    ends, power = rounded([lower, upper], error)
    is_on_one_side = lower * upper >= 0
    texts = []
    for value, end in zip((lower, upper), ends, strict=True):
        if value == 0:
            texts.append("0")
        elif is_on_one_side and abs(value) < error / _PARTS_OF_AN_ERROR:
            texts.append(_digits(value, 2))
        else:
            texts.append(end + power)
    return " to ".join(texts)


def within(value: float, width: float, least_digits: int | None = None) -> str:
    """A value without an error, such as a limit. It has three digits, or as many as it takes to resolve `width`.

    With `least_digits` it has that many instead of three, and no trailing zeros.
    """
    needed = _exponent(abs(value)) - _exponent(width) + 1 if 0 < width < abs(value) < math.inf else 0
    if needed <= (least_digits or _DIGITS_WITHOUT_AN_ERROR):
        return f"{value:.{least_digits}g}" if least_digits else three_digits(value)
    (shown,), power = rounded([value], width)
    return shown + power


def zero_if_rounding(value: float, lower: float, upper: float) -> float:
    """0 for what is left where numbers of both signs cancel, such as the mean of centred data.

    Size alone cannot tell that from a true 4.7e-14, so the value is judged by the range that it lies in.
    """
    error = max(_ERROR_OF_A_SUM * min(-lower, upper), _ERROR_OF_A_DIFFERENCE * (upper - lower))
    is_left_over = lower < 0 < upper and abs(value) < min(error, _LARGEST_ROUNDING_ERROR) and math.isfinite(error)
    return 0.0 if is_left_over else value


def as_measured(value: float, lower: float, upper: float) -> str:
    """One of the values of a column with this range, with the digits that it takes to tell the range's ends apart."""
    return within(zero_if_rounding(value, lower, upper), upper - lower, _DIGITS_OF_A_MEASUREMENT)


def three_digits(value: float) -> str:
    return _digits(value, _DIGITS_WITHOUT_AN_ERROR)


def _digits(value: float, count: int) -> str:
    value = float(f"{value:.{count}g}")
    # The error whose second digit is the last of those wanted.
    error = 10.0 ** (_exponent(abs(value)) - count + 2) if 0 < abs(value) < math.inf else None
    (shown,), power = rounded([value], error)
    return shown + power


def _scaled(value: float, power: int, decimals: int) -> str:
    """Moves the decimal point without a division, whose rounding would show in a 16th digit."""
    return f"{Decimal(repr(value)).scaleb(-power):.{decimals}f}" if math.isfinite(value) else str(value)


def _exponent(value: float) -> int:
    return math.floor(math.log10(value))


def percent(share: float) -> str:
    return f"{share * 100:g}%"
