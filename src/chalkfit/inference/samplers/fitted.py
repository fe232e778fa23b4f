"""Independent proposals for a posterior that is costly to evaluate, has no NUTS, and may be skewed."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from chalkfit.inference.importance import Proposal, WeightedSample, fit_gaussian
from chalkfit.inference.samplers.independence import IndependenceSampler
from chalkfit.inference.samplers.sampler import Draws, GaveUp

# A trial of the peak's own Gaussian takes so many draws. If this share is effective, it is tried as it is.
_FIRST_TRIAL, _GOOD_SHARE = 60, 0.8
# Otherwise it is fitted to weighted draws, in so many rounds of so many for each parameter.
_ROUNDS, _DRAWS_PER_PARAMETER = 2, 120
# The degrees of freedom of a fitted proposal: a constant, and so many for each parameter. They cover the long tail that
# the logarithm of a small scatter has, and so does a little more width than the draws show.
_FREEDOM, _FREEDOM_PER_PARAMETER, _WIDENING = 2, 0.5, 1.05


class FittedSampler(IndependenceSampler):
    """It puts up with uneven weights for longer, since the sampler after it takes ten times the evaluations."""

    _worst_ratio = 40.0
    _most_steps = 4_000
    _largest_gain_in_a_tail = math.log(_worst_ratio)

    def start(self) -> Draws:
        if self._trial(_FIRST_TRIAL).effective_size > _GOOD_SHARE * _FIRST_TRIAL:
            with suppress(GaveUp):
                return super().start()
            self._forget_draws()
        self._fit_proposal()
        return super().start()

    def _fit_proposal(self) -> None:
        size, shape = self.task.posterior.dimension, self._proposal.shape
        freedom = _FREEDOM + _FREEDOM_PER_PARAMETER * size
        self._proposal = Proposal(shape, freedom)
        for _ in range(_ROUNDS):
            trial = self._trial(_DRAWS_PER_PARAMETER * size)
            if trial.effective_size > 2 * size:  # Fewer cannot fix a covariance.
                shape = fit_gaussian(shape, trial.points, trial.weights, trial.effective_size)
                self._proposal = Proposal(replace(shape, root=_WIDENING * shape.root), freedom)

    @np.errstate(invalid="ignore")
    def _trial(self, count: int) -> WeightedSample:
        points = self._proposal.draw(self.task.rng, count)
        return WeightedSample(points, self.task.posterior.log_density(points) - self._proposal.log_density(points))
