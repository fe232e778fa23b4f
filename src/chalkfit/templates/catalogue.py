"""The templates. Each turns the extents of the chosen columns into priors and formulas.

The data set only the orders of magnitude: every range is far wider than what they allow. The factors in
each template are judgements of how far a parameter could lie beyond what the data show, and nothing rests on their
exact values.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from chalkfit.templates.ranges import Extent, half_normal, literal, log_normal, normal, number, round_down


@dataclass(frozen=True)
class PriorLine:
    """The parts of one `~` line of a draft."""

    name: str
    distribution: str
    unit: str
    meaning: str
    is_shared: bool = False  # by all groups


@dataclass(frozen=True)
class Body:
    """What a template writes below the `data` lines."""

    priors: Sequence[PriorLine]
    # In these, {name} stands for a parameter or a derived quantity, which gains the index of the group if there is one.
    lines: Sequence[str]
    derived: Sequence[str] = ()


@dataclass(frozen=True)
class Template:
    name: str
    title: str
    formula: str
    write: Callable[[Extent, Extent, Sequence[str]], Body]  # from x, y and the levels of the group
    has_x: bool = True
    x_is_amount: bool = False  # and so cannot be negative
    compares: bool = False  # the levels of a group, or else the columns x and y


def _line(x: Extent, y: Extent, _: Sequence[str]) -> Body:
    steepest = 10 * y.width / x.width
    priors = [
        PriorLine("intercept", y.around(steepest * x.size), y.unit, "y at x = 0"),
        PriorLine("slope", normal(-steepest, steepest), _per(y.unit, x.unit), "the change in y per unit of x"),
    ]
    return _curve(y, priors, "{intercept} + {slope} * x")


def _decay(x: Extent, y: Extent, _: Sequence[str]) -> Body:
    # The amplitude is taken near the first measurement, since long before it the curve could be of any size.
    near = x.width / 10
    start = 0.0 if 0 <= x.low <= near else round_down(x.low, near)
    sign = "-" if start > 0 else "+"
    elapsed = f"(x {sign} {number(abs(start))})" if start else "x"
    priors = [
        PriorLine(
            "amplitude", normal(-5 * y.width, 5 * y.width), y.unit, f"above the baseline, at x = {number(start)}"
        ),
        PriorLine("tau", log_normal(x.width / 100, 10 * x.width), x.unit, "the time to fall by a factor of e"),
        PriorLine("baseline", y.around(3 * y.width), y.unit, "where y ends up"),
    ]
    half_life = "{half_life} = ln(2) * {tau}" + unit_clause(x.unit)
    return _curve(y, priors, "{baseline} + {amplitude} * exp(-" + elapsed + " / {tau})", half_life=half_life)


def _michaelis_menten(x: Extent, y: Extent, _: Sequence[str]) -> Body:
    priors = [
        PriorLine("Vmax", _ceiling(y), y.unit, "the rate at saturation"),
        PriorLine("Km", _dose(x), x.unit, "the x at half of it"),
    ]
    return _curve(y, priors, "{Vmax} * x / ({Km} + x)")


def _hill(x: Extent, y: Extent, _: Sequence[str]) -> Body:
    priors = [
        PriorLine("baseline", y.around(2 * y.width), y.unit, "y at x = 0"),
        PriorLine("plateau", y.around(2 * y.width), y.unit, "y at saturation"),
        PriorLine("EC50", _dose(x), x.unit, "the x that goes half way"),
        PriorLine("n", "LogNormal(0.2 to 8)", "", "the Hill coefficient"),
    ]
    return _curve(y, priors, "{baseline} + ({plateau} - {baseline}) / (1 + ({EC50} / x)^{n})")


def _logistic(x: Extent, y: Extent, _: Sequence[str]) -> Body:
    priors = [
        PriorLine("capacity", _ceiling(y), y.unit, "how far y rises"),
        PriorLine(
            "rate", log_normal(0.5 / x.width, 200 / x.width), _per("1", x.unit), "the growth rate while y is small"
        ),
        PriorLine("midpoint", x.around(x.width), x.unit, "the x at half the capacity"),
        PriorLine("baseline", normal(-y.size, y.size), y.unit, "the reading of a blank"),
    ]
    doubling = "{doubling_time} = ln(2) / {rate}" + unit_clause(x.unit)
    return _curve(y, priors, "{baseline} + {capacity} / (1 + exp(-{rate} * (x - {midpoint})))", doubling_time=doubling)


def _peak(x: Extent, y: Extent, _: Sequence[str]) -> Body:
    priors = [
        PriorLine("height", normal(-5 * y.width, 5 * y.width), y.unit, "above the baseline; negative for a dip"),
        PriorLine("centre", x.around(x.width / 4), x.unit, "the position of the peak"),
        PriorLine("width", log_normal(min(x.step, x.width / 50), x.width), x.unit, "its standard deviation"),
        PriorLine("baseline", y.around(2 * y.width), y.unit, "y far from the peak"),
    ]
    curve = "{baseline} + {height} * exp(-((x - {centre}) / {width})^2 / 2)"
    return _curve(y, priors, curve, fwhm="{fwhm} = sqrt(8 * ln(2)) * {width}" + unit_clause(x.unit))


def _distribution(_: Extent, y: Extent, __: Sequence[str]) -> Body:
    if np.isin(y.values, (0, 1)).all():
        chance = PriorLine("p", "Uniform(0 to 1)", "", "the probability of a 1")
        return Body([chance], ["# Every value is 0 or 1.", "y ~ Bernoulli({p})"])
    advice = "# For skewed positive values try Gamma or LogNormal; for counts, NegBinomial."
    return Body(_mean_and_spread(y), [advice, "y ~ Normal({mu}, {sigma})"])


def _two_conditions(_: Extent, y: Extent, levels: Sequence[str]) -> Body:
    first, *others = map(literal, levels)
    names = ["difference"] if len(others) == 1 else [f"difference_{n}" for n in range(1, len(others) + 1)]
    differences = []
    for name, other in zip(names, others, strict=True):
        line = f"{name} = mu[{other}] - mu[{first}]{unit_clause(y.unit)}"
        differences.append(line.replace("{", "{{").replace("}", "}}"))  # Braces in a level are only text.
    return Body(_mean_and_spread(y), [*differences, "y ~ Normal({mu}, {sigma})"])


def side_by_side(x: Extent, y: Extent) -> Body:
    """Two conditions that each have their own column."""
    both = Extent(np.concatenate([x.values, y.values]), x.unit if x.unit == y.unit else "")
    priors = [replace(prior, name=f"{prior.name}_{role}") for prior in _mean_and_spread(both) for role in "xy"]
    difference = f"difference = mu_y - mu_x{unit_clause(both.unit)}"
    advice = "# The columns count as independent samples, not as pairs."
    return Body(priors, [difference, advice, "x ~ Normal(mu_x, sigma_x)", "y ~ Normal(mu_y, sigma_y)"])


def _mean_and_spread(y: Extent) -> list[PriorLine]:
    return [
        PriorLine("mu", y.around(5 * y.width), y.unit, "the mean"),
        PriorLine("sigma", log_normal(y.width / 300, 10 * y.width), y.unit, "the standard deviation"),
    ]


def _curve(y: Extent, priors: list[PriorLine], curve: str, **derived: str) -> Body:
    """Normal scatter about a curve. `derived` has a line for each derived quantity, by its name."""
    scatter = PriorLine("sigma", half_normal(2 * y.width), y.unit, "the scatter", is_shared=True)
    return Body([*priors, scatter], [*derived.values(), f"mu = {curve}", "y ~ Normal(mu, {sigma})"], list(derived))


def _ceiling(y: Extent) -> str:
    """A prior for the value at which y saturates."""
    if y.is_mostly_negative:
        return normal(-20 * y.size, 20 * y.size)
    return log_normal(y.size / 30, 30 * y.size)


def _dose(x: Extent) -> str:
    """A prior for the dose of half the effect, reaching past the doses that were tried."""
    lowest = float(x.values[x.values > 0].min())
    return log_normal(lowest / 10, 10 * x.high)


def _per(above: str, below: str) -> str:
    """The unit of a ratio; empty if either unit is unknown, or if they cancel."""
    if not (above and below) or above == below:
        return ""
    return f"{above}/({below})" if set(below) & set("/·.") else f"{above}/{below}"


def unit_clause(unit: str) -> str:
    return f" unit {literal(unit)}" if unit else ""


TEMPLATES = {
    template.name: template
    for template in (
        Template("line", "Straight line", "intercept + slope · x", _line),
        Template("decay", "Exponential decay", "baseline + amplitude · exp(−x / tau)", _decay),
        Template("michaelis-menten", "Michaelis–Menten", "Vmax · x / (Km + x)", _michaelis_menten, x_is_amount=True),
        Template("hill", "Hill curve", "a dose and its response, with EC50 and n", _hill, x_is_amount=True),
        Template("logistic", "Logistic growth", "baseline + capacity / (1 + exp(−rate · (x − midpoint)))", _logistic),
        Template("peak", "Gaussian peak", "height, centre and width on a baseline", _peak),
        Template("distribution", "One distribution", "the mean and spread of a column", _distribution, has_x=False),
        Template(
            "two-conditions",
            "Two conditions",
            "the difference between their means",
            _two_conditions,
            has_x=False,
            compares=True,
        ),
    )
}
