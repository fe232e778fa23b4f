"""`chalkfit.compare`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from chalkfit.api.data import read_selection
from chalkfit.api.fitting import fit
from chalkfit.api.inputs import DataLike, Markers, check_seed, is_model_text
from chalkfit.api.outputs import PathLike, check_folder
from chalkfit.api.predicting import FitLike, read_fit_or_model
from chalkfit.api.shown import Shown
from chalkfit.binding import bind
from chalkfit.comparison.ranking import compare_fits
from chalkfit.comparison.result import ComparisonResult
from chalkfit.comparison.rules import require_comparable
from chalkfit.errors import OptionError, listing
from chalkfit.language import Model, require_fittable
from chalkfit.prediction.curves import sampled_model
from chalkfit.report.contents import COMPARISON
from chalkfit.results import Result
from chalkfit.settings import SEED

if TYPE_CHECKING:
    from rich.console import RenderableType


@dataclass(frozen=True, repr=False)
class Comparison(Shown, ComparisonResult):
    """Printing it gives the terminal's table."""

    def __rich__(self) -> "RenderableType":
        from chalkfit.display.comparison import render_comparison

        return render_comparison(self)


def compare(
    models: Sequence[FitLike] | Mapping[str, FitLike],
    data: DataLike = None,
    *,
    where: str | None = None,
    missing: Markers = (),
    sheet: str | None = None,
    seed: int = SEED,
    out: PathLike | None = None,
    pdf: bool = False,
) -> Comparison:
    """Find which model best predicts rows that it has not seen, and whether the data can tell.

    `models` holds models, which are fitted to `data`, or fits or the paths of saved fits, which are used as they are.
    They are named by their files' stems, or by the keys of a dict. `out` is a folder for a report.
    """
    check_seed(seed)
    check_folder(out, COMPARISON, pdf)
    named = _read(models)
    unfitted = {name: item for name, item in named.items() if isinstance(item, Model)}
    bounds = {name: sampled_model(item, name) for name, item in named.items() if isinstance(item, Result)}
    if unfitted:
        if data is None:
            raise OptionError(f"{listing(unfitted)} must be fitted first. Give the data, with --data FILE.")
        for model in unfitted.values():
            require_fittable(model)
        # One selection for all, which may use any model's name for a column.
        first = next(iter(unfitted.values()))
        columns = {name: column for model in reversed(unfitted.values()) for name, column in model.columns.items()}
        selected = read_selection(data, where, missing, sheet, replace(first, columns=columns))
        bounds |= {name: bind(model, selected) for name, model in unfitted.items()}
    elif data is not None or where is not None or missing or sheet is not None:
        raise OptionError("Fits hold their own data. Leave out the data and its options, or give the models instead.")
    # Before the fits, which take far longer.
    require_comparable({name: bounds[name] for name in named})

    fits = {name: item if isinstance(item, Result) else fit(item, selected, seed=seed) for name, item in named.items()}
    comparison = Comparison(**vars(compare_fits(fits)))
    if out is not None:
        from chalkfit.report import write_comparison

        write_comparison(comparison, out, pdf=pdf)
    return comparison


def _read(models: Sequence[FitLike] | Mapping[str, FitLike]) -> dict[str, Result | Model]:
    if isinstance(models, str | os.PathLike | Model | Result) or len(models) < 2:
        raise OptionError("A comparison takes two models or more, as in: chalkfit compare a.model b.model --data DATA")
    if isinstance(models, Mapping):
        return {str(name): read_fit_or_model(item) for name, item in models.items()}
    named: dict[str, Result | Model] = {}
    for number, given in enumerate(models, 1):
        item = read_fit_or_model(given)
        name = _stem(given, item) or f"model {number}"
        if name in named:
            raise OptionError(
                f"Two of the models are called {name}, after their files. Rename one or, in Python, pass a dict."
            )
        named[name] = item
    return named


def _stem(given: FitLike, item: Result | Model) -> str | None:
    if isinstance(given, os.PathLike) or (isinstance(given, str) and not is_model_text(given)):
        from chalkfit.storage import FILE_NAME

        # Every folder of results holds a saved fit of the same name.
        path = Path(os.path.abspath(given))
        return path.parent.name if path.name == FILE_NAME else path.name if path.is_dir() else path.stem
    model = item if isinstance(item, Model) else item.bound and item.bound.model
    path = Path(model.source.name if model else "")
    return path.stem if path.suffix else None
