"""The four tail functions, in NumPy and in Stan, against quadrature and plain sums."""

import functools

import numpy as np
import pytest
import stanli
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

from chalkfit.backends.stan.tails import TAIL_FUNCTIONS
from chalkfit.expressions import OPERATIONS


def integrate_from(start, direction, log_density, *scores):
    """The log of the integral from `start` to infinity, and the mean of each score over that tail."""
    log_steps = np.arange(-50, 12, 0.004)
    t = start + direction * np.exp(log_steps)
    with np.errstate(over="ignore"):
        log_weights = log_density(t) + log_steps + np.log(0.004)
    total = special.logsumexp(log_weights)
    return total, [np.exp(log_weights - total) @ score(t) for score in scores]


def gamma_truth(direction, a, x):
    """The value and gradient, by integrating over t = log(x)."""

    def log_density(t):
        return a * t - np.exp(t) - special.gammaln(a)

    total, by_shape = integrate_from(np.log(x), direction, log_density, lambda t: t - special.digamma(a))
    return total, [*by_shape, -direction * np.exp(log_density(np.log(x)) - total) / x]


def beta_truth(a, b, x):
    """Likewise, over t = logit(x)."""

    def log_density(t):
        return a * special.log_expit(t) + b * special.log_expit(-t) - special.betaln(a, b)

    total, by_shapes = integrate_from(
        special.logit(x),
        -1,
        log_density,
        lambda t: special.log_expit(t) - special.digamma(a) + special.digamma(a + b),
        lambda t: special.log_expit(-t) - special.digamma(b) + special.digamma(a + b),
    )
    return total, [*by_shapes, np.exp(log_density(special.logit(x)) - total) / (x * (1 - x))]


def beta_binomial_truth(k, n, a, b):
    j = np.arange(k + 1)
    terms = stats.betabinom.logpmf(j, n, a, b)
    shared = special.digamma(a + b) - special.digamma(n + a + b)
    scores = special.digamma(j + a) - special.digamma(a), special.digamma(n - j + b) - special.digamma(b)
    return special.logsumexp(terms), [special.softmax(terms) @ (score + shared) for score in scores]


# Whole shapes are here because they end a continued fraction early.
GAMMA_POINTS = [
    *((a, x) for a in (0.01, 0.5, 1, 3, 7.3, 40) for x in (1e-6, 0.4, 2.1, 3.1, 9.5, 45, 1e4)),
    *((2000, x) for x in (100, 1950, 2000, 2003, 2100, 9000)),
    (3, 1e-120),
]
BETA_POINTS = [
    *((a, b, x) for a in (0.05, 1, 2, 30.5) for b in (0.05, 1, 3, 30.5) for x in (1e-9, 0.2, 0.5, 0.97)),
    *((900, 1100, x) for x in (0.01, 0.43, 0.45, 0.46)),
    (201, 5, 2 / 7),
    (2001, 5, 2 / 7),
    (4, 1e4, 3e-4),
    (4, 1e4, 9e-4),
]
BETA_BINOMIAL_POINTS = [(0, 1, 2, 3), (4, 12, 2, 4), (59, 60, 0.4, 0.7), (10, 5000, 900, 800), (2600, 5000, 900, 800)]
CASES = {
    "log_gamma_p": (functools.partial(gamma_truth, -1), GAMMA_POINTS),
    "log_gamma_q": (functools.partial(gamma_truth, 1), GAMMA_POINTS),
    "log_beta_i": (beta_truth, BETA_POINTS),
    "log_beta_binomial_p": (beta_binomial_truth, BETA_BINOMIAL_POINTS),
}


@functools.cache
def stan_function(name):
    count = len(CASES[name][1][0])
    arguments = ", ".join(f"v[{position + 1}]" for position in range(count))
    return stanli.Model(
        stan_code=f"""functions {{ {TAIL_FUNCTIONS[name]} }} parameters {{ vector[{count}] v; }}
            model {{ target += {name}({arguments}); }}"""
    ).log_prob_grad


