"""Families with `shift=`."""

import numpy as np
import pytest
from scipy import special, stats
from support import ERRORS, log_density, posterior_of

import chalkfit
from chalkfit.distributions import FAMILIES
from chalkfit.distributions.distribution import Member
from chalkfit.distributions.shifted import shifted_by
from chalkfit.errors import DataError, ModelError
from chalkfit.expressions import constant
from chalkfit.language import parse_model

CONTINUOUS = [name for name, family in FAMILIES.items() if family.is_proper and not family.is_discrete]
THRESHOLD = "data t\nshape ~ LogNormal(0, 1)\ng ~ Uniform(0, 50)\nt ~ Weibull(shape, 10, shift=g)"


def number(expr):
    return np.asarray(expr.value)


@pytest.mark.parametrize("name", CONTINUOUS)
def test_everything_moves_along(name):
    plain = Member(FAMILIES[name], tuple(map(constant, FAMILIES[name].example)))
    moved = shifted_by(plain, constant(-7))
    x = constant(plain.quantile(np.array(0.3), number))
    assert moved.quantile(np.array(0.3), number) == pytest.approx(x.value - 7)
    assert [end.value for end in moved.support()] == [end.value - 7 for end in plain.support()]
    assert moved.log_density(x - 7).value == pytest.approx(plain.log_density(x).value)
    assert np.exp([moved.log_cdf(x - 7).value, moved.log_sf(x - 7).value]) == pytest.approx([0.3, 0.7])
    draws = [each.draw(np.random.default_rng(0), (5,), number) for each in (plain, moved)]
    assert draws[1] == pytest.approx(draws[0] - 7)
    if plain.mean():
        assert moved.mean().value == pytest.approx(plain.mean().value - 7)


def test_a_truncated_and_censored_mixture():
    t, seen = np.array([3.0, 6, 9, 1.5]), np.array([1, 1, 0, 0])
    posterior = posterior_of(
        "data t, seen\ng ~ Flat()\n"
        "t ~ Mixture(0.3, Gamma(2, 1, shift=3), Exponential(0.5), shift=g) where t < 12 censored right if seen == 0",
        t=t,
        seen=seen,
    )
    first, second = stats.gamma(2, loc=5), stats.expon(2, 2)
    densities, below = (
        0.3 * getattr(first, f)(np.r_[t, 12]) + 0.7 * getattr(second, f)(np.r_[t, 12]) for f in ("pdf", "cdf")
    )
    expected = np.log(np.where(seen, densities[:-1], below[-1] - below[:-1]) / below[-1]).sum()
    assert log_density(posterior, g=2) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("shift", "bounds"),
    [("g", (-np.inf, 4)), ("x + g", (-np.inf, 2)), ("x - 2 * g", (-1, np.inf)), ("exp(g)", (-np.inf, np.log(4)))],
)
def test_the_data_bound_a_threshold(shift, bounds):
    posterior = posterior_of(f"data t, x\ng ~ Flat()\nt ~ Exponential(1, shift={shift})", t=[4, 5, 9], x=[1, 3, 2])
    own = posterior.bound.parameters["g"]
    assert (own.lower.value, own.upper.value) == pytest.approx(bounds)


def test_a_prior_above_the_smallest_value_is_named():
    with pytest.raises(DataError, match=r"only if g is below 4, but its prior .* above 5"):
        posterior_of("data t\ng ~ Uniform(5, 9)\nt ~ Exponential(1, shift=g)", t=[4, 6, 9])


@pytest.mark.parametrize("shape", [0.6, 2.5])
def test_a_threshold_against_quadrature(shape):
    t = 20 + 10 * np.random.default_rng(3).weibull(shape, 30)
    fit = chalkfit.fit(THRESHOLD, {"t": t})

    log_gaps, log_shapes = np.linspace(-40, np.log(t.min()), 2000), np.linspace(-2, 2.5, 100)
    distances = t - t.min() + np.exp(log_gaps)[:, None, None]
    heights = stats.weibull_min.logpdf(distances, np.exp(log_shapes)[:, None], scale=10).sum(axis=2)
    heights += log_gaps[:, None] + stats.norm.logpdf(log_shapes) - np.log(50)
    weights = special.softmax(heights)
    for name, values in (("g", t.min() - np.exp(log_gaps)[:, None]), ("shape", np.exp(log_shapes))):
        estimate = fit.estimates[name]
        assert estimate.mean == pytest.approx((weights * values).sum(), abs=ERRORS * estimate.sd / estimate.ess**0.5)
    cell = (log_gaps[1] - log_gaps[0]) * (log_shapes[1] - log_shapes[0])
    evidence = special.logsumexp(heights) + np.log(cell)
    assert fit.log_evidence == pytest.approx(evidence, abs=ERRORS * fit.log_evidence_error)
    assert fit.status == "ok"
    assert (fit.estimates["g"].map is None) == (shape < 1)


def test_a_prior_starts_at_its_shift():
    parameter = parse_model("nu ~ Gamma(mean=3, sd=1, shift=2)").parameters["nu"]
    assert (parameter.lower.value, parameter.prior.mean().value) == (2, 5)


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("Poisson(3, shift=1)", "only continuous"),
        ("Flat(shift=1)", "no place"),
        ("Exponential(1, shift=1, shift=2)", "twice"),
        ("Exponential(1, shift=inf)", "finite"),
        ("Exponential(1, shfit=1)", "may end with shift="),
    ],
)
def test_refusals(written, words):
    with pytest.raises(ModelError, match=words):
        parse_model(f"data y\ny ~ {written}")
