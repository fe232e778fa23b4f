"""A plan for the terminal: the answer, then the chances and the widths behind it."""

import math
from collections.abc import Iterator

from rich.console import Group, RenderableType

from chalkfit.display.text import STYLES, check_lines, columns, plain
from chalkfit.display.wording import TextTable, without_empty_columns
from chalkfit.errors import counted
from chalkfit.planning.result import ExpectedEstimate, PlanResult
from chalkfit.planning.verdicts import chance_text, half_width_text, on_open_range, on_shape, two_digits
from chalkfit.planning.widths import SHARE_OF_OUTCOMES
from chalkfit.rounding import percent

_MOST_QUANTITIES = 12  # Each takes a line for every design.
_NOW = "(the pilot)"
UNRELIABLE = "Do not rely on this plan: a check failed."


def render_plan(plan: PlanResult) -> RenderableType:
    parts: list[RenderableType] = []
    if plan.status == "fail":
        parts.append(plain(UNRELIABLE, f"bold {STYLES['fail']}"))
    parts.append(plain(plan.verdict, "bold"))
    parts += map(plain, after_the_verdict(plan))
    if plan.suggested:
        parts.append(plain(on_shape(plan), STYLES["warn"]))
    if flagged := {name: check for name, check in plan.checks.items() if check.status != "ok"}:
        parts += ["", check_lines(flagged)]
    for table in plan_tables(plan):
        parts += ["", columns(*without_empty_columns(*table))]
    return Group(*parts, "", *map(plain, plan_footnotes(plan)))


def after_the_verdict(plan: PlanResult) -> Iterator[str]:
    yield from on_open_range(plan)
    if plan.is_met_now:
        yield "The pilot alone meets that already."


def plan_tables(plan: PlanResult) -> Iterator[TextTable]:
    if plan.goals:
        yield _sizes(plan) if plan.ladders else _chances(plan)
    yield _widths(plan)


def _number(count: int | None) -> str:
    return f"{count:,}" if count else ""


def _sizes(plan: PlanResult) -> TextTable:
    has_replicates = any(size.replicates != size.rows for size in plan.sizes)
    rows = []
    for ladder in plan.ladders:
        for size in ladder:
            counts = map(_number, (size.levels, size.replicates if has_replicates else None, size.rows))
            mark = f"least for {percent(plan.wanted_chance or 0)}" if size.is_least else ""
            rows.append([size.design if plan.has_rival_ladders else "", *counts, chance_text(size.chance), mark])
        rows.append([""] * len(rows[0]))
    return ["design", plan.counted or "", "replicates", "rows", "chance", ""], rows[:-1]


def _chances(plan: PlanResult) -> TextTable:
    rows = [[name, _number(design.rows), chance_text(design.chance or 0)] for name, design in plan.designs.items()]
    return ["design", "rows", "chance"], rows


def _widths(plan: PlanResult) -> TextTable:
    rows = []
    for name in plan.shown[:_MOST_QUANTITIES]:
        unit, own = plan.units[name], []
        if name in plan.widths_now:
            own.append([_NOW, _number(plan.pilot_rows), half_width_text(plan.widths_now[name], unit), "", ""])
        for called, design in plan.designs.items():
            own.append([called, _number(design.rows), *_expected(design.estimates[name], unit)])
        rows += [["" if n else name, *row] for n, row in enumerate(own)]
    spread = f"in {percent(SHARE_OF_OUTCOMES)} of outcomes"
    return ["quantity", "design", "rows", f"{percent(plan.level)} interval", spread, "of its value"], rows


def _expected(found: ExpectedEstimate, unit: str) -> list[str]:
    """The interval, its spread over the outcomes, and its share of the value."""
    ends = (two_digits(width / 2) if width < math.inf else "none" for width in (found.width_low, found.width_high))
    share = f"± {two_digits(100 * found.relative)}%" if found.relative and found.relative < math.inf else ""
    return [half_width_text(found.width, unit), " to ".join(dict.fromkeys(ends)), share]


def plan_footnotes(plan: PlanResult) -> Iterator[str]:
    if len(plan.shown) > _MOST_QUANTITIES:
        yield f"{len(plan.shown) - _MOST_QUANTITIES:,} more quantities are in --json. Choose some with --quantity."
    if plan.pilot_rows is None:
        yield "The true values are drawn from the priors, and the model is taken to be right."
    else:
        how = "together with the pilot's; --alone fits them on their own" if plan.is_pooled else "on their own"
        yield "The true values are drawn from the pilot's fit, and its model is taken to be right."
        yield f"The new rows are fitted {how}."
    outcomes = counted(plan.refits, "simulated outcome")
    if all(design.is_gaussian for design in plan.designs.values()):
        method = f"The widths are those of the Fisher information, confirmed by fits of {outcomes}."
    else:
        error = max(design.estimates[name].error for design in plan.designs.values() for name in plan.shown)
        method = f"From fits of {outcomes}. The expected widths are good to about {max(error, 0.01):.0%}."
    chances = [design.chance_error for design in plan.designs.values() if design.chance_error is not None]
    chances += [size.chance_error for size in plan.sizes if size.is_least]
    if chances:
        method += f" Chances near the answer are good to about {counted(max(round(100 * max(chances)), 1), 'point')}."
    yield method
    yield from (f"Note: {note}" for note in plan.notes)
