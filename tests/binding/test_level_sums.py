"""Sufficient statistics for each level, against the sum over the rows."""

import numpy as np
import pytest
from support import posterior_of

from chalkfit.binding.leaves import at_points, fold, rowwise_leaves
from chalkfit.binding.level_sums import over_levels
from chalkfit.binding.sums import total
from chalkfit.expressions import Program

LEVELS = 30
PRIORS = {"a": "a[g] ~ Normal(0, 1)", "b": "b[g] ~ Normal(0, 1)", "c": "c ~ Normal(0, 1)", "s": "s ~ HalfNormal(1)"}


def posterior_with(likelihood, rows=200, offset=0.0):
    rng = np.random.default_rng(0)
    # One level has a single row, one a single value of x, and one only counts of zero.
    g = np.append(rng.integers(1, LEVELS, rows - 1), 0)
    x = np.where(g == 1, 2, rng.uniform(1, 3, rows))
    k = np.where(g == 2, 0, rng.integers(5, size=rows))
    data = {"g": g, "x": x, "z": np.sqrt(g), "y": offset + rng.lognormal(size=rows), "k": k}
    words = set("".join(letter if letter.isalpha() else " " for letter in likelihood).split())
    columns = ", ".join(name for name in data if name in words)
    priors = [prior for name, prior in PRIORS.items() if name in words]
    return posterior_of("\n".join([f"data {columns}", *priors, likelihood]), **data)


def by_level_and_by_row(posterior, offset=0.0):
    (term,) = posterior.bound.likelihoods
    summed = over_levels(fold([total(term.formula, len(term))])[0], len(term))
    if summed is None:
        return None
    assert max(leaf.row_count for leaf in rowwise_leaves(summed)) <= LEVELS
    points = np.random.default_rng(1).uniform(0.2, 2, (5, posterior.dimension))
    points[:, posterior.bound.parameters["a"].positions] += offset
    by_level, rows = Program([summed, term.formula]).run(at_points(points))
    return by_level[:, 0], rows.sum(axis=1)


@pytest.mark.parametrize(
    "likelihood",
    [
        "y ~ Normal(a[g], s)",
        "y ~ Normal(a[g] + c * x, s)",
        "y ~ Normal(a[g] - b[g] * x + c * x^2, s)",
        "y ~ Normal(-(a[g] * x) / s + exp(c * z), 1)",
        "y ~ Normal(a[g] * (x - c) / x, exp(b[g]))",
        "y ~ Normal(a[g], x)",
        "y ~ LogNormal(a[g] + c * log(x), s)",
        "y ~ Exponential(rate=exp(a[g]))",
        "k ~ Poisson(exp(a[g] + c * z))",
        "k ~ Poisson(s + exp(a[g]))",
        "k ~ Binomial(4, inv_logit(a[g]))",
    ],
)
def test_the_sum_is_that_of_the_rows(likelihood):
    np.testing.assert_allclose(*by_level_and_by_row(posterior_with(likelihood)), rtol=1e-11)


def test_a_large_offset_costs_no_more_digits_than_in_the_rows():
    posterior = posterior_with("y ~ Normal(a[g] + c * x, s)", offset=1e8)
    np.testing.assert_allclose(*by_level_and_by_row(posterior, offset=1e8), rtol=1e-7)


@pytest.mark.parametrize(
    ("likelihood", "rows"),
    [("y ~ Normal(a[g] * exp(c * x), s)", 200), ("y ~ StudentT(4, a[g], s)", 200), ("y ~ Normal(a[g], s)", 40)],
)
def test_rows_stay_where_statistics_do_not_exist_or_save_nothing(likelihood, rows):
    assert by_level_and_by_row(posterior_with(likelihood, rows)) is None


@pytest.mark.parametrize("likelihood", ["y ~ Normal(a[g] + c * x, exp(b[g]))", "k ~ Poisson(exp(a[g]))"])
def test_stan_samples_the_same_density_without_the_rows(likelihood):
    posterior = posterior_with(likelihood, rows=1_200)
    nuts = posterior.nuts()
    assert nuts.rows < 3 * LEVELS
    points = np.random.default_rng(2).normal(0, 0.5, (3, posterior.dimension))
    values, gradients = map(np.array, zip(*map(nuts.log_density_and_gradient, points), strict=True))
    assert np.ptp(values - posterior.log_density(points)) < 1e-7
    np.testing.assert_allclose(gradients, posterior.gradient(points), rtol=1e-8, atol=1e-8)
