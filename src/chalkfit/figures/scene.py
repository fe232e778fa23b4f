"""What the ways of showing a fit have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from chalkfit.arrays import Floats, Ints
from chalkfit.figures.arrangement import Arrangement
from chalkfit.figures.canvas import BLUE, COLOURS, GREY, INK, MARKERS
from chalkfit.figures.labels import literal
from chalkfit.figures.points import draw_points, interval_entries, limit_entries
from chalkfit.figures.scales import Scale
from chalkfit.prediction.draws import ParameterDraws

# The legend's entries, and the caption.
Painted = tuple[dict[str, Any], str]

PREDICTION_ALPHA, CREDIBLE_ALPHA = 0.13, 0.38


@dataclass(frozen=True)
class Scene:
    """What a figure of a fit is drawn from. An axis whose `log_` is None is chosen to suit the data."""

    plan: Arrangement
    parameters: ParameterDraws
    mass: float  # that the bands hold
    log_x: bool | None = None
    log_y: bool | None = None

    @property
    def has_draws(self) -> bool:
        return len(self.parameters.values) > 0

    @property
    def has_fit(self) -> bool:
        return self.parameters.has_fit

    @property
    def centre_name(self) -> str:
        return self.parameters.centre_name

    @property
    def caveat(self) -> str:
        return self.parameters.caveat

    def band_name(self, kind: str) -> str:
        return self.parameters.band_name(kind, self.mass)

    def band_entry(self, kind: str, alpha: float, is_grouped: bool) -> dict[str, Any]:
        patch = Patch(color=INK if is_grouped else BLUE, alpha=alpha, linewidth=0)
        return {self.band_name(kind): patch} if self.has_draws else {}

    def data_entries(self, groups: Sequence[str] = ()) -> dict[str, Any]:
        names = groups or ["data" if self.plan.errors is None else "data ± error"]
        entries = {
            name: Line2D([], [], linestyle="", marker=style_of(n)[1], ms=5, color=style_of(n)[0] if groups else INK)
            for n, name in enumerate(names)
        }
        seen = self.plan.seen
        if seen.likelihood.ends and seen.sides.all() and not groups:  # No row has the mark of a measurement.
            entries = {}
        return entries | interval_entries(seen.is_between) | limit_entries(seen.sides[~seen.is_between])


def floors_of(plan: Arrangement) -> Floats:
    """The least that each row can be, on the scale of `plan.y`, if it lies between two limits. Otherwise -inf."""
    seen = plan.seen
    return (seen.floors + seen.distribution.is_discrete) / plan.divisor(plan.own_rows)


def extent_of(plan: Arrangement, is_log: bool) -> Floats:
    """What an axis must hold to show every row with its error bar or its interval."""
    floors = floors_of(plan)
    errors = 0 if plan.errors is None else plan.errors
    return np.concatenate([plan.y - errors, plan.y + errors, floors[floors > (0 if is_log else -np.inf)]])


def draw_rows(
    ax: Axes, plan: Arrangement, x: Floats, rows: Ints, colour: str, marker: str = "o", size: float = 1
) -> None:
    """These rows as measurements, limits or intervals. `x` has a place for every row."""
    errors = None if plan.errors is None else plan.errors[rows]
    draw_points(ax, x[rows], plan.y[rows], colour, marker, plan.seen.sides[rows], errors, size, floors_of(plan)[rows])


def caption_on_limits(plan: Arrangement) -> list[str]:
    seen = plan.seen
    sentences = ["Bars with ticks reach between the two limits of a row."] if seen.is_between.any() else []
    return sentences + (["Triangles are limits, not measurements."] if seen.sides[~seen.is_between].any() else [])


def style_of(group: int) -> tuple[str, str]:
    """A colour and a marker. No two of the first 36 groups have both the same."""
    return COLOURS[group % len(COLOURS)], MARKERS[(group + group // len(COLOURS)) % len(MARKERS)]


def covering(data: Floats, model: list[Floats], is_log: bool, reach: float = 0.6) -> Scale:
    """All the data, and as much of the model as lies within `reach` times their range of them."""
    scale = Scale.of(data, is_log)
    widest = scale.widened(reach)
    shown = [np.clip(values.ravel(), widest.low, widest.high) for values in model]
    return Scale.of(np.concatenate([[scale.low, scale.high], *shown]), is_log)


def above_zero(model: list[Floats], data: Floats, reach: float) -> list[Floats]:
    """What a log axis should cover of trajectories, which pass through every decade if they start from 0."""
    lowest = Scale.of(data, is_log=True).widened(reach).low
    return [np.maximum(values[values > 0], lowest) for values in model]


def departure(values: Floats, centre: Floats, is_log: bool) -> Floats:
    """From the centre: a ratio on a log axis, and otherwise a difference."""
    with np.errstate(all="ignore"):
        return values / centre if is_log else values - centre


def draw_residuals(
    scene: Scene, ax: Axes, x: Floats, centre: Floats, is_log: bool, is_grouped: bool, bands: list[Floats]
) -> None:
    """The x axis must be set. `bands` are departures that should be in view too."""
    plan = scene.plan
    no_departure = 1.0 if is_log else 0.0
    residuals = departure(plan.y, centre, is_log)
    errors = None if is_log else plan.errors
    ends = np.append(residuals if errors is None else [residuals - errors, residuals + errors], no_departure)
    floors = np.where(plan.seen.is_between, departure(floors_of(plan), centre, is_log), -np.inf)
    ends = np.append(ends, floors[floors > (0 if is_log else -np.inf)])
    covering(ends, bands, is_log, reach=10).apply(ax, "y", margin=0.1, ticks=4)
    ax.axhline(no_departure, color=GREY, linewidth=0.8, zorder=2.1)
    for n, rows in enumerate(plan.groups.values() if is_grouped else [np.arange(len(x))]):
        colour, marker = style_of(n) if is_grouped else (INK, "o")
        own = None if errors is None else errors[rows]
        draw_points(ax, x[rows], residuals[rows], colour, marker, plan.seen.sides[rows], own, floors=floors[rows])
    ax.set_ylabel("data / fit" if is_log else "data − fit")


def label_axes(main: Axes, below: Axes | None, x_title: str, y_title: str) -> None:
    main.set_ylabel(literal(y_title, width=40))
    (below or main).set_xlabel(literal(x_title, width=70))
