"""From the user's files to the one table that a model describes: found, stacked, joined, and its times as numbers."""

import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from chalkfit.arrays import Bools
from chalkfit.binding.reading import as_used_by
from chalkfit.binding.roles import level_columns
from chalkfit.errors import DataError, OptionError, counted
from chalkfit.expressions import leaves
from chalkfit.language import DataColumn, Model
from chalkfit.language.leaves import MatchesLeaf
from chalkfit.tables import FileContent, Table, Wanted, Whereabouts, read_table
from chalkfit.tables.finding.choosing import SeveralTablesError
from chalkfit.tables.reading import split_whereabouts
from chalkfit.tables.reshaping.files import FILE, file_names, refuse_copies, stack_files, with_file_names
from chalkfit.tables.reshaping.picking import pick, require_same_picks
from chalkfit.tables.reshaping.stacking import STACKED_COLUMN, Pile, stack
from chalkfit.tables.spelling import header_key, is_number, quoted
from chalkfit.tables.table import FoundTable
from chalkfit.tables.units import split_header
from chalkfit.tables.wells import well_name


@dataclass(frozen=True)
class Sources:
    """Each of `data` and `joins` is what `read_table` takes."""

    data: Sequence[Any]
    joins: Sequence[Any] = ()
    missing: Sequence[str] = ()
    at: Whereabouts = field(default_factory=Whereabouts)
    read: Callable[..., Table] = read_table  # The workbench's remembers what it has read.

    def tables(self, wanted: Wanted) -> list[Table]:
        """That of each file of the data, as it stands there."""
        return [self.read(one, missing=self.missing, at=self.at, wanted=wanted) for one in self.data]


def load_table(sources: Sources, model: Model | None, names: Sequence[str] = (), is_partial: bool = False) -> Table:
    """`names` are further headers by which to find it. A table of rows to predict or to simulate on `is_partial`."""
    if len(sources.data) == 1 and isinstance(table := sources.data[0], Table) and table.is_reshaped:
        return table
    refuse_doubles(sources.data)
    wanted = wanted_by(model, names)
    tables = sources.tables(wanted)
    if model:
        for column in model.file_columns.values() if len(tables) > 1 else ():
            with _pointing_at(model, column):
                require_same_picks(tables, column.stack)
        tables = [_stacked(model, as_used_by(model, table), is_partial) for table in tables]
    table = _of_all_files(tables, model, wanted, is_joined=bool(sources.joins))
    is_a_design = is_partial and model and not _measured(model, table).any()
    if len(tables) > 1 and not is_a_design:  # Several plates may well have one design.
        refuse_copies(tables)
    for other in sources.joins:
        table = _joined(table, other, sources, wanted, model)
    if model:
        for column in model.file_columns.values():
            table = _with_times(model, column, table, is_partial) if column.timing else table
    return replace(table, is_reshaped=True)


def refuse_repeated_measurements(model: Model, table: Table) -> None:
    """Stacking and joining repeat the other columns. That suits a dose, but a measurement would count many times."""
    for likelihood in model.likelihoods:
        declared = [model.file_columns.get(name) for name in model.columns_in(likelihood.response)]
        repeats = [table.column(column.header).most_repeats if column else 1 for column in declared]
        if min(repeats, default=1) > 1 and (column := declared[0]):
            raise model.source.error(
                likelihood.span,
                f"stacking or joining puts a cell of {quoted(column.read_header)} in {min(repeats):,} rows, so one "
                "measurement would count as often. If it stands beside the stacked columns, write "
                f"data {column.name} = columns({quoted(column.read_header)}). Otherwise fit it in a model of its own.",
                DataError,
            )


def refuse_doubles(data: Sequence[Any]) -> None:
    paths = [os.fsdecode(one) for one in data if isinstance(one, str | os.PathLike)]
    seen = set()
    for path in filter(os.path.exists, map(os.path.expanduser, paths)):
        real = os.path.normcase(os.path.realpath(path))
        if real in seen:
            raise OptionError(f"{path} is given twice, so its rows would count twice. Give it once.")
        seen.add(real)


