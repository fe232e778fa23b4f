"""Columns that hold the mean or the SD of the replicates before them, whatever their headers say."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.tables.headings import Headings
from chalkfit.tables.table import Table

# More columns than this are wells or times, which nobody sums up beside them.
_MOST_COLUMNS = 30
_ROWS_COMPARED = 50
# The largest chance of a coincidence that is accepted. A table offers some hundred pairs to compare.
_ACCEPTED_CHANCE = 1e-6
# In some rows, an outlier may have been deleted after the mean was taken.
_LEAST_SHARE = 0.75
# A column of zeros, or of 100s, is any small SD or any mean near it when rounded.
_FEWEST_VALUES = 3
# Spreadsheets save about ten digits of a computed cell.
_MOST_DIGITS = 9
_FLOAT_NOISE = 1e-6  # in the last of those digits


def with_summaries_marked(table: Table) -> Table:
    """Those under a spanning header are then no replicates."""
    spans: dict[tuple[int, str], list[int]] = {}
    for position, heading in enumerate(table.headings):
        for level, text in enumerate(heading.groups):
            if text and not heading.is_statistic:
                spans.setdefault((level, text), []).append(position)
    found: set[int] = set()
    for own in spans.values():
        summaries = [own[n] for n in summary_columns(table, own)]
        # What follows them with no header of its own, such as a CV, is worked out from them.
        found.update(summaries, (n for n in own if summaries and n > summaries[0] and not table.headings[n].own))
    if not found:
        return table
    headings = (replace(one, is_statistic=True) if n in found else one for n, one in enumerate(table.headings))
    return replace(table, headings=Headings(headings))


def summary_columns(table: Table, positions: Sequence[int]) -> list[int]:
    """Their places among the `positions`."""
    if not 2 < len(positions) <= _MOST_COLUMNS:
        return []
    values = np.column_stack([table.column_at(position).readable()[0][:_ROWS_COMPARED] for position in positions])
    found: list[int] = []
    for place in range(2, len(positions)):
        before = [n for n in range(place) if n not in found]
        runs = (values[:, before[start:]] for start in range(len(before) - 1))
        if any(_sums_up(values[:, place], run) for run in runs):
            found.append(place)
    return found


def _sums_up(summary: Floats, run: Floats) -> bool:
    rows = np.isfinite(summary) & (np.isfinite(run).sum(axis=1) > 1)
    if len(np.unique(summary[rows])) < _FEWEST_VALUES:
        return False
    summary, run = summary[rows], run[rows]
    own_digit, their_digit = _last_digit(summary), _last_digit(run[np.isfinite(run)])
    rounding = min(own_digit, (own_digit + their_digit) / 2)
    spread = np.nanmax(run, axis=1) - np.nanmin(run, axis=1)
    # One more replicate would lie anywhere within the spread of the others, and have as many digits.
    chances = 2 * rounding / np.maximum(spread, 2 * rounding) * min(their_digit / own_digit, 1)
    sd = np.nanstd(run, axis=1, ddof=1)
    statistics = np.nanmean(run, axis=1), sd, np.nanstd(run, axis=1), sd / np.sqrt(np.isfinite(run).sum(axis=1))
    for statistic in statistics:
        hits = np.abs(summary - statistic) <= rounding
        chance = math.comb(len(hits), int(hits.sum())) * np.prod(chances[hits])
        if hits.mean() >= _LEAST_SHARE and chance <= _ACCEPTED_CHANCE:
            return True
    return False


def _last_digit(values: Floats) -> float:
    """The power of ten to which they are rounded."""
    leading = np.floor(np.log10(np.abs(values).max() or 1.0))
    steps = 10.0 ** (leading - np.arange(_MOST_DIGITS))
    is_whole = np.abs(values[:, None] / steps - np.round(values[:, None] / steps)).max(axis=0) < _FLOAT_NOISE
    return float(steps[is_whole][0] if is_whole.any() else steps[-1])
