"""A model's posterior as a target that starts from its prior."""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.prior import draw_prior
from chalkfit.posterior.base import Posterior
from chalkfit.posterior.of_model.linear import LinearPart
from chalkfit.posterior.target import Target


class FromPrior(Target):
    def __init__(self, posterior: Posterior, bound: BoundModel) -> None:
        self._posterior, self._bound = posterior, bound
        self.kept = np.arange(posterior.dimension)

    def draw_start(self, rng: np.random.Generator, count: int) -> Floats:
        return self._posterior.readout.free(draw_prior(self._bound, rng, count))[:, self.kept]

    def heights(self, points: Floats) -> tuple[Floats, Floats]:
        return self._posterior.log_prior(points), self._posterior.log_likelihood(points)


class WithoutLinear(FromPrior):
    """With the parameters that enter linearly integrated out."""

    def __init__(self, posterior: Posterior, bound: BoundModel, linear: LinearPart) -> None:
        super().__init__(posterior, bound)
        self._linear = linear
        self.kept = np.delete(self.kept, linear.positions)

    def heights(self, points: Floats) -> tuple[Floats, Floats]:
        whole = self._at_centres(points)
        log_prior = self._posterior.log_prior(whole) - self._linear.log_prior_at_centres
        return log_prior, self._linear.log_likelihood(whole)

    def completed(self, points: Floats, rng: np.random.Generator) -> Floats:
        whole = self._at_centres(points)
        whole[:, self._linear.positions] = self._linear.draw(whole, rng)
        return whole

    def _at_centres(self, points: Floats) -> Floats:
        whole = np.empty((len(points), self._posterior.dimension))
        whole[:, self.kept] = points
        whole[:, self._linear.positions] = self._linear.centres
        return whole
