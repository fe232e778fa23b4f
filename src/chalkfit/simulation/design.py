"""The rows on which to simulate: those of a table, or every combination of stated values."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from chalkfit.arrays import Bools, Ints
from chalkfit.binding import BoundModel
from chalkfit.binding.columns import Columns
from chalkfit.binding.layout import lay_out
from chalkfit.binding.observations import measured_rows
from chalkfit.binding.reading import columns_for
from chalkfit.binding.roles import find_column, level_columns
from chalkfit.errors import DataError, OptionError, listing, nearest
from chalkfit.language import Censoring, DataColumn, Likelihood, Model
from chalkfit.language.leaves import ColumnLeaf
from chalkfit.language.source import Span
from chalkfit.prediction.values import POINTS_IN_A_RANGE, At, read_at, split_at
from chalkfit.simulation.cells import Cells, table_of_cells
from chalkfit.simulation.limits import measured_flags
from chalkfit.simulation.responses import Response, plan_responses
from chalkfit.simulation.summaries import note_on_summaries, summaries_of
from chalkfit.tables import Table, table_of
from chalkfit.tables.spelling import header_key, is_number, label, quoted

MOST_ROWS = 1_000_000  # About as many as a spreadsheet holds.
# A name that is at least this like a column's is taken for a typing error, and not for a column to add.
_LIKENESS_OF_A_TYPO = 0.8
_NARROWEST_LOG_RANGE = 1e-15  # Ends that differ in their last digit can have a ratio of exactly 1.
_LEAST_DIGITS = 4  # of a point on a log scale
NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_RANGE = re.compile(rf"\s*(?P<low>{NUMBER})\s+to\s+(?P<high>{NUMBER})(?P<log>\s+log)?\s*")


@dataclass(frozen=True)
class SimulationDesign:
    bound: BoundModel  # without observations
    responses: Sequence[Response]
    rows: Mapping[str, Ints]  # by response
    flags: Mapping[str, Any]  # for columns that mark censoring and were not given: the cell of a measured row
    notes: tuple[str, ...]
    with_ends: frozenset[str] = frozenset()  # the responses whose intervals the table holds
    of_simulated: tuple[Span, ...] = ()  # means and the like, of the measurements that are replaced


def design_from_table(model: Model, table: Table, replicates: int = 1, notes: Sequence[str] = ()) -> SimulationDesign:
    """A response that the table holds is simulated where it has a value; one that it lacks, on every row."""
    require_few_rows(len(table) * replicates)
    if model.dose_tables:
        from chalkfit.simulation.doses import repeated_with_doses

        columns, is_sampled = repeated_with_doses(model, table, replicates)
    else:
        columns = columns_for(model, table.take(np.repeat(np.arange(len(table)), replicates)))
        is_sampled = np.ones(len(columns), bool)
    table = columns.table
    filled = {
        name for name, item in model.columns.items() if table.has(item.header) and not columns[name].missing.all()
    }
    # Of the columns in a response such as y / total, the one to simulate is the one that the table lacks.
    given = {name for item in model.likelihoods for name in _given(model, item, filled)}
    responses = plan_responses(model, given)
    simulated = {name for response in responses for name in response.columns}

    of_simulated = summaries_of(model, simulated, filled)

    notes = [*notes, *table.told, *table.notes]
    flags: dict[str, Any] = {}
    for rule in _rules_by_flag(model):
        if filled.isdisjoint(model.columns_in(rule.condition)):
            flags |= measured_flags(model, rule)
        if not filled.issuperset(simulated):
            notes.append(
                f"No row is censored, since '{model.source.quote(rule.span)}' does not say where the limit lies. "
                "To simulate one, compare the response with it, as in: censored right if t >= 30"
            )

    between_ends = [response for response in responses if response.likelihood.ends]
    with_ends = frozenset(item.likelihood.name for item in between_ends if not filled.isdisjoint(item.columns))
    notes += [_note_on_ends(item, item.likelihood.name in with_ends) for item in between_ends if item.last_end]

    rows = _rows_to_simulate(columns, responses, is_sampled, to_be_made={*simulated, *flags} - filled)
    layout = lay_out(columns, np.unique(np.concatenate(list(rows.values()))))
    # The layout's model has numbers for its means of data, which a response may use.
    responses = plan_responses(layout.columns.model, given)
    if of_simulated:
        notes.append(note_on_summaries(model, of_simulated))
    if layout.solving:
        notes += [note for schedules in layout.solving.schedules.values() for note in schedules.notes]
    return SimulationDesign(BoundModel(layout, ()), responses, rows, flags, tuple(notes), with_ends, of_simulated)


def _note_on_ends(response: Response, has_ends: bool) -> str:
    name = response.likelihood.name
    if has_ends:
        return f"Each row of {name} is looked at on visits that are inferred from the intervals in the table."
    return (
        f"The ends of {name} are equal, since nothing says when the rows are looked at. "
        "To simulate intervals, give a file that has some."
    )


def _rules_by_flag(model: Model) -> list[Censoring]:
    """Those by which another column marks a row as censored, as in `event == 0`."""
    return [rule for item in model.likelihoods for rule in item.censoring if not rule.threshold]


def _rows_to_simulate(
    columns: Columns, responses: Sequence[Response], is_sampled: Bools, to_be_made: set[str]
) -> dict[str, Ints]:
    """For each response, the rows that have all that it needs, in the table or from an earlier response."""
    model, table = columns.model, columns.table
    rows: dict[str, Ints] = {}
    for response in responses:
        needed = model.columns_in(*response.likelihood.expressions)
        optional = response.columns if response.last_end else []
        own = columns.complete([name for name in needed if name not in to_be_made and name not in optional])
        own = own[is_sampled[own]]
        if not to_be_made.issuperset(optional):
            own = np.intersect1d(own, measured_rows(columns, response.likelihood))
        for earlier in responses[: len(rows)]:
            if earlier.last_end and not set(needed).isdisjoint(earlier.columns):
                message = (
                    f"this uses an end of {earlier.likelihood.name}, which may be open, so it cannot be simulated."
                )
                raise model.source.error(response.likelihood.span, f"{message} Use another column.")
            if earlier.column in needed:
                own = np.intersect1d(own, rows[earlier.likelihood.name])
        if not len(own):
            message = f"no row of {table.source} has all of {listing(needed)}. Check the file and the selection."
            raise model.source.error(response.likelihood.span, message, DataError)
        rows[response.likelihood.name] = own
    return rows


def design_from_values(model: Model, at: At, count: int | None, replicates: int) -> SimulationDesign:
    """A row for every combination of the stated values. `count` is the number of points in a range, or else of rows."""
    for doses in model.dose_tables[:1]:
        raise model.source.error(
            doses.span,
            "these doses come from the rows of a table, which --at and --count cannot make. Give a file with a row "
            f"for each dose and for each time to measure at. Or list the doses here: {doses.state} += 100 at 0, 12",
            OptionError,
        )
    if not at and count is None and replicates == 1 and not setting_columns(model):
        raise OptionError("Say how many rows to simulate, as in --count 100, or give a file whose rows to use.")
    model, extra = _with_extra_columns(model, split_at(at))
    cells = stated_cells(model, at, count, extra)
    require_stated(model, cells, extra)
    require_few_rows(count or 1)
    table = table_of_cells(model, cells) if cells else table_of({"": np.zeros(count or 1)})
    notes = []
    if extra:
        notes.append(f"The model does not use {listing(map(quoted, extra))}, so nothing depends on it.")
    return design_from_table(model, table, replicates, notes)


def stated_cells(model: Model, at: At, count: int | None, extra: Sequence[str] = ()) -> Cells:
    """Every combination of the stated values. `extra` are the columns that the model does not use."""
    given = {name: _numbered(model, name, values) for name, values in split_at(at).items()}
    if count is not None and given and not any(map(_as_range, given.values())):
        raise OptionError(
            "--count is the number of points in a range such as 0 to 10. To repeat rows, use --replicates."
        )
    labelled = _labelled(model, given, extra)
    spread = {name: _spread(name, values, count or POINTS_IN_A_RANGE) for name, values in given.items()}
    values = read_at(model, spread, dict.fromkeys(labelled, ()))
    require_few_rows(math.prod(map(len, values.values())))
    grids = np.meshgrid(*(np.arange(len(cells)) for cells in values.values()), indexing="ij")
    return {
        name: np.array(cells, dtype=object if name in labelled else float)[grid.ravel()]
        for (name, cells), grid in zip(values.items(), grids, strict=True)
    }


def _as_range(values: Any) -> re.Match[str] | None:
    """If they are a range without a step."""
    return _RANGE.fullmatch(values) if isinstance(values, str) else None


def _numbered(model: Model, name: str, values: Any) -> Any:
    """Days or plates "1 to 12" are numbered one by one."""
    match = _as_range(values)
    if match and not match["log"] and find_column(model, name) in level_columns(model):
        return f"{values} by 1"
    return values


def _with_extra_columns(model: Model, names: Collection[str]) -> tuple[Model, list[str]]:
    """The model with a column for each name that it lacks, and those names."""
    known = [*model.columns, *(column.header for column in model.columns.values())]
    keys = set(map(header_key, known))
    extra = [name for name in names if not nearest(name, known, _LIKENESS_OF_A_TYPO) and header_key(name) not in keys]
    added = {name: DataColumn(name, name, "", model.statements[0].span) for name in extra}
    return replace(model, columns={**model.columns, **added}), extra


def _labelled(model: Model, given: Mapping[str, Any], extra: Sequence[str]) -> set[str]:
    """The columns whose values are read as labels. A range is numbers, even in a column of levels."""
    texts = {name for name in extra if not _is_numbers(given[name])}
    ranges = [name for name, values in given.items() if isinstance(values, str) and _RANGE.match(values)]
    return (level_columns(model) | texts) - {find_column(model, name) or name for name in ranges}


def require_stated(model: Model, stated: Collection[str], extra: Sequence[str] = ()) -> None:
    for likelihood in model.likelihoods:
        if likelihood.ends and all(name in stated for name in model.columns_in(likelihood.response)):
            raise OptionError(
                f"--at: {likelihood.name} is what is simulated. To say when the rows are looked at, give a file "
                "that has such intervals."
            )
    if not (lacking := setting_columns(model, stated)):
        return
    message = f"The model needs values of {listing(lacking)}."
    if extra:
        message += f" The model has no column {listing(map(quoted, extra))}."
    example = "A,B,C" if lacking[0] in level_columns(model) else "0 to 10"
    raise OptionError(f'{message} State them, as in --at "{lacking[0]}={example}", or give a file whose rows to use.')


def _given(model: Model, likelihood: Likelihood, filled: set[str]) -> list[str]:
    """Those of a response's columns that the table has, unless it has them all. An end may be open on every row."""
    if likelihood.ends and all(len(model.columns_in(end.expr)) == 1 for end in likelihood.ends):
        return []
    names = model.columns_in(likelihood.response)
    return [] if filled.issuperset(names) else [name for name in names if name in filled]


