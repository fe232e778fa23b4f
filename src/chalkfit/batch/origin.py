"""What a run of many fits was given. Its figures and its report go back to this."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalkfit.batch.constants import Constant, constant_columns
from chalkfit.batch.parcels import ModelText
from chalkfit.batch.splitting import Grouping
from chalkfit.binding import BoundModel, bind
from chalkfit.errors import ChalkfitError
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

    def bound(self, levels: tuple[str, ...]) -> BoundModel | None:
        """The model with one group's rows, less any that hold a cell that cannot be read. None if it refuses them."""
        model, table = self.model.parsed(), self.table.take(self.grouping.rows[levels])
        is_readable = np.ones(len(table), bool)
        for name, declared in model.file_columns.items():
            if name in model.number_columns and not (column := table.column(declared.header)).is_numeric:
                is_readable &= column.missing | np.isfinite(column.readable()[0])
        if not is_readable.any():
            return None
        try:
            return bind(model, table.take(np.flatnonzero(is_readable)))
        except ChalkfitError:
            return None
