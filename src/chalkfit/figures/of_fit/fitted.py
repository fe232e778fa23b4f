"""The data with the fit."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chalkfit.arrays import combined
from chalkfit.binding import BoundModel
from chalkfit.binding.hidden import main_responses
from chalkfit.errors import OptionError, listing
from chalkfit.figures.canvas import Plot, finish
from chalkfit.figures.legends import add_legend
from chalkfit.figures.of_fit.arrangement import View
from chalkfit.figures.of_fit.bands import centre_of
from chalkfit.figures.of_fit.choices import Choices
from chalkfit.figures.of_fit.composing import compose
from chalkfit.figures.of_fit.curves import draw_curves
from chalkfit.figures.of_fit.levels import draw_levels
from chalkfit.figures.of_fit.lifetimes import are_censored_times
from chalkfit.figures.of_fit.page import FigurePage, new_page, page_on
from chalkfit.figures.of_fit.predictive_ecdf import draw_predictive_ecdf
from chalkfit.figures.of_fit.scene import Painted, Scene
from chalkfit.figures.of_fit.single_rows import draw_single_rows
from chalkfit.figures.of_fit.survival import draw_survival
from chalkfit.figures.scales import OPEN
from chalkfit.prediction.curves import observations_of
from chalkfit.prediction.draws import draws_of
from chalkfit.prediction.random_curves import affordable_draws
from chalkfit.results import Result
from chalkfit.tables import Table

GivenAxes = Axes | tuple[Axes, Axes] | None

_PAINTERS = {
    View.CURVE: draw_curves,
    View.ECDF: draw_predictive_ecdf,
    View.LEVELS: draw_levels,
    View.EXPECTED: draw_single_rows,
    View.ROWS: draw_single_rows,
    View.SURVIVAL: draw_survival,
}
_WITHOUT_A_BAND = {
    View.ECDF: "An ECDF has only a prediction band.",
    View.SURVIVAL: "A survival curve has only a credible band.",
    View.EXPECTED: "Single rows have only prediction intervals.",
    View.ROWS: "Single rows have only prediction intervals.",
}
_OF_SHARES = (View.ECDF, View.SURVIVAL)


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

    `chalkfit.plot` draws the same, with many more choices.

    Args:
        result: A fit of a model in chalkfit's language, from `chalkfit.fit`.
        response: Which likelihood to show, by the name left of its ~. By default the first that is no measured x.
        x: The column to draw along, by its name or its header. By default the time of the model's states,
            or else the one with the most distinct values.
        log_x: Whether the x axis is logarithmic. By default it is if the values crowd at the low end.
        log_y: Whether the y axis is. By default it is if the scatter grows with the value, over a wide range.
        ax: The axes to draw on, or a pair whose second is for the residuals. By default a new figure is made.
    """
    return draw_fit(result, Choices(response, x, log_x=log_x, log_y=log_y), ax)


def model_to_draw(result: Result) -> BoundModel:
    if not result.bound:
        raise OptionError(
            "This figure needs a model in chalkfit's language: a Stan program or a Python function does not say "
            "which data it describes. figures.corner shows its posterior."
        )
    return result.bound


def draw_fit(result: Result, choices: Choices, ax: GivenAxes = None, table: Table | None = None) -> Figure:
    """`table` has the fit's rows with further columns, if the fit's own lacks some that are chosen."""
    bound = model_to_draw(result)
    plan, split = compose(bound, table or bound.table, choices, has_one_panel=ax is not None)
    draws = draws_of(replace(result, bound=plan.bound))
    draws = draws.first(affordable_draws(observations_of(plan.bound, plan.seen.name)))
    has_hidden = len(plan.positions) < bound.layout.dimension
    if has_hidden and not np.isfinite(centre_of(plan, plan.own_rows, draws)).any():
        draws = draws._replace(mode=None)  # At the mode their spread may be 0, which gives no curve.
    scene = Scene(plan, split, draws, result.level, choices)
    _require_meaning(scene)
    if ax is None:
        page = new_page(split.panels, choices, _has_residuals(scene), _shares_x(scene))
    else:
        page = page_on(ax, np.arange(len(plan.seen)))
    painted = _PAINTERS[plan.view](scene, page)
    _require_bands(scene, painted)
    _label(scene, page, painted, is_own=ax is None)
    _reverse_axes(choices, page)
    notes = [*split.notes, *painted.notes, *_on_panels_left_out(scene, page), *_on_other_responses(bound, choices)]
    figure = finish(page.panels[0].ax, _caption(scene, page, painted, notes), result, ax is None, choices.font)
    if ax is None and isinstance(figure, Plot):
        figure.notes = tuple(notes)
    if choices.height:
        page.require_room()
    return figure


