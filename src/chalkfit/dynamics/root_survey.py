"""Two sides over a whole range: where they are truly apart, and how often they cross."""

from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.dynamics.root_search import Sides, gaps_at

# For a count of the crossings, so many places are spread evenly, and as many by ratios on each side of zero and of the
# root. They come within the first share of the range to zero, and within the second of the root to it. Nearer still,
# rounding or a solver's error could look like a crossing.
_PLACES, NEAREST_TO_ZERO, _NEAREST_TO_ROOT = 100, 1e-12, 1e-3

# A survey looks at the ends, and at shares of the range that grow by this ratio from the nearest to zero.
SURVEY_RATIO = 1.6
# Sides that meet at an end are apart again within this share of the range. Otherwise both have only died away.
BESIDE_AN_END = 1e-6
_SHARES = np.unique([0, *np.exp(np.arange(np.log(NEAREST_TO_ZERO), 0, np.log(SURVEY_RATIO))), 1 - BESIDE_AN_END, 1])
# Once states have died away or settled, a gap below this share of its peak may be only the solver's error.
_NOISE = 1e-5


class SearchRange(NamedTuple):
    """Of each problem."""

    lower: Floats
    upper: Floats
    root_at_an_end: Floats  # NaN if there is none


def where_apart(sides: Sides, lower: Floats, upper: Floats, is_over_time: bool) -> SearchRange:
    """Without ends at which they are equal. A speed is zero before a dose and long after, but its root is between.

    If the unknown `is_over_time`, such an end is never a root.
    """
    at_lower, at_upper = gaps_at(sides, np.array([lower, upper]), np.arange(len(lower)))
    found = SearchRange(lower.copy(), upper.copy(), np.where((lower == upper) & (at_lower == 0), lower, np.nan))
    unclear = np.flatnonzero((lower < upper) & ((at_lower == 0) | (at_upper == 0) | is_over_time))
    if not len(unclear):
        return found
    places = np.outer(1 - _SHARES, lower[unclear]) + np.outer(_SHARES, upper[unclear])
    gaps = gaps_at(sides, places, unclear)
    first = np.argmax(gaps != 0, axis=0)
    last = len(places) - 1 - _length_of_noise(gaps, _NOISE if is_over_time else 0)
    problems = np.arange(len(unclear))
    found.lower[unclear], found.upper[unclear] = places[first, problems], places[np.maximum(first, last), problems]
    if not is_over_time:
        found.root_at_an_end[unclear] = _root_at_an_end(places, gaps)
    return found


def _length_of_noise(gaps: Floats, noise: float) -> Ints:
    """How many of the last places tell nothing. One clean crossing there counts: a state may fall to a millionth."""
    sizes = np.abs(np.nan_to_num(gaps, nan=0, posinf=0, neginf=0))
    is_clear = (sizes > noise * np.maximum.accumulate(sizes)) | ~np.isfinite(gaps)
    clear_to_come = np.cumsum(is_clear[::-1], axis=0)[::-1]
    is_in_tail, from_last_clear = clear_to_come == 0, np.where(clear_to_come <= 1, gaps, 0)
    has_crossing = (sign_changes(from_last_clear) == 1) & ~(is_in_tail & (gaps == 0)).any(axis=0)
    return np.where(has_crossing, 0, is_in_tail.sum(axis=0))


def _root_at_an_end(places: Floats, gaps: Floats) -> Floats:
    """NaN unless the sides meet there, are apart just beside it, and cross nowhere."""
    at_lower = (gaps[0] == 0) & gaps[_SHARES <= BESIDE_AN_END].any(axis=0)
    at_upper = (gaps[-1] == 0) & (gaps[-2] != 0)
    found = np.select([at_lower, at_upper], [places[0], places[-1]], np.nan)
    return np.where(sign_changes(gaps) == 0, found, np.nan)


def sign_changes(gaps: Floats) -> Ints:
    found, last_sign = np.zeros(gaps.shape[1], np.intp), np.zeros(gaps.shape[1])
    for sign in np.sign(np.nan_to_num(gaps)):
        found += sign * last_sign < 0
        last_sign = np.where(sign == 0, last_sign, sign)
    return found


@np.errstate(all="ignore")
def places_to_look(lower: Floats, upper: Floats, root: Floats) -> Floats:
    """In order, as an array of places × problems. In a wide range, even places alone would pass over most roots."""
    shares, width = np.linspace(0, 1, _PLACES)[:, None], upper - lower
    zero = np.clip(0, lower, upper)
    root = np.where(np.isnan(root), zero, root)
    found = [lower + shares * width]
    for centre, nearest in ((zero, NEAREST_TO_ZERO * width), (root, _NEAREST_TO_ROOT * np.abs(root))):
        distances = nearest ** (1 - shares) * width**shares
        found += [centre - distances, centre + distances]
    return np.sort(np.clip(np.vstack(found), lower, upper), axis=0)
