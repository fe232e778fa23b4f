"""Priors and lines that several templates have."""

from collections.abc import Sequence

from chalkfit.templates.parts import Body, Link, PriorLine
from chalkfit.templates.ranges import Extent, half_normal, log_normal, normal

# The largest spread between clusters of a parameter that varies by factors: about fourfold, and twofold for a shape.
_WIDE_FACTOR, NARROW_FACTOR = 1.5, 0.7


def about_a_curve(y: Extent, priors: Sequence[PriorLine], curve: str, **derived: str) -> Body:
    """Normal scatter about a curve. `derived` has a line for each derived quantity, by its name."""
    return Body([*priors, scatter(y)], [f"mu = {curve}", "y ~ Normal(mu{offsets}, {sigma})"], derived)


def scatter(y: Extent) -> PriorLine:
    return PriorLine("sigma", half_normal(2 * y.width), y.unit, "the scatter", is_shared=True)


def positive(name: str, low: float, high: float, unit: str, meaning: str, spread: float = _WIDE_FACTOR) -> PriorLine:
    return PriorLine(name, log_normal(low, high), unit, meaning, spread, Link.LOG)


def ceiling(name: str, y: Extent, meaning: str) -> PriorLine:
    """The value at which y saturates."""
    if y.is_mostly_negative:
        return PriorLine(name, normal(-20 * y.size, 20 * y.size), y.unit, meaning, y.size)
    return positive(name, y.size / 30, 30 * y.size, y.unit, meaning)


def half_way(name: str, x: Extent, meaning: str) -> PriorLine:
    """The dose of half the effect, reaching past the doses that were tried."""
    lowest = float(x.values[x.values > 0].min())
    return positive(name, lowest / 10, 10 * x.high, x.unit, meaning)


def per(above: str, below: str) -> str:
    """The unit of a ratio; empty if either unit is unknown, or if they cancel."""
    if not (above and below) or above == below:
        return ""
    return f"{above}/({below})" if set(below) & set("/·.") else f"{above}/{below}"
