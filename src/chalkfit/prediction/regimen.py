"""The doses in a table of rows to predict, which take the place of those that were fitted."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from chalkfit.arrays import Bools
from chalkfit.binding import BoundModel
from chalkfit.binding.columns import Columns
from chalkfit.binding.doses.rows import dose_columns, gives_a_dose, only_gives_a_dose
from chalkfit.binding.doses.schedules import Schedules, read_schedules
from chalkfit.binding.layout import Key
from chalkfit.binding.mechanisms import Solving
from chalkfit.binding.roles import header_in
from chalkfit.errors import DataError, listing
from chalkfit.expressions import Routine
from chalkfit.language.leaves import DoseTable
from chalkfit.tables import Column, Table, table_of
from chalkfit.tables.spelling import quoted

# The one level of a column that the table lacks. Its doses then go to every level.
_EVERY = "every"


@dataclass(frozen=True)
class Regimen:
    fitted: Columns
    columns: Columns  # the table's, and stand-ins for those that it lacks
    given: frozenset[str]  # the columns that it has
    is_dose: Bools  # for each row, whether it only gives a dose
    solving: Solving

    @property
    def times(self) -> set[str]:
        """The columns of the times at which states are predicted."""
        return {mechanism.time for mechanism in self.fitted.model.mechanisms}

    def within(self, doses: DoseTable) -> tuple[str, ...]:
        """The columns whose levels have doses of their own here."""
        return tuple(name for name in doses.within if name in self.given)

    def firsts(self, doses: DoseTable) -> Mapping[Key, int]:
        """For each level of `within(doses)`, as the table spells it: where its doses begin."""
        (known,) = (own.firsts[doses] for own in self.solving.schedules.values() if doses in own.firsts)
        places = [doses.within.index(name) for name in self.within(doses)]
        return {tuple(key[place] for place in places): first for key, first in known.items()}

    def ranges_left(self, doses: DoseTable) -> dict[Key, str]:
        """For each level with a dose that is smaller or larger than any that was fitted: the range of those."""
        found: dict[Key, str] = {}
        is_known, is_asked = gives_a_dose(self.fitted, doses), gives_a_dose(self.columns, doses, self.fitted)
        for name in dose_columns(self.fitted, doses):
            if name in doses.voids and is_known.any():
                known, asked = self.fitted[name].numbers(name)[is_known], self.columns[name].numbers(name)
                rows = np.flatnonzero(is_asked & ((asked < known.min()) | (asked > known.max())))
                text = f"{name} from {known.min():g} to {known.max():g}"
                found |= dict.fromkeys(self.columns.keys(self.within(doses), rows), text)
        return found

    @property
    def note(self) -> str:
        own = [note for schedules in self.solving.schedules.values() for note in schedules.notes]
        return " ".join([f"The doses are those in {self.columns.table.source}, and none of the fitted ones.", *own])


def read_regimen(bound: BoundModel, table: Table | None) -> Regimen | None:
    """None if there is no table with a column of doses."""
    model, fitted = bound.model, bound.layout.columns
    headers = {name: header for name in model.columns if table and (header := header_in(model, table, name))}
    stated = [doses for doses in model.dose_tables if not headers.keys().isdisjoint(dose_columns(fitted, doses))]
    if not (table and stated):
        return None
    for name in model.columns_in(*(cell for doses in stated for cell in doses.cells)):
        table.column(headers.get(name, model.columns[name].header))  # Asking for one that is absent raises the error.
    marks = [name for name in _marks(bound) if name in headers]
    if all(table.column(headers[name]).missing.all() for name in marks):
        raise DataError(
            f"The column {quoted(headers[marks[0]])} of {table.source} is empty. Put in the doses, or a 0 for none. "
            "To predict under the fitted doses, delete the column."
        )
    within = {name for doses in model.dose_tables for name in doses.within}
    supplied = {name: _filled(_EVERY if name in within else "", len(table)) for name in model.columns}
    supplied |= {name: table.column(header) for name, header in headers.items()}
    columns = Columns(model, table, supplied)

    is_dose = only_gives_a_dose(columns, fitted)
    dosed = np.flatnonzero(is_dose if is_dose.all() else ~is_dose)
    assert bound.layout.solving
    schedules: dict[Routine, Schedules] = {
        mechanism.solver: read_schedules(columns, mechanism, dosed, fitted) for mechanism in model.mechanisms
    }
    solving = replace(bound.layout.solving, schedules=schedules)
    return Regimen(fitted, columns, frozenset(headers), is_dose, solving)


def how_to_give_doses(bound: BoundModel) -> str:
    headers = listing(quoted(bound.model.columns[name].header) for name in _marks(bound))
    return f"To predict under other doses, give --rows a table that has them under {headers}, with their times."


def _marks(bound: BoundModel) -> list[str]:
    fitted = bound.layout.columns
    return list(dict.fromkeys(name for doses in bound.model.dose_tables for name in dose_columns(fitted, doses)))


def _filled(cell: str, rows: int) -> Column:
    return table_of({"cell": [cell] * rows, "row": np.arange(rows)}).column("cell")
