"""Bayesian parameter estimation for people who do experiments."""

import importlib
from typing import TYPE_CHECKING, Any

from chalkfit.errors import ChalkfitError, DataError, FitError, ModelError, OptionError
from chalkfit.version import __version__

if TYPE_CHECKING:
    from chalkfit.api.examples import example as example
    from chalkfit.api.exporting import export as export
    from chalkfit.api.fit_result import Fit as Fit
    from chalkfit.api.fitting import fit as fit
    from chalkfit.api.inputs import read_model as read_model

# Each name loads its module on first use, so that a command imports only what it needs.
_HOMES = {
    "Fit": "api.fit_result",
    "example": "api.examples",
    "export": "api.exporting",
    "fit": "api.fitting",
    "read_model": "api.inputs",
}

__all__ = ["ChalkfitError", "DataError", "FitError", "ModelError", "OptionError", "__version__"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'chalkfit' has no attribute '{name}'")
    return getattr(importlib.import_module(f"chalkfit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
