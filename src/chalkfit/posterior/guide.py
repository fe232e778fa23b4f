"""What a posterior's source can tell a search."""

from abc import ABC, abstractmethod

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.errors import ChalkfitError, FitError
from chalkfit.posterior.readout import Readout

# The first guess is the first of so many starts, for a model their median.
STARTS_FOR_A_GUESS = 50


class Guide(ABC):
    """Only the starts are required. A source that shows its rows can also tell a false peak from a good one."""

    def __init__(self, readout: Readout) -> None:
        self._readout = readout

    @abstractmethod
    def starts(self, rng: np.random.Generator, count: int) -> Floats:
        """Points from which to search. The first is the best guess."""

    def is_spike(self, point: Floats) -> bool:
        """Whether the density is high here only because measurements are tied."""
        return False

    def has_patterned_residuals(self, point: Floats) -> bool:
        """Whether the curve visibly misses the data here, so that a better peak is worth looking for."""
        return False

    def require_scatter(self, point: Floats) -> None:  # noqa: B027
        """Raises if the density is high here only because the curve meets every measurement."""

    def why_zero(self, point: Floats) -> ChalkfitError:
        """The error to raise if the density is zero or undefined at `point`, and wherever else it was tried."""
        return FitError(
            "The density is zero or undefined at every point that was tried, such as "
            f"{self._readout.describe(point)}. Give a start at which it is finite."
        )
