"""The axes of a fit's figure: one pair or a panel for each part, over a strip for the residuals."""

import math
import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from chalkfit.arrays import Ints
from chalkfit.errors import OptionError
from chalkfit.figures.canvas import GAP, ROUND_STEPS, SMALL, WIDTH, Plot, new_plot, root_of, text_size_of, tidy
from chalkfit.figures.divisions import RowDivision, spread_over
from chalkfit.figures.labels import letters_in, literal, tell_apart
from chalkfit.figures.of_fit.choices import Choices
from chalkfit.figures.scales import Scale, Side

MM_AN_INCH = 25.4
_PANELS_BY_DEFAULT, _MOST_PANELS = 20, 48
_NARROW, _SMALL_TEXT = 4.7, 7.0  # A figure of fewer inches is for one column of a page, and gets text of this size.
# In inches, for text of the usual size: the room beside the panels for their y axis, and the least that one needs.
_ROOM_OF_AN_AXIS, _LEAST_PANEL = 0.75, 0.55
# In inches, by default: the heights of a lone panel, of a row of several, of the residuals, and of all else.
_ALONE, _ROW, _STRIP, _ABOVE_AND_BELOW = 3.1, 1.35, 1.0, 0.9
_TITLE = 0.3  # inches that a panel's title and the gap above it take
_LEAST_WITH_RESIDUALS = 3.2  # inches of height, for text of the usual size
_TICKS_AN_INCH, _FEWEST_TICKS, _MOST_TICKS = 2.9, 3, 7  # up the y axis
_LINES_OF_A_TITLE = 3


class Panel(NamedTuple):
    ax: Axes
    rows: Ints


@dataclass(frozen=True)
class FigurePage:
    panels: list[Panel]
    below: Axes | None  # for the residuals of all panels
    size: tuple[float, float]  # of a panel, roughly, in inches
    across: int = 1
    heading: str = ""  # the words that the panels' titles share
    holder: FigureBase | None = None  # of several panels, which takes the labels that they share

    @property
    def text_size(self) -> float:
        return text_size_of(self.panels[0].ax)

    @property
    def weight(self) -> float:
        """A factor on the size of marks."""
        return (0.7 if len(self.panels) > self.across else 1) * self.text_size / SMALL

    def apply(self, scale: Scale, side: Side) -> None:
        """To every panel, and along x to the residuals too."""
        margin = 0.06 if self.holder else 0.04
        letters = letters_in(self.size[0], self.text_size)
        for ax, _ in self.panels:
            if side == "x":
                scale.apply_within(ax, letters, margin)
            else:
                scale.apply(ax, side, margin, self._y_ticks(self.size[1]))
        if self.below and side == "x":
            scale.apply_within(self.below, letters * self.across)

    def _y_ticks(self, inches: float) -> int:
        return int(np.clip(inches * _TICKS_AN_INCH * SMALL / self.text_size, _FEWEST_TICKS, _MOST_TICKS))

    def require_room(self) -> None:
        """Once all is drawn in a figure of a chosen height, of which the legend and the labels take their share."""
        ax = self.panels[0].ax
        plot = root_of(ax)
        engine = plot.get_layout_engine()
        assert engine
        before = ax.get_position().height
        with warnings.catch_warnings():
            # If nothing is left for the axes, Matplotlib warns and leaves them where they were.
            warnings.filterwarnings("ignore", "constrained_layout not applied")
            engine.execute(plot)
        inches = ax.bbox.height / plot.dpi
        if ax.get_position().height == before or inches < _LEAST_PANEL * self.text_size / SMALL:
            raise OptionError(
                "--size: the legend and the labels leave too little height for the axes. "
                "Choose a larger height or a smaller --font-size, or add --no-legend."
            )
        if ax.get_yscale() == "linear":
            for own, _ in self.panels:
                own.locator_params("y", nbins=self._y_ticks(inches), steps=ROUND_STEPS)

    def label(self, x_title: str, y_title: str) -> None:
        size, (width, height) = self.text_size + 1, self.size
        down = math.ceil(len(self.panels) / self.across)
        x_label = literal(x_title, letters_in(width * self.across, size), _LINES_OF_A_TITLE)
        y_label = literal(y_title, letters_in(height * down, size), _LINES_OF_A_TITLE)
        if self.holder:
            self.holder.supylabel(y_label, fontsize=size, multialignment="center")
        else:
            self.panels[0].ax.set_ylabel(y_label)
        if self.holder and not self.below:
            self.holder.supxlabel(x_label, fontsize=size)
        else:
            (self.below or self.panels[0].ax).set_xlabel(x_label)


def page_on(given: Axes | tuple[Axes, Axes], rows: Ints) -> FigurePage:
    main, below = (given, None) if isinstance(given, Axes) else given
    width, height = (dots / main.figure.dpi for dots in main.bbox.size)
    return FigurePage([Panel(main, rows)], below, (width, height))