@pytest.mark.parametrize("name", TAIL_FUNCTIONS)
def test_values_and_stan_gradients(name):
    truth, points = CASES[name]
    together = OPERATIONS[name].value(*np.transpose(points))
    for point, in_numpy in zip(points, together, strict=True):
        in_stan, gradient = stan_function(name)(point)
        assert in_stan == pytest.approx(in_numpy, rel=1e-11, abs=1e-10), point
        # Quadrature cannot resolve a narrow peak far from where it starts; the opposite tail covers those points.
        if in_numpy < -1e-12:
            expected, slopes = truth(*point)
            assert in_numpy == pytest.approx(expected, rel=1e-11, abs=1e-10), point
            sizes = np.array(point[-len(slopes) :])
            assert_allclose(gradient[-len(slopes) :] * sizes, slopes * sizes, rtol=1e-7, atol=1e-8, err_msg=str(point))
        assert np.isfinite(gradient).all(), point


@pytest.mark.parametrize("x", [1e-90, 3, 9, 2000])
def test_a_beta_with_a_huge_second_shape_is_a_gamma(x):
    expected = pytest.approx(OPERATIONS["log_gamma_p"].value(4, x), abs=1e-10)
    assert OPERATIONS["log_beta_i"].value(4, 1e15, x / 1e15) == expected
    assert stan_function("log_beta_i")([4, 1e15, x / 1e15])[0] == expected


@pytest.mark.parametrize("z", [-60, -8, -4.6, -1, 0, 4.6, 60])
def test_a_huge_shape_against_a_sum_of_poisson_terms(z):
    a = 70_000_000
    x = a + z * np.sqrt(a)
    # Terms from a - 600,000 to a + 600,000 hold all that counts. They are built by ratios, and normalised.
    counts = np.arange(a - 600_000, a + 600_000)
    terms = np.cumsum(np.log(x / counts))
    terms -= special.logsumexp(terms)
    for name, expected in (("log_gamma_p", terms[counts >= a]), ("log_gamma_q", terms[counts < a])):
        total = pytest.approx(special.logsumexp(expected), abs=1e-8)
        assert OPERATIONS[name].value(a, x) == total
        assert stan_function(name)([a, x])[0] == total


@pytest.mark.parametrize(
    ("name", "point", "expected"),
    [
        ("log_gamma_p", (2, 0), -np.inf),
        ("log_gamma_p", (2, np.inf), 0),
        ("log_gamma_q", (2, 0), 0),
        ("log_gamma_q", (2, np.inf), -np.inf),
        ("log_gamma_q", (-1, 2), np.nan),
        ("log_gamma_p", (2, np.nan), np.nan),
        ("log_beta_i", (2, 3, 0), -np.inf),
        ("log_beta_i", (2, 3, 1), 0),
        ("log_beta_i", (2, 3, 1.5), np.nan),
        ("log_beta_binomial_p", (-1, 5, 2, 3), -np.inf),
        ("log_beta_binomial_p", (5, 5, 2, 3), 0),
        ("log_beta_binomial_p", (2, 5, -2, 3), np.nan),
    ],
)
def test_ends_and_invalid_arguments(name, point, expected):
    assert_array_equal(OPERATIONS[name].value(*point), expected)
    assert_array_equal(stan_function(name)(point)[0], expected)


def test_a_sum_in_several_blocks_broadcasts():
    k, a = np.array([0, 7, 150, 399, 400])[:, None], np.linspace(0.5, 9, 1000)
    cumulative = np.cumsum(stats.betabinom.pmf(np.arange(401)[:, None], 400, a, 3), axis=0)
    assert_allclose(OPERATIONS["log_beta_binomial_p"].value(k, 400, a, 3), np.log(cumulative[k[:, 0]]), atol=1e-10)
