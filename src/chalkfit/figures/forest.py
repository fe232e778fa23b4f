"""Intervals side by side: of a parameter's levels, and of the scores of models."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from chalkfit.errors import OptionError
from chalkfit.figures.canvas import (
    BLUE,
    GREY,
    SMALL,
    VERMILION,
    add_legend,
    finish,
    literal,
    one_panel,
    percent,
    with_unit,
)
from chalkfit.figures.quantities import base_of, expand
from chalkfit.figures.scales import Scale
from chalkfit.results import Result

if TYPE_CHECKING:
    from chalkfit.comparison.result import ComparisonResult

_MOST_NAMED = 40


def intervals(result: Result, names: str | Sequence[str], *, ax: Axes | None = None) -> Figure:
    """The median and interval of each level of a parameter, or of each of several quantities."""
    chosen = expand(list(result.estimates), names)
    estimates, bases = [result.estimates[name] for name in chosen], list(dict.fromkeys(map(base_of, chosen)))
    table = np.array([(e.median if result.draws else e.map, e.lower, e.upper) for e in estimates], float)
    if not np.isfinite(table).all(axis=1).any():
        raise OptionError(f"This fit has no interval for {bases[0]}. {result.verdict}")
    is_crowded = len(chosen) > _MOST_NAMED
    order = np.argsort(-table[:, 0]) if is_crowded else np.arange(len(chosen))
    (centre, lower, upper), chosen, y = table[order].T, [chosen[n] for n in order], np.arange(len(chosen))

    panel = one_panel(ax, 1.2 + 0.22 * (20 if is_crowded else len(chosen)))
    is_log = bool(np.nanmin(lower) > 0 and np.nanmax(upper) > 50 * np.nanmin(centre))
    Scale.of(table.ravel(), is_log).apply(panel, "x")
    weight = min(1, 60 / len(chosen)) ** 0.5
    panel.hlines(y, lower, upper, color=BLUE, linewidth=1.1 * weight, alpha=0.5 if is_crowded else 1)
    entries = {"median" if result.draws else "mode": Line2D([], [], linestyle="", marker="o", color=BLUE, mfc="white")}
    if result.draws and not is_crowded:
        quartiles = np.quantile([result.draws[name].ravel() for name in chosen], [0.25, 0.75], axis=1)
        panel.hlines(y, *quartiles, color=BLUE, linewidth=3.2)
        entries["50% interval"] = Line2D([], [], color=BLUE, linewidth=3.2)
    entries[f"{percent(result.level)} interval{' (Gaussian)' * (not result.draws)}"] = Line2D(
        [], [], color=BLUE, lw=1.1
    )
    panel.plot(centre, y, linestyle="", marker="o", ms=5 * weight, color=BLUE, mfc=BLUE if is_crowded else "white")
    if np.nanmin(lower) < 0 < np.nanmax(upper):
        panel.axvline(0, color=GREY, linewidth=0.8, zorder=0)

    named = np.linspace(0, len(chosen) - 1, 15).round().astype(int) if is_crowded else y
    labels = [name.partition("[")[2][:-1] or name if len(bases) == 1 else name for name in (chosen[n] for n in named)]
    _name_rows(panel, list(named), labels, len(chosen))
    units = {estimate.unit for estimate in estimates}
    title = with_unit(bases[0] if len(bases) == 1 else "value", units.pop() if len(units) == 1 else "")
    panel.set_xlabel(literal(title))
    if result.bound and len(bases) == 1:
        model = result.bound.model
        index = next(item.index for item in model.reported if item.name == bases[0])
        panel.set_ylabel(literal(", ".join(model.columns[name].header for name in index), 25))
    add_legend(panel, entries, ax is None)
    caption = f"The {next(iter(entries))} and interval of each " + (
        f"level of {bases[0]}." if len(bases) == 1 else "quantity."
    )
    caption += f" All {len(chosen):,} are shown, by size; a few are named." * is_crowded
    return finish(panel, caption, result, ax is None)


def comparison(compared: "ComparisonResult", *, ax: Axes | None = None) -> Figure:
    """Each model's score against the best, with one and two standard errors of the difference."""
    scores = list(compared.models.values())
    difference, error = np.array([(score.elpd_difference, score.difference_se) for score in scores]).T
    panel, y = one_panel(ax, 1.4 + 0.35 * len(scores)), np.arange(len(scores))
    Scale.of(np.concatenate([difference - 2 * error, difference + 2 * error]), False).apply(panel, "x", 0.06)
    panel.axvline(0, color=GREY, linewidth=0.8, linestyle="--")
    entries = {}
    for multiple, width, label in ((1, 3.2, "± 1 standard error"), (2, 1.1, "± 2 standard errors")):
        panel.hlines(y, difference - multiple * error, difference + multiple * error, color=BLUE, linewidth=width)
        entries[label] = Line2D([], [], color=BLUE, linewidth=width)
    panel.plot(difference, y, linestyle="", marker="o", ms=7, color=BLUE, mfc="white", mew=1.4)
    _name_rows(panel, list(y), list(compared.models), len(scores))
    panel.set_xlabel("score (elpd) against the best model; higher is better")
    if compared.status == "fail":
        panel.set_title("Do not trust this comparison: a fit failed.", color=VERMILION, fontsize=SMALL)
    add_legend(panel, entries, ax is None)
    caption = "Each model's score against the best. Where a bar reaches zero, these data cannot tell the two apart."
    return finish(panel, caption, is_own=ax is None)


def _name_rows(ax: Axes, places: list[int], names: list[str], count: int) -> None:
    ax.set_yticks(places, [literal(name, 28, 1) for name in names], fontsize=SMALL)
    ax.set_ylim(count - 0.4 + count / 100, -0.6 - count / 100)
    ax.tick_params(axis="y", length=0)
