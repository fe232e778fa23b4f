"""The tables of several files, one below the other."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

import numpy as np

from chalkfit.errors import counted, listing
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
    first = tables[0]
    total = sum(map(len, tables))
    check_growth(first.source, total, f"Stacking {counted(len(tables), 'file')}")
    source = listing(dict.fromkeys(PureWindowsPath(table.source).name for table in tables), most=_MOST_NAMED)
    matched = _matched_columns(tables, wanted)
    cells = sum(len(whole(one) if one else "-") for found in matched for one in found)
    check_size(source, cells, MAX_CELLS, "cells in all")
    shared_rows: dict[tuple[int, ...], np.ndarray] = {}
    columns = [_merged(tables, found, shared_rows) for found in matched]
    stacked = replace(first, source=source).with_columns(columns)
    stacked = with_file_names(stacked, names, [len(table) for table in tables])

    accounts = [" ".join(table.account) for table in tables if table.account]
    account = accounts[:_MOST_ACCOUNTED_FOR]
    account += [f"Read {len(accounts) - len(account):,} more files."] if len(accounts) > len(account) else []
    account.append(
        f"Stacked {counted(len(tables), 'table' if first.source == SOURCE else 'file')} into {counted(total, 'row')}."
    )
    notes = [f"{name}: {note}" for table, name in zip(tables, names, strict=True) for note in table.notes]
    return replace(stacked, account=tuple(account), notes=tuple(notes))


def with_file_names(table: Table, names: Sequence[str], sizes: Sequence[int]) -> Table:
    """A table's own column of that name is kept."""
    if table.has(FILE):
        return table
    places = Places(
        tuple(CellOrigin(name, FILE) for name in names), np.zeros(len(names), np.intp), np.arange(len(names))
    )
    rows = np.repeat(np.arange(len(names)), sizes)
    return table.with_columns(
        [*table.columns, label_column(Heading.named(FILE), names, places, table.column_at(0), rows)]
    )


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
    matched: list[list[Column | None]] = []
    taken: list[set[int]] = [set() for _ in tables]
    for header in [*wanted, *(header for table in tables for header in table.headers)]:
        matches = [table.headings.find(header) for table in tables]
        positions = [
            found[0] if len(found) == 1 and found[0] not in own else None
            for found, own in zip(matches, taken, strict=True)
        ]
        if any(position is not None for position in positions):
            matched.append(
                [None if at is None else table.column_at(at) for table, at in zip(tables, positions, strict=True)]
            )
            for own, position in zip(taken, positions, strict=True):
                own.update([] if position is None else [position])
    order = {header: n for n, header in enumerate(tables[0].headers)}
    return sorted(matched, key=lambda found: order[found[0].header] if found[0] else len(order))


def _merged(
    tables: Sequence[Table], found: Sequence[Column | None], shared_rows: dict[tuple[int, ...], np.ndarray]
) -> Column:
    """A cell that a table repeats is still held once. Columns whose rows repeat alike share them in `shared_rows`."""
    present = [column for column in found if column is not None]
    heading = replace(present[0].heading, unit=shared_unit(present), area=None)
    parts = [
        whole(one).settled() if one else blanks(table.source, heading.name, 1)
        for table, one in zip(tables, found, strict=True)
    ]
    key = tuple(id(one._rows) if one else 0 for one in found)
    if key not in shared_rows:
        starts = np.cumsum([0, *(len(part.cells) for part in parts)])
        rows = [one._rows if one else np.zeros(len(table), np.intp) for table, one in zip(tables, found, strict=True)]
        shared_rows[key] = np.concatenate([own + start for own, start in zip(rows, starts, strict=False)])
    return column_of(heading, one_after_another(parts), present[0].markers, shared_rows[key])
