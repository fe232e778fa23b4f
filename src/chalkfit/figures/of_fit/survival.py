"""Times until an event: the model's survival curves over Kaplan and Meier's steps."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from chalkfit.arrays import Floats, Ints
from chalkfit.binding.leaves import data
from chalkfit.errors import counted, listing
from chalkfit.expressions import exp
from chalkfit.figures.canvas import GREY, INK
from chalkfit.figures.divisions import parts_by
from chalkfit.figures.ecdfs import ecdf_while_known, known_ends, steps_of
from chalkfit.figures.of_fit.bands import shown_band
from chalkfit.figures.of_fit.page import FigurePage
from chalkfit.figures.of_fit.scene import Painted, Scene
from chalkfit.figures.scales import Scale, require_log_axis
from chalkfit.rounding import percent

_PLACES, _DRAWS = 100, 600
# Rows that differ are averaged over. So many of them, spread from the frailest to the hardiest, stand for the rest.
_MOST_AVERAGED = 60
_BAND_ALPHA = 0.22
_NEXT_TO_NONE = 1e-7  # A smaller share is what rounding has left of 0.
_LOG_FLOOR = 0.5  # A log axis reaches this share of the lowest step.


class _Survival(NamedTuple):
    """Of one set of rows."""

    times: Floats
    model: Floats  # the centre and both ends of the band
    steps: Floats  # where the estimate from the data alone changes
    shares: Floats  # from each of those on; NaN where it is unknown
    lost: Floats  # the times and shares at which rows were censored


def draw_survival(scene: Scene, page: FigurePage) -> Painted:
    """With the difference between the two `below`."""
    plan, choices = scene.plan, scene.choices
    painted = Painted(plan.y_title, "share surviving")
    times = known_ends(plan.seen)
    if choices.log_x:
        require_log_axis(times, plan.y_title)
    x_scale = Scale.of(times[times > 0], True) if choices.log_x else Scale(0, times.max(), limits=(0, None))
    x_scale = scene.limited(x_scale, "x") if any(end is not None for end in choices.x_range) else x_scale
    cells = [(ax, own) for ax, rows in page.panels for own in parts_by(rows, scene.split.colours.of_row)]
    found = [_survival(scene, rows, x_scale) for _, rows in cells]
    shares = np.concatenate([own.shares for own in found])
    y_scale = (
        Scale(_LOG_FLOOR * shares[shares > _NEXT_TO_NONE].min(initial=1), 1, True) if choices.log_y else Scale(0, 1)
    )
    page.apply(x_scale, "x")
    page.apply(scene.limited(y_scale, "y"), "y")
    for (ax, rows), own in zip(cells, found, strict=True):
        _draw(scene, ax, rows, own, page.weight)
    if page.below:
        _draw_differences(scene, page.below, [rows for _, rows in cells], found)
    _explain(scene, [rows for _, rows in cells], found, painted)
    return painted


def _survival(scene: Scene, rows: Ints, scale: Scale) -> _Survival:
    seen = scene.plan.seen
    times = scale.spaced(_PLACES)
    if seen.distribution.is_discrete:
        times = np.unique(np.floor(times))
    steps = np.union1d([min(scale.low, known_ends(seen, rows).min())], steps_of(known_ends(seen, rows)))
    lost = steps_of(seen.values[rows][seen.sides[rows] > 0])
    shares, at_lost = (1 - ecdf_while_known(x, seen, rows) for x in (steps, lost))
    return _Survival(times, _of_model(scene, rows, times), steps, shares, np.array([lost, at_lost]))


def _of_model(scene: Scene, rows: Ints, times: Floats) -> Floats:
    """The share of such rows that outlasts each time, which is what their steps estimate."""
    plan, parameters = scene.plan, scene.parameters
    if not scene.has_fit:
        return np.full((3, len(times)), np.nan)
    points = parameters.values[:_DRAWS]
    if parameters.mode is not None:
        points = np.vstack([parameters.mode, points])

    def surviving(own: Ints, at: Floats, points: Floats) -> Floats:
        curve = plan.own_rows.on_rows(own)
        return curve.value(exp(curve.distribution.log_sf(data("time", at))), curve.completed(points, None))

    kinds = list(rows[:, None]) if plan.held else parts_by(rows, plan.group_of_row)
    if len(kinds) > _MOST_AVERAGED:
        halfway = np.full(len(rows), np.median(known_ends(plan.seen, rows)))
        kinds = np.array_split(rows[np.argsort(surviving(rows, halfway, points[:1])[0])], _MOST_AVERAGED)
    total = sum(len(own) * surviving(np.full(len(times), own[len(own) // 2]), times, points) for own in kinds)
    shares = np.asarray(total) / len(rows)
    if parameters.mode is None:
        return shown_band(shares, scene.mass)
    return np.vstack([shares[:1], shown_band(shares[1:], scene.mass)[1:]])


def _draw(scene: Scene, ax: Axes, rows: Ints, found: _Survival, weight: float) -> None:
    colour = scene.colour_of_model(rows)
    ink = colour if scene.is_coloured else INK
    in_steps = scene.plan.seen.distribution.is_discrete
    if scene.shows("credible"):
        step: Any = "post" if in_steps else None
        _, low, high = found.model
        ax.fill_between(found.times, low, high, step=step, color=colour, alpha=_BAND_ALPHA, linewidth=0)
    style = "steps-post" if in_steps else "default"
    ax.plot(
        found.times,
        found.model[0],
        color=colour,
        linewidth=1.5,
        linestyle=scene.dashes_of(rows),
        drawstyle=style,
        zorder=2.4,
    )
    if scene.choices.points != "none":
        ax.plot(found.steps, found.shares, color=ink, linewidth=0.9, drawstyle=_style_of_steps(scene), zorder=2.3)
        ax.plot(*found.lost, linestyle="", marker="|", ms=6 * weight, mew=0.9, color=ink, zorder=2.3)


def _style_of_steps(scene: Scene) -> str:
    """Turnbull's estimate does not say where in an interval it falls."""
    return "default" if scene.plan.seen.likelihood.ends else "steps-post"


