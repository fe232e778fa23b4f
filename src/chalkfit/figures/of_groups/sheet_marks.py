"""The rows and curves of all cells of a sheet, gathered so that each kind of mark is drawn once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.figures.canvas import BLUE, COLOURS, INK
from chalkfit.figures.groups_of_rows import style_of
from chalkfit.figures.labels import POINTS_AN_INCH, tell_apart
from chalkfit.figures.of_groups.board import Boxes
from chalkfit.figures.of_groups.rulers import Ruler
from chalkfit.figures.of_groups.sketches import AS_STEPS, CellTrace, Sketches
from chalkfit.figures.points import interval_entries, limit_entries

_MOST_AS_VECTORS = 3_000  # marks. More are drawn as an image, which keeps SVG and PDF files small and quick.
_SMALLEST_MARK, _LARGEST_MARK = 0.9, 3.6  # points
_CORNERS = ((0, 0), (1, 0), (1, 1), (0, 1))  # across and down
_NEAR_A_CORNER = 0.3  # of a cell's size
_INSIDE_THE_FRAME = 0.04  # inches. A mark on the frame could belong to either neighbour.
_OFF_SCALE: dict[str, Any] = {"marker": "*", "color": "black", "mew": 0}
_LETTERS_OF_AN_ENTRY = 36


class CellMarks:
    def __init__(self, sketches: Sketches) -> None:
        self.are_steps = sketches.view in AS_STEPS
        names = list(dict.fromkeys(trace.name for traces in sketches.traces.values() for trace in traces))
        # By the name of a curve, its colour and marker, if there are few enough to tell apart.
        self.styles = {name: style_of(n) for n, name in enumerate(names)} if 1 < len(names) <= len(COLOURS) else {}
        self.points: dict[tuple[str, str], list[Floats]] = defaultdict(list)  # by colour and marker
        self.bars: dict[str, list[Floats]] = defaultdict(list)  # by colour
        self.lines: dict[str, list[Floats]] = defaultdict(list)  # likewise
        self.off_scale: list[Floats] = []
        self.crowding: list[Floats] = []  # for each cell, at each corner
        self.rows: list[int] = []  # in each cell
        self.traces: list[CellTrace] = []

    def add(self, traces: Sequence[CellTrace], x_ruler: Ruler, y_ruler: Ruler, cell: int) -> None:
        """Places are kept as the number of the cell, and the shares of its width and height."""

        def placed(x: Floats, y: Floats) -> Floats:
            return np.column_stack([np.full(len(x), cell), x_ruler.share_of(x), 1 - y_ruler.share_of(y)])

        self.rows.append(sum(len(trace.x) for trace in traces))
        self.traces += traces
        self.crowding.append(np.zeros(len(_CORNERS)))
        for trace in traces:
            colour, marker = self.styles.get(trace.name, (INK, "o"))
            self.lines[colour if self.styles else BLUE].append(_cut_off(placed(*trace.line.T)))
            if self.are_steps:
                steps = placed(trace.x, trace.y)
                self.bars[colour].append(_cut_off(steps))
                self.crowding[-1] += _near_corners(steps)
                continue
            points = placed(trace.x, trace.y)
            self.crowding[-1] += _near_corners(_pinned(points))
            is_seen, is_between = _is_inside(points), np.isfinite(trace.floors)
            is_measured = is_seen & (trace.sides == 0)
            self.points[colour, marker].append(points[is_measured])
            for side, triangle in ((-1, "v"), (1, "^")):
                self.points[colour, triangle].append(points[is_seen & (trace.sides == side) & ~is_between])
            if is_between.any():
                self.bars[colour].append(_uprights(placed(trace.x, trace.floors), points, is_between & is_seen))
            if trace.errors is not None:
                lows, highs = (placed(trace.x, trace.y + sign * trace.errors) for sign in (-1, 1))
                self.bars[colour].append(_uprights(lows, highs, is_measured))
            if len(lost := points[~is_seen & ~np.isnan(points).any(axis=1)]):
                self.off_scale.append(_pinned(lost))

    @property
    def emptiest_corners(self) -> Ints:
        """For each cell. Of several, that which is emptiest on the whole page, so that badges line up."""
        own = np.array(self.crowding)
        on_the_page = own.sum(axis=0) / (own.sum() + 1)
        return np.array(_CORNERS)[(own + on_the_page).argmin(axis=1)]

    def draw(self, board: Axes, boxes: Boxes) -> None:
        def in_inches(places: Floats) -> Floats:
            return boxes.corners[places[:, 0].astype(int)] + places[:, 1:] * np.array([boxes.width, boxes.height])

        side = POINTS_AN_INCH * min(boxes.width, boxes.height)
        size = float(np.clip(0.3 * side / np.sqrt(np.median(self.rows) + 1), _SMALLEST_MARK, _LARGEST_MARK))
        width = float(np.interp(side, (18, 70), (0.55, 1.2)))
        is_image = sum(self.rows) > _MOST_AS_VECTORS
        for (colour, marker), parts in self.points.items():
            if len(points := in_inches(np.concatenate(parts))):
                is_limit = marker in "v^"
                look: dict[str, Any] = {"ms": size + 1.3, "mfc": "white", "mew": 0.5 * width} if is_limit else {}
                look = {"ms": size, "mew": 0, "alpha": 1 if is_limit else 0.7} | look
                board.plot(*points.T, ls="", marker=marker, color=colour, rasterized=is_image, gid="rows", **look)
        for colour, parts in self.bars.items():
            bars = LineCollection(list(map(in_inches, parts)), colors=colour, linewidths=0.7 * width, zorder=1.9)
            bars.set_rasterized(is_image)
            board.add_collection(bars, autolim=False)
        for colour, parts in self.lines.items():
            lines = [in_inches(part) for part in parts if len(part)]
            curves = LineCollection(lines, colors=colour, linewidths=width, zorder=3, gid="curves")
            board.add_collection(curves, autolim=False)
        if self.off_scale:
            lost = np.concatenate(self.off_scale)
            inward = _INSIDE_THE_FRAME * ((lost[:, 1:] == 0).astype(float) - (lost[:, 1:] == 1))
            board.plot(*(in_inches(lost) + inward).T, ls="", ms=size + 4, zorder=6, **_OFF_SCALE)

    def entries(self, centre_name: str) -> Mapping[str, Any]:
        """For the legend."""
        if not self.traces:
            return {}
        present = {trace.name for trace in self.traces}
        styles = {name: style for name, style in self.styles.items() if name in present}
        labels = tell_apart(list(styles), _LETTERS_OF_AN_ENTRY, lines=1, has_heading=False).texts
        look: dict[str, Any] = {"linewidth": 1} if self.are_steps else {"linestyle": "", "ms": 4}
        entries = {
            label: Line2D([], [], color=colour, marker="" if self.are_steps else marker, **look)
            for label, (colour, marker) in zip(labels or ["data"], styles.values() or [(INK, "o")], strict=True)
        }
        if any(len(trace.line) for trace in self.traces):
            entries[centre_name] = Line2D([], [], color=INK if styles else BLUE)
        sides = np.concatenate([trace.sides for trace in self.traces])
        is_between = np.concatenate([np.isfinite(trace.floors) for trace in self.traces])
        entries |= interval_entries(is_between) | limit_entries(sides[~is_between])
        if self.off_scale:
            entries["off the scale"] = Line2D([], [], ls="", ms=8, **_OFF_SCALE)
        return entries


def _is_inside(places: Floats) -> Bools:
    _, across, down = places.T
    return (across >= 0) & (across <= 1) & (down >= 0) & (down <= 1)


def _pinned(places: Floats) -> Floats:
    return np.column_stack([places[:, 0], places[:, 1:].clip(0, 1)])


def _near_corners(places: Floats) -> Floats:
    distances = np.abs(places[:, None, 1:] - np.array(_CORNERS)).max(axis=2)
    return (distances < _NEAR_A_CORNER).any(axis=0).astype(float)


def _cut_off(line: Floats) -> Floats:
    """Where it leaves its cell, it ends at the frame."""
    is_inside = _is_inside(line)
    if is_inside.all():
        return line
    is_beside = np.append(is_inside[1:], False) | np.append(False, is_inside[:-1])
    kept = _pinned(line)
    kept[~is_inside & ~is_beside, 1:] = np.nan
    return kept


def _uprights(lows: Floats, highs: Floats, which: Bools) -> Floats:
    """Bars as one line, with gaps."""
    gaps = lows * np.array([1, np.nan, np.nan])
    return np.stack([_pinned(lows), _pinned(highs), gaps], axis=1)[which].reshape(-1, 3)
