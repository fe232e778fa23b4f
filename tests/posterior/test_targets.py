"""The coordinates that a population moves in, against dense matrices and differences."""

import numpy as np
import pytest
from scipy import stats
from support import ERRORS, assert_matches, posterior_of

import chalkfit
from chalkfit.inference.mode.hierarchy import tune

X = np.linspace(0, 5, 9)
G = np.arange(9) % 3
Y = np.random.default_rng(0).normal(2 + 3 * np.exp(-X), 0.3)
DECAY = """
data x, y, g
c ~ Normal(1, 2)
a[g] ~ Normal(2, 3)
k ~ LogNormal(0, 1)
s ~ HalfNormal(1)
y ~ FAMILY(c + a[g] * exp(-k * x), s * (1 + x))
"""
PRIOR_MEAN, PRIOR_COVARIANCE = np.array([1, 2, 2, 2]), np.diag([4, 9, 9, 9])


def design(k):
    return np.column_stack([np.ones(9), np.eye(3)[G] * np.exp(-k * X)[:, None]])


@pytest.mark.parametrize("family", ["Normal", "LogNormal"])
@pytest.mark.parametrize(("k", "s"), [(1, 0.3), (0.01, 2), (50, 0.01)])
def test_linear_parameters_are_integrated_out_exactly(family, k, s):
    target = posterior_of(DECAY.replace("FAMILY", family), x=X, y=Y, g=G).from_prior()
    covariance = design(k) @ PRIOR_COVARIANCE @ design(k).T + np.diag(s * (1 + X)) ** 2
    marginal = stats.multivariate_normal(design(k) @ PRIOR_MEAN, covariance)
    expected = marginal.logpdf(Y) if family == "Normal" else marginal.logpdf(np.log(Y)) - np.log(Y).sum()
    start, gain = target.heights(np.log([[k, s]]))
    assert gain[0] == pytest.approx(expected, rel=1e-9)
    assert start[0] == pytest.approx(stats.norm.logpdf(np.log(k)) + stats.halfnorm.logpdf(s) + np.log(s))


def test_they_are_drawn_again_from_their_posterior():
    posterior = posterior_of(DECAY.replace("FAMILY", "Normal"), x=X, y=Y, g=G)
    drawn = posterior.from_prior().completed(np.tile(np.log([1, 0.3]), (4000, 1)), np.random.default_rng(0))
    drawn = drawn[:, [posterior.readout.names.index(name) for name in ("c", "a[0]", "a[1]", "a[2]")]]
    weighted = design(1).T / (0.3 * (1 + X)) ** 2
    covariance = np.linalg.inv(weighted @ design(1) + np.linalg.inv(PRIOR_COVARIANCE))
    mean = covariance @ (weighted @ Y + np.linalg.solve(PRIOR_COVARIANCE, PRIOR_MEAN))
    scores = np.linalg.solve(np.linalg.cholesky(covariance), (drawn - mean).T)
    assert scores.mean(axis=1) == pytest.approx(np.zeros(4), abs=ERRORS / np.sqrt(4000))
    assert np.cov(scores) == pytest.approx(np.eye(4), abs=ERRORS * np.sqrt(2 / 4000))


@pytest.mark.parametrize(
    ("lines", "left"),
    [
        ("y ~ Normal(a + b * exp(-k * x), 1)", 1),
        ("y ~ Normal(ifelse(x < k, a, b), 1)", 1),
        ("y ~ Normal(a * b * x + k, 1)", 2),
        ("y ~ Normal(abs(a) + b * k, 1)", 2),
        ("y ~ Normal(ifelse(a > 0, 1, 2) + b * k, 1)", 2),
        ("y ~ Normal(max(a * x, 1) + b * k, 1)", 2),
        ("y ~ Normal(a + b * k, exp(a))", 2),
        ("y ~ Normal(a + b * k, 1) censored right if y > 4", 3),
        ("y ~ Normal(a + b * k, 1) where y > 0", 3),
        ("y ~ StudentT(4, a + b * k, 1)", 3),
        ("ordered a < b\ny ~ Normal(a + b * x * k, 1)", 3),
    ],
)
def test_only_what_is_linear_is_integrated_out(lines, left):
    text = f"data x, y\na ~ Normal(0, 1)\nb ~ Normal(0, 1)\nk ~ LogNormal(0, 1)\n{lines}"
    posterior = posterior_of(text, x=X, y=Y)
    assert posterior.from_prior().dimension == left


def test_an_improper_prior_cannot_be_started_from():
    assert posterior_of("data y\nm ~ Flat()\ny ~ Normal(m, 1)", y=Y).from_prior() is None


def test_the_coordinates_of_a_hierarchy_keep_its_density():
    text = """
        data x, y, g
        top ~ LogNormal(1, 1)
        rate ~ LogNormal(0, 1)
        u ~ HalfNormal(1)
        v ~ HalfNormal(1)
        s ~ HalfNormal(1)
        a[g] ~ LogNormal(log(top), u)
        k[g] ~ LogNormal(log(rate), v)
        y ~ Normal(2 + a[g] * exp(-k[g] * x), s)
    """
    posterior, _ = tune(posterior_of(text, x=X, y=Y, g=[0, 0, 0, 0, 1, 1, 1, 2, 2]))
    target, rng = posterior.from_prior(), np.random.default_rng(0)
    assert not target.is_plain
    for point in rng.normal(0, 0.5, (3, posterior.dimension)):
        usual = target.completed(point[None], rng)
        assert target.reduced(usual)[0] == pytest.approx(point)
        steps = 1e-6 * np.eye(len(point))
        slopes = (target.completed(point + steps, rng) - target.completed(point - steps, rng)) / 2e-6
        expected = posterior.log_density(usual)[0] + np.linalg.slogdet(slopes)[1]
        assert sum(target.heights(point[None]))[0] == pytest.approx(expected, abs=1e-5)


def test_a_hierarchy_with_a_fixed_spread_can_be_explored():
    text = "data g, y\nm ~ Normal(3, 0.3)\na[g] ~ Normal(m, 0.5)\ny ~ Normal(abs(a[g]), 0.1)"
    fit = chalkfit.fit(text, {"g": [0, 1], "y": [2.5, 3.4]})
    precision = 1 / 0.09 + 2 / 0.26
    assert_matches(fit.estimates["m"], stats.norm((3 / 0.09 + 5.9 / 0.26) / precision, precision**-0.5))


def test_a_linear_level_may_hold_all_the_zero_doses():
    text = "data g, x, y\nb[g] ~ Normal(1, 2)\nK ~ LogNormal(0, 1)\ny ~ Normal(b[g] + 1 / (1 + K / x), 0.5)"
    target = posterior_of(text, g=list("ppqq"), x=[0, 0, 1, 3], y=[1, 2, 3, 4]).from_prior()
    _, gains = target.heights(np.zeros((1, 1)))
    pair = stats.multivariate_normal([1, 1], 4 + 0.25 * np.eye(2))
    assert gains[0] == pytest.approx(pair.logpdf([1, 2]) + pair.logpdf([2.5, 3.25]))
