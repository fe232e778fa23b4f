"""Fits that no single curve shows: a few rows for each level, or several predictors."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.errors import listing
from chalkfit.figures.arrangement import MOST_COLOURS, Arrangement, is_binary, level_titles
from chalkfit.figures.bands import Bands, bands_of, centre_of
from chalkfit.figures.canvas import BLUE, INK, SMALL
from chalkfit.figures.labels import literal
from chalkfit.figures.points import draw_points
from chalkfit.figures.scales import Scale
from chalkfit.figures.scene import (
    CREDIBLE_ALPHA,
    PREDICTION_ALPHA,
    Painted,
    Scene,
    covering,
    draw_residuals,
    draw_rows,
    extent_of,
    floors_of,
    label_axes,
    style_of,
)
from chalkfit.rounding import percent

_MOST_NAMED = 30  # levels whose names fit along the axis
_MOST_LETTERS_ACROSS = 65  # Names that take more are turned upright.
# Past these, bars would be too thin to see, and would only cost time.
_MOST_PREDICTED_ROWS = 200
_MOST_PREDICTED_LEVELS = 500
_FILLED = 0.76  # of the distance between levels


class _Slots(NamedTuple):
    """Where groups stand. Of several columns, one with few levels gets colours, side by side within the others."""

    names: list[str]  # along the axis
    title: str
    colours: list[str]  # the levels that have one
    places: Floats  # of each group
    colour_of: Ints  # likewise
    width: float


def _slots(plan: Arrangement) -> _Slots:
    keys = plan.levels
    counts = {n: len({key[n] for key in keys}) for n in range(len(plan.grouping))}
    few = [n for n, count in counts.items() if 1 < count <= MOST_COLOURS and len(counts) > 1]
    coloured = min(few, key=counts.__getitem__, default=None)
    others = [n for n in counts if n != coloured]
    names: dict[str, int] = {}
    shades: dict[str, int] = {}
    slots = np.array([names.setdefault(", ".join(key[n] for n in others), len(names)) for key in keys])
    colour_of = np.array([shades.setdefault("" if coloured is None else key[coloured], len(shades)) for key in keys])
    colours = [] if coloured is None else level_titles(plan.title(plan.grouping[coloured]), list(shades))
    title = ", ".join(plan.title(plan.grouping[n]) for n in others)
    if len(names) > _MOST_NAMED:  # Too many to look up, so they show their spread instead.
        means = np.bincount(slots, [plan.y[rows].mean() for rows in plan.groups.values()]) / np.bincount(slots)
        ranks = np.argsort(np.argsort(means))
        names = {name: ranks[n] for name, n in names.items()}
        slots = ranks[slots]
        title += ", in order of their means"
    width = _FILLED / len(shades)
    places = slots + (colour_of - (len(shades) - 1) / 2) * width
    return _Slots(sorted(names, key=names.__getitem__), title, colours, places, colour_of, width)


def draw_levels(scene: Scene, main: Axes, below: Axes | None) -> Painted:
    """The rows of each level side by side, over its intervals."""
    plan = scene.plan
    slots = _slots(plan)
    is_log = plan.y_is_log(scene.log_y)
    curve = plan.own_rows.on_rows(np.array([rows[0] for rows in plan.groups.values()]))
    # Rows of one level that differ in their errors or trials have no prediction interval in common.
    are_alike = plan.errors is None and not plan.held
    predicts = are_alike and not is_binary(plan.seen) and curve.size <= _MOST_PREDICTED_LEVELS
    bands = bands_of(plan, curve, scene.parameters, scene.mass, predicts)
    x, colour_of_row = _places_of_rows(plan, slots)

    count = len(slots.names)
    margin = max(0.6, (3 - count) / 2, count / 50)  # The axis has room for three levels at least.
    main.set_xlim(-margin, count - 1 + margin)
    shown = extent_of(plan, is_log)
    if plan.is_share and not is_log:
        shown = np.append(shown, [0, 1])
    covering(shown, [bands.credible, bands.prediction], is_log, reach=3).apply(main, "y")
    for n in range(len(slots.colours) or 1):
        colour, marker = style_of(n)
        _draw_boxes(main, slots, bands, slots.colour_of == n, colour)
        draw_rows(main, plan, x, np.flatnonzero(colour_of_row == n), colour if slots.colours else INK, marker)
    if below:
        below.set_xlim(main.get_xlim())
        draw_residuals(scene, below, x, centre_of(plan, plan.own_rows, scene.parameters), is_log, False, [])
    _name_levels(below or main, slots.names if plan.grouping else [])
    label_axes(main, below, slots.title, plan.y_title)
    return _entries_of_levels(scene, slots, predicts), _caption_of_levels(scene, curve.centre, count, predicts)


def _places_of_rows(plan: Arrangement, slots: _Slots) -> tuple[Floats, Ints]:
    """Each row's x, spread over its group's slot, and the number of its colour."""
    x = np.empty(len(plan.y))
    colours = np.empty(len(plan.y), int)
    for rows, place, colour in zip(plan.groups.values(), slots.places, slots.colour_of, strict=True):
        x[rows] = place + slots.width * np.linspace(-0.4, 0.4, len(rows) + 2)[1:-1]
        colours[rows] = colour
    return x, colours


def _draw_boxes(ax: Axes, slots: _Slots, bands: Bands, is_drawn: Bools, colour: str) -> None:
    # Each box has two sides, and a NaN that parts it from the next.
    sides = np.array([-0.47, 0.47, np.nan])
    edges = (slots.places[is_drawn, None] + slots.width * sides).ravel()
    for band, alpha in ((bands.prediction, PREDICTION_ALPHA), (bands.credible, CREDIBLE_ALPHA)):
        ax.fill_between(edges, *band[:, is_drawn].repeat(len(sides), axis=1), color=colour, alpha=alpha, linewidth=0)
    centres = bands.centre[is_drawn].repeat(len(sides))
    ax.plot(edges, centres, color=colour, linewidth=1.5, solid_capstyle="butt", zorder=2.4)


def _name_levels(ax: Axes, names: list[str]) -> None:
    stride = max(1, math.ceil(len(names) / _MOST_NAMED))
    places = list(range(0, len(names), stride))
    labels = [literal(names[n], width=18, lines=1) for n in places]
    longest = max(map(len, labels), default=0)
    is_crowded = len(labels) * (longest + 1) > _MOST_LETTERS_ACROSS
    ax.set_xticks(places, labels, rotation=90 if is_crowded else 0, fontsize=SMALL)


def _entries_of_levels(scene: Scene, slots: _Slots, predicts: bool) -> dict[str, Any]:
    is_coloured = bool(slots.colours)
    entries = scene.data_entries(slots.colours)
    if scene.has_fit:
        entries[scene.centre_name] = Line2D([], [], color=INK if is_coloured else BLUE)
    entries |= scene.band_entry("credible interval", CREDIBLE_ALPHA, is_coloured)
    if predicts:
        entries |= scene.band_entry("prediction interval", PREDICTION_ALPHA, is_coloured)
    return entries


def _caption_of_levels(scene: Scene, centre: str, count: int, predicts: bool) -> str:
    subject = f"{centre} for each level" if count > 1 else centre
    caption = f"{scene.plan.y_title}, with the model's {subject}."
    if scene.has_draws:
        caption += f" The credible interval holds that with {percent(scene.mass)} probability."
        if predicts:
            caption += f" The prediction interval holds {percent(scene.mass)} of new measurements."
    return caption + scene.caveat


def draw_expected(scene: Scene, main: Axes, below: Axes | None) -> Painted:
    """Measured against fitted values."""
    plan = scene.plan
    is_log = plan.y_is_log(scene.log_y)
    is_grouped = 1 < len(plan.groups) <= MOST_COLOURS
    x = centre_of(plan, plan.own_rows, scene.parameters)
    floors = floors_of(plan)
    scale = Scale.of(np.concatenate([x, plan.y, floors[floors > (0 if is_log else -np.inf)]]), is_log)
    across = Scale.of(x, is_log)
    across.apply(main, "x")
    evenly_spread = np.unique(np.linspace(0, len(x) - 1, _MOST_PREDICTED_ROWS).astype(int))
    rows = np.argsort(x)[evenly_spread]
    bands = bands_of(plan, plan.own_rows.on_rows(rows), scene.parameters, scene.mass)
    covering(np.array([scale.low, scale.high]), [bands.prediction], is_log).apply(main, "y")
    main.vlines(x[rows], *bands.prediction, color=BLUE, alpha=2 * PREDICTION_ALPHA, linewidth=2, zorder=1)
    main.plot(across.spaced(2), across.spaced(2), color=BLUE, linewidth=1.5, zorder=2.4)
    for n, own in enumerate(plan.groups.values() if is_grouped else [np.arange(len(x))]):
        colour, marker = style_of(n) if is_grouped else (INK, "o")
        draw_points(main, x[own], plan.y[own], colour, marker, plan.seen.sides[own], floors=floors[own])
    if below:
        across.apply(below, "x")
        draw_residuals(scene, below, x, x, is_log, is_grouped, [])
    label_axes(main, below, f"fitted {plan.y_title}", plan.y_title)
    entries = scene.data_entries(list(plan.groups) if is_grouped else [])
    entries["data = fit"] = Line2D([], [], color=BLUE)
    entries |= scene.band_entry("prediction interval", 2 * PREDICTION_ALPHA, False)
    assert plan.x
    caption = (
        f"{plan.y_title} against its fitted {plan.own_rows.centre}, since it depends on "
        f"{listing(map(plan.title, [plan.x, *plan.held]))} at once."
    )
    if scene.has_draws:
        caption += f" Bars hold {percent(scene.mass)} of new measurements on their rows."
    if below:
        caption += " Residuals are below."
    return entries, caption + scene.caveat
