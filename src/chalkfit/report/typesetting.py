"""A model as mathematics, statement by statement as it was written."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from chalkfit.expressions.spellings import Fenced, Radical, Subscripted
from chalkfit.language import Model
from chalkfit.language.syntax import Clause, Phrase, Statement
from chalkfit.report.columns import in_words
from chalkfit.report.mass_action import rates_of, steps_of
from chalkfit.report.notations import GREEK, Latex, MathML
from chalkfit.report.phrases import (
    glyph_of,
    has_exponent,
    is_sign,
    letter_and_subscript,
    may_adjoin,
    spelling_of,
    width_of,
    without_brackets,
)

# In characters as typed. A longer call may break across lines; this many fit a narrow page.
_SHORT_CALL = 36
# Likewise. A wider piece of a formula would run off a printed page, so it is cut up.
_WIDEST_PIECE = 64
# In ems: LaTeX's thin space, which stands between the factors of a product.
_THIN_SPACE = 0.17
# The equations of a scheme with more species would fill pages, and say less than the scheme.
_MOST_SPECIES = 20


class Line(NamedTuple):
    left: str
    right: list[str]  # from the relation's sign on, in pieces between which the line may break
    remark: str


def model_latex(model: Model) -> str:
    """A model as LaTeX, for a manuscript.

    Args:
        model: What `chalkfit.read_model` returned.

    Returns:
        One display formula, with its dollar signs.
    """
    lines = (rf"{line.left} &{''.join(line.right)} && {line.remark}" for line in typeset(model, Latex()))
    return "$$\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}$$"


def typeset(model: Model, notation: MathML | Latex) -> list[Line]:
    """A column that goes by its own header, and has no unit, needs no line. A scheme also gets its equations."""
    setter = _Setter(notation, frozenset([*model.states, *model.definitions]))
    reactions = [statement for statement in model.statements if statement.kind == "reaction"]
    lines = []
    for statement in model.statements:
        if statement.kind != "data":
            lines.append(setter.statement(statement))
        elif (what := in_words(model.columns[statement.name], ("", ""))) or statement.clauses:
            lines.append(setter.column(statement, what or statement.name))
        if reactions and statement is reactions[-1] and len(rates := rates_of(reactions)) <= _MOST_SPECIES:
            lines += setter.by_mass_action(rates, model.mechanisms[0].time)
    return lines


@dataclass(frozen=True)
class _Setter:
    to: MathML | Latex
    variables: frozenset[str]  # states and definitions, which look the same in X(24) as they do in X
    is_small: bool = False  # in an exponent or on an arrow, where a fraction takes a slash

    def column(self, statement: Statement, what: str) -> Line:
        unit = statement.clause("unit")
        remark = self.clause(unit) if unit and f"({unit.value.text})" not in what else []
        return Line(self.name(statement.name), [self.to.text(f" : {what}")], self.to.row(*remark))

    def statement(self, statement: Statement) -> Line:
        to = self.to
        remark = to.row(*(part for clause in statement.clauses for part in self.clause(clause)))
        left = statement.target
        match statement.kind:
            case "ordered":
                return Line(to.text("with "), [self.phrase(statement.value)], remark)
            case "correlated":
                return self.relation(
                    to.row(to.word("corr"), to.fenced(self.phrase(left))), "∼", statement.value, remark
                )
            case "reaction":
                return self.reaction(statement)
            case "dose":
                return self.relation(self.prefixed(to.word("Δ"), left.text), "=", statement.value, remark)
            case "solve":
                one_side, other_side = statement.value.parts
                equation = [to.text(" solves "), *self.pieces(one_side), *self.after("=", other_side)]
                return Line(self.phrase(left), equation, remark)
        return self.relation(self.phrase(left), "∼" if statement.kind == "~" else "=", statement.value, remark)

    def relation(self, left: str, sign: str, right: Phrase, remark: str) -> Line:
        return Line(left, self.after(sign, right), remark)

    def after(self, sign: str, phrase: Phrase) -> list[str]:
        return self.led_by(self.to.sign(sign), self.pieces(phrase))

    def reaction(self, statement: Statement) -> Line:
        to, small = self.to, replace(self, is_small=True)
        pieces = []
        for step in steps_of(statement):
            arrow = to.arrow(small.phrase(step.forward), small.phrase(step.backward) if step.backward else None)
            pieces.append(to.row(arrow, self.phrase(step.right)))
        return Line(self.phrase(statement.target.parts[0]), pieces, to.row())

    def by_mass_action(self, rates: Mapping[str, Phrase], time: str) -> list[Line]:
        remark = self.to.row(self.to.text("by mass action"))
        return [self.relation(self.derivative(name, time), "=", rate, remark) for name, rate in rates.items()]

    def derivative(self, state: str, time: str) -> str:
        return self.to.fraction(*(self.prefixed(self.to.word("d"), name) for name in (state, time)))

    def prefixed(self, prefix: str, name: str) -> str:
        """A word stands apart, since it is as upright as the prefix."""
        return self.to.row(
            prefix, *([] if letter_and_subscript(name)[0] else [self.to.space(_THIN_SPACE)]), self.name(name)
        )

    def pieces(self, phrase: Phrase) -> list[str]:
        """Browsers do not break a formula, so a long one is cut at its outer sums and commas."""
        to = self.to
        if (is_sign(phrase, "+") or is_sign(phrase, "-")) and not is_sign(phrase.parts[1], "neg"):
            term = phrase.parts[1]
            rest = self.pieces(term) if width_of(term) > _WIDEST_PIECE else [self.phrase(term)]
            return [*self.pieces(phrase.parts[0]), *self.led_by(to.sign(glyph_of(phrase.text)), rest)]
        if phrase.kind != "call" and width_of(phrase) > _WIDEST_PIECE:
            return self.cut_up(phrase)
        is_long = phrase.span.end - phrase.span.start > _SHORT_CALL
        encloses = isinstance(spelling_of(phrase.text), Radical | Fenced) and width_of(phrase) <= _WIDEST_PIECE
        if phrase.kind != "call" or not phrase.parts or encloses or not is_long:
            return [self.phrase(phrase)]
        found = []
        for n, part in enumerate(phrase.parts, 1):
            *leading, last = self.pieces(part)
            ending = to.sign(",") if n < len(phrase.parts) else to.number(")")
            found += [*leading, to.row(last, ending)]
        return [to.row(self.head(phrase.text), to.number("("), found[0]), *found[1:]]

    def cut_up(self, phrase: Phrase) -> list[str]:
        """What is too wide for a page is set in a line as it was typed, with a slash for its fraction."""
        to, parts = self.to, phrase.parts
        if phrase.kind == "brackets":
            first, *rest = self.pieces(parts[0])
            *leading, last = to.row(to.number("("), first), *rest
            return [*leading, to.row(last, to.number(")"))]
        if phrase.kind == "named":
            return self.led_by(to.row(self.name(phrase.text), to.sign("=")), self.pieces(parts[0]))
        if phrase.kind == "operation" and len(parts) == 1:
            return self.led_by(self.spelt(phrase.text), self.pieces(parts[0]))
        if phrase.kind not in ("operation", "comparison", "list", "names"):
            return [self.phrase(phrase)]
        signs = phrase.text.split() if phrase.kind in ("operation", "comparison") else [","] * (len(parts) - 1)
        found = self.pieces(parts[0])
        for sign, part in zip(signs, parts[1:], strict=True):
            found += self.led_by(self.spelt(sign), self.pieces(part))
        return found

    def spelt(self, sign: str) -> str:
        is_word = sign.isalpha() and sign != "neg"
        return self.to.text(f" {sign} ") if is_word or sign == "^" else self.to.sign(glyph_of(sign))

    def led_by(self, sign: str, pieces: list[str]) -> list[str]:
        """The empty row before the sign gives it the spacing of one between two terms."""
        return [self.to.row(self.to.row(), sign, pieces[0]), *pieces[1:]]

    def clause(self, clause: Clause) -> list[str]:
        to = self.to
        if clause.kind == "unit":
            return [to.text(f"[{clause.value.text}]"), to.space(1)]
        if clause.kind == "start":  # A hint for the search is no part of the mathematics.
            return []
        if clause.limit:
            limit = self.phrase(clause.limit)
            return [to.text(f"{clause.kind} at "), limit, to.text(" if "), self.phrase(clause.value), to.space(1)]
        return [
            to.text(f"{clause.kind} if " if clause.kind.startswith("censored") else f"{clause.kind} "),
            self.phrase(clause.value),
            to.space(1),
        ]

    def phrase(self, phrase: Phrase) -> str:
        to, parts = self.to, phrase.parts
        match phrase.kind:
            case "number":
                return self.number(phrase.text)
            case "text":
                return to.text(f"“{phrase.text}”")
            case "name":
                return to.number("∞") if phrase.text == "inf" else self.name(phrase.text)
            case "indexed" if width_of(phrase) > _SHORT_CALL and all(part.kind in ("name", "text") for part in parts):
                # Long labels wrap, and the closing bracket must follow their last line.
                return to.row(self.name(phrase.text), to.text(f"[{', '.join(part.text for part in parts)}]"))
            case "indexed":
                levels = (to.text(part.text) if part.kind in ("name", "text") else self.phrase(part) for part in parts)
                return to.row(self.name(phrase.text), to.fenced(self.listed(list(levels)), "[]"))
            case "call":
                return self.call(phrase)
            case "named":
                return to.row(self.name(phrase.text), to.sign("="), self.phrase(parts[0]))
            case "derivative":
                return self.derivative(phrase.text, parts[0].text)
            case "side":
                return to.row(to.sign("+").join(map(self.phrase, parts))) if parts else to.number("∅")
            case "species":
                count = [self.phrase(parts[0]), to.space(_THIN_SPACE)] if parts else []
                return to.row(*count, self.name(phrase.text))
            case "repeat":
                first, last, step = map(self.phrase, parts)
                return to.row(first, to.text(" to "), last, to.text(" every "), step)
            case "names" | "list":
                return self.listed([self.phrase(part) for part in parts])
            case "range":
                return to.row(self.phrase(parts[0]), to.text(" to "), self.phrase(parts[1]))
            case "brackets":
                return to.fenced(self.phrase(parts[0]))
            case "comparison":
                pairs = zip(phrase.text.split(), parts[1:], strict=True)
                return to.row(self.phrase(parts[0]), *(to.sign(glyph_of(s)) + self.phrase(p) for s, p in pairs))
        return self.operation(phrase.text, *parts)

    def operation(self, sign: str, first: Phrase, second: Phrase | None = None) -> str:
        to = self.to
        if second is None:
            return to.row(to.sign(glyph_of(sign)) if sign == "neg" else to.text("not "), self.phrase(first))
        if sign == "/" and not self.is_small:
            return to.fraction(self.phrase(without_brackets(first)), self.phrase(without_brackets(second)))
        if sign == "^":
            # 2e3^2 must not read as 2 × 10³ with only the 10³ squared.
            base = to.fenced(self.phrase(first)) if has_exponent(first) else self.phrase(first)
            return to.power(base, replace(self, is_small=True).phrase(without_brackets(second)))
        left, right = self.phrase(first), self.phrase(second)
        if is_sign(second, "neg") or (sign == "/" and has_exponent(second)):
            right = to.fenced(right)
        if sign == "*":
            return to.row(left, to.space(_THIN_SPACE) if may_adjoin(first, second) else to.sign(glyph_of(sign)), right)
        return to.row(left, to.text(f" {sign} ") if sign.isalpha() else to.sign(glyph_of(sign)), right)

    def call(self, phrase: Phrase) -> str:
        to = self.to
        arguments = [self.phrase(without_brackets(part)) for part in phrase.parts]
        match spelling_of(phrase.text), arguments:
            case Fenced(fences), [inside]:
                return to.fenced(inside, fences)
            case Radical(degree), [inside]:
                return to.root(inside, degree)
        return to.row(self.head(phrase.text), to.fenced(self.listed(arguments)))

    def head(self, function: str) -> str:
        """What stands before the brackets of a call."""
        if function in self.variables:
            return self.name(function)
        spelling = spelling_of(function)
        if isinstance(spelling, Subscripted):
            return self.to.subscript(self.to.word(spelling.word), self.to.number(spelling.subscript))
        return self.to.letter(function) if len(function) == 1 else self.to.word(function)

    def listed(self, items: list[str]) -> str:
        return self.to.row(self.to.sign(",").join(items))

    def number(self, text: str) -> str:
        to = self.to
        digits, _, power = text.lower().partition("e")
        if not power:
            return to.number(digits)
        magnitude = to.number(power.lstrip("+-0") or "0")
        exponent = to.row(to.sign("−"), magnitude) if power.startswith("-") else to.row(magnitude)
        tens = to.power(to.number("10"), exponent)
        return tens if digits == "1" else to.row(to.number(digits), to.sign("×"), tens)

    def name(self, name: str) -> str:
        to = self.to
        letter, index = letter_and_subscript(name)
        if not letter:
            return to.word(name)
        if not index:
            return to.letter(letter)
        if index.isdigit():
            return to.subscript(to.letter(letter), to.number(index))
        return to.subscript(to.letter(letter), to.letter(GREEK[index]) if index in GREEK else to.word(index))
