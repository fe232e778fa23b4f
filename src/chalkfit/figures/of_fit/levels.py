"""A response by the levels of a column: the rows of each side by side, over its intervals."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from chalkfit.arrays import Floats, Ints, combined
from chalkfit.figures.canvas import GREY, make_room, root_of
from chalkfit.figures.divisions import parts_by
from chalkfit.figures.labels import POINTS_AN_INCH, can_hold, inches_of, letters_in, tell_apart
from chalkfit.figures.of_fit.arrangement import Arrangement, is_binary
from chalkfit.figures.of_fit.bands import Bands, bands_of, centre_of
from chalkfit.figures.of_fit.contrast import shared_across
from chalkfit.figures.of_fit.marks import Marks, in_view
from chalkfit.figures.of_fit.measured import draw_data, draw_residuals, marks_of
from chalkfit.figures.of_fit.page import FigurePage
from chalkfit.figures.of_fit.replicates import covariates_of, explain_replicates, on_medians
from chalkfit.figures.of_fit.scene import CREDIBLE_ALPHA, PREDICTION_ALPHA, Painted, Scene, covering
from chalkfit.figures.scales import Scale
from chalkfit.rounding import percent

_MOST_NAMED = 30  # levels whose names fit along the axis
_MOST_PREDICTED_LEVELS = 500  # Past these, bars would be too thin to see, and would only cost time.
_FILLED = 0.76  # of the distance between levels
_LINES_OF_A_NAME, _LETTERS_UPRIGHT = 4, 20
_LINE_HEIGHT = 1.3 / POINTS_AN_INCH  # in inches, for each point of the text's size
_USUAL_DEPTH = 0.4  # of the names, in inches, for which a figure's height allows


class _Stretch(NamedTuple):
    """Some rows, and their part of the x axis."""

    rows: Ints
    middle: float
    width: float

    def divided(self, parts: Sequence[Ints]) -> list["_Stretch"]:
        width = self.width / len(parts)
        return [_Stretch(rows, self.middle + (n - (len(parts) - 1) / 2) * width, width) for n, rows in enumerate(parts)]


class _Boxes(NamedTuple):
    cells: list[_Stretch]
    bands: Bands
    colours: list[str]


def draw_levels(scene: Scene, page: FigurePage) -> Painted:
    """A cell holds the rows of one level and colour. Where that is several groups, they stand side by side in it."""
    plan, split = scene.plan, scene.split
    ranks, is_by_mean = _ranks(scene)
    x_title = ", ".join(map(plan.title, split.across.columns)) + (", in order of their means" if is_by_mean else "")
    painted = Painted(x_title, plan.y_title)
    levels = [parts_by(rows, ranks[split.across.of_row]) for _, rows in page.panels]
    cells = [_cells(scene, own) for own in levels]
    groups = [[cell.divided(parts_by(cell.rows, plan.group_of_row)) for cell in own] for own in cells]
    x, places = _places_of_rows(len(plan.y), groups)
    marks = marks_of(scene, x, places)

    single = [_own_boxes(scene, [cell[0] for cell in own if len(cell) == 1]) for own in groups]
    crowded = [
        [cell for cell, own in zip(*panel, strict=True) if len(own) > 1] for panel in zip(cells, groups, strict=True)
    ]
    typical = [_typical_boxes(scene, own) for own in crowded]
    boxes = [own for own in (*single, *typical) if own]
    shows_each = any(crowded) and (scene.choices.thin_curves or not any(typical))
    centre = centre_of(plan, plan.own_rows, scene.parameters) if shows_each or page.below else np.empty(0)
    y_scale = _y_scale(scene, marks, boxes, centre)
    page.apply(y_scale, "y")
    has_pairs = False
    for n, (ax, _) in enumerate(page.panels):
        shared = _name_levels(scene, page, page.below or ax, levels[n])
        ax.set_xlim((page.below or ax).get_xlim())
        for own in filter(None, (single[n], typical[n])):
            _draw_boxes(scene, ax, own)
        if crowded[n] and shows_each:
            has_pairs |= _draw_each(scene, ax, [group for cell in groups[n] if len(cell) > 1 for group in cell], centre)
    painted.x_title += f": {shared}" if shared else ""

    subject = plan.own_rows.centre + (" for each level" if len(split.across) > 1 else "")
    painted.sentences.append(f"{plan.y_title}, with the model's {subject}.")
    any_x = Scale(0, 1)
    draw_data(scene, page, marks, any_x, y_scale, painted)
    if page.below:
        rows = in_view(Marks.of_rows(plan, x), any_x, y_scale)
        draw_residuals(scene, page, rows, centre)
    if scene.has_fit and any(single):
        painted.entries[scene.parameters.centre_name] = scene.line_entry()
        painted.sentences += on_medians(plan)
    if scene.has_fit and any(crowded):
        explain_replicates(scene, painted, scene.line_entry(linewidth=0.9) if shows_each else None, any(typical))
    if has_pairs:
        painted.sentences.append("Grey lines join the values of one replicate.")
    _explain_boxes(scene, boxes, painted)
    return painted


def _ranks(scene: Scene) -> tuple[Ints, bool]:
    """The place of each level, and whether they are sorted. Too many to look up show their spread instead."""
    across = scene.split.across
    is_crowded = len(across) > _MOST_NAMED * len(scene.split.panels)
    if not is_crowded or scene.choices.order or scene.choices.x:
        return np.arange(len(across)), False
    means = np.bincount(across.of_row, scene.plan.y) / np.bincount(across.of_row)
    return np.argsort(np.argsort(means)), True


def _cells(scene: Scene, levels: list[Ints]) -> list[_Stretch]:
    colours = scene.split.colours.of_row
    return [
        cell for n, rows in enumerate(levels) for cell in _Stretch(rows, n, _FILLED).divided(parts_by(rows, colours))
    ]


def _places_of_rows(count: int, groups: list[list[list[_Stretch]]]) -> tuple[Floats, Floats]:
    """Each row's x, spread over its group's stretch, and the middle of its level."""
    x = np.empty(count)
    for group in (group for panel in groups for cell in panel for group in cell):
        x[group.rows] = group.middle + group.width * np.linspace(-0.4, 0.4, len(group.rows) + 2)[1:-1]
    return x, x.round()


def _own_boxes(scene: Scene, cells: list[_Stretch]) -> _Boxes | None:
    if not cells:
        return None
    plan = scene.plan
    if covariates_of(plan):
        curve = plan.curve_on_each([cell.rows for cell in cells])
    else:
        curve = plan.own_rows.on_rows(np.array([cell.rows[0] for cell in cells]))
    # Rows of one level that differ in their errors or trials have no prediction interval in common.
    are_alike = plan.errors is None and not plan.held
    predicts = are_alike and scene.shows(
        "prediction", not is_binary(plan.seen) and len(cells) <= _MOST_PREDICTED_LEVELS
    )
    return _Boxes(cells, bands_of(plan, curve, scene.parameters, scene.mass, predicts), _colours(scene, plan, cells))


def _typical_boxes(scene: Scene, cells: list[_Stretch]) -> _Boxes | None:
    if not (typical := scene.split.typical):
        return None
    if not (cells := [cell for cell in cells if np.ptp(typical.group_of_row[cell.rows]) == 0]):
        return None
    curve = typical.curve_on_each([cell.rows for cell in cells])
    return _Boxes(
        cells, bands_of(typical, curve, scene.parameters, scene.mass, predicts=False), _colours(scene, typical, cells)
    )


def _colours(scene: Scene, plan: Arrangement, cells: list[_Stretch]) -> list[str]:
    """A value that the model gives to several colours alike is black in each of them."""
    groups = list(plan.groups.values())
    return [scene.colour_of_model(groups[plan.group_of_row[cell.rows[0]]]) for cell in cells]


def _y_scale(scene: Scene, marks: Marks, boxes: list[_Boxes], dashes: Floats) -> Scale:
    is_log = scene.is_log_y
    shown = marks.extent(is_log)
    if scene.plan.is_share and not is_log:
        shown = np.append(shown, [0, 1])
    model = [dashes, *(part for _, bands, _ in boxes for part in (bands.centre, bands.prediction))]
    model += [bands.credible for _, bands, _ in boxes if scene.shows("credible")]
    return scene.limited(covering(shown, model, is_log, reach=3), "y")


def _draw_boxes(scene: Scene, ax: Axes, boxes: _Boxes) -> None:
    cells, bands, colours = boxes.cells, boxes.bands, np.array(boxes.colours)
    for colour in dict.fromkeys(colours):
        is_drawn = colours == colour
        edges = _edges(list(compress(cells, is_drawn)))
        shades = [
            (bands.prediction, PREDICTION_ALPHA),
            *([(bands.credible, CREDIBLE_ALPHA)] if scene.shows("credible") else []),
        ]
        for band, alpha in shades:
            ax.fill_between(edges, *band[:, is_drawn].repeat(3, axis=1), color=colour, alpha=alpha, linewidth=0)
        ax.plot(edges, bands.centre[is_drawn].repeat(3), color=colour, lw=1.5, solid_capstyle="butt", zorder=2.4)


def _edges(stretches: Sequence[_Stretch]) -> Floats:
    """Of each, both sides and a NaN that parts it from the next."""
    return np.concatenate([middle + width * np.array([-0.47, 0.47, np.nan]) for _, middle, width in stretches])


def _draw_each(scene: Scene, ax: Axes, groups: list[_Stretch], centre: Floats) -> bool:
    """A dash at each group's fitted value. Returns whether lines join those of one replicate at several levels."""
    split = scene.split
    firsts = np.array([group.rows[0] for group in groups])
    heights = np.array([centre[group.rows].mean() for group in groups])
    middles = np.array([group.middle for group in groups])
    colours = np.array(_colours(scene, scene.plan, groups))
    for colour in dict.fromkeys(colours):
        edges = _edges(list(compress(groups, colours == colour)))
        ax.plot(edges, heights[colours == colour].repeat(3), color=colour, lw=0.9, solid_capstyle="butt", zorder=2.35)
    if not (shared := shared_across(scene.plan, split.across.columns)):
        return False
    others = [name for name in scene.plan.grouping if name not in split.across.columns]
    same = scene.plan.divided(list(dict.fromkeys([*shared, *others]))).of_row
    series = parts_by(np.arange(len(groups)), combined(same, split.colours.of_row)[firsts])
    paired = [own for own in series if len(np.unique(middles[own].round())) == len(own) > 1]
    for own in paired:
        ax.plot(middles[own], heights[own], color=GREY, linewidth=0.5, alpha=0.6, zorder=1.5)
    return bool(paired)


