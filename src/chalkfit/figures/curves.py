"""A response along its predictor, with a colour or a panel for each group."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from chalkfit.arrays import Floats, Ints
from chalkfit.errors import listing
from chalkfit.figures.arrangement import MOST_COLOURS, Arrangement
from chalkfit.figures.bands import Bands, bands_along, centre_of
from chalkfit.figures.canvas import BLUE, INK, SMALL, WIDTH, literal, new_plot, percent, tidy
from chalkfit.figures.draws import DrawnFrom
from chalkfit.figures.points import MOST_MARKS, draw_points
from chalkfit.figures.scales import Scale
from chalkfit.figures.scene import (
    CREDIBLE_ALPHA,
    PREDICTION_ALPHA,
    Painted,
    Scene,
    covering,
    departure,
    draw_residuals,
    label_axes,
    style_of,
)

_MOST_PANELS = 20
_DRAWN_CURVES = 20
_CROWD = 3_000  # rows among which a line needs a white edge to be seen


def needs_panels(plan: Arrangement) -> bool:
    return plan.kind == "curve" and len(plan.groups) > MOST_COLOURS


def draw_curves(scene: Scene, main: Axes, below: Axes | None) -> Painted:
    plan = scene.plan
    assert plan.x
    x, is_grouped, is_log = plan.numbers(plan.x), len(plan.groups) > 1, plan.y_is_log(scene.log_y)
    scale = plan.x_scale(x, plan.title(plan.x), scene.log_x)
    # Overlapping prediction bands of many groups would be mud.
    predicts = _predicts(plan) and len(plan.groups) <= 2
    found = [
        bands_along(plan, rows, scale, scene.parameters, scene.level, predicts, 90) for rows in plan.groups.values()
    ]
    scale.apply(main, "x")
    _y_scale(plan, [bands for _, bands in found], is_log).apply(main, "y")
    for n, (rows, (places, bands)) in enumerate(zip(plan.groups.values(), found, strict=True)):
        colour, marker = style_of(n)
        _draw_bands(main, places, bands, colour, _DRAWN_CURVES // len(found), len(rows) > _CROWD)
        _draw_data(main, plan, x, rows, colour if is_grouped else INK, marker)
    if below:
        scale.apply(below, "x")
        around = [departure(bands.prediction, bands.centre, is_log) for _, bands in found]
        draw_residuals(scene, below, x, centre_of(plan, plan.own_rows, scene.parameters), is_log, is_grouped, around)
        for n, ((places, _), band) in enumerate(zip(found, around, strict=True)):
            below.fill_between(places, *band, color=style_of(n)[0], alpha=PREDICTION_ALPHA, linewidth=0)
    label_axes(main, below, plan.title(plan.x), plan.y_title)
    return _entries(scene, is_grouped, predicts), _caption(scene, scale, predicts, below is not None)


def draw_panels(scene: Scene) -> tuple[Axes, dict[str, Any], str]:
    """The residuals of every group, shown or not, share one panel."""
    plan, names = scene.plan, list(scene.plan.groups)
    assert plan.x
    shown = [names[n] for n in np.unique(np.linspace(0, len(names) - 1, _MOST_PANELS).round().astype(int))]
    across = 3 if len(shown) <= 9 else 4 if len(shown) <= 16 else 5
    down = math.ceil(len(shown) / across)
    x, is_log, predicts = plan.numbers(plan.x), plan.y_is_log(scene.log_y), _predicts(plan)
    scale, parameters = (
        plan.x_scale(x, plan.title(plan.x), scene.log_x),
        scene.parameters.first(600),
    )
    found = [bands_along(plan, plan.groups[name], scale, parameters, scene.level, predicts, 40) for name in shown]
    y_scale = _y_scale(plan, [bands for _, bands in found], is_log)

    # In inches. Matplotlib's automatic layout would take longer than all the drawing.
    width, height = WIDTH + 0.4 * (across - 3), 1.25 * down + 3.0
    plot = new_plot(height, width, is_laid_out=True)
    sides: dict[str, Any] = {"left": 0.9 / width, "right": 1 - 0.15 / width}
    cells = plot.add_gridspec(
        down, across, top=1 - 0.8 / height, bottom=2.2 / height, hspace=0.32, wspace=0.12, **sides
    )
    for n, (name, (places, bands)) in enumerate(zip(shown, found, strict=True)):
        ax = tidy(plot.add_subplot(cells[divmod(n, across)]))
        scale.apply(ax, "x", 0.06, ticks=3)
        y_scale.apply(ax, "y", ticks=3)
        _draw_bands(ax, places, bands, BLUE, 0, len(plan.groups[name]) > _CROWD)
        _draw_data(ax, plan, x, plan.groups[name], INK, "o", 0.7)
        ax.set_title(literal(name, 66 // across + 4, 1), fontsize=SMALL, pad=2, y=1)
        ax.tick_params(labelleft=n % across == 0, labelbottom=n + across >= len(shown), labelsize=SMALL - 1)
        ax.xaxis.offsetText.set_visible(False)
        ax.yaxis.offsetText.set_visible(n == 0)
    middle = (2.2 + 1.25 * down / 2) / height
    plot.text(0.25 / width, middle, literal(plan.y_title, 12 * down + 10), rotation=90, ha="center", va="center")
    below = tidy(plot.add_subplot(plot.add_gridspec(1, 1, top=1.75 / height, bottom=0.75 / height, **sides)[0]))
    scale.apply(below, "x")
    draw_residuals(scene, below, x, centre_of(plan, plan.own_rows, scene.parameters), is_log, False, [])
    below.set_xlabel(literal(plan.title(plan.x), 70, 1))
    caption = _caption(scene, scale, predicts, True, has_curves=False)
    if len(shown) < len(names):
        caption += f" Panels show {len(shown)} of the {len(names):,} groups; the residuals are those of all."
        below.set_title(
            f"all {len(names):,} groups, of which {len(shown)} are above", fontsize=SMALL - 1, loc="right", pad=0
        )
    return below, _entries(scene, False, predicts, has_curves=False), caption


def _draw_bands(ax: Axes, x: Floats, bands: Bands, colour: str, curves: int, is_crowded: bool) -> None:
    ax.fill_between(x, *bands.prediction, color=colour, alpha=PREDICTION_ALPHA, linewidth=0)
    ax.fill_between(x, *bands.credible, color=colour, alpha=CREDIBLE_ALPHA, linewidth=0, zorder=2.3)
    if curves and len(bands.curves):
        ax.plot(x, bands.curves[:curves].T, color=colour, alpha=0.3, linewidth=0.45, zorder=2.1)
    halo = [withStroke(linewidth=3, foreground="white")] if is_crowded else []
    ax.plot(x, bands.centre, color=colour, linewidth=1.5, zorder=2.4, path_effects=halo)


def _predicts(plan: Arrangement) -> bool:
    """Known errors are drawn as bars instead, and a band from 0 to 1 would say nothing."""
    return plan.errors is None and plan.seen.distribution.name != "Bernoulli"


def _y_scale(plan: Arrangement, found: list[Bands], is_log: bool) -> Scale:
    data = plan.y if plan.errors is None else np.append(plan.y - plan.errors, plan.y + plan.errors)
    return covering(
        data, [part for bands in found for part in (bands.centre, bands.credible, bands.prediction)], is_log
    )


def _draw_data(ax: Axes, plan: Arrangement, x: Floats, rows: Ints, colour: str, marker: str, size: float = 1) -> None:
    errors = None if plan.errors is None else plan.errors[rows]
    draw_points(ax, x[rows], plan.y[rows], colour, marker, plan.seen.sides[rows], errors, size)


def _entries(scene: Scene, is_grouped: bool, predicts: bool, has_curves: bool = True) -> dict[str, Any]:
    colour, entries = INK if is_grouped else BLUE, scene.data_entries(list(scene.plan.groups) * is_grouped)
    if scene.has_fit:
        entries[scene.centre_name] = Line2D([], [], color=colour)
    if scene.has_draws and has_curves:
        label = "posterior curves" if scene.parameters.source is DrawnFrom.POSTERIOR else "drawn curves"
        entries[label] = Line2D([], [], color=colour, alpha=0.5, linewidth=0.6)
    entries |= scene.band_entry("credible band", CREDIBLE_ALPHA, is_grouped)
    return entries | (scene.band_entry("prediction band", PREDICTION_ALPHA, is_grouped) if predicts else {})


def _caption(scene: Scene, scale: Scale, predicts: bool, has_residuals: bool, has_curves: bool = True) -> str:
    plan, level = scene.plan, percent(scene.level)
    assert plan.x
    centre = "at the posterior's mode" if scene.parameters.mode is not None else "as its posterior median"
    found = [f"{plan.y_title} against {plan.title(plan.x)}, with the model's {plan.own_rows.centre} {centre}."]
    if scene.has_draws:
        found += [f"Thin lines are drawn from the {scene.parameters.source.value}."] * has_curves
        found += [f"The credible band holds the curve with {level} probability at each point."]
        found += [f"The prediction band holds {level} of new measurements."] * predicts
    if held := [plan.title(name) for name in plan.held if plan.errors is None or len(plan.held) > 1]:
        found.append(f"Curves and bands are for the median of {listing(held)}.")
    found += ["Zero stands to the left of the break in the log axis."] * scale.has_zero
    found += ["Triangles are limits, not measurements."] * bool(plan.seen.sides.any())
    found += [f"Shading shows the density of the {len(plan.y):,} rows."] * (
        max(map(len, plan.groups.values())) > MOST_MARKS
    )
    found += ["Residuals are below."] * has_residuals
    return " ".join(found) + scene.caveat
