"""The peaks of the density in free coordinates, found without starting values.

The Jacobian is included: it keeps a search off the bounds, and a peak's volume is then its share of the posterior.
"""

from typing import NamedTuple

import numpy as np

from chalkfit import progress
from chalkfit.arrays import Floats
from chalkfit.inference.mode.climbing import Climb, climb
from chalkfit.inference.mode.gaussian import data_shares
from chalkfit.inference.mode.peaks import Search
from chalkfit.inference.mode.rounds import SAME_HEIGHT, choose_quickly, choose_thoroughly, climb_from, climb_partly_anew
from chalkfit.inference.mode.weighing import distinct_ends, weigh
from chalkfit.posterior import Density, Posterior
from chalkfit.posterior.guide import STARTS_FOR_A_GUESS


class _Round(NamedTuple):
    screened: int  # starts at which the density is evaluated
    climbed: int  # of those, how many are climbed from


# The first is enough for most fits. A later one runs only if those before it leave doubt.
_ROUNDS = (_Round(150, 9), _Round(1000, 32), _Round(4000, 64), _Round(8000, 96), _Round(8000, 96), _Round(8000, 96))

# A costly density gets smaller rounds. Work is counted, not timed, so that results repeat. These are rough measures.
_WORK_PER_STEP = 2e7  # of all the climbers of a round
_WORK_PER_TERM = 60
_WORK_PER_DERIVATIVE = 10
_MOST_DERIVATIVES_PER_TERM = 12  # further parameters are mostly levels, of which a row has few
_CUBED_PARAMETERS_PER_WORK = 10  # in solving for a step
_FEWEST_CLIMBERS = 3
_MOST_SCREENED_PER_CLIMBER = 60
_TERMS_SCREENED = 4_000_000
_SCREENED_AT_ANY_COST = 100
# Where equations are solved, in terms: one evaluation of all a round's climbers, and of all that it screens. If even
# the fewest climbers cost more, there are only so many rounds.
_SOLVING_PER_STEP, _SOLVING_SCREENED, _COSTLY_ROUNDS = 800_000, 100_000_000, 2
_MORE_SCREENED_IN_SERIES, _MOST_SCREENED_IN_SERIES = 3, 2_000

# How many climbs must reach the best height for the search to end. These were chosen by trial.
_ARRIVALS_IF_LINEAR = 3  # such a density has one peak
_SHARE_ARRIVING_AT_ONCE = 0.75  # in the first round
_ARRIVALS_AT_A_NEW_BEST = 12
_ARRIVALS_AT_AN_OLD_BEST = 4  # which a whole round has failed to beat
# With more different heights than this, the landscape is rugged.
_MOST_HEIGHTS_IF_SIMPLE = 3
# Where the data give a direction less than this share of its precision, the top may be the middle of a plateau.
_LEAST_DATA_SHARE = 0.1

# So many of the tops found on a sample of the rows are climbed again on all of them.
_MOST_CLIMBED_ON_ALL_ROWS = 4
# Enough for the climbs that follow the rounds, which begin near a top or run straight to one.
_ITERATIONS_TO_FINISH = 100


class _Reached(NamedTuple):
    """What all the rounds together came to."""

    ends: Climb  # best first; empty if every climb ran away or ended on a spike
    last_starts: Floats  # of the last round that had any; empty if the density was zero wherever it was tried


def find_peaks(posterior: Posterior, known: Floats | None = None, rounds: int = len(_ROUNDS)) -> Search:
    """Searches for at most so many rounds. `known` are points to climb from as well."""
    # A seed of its own: where the mode lies must not depend on the user's.
    rng = np.random.default_rng(0)
    cheap = posterior.thinned(rng)
    first_guess = cheap.guide.starts(rng, STARTS_FOR_A_GUESS)[0]
    ends, last_starts = _run_rounds(cheap, known, rounds, rng)
    if not len(last_starts):
        raise posterior.guide.why_zero(first_guess)

    arrivals = _arrivals(ends)
    if not ends:
        # If the Jacobian carried every climb away, the density as written still has a top.
        # If every climb ended on a spike, so will these, and sampling starts from there.
        ends = climb(cheap, last_starts, iterations=_ITERATIONS_TO_FINISH, jacobian=False).best_first()
        cheap.guide.require_scatter(ends.points[0])

    tops = distinct_ends(cheap, ends)
    if cheap is not posterior:
        centres = np.array([top.centre for top in tops[:_MOST_CLIMBED_ON_ALL_ROWS]])
        tops = distinct_ends(posterior, climb(posterior, centres, iterations=_ITERATIONS_TO_FINISH).best_first())
    peaks = weigh(posterior, tops, first_guess, rng)
    return Search(peaks, np.array([top.centre for top in tops]), len(ends), arrivals)


