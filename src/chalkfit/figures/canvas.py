"""What all figures share. Nothing here touches pyplot or rcParams, so figures can be made on any thread.

Throughout this folder, sizes, margins, opacities and the lengths of labels are matters of looks, and were set by eye.
"""

import functools
import io
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from chalkfit.figures.labels import literal
from chalkfit.results import Result

# From Okabe and Ito's palette for colour-blind readers. Groups differ in their markers as well.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
INK, GREY = "#222222", "#8a8a8a"
COLOURS = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY)
MARKERS = ("o", "s", "D", "P", "X", "*")  # Triangles are kept for limits.

WIDTH = 6.0  # inches
SMALL = 9.0  # points
ROUND_STEPS = (1, 2, 5, 10)  # between ticks
PANEL_LETTERS = 24  # fit across one of three panels
_LEGEND_LETTERS_AN_INCH = 14.5
_HANDLE_LETTERS = 6  # the room that an entry's mark and its gaps take
_DOTS_PER_INCH = 200
_SCREEN_DOTS_PER_INCH = 100  # Jupyter shows the image at this size, which keeps it sharp on a dense screen.
_LONGEST_SIDE = 2400  # dots
_WIDER_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Arial Unicode MS")

Format = Literal["svg", "png", "pdf"]


class Plot(Figure):
    """A Matplotlib figure that has a caption, and that Jupyter shows without pyplot."""

    caption = ""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        file = io.BytesIO()
        self.savefig(file, format="png", dpi=_DOTS_PER_INCH)
        return file.getvalue(), {"width": round(self.get_figwidth() * _SCREEN_DOTS_PER_INCH)}


def new_plot(height: float, width: float = WIDTH, is_laid_out: bool = False) -> Plot:
    """In inches. With `is_laid_out` the caller places the axes, and Matplotlib moves nothing."""
    plot = Plot(figsize=(width, height), facecolor="white", layout="constrained")
    if is_laid_out:
        plot.set_layout_engine("none")
    return plot


def one_panel(ax: Axes | None, height: float = 3.8, width: float = WIDTH) -> Axes:
    return ax or tidy(new_plot(height, width).add_subplot())


def panels(count: int, most_across: int = 3, height: float = 1.7) -> tuple[Plot, list[Axes]]:
    down = math.ceil(count / most_across)
    across = math.ceil(count / down)
    plot = new_plot(height=0.4 + height * down) if count > 1 else new_plot(height=2.4, width=4.5)
    cells = plot.add_gridspec(down, across, wspace=0.07, hspace=0.05)
    return plot, [tidy(plot.add_subplot(cells[divmod(n, across)]), ticks=4) for n in range(count)]


def tidy(ax: Axes, ticks: int | None = None) -> Axes:
    """Gives the axes the look that all figures share."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=SMALL, length=3)
    if ticks:
        ax.locator_params(nbins=ticks, steps=ROUND_STEPS)
    return ax


def with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit and f"({unit})" not in name and f"[{unit}]" not in name else name


def add_legend(ax: Axes, entries: Mapping[str, Any], is_own: bool = True, title: str | None = None) -> None:
    """Above the panels of our own figure, where it hides nothing; inside axes that were given."""
    if not entries:
        return
    handles = list(entries.values())
    labels = [literal(label, width=44, lines=1) for label in entries]
    style: dict[str, Any] = {"frameon": False, "fontsize": SMALL, "handlelength": 1.5, "columnspacing": 1.3}
    style |= {"title": title and literal(title, lines=1), "title_fontsize": SMALL}
    if not is_own:
        ax.legend(handles, labels, **style)
        return
    figure = root_of(ax)
    across = _legend_columns(labels, room=figure.get_figwidth() * _LEGEND_LETTERS_AN_INCH)
    figure.legend(handles, labels, loc="outside upper center", ncols=across, **style)


def _legend_columns(labels: Sequence[str], room: float) -> int:
    """For as few rows as fit into `room` letters, filled evenly."""
    widths = [len(label) + _HANDLE_LETTERS for label in labels]
    if sum(widths) + len(labels) < room:
        return len(labels)
    most_across = max(1, int(room / max(widths)))
    rows = math.ceil(len(labels) / most_across)
    return math.ceil(len(labels) / rows)


def root_of(ax: Axes) -> Figure:
    figure = ax.get_figure(root=True)
    assert figure
    return figure


def finish(ax: Axes, caption: str, result: Result | None = None, is_own: bool = True) -> Figure:
    """A figure travels without its report, so one of a failed fit says so itself."""
    figure = root_of(ax)
    if result and result.status == "fail":
        warning = literal(result.verdict, width=80)
        if is_own:
            figure.supxlabel(warning, color=VERMILION, fontsize=SMALL)
        else:
            ax.set_title(warning, color=VERMILION, fontsize=SMALL, loc="right")
    if is_own and isinstance(figure, Plot):
        figure.caption = caption
        if fonts := _wider_fonts():
            for text in figure.findobj(Text):
                text.set_fontfamily([*rcParams["font.family"], *fonts])
    return figure


@functools.cache
def _wider_fonts() -> list[str]:
    """Installed fonts for the scripts that Matplotlib's own lacks."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return [name for name in _WIDER_FONTS if name in installed]


def render(figure: Figure, formats: Sequence[Format] = ("svg",)) -> dict[str, bytes]:
    """The figure as a file of each format. It is laid out once, and the same figure gives the same bytes.

    Args:
        figure: Any Matplotlib figure.
        formats: Any of "svg", "png" and "pdf".

    Returns:
        The bytes of each file, under its format.
    """
    engine = figure.get_layout_engine()
    files: dict[str, bytes] = {}
    dots = min(_DOTS_PER_INCH, _LONGEST_SIDE / max(figure.get_size_inches()))
    undated: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
    try:
        if engine:
            engine.execute(figure)
        figure.set_layout_engine(None)
        for kind in formats:
            file = io.BytesIO()
            figure.savefig(file, format=kind, dpi=dots, metadata=undated[kind])
            files[kind] = _shortened(_with_plain_ids(file.getvalue())) if kind == "svg" else file.getvalue()
    finally:
        figure.set_layout_engine(engine)
    return files


def _with_plain_ids(svg: bytes) -> bytes:
    """Matplotlib salts its ids at random, unless a global setting says otherwise."""
    ids: dict[bytes, bytes] = {}
    return re.sub(
        rb'(id="|"#|url\(#)((?:[mph]|image|C[0-9a-f]+_[0-9a-f]+_|Im_image)[0-9a-f]{10})\b',
        lambda found: found[1] + ids.setdefault(found[2], b"i%d" % len(ids)),
        svg,
    )


def _shortened(svg: bytes) -> bytes:
    """Paths to a hundredth of a point, which takes a third off the file."""
    return re.sub(rb' d="[^"]*"', lambda path: re.sub(rb"(?<=\.\d\d)\d+|\n", b"", path[0]), svg)
