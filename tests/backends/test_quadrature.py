"""The adaptive quadrature against closed forms."""

import numpy as np
import pytest
from scipy import stats

from chalkfit.backends.numpy.quadrature import integrate, panels_between

WHOLE_LINE = (-np.inf, np.inf)


def from_one_panel(integrand, count, ends=WHOLE_LINE):
    edges = np.repeat([[max(-6, ends[0])], [min(6, ends[1])]], count, axis=1).astype(float)
    return integrate(integrand, count, panels_between(edges), ends)


def test_gaussians_of_any_width_inside_the_first_panel_and_beyond_it():
    rng = np.random.default_rng(1)
    centres, widths = rng.uniform(-30, 30, 500), 10 ** rng.uniform(-5, 1.5, 500)
    found = from_one_panel(lambda owners, x: stats.norm.logpdf(x, centres[owners], widths[owners]), 500)
    assert np.abs(found.logs).max() < 1e-3


def test_two_narrow_peaks_however_near_each_other():
    roots = np.geomspace(0.1, 4, 200)
    found = from_one_panel(lambda owners, x: stats.norm.logpdf((x - 0.3) ** 2, roots[owners] ** 2, 1e-4), 200)
    # Each root holds the inverse of the slope there.
    assert found.logs == pytest.approx(-np.log(roots), abs=1e-3)


def test_an_end_and_a_region_without_meaning_both_cut_the_mass():
    with_end = from_one_panel(lambda _, x: stats.norm.logpdf(x), 1, ends=(0.7, np.inf))
    undefined = from_one_panel(lambda _, x: np.where(x > 0.7, stats.norm.logpdf(x), np.nan), 1)
    assert with_end.logs == pytest.approx(stats.norm.logsf(0.7), abs=1e-5)
    # A step can hide between the end of a panel and its first node, which is 0.35% of the panel away.
    assert undefined.logs == pytest.approx(stats.norm.logsf(0.7), abs=1e-2)
    assert from_one_panel(lambda _, x: x * np.nan, 1).logs == -np.inf


def test_draws_follow_an_integrand_with_two_modes():
    def mixture(_, x):
        return np.logaddexp(np.log(0.3) + stats.norm.logpdf(x, -2, 0.3), np.log(0.7) + stats.norm.logpdf(x, 1, 0.8))

    drawn = from_one_panel(mixture, 20_000).draw(np.random.default_rng(1))
    test = stats.kstest(drawn, lambda x: 0.3 * stats.norm.cdf(x, -2, 0.3) + 0.7 * stats.norm.cdf(x, 1, 0.8))
    assert test.pvalue > 1e-3
