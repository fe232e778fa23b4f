"""Every group's data with its fitted curve: as the plate if the groups are wells, and otherwise on pages of panels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from chalkfit.batch.fits import FitsResult
from chalkfit.binding.hidden import main_responses
from chalkfit.errors import OptionError, counted, did_you_mean, listing
from chalkfit.figures.canvas import finish
from chalkfit.figures.of_fit.arrangement import View
from chalkfit.figures.of_groups.board import require_groups, require_page
from chalkfit.figures.of_groups.flags import scale_among
from chalkfit.figures.of_groups.plates import PlateLayout, plates_of
from chalkfit.figures.of_groups.sheet_pages import (
    MOST_PANELS_ACROSS,
    MOST_PANELS_DOWN,
    SheetPage,
    draw_as_panels,
    draw_as_plate,
)
from chalkfit.figures.of_groups.sketches import AS_STEPS, MOST_CURVES, Sketches, sketch_groups
from chalkfit.figures.scales import Scale

PANELS_ON_A_PAGE = 24
_ACROSS, _ACROSS_OF_A_FEW, _FEW = 4, 3, 9
# A well of a larger plate would be under 7 mm wide on paper, so such a plate takes several pages.
_MOST_ROWS, _MOST_COLUMNS = 16, 24
# Panels get y axes of their own if a quarter of them would fill less than this share of a common one.
_SQUEEZED = 0.1
_MOST_NAMED = 12


class SheetLeaf(NamedTuple):
    """What goes on one page."""

    groups: list[str]
    plate: PlateLayout | None = None

    @property
    def has_panels(self) -> bool:
        plate = self.plate
        return not plate or (len(plate.rows) <= MOST_PANELS_DOWN and len(plate.columns) <= MOST_PANELS_ACROSS)


def sheet(
    fits: FitsResult,
    response: str | None = None,
    *,
    page: int = 1,
    groups: Sequence[str] | None = None,
    x: str | None = None,
    log_x: bool | None = None,
    log_y: bool | None = None,
    share_y: bool | None = None,
) -> Figure:
    """Each group's data and fitted curve in a small panel, with flagged groups marked. Wells keep their places.

    Args:
        fits: What `chalkfit.fit` returns with `by`.
        response: Which likelihood to show, by the name left of its ~. By default the first.
        page: Which page to draw, from 1. A page holds a plate, a quarter of 1,536 wells, or 24 other groups.
        groups: The names of the groups to draw, as panels in this order. By default all.
        x: The predictor to draw along, by its name or its header.
        log_x: Whether the x axis is logarithmic. By default it is if it would be for most groups on their own.
        log_y: Likewise for the y axis.
        share_y: Whether all panels have the same y axis. By default they do, unless they are no wells and differ
            so much in size that many would look flat.
    """
    require_groups(fits)
    leaves = leaves_of(fits) if groups is None else as_panels(_known(fits, groups))
    require_page(page, len(leaves))
    leaf = leaves[page - 1]
    if share_y is False and not leaf.has_panels:
        raise OptionError("So many wells leave no room for a y axis each. Choose some with groups=[...].")
    drawn = Sheets.of(fits, [leaf], _response(fits, response), x, log_x, log_y, share_y)
    return drawn.draw(leaf, f" Page {page} of {len(leaves):,}." if len(leaves) > 1 else "")


def leaves_of(fits: FitsResult) -> list[SheetLeaf]:
    parts = [part for plate in plates_of(fits) for part in plate.parts(_MOST_ROWS, _MOST_COLUMNS)]
    return [SheetLeaf(list(part.wells), part) for part in parts] or as_panels(list(fits))


def as_panels(names: Sequence[str]) -> list[SheetLeaf]:
    return [
        SheetLeaf(list(names[start : start + PANELS_ON_A_PAGE])) for start in range(0, len(names), PANELS_ON_A_PAGE)
    ]


def _known(fits: FitsResult, groups: Sequence[str]) -> list[str]:
    names = list(dict.fromkeys([groups] if isinstance(groups, str) else map(str, groups)))
    for name in names or [""]:
        if name not in fits:
            raise OptionError(f"There is no group '{name}', only {listing(fits)}.{did_you_mean(name, fits)}")
    return names


def _response(fits: FitsResult, given: str | None) -> str:
    model = fits.origin.model.parsed()
    names = [likelihood.name for likelihood in model.likelihoods]
    if given is not None and given not in names:
        raise OptionError(f"The model has no likelihood for '{given}', only for {listing(names)}.")
    return given or main_responses(model)[0]


@dataclass(frozen=True)
class Sheets:
    """Pages that share their axes."""

    fits: FitsResult
    sketches: Sketches
    y_scale: Scale | None  # None if each panel has its own

    @classmethod
    def of(
        cls,
        fits: FitsResult,
        leaves: Sequence[SheetLeaf],
        response: str,
        x: str | None = None,
        log_x: bool | None = None,
        log_y: bool | None = None,
        share_y: bool | None = None,
    ) -> "Sheets":
        names = [name for leaf in leaves for name in leaf.groups]
        sketches = sketch_groups(fits, names, response, x, log_x, log_y)
        shared = scale_among(list(sketches.extents.values()), [fits.flags[name] for name in names], sketches.y_is_log)
        sheets = cls(fits, sketches, shared)
        if share_y is None:
            share_y = leaves[0].plate is not None or not sheets._squeezes(shared)
        return sheets if share_y else replace(sheets, y_scale=None)

    def draw(self, leaf: SheetLeaf, remark: str = "") -> Figure:
        """The remark ends the caption."""
        plate = leaf.plate
        flags = {name: self.fits.flags[name] for name in leaf.groups}
        y_scales = [self.y_scale or self._own_scale(name) for name in leaf.groups]
        page = SheetPage(self.sketches, flags, y_scales, plate.title if plate else "")
        if not plate:
            across = _ACROSS if len(flags) > _FEW else min(_ACROSS_OF_A_FEW, math.ceil(math.sqrt(len(flags))))
            board = draw_as_panels(page, [divmod(n, across) for n in range(len(flags))], self._titles(leaf.groups))
        elif leaf.has_panels:
            places = [(row - plate.rows[0], column - plate.columns[0]) for row, column in plate.wells.values()]
            board = draw_as_panels(page, places, [self._described(plate, name) for name in plate.wells])
        else:
            board = draw_as_plate(page, plate)
        return finish(board, self._caption(leaf) + remark)

    def _own_scale(self, name: str) -> Scale:
        return Scale.of(self.sketches.extents[name], self.sketches.y_is_log)

    def _squeezes(self, shared: Scale) -> bool:
        """Blanks should look flat."""
        extents = (own for name, own in self.sketches.extents.items() if self.fits.flags[name] != "no signal")
        heights = [np.ptp(shared.forward(own)) for own in extents if len(own)]
        whole = np.ptp(shared.forward(np.array([shared.low, shared.high])))
        # Without a curve there is no shape to lose, and how the groups differ is the point.
        has_shape = self.sketches.view is not View.LEVELS or len(self.sketches.levels) > 1
        return bool(has_shape and heights and np.quantile(heights, 0.25) < _SQUEEZED * whole)

    def _titles(self, names: Sequence[str]) -> list[str]:
        """A bare number says little without its header."""
        are_numbers = len(self.fits.by) == 1 and not any(map(str.isalpha, "".join(names)))
        return [f"{self.fits.by[0]} {name}" if are_numbers else name for name in names]

    def _described(self, plate: PlateLayout, name: str) -> str:
        """The well, with the first thing that tells wells apart, such as its strain."""
        header = next(iter(self.fits.origin.telling), "")
        value = self.fits.constants[name].get(header)
        if value is None:
            return plate.name_of(name)
        return f"{plate.name_of(name)}: {value if isinstance(value, str) else f'{header} {value:g}'}"

    def _caption(self, leaf: SheetLeaf) -> str:
        sketches = self.sketches
        where = "each well in its place on the plate" if leaf.plate else f"each {listing(self.fits.by)}"
        subject = {
            View.CURVE: f"{sketches.y_title} against {sketches.x_title}",
            View.ECDF: f"The share of rows at or below each value of {sketches.x_title}",
            View.SURVIVAL: f"The share of rows that outlast each {sketches.x_title}, allowing for censoring",
            View.LEVELS: sketches.y_title,
            View.EXPECTED: f"{sketches.y_title} against its fitted {sketches.centre}, as it has several predictors",
        }[sketches.view]
        found = [f"{leaf.plate.title}:"] if leaf.plate and leaf.plate.title else []
        found.append(f"{subject}, for {where}.")
        if sketches.view is not View.EXPECTED:
            line = "share" if sketches.view in AS_STEPS else sketches.centre
            found.append(f"Lines are the model's {line} at the posterior's mode.")
        if medians := [name for name in leaf.groups if name in sketches.medians]:
            found.append(f"Where there is no mode, the posterior median stands in: {listing(medians, _MOST_NAMED)}.")
        found.append("All have the same axes." if self.y_scale else "Each has its own y axis.")
        if sketches.x_scale.has_zero:
            found.append("Zero stands to the left of the log axis.")
        if len(sketches.levels) > 1:
            found.append(f"From left to right: {listing(sketches.levels, _MOST_NAMED)}.")
        if sketches.held:
            found.append(f"Curves are for the median of {listing(sketches.held)}.")
        if crowded := sketches.crowded.intersection(leaf.groups):
            found.append(f"In {counted(len(crowded), 'group')}, only {MOST_CURVES} of the curves are shown.")
        if empty := [name for name in leaf.groups if not sketches.traces[name]]:
            found.append(f"No rows can be drawn for {listing(empty, _MOST_NAMED)}.")
        return " ".join(found)
