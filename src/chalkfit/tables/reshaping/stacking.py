"""Columns that stand side by side, put one below the other."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import PureWindowsPath
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.errors import counted, listing
from chalkfit.tables.capacity import check_growth
from chalkfit.tables.column import Column
from chalkfit.tables.headings import Heading
from chalkfit.tables.places import Places
from chalkfit.tables.repeats import repeats_in
from chalkfit.tables.reshaping.gathering import at_rows, blanks, column_of, label_column, one_after_another, shared_unit
from chalkfit.tables.reshaping.picking import Pick
from chalkfit.tables.reshaping.titles import refuse_titles
from chalkfit.tables.spelling import is_number, quoted
from chalkfit.tables.strays import Stray
from chalkfit.tables.strays.words import summary_wording
from chalkfit.tables.table import Table
from chalkfit.tables.time_spelling import seconds_in
from chalkfit.tables.units import split_header

# The headers of what stacking adds where the model and the table have no names for them.
STACKED_COLUMN, STACKED_ROW = "stacked column", "stacked row"
# So many columns tell whether a row is a summary. Among a thousand wells, some would each raise a false alarm.
_COLUMNS_ASKED = 9
_MOST_NAMED = 3


class Pile(NamedTuple):
    """The columns that are stacked into one."""

    header: str
    picks: Sequence[Pick]
    by: str | None  # the header of the column that gets their labels


def stack(table: Table, piles: Sequence[Pile], kept: Collection[int] = ()) -> Table:
    """The first columns of all piles share their rows, and so on. A pile that has fewer columns ends in blanks.

    The other columns repeat, and so do those `kept`, even if they are stacked too.
    """
    stacked = {one.position for pile in piles for one in pile.picks}
    columns = {position: table.column_at(position) for position in stacked}
    depth = max(len(pile.picks) for pile in piles)
    step = f"Stacking {counted(depth, 'column')} of {counted(len(table), 'row')}"
    check_growth(table.source, depth * len(table), step)
    is_filled = np.zeros((depth, len(table)), bool)
    for pile in piles:
        for layer, one in enumerate(pile.picks):
            is_filled[layer] |= ~columns[one.position].missing
    # A table with no readings at all is a plan, on which to simulate.
    is_filled |= not is_filled.any()
    layers, rows = np.flatnonzero(is_filled.any(axis=1)), np.flatnonzero(is_filled.any(axis=0))

    sides = [table.column_at(position) for position in range(min(*stacked, _COLUMNS_ASKED))]
    refuse_titles(sides, rows)

    made = [column for pile in piles for column in _of_pile(table, pile, columns, layers, rows)]
    made_headers = {column.header for column in made}
    others = [column for position, column in enumerate(table.columns) if position not in stacked or position in kept]
    others = [column for column in others if column.header not in made_headers]
    if len(layers) > 1 and not any(_tells_apart(column, rows) for column in others[:_COLUMNS_ASKED]):
        others.append(_row_names(table, columns[piles[0].picks[0].position]))
    repeated = at_rows(others, np.tile(rows, len(layers)))
    empty = [one.label for layer, one in enumerate(piles[0].picks) if not is_filled[layer].any()]
    account = _account(piles, len(layers) * len(rows), depth - len(layers), len(table) - len(rows))
    named = [f"Empty: {listing(map(quoted, dict.fromkeys(empty)))}."] if empty else []
    return table.with_columns([*repeated, *made]).with_account(account, *named, *_passed_over(table, piles))


def _tells_apart(column: Column, rows: Ints) -> bool:
    """A column of means differs from row to row too, but names none."""
    return not summary_wording(column.header) and len(repeats_in(column, rows).labels) == len(rows)


def _row_names(table: Table, like: Column) -> Column:
    """The readings in a row may be of one animal, and the check `independence` must be able to look within it."""
    places, stem = like.places, PureWindowsPath(table.source).stem
    labels = [f"{stem} row {places.line_name(row)}" for row in range(len(table))]
    return label_column(Heading.named(STACKED_ROW), labels, places, like, np.arange(len(table)))


def _of_pile(table: Table, pile: Pile, columns: Mapping[int, Column], layers: Ints, rows: Ints) -> list[Column]:
    picks = [pile.picks[layer] for layer in layers if layer < len(pile.picks)] or pile.picks[:1]
    members = [columns[one.position] for one in picks]
    strays = _shared_strays(members)
    parts = [column.settled(strays) for column in at_rows(members, rows)]
    lacking = len(layers) - len(picks)
    parts += [blanks(table.source, pile.header, lacking * len(rows))] if lacking else []
    heading = Heading.named(pile.header, shared_unit(members))
    values = column_of(heading, one_after_another(parts, names_cells=True), members[0].markers)
    if pile.by is None:
        return [values]
    labels = [one.label for one in picks] + [""] * lacking
    origins = tuple(part.places.origin_of(0) for part in parts)
    which = np.minimum(np.arange(len(labels)), len(origins) - 1)
    places = Places(origins, np.zeros(len(labels), np.intp), which)
    layer_of_row = np.repeat(np.arange(len(labels)), len(rows))
    return [
        label_column(
            Heading.named(pile.by, _unit_of_headers(table, picks[0])), labels, places, members[0], layer_of_row
        ),
        values,
    ]


def _unit_of_headers(table: Table, first: Pick) -> str:
    """Where times head the columns, "Time [min]" may stand before them, over the names of the wells."""
    groups = table.headings[first.position].groups
    if first.label not in groups or not is_number(first.label):
        return ""
    level = groups.index(first.label)
    for position in range(min(first.position, _COLUMNS_ASKED)):
        side = table.column_at(position)
        unit = split_header("".join(side.heading.groups[level : level + 1]))[1]
        if seconds_in(unit) and side.text_at(0)[:1].isalpha():
            return unit
    return ""


def _shared_strays(columns: Sequence[Column]) -> dict[int, Stray]:
    """The rows that are strays in at least half of the columns that are asked."""
    asked = columns[:: math.ceil(len(columns) / _COLUMNS_ASKED)]
    found = [column.strays_in_sheet for column in asked]
    votes = Counter(row for strays in found for row in strays)
    return {row: stray for strays in found for row, stray in strays.items() if 2 * votes[row] >= len(asked)}


def _passed_over(table: Table, piles: Sequence[Pile]) -> list[str]:
    picks = [one for pile in piles for one in pile.picks]
    labels, positions = {one.label for one in picks}, {one.position for one in picks}
    stretch = range(min(positions), max(positions))
    names = [
        quoted(heading.name)
        for position, heading in enumerate(table.headings)
        if heading.is_statistic and position not in positions
        if position in stretch or not labels.isdisjoint(heading.groups)
    ]
    return [f"Not taken for replicates: {listing(names)}."] if names else []


def _account(piles: Sequence[Pile], rows: int, empty_columns: int, empty_rows: int) -> str:
    def described(pile: Pile) -> str:
        labels = [quoted(label) for label in dict.fromkeys(one.label for one in pile.picks)]
        named = listing(labels) if len(labels) <= _MOST_NAMED else f"{labels[0]} to {labels[-1]}"
        return f"{counted(len(pile.picks), 'column')} ({named})"

    empty = [counted(count, noun) for count, noun in ((empty_columns, "column"), (empty_rows, "row")) if count]
    without = f", without {listing(empty)} that had no readings" if empty else ""
    return f"Stacked {listing(dict.fromkeys(map(described, piles)))} into {counted(rows, 'row')}{without}."
