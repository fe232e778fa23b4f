"""`chalkfit.fit`."""

from collections.abc import Mapping
from typing import get_args

from numpy.typing import ArrayLike

from chalkfit.api.fit_result import Fit
from chalkfit.api.inputs import DataLike, Markers, ModelLike, check_level, check_seed, read_data, read_model
from chalkfit.defaults import LEVEL, SEED, Method
from chalkfit.errors import OptionError, listing
from chalkfit.inference.run import infer
from chalkfit.language import require_fittable
from chalkfit.posterior import ModelPosterior, bind, select_rows
from chalkfit.posterior.selection import unmatched_text
from chalkfit.results import assemble


def fit(
    model: ModelLike,
    data: DataLike,
    *,
    method: Method = "auto",
    where: str | None = None,
    missing: Markers = (),
    sheet: str | None = None,
    level: float = LEVEL,
    seed: int = SEED,
    axes: Mapping[str, ArrayLike] | None = None,
) -> Fit:
    """Estimate a model's parameters from data.

    `where` selects rows, `missing` names further text that marks a missing cell, and `level` is the mass of the
    intervals. `axes` gives the values of each parameter for the method "grid", which otherwise chooses its own.

    Wrong input raises a `ChalkfitError`. A failed check does not: look at `Fit.status`.
    """
    if method not in get_args(Method):
        raise OptionError(f"--method is {listing(get_args(Method), last='or')}, not {method!r}.")
    if axes is not None and method not in ("auto", "grid"):
        raise OptionError(f'axes are for method="grid", not "{method}". Leave one of them out.')
    check_level(level)
    check_seed(seed)
    parsed = read_model(model)
    require_fittable(parsed)
    table = read_data(data, missing, sheet)
    notes = unmatched_text(parsed, table)
    posterior = ModelPosterior.of(bind(parsed, select_rows(table, where, parsed)))
    inference = infer(posterior, method if axes is None else "grid", level, seed, axes)
    return Fit(**vars(assemble(inference, int(seed), notes)))
