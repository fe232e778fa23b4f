"""The data with the fit."""

from dataclasses import replace

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chalkfit.errors import OptionError, listing
from chalkfit.figures.arrangement import View, arrange
from chalkfit.figures.canvas import add_legend, finish, new_plot, tidy
from chalkfit.figures.curves import draw_curves, draw_panels, needs_panels
from chalkfit.figures.no_curve import draw_expected, draw_levels
from chalkfit.figures.predictive_ecdf import draw_predictive_ecdf
from chalkfit.figures.scene import Scene
from chalkfit.prediction.draws import draws_of
from chalkfit.prediction.random_curves import affordable_draws
from chalkfit.results import Result

_MOST_GROUPS_ON_ONE_PANEL = 12  # Each colour is then used twice.
_PAINTERS = {
    View.CURVE: draw_curves,
    View.ECDF: draw_predictive_ecdf,
    View.LEVELS: draw_levels,
    View.EXPECTED: draw_expected,
}


def fit(
    result: Result,
    response: str | None = None,
    *,
    x: str | None = None,
    log_x: bool | None = None,
    log_y: bool | None = None,
    ax: Axes | tuple[Axes, Axes] | None = None,
) -> Figure:
    """The data, the fitted curve with its bands, and residuals. With no x, the ECDF against its prediction.

    Args:
        result: A fit of a model in chalkfit's language, from `chalkfit.fit`.
        response: Which likelihood to show, by the name left of its ~. By default the first that is no measured x.
        x: The predictor to draw along, by its name or its header. By default the time of the model's states,
            or else the one with the most distinct values.
        log_x: Whether the x axis is logarithmic. By default it is if the values crowd at the low end.
        log_y: Whether the y axis is. By default it is if the scatter grows with the value, over a wide range.
        ax: The axes to draw on, or a pair whose second is for the residuals. By default a new figure is made.
    """
    if not result.bound:
        raise OptionError(
            "This figure needs a model in chalkfit's language: a Stan program or a Python function does not say "
            "which data it describes. figures.corner shows its posterior."
        )
    plan = arrange(result.bound, response, x)
    if ax is not None and needs_panels(plan) and len(plan.groups) > _MOST_GROUPS_ON_ONE_PANEL:
        raise OptionError(
            f"{len(plan.groups):,} groups are past the limit of {_MOST_GROUPS_ON_ONE_PANEL} on one pair of axes. "
            "Leave out ax, and each gets its own panel."
        )
    draws = draws_of(replace(result, bound=plan.bound)).first(affordable_draws(plan.seen))
    scene = Scene(plan, draws, result.level, log_x, log_y)
    if ax is None and needs_panels(plan):
        main, entries, caption = draw_panels(scene)
    else:
        main, below = _axes(scene, ax)
        entries, caption = _PAINTERS[plan.view](scene, main, below)
    add_legend(main, entries, ax is None)
    if plan.averaged:
        caption += f" Here {listing(plan.averaged)} counts as scatter; it has a figure of its own."
    if plan.view is View.EXPECTED and plan.measured:
        caption += " Fitted values take each measured x as exact, so the points scatter more than the intervals say."
    if not scene.has_fit:
        caption = "The data alone: the fit has neither a mode nor draws."
    return finish(main, caption, result, ax is None)


def _axes(scene: Scene, given: Axes | tuple[Axes, Axes] | None) -> tuple[Axes, Axes | None]:
    """Those for the fit, and those for its residuals if it is to have any."""
    if isinstance(given, Axes):
        return given, None
    if given is not None:
        return given
    if scene.plan.view is View.LEVELS or not scene.has_fit:
        return tidy(new_plot(height=4.0).add_subplot()), None
    main, below = new_plot(height=4.9).subplots(2, sharex=True, height_ratios=[3, 1])
    return tidy(main), tidy(below)
