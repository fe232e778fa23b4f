"""The command that gives a fit's numbers again."""

import os
from collections.abc import Sequence
from dataclasses import replace

from chalkfit.report.document import Part, Verbatim
from chalkfit.results import Result
from chalkfit.shell import command_line, terminal_name
from chalkfit.tables.sources import short_sources

# What the model's source is called where it was given as text, and has no file.
_UNNAMED = {"the model": "saved.model", "the Stan program": "saved.stan", "": "saved.model"}
# In characters. Where a printed page broke a line, the pasted command would end.
_WIDTH = 80


def how_to_repeat(result: Result, more_options: Sequence[str] = ()) -> list[Part]:
    if result.language == "python":
        arguments = f'method="{_method(result)}", level={result.level!r}, seed={result.seed}'
        return [f"To repeat the fit, give fit_function the same function and start, with {arguments}.", *_gaps(result)]
    opening = f"To repeat the fit, run this in {terminal_name()}, in the folder with the files:"
    command = command_line([*repeating_words(result), *more_options], _WIDTH)
    return [opening, Verbatim(command), *_files_to_make(result), *_gaps(result)]


def repeating_words(result: Result) -> list[str]:
    """Defaults are written out, since a later release may have others."""
    selection = result.selection
    words = ["chalkfit", "fit", *map(_as_argument, [_model_file(result), *_data_files(result)])]
    words += replace(selection, join=tuple(_named(selection.join, "joined"))).as_options()
    words += ["--method", _method(result), "--level", repr(float(result.level))]
    if result.asked and result.asked.draws:
        words += ["--draws", str(result.asked.draws)]
    return [*words, "--seed", str(result.seed)]


def _method(result: Result) -> str:
    return result.asked.method if result.asked else result.method


def _model_file(result: Result) -> str:
    return _UNNAMED.get(result.source_name) or short_sources([result.source_name])[0]


def _data_files(result: Result) -> list[str]:
    if result.selection.files or not result.bound:
        is_a_dict_for_stan = not result.bound and result.selection.files == ("",)
        return ["data.json"] if is_a_dict_for_stan else _named(result.selection.files, "data")
    # Release 0.1.0 did not list its one file, and the fits within a comparison do not.
    return short_sources([result.bound.table.source])


def _named(files: tuple[str, ...], stem: str) -> list[str]:
    """A frame has no name. Several are known by their numbers in the column `file`, which these names keep."""
    if len(files) > 1 and stem == "data":
        return [name or f"{number}.csv" for number, name in enumerate(files, 1)]
    return [name or f"{stem}{number if len(files) > 1 else ''}.csv" for number, name in enumerate(files, 1)]


def _as_argument(file: str) -> str:
    """A name that starts with a dash would be read as an option. A dash alone is the standard input."""
    return os.path.join(".", file) if file.startswith("-") and file != "-" else file


def _files_to_make(result: Result) -> list[str]:
    sentences = []
    if result.source_name in _UNNAMED:
        sentences.append(f"The model was given as text: first save it as {_model_file(result)}.")
    if "" in (*result.selection.files, *result.selection.join):
        sentences.append("Data were passed from Python: first save them under the names in the command.")
    return [" ".join(sentences)] if sentences else []


def _gaps(result: Result) -> list[str]:
    """What bears on the numbers, and is not in the command."""
    if result.asked is None:
        return ["This saved fit does not say which --method and --draws were asked for, so the digits may differ."]
    if result.asked.has_axes:
        return ["The grid had axes of its own, which only Python takes. They are in the saved fit, as fit.grid.axes."]
    return []
