"""The commands that give the page's numbers in a terminal.

A file with the name that the page shows may hold something else: the text before its edits, or another day's data. So
the command names a file only if it is seen to hold what was fitted, and otherwise a copy that is named by its content.
The names of data files can be data themselves, in the column `file`. Then the copies keep them, in a folder that is
named by its content.
"""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from chalkfit.api.inputs import read_model_file
from chalkfit.errors import ChalkfitError
from chalkfit.settings import Selection
from chalkfit.shell import command_line, terminal_name
from chalkfit.tables.reshaping.files import FILE
from chalkfit.workbench.jobs.fits import Single, single
from chalkfit.workbench.jobs.reading import model_in
from chalkfit.workbench.requests import Originals
from chalkfit.workbench.saving import inside_a_folder
from chalkfit.workbench.work import DataFile, Inputs

# Enough that two copies neither share a name nor look like misspellings of each other.
_FINGERPRINT_DIGITS = 16


class Commands:
    """Collects the lines, and the copies that must be downloaded before they are run."""

    def __init__(self, originals: Originals) -> None:
        self._originals = originals
        self._lines: list[str] = []
        self._copies: dict[str, dict[str, Any]] = {}  # by name

    def add(self, *words: str) -> "Commands":
        self._lines.append(command_line(["chalkfit", *words]))
        return self

    def fit(self, inputs: Inputs) -> "Commands":
        return self.add(*self._fit_words(inputs))

    def saved_fit(self, inputs: Inputs, what: str = "the model") -> str:
        """Adds the fit that a further command starts from, and gives the folder of its results."""
        words = self._fit_words(inputs, what)
        folder = _fingerprint(repr(words).encode())
        if command_line(["chalkfit", *words, "--out", folder]) not in self._lines:
            self.add(*words, "--out", folder)
        return folder

    def model(self, inputs: Inputs, what: str = "the model") -> str:
        if _holds_text(self._originals.model, inputs.text):
            return str(self._originals.model)
        return self._copy(_fingerprint(inputs.text.encode(errors="replace")) + ".model", what, text=inputs.text)

    def data(self, inputs: Inputs, what: str = "the data") -> tuple[list[str], list[str]]:
        """The paths of the files with the rows, and the options that say how they are read."""
        files = [*inputs.tables, *inputs.join]
        paths = [str(path) for file in files if (path := _original_of(file, self._originals))]
        if len(paths) < len(files) and (len(files) > 1 or _may_use_file_names(inputs)):
            self._copy(f"{_folder_name(inputs)}.zip", what, inputs=inputs.to_dict())
            paths = list(folder_of_copies(inputs))
        elif len(paths) < len(files):
            paths = [self._file(files[0], what)]
        count = len(inputs.tables)
        parts = zip(paths[count:], inputs.join, strict=True)
        joined = tuple(f"{path}#{file.part}" if file.part else path for path, file in parts)
        selection = Selection(inputs.where, inputs.missing, inputs.sheet, inputs.range, inputs.transpose, joined)
        return paths[:count], selection.as_options()

    def _file(self, file: DataFile, what: str) -> str:
        if original := _original_of(file, self._originals):
            return str(original)
        ending = re.search(r"\.[A-Za-z]{1,4}$", file.name)
        return self._copy(_fingerprint(file.content) + (ending[0] if ending else ".txt"), what, file=file.to_dict())

    def to_dict(self) -> dict[str, Any]:
        return {"lines": self._lines, "terminal": terminal_name(), "copies": list(self._copies.values())}

    def _fit_words(self, inputs: Inputs, what: str = "the model") -> list[str]:
        asked, draws = Single(inputs) if inputs.is_of_all_groups else single(inputs)
        model = self.model(asked, what)
        paths, options = self.data(asked)
        options += settings_words(asked, ("by", "method", "level", "seed"))
        return ["fit", model, *paths, *options, *(["--draws", str(draws)] if draws else [])]

    def _copy(self, name: str, what: str, **content: Any) -> str:
        """The page gets the `text`, the `file`, or the `inputs` whose files are zipped."""
        self._copies.setdefault(name, {"name": name, "what": what, **content})
        return name


def settings_words(inputs: Inputs, names: Sequence[str]) -> list[str]:
    """The options for those that differ from their defaults."""
    changed = [name for name in names if getattr(inputs, name) != getattr(Inputs, name)]
    return [word for name in changed for word in (f"--{name}", str(getattr(inputs, name)))]


def _may_use_file_names(inputs: Inputs) -> bool:
    is_declared = any(column.read_header == FILE for column in model_in(inputs).file_columns.values())
    return is_declared or any(FILE in (text or "") for text in (inputs.by, inputs.where))


def _holds_text(path: Path | None, text: str) -> bool:
    with suppress(OSError, ChalkfitError):
        return path is not None and path.is_file() and read_model_file(path) == text
    return False


def _original_of(file: DataFile, originals: Originals) -> Path | None:
    paths = filter(None, [originals.data, *originals.others])
    namesakes = (path for path in paths if path.as_posix().endswith(f"/{file.name}"))
    return next((path for path in namesakes if _holds_bytes(path, file.content)), None)


def _holds_bytes(path: Path, content: bytes) -> bool:
    with suppress(OSError):
        if path.is_file() and path.stat().st_size == len(content):
            return path.read_bytes() == content
    return False


def folder_of_copies(inputs: Inputs) -> dict[str, bytes]:
    """By their paths: the data, then the joined files."""
    folder = _folder_name(inputs)
    copies = {}
    for subfolder, files in {"data": inputs.tables, "join": inputs.join}.items():
        for file in files:
            copies[f"{folder}/{subfolder}/{inside_a_folder(file.name)}"] = file.content
    return copies


def _folder_name(inputs: Inputs) -> str:
    keys = [[file.key for file in files] for files in (inputs.tables, inputs.join)]
    return _fingerprint(repr(keys).encode())


def _fingerprint(content: bytes) -> str:
    """Nothing like the original's, or a forgotten download would be met with "Did you mean" and the wrong file."""
    return hashlib.sha256(content).hexdigest()[:_FINGERPRINT_DIGITS]