def wanted_by(model: Model | None, names: Sequence[str]) -> Wanted:
    if model is None:
        return Wanted(tuple(names))
    columns = model.file_columns.values()
    plain = [column.read_header for column in columns if not (column.stack or column.labels_of)]
    in_stacks = [text for column in columns for item in column.stack for text in item]
    in_file = dict.fromkeys([*plain, *in_stacks])
    # A table may also have been stacked, or its times converted, already.
    made = [header for column in columns for header in (column.read_header, column.header)]
    also = [name for name in dict.fromkeys([*made, *names]) if name not in in_file]
    compared = leaves(MatchesLeaf, *model.spans, *(rule.condition for rule in model.stated_limits))
    return Wanted(tuple(in_file), tuple(also), frozenset(leaf.text for leaf in compared), frozenset(_stand_ins(model)))


def _stand_ins(model: Model) -> Iterator[tuple[str, str]]:
    """Each name of a column, with each header that it is read from."""
    for column in model.file_columns.values():
        stacked = model.columns[column.labels_of] if column.labels_of else column
        originals = [text for item in stacked.stack for text in item] or [column.read_header]
        yield from itertools.product((column.name, column.read_header, column.header), originals)


@contextmanager
def _pointing_at(model: Model, column: DataColumn) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise (column.lent_by or model.source).error(column.span, str(error), DataError) from None


def _stacked(model: Model, table: Table, is_partial: bool) -> Table:
    columns = [column for column in model.file_columns.values() if column.stack]
    for column in [column for column in columns if _is_stacked_already(model, column, table)]:
        table = table.with_account(f"Its column {quoted(column.read_header)} is taken as stacked already.")
        columns.remove(column)
    columns = [column for column in columns if _holds_any(table, column) or not is_partial]
    if not columns:
        return table
    plain = [column.read_header for column in model.file_columns.values() if not (column.stack or column.labels_of)]
    spared = {position for header in plain for position in table.headings.find(header)}
    piles = {}
    for column in columns:
        with _pointing_at(model, column):
            piles[column.name] = Pile(column.read_header, pick(table, column.stack, spared), _labels_for(model, column))
    _require_partners(model, piles)
    if not any(pile.by for pile in piles.values()):  # The check `independence` looks within the columns.
        longest = max(piles, key=lambda name: len(piles[name].picks))
        piles[longest] = piles[longest]._replace(by=STACKED_COLUMN)

    def headers(names: Sequence[str]) -> list[str]:
        return [table.headers[one.position] for name in names if name in piles for one in piles[name].picks]

    table = table.used_as(headers(model.number_columns), headers(model.response_columns))
    with _pointing_at(model, columns[0]):
        return stack(table, list(piles.values()), spared)


def _labels_for(model: Model, column: DataColumn) -> str | None:
    return next((other.read_header for other in model.columns.values() if other.labels_of == column.name), None)


def _holds_any(table: Table, column: DataColumn) -> bool:
    return any(table.headings.holds(text) for item in column.stack for text in item)


def _is_stacked_already(model: Model, column: DataColumn, table: Table) -> bool:
    """As the tables that chalkfit simulates are. In those, a pattern such as "y*" fits the stacked column itself."""
    if not (table.has(column.read_header) or table.has(column.header)):
        return False
    labels = _labels_for(model, column)
    has_labels = labels is not None and table.has(labels)
    return not _holds_any(table, column) or (has_labels and len(column.stack[0]) == len(column.stack) == 1)


def _require_partners(model: Model, piles: dict[str, Pile]) -> None:
    for likelihood in model.likelihoods:
        used = (model.columns[name].labels_of or name for name in model.columns_in(*likelihood.expressions))
        sizes = {name: len(piles[name].picks) for name in used if name in piles}
        if len(set(sizes.values())) > 1:
            fewer, more = min(sizes, key=sizes.__getitem__), max(sizes, key=sizes.__getitem__)
            raise model.source.error(
                likelihood.span,
                f"{more} is {counted(sizes[more], 'column')} and {fewer} is {sizes[fewer]:,}, so they cannot be paired "
                f'one by one. Name as many for each or, for one column that serves all, write data {fewer} = "header".',
                DataError,
            )


