"""From what users pass to models, tables and valid options."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeGuard, get_args

from chalkfit import capacity
from chalkfit.errors import ModelError, OptionError, listing
from chalkfit.files import did_you_mean_file
from chalkfit.language import Model, parse_model
from chalkfit.settings import Method
from chalkfit.tables import decode_text

# Model text, or the path of a file that holds it.
ModelLike = str | os.PathLike[str] | Model
# A file's path, "-" for standard input, a pandas or Polars frame, or a dict of arrays; or a list of those.
DataLike = Any
Markers = str | Sequence[str]

TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".pzfx")
_MOST_BYTES_IN_A_CHARACTER = 4


class ReadableModel(Model):
    """Shows as its text and, in Jupyter, as mathematics."""

    def __repr__(self) -> str:
        return self.source.text.strip()

    def _repr_latex_(self) -> str:
        from chalkfit.report import model_latex

        return model_latex(self)


def read_model(model: ModelLike) -> Model:
    """Parse a model in chalkfit's language.

    Args:
        model: Its text, or the path of its file.

    Returns:
        The model, which every function takes in place of its text. It prints as its text and, in
        Jupyter, as mathematics.

    Raises:
        ModelError: The model is wrong, or its file cannot be read.
    """
    if isinstance(model, Model):
        return model
    if not isinstance(model, str | os.PathLike):
        raise ModelError(f"A model is text or the path of a file, not a {type(model).__name__}. Is the data first?")
    if isinstance(model, str) and is_model_text(model):
        return ReadableModel(**vars(parse_model(model)))
    if Path(model).suffix.lower() == ".stan":
        raise ModelError(f"{model} is a Stan program, which only fit takes. Give a model in chalkfit's language.")
    if Path(model).suffix.lower() in TABLE_ENDINGS:
        raise ModelError(f"{model} is a table, not a model. The model comes first, and the data after it.")
    return ReadableModel(**vars(parse_model(read_model_file(model), os.fspath(model))))


def is_model_text(text: str) -> bool:
    """Whether this is a model, not a path. A path may hold a ~ too, as Windows' short ones do, but no ( after it."""
    return "\n" in text or ("(" in text.partition("~")[2] and not os.path.exists(text))


def is_path(given: object) -> TypeGuard[str | os.PathLike[str]]:
    """Whether what was given as a model or a fit names a file."""
    return isinstance(given, os.PathLike) or (isinstance(given, str) and not is_model_text(given))


def read_model_file(path: str | os.PathLike[str]) -> str:
    file = Path(os.path.expanduser(path))
    # One character past the limit is enough for the parser to refuse the file.
    most_bytes = _MOST_BYTES_IN_A_CHARACTER * (capacity.MODEL_CHARACTERS + 1)
    try:
        with file.open("rb") as opened:
            return decode_text(opened.read(most_bytes), os.fspath(path))
    except FileNotFoundError:
        raise ModelError(f"There is no model file {os.fspath(path)}.{did_you_mean_file(file)}") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise ModelError(f"{os.fspath(path)} cannot be read: {reason}. Give the path of a model file.") from None


def checked_method(method: Method, axes: Mapping[str, Any] | None) -> Method:
    """The method to use: giving axes chooses "grid"."""
    if method not in get_args(Method):
        raise OptionError(f"--method is {listing(get_args(Method), last='or')}, not {method!r}.")
    if axes is not None and method not in ("auto", "grid"):
        raise OptionError(f'axes are for method="grid", not "{method}". Leave one of them out.')
    return method if axes is None else "grid"


def check_level(level: float) -> None:
    if not isinstance(level, int | float) or not 0 < level < 1:
        raise OptionError(f"--level is a share between 0 and 1, such as 0.95, not {level!r}.")


def check_whole(option: str, value: int, least: int, most: int | None = None) -> None:
    if not hasattr(value, "__index__") or not least <= value <= (most or value):
        allowed = f"{least} to {most:,}" if most else f"{least} or more"
        raise OptionError(f"--{option} is a whole number, {allowed}, not {value!r}.")


def check_seed(seed: int) -> None:
    if not hasattr(seed, "__index__") or seed < 0:
        raise OptionError(f"--seed is a whole number, zero or more, not {seed!r}.")
