"""Totals and means at the foot of a table, which would otherwise pass for measurements."""

import re

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.tables.conversion import Sheet
from chalkfit.tables.spelling import header_key, label, quoted

_TOTALS = {"total", "totals", "subtotal", "totale", "totaal", "sum", "summe", "somme", "suma", "gesamt", "合计", "合計"}
_CENTRES = {"mean", "average", "avg", "median", "mittelwert", "moyenne", "media", "promedio"}
_OTHERS = {"sd", "se", "sem", "std", "stdev", "dev", "deviation", "error", "variance", "cv", "min", "max", "n", "count"}
_MOST_ROWS = 8
_LABEL_COLUMNS = 5
# Labelled summaries are often rounded; without a label, only an exact match is evidence.
_ROUNDED, _EXACT = 0.01, 1e-6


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
        _sums_up(sheet, position, rows, _ROUNDED)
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
    """What =SUM() or =AVERAGE() leaves under a column, below an empty row or beside an empty first cell."""
    first = sheet.columns[0]
    for position in range(max(len(first) - _MOST_ROWS, 3), len(first)):
        lacks_label = not label(first[position]) and all(map(label, first[position - 3 : position]))
        if (after_gap[position] or lacks_label) and _sums_up(sheet, position, np.arange(position), _EXACT):
            return {position: "a row that holds the sum or the mean of those above"}
    return {}


def _sums_up(sheet: Sheet, position: int, rows: Ints, tolerance: float) -> bool:
    """Whether at least half of the numbers in a row are the sum, mean or median of `rows`."""

    def matches(values: Floats) -> bool:
        value, above = values[position], values[rows][np.isfinite(values[rows])]
        if len(above) < 2 or above.min() == above.max():
            return False
        with np.errstate(all="ignore"):
            if tolerance == _ROUNDED:
                candidates = [above.sum(), above.mean(), np.median(above)]
            else:
                # Among a few coarse readings, one often equals the mean of the others by chance.
                coarse = len(f"{value:.10g}") <= max(len(f"{other:.10g}") for other in above[:100])
                candidates = [above.sum()] if coarse else [above.sum(), above.mean()]
                if value in above:
                    return False
            return bool(np.isclose(value, candidates, rtol=tolerance, atol=0).any())

    columns = (
        sheet.converted(index).values for index, cells in enumerate(sheet.columns[:50]) if label(cells[position])
    )
    verdicts = [matches(values) for values in columns if np.isfinite(values[position])]
    return any(verdicts) and 2 * sum(verdicts) >= len(verdicts)
