"""The data that the priors expect, before any fit."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from chalkfit.arrays import Floats, Ints
from chalkfit.errors import OptionError
from chalkfit.figures.canvas import BLUE, INK, PANEL_LETTERS, SMALL, finish, one_panel, panels
from chalkfit.figures.divisions import spread_over
from chalkfit.figures.ecdfs import ecdf_at, known_ends, observed_ecdf, steps_of
from chalkfit.figures.labels import literal, tell_apart
from chalkfit.figures.legends import add_legend
from chalkfit.figures.of_fit.arrangement import Arrangement, View
from chalkfit.figures.of_fit.arranging import arrange
from chalkfit.figures.of_fit.bands import bands_along
from chalkfit.figures.of_fit.choices import Choices
from chalkfit.figures.of_fit.composing import RowSplit
from chalkfit.figures.of_fit.marks import Marks, in_view, left_out
from chalkfit.figures.of_fit.measured import explain_marks
from chalkfit.figures.of_fit.scene import PREDICTION_ALPHA, Painted, Scene, above_zero, covering
from chalkfit.figures.places import PLACES
from chalkfit.figures.scales import Scale, scale_of_draws
from chalkfit.prediction.draws import DRAWS_IN_A_FIGURE, DrawnFrom, ParameterDraws
from chalkfit.rounding import percent

if TYPE_CHECKING:
    from chalkfit.prior_review.result import PriorsResult

_DRAWN = 50  # curves or ECDFs: enough to show their spread, and few enough to follow one
_CANDIDATES = 4 * _DRAWN  # data sets, since some may have values that are not finite
_MOST_TRAJECTORIES = 6  # each in a panel
_STEPS = 120  # of each simulated ECDF
_LEFT_OUT = 0.01  # of the simulated values at each end of the axis


def prior_curves(
    found: "PriorsResult",
    response: str | None = None,
    *,
    x: str | None = None,
    log_x: bool | None = None,
    log_y: bool | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Curves drawn from the priors and the band of their measurements, behind the data.

    Args:
        found: The result of `chalkfit.priors`, given a model and its data.
        response: Which likelihood to show, by the name left of its ~. By default the first.
        x: The predictor to draw along, by its name or its header. By default the time of the model's states,
            or else the one with the most distinct values.
        log_x: Whether the x axis is logarithmic. By default it is if the values crowd at the low end.
        log_y: Whether the y axis is. By default it is if the scatter grows with the value, over a wide range.
        ax: The axes to draw on. By default a new figure is made.
    """
    plan = _arrange(found, response, x)
    if not plan.x:
        raise OptionError(
            f"{plan.seen.name} has no x to draw curves along. figures.prior_ecdfs shows what is expected."
        )
    assert found.parameter_draws is not None
    parameters = ParameterDraws(found.parameter_draws[:DRAWS_IN_A_FIGURE, plan.positions], None, DrawnFrom.PRIOR)
    scene = Scene(plan, RowSplit.of_none(plan), parameters, found.level, Choices(log_x=log_x, log_y=log_y))
    shown = spread_over(list(plan.groups), _MOST_TRAJECTORIES if plan.course and ax is None else 1)
    axes = panels(len(shown), most_across=2, height=2.0)[1] if len(shown) > 1 else [one_panel(ax)]
    marks = Marks.of_rows(plan, plan.numbers(plan.x))
    titles, heading = tell_apart(shown, PANEL_LETTERS + 12)
    for n, (name, panel) in enumerate(zip(shown, axes, strict=True)):
        scales = _draw_group(scene, marks, plan.groups[name], panel, is_small=len(axes) > 1)
        if len(axes) > 1:
            panel.set_title(titles[n], fontsize=SMALL, pad=2)
        x_title = plan.title(plan.x) if n + 2 >= len(axes) else ""
        y_title = "" if n % 2 else plan.y_title
        panel.set(xlabel=literal(x_title, 70 // min(len(axes), 2)), ylabel=literal(y_title, 24 if axes[1:] else 40))
    painted = Painted(plan.title(plan.x), plan.y_title)
    explain_marks(scene, marks, painted)
    painted.entries["prior curves"] = Line2D([], [], color=BLUE, linewidth=0.6)
    scene.name_band(painted, "prediction", "band", PREDICTION_ALPHA)
    add_legend(axes[0], painted.entries, ax is None, headings=[heading])
    source = "the priors"
    if shown[0]:
        source += " for each trajectory" if len(shown) > 1 else f" for {shown[0]}"
    caption = (
        f"{_DRAWN} curves drawn from {source}, and the band that holds "
        f"{percent(found.level)} of their measurements. It should cover the data, and little that is impossible."
    )
    if 1 < len(shown) < len(plan.groups):
        caption += f" Shown are {len(shown)} of the {len(plan.groups):,} trajectories."
    if plan.held:
        caption += " Other predictors are at their medians."
    return finish(axes[0], " ".join([caption, *left_out(marks, *scales).values()]), is_own=ax is None)


def _draw_group(scene: Scene, marks: Marks, rows: Ints, ax: Axes, is_small: bool) -> tuple[Scale, Scale]:
    """A trajectory is drawn among its own rows, and any other curve among all. Returns the scales of x and y."""
    plan = scene.plan
    assert plan.x
    values = plan.numbers(plan.x)
    is_log = scene.is_log_y
    scale = plan.x_scale(values, plan.title(plan.x), scene.choices.log_x)
    count = PLACES // 2 if is_small else PLACES
    places, bands = bands_along(plan, rows, scale, scene.parameters, scene.mass, True, count, is_log)
    among = rows if plan.course else np.arange(len(values))
    ticks = {"ticks": 4} if is_small else {}
    scale.apply(ax, "x", **ticks)
    model = [bands.prediction, bands.centre]
    if plan.course and is_log:
        model = above_zero(model, plan.y, reach=1)
    y_scale = covering(plan.y, model, is_log, reach=8)
    y_scale.apply(ax, "y", **ticks)
    ax.fill_between(places, *bands.prediction, color=BLUE, alpha=PREDICTION_ALPHA, linewidth=0)
    ax.plot(places, bands.curves[:_DRAWN].T, color=BLUE, alpha=0.4, linewidth=0.6)
    in_view(marks.take(among), scale, y_scale).draw(ax, INK, size=0.7 if is_small else 1)
    return scale, y_scale


def prior_ecdfs(found: "PriorsResult", response: str | None = None, *, ax: Axes | None = None) -> Figure:
    """The ECDFs of data sets simulated from the priors, behind that of the data.

    Args:
        found: The result of `chalkfit.priors`, given a model and its data.
        response: Which likelihood to show, by the name left of its ~. By default the first.
        ax: The axes to draw on. By default a new figure is made.
    """
    plan = replace(_arrange(found, response, None), view=View.ECDF)
    replicates = found.predictive[plan.seen.name].replicates[:_CANDIDATES]
    replicates = replicates[np.isfinite(replicates).all(axis=1)][:_DRAWN]
    panel = one_panel(ax)
    _scale_of_both(replicates, plan.y).apply(panel, "x")
    Scale(0, 1).apply(panel, "y", margin=0.03)
    for values in replicates:
        x = np.quantile(values, np.linspace(0, 1, min(len(values), _STEPS)), method="nearest")
        panel.step([x[0], *x], [0, *ecdf_at(x, values)], where="post", color=BLUE, alpha=0.35, linewidth=0.6)
    x = steps_of(known_ends(plan.seen))
    (line,) = panel.step([x[0], *x], [0, *observed_ecdf(x, plan.seen)], where="post", color=INK, linewidth=1.6)
    panel.set(xlabel=literal(plan.y_title, 70), ylabel="ECDF")
    add_legend(panel, {"data": line, "simulated from the priors": Line2D([], [], color=BLUE, lw=0.6)}, ax is None)
    caption = (
        f"The ECDFs of {len(replicates)} data sets simulated from the priors. That of the data should lie among them."
    )
    return finish(panel, caption, is_own=ax is None)


def _scale_of_both(simulated: Floats, measured: Floats) -> Scale:
    """Covers all of the data, and the bulk of what is simulated."""
    positive = simulated[simulated > 0]
    has_no_negatives = min(simulated.min(initial=0), measured.min()) >= 0
    is_log = has_no_negatives and scale_of_draws(positive, left_out=_LEFT_OUT).is_log
    bulk = scale_of_draws(positive if is_log else simulated.ravel(), is_log, _LEFT_OUT)
    return Scale.of(np.append(measured, [bulk.low, bulk.high]), is_log)


def _arrange(found: "PriorsResult", response: str | None, x: str | None) -> Arrangement:
    if not found.bound or not found.predictive:
        why = "a likelihood and proper priors" if found.bound else "data, as in chalkfit.priors(model, data)"
        raise OptionError(f"To simulate measurements takes {why}. figures.priors shows the priors themselves.")
    return replace(arrange(found.bound, response, x), knows_data=False)
