"""Every family against SciPy."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import stanli
from distributions.family_table import (
    CASES,
    SHARES,
    TABLE,
    reference,
    reference_log_density,
    slope,
    smooth_positions,
    step_for,
    symbols,
    value,
)
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

from chalkfit.distributions import FAMILIES, FLAT, JEFFREYS, NORMAL, find_family
from chalkfit.expressions import constant, derivative

every_case = pytest.mark.parametrize(("name", "args"), CASES, ids=str)
every_family = pytest.mark.parametrize("name", TABLE)


def cases_with(field):
    return pytest.mark.parametrize(("name", "args"), [c for c in CASES if getattr(FAMILIES[c[0]], field)], ids=str)


def differentiated(formula, position):
    return lambda *inputs: derivative(formula(*inputs), inputs[position])


def test_the_table_holds_every_proper_family():
    assert [*TABLE, "Flat", "Jeffreys"] == list(FAMILIES)


def test_families_are_found_by_name_and_alias():
    assert find_family("Norm") is find_family("Normal") is NORMAL
    assert find_family("LogNorm") is FAMILIES["LogNormal"]
    assert find_family("HalfNorm") is FAMILIES["HalfNormal"]
    assert find_family("normal") is None


@pytest.mark.parametrize("family", [FLAT, JEFFREYS])
def test_improper_families_are_flat_on_the_whole_line(family):
    assert not family.is_proper
    assert family.support() == (-np.inf, np.inf)
    assert value(family.log_density, 3.0) == 0


@every_case
def test_support_density_and_tails(name, args):
    family, truth = FAMILIES[name], reference(name, args)
    x = truth.ppf(SHARES)
    assert [constant(end).value for end in family.support(*map(constant, args))] == list(truth.support())
    assert_allclose(value(family.log_density, x, *args), reference_log_density(name, args, x), rtol=1e-10, atol=1e-11)
    assert_allclose(np.exp(value(family.log_cdf, x, *args)), truth.cdf(x), rtol=1e-9)
    assert_allclose(np.exp(value(family.log_sf, x, *args)), truth.sf(x), rtol=1e-9)


@every_case
def test_quantiles(name, args):
    truth = reference(name, args)
    assert_allclose(FAMILIES[name].quantile(SHARES, *args), truth.ppf(SHARES), rtol=1e-9)
    assert_allclose(FAMILIES[name].quantile(np.array([0, 1]), *args), truth.support(), rtol=1e-15)


@every_case
def test_mean(name, args):
    mean, expected = FAMILIES[name].mean, reference(name, args).mean()
    assert_allclose(value(mean, *args) if mean else np.nan, expected if np.isfinite(expected) else np.nan, rtol=1e-8)


def goodness_of_fit(name, args, draws):
    """The p value of a Kolmogorov-Smirnov test; counts are spread evenly over their step of the CDF."""
    truth = reference(name, args)
    if not FAMILIES[name].is_discrete:
        return stats.kstest(truth.cdf(draws), "uniform", method="asymp").pvalue
    counts, places = np.unique(draws, return_inverse=True)
    shares = truth.cdf(counts)[places] - np.random.default_rng(1).random(draws.size) * truth.pmf(counts)[places]
    return stats.kstest(shares, "uniform", method="asymp").pvalue


@every_case
def test_draws_follow_the_distribution(name, args):
    draws = FAMILIES[name].draw(np.random.default_rng(0), (20_000,), *args)
    assert draws.dtype == float
    assert goodness_of_fit(name, args, draws) > 0.01 / len(CASES)


@every_family
def test_draws_with_a_wrong_argument_fail_that_test(name):
    *others, last = args = FAMILIES[name].example
    draws = FAMILIES[name].draw(np.random.default_rng(0), (20_000,), *others, 1.3 * last)
    assert goodness_of_fit(name, args, draws) < 0.01 / len(CASES)


@every_family
def test_invalid_arguments_give_nan_only_where_they_stand(name):
    family = FAMILIES[name]
    for position, argument in enumerate(family.arguments):
        bad = [np.nan, np.inf, argument.domain.lower - 1, argument.domain.upper + 1] + [2.5] * argument.domain.whole
        if (name, position) == ("LogNormal", 0):
            bad.remove(-np.inf)
            assert family.draw(np.random.default_rng(0), (), -np.inf, 1) == family.quantile(0.9, -np.inf, 1) == 0
        args = list(family.example)
        args[position] = np.array([args[position], *bad])[:, None]
        draws = family.draw(np.random.default_rng(0), (len(bad) + 1, 3), *args)
        for result in (draws, family.quantile(np.array([0.1, 0.5, 0.9]), *args)):
            assert result.shape == (len(bad) + 1, 3)
            assert np.isfinite(result[0]).all()
            assert np.isnan(result[1:]).all()
    assert np.isnan(family.quantile(np.array([-0.1, 1.1, np.nan]), *family.example)).all()
    assert family.draw(np.random.default_rng(0), (), *family.example).shape == ()


@every_case
@pytest.mark.parametrize("field", ["log_density", "log_cdf", "log_sf"])
def test_derivatives_match_finite_differences(name, args, field):
    family, truth = FAMILIES[name], reference(name, args)
    formula, x = getattr(family, field), truth.ppf(SHARES[1:-1])
    if family.is_discrete:
        x = np.minimum(x, truth.support()[1] - 1)
    steps = {1 + position: step_for(name, args, position) for position in smooth_positions(name)}
    if not family.is_discrete:
        steps[0] = 1e-4 * np.minimum(x - truth.ppf(0.01), truth.ppf(0.99) - x).clip(max=abs(x))
    for position, step in steps.items():
        change = value(differentiated(formula, position), x, *args) * step
        expected = slope(partial(value, formula), (x, *args), position, step) * step
        assert_allclose(change, expected, rtol=1e-6, atol=1e-12)


def nodes_and_weights(name, args):
    """Points and probabilities whose weighted sum is an expectation."""
    truth = reference(name, args)
    if FAMILIES[name].is_discrete:
        x = np.arange(truth.isf(1e-15) + 1)
        return x, truth.pmf(x)
    # The tanh-sinh rule on each half of the probability scale, so that no kink or singularity is inside.
    t = np.linspace(-3, 3, 121)
    u = np.pi * np.sinh(t)
    p, weights = special.expit(u) / 2, (t[1] - t[0]) * np.pi * np.cosh(t) * special.expit(u) * special.expit(-u) / 2
    return np.concatenate([truth.ppf(p), truth.isf(p)]), np.tile(weights, 2)


@cases_with("information")
def test_information_is_the_mean_product_of_scores(name, args):
    family = FAMILIES[name]
    x, weights = nodes_and_weights(name, args)
    if name == "Beta":
        x = np.minimum(x, 1 - 1e-16)
    for i, j in family.information(*symbols(len(args))):
        first, second = (value(differentiated(family.log_density, 1 + k), x, *args) for k in (i, j))
        size = np.sqrt((weights @ first**2) * (weights @ second**2))
        found = value(lambda *inputs, pair=(i, j): family.information(*inputs)[pair], *args)
        assert i <= j
        assert abs(found - weights @ (first * second)) < 1e-6 * size


@every_case
def test_spread_is_near_the_centre_and_width(name, args):
    family, truth = FAMILIES[name], reference(name, args)
    transform = {(-np.inf, np.inf): np.asarray, (0, np.inf): np.log, (0, 1): special.logit}.get(truth.support())
    assert (family.spread is None) == (family.is_discrete or transform is None)
    if family.spread:
        low, middle, high = transform(truth.ppf([0.16, 0.5, 0.84]))
        centre, width = (constant(part).value for part in family.spread(*map(constant, args)))
        assert abs(centre - middle) < 0.4 * width
        assert 0.5 < width / ((high - low) / 2) < 2


@pytest.mark.parametrize("name", [name for name in TABLE if name != "LogUniform"])
def test_stan_spelling_differs_only_by_a_constant(name):
    family = FAMILIES[name]
    inputs, free = symbols(len(family.arguments)), smooth_positions(name)
    words = {inputs[k]: f"{example:g}" for k, example in enumerate(family.example)}
    words |= {inputs[k]: f"v[{place}]" for place, k in enumerate(free, 1)}
    spelling, stan_args = family.stan(*inputs)
    written = ", ".join(words.get(arg) or str(constant(arg).value) for arg in stan_args)
    x = reference(name, family.example).ppf([0.3, 0.55, 0.8])
    model = stanli.Model(
        stan_code=f"""data {{ array[3] {"int" if family.is_discrete else "real"} x; }}
            parameters {{ vector[{len(free)}] v; }} model {{ x ~ {spelling}({written}); }}""",
        data={"x": x.astype(int) if family.is_discrete else x},
    )
    gaps = []
    for factors in np.random.default_rng(0).uniform(0.9, 1.1, (4, len(free))):
        args = np.array(family.example)
        args[free] *= factors
        log_density, gradient = model.log_prob_grad(args[free])
        gaps.append(log_density - np.sum(value(family.log_density, x, *args) + 0 * x))
        ours = [np.sum(value(differentiated(family.log_density, 1 + k), x, *args) + 0 * x) for k in free]
        assert_allclose(gradient, ours, rtol=1e-9, atol=1e-12)
    assert np.ptp(gaps) < 1e-10


def test_count_quantiles_at_steps_and_certainties():
    assert_array_equal(FAMILIES["Binomial"].quantile(np.array([0.25, 0.2501, 0.75, 0.7501]), 2, 0.5), [0, 1, 1, 2])
    assert_array_equal(FAMILIES["Binomial"].quantile(0.5, np.array([7, 7, 0]), np.array([0, 1, 0.5])), [0, 7, 0])
    assert_array_equal(FAMILIES["Poisson"].quantile(np.array([0.5, 1]), 0), [0, 0])
    assert FAMILIES["Poisson"].quantile(0.975, 1e20) == pytest.approx(1e20 + 1.959964e10, rel=1e-14)


@pytest.mark.parametrize(
    ("name", "args", "mean", "variance"),
    [
        ("Poisson", (1e13,), 1e13, 1e13),
        ("Poisson", (1e24,), 1e24, 1e24),
        ("Binomial", (1e22, 0.7), 7e21, 2.1e21),
        ("Binomial", (1e22, 3e-22), 3, 3),
        ("NegBinomial", (1e30, 100), 1e30, 1e58),
        ("NegBinomial", (5, 1e30), 5, 5),
        ("BetaBinomial", (1e22, 2, 2), 5e21, 5e42),
    ],
)
def test_draws_of_huge_counts(name, args, mean, variance):
    count = 20_000
    z = (FAMILIES[name].draw(np.random.default_rng(0), (count,), *args) - mean) / np.sqrt(variance)
    assert abs(z.mean()) < 4 / np.sqrt(count)
    assert abs(np.mean(z**2) - 1) < 4 * np.std(z**2) / np.sqrt(count)


@pytest.mark.parametrize("name", ["Uniform", "LogUniform"])
def test_reversed_ends_give_nan(name):
    assert np.isnan(FAMILIES[name].draw(np.random.default_rng(0), (2,), 4.0, 1.0)).all()
    assert np.isnan(FAMILIES[name].quantile(0.5, 4.0, 1.0))


def test_importing_and_drawing_leave_scipy_alone():
    script = """
import sys, numpy
from chalkfit.distributions import FAMILIES
for family in FAMILIES.values():
    if family.draw:
        family.draw(numpy.random.default_rng(0), (3,), *family.example)
FAMILIES["LogNormal"].from_range(5, 90, 0.95)
sys.exit("scipy" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
