"""One fit for each group of rows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from chalkfit.batch.fits import GroupFit, error_text
from chalkfit.batch.parcels import ModelText, excerpt
from chalkfit.batch.resuming import Batch
from chalkfit.batch.running import Failure
from chalkfit.batch.splitting import Split, group_name
from chalkfit.defaults import Method
from chalkfit.errors import ChalkfitError, DataError
from chalkfit.inference.auto_grid import require_few_parameters
from chalkfit.inference.run import infer
from chalkfit.language import Model
from chalkfit.posterior import ModelPosterior, bind
from chalkfit.results import assemble
from chalkfit.tables import Table


@dataclass(frozen=True)
class Recipe:
    """All that decides a fit, besides its rows."""

    model: ModelText
    method: Method
    level: float
    seed: int
    notes: tuple[str, ...] = ()

    def __call__(self, table: Table) -> str:
        posterior = ModelPosterior.of(bind(self.model.parsed(), table))
        result = assemble(infer(posterior, self.method, self.level, self.seed), self.seed, self.notes)
        return json.dumps(result.to_dict(), separators=(",", ":"), allow_nan=False)


def require_suitable(model: Model, method: Method, table: Table) -> None:
    """Raises what a fit would raise before its real work."""
    posterior = ModelPosterior.of(bind(model, table))
    if method == "grid":
        require_few_parameters(posterior)
    elif method == "exact":
        infer(posterior, method, 0.95, 0)


def require_a_fittable_group(model: Model, method: Method, table: Table, groups: Split) -> None:
    """A fault that every group has is one of the model or the file, to be reported once."""
    faults: list[ChalkfitError] = []
    for rows in groups.rows.values():
        try:
            return require_suitable(model, method, table.take(rows))
        except ChalkfitError as error:
            faults = faults or [error]
    raise faults[0]


def fit_each(recipe: Recipe, table: Table, groups: Split, batch: Batch) -> list[str | Failure]:
    headers = [column.header for column in recipe.model.parsed().columns.values()]
    jobs = ((recipe, excerpt(table.take(rows), headers)) for rows in groups.rows.values())
    outcomes = batch.run(jobs, len(groups.rows), "groups")
    if isinstance(first := outcomes[0], Failure) and all(isinstance(o, Failure) and o.is_bad_input for o in outcomes):
        batch.tidy(outcomes)
        raise DataError(first.message)
    return outcomes


def by_name(groups: Split, outcomes: Sequence[str | Failure]) -> dict[str, GroupFit]:
    return {
        group_name(levels): GroupFit(levels, outcome if isinstance(outcome, str) else error_text(outcome.message))
        for levels, outcome in zip(groups.rows, outcomes, strict=True)
    }
