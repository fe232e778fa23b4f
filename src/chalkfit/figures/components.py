"""A fit's random curves by themselves, such as the baseline under a peak."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from chalkfit.arrays import Floats, Ints
from chalkfit.binding import BoundModel
from chalkfit.binding.leaves import data, data_values
from chalkfit.binding.observations import Observations
from chalkfit.binding.terms import residual_of
from chalkfit.distributions import Axis
from chalkfit.errors import OptionError, listing
from chalkfit.figures.canvas import GREY, INK, SMALL, VERMILION, finish, new_plot, tidy
from chalkfit.figures.divisions import groups_of, spread_over
from chalkfit.figures.labels import literal, tell_apart
from chalkfit.figures.legends import add_legend
from chalkfit.figures.of_fit.arrangement import curve_on_own_rows
from chalkfit.figures.of_fit.bands import median_of, shown_band
from chalkfit.figures.of_fit.scene import CREDIBLE_ALPHA
from chalkfit.figures.points import draw_points
from chalkfit.figures.scales import Scale
from chalkfit.language.leaves import ColumnLeaf, CurveLeaf
from chalkfit.prediction.curves import observations_of
from chalkfit.prediction.draws import ParameterDraws, draws_of
from chalkfit.results import Result
from chalkfit.rounding import percent
from chalkfit.tables.units import with_unit

_MOST_PANELS = 6  # one above the other, on a page
_DRAWS, _MOST_PLACES = 400, 600  # for a band, which is drawn through rows that were measured


def random_curves(result: Result, response: str | None = None) -> Figure:
    """Each Drift or Smooth with its credible band, among the data less the rest of the model.

    Args:
        result: A fit of a model that has such a curve, from `chalkfit.fit`.
        response: Which likelihood to show, by the name left of its ~. By default the first with a random curve.
    """
    bound, seen = _chosen(result, response)
    parameters = draws_of(result).first(_DRAWS)
    if not len(parameters.values):
        raise OptionError("The fit has neither draws nor error bars, so its random curves are not known.")
    curves = list(seen.likelihood.loads)
    groups = groups_of(seen, curves[0].within)
    shown = spread_over(list(groups), max(1, _MOST_PANELS // len(curves)))

    count = len(shown) * len(curves)
    axes = new_plot(height=2.0 + 1.15 * count).subplots(count, sharex=True, squeeze=False)[:, 0]
    assert seen.series
    positions = data_values(seen.series.positions)
    titles = tell_apart(shown, width=70, has_heading=False).texts
    for name, title, own in zip(shown, titles, np.split(axes, len(shown)), strict=True):
        rows = groups[name][np.argsort(positions[groups[name]], kind="stable")]
        _draw_series(bound, seen, rows, parameters, result.level, list(own))
        own[0].set_title(title, fontsize=SMALL, loc="left", pad=2)
    axes[-1].set_xlabel(literal(_title_along(bound, seen, curves[0]), width=70))

    mass = percent(result.level)
    entries = {
        "data − rest of the model": Line2D([], [], linestyle="", marker="o", ms=4, color=INK),
        "posterior median": Line2D([], [], color=VERMILION),
        f"{mass} credible band": Patch(color=VERMILION, alpha=CREDIBLE_ALPHA, linewidth=0),
    }
    add_legend(axes[0], entries)
    caption = f"What {listing(curve.name for curve in curves)} {'add' if curves[1:] else 'adds'} to {seen.name}"
    caption += ", on the scale of its logarithm." if seen.distribution.traits.normal_on is Axis.LOG else "."
    caption += " The band includes the doubt about the rest of the model, and the points do not."
    if len(shown) < len(groups):
        caption += f" Shown are {len(shown)} of the {len(groups):,} series."
    return finish(axes[0], caption, result)


def _chosen(result: Result, response: str | None) -> tuple[BoundModel, Observations]:
    if bound := result.bound:
        candidates = bound.observations if response is None else [observations_of(bound, response)]
        if seen := next((seen for seen in candidates if seen.series), None):
            return bound, seen
    raise OptionError("This figure needs a likelihood with a Drift or a Smooth. figures.fit shows any other.")


def _draw_series(
    bound: BoundModel, seen: Observations, rows: Ints, parameters: ParameterDraws, mass: float, axes: list[Axes]
) -> None:
    """One series, whose `rows` are in order, with a panel for each curve."""
    assert seen.series
    x = data_values(seen.series.positions)[rows]
    places = np.unique(np.linspace(0, len(rows) - 1, _MOST_PLACES).round().astype(int))
    curve = curve_on_own_rows(bound, seen, rows[places])
    draws = curve.completed(parameters.values, np.random.default_rng(0))
    bands = [shown_band(curve.value(part, draws), mass) for part in curve.random_parts.values()]

    residual = residual_of(seen.distribution, data(seen.name, seen.values))
    left = median_of(bound.valuation(parameters.values[: _DRAWS // 4], len(seen))(residual)[:, rows])
    medians: list[Floats] = [np.interp(x, x[places], band[0]) for band in bands]
    for ax, name, band, median in zip(axes, curve.random_parts, bands, medians, strict=True):
        points = left - sum(medians) + median
        Scale.of(data_values(seen.series.positions), is_log=False).apply(tidy(ax), "x")
        Scale.of(np.concatenate([points, band.ravel()]), is_log=False).apply(ax, "y", ticks=4)
        ax.axhline(0, color=GREY, linewidth=0.8)
        draw_points(ax, x, points, INK, size=0.8)
        ax.fill_between(x[places], *band[1:], color=VERMILION, alpha=CREDIBLE_ALPHA, linewidth=0, zorder=2.3)
        ax.plot(x[places], band[0], color=VERMILION, linewidth=1.3, zorder=2.4)
        ax.set_ylabel(literal(name, width=16))


def _title_along(bound: BoundModel, seen: Observations, curve: CurveLeaf) -> str:
    model = bound.model
    if isinstance(curve.along, ColumnLeaf):
        return with_unit(seen.columns[curve.along.name].header, model.columns[curve.along.name].unit)
    return model.source.quote(model.spans[curve.along])
