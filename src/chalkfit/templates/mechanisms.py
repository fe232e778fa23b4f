"""The templates whose curves come from a differential or an implicit equation. Each needs a further `Amount`."""

import re
from dataclasses import replace

import numpy as np

from chalkfit.errors import DataError
from chalkfit.tables.unit_sizes import size_of
from chalkfit.templates.parts import BLANK, Amount, Amounts, Body, Given, PriorLine, unit_clause
from chalkfit.templates.priors import about_a_curve, half_way, per, positive
from chalkfit.templates.ranges import Extent, log_normal, normal, number

DOSE = Amount("dose", "the dose", frozenset({"dose", "doses", "dosage", "amt", "amount"}), can_be_doses=True)
SUBSTRATE = Amount("S0", "the substrate at the start", frozenset({"substrate", "s"}), is_any_concentration=True)
LIGAND = Amount(
    "L", "the ligand's concentration", frozenset({"ligand", "analyte", "agonist", "l"}), is_any_concentration=True
)
RECEPTOR = Amount(
    "R", "the total of the receptor", frozenset({"receptor", "protein", "target", "probe", "r"}), can_be_fitted=True
)

_FIRST_SHARE = 0.05  # of the rows: those with the least x show where y starts
_PER_VOLUME = re.compile(r"(?P<amount>[^/]+)/(?P<volume>[^/]+)")


def oral_dose(given: Given) -> Body:
    x, y, amounts = given.x, given.y, given.amounts
    per_x = per("1", x.unit)
    slowest, fastest = _rates_seen(x)
    doses = _sizes(amounts)
    volume = _volume(doses.unit, y.unit)
    least, most = doses.low / y.size / 30, 10 * doses.high / y.size
    priors = [
        positive("ka", 5 * slowest, fastest, per_x, "the rate of absorption"),
        positive("ke", slowest, fastest / 5, per_x, "that of elimination"),
        _scaled(given, "* dose", "V", (least, most), volume, "the volume, over the share absorbed"),
    ]
    if amounts and amounts.of_rows is None:
        within = f" within {', '.join(amounts.within)}" if amounts.within else ""
        dosing = ["gut(0) = 0", f"gut += dose at x{within}"]
    else:
        dosing = ["gut(0) = dose"]
    lines = [
        "dgut/dx = -{ka} * gut",
        "dC/dx = {ka} * gut / {V} - {ke} * C",
        "C(0) = 0",
        *dosing,
        "# If the scatter grows with y, try LogNormal(log(mu), ...).",
    ]
    half_life = "{half_life} = ln(2) / {ke}" + unit_clause(x.unit)
    clearance = "{clearance} = {ke} * {V}" + unit_clause(per(volume, x.unit))
    body = about_a_curve(y, priors, "C", half_life=half_life, clearance=clearance)
    order = ["# Swapped rates give the same curve, with another V.", "# For a slow release, turn this order round."]
    return replace(body, lines=[*lines, *body.lines], orderings=[*order, "ordered {ke} < {ka}"])


def enzyme_progress(given: Given) -> Body:
    x, y, starts = given.x, given.y, _sizes(given.amounts)
    slowest, fastest = _rates_seen(x)
    rates, halves = (starts.low * slowest, starts.high * fastest), (starts.low / 30, 30 * starts.high)
    priors = [
        _scaled(given, "* S0", "Vmax", rates, per(starts.unit, x.unit), "the rate at saturation"),
        _scaled(given, "* S0", "Km", halves, starts.unit, "the S at half of it"),
        PriorLine("baseline", y.around(y.width), y.unit, "the reading of a blank", y.width / 2),
    ]
    lines = ["dS/dx = -{Vmax} * S / ({Km} + S)", "S(0) = S0"]
    seen, meaning = ("(S0 - S)", "product") if _rises(given) else ("S", "substrate")
    if y.unit and y.unit == starts.unit:
        lines.append(f"# y has the unit of S0, so it counts as the {meaning} itself.")
    else:
        size = y.width / starts.high
        unit = per(y.unit, starts.unit)
        gain = _scaled(given, "/ S0", "gain", (size / 10, 100 * size), unit, f"y per unit of {meaning}")
        priors.append(replace(gain, spread=0, is_shared=True))
        seen = "{gain} * " + seen
    body = about_a_curve(y, priors, "{baseline} + " + seen)
    return replace(body, lines=[*lines, *body.lines])


def wash_out(given: Given) -> Body:
    x, y, ligand = given.x, given.y, _sizes(given.amounts)
    _require_ligand_throughout(given)
    slowest, fastest = _rates_seen(x)
    per_both = f"1/({ligand.unit}·{x.unit})" if ligand.unit and x.unit and "/" not in ligand.unit else ""
    rates = slowest / ligand.high, fastest / ligand.low
    last = f"Uniform(0 to {number(float(f'{x.high:.4g}'))})"
    priors = [
        _scaled(given, "/ L", "kon", rates, per_both, "the rate of association"),
        positive("koff", slowest / 10, fastest, per("1", x.unit), "that of dissociation"),
        PriorLine("Rmax", normal(-20 * y.width, 20 * y.width), y.unit, "the change in y at saturation", y.width),
        PriorLine("baseline", y.around(y.width), y.unit, "y with nothing bound", y.width / 2),
        PriorLine("t_wash", last, x.unit, "if you know it, write t_wash = ...", is_shared=True),
    ]
    lines = [
        "# The ligand is there from x = 0 until t_wash.",
        "dbound/dx = {kon} * ifelse(x < t_wash, L, 0) * (1 - bound) - {koff} * bound",
        "bound(0) = 0",
    ]
    body = about_a_curve(
        y, priors, "{baseline} + {Rmax} * bound", Kd="{Kd} = {koff} / {kon}" + unit_clause(ligand.unit)
    )
    return replace(body, lines=[*lines, *body.lines])


