"""A model's posterior as a target that starts from its prior."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding import BoundModel
from chalkfit.binding.prior import draw_prior
from chalkfit.posterior.base import Posterior
from chalkfit.posterior.of_model.level_means import LevelMean
from chalkfit.posterior.of_model.linear import LinearPart
from chalkfit.posterior.target import Target


class FromPrior(Target):
    """The parameters in `linear` are integrated out, and hierarchies get the coordinates of `means`."""

    def __init__(
        self, posterior: Posterior, bound: BoundModel, linear: LinearPart | None, means: Sequence[LevelMean]
    ) -> None:
        self._posterior, self._bound, self._linear, self._means = posterior, bound, linear, means
        everything = np.arange(posterior.dimension)
        self._kept = np.delete(everything, linear.positions) if linear else everything
        self.dimension = len(self._kept)
        self.is_plain = not (linear or means)
        self.blocks = _blocks(bound, self._kept)

    def draw_start(self, rng: np.random.Generator, count: int) -> Floats:
        return self.reduced(self._posterior.readout.free(draw_prior(self._bound, rng, count)))

    def heights(self, points: Floats) -> tuple[Floats, Floats]:
        whole, log_jacobian = self._whole(points)
        log_prior = self._posterior.log_prior(whole) + log_jacobian
        if not self._linear:
            return log_prior, self._posterior.log_likelihood(whole)
        return log_prior - self._linear.log_prior_at_centres, self._linear.log_likelihood(whole)

    def reduced(self, points: Floats) -> Floats:
        whole = points.copy()
        for mean in self._means:
            mean.from_usual(whole)
        return whole[:, self._kept]

    def completed(self, points: Floats, rng: np.random.Generator) -> Floats:
        whole, _ = self._whole(points)
        if self._linear:
            whole[:, self._linear.positions] = self._linear.draw(whole, rng)
        return whole

    def _whole(self, points: Floats) -> tuple[Floats, Floats]:
        """In the posterior's coordinates, with the linear ones at their priors' centres; and the log Jacobian."""
        whole = np.empty((len(points), self._posterior.dimension))
        whole[:, self._kept] = points
        if self._linear:
            whole[:, self._linear.positions] = self._linear.centres
        log_jacobian = np.zeros(len(points))
        for mean in self._means:
            log_jacobian += mean.to_usual(whole)
        return whole, log_jacobian


def _blocks(bound: BoundModel, kept: Ints) -> list[Ints]:
    """By their places among `kept`. A hierarchy ties its levels to each other, so those are left out."""
    members: dict[tuple[tuple[str, ...], int], list[int]] = defaultdict(list)
    for parameter in bound.parameters.values():
        if len(parameter.positions) > 1 and parameter.declared.is_at_top and parameter.positions[0] in kept:
            for level, place in enumerate(np.searchsorted(kept, parameter.positions).tolist()):
                members[parameter.declared.index, level].append(place)
    return [np.array(places) for places in members.values()]
