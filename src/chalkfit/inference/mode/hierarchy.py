"""Coordinates that suit a hierarchy's data, and whether its joint density has a mode worth reporting."""

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.binding.leaves import SlotLeaf
from chalkfit.expressions import leaves
from chalkfit.inference.mode.climbing import climb
from chalkfit.inference.mode.marginal import with_true_rivals
from chalkfit.inference.mode.mode import Mode, ModeOutcome, NoFiniteMode, mode_near
from chalkfit.inference.mode.peaks import Search
from chalkfit.inference.mode.search import find_peaks
from chalkfit.inference.mode.tuning import FEWEST_TUNINGS, climb_tuned, same_point
from chalkfit.inference.policy import MOST_FOR_A_HIERARCHY_SEARCH, MOST_FOR_A_POPULATION
from chalkfit.parallel import without_blas_threads
from chalkfit.posterior import ModelPosterior
from chalkfit.transforms.coordinates import Coordinates

# The pooled fit only prepares the search, so its climbs are few, short and rough.
_POOLED_SCREENED = 30
_POOLED_CLIMBED = 6
_POOLED_ITERATIONS = 25
_POOLED_TOLERANCE = 0.1

# In standard deviations: a point further than this from a peak is outside its bulk.
_OUTSIDE_THE_BULK = 3

# Moves of a spread's logarithm, evenly spaced, and so far out that only the density's limiting behaviour is left.
# They go both ways, since a concentration shrinks the spread by growing.
_SPREAD_PROBES = np.array([[-10, -14, -18], [10, 14, 18]])
# A density without limit rises by more than this from the first probe to the second,
_CLEAR_RISE = 1
# and by as much again to the third, to within this.
_SLACKENING = 0.1


@without_blas_threads()
def tune(posterior: ModelPosterior, start: Floats | None = None) -> tuple[ModelPosterior, Search]:
    """The same posterior in coordinates that are fitted to it, and its peaks there. `start` replaces the pooled fit."""
    is_small = posterior.dimension <= MOST_FOR_A_HIERARCHY_SEARCH
    point = _pooled_fit(posterior, climbers=_POOLED_CLIMBED if is_small else 1) if start is None else start
    if start is None and posterior.dimension > MOST_FOR_A_POPULATION:
        from chalkfit.inference.mode.large_hierarchy import search_by_level

        posterior, search = search_by_level(posterior, point)
    else:
        top = climb_tuned(posterior, point, most_tunings=FEWEST_TUNINGS)
        posterior, search = top.posterior, Search.of_one_climb(top.gaussian)
    if not is_small:
        return posterior, search
    search = find_peaks(posterior, search.others, rounds=1)
    if posterior.dimension > MOST_FOR_A_POPULATION:  # Otherwise a population weighs the peaks, false ones too.
        search = with_true_rivals(posterior, search, sets_spread(posterior) | posterior.structure.is_scatter)
    return posterior, search


def _pooled_fit(posterior: ModelPosterior, climbers: int) -> Floats:
    """The best point with every level at the centre of its prior. That says nothing of the spreads, which are held."""
    is_level = _is_level(posterior)
    starts = np.where(is_level, 0, posterior.guide.starts(np.random.default_rng(0), _POOLED_SCREENED))
    values = posterior.log_density(starts)
    if not np.isfinite(values).any():
        # The data rule out equal levels.
        return find_peaks(posterior, rounds=2).best.centre
    is_held = is_level | sets_spread(posterior)
    highest = starts[np.argsort(-values)[:climbers]]
    chosen = np.where(is_held, starts[0], highest)
    fixed = np.broadcast_to(is_held, chosen.shape)
    ends = climb(posterior, chosen, iterations=_POOLED_ITERATIONS, tolerance=_POOLED_TOLERANCE, fixed=fixed)
    return ends.best_first().points[0]


def _is_level(posterior: ModelPosterior) -> Bools:
    """Which coordinates have a prior that other parameters set."""
    found = np.zeros(posterior.dimension, bool)
    for transform in posterior.coordinates.transforms.values():
        found[transform.parameter.positions] = bool(transform.spread)
    return found


def sets_spread(posterior: ModelPosterior) -> Bools:
    """Which coordinates set the width of such a prior."""
    widths = [transform.spread[1] for transform in posterior.coordinates.transforms.values() if transform.spread]
    found = np.zeros(posterior.dimension, bool)
    for leaf in leaves(SlotLeaf, *widths):
        found[leaf.positions] = True
    return found


def hierarchy_mode(posterior: ModelPosterior, search: Search) -> ModeOutcome:
    """As a spread shrinks to zero with every level at the centre, the joint density mostly grows without limit."""
    peak = search.best
    # In coordinates that are not tuned, a level is at the centre of its prior where its coordinate is 0.
    plain = posterior.in_coordinates(Coordinates(posterior.coordinates.bound))
    point = same_point(peak.centre, posterior, plain)
    for transform in plain.coordinates.transforms.values():
        if not transform.spread:
            continue
        for leaf in leaves(SlotLeaf, transform.spread[1]):
            if _grows_without_limit(plain, point, transform.parameter.positions, np.unique(leaf.positions)):
                return NoFiniteMode(f"it grows without limit as the spread set by {leaf.name} shrinks to zero")

    mode = mode_near(posterior, peak.centre)
    if isinstance(mode, Mode):
        has_left_bulk = np.abs(mode.gaussian.centre - peak.centre) > _OUTSIDE_THE_BULK * peak.sd
        if has_left_bulk[sets_spread(plain)].any():
            return NoFiniteMode(
                "its highest point is a narrow spike at a small spread, away from the bulk of the posterior"
            )
    return mode


def _grows_without_limit(plain: ModelPosterior, point: Floats, levels: Ints, spreads: Ints) -> bool:
    """With the coordinates `levels` at their centre, as the coordinates `spreads` go far one way or the other."""
    probes = np.tile(point, (_SPREAD_PROBES.size, 1))
    probes[:, levels] = 0
    probes[:, spreads] += _SPREAD_PROBES.reshape(-1, 1)
    with np.errstate(invalid="ignore"):
        heights = plain.log_density(probes, jacobian=False).reshape(_SPREAD_PROBES.shape)
        first_rise, second_rise = np.diff(heights).T
        return bool(((first_rise > _CLEAR_RISE) & (second_rise > first_rise - _SLACKENING)).any())
