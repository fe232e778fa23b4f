"""Exact draws from a posterior close to its Gaussian, by Metropolis–Hastings with independent proposals.

A draw costs one evaluation of the density, where NUTS takes several gradients, and all can be evaluated at once.
"""

import math
from typing import Protocol

import numpy as np

from chalkfit import capacity, progress
from chalkfit.arrays import Floats, Ints
from chalkfit.inference.evidence import Evidence, importance_evidence
from chalkfit.inference.importance import Proposal, WeightedSample
from chalkfit.inference.mode.gaussian import Gaussian
from chalkfit.inference.samplers.mixing import measure_mixing
from chalkfit.inference.samplers.sampler import Draws, GaveUp, Obstacle, Sampler, Task
from chalkfit.inference.summaries import CHAINS
from chalkfit.posterior import Density

# Steps of each chain. Fewer could not give enough effective draws.
_FEWEST_STEPS = 400
# Steps of each chain between looks at the weights.
_BATCH = 50
# The proposal's degrees of freedom: a constant, and so many for each parameter. Fewer give heavier tails.
_FREEDOM, _FREEDOM_PER_PARAMETER = 15, 4
# In standard deviations along each axis: further out than proposals go.
_PROBED_DISTANCES = (-8, -4, 4, 8)
# Tails count as light if the weight out there is at most about twice that at the peak. This is its logarithm.
_LARGEST_GAIN_IN_A_TAIL = 0.7


class Proposing(Protocol):
    def draw(self, rng: np.random.Generator, count: int) -> Floats: ...

    def log_density(self, points: Floats) -> Floats: ...


class IndependenceSampler(Sampler):
    name = "the independence sampler"
    # Of the greatest weight to the mean weight. Other samplers can take over, so this gives up early.
    _worst_ratio = 2.5
    # A chain forgets its start at the rate 1 - 1/ratio.
    _discarded = 10
    _most_steps = 1_500
    _proposal: Proposing

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._least_steps = max(_FEWEST_STEPS, (task.least_draws or 0) // CHAINS + self._discarded + 1)
        self._rng = task.rng
        self._sample = WeightedSample(np.empty((0, task.posterior.dimension)), np.empty(0))
        self._heights = np.empty(0)

    def start(self) -> Draws:
        self._proposal = self._find_proposal()
        return self.extend(self._least_steps)

    def _find_proposal(self) -> Proposing:
        posterior, peak = self.task.posterior, self.task.search.best
        proposal = Proposal(peak, _FREEDOM + _FREEDOM_PER_PARAMETER * posterior.dimension)
        offsets = np.vstack([distance * peak.root.T for distance in _PROBED_DISTANCES])
        if not has_light_tails(posterior, proposal, peak, offsets):
            raise GaveUp(Obstacle.UNCOVERED)
        return proposal

    def next_batch(self, draws: Draws) -> int:
        is_spent = self._steps >= max(self._most_steps, self._least_steps)
        return 0 if is_spent or self._thinning > 1 else _BATCH

    def extend(self, steps: int) -> Draws:
        for _ in range(math.ceil(steps / _BATCH)):
            progress.report("Sampling", self._steps / (max(self._least_steps, self._steps) + _BATCH))
            self._propose_batch()
            if not self._sample.weights.max() * len(self._heights) < self._worst_ratio:
                raise GaveUp(Obstacle.UNCOVERED)

        walk = _walk(self._sample.log_weights.reshape(self._steps, CHAINS), self._rng)
        visited = walk[:, self._discarded :: self._thinning]
        points = self._sample.points[visited]
        values = self.task.posterior.readout.of_chains(points)
        return Draws(
            points,
            values,
            measure_mixing(values),
            {"lp": self._heights[visited]},
            f"{CHAINS} chains of {visited.shape[1]:,} independence-sampler draws",
        )

    def evidence(self, draws: Draws) -> Evidence:
        return importance_evidence(self._sample)

    @property
    def _steps(self) -> int:
        return len(self._heights) // CHAINS

    @property
    def _thinning(self) -> int:
        """Above 1 once there is no room to keep every draw."""
        values = (self._steps - self._discarded) * CHAINS * len(self.task.posterior.readout.quantities)
        return math.ceil(values / capacity.DRAWN_VALUES)

    def _propose_batch(self) -> None:
        points = self._proposal.draw(self._rng, _BATCH * CHAINS)
        heights = self.task.posterior.log_density(points)

        earlier = self._sample
        log_weights = np.append(earlier.log_weights, heights - self._proposal.log_density(points))
        self._sample = WeightedSample(np.vstack([earlier.points, points]), log_weights)
        self._heights = np.append(self._heights, heights)


def has_light_tails(density: Density, proposal: Proposing, peak: Gaussian, offsets: Floats) -> bool:
    """Judged at these offsets from the peak."""
    probes = peak.centre + offsets
    at_peak = peak.value - proposal.log_density(peak.centre[None])[0]
    in_tails = density.log_density(probes) - proposal.log_density(probes)
    return bool((in_tails < at_peak + _LARGEST_GAIN_IN_A_TAIL).all())


def _walk(log_weights: Floats, rng: np.random.Generator) -> Ints:
    """From steps × chains of weights: for each chain and step, the number of the proposal at which it stands."""
    thresholds = np.log(rng.random(log_weights.shape))
    held = np.array(list(map(_walk_one_chain, log_weights.T.tolist(), thresholds.T.tolist())))
    return held * CHAINS + np.arange(CHAINS)[:, None]


def _walk_one_chain(log_weights: list[float], thresholds: list[float]) -> list[int]:
    """In lists, since each step depends on the one before, and NumPy is slow with single numbers."""
    held = [0]
    for step in range(1, len(log_weights)):
        accepts = thresholds[step] < log_weights[step] - log_weights[held[-1]]
        held.append(step if accepts else held[-1])
    return held
