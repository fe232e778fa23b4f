"""`chalkfit.load`, and the arguments that take a fit or a model."""

import os
from pathlib import Path

from chalkfit.api.fit_result import Fit
from chalkfit.api.inputs import TABLE_ENDINGS, ModelLike, is_path, read_model
from chalkfit.errors import OptionError
from chalkfit.language import Model
from chalkfit.results import Result
from chalkfit.storage import is_saved_fit, load_fit

# A fit, the path of a saved one, or a model.
FitLike = Result | ModelLike


def load(path: str | os.PathLike[str]) -> Fit:
    """Open a saved fit. Nothing is refitted, and nothing in the file is executed.

    Args:
        path: A file that `Fit.save` wrote, or a folder that `fit` filled as its `out`.

    Returns:
        The fit, with its draws, model and data.

    Raises:
        DataError: The file is absent, damaged, no saved fit, or of a later format.
        OptionError: `path` is not a path.
    """
    if not isinstance(path, str | os.PathLike):
        raise OptionError(f"load takes the path of a saved fit, not a {type(path).__name__}.")
    return Fit.of(load_fit(path))


def read_fit_or_model(given: FitLike, usage: str) -> Result | Model:
    """`usage` shows the command's arguments in their order."""
    if isinstance(given, Result):
        return given
    if is_path(given):
        if is_saved_fit(given):
            return load(given)
        if os.path.isdir(given):
            raise OptionError(f"The folder {given} holds no saved fit. chalkfit fit MODEL DATA --out FOLDER makes one.")
        if Path(given).suffix.lower() in TABLE_ENDINGS:
            raise OptionError(f"{given} is a table, where a model or a saved fit belongs. Write: chalkfit {usage}")
        if Path(given).suffix == ".stan":
            raise OptionError(
                f"{given} is a Stan program, whose rows chalkfit cannot see. Write it as a chalkfit model."
            )
    elif not isinstance(given, str | Model):
        raise OptionError(f"This takes one fit, the path of a saved fit or a model, not a {type(given).__name__}.")
    return read_model(given)
