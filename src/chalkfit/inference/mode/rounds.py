"""One round of the search: which starts are worth a climb, and how far each is followed."""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference.mode.climbing import Climb, climb
from chalkfit.inference.mode.steps import settle
from chalkfit.posterior import Density, Posterior

# Climbs whose values differ by less have reached the same height: 5% in density, far more than their tolerance.
SAME_HEIGHT = 0.05

# One solution leaves a start short of its best where a bound cuts the step, or where the noise was far off.
_SETTLINGS_BEFORE_SCREENING = 2
# One start in so many is cautious.
_CAUTIOUS_ONE_IN = 3

# Most climbs end within the first leg. Only the highest of the rest go on, since some would crawl for ever.
_FIRST_LEG = 40
_SECOND_LEG = 100
_MOST_IN_SECOND_LEG = 24

# Under a flat prior, the Jacobian can carry a logarithm upwards for ever. A climb that ends e^25 times beyond every
# start has gone that way.
_RUNAWAY = 25

# Starts that are partly new keep each coordinate of the best point with this chance, and so many are screened for each.
_CHANCE_OF_KEEPING = 0.7
_SCREENED_PER_CLIMB = 20


def choose_quickly(density: Density, proposed: Floats, count: int) -> Floats:
    """Up to `count` starts, screened as they are and then settled. The first stays as it is: it may be the user's."""
    chosen = _mixed_choice(*_possible(density, proposed), count)
    if not len(chosen):
        return chosen
    settled, _ = settle(density, chosen)
    return np.vstack([chosen[:1], settled[1:]])


def choose_thoroughly(density: Density, proposed: Floats, count: int) -> Floats:
    """Up to `count` starts, screened after settling, so that a wrong amplitude does not hide a right position."""
    starts, values = _possible(density, proposed)
    if not len(starts):
        return starts
    for _ in range(_SETTLINGS_BEFORE_SCREENING):
        starts, values = settle(density, starts)
    return _mixed_choice(starts, values, count)


def _possible(density: Density, starts: Floats) -> tuple[Floats, Floats]:
    """The starts at which the density is positive, and their values."""
    values = density.log_density(starts)
    is_finite = np.isfinite(values)
    return starts[is_finite], values[is_finite]


def _mixed_choice(starts: Floats, values: Floats, count: int) -> Floats:
    """The first guess, the highest, and some at random: the highest alone would crowd into one broad basin."""
    as_proposed = range(len(starts))
    highest = np.argsort(-values)[: count // 2]
    without_repeats = list(dict.fromkeys([*as_proposed[:1], *highest, *as_proposed[:count]]))
    return starts[without_repeats[:count]]


def climb_from(posterior: Posterior, starts: Floats, best_so_far: float, is_thorough: bool) -> Climb:
    """The ends of climbs from the starts, best first, without those on a spike and those that ran away."""
    settling = is_thorough and bool(posterior.structure.is_linear.any())
    # A long step can leap a pole or a ridge, for better or worse, so some climbers take only short ones.
    # The first guess is climbed both ways.
    starts = np.vstack([starts[:1], starts])
    cautious = np.arange(len(starts)) % _CAUTIOUS_ONE_IN == 1
    can_run_away = posterior.structure.has_improper_prior & (posterior.structure.sides == 1)
    ceiling = np.where(can_run_away, starts.max(axis=0) + _RUNAWAY, np.inf)

    ends = climb(posterior, starts, iterations=_FIRST_LEG, settling=settling, cautious=cautious)
    ends = _genuine(posterior, ends, ceiling)
    going = np.flatnonzero(~ends.is_done)[:_MOST_IN_SECOND_LEG]
    if not len(going):
        return ends
    best = max(best_so_far, ends.values[0])
    further = climb(posterior, ends.points[going], iterations=_SECOND_LEG, settling=settling, give_up_below=best)
    return _genuine(posterior, ends.replaced(going, further), ceiling)


def _genuine(posterior: Posterior, ends: Climb, ceiling: Floats) -> Climb:
    """Those that are below the ceiling and not on a spike, best first."""
    is_genuine = [(point < ceiling).all() and not posterior.guide.is_spike(point) for point in ends.points]
    return ends.take(np.array(is_genuine, bool)).best_first()


def climb_partly_anew(posterior: Posterior, reached: Climb, rng: np.random.Generator, count: int) -> Climb:
    """Often only one part of a curve has gone astray. These climbs keep the rest from the best so far.

    Only those that improve on it are returned: a return to it is no independent arrival.
    """
    fresh = posterior.guide.starts(rng, _SCREENED_PER_CLIMB * count)
    is_kept = rng.random(fresh.shape) < _CHANCE_OF_KEEPING
    starts = choose_thoroughly(posterior, np.where(is_kept, reached.points[0], fresh), count)
    if not len(starts):
        return Climb.empty(posterior.dimension)
    ends = climb_from(posterior, starts, reached.values[0], is_thorough=True)
    return ends.take(ends.values > reached.values[0] + SAME_HEIGHT)
