"""`chalkfit.load`."""

import os

from chalkfit.api.fit_result import Fit
from chalkfit.errors import OptionError
from chalkfit.storage import load_fit


def load(path: str | os.PathLike[str]) -> Fit:
    """A fit that `Fit.save` wrote, or the one in a folder that `out` filled. Nothing is refitted or executed."""
    if not isinstance(path, str | os.PathLike):
        raise OptionError(f"load takes the path of a saved fit, not a {type(path).__name__}.")
    return Fit.of(load_fit(path))
