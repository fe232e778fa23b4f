"""Changes to a model's text, as lines that its author can paste."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from chalkfit.checks.independence.arrangement import Factor
from chalkfit.errors import ModelError
from chalkfit.expressions.operation import callable_operations
from chalkfit.language import ROW, Model, parse_model, require_fittable
from chalkfit.language.parser import QUOTES
from chalkfit.language.scope import CONSTANTS
from chalkfit.language.syntax import Phrase, Statement

_WORDS = {"data", "ordered", "correlated", "where", "censored", "unit", "start", "along", "within", ROW}
_WORDS |= {"to", "at", "if", "and", "or", "not"}
_LONGEST_NAME = 20
_IN_PLACE_OF = re.compile(r"^# In place of lines? (\d+)(?: to \d+)?:\n", re.MULTILINE)


@dataclass
class ModelEdit:
    model: Model
    added: list[str] = field(default_factory=list)
    # By a statement's place in the model: text to insert, by its place in the source.
    _insertions: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    _names: set[str] = field(default_factory=set)

    def new_name(self, wish: str) -> str:
        """A valid name like this text, which nothing else has."""
        without_unit = re.sub(r"(?<=\w)\s*[(\[].*", "", unicodedata.normalize("NFKC", wish))
        stem = "_".join(re.findall(r"\w+", without_unit))
        if not stem.isidentifier():
            stem = f"column_{stem}" if f"_{stem}".isidentifier() and stem else "label"
        taken = {*_WORDS, *CONSTANTS, *callable_operations(), *self._names}
        taken.update(statement.name for statement in self.model.statements)
        name, number = stem, 1
        while name in taken:
            number += 1
            name = f"{stem}_{number}"
        self._names.add(name)
        return name

    def column(self, factor: Factor) -> str:
        """Its name in the model, which is declared if need be."""
        return spelt(factor.name) if factor.name else self.declare(factor.header)

    def declare(self, header: str) -> str:
        name, text = self.new_name(header[:_LONGEST_NAME]), " ".join(header.split())
        opening, closing = next((pair for pair in QUOTES if pair[1] not in text), QUOTES[0])
        self.added.append(f"data {name}" if name == header else f"data {name} = {opening}{text}{closing}")
        return name

    def insert(self, statement: Statement, place: int, text: str) -> None:
        insertions = self._insertions[self.model.statements.index(statement)]
        insertions[place] = insertions.get(place, "") + text

    def wrap(self, statement: Statement, phrase: Phrase, before: str, after: str) -> None:
        """Closely, so that a term that is added to a formula which ends with this phrase stays outside."""
        self.insert(statement, phrase.span.start, before)
        insertions = self._insertions[self.model.statements.index(statement)]
        insertions[phrase.span.end] = after + insertions.get(phrase.span.end, "")

    @property
    def replaced_lines(self) -> list[int]:
        return [number for n in sorted(self._insertions) for number in self._numbers(n)]

    @property
    def lines(self) -> list[str]:
        found = list(self.added)
        for n in sorted(self._insertions):
            first, *others = self._numbers(n)
            found.append(f"# In place of lines {first} to {others[-1]}:" if others else f"# In place of line {first}:")
            found += [line.rstrip() for line in self._rewritten(n).split("\n")]
        return found

    @property
    def is_valid(self) -> bool:
        """Whether it changes the model, and leaves one that can be fitted."""
        gone = set(self.replaced_lines)
        kept = [line for number, line in enumerate(self.model.source.text.split("\n"), 1) if number not in gone]
        try:
            require_fittable(parse_model("\n".join([*kept, *self.lines])))
        except ModelError:
            return False
        return bool(gone)

    def _numbers(self, n: int) -> range:
        source, span = self.model.source, self.model.statements[n].span
        first = source.line_of(span)
        return range(first, first + source.text.count("\n", span.start, span.end) + 1)

    def _rewritten(self, n: int) -> str:
        span, text = self.model.statements[n].span, self.model.source.text
        pieces, done = [], span.start
        for place, inserted in sorted(self._insertions[n].items()):
            pieces += [text[done:place], inserted]
            done = place
        return "".join([*pieces, text[done : span.end]])


def with_lines(model: Model, lines: Sequence[str]) -> str:
    """The model's text with the `lines` of an edit put in. Its comments stay where they are."""
    source = model.source
    added, *numbers_and_texts = _IN_PLACE_OF.split("\n".join(lines) + "\n")
    by_line = {source.line_of(statement.span): statement.span for statement in model.statements}
    spans = [by_line[int(number)] for number in numbers_and_texts[::2]]
    changes = [(span.start, span.end, text.rstrip()) for span, text in zip(spans, numbers_and_texts[1::2], strict=True)]
    # A new column joins the others, and all else stands above the first line that uses it.
    above = source.text.rfind("\n", 0, spans[0].start) + 1
    declared = [one.span.end for one in model.statements if one.kind == "data" and one.span.end < above]
    below_the_data = source.text.index("\n", declared[-1]) + 1 if declared else above
    for line in added.splitlines(keepends=True):
        place = below_the_data if line.startswith("data ") else above
        changes.append((place, place, line))
    return source.edited(changes)


def spelt(name: str) -> str:
    """As a model writes it."""
    return name if name.isidentifier() else f"`{name}`"
