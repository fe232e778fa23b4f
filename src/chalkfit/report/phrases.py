"""What typesetting asks of the phrases of a model: how wide they are, and how their names and signs are written."""

import re

from chalkfit.expressions import OPERATIONS
from chalkfit.expressions.spellings import AsTyped, Glyph, MathSpelling
from chalkfit.language.syntax import Phrase
from chalkfit.report.notations import GREEK

_DIGITS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")


def spelling_of(name: str) -> MathSpelling:
    """Of an operation. Families and the model's own functions stand as typed."""
    return OPERATIONS[name].math if name in OPERATIONS else AsTyped()


def glyph_of(sign: str) -> str:
    spelling = spelling_of(sign)
    return spelling.character if isinstance(spelling, Glyph) else sign


def letter_and_subscript(name: str) -> tuple[str, str]:
    """A letter and its subscript, for such names as sigma_0, V0 and k_off. No letter for a name that is a word."""
    found = re.fullmatch(r"([^\W\d_]+)(?:_(.+)|([0-9]+))?", name.translate(_DIGITS))
    if not found:
        return "", ""
    letter = GREEK.get(found[1], found[1])
    subscript = found[2] or found[3] or ""
    return (letter, subscript) if len(letter) == 1 else ("", "")


def width_of(phrase: Phrase) -> int:
    """Roughly, in characters. The two halves of a fraction stand above each other."""
    if is_sign(phrase, "/"):
        return max(width_of(without_brackets(part)) for part in phrase.parts)
    return len(phrase.text) + sum(1 + width_of(part) for part in phrase.parts)


def without_brackets(phrase: Phrase) -> Phrase:
    return phrase.parts[0] if phrase.kind == "brackets" else phrase


def is_sign(phrase: Phrase, sign: str) -> bool:
    return phrase.kind == "operation" and phrase.text == sign


def has_exponent(phrase: Phrase) -> bool:
    return phrase.kind == "number" and "e" in phrase.text.lower()


def may_adjoin(first: Phrase, second: Phrase) -> bool:
    """Whether a product reads rightly without its dot, as 2 γ d does."""

    def is_letter(phrase: Phrase) -> bool:
        return phrase.kind == "name" and bool(letter_and_subscript(phrase.text)[0])

    last = first.parts[1] if is_sign(first, "*") else first
    following = second.parts[0] if is_sign(second, "^") else second
    return (is_letter(last) or last.kind == "number") and is_letter(following)
