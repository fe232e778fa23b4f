"""The data in a fit's figure: their marks, their residuals, and what the legend and the caption say of them."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from chalkfit.arrays import Floats, combined
from chalkfit.errors import OptionError, listing
from chalkfit.figures.canvas import COLOURS, GREY, INK
from chalkfit.figures.of_fit.marks import Marks, in_view, left_out, means_of
from chalkfit.figures.of_fit.page import FigurePage
from chalkfit.figures.of_fit.scene import Painted, Scene, covering
from chalkfit.figures.points import MOST_MARKS, interval_entries, limit_entries
from chalkfit.figures.scales import Scale


def marks_of(scene: Scene, x: Floats, places: Floats | None = None) -> Marks:
    """The rows at these x, or their means. Replicates have one x or, if they are spread out, one of the `places`."""
    plan, split, points = scene.plan, scene.split, scene.choices.points
    rows = Marks.of_rows(plan, x)
    if points not in ("sd", "sem"):
        return rows
    conditions = plan.divided([name for name in plan.grouping if name not in split.pooled.columns])
    sets = combined(split.panels.of_row, split.colours.of_row, conditions.of_row, x if places is None else places)
    means = means_of(rows, sets, split.units.of_row if split.units.columns else rows.rows, points == "sem")
    assert means.counts is not None
    if not means.counts.any():
        raise OptionError(f"--points {points}: all the replicates include limits, and so have no mean. Leave it out.")
    if means.counts.max() < 2:
        raise OptionError(
            f"--points {points}: no two measurements share a curve and a place on the x axis, so there are no "
            "replicates to average. Leave it out."
        )
    return means


def draw_data(scene: Scene, page: FigurePage, marks: Marks, x: Scale, y: Scale, painted: Painted) -> None:
    """The axes must be set."""
    painted.colours = scene.lines_of_colours() if scene.is_coloured else {}
    if scene.choices.points == "none":
        return
    for n, entry in enumerate(painted.colours.values()):
        entry.set(marker=scene.style(n)[1], markersize=5)
        if len(painted.colours) <= len(COLOURS):
            entry.set(linestyle="")
    shown = in_view(marks, x, y)
    for ax, rows in page.panels:
        _draw_in_colours(scene, ax, shown.take(np.isin(shown.rows, rows)), page.weight)
    explain_marks(scene, shown, painted)
    if y.is_log and shown.errors is not None and (shown.y <= shown.errors).any():
        painted.sentences.append("Bars that reach zero run off the foot of the log axis.")
    for entry, note in left_out(marks, x, y).items():
        painted.notes.append(note)
        if entry:
            painted.entries[entry] = Line2D([], [], linestyle="")


def draw_residuals(scene: Scene, page: FigurePage, rows: Marks, centre: Floats, bands: Sequence[Floats] = ()) -> None:
    """The x axis must be set. `bands` are departures that should be in view too."""
    ax, is_log = page.below, scene.is_log_y
    assert ax
    no_departure = 1.0 if is_log else 0.0
    residuals = rows.from_centre(centre, is_log)
    ends = np.append(residuals.extent(is_log), no_departure)
    covering(ends, list(bands), is_log, reach=10).apply(ax, "y", margin=0.1, ticks=4 if page.size[1] > 2 else 3)
    ax.axhline(no_departure, color=GREY, linewidth=0.8, zorder=2.1)
    _draw_in_colours(scene, ax, residuals, page.weight)
    ax.set_ylabel("data / fit" if is_log else "data − fit")


def _draw_in_colours(scene: Scene, ax: Axes, marks: Marks, size: float) -> None:
    colours = scene.split.colours.of_row[marks.rows]
    for colour in np.unique(colours):
        marks.take(colours == colour).draw(ax, *scene.style_of_data(colour), size)


def explain_marks(scene: Scene, marks: Marks, painted: Painted) -> None:
    is_between = np.isfinite(marks.floors)
    limits = marks.sides[~is_between]
    if marks.counts is not None:
        spread = scene.choices.points.upper()
        painted.entries[f"mean ± {spread}"] = Line2D([], [], linestyle="", marker="o", ms=5, color=INK)
        painted.sentences += _on_means(scene, marks, spread)
    elif not scene.is_coloured and not marks.sides.all():
        name = "data" if marks.errors is None else "data ± error"
        painted.entries[name] = Line2D([], [], linestyle="", marker="o", ms=5, color=INK)
    painted.entries |= interval_entries(is_between) | limit_entries(limits)
    if is_between.any():
        painted.sentences.append("Bars with ticks reach between the two limits of a row.")
    if limits.any():
        painted.sentences.append("Triangles are limits, not measurements.")
    split = scene.split
    if np.bincount(combined(split.panels.of_row, split.colours.of_row)[marks.rows]).max(initial=0) > MOST_MARKS:
        painted.sentences.append(f"Shading shows the density of the {len(marks):,} rows.")


def _on_means(scene: Scene, marks: Marks, spread: str) -> list[str]:
    assert marks.counts is not None
    if not len(counts := marks.counts[marks.counts > 0]):
        return []
    sizes = " to ".join(f"{count:,}" for count in dict.fromkeys([counts.min(), counts.max()]))
    found = [f"Points are means ± {spread} (n = {sizes})."]
    if units := scene.split.units.headers:
        found.append(f"Each {listing(units)} counts once, with its own mean.")
    if len(counts) < len(marks):
        found.append("Replicates among which there is a limit have no mean, and are shown singly.")
    return found
