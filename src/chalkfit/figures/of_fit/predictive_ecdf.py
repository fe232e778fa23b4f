"""For a response with no x: its ECDF against those of data sets that the model makes."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from chalkfit.arrays import Floats, Ints
from chalkfit.binding.leaves import data
from chalkfit.binding.observations import Observations
from chalkfit.errors import counted
from chalkfit.expressions import exp
from chalkfit.figures.canvas import GREY, INK
from chalkfit.figures.divisions import parts_by
from chalkfit.figures.ecdfs import ecdf_at, ecdf_while_known, kaplan_meier, known_ends, observed_ecdf, steps_of
from chalkfit.figures.of_fit.bands import median_of, shown_band
from chalkfit.figures.of_fit.page import FigurePage
from chalkfit.figures.of_fit.scene import Painted, Scene
from chalkfit.figures.points import SIDEWAYS_TRIANGLES, limit_entries
from chalkfit.figures.scales import Scale
from chalkfit.figures.turnbull import turnbull_at
from chalkfit.rounding import percent
from chalkfit.simulation.visits import Visits

_BAND_ALPHA = 0.25
_PLACES = 150  # at which the band is computed
_MOST_SIMULATED_ROWS = 5_000  # to bound the time
_MOST_SIMULATED_INTERVALS = 500  # likewise: Turnbull's estimate takes hundreds of passes over them
# As many data sets are simulated as make a million values, within these bounds.
_SIMULATED_VALUES = 1_000_000
_FEWEST_DATA_SETS, _MOST_DATA_SETS = 200, 500
# Where counts can be drawn directly, the distribution function is the cost, so each one serves several data sets.
_DISTRIBUTION_FUNCTIONS, _DATA_SETS_FROM_EACH = 250, 12
_LEAST_REACH = 1e-3  # of the axis of differences, so that it has a height even if they are all zero


def draw_predictive_ecdf(scene: Scene, page: FigurePage) -> Painted:
    """With the difference from the model's ECDF below."""
    plan, below, wanted = scene.plan, page.below, scene.x_is_log(scene.plan.y)
    painted = Painted(plan.y_title, "ECDF")
    rng = np.random.default_rng(0)
    is_log = plan.y_is_log(None) and known_ends(plan.seen).min() >= 0 if wanted is None else wanted
    scale = scene.limited(plan.x_scale(known_ends(plan.seen), plan.y_title, is_log), "x")
    page.apply(scale, "x")
    page.apply(scene.limited(Scale(1 / len(plan.seen), 1, True) if scene.choices.log_y else Scale(0, 1), "y"), "y")
    reach = _LEAST_REACH
    is_thinned = False
    most_rows = _most_rows(plan.seen)
    for ax, in_panel in page.panels:
        for rows in parts_by(in_panel, scene.split.colours.of_row):
            is_simulated = bool(_differ(scene, rows) or plan.seen.sides[rows].any())
            if is_simulated and len(rows) > most_rows:
                rows = rng.choice(rows, most_rows, replace=False)
                is_thinned = True
            steps = _steps(scene, rows, scale, is_simulated, rng)
            _draw_steps(scene, ax, below, rows, steps)
            reach = max(reach, steps.largest_difference)
        if plan.seen.distribution.is_discrete and not is_log:
            ax.locator_params("x", integer=True)
    if below:
        Scale(-reach, reach).apply(below, "y", ticks=4)
        below.axhline(0, color=GREY, linewidth=0.8)
        below.set_ylabel("data − fit")
    _explain(scene, painted, is_thinned, has_differences=below is not None)
    if lacking := int((~scale.has_place_for(plan.seen.values)).sum()):
        painted.notes.append(f"Counted but not shown: {counted(lacking, 'row')} below zero, which a log axis lacks.")
    return painted


def _differ(scene: Scene, rows: Ints) -> bool:
    """Whether the model gives these rows several distributions."""
    return bool(scene.plan.held or np.ptp(scene.plan.group_of_row[rows]))


