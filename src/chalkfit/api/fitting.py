"""`chalkfit.fit`. The later stages are imported only once the model has parsed, so that a slip is reported at once."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, cast, get_args, overload

from chalkfit import limits
from chalkfit.api.inputs import DataLike, Markers, ModelLike, check_level, check_seed, read_model
from chalkfit.api.outputs import PathLike, check_fit_folder
from chalkfit.errors import OptionError, listing
from chalkfit.language import Model, require_fittable
from chalkfit.settings import LEVEL, SEED, Method, Settings

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from numpy.typing import ArrayLike

    from chalkfit.api.fit_result import Fit
    from chalkfit.api.grouped import Fits
    from chalkfit.results import Result, Selection

# chalkfit's language has braces only in comments and quoted text.
_STAN_BLOCK = re.compile(r'^[^#"\n]*\b(?:parameters|model)\s*\{', re.MULTILINE)


@overload
def fit(
    model: ModelLike,
    data: DataLike = None,
    *,
    method: Method = ...,
    where: str | None = ...,
    by: None = ...,
    missing: Markers = ...,
    sheet: str | None = ...,
    level: float = ...,
    seed: int = ...,
    draws: int | None = ...,
    axes: Mapping[str, ArrayLike] | None = ...,
    out: PathLike | None = ...,
    pdf: bool = ...,
) -> Fit: ...


@overload
def fit(
    model: ModelLike,
    data: DataLike,
    *,
    method: Method = ...,
    where: str | None = ...,
    by: str,
    missing: Markers = ...,
    sheet: str | None = ...,
    level: float = ...,
    seed: int = ...,
    draws: int | None = ...,
    out: PathLike | None = ...,
    executor: Executor | None = ...,
    scheduler: str | None = ...,
) -> Fits: ...


def fit(
    model: ModelLike,
    data: DataLike = None,
    *,
    method: Method = "auto",
    where: str | None = None,
    by: str | None = None,
    missing: Markers = (),
    sheet: str | None = None,
    level: float = LEVEL,
    seed: int = SEED,
    draws: int | None = None,
    axes: Mapping[str, ArrayLike] | None = None,
    out: PathLike | None = None,
    pdf: bool = False,
    executor: Executor | None = None,
    scheduler: str | None = None,
) -> Fit | Fits:
    """Estimate a model's parameters from data. The model is in chalkfit's language, or is a Stan program.

    `where` selects rows, `missing` names further text that marks a missing cell, and `level` is the mass of the
    intervals. `draws` is the least that a sampler makes. `axes` gives the values of each parameter for the method
    "grid", which otherwise chooses its own.
    `out` is a folder for the report, the figures (with `pdf`, as PDF too) and the saved fit.

    `by` names a column whose groups are fitted separately: on all cores, on `executor`, or on the Dask `scheduler`.

    Wrong input raises a `ChalkfitError`. A failed check does not: look at `Fit.status`.
    """
    method = checked_method(method, axes)
    check_level(level)
    check_seed(seed)
    _check_draws(draws, method)
    settings = Settings(method, level, int(seed), axes, draws)
    if by is None and (executor is not None or scheduler is not None):
        raise OptionError("A scheduler or an executor runs the groups of --by. Add --by COLUMN, or leave it out.")
    if by is not None and (axes is not None or pdf):
        raise OptionError(f"--by does not take {'--pdf' if pdf else 'axes'}. Fit one group, chosen with --where.")
    ending = Path(model).suffix.lower() if isinstance(model, str | os.PathLike) and "\n" not in str(model) else ""
    if ending == ".chalkfit":
        raise OptionError(f"{model} is a saved fit, not a model. Give it to predict or compare, or to chalkfit.load.")
    is_stan_text = isinstance(model, str) and bool(_STAN_BLOCK.search(model))
    if is_stan_text or ending == ".stan":
        from chalkfit.api.stan_programs import fit_program

        if by is not None:
            raise OptionError("--by is for models in chalkfit's language. Fit each group with --where.")
        check_fit_folder(out, pdf)
        selection = _selection(where, missing, sheet)
        program = cast(PathLike, model)
        return delivered(fit_program(program, is_stan_text, data, selection, settings), out, pdf)

    parsed = read_model(model)
    require_fittable(parsed)
    if data is None:
        raise OptionError("The data are missing. Give them after the model, as in: chalkfit fit MODEL DATA")
    if by is not None:
        from chalkfit.api.grouped import fit_groups

        return fit_groups(
            parsed,
            data,
            by=by,
            method=method,
            where=where,
            missing=missing,
            sheet=sheet,
            level=level,
            seed=seed,
            draws=draws,
            out=out,
            executor=executor,
            scheduler=scheduler,
        )

    check_fit_folder(out, pdf)
    selection = _selection(where, missing, sheet)
    return delivered(_fit_model(parsed, data, selection, settings), out, pdf)


def checked_method(method: Method, axes: Mapping[str, ArrayLike] | None) -> Method:
    if method not in get_args(Method):
        raise OptionError(f"--method is {listing(get_args(Method), last='or')}, not {method!r}.")
    if axes is not None and method not in ("auto", "grid"):
        raise OptionError(f'axes are for method="grid", not "{method}". Leave one of them out.')
    return method if axes is None else "grid"


def _check_draws(draws: int | None, method: Method) -> None:
    if draws is not None and method not in ("auto", "mcmc"):
        raise OptionError(f"--draws is for sampling, not for --method {method}. Leave one of them out.")
    if draws is not None and not (isinstance(draws, int) and 0 < draws <= limits.DRAWS):
        raise OptionError(f"--draws is a whole number up to the limit of {limits.DRAWS:,}, not {draws!r}.")


def delivered(result: Result, out: PathLike | None, pdf: bool) -> Fit:
    from chalkfit.api.fit_result import Fit

    fitted = Fit.of(result)
    if out is not None:
        from chalkfit.report import write_fit

        write_fit(fitted, out, pdf=pdf)
    return fitted


def _selection(where: str | None, missing: Markers, sheet: str | None) -> Selection:
    from chalkfit.results import Selection

    return Selection(where, (missing,) if isinstance(missing, str) else tuple(map(str, missing)), sheet)


def _fit_model(
    model: Model,
    data: DataLike,
    selection: Selection,
    settings: Settings,
) -> Result:
    from chalkfit.api.data import read_for_fitting
    from chalkfit.binding import bind
    from chalkfit.fitting import fit_model

    table, notes = read_for_fitting(model, data, selection.where, selection.missing, selection.sheet)
    return fit_model(bind(model, table), settings, notes, selection)
