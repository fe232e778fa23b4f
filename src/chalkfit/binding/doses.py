"""Doses from the table, as a schedule for each level."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from chalkfit import capacity
from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.binding.columns import Columns
from chalkfit.errors import ChalkfitError, DataError, counted, listing
from chalkfit.expressions import Expr, Program, leaves
from chalkfit.language.leaves import ColumnLeaf, DoseTable, MatchesLeaf
from chalkfit.language.model import Mechanism, parameters_in

Key = tuple[str, ...]
# So many levels are named in a note.
_MOST_NAMED = 4


@dataclass(frozen=True)
class Schedules:
    """Those of one mechanism."""

    cells: Floats  # as a `Solver` takes them
    firsts: Mapping[
        DoseTable, Mapping[Key, int]
    ]  # for every level in the table, the row of `cells` where its doses begin
    notes: tuple[str, ...]


def read_schedules(columns: Columns, mechanism: Mechanism, fitted: Ints, like: Columns | None = None) -> Schedules:
    """`fitted` are the rows that get the doses, and `like` is as in `gives_a_dose`."""
    width = mechanism.solver.system.cells
    end = np.zeros((1, width))
    blocks, length = [end], 1  # The first schedule is empty.
    firsts: dict[DoseTable, dict[Key, int]] = {}
    notes: list[str] = []
    for table in mechanism.dose_tables:
        by_level = _doses_by_level(columns, mechanism, table, np.flatnonzero(gives_a_dose(columns, table, like)))
        _require_own_doses(columns, mechanism, table, by_level, fitted)
        firsts[table] = dict.fromkeys(columns.keys(table.within, columns.complete(list(table.within))), 0)
        cells = np.zeros((len(columns), width))
        cells[:, 0] = 1
        for n, cell in enumerate(table.cells, 1):
            cells[:, n] = _values(columns, cell)
        for key, rows in by_level.items():
            firsts[table][key] = length
            blocks += [cells[rows], end]
            length += len(rows) + 1
        notes += _notes(columns, table, by_level, fitted)
    return Schedules(np.vstack(blocks), firsts, tuple(notes))


def dose_columns(columns: Columns, table: DoseTable) -> list[str]:
    """Those in which a value makes a row a dose. Its other columns are such as the weight, which every row may have."""
    if not table.marks:
        return [cell.column for cell in leaves(MatchesLeaf, *table.cells)]
    blanks = {name: columns[name].missing for name in table.marks}
    zeros = {name: blanks[name] | (columns[name].numbers(name) == 0) for name in table.voids}
    measured = _is_measured(columns)
    for gaps in (blanks, zeros):
        if sparse := [name for name, own in gaps.items() if 2 * (own & measured).sum() > measured.sum()]:
            return sparse
    return [max(blanks, key=lambda name: (blanks[name].sum(), np.sum(zeros.get(name, 0))))]


def gives_a_dose(columns: Columns, table: DoseTable, like: Columns | None = None) -> Bools:
    """For each row. In a table of new rows, the same columns say so as in the one that it is `like`."""
    found: Bools = np.any([~columns[name].missing for name in dose_columns(like or columns, table)], axis=0)
    for name in table.voids:
        found = found & (columns[name].numbers(name) != 0)
    return found


def only_gives_a_dose(columns: Columns, like: Columns | None = None) -> Bools:
    """For each row, whether it is there for its dose, and not for a measurement."""
    found = np.zeros(len(columns), bool)
    for mechanism in columns.model.mechanisms:
        for table in mechanism.dose_tables:
            # A row that gives the time of its dose in another column may have a time to measure at, too.
            is_timed_apart = mechanism.time not in columns.model.columns_in(*table.cells)
            has_own_time = is_timed_apart and ~columns[mechanism.time].missing
            found |= gives_a_dose(columns, table, like) & np.logical_not(has_own_time)
    return found & ~_is_measured(columns)


def _is_measured(columns: Columns) -> Bools:
    measured = np.zeros(len(columns), bool)
    for name in columns.model.response_columns:
        if name in columns.supplied or columns.table.has(columns.model.columns[name].header):
            measured |= ~columns[name].missing
    return measured


def _values(columns: Columns, expr: Expr) -> Floats:
    """On every row."""

    def value_of(leaf: Expr) -> Floats:
        if isinstance(leaf, MatchesLeaf):
            return (columns[leaf.column].labels() == leaf.text).astype(float)
        assert isinstance(leaf, ColumnLeaf)
        return columns[leaf.name].numbers(leaf.name)

    return np.broadcast_to(Program([expr]).run(value_of)[0], len(columns))


def _error(columns: Columns, table: DoseTable, message: str) -> ChalkfitError:
    return columns.model.source.error(table.span, message, DataError)


def _doses_by_level(columns: Columns, mechanism: Mechanism, table: DoseTable, rows: Ints) -> dict[Key, Ints]:
    """The rows that give them, in the order of their times."""
    numbers = [leaf.name for leaf in leaves(ColumnLeaf, *table.cells)]
    for name in (*numbers, *table.within):
        for row in rows[columns[name].missing[rows]][:1]:
            raise _error(columns, table, f"{columns[name].place(row)} is empty, but its row gives a dose. Fill it in.")

    times, start = _values(columns, table.time), mechanism.solver.system.start
    for row in rows[times[rows] < start][:1]:
        raise _error(
            columns,
            table,
            f"{columns[numbers[-1]].place(row)}: this dose, at {times[row]:g}, comes before the states start, at "
            f"{start:g}. Start them earlier, as in {table.state}({times[rows].min():g}) = 0.",
        )
    rows = rows[np.argsort(times[rows], kind="stable")]
    by_level: dict[Key, list[int]] = defaultdict(list)
    for row, key in zip(rows.tolist(), columns.keys(table.within, rows), strict=True):
        by_level[key].append(row)
    if max(map(len, by_level.values()), default=0) > capacity.DOSES:
        raise _error(
            columns,
            table,
            f"one trajectory has more than the limit of {capacity.DOSES:,} doses. If the rows belong to several "
            "subjects, add: within id. Write a steady supply as a term of the rate.",
        )
    _refuse_copies(columns, table, rows, numbers[-1])
    return {key: np.array(own) for key, own in by_level.items()}


def _refuse_copies(columns: Columns, table: DoseTable, rows: Ints, shown: str) -> None:
    """A dose that is written beside each of several measurements was given once."""
    is_repeated = bool(table.marks) and min(columns[name].most_repeats for name in table.marks) > 1
    rows = rows if is_repeated else rows[_is_measured(columns)[rows]]
    cells = zip(*(_values(columns, cell)[rows].tolist() for cell in table.cells), strict=True)
    seen: dict[tuple[Key, tuple[float, ...]], int] = {}
    for row, key, own in zip(rows.tolist(), columns.keys(table.within, rows), cells, strict=True):
        if (earlier := seen.setdefault((key, own), row)) != row:
            raise _error(
                columns,
                table,
                f"{columns[shown].place(row)} has the same dose at the same time as {columns[shown].place(earlier)}, "
                "so it would be given twice. If these are different subjects, add their column after within. "
                "Otherwise leave each dose on one row only.",
            )


def _require_own_doses(
    columns: Columns, mechanism: Mechanism, table: DoseTable, by_level: Mapping[Key, Ints], fitted: Ints
) -> None:
    """A row takes its parameters from its own levels, for all its doses. So these must not belong to other levels."""
    model = columns.model
    indices = (name for used in parameters_in(*mechanism.inputs) for name in model.parameters[used].index)
    for name in set(indices).intersection(model.columns_in(*mechanism.inputs)).difference(table.within):
        labels = columns[name].labels()
        of_doses = {key: {*labels[rows]} - {""} for key, rows in by_level.items()}
        for row, key in zip(fitted.tolist(), columns.keys(table.within, fitted), strict=True):
            if labels[row] and (others := of_doses.get(key, set()) - {labels[row]}):
                raise _error(
                    columns,
                    table,
                    f"{columns[name].place(row)} has {name} '{labels[row]}', but would get the doses of {name} "
                    f"'{min(others)}' too. If each has its own, write: within {', '.join((*table.within, name))}. "
                    f'If only the amount depends on {name}, use ifelse({name} == "{labels[row]}", ...) in it.',
                )


def _notes(columns: Columns, table: DoseTable, by_level: Mapping[Key, Ints], fitted: Ints) -> Iterator[str]:
    levels = [key for key in dict.fromkeys(columns.keys(table.within, fitted)) if all(key)]
    counts = [len(by_level.get(key, ())) for key in levels]
    within = " and ".join(table.within)
    each = f"{min(counts, default=0)}" + (f" to {max(counts)}" if len(set(counts)) > 1 else "")
    dosed = table.state
    if sum(other.state == table.state for other in columns.model.dose_tables) > 1:
        dosed += f" from {listing(table.marks)}" if table.marks else ""
    told = f"The table gives {counted(sum(counts), 'dose')} of {dosed}"
    yield f"{told}: {each} for each {within}." if len(levels) > 1 else f"{told}."
    undosed = [f"'{', '.join(key)}'" for key in levels if key not in by_level]
    if within and undosed:
        yield f"No dose of {dosed} is in the table for {within} {listing(undosed, _MOST_NAMED)}."
