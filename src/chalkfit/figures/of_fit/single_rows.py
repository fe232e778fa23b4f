"""Fits that no curve shows: each row with its own fitted value, along that value or along any column of numbers."""

import numpy as np
from matplotlib.lines import Line2D

from chalkfit.errors import listing
from chalkfit.figures.canvas import BLUE
from chalkfit.figures.of_fit.arrangement import View
from chalkfit.figures.of_fit.bands import bands_of, centre_of
from chalkfit.figures.of_fit.marks import Marks, in_view
from chalkfit.figures.of_fit.measured import draw_data, draw_residuals, marks_of
from chalkfit.figures.of_fit.page import FigurePage
from chalkfit.figures.of_fit.scene import PREDICTION_ALPHA, Painted, Scene, covering
from chalkfit.figures.points import MOST_AS_VECTORS
from chalkfit.figures.scales import Scale, require_log_axis
from chalkfit.rounding import percent

_MOST_PREDICTED_ROWS = 200  # Past these, bars would be too thin to see, and would only cost time.
_BAR_ALPHA = 2 * PREDICTION_ALPHA


def draw_single_rows(scene: Scene, page: FigurePage) -> Painted:
    plan, is_log = scene.plan, scene.is_log_y
    assert plan.x
    centre = centre_of(plan, plan.own_rows, scene.parameters)
    is_along_fit = plan.view is View.EXPECTED
    x = centre if is_along_fit else plan.numbers(plan.x)
    painted = Painted(f"fitted {plan.y_title}" if is_along_fit else plan.title(plan.x), plan.y_title)
    if scene.choices.log_x:
        require_log_axis(x, painted.x_title)
    x_is_log = is_log if is_along_fit and scene.x_is_log(x) is None else scene.x_is_log(x)
    x_scale = scene.limited(Scale.of(x, x_is_log), "x")

    marks = marks_of(scene, x)
    predicted = np.argsort(x)[np.unique(np.linspace(0, len(x) - 1, _MOST_PREDICTED_ROWS).astype(int))]
    predicts = scene.shows("prediction")
    bars = bands_of(plan, plan.own_rows.on_rows(predicted), scene.parameters, scene.mass, predicts).prediction
    y_scale = scene.limited(covering(np.append(marks.extent(is_log), centre), [bars], is_log), "y")
    page.apply(x_scale, "x")
    page.apply(y_scale, "y")
    for ax, rows in page.panels:
        is_own = np.isin(predicted, rows)
        ax.vlines(x[predicted[is_own]], *bars[:, is_own], color=BLUE, alpha=_BAR_ALPHA, linewidth=2, zorder=1)
        if is_along_fit:
            ax.plot(*[x_scale.spaced(50)] * 2, color=BLUE, linewidth=1.5, zorder=2.4)
        else:
            is_many = len(rows) > MOST_AS_VECTORS
            ax.plot(x[rows], centre[rows], linestyle="", marker="_", color=BLUE, zorder=2.1, rasterized=is_many)

    painted.sentences.append(_subject(scene, is_along_fit))
    draw_data(scene, page, marks, x_scale, y_scale, painted)
    if page.below:
        draw_residuals(scene, page, in_view(Marks.of_rows(plan, x), x_scale, y_scale), centre)
    if is_along_fit:
        painted.entries["data = fit"] = Line2D([], [], color=BLUE)
    else:
        painted.entries["fit of each row"] = Line2D([], [], linestyle="", marker="_", color=BLUE)
    if predicts:
        scene.name_band(painted, "prediction", "interval", _BAR_ALPHA, BLUE)
        painted.sentences.append(f"Bars hold {percent(scene.mass)} of new measurements on their rows.")
    if plan.measured:
        painted.sentences.append(
            "Fitted values take each measured x as exact, so the points scatter more than the intervals say."
        )
    return painted


def _subject(scene: Scene, is_along_fit: bool) -> str:
    plan = scene.plan
    assert plan.x
    if is_along_fit:
        predictors = listing(map(plan.title, [plan.x, *plan.held]))
        return f"{plan.y_title} against its fitted {plan.own_rows.centre}, since it depends on {predictors} at once."
    return (
        f"{plan.y_title} against {plan.title(plan.x)}. The model has no curve along that, "
        f"so dashes mark the fitted {plan.own_rows.centre} of each row."
    )