def outcome_columns(model: Model, stated: Collection[str] = ()) -> list[str]:
    """Those that an experiment fills: its responses, and the marks of censored rows."""
    simulated = [name for response in plan_responses(model, stated) for name in response.columns]
    flags = model.columns_in(*(rule.condition for rule in _rules_by_flag(model)))
    return list(dict.fromkeys([*simulated, *flags]))


def numeric_settings(model: Model) -> list[str]:
    """The columns of numbers that are chosen before an experiment, such as a dose."""
    levels = level_columns(model)
    return [name for name in setting_columns(model) if name in model.number_columns and name not in levels]


def setting_columns(model: Model, stated: Collection[str] = ()) -> list[str]:
    """Those that are chosen before an experiment, but for the `stated` ones."""
    used = model.columns_in(*(expr for item in model.likelihoods for expr in item.expressions))
    used += model.columns_in(*(rule.limit for rule in model.stated_limits))
    used += [name for item in model.reported for name in item.index]
    used += [leaf.name for leaf in model.spans if isinstance(leaf, ColumnLeaf)]
    chosen = model.file_columns.keys() - {*stated, *outcome_columns(model, stated)}
    return [name for name in dict.fromkeys(used) if name in chosen]


def _is_numbers(values: Any) -> bool:
    parts = values.split(",") if isinstance(values, str) else np.asarray(values, dtype=object).ravel()
    return all(is_number(label(part).partition(" ")[0]) for part in parts)


