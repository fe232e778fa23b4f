"""Edges of supports and domains, huge arguments, and far tails."""

import numpy as np
import pytest
from distributions.family_table import TABLE, reference, reference_log_density, smooth_positions, value
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

from chalkfit.distributions import FAMILIES
from chalkfit.expressions import call, derivative


def slopes(formula, position, *values):
    """The first and second derivative."""

    def first(*inputs):
        return derivative(formula(*inputs), inputs[position])

    return value(first, *values), value(lambda *inputs: derivative(first(*inputs), inputs[position]), *values)


@pytest.mark.parametrize(
    ("name", "x", "args", "expected"),
    [
        ("Bernoulli", 0, (0,), 0),
        ("Bernoulli", 1, (1,), 0),
        ("Binomial", 0, (9, 0), 0),
        ("Binomial", 9, (9, 1), 0),
        ("Binomial", 0, (0, 0.3), 0),
        ("BetaBinomial", 0, (0, 2, 3), 0),
        ("Poisson", 0, (0,), 0),
        ("NegBinomial", 0, (0, 3), 0),
        ("Exponential", 0, (2,), np.log(2)),
        ("HalfNormal", 0, (1,), 0.5 * np.log(2 / np.pi)),
        ("HalfCauchy", 0, (1,), np.log(2 / np.pi)),
        ("HalfStudentT", 0, (1, 1), np.log(2 / np.pi)),
        ("NegBinomial", 7, (4, 1e15), stats.poisson.logpmf(7, 4)),
        ("BetaBinomial", 7, (12, 3e14, 7e14), stats.binom.logpmf(7, 12, 0.3)),
        ("StudentT", 2.5, (1e15, 0, 1), stats.norm.logpdf(2.5)),
        ("Logistic", -2000, (0, 1), -2000),
    ],
)
def test_density_and_its_derivatives_at_an_edge(name, x, args, expected):
    formula = FAMILIES[name].log_density
    assert value(formula, x, *args) == pytest.approx(expected, abs=1e-11)
    for position in smooth_positions(name):
        assert np.isfinite(slopes(formula, 1 + position, x, *args)).all()


@pytest.mark.parametrize(
    ("name", "x", "args", "expected"),
    [
        ("Binomial", 1, (9, 0), -np.inf),
        ("Binomial", 8, (9, 1), -np.inf),
        ("Poisson", 1, (0,), -np.inf),
        ("NegBinomial", 1, (0, 3), -np.inf),
        ("Gamma", 0, (2, 3), -np.inf),
        ("Gamma", 0, (1, 3), np.log(3)),
        ("Weibull", 0, (1, 3), -np.log(3)),
        ("Beta", 1, (3, 1), np.log(3)),
    ],
)
def test_density_where_it_may_vanish(name, x, args, expected):
    assert value(FAMILIES[name].log_density, x, *args) == pytest.approx(expected)


def test_extreme_log_odds_keep_their_digits():
    def at(formula):
        return value(lambda x, n, log_odds: formula(x, n, call("inv_logit", log_odds)), 0, 3, 100)

    assert at(FAMILIES["Binomial"].log_density) == pytest.approx(-300)
    assert at(FAMILIES["Binomial"].log_cdf) == pytest.approx(-300)


@pytest.mark.parametrize("name", TABLE)
def test_tails_at_the_ends_of_the_support(name):
    family = FAMILIES[name]
    truth = reference(name, family.example)
    ends = np.array([end for end in truth.support() if np.isfinite(end) or not family.is_discrete], dtype=float)
    assert_allclose(np.exp(value(family.log_cdf, ends, *family.example)), truth.cdf(ends), rtol=1e-12)
    assert_allclose(np.exp(value(family.log_sf, ends, *family.example)), truth.sf(ends), rtol=1e-12)


@pytest.mark.parametrize(
    ("name", "args", "certain"),
    [("Binomial", (3, 0), 0), ("Binomial", (3, 1), 3), ("Poisson", (0,), 0), ("NegBinomial", (0, 2), 0)],
)
def test_tails_of_a_certain_count(name, args, certain):
    x = np.arange(4)
    assert_allclose(np.exp(value(FAMILIES[name].log_cdf, x, *args)), x >= certain)
    assert_allclose(np.exp(value(FAMILIES[name].log_sf, x, *args)), x < certain)


