"""Adding the columns of another table, such as a plate's map, to the rows that match."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import PureWindowsPath
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Bools, Ints
from chalkfit.errors import DataError, counted, listing
from chalkfit.tables.areas import column_letters
from chalkfit.tables.column import Column
from chalkfit.tables.headings import Heading, place_named
from chalkfit.tables.lookalikes import meaning
from chalkfit.tables.repeats import repeats_in
from chalkfit.tables.reshaping.files import FILE
from chalkfit.tables.reshaping.gathering import blanks, column_of, label_column, one_after_another
from chalkfit.tables.spelling import header_key, quoted
from chalkfit.tables.table import Table
from chalkfit.tables.wells import WELL, well_in

_MOST_NAMED = 6
_ROW, _COLUMN = re.compile(r"(well|plate)?[\s_]*row"), re.compile(r"(well|plate)?[\s_]*col(umn)?")
# So many cells tell a column of wells.
_CELLS_GLANCED_AT = 50


class _Key(NamedTuple):
    own: Column
    other: Column


def join(table: Table, other: Table) -> Table:
    table, other = _with_wells(table, other), _with_wells(other, table)
    keys = _keys(table, other)
    own_codes, other_codes = _codes(keys)
    _refuse_repeats(keys, other_codes)
    # One more entry, at -1, for the rows that lack a key.
    row_of_code = np.full(max(own_codes.max(), other_codes.max()) + 2, len(other))
    row_of_code[other_codes[other_codes >= 0]] = np.flatnonzero(other_codes >= 0)
    rows = row_of_code[own_codes]
    is_unmatched = rows == len(other)
    if is_unmatched.all():
        raise DataError(_nothing_matches(table, other, keys))

    key_headers = {key.other.header for key in keys}
    added = []
    for column in other.columns:
        if column.header not in key_headers:
            cells = one_after_another([column.settled(), blanks(other.source, column.header, 1)])
            heading = replace(column.heading, place=0, unit=column.unit, area=None)
            added.append(column_of(heading, cells, column.markers, rows))
    if not added:
        raise DataError(
            f"{other.source} adds no column to {table.source}. Leave out --join; to stack it, list it as data."
        )
    joined = table.with_columns([*table.columns, *added])
    return joined.with_account(*other.account, _account(keys, own_codes, is_unmatched)).with_notes(other.notes)


def _keys(table: Table, other: Table) -> list[_Key]:
    """The columns that both have; and the wells of each, if those do not tell the other's rows apart."""
    own = {header_key(column.header): column for column in table.columns if not place_named(column.header)}
    keys = [_Key(own[key], column) for column in other.columns if (key := header_key(column.header)) in own]
    wells = [[column for column in one.columns if _holds_wells(column)] for one in (table, other)]
    if len(wells[0]) == len(wells[1]) == 1 and not any(_holds_wells(key.other) for key in keys):
        are_enough = bool(keys) and not len(_repeated(_codes(keys)[1])[0])
        keys += [] if are_enough else [_Key(wells[0][0], wells[1][0])]
    if not keys:
        raise DataError(
            f"{other.source} cannot be joined, since it shares no column with {table.source}. It has "
            f"{listing(map(quoted, other.headers))}; the data have {listing(map(quoted, table.headers))}. Where wells "
            'stand side by side, name them in the model: data y = columns("A1" to "H12") by well.'
        )
    return keys


def _with_wells(table: Table, partner: Table) -> Table:
    """A row's letter and a column's number side by side make a well, if the partner has wells."""
    columns = table.columns
    margins = [(letters, numbers) for letters, numbers in pairwise(columns) if _are_margins(letters, numbers)]
    if not margins or table.has(WELL) or any(map(_holds_wells, columns)) or not any(map(_holds_wells, partner.columns)):
        return table
    letters, numbers = margins[0]
    row_names = [column_letters(int(text)) if text.isdecimal() else text for text in letters.labels()]
    names, firsts, rows = np.unique(
        np.array(row_names, object) + numbers.labels(), return_index=True, return_inverse=True
    )
    wells = label_column(Heading.named(WELL), list(names), letters.places.take(firsts), letters, rows)
    return table.with_columns([*columns, wells])


