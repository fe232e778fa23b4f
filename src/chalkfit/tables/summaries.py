"""Totals and means at the foot of a table, which would otherwise pass for measurements."""

import math
import re
from collections.abc import Iterator

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.tables.conversion import Sheet
from chalkfit.tables.spelling import header_key, is_number, label, quoted

_TOTALS = {"total", "totals", "subtotal", "totale", "totaal", "sum", "summe", "somme", "suma", "gesamt", "合计", "合計"}
_CENTRES = {"mean", "average", "avg", "median", "mittelwert", "moyenne", "media", "promedio"}
_OTHERS = {"sd", "se", "sem", "std", "stdev", "dev", "deviation", "error", "variance", "cv", "min", "max", "n", "count"}
_MOST_ROWS = 8
_LABEL_COLUMNS = 5
_CHECKED_COLUMNS = 20
# Nobody types a formula under a longer table, and looking would mean converting columns that are not used.
_HAND_MADE_ROWS = 10_000


def find_summaries(sheet: Sheet, after_gap: Bools) -> dict[int, str]:
    """The description of each summary row, by its position."""
    for index in range(min(len(sheet.columns), _LABEL_COLUMNS)):
        if found := _labelled(sheet, index, after_gap):
            return found
    return _unlabelled(sheet, after_gap)


def _last_word(cell: object) -> str:
    """The word that tells a summary, as in "Grand Total:" and "Mean (µm)"."""
    if not isinstance(cell, str) or len(cell) > 60:
        return ""
    words = header_key(cell).partition("(")[0].rstrip(".: ").split()
    return words[-1] if words else ""


def _labelled(sheet: Sheet, index: int, after_gap: Bools) -> dict[int, str]:
    cells = sheet.columns[index]
    words = _TOTALS | _CENTRES | _OTHERS
    if _last_word(cells[-1]) not in words:
        return {}
    texts = {text for text in set(cells.tolist()) if _last_word(text) in words}
    is_summary = np.fromiter(map(texts.__contains__, cells.tolist()), bool, len(cells))
    data = np.flatnonzero(~is_summary)
    if len(data) < 2:
        return {}
    foot = range(data[-1] + 1, len(cells))[:_MOST_ROWS]
    earlier = np.flatnonzero(is_summary[: foot[0]])
    last_group = data[data > earlier[-1]] if len(earlier) else data
    # The words are also levels (total as against free protein, SD rats), so it takes more than the word.
    computed = any(
        _mostly([_is_rounded_summary(*pair) for pair in _against(sheet, position, rows)])
        for position in foot
        if _last_word(cells[position]) not in _OTHERS
        for rows in (data, last_group)
    )
    set_apart = after_gap[foot[0]] and not after_gap[1 : foot[0]].any()
    is_total = re.fullmatch(r"(grand )?total:?", header_key(cells[-1]))
    if computed and len(earlier):
        foot_words = {_last_word(cells[position]) for position in foot}
        positions = [*(row for row in earlier.tolist() if _last_word(cells[row]) in foot_words), *foot]
    elif computed or (not len(earlier) and (set_apart or is_total)):
        positions = list(foot)
    else:
        return {}
    return {position: f"a summary row ({quoted(label(cells[position]))})" for position in positions}


def _unlabelled(sheet: Sheet, after_gap: Bools) -> dict[int, str]:
    """What =SUM() or =AVERAGE() leaves under a column."""
    first = sheet.columns[0]
    if len(first) > _HAND_MADE_ROWS:
        return {}
    for position in range(max(len(first) - _MOST_ROWS, 3), len(first)):
        lacks_label = not label(first[position]) and all(map(label, first[position - 3 : position]))
        set_apart = bool(after_gap[position] or lacks_label)
        if set_apart or position >= len(first) - 2:
            pairs = _against(sheet, position, np.arange(position))
            if _mostly([_is_exact_summary(value, above, set_apart) for value, above in pairs]):
                return {position: "a row that holds the sum or the mean of those above"}
    return {}


def _against(sheet: Sheet, position: int, rows: Ints) -> Iterator[tuple[float, Floats]]:
    """Each number in a row, with the numbers of its column in `rows`, where those vary."""
    for index, cells in enumerate(sheet.columns[:_CHECKED_COLUMNS]):
        if label(cells[position]) and is_number(cells[position]):
            values = sheet.converted(index).values
            above = values[rows][np.isfinite(values[rows])]
            if np.isfinite(values[position]) and len(above) and above.min() < above.max():
                yield float(values[position]), above


def _mostly(verdicts: list[bool]) -> bool:
    return any(verdicts) and 2 * sum(verdicts) >= len(verdicts)


@np.errstate(all="ignore")
def _is_rounded_summary(value: float, above: Floats) -> bool:
    return any(math.isclose(value, exact, rel_tol=0.01) for exact in (above.sum(), above.mean(), np.median(above)))


@np.errstate(all="ignore")
def _is_exact_summary(value: float, above: Floats, set_apart: bool) -> bool:
    """Small counts and doubling series match by chance, so a sum must also stand out, and a mean have more digits."""
    if math.isclose(value, above.sum(), rel_tol=1e-9):
        largest = np.abs(above).max()
        return bool(abs(value) > largest if set_apart else abs(value) > 3 * largest and len(set(above)) > 3)
    if not math.isclose(value, above.mean(), rel_tol=1e-9):
        return False
    return len(f"{value:.15g}") > max(len(f"{other:.15g}") for other in above) + (0 if set_apart else 2)
