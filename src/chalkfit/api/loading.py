"""`chalkfit.load`."""

import os

from chalkfit.api.fit_result import Fit
from chalkfit.errors import OptionError
from chalkfit.storage import load_fit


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
