"""A density, with what gives its coordinates a meaning."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from chalkfit.arrays import Axes, Floats, spanned_by
from chalkfit.posterior.density import Density
from chalkfit.posterior.guide import Guide
from chalkfit.posterior.readout import Readout
from chalkfit.posterior.target import Target

if TYPE_CHECKING:
    from chalkfit.backends.stan.runtime import Nuts


class Posterior(Density):
    """Never changed once it is made. Where inference wants other coordinates or fewer rows, it gets another."""

    readout: Readout
    guide: Guide

    @property
    def is_normalised(self) -> bool:
        """Whether the prior is proper and every constant is included, so that the integral is the evidence."""
        return False

    @property
    def has_walls(self) -> bool:
        """Whether the density ends abruptly somewhere other than at the bounds of the parameters."""
        return False

    def log_density_as_written(self, axes: Axes) -> Floats:
        """Without the Jacobian, at every point that the parameters' values in `axes` span."""
        points = self.readout.free(spanned_by(axes))
        return self.log_density(points, jacobian=False).reshape(np.broadcast(*axes).shape)

    def thinned(self, rng: np.random.Generator) -> Posterior:
        """A cheaper posterior over the same coordinates, with peaks in about the same places."""
        return self

    def from_prior(self) -> Target | None:
        """The way from the prior to the posterior, if the source shows a prior that can be drawn from."""
        return None

    @property
    def rows_evaluated(self) -> int:
        """How many rows an evaluation goes through: far fewer than `structure.cost` if sums can stand in for them."""
        return self.structure.cost

    def nuts(self) -> Nuts:
        """Stan's sampler for this density, if its structure says that Stan knows it."""
        raise NotImplementedError