def _require_meaning(scene: Scene) -> None:
    """Refuses a choice that this kind of figure would pass over."""
    view, choices = scene.plan.view, scene.choices
    if view in _OF_SHARES and choices.points in ("sd", "sem"):
        raise OptionError(
            f"--points {choices.points}: this figure shows the share of the rows at each value, and has no points to "
            "average. Choose a column of conditions with --x."
        )
    if view is View.LEVELS and (choices.log_x or choices.x_range != OPEN):
        option = "--log-x" if choices.log_x else "--x-range"
        raise OptionError(f"{option}: this figure has levels along x, not numbers. Choose among them with --where.")
    if choices.residuals and view is View.LEVELS and len(scene.split.panels) > 1:
        raise OptionError("--residuals: panels of levels have no x axis in common. Leave out --panels, or this.")


def _require_bands(scene: Scene, painted: Painted) -> None:
    if lacking := [kind for kind in scene.choices.bands or () if kind not in painted.bands]:
        why = _WITHOUT_A_BAND.get(
            scene.plan.view, "Only a curve or a level with a colour or a panel to itself has both."
        )
        raise OptionError(f"--band: this figure has no {lacking[0]} band. {why} Leave the option out.")


def _reverse_axes(choices: Choices, page: FigurePage) -> None:
    for ax, _ in page.panels:
        ax.xaxis.set_inverted(choices.is_x_reversed)
        ax.yaxis.set_inverted(choices.is_y_reversed)
    if page.below:
        page.below.xaxis.set_inverted(choices.is_x_reversed)


def _shares_x(scene: Scene) -> bool:
    """Panels of levels do only if each has all of them."""
    across, panels = scene.split.across, scene.split.panels
    return combined(across.of_row, panels.of_row).max() + 1 == len(across) * len(panels)


def _has_residuals(scene: Scene) -> bool:
    view = scene.plan.view
    by_default = view not in (View.LEVELS, View.SURVIVAL) and not (view is View.ECDF and len(scene.split.panels) > 1)
    return scene.has_fit and (by_default if scene.choices.residuals is None else scene.choices.residuals)


def _label(scene: Scene, page: FigurePage, painted: Painted, is_own: bool) -> None:
    choices, ax = scene.choices, page.panels[0].ax
    x_title = painted.x_title if choices.x_label is None else choices.x_label
    page.label(x_title, painted.y_title if choices.y_label is None else choices.y_label)
    entries, colours = (painted.entries, painted.colours) if choices.legend else ({}, {})
    add_legend(ax, entries, is_own, colours, [choices.title, page.heading])


def _on_panels_left_out(scene: Scene, page: FigurePage) -> list[str]:
    shown, count = len(page.panels), len(scene.split.panels)
    if shown == count:
        return []
    if page.below:
        title = f"all {count:,} groups, of which {shown} are above"
        page.below.set_title(title, fontsize=page.text_size - 1, loc="right", pad=0)
    return [f"Panels show {shown} of the {count:,} groups{'; the residuals are those of all' if page.below else ''}."]


def _on_other_responses(bound: BoundModel, choices: Choices) -> list[str]:
    others = [] if choices.response else main_responses(bound.model)[1:]
    return [f"Not shown: {listing(others)}, which --response chooses."] if others else []


def _caption(scene: Scene, page: FigurePage, painted: Painted, notes: list[str]) -> str:
    plan = scene.plan
    if not scene.has_fit:
        return " ".join(["The data alone: the fit has neither a mode nor draws.", *notes])
    found = list(painted.sentences)
    if page.below and plan.view is not View.ECDF:
        found.append("Below is the difference between them." if plan.view is View.SURVIVAL else "Residuals are below.")
    if plan.averaged:
        found.append(f"Here {listing(plan.averaged)} counts as scatter; it has a figure of its own.")
    if plan.view is View.CURVE and scene.choices.x is None and are_censored_times(plan):
        found.append("chalkfit plot --survival draws survival curves.")
    if scene.choices.where:
        found.append(f"Shown are the rows with {scene.choices.where.strip()}; the fit is to all.")
    return " ".join([*found, *notes]) + (scene.parameters.caveat if scene.choices.bands != () else "")
