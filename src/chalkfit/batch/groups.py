"""One fit for each group of rows."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from chalkfit import progress
from chalkfit.batch.fits import GroupFit, error_text
from chalkfit.batch.journal import Journal
from chalkfit.batch.parcels import ModelText, excerpt, fingerprint
from chalkfit.batch.running import Failure, run_tasks
from chalkfit.batch.splitting import Split, group_name
from chalkfit.batch.workers import Workers
from chalkfit.defaults import Method
from chalkfit.errors import ChalkfitError, DataError
from chalkfit.inference.auto_grid import require_few_parameters
from chalkfit.inference.run import infer
from chalkfit.language import Model
from chalkfit.posterior import ModelPosterior, bind
from chalkfit.results import Result, assemble
from chalkfit.tables import Table
from chalkfit.version import __version__


@dataclass(frozen=True)
class Recipe:
    """All that decides a fit, besides its rows."""

    model: ModelText
    method: Method
    level: float
    seed: int
    notes: tuple[str, ...] = ()

    def fit(self, table: Table) -> Result:
        posterior = ModelPosterior.of(bind(self.model.parsed(), table))
        return assemble(infer(posterior, self.method, self.level, self.seed), self.seed, self.notes)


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


def fit_each(
    recipe: Recipe, table: Table, groups: Split, workers: Workers, journal: Journal | None
) -> tuple[dict[str, GroupFit], bool]:
    """The fits, and whether running again could give more of them."""
    headers = [column.header for column in recipe.model.parsed().columns.values()]
    texts: dict[tuple[str, ...], str] = {}
    failures: dict[tuple[str, ...], Failure] = {}

    def report() -> None:
        done, total = len(texts) + len(failures), len(groups.rows)
        progress.report(f"Fitted {done:,} of {total:,} groups", done / total)

    def tasks() -> Iterator[tuple[tuple[tuple[str, ...], str], Callable[[], str]]]:
        for levels, rows in groups.rows.items():
            own = excerpt(table.take(rows), headers)
            key = fingerprint(own, recipe, __version__) if journal else ""
            if journal and (earlier := journal.recall(key)):
                texts[levels] = earlier
                report()
            else:
                yield (levels, key), partial(_fit_group, recipe, own)

    report()
    with closing(run_tasks(tasks(), workers)) as outcomes:
        for (levels, key), outcome in outcomes:
            if isinstance(outcome, Failure):
                failures[levels] = outcome
            else:
                texts[levels] = outcome
                if journal:
                    journal.record(key, outcome)
            report()
    if not texts and all(failure.is_bad_input for failure in failures.values()):
        raise DataError(failures[next(iter(groups.rows))].message)
    fits = {
        group_name(levels): GroupFit(levels, texts.get(levels) or error_text(failures[levels].message))
        for levels in groups.rows
    }
    return fits, any(failure.is_crash for failure in failures.values())


def _fit_group(recipe: Recipe, table: Table) -> str:
    return json.dumps(recipe.fit(table).to_dict(), separators=(",", ":"), allow_nan=False)
