"""Fitting a Stan program."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from chalkfit.api.data import DataOptions, read_selection
from chalkfit.api.inputs import DataLike, read_model_file
from chalkfit.errors import DataError, OptionError, listing
from chalkfit.fitting import fit_stan_program
from chalkfit.posterior.of_stan.data import StanData, from_table, from_values
from chalkfit.posterior.of_stan.text import StanProgram, read_program
from chalkfit.results import Result
from chalkfit.settings import Settings
from chalkfit.tables import capacity, decode_text


def fit_program(
    model: str | os.PathLike[str],
    is_text: bool,
    data: DataLike,
    options: DataOptions,
    settings: Settings,
) -> Result:
    """`is_text` says whether `model` is the program itself, or the path of its file."""
    text = str(model) if is_text else read_model_file(model)
    path = None if is_text else model
    program = read_program(text, path, read_model_file)
    given = _read_data(program, data, options)
    return fit_stan_program(program, given, settings, options.record(data))


def _read_data(program: StanProgram, data: DataLike, options: DataOptions) -> StanData:
    data = data[0] if isinstance(data, list) and len(data) == 1 else data
    is_json = isinstance(data, str | os.PathLike) and Path(data).suffix.lower() == ".json"
    if options.given and (is_json or data is None):
        raise OptionError(f"Only tables take {listing(options.given)}. Leave that out, or give a table as the data.")
    if data is None:
        return from_values(program, {}, "the command, without DATA,")
    if is_json:
        return from_values(program, _read_json(os.fspath(data)), os.fspath(data))
    if isinstance(data, Mapping) and not options.given:
        return from_values(program, data, "the data")
    return from_table(
        program, read_selection(data, options, names=[item.name for item in program.declarations("data")])
    )


def _read_json(path: str) -> dict[str, object]:
    try:
        with open(os.path.expanduser(path), "rb") as file:
            content = file.read(capacity.MAX_BYTES + 1)
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror}. Give the path of the data.") from None
    capacity.check_size(path, len(content), capacity.MAX_BYTES, "bytes")
    remedy = 'Stan\'s data are one JSON object, such as {"N": 2, "y": [1.5, 2.1]}.'
    try:
        values = json.loads(decode_text(content, path))
    except (ValueError, RecursionError) as error:
        raise DataError(f"{path} is not JSON: {error}. {remedy}") from None
    if not isinstance(values, dict):
        raise DataError(f"{path} holds no names. {remedy}")
    return values
