"""Text to statements."""

import functools
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import lark

from chalkfit import capacity
from chalkfit.language.hints import ON_RATES, remedy_for_mechanism, remedy_for_syntax
from chalkfit.language.source import Source, Span
from chalkfit.language.syntax import Clause, Kind, Phrase, Statement

QUOTES = (('"', '"'), ("'", "'"), ("“", "”"), ("‘", "’"))  # those that the grammar allows around a text
_PLAIN_SIGNS = str.maketrans({"−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "≤": "<=", "≥": ">=", "≠": "!="})
# Brackets, line ends and comments. Quoted text is matched too, so that those signs inside it are passed over.
_LAYOUT = re.compile(r""""[^"\n]*"|'[^'\n]*'|“[^”\n]*”|‘[^’\n]*’|`[^`\n]*`|#[^\n]*|[()\[\]\n]""")
_PARTNER = {"(": ")", "[": "]"}
# Every line of a mechanism has one of these. Preparing its rules takes 0.04 s, which other models are spared.
_MAY_BE_A_MECHANISM = re.compile(r"\+=|:|^[^=~∼]*/|^\s*solve\b")
# The prior of correlations that are given none. It doubts only values near 1 and -1.
_USUAL_LKJ = "2"


def parse_statements(source: Source) -> list[Statement]:
    if len(source.text) > capacity.MODEL_CHARACTERS:
        raise source.error(
            Span(0, 1),
            f"the model is longer than the limit of {capacity.MODEL_CHARACTERS:,} characters. Is this the data file?",
        )
    statements: list[Statement] = []
    for offset, text in _logical_lines(source):
        statements += _parse(source, offset, text, "statement")
        if len(statements) > capacity.STATEMENTS:
            raise source.error(
                statements[-1].span,
                f"the model has more than the limit of {capacity.STATEMENTS:,} statements. "
                "One line such as a[group] ~ Normal(0, 1) gives a parameter for each level of a column.",
            )
    return statements


def parse_expression(source: Source) -> Phrase:
    return _parse(source, 0, source.text, "expression")


def _logical_lines(source: Source) -> Iterator[tuple[int, str]]:
    """Each statement's offset and text, with its comments blanked. It goes on while a bracket is open."""
    text = _LAYOUT.sub(lambda found: " " * len(found[0]) if found[0][0] == "#" else found[0], source.text + "\n")
    begin = 0
    opened: list[re.Match[str]] = []
    for found in _LAYOUT.finditer(text):
        sign = found[0]
        if sign in _PARTNER:
            opened.append(found)
        elif sign in _PARTNER.values():
            if not opened or _PARTNER[opened.pop()[0]] != sign:
                raise source.error(Span(*found.span()), f"this '{sign}' has no matching opening bracket. Add one.")
        elif sign == "\n" and not opened:
            if text[begin : found.start()].strip(" \t\u00a0\u200b\ufeff"):
                yield begin, text[begin : found.start()]
            begin = found.end()
    if opened:
        sign = opened[-1][0]
        raise source.error(Span(*opened[-1].span()), f"this '{sign}' is never closed. Add a '{_PARTNER[sign]}'.")


@functools.cache
def _grammar(start: str) -> lark.Lark:
    text = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return lark.Lark(text, parser="lalr", start=start)


def _parse(source: Source, offset: int, text: str, start: str) -> Any:
    """`start` is the grammar's rule, and `offset` is where `text` begins in the source."""
    rule = "statement_or_mechanism" if start == "statement" and _MAY_BE_A_MECHANISM.search(text) else start
    try:
        return _Builder(source, offset).transform(_grammar(rule).parse(text))
    except lark.exceptions.VisitError as error:
        raise error.orig_exc from None
    except lark.UnexpectedInput as error:
        token = getattr(error, "token", None)
        if token is not None and token.type == "$END":
            end = offset + len(text.rstrip())
            remedy = remedy_for_mechanism(start, text) or remedy_for_syntax(
                start, text, "", getattr(error, "expected", set())
            )
            if not remedy:
                remedy = "Finish it. A line goes on while a bracket is open." if start == "statement" else "Finish it."
            raise source.error(Span(end, end + 1), f"the {start} ends too early. {remedy}") from None
        position = error.pos_in_stream or 0
        found = str(token or text[position])
        expected = getattr(error, "expected", None) or set()
        is_in_formula = re.match(r"\s*d\w+\s*/\s*d\w+\s*=", text[:position])
        remedy = remedy_for_syntax(start, text[:position], found, expected)
        remedy = remedy if is_in_formula else remedy_for_mechanism(start, text) or remedy
        span = Span(offset + position, offset + position + len(found))
        raise source.error(span, f"{found!r} is not expected here. {remedy}".strip()) from None


@lark.v_args(inline=True)
class _Builder(lark.visitors.Transformer_NonRecursive):
    """Lark calls the method that is named after each rule of the grammar."""

    def __init__(self, source: Source, offset: int) -> None:
        super().__init__()
        self._source = source
        self._offset = offset

    def _span(self, *items: Any) -> Span:
        first, last = (
            Span(self._offset + (item.start_pos or 0), self._offset + (item.end_pos or 0))
            if isinstance(item, lark.Token)
            else item.span
            for item in (items[0], items[-1])
        )
        return Span(first.start, last.end)

    def _phrase(self, kind: Kind, text: str, *items: Any) -> Phrase:
        parts = tuple(item for item in items if isinstance(item, Phrase))
        depth = 1 + max((part.depth for part in parts), default=0)
        if depth > capacity.NESTING:
            raise self._source.error(
                self._span(*items),
                f"this nests more than the limit of {capacity.NESTING} operations. Split it into definitions.",
            )
        return Phrase(kind, str(text), self._span(*items), parts, depth)

    def number(self, token: str) -> Phrase:
        return self._phrase("number", token.translate(_PLAIN_SIGNS), token)

    def text(self, token: str) -> Phrase:
        return self._phrase("text", token[1:-1], token)

    def name(self, token: str) -> Phrase:
        return self._phrase("name", token.strip("`"), token)

    def indexed(self, *items: Any) -> Phrase:
        return self._phrase("indexed", items[0], *items)

    def call(self, *items: Any) -> Phrase:
        return self._phrase("call", items[0], *items)

    def named(self, *items: Any) -> Phrase:
        return self._phrase("named", items[0], *items)

    def range(self, *items: Any) -> Phrase:
        return self._phrase("range", "to", *items)

    def ends(self, first: Phrase, _: str, last: Phrase) -> Phrase:
        return self._phrase("range", f"{first.text} to {last.text}", first, last)

    def brackets(self, *items: Any) -> Phrase:
        return self._phrase("brackets", "", *items)

    def binary(self, left: Phrase, sign: str, right: Phrase) -> Phrase:
        return self._phrase("operation", sign.translate(_PLAIN_SIGNS).replace("**", "^"), left, right)

    def unary(self, sign: str, operand: Phrase) -> Phrase:
        if sign == "+":
            return replace(operand, span=self._span(sign, operand))
        return self._phrase("operation", "not" if sign == "not" else "neg", sign, operand)

    def compare(self, *items: Any) -> Phrase:
        return self._phrase("comparison", " ".join(items[1::2]).translate(_PLAIN_SIGNS), *items)

    def clause(self, *items: Any) -> Clause:
        kind: Any = " ".join(items[:2]) if items[0] == "censored" else str(items[0])
        *limit, value = (item for item in items if isinstance(item, Phrase))
        return Clause(kind, value, self._span(*items), *limit)

    def timing(self, *items: Any) -> tuple[Clause, ...]:
        pairs = zip(items[::2], items[1::2], strict=True)
        return tuple(Clause(word.value, value, self._span(word, value)) for word, value in pairs)

    def stack(self, *items: Any) -> Phrase:
        return self._phrase("columns", "", *items)

    def column(self, *items: Any) -> list[Statement]:
        *named, timing = items
        return [Statement("data", named[0], named[-1], timing, self._span(*named, *timing))]

    def stacked(self, name: Phrase, _: str, stack: Phrase, timing: tuple[Clause, ...], *by: Any) -> list[Statement]:
        stacked = Statement("data", name, stack, timing, self._span(name, stack, *timing))
        if not by:
            return [stacked]
        word, label, its_timing = by
        labels = Phrase("labels", name.text, label.span)
        return [stacked, Statement("data", label, labels, its_timing, self._span(word, label, *its_timing))]

    def columns(self, *items: Any) -> list[Statement]:
        return [statement for column in items[::2] for statement in column]

    def data(self, _: str, columns: list[Statement], *clauses: Clause) -> list[Statement]:
        """The unit of stacked columns is not that of their headers."""
        return [
            column if column.value.kind == "labels" else replace(column, clauses=(*column.clauses, *clauses))
            for column in columns
        ]

    def ordered(self, word: str, chain: Phrase) -> list[Statement]:
        return [Statement("ordered", self._phrase("name", word, word), chain, (), self._span(word, chain))]

    def names(self, *items: Any) -> Phrase:
        return self._phrase("names", "", *items)

    def correlated(self, word: str, names: Phrase, *sign_and_prior: Any) -> list[Statement]:
        usual = Phrase("call", "LKJ", names.span, (Phrase("number", _USUAL_LKJ, names.span),))
        prior = sign_and_prior[-1] if sign_and_prior else usual
        return [Statement("correlated", names, prior, (), self._span(word, prior))]

    def relation(self, target: Phrase, sign: str, value: Phrase, *clauses: Clause) -> list[Statement]:
        span = self._span(target, value, *clauses)
        if sign != "=":
            return [Statement("~", target, value, clauses, span)]
        is_start = target.kind == "call" and len(target.parts) == 1 and _is_number(target.parts[0])
        return [Statement("start" if is_start else "=", target, value, clauses, span)]

    def rate(self, above: Phrase, _: str, below: Phrase, sign: str, value: Phrase, *clauses: Clause) -> list[Statement]:
        for name in (above, below):
            if not (name.text.startswith("d") and name.text[1:].isidentifier()):
                span = self._span(above, below)
                remedy = remedy_for_mechanism("statement", self._source.quote(span)) or ON_RATES
                raise self._source.error(span, f"this is not a rate. {remedy}")
        time = replace(below, text=below.text[1:])
        target = Phrase("derivative", above.text[1:], self._span(above, below), (time,))
        return [Statement("rate", target, value, clauses, self._span(above, value, *clauses))]

    def species(self, *items: Any) -> Phrase:
        count = (self.number(items[0]),) if len(items) > 1 else ()
        return Phrase("species", items[-1].text, self._span(*items), count)

    def side(self, *items: Any) -> Phrase:
        return self._phrase("side", "", *items)

    def nothing(self, token: str) -> Phrase:
        if token not in ("0", "∅"):
            raise self._source.error(self._span(token), f"a species is missing after {token}. For nothing, write 0.")
        return self._phrase("side", "", token)

    def scheme(self, *items: Any) -> Phrase:
        arrows = ("->" if arrow[0] in "-→⟶" else "<->" for arrow in items[1::2])
        return self._phrase("scheme", " ".join(arrows), *items)

    def listed(self, *items: Any) -> Phrase:
        return self._phrase("list", "", *items)

    def repeat(self, *items: Any) -> Phrase:
        return self._phrase("repeat", "", *items)

    def reaction(self, scheme: Phrase, _: str, constants: Phrase) -> list[Statement]:
        return [Statement("reaction", scheme, constants, (), self._span(scheme, constants))]

    def dose(self, state: Phrase, _: str, amount: Phrase, at: str, times: Phrase, *others: Clause) -> list[Statement]:
        clauses = (Clause("at", times, self._span(at, times)), *others)
        return [Statement("dose", state, amount, clauses, self._span(state, *clauses))]

    def solve(self, word: str, unknown: Phrase, word_in: str, ends: Phrase, *rest: Any) -> list[Statement]:
        _, left, _, right, *clauses = rest
        equation = self._phrase("comparison", "==", left, right)
        within = Clause("in", ends, self._span(word_in, ends))
        return [Statement("solve", unknown, equation, (within, *clauses), self._span(word, equation, *clauses))]


def _is_number(phrase: Phrase) -> bool:
    is_negated = (phrase.kind, phrase.text) == ("operation", "neg")
    return (phrase.parts[0] if is_negated else phrase).kind == "number"
