"""`chalkfit.fit` with `by`."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace

from chalkfit.api.data import DataOptions, read_for_fitting
from chalkfit.api.inputs import DataLike
from chalkfit.api.outputs import PathLike, check_folder, journal_path
from chalkfit.api.shown import shown
from chalkfit.batch.fits import FitsResult
from chalkfit.batch.groups import Recipe, by_name, first_suitable, fit_each
from chalkfit.batch.origin import RunOrigin
from chalkfit.batch.parcels import ModelText
from chalkfit.batch.resuming import Batch
from chalkfit.batch.splitting import notes_on_files, split
from chalkfit.display.groups import render_groups
from chalkfit.language import Model
from chalkfit.report.contents import GROUPS
from chalkfit.settings import FEWEST_DRAWS, Settings


def fit_groups(
    model: Model,
    data: DataLike,
    by: str | Sequence[str],
    options: DataOptions,
    settings: Settings,
    out: PathLike | None,
    pdf: bool,
    executor: Executor | None,
    scheduler: str | None,
) -> FitsResult:
    """Fits each level of the column `by` separately. `fit` has checked the model and the settings."""
    batch = Batch(journal_path(out, GROUPS), executor, scheduler)
    check_folder(out, GROUPS, pdf)
    table, notes = read_for_fitting(model, data, options, [by] if isinstance(by, str) else [])
    settings = replace(settings, mass=float(settings.mass), draws=settings.draws or FEWEST_DRAWS)
    recipe = Recipe(ModelText.of(model), settings, tuple(notes))
    groups = split(table, by, model)
    first_suitable(model, settings.method, groups.rows.values(), table.take)

    outcomes = fit_each(recipe, table, groups, batch)
    remarks = (*table.told, *groups.notes, *notes_on_files(table, groups, model))
    origin = RunOrigin(recipe.model, table, groups, settings, options.record(data))
    fits = FitsResult(groups.by, by_name(groups, outcomes), settings.mass, groups.unassigned, remarks, origin)
    if out is not None:
        from chalkfit.report.of_groups import write_groups

        write_groups(fits, out, pdf)
    batch.tidy(outcomes)
    return shown(fits, render_groups)
