"""Which rows of a table of unknowns are samples, and whose they are. The table may be a whole plate."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.binding.columns import Columns
from chalkfit.binding.observations import measured_rows
from chalkfit.binding.roles import find_column, header_in
from chalkfit.binding.selection import rows_meeting_each
from chalkfit.errors import DataError, OptionError, counted, listing
from chalkfit.prediction.design import Design
from chalkfit.prediction.dilution.factors import read_dilutions
from chalkfit.tables import Column, Table
from chalkfit.tables.spelling import header_key, quoted

_DILUTION = re.compile(r"(?<![a-z])dil(ution|n)?(?![a-z])")


@dataclass(frozen=True)
class SampleRows:
    headers: list[str]  # of the columns that name the samples
    rows: Ints  # of the table
    # For each of those:
    names: list[tuple[str, ...]]  # its cells under those headers, or else one other name
    factors: Floats | None  # its dilution
    notes: list[str]


def sample_rows(
    design: Design, column: str, columns: Columns, naming: Sequence[Column], dilution: Column | None, where: str | None
) -> SampleRows:
    """`column` is the unknown one. Without columns for `naming` them, each row is a sample. `where` is the fit's."""
    table, own = columns.table, columns.model.columns_in(design.seen.likelihood.response)
    measured = measured_rows(columns, design.seen.likelihood)
    if not len(measured):
        raise DataError(f"No row of {table.source} has a value for {listing(own)}. Fill in the readings.")
    doses = int(np.delete(design.regimen.is_dose, measured).sum()) if design.regimen else 0
    skipped = len(table) - len(measured) - doses
    notes = [f"{counted(skipped, 'row')} of {table.source} had no reading."] if skipped else []
    notes += _on_samples_without_readings(measured, naming) if skipped else []

    rows, on_standards = _without_standards(design, column, columns, measured, where)
    notes += on_standards
    if len(rows) < len(measured) and naming:
        rows, on_wells = _without_unused_wells(table, columns[own[0]], rows, naming, dilution)
        notes += on_wells
    headers, names = [one.header for one in naming], _names(rows, naming)
    if dilution is None:
        return SampleRows(headers, rows, names, None, [*notes, *_unused_dilutions(design, table, rows)])
    if (name := find_column(columns.model, dilution.header)) in [column, *own, *design.columns]:
        raise OptionError(
            f"--dilution: the model uses {name} already, so it would count twice. "
            "Name another column, or leave out --dilution."
        )
    factors, on_dilutions = read_dilutions(table.take(rows).column(dilution.header))
    return SampleRows(headers, rows, names, factors, [*notes, *on_dilutions])


def names_dilutions(header: str) -> bool:
    return bool(_DILUTION.search(header_key(header)))


def _on_samples_without_readings(measured: Ints, naming: Sequence[Column]) -> list[str]:
    names = list(zip(*(column.labels().tolist() for column in naming), strict=True))
    read = {names[row] for row in measured} if naming else set()
    lacking = [", ".join(name) for name in dict.fromkeys(names) if name not in read and all(name)]
    return [f"Not listed, for lack of any reading: {listing(map(quoted, lacking))}."] if lacking else []


def _without_standards(
    design: Design, column: str, columns: Columns, rows: Ints, where: str | None
) -> tuple[Ints, list[str]]:
    """Standards are the rows whose x is given. If all are, they are wanted: that is how recovery is checked."""
    table = columns.table
    if (header := header_in(columns.model, table, column)) is None:
        return rows, []
    is_standard = np.isfinite(table.column(header).readable()[0][rows])
    if not is_standard.any():
        return rows, []
    if is_standard.all():
        return rows, [
            f"Every reading in {table.source} has its {column} filled in, and all are read off the curve as if they "
            "had not. To leave standards out, keep that cell empty for the samples."
        ]
    standards, samples = rows[is_standard], rows[~is_standard]
    note = f"Left out as standards: {counted(len(standards), 'row')} of {table.source} with {column} filled in."
    kept, is_selected = _selected(columns, samples, where)
    if unfitted := _count_unfitted(design, columns, standards[is_selected[standards]]):
        note += f" The curve was fitted without {unfitted:,} of them, so check that it is the one for these samples."
    notes = [note]
    if len(kept) < len(samples):
        notes.append(f"Left out by the fit's --where: {counted(len(samples) - len(kept), 'reading')} of samples.")
    return kept, notes


def _selected(columns: Columns, samples: Ints, where: str | None) -> tuple[Ints, Bools]:
    """The samples that the fit's condition keeps, as one on the target does; and the rows that meet all of it.

    A part of the condition that no sample meets only picks out the standards, and is passed over.
    """
    try:
        parts = [] if where is None else rows_meeting_each(columns.table, where, columns.model)
    except (OptionError, DataError):  # This table lacks a column, and so is not of the kind that was fitted.
        parts = []
    is_selected = np.ones(len(columns), bool)
    for is_met in parts:
        is_selected &= is_met
        if is_met[samples].any():
            samples = samples[is_met[samples]]
    return samples, is_selected


def _count_unfitted(design: Design, columns: Columns, standards: Ints) -> int:
    """Those whose reading no fitted row has, as on another plate."""
    seen = design.seen
    is_fitted = np.ones(len(standards), bool)
    for name in columns.model.columns_in(seen.likelihood.response):
        readings, fitted = columns[name].readable()[0][standards], seen.columns[name].readable()[0][seen.rows]
        is_fitted &= np.isin(readings, fitted) | np.isnan(readings)
    return int((~is_fitted).sum())


def _without_unused_wells(
    table: Table, readings: Column, rows: Ints, naming: Sequence[Column], dilution: Column | None
) -> tuple[Ints, list[str]]:
    """A reader measures the whole plate, also where the map has nothing."""
    described = [*naming, dilution] if dilution else naming
    is_unused = np.all([column.missing[rows] for column in described], axis=0)
    may_be_replicates = table.take(rows).column(naming[0].header).labels_only_first_rows()
    if not is_unused.any() or is_unused.all() or may_be_replicates:
        return rows, []
    note = (
        f"Left out as unused wells: {counted(int(is_unused.sum()), 'reading')} with nothing under "
        f"{quoted(naming[0].header)}. The first is {readings.place(int(rows[is_unused.argmax()]))}."
    )
    return rows[~is_unused], [note]


def _names(rows: Ints, naming: Sequence[Column]) -> list[tuple[str, ...]]:
    if not naming:
        return [(str(row + 1),) for row in rows.tolist()]
    for column in naming:
        if (is_empty := column.missing[rows]).any():
            raise DataError(
                f"{column.place(int(rows[is_empty.argmax()]))}: a reading has an empty cell under "
                f"{quoted(column.header)}. Name its sample."
            )
    return list(zip(*(column.labels()[rows].tolist() for column in naming), strict=True))


def _unused_dilutions(design: Design, table: Table, rows: Ints) -> list[str]:
    return [
        f"The answers do not allow for the column {quoted(column.header)}. "
        f"If it holds the samples' dilutions, add --dilution {quoted(column.header)}."
        for column in table.columns
        if names_dilutions(column.header) and not column.missing[rows].all()
        if find_column(design.bound.model, column.header) not in design.columns
    ]
