"""All that inference knows of a model."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from chalkfit.arrays import Axes, Bools, Floats, Ints, in_blocks, spanned_by
from chalkfit.binding import Quantity
from chalkfit.errors import ChalkfitError, FitError

if TYPE_CHECKING:
    from chalkfit.backends.stan.runtime import Nuts

# Blocks are large where each costs an evaluation of every quantity.
_VALUES_IN_A_PASS = 20_000_000


class Slope(NamedTuple):
    gradient: Floats  # points × parameters
    curvature: Floats  # points × parameters × parameters; a positive semi-definite stand-in for minus the Hessian


class Posterior(ABC):
    """An unnormalised density over free coordinates, which run over all real numbers.

    `points` are arrays of shape (count, dimension) in these coordinates. With `jacobian`, the density is that of
    the coordinates, as integration and sampling need; without, that of the parameters as written. Where the
    density is zero or undefined its log is -inf.
    """

    # The first `dimension` quantities are the parameters, one for each coordinate.
    quantities: tuple[Quantity, ...]
    # How many bounds each coordinate stands in for: 0, 1 (it is a logarithm) or 2 (a logit).
    sides: Ints
    # Whether the prior is proper and every normalising constant is included, so that the integral is the evidence.
    is_normalised: bool = False
    # Whether the density has no kinks, such as abs and max make.
    is_smooth: bool = True
    # Roughly how many terms one evaluation adds up.
    cost: int = 1
    # In standard deviations, the step over which to difference the gradient. One that is itself numerical needs more.
    difference_step: float = 2e-5
    # Likewise, the rounding inside the density, where that is known to exceed the rounding of the point.
    blur: float = 0.0

    @property
    def dimension(self) -> int:
        return len(self.sides)

    @cached_property
    def names(self) -> list[str]:
        return [quantity.name for quantity in self.quantities]

    @abstractmethod
    def log_density(self, points: Floats, jacobian: bool = True) -> Floats: ...

    @abstractmethod
    def gradient(self, points: Floats, jacobian: bool = True) -> Floats: ...

    @abstractmethod
    def slope(self, points: Floats, jacobian: bool = True) -> Slope: ...

    @abstractmethod
    def values(self, points: Floats) -> Floats:
        """Every quantity at each point."""

    @abstractmethod
    def free(self, parameters: Floats) -> Floats:
        """The points at which the parameters have these values; NaN outside their bounds."""

    @abstractmethod
    def starts(self, rng: np.random.Generator, count: int) -> Floats:
        """Points from which to search. The first is the best guess."""

    def nuts(self) -> Nuts | None:
        """Stan's sampler for this density, if Stan knows it."""
        return None

    # What follows lets a posterior that knows its own structure speed up, or sharpen, inference.

    @property
    def has_improper_prior(self) -> Bools:
        """For each coordinate, whether its prior may fail to integrate."""
        return np.ones(self.dimension, bool)

    @property
    def has_heavy_prior(self) -> Bools:
        """For each coordinate, whether its prior may lack a mean or a variance."""
        return self.has_improper_prior

    @property
    def is_linear(self) -> Bools:
        """Coordinates in whose parameters the log density is about quadratic."""
        return np.zeros(self.dimension, bool)

    @property
    def is_noise(self) -> Bools:
        """Coordinates that are the logarithm of the scale of Normal scatter."""
        return np.zeros(self.dimension, bool)

    @property
    def is_scatter(self) -> Bools:
        """Coordinates that set how measurements scatter, in any family, and not where they lie."""
        return self.is_noise

    @property
    def is_stepwise(self) -> Bools:
        """Coordinates that change the likelihood only in steps, so that no slope leads anywhere."""
        return np.zeros(self.dimension, bool)

    @property
    def origins(self) -> Floats:
        """For each quantity, a large fixed part of its value, or zero."""
        return np.zeros(len(self.quantities))

    def offsets(self, points: Floats) -> Floats:
        """The values less their origins. They keep the digits that differences between values need."""
        return self.values(points)

    def offsets_in_blocks(self, points: Floats, which: Ints) -> Iterator[tuple[Ints, Floats]]:
        """The quantities `which`, in increasing order and a few at a time: their positions, and points × those."""
        parts = [points[rows] for rows in in_blocks(len(points), len(self.quantities))]
        for block in in_blocks(len(which), len(points), _VALUES_IN_A_PASS):
            yield which[block], np.vstack([self.offsets(part)[:, which[block]] for part in parts])

    def data_curvature(self, points: Floats) -> Floats:
        """The curvature without that of the priors, as far as they can be told from the likelihood."""
        return self.slope(points, jacobian=False).curvature

    def log_density_on(self, axes: Axes) -> Floats:
        """With the Jacobian, at every point that the coordinates in `axes` span."""
        return self.log_density(spanned_by(axes)).reshape(np.broadcast(*axes).shape)

    def log_density_as_written(self, axes: Axes) -> Floats:
        """Without the Jacobian, at every point that the parameters' values in `axes` span."""
        return self.log_density(self.free(spanned_by(axes)), jacobian=False).reshape(np.broadcast(*axes).shape)

    def thinned(self, rng: np.random.Generator) -> Posterior:
        """A cheaper posterior over the same coordinates, with peaks in about the same places."""
        return self

    @property
    def has_walls(self) -> bool:
        """Whether the density ends abruptly somewhere other than at the bounds of the parameters."""
        return False

    def may_jump_between(self, points: Floats) -> bool:
        """Whether the density may have a step between these points, which a gradient would not show."""
        return False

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
            f"The density is zero or undefined at every point that was tried, such as {self.describe(point)}. "
            "Give a start at which it is finite."
        )

    def describe(self, point: Floats) -> str:
        values = self.values(point[None])[0, : min(self.dimension, 12)]
        return ", ".join(f"{name} = {value:.4g}" for name, value in zip(self.names, values, strict=False))
