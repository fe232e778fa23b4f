"""The data that the priors expect, before any fit."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from chalkfit.errors import OptionError
from chalkfit.figures.arrangement import Arrangement, arrange
from chalkfit.figures.bands import bands_along
from chalkfit.figures.canvas import BLUE, INK, add_legend, finish, one_panel, percent
from chalkfit.figures.draws import DrawnFrom, ParameterDraws
from chalkfit.figures.ecdfs import ecdf_at, steps_of
from chalkfit.figures.points import draw_points
from chalkfit.figures.scales import Scale, scale_of_draws
from chalkfit.figures.scene import PREDICTION_ALPHA, Scene, covering, label_axes

if TYPE_CHECKING:
    from chalkfit.prior_review.result import PriorsResult

_DRAWN = 50


def prior_curves(
    found: "PriorsResult",
    response: str | None = None,
    *,
    x: str | None = None,
    log_x: bool | None = None,
    log_y: bool | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Curves drawn from the priors and the band of their measurements, behind the data."""
    plan = _arrange(found, response, x)
    if not plan.x:
        raise OptionError(
            f"{plan.seen.name} has no x to draw curves along. figures.prior_ecdfs shows what is expected."
        )
    assert found.parameter_draws is not None
    scene = Scene(plan, ParameterDraws(found.parameter_draws[:1000], None, DrawnFrom.PRIOR), found.level)
    values, is_log, (first, rows) = plan.numbers(plan.x), plan.y_is_log(log_y), next(iter(plan.groups.items()))
    panel, scale = one_panel(ax), plan.x_scale(values, plan.title(plan.x), log_x)
    places, bands = bands_along(plan, rows, scale, scene.parameters, found.level, True, 90)
    scale.apply(panel, "x")
    covering(plan.y, [bands.prediction, bands.centre], is_log, reach=8).apply(panel, "y")
    panel.fill_between(places, *bands.prediction, color=BLUE, alpha=PREDICTION_ALPHA, linewidth=0)
    panel.plot(places, bands.curves[:_DRAWN].T, color=BLUE, alpha=0.4, linewidth=0.6)
    draw_points(panel, values, plan.y, INK, "o", plan.seen.sides, plan.errors)
    label_axes(panel, None, plan.title(plan.x), plan.y_title)
    entries = scene.data_entries() | {"prior curves": Line2D([], [], color=BLUE, linewidth=0.6)}
    add_legend(panel, entries | scene.band_entry("prediction band", PREDICTION_ALPHA, False), ax is None)
    caption = (
        f"{_DRAWN} curves drawn from the priors{f' for {first}' * bool(first)}, and the band that holds "
        f"{percent(found.level)} of their measurements. It should cover the data, and little that is impossible."
    )
    caption += " Other predictors are at their medians." * bool(plan.held)
    return finish(panel, caption, is_own=ax is None)


def prior_ecdfs(found: "PriorsResult", response: str | None = None, *, ax: Axes | None = None) -> Figure:
    """The ECDFs of data sets simulated from the priors, behind that of the data."""
    plan = replace(_arrange(found, response, None), kind="ecdf")
    replicates = found.predictive[plan.seen.name].replicates[: 4 * _DRAWN]
    replicates = replicates[np.isfinite(replicates).all(axis=1)][:_DRAWN]
    positive, panel = replicates[replicates > 0], one_panel(ax)
    is_log = min(replicates.min(initial=0), plan.y.min()) >= 0 and scale_of_draws(positive, left_out=0.01).is_log
    expected = scale_of_draws(positive if is_log else replicates.ravel(), is_log, left_out=0.01)
    scale = Scale.of(np.append(plan.y, [expected.low, expected.high]), is_log)
    scale.apply(panel, "x")
    Scale(0, 1).apply(panel, "y", 0.03)
    for values in replicates:
        x = np.quantile(values, np.linspace(0, 1, min(len(values), 120)), method="nearest")
        panel.step([x[0], *x], [0, *ecdf_at(x, values)], where="post", color=BLUE, alpha=0.35, linewidth=0.6)
    x = steps_of(plan.y)
    (line,) = panel.step([x[0], *x], [0, *ecdf_at(x, plan.y, plan.seen.sides)], where="post", color=INK, linewidth=1.6)
    label_axes(panel, None, plan.y_title, "ECDF")
    add_legend(panel, {"data": line, "simulated from the priors": Line2D([], [], color=BLUE, lw=0.6)}, ax is None)
    caption = (
        f"The ECDFs of {len(replicates)} data sets simulated from the priors. That of the data should lie among them."
    )
    return finish(panel, caption, is_own=ax is None)


def _arrange(found: "PriorsResult", response: str | None, x: str | None) -> Arrangement:
    if not found.bound or not found.predictive:
        why = "a likelihood and proper priors" if found.bound else "data, as in chalkfit.priors(model, data)"
        raise OptionError(f"To simulate measurements takes {why}. figures.priors shows the priors themselves.")
    return arrange(found.bound, response, x)
