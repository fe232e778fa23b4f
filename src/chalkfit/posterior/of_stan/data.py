"""The data for a user's Stan program: from Stan's JSON, or from a table whose columns match the data block."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalkfit.errors import DataError, did_you_mean, listing
from chalkfit.posterior.of_stan.text import Declaration, StanProgram
from chalkfit.tables import Column, Table

_SPELLINGS = {"nan": "NaN", "inf": "Inf", "-inf": "-Inf"}  # in Stan's JSON
_INTEGER_RANGE = 2**31  # Stan's integers have 32 bits
# The note is the only key from Stan's numbers to the user's labels, so it lists far more than other messages do.
_MOST_LEVELS_LISTED = 100


@dataclass(frozen=True)
class StanData:
    source: str
    values: dict[str, Any]  # in Stan's JSON format; only what the program declares
    rows: int | None = None  # of a table
    notes: tuple[str, ...] = ()
    account: str = ""  # of how the table was read


def from_values(program: StanProgram, given: Mapping[str, Any], source: str) -> StanData:
    """Sizes that are not given are those of the arrays."""
    declarations = program.declarations("data")
    arrays = {d.name: _array(d, given[d.name], source) for d in declarations if d.name in given}
    _add_lengths(program, arrays, source)
    notes = _add_group_counts(program, arrays)
    if lacking := [d.name for d in declarations if d.name not in arrays]:
        unused = [str(name) for name in given if name not in arrays]
        values = "values" if len(lacking) > 1 else "value"
        remedy = did_you_mean(lacking[-1], unused) or " Add what is lacking."
        raise DataError(
            f"{program.name} declares {listing(lacking)} as data, but {source} has no such {values}.{remedy}"
        )
    return StanData(source, {d.name: _as_json(arrays[d.name]) for d in declarations}, notes=tuple(notes))


def _add_lengths(program: StanProgram, arrays: dict[str, np.ndarray], source: str) -> None:
    """Enters the sizes that `arrays` lacks and can give, and checks those that it has."""
    declarations = program.declarations("data")
    integers = {declared.name for declared in declarations if declared.kind == "int"}
    taken_from: dict[str, str] = {}
    for declared in declarations:
        shape = arrays[declared.name].shape if declared.name in arrays else ()
        for size, length in zip(declared.sizes, shape, strict=False):
            if size not in arrays and size in integers:
                arrays[size] = np.array(length)
                taken_from[size] = declared.name
            elif size in arrays and not arrays[size].ndim and arrays[size] != length:
                origin = f", as for {taken_from[size]}" if size in taken_from else ""
                raise DataError(
                    f"{source}: {declared.name} has {length:,} values where {program.name} declares {size}, "
                    f"which is {arrays[size]}{origin}. Make them agree."
                )


def _add_group_counts(program: StanProgram, arrays: dict[str, np.ndarray]) -> list[str]:
    """Enters each missing number of groups as the largest index that it bounds. Returns a note for each."""
    declarations = program.declarations("data")
    notes = []
    for count in declarations:
        indices = [d.name for d in declarations if d.bounds.get("upper") == count.name and d.kind == "int"]
        # Only a size counts groups. Any other upper bound, such as a number of trials, cannot be told from the data.
        if count.name not in arrays and _is_size(program, count) and indices and set(indices) <= set(arrays):
            largest = max(arrays[name].max(initial=0) for name in indices)
            arrays[count.name] = np.array(largest)
            notes.append(f"{count.name} is taken to be {largest}, the largest {listing(indices, last='or')}.")
    return notes


def from_table(program: StanProgram, table: Table) -> StanData:
    """A vector or an array is a column. A single value is a column that holds no other."""
    declarations = program.declarations("data")
    notes = list(table.notes)
    rows = 0
    table = table.used_as([d.name for d in declarations if d.kind != "int"], responses=program.modelled)
    values: dict[str, Any] = {}
    for declared in declarations:
        if len(declared.sizes) > 1:
            raise DataError(
                f"{program.name} declares {declared.name} with {len(declared.sizes)} dimensions, and a column has one. "
                "Give the data as a JSON file, or in Python as a dict of arrays."
            )
        if declared.sizes:
            column = table.column(declared.name)
            if declared.name in program.modelled and column.most_repeats > 1:
                raise DataError(
                    f"--join puts a cell of {declared.name} in {column.most_repeats:,} rows, so one measurement would "
                    "count as often. Give the data as a JSON file, where arrays may differ in length."
                )
            values[declared.name], own_notes = _cells(declared, column)
            notes += own_notes
            rows = max(rows, len(values[declared.name]))
        elif _has_column(table, declared, declarations):
            values[declared.name] = _single(declared, table.column(declared.name))
    data = from_values(program, values, table.source)
    return StanData(table.source, data.values, rows or None, (*notes, *data.notes), " ".join(table.account))


def _has_column(table: Table, single: Declaration, declarations: list[Declaration]) -> bool:
    """Headers match in any case, unless that could mislead: a column n of trials is not the size N."""
    if single.name in table.headers:
        return True
    is_size = any(single.name in other.sizes for other in declarations)
    has_namesake = any(other is not single and other.name.lower() == single.name.lower() for other in declarations)
    return table.has(single.name) and not is_size and not has_namesake


def explained(message: str, program: StanProgram, data: StanData) -> DataError | None:
    """Stan's complaint about the data, in words; None if it is about something else."""
    if found := re.search(r"variable name=(\w+);.*dims declared=\((.*?)\); dims found=\((.*?)\)", message):
        declared, given = (text.replace(",", " × ") or "a single value" for text in found.groups()[1:])
        return DataError(f"{data.source}: {found[1]} has the size {given}, but {program.name} declares {declared}.")
    if (found := re.search(r"check: ((\w+).*)", message, re.DOTALL)) and found[2] in data.values:
        return DataError(f"{data.source}: {found[1].strip()}, as {program.name} declares. Correct one of them.")
    return None


