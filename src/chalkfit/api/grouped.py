"""`chalkfit.fit` with `by`."""

import os
import sys
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from chalkfit.api.inputs import DataLike, Markers, ModelLike, check_level, check_seed, read_data, read_model
from chalkfit.batch.fits import GroupResults
from chalkfit.batch.groups import Recipe, fit_each, require_a_fittable_group
from chalkfit.batch.journal import Journal
from chalkfit.batch.parcels import ModelText
from chalkfit.batch.splitting import split
from chalkfit.batch.workers import check_workers, using
from chalkfit.defaults import LEVEL, SEED, Method
from chalkfit.errors import OptionError, listing
from chalkfit.language import require_fittable
from chalkfit.posterior import select_rows
from chalkfit.posterior.columns import Columns
from chalkfit.posterior.selection import unmatched_text


@dataclass(frozen=True, repr=False, eq=False)
class Fits(GroupResults):
    """Maps each group's name to its estimates and checks. Printing it gives the terminal's table."""

    def __repr__(self) -> str:
        from chalkfit.display.groups import render_groups
        from chalkfit.display.text import as_text

        return as_text(render_groups(self))


def fit_groups(
    model: ModelLike,
    data: DataLike,
    *,
    by: str | Sequence[str],
    method: Method = "auto",
    where: str | None = None,
    missing: Markers = (),
    sheet: str | None = None,
    level: float = LEVEL,
    seed: int = SEED,
    out: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
) -> Fits:
    """Fit each level of the column `by` separately: on all cores, on `executor`, or on the Dask `scheduler`.

    With `out`, the results are written to that folder, and a run that was interrupted goes on where it stopped.
    A group that fails raises nothing: look at `Fits.status`.
    """
    if method not in get_args(Method):
        raise OptionError(f"--method is {listing(get_args(Method), last='or')}, not {method!r}.")
    check_level(level)
    check_seed(seed)
    check_workers(executor, scheduler)
    parsed = read_model(model)
    require_fittable(parsed)
    whole = read_data(data, missing, sheet)
    recipe = Recipe(ModelText.of(parsed), method, float(level), int(seed), tuple(unmatched_text(parsed, whole)))
    table = select_rows(whole, where, parsed)
    for name in parsed.columns:
        Columns(parsed, table)[name]
    groups = split(table, by, parsed)
    require_a_fittable_group(parsed, method, table, groups)

    with using(executor, scheduler) as workers:
        journal = None if out is None else Journal(Path(out).expanduser())
        try:
            found, had_crashes = fit_each(recipe, table, groups, workers, journal)
        except KeyboardInterrupt:
            print(_how_to_go_on(journal), file=sys.stderr)
            raise
    fits = Fits(groups.by, found, recipe.level, groups.unassigned, tuple(groups.notes))
    if journal:
        from chalkfit.report import write_results

        write_results(journal.path.parent, fits.files())
        if not had_crashes:
            journal.discard()
    return fits


def _how_to_go_on(journal: Journal | None) -> str:
    if journal:
        return f"The finished groups are kept in {journal.path.parent}. Run the same command again to go on."
    return "Nothing was kept. With --out FOLDER, a run that is interrupted goes on where it stopped."
