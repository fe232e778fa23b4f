"""Every number of parameters at which inference changes its way, and the choice of method.

These say what is tried. The constants that tune one method stand beside that method, as the size from which curvatures
are sparse does in `chalkfit/sparse.py`. None is a sharp edge: each marks where a cost grows past about a second, or
where a method stopped working in trials.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import TYPE_CHECKING

from chalkfit.inference.mode.gaussian import Curvature

if TYPE_CHECKING:
    from chalkfit.inference.samplers.sampler import Task
    from chalkfit.posterior import Posterior, Structure

# Up to so many parameters, a grid is cheap enough to be computed unasked, to judge the Gaussian under the method "map".
# Its points grow by a factor of about 30 with each parameter.
MOST_FOR_A_SPARE_GRID = 3

# Up to so many, weighing draws from the peak's Gaussian works. With more, a few draws carry all the weight.
MOST_FOR_PLAIN_WEIGHTS = 12
# A population's mixture is fitted to a few thousand points, and each component has a whole covariance to fit.
MOST_FOR_A_POPULATION = 60
# With more, NUTS crosses a single mode sooner than a population does, even with careful settings.
MOST_FOR_A_QUICK_POPULATION = 16
# With more, a mixture that is fitted to a few thousand draws gives proposals that are seldom accepted.
MOST_FOR_LEARNT_PROPOSALS = 16
# A start that is not the prior is far too wide in some coordinates, and each of those takes stages to narrow.
MOST_FOR_A_START_FROM_AFAR = 16
# A dense metric costs the square of the parameters in every step of NUTS, and is estimated from a few thousand draws.
# Up to the second number, it may also be used where its entries are at most so many for each row of a gradient.
MOST_FOR_A_DENSE_METRIC, MOST_FOR_A_DENSE_METRIC_BESIDE_ROWS, _ENTRIES_PER_ROW = 150, 600, 25
# There it must save more steps than it costs. So many of its entries take as long as one row.
_ENTRIES_A_ROW_COSTS = 6
# Hamiltonian Monte Carlo corrects its metric at a cost of the cube of the parameters. With more, it keeps the peak's.
MOST_FOR_A_REFITTED_METRIC = 1500
# With more shared parameters, hidden values get no quadrature: independent proposals would seldom be accepted.
# The second number is for a hierarchy among them, which is further from a Gaussian.
MOST_FOR_QUADRATURE, MOST_FOR_QUADRATURE_IN_A_HIERARCHY = 40, 16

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
# Telling what the data measure takes an eigendecomposition, which costs the cube of the parameters.
MOST_FOR_IDENTIFIABILITY = 1500

# From about so many rows, a posterior is near its Gaussian, and a gradient costs far more than NUTS gains by it.
_MANY_ROWS = 2_000
# With fewer rows a gradient costs NUTS little, and long tails, which it follows better, are common.
_FEWEST_ROWS_FOR_SKEWED_PROPOSALS = 100
# With more rows, the way from the prior takes over a quarter of a minute.
MOST_ROWS_TO_EXPLORE = 20_000

# A population's budget in evaluations: as many as go through so many rows, and at least so many. An evaluation costs
# some rows itself, and more for each parameter. A run that only checks another method gets a part of that.
_ROWS_OF_EVALUATIONS, _FEWEST_EVALUATIONS = 1.5e9, 300_000
_ROWS_AN_EVALUATION_COSTS, _ROWS_A_PARAMETER_COSTS = 200, 5
_SHARE_FOR_A_CHECK = 0.15
# An evaluation with a quadrature in each of thousands of rows takes milliseconds.
_FEWEST_WITH_QUADRATURE = 60_000
# A Python function's cost is not known. Its budget is so many calls for each parameter, of at least so many.
_CALLS_PER_PARAMETER, _FEW_PARAMETERS = 150_000, 4

# Where equations are solved, a sampler's budget is so many terms, which take about 40 s.
_TERMS_WITH_SOLVING = 4e9
# With a budget of fewer evaluations for each parameter, walkers would not arrive from the prior.
_FEWEST_TO_EXPLORE = 9_000
# Hamiltonian Monte Carlo gets so many gradients whatever they cost. A large hierarchy that mixes well needs half.
_FEWEST_GRADIENTS = 60_000
# A gradient costs so many evaluations, and a call for any number of them so many terms more.
_EVALUATIONS_A_GRADIENT_COSTS, _TERMS_A_CALL_COSTS = 5, 40_000


class SamplerKind(Enum):
    INDEPENDENCE = auto()
    SKEWED_PROPOSALS = auto()
    LEARNT_PROPOSALS = auto()
    NUTS = auto()
    CAREFUL_NUTS = auto()
    HAMILTONIAN = auto()
    POPULATION = auto()


def can_be_explored(posterior: Posterior) -> bool:
    """Whether walkers can come from further away than the peaks."""
    if posterior.structure.solving_cost and population_budget(posterior) < _FEWEST_TO_EXPLORE * posterior.dimension:
        return False
    return posterior.dimension <= MOST_FOR_A_POPULATION and posterior.structure.cost <= MOST_ROWS_TO_EXPLORE


def suits_quadrature(shared_parameters: int, is_hierarchical: bool) -> bool:
    return shared_parameters <= (MOST_FOR_QUADRATURE_IN_A_HIERARCHY if is_hierarchical else MOST_FOR_QUADRATURE)


def population_budget(posterior: Posterior, is_for_a_check: bool = False) -> int:
    size, structure = posterior.dimension, posterior.structure
    if not structure.is_black_box:
        rows = _rows_of_an_evaluation(posterior)
        whole = max(
            _ROWS_OF_EVALUATIONS / rows, _FEWEST_WITH_QUADRATURE if structure.has_quadrature else _FEWEST_EVALUATIONS
        )
        if structure.solving_cost:
            whole = min(whole, _TERMS_WITH_SOLVING / (rows + structure.solving_cost))
    else:
        whole = _CALLS_PER_PARAMETER * max(size, _FEW_PARAMETERS)
    return int(whole * _SHARE_FOR_A_CHECK if is_for_a_check else whole)


def share_of_gradient_budget(posterior: Posterior, calls: int, gradients: int) -> float:
    """What Hamiltonian Monte Carlo has spent with so many gradients, made in so many calls."""
    each = _EVALUATIONS_A_GRADIENT_COSTS * (_rows_of_an_evaluation(posterior) + posterior.structure.solving_cost)
    return (calls * _TERMS_A_CALL_COSTS + gradients * each) / max(_TERMS_WITH_SOLVING, _FEWEST_GRADIENTS * each)


def suits_a_dense_metric(size: int, rows: float, elongation: Callable[[], float]) -> bool:
    """`rows` is what a gradient goes through, and infinite if that is not known.

    `elongation` measures how many times as many steps a diagonal metric would take.
    """
    if size <= MOST_FOR_A_DENSE_METRIC:
        return size > 1
    is_affordable = size <= MOST_FOR_A_DENSE_METRIC_BESIDE_ROWS and size**2 <= _ENTRIES_PER_ROW * rows < math.inf
    return is_affordable and elongation() > 1 + size**2 / (_ENTRIES_A_ROW_COSTS * rows)


def suits_a_pilot(size: int, rows: float) -> bool:
    """Whether an attempt of NUTS is so slow that it pays to fit its metric and the length of its paths first."""
    return size > MOST_FOR_A_POPULATION and _MANY_ROWS <= rows < math.inf


def _rows_of_an_evaluation(posterior: Posterior) -> int:
    """Without any solving."""
    return posterior.structure.cost + _ROWS_AN_EVALUATION_COSTS + _ROWS_A_PARAMETER_COSTS * posterior.dimension


def has_a_quick_population(posterior: Posterior) -> bool:
    """Whether one takes only about a second, so that it is the first resort in any doubt."""
    return posterior.dimension <= MOST_FOR_A_QUICK_POPULATION and posterior.structure.cost < _MANY_ROWS


def samplers_for(task: Task) -> Iterator[SamplerKind]:
    """In the order of trying. The next one runs if a sampler gives up, or its draws are poor."""
    posterior, structure = task.posterior, task.posterior.structure
    if _suits_independent_proposals(task) and task.is_covered:
        yield SamplerKind.INDEPENDENCE
    if _suits_skewed_proposals(task) and task.is_covered:
        yield SamplerKind.SKEWED_PROPOSALS
    if _suits_learnt_proposals(task):
        yield SamplerKind.LEARNT_PROPOSALS
    quick, careful = _gradient_samplers(structure)
    if not careful:
        yield SamplerKind.POPULATION
    elif posterior.dimension > MOST_FOR_A_POPULATION:
        yield careful
    elif _has_costly_gradients(posterior) or not (task.is_covered or _has_one_large_mode(task)):
        yield SamplerKind.POPULATION
        # Chains can cross shallow valleys, and in many parameters they may mix where the walkers have not.
        if not task.survey or task.survey.modes == 1 or posterior.dimension > MOST_FOR_A_QUICK_POPULATION:
            yield careful
    elif quick and has_a_quick_population(posterior):
        yield from (quick, SamplerKind.POPULATION, careful)
    else:
        yield from (careful, SamplerKind.POPULATION)


def _gradient_samplers(structure: Structure) -> tuple[SamplerKind | None, SamplerKind | None]:
    """The one that gives up early and the one that goes on, where the posterior has such."""
    if structure.solving_cost and not structure.has_quadrature:
        return None, SamplerKind.HAMILTONIAN
    if structure.is_known_to_stan:
        return SamplerKind.NUTS, SamplerKind.CAREFUL_NUTS
    return None, None


def _has_costly_gradients(posterior: Posterior) -> bool:
    """Whether a population is quicker than NUTS even on a single peak."""
    structure = posterior.structure
    is_costly = structure.has_series or structure.has_slow_functions
    return is_costly and posterior.dimension <= MOST_FOR_A_QUICK_POPULATION


def _suits_independent_proposals(task: Task) -> bool:
    return _has_a_plain_peak(task) and task.posterior.structure.cost >= _MANY_ROWS


def _suits_skewed_proposals(task: Task) -> bool:
    structure = task.posterior.structure
    has_the_rows = structure.cost >= _FEWEST_ROWS_FOR_SKEWED_PROPOSALS
    return _has_a_plain_peak(task) and structure.is_plain_formula and has_the_rows


def _has_a_plain_peak(task: Task) -> bool:
    """Whether weighing draws from around it can work."""
    is_rounded = task.posterior.structure.is_smooth and task.search.best.curvature is Curvature.HESSIAN
    return is_rounded and task.posterior.dimension <= MOST_FOR_PLAIN_WEIGHTS


def _suits_learnt_proposals(task: Task) -> bool:
    """Where NUTS is missing or slow, they are worth trying on any single peak."""
    structure = task.posterior.structure
    if structure.has_quadrature:
        return task.is_covered or not can_be_explored(task.posterior)
    if structure.solving_cost:
        # They take a fifth to a tenth of the work of chains or of a population.
        return task.posterior.dimension <= MOST_FOR_LEARNT_PROPOSALS and task.is_covered
    return structure.has_series and task.is_covered and _suits_independent_proposals(task)


def _has_one_large_mode(task: Task) -> bool:
    """Whether a survey finds only one mode, in so many parameters that gradients are worth having."""
    if task.posterior.dimension <= MOST_FOR_A_QUICK_POPULATION or task.posterior.structure.is_stepwise.any():
        return False
    return bool(task.survey and task.survey.modes == 1 and not task.survey.failure)
