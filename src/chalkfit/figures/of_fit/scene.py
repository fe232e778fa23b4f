"""What the ways of showing a fit have in common."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from chalkfit.arrays import Floats, Ints
from chalkfit.figures.canvas import BLUE, INK
from chalkfit.figures.groups_of_rows import dashes_of, style_of
from chalkfit.figures.of_fit.arrangement import MOST_COLOURS, Arrangement
from chalkfit.figures.of_fit.choices import BandKind, Choices
from chalkfit.figures.of_fit.composing import RowSplit
from chalkfit.figures.scales import Limits, Scale
from chalkfit.prediction.draws import ParameterDraws

PREDICTION_ALPHA, CREDIBLE_ALPHA = 0.13, 0.38
_LIGHTEST = 0.88  # of the shades for numbers. Beyond it they are too pale for a white page.


@dataclass
class Painted:
    """What a painter leaves for the legend, the labels and the caption."""

    x_title: str
    y_title: str
    entries: dict[str, Any] = field(default_factory=dict)
    colours: dict[str, Any] = field(default_factory=dict)  # the entries for those, by the names of their levels
    sentences: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on data that are not shown
    bands: set[BandKind] = field(default_factory=set)  # that were drawn


@dataclass(frozen=True)
class Scene:
    """What a figure of a fit is drawn from."""

    plan: Arrangement
    split: RowSplit
    parameters: ParameterDraws
    mass: float  # that the bands hold
    choices: Choices

    @property
    def has_draws(self) -> bool:
        return len(self.parameters.values) > 0

    @property
    def has_fit(self) -> bool:
        return self.parameters.has_fit

    @property
    def is_coloured(self) -> bool:
        return len(self.split.colours) > 1

    @cached_property
    def is_log_y(self) -> bool:
        return self.plan.y_is_log(_unless_from_zero(self.choices.log_y, self.choices.y_range))

    def x_is_log(self, x: Floats) -> bool | None:
        """None leaves it to the data. A zero among them has its place on a log axis too."""
        choices = self.choices
        has_its_zero = choices.x_range[0] == 0 and (x == 0).any()
        return choices.log_x if has_its_zero else _unless_from_zero(choices.log_x, choices.x_range)

    def shows(self, kind: BandKind, by_default: bool = True) -> bool:
        return self.has_draws and (by_default if self.choices.bands is None else kind in self.choices.bands)

    def style(self, colour: int) -> tuple[str, str]:
        """With a marker. Many numbers get shades from dark to light, so that their order can be seen."""
        count = len(self.split.colours)
        own, marker = style_of(colour)
        if self.split.colours.is_by_size and count > MOST_COLOURS:
            own = to_hex(colormaps["viridis"](_LIGHTEST * colour / (count - 1)))
        return own, marker

    def style_of_data(self, colour: int) -> tuple[str, str]:
        return self.style(colour) if self.is_coloured else (INK, "o")

    def colour_of_model(self, rows: Ints) -> str:
        """For a curve that belongs to these rows. One that several colours share is black."""
        colour = self.split.colours.shared_by(rows)
        return INK if colour is None else self.style(colour)[0]

    def dashes_of(self, rows: Ints) -> Any:
        """Where there are more levels than colours, a broken line tells the second use of one."""
        colours = self.split.colours
        return dashes_of(0 if colours.is_by_size else colours.shared_by(rows) or 0)

    def line_entry(self, **style: Any) -> Line2D:
        return Line2D([], [], color=INK if self.is_coloured else BLUE, **style)

    def lines_of_colours(self) -> dict[str, Any]:
        return {
            name: Line2D([], [], color=self.colour_of_model(rows), linestyle=self.dashes_of(rows))
            for name, rows in self.split.colours.groups.items()
        }

    def name_band(self, painted: Painted, kind: BandKind, noun: str, alpha: float, colour: str = "") -> None:
        """Adds one that has been drawn to the legend."""
        patch = Patch(color=colour or (INK if self.is_coloured else BLUE), alpha=alpha, linewidth=0)
        painted.entries[self.parameters.band_name(f"{kind} {noun}", self.mass)] = patch
        painted.bands.add(kind)

    def limited(self, scale: Scale, side: str) -> Scale:
        return scale.limited_to(self.choices.x_range if side == "x" else self.choices.y_range, f"--{side}-range")


def _unless_from_zero(is_log: bool | None, limits: Limits) -> bool | None:
    """An axis that is asked to reach zero is linear, unless the user says otherwise."""
    return False if is_log is None and limits[0] is not None and limits[0] <= 0 else is_log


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
