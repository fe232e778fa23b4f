"""Stan programs and Python functions with two modes, against quadrature."""

import numpy as np
import pytest
from scipy import stats
from support import ERRORS

import chalkfit

# For a parameter `a`: in Stan, and in Python.
DENSITIES = {
    "two roots": (
        "a ~ normal(1, 2); 4.1 ~ normal(a^2, 0.1);",
        lambda a: -((a - 1) ** 2) / 8 - (4.1 - a**2) ** 2 / 0.02,
    ),
    "narrow and broad": (
        "target += log_mix(0.2, normal_lpdf(a | 3, 0.05), normal_lpdf(a | -3, 0.6));",
        lambda a: np.logaddexp(np.log(0.2 / 0.05) - (a - 3) ** 2 / 0.005, np.log(0.8 / 0.6) - (a + 3) ** 2 / 0.72),
    ),
    "pointed": (
        "target += log_mix(0.3, double_exponential_lpdf(a | 3, 0.1), double_exponential_lpdf(a | -3, 0.3));",
        lambda a: np.logaddexp(np.log(0.3 / 0.1) - abs(a - 3) / 0.1, np.log(0.7 / 0.3) - abs(a + 3) / 0.3),
    ),
}


def program(name, followers):
    return f"parameters {{ real a; vector[{followers}] b; }} model {{ b ~ normal(a / 3, 1); {DENSITIES[name][0]} }}"


def assert_weighted(fit, name):
    a = np.linspace(-10, 10, 200_001)
    density = np.exp(DENSITIES[name][1](a))
    share = stats.bernoulli(density[a > 0].sum() / density.sum())
    error = share.std() / np.sqrt(fit.estimates["a"].ess)
    assert (fit.draws["a"] > 0).mean() == pytest.approx(share.mean(), abs=ERRORS * error)
    assert fit.status == "warn" and "2 separate modes" in fit.checks["modes"].message
    assert fit.estimates["a"].mean is None


@pytest.mark.parametrize("followers", [0, 4], ids=["alone", "in a hierarchy"])
@pytest.mark.parametrize("name", DENSITIES)
def test_a_program_weighs_its_modes(name, followers):
    assert_weighted(chalkfit.fit(program(name, followers)), name)


@pytest.mark.parametrize("name", DENSITIES)
def test_a_function_weighs_the_mode_that_is_far_from_its_start(name):
    def log_post(params):
        a, b = params
        return DENSITIES[name][1](a) - (b - a / 3) ** 2 / 2

    assert_weighted(chalkfit.fit_function(log_post, ["a", "b"], [2.5, 0]), name)


def test_modes_among_many_parameters_are_weighed():
    assert_weighted(chalkfit.fit(program("two roots", 32)), "two roots")


def test_modes_among_too_many_parameters_to_weigh_fail_their_check():
    check = chalkfit.fit(program("two roots", 64)).checks["modes"]
    assert check.status == "fail" and "2 separate modes" in check.message and "up to 60 parameters" in check.message


def test_a_function_with_narrow_modes_off_every_axis():
    centres, weights = np.array([[1.0, 1.0], [3.2, 7.7], [8.1, 4.4]]), np.array([0.2, 0.5, 0.3])

    def log_post(params):
        if not ((params > 0) & (params < 10)).all():
            return -np.inf
        return np.logaddexp.reduce(np.log(weights) - np.square(params - centres).sum(axis=1) / 0.02)

    fit = chalkfit.fit_function(log_post, ["a", "b"], [1, 1])
    found = [mode["weight"] for mode in fit.checks["modes"].figures["modes"]]
    assert found == pytest.approx([0.5, 0.3, 0.2], abs=ERRORS * 0.5 / np.sqrt(1000))
    assert (fit.estimates["a"].map, fit.estimates["b"].map) == pytest.approx((3.2, 7.7), abs=1e-3)


def test_a_function_with_exchanged_rates():
    t = np.geomspace(0.1, 20, 100)

    def curve(size, k1, k2):
        return size * k1 / (k1 - k2) * (np.exp(-k2 * t) - np.exp(-k1 * t))

    y = np.random.default_rng(0).normal(curve(10, 1, 0.15), 0.2)

    def log_post(params):
        if min(params) <= 0:
            return -np.inf
        logs = np.log(params)
        return -np.square(y - curve(*params)).sum() / 0.08 - np.square(logs - [2, 0, -1]).sum() / 4.5 - logs.sum()

    first, second = chalkfit.fit_function(log_post, ["size", "k1", "k2"], [10, 1, 0.1]).checks["modes"].figures["modes"]
    # The exchange keeps the likelihood and volumes in the logarithms, so only the priors weigh the two.
    heights = [stats.norm.pdf(np.log(list(mode["at"].values())), [2, 0, -1], 1.5).prod() for mode in (first, second)]
    share = stats.bernoulli(heights[1] / sum(heights))
    assert second["weight"] == pytest.approx(share.mean(), abs=ERRORS * share.std() / np.sqrt(1000))
