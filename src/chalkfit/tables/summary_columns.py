"""Columns that hold the mean or the SD of the replicates before them, whatever their headers say."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.errors import listing
from chalkfit.tables.headings import Headings
from chalkfit.tables.spelling import quoted
from chalkfit.tables.table import Table

# More columns than this are wells or times, which nobody sums up beside them.
_MOST_COLUMNS = 30
_ROWS_COMPARED = 50
# The largest chance of a coincidence that is accepted. A table offers some hundred pairs to compare.
_ACCEPTED_CHANCE = 1e-6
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
    found = {own[n] for own in spans.values() for n in summary_columns(table, own)}
    if not found:
        return table
    headings = (replace(one, is_statistic=True) if n in found else one for n, one in enumerate(table.headings))
    names = listing(quoted(table.headers[position]) for position in sorted(found))
    note = f"Not taken for replicates, since they hold the mean or the spread of the columns before them: {names}."
    return replace(table, headings=Headings(headings)).with_notes([note])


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
    if not rows.any():
        return False
    summary, run = summary[rows], run[rows]
    rounding = _last_digit(summary)
    spread = np.nanmax(run, axis=1) - np.nanmin(run, axis=1)
    # One more replicate would lie anywhere within the spread of the others.
    chance = np.prod(2 * rounding / np.maximum(spread, 2 * rounding))
    if chance > _ACCEPTED_CHANCE:
        return False
    sd = np.nanstd(run, axis=1, ddof=1)
    statistics = np.nanmean(run, axis=1), sd, np.nanstd(run, axis=1), sd / np.sqrt(np.isfinite(run).sum(axis=1))
    return any((np.abs(summary - statistic) <= rounding).all() for statistic in statistics)


def _last_digit(values: Floats) -> float:
    """The power of ten to which they are rounded."""
    leading = np.floor(np.log10(np.abs(values).max() or 1.0))
    steps = 10.0 ** (leading - np.arange(_MOST_DIGITS))
    is_whole = np.abs(values[:, None] / steps - np.round(values[:, None] / steps)).max(axis=0) < _FLOAT_NOISE
    return float(steps[is_whole][0] if is_whole.any() else steps[-1])
