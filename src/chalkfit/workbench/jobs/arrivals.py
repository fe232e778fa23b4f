"""What further files seem to be for."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from chalkfit.errors import ChalkfitError, DataError, counted, listing
from chalkfit.tables import Column, FileContent, Table, read_table
from chalkfit.tables.headings import loose_key
from chalkfit.tables.reshaping.files import FILE
from chalkfit.tables.spelling import quoted
from chalkfit.tables.wells import well_in
from chalkfit.workbench.jobs.events import Events
from chalkfit.workbench.jobs.reading import sound_model_in, table_as_laid_out
from chalkfit.workbench.remedies import problem
from chalkfit.workbench.requests import Job
from chalkfit.workbench.work import DataFile, Inputs

_HEADERS_NAMED = 4
# A column of at least so many numbers, of which this share differ, looks measured. A map repeats its doses.
_FEWEST_READINGS, _SHARE_THAT_DIFFER = 12, 0.7


def sort(job: Job) -> Events:
    """A first guess at each file's use, which the user confirms: "data", "stacked", "join" or none."""
    files: tuple[DataFile, ...] = job.choices["arrivals"]
    tables = {file.name: _largest_table(file, [*job.inputs.tables, *files]) for file in files}
    readable = {name: table for name, table in tables.items() if isinstance(table, Table)}
    main = _open_table(job.inputs)
    uses = {name: _use_beside(main, table) for name, table in readable.items()} if main is not None else {}
    # If the likeliest data among them have nothing to do with what is open, they are another experiment.
    if readable and not uses.get(first := _most_like_data(readable)):
        uses = {name: _use_beside(readable[first], table) for name, table in readable.items()} | {first: "data"}
    found = [{"use": uses.get(name, ""), "remark": _remark(table)} for name, table in tables.items()]
    yield {"arrivals": found}


def _largest_table(file: DataFile, every_file: list[DataFile]) -> Table | ChalkfitError:
    """Or why it is left out."""
    first = next(other for other in every_file if other.content == file.content)
    if first.name != file.name:
        return DataError(f"This is a copy of {first.name}.")
    try:
        return read_table(FileContent(file.name, file.content))
    except ChalkfitError as error:
        return error


def _open_table(inputs: Inputs) -> Table | None:
    with suppress(ChalkfitError):
        return table_as_laid_out(replace(inputs, stacked=(), join=()), sound_model_in(inputs)).table
    return None


def _most_like_data(tables: dict[str, Table]) -> str:
    """The first that is laid out like the one with the most different numbers."""
    largest = max(tables.values(), key=lambda table: sum(map(_different_numbers, table.columns)))
    return next(name for name, table in tables.items() if table is largest or _use_beside(largest, table) == "stacked")


def _use_beside(main: Table, other: Table) -> str:
    ours, theirs = ({loose_key(header) for header in table.headers} for table in (main, other))
    if 2 * len(ours & theirs) > max(len(ours), len(theirs)):
        return "stacked"
    key = next((column.header for column in other.columns if _is_a_key(column, ours)), None)
    enough = max(_FEWEST_READINGS, _SHARE_THAT_DIFFER * len(other))
    is_all_measured = all(_different_numbers(column) >= enough for column in other.columns if column.header != key)
    return "join" if key and not is_all_measured else ""


def _different_numbers(column: Column) -> int:
    numbers = column.readable()[0]
    return len(np.unique(numbers[np.isfinite(numbers)]))


def _is_a_key(column: Column, headers: set[str]) -> bool:
    """Whether it names things once each that the data may have: wells, a column's labels, or the columns."""
    labels = set(map(loose_key, column.labels()))
    if len(labels) < len(column) or not labels:
        return False
    is_shared = loose_key(column.header) in {*headers, FILE}
    return is_shared or all(map(well_in, labels)) or 2 * len(labels & headers) > len(labels)


def _remark(table: Table | ChalkfitError) -> str:
    if isinstance(table, ChalkfitError):
        return problem(table)["message"]
    return f"{counted(len(table), 'row')} of {listing(map(quoted, table.headers), most=_HEADERS_NAMED)}"