def log_mass_beyond(name, args, x, direction):
    """By summing or integrating SciPy's log density, relative to its value at x."""
    lower, upper = reference(name, args).support()
    if FAMILIES[name].is_discrete:
        counts = np.arange(x + 1) if direction < 0 else np.arange(x + 1, min(upper, x + 3000) + 1)
        return special.logsumexp(reference_log_density(name, args, counts))
    log_density = reference(name, args).logpdf
    if name == "Laplace":  # SciPy takes the log of a density that has underflowed.
        return -abs(x - args[0]) / args[1] - np.log(2)
    room = x - lower if direction < 0 else upper - x
    unit = min(abs(x), room)
    log_steps = np.linspace(-45, 0 if np.isfinite(room) else 60, 4001)
    with np.errstate(all="ignore"):
        heights = np.exp(log_density(x + direction * unit * np.exp(log_steps)) - log_density(x) + log_steps)
    return log_density(x) + np.log(unit * integrate.simpson(heights, x=log_steps))


@pytest.mark.parametrize(
    ("name", "args", "below", "above"),
    [
        ("Normal", (0, 1), -40, 300),
        ("StudentT", (4, 0, 1), -1e90, 1e6),
        ("StudentT", (3000, 0, 1), -60, 40),
        ("Cauchy", (0, 1), -1e30, 1e30),
        ("Laplace", (0, 1), -2000, 2000),
        ("Logistic", (0, 1), -2000, 2000),
        ("LogNormal", (0, 1), np.exp(-40), np.exp(40)),
        ("HalfNormal", (1,), 1e-30, 40),
        ("HalfCauchy", (1,), 1e-30, 1e30),
        ("HalfStudentT", (4, 1), 1e-30, 1e90),
        ("Exponential", (1,), 1e-30, 1e4),
        ("Gamma", (3, 1.5), 1e-120, 1e4),
        ("Gamma", (2000.5, 1), 500, 5000),
        ("InvGamma", (4, 6), 1e-3, 1e100),
        ("Weibull", (8, 1), 1e-50, 3),
        ("Pareto", (1, 30), 1 + 1e-6, 1e9),
        ("LogUniform", (1, 9), 1 + 1e-6, 9 - 1e-6),
        ("Beta", (400, 300), 0.01, 0.99),
        ("Binomial", (5000, 0.4), 100, 4500),
        ("BetaBinomial", (5000, 900, 800), 10, 4990),
        ("Poisson", (3000,), 3, 8000),
        ("NegBinomial", (2, 5), 0, 200),
        ("NegBinomial", (2, 5), 1, 2000),
        ("NegBinomial", (9000, 2000), 5, 40_000),
    ],
)
def test_far_tails(name, args, below, above):
    family = FAMILIES[name]
    for formula, x, direction in ((family.log_cdf, below, -1), (family.log_sf, above, 1)):
        assert value(formula, x, *args) == pytest.approx(log_mass_beyond(name, args, x, direction), abs=1e-7)
        for position in smooth_positions(name):
            assert np.isfinite(slopes(formula, 1 + position, x, *args)[0])


@pytest.mark.parametrize("field", ["log_cdf", "log_sf"])
def test_tails_reach_their_limiting_families(field):
    def tail(name, *values):
        return value(getattr(FAMILIES[name], field), *values)

    counts, z = np.array([0, 3, 20, 45, 400]), np.array([-40, -2, 0, 0.1, 9])
    assert_allclose(tail("NegBinomial", counts, 20, 1e15), tail("Poisson", counts, 20), atol=1e-8)
    assert_allclose(tail("Binomial", counts, 1e15, 2e-14), tail("Poisson", counts, 20), atol=1e-8)
    # The two differ by about z^4 / (4 nu).
    assert_allclose(tail("StudentT", z, 1e10, 0, 1), tail("Normal", z, 0, 1), rtol=2e-7, atol=1e-9)


@pytest.mark.parametrize("name", ["StudentT", "Laplace", "Cauchy"])
def test_the_cdf_has_its_slope_at_the_very_centre(name):
    family = FAMILIES[name]
    centre = family.example[-2]
    expected = 2 * reference(name, family.example).pdf(centre)
    assert slopes(family.log_cdf, 0, centre, *family.example)[0] == pytest.approx(expected, rel=1e-7)


def test_information_about_nu_is_smooth_and_positive_to_any_size():
    nu = np.array([300 - 1e-9, 300, 1e8])
    found = value(lambda *args: FAMILIES["StudentT"].information(*args)[0, 0], nu, 0, 1)
    assert found[0] == pytest.approx(found[1], rel=1e-6, abs=0)
    assert found[2] == pytest.approx(3.5e-32, rel=1e-6, abs=0)
