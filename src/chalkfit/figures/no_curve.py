"""Fits that no single curve shows: a few rows for each level, or several predictors."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from chalkfit.arrays import Floats, Ints
from chalkfit.errors import listing
from chalkfit.figures.arrangement import MOST_COLOURS, Arrangement, level_title
from chalkfit.figures.bands import bands_of, centre_of
from chalkfit.figures.canvas import BLUE, INK, SMALL, literal, percent
from chalkfit.figures.points import draw_points
from chalkfit.figures.scales import Scale
from chalkfit.figures.scene import (
    CREDIBLE_ALPHA,
    PREDICTION_ALPHA,
    Painted,
    Scene,
    covering,
    draw_residuals,
    label_axes,
    style_of,
)

_MOST_NAMED = 30
_MOST_PREDICTED_ROWS = 200
_MOST_PREDICTED_LEVELS = 500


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
    colours = [] if coloured is None else [level_title(plan.title(plan.grouping[coloured]), level) for level in shades]
    if len(names) > _MOST_NAMED:  # Too many to look up, so they show their spread instead.
        means = np.bincount(slots, [plan.y[rows].mean() for rows in plan.groups.values()]) / np.bincount(slots)
        places = np.argsort(np.argsort(means))
        names, slots = {name: places[n] for name, n in names.items()}, places[slots]
    width, title = 0.76 / len(shades), ", ".join(plan.title(plan.grouping[n]) for n in others)
    return _Slots(
        sorted(names, key=names.__getitem__),
        title + ", in order of their means" * (len(names) > _MOST_NAMED),
        colours,
        slots + (colour_of - (len(shades) - 1) / 2) * width,
        colour_of,
        width,
    )


def draw_levels(scene: Scene, main: Axes, below: Axes | None) -> Painted:
    plan, slots = scene.plan, _slots(scene.plan)
    is_log, is_binary = plan.y_is_log(scene.log_y), plan.seen.distribution.name == "Bernoulli"
    # Rows of one level that differ in their errors or trials have no prediction interval in common.
    predicts = plan.errors is None and not is_binary and not plan.held
    curve = plan.own_rows.on_rows(np.array([rows[0] for rows in plan.groups.values()]))
    predicts &= curve.size <= _MOST_PREDICTED_LEVELS
    bands = bands_of(plan, curve, scene.parameters, scene.level, predicts)
    x, shade = np.empty(len(plan.y)), np.empty(len(plan.y), int)
    for rows, place, n in zip(plan.groups.values(), slots.places, slots.colour_of, strict=True):
        x[rows], shade[rows] = place + slots.width * np.linspace(-0.4, 0.4, len(rows) + 2)[1:-1], n
    errors, count = 0 if plan.errors is None else plan.errors, len(slots.names)
    data = np.concatenate([plan.y - errors, plan.y + errors, [0, 1] if plan.is_share and not is_log else []])
    margin = max(0.6, (3 - count) / 2, count / 50)
    main.set_xlim(-margin, count - 1 + margin)
    covering(data, [bands.credible, bands.prediction], is_log, reach=3).apply(main, "y")
    for n in range(len(slots.colours) or 1):
        (colour, marker), own, rows = style_of(n), slots.colour_of == n, shade == n
        edges = (slots.places[own, None] + slots.width * np.array([-0.47, 0.47, np.nan])).ravel()
        for band, alpha in ((bands.prediction, PREDICTION_ALPHA), (bands.credible, CREDIBLE_ALPHA)):
            main.fill_between(edges, *band[:, own].repeat(3, axis=1), color=colour, alpha=alpha, linewidth=0)
        main.plot(edges, bands.centre[own].repeat(3), color=colour, linewidth=1.5, solid_capstyle="butt", zorder=2.4)
        bars = None if plan.errors is None else plan.errors[rows]
        draw_points(main, x[rows], plan.y[rows], colour if slots.colours else INK, marker, plan.seen.sides[rows], bars)
    if below:
        below.set_xlim(main.get_xlim())
        draw_residuals(scene, below, x, centre_of(plan, plan.own_rows, scene.parameters), is_log, False, [])

    named = range(0, count, -(-count // _MOST_NAMED)) if plan.grouping else range(0)
    levels = [literal(slots.names[n], 18, 1) for n in named]
    is_crowded = len(levels) * (max(map(len, levels), default=0) + 1) > 65
    (below or main).set_xticks(list(named), levels, rotation=90 * is_crowded, fontsize=SMALL)
    label_axes(main, below, slots.title, plan.y_title)
    entries, is_coloured = scene.data_entries(slots.colours), bool(slots.colours)
    if scene.has_fit:
        entries[scene.centre_name] = Line2D([], [], color=INK if is_coloured else BLUE)
    entries |= scene.band_entry("credible interval", CREDIBLE_ALPHA, is_coloured)
    entries |= scene.band_entry("prediction interval", PREDICTION_ALPHA, is_coloured) if predicts else {}
    caption = f"{plan.y_title}, with the model's {curve.centre}{' for each level' * (count > 1)}."
    if scene.has_draws:
        caption += f" The credible interval holds that with {percent(scene.level)} probability."
        caption += f" The prediction interval holds {percent(scene.level)} of new measurements." * predicts
    return entries, caption + scene.caveat


def draw_expected(scene: Scene, main: Axes, below: Axes | None) -> Painted:
    plan = scene.plan
    is_log, is_grouped = plan.y_is_log(scene.log_y), 1 < len(plan.groups) <= MOST_COLOURS
    x = centre_of(plan, plan.own_rows, scene.parameters)
    scale = Scale.of(np.append(x, plan.y), is_log)
    across = Scale.of(x, is_log)
    across.apply(main, "x")
    rows = np.argsort(x)[np.unique(np.linspace(0, len(x) - 1, _MOST_PREDICTED_ROWS).astype(int))]
    bands = bands_of(plan, plan.own_rows.on_rows(rows), scene.parameters, scene.level)
    covering(np.array([scale.low, scale.high]), [bands.prediction], is_log).apply(main, "y")
    main.vlines(x[rows], *bands.prediction, color=BLUE, alpha=2 * PREDICTION_ALPHA, linewidth=2, zorder=1)
    main.plot(across.spaced(2), across.spaced(2), color=BLUE, linewidth=1.5, zorder=2.4)
    for n, own in enumerate(plan.groups.values() if is_grouped else [np.arange(len(x))]):
        colour, marker = style_of(n) if is_grouped else (INK, "o")
        draw_points(main, x[own], plan.y[own], colour, marker, plan.seen.sides[own])
    if below:
        across.apply(below, "x")
        draw_residuals(scene, below, x, x, is_log, is_grouped, [])
    label_axes(main, below, f"fitted {plan.y_title}", plan.y_title)
    entries = scene.data_entries(list(plan.groups) * is_grouped) | {"data = fit": Line2D([], [], color=BLUE)}
    entries |= scene.band_entry("prediction interval", 2 * PREDICTION_ALPHA, False)
    assert plan.x
    caption = (
        f"{plan.y_title} against its fitted {plan.own_rows.centre}, since it depends on "
        f"{listing(map(plan.title, [plan.x, *plan.held]))} at once."
    )
    caption += f" Bars hold {percent(scene.level)} of new measurements on their rows." * scene.has_draws
    return entries, caption + " Residuals are below." * bool(below) + scene.caveat
