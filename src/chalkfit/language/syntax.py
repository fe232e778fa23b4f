"""A model as it was written. Every node knows its place in the text."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from chalkfit.language.source import Span

Kind = Literal[
    "number",  # text: as typed
    "text",  # text: without its quotes
    "name",
    "indexed",  # text: the name; parts: what stands in the square brackets
    "call",  # text: the function or family; parts: its arguments
    "named",  # text: the argument's name; parts: its value
    "names",  # parts: names with commas between them
    "range",  # parts: both ends; text: before a ~, the name of the likelihood, such as "first to last"
    "columns",  # parts: the texts, and the ranges of two, that columns(...) stacks
    "labels",  # text: the name of the stacked column whose headers these are
    "derivative",  # text: the state; parts: the name of the time
    "scheme",  # text: the arrows, each -> or <->, separated by spaces; parts: one more side than arrows
    "side",  # parts: its species, of which 0 has none
    "species",  # text: its name; parts: the number before it, if it has one
    "list",  # parts: expressions with commas between them
    "repeat",  # parts: the first time, the last, and the step
    "brackets",  # parts: what they enclose
    "operation",  # text: + - * / ^ neg and or not; parts: the operands
    "comparison",  # text: the signs, separated by spaces; parts: one more operand than signs
]


@dataclass(frozen=True)
class Phrase:
    kind: Kind
    text: str
    span: Span
    parts: tuple[Phrase, ...] = ()
    depth: int = 1

    @property
    def is_whole_name(self) -> bool:
        """Whether it is a or a[group], rather than a formula or one level such as a["control"]."""
        return self.kind in ("name", "indexed") and all(part.kind == "name" for part in self.parts)

    def walk(self) -> Iterator[Phrase]:
        stack = [self]
        while stack:
            phrase = stack.pop()
            yield phrase
            stack.extend(reversed(phrase.parts))


@dataclass(frozen=True)
class Clause:
    kind: Literal["where", "censored left", "censored right", "unit", "start", "along", "within", "in", "as", "at"]
    value: Phrase
    span: Span
    limit: Phrase | None = None  # what follows `at` in a `censored` clause

    @property
    def phrases(self) -> list[Phrase]:
        return [self.limit, self.value] if self.limit else [self.value]


@dataclass(frozen=True)
class Statement:
    """`target` is a name, an indexed name, a range of two names, a function's call, or the names after `correlated`.

    Each column of a `data` line is a statement. Of the kinds that describe a mechanism:

        rate       dX/dt = ...           the target is a derivative
        start      X(0) = ...            the target is a call
        reaction   A + B -> C : k        the target is a scheme, and the value a list
        dose       X += 5 at 0, 12       the value is the amount, and the clause `at` has a list
        solve      solve x in 0 to 1: ...  the value is the comparison ==, and the clause `in` has the range
    """

    kind: Literal["data", "~", "=", "ordered", "correlated", "rate", "start", "reaction", "dose", "solve"]
    target: Phrase
    value: Phrase
    clauses: tuple[Clause, ...]
    span: Span

    @property
    def name(self) -> str:
        return self.target.text

    @property
    def gives_a_name(self) -> bool:
        """Whether it alone gives its target a meaning."""
        return self.kind in ("data", "~", "=", "solve")

    @property
    def states(self) -> list[Phrase]:
        """Those that it gives a rate."""
        return [phrase for phrase in self.target.walk() if phrase.kind in ("derivative", "species")]

    @property
    def names(self) -> list[str]:
        """All that it declares."""
        return [self.name] if self.gives_a_name else [state.text for state in self.states]

    @property
    def phrases(self) -> list[Phrase]:
        """What stands after its target."""
        return [self.value, *(phrase for clause in self.clauses for phrase in clause.phrases)]

    @property
    def unit(self) -> str:
        clause = self.clause("unit")
        return clause.value.text if clause else ""

    def clause(self, kind: str) -> Clause | None:
        return next((clause for clause in self.clauses if clause.kind == kind), None)
