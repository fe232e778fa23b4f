"""The text of a user's Stan program with the files that it includes, and syntax errors at their places in them."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from chalkfit import capacity
from chalkfit.backends.stan.runtime import check_syntax
from chalkfit.errors import ModelError, Place
from chalkfit.printable import printable

# A comment or a string.
NOT_CODE = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|"[^"\n]*"', re.DOTALL)
_INCLUDE = re.compile(r"""^\s*#include\s+["<']?([^\s">']+)""")
# The start of Stan's message about a syntax error, with its excerpt of the program.
_PLACE = re.compile(r"\A(\w+) error in '[^']*', line (\d+), column (\d+)[^\n]*\n(?: *-{10,}\n.*?-{10,}\n)?", re.DOTALL)
# Files that are nested deeper than this are taken to include each other.
_DEEPEST_INCLUDE = 10
# The characters of a long line that are shown on each side of an error.
_EXCERPT_REACH = 60


class _Line(NamedTuple):
    file: str
    number: int  # in that file
    text: str


def checked_text(text: str, name: str, folder: Path | None, read: Callable[[Path], str]) -> str:
    """With each #include replaced by its file from `folder`. Raises ModelError if Stan refuses the syntax."""
    lines, size = [], 0
    for line in _with_includes(text, name, folder, read, 0):
        lines.append(line)
        size += len(line.text) + 1
        if size > capacity.MODEL_CHARACTERS:
            raise ModelError(f"{name} has more than {capacity.MODEL_CHARACTERS:,} characters, which is the limit.")
    whole = "\n".join(line.text for line in lines)
    code = _masked(whole)
    if "#include" in code:
        raise ModelError(f"{name}: put each #include on a line of its own.")
    try:
        check_syntax(code)
    except RuntimeError as error:
        raise _explained(str(error), name, lines) from None
    return whole


def _with_includes(
    text: str, name: str, folder: Path | None, read: Callable[[Path], str], depth: int
) -> Iterator[_Line]:
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", " ")
    for number, (line, code) in enumerate(zip(text.split("\n"), _masked(text).split("\n"), strict=True), 1):
        if "#include" not in code or not (included := _INCLUDE.match(line)):
            yield _Line(name, number, line)
        elif folder is None:
            raise ModelError(f"{name}, line {number}: #include works only in a file. Give the program's path.")
        elif depth == _DEEPEST_INCLUDE:
            raise ModelError(f"{name}, line {number}: the files include each other without end.")
        else:
            file = folder / included[1]
            yield from _with_includes(read(file), str(file), folder, read, depth + 1)


def _masked(text: str) -> str:
    """With spaces for comments and the insides of strings, so that the rest keeps its line and its column."""

    def blank(match: re.Match[str]) -> str:
        return re.sub(r'[^"]' if match[0].startswith('"') else r"[^\n]", " ", match[0])

    return NOT_CODE.sub(blank, text)


def _explained(message: str, name: str, lines: list[_Line]) -> ModelError:
    """Stan's syntax error, pointing into the file that has it."""
    if not (place := _PLACE.match(message)):
        return ModelError(f"{name}: Stan says: {message.strip()}")
    line = lines[min(int(place[2]), len(lines)) - 1]
    column = int(place[3])
    said = " ".join(message[place.end() :].split())
    has_old_assignment = "<-" in line.text.partition("//")[0]
    has_old_comment = line.text[column:].startswith("#")
    if "old array syntax" in said or has_old_assignment or has_old_comment:
        said += " (Stan 2.33 dropped its old syntax: write array[N] real y for real y[N], = for <-, and // for #.)"
    first = max(0, column - _EXCERPT_REACH)
    excerpt = printable(line.text[first : first + 2 * _EXCERPT_REACH])
    pointer = " " * (column - first) + "^"
    message = f"{line.file}, line {line.number}: {said}\n    {excerpt}\n    {pointer}"
    return ModelError(message, Place(said, line.number, column + 1))
