"""Units: in a row of their own, in a header, or behind the numbers."""

import re
from collections.abc import Sequence

from chalkfit.tables.spelling import read_number
from chalkfit.tables.unit_sizes import are_same_unit

_PREFIXED = "[fpnuµμmcdkKMG]?(?:s|m|g|[lL]|M|mol|V|A|W|J|N|F|C|S|T|K|U|Pa|Hz|eV|Da|[ΩΩ]|[Oo]hms?|bar|rad|cal|bp)"
_WORDS = (
    "secs?|seconds?|mins?|minutes?|hrs?|h|hours?|d|days?|weeks?|years?|volts?|amps?|amperes?|watts?|hertz|kelvin|"
    r"celsius|deg(?:rees?)?(?: ?[cf])?|[°º] ?[cf]?|å|%\w?|percent|ppm|ppb|m?a\.? ?u\.?|arb\.?(?: units?| u\.)?|m?od|"
    "abs|r[fl]u|counts?|cps|[cd]pm|rpm|cfu|cells|iu|dbm?|dbv|psi|torr|mmhg|atm|mdeg|px|pixels?|bits?|units?|fold"
)
_FACTOR = rf"(?:{_PREFIXED}|(?i:{_WORDS}))(?:\^?-?[1-4]|[⁻¹²³]+)?"
_UNIT = re.compile(rf"(?:1 ?/ ?)?{_FACTOR}(?: ?[/.*·] ?{_FACTOR}| {_FACTOR}){{0,3}}")
_BRACKETED = re.compile(r"\(([^()]*)\)|\[([^\[\]]*)\]")
# As in "Time (s)", "Time [s]", "time/s" and "time_s".
_IN_A_HEADER = re.compile(r"(.*?\S)\s*(?:\(([^()]*)\)|\[([^\[\]]*)\]|(?:[/_,]| in )\s*([^\W\d_]+))")
_BEHIND_A_NUMBER = re.compile(r"(.*\d)\s?([^\d\s.,].*)")
_NO_UNIT = "-"
# No unit is longer, and the patterns take long on a paragraph.
_LONGEST = 40
# A word for a limit or a failed reading may come first.
_CELLS_ASKED = 20


def as_unit(text: str) -> str:
    """The unit that a whole cell holds, or nothing."""
    if bracketed := _BRACKETED.fullmatch(text):
        return (bracketed[1] or bracketed[2] or "").strip()
    return text if len(text) <= _LONGEST and _UNIT.fullmatch(text) else ""


def is_row_of_units(texts: Sequence[str]) -> bool:
    return bool(texts) and 2 * sum(text == _NO_UNIT or bool(as_unit(text)) for text in texts) > len(texts)


def split_header(header: str) -> tuple[str, str]:
    """The name, and what may be its unit."""
    match = _IN_A_HEADER.fullmatch(header) if len(header) <= 2 * _LONGEST else None
    return (match[1], (match[2] or match[3] or match[4] or "").strip()) if match else (header, "")


def split_quantity(text: str) -> tuple[str, str]:
    """The number and the unit of "45%" or "10 µM". Any other text is returned whole, with no unit."""
    match = _BEHIND_A_NUMBER.fullmatch(text) if len(text) <= _LONGEST else None
    if match and _UNIT.fullmatch(match[2]) and read_number(match[1]):
        return match[1], match[2]
    return text, ""


def first_unit(texts: Sequence[str]) -> str:
    """That behind the first number that has one."""
    return next((unit for _, unit in map(split_quantity, texts[:_CELLS_ASKED]) if unit), "")


def without_shared_unit(texts: list[str]) -> list[str]:
    """The bare numbers, if every number has the same unit behind it. Zero needs none."""
    if not (shared := first_unit(texts)):
        return texts
    bare = {}
    for text in dict.fromkeys(texts):
        bare[text], unit = split_quantity(text)
        if unit != shared and (number := read_number(bare[text])) and any(number.readings):
            return texts
    return [bare[text] for text in texts]


def with_unit(title: str, unit: str) -> str:
    """The title, and after it the unit, unless it holds that already, in any spelling."""
    in_brackets = [round_one or square_one for round_one, square_one in _BRACKETED.findall(title)]
    is_there = f"({unit})" in title or f"[{unit}]" in title or any(are_same_unit(text, unit) for text in in_brackets)
    return f"{title} ({unit})" if unit and not is_there else title
