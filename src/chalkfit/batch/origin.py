"""What a run of many fits was given. Its figures and its report go back to this."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.batch.constants import Constant, constant_columns
from chalkfit.batch.parcels import ModelText
from chalkfit.batch.splitting import Grouping
from chalkfit.binding import BoundModel, bind
from chalkfit.errors import ChalkfitError
from chalkfit.language import Model
from chalkfit.settings import Selection, Settings
from chalkfit.tables import Table


@dataclass(frozen=True, repr=False, eq=False)
class RunOrigin:
    model: ModelText
    table: Table
    grouping: Grouping
    settings: Settings
    selection: Selection

    @cached_property
    def constants(self) -> dict[str, list[Constant]]:
        """By header, each group's value in the columns that do not vary within any group."""
        return constant_columns(self.table, self.grouping, self.model.parsed())

    @cached_property
    def telling(self) -> list[str]:
        """The headers of those constants that differ between groups."""
        return [header for header, values in self.constants.items() if len(set(values)) > 1]

    def bound(self, levels: tuple[str, ...]) -> BoundModel | None:
        """The model with one group's rows or, if it refuses them, with those that can be read. None if that fails."""
        model, table = self.model.parsed(), self.table.take(self.grouping.rows[levels])
        with suppress(ChalkfitError):
            return bind(model, table)
        with suppress(ChalkfitError):
            rows = _readable_rows(model, table)
            return bind(model, table.take(rows)) if len(rows) else None
        return None


def _readable_rows(model: Model, table: Table) -> Ints:
    is_readable = np.ones(len(table), bool)
    for name, declared in model.file_columns.items():
        if name in model.number_columns:
            column = table.column(declared.header)
            is_readable &= column.missing | np.isfinite(column.readable()[0])
    return np.flatnonzero(is_readable)
