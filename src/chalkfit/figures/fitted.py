"""The data with the fit."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chalkfit.errors import OptionError
from chalkfit.figures.arrangement import arrange
from chalkfit.figures.canvas import add_legend, finish, new_plot, tidy
from chalkfit.figures.curves import draw_curves, draw_panels, needs_panels
from chalkfit.figures.draws import draws_of
from chalkfit.figures.no_curve import draw_expected, draw_levels
from chalkfit.figures.predictive_ecdf import draw_predictive_ecdf
from chalkfit.figures.scene import Scene
from chalkfit.results import Result

_MOST_GROUPS_ON_ONE_PANEL = 12
_PAINTERS = {"curve": draw_curves, "ecdf": draw_predictive_ecdf, "levels": draw_levels, "expected": draw_expected}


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

    `response` chooses among several likelihoods, and `x` among several predictors. `ax` is the axes to draw on, or
    a pair of them, the second for the residuals.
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
    scene = Scene(plan, draws_of(result), result.level, log_x, log_y)
    if ax is None and needs_panels(plan):
        main, entries, caption = draw_panels(scene)
    else:
        if ax is not None:
            main, below = (ax, None) if isinstance(ax, Axes) else ax
        elif plan.kind == "levels" or not scene.has_fit:
            main, below = tidy(new_plot(4.0).add_subplot()), None
        else:
            main, below = map(tidy, new_plot(4.9).subplots(2, sharex=True, height_ratios=[3, 1]))
        entries, caption = _PAINTERS[plan.kind](scene, main, below)
    add_legend(main, entries, ax is None)
    if not scene.has_fit:
        caption = "The data alone: the fit has neither a mode nor draws."
    return finish(main, caption, result, ax is None)
