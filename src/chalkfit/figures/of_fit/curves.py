"""A response along a number, with its curves."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from chalkfit.arrays import Floats
from chalkfit.errors import listing
from chalkfit.figures.canvas import INK, VERMILION
from chalkfit.figures.of_fit.arrangement import Arrangement
from chalkfit.figures.of_fit.bands import Bands, centre_of
from chalkfit.figures.of_fit.errors_in_x import ErrorsInX, draw_bars, errors_in_x, sentences_on
from chalkfit.figures.of_fit.marks import Marks, departure, in_view
from chalkfit.figures.of_fit.measured import draw_data, draw_residuals, marks_of
from chalkfit.figures.of_fit.named_parts import draw_parts, explain_parts, signed_parts
from chalkfit.figures.of_fit.page import FigurePage
from chalkfit.figures.of_fit.replicates import draw_fitted_values, explain_replicates, on_medians
from chalkfit.figures.of_fit.scene import CREDIBLE_ALPHA, PREDICTION_ALPHA, Painted, Scene, above_zero, covering
from chalkfit.figures.of_fit.traces import Trace, TraceRole, has_own_curves, traces_in
from chalkfit.figures.scales import Scale
from chalkfit.prediction.draws import DrawnFrom
from chalkfit.rounding import percent

_DRAWN_CURVES = 20  # in all groups together
_REACH_OF_BARS = 0.05  # As a share of its range, how far the x axis is widened for error bars.
# In multiples of the data's range. Peaks are in view even if only troughs were measured.
_REACH_OF_A_TRAJECTORY, _REACH_TOWARDS_ZERO = 8, 0.15
_REACH_BEYOND_THE_DATA = 0.4
_CROWD = 3_000  # rows among which a line needs a white edge to be seen
# The lines of a formula without its random curves, and of those alone.
_WITHOUT: dict[str, Any] = {"linestyle": "--", "linewidth": 1.1, "zorder": 2.4}
_ALONE: dict[str, Any] = {"linestyle": ":", "linewidth": 1.6, "zorder": 2.5}
_ONE_OF_MANY: dict[str, Any] = {"linewidth": 0.6, "alpha": 0.55, "zorder": 2.1}


def draw_curves(scene: Scene, page: FigurePage) -> Painted:
    plan = scene.plan
    assert plan.x
    painted = Painted(plan.title(plan.x), plan.y_title)
    x = plan.numbers(plan.x)
    in_x = errors_in_x(scene)
    x_scale = _x_scale(scene, x, in_x)
    marks = marks_of(scene, x)
    by_panel = [traces_in(scene, rows, x_scale, len(page.panels)) for _, rows in page.panels]
    traces = [trace for own in by_panel for trace in own]
    y_scale = _y_scale(scene, marks.take(~x_scale.is_beyond_limits(marks.x)), traces)
    page.apply(x_scale, "x")
    page.apply(y_scale, "y")

    own = [trace for trace in traces if trace.role is TraceRole.OWN]
    is_plain = bool(own) and not page.holder and not plan.parts
    shows_alone = is_plain and all(_is_in_view(trace.bands, y_scale) for trace in own)
    has_drawn = is_plain and scene.choices.thin_curves and scene.has_draws
    for (ax, rows), in_panel in zip(page.panels, by_panel, strict=True):
        for trace in in_panel:
            _draw_trace(scene, ax, trace, _DRAWN_CURVES // len(own) if has_drawn else 0, shows_alone)
        if not has_own_curves(scene):
            draw_fitted_values(scene, ax, x, rows)
        if in_x and scene.choices.points == "all":
            draw_bars(scene, ax, in_x, x, rows)
    painted.sentences.append(_subject(scene))
    draw_data(scene, page, marks, x_scale, y_scale, painted)
    if page.below:
        rows_in_view = in_view(Marks.of_rows(plan, x), x_scale, y_scale)
        _draw_below(scene, page, rows_in_view, [] if page.holder else own, in_x)

    _explain_curves(scene, traces, painted, has_drawn, shows_alone)
    painted.sentences += sentences_on(plan, in_x) if in_x else []
    if x_scale.has_zero:
        painted.sentences.append("Zero stands to the left of the break in the log axis.")
    return painted


def _x_scale(scene: Scene, x: Floats, in_x: ErrorsInX | None) -> Scale:
    assert scene.plan.x
    scale = scene.plan.x_scale(x, scene.plan.title(scene.plan.x), scene.x_is_log(x))
    if in_x and not scale.has_zero:
        scale = covering(x, [in_x.lows, in_x.highs], scale.is_log, reach=_REACH_OF_BARS)
    return scene.limited(scale, "x")


def _y_scale(scene: Scene, marks: Marks, traces: list[Trace]) -> Scale:
    plan, is_log = scene.plan, scene.is_log_y
    centres = [trace.bands.centre for trace in traces]
    others = [part for trace in traces for part in (trace.bands.prediction, trace.bands.components[:1])]
    if scene.shows("credible"):
        others += [trace.bands.credible for trace in traces if trace.role is not TraceRole.ONE_OF_MANY]
    extent = marks.extent(is_log)
    if not is_log:  # Parts fall to zero, where a log axis cannot follow.
        extent = np.concatenate([extent, *(signed_parts(plan, trace.bands)[:, 0].ravel() for trace in traces)])
    if not len(extent):
        extent = np.concatenate([np.empty(0), *centres])
    # A curve that was asked for beyond the data is to be seen there, as a trajectory is between them.
    is_whole_curve = bool(plan.course) or any(end is not None for end in scene.choices.x_range)
    if is_whole_curve and is_log:
        reach = _REACH_TOWARDS_ZERO if plan.course else _REACH_BEYOND_THE_DATA
        centres, others = (above_zero(parts, extent, reach) for parts in (centres, others))
    if is_whole_curve:
        with_centres = covering(extent, centres, is_log, reach=_REACH_OF_A_TRAJECTORY)
        extent = np.array([with_centres.low, with_centres.high])
    return scene.limited(covering(extent, [*centres, *others], is_log), "y")


def _is_in_view(bands: Bands, scale: Scale) -> bool:
    """Whether there are random curves that by themselves lie among the data, as a baseline does."""
    alone = bands.components[1:]
    return bool(len(alone) and not scale.is_log and scale.holds(alone).all())


def _draw_trace(scene: Scene, ax: Axes, trace: Trace, drawn_curves: int, shows_alone: bool) -> None:
    role, rows, x, bands = trace
    colour = scene.colour_of_model(rows)
    draw_parts(scene, ax, trace)
    if role is TraceRole.ONE_OF_MANY:
        ax.plot(x, bands.centre, color=colour, **_ONE_OF_MANY)
        return
    ax.fill_between(x, *bands.prediction, color=colour, alpha=PREDICTION_ALPHA, linewidth=0)
    if scene.shows("credible"):
        ax.fill_between(x, *bands.credible, color=colour, alpha=CREDIBLE_ALPHA, linewidth=0, zorder=2.3)
    if role is TraceRole.OWN and drawn_curves:
        ax.plot(x, bands.curves[:drawn_curves].T, color=colour, alpha=0.3, linewidth=0.45, zorder=2.1)
    if len(bands.components):
        ax.plot(x, bands.components[0], color=colour, **_WITHOUT)
    if role is TraceRole.OWN and shows_alone:
        ax.plot(x, bands.components[1], color=colour if scene.is_coloured else VERMILION, **_ALONE)
    halo = [withStroke(linewidth=3, foreground="white")] if len(rows) > _CROWD else []
    ax.plot(
        x, bands.centre, color=colour, linewidth=1.5, linestyle=scene.dashes_of(rows), zorder=2.4, path_effects=halo
    )


def _draw_below(scene: Scene, page: FigurePage, rows: Marks, traces: list[Trace], in_x: ErrorsInX | None) -> None:
    """The residuals, in the prediction bands of these traces."""
    plan = scene.plan
    assert page.below and plan.x
    if in_x:  # The band is for the true x, so residuals at a measured one would not keep to it.
        rows, traces = replace(rows, errors=in_x.of_residuals[rows.rows]), []
    around = [departure(trace.bands.prediction, trace.bands.centre, scene.is_log_y) for trace in traces]
    to_hold = around
    if plan.course:  # Beside a jump whose time is uncertain, the band is as high as the jump.
        x = plan.numbers(plan.x)
        to_hold = [_at_rows(band, trace.x, x[trace.rows]) for band, trace in zip(around, traces, strict=True)]
    draw_residuals(scene, page, rows, centre_of(plan, plan.own_rows, scene.parameters), to_hold)
    for trace, band in zip(traces, around, strict=True):
        page.below.fill_between(trace.x, *band, color=scene.colour_of_model(trace.rows), alpha=PREDICTION_ALPHA, lw=0)


def _at_rows(band: Floats, places: Floats, x: Floats) -> Floats:
    return band[:, np.searchsorted(places, x).clip(max=len(places) - 1)]


def _subject(scene: Scene) -> str:
    plan = scene.plan
    assert plan.x
    centre = "at the posterior's mode" if scene.parameters.mode is not None else "as its posterior median"
    return f"{plan.y_title} against {plan.title(plan.x)}, with the model's {plan.own_rows.centre} {centre}."


def _random_names(plan: Arrangement) -> str:
    return " + ".join(curve.name for curve in plan.seen.likelihood.loads)


def _explain_curves(scene: Scene, traces: list[Trace], painted: Painted, has_drawn: bool, shows_alone: bool) -> None:
    if not scene.has_fit:
        return
    plan, parameters, mass = scene.plan, scene.parameters, percent(scene.mass)
    entries, sentences = painted.entries, painted.sentences
    roles = {trace.role for trace in traces}
    if TraceRole.OWN in roles:
        entries[parameters.centre_name] = scene.line_entry()
    if TraceRole.ONE_OF_MANY in roles or not has_own_curves(scene):
        style = _ONE_OF_MANY if TraceRole.ONE_OF_MANY in roles else {"linestyle": "", "marker": "_", "ms": 9}
        explain_replicates(scene, painted, scene.line_entry(**style), TraceRole.TYPICAL in roles)
    elif TraceRole.TYPICAL in roles:
        explain_replicates(scene, painted, None, has_typical=True)
    if any(len(trace.bands.components) for trace in traces if trace.role is not TraceRole.ONE_OF_MANY):
        entries[f"without {_random_names(plan)}"] = scene.line_entry(**_WITHOUT)
        sentences.append(f"The dashed line is the curve without {_random_names(plan)}.")
    if shows_alone:
        colour = INK if scene.is_coloured else VERMILION
        entries[f"{_random_names(plan)} alone"] = Line2D([], [], color=colour, **_ALONE)
    explain_parts(scene, painted)
    if has_drawn:
        name = "posterior curves" if parameters.source is DrawnFrom.POSTERIOR else "drawn curves"
        entries[name] = scene.line_entry(alpha=0.5, linewidth=0.6)
        sentences.append(f"Thin lines are drawn from the {parameters.source.value}.")
    if scene.shows("credible") and roles - {TraceRole.ONE_OF_MANY}:
        scene.name_band(painted, "credible", "band", CREDIBLE_ALPHA)
        sentences.append(f"The credible band holds the curve with {mass} probability at each point.")
    if any(np.isfinite(trace.bands.prediction).any() for trace in traces):
        scene.name_band(painted, "prediction", "band", PREDICTION_ALPHA)
        sentences.append(f"The prediction band holds {mass} of new measurements.")
    if TraceRole.OWN in roles:
        sentences += on_medians(plan)
    if plan.course and len(plan.groups) > 1 and TraceRole.OWN in roles:
        sentences.append(f"Each value of {listing(map(plan.title, plan.grouping))} has its own curve.")
