"""`chalkfit.fit`. The later stages are imported only once the model has parsed, so that a slip is reported at once."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, cast, overload

from chalkfit import capacity
from chalkfit.api.data import DataOptions, read_for_fitting
from chalkfit.api.inputs import DataLike, Markers, ModelLike, check_level, check_seed, checked_method, read_model
from chalkfit.api.outputs import PathLike, check_fit_folder, check_states
from chalkfit.binding import bind
from chalkfit.errors import OptionError
from chalkfit.language import Model, require_fittable
from chalkfit.settings import LEVEL, SEED, Method, Settings

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from numpy.typing import ArrayLike

    from chalkfit.api.fit_result import Fit
    from chalkfit.batch.fits import FitsResult
    from chalkfit.figures.over_time import WantedStates
    from chalkfit.results import Result

# A block tells a Stan program from chalkfit's language, which has braces only in comments and quoted text.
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
    range: str | None = ...,
    transpose: bool = ...,
    join: DataLike = ...,
    level: float = ...,
    seed: int = ...,
    draws: int | None = ...,
    axes: Mapping[str, ArrayLike] | None = ...,
    out: PathLike | None = ...,
    pdf: bool = ...,
    states: WantedStates = ...,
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
    range: str | None = ...,
    transpose: bool = ...,
    join: DataLike = ...,
    level: float = ...,
    seed: int = ...,
    draws: int | None = ...,
    out: PathLike | None = ...,
    pdf: bool = ...,
    executor: Executor | None = ...,
    scheduler: str | None = ...,
) -> FitsResult: ...


def fit(
    model: ModelLike,
    data: DataLike = None,
    *,
    method: Method = "auto",
    where: str | None = None,
    by: str | None = None,
    missing: Markers = (),
    sheet: str | None = None,
    range: str | None = None,
    transpose: bool = False,
    join: DataLike = None,
    level: float = LEVEL,
    seed: int = SEED,
    draws: int | None = None,
    axes: Mapping[str, ArrayLike] | None = None,
    out: PathLike | None = None,
    pdf: bool = False,
    states: WantedStates = False,
    executor: Executor | None = None,
    scheduler: str | None = None,
) -> Fit | FitsResult:
    """Estimate a model's parameters from data.

    Args:
        model: A model in chalkfit's language or a Stan program, as text or as the path of its file;
            or what `read_model` returned.
        data: The path of a text file, a workbook or a Prism file; a pandas or Polars frame; or a
            dict of columns. A list of them is stacked, and the column `file` tells them apart.
            For a Stan program, also the path of a JSON file or a dict of its variables.
        method: "auto" takes a closed form if there is one, and otherwise samples. "map" finds only
            the mode and its Gaussian errors. "mcmc" samples, "grid" integrates on a grid, and
            "exact" insists on a closed form.
        where: A condition that the rows must meet to be used, such as "dose > 0".
        by: A column whose groups are each fitted separately, or several, as in "plate,well".
        missing: Further text that marks a missing cell: one marker, or a list of them.
        sheet: The name of the sheet to read from a workbook, or of the table in a Prism file.
        range: Where the table is, such as "B25:CU386". By default it is found by its headers.
        transpose: Whether the table's headers run down its first column.
        join: A table whose columns are added to the rows that match, such as a plate's map; or a
            list of them.
        level: The probability that the intervals hold, between 0 and 1.
        seed: A whole number, zero or more. The same seed gives the same numbers.
        draws: The least number of draws that a sampler makes. More give steadier digits.
        axes: For the method "grid", which they imply, the values of each parameter by name. Without
            them, it chooses its own.
        out: A folder for the report, the figures and the saved fit. With `by` it gets one report
            on all groups, and a run that was interrupted goes on where it stopped.
        pdf: Whether to write the figures as PDF too, besides SVG and PNG.
        states: With `out`, whether to draw the model's states over time too. Or the names of those
            to draw, which may include definitions that use states.
        executor: With `by`, a `concurrent.futures.Executor` to use in place of this computer's
            cores.
        scheduler: With `by`, the address of a Dask scheduler to use in their place.

    Returns:
        A `Fit` or, with `by`, a mapping from each group's name to its estimates and checks. Either
        prints as a table. A failed check raises nothing: look at its `status`.

    Raises:
        ModelError: The model is wrong.
        DataError: The data cannot be read, or do not suit the model.
        OptionError: An option is wrong, or `out` cannot be written.
        FitError: The input is valid, but nothing could be computed.
    """
    method = checked_method(method, axes)
    check_level(level)
    check_seed(seed)
    _check_draws(draws, method)
    settings = Settings(method, level, int(seed), axes, draws)
    if by is None and (executor is not None or scheduler is not None):
        raise OptionError("A scheduler or an executor runs the groups of --by. Add --by COLUMN, or leave it out.")
    if by is not None and axes is not None:
        raise OptionError("--by does not take axes. Fit one group, chosen with --where.")
    if by is not None and states is not False:
        raise OptionError("--by draws no states. Fit one group, chosen with --where.")
    options = DataOptions(where, missing, sheet, range, transpose, join)
    ending = _ending(model)
    if ending == ".chalkfit":
        raise OptionError(f"{model} is a saved fit, not a model. Give it to predict or compare, or to chalkfit.load.")
    is_stan_text = isinstance(model, str) and bool(_STAN_BLOCK.search(model))
    if is_stan_text or ending == ".stan":
        from chalkfit.api.stan_programs import fit_program

        if by is not None:
            raise OptionError("--by is for models in chalkfit's language. Fit each group with --where.")
        check_states(states, out, None)
        check_fit_folder(out, pdf)
        program = cast(PathLike, model)
        return delivered(fit_program(program, is_stan_text, data, options, settings), out, pdf)

    parsed = read_model(model)
    require_fittable(parsed)
    if data is None:
        raise OptionError("The data are missing. Give them after the model, as in: chalkfit fit MODEL DATA")
    if by is not None:
        from chalkfit.api.grouped import fit_groups

        return fit_groups(parsed, data, by, options, settings, out, pdf, executor, scheduler)

    check_states(states, out, parsed)
    check_fit_folder(out, pdf)
    return delivered(_fit_model(parsed, data, options, settings), out, pdf, states)


def _ending(model: ModelLike) -> str:
    """Of the model's file, if it may name one."""
    if isinstance(model, str | os.PathLike) and "\n" not in str(model):
        return Path(model).suffix.lower()
    return ""


def _check_draws(draws: int | None, method: Method) -> None:
    if draws is not None and method not in ("auto", "mcmc"):
        raise OptionError(f"--draws is for sampling, not for --method {method}. Leave one of them out.")
    if draws is not None and not (isinstance(draws, int) and 0 < draws <= capacity.DRAWS):
        raise OptionError(f"--draws is a whole number up to the limit of {capacity.DRAWS:,}, not {draws!r}.")


def delivered(result: Result, out: PathLike | None, pdf: bool, states: WantedStates = False) -> Fit:
    """The result as a `Fit`, written to the folder `out` if there is one."""
    from chalkfit.api.fit_result import Fit

    fitted = Fit.of(result)
    if out is not None:
        from chalkfit.report import write_fit

        write_fit(fitted, out, pdf=pdf, states=states)
    return fitted


def _fit_model(model: Model, data: DataLike, options: DataOptions, settings: Settings) -> Result:
    from chalkfit.fitting import fit_model

    table, notes = read_for_fitting(model, data, options)
    return fit_model(bind(model, table), settings, notes, options.record(data))
