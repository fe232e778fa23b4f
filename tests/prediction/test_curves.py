"""A response on new rows, at parameter values that the test chooses."""

import numpy as np
import pytest
from scipy import stats

import chalkfit
from chalkfit.binding import bind
from chalkfit.prediction.curves import curve_on
from chalkfit.tables import read_table

COUNT = 40_000


def bound_at(text, data, count=1, **values):
    """The bound model, and `count` copies of a parameter vector. Every level of a name has the same value."""
    bound = bind(chalkfit.read_model(text), read_table(data))
    vector = np.zeros(bound.layout.dimension)
    for name, value in values.items():
        vector[bound.layout.positions[name]] = value
    return bound, np.tile(vector, (count, 1))


def assert_covariance(draws, expected):
    expected = np.array(expected, dtype=float)
    error = np.sqrt((np.outer(np.diag(expected), np.diag(expected)) + expected**2) / len(draws))
    assert (np.abs(np.cov(draws.T) - expected) <= 4.5 * error + 1e-12).all()


@pytest.mark.parametrize(
    ("likelihood", "centre", "truth"),
    [
        ("Normal(a * x, 1)", "mean", 3),
        ("LogNormal(a * x, 1)", "mean", stats.lognorm(1, scale=np.exp(3)).mean()),
        ("Mixture(0.25, Normal(a * x, 1), Normal(0, 1))", "mean", 0.75),
        ("Cauchy(a * x, 1)", "median", 3),
        ("StudentT(a, a * x, 1)", "median", 3),
        ("Pareto(0.5, a * x)", "median", stats.pareto(3, scale=0.5).median()),
        ("Normal(a * x, 4) where y > 0", "median", stats.truncnorm(-0.75, np.inf, 3, 4).median()),
        ("Poisson(a * x) where y > 0", "mean", stats.poisson(3).expect(lb=1, conditional=True)),
        ("Poisson(a * x) where y >= 3", "mean", stats.poisson(3).expect(lb=3, conditional=True)),
        ("Binomial(6, 1 / (a * x)) where 1 < y < 9", "mean", stats.binom(6, 1 / 3).expect(lb=2, conditional=True)),
    ],
)
def test_the_centre_is_right_and_named(likelihood, centre, truth):
    bound, parameters = bound_at(f"data x, y\na ~ Uniform(1, 2)\ny ~ {likelihood}", {"x": [1], "y": [3]}, a=1.5)
    curve = curve_on(bound, "y", {"x": [2]})
    assert curve.centre == centre
    assert curve.expected(parameters)[0, 0] == pytest.approx(truth, rel=1e-6)


def test_a_zero_dose_gives_the_limit_and_a_negative_rate_nothing():
    text = "data x, y\nK ~ LogNormal(0, 1)\ny ~ Poisson(5 / (1 + K / x))"
    bound, parameters = bound_at(text, {"x": [1], "y": [3]}, K=2)
    curve = curve_on(bound, "y", {"x": [0, 2, -1]})
    np.testing.assert_allclose(curve.expected(parameters), [[0, 2.5, np.nan]])
    assert np.isnan(curve.measurements(parameters, np.random.default_rng(0))).tolist() == [[False, False, True]]


def test_nested_new_levels_share_what_the_hierarchy_shares():
    text = """data day, plate, y
        top ~ Normal(0, 1)
        mu[day] ~ Normal(top, 3)
        m[plate] ~ Normal(mu[day], 2)
        y ~ Normal(m[plate] - m["a"] + m["b"], 1)"""
    data = {"day": [1, 2], "plate": ["a", "b"], "y": [0, 0]}
    bound, parameters = bound_at(text, data, COUNT, top=10, mu=[20, 30], m=[21, 21])
    rows = {"day": [1, 2, 7, 7, 7], "plate": ["a", "p", "q", "q", "r"]}
    curve, rng = curve_on(bound, "y", rows, new=["day", "plate"]), np.random.default_rng(0)
    extended = curve.completed(parameters, rng)
    expected = curve.expected(extended)
    np.testing.assert_allclose(expected.mean(axis=0), [21, 30, 10, 10, 10], atol=4 * np.sqrt(13 / COUNT))
    shared = np.array([[0, 0, 0, 0, 0], [0, 4, 0, 0, 0], [0, 0, 13, 13, 9], [0, 0, 13, 13, 9], [0, 0, 9, 9, 13]])
    assert_covariance(expected, shared)
    assert_covariance(curve.measurements(extended, rng), shared + np.eye(5))


def test_crossed_new_levels_add_up():
    text = """data day, rat, y
        s ~ HalfNormal(1)
        a[day] ~ Normal(0, s)
        b[rat] ~ Normal(0, 2 * s)
        y ~ Normal(a[day] + b[rat], 1)"""
    bound, parameters = bound_at(text, {"day": [1], "rat": ["a"], "y": [0]}, COUNT, s=1)
    curve = curve_on(bound, "y", {"day": [2, 1, 2], "rat": ["a", "b", "b"]}, new=["day", "rat"])
    expected = curve.expected(curve.completed(parameters, np.random.default_rng(0)))
    assert_covariance(expected, [[1, 0, 1], [0, 4, 4], [1, 4, 5]])


def test_new_levels_keep_their_order():
    text = """data g, y
        m ~ Normal(0, 1)
        a[g] ~ Normal(m, 1)
        b[g] ~ Normal(m, 1)
        ordered a < b
        y ~ Normal(b[g] - a[g], 1)"""
    bound, parameters = bound_at(text, {"g": ["old"], "y": [0]}, COUNT)
    curve = curve_on(bound, "y", {"g": ["other"]}, new=["g"])
    gaps = curve.expected(curve.completed(parameters, np.random.default_rng(0)))[:, 0]
    assert stats.kstest(gaps, stats.halfnorm(scale=np.sqrt(2)).cdf).pvalue > 0.001
