"""The tables of several files, one below the other."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.errors import OptionError, counted, listing
from chalkfit.tables.capacity import MAX_CELLS, check_growth, check_size
from chalkfit.tables.column import Column
from chalkfit.tables.frames import SOURCE
from chalkfit.tables.headings import Heading
from chalkfit.tables.places import CellOrigin, Places
from chalkfit.tables.reshaping.gathering import blanks, column_of, label_column, one_after_another, shared_unit, whole
from chalkfit.tables.table import Table

FILE = "file"
_MOST_NAMED = 3
_MOST_ACCOUNTED_FOR = 6


def stack_files(tables: Sequence[Table], names: Sequence[str], wanted: Sequence[str]) -> Table:
    """`names` go into the column `file`. A column that some files lack is missing there.

    The `wanted` headers are matched in each file as a model's would be; the others by the first file that has them.
    """
    first, sizes = tables[0], [len(table) for table in tables]
    what = counted(len(tables), "table" if first.source == SOURCE else "file")
    check_growth(first.source, sum(sizes), f"Stacking {what}")
    source = listing(dict.fromkeys(PureWindowsPath(table.source).name for table in tables), most=_MOST_NAMED)
    matched = _matched_columns(tables, wanted)
    cells = sum(len(whole(column)) for found in matched for column in found if column is not None)
    check_size(source, cells, MAX_CELLS, "cells in all")
    shared_rows: dict[tuple[int, ...], Ints] = {}
    columns = [_merged(tables, found, shared_rows) for found in matched]
    stacked = with_file_names(replace(first, source=source).with_columns(columns), names, sizes)

    told = [account for table in tables for account in table.told]
    account = told[:_MOST_ACCOUNTED_FOR]
    account += [f"Read {counted(len(told) - len(account), 'more file')}."] if len(told) > len(account) else []
    account.append(f"Stacked {what} into {counted(sum(sizes), 'row')}.")
    notes = [f"{name}: {note}" for table, name in zip(tables, names, strict=True) for note in table.notes]
    return replace(stacked, account=tuple(account), notes=tuple(notes), is_of_several_files=True)


def refuse_copies(tables: Sequence[Table]) -> None:
    """The cells are compared, since an export that is saved again has another date, or is in another format."""
    firsts: dict[frozenset[Hashable], int] = {}
    for number, table in enumerate(tables):
        first = firsts.setdefault(frozenset(map(_content, table.columns)), number)
        if first != number and len(table):
            copy = f"Table {number + 1}" if table.source == SOURCE else table.source
            original = f"table {first + 1}" if tables[first].source == SOURCE else tables[first].source
            raise OptionError(
                f"{copy} has the same rows as {original}, so they would count twice. Leave it out. "
                "If they are separate measurements, add a column that tells them apart."
            )


def _content(column: Column) -> Hashable:
    """Numbers count by their values, however they are spelt."""
    values, marks = column.readable()
    has_words = np.isnan(values[~column.missing]).any()
    return column.header, values.tobytes(), marks.tobytes(), tuple(column.labels()) if has_words else ()


def with_file_names(table: Table, names: Sequence[str], sizes: Sequence[int]) -> Table:
    """A table's own column of that name is kept."""
    if table.has(FILE):
        return table
    each = np.arange(len(names))
    places = Places(tuple(CellOrigin(name, FILE) for name in names), np.zeros_like(each), each)
    column = label_column(Heading.named(FILE), names, places, table.column_at(0), np.repeat(each, sizes))
    return table.with_columns([*table.columns, column])


def file_names(sources: Sequence[str]) -> list[str]:
    """Their stems, with as many of their folders, or with their endings, as it takes to tell them apart."""
    if set(sources) == {SOURCE}:
        return [str(number) for number in range(1, len(sources) + 1)]
    paths = [PureWindowsPath(source) for source in sources]
    for keeps_ending in (False, True):
        for depth in range(1, max(len(path.parts) for path in paths) + 1):
            names = ["/".join([*path.parts[-depth:-1], path.name if keeps_ending else path.stem]) for path in paths]
            if len(set(names)) == len(names):
                return names
    return [f"{path.stem} {number}" for number, path in enumerate(paths, 1)]


def _matched_columns(tables: Sequence[Table], wanted: Sequence[str]) -> list[list[Column | None]]:
    """For each column of the result, that of each table."""
    untaken = [dict(enumerate(table.columns)) for table in tables]
    matched: list[list[Column | None]] = []
    for header in dict.fromkeys([*wanted, *(header for table in tables for header in table.headers)]):
        found = []
        for table, own in zip(tables, untaken, strict=True):
            matches = table.headings.find(header)
            found.append(own.pop(matches[0], None) if len(matches) == 1 else None)
        if any(column is not None for column in found):
            matched.append(found)
    order = {header: n for n, header in enumerate(tables[0].headers)}
    return sorted(matched, key=lambda found: len(order) if found[0] is None else order[found[0].header])


def _merged(
    tables: Sequence[Table], found: Sequence[Column | None], shared_rows: dict[tuple[int, ...], Ints]
) -> Column:
    """A cell that a table repeats is still held once. Columns whose rows repeat alike share them in `shared_rows`."""
    present = [column for column in found if column is not None]
    heading = replace(present[0].heading, unit=shared_unit(present), area=None)
    parts, rows, start = [], [], 0
    for table, column in zip(tables, found, strict=True):
        parts.append(blanks(table.source, heading.name, 1) if column is None else whole(column).settled())
        rows.append((np.zeros(len(table), np.intp) if column is None else column._rows, start))
        start += len(parts[-1].cells)
    key = tuple(0 if column is None else id(column._rows) for column in found)
    if key not in shared_rows:
        shared_rows[key] = np.concatenate([own + offset for own, offset in rows])
    return column_of(heading, one_after_another(parts), present[0].markers, shared_rows[key])
