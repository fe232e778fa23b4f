"""The columns that a saved fit lacks, from the files that it was fitted to.

A saved fit holds only the columns of its model, since others may be private.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath

import numpy as np

from chalkfit.api.data import DataOptions, read_for_fitting
from chalkfit.api.inputs import DataLike
from chalkfit.arrays import Ints
from chalkfit.binding import BoundModel
from chalkfit.binding.reading import columns_for
from chalkfit.errors import ChalkfitError, DataError, OptionError, did_you_mean, listing
from chalkfit.figures.of_fit.any_column import has_column
from chalkfit.figures.of_fit.choices import Choices
from chalkfit.settings import Selection
from chalkfit.tables import Column, Table
from chalkfit.tables.spelling import quoted

_RESPELT = 1e-9  # Excel writes ten digits or more to a text file.


def table_for(
    choices: Choices, bound: BoundModel, selection: Selection, data: DataLike, join: DataLike, saved: Path | None
) -> Table:
    """The fitted rows, with the columns that are chosen. `saved` is where the fit was opened, if it was."""
    texts = [*filter(None, [choices.x]), *(choices.colour or ()), *(choices.panels or ())]
    names = bound.table.listed(texts)
    is_own = (has_column(bound.model, bound.table, name) or name in bound.model.parameters for name in names)
    lacking = [name for name, is_known in zip(names, is_own, strict=True) if not is_known]
    is_needed = bool(lacking) or data is not None or join is not None
    if not (is_needed or choices.where):
        return bound.table
    folders = _folders(bound, saved)
    if data is None:
        data = _found_in(folders, selection.files) or None
    if join is None:
        join = _found_in(folders, selection.join)
    if not is_needed:
        with suppress(ChalkfitError):  # The condition may use no columns but the fit's own.
            return bound.table if data is None else _whole_table(bound, selection, data, join)
        return bound.table
    if data is None or join is None:
        raise _files_needed(bound, selection, lacking)
    return _whole_table(bound, selection, data, join)


def _folders(bound: BoundModel, saved: Path | None) -> list[Path]:
    """Where the data were when they were fitted, here, and beside the results."""
    source = bound.table.source
    # A saved fit may come from anyone, so it is not followed to another computer.
    is_remote = source.replace("/", "\\").startswith("\\\\")
    beside = [saved.parent, saved.parent.parent] if saved else []
    return [*([] if is_remote else [Path(source).parent]), Path(), *beside]


def _found_in(folders: Sequence[Path], names: Sequence[str]) -> list[str] | None:
    """The paths of all these files, or None. A table to join may name its sheet and its cells after a #."""
    paths = []
    for name in names:
        if PureWindowsPath(name).anchor:
            return None
        files = {name, name.partition("#")[0]}
        holding = [folder for folder in folders if any(os.path.isfile(folder / file) for file in files)]
        if not holding:
            return None
        paths.append(str(holding[0] / name))
    return paths


def _files_needed(bound: BoundModel, selection: Selection, lacking: list[str]) -> OptionError:
    headers = bound.table.headers
    fault = f"has no column {quoted(lacking[0])}, only" if lacking else "holds only"
    hint = did_you_mean(lacking[0], headers) if lacking else ""
    files = " ".join(name or "DATA" for name in selection.files) or "DATA"
    joined = "".join(f" --join {name or 'MAP'}" for name in selection.join)
    return OptionError(
        f"The fit {fault} {listing(map(quoted, headers))}.{hint} Other columns come from the files that were "
        f"fitted. Say where those are, as in: chalkfit plot RESULTS {files}{joined}"
    )


def _whole_table(bound: BoundModel, chosen: Selection, data: DataLike, join: DataLike) -> Table:
    """Read as it was for the fit. Raises unless it has the fitted rows, in their order."""
    options = DataOptions(chosen.where, chosen.missing, chosen.sheet, chosen.range, chosen.transpose, join)
    table = read_for_fitting(bound.model, data, options)[0]
    remedy = "Columns that the model does not declare must come from the data as they were fitted. Give those."
    if len(table) != len(bound.table):
        raise DataError(f"{table.source} has {len(table):,} rows where the fit has {len(bound.table):,}. {remedy}")
    columns = columns_for(bound.model, table)
    for name in bound.model.file_columns:
        fitted = bound.layout.columns[name]
        if len(rows := _differing(columns[name], fitted)):
            now, then = (quoted(column.labels()[rows[0]]) for column in (columns[name], fitted))
            raise DataError(f"{columns[name].place(rows[0])} holds {now}, and the fit has {then}. {remedy}")
    return table


def _differing(column: Column, fitted: Column) -> Ints:
    if not (column.is_numeric and fitted.is_numeric):
        return np.flatnonzero(column.labels() != fitted.labels())
    # A spreadsheet that saves the file again may spell its numbers otherwise.
    now, then = column.measurements()[0], fitted.measurements()[0]
    return np.flatnonzero(~np.isclose(now, then, rtol=_RESPELT, atol=0, equal_nan=True))
