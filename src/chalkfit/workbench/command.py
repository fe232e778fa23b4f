"""The command that gives the page's numbers in a terminal.

A file with the name that the page shows may hold something else: the text before its edits, or another day's data. So
the command names a file only if it is seen to hold what was fitted, and otherwise a copy that is named by its content.
"""

import hashlib
import os
import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any

from chalkfit.api.inputs import read_model_file
from chalkfit.errors import ChalkfitError
from chalkfit.settings import LEVEL
from chalkfit.workbench.requests import Inputs, Originals

# Enough that two copies neither share a name nor look like misspellings of each other.
_FINGERPRINT_DIGITS = 16


def describe_command(inputs: Inputs, originals: Originals) -> dict[str, Any]:
    """The command's line, and under `copies` the names by which the model and the data must first be downloaded."""
    assert inputs.data
    copies = {}
    if not _holds_text(originals.model, inputs.text):
        copies["model"] = _name_of_copy(inputs.text.encode(errors="replace"), ".model")
    if not _holds_bytes(originals.data, inputs.data.content):
        ending = re.search(r"\.[A-Za-z]{1,4}$", inputs.data.name)
        copies["data"] = _name_of_copy(inputs.data.content, ending[0] if ending else ".txt")
    files = [copies.get("model", str(originals.model)), copies.get("data", str(originals.data))]
    words = ["chalkfit", "fit", *files, *_options(inputs)]
    if os.name == "nt":
        return {"line": " ".join(map(quoted_for_windows, words)), "terminal": "the Command Prompt", "copies": copies}
    return {"line": shlex.join(words), "terminal": "a terminal", "copies": copies}


def quoted_for_windows(word: str) -> str:
    """subprocess.list2cmdline leaves dose>0 bare, which the Command Prompt takes for output to a file named 0."""
    if re.fullmatch(r"[\w.:\\-]+", word):
        return word
    # Backslashes are special only before a quotation mark, the closing one included.
    escaped = re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""')
    return f'"{escaped}"'


def _options(inputs: Inputs) -> list[str]:
    words = []
    if inputs.sheet is not None:
        words += ["--sheet", inputs.sheet]
    for marker in inputs.missing:
        words += ["--missing", marker]
    if inputs.where is not None:
        words += ["--where", inputs.where]
    if inputs.method != Inputs.method:
        words += ["--method", inputs.method]
    if inputs.level != LEVEL:
        words += ["--level", repr(inputs.level)]
    return words


def _holds_text(path: Path | None, text: str) -> bool:
    with suppress(OSError, ChalkfitError):
        return path is not None and path.is_file() and read_model_file(path) == text
    return False


def _holds_bytes(path: Path | None, content: bytes) -> bool:
    with suppress(OSError):
        if path is not None and path.is_file() and path.stat().st_size == len(content):
            return path.read_bytes() == content
    return False


def _name_of_copy(content: bytes, ending: str) -> str:
    """Nothing like the original's, or a forgotten download would be met with "Did you mean" and the wrong file."""
    return hashlib.sha256(content).hexdigest()[:_FINGERPRINT_DIGITS] + ending
