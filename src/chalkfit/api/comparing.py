"""`chalkfit.compare`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from chalkfit.api.data import DataOptions, read_selection
from chalkfit.api.fitting import fit
from chalkfit.api.inputs import DataLike, Markers, check_seed, is_path
from chalkfit.api.loading import FitLike, read_fit_or_model
from chalkfit.api.outputs import PathLike, check_folder
from chalkfit.api.shown import shown
from chalkfit.binding import bind
from chalkfit.comparison.folds import choose_folds
from chalkfit.comparison.ownership import find_owners
from chalkfit.comparison.ranking import compare_fits
from chalkfit.comparison.result import ComparisonResult
from chalkfit.comparison.rules import require_comparable
from chalkfit.display.comparison import render_comparison
from chalkfit.errors import OptionError, listing
from chalkfit.language import Model, require_fittable
from chalkfit.prediction.curves import sampled_model
from chalkfit.report.contents import COMPARISON
from chalkfit.results import Result
from chalkfit.settings import SEED

# For each model, when levels are left out. Few levels need them most, and this many cover those.
_REFITS = 20

_USAGE = "compare MODEL MODEL --data DATA"


def compare(
    models: Sequence[FitLike] | Mapping[str, FitLike],
    data: DataLike = None,
    *,
    leave_out: str | None = None,
    refits: int | None = None,
    where: str | None = None,
    missing: Markers = (),
    sheet: str | None = None,
    range: str | None = None,
    transpose: bool = False,
    join: DataLike = None,
    seed: int = SEED,
    out: PathLike | None = None,
    pdf: bool = False,
) -> ComparisonResult:
    """Find which model best predicts rows or levels that it has not seen, and whether the data can tell.

    Args:
        models: Two or more models, fits or paths of saved fits. They are named after their files,
            or by the keys of a dict. Fits are used as they are.
        data: The table to which the models are fitted, as for `fit`. Leave it out if all are fits.
        leave_out: A column, by its header or by a model's name for it, whose levels are left out one
            at a time; or several, as in "plate,well". By default single measurements are, or whole
            rows if a model has a parameter for each row.
        refits: How many levels or whole rows each model may be fitted again without, where
            reweighting is unreliable. By default 20 with `leave_out`, and otherwise none.
        where: A condition that the rows must meet to be used, such as "dose > 0".
        missing: Further text that marks a missing cell: one marker, or a list of them.
        sheet: The name of the sheet to read from a workbook, or of the table in a Prism file.
        range: Where the table is, such as "B25:CU386". By default it is found by its headers.
        transpose: Whether the table's headers run down its first column.
        join: A table whose columns are added to the rows that match, such as a plate's map; or a
            list of them.
        seed: A whole number, zero or more. The same seed gives the same numbers.
        out: A folder for a report with figures.
        pdf: Whether to write the figures as PDF too, besides SVG and PNG.

    Returns:
        The scores of the `models`, best first, with a `status` and a `verdict`. It prints as a
        table.

    Raises:
        ChalkfitError: A model, the data or an option is wrong, the models cannot be compared, or
            one cannot be fitted.
    """
    check_seed(seed)
    _check_leaving_out(leave_out, refits)
    check_folder(out, COMPARISON, pdf)
    options = DataOptions(where, missing, sheet, range, transpose, join)
    named = _read(models)
    unfitted = {name: item for name, item in named.items() if isinstance(item, Model)}
    bounds = {name: sampled_model(item, name) for name, item in named.items() if isinstance(item, Result)}
    if unfitted:
        if data is None:
            raise OptionError(f"{listing(unfitted)} must be fitted first. Give the data, with --data FILE.")
        for model in unfitted.values():
            require_fittable(model)
        in_order = _with_most_doses_first(unfitted) if where else list(unfitted.values())
        selected = read_selection(data, options, _with_all_columns(in_order))
        bounds |= {name: bind(model, selected) for name, model in unfitted.items()}
    elif data is not None or options.given:
        raise OptionError("Fits hold their own data. Leave out the data and its options, or give the models instead.")
    # All this is checked before the fits, which take far longer.
    bounds = {name: bounds[name] for name in named}
    require_comparable(bounds)
    folds = choose_folds(bounds, leave_out)
    if folds:
        for name, bound in bounds.items():
            find_owners(name, bound, folds)
    elif refits:
        raise OptionError("--refits is for when levels or whole rows are left out. Add --leave-out COLUMN, or row.")
    if refits is None:
        refits = 0 if leave_out is None else _REFITS

    fits = {name: item if isinstance(item, Result) else fit(item, selected, seed=seed) for name, item in named.items()}
    # A table does not tell by which options it was read, and the report states them.
    fits |= {name: replace(fits[name], selection=options.record(data)) for name in unfitted}
    compared = compare_fits(fits, folds, refits, seed)
    told = dict.fromkeys(fitted.read for fitted in fits.values() if fitted.read)
    comparison = shown(replace(compared, notes=(*compared.notes, *told)), render_comparison)
    if out is not None:
        from chalkfit.report import write_comparison

        write_comparison(comparison, out, pdf=pdf)
    return comparison


def _check_leaving_out(leave_out: str | None, refits: int | None) -> None:
    if leave_out is not None and not (isinstance(leave_out, str) and leave_out.strip()):
        raise OptionError(f'--leave-out is the name of a column, such as "litter" or "plate,well", not {leave_out!r}.')
    if refits is not None and (not hasattr(refits, "__index__") or refits < 0):
        raise OptionError(f"--refits is a whole number, zero or more, not {refits!r}.")


def _read(models: Sequence[FitLike] | Mapping[str, FitLike]) -> dict[str, Result | Model]:
    if isinstance(models, str | os.PathLike | Model | Result) or len(models) < 2:
        raise OptionError("A comparison takes two models or more, as in: chalkfit compare a.model b.model --data DATA")
    if isinstance(models, Mapping):
        return {str(name): read_fit_or_model(item, _USAGE) for name, item in models.items()}
    named: dict[str, Result | Model] = {}
    for number, given in enumerate(models, 1):
        item = read_fit_or_model(given, _USAGE)
        name = _stem(given, item) or f"model {number}"
        if name in named:
            raise OptionError(
                f"Two of the models are called {name}, after their files. Rename one or, in Python, pass a dict."
            )
        named[name] = item
    return named


def _with_most_doses_first(models: Mapping[str, Model]) -> list[Model]:
    """Choosing rows keeps the doses that the first model takes from the table, so those must be all of them."""

    def doses(model: Model) -> set[tuple[str, ...]]:
        names = ((*model.columns_in(*table.cells), *table.within) for table in model.dose_tables)
        return {tuple(sorted(model.columns[name].header for name in own)) for own in names}

    first, *others = sorted(models, key=lambda name: -len(doses(models[name])))
    for name in others:
        if not doses(models[name]) <= doses(models[first]):
            raise OptionError(
                f"--where: {first} and {name} take their doses from different columns, so one could lose some. "
                "Fit each with this --where and --out FOLDER, and compare the folders."
            )
    return [models[name] for name in (first, *others)]


def _with_all_columns(models: Sequence[Model]) -> Model:
    """The rows are chosen once for all the models, so `where` may use any one's name for a column."""
    first = models[0]
    stacks = [{column.stack for column in model.columns.values() if column.stack} for model in models]
    for model, own in zip(models, stacks, strict=True):
        if own != stacks[0]:
            raise OptionError(
                f"{first.source.name} and {model.source.name} stack different columns, so they would not be scored on "
                "the same rows. Give both the same columns(...)."
            )
    # A name that two models give to different columns is the first one's, and the other is kept for its header.
    columns = dict(first.columns)
    for model in models[1:]:
        for column in model.columns.values():
            if all(known.header != column.header for known in columns.values()) or column.name not in columns:
                key = column.name if column.name not in columns else f"{column.name} {len(columns)}"
                columns[key] = replace(column, name=key, lent_by=model.source)
    return replace(first, columns=columns)


def _stem(given: FitLike, item: Result | Model) -> str | None:
    """A name after the file that it came from, if it came from one."""
    if is_path(given):
        from chalkfit.storage import FILE_NAME

        path = Path(os.path.abspath(given))
        if path.name == FILE_NAME:  # Every folder of results holds a saved fit of this name.
            return path.parent.name
        return path.name if path.is_dir() else path.stem
    model = item if isinstance(item, Model) else item.bound and item.bound.model
    path = Path(model.source.name if model else "")
    return path.stem if path.suffix else None