def depletion(given: Given) -> Body:
    x, y, amounts = given.x, given.y, given.amounts
    lowest = float(x.values[x.values > 0].min())
    priors = [positive("Kd", lowest / 100, 10 * x.high, x.unit, "the dissociation constant")]
    lines, total = [], "R"
    if not amounts:
        priors.append(replace(half_way("R", x, "the total of the receptor; if you know it, write R = ..."), spread=0))
        total = "{R}"
    elif (factor := _conversion(amounts.sizes.unit, x.unit)) != "1":
        lines.append(f"R_as_x = {factor} * R  # converts R to the unit of x")
        total = "R_as_x"
    elif not (amounts.sizes.unit and x.unit):
        lines.append("# R must be in the unit of x.")
    lines += [f"solve free in 0 to x: free + {total} * free / ({{Kd}} + free) = x", "occupied = free / ({Kd} + free)"]
    if amounts and _grows_with_amount(given):
        size = 10 * y.width / amounts.sizes.high
        unit = per(y.unit, amounts.sizes.unit)
        priors.append(PriorLine("gain", normal(-size, size), unit, "y per unit of complex", size / 10))
        change = "{gain} * R * occupied"
    else:
        size = 10 * y.width
        priors.append(PriorLine("amplitude", normal(-size, size), y.unit, "the change in y at saturation", y.width))
        change = "{amplitude} * occupied"
    priors.append(PriorLine("baseline", y.around(2 * y.width), y.unit, "y at x = 0", y.width / 2))
    body = about_a_curve(y, priors, "{baseline} + " + change)
    return replace(body, lines=[*lines, *body.lines])


def _sizes(amounts: Amounts | None) -> Extent:
    """One that is yet to be filled in counts as 1, and `_scaled` then writes its name into the priors."""
    return amounts.sizes if amounts else Extent(np.ones(1))


def _scaled(given: Given, by: str, name: str, reach: tuple[float, float], unit: str, meaning: str) -> PriorLine:
    """A prior whose range follows the amount, as in `by`, even if that is yet to be filled in."""
    prior = positive(name, *reach, unit, meaning)
    return prior if given.amounts else replace(prior, distribution=log_normal(*reach, f" {by}"))


def _rates_seen(x: Extent) -> tuple[float, float]:
    """Well beyond the slowest that would show by the last time, and the fastest that two times could tell."""
    times = np.unique([0, *x.values[x.values > 0]])
    if len(times) < 2:
        raise DataError("No x is above 0, which is when this template starts. Count the times from the start.")
    return 0.1 / times[-1], 5 / float(np.quantile(np.diff(times), 0.1, method="lower"))


def _rises(given: Given) -> bool:
    """Whether y lies mostly above where it starts."""
    x, y = given.x.values, given.y.values
    return bool(y[x <= np.quantile(x, _FIRST_SHARE, method="lower")].mean() <= y.mean())


def _require_ligand_throughout(given: Given) -> None:
    if not given.amounts or (ligand := given.amounts.of_rows) is None or ligand.all():
        return
    if given.x.values[ligand == 0].min() >= given.x.values[ligand > 0].max():
        raise DataError(
            "The ligand's concentration is 0 on the rows of the wash-out, so they would count as a run without any. "
            "Give every row the concentration that its run began with."
        )


def _grows_with_amount(given: Given) -> bool:
    """Whether y counts the complex, as a brightness does, or only the share that is bound, as an anisotropy does."""
    assert given.amounts and given.amounts.of_rows is not None
    of_rows = given.amounts.of_rows
    low, high = np.where(of_rows > 0, of_rows, of_rows.max()).min(), of_rows.max()
    least, most = (np.ptp(given.y.values[of_rows == size]) for size in (low, high))
    # Half way between the two, on a logarithmic scale.
    return bool(low < high and most > least * np.sqrt(high / low))


def _conversion(unit: str, wanted: str) -> str:
    if not (unit and wanted) or unit == wanted:
        return "1"
    given, needed = size_of(unit), size_of(wanted)
    if not given or not needed or given.powers != needed.powers:
        return BLANK
    return number(10 ** (given.decades - needed.decades))


def _volume(dose: str, concentration: str) -> str:
    """L for mg and mg/L, and L/kg for mg/kg. Other units are divided as they stand."""
    match = _PER_VOLUME.fullmatch(concentration)
    amount, slash, size = dose.partition("/")
    return match["volume"] + slash + size if match and match["amount"] == amount else per(dose, concentration)
