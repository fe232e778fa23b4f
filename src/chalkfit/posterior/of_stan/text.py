"""A user's Stan program as text: its blocks and declarations. Stan has checked its syntax before they are read."""

import os
import re
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from chalkfit.posterior.of_stan.source import NOT_CODE, checked_text

NAME = r"[A-Za-z]\w*"
# How the message of a fatal_error statement begins.
FATAL = "fatal error: "
# For flattened code, such as "array[ ] vector<lower=0>[ ] a, b".
_DECLARATION = re.compile(
    r"\s*(?:array\s*\[(?P<array_sizes>\s*)\]\s*)?"
    r"(?P<kind>\w+)\s*"
    r"(?:<(?P<bounds>.*)>\s*)?"
    r"(?:[\[(](?P<own_sizes>\s*)[\])])?"
    r"(?P<names>[\w\s,]+)",
    re.DOTALL,
)


@dataclass(frozen=True)
class Declaration:
    name: str
    kind: str  # such as "real", "vector" or "simplex"
    array_sizes: tuple[str, ...]
    own_sizes: tuple[str, ...]
    bounds: dict[str, str]  # "lower", "upper", "offset" and "multiplier", as far as they are given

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
        code = NOT_CODE.sub(lambda found: f'"@{found.start()}@"' if found[0].startswith('"') else " ", self.text)
        code = re.sub(r"\bprint\s*\([^;]*;", "{}", code)
        # stanli lacks fatal_error.
        return re.sub(r"\bfatal_error\s*\(", f'reject("{FATAL}", ', code)

    def with_strings(self, message: str) -> str:
        """The message with the strings that `code` took out."""
        return re.sub(r"@(\d+)@", lambda place: self.text[int(place[1]) :].split('"', 2)[1], message)

    @cached_property
    def blocks(self) -> dict[str, str]:
        """The body of each block, by its title."""
        found = {}
        depth = start = 0
        title = ""
        for brace in re.finditer(r"[{}]", self.code):
            depth += 1 if brace[0] == "{" else -1
            if brace[0] == "{" and depth == 1:
                title = " ".join(self.code[start : brace.start()].split())
                start = brace.end()
            elif not depth:
                found[title] = self.code[start : brace.start()]
                start = brace.end()
        return found

    def without(self, *titles: str) -> str:
        """The code, less the blocks with these titles."""
        return "\n".join(f"{title} {{{body}}}" for title, body in self.blocks.items() if title not in titles)

    def declarations(self, title: str) -> list[Declaration]:
        """Of the block "data" or "parameters", which hold nothing else."""
        return [found for statement in self.blocks.get(title, "").split(";") for found in _declared(statement)]

    def calls(self, pattern: str) -> bool:
        """Whether it calls a function whose name matches the regular expression."""
        return bool(re.search(rf"\b(?:{pattern})\s*\(", self.code))

    @cached_property
    def modelled(self) -> dict[str, set[str]]:
        """For each variable that is given a distribution, the names that its arguments use."""
        # Such as y, y[n] or to_vector(y).
        subject = rf"(?:to_vector\s*\(\s*)?({NAME})\s*(?:\[[^][;]*\]\s*)?\)?\s*"
        found: dict[str, set[str]] = {}
        with_tilde = rf"\b{subject}~\s*\w+([^;]*)"  # y ~ normal(...)
        with_density = rf"_lu?p[dm]f\s*\(\s*{subject}\|([^;]*)"  # normal_lpdf(y | ...)
        for form in (with_tilde, with_density):
            for name, arguments in re.findall(form, self.blocks.get("model", "")):
                found.setdefault(name, set()).update(re.findall(NAME, arguments))
        return found

    def normal_scales(self, data: Container[str]) -> set[str]:
        """The names that stand alone as the scale of Normal or LogNormal scatter in the data."""
        pattern = rf"\b({NAME})[^;~\n]*~\s*(?:log)?normal\s*\([^;]*,\s*({NAME})\s*\)$"
        statements = re.split(r"[;{}]", self.blocks.get("model", ""))
        found = (re.match(pattern, statement.strip()) for statement in statements)
        return {match[2] for match in found if match and match[1] in data}


def _read_utf8(file: Path) -> str:
    return file.read_text(encoding="utf-8")


def read_program(
    text: str, path: str | os.PathLike[str] | None = None, read: Callable[[Path], str] = _read_utf8
) -> StanProgram:
    """`path` is the file that the text is from, if any, and `read` reads those that it includes."""
    name = "the Stan program" if path is None else os.fspath(path)
    folder = None if path is None else Path(os.path.expanduser(path)).parent
    return StanProgram(name, checked_text(text, name, folder, read))


def _declared(statement: str) -> Iterator[Declaration]:
    # Brackets are blanked first, since sizes and bounds may be any expression.
    if not (match := _DECLARATION.fullmatch(flattened(statement))):
        return

    def parts(group: str) -> tuple[str, ...]:
        return between_commas(statement[match.start(group) : match.end(group)])

    bounds = {key.strip(): value.strip() for key, _, value in (part.partition("=") for part in parts("bounds"))}
    for name in re.findall(NAME, match["names"]):
        yield Declaration(name, match["kind"], parts("array_sizes"), parts("own_sizes"), bounds)


def between_commas(text: str) -> tuple[str, ...]:
    """The parts between those commas that are outside all brackets."""
    cuts = [-1, *(n for n, c in enumerate(flattened(text)) if c == ","), len(text)]
    return tuple(text[a + 1 : b].strip() for a, b in pairwise(cuts) if text)


def flattened(text: str) -> str:
    """With spaces for whatever stands inside brackets."""
    kept, depth = [], 0
    for character in text:
        if character in ")]}":
            depth = max(0, depth - 1)
        kept.append(" " if depth else character)
        if character in "([{":
            depth += 1
    return "".join(kept)
