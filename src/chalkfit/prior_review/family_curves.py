"""One member of a family, to look at: its curves, the range that it stands for, and the values for sliders to offer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.distributions import Argument, Family
from chalkfit.distributions.distribution import Member, within_support
from chalkfit.distributions.ranges import LARGEST_NUMBER
from chalkfit.distributions.traits import Axis
from chalkfit.errors import ModelError, OptionError
from chalkfit.expressions import Expr, evaluate, symbol
from chalkfit.language import parse_model
from chalkfit.rounding import span, three_digits
from chalkfit.templates.ranges import number

_X = symbol("x")
_MIDDLE = np.array([0.025, 0.975])

# All the sizes below only decide how the picture and the sliders look.
_POINTS = 400
# The window holds the curve but for this share at each end, with a margin that is a share of that width.
_SHARE_LEFT_OUT = 0.002
_MARGIN = 1 / 4
_LOG_MARGIN = 1 / 10
# It reaches at most this many interquartile ranges past a quartile, or a heavy tail would squeeze the rest to a spike.
_MOST_QUARTILE_RANGES = 7
# An earlier window is kept if it cuts no more than these shares off the wanted one, and is not too many times wider.
_MOST_CUT_BELOW = 1 / 4
_MOST_CUT_ABOVE = 1 / 3
_MOST_WIDENING = 6
# If the range spans more than this factor, a linear axis squeezes most of the curve against zero.
_FACTOR_FOR_A_LOG_AXIS = 50

_STOPS_EACH_WAY = 60
# A slider for a number of trials runs from 0 to twice its value, or to twice this.
_FEWEST_TRIALS = 30
# A slider for a logarithm runs this far each way, which is a factor of 20.
_LOG_REACH = 3.0
# Shortening the arguments may move an end of the middle 95% by one part in this many.
_PARTS = 200


@dataclass(frozen=True)
class Portrait:
    written: str  # as a model spells it, after the ~
    arguments: tuple[float, ...]
    stops: tuple[tuple[float, ...], ...]  # for each argument, rising values around its own
    median: float
    # The ends that would give this member, if they were written as its range.
    lower: float
    upper: float
    summary: str
    is_log: bool  # whether the axis is
    window: tuple[float, float]
    x: Floats
    density: Floats  # for counts, the probability; on a log axis, for each factor of ten
    cdf: Floats


def portray(
    family: Family,
    arguments: Sequence[float] | None = None,
    between: tuple[float, float] | None = None,
    window: tuple[float, float] | None = None,
) -> Portrait:
    """The member with these arguments, or with 95% between two values; by default a typical one.

    An earlier `window` is kept while the member shows well in it, so that a slider moves the curve and not the axis.
    """
    if not family.is_proper:
        raise OptionError(f"{family.name} is improper, so it has no curve. Choose another family.")
    given = " to ".join(map(_number, between)) if between else ", ".join(map(_number, arguments or family.example))
    written = f"{family.name}({given})"
    member = _member(written)
    values = tuple(float(arg.value) for arg in member.args)
    lower, median, upper = _range_and_median(member, values)
    outline = _quantiles(member, _SHARE_LEFT_OUT, 0.25, 0.75, 1 - _SHARE_LEFT_OUT)
    is_finite = np.isfinite([lower, median, upper, *outline]).all()
    if not (is_finite and (family.is_discrete or lower < upper)):
        raise OptionError(f"{written} is too extreme to draw. Choose milder arguments.")

    is_log = _suits_a_log_axis(family, lower, upper, outline[0])
    wanted = _log_window(outline[0], outline[-1]) if is_log else _window(member, *outline)
    window = window if window and _shows_well(window, wanted, is_log) else wanted
    x = np.geomspace(*window, _POINTS) if is_log else np.linspace(*window, _POINTS)
    if family.is_discrete:
        x = np.unique(np.round(x))
    with np.errstate(all="ignore"):
        density = np.where(_at(within_support(member, _X), x) != 0, np.exp(_at(member.log_density(_X), x)), 0)
        cdf = np.exp(_at(member.log_cdf(_X), x))
    if is_log:
        density = density * x * math.log(10)
    values = _shortened(family, values) if between else values
    # The real argument of a positive family is a logarithm.
    reach = _LOG_REACH if family.kind == "positive" else upper - lower
    stops = tuple(_stops(argument, value, reach) for argument, value in zip(family.arguments, values, strict=True))
    summary = _summary(family, median, lower, upper)
    return Portrait(written, values, stops, median, lower, upper, summary, is_log, window, x, density, cdf)


def _quantiles(member: Member, *shares: float) -> list[float]:
    return member.quantile(np.array(shares), lambda arg: np.asarray(arg.value)).tolist()


def _range_and_median(member: Member, values: tuple[float, ...]) -> list[float]:
    if member.traits.starts_at_zero:
        return [0.0, *_quantiles(member, 0.5, _MIDDLE[1] - _MIDDLE[0])]
    if member.traits.flat_on:
        return [values[0], *_quantiles(member, 0.5), values[1]]
    return _quantiles(member, _MIDDLE[0], 0.5, _MIDDLE[1])


def _summary(family: Family, median: float, lower: float, upper: float) -> str:
    if family.is_discrete:
        return f"The median is {median:,.0f}, and at least 95% lies from {lower:,.0f} to {upper:,.0f}."
    width = upper - lower
    # Three digits could hide where the median lies within a narrow range.
    middle = f"{_tidy(median, width / 100):.15g}" if width < abs(median) else three_digits(median)
    if family.traits.starts_at_zero:
        return f"The median is {middle}, and 95% lies from 0 to {three_digits(upper)}."
    # An end near zero keeps its own digits.
    is_wide = lower > 0 and upper > _FACTOR_FOR_A_LOG_AXIS * lower
    ends = f"{three_digits(lower)} to {three_digits(upper)}" if is_wide else span(lower, upper, width / 10)
    return f"The median is {middle}, and {'all' if family.traits.flat_on else '95%'} lies from {ends}."


def _number(value: float) -> str:
    if not math.isfinite(value):
        raise OptionError(f"{value} is not a finite number. Give one such as 0.5 or 2e-9.")
    return number(value)


def _member(written: str) -> Member:
    """Read as a model reads it, so that the picture shows what the line will mean."""
    try:
        distribution = parse_model(f"data x\nx ~ {written}").likelihoods[0].distribution
    except ModelError as error:
        reason = str(error).partition(": ")[2].partition("\n")[0]
        raise OptionError(reason[:1].upper() + reason[1:]) from None
    assert isinstance(distribution, Member)
    return distribution


def _shortened(family: Family, values: tuple[float, ...]) -> tuple[float, ...]:
    """The arguments with as few digits as leave the middle 95% where it is."""
    assert family.quantile
    ends = family.quantile(_MIDDLE, *values)
    scale = ends[1] - ends[0]
    if family.kind != "real":  # An end near zero must keep its own digits.
        scale = np.minimum(scale, np.abs(ends))
    tolerance = scale / _PARTS
    for digits in range(3, 16):
        short = tuple(float(f"{value:.{digits}g}") for value in values)
        if (np.abs(family.quantile(_MIDDLE, *short) - ends) <= tolerance).all():
            break
    return short


def _at(expr: Expr, x: Floats) -> Floats:
    return np.broadcast_to(evaluate(expr, {_X: x}), x.shape)


def _window(member: Member, least: float, first: float, third: float, most: float) -> tuple[float, float]:
    """The stretch of x to show, from two outer quantiles and the first and third quartiles."""
    if member.is_discrete:
        margin = max(_MARGIN * (most - least), 1.0)
    else:
        reach = _MOST_QUARTILE_RANGES * (third - first)
        least, most = max(least, first - reach), min(most, third + reach)
        margin = _MARGIN * (most - least)
    low, high = least - margin, most + margin
    bottom, top = (float(end.value) for end in member.support())
    if member.traits.has_chosen_edges:  # The step at an edge is worth seeing, so the window goes past it.
        return (low if bottom <= 0 else max(low, 0)), high
    low, high = max(low, bottom), min(high, top)
    return (math.floor(low), max(math.ceil(high), 1)) if member.is_discrete else (low, high)


def _suits_a_log_axis(family: Family, lower: float, upper: float, least: float) -> bool:
    """`least` is the lowest quantile that is drawn, which may have underflowed."""
    is_positive = family.kind == "positive" or family.traits.flat_on is Axis.LOG
    return is_positive and min(lower, least) > 0 and upper > _FACTOR_FOR_A_LOG_AXIS * lower


def _log_window(least: float, most: float) -> tuple[float, float]:
    low, high = math.log(least), math.log(most)
    margin = _LOG_MARGIN * (high - low)
    ends = np.exp(np.clip([low - margin, high + margin], -math.log(LARGEST_NUMBER), math.log(LARGEST_NUMBER)))
    return float(ends[0]), float(ends[1])


def _shows_well(window: tuple[float, float], wanted: tuple[float, float], is_log: bool) -> bool:
    if is_log:
        return min(window) > 0 and _shows_well(tuple(np.log(window)), tuple(np.log(wanted)), is_log=False)
    width = wanted[1] - wanted[0]
    is_inside = window[0] <= wanted[0] + _MOST_CUT_BELOW * width and wanted[1] - _MOST_CUT_ABOVE * width <= window[1]
    return is_inside and window[1] - window[0] < _MOST_WIDENING * width


def _stops(argument: Argument, value: float, reach: float) -> tuple[float, ...]:
    """The values that the argument's slider offers. One with no bounds runs `reach` each way."""
    domain = argument.domain
    steps = np.linspace(-1, 1, 2 * _STOPS_EACH_WAY + 1)
    if domain.whole:
        around = np.round((steps + 1) * max(value, _FEWEST_TRIALS)).tolist()
    elif domain.upper == 1:
        around = [n / 100 for n in range(101)]
    elif domain.lower == 0:
        around = [float(f"{(value or 1) * 10**step:.3g}") for step in steps.tolist()]
    else:
        around = [_tidy(value + reach * step, reach / _STOPS_EACH_WAY) for step in steps.tolist()]
    return tuple(sorted({stop for stop in (*around, value) if domain.contains(stop)}))


def _tidy(value: float, precision: float) -> float:
    """Rounded at the first digit of `precision`."""
    return round(value, -math.floor(math.log10(precision)))
