"""The density, which is all that most of inference needs of a posterior."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Axes, Bools, Floats, Ints, spanned_by
from chalkfit.posterior.structure import Structure
from chalkfit.sparse import Sparse, from_dense


class Slope(NamedTuple):
    gradient: Floats  # points × parameters
    curvature: Floats  # points × parameters × parameters; a positive semi-definite stand-in for minus the Hessian


class SparseSlope(NamedTuple):
    gradient: Floats  # points × parameters
    curvatures: list[Sparse]  # one for each point


class Density(ABC):
    """An unnormalised density over free coordinates, which run over all real numbers.

    `points` are arrays of shape (count, dimension) in these coordinates. With `jacobian`, the density is that of
    the coordinates, as integration and sampling need; without, that of the parameters as written. Where the
    density is zero or undefined its log is -inf.
    """

    structure: Structure

    @property
    def dimension(self) -> int:
        return len(self.structure.sides)

    @property
    def level_places(self) -> Ints | None:
        """In a hierarchy, the coordinates of its lowest levels, as levels × members."""
        return None

    @abstractmethod
    def log_density(self, points: Floats, jacobian: bool = True) -> Floats: ...

    @abstractmethod
    def log_prior(self, points: Floats) -> Floats:
        """With the Jacobian. Where a source does not show its prior, that counts as flat within the bounds."""

    def log_likelihood(self, points: Floats) -> Floats:
        """The rest of the log density."""
        return self.log_density(points, jacobian=False)

    @abstractmethod
    def gradient(self, points: Floats, jacobian: bool = True) -> Floats: ...

    @abstractmethod
    def slope(self, points: Floats, jacobian: bool = True) -> Slope: ...

    def slope_in(self, wanted: Bools, points: Floats, jacobian: bool) -> Slope:
        """It need be right only in the `wanted` coordinates, which can save work."""
        return self.slope(points, jacobian)

    def sparse_slope(self, points: Floats, jacobian: bool = True, wanted: Bools | None = None) -> SparseSlope:
        """As `slope`, or with `wanted` as `slope_in`. A source that knows where the zeros are never stores them."""
        slope = self.slope(points, jacobian) if wanted is None else self.slope_in(wanted, points, jacobian)
        return SparseSlope(slope.gradient, list(map(from_dense, slope.curvature)))

    def likelihood_curvature(self, points: Floats) -> Floats:
        """The curvature without that of the priors. The lower priors of a hierarchy count as likelihood here."""
        return self.slope(points, jacobian=False).curvature

    def log_density_on(self, axes: Axes) -> Floats:
        """With the Jacobian, at every point that the coordinates in `axes` span."""
        return self.log_density(spanned_by(axes)).reshape(np.broadcast(*axes).shape)