def _of_all_files(tables: list[Table], model: Model | None, wanted: Wanted, is_joined: bool) -> Table:
    names = file_names([table.source for table in tables])
    is_asked_for = FILE in map(header_key, wanted.every)
    if len(tables) == 1:
        return with_file_names(tables[0], names, [len(tables[0])]) if is_asked_for else tables[0]
    for table in tables:
        if table.has(FILE) and (is_asked_for or is_joined):
            raise DataError(
                f'{table.source} has a column "{FILE}" of its own, and that is also what the names of several files '
                "are called. Rename the column."
            )
        if model:
            _require_some_likelihood(model, table, tables)
    headers = [column.read_header for column in model.file_columns.values()] if model else wanted.names
    return stack_files(tables, names, headers)


def _require_some_likelihood(model: Model, table: Table, tables: list[Table]) -> None:
    """Files may hold different responses. But one that lacks a column for each would be left out in silence."""

    def is_lacking(column: DataColumn) -> bool:
        is_elsewhere = any(other.has(column.read_header) for other in tables)
        return is_elsewhere and len(table.headings.find(column.read_header)) != 1

    lacking = [
        [model.columns[name] for name in model.columns_in(*likelihood.expressions) if is_lacking(model.columns[name])]
        for likelihood in model.likelihoods
    ]
    if lacking and all(lacking):
        with _pointing_at(model, lacking[0][0]):
            table.column(lacking[0][0].read_header)


def _joined(table: Table, data: Any, sources: Sources, wanted: Wanted, model: Model | None) -> Table:
    from chalkfit.tables.reshaping.joining import join

    names = [column.read_header for column in model.file_columns.values()] if model else wanted.names
    lacking = tuple(name for name in names if not table.has(name))
    # Where wells or doses head the table's columns, they are cells of its map.
    keys = tuple(header for header in table.headers if not (well_name(header) or is_number(header)))
    file, at = split_whereabouts(data)
    try:
        other = sources.read(file, missing=sources.missing, at=at, wanted=replace(wanted, names=lacking, also=keys))
    except SeveralTablesError as error:  # --sheet and --range are for the data.
        name = file.name if isinstance(file, FileContent) else os.fsdecode(file)
        raise SeveralTablesError(error.problem, error.choices, partial(_option_to_join, name)) from None
    if other.has(FILE) and not table.has(FILE):
        table = with_file_names(table, file_names([table.source]), [len(table)])
    return join(table, as_used_by(model, other) if model else other)


def _option_to_join(file: str, choice: FoundTable) -> str:
    return '--join "' + "#".join(filter(None, [file, choice.sheet, choice.area])) + '"'


def _with_times(model: Model, column: DataColumn, table: Table, is_partial: bool) -> Table:
    from chalkfit.tables.reshaping.calendar import calendar_of
    from chalkfit.tables.reshaping.midnight import series_starts
    from chalkfit.tables.reshaping.times import read_times

    assert column.timing
    header = column.header if table.has(column.header) and not table.has(column.read_header) else column.read_header
    if is_partial and not table.has(header):
        return table
    with _pointing_at(model, column):
        written = table.column(header)
        # Numbers that the user has chosen, rather than an instrument, are in the model's unit.
        if is_partial and not (written.unit or split_header(written.header)[1]):
            written = replace(written, heading=replace(written.heading, unit=column.timing.unit))
        levels = [model.columns[name].read_header for name in level_columns(model)]
        starts, calendar = partial(series_starts, table, levels), calendar_of(table, levels)
        timing, is_measured = column.timing, _measured(model, table)
        is_used = is_measured if is_measured.any() else np.ones(len(table), bool)
        times = read_times(written, column.header, timing.unit, timing.forms, is_used, starts, calendar)
    others = [other for other in table.columns if other.header != column.header]
    table = table.with_columns([*others, times.column]).with_notes(times.notes)
    return replace(table, dated=(*table.dated, column.header)) if times.has_dates else table


def _measured(model: Model, table: Table) -> Bools:
    headers = [model.columns[name].read_header for name in model.response_columns]
    present = [~table.column(header).missing for header in headers if len(table.headings.find(header)) == 1]
    return np.any(present, axis=0) if present else np.zeros(len(table), bool)