def _most_rows(seen: Observations) -> int:
    return _MOST_SIMULATED_INTERVALS if seen.likelihood.ends else _MOST_SIMULATED_ROWS


class _Steps(NamedTuple):
    """One group's ECDF, and the model's with its band, at each x."""

    x: Floats
    shares: Floats
    centre: Floats
    low: Floats
    high: Floats
    is_discrete: bool

    @property
    def largest_difference(self) -> float:
        return float(np.nanmax(np.abs(np.array([self.shares, self.low, self.high]) - self.centre), initial=0))


def _steps(scene: Scene, rows: Ints, scale: Scale, is_simulated: bool, rng: np.random.Generator) -> _Steps:
    seen = scene.plan.seen
    values = known_ends(seen, rows)
    is_discrete = seen.distribution.is_discrete
    places = _places(scale, values, is_discrete)
    predicted = _prediction(scene, rows, places, is_simulated, rng)
    x = np.union1d(steps_of(values), places)
    if is_discrete:
        centre, low, high = predicted[:, np.searchsorted(places, x, side="right") - 1]
    else:
        centre, low, high = (np.interp(x, places, part) for part in predicted)
    return _Steps(x, ecdf_while_known(x, seen, rows), centre, low, high, is_discrete)


def _draw_steps(scene: Scene, main: Axes, below: Axes | None, rows: Ints, steps: _Steps) -> None:
    x, shares, centre, low, high, is_discrete = steps
    colour = scene.colour_of_model(rows)
    ink = colour if scene.is_coloured else INK
    has_data = scene.choices.points != "none"
    step: Any = "post" if is_discrete else None
    for ax, base in ((main, 0), (below, centre)):
        if ax and scene.shows("prediction"):
            ax.fill_between(x, low - base, high - base, step=step, color=colour, alpha=_BAND_ALPHA, linewidth=0)
        if ax and (has_data or ax is below):
            ax.step(x, shares - base, where="post", color=ink, linewidth=1.2, zorder=2.3)
    main.plot(x, centre, color=colour, linewidth=1, linestyle="--", drawstyle="steps-post" if step else "default")
    if has_data:
        _draw_limits(main, scene.plan.seen, rows, ink)


def _draw_limits(ax: Axes, seen: Observations, rows: Ints, ink: str) -> None:
    open_rows = rows[~seen.is_between[rows]]
    values, sides = seen.values[open_rows], seen.sides[open_rows]
    for side, marker in SIDEWAYS_TRIANGLES.items():
        if len(limits := steps_of(values[sides == side])):
            heights = observed_ecdf(limits, seen, rows)
            ax.plot(limits, heights, linestyle="", marker=marker, ms=5, color=ink, mfc="white", zorder=2.4)


def _explain(scene: Scene, painted: Painted, is_thinned: bool, has_differences: bool) -> None:
    seen, entries, sentences = scene.plan.seen, painted.entries, painted.sentences
    sentences.append(f"The share of rows at or below each value of {scene.plan.y_title} (the ECDF).")
    if scene.is_coloured:
        painted.colours = scene.lines_of_colours()
    elif scene.choices.points != "none":
        name = "data (Turnbull's estimate)" if seen.likelihood.ends else "data"
        entries[name] = Line2D([], [], color=INK, linewidth=1.2)
    entries |= limit_entries(seen.sides[~seen.is_between], is_sideways=True)
    if scene.has_fit:
        entries["model"] = scene.line_entry(linewidth=1, linestyle="--")
    if scene.shows("prediction"):
        scene.name_band(painted, "prediction", "band", _BAND_ALPHA)
        mass = percent(scene.mass)
        sentences.append(f"At each value the band holds {mass} of the ECDFs of data sets simulated from the fit.")
    if seen.likelihood.ends:
        sentences.append(
            "The rows are intervals, so this is Turnbull's estimate. It rises evenly where they leave its course open."
        )
        if seen.sides[~seen.is_between].any():
            sentences.append("Triangles are the ends of open intervals.")
    elif seen.sides.any():
        sentences.append("Triangles are limits, which the Kaplan–Meier estimate allows for.")
    if is_thinned:
        sentences.append(f"A random {_most_rows(seen):,} rows stand for a larger group.")
    if has_differences:
        sentences.append("Below is the difference from the model, which shows a misfit best.")


