"""One fit for each group of rows."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.batch.fits import GroupFit, error_text
from chalkfit.batch.parcels import ModelText
from chalkfit.batch.resuming import Batch
from chalkfit.batch.running import Failure
from chalkfit.batch.splitting import Grouping, group_name
from chalkfit.binding import BoundModel, bind
from chalkfit.binding.hidden import hidden_names
from chalkfit.binding.quantity import base_name
from chalkfit.errors import ChalkfitError, DataError
from chalkfit.fitting import fit_model
from chalkfit.inference.grids.automatic import require_few_parameters
from chalkfit.inference.sources.hidden import integrated
from chalkfit.inference.sources.model import infer_model
from chalkfit.language import Model
from chalkfit.posterior import ModelPosterior
from chalkfit.results import Result, strict
from chalkfit.settings import Method, Settings
from chalkfit.tables import Table
from chalkfit.tables.excerpts import excerpt
from chalkfit.tables.repeats import repeating_columns

Item = TypeVar("Item")

# So many rows, from groups all over the table, tell a column of labels from one of measurements.
_ROWS_TO_TELL_LABELS = 10_000
# The key under which a worker sends what a fit's JSON lacks.
_ASIDE = "kept aside"
# The median of 200 curves is good to a tenth of a standard deviation. With many parameters fewer are kept.
_MOST_DRAWS_KEPT, _FEWEST_DRAWS_KEPT, _NUMBERS_KEPT = 200, 25, 2_000


@dataclass(frozen=True)
class Recipe:
    """All that decides a fit, besides its rows."""

    model: ModelText
    settings: Settings
    notes: tuple[str, ...] = ()

    def __call__(self, table: Table) -> str:
        result = fit_model(bind(self.model.parsed(), table), self.settings, self.notes)
        aside = _aside(result)
        return _as_json(result.to_dict() | ({_ASIDE: aside} if aside else {}))


def _as_json(document: dict[str, Any]) -> str:
    return json.dumps(document, separators=(",", ":"), allow_nan=False)


def _aside(result: Result) -> dict[str, Any]:
    """Which quantities have several modes and, if there is no mode at all, enough draws for the median curve."""
    assert result.bound
    aside: dict[str, Any] = {}
    if split := {name: check.split for name, check in result.checks.items() if check.split}:
        aside["split"] = split
    hidden = hidden_names(result.bound.model)
    names = [name for name in result.bound.parameter_names if base_name(name) not in hidden]
    at_mode = np.array([result.estimates[name].map for name in names], float)
    if result.draws and not np.isfinite(at_mode).all():
        count = max(_FEWEST_DRAWS_KEPT, min(_MOST_DRAWS_KEPT, _NUMBERS_KEPT // len(names)))
        kept = np.random.default_rng(result.seed).permutation(result.draws[names[0]].size)[:count]
        aside["draws"] = {name: result.draws[name].ravel()[kept] for name in names}
    return strict(aside)


def first_suitable(
    model: Model, method: Method, items: Iterable[Item], table_of: Callable[[Item], Table]
) -> BoundModel:
    """The model bound to the first table that the method can start on.

    If there is none, the fault is the model's or the file's. It is raised here, once, rather than by every fit.
    """
    faults: list[ChalkfitError] = []
    for item in items:
        try:
            posterior = ModelPosterior.of(bind(model, table_of(item)))
            if method == "grid":
                require_few_parameters(integrated(posterior) or posterior)
            elif method == "exact":
                infer_model(posterior, Settings(method))
            return posterior.bound
        except ChalkfitError as error:
            if not faults:
                faults.append(error)
    raise faults[0]


def fit_each(recipe: Recipe, table: Table, groups: Grouping, batch: Batch) -> list[str | Failure]:
    """Each group's JSON, or why it has none. Raises if the rows of every group are refused."""
    headers = [column.header for column in recipe.model.parsed().file_columns.values()]
    # The check `independence` also looks within the levels of columns that the model does not declare.
    headers += repeating_columns(table, _some_whole_groups(groups), but=[*headers, *groups.by])
    jobs = ((recipe, excerpt(table.take(rows), headers)) for rows in groups.rows.values())
    outcomes = batch.run(jobs, len(groups.rows), "groups")
    refusals = [outcome for outcome in outcomes if isinstance(outcome, Failure) and outcome.is_bad_input]
    if len(refusals) == len(outcomes):
        batch.tidy(outcomes)
        raise DataError(refusals[0].message)
    return outcomes


def _some_whole_groups(groups: Grouping) -> Ints:
    every = list(groups.rows.values())
    step = -(-sum(map(len, every)) // _ROWS_TO_TELL_LABELS)
    return np.concatenate([rows[:_ROWS_TO_TELL_LABELS] for rows in every[::step]])


def by_name(groups: Grouping, outcomes: Sequence[str | Failure]) -> dict[str, GroupFit]:
    return {group_name(levels): _group(levels, outcome) for levels, outcome in zip(groups.rows, outcomes, strict=True)}


def _group(levels: tuple[str, ...], outcome: str | Failure) -> GroupFit:
    if isinstance(outcome, Failure):
        return GroupFit(levels, error_text(outcome.message))
    if _ASIDE not in outcome:
        return GroupFit(levels, outcome)
    document = json.loads(outcome)
    aside = document.pop(_ASIDE, {})
    return GroupFit(levels, _as_json(document), _as_json(aside))
