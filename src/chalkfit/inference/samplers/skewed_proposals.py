"""Independent proposals from the peak's Gaussian, stretched on each side of each axis to fit a skewed posterior.

A few hundred rows often give such a posterior. NUTS would take several gradients for each draw, one after another.
"""

from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference.importance import Proposal
from chalkfit.inference.mode.gaussian import Gaussian
from chalkfit.inference.samplers.independence import IndependenceSampler, has_light_tails
from chalkfit.inference.samplers.sampler import GaveUp, Obstacle, Task, spare_draws
from chalkfit.inference.summaries import CHAINS
from chalkfit.posterior import Density

# In standard deviations, where the proposal is matched to the posterior: just beyond the ends of a 95% interval.
_MATCHED_AT = 2.5
# A side that must be stretched or shrunk by more than this is no mere skew, but a shoulder or a wall.
_MOST_STRETCH = 1.5
# The proposal's degrees of freedom: a constant, and so many for each parameter. A skewed peak has one heavy tail.
_FREEDOM, _FREEDOM_PER_PARAMETER = 4, 2
# Such a proposal is still high at 8 standard deviations, and would hide a plateau there. So probes go further.
_PROBED_DISTANCES = (4, 6, 8, 16, 32, 64)
# So many rows buy about as many spare draws as NUTS would make of the same posterior.
_SPARE_ROWS = 2.8e6


@dataclass(frozen=True)
class SplitProposal:
    """A Student t that is stretched by `below` and `above` on the two sides of each of its axes.

    Each side has a share of the draws in proportion to its stretch, so the density has no step.
    """

    even: Proposal
    below: Floats
    above: Floats

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        shape = self.even.shape
        distances = np.abs(shape.whitened(self.even.draw(rng, count)))
        is_above = rng.random(distances.shape) < self.above / (self.below + self.above)
        return shape.centre + (distances * np.where(is_above, self.above, -self.below)) @ shape.root.T

    def log_density(self, points: Floats) -> Floats:
        shape = self.even.shape
        offsets = shape.whitened(points)
        unstretched = shape.centre + (offsets / np.where(offsets > 0, self.above, self.below)) @ shape.root.T
        return self.even.log_density(unstretched) - np.log((self.below + self.above) / 2).sum()


class SkewedProposalSampler(IndependenceSampler):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        # A stream of its own, so that the next sampler's draws do not depend on how soon this one gave up.
        (self._rng,) = task.rng.spawn(1)
        if not task.least_draws:
            spare = spare_draws(task.posterior, affordable=_SPARE_ROWS / task.posterior.rows_evaluated)
            self._least_steps = max(self._least_steps, spare // CHAINS)

    def _find_proposal(self) -> SplitProposal:
        posterior, peak = self.task.posterior, self.task.search.best
        ways = np.vstack([-peak.root.T, peak.root.T])
        stretches = _stretches(posterior, peak, ways)
        even = Proposal(peak, _FREEDOM + _FREEDOM_PER_PARAMETER * posterior.dimension)
        proposal = SplitProposal(even, *np.split(stretches, 2))
        offsets = np.vstack([distance * stretches[:, None] * ways for distance in _PROBED_DISTANCES])
        if not has_light_tails(posterior, proposal, peak, offsets):
            raise GaveUp(Obstacle.UNCOVERED)
        return proposal


def _stretches(density: Density, peak: Gaussian, ways: Floats) -> Floats:
    """Along each way, the standard deviation of a Gaussian that falls as far as the density does."""
    falls = peak.value - density.log_density(peak.centre + _MATCHED_AT * ways)
    with np.errstate(all="ignore"):
        stretches = _MATCHED_AT / np.sqrt(2 * falls)
    if not ((stretches > 1 / _MOST_STRETCH) & (stretches < _MOST_STRETCH)).all():
        raise GaveUp(Obstacle.UNCOVERED)
    return stretches
