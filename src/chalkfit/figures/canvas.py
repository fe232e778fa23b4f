"""What all figures share. None uses pyplot, so figures can be made on any thread.

Throughout this folder, sizes, margins, opacities and the lengths of labels are matters of looks, and were set by eye.
"""

import functools
import io
import math
from pathlib import Path
from typing import Any

from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from chalkfit.figures.labels import letters_in, literal
from chalkfit.figures.rendering import DOTS_PER_INCH, editable_text
from chalkfit.results import Result

# From Okabe and Ito's palette for colour-blind readers. Groups differ in their markers as well.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
INK, GREY = "#222222", "#8a8a8a"
COLOURS = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY)
MARKERS = ("o", "s", "D", "P", "X", "*")  # Triangles are kept for limits.

WIDTH = 6.0  # inches
SMALL = 9.0  # points
GAP = 0.1  # inches, between a label and its neighbour or the edge
ROUND_STEPS = (1, 2, 5, 10)  # between ticks
PANEL_LETTERS = 24  # fit across one of three panels
_SCREEN_DOTS_PER_INCH = 100  # Jupyter shows the image at this size, which keeps it sharp on a dense screen.
_WIDER_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Arial Unicode MS")


class Plot(Figure):
    """A Matplotlib figure that has a caption, whose text stays editable, and that Jupyter shows without pyplot."""

    caption = ""
    notes: tuple[str, ...] = ()  # the caption's sentences on data that are not shown
    files: tuple[Path, ...] = ()  # that `chalkfit.plot` has written
    text_size = SMALL  # of ticks and legends, in points
    may_grow = True  # whether its height is ours to choose

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with editable_text():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        file = io.BytesIO()
        self.savefig(file, format="png", dpi=DOTS_PER_INCH)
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
    ax.tick_params(labelsize=text_size_of(ax), length=3)
    for axis in (ax.xaxis, ax.yaxis):
        axis.offsetText.set_fontsize(text_size_of(ax))
        axis.label.set_fontsize(text_size_of(ax) + 1)
    if ticks:
        ax.locator_params(nbins=ticks, steps=ROUND_STEPS)
    return ax


def text_size_of(ax: Axes) -> float:
    figure = root_of(ax)
    return figure.text_size if isinstance(figure, Plot) else SMALL


def make_room(figure: Figure, inches: float) -> None:
    """For text that takes more lines than usual."""
    if isinstance(figure, Plot) and figure.may_grow and inches > 0:
        figure.set_figheight(figure.get_figheight() + inches)


def root_of(ax: Axes) -> Figure:
    figure = ax.get_figure(root=True)
    assert figure
    return figure


def finish(ax: Axes, caption: str, result: Result | None = None, is_own: bool = True, font: str = "") -> Figure:
    """A figure travels without its report, so one of a failed fit says so itself."""
    figure, size = root_of(ax), text_size_of(ax)
    if result and result.status == "fail":
        room = figure.get_figwidth() * (1 if is_own else ax.get_position().width)
        warning = literal(result.verdict, letters_in(room - 2 * GAP, size), lines=4)
        if is_own:
            figure.supxlabel(warning, color=VERMILION, fontsize=size)
        else:
            ax.set_title(warning, color=VERMILION, fontsize=size, loc="right")
    if is_own and isinstance(figure, Plot):
        figure.caption = caption
        if font or _wider_fonts():
            for text in figure.findobj(Text):
                text.set_fontfamily([*filter(None, [font]), *rcParams["font.family"], *_wider_fonts()])
    return figure


def installed_fonts() -> list[str]:
    return sorted({font.name for font in font_manager.fontManager.ttflist})


@functools.cache
def _wider_fonts() -> list[str]:
    """Installed fonts for the scripts that Matplotlib's own lacks."""
    installed = installed_fonts()
    return [name for name in _WIDER_FONTS if name in installed]
