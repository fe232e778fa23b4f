"""One fit for each group of rows."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.batch.fits import GroupFit, error_text
from chalkfit.batch.parcels import ModelText
from chalkfit.batch.resuming import Batch
from chalkfit.batch.running import Failure
from chalkfit.batch.splitting import Grouping, group_name
from chalkfit.binding import BoundModel, bind
from chalkfit.errors import ChalkfitError, DataError
from chalkfit.fitting import fit_model
from chalkfit.inference.grids.automatic import require_few_parameters
from chalkfit.inference.sources.hidden import integrated
from chalkfit.inference.sources.model import infer_model
from chalkfit.language import Model
from chalkfit.posterior import ModelPosterior
from chalkfit.settings import Method, Settings
from chalkfit.tables import Table
from chalkfit.tables.excerpts import excerpt
from chalkfit.tables.repeats import repeating_columns

Item = TypeVar("Item")

# So many rows, from groups all over the table, tell a column of labels from one of measurements.
_ROWS_TO_TELL_LABELS = 10_000


@dataclass(frozen=True)
class Recipe:
    """All that decides a fit, besides its rows."""

    model: ModelText
    settings: Settings
    notes: tuple[str, ...] = ()

    def __call__(self, table: Table) -> str:
        result = fit_model(bind(self.model.parsed(), table), self.settings, self.notes)
        return json.dumps(result.to_dict(), separators=(",", ":"), allow_nan=False)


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
    return {
        group_name(levels): GroupFit(levels, outcome if isinstance(outcome, str) else error_text(outcome.message))
        for levels, outcome in zip(groups.rows, outcomes, strict=True)
    }
