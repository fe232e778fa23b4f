"""Where groups lie on their plates, if they are wells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from chalkfit.batch.fits import WORST_FIRST, FitsResult
from chalkfit.batch.splitting import group_name
from chalkfit.figures.divisions import level_titles
from chalkfit.tables.areas import column_letters
from chalkfit.tables.wells import is_plate_row, well_in, well_place

Place = tuple[int, int]  # how many rows lie above a well, and the number of its column

_NAMES_WELLS = re.compile(r"well|position", re.IGNORECASE)
_NAMES_ROWS = re.compile(r"row", re.IGNORECASE)
_NAMES_PLATES = re.compile(r"plate|file|barcode", re.IGNORECASE)


@dataclass(frozen=True)
class PlateLayout:
    """A plate, or a part of one."""

    title: str  # empty if there is only one
    wells: dict[str, Place]  # by the group's name
    rows: range
    columns: range

    def name_of(self, group: str) -> str:
        """Its well, such as B2."""
        row, column = self.wells[group]
        return f"{column_letters(row + 1)}{column}"

    def parts(self, most_rows: int, most_columns: int) -> list["PlateLayout"]:
        """Those that hold wells, each no larger than this."""
        cuts = [
            (self.rows[top : top + most_rows], self.columns[left : left + most_columns])
            for top in range(0, len(self.rows), most_rows)
            for left in range(0, len(self.columns), most_columns)
        ]
        if len(cuts) == 1:
            return [self]
        parts = []
        for rows, columns in cuts:
            corners = " to ".join(f"{column_letters(rows[n] + 1)}{columns[n]}" for n in (0, -1))
            wells = {name: (row, column) for name, (row, column) in self.wells.items() if row in rows}
            wells = {name: place for name, place in wells.items() if place[1] in columns}
            parts.append(PlateLayout(", ".join(filter(None, [self.title, corners])), wells, rows, columns))
        return [part for part in parts if part.wells]


class _Wells(NamedTuple):
    columns: tuple[int, ...]  # those of `by` that name them
    places: list[Place]


def plates_of(fits: FitsResult) -> list[PlateLayout]:
    """Empty unless every group is a well. All plates span the rows and columns that any of them uses."""
    levels = list(zip(*(group.levels for group in fits.values()), strict=True))
    if len(fits) < 2 or not (wells := _wells(fits.by, levels)):
        return []
    # Other columns part plates only if they must: `--by well,strain` is still one plate.
    others = [n for n in range(len(fits.by)) if n not in wells.columns]
    parting = [n for n in others if _NAMES_PLATES.search(fits.by[n])]
    spare = sorted(set(others) - set(parting), key=lambda n: (len(set(levels[n])), n))
    while len(set(zip(wells.places, *(levels[n] for n in parting), strict=True))) < len(fits):
        if not spare:  # One well has two spellings.
            return []
        parting.append(spare.pop(0))
    titles = [level_titles(fits.by[n], levels[n]) for n in sorted(parting)]
    found: dict[str, dict[str, Place]] = {}
    for name, place, *words in zip(fits, wells.places, *titles, strict=True):
        found.setdefault(group_name(words), {})[name] = place
    rows, columns = (range(min(along), max(along) + 1) for along in zip(*wells.places, strict=True))
    return [PlateLayout(title, own, rows, columns) for title, own in found.items()]


def _wells(headers: Sequence[str], levels: Sequence[Sequence[str]]) -> _Wells | None:
    """From a column of wells, or from one of row letters and the next of numbers."""
    for n in sorted(range(len(headers)), key=lambda n: not _NAMES_WELLS.search(headers[n])):
        places = _places(levels[n])
        if places and (_NAMES_WELLS.search(headers[n]) or _fill_a_plate(places)):
            return _Wells((n,), places)
        if n + 1 < len(headers) and _NAMES_ROWS.search(headers[n]) and all(map(is_plate_row, levels[n])):
            joined = [letters + number for letters, number in zip(levels[n], levels[n + 1], strict=True)]
            if places := _places(joined):
                return _Wells((n, n + 1), places)
    return None


def _places(labels: Sequence[str]) -> list[Place]:
    names = list(map(well_in, labels))
    return [well_place(name) for name in names if name] if all(names) else []


def _fill_a_plate(places: Sequence[Place]) -> bool:
    """The samples S1 to S20 do not, and nor do the patients P1 to P9 with their controls C1 to C9."""
    rows = {row for row, _ in places}
    return len(rows) > 1 and 2 * len(rows) > max(rows) + 1


def worst_plates(fits: FitsResult, plates: Sequence[PlateLayout], count: int) -> list[PlateLayout]:
    """So many, in their order. Those with the most wells of the worst flags are chosen first."""

    def badness(n: int) -> list[int]:
        flags = [fits.flags[name] for name in plates[n].wells]
        return [-flags.count(flag) for flag in WORST_FIRST if flag not in ("no signal", "ok")]

    return [plates[n] for n in sorted(sorted(range(len(plates)), key=badness)[:count])]
