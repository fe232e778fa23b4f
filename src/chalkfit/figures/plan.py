"""A plan: the chance at each size, or the widths that each design would give."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator, PercentFormatter

from chalkfit.errors import counted, listing
from chalkfit.figures.canvas import (
    BLUE,
    COLOURS,
    GREY,
    INK,
    MARKERS,
    SMALL,
    VERMILION,
    finish,
    new_plot,
    one_panel,
    tidy,
)
from chalkfit.figures.labels import literal, tell_apart
from chalkfit.figures.legends import add_legend
from chalkfit.figures.scales import Scale
from chalkfit.planning.result import PlanResult, SizeChance
from chalkfit.planning.widths import SHARE_OF_OUTCOMES
from chalkfit.rounding import percent
from chalkfit.tables.units import with_unit

_MOST_PANELS, _ACROSS = 9, 3
_LETTERS_OF_A_DESIGN, _LETTERS_OF_A_PANEL = 24, 19
_INCHES_A_DESIGN, _INCHES_AROUND_A_PANEL = 0.24, 0.65
_NOW: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 1}
_LEAST: dict[str, Any] = {"marker": "o", "markerfacecolor": "none", "color": INK, "linestyle": ""}


def plan_figure(plan: PlanResult) -> Figure:
    return _chances(plan) if plan.ladders else _widths(plan)


def _chances(plan: PlanResult) -> Figure:
    assert plan.wanted_chance
    ax = one_panel(None)
    adds_levels = len({size.levels for size in plan.ladders[0]}) > 1

    def count_of(size: SizeChance) -> int:
        return (size.levels if adds_levels else size.replicates) or 1

    lines = {}
    for n, ladder in enumerate(plan.ladders):
        counts, chances = list(map(count_of, ladder)), [size.chance for size in ladder]
        style: dict[str, Any] = {
            "color": COLOURS[n % len(COLOURS)],
            "marker": MARKERS[n % len(MARKERS)],
            "markersize": 4.5,
        }
        ax.vlines(counts, *np.transpose([_within_error(size) for size in ladder]), color=style["color"], linewidth=0.8)
        (lines[_ladder_name(plan, ladder[0], adds_levels)],) = ax.plot(counts, chances, linewidth=1.4, **style)
    least = [size for size in plan.sizes if size.is_least]
    ax.plot(list(map(count_of, least)), [size.chance for size in least], markersize=13, **_LEAST)
    ax.axhline(plan.wanted_chance, **_NOW)

    _count_axis(ax, sorted(set(map(count_of, plan.sizes))))
    repeated = "new rows" if all(size.replicates == size.rows for size in plan.sizes) else "replicates"
    ax.set_xlabel(literal(f"new levels of {plan.counted}") if adds_levels else repeated)
    ax.set_ylim(-0.02, 1.04)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set_ylabel("chance of meeting the goal")
    entries = {f"least for {percent(plan.wanted_chance)}": Line2D([], [], markersize=8, **_LEAST)} if least else {}
    goals = listing(plan.goals)
    add_legend(ax, entries, groups=lines if len(lines) > 1 else {}, headings=[goals])
    return finish(ax, f"The chance of meeting the goal ({goals}) at each size. Bars show one error of the simulations.")


def _within_error(size: SizeChance) -> tuple[float, float]:
    return max(size.chance - size.chance_error, 0), min(size.chance + size.chance_error, 1)


def _ladder_name(plan: PlanResult, size: SizeChance, adds_levels: bool) -> str:
    parts = [size.design] if plan.has_rival_ladders else []
    if adds_levels:
        parts.append(counted(size.replicates or 1, "replicate"))
    elif size.levels:
        parts.append(f"{counted(size.levels, 'level')} of {plan.counted}")
    return ", ".join(parts)


def _count_axis(ax: Axes, counts: Sequence[int]) -> None:
    """Logarithmic, with ticks at whole numbers."""
    low, high = counts[0] / 1.15, counts[-1] * 1.15
    steps = (1, 2, 5) if high > 30 * low else (1, 1.5, 2, 3, 4, 5, 7)
    ticks = [step * 10**power for power in range(math.ceil(math.log10(high))) for step in steps]
    ticks = [int(tick) for tick in ticks if low <= tick <= high and tick == int(tick)] or list(counts)
    ax.set_xscale("log")
    ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set_xlim(low, high)


def _widths(plan: PlanResult) -> Figure:
    names = plan.shown[:_MOST_PANELS]
    down = math.ceil(len(names) / _ACROSS)
    across = math.ceil(len(names) / down)
    columns = list(plan.suggested[0]) if plan.suggested else []
    row_height = _INCHES_AROUND_A_PANEL + _INCHES_A_DESIGN * len(plan.designs)
    plot = new_plot(height=0.8 + row_height * (down + len(columns)))
    heights = [*[1] * len(columns), down + 0.2]
    *strips, page = plot.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    for strip, column in zip(strips, columns, strict=True):
        _draw_places(strip, plan, column)

    cells = page.add_gridspec(down, across)
    titles = tell_apart([with_unit(name, plan.units[name]) for name in names], _LETTERS_OF_A_PANEL, has_heading=False)
    for n, (name, title) in enumerate(zip(names, titles.texts, strict=True)):
        ax = tidy(page.add_subplot(cells[divmod(n, across)]))
        _draw_widths(ax, plan, name)
        _name_designs(ax, plan, is_labelled=n % across == 0)
        ax.set_title(title, fontsize=SMALL)
    page.supxlabel(f"half the width of the {percent(plan.level)} interval", fontsize=SMALL + 1)

    entries = {f"median, and {percent(SHARE_OF_OUTCOMES)} of outcomes": Line2D([], [], color=BLUE, marker="o")}
    if len(plan.designs) > 1:
        entries["chosen"] = Line2D([], [], color=VERMILION, marker="D")
    if plan.widths_now:
        entries["the pilot"] = Line2D([], [], **_NOW)
    add_legend(ax, entries)
    caption = "The widths to expect of each design"
    if len(plan.shown) > len(names):
        caption += f", for the first {len(names)} of {len(plan.shown):,} quantities"
    return finish(ax, f"{caption}.")


def _style(plan: PlanResult, design: str) -> tuple[str, str]:
    """Its colour and its marker."""
    return (VERMILION, "D") if design == plan.chosen and len(plan.designs) > 1 else (BLUE, "o")


def _draw_widths(ax: Axes, plan: PlanResult, name: str) -> None:
    found = [design.estimates[name] for design in plan.designs.values()]
    halves = np.array([[own.width_low, own.width, own.width_high] for own in found]) / 2
    now = [plan.widths_now[name] / 2] if name in plan.widths_now else []
    shown = np.concatenate([halves.ravel(), now])
    is_log = Scale.of(shown).is_log
    scale = Scale.of(shown if is_log else np.append(shown, 0), is_log)
    edge = scale.widened(1).high  # An interval without a width runs off the axis.
    for row, (design, (low, median, high)) in enumerate(zip(plan.designs, halves.clip(max=edge), strict=True)):
        colour, marker = _style(plan, design)
        ax.plot([low, high], [row, row], color=colour, linewidth=1.6)
        ax.plot(median, row, color=colour, marker=marker, markersize=5)
        if math.isinf(found[row].width):
            ax.text(0.04, row, "most fits fail", transform=ax.get_yaxis_transform(), va="center", fontsize=SMALL)
    for half in now:
        ax.axvline(half, **_NOW)
    scale.apply_within(ax, _LETTERS_OF_A_PANEL * _ACROSS / min(len(plan.shown), _ACROSS))


def _draw_places(strip: SubFigure, plan: PlanResult, column: str) -> None:
    ax = tidy(strip.add_subplot())
    counts = {design: Counter(place[column] for place in places) for design, places in plan.places.items()}
    most = max(max(own.values()) for own in counts.values())
    for row, (design, own) in enumerate(counts.items()):
        colour, marker = _style(plan, design)
        sizes = [8 + 50 * count / most for count in own.values()]
        ax.scatter(list(own), [row] * len(own), sizes, colour, marker=marker, linewidths=0)
    Scale.of(np.array([value for own in counts.values() for value in own])).apply(ax, "x")
    _name_designs(ax, plan, is_labelled=True)
    ax.set_xlabel(literal(f"{with_unit(column, plan.units[column])}: larger marks get more rows"))


def _name_designs(ax: Axes, plan: PlanResult, is_labelled: bool) -> None:
    names = tell_apart(list(plan.designs), _LETTERS_OF_A_DESIGN, lines=1, has_heading=False).texts
    ax.set_yticks(range(len(names)), names if is_labelled else [""] * len(names))
    ax.set_ylim(len(names) - 0.4, -0.6)