def new_page(parts: RowDivision, choices: Choices, has_residuals: bool, shares_x: bool) -> FigurePage:
    """Of too many parts, some from the first to the last have a panel."""
    names = spread_over(parts.names, _MOST_PANELS if choices.panels else _PANELS_BY_DEFAULT)
    # Residuals that were not asked for give way in a low figure.
    is_low = choices.height is not None and choices.height * SMALL / _text_size(choices) < _LEAST_WITH_RESIDUALS
    has_residuals &= bool(choices.residuals) or not is_low
    plot, across, size = _sized_plot(len(names), choices, has_residuals)
    if len(names) > 1:
        return _with_panels(plot, {name: parts.groups[name] for name in names}, across, size, has_residuals, shares_x)
    axes = plot.subplots(2, sharex=True, height_ratios=[_ALONE, _STRIP]) if has_residuals else [plot.add_subplot()]
    main, *below = map(tidy, axes)
    return FigurePage([Panel(main, parts.groups[names[0]])], below[0] if below else None, size, heading=names[0])


def _text_size(choices: Choices) -> float:
    return choices.text_size or (_SMALL_TEXT if (choices.width or WIDTH) < _NARROW else SMALL)


def _sized_plot(count: int, choices: Choices, has_residuals: bool) -> tuple[Plot, int, tuple[float, float]]:
    """With the number of panels abreast, and the size of one."""
    across = count if count <= 3 else math.ceil(math.sqrt(count))
    width = choices.width or WIDTH + 0.4 * max(across - 3, 0)
    text_size = _text_size(choices)
    scale = text_size / SMALL
    inner_width = width - _ROOM_OF_AN_AXIS * scale
    if choices.height:
        across = _best_across(count, inner_width, choices.height - _ABOVE_AND_BELOW * scale, _TITLE * scale)
    across = min(across, max(1, int(inner_width / (_LEAST_PANEL * scale))))
    down = math.ceil(count / across)
    across = math.ceil(count / down)
    row = max(_ALONE * min(width / WIDTH, 1.2) / across**0.35, _ROW * scale) if down == 1 else _ROW * scale
    if down == 2:
        row = max(row, 0.8 * inner_width / across)
    strip = _STRIP * (scale if count > 1 else row / _ALONE) if has_residuals else 0
    height = choices.height or row * down + strip + _ABOVE_AND_BELOW * scale
    panel_height = (height - _ABOVE_AND_BELOW * scale) * row / (row * down + strip)
    if min(inner_width / across, panel_height) < _LEAST_PANEL * scale:
        what = f"{count} panels" if count > 1 else "the axes"
        raise OptionError(
            f"--size: {width * MM_AN_INCH:.0f} by {height * MM_AN_INCH:.0f} mm leaves too little room for {what}, "
            f"with text of {text_size:g} points. Choose a larger size or a smaller --font-size."
        )
    plot = new_plot(height, width)
    plot.text_size, plot.may_grow = text_size, choices.height is None
    return plot, across, (inner_width / across, panel_height)


def _best_across(count: int, width: float, height: float, title: float) -> int:
    """For panels whose shorter side is as long as can be."""
    return max(range(1, count + 1), key=lambda n: min(width / n, height / math.ceil(count / n) - title))


def _with_panels(
    plot: Plot, parts: dict[str, Ints], across: int, size: tuple[float, float], has_residuals: bool, shares_x: bool
) -> FigurePage:
    down = math.ceil(len(parts) / across)
    heights = [size[1] * down, *([_STRIP * plot.text_size / SMALL + 0.4] if has_residuals else [])]
    holder, *of_residuals = plot.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    cells = holder.add_gridspec(down, across, wspace=0.03, hspace=0.02)
    titles, heading = tell_apart(list(parts), letters_in(size[0] - GAP, plot.text_size), _LINES_OF_A_TITLE)
    panels = []
    for n, (title, rows) in enumerate(zip(titles, parts.values(), strict=True)):
        ax = tidy(holder.add_subplot(cells[divmod(n, across)]))
        ax.set_title(title, fontsize=plot.text_size, pad=2, y=1)
        is_lowest = n + across >= len(parts) or not shares_x
        ax.tick_params(labelleft=n % across == 0, labelbottom=is_lowest, labelsize=plot.text_size - 1)
        ax.xaxis.offsetText.set_visible(n == len(parts) - 1 and not has_residuals)
        ax.yaxis.offsetText.set_visible(n == 0)
        panels.append(Panel(ax, rows))
    below = tidy(of_residuals[0].add_subplot()) if has_residuals else None
    return FigurePage(panels, below, size, across, heading, holder)
