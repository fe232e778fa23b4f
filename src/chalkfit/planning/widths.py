"""How wide an interval will be, over all outcomes: the screen's many, corrected by the refits' few."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.normal import normal_half_width
from chalkfit.planning.prospect import Prospect
from chalkfit.planning.refit import interval_shares

# The spread that is reported holds this share of the outcomes.
SHARE_OF_OUTCOMES = 0.8
_SHARES = np.array(interval_shares(SHARE_OF_OUTCOMES))
_SDS_IN_THE_SPREAD = 2 * normal_half_width(SHARE_OF_OUTCOMES)
# The error of a median is this many times that of a mean.
_LOSS_OF_A_MEDIAN = 1.25
# A refit has a thousand effective draws, which leave its widths off by up to 3%. Refits that differ from the screen by
# no more, and on average by less, confirm it.
_NOISE_OF_A_REFIT, _LARGEST_BIAS = 0.035, 0.02
# So many quantiles stand for the screen. Each is corrected by this share of the refits, and by at least so many.
_QUANTILES, _SHARE_OF_NEIGHBOURS, _FEWEST_NEIGHBOURS = 200, 0.4, 12
# A prior on the slope of refits against the screen, worth this sum of squares. It decides where the screen is constant.
_STIFFNESS = 0.01


class Foreseen(NamedTuple):
    """Over the outcomes. What a failed fit would give counts as infinite."""

    low: float
    median: float
    high: float
    # Of the median, as shares of it: from the limited number of refits, and from that of the truths.
    error_of_refits: float = 0.0
    error_of_truths: float = 0.0
    is_gaussian: bool = False  # whether the refits have confirmed the screen, which then stands as it is


class ForeseenWidths(NamedTuple):
    sd: Foreseen
    width: Foreseen  # of the interval
    relative: Foreseen  # half of that, as a share of the estimate


@np.errstate(all="ignore")
def foresee_widths(prospect: Prospect, names: Sequence[str]) -> dict[str, ForeseenWidths]:
    found = {}
    reach, refitted = prospect.brief.reach, prospect.refitted
    for name, screened in zip(names, prospect.screened(names), strict=True):
        lower, median, upper, sd = np.array([refit[name] for refit in prospect.refits]).T
        found[name] = ForeseenWidths(
            foresee(screened.sd, refitted, sd),
            foresee(2 * reach * screened.sd, refitted, upper - lower),
            foresee(reach * screened.sd / np.abs(screened.estimate), refitted, (upper - lower) / 2 / np.abs(median)),
        )
    return found


@np.errstate(all="ignore")
def foresee(screened: Floats, refitted: Ints, refits: Floats) -> Foreseen:
    """`refits` are for the truths with the numbers `refitted`, and NaN where there is none."""
    has_value = refits < np.inf
    if not (refits[has_value] > 0).any():
        # A quantity that is constant has no width, and one that never has a value has an infinite one.
        size = 0.0 if has_value.any() else np.inf
        return Foreseen(size, size, size)
    everywhere = _without_gaps(np.log(screened))
    x = everywhere[refitted[has_value]]
    y = np.log(np.maximum(refits[has_value], refits[refits > 0].min()))
    ratios = y - x
    is_gaussian = bool(has_value.all() and abs(ratios.mean()) < _LARGEST_BIAS and ratios.std() < _NOISE_OF_A_REFIT)
    if is_gaussian:
        outcomes, slope, scatter = everywhere, 1.0, 0.0
    else:
        deviations = x - x.mean()
        slope = float(np.clip((deviations @ y + _STIFFNESS) / (deviations @ deviations + _STIFFNESS), 0, 1))
        outcomes, scatter = _moved_along(everywhere, x, y, slope), _robust_sd(y - slope * x)

    shares = _SHARES / has_value.mean()
    low, median, high = np.where(shares < 1, np.exp(np.quantile(outcomes, np.minimum(shares, 1))), np.inf).tolist()
    of_refits = _LOSS_OF_A_MEDIAN * scatter / len(y) ** 0.5
    of_truths = _LOSS_OF_A_MEDIAN * slope * _robust_sd(everywhere) / len(everywhere) ** 0.5
    return Foreseen(low, median, high, of_refits, of_truths, is_gaussian)


def _moved_along(everywhere: Floats, x: Floats, y: Floats, slope: float) -> Floats:
    """What refits would give at every truth: those at the most similar truths, moved by the slope."""
    wanted = np.quantile(everywhere, (np.arange(_QUANTILES) + 0.5) / _QUANTILES)
    order = np.argsort(x, kind="stable")
    count = min(max(round(_SHARE_OF_NEIGHBOURS * len(x)), _FEWEST_NEIGHBOURS), len(x))
    # The window is mirrored at the ends, and goes by rank, so that every refit counts equally in all.
    places = (np.arange(_QUANTILES) * len(x) // _QUANTILES)[:, None] + np.arange(count) - count // 2
    neighbours = np.pad(order, count, mode="symmetric")[places + count]
    return (y[neighbours] + slope * (wanted[:, None] - x[neighbours])).ravel()


def _without_gaps(values: Floats) -> Floats:
    """Where the screen has nothing to say, it says what it does elsewhere."""
    is_finite = np.isfinite(values)
    return np.where(is_finite, values, np.median(values[is_finite]) if is_finite.any() else 0)


def _robust_sd(values: Floats) -> float:
    low, _, high = np.quantile(values, _SHARES)
    return float(high - low) / _SDS_IN_THE_SPREAD