def _draw_differences(scene: Scene, ax: Axes, cells: list[Ints], found: list[_Survival]) -> None:
    differences = [own.shares - np.interp(own.steps, own.times, own.model[0], np.nan, np.nan) for own in found]
    Scale.of(np.concatenate([[0], *differences]), False).apply(ax, "y", margin=0.1, ticks=4)
    ax.axhline(0, color=GREY, linewidth=0.8)
    for rows, own, difference in zip(cells, found, differences, strict=True):
        ax.plot(own.steps, difference, color=scene.colour_of_model(rows), linewidth=0.8)
    ax.set_ylabel("data − fit")


def _explain(scene: Scene, cells: list[Ints], found: list[_Survival], painted: Painted) -> None:
    plan, entries, sentences = scene.plan, painted.entries, painted.sentences
    if scene.is_coloured:
        painted.colours = scene.lines_of_colours()
    sentences.append(f"The share surviving, against {plan.y_title}. {_counts(scene)}")
    if scene.choices.points != "none":
        estimate = "Turnbull" if plan.seen.likelihood.ends else "Kaplan–Meier"
        entries[estimate] = Line2D([], [], color=INK, linewidth=0.8)
        sentences.append(f"The thin line is the {estimate} estimate from the data alone.")
        if any(own.lost.size for own in found):
            entries["censored"] = Line2D([], [], linestyle="", marker="|", color=INK)
            sentences.append("Ticks mark the times at which rows were censored.")
    if scene.has_fit:
        entries[scene.parameters.centre_name] = scene.line_entry()
        told = (*scene.split.colours.columns, *scene.split.panels.columns)
        is_mixed = any(np.ptp(plan.group_of_row[rows]) for rows in cells)
        differing = [name for name in (plan.grouping if is_mixed else ()) if name not in told] + list(plan.held)
        averaged = f", averaged over the rows' own {listing(map(plan.title, differing))}" if differing else ""
        sentences.append(f"The thick line is the model's{averaged}.")
    if scene.shows("credible"):
        scene.name_band(painted, "credible", "band", _BAND_ALPHA)
        sentences.append(f"The credible band holds it with {percent(scene.mass)} probability at each time.")


def _counts(scene: Scene) -> str:
    seen = scene.plan.seen
    groups = scene.split.colours.groups if len(scene.split.panels) == 1 else {"": np.arange(len(seen))}
    counts = (
        f"{f'{name}: ' if name else ''}n = {len(rows):,}, {counted(int((seen.sides[rows] <= 0).sum()), 'event')}"
        for name, rows in groups.items()
    )
    return f"{'; '.join(counts)}."