def _run_rounds(posterior: Posterior, known: Floats | None, rounds: int, rng: np.random.Generator) -> _Reached:
    ends = Climb.empty(posterior.dimension)
    last_starts = ends.points
    if _FEWEST_CLIMBERS * posterior.structure.solving_cost > _SOLVING_PER_STEP:
        rounds = min(rounds, _COSTLY_ROUNDS)
    for number, planned in enumerate(_ROUNDS[:rounds]):
        progress.report("Searching for the mode")
        is_first = number == 0
        size = _affordable(posterior, planned)
        starts = _first_starts(posterior, size, known, rng) if is_first else _later_starts(posterior, size, ends, rng)
        if not len(starts):
            continue
        last_starts = starts

        best_before = ends.values.max(initial=-np.inf)
        ends = ends.joined(climb_from(posterior, starts, best_before, is_thorough=not is_first)).best_first()
        if not ends and is_first:
            continue
        if not ends:
            break
        posterior.guide.require_scatter(ends.points[0])
        if number > 1:
            ends = ends.joined(climb_partly_anew(posterior, ends, rng, size.climbed // 2)).best_first()
        if _is_convincing(posterior, ends, is_first, has_improved=ends.values[0] > best_before + SAME_HEIGHT):
            break
    return _Reached(ends, last_starts)


def _affordable(density: Density, planned: _Round) -> _Round:
    terms, dimension = density.structure.cost, density.dimension
    work_per_term = _WORK_PER_TERM + _WORK_PER_DERIVATIVE * min(dimension, _MOST_DERIVATIVES_PER_TERM)
    work_per_climber = terms * work_per_term + dimension**3 / _CUBED_PARAMETERS_PER_WORK
    climbers = max(_FEWEST_CLIMBERS, int(_WORK_PER_STEP / work_per_climber))
    screened = min(_MOST_SCREENED_PER_CLIMBER * climbers, _TERMS_SCREENED // terms + _SCREENED_AT_ANY_COST)
    if solving := density.structure.solving_cost:
        climbers = min(climbers, max(_FEWEST_CLIMBERS, int(_SOLVING_PER_STEP / solving)))
        screened = min(screened, _SOLVING_SCREENED // solving + _SCREENED_AT_ANY_COST)
    return _Round(min(planned.screened, screened), min(planned.climbed, climbers))


def _first_starts(posterior: Posterior, size: _Round, known: Floats | None, rng: np.random.Generator) -> Floats:
    chosen = choose_quickly(posterior, posterior.guide.starts(rng, size.screened), size.climbed)
    return chosen if known is None else np.vstack([known, chosen])


def _later_starts(posterior: Posterior, size: _Round, ends: Climb, rng: np.random.Generator) -> Floats:
    structure = posterior.structure
    if not (structure.has_series and ends):
        return choose_thoroughly(posterior, posterior.guide.starts(rng, size.screened), size.climbed)
    # Random curves cannot be solved for as noise can, and wrong ones would hide how well a start's formula fits.
    # Starts that share those of the best point also share most of the work, so there can be more of them.
    starts = posterior.guide.starts(rng, min(_MORE_SCREENED_IN_SERIES * size.screened, _MOST_SCREENED_IN_SERIES))
    return choose_thoroughly(posterior, np.where(structure.is_scatter, ends.points[0], starts), size.climbed)


def _arrivals(ends: Climb) -> int:
    """How many reached the best height."""
    return int((ends.values >= ends.values.max(initial=-np.inf) - SAME_HEIGHT).sum())


def _is_convincing(posterior: Posterior, ends: Climb, is_first: bool, has_improved: bool) -> bool:
    """Whether another round is unlikely to find a better peak than the first of `ends`."""
    best = ends.points[0]
    arrivals = _arrivals(ends)
    is_linear = (posterior.structure.is_linear | posterior.structure.is_noise).all()
    if is_linear and arrivals >= _ARRIVALS_IF_LINEAR:
        return True
    # The model may simply be wrong. But in one round, or in a rugged landscape, the peak that fits is easily missed.
    if posterior.guide.has_patterned_residuals(best) and (is_first or _is_rugged(ends)):
        return False
    if is_first:
        return arrivals >= _SHARE_ARRIVING_AT_ONCE * len(ends) and _data_decide(posterior, best)
    return arrivals >= (_ARRIVALS_AT_A_NEW_BEST if has_improved else _ARRIVALS_AT_AN_OLD_BEST)


def _is_rugged(ends: Climb) -> bool:
    heights = np.unique(np.round(ends.values[ends.is_done]))
    return len(heights) > _MOST_HEIGHTS_IF_SIMPLE


def _data_decide(density: Density, point: Floats) -> bool:
    """In every direction. Where a parameter has lost its effect, all starts can agree on the middle of a plateau."""
    _, shares = data_shares(density, point[None])
    return bool(shares.min() > _LEAST_DATA_SHARE)
