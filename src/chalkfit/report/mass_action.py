"""The differential equations that reactions stand for, as if they had been written."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from chalkfit.language.source import Span
from chalkfit.language.syntax import Kind, Phrase, Statement


class ReactionStep(NamedTuple):
    """One arrow of a reaction."""

    left: Phrase
    right: Phrase
    forward: Phrase
    backward: Phrase | None


def steps_of(reaction: Statement) -> Iterator[ReactionStep]:
    constants, sides = iter(reaction.value.parts), reaction.target.parts
    for arrow, left, right in zip(reaction.target.text.split(), sides, sides[1:], strict=False):
        yield ReactionStep(left, right, next(constants), next(constants) if arrow == "<->" else None)


def rates_of(reactions: Sequence[Statement]) -> dict[str, Phrase]:
    """For each species, in the order in which they first appear."""
    span = reactions[0].span
    terms: dict[str, list[tuple[Fraction, list[Phrase]]]] = defaultdict(list)
    for step in (step for reaction in reactions for step in steps_of(reaction)):
        left, right = _counts(step.left), _counts(step.right)
        for constant, used, made in ((step.forward, left, right), (step.backward, right, left)):
            if constant:
                factors = [_as_factor(constant), *(_power(span, name, count) for name, count in used.items())]
                for name in left | right:
                    terms[name].append((made.get(name, Fraction(0)) - used.get(name, 0), factors))
    return {name: _total(span, own) for name, own in terms.items()}


def _counts(side: Phrase) -> dict[str, Fraction]:
    found: dict[str, Fraction] = {}
    for species in side.parts:
        count = Fraction(species.parts[0].text if species.parts else 1)
        found[species.text] = found.get(species.text, 0) + count
    return found


def _total(span: Span, terms: list[tuple[Fraction, list[Phrase]]]) -> Phrase:
    total = None
    for change, factors in terms:
        if not change:  # A catalyst comes out as it went in.
            continue
        multiple = [_number(span, abs(change))] if abs(change) != 1 else []
        term = reduce(lambda a, b: _made(span, "operation", "*", a, b), [*multiple, *factors])
        if total:
            total = _made(span, "operation", "+" if change > 0 else "-", total, term)
        else:
            total = term if change > 0 else _made(span, "operation", "neg", term)
    return total or _number(span, Fraction(0))


def _as_factor(constant: Phrase) -> Phrase:
    is_loose = constant.kind == "comparison" or (constant.kind == "operation" and constant.text not in ("*", "/", "^"))
    return _made(constant.span, "brackets", "", constant) if is_loose else constant


def _power(span: Span, name: str, count: Fraction) -> Phrase:
    species = _made(span, "name", name)
    return species if count == 1 else _made(span, "operation", "^", species, _number(span, count))


def _number(span: Span, value: Fraction) -> Phrase:
    return _made(span, "number", f"{float(value):.12g}")


def _made(span: Span, kind: Kind, text: str, *parts: Phrase) -> Phrase:
    return Phrase(kind, text, span, parts)
