"""One problem as a model, a Stan program and a Python function has one density."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from support import posterior_of

from chalkfit.posterior.of_function.calls import LogPosterior
from chalkfit.posterior.of_function.posterior import FunctionPosterior
from chalkfit.posterior.of_stan.data import from_values
from chalkfit.posterior.of_stan.posterior import StanPosterior
from chalkfit.posterior.of_stan.text import read_program
from chalkfit.transforms.box import Box

Y = [0.3, 0.9, 0.4]
POINTS = np.random.default_rng(0).normal(size=(6, 2))
P, S = 1 / (1 + np.exp(-POINTS[:, 0])), np.exp(POINTS[:, 1])
LOG_JACOBIAN = np.log(P * (1 - P) * S)
PROGRAM = """
data { vector[3] y; }
parameters { real<lower=0, upper=1> p; real<lower=0> s; }
model { target += beta_lpdf(p | 2, 3) + exponential_lpdf(s | 1) + normal_lpdf(y | p, s); }
"""


def log_prior(p, s):
    return stats.beta.logpdf(p, 2, 3) + stats.expon.logpdf(s)


def log_likelihood(p, s):
    return sum(stats.norm.logpdf(y, p, s) for y in Y)


def model():
    return posterior_of("data y\np ~ Beta(2, 3)\ns ~ Exponential(1)\ny ~ Normal(p, s)", y=Y)


def program():
    read = read_program(PROGRAM)
    return StanPosterior(read, from_values(read, {"y": Y}, "the data"))


def function():
    calls = LogPosterior(lambda values: log_prior(*values) + log_likelihood(*values), (), ["p", "s"])
    return FunctionPosterior(calls, Box(np.zeros(2), np.array([1, np.inf])), np.array([[0.5, 1]]))


@pytest.mark.parametrize("source", [model, program, function])
def test_the_density_is_its_prior_times_its_likelihood(source):
    posterior = source()
    expected = log_prior(P, S) + log_likelihood(P, S) + LOG_JACOBIAN
    assert_allclose(posterior.log_density(POINTS), expected)
    assert_allclose(posterior.log_prior(POINTS) + posterior.log_likelihood(POINTS), expected)
    assert_allclose(posterior.readout.values(POINTS), np.column_stack([P, S]))
    assert_allclose(posterior.readout.free(np.column_stack([P, S])), POINTS)
    assert posterior.structure.sides.tolist() == [2, 1]


def test_only_a_model_shows_its_prior():
    assert_allclose(model().log_prior(POINTS), log_prior(P, S) + LOG_JACOBIAN)
    assert_allclose(program().log_prior(POINTS), LOG_JACOBIAN)
    assert_allclose(function().log_prior(POINTS), LOG_JACOBIAN)


def test_a_box_keeps_to_its_bounds():
    box = Box(np.array([0.1, -np.inf, 2, -np.inf]), np.array([0.3, 5, np.inf, np.inf]))
    assert box.parameters(np.array([np.inf, -np.inf, -np.inf, 7])).tolist() == [0.3, 5, 2, 7]
    assert np.isfinite(box.free(np.array([0.3, 5, 2, 1e300]))).all()
    assert np.isnan(box.free(np.array([0.4, 6, 1, 0]))[:3]).all()
