"""The templates. Each turns the extents of the chosen columns into priors and formulas.

The data set only the orders of magnitude: every range is far wider than what they allow. The factors in
each template are judgements of how far a parameter could lie beyond what the data show, and nothing rests on their
exact values.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from chalkfit.exploration.data_lines import literal
from chalkfit.exploration.headers import Meaning
from chalkfit.templates import mechanisms
from chalkfit.templates.parts import Amount, Body, Given, Link, PriorLine, unit_clause
from chalkfit.templates.priors import NARROW_FACTOR, about_a_curve, ceiling, half_way, per, positive, scatter
from chalkfit.templates.ranges import Extent, half_normal, log_normal, normal, number, round_down

_LOG_ODDS = 3  # The largest spread of a probability between clusters.


@dataclass(frozen=True)
class Template:
    name: str
    title: str
    formula: str
    write: Callable[[Given], Body]
    shape_parameters: int = 0  # of its curve, if it has one
    usual_x: Meaning | None = None
    compares: bool = False  # the levels of a group, or else the columns x and y
    has_errors: bool = False  # of x and of y
    amount: Amount | None = None
    usual_y: Meaning | None = None  # if that is no word for a measurement

    @property
    def has_x(self) -> bool:
        return self.shape_parameters > 0

    @property
    def x_is_amount(self) -> bool:
        """And so cannot be negative."""
        return self.usual_x is Meaning.DOSE


def _line(given: Given) -> Body:
    priors, curve = _straight(given, "x")
    return about_a_curve(given.y, priors, curve)


def _errors_in_x(given: Given) -> Body:
    x, y = given.x, given.y
    priors, curve = _straight(given, "true_x[row]")
    priors += [
        PriorLine("x_mean", x.around(2 * x.width), x.unit, "of the true x"),
        PriorLine("x_spread", half_normal(2 * x.width), x.unit, "their spread"),
    ]
    hidden = ["true_x[row] ~ Normal({x_mean}, {x_spread})", "x ~ Normal(true_x[row], dx)"]
    if given.has_dy:
        return Body(priors, [*hidden, "y ~ Normal(" + curve + "{offsets}, dy)"])
    return Body([*priors, scatter(y)], [*hidden, "y ~ Normal(" + curve + "{offsets}, {sigma})"])


def _straight(given: Given, variable: str) -> tuple[list[PriorLine], str]:
    x, y = given.x, given.y
    steepest = 10 * y.width / x.width
    unit = per(y.unit, x.unit)
    slope = PriorLine("slope", normal(-steepest, steepest), unit, "the change in y per unit of x", steepest / 5)
    start = _start(x)
    # Lines that vary would have to do so in step, to meet the data from an intercept far away.
    if given.has_varying_curves and start and not x.low < 0 < x.high:
        height = PriorLine("height", y.around(5 * y.width), y.unit, f"y at x = {number(start)}", y.width)
        return [height, slope], "{height} + {slope} * " + _since(variable, start)
    intercept = PriorLine("intercept", y.around(steepest * x.size), y.unit, "y at x = 0", y.width)
    return [intercept, slope], "{intercept} + {slope} * " + variable


def _decay(given: Given) -> Body:
    x, y = given.x, given.y
    # The amplitude is taken near the first measurement, since long before it the curve could be of any size.
    start = _start(x)
    amplitude = normal(-5 * y.width, 5 * y.width)
    priors = [
        PriorLine("amplitude", amplitude, y.unit, f"above the baseline, at x = {number(start)}", y.width),
        positive("tau", x.width / 100, 10 * x.width, x.unit, "the time to fall by a factor of e"),
        PriorLine("baseline", y.around(3 * y.width), y.unit, "where y ends up", y.width / 2),
    ]
    half_life = "{half_life} = ln(2) * {tau}" + unit_clause(x.unit)
    return about_a_curve(
        y, priors, "{baseline} + {amplitude} * exp(-" + _since("x", start) + " / {tau})", half_life=half_life
    )


def _michaelis_menten(given: Given) -> Body:
    priors = [ceiling("Vmax", given.y, "the rate at saturation"), half_way("Km", given.x, "the x at half of it")]
    return about_a_curve(given.y, priors, "{Vmax} * x / ({Km} + x)")


def _hill(given: Given) -> Body:
    y = given.y
    priors = [
        PriorLine("baseline", y.around(2 * y.width), y.unit, "y at x = 0", y.width / 2, is_shared=given.has_vehicle),
        PriorLine("plateau", y.around(2 * y.width), y.unit, "y at saturation", y.width / 2),
        half_way("EC50", given.x, "the x that goes half way"),
        positive("n", 0.2, 8, "", "the Hill coefficient", NARROW_FACTOR),
    ]
    return about_a_curve(y, priors, "{baseline} + ({plateau} - {baseline}) / (1 + ({EC50} / x)^{n})")


def _logistic(given: Given) -> Body:
    x, y = given.x, given.y
    per_x = per("1", x.unit)
    priors = [
        ceiling("capacity", y, "how far y rises"),
        positive("rate", 0.5 / x.width, 200 / x.width, per_x, "the growth rate while y is small", NARROW_FACTOR),
        PriorLine("midpoint", x.around(x.width), x.unit, "the x at half the capacity", x.width / 3),
        PriorLine("baseline", normal(-y.size, y.size), y.unit, "the reading of a blank", y.width / 2),
    ]
    doubling = "{doubling_time} = ln(2) / {rate}" + unit_clause(x.unit)
    return about_a_curve(
        y, priors, "{baseline} + {capacity} / (1 + exp(-{rate} * (x - {midpoint})))", doubling_time=doubling
    )


def _peak(given: Given) -> Body:
    x, y = given.x, given.y
    height = normal(-5 * y.width, 5 * y.width)
    priors = [
        PriorLine("height", height, y.unit, "above the baseline; negative for a dip", y.width),
        PriorLine("centre", x.around(x.width / 4), x.unit, "the position of the peak", x.width / 10),
        positive("width", min(x.step, x.width / 50), x.width, x.unit, "its standard deviation", NARROW_FACTOR),
        PriorLine("baseline", y.around(2 * y.width), y.unit, "y far from the peak", y.width / 2),
    ]
    curve = "{baseline} + {height} * exp(-((x - {centre}) / {width})^2 / 2)"
    return about_a_curve(y, priors, curve, fwhm="{fwhm} = sqrt(8 * ln(2)) * {width}" + unit_clause(x.unit))


def _distribution(given: Given) -> Body:
    if np.isin(given.y.values, (0, 1)).all():
        chance = PriorLine("p", "Uniform(0 to 1)", "", "the probability of a 1", _LOG_ODDS, Link.LOGIT)
        return Body([chance], ["# Every value is 0 or 1.", "y ~ Bernoulli({p})"])
    advice = "# For skewed positive values try Gamma or LogNormal; for counts, NegBinomial."
    return Body(_mean_and_spread(given.y, given), [advice, "y ~ Normal({mu}, {sigma})"])


def _two_conditions(given: Given) -> Body:
    def mean_of(level: str) -> str:
        return f"mu[{', '.join([literal(level), *given.strata])}]"

    first, *others = given.levels
    names = ["difference"] if len(others) == 1 else [f"difference_{n}" for n in range(1, len(others) + 1)]
    index = f"[{', '.join(given.strata)}]" if given.strata else ""
    contrasts = [
        f"{name}{index} = {mean_of(other)} - {mean_of(first)}{unit_clause(given.y.unit)}"
        for name, other in zip(names, others, strict=True)
    ]
    return Body(_mean_and_spread(given.y, given), ["y ~ Normal({mu}, {sigma})"], contrasts=contrasts)


def side_by_side(given: Given) -> Body:
    """Two conditions that each have their own column."""
    x, y = given.x, given.y
    both = Extent(np.concatenate([x.values, y.values]), x.unit if x.unit == y.unit else "")
    priors = [replace(prior, name=f"{prior.name}_{role}") for prior in _mean_and_spread(both, given) for role in "xy"]
    difference = f"difference = mu_y - mu_x{unit_clause(both.unit)}"
    return Body(priors, ["x ~ Normal({mu_x}, {sigma_x})", "y ~ Normal({mu_y}, {sigma_y})"], contrasts=[difference])


def in_pairs(given: Given) -> Body:
    """Two conditions that each have their own column, measured on the same individual in each row."""
    x, y = given.x, given.y
    unit = x.unit if x.unit == y.unit else ""
    reach = max(x.high, y.high) - min(x.low, y.low)
    priors = [
        PriorLine("difference", normal(-5 * reach, 5 * reach), unit, "the mean of y - x", reach),
        PriorLine("sigma", half_normal(2 * reach), unit, "its scatter from pair to pair"),
    ]
    return Body(priors, ["change = y - x", "change ~ Normal({difference}, {sigma})"])


def _mean_and_spread(y: Extent, given: Given) -> list[PriorLine]:
    sigma = PriorLine("sigma", log_normal(y.width / 300, 10 * y.width), y.unit, "the standard deviation")
    if given.has_clusters:
        # A cluster may have one row in each condition, which could not tell a scatter for each.
        sigma = replace(sigma, meaning="the scatter of single rows", is_shared=True)
    return [PriorLine("mu", y.around(5 * y.width), y.unit, "the mean", y.width), sigma]


def _start(x: Extent) -> float:
    """A round number near the lowest x, and 0 if that is near."""
    near = x.width / 10
    return 0.0 if 0 <= x.low <= near else round_down(x.low, near)


def _since(variable: str, start: float) -> str:
    sign = "-" if start > 0 else "+"
    return f"({variable} {sign} {number(abs(start))})" if start else variable


TEMPLATES = {
    template.name: template
    for template in (
        Template("line", "Straight line", "intercept + slope · x", _line, 2),
        Template(
            "errors-in-x", "Line with errors in x", "x and y both have error bars", _errors_in_x, 2, has_errors=True
        ),
        Template("decay", "Exponential decay", "baseline + amplitude · exp(−x / tau)", _decay, 3, Meaning.TIME),
        Template("michaelis-menten", "Michaelis–Menten", "Vmax · x / (Km + x)", _michaelis_menten, 2, Meaning.DOSE),
        Template("hill", "Hill curve", "a dose and its response, with EC50 and n", _hill, 4, Meaning.DOSE),
        Template(
            "logistic",
            "Logistic growth",
            "baseline + capacity / (1 + exp(−rate · (x − midpoint)))",
            _logistic,
            4,
            Meaning.TIME,
        ),
        Template("peak", "Gaussian peak", "height, centre and width on a baseline", _peak, 4, Meaning.SETTING),
        Template(
            "oral-dose",
            "Oral dosing",
            "absorption and elimination, with ka, ke and V",
            mechanisms.oral_dose,
            3,
            Meaning.TIME,
            amount=mechanisms.DOSE,
            usual_y=Meaning.DOSE,
        ),
        Template(
            "enzyme-progress",
            "Enzyme progress",
            "substrate used up over time, with Vmax and Km",
            mechanisms.enzyme_progress,
            4,
            Meaning.TIME,
            amount=mechanisms.SUBSTRATE,
            usual_y=Meaning.DOSE,
        ),
        Template(
            "wash-out",
            "Association and wash-out",
            "binding over time, with kon and koff",
            mechanisms.wash_out,
            5,
            Meaning.TIME,
            amount=mechanisms.LIGAND,
        ),
        Template(
            "depletion",
            "Binding with depletion",
            "Kd, where binding uses up the ligand",
            mechanisms.depletion,
            4,
            Meaning.DOSE,
            amount=mechanisms.RECEPTOR,
        ),
        Template("distribution", "One distribution", "the mean and spread of a column", _distribution),
        Template(
            "two-conditions", "Two conditions", "the difference between their means", _two_conditions, compares=True
        ),
    )
}
