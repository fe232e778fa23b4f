"""The page's files as a table, read as `chalkfit fit` reads them, but not again for each edit of the model."""

import functools
import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from chalkfit.api.data import DataOptions
from chalkfit.binding.loading import Sources, load_table, wanted_by
from chalkfit.binding.roles import level_columns
from chalkfit.errors import DataError, ModelError, OptionError
from chalkfit.exploration.data_lines import Unshaped
from chalkfit.language import Model, parse_model
from chalkfit.tables import FileContent, Table, read_table
from chalkfit.tables.finding.choosing import option_for
from chalkfit.tables.reading import whereabouts_of
from chalkfit.tables.table import FoundTable
from chalkfit.workbench.work import DataFile, Inputs

# A file is read with the model and, whenever that is half typed, without it.
_READINGS_OF_A_FILE = 2
NO_DATA = "There are no data yet. Open a CSV file, a workbook or a Prism file."


class Reading(NamedTuple):
    table: Table
    obstacle: DataError | None = None  # why this is not the table that a fit would use
    is_in_doubt: bool = False  # whether the user has yet to say which of a file's tables is meant


def model_in(inputs: Inputs) -> Model:
    return parse_model(inputs.text, inputs.name)


def sound_model_in(inputs: Inputs) -> Model | None:
    """None while it has an error."""
    with suppress(ModelError):
        return model_in(inputs)
    return None


def data_of(inputs: Inputs) -> list[FileContent]:
    if not inputs.data:
        raise OptionError(NO_DATA)
    return _contents(inputs.tables)


def options_of(inputs: Inputs) -> DataOptions:
    joins = _contents(inputs.join)
    return DataOptions(inputs.where, inputs.missing, inputs.sheet, inputs.range, inputs.transpose, joins)


def inputs_for_table(file: DataFile, inputs: Inputs) -> Inputs:
    """How a further table is read, such as one of unknowns: as the data are if it is one of them, and else afresh."""
    if not file.part and file in inputs.tables:
        return replace(inputs, data=file, stacked=(), where=None, by=None, group=None)
    at = whereabouts_of(file.part)
    cells = file.part.rpartition("#")[2] if at.area else None
    return Inputs(inputs.text, inputs.name, replace(file, part=""), sheet=at.sheet, range=cells, missing=inputs.missing)


def table_for(inputs: Inputs, model: Model | None) -> Table:
    """All rows of the table that the model is fitted to. The public functions take it as it is."""
    return load_table(_sources(inputs, data_of(inputs)), model)


def table_to_show(inputs: Inputs, model: Model | None) -> Reading:
    """The model's table or, failing that, as much as can be read. The user needs to see it to mend either."""
    try:
        return Reading(table_for(inputs, model))
    except DataError as error:
        return table_as_laid_out(inputs, model)._replace(obstacle=error)


def table_as_laid_out(inputs: Inputs, model: Model | None) -> Reading:
    """Found by the model but not reshaped by it."""
    tables, is_in_doubt = tables_as_found(inputs, model)
    sources = replace(_sources(inputs, data_of(inputs)), data=tables)
    try:
        return Reading(load_table(sources, None), None, is_in_doubt)
    except DataError as error:
        # A plate's map has nothing to match until a model has stacked the wells.
        return Reading(load_table(replace(sources, joins=()), None), error, is_in_doubt)


def unshaped(inputs: Inputs, model: Model | None) -> Unshaped:
    """For a template, which finds out how to stack and join the tables that the page shows."""
    return Unshaped(tables_as_found(inputs, model)[0], _contents(inputs.join), inputs.missing, inputs.where)


def with_the_same_table(inputs: Inputs, text: str, range_is_provisional: bool = False) -> dict[str, Any]:
    """The text as a field of the work, with those that keep to the table that is read now.

    Its columns may also be another table's, and then it takes a range. That one is provisional: it is dropped once a
    text does without it, since it would cut a longer file short. The user's own range always stays.
    """
    before, _ = _place_of_table(inputs)
    changed = replace(inputs, text=text)
    if before is None or (inputs.range and not range_is_provisional):
        return {"text": text}
    for cells in dict.fromkeys([None, inputs.range]):
        after, is_in_doubt = _place_of_table(replace(changed, range=cells))
        if after and not is_in_doubt and after._replace(title="") == before._replace(title=""):
            return {"text": text} | ({} if cells == inputs.range else {"range": cells})
    option = option_for(before._replace(sheet=None), names_columns_by_place(sound_model_in(changed)))
    return {"text": text, "sheet": before.sheet or inputs.sheet, "range": option.removeprefix("--range ") or None}


def _place_of_table(inputs: Inputs) -> tuple[FoundTable | None, bool]:
    """In the first file, and whether it is in doubt."""
    with suppress(DataError):
        tables, is_in_doubt = tables_as_found(inputs, sound_model_in(inputs))
        return tables[0].as_found, is_in_doubt
    return None, False


def reading_key(model: Model) -> str:
    """Equal for models that read the same table, so that the page need not show that anew."""
    columns = [(c.name, c.header, c.stack, c.labels_of, c.timing) for c in model.file_columns.values()]
    roles = [model.number_columns, model.response_columns, level_columns(model), wanted_by(model, ()).cell_texts]
    partners = [model.columns_in(*likelihood.expressions) for likelihood in model.likelihoods]
    return hashlib.sha256(ascii([columns, *map(sorted, [*roles, *partners])]).encode()).hexdigest()


def names_columns_by_place(model: Model | None) -> bool:
    return wanted_by(model, ()).is_by_place


def _contents(files: tuple[DataFile, ...]) -> list[FileContent]:
    return [FileContent(file.name, file.content, file.part) for file in files]


def _sources(inputs: Inputs, files: list[FileContent]) -> Sources:
    return replace(options_of(inputs).sources(files), read=_reader((*inputs.tables, *inputs.join)))


def tables_as_found(inputs: Inputs, model: Model | None, only: DataFile | None = None) -> tuple[list[Table], bool]:
    """The table of each file, and whether those are only the largest because the model fits several.

    Asking for `only` one of the files keeps what has been read of the others.
    """
    sources = _sources(inputs, _contents((only,)) if only else data_of(inputs))
    try:
        return sources.tables(wanted_by(model, ())), False
    except DataError:
        return sources.tables(wanted_by(None, ())), True


@functools.lru_cache(maxsize=1)
def _reader(files: tuple[DataFile, ...]) -> Callable[..., Table]:
    """`read_table` for these files. It remembers its refusals too, since they take as long."""

    @functools.lru_cache(maxsize=_READINGS_OF_A_FILE * len(files))
    def table_or_refusal(file: FileContent, **options: Any) -> Table | DataError:
        try:
            return read_table(file, **options)
        except DataError as error:
            return error.with_traceback(None)  # That would hold on to all the cells.

    def read(file: FileContent | Table, **options: Any) -> Table:
        if isinstance(file, Table):
            return file
        if isinstance(outcome := table_or_refusal(file, **options), DataError):
            raise outcome.with_traceback(None)
        return outcome

    return read
