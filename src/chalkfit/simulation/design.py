"""The rows on which to simulate: those of a table, or every combination of stated values."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.binding import BoundModel
from chalkfit.binding.layout import lay_out
from chalkfit.binding.reading import columns_for
from chalkfit.binding.roles import find_column, level_columns
from chalkfit.errors import DataError, OptionError, listing, nearest
from chalkfit.language import DataColumn, Model
from chalkfit.prediction.values import POINTS_IN_A_RANGE, At, read_at, split_at
from chalkfit.simulation.limits import measured_flags
from chalkfit.simulation.responses import Response, plan_responses
from chalkfit.tables import Table, table_of
from chalkfit.tables.spelling import header_key, is_number, label, quoted

MOST_ROWS = 1_000_000
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_RANGE = re.compile(rf"\s*({_NUMBER})\s+to\s+({_NUMBER})(\s+log)?\s*")


@dataclass(frozen=True)
class SimulationDesign:
    bound: BoundModel  # without observations
    responses: Sequence[Response]
    rows: Mapping[str, Ints]  # by response
    flags: Mapping[str, Any]  # for columns that mark censoring and were not given: the cell of a measured row
    notes: tuple[str, ...]


def design_from_table(model: Model, table: Table, replicates: int = 1, notes: Sequence[str] = ()) -> SimulationDesign:
    """A response that the table holds is simulated where it has a value; one that it lacks, on every row."""
    _require_few(len(table) * replicates)
    columns = columns_for(model, table.take(np.repeat(np.arange(len(table)), replicates)))
    table, notes = columns.table, [*notes, *table.notes]
    filled = {
        name for name, item in model.columns.items() if table.has(item.header) and not columns[name].missing.all()
    }
    # Of the columns in a response such as y / total, the one to simulate is the one that the table lacks.
    given = {name for item in model.likelihoods for name in _given(model.columns_in(item.response), filled)}
    responses = plan_responses(model, given)
    simulated = {response.column for response in responses}

    flags: dict[str, Any] = {}
    for rule in (rule for item in model.likelihoods for rule in item.censoring if not rule.threshold):
        condition = model.source.quote(rule.span)
        if filled.isdisjoint(model.columns_in(rule.condition)):
            flags |= measured_flags(model, rule)
        if not filled.issuperset(simulated):
            notes.append(
                f"No row is censored, since '{condition}' does not say where the limit lies. "
                "To simulate one, compare the response with it, as in: censored right if t >= 30"
            )

    rows: dict[str, Ints] = {}
    for response in responses:
        needed = model.columns_in(*response.likelihood.expressions)
        own = columns.complete([name for name in needed if name in filled or name not in {*simulated, *flags}])
        for earlier in responses[: len(rows)]:
            if earlier.column in needed:
                own = np.intersect1d(own, rows[earlier.likelihood.name])
        if not len(own):
            message = f"no row of {table.source} has all of {listing(needed)}. Check the file and the selection."
            raise model.source.error(response.likelihood.span, message, DataError)
        rows[response.likelihood.name] = own
    layout = lay_out(columns, np.unique(np.concatenate(list(rows.values()))))
    return SimulationDesign(BoundModel(layout, ()), responses, rows, flags, tuple(notes))


def design_from_values(model: Model, at: At, count: int | None, replicates: int) -> SimulationDesign:
    given = split_at(at)
    for name, text in given.items():
        # Days or plates "1 to 12" are numbered one by one.
        match = _RANGE.fullmatch(text) if isinstance(text, str) else None
        if match and not match[3] and find_column(model, name) in level_columns(model):
            given[name] = f"{text} by 1"
    is_range = [isinstance(values, str) and bool(_RANGE.fullmatch(values)) for values in given.values()]
    if count is not None and given and not any(is_range):
        raise OptionError(
            "--count is the number of points in a range such as 0 to 10. To repeat rows, use --replicates."
        )
    if not given and count is None and replicates == 1 and not _needed(model, ()):
        raise OptionError("Say how many rows to simulate, as in --count 100, or give a file whose rows to use.")

    known = [*model.columns, *(column.header for column in model.columns.values())]
    extra = [name for name in given if not nearest(name, known, 0.8) and header_key(name) not in map(header_key, known)]
    span = model.statements[0].span
    model = replace(model, columns={**model.columns, **{name: DataColumn(name, name, "", span) for name in extra}})
    labelled = level_columns(model) | {name for name in extra if not _is_numbers(given[name])}
    labelled -= {
        find_column(model, name) or name
        for name, values in given.items()
        if isinstance(values, str) and _RANGE.match(values)
    }
    spread = {name: _spread(name, values, count or POINTS_IN_A_RANGE) for name, values in given.items()}
    values = read_at(model, spread, dict.fromkeys(labelled, ()))
    if lacking := _needed(model, values):
        example = "A,B,C" if lacking[0] in labelled else "0 to 10"
        unknown = f" The model has no column {listing(map(quoted, extra))}." * bool(extra)
        raise OptionError(
            f"The model needs values of {listing(lacking)}.{unknown} State them, as in "
            f"--at '{lacking[0]}={example}', or give a file whose rows to use."
        )

    _require_few(math.prod(map(len, values.values())) * replicates * (1 if values else count or 1))
    grids = np.meshgrid(*(np.arange(len(cells)) for cells in values.values()), indexing="ij")
    table = {
        model.columns[name].header: np.array(cells, dtype=object if name in labelled else float)[grid.ravel()]
        for (name, cells), grid in zip(values.items(), grids, strict=True)
    }
    notes = [f"The model does not use {listing(map(quoted, extra))}, so nothing depends on it."] * bool(extra)
    return design_from_table(model, table_of(table or {"": np.zeros(count or 1)}), replicates, notes)


def _given(names: list[str], filled: set[str]) -> list[str]:
    return [] if filled.issuperset(names) else [name for name in names if name in filled]


def _needed(model: Model, stated: Collection[str]) -> list[str]:
    """The columns that are neither stated nor simulated, and do more than mark rows as censored."""
    simulated = {response.column for response in plan_responses(model, stated)}
    rules = [rule for item in model.likelihoods for rule in item.censoring if not rule.threshold]
    flags = set(model.columns_in(*(rule.condition for rule in rules)))
    used = model.columns_in(*(expr for item in model.likelihoods for expr in item.expressions))
    used += model.columns_in(*(rule.limit for rule in model.stated_limits))
    used += [name for item in model.reported for name in item.index]
    used += [leaf.value for leaf in model.spans if leaf.op == "column"]
    return [name for name in dict.fromkeys(used) if name not in {*stated, *simulated, *flags}]


def _is_numbers(values: Any) -> bool:
    parts = values.split(",") if isinstance(values, str) else np.asarray(values, dtype=object).ravel()
    return all(is_number(label(part).partition(" ")[0]) for part in parts)


def _spread(name: str, values: Any, count: int) -> Any:
    """A range without a step becomes `count` points. Anything else is left as it is."""
    if not (match := _RANGE.fullmatch(values) if isinstance(values, str) else None):
        return values
    low, high = float(match[1]), float(match[2])
    if not (low < high and math.isfinite(high - low)) or (match[3] and low <= 0):
        raise OptionError(f"--at {name}={values}: write the lower end first{', and above 0' * bool(match[3])}.")
    _require_few(count)
    if match[3]:
        points = np.geomspace(low, high, count)
        digits = 4 + max(0, -math.floor(math.log10(max(math.log(high / low), 1e-15) / count)) - 1)
        return [low, *(float(f"{point:.{digits}g}") for point in points[1:-1]), high][:count]
    # To a hundredth of the step or finer, which keeps the cells short.
    decimals = 2 - math.floor(math.log10((high - low) / count))
    return [low, *(round(point, decimals) for point in np.linspace(low, high, count)[1:-1].tolist()), high][:count]


def _require_few(rows: int) -> None:
    if rows > MOST_ROWS:
        raise OptionError(f"That asks for {rows:,} rows, and the limit is {MOST_ROWS:,}. Ask for fewer.")
