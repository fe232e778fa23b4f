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
_FITS, _DRAWS_FOR_A_FIT, _ROUNDS_OF_LEARNING = 4, 600, 3
# Once this share of the draws is effective, further fits would cost more than they save.
_GOOD_SHARE = 0.5
# Fewer effective draws than so many for each parameter cannot fix a covariance.
_FEWEST_EFFECTIVE = 5
# A part of the proposals comes from a single component that is so many times wider. It reaches tails that were missed.
_SHARE_OF_WIDE, _WIDER = 0.15, 1.8


class LearntProposalSampler(IndependenceSampler):
    # A mixture fits less closely than the Gaussian of a posterior that is nearly one, so chains stay longer in places.
    _worst_ratio = 15.0
    _discarded = 60
    _most_steps = 2_500

    @without_blas_threads()
    def _find_proposal(self) -> StudentMixture:
        posterior, peak, rng = self.task.posterior, self.task.shape, self.task.rng
        mixture = StudentMixture.of_axes(np.ones(1), peak.centre[None], peak.root[None])
        wide = StudentMixture.of_axes(np.ones(1), peak.centre[None], _WIDER * peak.root[None])
        used: list[StudentMixture] = []
        points, heights = np.empty((0, posterior.dimension)), np.empty(0)
        for fit in range(_FITS):
            progress.report("Exploring the posterior", fit / _FITS)
            used.append(_with_wide(mixture, wide))
            new = used[-1].draw(rng, _DRAWS_FOR_A_FIT)
            points, heights = np.vstack([points, new]), np.append(heights, posterior.log_density(new))
            all_used = StudentMixture.blend(*((1, each) for each in used))
            sample = WeightedSample(points, heights - all_used.log_density(points))
            if sample.effective_size < _FEWEST_EFFECTIVE * posterior.dimension:
                raise GaveUp(Obstacle.UNCOVERED)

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
            wide = StudentMixture.around(points[chosen], _WIDER)
            if sample.effective_size > _GOOD_SHARE * len(points):
                break
        return _with_wide(mixture, wide)


def _with_wide(mixture: StudentMixture, wide: StudentMixture) -> StudentMixture:
    return StudentMixture.blend((1 - _SHARE_OF_WIDE, mixture), (_SHARE_OF_WIDE, wide))
