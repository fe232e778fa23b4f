"""From the options that state rows to those of an experiment that follows a pilot, or that has only priors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chalkfit.api.data import DataOptions, read_new_table
from chalkfit.api.inputs import DataLike
from chalkfit.binding.columns import Columns
from chalkfit.binding.reading import columns_for
from chalkfit.binding.roles import header_in, level_columns
from chalkfit.errors import OptionError, listing
from chalkfit.prediction.values import At
from chalkfit.simulation.blueprint import Blueprint, renewable_columns
from chalkfit.simulation.cells import Cells
from chalkfit.simulation.completing import completed, open_columns, spelt_as_fitted
from chalkfit.simulation.design import outcome_columns, require_few_rows, require_stated, setting_columns, stated_cells
from chalkfit.simulation.knowledge import Knowledge
from chalkfit.tables.reshaping.files import FILE
from chalkfit.tables.spelling import quoted


@dataclass(frozen=True)
class NextRows:
    rows: Blueprint
    # The columns of levels, such as day, that the user has left open. By default their levels are new.
    unstated: Sequence[str]
    notes: Sequence[str] = ()
    is_pilot: bool = False

    @classmethod
    def of_pilot(cls, knowledge: Knowledge) -> "NextRows":
        assert knowledge.fitted
        return cls(knowledge.fitted, renewable_columns(knowledge.model), is_pilot=True)

    @classmethod
    def of_values(cls, knowledge: Knowledge, at: At, count: int | None, fixed: Cells | None = None) -> "NextRows":
        """`fixed` holds one cell for each of some columns, which every measurement gets."""
        model = knowledge.model
        cells = stated_cells(model, at, count)
        if stated := [name for name in cells if name in outcome_columns(model) or name in (fixed or {})]:
            reason = "--within chooses it" if stated[0] in (fixed or {}) else "it is what will be measured"
            raise OptionError(f"--at: leave out {stated[0]}, since {reason}.")
        require_few_rows(count or 1)
        return _completed(knowledge, _with_fixed(Blueprint.of_values(model, cells, count or 1), fixed), [])

    @classmethod
    def of_table(
        cls, knowledge: Knowledge, data: DataLike, options: DataOptions, fixed: Cells | None = None
    ) -> "NextRows":
        model, pilot = knowledge.model, knowledge.pilot
        table = read_new_table(data, options, model, follows_a_fit=bool(pilot))
        headers = {name: header for name in model.file_columns if (header := header_in(model, table, name))}
        renamed = {name: table.column(own) for name, own in headers.items() if own != model.columns[name].header}
        columns = Columns(model, columns_for(model, table).table, renamed)
        rows = _with_fixed(Blueprint.of(columns, pilot.layout.columns if pilot else None), fixed)

        # An unused header may be misspelt, so then only levels are filled in. Asking for a column raises its error.
        used = {table.position(header) for header in headers.values()}
        unused = [header for n, header in enumerate(table.headers) if n not in used and header != FILE]
        of_a_pilot = level_columns(model) if unused else model.file_columns
        fillable = (of_a_pilot if pilot else renewable_columns(model)) if headers else ()
        for name in open_columns(rows, pilot):
            if name not in fillable:
                columns[name]
        # With doses or several responses, a row need not have every cell.
        if not model.dose_tables and len(model.likelihoods) == 1:
            for name in setting_columns(model, fixed or ()):
                if name in headers:
                    columns[name].require_filled()
        of_numbers = [note for name in model.number_columns if name in headers for note in columns[name].notes(name)]
        ignored = f"The model does not use {listing(map(quoted, unused))}. Each row of a design is one measurement."
        return _completed(knowledge, rows, [*table.notes, *of_numbers, *([ignored] if unused and headers else [])])


def _with_fixed(rows: Blueprint, fixed: Cells | None) -> Blueprint:
    return rows.crossed_with(Blueprint.of_values(rows.model, fixed)).distinct() if fixed else rows


def _completed(knowledge: Knowledge, rows: Blueprint, notes: Sequence[str]) -> NextRows:
    model, fitted = knowledge.model, knowledge.fitted
    lacking = open_columns(rows, knowledge.pilot)
    unstated = [name for name in renewable_columns(model) if name in lacking]
    if not fitted:
        require_stated(model, {*rows.cells, *unstated}.difference(outcome_columns(model)))
        return NextRows(rows.with_cells({name: np.full(len(rows), "1", object) for name in unstated}), unstated, notes)
    rows = spelt_as_fitted(rows, fitted)
    if taken := [name for name in lacking if name not in unstated]:
        notes = [*notes, f"The design does not state {listing(taken)}, so it has the same as the pilot."]
    return NextRows(completed(rows, lacking, fitted), unstated, notes)
