"""Choosing which measurements to fit does not undo a dose that came before them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.binding.columns import Columns
from chalkfit.binding.conditions import rows_where
from chalkfit.binding.doses.refusals import how_to_part
from chalkfit.binding.doses.rows import gives_a_dose, gives_any_dose, grouped, is_measured
from chalkfit.errors import DataError
from chalkfit.expressions import Expr
from chalkfit.language import Model
from chalkfit.language.leaves import DoseTable
from chalkfit.tables import Column, Table


class _Loss(NamedTuple):
    dose: int  # its row
    row: int  # one that would lose it
    is_earlier: bool  # whether all of its part of the table comes before that row


def with_their_doses(
    model: Model,
    table: Table,
    is_chosen: Bools,
    condition: Expr,
    tested: Mapping[Expr, Column],
    value_of: Callable[[Expr], Floats],
) -> Table:
    """The chosen rows, and the doses of their levels, but for those that the condition rules out for another reason.

    `tested` has the column of each of its leaves. A kept dose loses the measurement beside it.
    """
    columns = Columns(model, table)
    silent = _silent_on_doses(columns, list(tested.values()), is_chosen)
    telling = {leaf: column for leaf, column in tested.items() if column.header not in silent}

    def without_silent(leaf: Expr) -> Floats:
        return value_of(leaf) if leaf in telling else np.full(len(table), np.nan)

    is_ruled_out = rows_where(condition, without_silent, len(table), truth=False)
    is_added = np.zeros(len(table), bool)
    for doses in model.dose_tables:
        keys = columns.keys(doses.within, np.arange(len(table)))
        chosen_levels = {key for key, chosen in zip(keys, is_chosen, strict=True) if chosen}
        is_added |= gives_a_dose(columns, doses) & np.array([key in chosen_levels for key in keys])
    is_added &= ~is_chosen & ~is_ruled_out
    _require_own_doses("--where", columns, list(telling.values()), is_chosen | is_added, is_ruled_out)
    for name in model.response_columns:
        if table.has(header := model.columns[name].header):
            table = table.without_cells(header, np.flatnonzero(is_added))
    return table.take(np.flatnonzero(is_chosen | is_added))


def require_doses_in_groups(model: Model, table: Table, by: list[Column]) -> None:
    """A dose without a group would be lost, and so would one in a group without measurements."""
    columns = Columns(model, table)
    is_dose = gives_any_dose(columns)
    for column in by:
        for row in np.flatnonzero(is_dose & (column.missing | _sets_doses_apart(columns, column)))[:1]:
            raise DataError(
                f"--by: the row of {column.place(row)} gives a dose, which no group would get. "
                "Label it as its measurements are or, if it serves several groups, copy it into each."
            )
    every_row = np.ones(len(table), bool)
    _require_own_doses("--by", columns, by, every_row, every_row)


def _silent_on_doses(columns: Columns, tested: Sequence[Column], is_chosen: Bools) -> set[str]:
    """The headers of the time, the amount and the measurements, and of a column such as EVID that picks out those."""
    model = columns.model
    names = {mechanism.time for mechanism in model.mechanisms} | set(model.response_columns)
    names |= {name for doses in model.dose_tables for name in doses.marks if columns[name].missing.any()}
    found = {columns[name].header for name in names if columns.table.has(model.columns[name].header)}
    if not (is_chosen & gives_any_dose(columns)).any():
        found |= {column.header for column in tested if _sets_doses_apart(columns, column)}
    return found


def _sets_doses_apart(columns: Columns, column: Column) -> bool:
    """Whether no dose shares its label with a row that only holds a measurement."""
    is_dose, labels = gives_any_dose(columns), column.labels()
    of_measurements = set(labels[is_measured(columns) & ~is_dose])
    return bool(of_measurements) and of_measurements.isdisjoint(labels[is_dose])


def _require_own_doses(
    option: str, columns: Columns, parting: Sequence[Column], is_kept: Bools, may_be_lost: Bools
) -> None:
    """Stops where the `parting` columns may not part runs, but days or analytes, whose rows need each other's doses."""
    is_any_dose = gives_any_dose(columns)
    for mechanism in columns.model.mechanisms:
        for doses in mechanism.dose_tables:
            is_dose = gives_a_dose(columns, doses)
            is_lost = is_dose & may_be_lost
            times = _times(columns, mechanism.time, doses, is_dose)
            for parts in _parts_of_levels(columns, doses, parting, np.flatnonzero(~np.isnan(times))):
                kept = [rows[is_kept[rows]] for rows in parts if is_kept[rows].any()]
                fits = kept if option == "--by" or not kept else [np.concatenate(kept)]
                undosed = [rows for rows in fits if not is_any_dose[rows].any()]
                loss = _lost_to_later(parts, kept, is_lost, times)
                if not (loss := loss or _lost_to_undosed(parts, undosed, is_lost, times)):
                    continue
                column = next(own for own in parting if own.text_at(loss.dose) != own.text_at(loss.row))
                remedy = "leave this column empty on the rows of doses, and choose rows with --where"
                if loss.is_earlier:
                    remedy = f'choose rows by their time, as in --where "{mechanism.time} >= {times[loss.row]:g}"'
                raise DataError(
                    f"{option}: other rows would lose the dose at {column.place(loss.dose)}. If it acts on them, "
                    f"{remedy}. If not, {how_to_part(columns, doses, column)}"
                )


def _lost_to_later(parts: list[Ints], kept: list[Ints], is_lost: Bools, times: Floats) -> _Loss | None:
    """The time runs on from one part to the next, as from day to day."""
    if not kept:
        return None
    first = max((int(rows[times[rows].argmin()]) for rows in kept), key=times.__getitem__)
    for rows in parts:
        lost = rows[is_lost[rows] & (times[rows] < times[first])]
        if len(lost) and times[rows].max() <= times[first]:
            return _Loss(int(lost[0]), first, is_earlier=True)
    return None


def _lost_to_undosed(parts: list[Ints], undosed: list[Ints], is_lost: Bools, times: Floats) -> _Loss | None:
    """A fit is left with no dose at all, as that of a metabolite is if the doses have the drug's label."""
    for own in undosed:
        last = int(own[times[own].argmax()])
        for rows in parts:
            if len(lost := rows[is_lost[rows] & (times[rows] < times[last])]):
                return _Loss(int(lost[0]), last, is_earlier=False)
    return None


def _times(columns: Columns, time: str, doses: DoseTable, is_dose: Bools) -> Floats:
    """Of each row's dose, if it gives one, and otherwise of its measurement."""
    of_doses = columns.model.columns_in(doses.time)
    dose_time = time if time in of_doses else of_doses[0]
    return np.where(is_dose, columns[dose_time].readable()[0], columns[time].readable()[0])


def _parts_of_levels(columns: Columns, doses: DoseTable, parting: Sequence[Column], rows: Ints) -> Iterator[list[Ints]]:
    """For each level that has its own doses: its rows, grouped by their labels in the `parting` columns."""
    labels = [column.labels() for column in parting]
    for own in grouped(columns, doses, rows).values():
        parts: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for row in own.tolist():
            parts[tuple(each[row] for each in labels)].append(row)
        yield [np.array(part) for part in parts.values()]
