"""One member of a family, to look at: its curves, its middle 95%, and the values for sliders to offer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.distributions import Argument, Family
from chalkfit.distributions.distribution import Member, within_support
from chalkfit.errors import ModelError, OptionError
from chalkfit.expressions import Expr, evaluate, symbol
from chalkfit.language import parse_model
from chalkfit.rounding import span, three_digits
from chalkfit.templates.ranges import number

_POINTS = 400
_STOPS_EACH_WAY = 60
_X = symbol("x")
_MIDDLE = np.array([0.025, 0.975])


@dataclass(frozen=True)
class Portrait:
    written: str  # as a model spells it, after the ~
    arguments: tuple[float, ...]
    stops: tuple[tuple[float, ...], ...]  # for each argument, rising values around its own
    median: float
    lower: float
    upper: float
    summary: str
    window: tuple[float, float]
    x: Floats
    density: Floats  # for counts, the probability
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
    shares = np.array([0.002, 0.025, 0.25, 0.5, 0.75, 0.975, 0.998])
    quantiles = member.quantile(shares, lambda arg: np.asarray(arg.value))
    lower, median, upper = map(float, quantiles[[1, 3, 5]])
    if not (np.isfinite(quantiles).all() and (family.is_discrete or lower < upper)):
        raise OptionError(f"{written} is too extreme to draw. Choose milder arguments.")

    wanted = _window(member, quantiles)
    window = window if window and _shows_well(window, wanted) else wanted
    x = np.linspace(*window, _POINTS)
    if family.is_discrete:
        x = np.unique(np.round(x))
        summary = f"The median is {median:,.0f}, and at least 95% lies from {lower:,.0f} to {upper:,.0f}."
    else:
        is_narrow = upper - lower < abs(median)
        middle = f"{_tidy(median, (upper - lower) / 100):.15g}" if is_narrow else three_digits(median)
        summary = f"The median is {middle}, and 95% lies from {span(lower, upper, (upper - lower) / 10)}."
    with np.errstate(all="ignore"):
        density = np.where(_at(within_support(member, _X), x) != 0, np.exp(_at(member.log_density(_X), x)), 0)
        cdf = np.exp(_at(member.log_cdf(_X), x))
    values = _shortened(family, values) if between else values
    # The real argument of a positive family is a logarithm.
    reach = 3.0 if family.kind == "positive" else upper - lower
    stops = tuple(_stops(argument, value, reach) for argument, value in zip(family.arguments, values, strict=True))
    return Portrait(written, values, stops, median, lower, upper, summary, window, x, density, cdf)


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
    tolerance = np.minimum(ends[1] - ends[0], np.abs(ends) if family.kind != "real" else np.inf) / 200
    for digits in range(3, 16):
        short = tuple(float(f"{value:.{digits}g}") for value in values)
        if (np.abs(family.quantile(_MIDDLE, *short) - ends) <= tolerance).all():
            break
    return short


def _at(expr: Expr, x: Floats) -> Floats:
    return np.broadcast_to(evaluate(expr, {_X: x}), x.shape)


def _window(member: Member, quantiles: Floats) -> tuple[float, float]:
    least, _, first, _, third, _, most = map(float, quantiles)
    bottom, top = (float(end.value) for end in member.support())
    if not member.is_discrete:  # A heavy tail would squeeze the rest into a spike.
        least, most = max(least, first - 7 * (third - first)), min(most, third + 7 * (third - first))
    margin = max((most - least) / 4, float(member.is_discrete))
    low, high = least - margin, most + margin
    if member.name in ("Uniform", "LogUniform", "Pareto"):  # Their ends move, and the step there is worth seeing.
        return low if bottom <= 0 else max(low, 0), high
    low, high = max(low, bottom), min(high, top)
    return (math.floor(low), max(math.ceil(high), 1)) if member.is_discrete else (low, high)


def _shows_well(window: tuple[float, float], wanted: tuple[float, float]) -> bool:
    width = wanted[1] - wanted[0]
    is_inside = window[0] <= wanted[0] + width / 4 and wanted[1] - width / 3 <= window[1]
    return is_inside and window[1] - window[0] < 6 * width


def _stops(argument: Argument, value: float, reach: float) -> tuple[float, ...]:
    domain, steps = argument.domain, np.linspace(-1, 1, 2 * _STOPS_EACH_WAY + 1)
    if domain.whole:
        around = np.round((steps + 1) * max(value, 30)).tolist()
    elif domain.upper == 1:
        around = [n / 100 for n in range(101)]
    elif domain.lower == 0:
        around = [float(f"{(value or 1) * 10**step:.3g}") for step in steps.tolist()]
    else:
        around = [_tidy(value + reach * step, reach / _STOPS_EACH_WAY) for step in steps.tolist()]
    return tuple(sorted({stop for stop in (*around, value) if domain.contains(stop)}))


def _tidy(value: float, precision: float) -> float:
    return round(value, -math.floor(math.log10(precision)))