def _places(scale: Scale, values: Floats, is_discrete: bool) -> Floats:
    """Half are spread evenly along the axis, and half as the data are."""
    places = np.union1d(scale.spaced(_PLACES // 2), np.quantile(values, np.linspace(0, 1, _PLACES // 2)))
    if not is_discrete:
        return places
    return np.union1d(np.floor(places), steps_of(values))


def _prediction(scene: Scene, rows: Ints, places: Floats, is_simulated: bool, rng: np.random.Generator) -> Floats:
    """The centre and the ends of the band."""
    plan, parameters = scene.plan, scene.parameters
    if not scene.has_fit:
        return np.full((3, len(places)), np.nan)
    draws = parameters.values
    if not scene.has_draws and parameters.mode is not None:
        draws = parameters.mode.repeat(_FEWEST_DATA_SETS, axis=0)
    if is_simulated:
        count = np.clip(_SIMULATED_VALUES // len(rows), _FEWEST_DATA_SETS, _MOST_DATA_SETS)
        if plan.seen.likelihood.ends:
            count = _FEWEST_DATA_SETS
        shares = _simulated(scene, rows, places, draws[:count], rng)
    if _differ(scene, rows):
        centre = median_of(shares)
    else:
        curve = plan.own_rows.on_rows(rows[:1].repeat(len(places)))
        chances = curve.value(exp(curve.distribution.log_cdf(data("place", places))), draws[:_DISTRIBUTION_FUNCTIONS])
        chances = np.clip(chances[np.isfinite(chances).all(axis=1)], 0, 1)
        centre = median_of(chances)
    if not is_simulated:
        # The rows are alike, so the count below each place is Binomial, and a million rows cost no more than ten.
        shares = rng.binomial(len(rows), np.tile(chances, (_DATA_SETS_FROM_EACH, 1))) / len(rows)
    ends = shown_band(shares if scene.has_draws else shares[:0], scene.mass, is_count=True)[1:]
    return np.vstack([centre, ends])


def _simulated(scene: Scene, rows: Ints, places: Floats, draws: Floats, rng: np.random.Generator) -> Floats:
    """The ECDFs of new data sets. Rows that were cut short on one side are cut short in those too."""
    values, sides = scene.plan.y[rows], scene.plan.seen.sides[rows]
    measured = scene.plan.own_rows.on_rows(rows).measurements(draws, rng)
    measured = measured[~np.isnan(measured).any(axis=1)]
    if not sides.any():
        return np.array([ecdf_at(places, new) for new in measured]).reshape(-1, len(places))
    if (seen := scene.plan.seen).likelihood.ends:
        lows, highs = Visits.like(seen.lows[rows], seen.highs[rows]).around(measured)
        return turnbull_at(places, lows, highs) if len(measured) else np.empty((0, len(places)))
    side = sides.max() or -1
    # A row that was measured had an unknown limit beyond its value. It is drawn from the limits of the others.
    limits, outlasting = kaplan_meier(side * values, sides == side)
    own = outlasting[np.searchsorted(limits, side * values, side="right") - 1]
    found = np.empty((len(measured), len(places)))
    for n, new in enumerate(measured):
        drawn = np.append(limits, np.inf)[np.searchsorted(-outlasting, -own * rng.random(len(rows)))]
        limit = side * np.where(sides == side, side * values, np.where(own > 0, drawn, limits[-1]))
        is_cut = new > limit if side > 0 else new <= limit
        found[n] = ecdf_at(places, np.where(is_cut, limit, new), side * is_cut)
    return found
