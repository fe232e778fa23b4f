"""Exact draws from a posterior close to its peaks' Gaussians, by Metropolis–Hastings with independent proposals.

A draw costs one evaluation of the density, where NUTS takes several gradients, and all can be evaluated at once.
And it moves freely between peaks, which NUTS cannot.
"""

import math
from dataclasses import dataclass

import numpy as np

from chalkfit import capacity, progress
from chalkfit.arrays import Floats, Ints
from chalkfit.inference.evidence import importance_evidence
from chalkfit.inference.importance import Proposal, WeightedSample
from chalkfit.inference.samplers.mixing import measure_mixing
from chalkfit.inference.samplers.sampler import Draws, GaveUp, Obstacle, Sampler, Task
from chalkfit.inference.summaries import CHAINS
from chalkfit.posterior import Density

# Steps of each chain. Fewer could not give enough effective draws.
_FEWEST_STEPS = 400
# A chain forgets its start at the rate 1 - 1/ratio, where ratio is the greatest weight over the mean weight.
_DISCARDED = 10
# Every peak gets at least about this share of the proposals, in case the search has underrated it.
_SHARE_FOR_ANY_PEAK = 0.02
# In standard deviations along each axis: further out than proposals go.
_PROBED_DISTANCES = (-8, -4, 4, 8)
# Tails count as light if the weight out there is at most about twice that at the peak. This is its logarithm.
_LARGEST_GAIN_IN_A_TAIL = 0.7


@dataclass(frozen=True)
class _Plan:
    batch: int  # steps of each chain between looks at the weights
    most_steps: int
    worst_ratio: float  # of the greatest weight to the mean weight
    # The proposals' degrees of freedom: a constant, and so many for each parameter. Fewer give heavier tails.
    freedom: tuple[float, float]


# All chosen by trial. With one peak NUTS is the alternative, so this gives up early. Between peaks there is none.
_FOR_ONE_PEAK = _Plan(batch=50, most_steps=1_500, worst_ratio=2.5, freedom=(15, 4))
_BETWEEN_PEAKS = _Plan(batch=2_000, most_steps=10_000, worst_ratio=25, freedom=(2, 0.5))


class IndependenceSampler(Sampler):
    name = "the independence sampler"

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        peaks, size = task.search.peaks, task.posterior.dimension
        self._plan = _BETWEEN_PEAKS if len(peaks) > 1 else _FOR_ONE_PEAK
        freedom = self._plan.freedom[0] + self._plan.freedom[1] * size
        self._proposals = [Proposal(peak.gaussian, freedom) for peak in peaks]
        shares = np.array([peak.weight + _SHARE_FOR_ANY_PEAK for peak in peaks])
        self._shares = shares / shares.sum()
        self._least_steps = max(_FEWEST_STEPS, (task.least_draws or 0) // CHAINS + _DISCARDED + 1)
        self._sample = WeightedSample(np.empty((0, size)), np.empty(0))
        self._heights = np.empty(0)

    def start(self) -> Draws:
        if len(self._proposals) == 1 and not _has_light_tails(self.task.posterior, self._proposals[0]):
            raise GaveUp(Obstacle.UNCOVERED)
        return self.extend(self._least_steps)

    def next_batch(self, draws: Draws) -> int:
        is_spent = self._steps >= max(self._plan.most_steps, self._least_steps)
        return 0 if is_spent or self._thinning > 1 else self._plan.batch

    def extend(self, steps: int) -> Draws:
        for _ in range(math.ceil(steps / self._plan.batch)):
            progress.report("Sampling", self._steps / (max(self._least_steps, self._steps) + self._plan.batch))
            self._propose_batch()
            if not self._sample.weights.max() * len(self._heights) < self._plan.worst_ratio:
                raise GaveUp(Obstacle.UNCOVERED)

        walk = _walk(self._sample.log_weights.reshape(self._steps, CHAINS), self.task.rng)
        visited = walk[:, _DISCARDED :: self._thinning]
        points = self._sample.points[visited]
        values = self.task.posterior.readout.values(np.vstack(list(points))).reshape(*visited.shape, -1)
        return Draws(
            points,
            values,
            measure_mixing(values),
            {"lp": self._heights[visited]},
            f"{CHAINS} chains of {visited.shape[1]:,} independence-sampler draws",
            importance_evidence(self._sample),
        )

    @property
    def _steps(self) -> int:
        return len(self._heights) // CHAINS

    @property
    def _thinning(self) -> int:
        """Above 1 once there is no room to keep every draw."""
        values = (self._steps - _DISCARDED) * CHAINS * len(self.task.posterior.readout.quantities)
        return math.ceil(values / capacity.DRAWN_VALUES)

    def _propose_batch(self) -> None:
        rng = self.task.rng
        counts = rng.multinomial(self._plan.batch * CHAINS, self._shares)
        parts = [proposal.draw(rng, count) for proposal, count in zip(self._proposals, counts, strict=True)]
        points = rng.permutation(np.vstack(parts))
        by_peak = np.array([proposal.log_density(points) for proposal in self._proposals])
        proposed = np.logaddexp.reduce(by_peak + np.log(self._shares)[:, None])
        heights = self.task.posterior.log_density(points)

        earlier = self._sample
        log_weights = np.append(earlier.log_weights, heights - proposed)
        self._sample = WeightedSample(np.vstack([earlier.points, points]), log_weights)
        self._heights = np.append(self._heights, heights)


def _has_light_tails(density: Density, proposal: Proposal) -> bool:
    peak = proposal.shape
    probes = peak.centre + np.vstack([distance * peak.root.T for distance in _PROBED_DISTANCES])
    at_peak = peak.value - proposal.log_density(peak.centre[None])[0]
    in_tails = density.log_density(probes) - proposal.log_density(probes)
    return bool((in_tails < at_peak + _LARGEST_GAIN_IN_A_TAIL).all())


def _walk(log_weights: Floats, rng: np.random.Generator) -> Ints:
    """From steps × chains of weights: for each chain and step, the number of the proposal at which it stands."""
    steps, each = len(log_weights), np.arange(CHAINS)
    thresholds = np.log(rng.random(log_weights.shape))
    held = np.zeros((steps, CHAINS), dtype=np.intp)
    with np.errstate(invalid="ignore"):
        for step in range(1, steps):
            accepts = thresholds[step] < log_weights[step] - log_weights[held[step - 1], each]
            held[step] = np.where(accepts, step, held[step - 1])
    return (held * CHAINS + each).T
