"""The crossing of two sides between two ends, for many problems at once."""

from collections.abc import Callable

import numpy as np

from chalkfit.arrays import Floats, Ints

# A few roundings, as a share: of the root, for its precision, and of the two sides, for them to count as equal.
ROUNDING = 4 * np.finfo(float).eps
TINY = 1e-300
# Halving alone finds a root that is 1e-30 of its range in fewer.
MOST_ITERATIONS = 200
# An end at which a side is 0 / 0 is moved in by this share of the range.
INSIDE = 1e-12
# The sides have only jumped past each other if they are still this share of their first gap apart.
JUMP = 1e-3

# From values of the unknown, and the numbers of their problems, to both sides.
Sides = Callable[[Floats, Ints], tuple[Floats, Floats]]


def gaps_at(sides: Sides, places: Floats, which: Ints) -> Floats:
    """Both are arrays of places × problems."""
    gaps = _gap(sides, places.ravel(), np.tile(which, len(places)))
    return np.broadcast_to(gaps, places.size).reshape(places.shape)


@np.errstate(all="ignore")
def _gap(sides: Sides, unknown: Floats, which: Ints) -> Floats:
    left, right = sides(unknown, which)
    gap = left - right
    return np.where(np.abs(gap) < ROUNDING * np.abs(left), 0.0, gap)


@np.errstate(all="ignore")
def find_root(sides: Sides, lower: Floats, upper: Floats) -> Floats:
    """NaN where the sides do not cross.

    This is Chandrupatla's method (1997), which interpolates where that is safe, and otherwise halves. SciPy has it too,
    but takes longer to import than a fit to run.
    """
    a, at_a = _usable_end(sides, lower, upper)
    b, at_b = _usable_end(sides, upper, lower)
    found = np.full(len(lower), np.nan)
    first_gap = np.abs(np.nan_to_num(at_a, posinf=0, neginf=0)) + np.abs(np.nan_to_num(at_b, posinf=0, neginf=0))

    which = np.flatnonzero((np.sign(at_a) * np.sign(at_b) < 0) & (lower < upper))
    a, at_a, b, at_b = a[which], at_a[which], b[which], at_b[which]
    share = np.full(len(which), 0.5)
    for _ in range(MOST_ITERATIONS):
        if not len(which):
            break
        # The root lies between a, which is the newest point, and b. The point that has just been dropped is c.
        new = a + share * (b - a)
        at_new = _gap(sides, new, which)
        replaces_a = (at_new < 0) == (at_a < 0)
        c, at_c = np.where(replaces_a, a, b), np.where(replaces_a, at_a, at_b)
        b, at_b = np.where(replaces_a, b, a), np.where(replaces_a, at_b, at_a)
        a, at_a = new, at_new

        least_share = (ROUNDING * np.abs(a) + TINY) / np.abs(b - a)
        share = np.clip(_next_share(a, b, c, at_a, at_b, at_c), least_share, 1 - least_share)
        is_done = (least_share > 0.5) | (at_a == 0) | np.isnan(at_a)
        if is_done.any():
            is_root = is_done & ((np.abs(at_a) <= JUMP * first_gap[which]) | (first_gap[which] == 0))
            found[which[is_root]] = a[is_root]
            which, a, at_a, b, at_b, share = (array[~is_done] for array in (which, a, at_a, b, at_b, share))
    return found


def _usable_end(sides: Sides, end: Floats, other: Floats) -> tuple[Floats, Floats]:
    """The end, or a point just inside it; and the gap there."""
    gap = _gap(sides, end, np.arange(len(end))) + np.zeros(len(end))
    if len(undefined := np.flatnonzero(np.isnan(gap))):
        end = np.where(np.isnan(gap), end + INSIDE * (other - end), end)
        gap[undefined] = _gap(sides, end[undefined], undefined)
    return end, gap


def _next_share(a: Floats, b: Floats, c: Floats, at_a: Floats, at_b: Floats, at_c: Floats) -> Floats:
    """Of the way from a to b: by a parabola for the unknown against the gap, if that neither rises nor falls twice."""
    place, height = (a - b) / (c - b), (at_a - at_b) / (at_c - at_b)
    is_safe = (height**2 < place) & ((1 - height) ** 2 < 1 - place)
    from_b = at_a / (at_b - at_a) * at_c / (at_b - at_c)
    from_c = (c - a) / (b - a) * at_a / (at_c - at_a) * at_b / (at_c - at_b)
    return np.where(is_safe, from_b + from_c, 0.5)
