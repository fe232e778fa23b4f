"""A user's Stan program as text: its blocks and declarations. Stan has checked its syntax before they are read."""

import os
import re
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from chalkfit import limits
from chalkfit.backends.stan.runtime import check_syntax
from chalkfit.errors import ModelError, Place
from chalkfit.printable import printable

_NOT_CODE = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|"[^"\n]*"', re.DOTALL)
_INCLUDE = re.compile(r"""^\s*#include\s+["<']?([^\s">']+)""")
_PLACE = re.compile(r"\A(\w+) error in '[^']*', line (\d+), column (\d+)[^\n]*\n(?: *-{10,}\n.*?-{10,}\n)?", re.DOTALL)
NAME = r"[A-Za-z]\w*"
_DEEPEST_INCLUDE = 10
# How the message of a fatal_error statement begins.
FATAL = "fatal error: "


@dataclass(frozen=True)
class Declaration:
    name: str
    kind: str  # such as "real", "vector" or "simplex"
    array_sizes: tuple[str, ...]
    own_sizes: tuple[str, ...]
    limits: dict[str, str]  # "lower", "upper", "offset" and "multiplier", as far as they are given

    @property
    def sizes(self) -> tuple[str, ...]:
        return self.array_sizes + self.own_sizes


@dataclass(frozen=True)
class StanProgram:
    name: str
    text: str  # with the files that it includes

    @cached_property
    def code(self) -> str:
        """Without comments, and without print statements, which would run at every evaluation.

        A string gives way to its place in the text, as in "@120@", so that it is never read as code. `with_strings`
        puts it back into a message.
        """
        code = _NOT_CODE.sub(lambda found: f'"@{found.start()}@"' if found[0].startswith('"') else " ", self.text)
        code = re.sub(r"\bprint\s*\([^;]*;", "{}", code)
        # stanli lacks fatal_error.
        return re.sub(r"\bfatal_error\s*\(", f'reject("{FATAL}", ', code)

    def with_strings(self, message: str) -> str:
        return re.sub(r"@(\d+)@", lambda place: self.text[int(place[1]) :].split('"', 2)[1], message)

    @cached_property
    def blocks(self) -> dict[str, str]:
        found, depth, start, title = {}, 0, 0, ""
        for brace in re.finditer(r"[{}]", self.code):
            depth += 1 if brace[0] == "{" else -1
            if brace[0] == "{" and depth == 1:
                title, start = " ".join(self.code[start : brace.start()].split()), brace.end()
            elif not depth:
                found[title], start = self.code[start : brace.start()], brace.end()
        return found

    def without(self, *titles: str) -> str:
        return "\n".join(f"{title} {{{body}}}" for title, body in self.blocks.items() if title not in titles)

    def declarations(self, title: str) -> list[Declaration]:
        """Of the block "data" or "parameters", which hold nothing else."""
        return [found for statement in self.blocks.get(title, "").split(";") for found in _declared(statement)]

    def calls(self, pattern: str) -> bool:
        return bool(re.search(rf"\b(?:{pattern})\s*\(", self.code))

    @cached_property
    def modelled(self) -> dict[str, set[str]]:
        """For each variable that is given a distribution, the names that its arguments use."""
        subject = rf"(?:to_vector\s*\(\s*)?({NAME})\s*(?:\[[^][;]*\]\s*)?\)?\s*"
        found: dict[str, set[str]] = {}
        for form in (rf"\b{subject}~\s*\w+([^;]*)", rf"_lu?p[dm]f\s*\(\s*{subject}\|([^;]*)"):
            for name, arguments in re.findall(form, self.blocks.get("model", "")):
                found.setdefault(name, set()).update(re.findall(NAME, arguments))
        return found

    def normal_scales(self, data: Container[str]) -> set[str]:
        """The names that stand alone as the scale of Normal or LogNormal scatter in the data."""
        pattern = rf"\b({NAME})[^;~\n]*~\s*(?:log)?normal\s*\([^;]*,\s*({NAME})\s*\)$"
        statements = re.split(r"[;{}]", self.blocks.get("model", ""))
        found = (re.match(pattern, statement.strip()) for statement in statements)
        return {match[2] for match in found if match and match[1] in data}


