"""`chalkfit.fit` with `by`."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TYPE_CHECKING

from chalkfit.api.data import read_for_fitting
from chalkfit.api.fitting import checked_method
from chalkfit.api.inputs import DataLike, Markers, ModelLike, check_level, check_seed, read_model
from chalkfit.api.outputs import PathLike, check_folder, journal_path
from chalkfit.api.shown import Shown
from chalkfit.batch.fits import FitsResult
from chalkfit.batch.groups import Recipe, by_name, first_suitable, fit_each
from chalkfit.batch.parcels import ModelText
from chalkfit.batch.resuming import Batch
from chalkfit.batch.splitting import split
from chalkfit.binding.columns import Columns
from chalkfit.language import require_fittable
from chalkfit.report.contents import GROUPS
from chalkfit.report.folder import write_results
from chalkfit.settings import FEWEST_DRAWS, LEVEL, SEED, Method, Settings

if TYPE_CHECKING:
    from rich.console import RenderableType


@dataclass(frozen=True, repr=False, eq=False)
class Fits(Shown, FitsResult):
    """Maps each group's name to its estimates and checks. Printing it gives the terminal's table."""

    def __rich__(self) -> "RenderableType":
        from chalkfit.display.groups import render_groups

        return render_groups(self)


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
    draws: int | None = None,
    out: PathLike | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
) -> Fits:
    """Fit each level of the column `by` separately: on all cores, on `executor`, or on the Dask `scheduler`.

    With `out`, the results are written to that folder, and a run that was interrupted goes on where it stopped.
    A group that fails raises nothing: look at `Fits.status`.
    """
    checked_method(method, None)
    check_level(level)
    check_seed(seed)
    batch = Batch(journal_path(out, GROUPS), executor, scheduler)
    check_folder(out, GROUPS)
    parsed = read_model(model)
    require_fittable(parsed)
    table, notes = read_for_fitting(parsed, data, where, missing, sheet)
    settings = Settings(method, float(level), int(seed), draws=draws or FEWEST_DRAWS)
    recipe = Recipe(ModelText.of(parsed), settings, tuple(notes))
    for name in parsed.columns:
        Columns(parsed, table)[name]
    groups = split(table, by, parsed)
    first_suitable(parsed, method, groups.rows.values(), table.take)

    outcomes = fit_each(recipe, table, groups, batch)
    fits = Fits(groups.by, by_name(groups, outcomes), settings.level, groups.unassigned, tuple(groups.notes))
    if out is not None:
        write_results(out, GROUPS, fits.files())
    batch.tidy(outcomes)
    return fits