def _are_margins(letters: Column, numbers: Column) -> bool:
    """Not if they count from 0, since row 1 is then B."""
    are_named = _ROW.fullmatch(header_key(letters.header)) and _COLUMN.fullmatch(header_key(numbers.header))
    return bool(are_named) and not (letters.holds("0") | numbers.holds("0")).any()


def _holds_wells(column: Column) -> bool:
    labels = repeats_in(column, np.arange(0, len(column), len(column) // _CELLS_GLANCED_AT + 1)).labels
    return bool(labels) and all(map(well_in, labels))


def _codes(keys: Sequence[_Key]) -> tuple[Ints, Ints]:
    """For each row of either table, a number that is equal where all keys are, and -1 where one is missing."""
    size = len(keys[0].own)
    combined = np.zeros(size + len(keys[0].other), np.intp)
    is_missing = np.zeros(len(combined), bool)
    for key in keys:
        codes, count = _label_codes(key)
        is_missing |= codes < 0
        combined = np.unique(combined * (count + 1) + codes + 1, return_inverse=True)[1]
    combined[is_missing] = -1
    return combined[:size], combined[size:]


def _label_codes(key: _Key) -> tuple[Ints, int]:
    """For the rows of both tables, and how many there are."""
    own, other = (repeats_in(column, np.arange(len(column))) for column in key)
    if key.own.header == FILE:  # A map may give the files' whole names.
        stems = [text if text in own.labels else PureWindowsPath(text).stem for text in other.labels]
        other = other._replace(labels=stems)
    # 0.5 is 0.50, unless a table has both, as it may have the samples 1.1 and 1.10.
    by_value = all(len(set(map(meaning, side.labels))) == len(side.labels) for side in (own, other))
    known: dict[str | float, int] = {}
    codes = []
    for side in (own, other):
        meanings = [well_in(text) or (meaning(text) if by_value else text) for text in side.labels]
        codes.append(np.array([*(known.setdefault(one, len(known)) for one in meanings), -1], np.intp)[side.codes])
    return np.concatenate(codes), len(known)


def _repeated(codes: Ints) -> tuple[Ints, Ints]:
    """The rows whose key an earlier row has, and for each that earlier row."""
    _, first_rows, groups = np.unique(codes, return_index=True, return_inverse=True)
    rows = np.flatnonzero((first_rows[groups] != np.arange(len(codes))) & (codes >= 0))
    return rows, first_rows[groups][rows]


def _refuse_repeats(keys: Sequence[_Key], codes: Ints) -> None:
    rows, earlier = _repeated(codes)
    if len(rows):
        column = keys[0].other
        raise DataError(
            f"{column.place(rows[0])}: {_described([key.other for key in keys], rows[0])} is also in row "
            f"{column.places.line_name(earlier[0])}, so it is not clear which row to join. Keep one of the two, or "
            "add a column that tells them apart and that the data have too, such as file."
        )


def _described(columns: Sequence[Column], row: int) -> str:
    return ", ".join(quoted(column.text_at(row)) for column in columns)


def _nothing_matches(table: Table, other: Table, keys: Sequence[_Key]) -> str:
    names = listing(quoted(key.other.header) for key in keys)
    return (
        f"No row of {table.source} matches one of {other.source} in {names}. "
        f"The first has {_described([key.own for key in keys], 0)}, and the second "
        f"{_described([key.other for key in keys], 0)}. Spell them alike, or rename a column that is not for matching."
    )


def _account(keys: Sequence[_Key], codes: Ints, is_unmatched: Bools) -> str:
    names = listing(quoted(key.own.header) for key in keys)
    unmatched = int(is_unmatched.sum())
    account = f"Joined it by {names} to {counted(len(codes) - unmatched, 'row')}"
    if not unmatched:
        return f"{account}, with none unmatched."
    rows = np.flatnonzero(is_unmatched)
    examples = np.sort(rows[np.unique(codes[rows], return_index=True)[1]])
    shown = [_described([key.own for key in keys], row) for row in examples[:_MOST_NAMED].tolist()]
    shown += [f"{len(examples) - len(shown):,} more"] if len(examples) > len(shown) else []
    return f"{account}; {counted(unmatched, 'row is', 'rows are')} unmatched ({listing(shown)})."
