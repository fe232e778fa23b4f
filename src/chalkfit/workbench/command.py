"""The command that gives the page's numbers in a terminal.

A file with the name that the page shows may hold something else: the text before its edits, or another day's data. So
the command names a file only if it is seen to hold what was fitted, and otherwise a copy that is named by its content.
The names of data files can be data themselves, in the column `file`. Then the copies keep them, in a folder that is
named by its content.
"""

import hashlib
import io
import re
import zipfile
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

from chalkfit.api.inputs import read_model_file
from chalkfit.errors import ChalkfitError
from chalkfit.settings import LEVEL, Selection
from chalkfit.shell import command_line, terminal_name
from chalkfit.workbench.requests import DataFile, Inputs, Originals

# Enough that two copies neither share a name nor look like misspellings of each other.
_FINGERPRINT_DIGITS = 16


def describe_command(inputs: Inputs, originals: Originals, uses_file_names: bool = False) -> dict[str, Any]:
    """The command's line, and under `copies` the names by which the model and the data must first be downloaded.

    They are the "model", and either the one file of "data" or a zipped "folder".
    """
    assert inputs.data
    copies = {}
    if not _holds_text(originals.model, inputs.text):
        copies["model"] = _fingerprint(inputs.text.encode(errors="replace")) + ".model"
    files = [*inputs.tables, *inputs.join]
    paths = [str(path) for file in files if (path := _original_of(file, originals))]
    if len(paths) < len(files):
        if len(files) > 1 or uses_file_names:
            copies["folder"] = f"{_folder_name(inputs)}.zip"
            paths = list(_folder_of_copies(inputs))
        else:
            ending = re.search(r"\.[A-Za-z]{1,4}$", inputs.data.name)
            copies["data"] = _fingerprint(inputs.data.content) + (ending[0] if ending else ".txt")
            paths = [copies["data"]]
    data, joined = paths[: len(inputs.tables)], paths[len(inputs.tables) :]
    words = ["chalkfit", "fit", copies.get("model", str(originals.model)), *data, *_options(inputs, joined)]
    return {"line": command_line(words), "terminal": terminal_name(), "copies": copies}


def zipped_copies(inputs: Inputs) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in _folder_of_copies(inputs).items():
            archive.writestr(path, content)
    return packed.getvalue()


def _options(inputs: Inputs, joined: list[str]) -> list[str]:
    selection = Selection(inputs.where, inputs.missing, inputs.sheet, inputs.range, inputs.transpose, tuple(joined))
    words = selection.as_options()
    if inputs.method != Inputs.method:
        words += ["--method", inputs.method]
    if inputs.level != LEVEL:
        words += ["--level", repr(inputs.level)]
    return words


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


def _folder_of_copies(inputs: Inputs) -> dict[str, bytes]:
    """By their paths: the data, then the joined files."""
    folder = _folder_name(inputs)
    copies = {}
    for subfolder, files in {"data": inputs.tables, "join": inputs.join}.items():
        for file in files:
            copies[f"{folder}/{subfolder}/{_inside_a_folder(file.name)}"] = file.content
    return copies


def _inside_a_folder(name: str) -> str:
    """A name comes from the page, and must not lead out of the folder when that is unpacked."""
    path = PureWindowsPath(name)
    return "/".join(part for part in path.parts if part != path.anchor and part.strip(". ")) or "data"


def _folder_name(inputs: Inputs) -> str:
    keys = [[file.key for file in files] for files in (inputs.tables, inputs.join)]
    return _fingerprint(repr(keys).encode())


def _fingerprint(content: bytes) -> str:
    """Nothing like the original's, or a forgotten download would be met with "Did you mean" and the wrong file."""
    return hashlib.sha256(content).hexdigest()[:_FINGERPRINT_DIGITS]
