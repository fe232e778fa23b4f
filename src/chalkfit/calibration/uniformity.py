"""An exact test of whether ranks are uniform, from the extreme of their empirical distribution function.

At each possible rank, the count of ranks up to it is Binomial. The statistic is the least tail probability of these
counts, and its p-value is the chance that uniform ranks leave the band that this tail probability draws.
"""

import numpy as np
from scipy.special import bdtr, bdtrc, gammaln, xlogy

from chalkfit.arrays import Bools, Floats, Ints

_BISECTIONS = 12  # They find the tail probability of a band to about 0.1%.
_ROUNDING = 1e-9  # Mirrored counts have the same tail, but for rounding.


class Uniformity:
    """For samples of `count` ranks, each one of 0, 1, … `kinds` - 1."""

    def __init__(self, count: int, kinds: int) -> None:
        self.count, self.kinds = count, kinds
        totals = np.arange(count + 1)
        shares = np.arange(1, kinds)[:, None] / kinds
        self._tails = np.minimum(bdtr(totals, count, shares), bdtrc(totals - 1, count, shares))

    def p_value(self, ranks: Ints) -> float:
        totals = np.cumsum(np.bincount(ranks, minlength=self.kinds))[:-1]
        return self._chance_of_leaving(self._tails[np.arange(self.kinds - 1), totals].min())

    def band(self, chance: float) -> tuple[Ints, Ints]:
        """For each rank but the last, the least and greatest count up to it. Uniform ranks leave it with `chance`."""
        low, high = np.log(chance / (2 * self.kinds)), np.log(chance)
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            if self._chance_of_leaving(np.exp(middle)) <= chance:
                low = middle
            else:
                high = middle
        is_inside = self._is_inside(np.exp(low))
        return is_inside.argmax(axis=1), self.count - is_inside[:, ::-1].argmax(axis=1)

    def _is_inside(self, tail: float) -> Bools:
        return self._tails > tail * (1 + _ROUNDING)

    def _chance_of_leaving(self, tail: float) -> float:
        # The counts of the ranks are independent Poisson numbers, given their total.
        step = np.trim_zeros(_poisson(np.arange(self.count + 1), self.count / self.kinds), "b")
        # For each total so far, the chance of reaching it without having left the band. The total starts at 0.
        staying = np.zeros(self.count + 1)
        staying[0] = 1
        left = 0.0
        for passed, is_inside in enumerate(self._is_inside(tail), start=1):
            staying = np.convolve(staying, step)[: self.count + 1]
            rest = _poisson(self.count - np.flatnonzero(~is_inside), self.count * (1 - passed / self.kinds))
            left += staying[~is_inside] @ rest
            staying[~is_inside] = 0
        return min(float(left / _poisson(np.array(self.count), self.count)), 1.0)


def _poisson(counts: Ints, mean: float) -> Floats:
    return np.exp(xlogy(counts, mean) - mean - gammaln(counts + 1))
