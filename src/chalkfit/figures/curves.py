"""A response along its predictor, with a colour or a panel for each group."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from chalkfit.arrays import Floats, Ints
from chalkfit.errors import listing
from chalkfit.figures.arrangement import MOST_COLOURS, Arrangement, View, is_binary, spread_over
from chalkfit.figures.bands import Bands, bands_along, centre_of
from chalkfit.figures.canvas import BLUE, INK, SMALL, VERMILION, WIDTH, new_plot, tidy
from chalkfit.figures.errors_in_x import ErrorsInX, draw_bars, errors_in_x, sentences_on
from chalkfit.figures.labels import literal
from chalkfit.figures.places import PLACES
from chalkfit.figures.points import MOST_MARKS
from chalkfit.figures.scales import Scale
from chalkfit.figures.scene import (
    CREDIBLE_ALPHA,
    PREDICTION_ALPHA,
    Painted,
    Scene,
    above_zero,
    caption_on_limits,
    covering,
    departure,
    draw_residuals,
    draw_rows,
    extent_of,
    label_axes,
    style_of,
)
from chalkfit.prediction.draws import DrawnFrom
from chalkfit.rounding import percent

_MOST_PANELS = 20  # four rows of five
_PLACES_IN_A_PANEL, _DRAWS_IN_A_PANEL = 40, 600  # A small panel shows less, and there are many to compute.
_DRAWN_CURVES = 20  # in all groups together
_MOST_PREDICTION_BANDS = 2  # More that overlap cannot be told apart.
_REACH_OF_BARS = 0.05  # As a share of its range, how far the x axis is widened for error bars.
# In multiples of the data's range. Peaks are in view even if only troughs were measured.
_REACH_OF_A_TRAJECTORY, _REACH_TOWARDS_ZERO = 8, 0.15
_CROWD = 3_000  # rows among which a line needs a white edge to be seen
# The lines of a formula without its random curves, and of those alone.
_WITHOUT: dict[str, Any] = {"linestyle": "--", "linewidth": 1.1, "zorder": 2.4}
_ALONE: dict[str, Any] = {"linestyle": ":", "linewidth": 1.6, "zorder": 2.5}


def needs_panels(plan: Arrangement) -> bool:
    return plan.view is View.CURVE and len(plan.groups) > MOST_COLOURS


def draw_curves(scene: Scene, main: Axes, below: Axes | None) -> Painted:
    """All groups on one pair of axes, with the residuals `below`."""
    plan = scene.plan
    assert plan.x
    x = plan.numbers(plan.x)
    is_grouped = len(plan.groups) > 1
    is_log = plan.y_is_log(scene.log_y)
    in_x = errors_in_x(scene)
    scale = _x_scale(scene, x, in_x)
    predicts = _predicts(plan) and len(plan.groups) <= _MOST_PREDICTION_BANDS
    found = [
        bands_along(plan, rows, scale, scene.parameters, scene.mass, predicts, PLACES, is_log)
        for rows in plan.groups.values()
    ]
    scale.apply(main, "x")
    y_scale = _y_scale(plan, [bands for _, bands in found], is_log)
    y_scale.apply(main, "y")
    shows_alone = all(_is_in_view(bands, y_scale) for _, bands in found)
    for n, (rows, (places, bands)) in enumerate(zip(plan.groups.values(), found, strict=True)):
        colour, marker = style_of(n)
        _draw_bands(main, places, bands, colour, _DRAWN_CURVES // len(found), len(rows) > _CROWD)
        _draw_data(main, plan, x, in_x, rows, colour if is_grouped else INK, marker)
        if shows_alone:
            main.plot(places, bands.components[1], color=colour if is_grouped else VERMILION, **_ALONE)
    if below:
        scale.apply(below, "x")
        # The band is for the true x, so residuals at a measured one would not keep to it.
        around = [] if in_x else [departure(bands.prediction, bands.centre, is_log) for _, bands in found]
        centre = centre_of(plan, plan.own_rows, scene.parameters)
        in_view = around
        if plan.course:  # Beside a jump whose time is uncertain, the band is as high as the jump.
            own = zip(around, found, plan.groups.values(), strict=False)
            in_view = [_at_rows(band, places, x[rows]) for band, (places, _), rows in own]
        draw_residuals(_for_residuals(scene, in_x), below, x, centre, is_log, is_grouped, in_view)
        for n, ((places, _), band) in enumerate(zip(found, around, strict=False)):
            below.fill_between(places, *band, color=style_of(n)[0], alpha=PREDICTION_ALPHA, linewidth=0)
    label_axes(main, below, plan.title(plan.x), plan.y_title)
    entries = _entries(scene, is_grouped, predicts)
    if shows_alone:
        entries[f"{_random_names(plan)} alone"] = Line2D([], [], color=INK if is_grouped else VERMILION, **_ALONE)
    return entries, _caption(scene, scale, in_x, predicts, below is not None)


def _at_rows(band: Floats, places: Floats, x: Floats) -> Floats:
    return band[:, np.searchsorted(places, x).clip(max=len(places) - 1)]


def _is_in_view(bands: Bands, scale: Scale) -> bool:
    """Whether there are random curves that by themselves lie among the data, as a baseline does."""
    alone = bands.components[1:]
    return bool(len(alone) and not scale.is_log and ((scale.low <= alone) & (alone <= scale.high)).all())


def _random_names(plan: Arrangement) -> str:
    return " + ".join(curve.name for curve in plan.seen.likelihood.loads)


def draw_panels(scene: Scene) -> tuple[Axes, dict[str, Any], str]:
    """The residuals of every group, shown or not, share one panel."""
    plan = scene.plan
    assert plan.x
    names = list(plan.groups)
    shown = spread_over(names, _MOST_PANELS)
    x = plan.numbers(plan.x)
    is_log = plan.y_is_log(scene.log_y)
    predicts = _predicts(plan)
    in_x = errors_in_x(scene)
    scale = _x_scale(scene, x, in_x)
    parameters = scene.parameters.first(_DRAWS_IN_A_PANEL)
    found = [
        bands_along(plan, plan.groups[name], scale, parameters, scene.mass, predicts, _PLACES_IN_A_PANEL, is_log)
        for name in shown
    ]
    y_scale = _y_scale(plan, [bands for _, bands in found], is_log)

    axes, below = _lay_out_panels(shown, plan.y_title, scale, y_scale)
    for ax, name, (places, bands) in zip(axes, shown, found, strict=True):
        rows = plan.groups[name]
        _draw_bands(ax, places, bands, BLUE, curves=0, is_crowded=len(rows) > _CROWD)
        _draw_data(ax, plan, x, in_x, rows, INK, "o", size=0.7)
    centre = centre_of(plan, plan.own_rows, scene.parameters)
    draw_residuals(_for_residuals(scene, in_x), below, x, centre, is_log, False, [])
    below.set_xlabel(literal(plan.title(plan.x), width=70, lines=1))
    caption = _caption(scene, scale, in_x, predicts, has_residuals=True, has_curves=False)
    if len(shown) < len(names):
        caption += f" Panels show {len(shown)} of the {len(names):,} groups; the residuals are those of all."
        title = f"all {len(names):,} groups, of which {len(shown)} are above"
        below.set_title(title, fontsize=SMALL - 1, loc="right", pad=0)
    return below, _entries(scene, False, predicts, has_curves=False), caption


def _lay_out_panels(titles: list[str], y_title: str, x_scale: Scale, y_scale: Scale) -> tuple[list[Axes], Axes]:
    """The groups' axes, and those of the residuals. Matplotlib's own layout would take longer than all the drawing."""
    fewest_across = 3
    across = max(fewest_across, math.ceil(math.sqrt(len(titles))))
    down = math.ceil(len(titles) / across)
    # In inches.
    row, foot, head = 1.25, 2.2, 0.8
    width = WIDTH + 0.4 * (across - fewest_across)
    height = row * down + (foot + head)
    plot = new_plot(height, width, is_laid_out=True)
    sides: dict[str, Any] = {"left": 0.9 / width, "right": 1 - 0.15 / width}
    cells = plot.add_gridspec(
        down, across, top=1 - head / height, bottom=foot / height, hspace=0.32, wspace=0.12, **sides
    )
    axes = []
    for n, title in enumerate(titles):
        ax = tidy(plot.add_subplot(cells[divmod(n, across)]))
        x_scale.apply(ax, "x", margin=0.06, ticks=3)
        y_scale.apply(ax, "y", ticks=3)
        ax.set_title(literal(title, width=66 // across + 4, lines=1), fontsize=SMALL, pad=2, y=1)
        ax.tick_params(labelleft=n % across == 0, labelbottom=n + across >= len(titles), labelsize=SMALL - 1)
        ax.xaxis.offsetText.set_visible(False)
        ax.yaxis.offsetText.set_visible(n == 0)
        axes.append(ax)
    middle = (foot + row * down / 2) / height
    plot.text(0.25 / width, middle, literal(y_title, width=12 * down + 10), rotation=90, ha="center", va="center")
    strip = plot.add_gridspec(1, 1, top=1.75 / height, bottom=0.75 / height, **sides)
    below = tidy(plot.add_subplot(strip[0]))
    x_scale.apply(below, "x")
    return axes, below


def _draw_bands(ax: Axes, x: Floats, bands: Bands, colour: str, curves: int, is_crowded: bool) -> None:
    ax.fill_between(x, *bands.prediction, color=colour, alpha=PREDICTION_ALPHA, linewidth=0)
    ax.fill_between(x, *bands.credible, color=colour, alpha=CREDIBLE_ALPHA, linewidth=0, zorder=2.3)
    if curves and len(bands.curves):
        ax.plot(x, bands.curves[:curves].T, color=colour, alpha=0.3, linewidth=0.45, zorder=2.1)
    halo = [withStroke(linewidth=3, foreground="white")] if is_crowded else []
    if len(bands.components):
        ax.plot(x, bands.components[0], color=colour, **_WITHOUT)
    ax.plot(x, bands.centre, color=colour, linewidth=1.5, zorder=2.4, path_effects=halo)


def _predicts(plan: Arrangement) -> bool:
    """Known errors are drawn as bars instead, and a band from 0 to 1 would say nothing."""
    return plan.errors is None and not is_binary(plan.seen)


def _x_scale(scene: Scene, x: Floats, in_x: ErrorsInX | None) -> Scale:
    assert scene.plan.x
    scale = scene.plan.x_scale(x, scene.plan.title(scene.plan.x), scene.log_x)
    if not in_x or scale.has_zero:
        return scale
    return covering(x, [in_x.lows, in_x.highs], scale.is_log, reach=_REACH_OF_BARS)


def _for_residuals(scene: Scene, in_x: ErrorsInX | None) -> Scene:
    return replace(scene, plan=replace(scene.plan, other_errors=in_x.of_residuals)) if in_x else scene


def _y_scale(plan: Arrangement, found: list[Bands], is_log: bool) -> Scale:
    centres = [bands.centre for bands in found]
    others = [part for bands in found for part in (bands.credible, bands.prediction, bands.components[:1])]
    extent = extent_of(plan, is_log)
    if plan.course and is_log:
        centres, others = (above_zero(parts, extent, _REACH_TOWARDS_ZERO) for parts in (centres, others))
    if plan.course:
        with_centres = covering(extent, centres, is_log, reach=_REACH_OF_A_TRAJECTORY)
        extent = np.array([with_centres.low, with_centres.high])
    return covering(extent, [*centres, *others], is_log)


def _draw_data(
    ax: Axes,
    plan: Arrangement,
    x: Floats,
    in_x: ErrorsInX | None,
    rows: Ints,
    colour: str,
    marker: str,
    size: float = 1,
) -> None:
    if in_x:
        draw_bars(ax, plan, in_x, x, rows, colour)
    draw_rows(ax, plan, x, rows, colour, marker, size)


def _entries(scene: Scene, is_grouped: bool, predicts: bool, has_curves: bool = True) -> dict[str, Any]:
    colour = INK if is_grouped else BLUE
    entries = scene.data_entries(list(scene.plan.groups) if is_grouped else [])
    if scene.has_fit:
        entries[scene.centre_name] = Line2D([], [], color=colour)
    if scene.has_fit and scene.plan.seen.series:
        entries[f"without {_random_names(scene.plan)}"] = Line2D([], [], color=colour, **_WITHOUT)
    if scene.has_draws and has_curves:
        label = "posterior curves" if scene.parameters.source is DrawnFrom.POSTERIOR else "drawn curves"
        entries[label] = Line2D([], [], color=colour, alpha=0.5, linewidth=0.6)
    entries |= scene.band_entry("credible band", CREDIBLE_ALPHA, is_grouped)
    if predicts:
        entries |= scene.band_entry("prediction band", PREDICTION_ALPHA, is_grouped)
    return entries


def _caption(
    scene: Scene, scale: Scale, in_x: ErrorsInX | None, predicts: bool, has_residuals: bool, has_curves: bool = True
) -> str:
    plan = scene.plan
    mass = percent(scene.mass)
    assert plan.x
    centre = "at the posterior's mode" if scene.parameters.mode is not None else "as its posterior median"
    found = [f"{plan.y_title} against {plan.title(plan.x)}, with the model's {plan.own_rows.centre} {centre}."]
    if in_x:
        found += sentences_on(plan, in_x)
    if scene.has_draws:
        if has_curves:
            found.append(f"Thin lines are drawn from the {scene.parameters.source.value}.")
        found.append(f"The credible band holds the curve with {mass} probability at each point.")
        if predicts:
            found.append(f"The prediction band holds {mass} of new measurements.")
    is_only_the_errors = plan.errors is not None and len(plan.held) == 1
    if plan.held and not is_only_the_errors:
        found.append(f"Curves and bands are for the median of {listing(map(plan.title, plan.held))}.")
    if plan.course and len(plan.groups) > 1:
        found.append(f"Each value of {listing(map(plan.title, plan.grouping))} has its own curve.")
    if scale.has_zero:
        found.append("Zero stands to the left of the break in the log axis.")
    found += caption_on_limits(plan)
    if max(map(len, plan.groups.values())) > MOST_MARKS:
        found.append(f"Shading shows the density of the {len(plan.y):,} rows.")
    if has_residuals:
        found.append("Residuals are below.")
    return " ".join(found) + scene.caveat
