"""The data in a few lines: how many rows each condition has, and what they hold."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats, Ints, combined
from chalkfit.binding.centres import known_trials
from chalkfit.binding.observations import Observations
from chalkfit.binding.roles import level_columns
from chalkfit.display.wording import row_counts
from chalkfit.errors import counted, listing
from chalkfit.report.design import DesignRoles, roles_of
from chalkfit.report.document import Folded, Part, Rows
from chalkfit.results import Result
from chalkfit.results.of_model import offered_rows
from chalkfit.rounding import as_measured, with_error
from chalkfit.tables import Column
from chalkfit.tables.repeats import repeats_in
from chalkfit.tables.units import with_unit

_MOST_RESPONSES = 12
# A longer table is folded away, and cut after as many rows as a plate of 96 wells has, and a few.
_MOST_ROWS_IN_SIGHT, _MOST_ROWS = 24, 100
_MOST_PREDICTORS = 4  # whose ranges fit across a page
# A number such as a dose makes conditions if it has so few values, and each condition then has so many rows on average.
_MOST_SETTINGS, _FEWEST_REPLICATES = 8, 3
_BLANK = "(blank)"


class _Sorted(NamedTuple):
    """Rows by their cells in some columns."""

    codes: Ints  # for each row, the number of its set
    firsts: Ints  # for each set, its first row


def data_summary(result: Result) -> list[Part]:
    if not result.bound:
        return []
    offered = offered_rows(result.bound)
    responses = result.bound.observations
    parts: list[Part] = []
    for seen in responses[:_MOST_RESPONSES]:
        parts.append(f"{_title(seen)}: {row_counts(result.rows_by_response[seen.name])}.")
        parts += _of_response(seen, offered)
    if left_out := len(responses[_MOST_RESPONSES:]):
        parts.append(f"Not summarised: {counted(left_out, 'more response')}.")
    return parts


def _title(seen: Observations) -> str:
    model = seen.columns.model
    title = seen.columns[seen.name].header if seen.name in model.columns else seen.name
    return with_unit(title, model.unit_of(seen.likelihood))


def _header(seen: Observations, name: str) -> str:
    return with_unit(seen.columns[name].header, seen.columns.model.columns[name].unit)


def _of_response(seen: Observations, offered: Ints) -> list[Part]:
    roles = roles_of(seen.columns.model, seen.likelihood)
    roles = _with_settings(seen, roles)
    parts = _table(seen, offered, roles)
    if roles.clusters and not roles.conditions:  # The one line above says nothing of how the rows are shared out.
        outermost = min(roles.clusters, key=lambda index: len(_sorted(seen, index, seen.rows).firsts))
        others = [index for index in roles.clusters if index != outermost]
        parts += _table(seen, offered, roles._replace(conditions=list(outermost), clusters=others), is_folded=True)
    if roles.clusters and not roles.numbers:
        units = listing(dict.fromkeys(name for index in roles.clusters for name in index), last="or")
        parts.append(f"Here n, the mean and the SD are of the rows. Rows of one {units} are not independent repeats.")
    return parts


def _with_settings(seen: Observations, roles: DesignRoles) -> DesignRoles:
    """Numbers with a few values, each of them replicated, are conditions too."""
    counts = {name: len(np.unique(seen.columns.numbers(name, seen.rows))) for name in roles.numbers}
    for name in sorted(counts, key=counts.__getitem__):
        if counts[name] > _MOST_SETTINGS:
            break
        conditions = [*roles.conditions, name]
        size = len(_sorted(seen, conditions, seen.rows).firsts)
        if size <= min(_MOST_ROWS_IN_SIGHT, len(seen) / _FEWEST_REPLICATES):
            roles = roles._replace(conditions=conditions, numbers=[other for other in roles.numbers if other != name])
    return roles


def _sorted(seen: Observations, names: Iterable[str], rows: Ints) -> _Sorted:
    """Labels keep the order of the file, and numbers rise. A blank comes last."""
    keys: list[Ints | Floats] = []
    labels = level_columns(seen.columns.model)
    for name in names:
        column = seen.columns[name]
        if name in labels:
            repeats = repeats_in(column, rows)
            keys.append(np.where(column.missing[rows], len(repeats.labels), repeats.codes))
        else:
            keys.append(column.numbers()[rows])
    codes = combined(np.zeros(len(rows), np.intp), *keys)
    return _Sorted(codes, rows[np.unique(codes, return_index=True)[1]])


def _table(seen: Observations, offered: Ints, roles: DesignRoles, is_folded: bool = False) -> list[Part]:
    conditions = _sorted(seen, roles.conditions, offered)
    count = len(conditions.firsts)
    of_used = conditions.codes[np.searchsorted(offered, seen.rows)]
    sizes = np.bincount(of_used, minlength=count)
    # For each condition that is listed, which of the response's rows it has.
    members = [np.flatnonzero(of_used == n) for n in range(min(count, _MOST_ROWS))]
    firsts = conditions.firsts[: len(members)]

    columns = [(_header(seen, name), _labels(seen.columns[name], firsts)) for name in roles.conditions]
    columns = columns or [("rows", ["all"])]
    columns.append(("n", [f"{len(own):,}" for own in members]))
    columns.append(("censored", _if_any([int(np.count_nonzero(seen.sides[own])) for own in members])))
    columns.append(("dropped", _if_any((np.bincount(conditions.codes) - sizes)[: len(members)].tolist())))
    for index in roles.clusters:
        units = _sorted(seen, index, seen.rows).codes
        header = "n of " + " × ".join(seen.columns[name].header for name in index)
        columns.append((header, [f"{len(np.unique(units[own])):,}" for own in members]))
    is_level = np.full(len(members), not roles.has_true_x)
    for position, name in enumerate(roles.numbers):
        values = seen.columns.numbers(name, seen.rows)
        is_level &= [len(own) > 0 and not np.ptp(values[own]) for own in members]
        if position < _MOST_PREDICTORS:
            columns.append((_header(seen, name), [_range(values[own], counts_values=True) for own in members]))
    columns += _of_measurements(seen, members, is_level.tolist())

    headers, cells = zip(*columns, strict=True)
    parts: list[Part] = [Rows(headers, list(zip(*cells, strict=True)))]
    if count <= _MOST_ROWS_IN_SIGHT and not is_folded:
        return parts
    if count > len(members):
        parts.append(f"These are the first {len(members):,}. fitted.csv has every row.")
    each = f"{sizes.min():,} to {sizes.max():,}" if np.ptp(sizes) else f"{sizes[0]:,}"
    return [Folded(f"{counted(count, 'level')} of {listing(roles.conditions)}, each with n = {each}", parts)]


def _labels(column: Column, rows: Ints) -> list[str]:
    missing = column.missing
    return [_BLANK if missing[row] else column.text_at(row) for row in rows]


def _if_any(counts: Sequence[int]) -> list[str]:
    """A column of zeros is left empty, and so is not shown."""
    return [f"{count:,}" if any(counts) else "" for count in counts]


def _of_measurements(seen: Observations, members: list[Ints], is_level: list[bool]) -> list[tuple[str, list[str]]]:
    """A mean along a curve would say nothing, and one without the censored rows would be biased."""
    trials = known_trials(seen)
    values = seen.values if trials is None else seen.values / trials
    means, ranges = [], []
    for own, has_one_centre in zip(members, is_level, strict=True):
        own = own[~np.isnan(values[own])]
        is_whole = len(own) > 0 and not seen.sides[own].any()
        means.append(_mean(values[own]) if has_one_centre and is_whole else "")
        ranges.append(_range(values[own][seen.sides[own] == 0]) if len(own) > 1 or not means[-1] else "")
    subject = seen.name if trials is None else "shares"
    uncensored = ", uncensored" if seen.sides.any() else ""
    return [("mean ± SD" if trials is None else "mean share ± SD", means), (f"range of {subject}{uncensored}", ranges)]


def _mean(values: Floats) -> str:
    if not np.ptp(values):
        return as_measured(values[0], values[0], values[0]) + (" ± 0" if len(values) > 1 else "")
    return with_error(math.fsum(values) / len(values), float(values.std(ddof=1)))


def _range(values: Floats, counts_values: bool = False) -> str:
    distinct = np.unique(values)
    if not len(distinct):
        return ""
    low, high = distinct[0], distinct[-1]
    text = " to ".join(as_measured(end, low, high) for end in dict.fromkeys([low, high]))
    is_repeated = counts_values and 1 < len(distinct) < len(values) / 2 + 1
    return f"{text} ({len(distinct):,} values)" if is_repeated else text