def _name_levels(scene: Scene, page: FigurePage, ax: Axes, levels: list[Ints]) -> str:
    """Sets the x axis. Returns the words that all the names share, if they were dropped."""
    across, size = scene.split.across, page.text_size
    count = len(levels)
    margin = max(0.6, (2 - count) / 2 + 0.5, count / 50)
    ax.set_xlim(-margin, count - 1 + margin)
    room = page.size[0] / (count - 1 + 2 * margin)
    # Every panel shortens all the names, so that they agree.
    names = [", ".join(level) for level in across.levels]
    width = letters_in(room, size) - 1
    is_upright = not can_hold(names, width, _LINES_OF_A_NAME)
    lines = int(np.clip(room / (size * _LINE_HEIGHT), 1, _LINES_OF_A_NAME)) if is_upright else _LINES_OF_A_NAME
    labels, shared = tell_apart(names, _LETTERS_UPRIGHT if is_upright else width, lines)
    places = range(0, count, math.ceil(size * _LINE_HEIGHT / room) if is_upright else 1) if across.columns else []
    shown = [labels[across.of_row[levels[n][0]]] for n in places]
    ax.set_xticks(places, shown, rotation=90 if is_upright else 0, fontsize=size)
    if is_upright and ax.xaxis.get_tick_params().get("labelbottom", True):
        make_room(root_of(ax), (max(inches_of(label, size) for label in shown) - _USUAL_DEPTH) / page.across)
    return shared


def _explain_boxes(scene: Scene, boxes: list[_Boxes], painted: Painted) -> None:
    mass = percent(scene.mass)
    if boxes and scene.shows("credible"):
        scene.name_band(painted, "credible", "interval", CREDIBLE_ALPHA)
        painted.sentences.append(f"The credible interval holds the thick line with {mass} probability.")
    if any(np.isfinite(bands.prediction).any() for _, bands, _ in boxes):
        scene.name_band(painted, "prediction", "interval", PREDICTION_ALPHA)
        painted.sentences.append(f"The prediction interval holds {mass} of new measurements.")