def _spread(name: str, values: Any, count: int) -> Any:
    """A range without a step becomes `count` points. Anything else is left as it is."""
    if not (match := _as_range(values)):
        return values
    low, high = float(match["low"]), float(match["high"])
    is_log = bool(match["log"])
    if not (low < high and math.isfinite(high - low)) or (is_log and low <= 0):
        remedy = "write the lower end first, and above 0" if is_log else "write the lower end first"
        raise OptionError(f"--at {name}={values}: {remedy}.")
    require_few_rows(count)
    # Points are rounded to a hundredth of the step or finer, which keeps the cells short.
    if is_log:
        log_step = max(math.log(high / low), _NARROWEST_LOG_RANGE) / count
        digits = _LEAST_DIGITS + max(0, -math.floor(math.log10(log_step)) - 1)
        inner = [float(f"{point:.{digits}g}") for point in np.geomspace(low, high, count)[1:-1]]
    else:
        decimals = 2 - math.floor(math.log10((high - low) / count))
        inner = [round(point, decimals) for point in np.linspace(low, high, count)[1:-1].tolist()]
    return [low, *inner, high][:count]


def require_few_rows(rows: int) -> None:
    if rows > MOST_ROWS:
        raise OptionError(f"That asks for {rows:,} rows, and the limit is {MOST_ROWS:,}. Ask for fewer.")
