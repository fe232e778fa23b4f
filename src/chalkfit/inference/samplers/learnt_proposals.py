"""Independent proposals from a mixture that is first fitted to the posterior, for a density that is slow to evaluate.

With random curves or hidden values there is often one peak, but a skewed one. This takes a quarter of a population's
evaluations.
"""

import numpy as np

from chalkfit import progress
from chalkfit.inference.importance import WeightedSample
from chalkfit.inference.samplers.independence import IndependenceSampler
from chalkfit.inference.samplers.population.learning import learn
from chalkfit.inference.samplers.population.mixture import StudentMixture
from chalkfit.inference.samplers.population.tempering import resampled
from chalkfit.inference.samplers.sampler import GaveUp, Obstacle
from chalkfit.parallel import without_blas_threads

# The mixture is fitted so many times, each time to all the draws so far, of which it adds so many.
_FITS, _DRAWS_FOR_A_FIT, _ROUNDS_OF_LEARNING = 6, 600, 3
# Once this share of the draws is effective, further fits would cost more than they save.
_GOOD_SHARE = 0.5
# Fewer effective draws than so many for each parameter cannot fix a covariance.
_FEWEST_EFFECTIVE = 5
# In so many of the first fits, the log weights are instead multiplied by this until there are enough.
_FITS_TO_FIND_THE_MASS, _FLATTENING, _MOST_FLATTENINGS = 2, 0.7, 30
# Shares of the proposals come from single components that are so many times wider. They reach the long tail that a
# curve's length has when the series is not much longer.
_SHARES_BY_WIDTH = {1.3: 0.2, 2.0: 0.15, 3.2: 0.07}


class LearntProposalSampler(IndependenceSampler):
    # A mixture fits less closely than the Gaussian of a posterior that is nearly one, so chains stay longer in places.
    _worst_ratio = 40.0
    _discarded = 60
    _most_steps = 2_500

    @without_blas_threads()
    def _find_proposal(self) -> StudentMixture:
        posterior, peak, rng = self.task.posterior, self.task.shape, self.task.rng
        mixture = StudentMixture.of_axes(np.ones(1), peak.centre[None], peak.root[None])
        wide = [StudentMixture.of_axes(np.ones(1), peak.centre[None], by * peak.root[None]) for by in _SHARES_BY_WIDTH]
        used: list[StudentMixture] = []
        points, heights = np.empty((0, posterior.dimension)), np.empty(0)
        for fit in range(_FITS):
            progress.report("Exploring the posterior", fit / _FITS)
            used.append(_with_wide(mixture, wide))
            new = used[-1].draw(rng, _DRAWS_FOR_A_FIT)
            points, heights = np.vstack([points, new]), np.append(heights, posterior.log_density(new))
            all_used = StudentMixture.blend(*((1, each) for each in used))
            sample = WeightedSample(points, heights - all_used.log_density(points))
            needed = _FEWEST_EFFECTIVE * posterior.dimension
            if sample.effective_size < needed and fit >= _FITS_TO_FIND_THE_MASS:
                raise GaveUp(Obstacle.UNCOVERED)
            is_good = sample.effective_size > _GOOD_SHARE * len(points)
            sample = _flattened(sample, needed)

            chosen = resampled(sample.log_weights, len(points), rng)
            mixture = learn(
                mixture,
                points[chosen],
                heights[chosen],
                effective=sample.effective_size,
                rounds=_ROUNDS_OF_LEARNING,
                log_density=posterior.log_density,
                rng=rng,
            )
            wide = [StudentMixture.around(points[chosen], by) for by in _SHARES_BY_WIDTH]
            if is_good:
                break
        return _with_wide(mixture, wide)


def _flattened(sample: WeightedSample, needed: float) -> WeightedSample:
    """With weights so even that enough draws are effective. A fit to those goes part of the way."""
    for _ in range(_MOST_FLATTENINGS):
        if sample.effective_size >= needed:
            break
        sample = WeightedSample(sample.points, _FLATTENING * sample.log_weights)
    return sample


def _with_wide(mixture: StudentMixture, wide: list[StudentMixture]) -> StudentMixture:
    shares = _SHARES_BY_WIDTH.values()
    return StudentMixture.blend((1 - sum(shares), mixture), *zip(shares, wide, strict=True))
