"""What the text of one cell means."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

# Not matched in any case, because "Na" and "nA" are an element and a unit.
MISSING = frozenset({"", "NA", "na", "NaN", "nan", "NAN", "Nan", "-nan", "N/A", "n/a", "N/a", "#N/A", "#n/a"})
# A spreadsheet's error values, such as #N/A and #DIV/0!, are cells.
COMMENT = re.compile(r"[ \t]*#(?![Nn]/[Aa]|[A-Z/0]+[!?])|```")
# Stands in a workbook's cell whose formula has no value.
UNCALCULATED = "=…"

_PLAIN = str.maketrans(
    dict.fromkeys("−–‐‑﹣", "-")
    | dict.fromkeys("\u00a0\u2007\u2009\u202f", " ")
    | dict.fromkeys("\u200b\u200e\u200f\ufeff")
    | {"’": "'", "≤": "<", "≥": ">", "⩽": "<", "⩾": ">"}
    # Full-width forms only: NFKC would also turn 10² into 102.
    | {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
)
_NUMBER = re.compile(r"(?:([<>])=? *)?([+-]?)([0-9.,][0-9.,' ]*)(?<! )(?:[eE]([+-]?[0-9]+)|[dD]([+-][0-9]+))?")
# The second form of grouping is the Indian one, 12,34,567.
_WITH_POINT = re.compile(
    r"(?:\d+|[1-9]\d{0,2}([, '])\d{3}(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?|\.\d+", re.ASCII
)
_WITH_COMMA = re.compile(r"(?:\d+|[1-9]\d{0,2}([. '])\d{3}(?:\1\d{3})*)(?:,\d+)?|,\d+", re.ASCII)
_UNGROUP_POINT = str.maketrans("", "", ", '")
_UNGROUP_COMMA = str.maketrans(",", ".", ". '")

# Spreadsheets also start a cell after a semicolon or a tab, depending on their language.
_FORMULA_START = r"(^|[,;\t\r\n])(?=['\" \t\r\n]{0,20}[=+\-@＝＋－＠])"
_LONGEST_QUOTE = 60


class Number(NamedTuple):
    """A cell's value if the decimal mark is a point and if it is a comma; None where it cannot be so read."""

    with_point: float | None
    with_comma: float | None
    mark: int = 0  # -1 for "<0.05", +1 for ">100"

    @property
    def readings(self) -> list[float]:
        return [value for value in (self.with_point, self.with_comma) if value is not None]

    @property
    def is_ambiguous(self) -> bool:
        return len(set(self.readings)) > 1


def read_number(text: str) -> Number | None:
    text = (text if text.isascii() else text.translate(_PLAIN)).strip()
    match = _NUMBER.fullmatch(text)
    if match is None:
        truth = {"true": 1.0, "false": 0.0}.get(text.lower())
        return None if truth is None else Number(truth, truth)
    relation, sign, digits, exponent, fortran_exponent = match.groups()
    power = exponent or fortran_exponent
    suffix = f"e{power}" if power else ""
    with_point = with_comma = None
    # Nobody groups thousands in front of an exponent, so 1,234E+03 has one reading.
    if _WITH_POINT.fullmatch(digits) and not (power and "," in digits):
        with_point = float(sign + digits.translate(_UNGROUP_POINT) + suffix)
    if _WITH_COMMA.fullmatch(digits) and not (power and "." in digits):
        with_comma = float(sign + digits.translate(_UNGROUP_COMMA) + suffix)
    if with_point is None and with_comma is None:
        return None
    return Number(with_point, with_comma, {None: 0, "<": -1, ">": 1}[relation])


def is_number(cell: object) -> bool:
    return read_number(cell) is not None if isinstance(cell, str) else True


def label(cell: object) -> str:
    """A cell as text. Accents are composed, so that text that looks the same is the same."""
    if not isinstance(cell, str):
        return "0" if isinstance(cell, float) and cell == 0 else str(cell).removesuffix(".0")
    text = cell.strip()
    if "'" in text:
        text = re.sub(_FORMULA_START + "'", r"\1", text)
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("\u00a0", " ")


def guard_formulas(text: str) -> str:
    """Put an apostrophe wherever a spreadsheet could see the start of a formula. `label` takes it out again."""
    return re.sub(_FORMULA_START, r"\1'", text)


def header_key(header: str) -> str:
    """What is left of a header when case, spacing and look-alike characters are set aside."""
    return " ".join(unicodedata.normalize("NFKC", header).casefold().split())


def quoted(text: str) -> str:
    """A user's text for a message: short, and with nothing that a terminal would act on."""
    short = text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - len("...")] + "..."
    return '"' + "".join(char if char.isprintable() else ascii(char)[1:-1] for char in short) + '"'


def marker_texts(missing: Iterable[str]) -> frozenset[str]:
    """Every spelling of a missing cell, with the user's own."""
    return MISSING | {str(marker).strip() for marker in ([missing] if isinstance(missing, str) else missing)}
