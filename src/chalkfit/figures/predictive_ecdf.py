"""For a response with no x: its ECDF against those of data sets that the model makes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from chalkfit.arrays import Floats, Ints
from chalkfit.binding.leaves import data
from chalkfit.expressions import exp
from chalkfit.figures.bands import median_of, shown_band
from chalkfit.figures.canvas import BLUE, GREY, INK, percent
from chalkfit.figures.ecdfs import ecdf_at, kaplan_meier, steps_of
from chalkfit.figures.points import limit_entries
from chalkfit.figures.scales import Scale
from chalkfit.figures.scene import Painted, Scene, label_axes, style_of

_BAND_ALPHA = 0.25
_PLACES = 150
_MOST_SIMULATED_ROWS = 5_000


def draw_predictive_ecdf(scene: Scene, main: Axes, below: Axes | None) -> Painted:
    plan, rng = scene.plan, np.random.default_rng(0)
    values, sides, is_grouped = plan.y, plan.seen.sides, len(plan.groups) > 1
    is_log = plan.y_is_log(None) if scene.log_x is None else scene.log_x
    scale = plan.x_scale(values, plan.y_title, is_log)
    scale.apply(main, "x")
    Scale(0, 1).apply(main, "y", 0.03)
    entries: dict[str, Any] = {}
    reach, is_thinned = [1e-3], False
    for n, (name, rows) in enumerate(plan.groups.items()):
        is_simulated = bool(plan.held or sides[rows].any())
        if is_simulated and len(rows) > _MOST_SIMULATED_ROWS:
            rows, is_thinned = rng.choice(rows, _MOST_SIMULATED_ROWS, replace=False), True
        colour, ink = (style_of(n)[0],) * 2 if is_grouped else (BLUE, INK)
        places = _places(scale, values[rows], plan.seen.distribution.is_discrete)
        centre, low, high = _prediction(scene, rows, places, is_simulated, rng)
        x = np.union1d(steps_of(values[rows]), places)
        if plan.seen.distribution.is_discrete:
            centre, low, high = (part[np.searchsorted(places, x, side="right") - 1] for part in (centre, low, high))
        else:
            centre, low, high = (np.interp(x, places, part) for part in (centre, low, high))
        step: Any = "post" if plan.seen.distribution.is_discrete else None
        shares = ecdf_at(x, values[rows], sides[rows])
        for ax, base in ((main, 0), (below, centre)):
            if ax:
                ax.fill_between(x, low - base, high - base, step=step, color=colour, alpha=_BAND_ALPHA, linewidth=0)
                (line,) = ax.step(x, shares - base, where="post", color=ink, linewidth=1.2, zorder=2.3)
        main.plot(x, centre, color=colour, linewidth=1, linestyle="--", drawstyle="steps-post" if step else "default")
        for side, marker in ((-1, "<"), (1, ">")):
            if len(limits := steps_of(values[rows][sides[rows] == side])):
                heights = ecdf_at(limits, values[rows], sides[rows])
                main.plot(limits, heights, linestyle="", marker=marker, ms=5, color=ink, mfc="white", zorder=2.4)
        entries[name if is_grouped else "data"] = line
        reach += [np.nanmax(np.abs(part - centre), initial=0) for part in (shares, low, high)]
    if below:
        scale.apply(below, "x")
        Scale(-max(reach), max(reach)).apply(below, "y", ticks=4)
        below.axhline(0, color=GREY, linewidth=0.8)
        below.set_ylabel("data − fit")
    if plan.seen.distribution.is_discrete and not is_log:
        main.locator_params("x", integer=True)
    label_axes(main, below, plan.y_title, "ECDF")
    entries |= limit_entries(sides, is_sideways=True)
    if scene.has_fit:
        entries["model"] = Line2D([], [], color=INK if is_grouped else BLUE, linewidth=1, linestyle="--")
    entries |= scene.band_entry("prediction band", _BAND_ALPHA, is_grouped)
    caption = f"The share of rows at or below each value of {plan.y_title} (the ECDF)."
    if scene.has_draws:
        caption += (
            f" At each value the band holds {percent(scene.level)} of the ECDFs of data sets simulated from the fit."
        )
    caption += " Triangles are limits, which the Kaplan–Meier estimate allows for." * bool(sides.any())
    caption += f" A random {_MOST_SIMULATED_ROWS:,} rows stand for a larger group." * is_thinned
    caption += " Below is the difference from the model, which shows a misfit best." * bool(below)
    return entries, caption + scene.caveat


def _places(scale: Scale, values: Floats, is_discrete: bool) -> Floats:
    places = np.union1d(scale.spaced(_PLACES // 2), np.quantile(values, np.linspace(0, 1, _PLACES // 2)))
    if not is_discrete:
        return places
    return np.union1d(np.floor(places), steps_of(values))


def _prediction(scene: Scene, rows: Ints, places: Floats, is_simulated: bool, rng: np.random.Generator) -> Floats:
    """The centre and the ends of the band."""
    plan, parameters = scene.plan, scene.parameters
    if not scene.has_fit:
        return np.full((3, len(places)), np.nan)
    draws = parameters.values if scene.has_draws or parameters.mode is None else parameters.mode.repeat(200, axis=0)
    if is_simulated:
        shares = _simulated(scene, rows, places, draws[: np.clip(1_000_000 // len(rows), 200, 500)], rng)
    if plan.held:
        centre = median_of(shares)
    else:
        curve = plan.own_rows.on_rows(rows[:1].repeat(len(places)))
        chances = curve.value(exp(curve.distribution.log_cdf(data("place", places))), draws[:250])
        chances = np.clip(chances[np.isfinite(chances).all(axis=1)], 0, 1)
        centre = median_of(chances)
    if not is_simulated:
        # The rows are alike, so the count below each place is Binomial, and a million rows cost no more than ten.
        shares = rng.binomial(len(rows), np.tile(chances, (12, 1))) / len(rows)
    ends = shown_band(shares if scene.has_draws else shares[:0], scene.level, is_count=True)[1:]
    return np.vstack([centre, ends])


def _simulated(scene: Scene, rows: Ints, places: Floats, draws: Floats, rng: np.random.Generator) -> Floats:
    """The ECDFs of new data sets. Rows that were cut short on one side are cut short in those too."""
    values, sides = scene.plan.y[rows], scene.plan.seen.sides[rows]
    measured = scene.plan.own_rows.on_rows(rows).measurements(draws, rng)
    measured = measured[~np.isnan(measured).any(axis=1)]
    if not sides.any():
        return np.array([ecdf_at(places, new) for new in measured]).reshape(-1, len(places))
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
