"""Samples from lines that are typed, such as "mouse 1: 0.52; 0.55", or pasted from a spreadsheet with tabs."""

import re
from collections.abc import Collection, Sequence

from chalkfit.errors import OptionError
from chalkfit.tables.spelling import quoted

# Made only of what numbers and limits are made of. `predict` reads them, and judges their commas.
_NUMBERS = re.compile(r"[<>≤≥=+−.,\s-]*\d[\d<>≤≥=+−.,eE%\s-]*")


def samples_in(lines: Sequence[str], words: Collection[str]) -> dict[str, list[str]]:
    """By name, the readings of each of its lines. `words` are those that the model knows, such as "Undetermined"."""
    rows = [[cell.strip() for cell in line.split("\t")] for line in lines]
    pasted = [row for row in rows if len(row) > 1]
    # If one row starts with a name, so do the others of its length, even where that is a number.
    named_lengths = {len(row) for row in pasted if not _is_a_reading(row[0], words)}
    if not named_lengths:
        _refuse_numbered_rows(pasted)
    samples: dict[str, list[str]] = {}
    for number, row in enumerate(rows, 1):
        if len(row) == 1:
            name, _, typed = row[0].rpartition(":")
            cells = [typed.strip()]
        else:
            name, *cells = row if len(row) in named_lengths else ["", *row]
        readings = ";".join(filter(None, cells))
        _require_readings(readings, number, words)
        samples.setdefault(name.strip().removesuffix(":") or f"line {number}", []).append(readings)
    return samples


def as_one_text(texts: Sequence[str]) -> str:
    """A sample's lines, for the command. Commas part replicates only where there is no semicolon."""
    if len(texts) == 1:
        return texts[0]
    return ";".join(text if ";" in text else text.replace(",", ";") for text in texts)


def _is_a_reading(text: str, words: Collection[str]) -> bool:
    return text in words or bool(_NUMBERS.fullmatch(text))


def _require_readings(text: str, line: int, words: Collection[str]) -> None:
    parts = [part.strip() for part in re.split(r";|, ", text.removesuffix(";"))]
    wrong = [part for part in parts if not _is_a_reading(part, words)]
    if len(wrong) == len(parts):
        raise OptionError(
            f"Line {line} of --measured has no reading. If it holds headers, delete it. "
            "Each sample needs a line of its own, with its replicates side by side."
        )
    if wrong:
        raise OptionError(
            f"Line {line} of --measured has {quoted(wrong[0])}, which is no reading. Put a colon after a name, "
            "and semicolons between readings. For one beyond a limit, write the limit, as in >4."
        )


def _refuse_numbered_rows(rows: Sequence[Sequence[str]]) -> None:
    """A pasted column of sample numbers would pass for one more replicate."""
    firsts = [row[0] for row in rows]
    if not (rows and all(map(str.isdecimal, firsts))):
        return
    others = [cell for row in rows for cell in row[1:] if cell]
    count_up = len(rows) > 1 and list(map(int, firsts)) == list(range(1, len(rows) + 1))
    if count_up or not all(map(str.isdecimal, others)):
        raise OptionError(
            f"--measured: {firsts[0]} could be a sample's number or a reading. Put a colon after a name, as in "
            f"{firsts[0]}: {others[0]}, or semicolons between readings."
        )
