"""The two questions that `chalkfit.predict` puts to a fit: what will be measured, and what was in a sample."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from chalkfit import progress
from chalkfit.binding.columns import Columns
from chalkfit.errors import DataError, OptionError, listing
from chalkfit.prediction.bands import predict_response
from chalkfit.prediction.design import Design
from chalkfit.prediction.result import PredictionResult, Unknown, UnknownsResult
from chalkfit.prediction.values import Cell, Row, header_in, read_rows, require_few
from chalkfit.results import Result
from chalkfit.tables import Column, Table


@dataclass(frozen=True)
class Question:
    fit: Result
    designs: list[Design]  # one for each response
    values: dict[str, list[Cell]]  # what `at` gave, by column
    mass: float  # of the intervals
    seed: int
    notes: Sequence[str] = ()  # on what the columns mean

    def forward(self, table: Table | None) -> PredictionResult:
        """The curve and new measurements, at the rows of the table and the values of `at`."""
        parameters = self.fit.parameter_draws()
        responses = {}
        notes = self._reading_notes(table)
        for design in self.designs:
            asked = self._rows(design, table)
            predicted, its_notes = predict_response(design, asked, parameters, self.mass, self.seed)
            responses[design.seen.name] = predicted
            notes += its_notes
        return PredictionResult(**self._common(notes), responses=responses)

    def _rows(self, design: Design, table: Table | None) -> list[Row]:
        values = {name: cells for name, cells in self.values.items() if name in design.columns or name in design.levels}
        listed: list[Row] = [{}]
        if table is not None:
            listed = self._listed(design, table)
            if twice := [name for name in values if name in listed[0]]:
                raise _given_twice(table, twice[0])
            # The header may be misspelt, so no default is taken. Asking for the column raises the error.
            if lacking := [name for name in design.continuous if name not in listed[0] and name not in values]:
                table.column(design.bound.model.columns[lacking[0]].header)
        require_few(len(listed) * math.prod(map(len, values.values())))
        names = sorted(values, key=lambda name: name not in design.levels)
        combinations = itertools.product(*(values[name] for name in names))
        return [row | dict(zip(names, cells, strict=True)) for cells in combinations for row in listed]

    def _listed(self, design: Design, table: Table) -> list[Row]:
        """Rows that only give a dose are not predicted, unless there are no others."""
        model, regimen = design.bound.model, design.regimen
        if not regimen:
            return read_rows(model, table, design.columns, design.levels)
        if not regimen.is_dose.all():
            return read_rows(model, table.take(np.flatnonzero(~regimen.is_dose)), design.columns, design.levels)
        # The table's times are those of its doses, so they yield to any in `at`.
        names = [name for name in design.columns if not (name in regimen.times and name in self.values)]
        distinct = dict.fromkeys(tuple(row.items()) for row in read_rows(model, table, names, design.levels))
        return [dict(cells) for cells in distinct]

    def inverse(
        self, measured: Any, table: Table | None, sample: Sequence[str], dilution: str | None
    ) -> UnknownsResult:
        """Each sample read off the curve, from the readings in the table or else those in `measured`."""
        from chalkfit.prediction.dilution.combining import read_diluted
        from chalkfit.prediction.dilution.scale import concentration_scale
        from chalkfit.prediction.inverse import read_off
        from chalkfit.prediction.sample_rows import sample_rows
        from chalkfit.prediction.samples import columns_of_readings, read_samples, typed_readings, unknown_column

        design, *others = self.designs
        if others:
            responses = listing((design.seen.name for design in self.designs), last="or")
            raise OptionError(f"Say with --response which was measured: {responses}.")
        notes = self._reading_notes(table)
        typed_names = None
        if table is None:
            table, typed_names = typed_readings(design, measured)
        column = unknown_column(design, self.values, table)
        columns = columns_of_readings(design, table)
        naming = [_named(columns, name, "--sample") for name in table.listed(sample)]
        diluted_by = None if dilution is None else _named(columns, dilution, "--dilution")
        chosen = sample_rows(design, column, columns, naming, diluted_by, self.fit.selection.where)
        if typed_names:
            chosen = replace(chosen, names=[(name,) for name in typed_names])
        self._refuse_overriding(design, table.take(chosen.rows))
        samples = read_samples(design, column, columns, chosen, self.values)
        notes += chosen.notes

        read = read_off
        if diluted_by is not None:
            scale = concentration_scale(design, column)
            read = partial(read_diluted, scale=scale)
            notes += scale.notes(column)
        found: list[Unknown] = []
        parameters = self.fit.parameter_draws()
        for one in samples:
            progress.report("Reading off the curve", len(found) / len(samples))
            found.append(read(design, column, one, parameters, self.mass, self.seed))
        unit = design.bound.model.columns[column].unit
        return UnknownsResult(
            **self._common(notes), response=design.seen.name, column=column, unit=unit, unknowns=tuple(found)
        )

    def _refuse_overriding(self, design: Design, samples: Table) -> None:
        """`at` may fill a column that only the standards have, but not replace a sample's own value."""
        for name in self.values:
            header = header_in(design.bound.model, samples, name)
            if header is not None and not samples.column(header).missing.all():
                raise _given_twice(samples, name)

    def _reading_notes(self, table: Table | None) -> list[str]:
        """How the table was read, such as which rows were left out and what a comma stood for."""
        if table is None:
            return []
        model = self.designs[0].bound.model
        notes = [*table.told, *table.notes]
        for name in model.number_columns:
            header = header_in(model, table, name)
            if header is not None and table.column(header).is_numeric:
                notes += table.column(header).notes(name)
        return notes

    def _common(self, notes: list[str]) -> dict[str, Any]:
        of_designs = [design.note for design in self.designs if design.note]
        distinct_notes = tuple(dict.fromkeys([*self.notes, *notes, *of_designs]))
        return {"level": self.mass, "status": self.fit.status, "checks": self.fit.objections, "notes": distinct_notes}


def _given_twice(table: Table, name: str) -> OptionError:
    return OptionError(f"{table.source} and --at both give {name}. Leave it out of one of them.")


def _named(columns: Columns, name: str, option: str) -> Column:
    """By its header, or by the model's name for it."""
    table, declared = columns.table, columns.model.file_columns
    try:
        return table.column(declared[name].header if name in declared and not table.has(name) else name)
    except DataError as error:
        raise DataError(f"{option}: {error}") from None
