"""Bayesian parameter estimation for people who do experiments."""

import importlib
from typing import TYPE_CHECKING, Any

from chalkfit.errors import ChalkfitError, DataError, FitError, ModelError, OptionError
from chalkfit.version import __version__

if TYPE_CHECKING:
    from chalkfit.api.calibrating import calibrate as calibrate
    from chalkfit.api.comparing import compare as compare
    from chalkfit.api.examples import example as example
    from chalkfit.api.exploring import explore as explore
    from chalkfit.api.exporting import export as export
    from chalkfit.api.fit_result import Fit as Fit
    from chalkfit.api.fitting import fit as fit
    from chalkfit.api.functions import fit_function as fit_function
    from chalkfit.api.inputs import read_model as read_model
    from chalkfit.api.loading import load as load
    from chalkfit.api.planning import plan as plan
    from chalkfit.api.plotting import plot as plot
    from chalkfit.api.predicting import predict as predict
    from chalkfit.api.priors import priors as priors
    from chalkfit.api.priors import suggest as suggest
    from chalkfit.api.simulating import simulate as simulate
    from chalkfit.api.templates import new as new
    from chalkfit.workbench import serve as serve

# Each name loads its module on first use, so that a command imports only what it needs.
_HOMES = {
    "Fit": "api.fit_result",
    "calibrate": "api.calibrating",
    "compare": "api.comparing",
    "example": "api.examples",
    "explore": "api.exploring",
    "export": "api.exporting",
    "fit": "api.fitting",
    "fit_function": "api.functions",
    "load": "api.loading",
    "new": "api.templates",
    "plan": "api.planning",
    "plot": "api.plotting",
    "predict": "api.predicting",
    "priors": "api.priors",
    "read_model": "api.inputs",
    "serve": "workbench",
    "simulate": "api.simulating",
    "suggest": "api.priors",
}

__all__ = ["ChalkfitError", "DataError", "FitError", "ModelError", "OptionError", "__version__"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'chalkfit' has no attribute '{name}'")
    return getattr(importlib.import_module(f"chalkfit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
