import itertools

import numpy as np
import pytest
from scipy import stats

from chalkfit.calibration.uniformity import Uniformity


def test_p_values_equal_those_of_counting_every_possible_sample():
    count, kinds = 6, 4
    samples = np.array(list(itertools.product(range(kinds), repeat=count)))
    totals = (samples[:, :, None] <= np.arange(kinds - 1)).sum(axis=1)
    law = stats.binom(count, np.arange(1, kinds) / kinds)
    extremes = np.minimum(law.cdf(totals), law.sf(totals - 1)).min(axis=1).round(12)
    test = Uniformity(count, kinds)
    for extreme, first in zip(*np.unique(extremes, return_index=True), strict=True):
        assert test.p_value(samples[first]) == pytest.approx((extremes <= extreme).mean())


def test_uniform_ranks_leave_the_band_as_often_as_it_says():
    runs, chance = 20_000, 0.05
    low, high = Uniformity(200, 100).band(chance)
    totals = np.random.default_rng(0).multinomial(200, np.full(100, 0.01), runs).cumsum(axis=1)[:, :-1]
    left = ((totals < low) | (totals > high)).any(axis=1).mean()
    assert left == pytest.approx(chance, abs=4 * np.sqrt(chance * (1 - chance) / runs))


@pytest.mark.parametrize("count", [200, 3000])
def test_hopeless_ranks_give_a_p_value_of_about_zero(count):
    assert 0 <= Uniformity(count, 100).p_value(np.zeros(count, int)) < 1e-100
