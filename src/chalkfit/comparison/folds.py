"""What is left out at a time: a measurement, a whole row, or all rows of a level. Those rows are one *fold*."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.binding import BoundModel
from chalkfit.binding.conditions import split_level, unfilled_blocks
from chalkfit.comparison.result import LeftOut
from chalkfit.comparison.rules import in_common_order
from chalkfit.errors import DataError, OptionError, counted, did_you_mean, listing
from chalkfit.language import ROW, Model, Parameter
from chalkfit.tables import Column
from chalkfit.tables.spelling import header_key, quoted


@dataclass(frozen=True)
class Folds:
    """They are the same for every model of a comparison."""

    left_out: LeftOut
    of_measurement: Ints  # each one's fold, with the responses in their common order

    def by_response(self, bound: BoundModel) -> dict[str, Ints]:
        """The fold of each row of each response, under this model's names."""
        responses = in_common_order(bound)
        ends = np.cumsum([len(seen) for seen in responses])
        parts = np.split(self.of_measurement, ends[:-1])
        return {seen.name: part for seen, part in zip(responses, parts, strict=True)}


def choose_folds(models: Mapping[str, BoundModel], leave_out: str | None) -> Folds | None:
    """None if single measurements are left out. The models must be comparable."""
    if leave_out is None:
        holders = [bound for bound in models.values() if _has_row_parameters(bound.model)]
        if not holders:
            return None
        folds = _rows(holders[0])
    elif leave_out == ROW and not _find_column(models, ROW):
        folds = _rows(next(iter(models.values())))
    else:
        folds = _levels(models, leave_out)
    for name, bound in models.items():
        _require_whole_units(name, bound, folds)
    return folds


def is_for_each_row(model: Model, parameter: Parameter) -> bool:
    return any(model.columns[name].counts_rows for name in parameter.index)


def _has_row_parameters(model: Model) -> bool:
    return any(is_for_each_row(model, parameter) for parameter in model.parameters.values())


def _measured_rows(bound: BoundModel) -> Ints:
    """The row of the table that each measurement stands in."""
    return np.concatenate([seen.rows for seen in in_common_order(bound)])


def _rows(bound: BoundModel) -> Folds:
    rows, of_measurement = np.unique(_measured_rows(bound), return_inverse=True)
    places = [bound.layout.columns[name].places for name in bound.model.response_columns]
    # Of stacked files, one may lack a response, which then has no row there.
    first_with_a_row = np.argmax([own.along[rows] > 0 for own in places], axis=0)
    labels = tuple(places[n].describe_row(row) for n, row in zip(first_with_a_row, rows.tolist(), strict=True))
    return Folds(LeftOut("row", len(rows), labels=labels), of_measurement)


def _levels(models: Mapping[str, BoundModel], leave_out: str) -> Folds:
    # A header may itself hold a comma.
    names = [leave_out] if _find_column(models, leave_out) else leave_out.split(",")
    names = list(dict.fromkeys(name.strip() for name in names))
    keys = list(zip(*(_labels(models, name) for name in names), strict=True))
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    labels = tuple(", ".join(key) for key in numbers)
    column = " and ".join(names)
    if len(labels) < 2:
        raise OptionError(
            f"--leave-out: every row has {column} '{labels[0]}', so none would be left to predict it from. "
            "Name a column with two levels or more."
        )
    return Folds(LeftOut("level", len(labels), column, labels), np.array([numbers[key] for key in keys]))


def _labels(models: Mapping[str, BoundModel], name: str) -> list[str]:
    """Each measurement's level. A saved fit may lack the column, but all that hold it must group the rows alike."""
    columns = _find_column(models, name)
    if not columns:
        raise _no_such_column(models, name)
    (first, labels), *others = ((model, _cells(models[model], column)) for model, column in columns.items())
    for other, theirs in others:
        pairs = set(zip(labels, theirs, strict=True))
        if not len(pairs) == len(set(labels)) == len(set(theirs)):
            raise DataError(
                f"--leave-out: {first} and {other} group the rows differently by {name}. Fit both to the same data."
            )
    return labels


def _find_column(models: Mapping[str, BoundModel], name: str) -> dict[str, Column]:
    """By model, of those whose data hold it. A model's name for a column comes before a header, as in --where."""
    declared = {
        model: bound.model.file_columns[name].header
        for model, bound in models.items()
        if name in bound.model.file_columns
    }
    if len(set(map(header_key, declared.values()))) > 1:
        meanings = listing(f"{quoted(header)} in {model}" for model, header in declared.items())
        raise OptionError(f"--leave-out: {name} is the column {meanings}. Give the header of the one that you mean.")
    header = next(iter(declared.values()), name)
    return {model: bound.table.column(header) for model, bound in models.items() if name and bound.table.has(header)}


def _no_such_column(models: Mapping[str, BoundModel], name: str) -> OptionError:
    headers = list(dict.fromkeys(header for bound in models.values() for header in bound.table.headers))
    names = [name for bound in models.values() for name in bound.model.file_columns]
    message = f"--leave-out: the data have no column {quoted(name)}. They have {listing(map(quoted, headers))}."
    remedy = did_you_mean(name, [*names, *headers]) or (
        " A saved fit holds only the columns that its model declares, so give a model and --data in place of one."
    )
    return OptionError(message + remedy)


def _cells(bound: BoundModel, column: Column) -> list[str]:
    if problem := unfilled_blocks(column) or split_level(column):
        raise DataError(f"--leave-out: {problem}")
    rows = _measured_rows(bound)
    blank = np.unique(rows[column.missing[rows]])
    if len(blank):
        others = f", as in {counted(len(blank) - 1, 'more row')}" if len(blank) > 1 else ""
        raise DataError(
            f"--leave-out: {column.place(int(blank[0]))} is blank{others}, so its measurement belongs to no level. "
            "Fill it in, or leave such rows out with --where."
        )
    return column.labels()[rows].tolist()


def _require_whole_units(name: str, bound: BoundModel, folds: Folds) -> None:
    by_response, left_out = folds.by_response(bound), folds.left_out
    for term in bound.likelihoods:
        of_row = by_response[term.name][term.rows]
        of_unit = of_row[np.unique(term.units.of_row, return_index=True)[1]]  # going by its first row
        for row in np.flatnonzero(of_row != of_unit[term.units.of_row]):
            tied = " and in ".join(left_out.name_of(fold) for fold in (of_unit[term.units.of_row[row]], of_row[row]))
            raise OptionError(
                f"In {name}, the values of {term.name} in {tied} belong to one series, so a {left_out.singular} "
                "cannot be left out alone. Give --leave-out a column whose levels hold whole series, "
                "such as the one after 'within'."
            )
