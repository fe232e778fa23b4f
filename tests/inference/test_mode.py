import numpy as np
import pytest
from scipy import stats

import chalkfit

LINE = "data x, y\na ~ Flat()\nb ~ Flat()\ns ~ Flat()\nmiddle = a + b * {middle}\ny ~ Normal(a + b * x, s)"


def at_mode(text, **columns):
    return chalkfit.fit(text, columns, method="map")


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (0, 1e-9), (0, 1e9), (1.7e9, 60), (1e9, 1)])
def test_a_line_matches_least_squares_in_any_units(offset, scale):
    steps = np.arange(40.0)
    y = 3 + 0.2 * steps + np.random.default_rng(0).normal(size=40)
    line = stats.linregress(steps, y)
    s = np.std(y - line.intercept - line.slope * steps)
    found = at_mode(LINE.format(middle=offset + scale * steps.mean()), x=offset + scale * steps, y=y).estimates
    slope_error = s / np.sqrt(40 * steps.var())
    assert found["b"].map * scale == pytest.approx(line.slope, abs=1e-3 * slope_error)
    assert found["b"].map_sd * scale == pytest.approx(slope_error, rel=1e-3)
    assert (found["s"].map, found["s"].map_sd) == pytest.approx((s, s / np.sqrt(80)), rel=1e-3)
    assert (found["middle"].map, found["middle"].map_sd) == pytest.approx((y.mean(), s / np.sqrt(40)), rel=1e-3)


def test_the_mode_has_no_jacobian_and_the_interval_is_the_gaussians():
    fit = chalkfit.fit("data k\np ~ Uniform(0, 1)\nk ~ Binomial(10, p)", {"k": [3]}, method="map", level=0.5)
    p, truth = fit.estimates["p"], stats.norm(0.3, np.sqrt(0.021))
    assert (p.map, p.map_sd, p.lower, p.upper) == pytest.approx((0.3, truth.std(), *truth.interval(0.5)), rel=1e-5)
    assert p.mean is None


def test_the_hessian_is_the_full_one_not_fishers():
    y = np.array([-0.8, 0.1, 0.9])
    m = at_mode("data y\nm ~ Flat()\ny ~ Cauchy(m, 1)", y=y).estimates["m"]
    r = y - m.map
    assert np.sum(2 * r / (1 + r**2)) == pytest.approx(0, abs=1e-7)
    assert m.map_sd == pytest.approx(np.sum(2 * (1 - r**2) / (1 + r**2) ** 2) ** -0.5, rel=1e-5)


def test_a_spike_on_tied_values_does_not_win():
    rng = np.random.default_rng(3)
    y = np.round(np.r_[rng.normal(-3, 1, 60), rng.normal(4, 1, 40)])
    text = "data y\nw ~ Beta(2, 2)\na ~ Normal(0, 5)\nb ~ Normal(0, 5)\nordered a < b\n"
    text += "s ~ HalfNormal(2)\nt ~ HalfNormal(2)\n"
    found = at_mode(text + "y ~ Mixture(w, Normal(a, s), Normal(b, t))", y=y).estimates
    assert (found["s"].map, found["t"].map) == pytest.approx((y[:60].std(), y[60:].std()), rel=0.05)


def test_a_kink_gets_the_mean_curvature():
    y = np.random.default_rng(0).laplace(2, 1, 401)
    m = at_mode("data y\nm ~ Flat()\ny ~ Laplace(m, 1)", y=y).estimates["m"]
    assert m.map == pytest.approx(np.median(y), abs=0.005)
    assert m.map_sd == pytest.approx(401**-0.5, rel=0.3)


def test_a_density_without_a_finite_mode_fails():
    fit = at_mode("data k\np ~ Beta(0.5, 0.5)\nk ~ Binomial(20, p)", k=[0])
    assert (fit.status, fit.estimates["p"].map) == ("fail", None)
    assert "no finite mode" in fit.checks["convergence"].message


def test_data_without_scatter_are_an_error():
    with pytest.raises(chalkfit.FitError, match="exactly through the values"):
        at_mode(LINE.format(middle=1), x=np.arange(9) / 7, y=1 + 2 * np.arange(9) / 7)


def test_a_nan_names_the_subexpression_the_row_and_the_values():
    with pytest.raises(chalkfit.ModelError, match=r"sqrt\(c - x\) is not a number at .*row 3.* x = 9, c = 2\.\d+"):
        at_mode(
            "data x, y\nc ~ Uniform(2, 3)\ny ~ Normal(1 + ifelse(x < 1, 0, sqrt(c - x)), 1)", x=[0, 1, 9], y=[1, 2, 3]
        )


def test_an_intercept_that_is_a_rate_has_a_bound():
    x, y = np.arange(8), np.array([0, 0, 1, 0, 3, 4, 3, 8])
    a, b = at_mode("data x, y\na ~ Flat()\nb ~ Flat()\ny ~ Poisson(a + b * x)", x=x, y=y).estimates.values()
    assert (a.map, a.map_sd) == (0, None)
    assert (b.map, b.map_sd) == pytest.approx((y.sum() / x.sum(), np.sqrt(y.sum()) / x.sum()), rel=1e-5)
    with pytest.raises(chalkfit.FitError, match="edge of the density"):
        at_mode("data x, y\na ~ Flat()\nb ~ Flat()\ny ~ Poisson(a + b * x)", x=x + 1, y=y)


def test_a_value_with_thirteen_digits_keeps_its_error():
    y = 9192631770 + np.random.default_rng(0).normal(0, 1e-3, 10)
    found = chalkfit.fit(
        "data y\nm ~ Normal(9192631770, 100)\nd = m - 9192631770\ny ~ Normal(m, 1e-3)", {"y": y}
    ).estimates
    assert [found["m"].map_sd, found["d"].map_sd, found["d"].sd] == pytest.approx([1e-3 / 10**0.5] * 3, rel=0.02)
