"""The table of fitted values: each row with its place in the file, its fitted value, its bands and its residual."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalkfit.arrays import Floats, Ints
from chalkfit.binding import BoundModel
from chalkfit.binding.as_columns import by_table_row
from chalkfit.binding.centres import known_trials
from chalkfit.binding.hidden import hidden_parameters, main_responses
from chalkfit.binding.observations import Observations
from chalkfit.binding.roles import level_columns
from chalkfit.distributions.distribution import expressions_in
from chalkfit.errors import OptionError
from chalkfit.prediction.curves import observations_of
from chalkfit.prediction.draws import draws_of
from chalkfit.prediction.own_rows import on_own_rows
from chalkfit.prediction.true_values import along_true_values
from chalkfit.results import Result
from chalkfit.results.of_model import offered_rows
from chalkfit.tables.places import Places
from chalkfit.tables.sources import short_sources

# Numbers, with NaN for none; or objects, with None.
NamedArrays = dict[str, NDArray[Any]]

_KINDS = {0: "measured", -1: "below limit", 1: "above limit"}
_BANDED = ("fitted", "credible_lower", "credible_upper", "prediction_lower", "prediction_upper")


def fitted_row_count(bound: BoundModel) -> int:
    return len(offered_rows(bound)) * len(main_responses(bound.model))


def fitted_columns(result: Result) -> NamedArrays:
    """One row for each response and each row of the data. Only the columns that the model declares are repeated."""
    bound = result.bound
    if not bound:
        raise OptionError(
            "Fitted values need a model in chalkfit's language: a Stan program or a Python function does not say "
            "which rows it describes. Work from the fit's draws."
        )
    rows = offered_rows(bound)
    responses = [observations_of(bound, name) for name in main_responses(bound.model)]
    places = _stacked([_places(seen) for seen in responses], rows)
    places["source_file"] = _without_folders(places["source_file"])
    found = _stacked([_of_response(result, bound, seen) for seen in responses], rows)
    # A file is opened without its report, so each row carries the verdict.
    size = len(rows) * len(responses)
    found |= {"level": np.full(size, result.level), "status": np.full(size, result.status, object)}

    repeated = {}
    for header, cells in (*_declared(bound), *_hidden_values(result, bound)):
        while header in places or header in found or header in repeated:
            header += " (data)"
        repeated[header] = np.tile(cells[rows], len(responses))
    return places | repeated | found


def _stacked(parts: list[NamedArrays], rows: Ints) -> NamedArrays:
    """These rows of each part in turn. A part may lack a column of numbers."""
    names = dict.fromkeys(name for part in sorted(parts, key=len, reverse=True) for name in part)
    blank = np.full(len(rows), np.nan)
    return {name: np.concatenate([part[name][rows] if name in part else blank for part in parts]) for name in names}


def _places(seen: Observations) -> NamedArrays:
    """Of the response's cell or, if it is made of several, of the first."""
    places: Places = seen.columns[seen.columns.model.columns_in(seen.likelihood.response)[0]].places
    which = np.zeros(len(places.along), np.intp) if places.which is None else places.which
    rows, cells = places.rows_and_cells()
    return {
        "source_file": np.array([origin.source for origin in places.origins], object)[which],
        "source_row": np.where(rows > 0, rows, None),  # type: ignore[call-overload]
        "source_column": np.array([origin.header for origin in places.origins], object)[which],
        "source_cell": np.array(cells, object),
    }


def _without_folders(sources: NDArray[Any]) -> NDArray[Any]:
    distinct = list(dict.fromkeys(sources))
    short = dict(zip(distinct, short_sources(distinct), strict=True))
    return np.array([short[source] for source in sources], object)


def _declared(bound: BoundModel) -> Iterator[tuple[str, NDArray[Any]]]:
    """Labels keep their spelling, and so does a column that holds limits such as <0.05."""
    model, columns = bound.model, bound.layout.columns
    labels = {columns[name].header for name in level_columns(model)}
    for header, column in {columns[name].header: columns[name] for name in model.file_columns}.items():
        if header in labels or not column.is_numeric or column.measurements()[1].any():
            yield header, np.where(column.missing, None, column.labels())  # type: ignore[call-overload]
        else:
            yield header, column.numbers()


def _hidden_values(result: Result, bound: BoundModel) -> Iterator[tuple[str, Floats]]:
    """They are reported by the count of their rows, which is not their place in the file."""
    for parameter in hidden_parameters(bound.model) if result.draws else ():
        estimates = [result.estimates[label] for label in bound.layout.labels(parameter)]
        for key in ("median", "lower", "upper"):
            values = np.array([getattr(estimate, key) for estimate in estimates], float)
            yield f"{parameter.name} {key}", by_table_row(bound, parameter, values)


def _of_response(result: Result, bound: BoundModel, seen: Observations) -> NamedArrays:
    """With an entry for each row of the table. Counts out of n trials are shares of n, as in the figure."""

    def spread(values: Floats, rows: Ints = seen.rows) -> Floats:
        found = np.full(len(bound.table), np.nan)
        found[rows] = values
        return found

    trials = known_trials(seen)
    divisor = 1.0 if trials is None else spread(trials)
    kinds = np.full(len(bound.table), "dropped", object)
    for side, kind in _KINDS.items():
        kinds[seen.rows[seen.sides == side]] = kind
    kinds[seen.rows[seen.is_between]] = "between limits"

    is_limit = seen.sides != 0
    numbers = {"measured": spread(np.where(is_limit, np.nan, seen.values))}
    if is_limit.any():
        # A count that is above 2 is at least 3.
        for name, ends in (("at_least", seen.lows + seen.distribution.is_discrete), ("at_most", seen.highs)):
            numbers[name] = spread(np.where(is_limit & np.isfinite(ends), ends, np.nan))

    followed = _as_drawn(bound, seen.name)
    own = observations_of(followed, seen.name)
    curve = on_own_rows(followed, own, draws_of(replace(result, bound=followed)), result.level)
    numbers |= {name: spread(getattr(curve, name), own.rows) for name in _BANDED}
    numbers["residual"] = numbers["measured"] - numbers["fitted"]
    if seen.series:
        numbers["fitted_without_random_curves"] = spread(curve.without_random_curves, own.rows)

    title = seen.name if trials is None else f"{seen.name} / {_name_of_trials(seen)}"
    words = {"response": np.full(len(bound.table), title, object), "kind": kinds}
    return words | {name: values / divisor for name, values in numbers.items()}


def _as_drawn(bound: BoundModel, response: str) -> BoundModel:
    """Without hidden values, as the figure has it. Where no figure can be drawn, each row keeps its own."""
    try:
        return along_true_values(bound, response).bound
    except OptionError:
        return bound


def _name_of_trials(seen: Observations) -> str:
    trials = expressions_in(seen.likelihood.distribution)[0]
    model = seen.columns.model
    if trials.is_constant:
        return f"{trials.value:.0f}"
    return next((name for name, column in model.columns.items() if column.expr is trials), "trials")
