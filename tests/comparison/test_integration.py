"""The integral over a fold's own parameters, at given shared ones, against closed forms and quadrature."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp
from support import ERRORS

from chalkfit.binding import bind
from chalkfit.binding.units import Units
from chalkfit.comparison.folds import choose_folds
from chalkfit.comparison.integration.elimination import Elimination
from chalkfit.comparison.integration.marginals import EFFORTS, Marginaliser
from chalkfit.comparison.ownership import find_owners
from chalkfit.errors import OptionError
from chalkfit.language import parse_model
from chalkfit.tables import read_table

LEVELS, ROWS = 3, 6
G, X = np.repeat(np.arange(LEVELS), ROWS), np.tile(np.linspace(0, 2, ROWS), LEVELS)
DAY, WELL = np.tile(np.arange(ROWS) % 2, LEVELS), np.tile(np.arange(ROWS) // 2, LEVELS)
Y = np.random.default_rng(0).normal(G, 1)
TOP = "m ~ Normal(0, 3)\ntau ~ HalfNormal(2)\nsigma ~ HalfNormal(2)\n"


def bound_to(text, **columns):
    return bind(parse_model(f"data {', '.join(columns)}\n{text}"), read_table(columns))


def log_densities(bound, draws, leave_out="g"):
    folds = choose_folds({"model": bound}, leave_out)
    marginaliser = Marginaliser(find_owners("model", bound, folds), draws, seed=1)
    return marginaliser.densities(np.arange(folds.left_out.count), draws, EFFORTS[0]).log_density


def same(labels):
    return labels[:, None] == labels


# The lines below the top, and the covariance within a level that they give for tau = 1, without the scatter.
x, well = X[:ROWS], WELL[:ROWS]
GAUSSIAN = {
    "centred": ("a[g] ~ Normal(m, tau)\ny ~ Normal(a[g], sigma)", 1),
    "by hand": ("z[g] ~ Normal(0, 1)\ny ~ Normal(m + tau * z[g], sigma)", 1),
    "through a logarithm": ("a[g] ~ LogNormal(m, tau)\ny ~ Normal(log(a[g]), sigma)", 1),
    "correlated": (
        "a[g] ~ Normal(m, tau)\nb[g] ~ Normal(0.5 * (a[g] - m), tau)\ny ~ Normal(a[g] + b[g] * x, sigma)",
        np.outer(1 + x / 2, 1 + x / 2) + np.outer(x, x),
    ),
    "nested twice": (
        "a[g] ~ Normal(m, tau)\nw[g, well] ~ Normal(a[g], tau)\nv[row] ~ Normal(w[g, well], tau)\n"
        "y ~ Normal(v[row], sigma)",
        1 + same(well) + np.eye(ROWS),
    ),
    "crossed within a level": (
        "a[g, day] ~ Normal(m, tau)\nw[g, well] ~ Normal(0, tau)\ny ~ Normal(a[g, day] + w[g, well], sigma)",
        1.0 * same(DAY[:ROWS]) + same(well),
    ),
}


def any_draws(bound):
    """From no posterior, with data from very weak to very strong."""
    rng = np.random.default_rng(1)
    draws = rng.lognormal(size=(30, bound.layout.dimension))
    for name in ("tau", "sigma"):
        draws[:, bound.layout.positions[name]] = rng.lognormal(-1, 1.5, (30, 1))
    return draws, [draws[:, bound.layout.positions[name][0]] for name in ("m", "tau", "sigma")]


def normal_levels(top, pattern):
    return np.transpose(
        [
            stats.multivariate_normal(np.full(ROWS, m), tau**2 * pattern + sigma**2 * np.eye(ROWS)).logpdf(
                Y.reshape(LEVELS, ROWS)
            )
            for m, tau, sigma in zip(*top, strict=True)
        ]
    )


@pytest.mark.parametrize("case", GAUSSIAN)
def test_a_gaussian_integral_is_exact_at_every_draw(case):
    text, pattern = GAUSSIAN[case]
    bound = bound_to(TOP + text, g=G, x=X, day=DAY, well=WELL, y=Y)
    draws, top = any_draws(bound)
    np.testing.assert_allclose(log_densities(bound, draws), normal_levels(top, pattern), rtol=1e-5, atol=1e-4)


def test_units_are_kept_whole_or_refused():
    bound = bound_to(TOP + GAUSSIAN["nested twice"][0], g=G, day=DAY, well=WELL, y=Y)
    (seen,) = bound.observations
    in_series = replace(bound, observations=(replace(seen, units=Units.by_label(-2 * G - DAY)),))
    draws, top = any_draws(bound)
    exact = normal_levels(top, GAUSSIAN["nested twice"][1])
    np.testing.assert_allclose(log_densities(in_series, draws), exact, rtol=1e-5, atol=1e-4)
    with pytest.raises(OptionError, match=r"well '0' and in well '1' belong to one series"):
        choose_folds({"model": in_series}, "well")
    with pytest.raises(OptionError, match=r"row 1 and in .*row 3 belong to one series.*--leave-out"):
        choose_folds({"model": in_series}, None)


COUNTS = np.array([0] * 6 + [0, 1, 0, 0, 2, 0] + [480, 510, 530, 470, 495, 505])
# The likelihood's line, its measurements, and their log density given the level's value.
OTHERS = {
    "counts": ("y ~ Poisson(exp(a[g]))", COUNTS, lambda y, a: stats.poisson.logpmf(y, np.exp(a))),
    "kinks": ("y ~ Laplace(a[g], 0.3)", Y, lambda y, a: stats.laplace.logpdf(y, a, 0.3)),
    "outliers": ("y ~ StudentT(2, a[g], 0.1)", Y, lambda y, a: stats.t.logpdf(y, 2, a, 0.1)),
    "two peaks": ("y ~ Normal(a[g]^2, 0.3)", Y + 2, lambda y, a: stats.norm.logpdf(y, a * a, 0.3)),
    "cliffs": ("y ~ Uniform(a[g] - 2, a[g] + 2)", Y, lambda y, a: stats.uniform.logpdf(y, a - 2, 4)),
    "censored": (
        "y ~ Normal(a[g], 0.5) censored left if y < 1",
        Y,
        lambda y, a: np.where(y < 1, stats.norm.logcdf(1, a, 0.5), stats.norm.logpdf(y, a, 0.5)),
    ),
}


@pytest.mark.parametrize("case", OTHERS)
def test_any_other_gives_unbiased_weights(case):
    line, y, log_likelihood = OTHERS[case]
    bound = bound_to(f"m ~ Normal(0, 3)\na[g] ~ Normal(m, 2)\n{line}", g=G, y=y)
    rng, count = np.random.default_rng(2), 600
    grid, spacing = np.linspace(-12, 10, 5501, retstep=True)
    centres, which = np.array([-1, 0.2, 1.5]), np.arange(count) % 3
    of_level = log_likelihood(y.reshape(LEVELS, ROWS, 1), grid).sum(axis=1)
    joint = of_level[:, None] + stats.norm.logpdf(grid, centres[:, None], 2)
    log_sums = logsumexp(joint, axis=-1)
    # Each level's value is drawn from its exact distribution, given m and the data.
    draws = np.empty((count, 1 + LEVELS))
    draws[:, 0] = centres[which]
    for level, centre in np.ndindex(log_sums.shape):
        shares = np.exp(joint[level, centre] - log_sums[level, centre])
        draws[which == centre, 1 + level] = rng.choice(grid, count // 3, p=shares)

    ratios = np.exp((log_sums + np.log(spacing))[:, which] - log_densities(bound, draws))
    errors = ratios.std(axis=1) / np.sqrt(count)
    assert (errors < 0.06).all()
    assert (np.abs(ratios.mean(axis=1) - 1) < ERRORS * errors + spacing).all()


def test_sparse_factors_are_those_of_the_dense_matrix():
    rng = np.random.default_rng(3)
    ties = np.triu(rng.random((12, 12)) < 0.25, 1) * rng.uniform(-1, 1, (12, 12))
    dense = ties + ties.T + 4 * np.eye(12)
    elimination = Elimination([set(np.flatnonzero(row).tolist()) - {i} for i, row in enumerate(dense)])
    matrix = np.zeros((elimination.entry_count, 1))
    for i, j in zip(*np.nonzero(dense), strict=True):
        matrix[elimination.entry(i, j)] = dense[i, j]
    vector = rng.normal(size=(12, 1))
    factors = elimination.factorise(matrix, least=np.zeros((12, 1)), fallback=np.ones((12, 1)))
    standard = elimination.standardise(factors, vector)
    np.testing.assert_allclose(elimination.solve(factors, vector), np.linalg.solve(dense, vector))
    np.testing.assert_allclose(standard.T @ standard, vector.T @ dense @ vector)
    np.testing.assert_allclose(elimination.unstandardise(factors, standard), vector)
    assert np.log(factors[:12]).sum() == pytest.approx(np.linalg.slogdet(dense)[1])
