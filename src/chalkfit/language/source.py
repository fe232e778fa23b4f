"""Model text, and errors that point into it."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from chalkfit.errors import ChalkfitError, ModelError, Place
from chalkfit.printable import printable

# In characters. Of a longer line only the part round the fault is shown, so that the caret stays under it.
_SHOWN_WIDTH = 100


@dataclass(frozen=True)
class Span:
    start: int
    end: int


@dataclass(frozen=True)
class Source:
    name: str
    text: str

    def quote(self, span: Span) -> str:
        return " ".join(self.text[span.start : span.end].split())

    def line_of(self, span: Span) -> int:
        return self.text.count("\n", 0, span.start) + 1

    def edited(self, changes: Iterable[tuple[int, int, str]]) -> str:
        """Each change is a start, an end and the text to put between them. Those at one place keep their order."""
        pieces, done = [], 0
        for start, end, text in sorted(changes, key=lambda change: change[:2]):
            pieces += [self.text[done:start], text]
            done = end
        return "".join([*pieces, self.text[done:]])

    def locate(self, span: Span, message: str) -> str:
        """The message with its place, and the line with a caret under the fault."""
        begin = self.text.rfind("\n", 0, span.start) + 1
        line = self.text[begin:].partition("\n")[0]
        column = span.start - begin
        first = max(0, column - _SHOWN_WIDTH // 2) if len(line) > _SHOWN_WIDTH else 0
        shown = printable(line[first : first + _SHOWN_WIDTH])
        indent = shown[: column - first]
        marked = shown[column - first : span.end - begin - first]
        carets = " " * _width(indent) + "^" * max(1, _width(marked))
        return f"{self.name}, line {self.line_of(span)}: {message}\n    {shown}\n    {carets}"

    def error(self, span: Span, message: str, kind: type[ChalkfitError] = ModelError) -> ChalkfitError:
        column = span.start - self.text.rfind("\n", 0, span.start)
        length = max(1, len(self.text[span.start : span.end].partition("\n")[0]))
        return kind(self.locate(span, message), Place(message, self.line_of(span), column, length))


def _width(text: str) -> int:
    """In a terminal's cells: accents take none, and East Asian characters two."""
    letters = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(letter) in ("W", "F") else 1 for letter in letters)
