"""What to say of a cell that is no number. Every remedy must be safe to follow blindly."""

import re
from collections.abc import Sequence

from chalkfit.errors import listing
from chalkfit.tables.conversion import CellFault
from chalkfit.tables.spelling import UNCALCULATED, header_key, quoted, read_number
from chalkfit.tables.time_spelling import is_time_or_date

# Leaving out the values that are beyond a limit biases every estimate, so these must never be declared missing.
_BELOW = re.compile(r"<|\b(n\.? ?d|b[lq]{2}|bdl|bl?o[dq]|l?lo[dq]|below|under|low|trace|no[nt][ -]?detect\w*)\b")
_ABOVE = re.compile(r">|\b(undet\w*|no (c[tq]|amp\w*)|ove?r\w*|sat|saturated|above|high|tntc|tmtc|alq|uloq)\b")
_ABSENT = re.compile(r"[\W_]+|#?n\W? ?[av]\W?|k\. ?a\.|<na>|na[nt]|null|none|missing|lost|empty|no data|not measured")


def limit_side(text: str) -> str | None:
    """The side on which a word such as ND or OVER is usually censored."""
    key = header_key(text)
    if _ABSENT.fullmatch(key):
        return None
    if _ABOVE.search(key):
        return "right"
    return "left" if _BELOW.search(key) else None


def stands_for_a_reading(text: str) -> bool:
    """Whether it is what people and instruments write in place of a number: ND, OVER, lost, #DIV/0! or a dash."""
    is_error_value = text == UNCALCULATED or (text.startswith("#") and text.endswith(("!", "?")))
    return is_error_value or bool(_ABSENT.fullmatch(header_key(text)) or limit_side(text))


def censoring_advice(name: str, text: str) -> str:
    """`name` is the model's for the column."""
    side = limit_side(text) or "left"
    return (
        f"add this to the ~ line, with the limit's number: censored {side} at LIMIT if {name} == {quoted(text)} "
        "(left for below the limit, right for above it)."
    )


def explain_cell(text: str, fault: int, name: str, labels: Sequence[str]) -> str:
    """The rest of a sentence that starts with the cell's text. `labels` are those of a column without numbers."""
    if fault == CellFault.INFINITE:
        return "is not a finite number. If the reading was off the scale, write the scale's end, as in >100."
    if fault == CellFault.OTHER_DECIMAL_MARK:
        return "has another decimal mark than the rest of its column. Use either points or commas throughout."
    if fault == CellFault.AMBIGUOUS and (number := read_number(text)):
        small, large = sorted(number.readings, key=abs)
        return (
            f"could be {small:g} or {large:g}, and the file does not settle whether the mark is for decimals or "
            "for thousands. Save the numbers without thousands separators, or with a fourth decimal."
        )
    if fault == CellFault.NO_TIME and not stands_for_a_reading(text):
        return "is not a time like the others in its column, such as 1:30:00, 90 min or 2026-03-02 09:15. Correct it."
    if text == UNCALCULATED:
        return (
            "is a formula that seems never to have been calculated: the file holds no value for it, or 0 for all in "
            "its column. Open the workbook, recalculate it (Ctrl+Alt+F9 in Excel, Ctrl+Shift+F9 in LibreOffice), and "
            "save it. If the results are indeed all 0, paste them as values."
        )
    return f"is not a number. {_remedy_for_text(text, name, labels)}"


def _remedy_for_text(text: str, name: str, labels: Sequence[str]) -> str:
    if is_time_or_date(text):
        return "To read times and dates, add a unit to its data line: in seconds, in minutes, in hours or in days."
    if _ABSENT.fullmatch(header_key(text)):
        return f"If nothing was measured there, add --missing {quoted(text)}. If it was beyond a limit, write <LIMIT."
    if text.startswith("#"):
        return "Correct the formula that gave it."
    if limit_side(text):
        return f"If it stands for a value beyond a limit, the row must stay in: {censoring_advice(name, text)}"
    if re.match(r"[^\w\s]?\d", text):
        return "Correct the cell, so that it holds the number alone, or give the whole column one unit."
    if labels:
        # Any one label in the remedy would be pasted, and for a column such as dead, alive or lost that matters.
        return (
            f"The column holds labels: {listing(map(quoted, labels))}. Use it for levels, as in a[{name}], or compare "
            f'it with the one that you mean: {name} == "LABEL" or {name} != "LABEL".'
        )
    return (
        "If it stands for a number, such as 0 for the dose of a control, write that. If the measurement failed, "
        f"empty the cell. If it stands for a value beyond a limit, {censoring_advice(name, text)}"
    )