def _is_size(program: StanProgram, count: Declaration) -> bool:
    """Whether it is the size of some parameter."""
    return count.kind == "int" and any(count.name in d.sizes for d in program.declarations("parameters"))


def _array(declared: Declaration, value: Any, source: str) -> np.ndarray:
    try:
        array = np.asarray(value, dtype=float)
        if (np.asarray(value, dtype=object) == None).any():  # noqa: E711
            raise ValueError
    except (TypeError, ValueError, OverflowError):
        raise DataError(
            f"{source}: {declared.name} must hold only numbers, in rows of equal length and without gaps."
        ) from None
    if declared.kind != "int":
        return array
    is_integer = (array == np.round(array)) & (np.abs(array) < _INTEGER_RANGE)
    if not is_integer.all():
        raise DataError(
            f"{source}: {declared.name} is declared int, but holds {array[~is_integer][0]:.12g}. "
            "Correct the value, or declare it real."
        )
    return array.astype(np.int64)


def _as_json(array: np.ndarray) -> Any:
    if np.isfinite(array).all():
        return array.tolist()
    return list(map(_as_json, array)) if array.ndim else _SPELLINGS[str(array)]


def _cells(declared: Declaration, column: Column) -> tuple[np.ndarray, list[str]]:
    """The column's numbers, and notes on how they were read.

    Empty cells at its end are left out, as of a column that is shorter than its neighbours.
    """
    present = np.flatnonzero(~column.missing)
    gaps = np.flatnonzero(column.missing[: present.max(initial=0) + 1])
    if len(gaps):
        # The program may rely on the order or the number of its rows, so none is dropped unasked.
        raise DataError(
            f"{column.place(gaps[0])}: the cell is empty, and a Stan program takes no missing values. "
            f'Fill it in, or leave such rows out with --where "{declared.name} < inf".'
        )
    is_index = declared.kind == "int" and declared.bounds.get("lower") == "1" and "upper" in declared.bounds
    labels = column.labels()[present].tolist() if is_index and not column.is_numeric else []
    # One slip in a column of numbers must not turn it into labels.
    if not labels or any(label.isdigit() for label in labels):
        return column.numbers()[present], column.notes()
    numbers = {label: n for n, label in enumerate(dict.fromkeys(labels), 1)}
    note = f"The levels of {declared.name} are numbered as they first appear: "
    note += listing((f"{n} is '{label}'" for label, n in numbers.items()), most=_MOST_LEVELS_LISTED) + "."
    return np.array([numbers[label] for label in labels]), [note]


def _single(declared: Declaration, column: Column) -> float:
    values = np.unique(column.numbers()[~column.missing])
    if len(values) != 1:
        raise DataError(
            f"{column.place(0)}: {declared.name} is declared as a single value, but its column holds {len(values):,}. "
            "Keep one, or declare it as a vector."
        )
    return float(values[0])
