"""Every number of parameters at which inference changes its way, and the choice of method.

These say what is tried. The constants that tune one method stand beside that method. None is a sharp edge: each marks
where a cost grows past about a second, or where a method stopped working in trials.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import TYPE_CHECKING

import numpy as np

from chalkfit.inference.mode.gaussian import Curvature
from chalkfit.inference.samplers.mixing import is_enough

if TYPE_CHECKING:
    from chalkfit.inference.samplers.sampler import Draws, Task
    from chalkfit.posterior import Posterior
    from chalkfit.settings import Method

# Up to so many parameters, a grid is cheap enough to be computed unasked: where sampling is in doubt, and to judge the
# Gaussian under the method "map". Its points grow by a factor of about 30 with each parameter.
MOST_FOR_A_SPARE_GRID = 3

# Up to so many, weighing draws from one fixed distribution works: from the peak's Gaussian, or from the prior. With
# more, a few draws carry all the weight.
MOST_FOR_PLAIN_WEIGHTS = 12
# Between separate peaks, more uneven weights are borne, since no other sampler crosses the valleys.
MOST_BETWEEN_PEAKS = 30
# An ensemble needs twice as many walkers as parameters, and its steps shorten as they grow.
MOST_FOR_ENSEMBLES = 20
# A dense metric costs the square of the parameters in every step of NUTS, and is estimated from a few thousand draws.
MOST_FOR_A_DENSE_METRIC = 150

# Up to so many, a function or a Stan program, whose curvature is taken by differences, gets one more round of search.
MOST_FOR_A_LONG_FUNCTION_SEARCH = 6
MOST_FOR_A_LONG_PROGRAM_SEARCH = 12
# So many parameters' tails are followed, each by a dozen climbs. The widest come first.
MOST_TAILS_FOLLOWED = 30
# Up to so many, every bounded parameter is tried against its bound. With more, only those that ran towards it.
MOST_FOR_PROBING_EVERY_BOUND = 50
# A larger hierarchy is climbed from its pooled fit alone.
MOST_FOR_A_HIERARCHY_SEARCH = 100
# A Hessian takes two gradients for each parameter, several times over. With more, no peaks are weighed, a Stan
# program's mode is not looked for, and no covariance is reported.
MOST_FOR_A_HESSIAN = 300
# Beyond, nearly all parameters are levels, and sparse solves are quicker.
MOST_FOR_DENSE_SOLVES = 600
# Telling what the data measure takes an eigendecomposition, which costs the cube of the parameters.
MOST_FOR_IDENTIFIABILITY = 1500

# From about so many rows, a posterior is near its Gaussian, and a gradient costs far more than NUTS gains by it.
_MANY_ROWS = 2_000
# In standard deviations. A step in the density matters to NUTS if it lies within the bulk.
_BULK = 1.5


class SamplerKind(Enum):
    INDEPENDENCE = auto()
    NUTS = auto()
    ENSEMBLE = auto()


def samplers_for(task: Task) -> Iterator[SamplerKind]:
    """In the order of trying. The next one runs if a sampler gives up, or `hands_over`."""
    posterior = task.posterior
    if _suits_independent_proposals(task):
        yield SamplerKind.INDEPENDENCE
    is_small = posterior.dimension <= MOST_FOR_ENSEMBLES
    has_gradient = posterior.structure.is_known_to_stan and not (is_small and _has_steps(task))
    if has_gradient:
        yield SamplerKind.NUTS
    if is_small or not has_gradient:
        yield SamplerKind.ENSEMBLE


def hands_over(kind: SamplerKind, posterior: Posterior, draws: Draws) -> bool:
    """Whether the next sampler will do better than these draws."""
    if kind is SamplerKind.INDEPENDENCE:
        return not is_enough(draws.mixing)
    if kind is SamplerKind.NUTS and posterior.dimension <= MOST_FOR_ENSEMBLES:
        # No gradient warns of a wall, so NUTS runs into it and diverges.
        return bool(draws.statistics["diverging"].any()) and posterior.has_walls
    return False


def may_fall_back_on_a_grid(method: Method, posterior: Posterior) -> bool:
    return method == "auto" and posterior.dimension <= MOST_FOR_A_SPARE_GRID


def _suits_independent_proposals(task: Task) -> bool:
    structure, size = task.posterior.structure, task.posterior.dimension
    curvatures = [peak.gaussian.curvature for peak in task.search.peaks]
    if len(curvatures) > 1:
        return size <= MOST_BETWEEN_PEAKS and Curvature.ROUGH not in curvatures
    is_near_gaussian = structure.is_smooth and curvatures == [Curvature.HESSIAN] and structure.cost >= _MANY_ROWS
    return size <= MOST_FOR_PLAIN_WEIGHTS and is_near_gaussian


def _has_steps(task: Task) -> bool:
    if task.posterior.structure.is_smooth:
        return False
    axes = task.shape.root.T
    return task.posterior.guide.may_jump_between(task.shape.centre + _BULK * np.vstack([axes, -axes]))