def read_program(
    text: str, path: str | os.PathLike[str] | None = None, read: Callable[[Path], str] = Path.read_text
) -> StanProgram:
    """`path` is the file that the text is from, if any, and `read` reads those that it includes."""
    name = "the Stan program" if path is None else os.fspath(path)
    folder = None if path is None else Path(os.path.expanduser(path)).parent
    lines, size = [], 0
    for line in _with_includes(text, name, folder, read, 0):
        lines.append(line)
        if (size := size + len(line[2]) + 1) > limits.MODEL_CHARACTERS:
            raise ModelError(f"{name} has more than {limits.MODEL_CHARACTERS:,} characters, which is the limit.")
    program = StanProgram(name, "\n".join(line for _, _, line in lines))
    try:
        if "#include" in _masked(program.text):
            raise ModelError(f"{name}: put each #include on a line of its own.")
        check_syntax(_masked(program.text))
    except RuntimeError as error:
        raise _explained(str(error), name, lines) from None
    return program


def _with_includes(
    text: str, name: str, folder: Path | None, read: Callable[[Path], str], depth: int
) -> Iterator[tuple[str, int, str]]:
    """Each line, with its file and its number there."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", " ")
    for number, (line, code) in enumerate(zip(text.split("\n"), _masked(text).split("\n"), strict=True), 1):
        if "#include" not in code or not (included := _INCLUDE.match(line)):
            yield name, number, line
        elif folder is None:
            raise ModelError(f"{name}, line {number}: #include works only in a file. Give the program's path.")
        elif depth == _DEEPEST_INCLUDE:
            raise ModelError(f"{name}, line {number}: the files include each other without end.")
        else:
            file = folder / included[1]
            yield from _with_includes(read(file), str(file), folder, read, depth + 1)


def _masked(text: str) -> str:
    """Every other character keeps its line and its column."""

    def blank(match: re.Match[str]) -> str:
        return re.sub(r'[^"]' if match[0].startswith('"') else r"[^\n]", " ", match[0])

    return _NOT_CODE.sub(blank, text)


def _explained(message: str, name: str, lines: list[tuple[str, int, str]]) -> ModelError:
    if not (place := _PLACE.match(message)):
        return ModelError(f"{name}: Stan says: {message.strip()}")
    (file, number, line), column = lines[min(int(place[2]), len(lines)) - 1], int(place[3])
    said = " ".join(message[place.end() :].split())
    if "old array syntax" in said or "<-" in line.partition("//")[0] or line[column:].startswith("#"):
        said += " (Stan 2.33 dropped its old syntax: write array[N] real y for real y[N], = for <-, and // for #.)"
    first = max(0, column - 60)
    shown = printable(line[first : first + 120])
    message = f"{file}, line {number}: {said}\n    {shown}\n    {' ' * (column - first)}^"
    return ModelError(message, Place(said, number, column + 1))


def _declared(statement: str) -> Iterator[Declaration]:
    # Brackets are blanked first, since sizes and bounds may be any expression.
    flat = flattened(statement)
    pattern = r"\s*(?:array\s*\[(\s*)\]\s*)?(\w+)\s*(?:<(.*)>\s*)?(?:[\[(](\s*)[\])])?([\w\s,]+)"
    if not (match := re.fullmatch(pattern, flat, re.DOTALL)):
        return

    def parts(group: int) -> tuple[str, ...]:
        return between_commas(statement[match.start(group) : match.end(group)])

    bounds = {key.strip(): value.strip() for key, _, value in (part.partition("=") for part in parts(3))}
    for name in re.findall(NAME, match[5]):
        yield Declaration(name, match[2], parts(1), parts(4), bounds)


def between_commas(text: str) -> tuple[str, ...]:
    cuts = [-1, *(n for n, c in enumerate(flattened(text)) if c == ","), len(text)]
    return tuple(text[a + 1 : b].strip() for a, b in pairwise(cuts) if text)


def flattened(text: str) -> str:
    """With spaces for whatever stands inside brackets."""
    kept, depth = [], 0
    for character in text:
        depth = max(0, depth - (character in ")]}"))
        kept.append(" " if depth else character)
        depth += character in "([{"
    return "".join(kept)
