"""The numbers behind the figures, against independent truth."""

import numpy as np
import pytest
from matplotlib.path import Path
from scipy import stats

from chalkfit.figures.density import profile, surface
from chalkfit.figures.ecdfs import confidence_band, ecdf_at
from chalkfit.figures.scales import Scale, scale_of_draws, suits_log

EVERYWHERE = (-np.inf, np.inf)


@pytest.mark.parametrize("correlation", [0, 0.8, -0.99999])
def test_contours_hold_their_mass_however_thin_the_ridge(correlation):
    from contourpy import contour_generator

    truth = stats.multivariate_normal([3, -2], [[1, correlation], [correlation, 1]])
    draws, fresh = truth.rvs(4000, random_state=1).T, truth.rvs(20_000, random_state=2)
    found = surface(list(draws), [scale_of_draws(d) for d in draws], [EVERYWHERE] * 2, [0.68, 0.95])
    for mass, height in zip([0.68, 0.95], found.heights, strict=True):
        rings = contour_generator(found.x, found.y, found.density).lines(height)
        held = np.mean(sum(Path(ring).contains_points(fresh) for ring in rings) % 2)
        assert held == pytest.approx(mass, abs=4 * np.sqrt(mass * (1 - mass) / 4000))


def test_a_density_does_not_sag_at_a_bound():
    draws = stats.halfnorm.rvs(size=20_000, random_state=1)
    x, density = profile(draws, scale_of_draws(draws).widened(0.1), (0, np.inf))
    assert x.min() > 0
    assert density[0] == pytest.approx(stats.halfnorm.pdf(0), rel=0.07)  # Without the correction it is half.


def test_a_density_on_a_log_axis_is_per_unit_of_that_axis():
    draws = stats.lognorm(2).rvs(20_000, random_state=1)
    scale = scale_of_draws(draws)
    x, density = profile(draws, scale, (0, np.inf))
    assert scale.is_log
    np.testing.assert_allclose(density, stats.norm(0, 2).pdf(np.log(x)), atol=0.01)


@pytest.mark.parametrize("side", [1, -1])
def test_an_ecdf_with_limits_is_kaplan_and_meiers(side):
    rng = np.random.default_rng(1)
    values, is_cut = rng.integers(1, 20, 80).astype(float), rng.random(80) < 0.3
    survival = stats.ecdf(stats.CensoredData.right_censored(values, is_cut)).sf
    x = np.arange(0.5, 19)
    expected = 1 - survival.evaluate(x) if side > 0 else survival.evaluate(x)
    np.testing.assert_allclose(ecdf_at(side * x, side * values, side * is_cut), expected, atol=1e-12)


def test_an_ecdf_is_unknown_below_a_detection_limit():
    found = ecdf_at(np.array([0.5, 1, 2, 3]), np.array([1.0, 1, 2, 3]), np.array([-1, -1, 0, 0]))
    np.testing.assert_allclose(found, [np.nan, 0.5, 0.75, 1])


def test_the_confidence_band_holds_the_whole_distribution():
    half = confidence_band(np.array(0.5), 200, 0.95)[1] - 0.5
    assert 0.95 <= stats.kstwo(200).cdf(half) < 0.96


@pytest.mark.parametrize(
    ("values", "is_log"),
    [
        ([0, 1, 3, 10, 30, 100, 300], True),
        ([0.94, 1.88, 3.75, 7.5, 15, 30], True),
        (range(1000), False),
        ([-1, 1, 10, 100, 1000], False),
        ([0, 0, 0], False),
    ],
)
def test_dilutions_get_a_log_axis(values, is_log):
    assert suits_log(np.array(values, float)) == is_log


@pytest.mark.parametrize("values", [[], [0], [5, 5], [np.nan, 1e-30]])
def test_a_scale_always_has_a_width(values):
    scale = Scale.of(np.array(values, float))
    assert scale.low < scale.high
