"""Calls to a user's log posterior, and what to say when one goes wrong."""

import math
import warnings
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from chalkfit import progress
from chalkfit.arrays import Floats
from chalkfit.errors import ModelError

# What formulas raise at values that they were not written for. Any other exception is a fault in the function.
_OUT_OF_RANGE = (ArithmeticError, ValueError)
_POINTS_PER_REPORT = 500
_MOST_REMEMBERED = 100_000


class LogPosterior:
    """The search tries wild values, so NaN and arithmetic errors count as -inf at first, and are judged afterwards."""

    def __init__(self, function: Callable[..., Any], args: Sequence[Any], names: Sequence[str]) -> None:
        self.name: str = getattr(function, "__name__", "The function")
        self.names = list(names)
        self.failures: deque[Floats] = deque(maxlen=_MOST_REMEMBERED)
        self.failure_count = 0
        self._function, self._args = function, args

    def __call__(self, parameters: Floats) -> Floats:
        values = np.full(len(parameters), -np.inf)
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            for n in np.flatnonzero(np.isfinite(parameters).all(axis=1)).tolist():
                if n and not n % _POINTS_PER_REPORT:
                    progress.report(f"Evaluating {len(parameters):,} points", n / len(parameters))
                try:
                    value = self._value(parameters[n])
                except _OUT_OF_RANGE:
                    value = math.nan
                if value < math.inf:
                    values[n] = value
                else:
                    self.failures.append(parameters[n].copy())
                    self.failure_count += 1
        return values

    def require_finite(self, parameters: Floats, where: str, remedy: str) -> None:
        """`where` follows the values in the message."""
        try:
            with np.errstate(all="ignore"):
                value = self._value(parameters)
        except _OUT_OF_RANGE as error:
            raise ModelError(f"{self._raised(error, parameters)}{where}. {remedy}") from error
        if not math.isfinite(value):
            shown = "NaN" if math.isnan(value) else f"{value:+}"
            raise ModelError(f"{self.name} returns {shown} at {self.describe(parameters)}{where}. {remedy}")

    def describe(self, parameters: Floats) -> str:
        return ", ".join(f"{name} = {value:.6g}" for name, value in zip(self.names, parameters, strict=True))

    def _value(self, parameters: Floats) -> float:
        try:
            value = self._function(parameters.copy(), *self._args)
        except _OUT_OF_RANGE:
            raise
        except Exception as error:
            remedy = f"It is called as {self.name}(params, *args), with an array of length {len(parameters)}."
            raise ModelError(f"{self._raised(error, parameters)}. {remedy}") from error
        if isinstance(value, float):
            return value
        if isinstance(value, tuple | list) or (array := np.asarray(value)).size != 1 or array.dtype.kind not in "iuf":
            shown = f"an array of shape {value.shape}" if isinstance(value, np.ndarray) else f"{value!r:.60}"
            raise ModelError(
                f"{self.name} returns {shown} at {self.describe(parameters)}, not one real "
                "number. Return the sum of the log prior and the log likelihood of every measurement."
            )
        return float(array.item())

    def _raised(self, error: Exception, parameters: Floats) -> str:
        return f"{self.name} raises {type(error).__name__} ({error}) at {self.describe(parameters)}"
