"""`help()` explains every argument of every public function."""

import inspect
import re

import pytest
from matplotlib.figure import Figure

import chalkfit
from chalkfit import figures, report
from chalkfit.api.calibrating import Calibration
from chalkfit.api.exporting import Export
from chalkfit.api.priors import Suggestions
from chalkfit.api.simulating import Simulation
from chalkfit.batch.fits import FitsResult, GroupFit
from chalkfit.comparison.result import ComparisonResult
from chalkfit.inference.grids.grid import Grid
from chalkfit.prediction.result import PredictionResult, UnknownsResult
from chalkfit.prior_review.result import PriorsResult

MODULES = (chalkfit, figures, report)
RESULTS = (
    *(chalkfit.Fit, FitsResult, GroupFit, ComparisonResult, PredictionResult, UnknownsResult),
    *(PriorsResult, Suggestions, Simulation, Calibration, Export, Grid),
)


def arguments_of(function):
    return [name for name in inspect.signature(function).parameters if name != "self"]


def public_functions():
    """The modules' functions, and those methods of their results that take arguments."""
    for module in MODULES:
        yield from filter(inspect.isfunction, (getattr(module, name) for name in module.__all__))
    for result in RESULTS:
        for name, method in inspect.getmembers(result, inspect.isfunction):
            if not name.startswith("_") and method.__module__.startswith("chalkfit") and arguments_of(method):
                yield method


def section(function, title):
    """The indented lines under a title such as "Args:"."""
    found = re.search(rf"^{title}:\n((?:    .+\n?)+)", inspect.getdoc(function) or "", re.MULTILINE)
    return found[1] if found else ""


@pytest.mark.parametrize("function", list(public_functions()), ids=lambda function: function.__qualname__)
def test_each_argument_and_the_result_are_documented(function):
    documented = re.findall(r"^    (\w+): \S", section(function, "Args"), re.MULTILINE)
    assert documented == arguments_of(function)
    needs_no_words = inspect.signature(function).return_annotation in (None, "None", Figure, "Figure")
    assert needs_no_words or section(function, "Returns")
