"""Fits that no single curve shows: a few rows for each level, or several predictors."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from chalkfit.errors import listing
from chalkfit.figures.arrangement import MOST_COLOURS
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


def draw_levels(scene: Scene, main: Axes, below: Axes | None) -> Painted:
    plan, count = scene.plan, len(scene.plan.groups)
    is_log, is_binary = plan.y_is_log(scene.log_y), plan.seen.distribution.name == "Bernoulli"
    # Rows of one level that differ in their errors or trials are stood for by the first.
    predicts = plan.errors is None and not is_binary and not plan.held
    curve = plan.own_rows.on_rows(np.array([rows[0] for rows in plan.groups.values()]))
    bands = bands_of(plan, curve, scene.sample, scene.level, predicts)
    x = np.empty(len(plan.y))
    for n, rows in enumerate(plan.groups.values()):
        x[rows] = n + (np.linspace(-0.25, 0.25, len(rows) + 2)[1:-1])
    errors = 0 if plan.errors is None else plan.errors
    data = np.concatenate([plan.y - errors, plan.y + errors, [0, 1] if plan.is_share and not is_log else []])
    margin = max(0.6, (4 - count) / 2)
    main.set_xlim(-margin, count - 1 + margin)
    covering(data, [bands.credible, bands.prediction], is_log, reach=3).apply(main, "y")
    edges = (np.arange(count)[:, None] + [-0.35, 0.35, np.nan]).ravel()
    for (low, high), alpha in ((bands.prediction, PREDICTION_ALPHA), (bands.credible, CREDIBLE_ALPHA)):
        main.fill_between(edges, low.repeat(3), high.repeat(3), color=BLUE, alpha=alpha, linewidth=0)
    main.plot(edges, bands.centre.repeat(3), color=BLUE, linewidth=1.5)
    draw_points(main, x, plan.y, INK, "o", plan.seen.sides, plan.errors)
    if below:
        below.set_xlim(main.get_xlim())
        draw_residuals(scene, below, x, centre_of(plan, plan.own_rows, scene.sample), is_log, False, [])

    named = range(0, count, -(-count // _MOST_NAMED))
    levels = [literal(plan.levels[n], 18, 1) for n in named]
    is_crowded = len(levels) * (max(map(len, levels)) + 1) > 65
    (below or main).set_xticks(list(named), levels, rotation=90 * is_crowded, fontsize=SMALL)
    label_axes(main, below, ", ".join(map(plan.title, plan.grouping)), plan.y_title)
    entries = scene.data_entries(False) | ({scene.centre_name: Line2D([], [], color=BLUE)} if scene.has_fit else {})
    entries |= scene.band_entry("credible interval", CREDIBLE_ALPHA, False)
    entries |= scene.band_entry("prediction interval", PREDICTION_ALPHA, False) if predicts else {}
    caption = f"{plan.y_title}, with the model's {curve.centre}{' for each level' * (count > 1)}."
    if scene.has_draws:
        caption += f" The credible interval holds that with {percent(scene.level)} probability."
        caption += f" The prediction interval holds {percent(scene.level)} of new measurements." * predicts
    return entries, caption + scene.caveat


def draw_expected(scene: Scene, main: Axes, below: Axes | None) -> Painted:
    plan = scene.plan
    is_log, is_grouped = plan.y_is_log(scene.log_y), 1 < len(plan.groups) <= MOST_COLOURS
    x = centre_of(plan, plan.own_rows, scene.sample)
    scale = Scale.of(np.append(x, plan.y), is_log)
    across = Scale.of(x, is_log)
    across.apply(main, "x")
    rows = np.argsort(x)[np.unique(np.linspace(0, len(x) - 1, _MOST_PREDICTED_ROWS).astype(int))]
    bands = bands_of(plan, plan.own_rows.on_rows(rows), scene.sample, scene.level)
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
    entries = scene.data_entries(is_grouped) | {"data = fit": Line2D([], [], color=BLUE)}
    entries |= scene.band_entry("prediction interval", 2 * PREDICTION_ALPHA, False)
    assert plan.x
    caption = (
        f"{plan.y_title} against its fitted {plan.own_rows.centre}, since it depends on "
        f"{listing(map(plan.title, [plan.x, *plan.held]))} at once."
    )
    caption += f" Bars hold {percent(scene.level)} of new measurements on their rows." * scene.has_draws
    return entries, caption + " Residuals are below." * bool(below) + scene.caveat
