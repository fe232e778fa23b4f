"""From the data and its options to the rows that a function works on."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from chalkfit.api.inputs import DataLike, Markers
from chalkfit.binding import select_rows
from chalkfit.binding.loading import Sources, load_table, refuse_repeated_measurements
from chalkfit.binding.reading import columns_for
from chalkfit.binding.selection import check_comparisons, check_levels
from chalkfit.errors import DataError, OptionError, listing
from chalkfit.language import Model
from chalkfit.settings import Selection
from chalkfit.tables import FileContent, Table, Whereabouts
from chalkfit.tables.areas import parse_area
from chalkfit.tables.sources import short_sources
from chalkfit.tables.spelling import quoted


@dataclass(frozen=True)
class DataOptions:
    """As the public functions take them."""

    where: str | None = None
    missing: Markers = ()
    sheet: str | None = None
    range: str | None = None
    transpose: bool = False
    join: DataLike = None

    @property
    def given(self) -> list[str]:
        """As the command calls them."""
        is_given = {
            "--where": self.where is not None,
            "--missing": bool(self.markers),
            "--sheet": self.sheet is not None,
            "--range": self.range is not None,
            "--transpose": bool(self.transpose),
            "--join": bool(several_tables(self.join)),
        }
        return [option for option, is_set in is_given.items() if is_set]

    @property
    def markers(self) -> tuple[str, ...]:
        return (self.missing,) if isinstance(self.missing, str) else tuple(map(str, self.missing))

    def sources(self, data: DataLike) -> Sources:
        area = None if self.range is None else parse_area(self.range)
        at = Whereabouts(None if self.sheet is None else str(self.sheet), area, bool(self.transpose))
        return Sources(several_tables(data) or [data], several_tables(self.join), self.markers, at)

    def record(self, data: DataLike) -> Selection:
        """What a result keeps of them."""
        files, joined = (
            tuple(short_sources(list(map(source_name, several_tables(given))))) for given in (data, self.join)
        )
        sheet = self.sources(data).at.sheet
        return Selection(self.where, self.markers, sheet, self.range, bool(self.transpose), joined, files)

    def require_data(self, data: DataLike) -> None:
        """For functions whose data are optional."""
        if data is None and self.given:
            are, them = ("are", "them") if len(self.given) > 1 else ("is", "it")
            raise OptionError(f"{listing(self.given)} {are} about a data file. Give one, or leave {them} out.")


def read_selection(
    data: DataLike,
    options: DataOptions,
    model: Model | None = None,
    names: Sequence[str | None] = (),
    is_partial: bool = False,
) -> Table:
    """`names` help to find the table. Its condition may use the model's names for columns."""
    table = load_table(options.sources(data), model, [name for name in names if name], is_partial)
    return select_rows(table, options.where, model)


def read_new_table(
    data: DataLike, options: DataOptions, model: Model, headers: Sequence[str] = (), follows_a_fit: bool = True
) -> Table:
    """Rows to measure, or to read off a curve. It may have the data's headers or the model's names."""
    table = read_selection(data, options, model, [*model.file_columns, *headers], is_partial=True)
    for header in table.dated if follows_a_fit else ():
        raise DataError(
            f"The dates in {table.source} would count from their own earliest, and the fit's count from another. "
            f"Give the time since the fit's earliest date, in a column {quoted(header)}."
        )
    return table


def read_for_fitting(
    model: Model, data: DataLike, options: DataOptions, names: Sequence[str] = ()
) -> tuple[Table, list[str]]:
    """The selected rows, and notes on how they were read."""
    whole = read_selection(data, replace(options, where=None), model, names)
    unmatched = check_comparisons(model, whole)
    table = select_rows(whole, options.where, model)
    columns = columns_for(model, table)
    columns.require_declared()
    refuse_repeated_measurements(model, table)
    check_levels(model, table)
    return table, [*columns.notes(), *unmatched]


def several_tables(data: DataLike) -> list[Any]:
    """A list of numbers or of rows is not a list of tables, and is refused as one thing."""
    if data is None:
        return []
    is_list = isinstance(data, list | tuple) and not isinstance(data, FileContent)
    return list(data) if is_list and not any(isinstance(one, int | float | list) for one in data) else [data]


def source_name(data: DataLike) -> str:
    if isinstance(data, FileContent):
        return data.with_part
    return os.fsdecode(data) if isinstance(data, str | os.PathLike) else ""
