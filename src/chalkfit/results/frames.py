"""Draws and estimates as data frames."""

import importlib
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from chalkfit.errors import OptionError
from chalkfit.results.result import Estimate, Result


def draws_frame(result: Result, library: str) -> Any:
    require_draws(result)
    chain, draw = np.indices(next(iter(result.draws.values())).shape).reshape(2, -1)
    # The dots, as in R's posterior package, keep these apart from a parameter called chain.
    columns = {".chain": chain, ".draw": draw} | {name: values.ravel() for name, values in result.draws.items()}
    return _library(library).DataFrame(columns)


def summary_frame(result: Result, library: str) -> Any:
    columns: dict[str, Any] = {"name": list(result.estimates)}
    for field in fields(Estimate):
        values = [getattr(estimate, field.name) for estimate in result.estimates.values()]
        is_number = field.default is None
        columns[field.name] = np.array(values, float) if is_number else values
    return frame_of(columns, library)


def frame_of(columns: Mapping[str, Any], library: str) -> Any:
    """A number that is missing is NaN in `columns`, and becomes the library's own mark for that."""
    frame = _library(library).DataFrame(columns)
    return frame.fill_nan(None) if library == "polars" else frame


def require_draws(result: Result) -> None:
    if not result.draws:
        remedy = result.verdict if result.status == "fail" else 'Fit it again without method="map".'
        raise OptionError(f"This fit has no draws. {remedy}")


def optional(module: str, extra: str) -> Any:
    """Imports a module that only this extra of the package installs."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise OptionError(f'This needs {module}. Install it with: pip install "chalkfit[{extra}]"') from None


def _library(name: str) -> Any:
    if name not in ("pandas", "polars"):
        raise OptionError(f'library is "pandas" or "polars", not {name!r}.')
    return optional(name, name)
