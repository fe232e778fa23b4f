"""`correlated`, against the multivariate Normal and the LKJ density."""

import numpy as np
import pytest
from scipy import stats
from support import ERRORS, log_density, posterior_of

import chalkfit
from chalkfit.backends.stan.sampler import nuts_for
from chalkfit.binding.prior import draw_prior
from chalkfit.errors import ModelError
from chalkfit.inference.mode.hierarchy import tune

THREE = """
data g, x, y
s ~ LogNormal(0, 0.5)
a[g] ~ Normal(1, s)
b[g] ~ LogNormal(-1, 0.5)
c[g] ~ Normal(s, 2)
correlated a, b, c ~ LKJ(1.5)
y ~ Normal(a[g] + b[g] * x + c[g] * x^2, 1)
"""
COLUMNS = {"g": list("pppqqq"), "x": [0, 1, 2] * 2, "y": [1, 2, 5, 0, 1, 1]}


def test_the_density_is_a_multivariate_normal_times_the_lkj():
    a, b, c, x = np.array([0.5, 2]), np.array([0.3, 0.6]), np.array([1, -1]), np.array(COLUMNS["x"])
    matrix = np.array([[1, 0.4, -0.3], [0.4, 1, 0.5], [-0.3, 0.5, 1]])
    sds = np.array([0.8, 0.5, 2])
    levels = stats.multivariate_normal([1, -1, 0.8], matrix * np.outer(sds, sds))
    exact = levels.logpdf(np.column_stack([a, np.log(b), c])).sum() - np.log(b).sum() + stats.lognorm.logpdf(0.8, 0.5)
    exact += stats.norm.logpdf(COLUMNS["y"], a.repeat(3) + b.repeat(3) * x + c.repeat(3) * x**2).sum()
    # The integral of the determinant's root, by a Sobol sequence over all three correlations.
    p, q, r = (2 * stats.qmc.Sobol(3, seed=0).random(2**16) - 1).T
    integral = 8 * np.sqrt(np.maximum(1 + 2 * p * q * r - p**2 - q**2 - r**2, 0)).mean()
    exact += np.log(np.sqrt(np.linalg.det(matrix)) / integral)

    correlations = {"corr(a, b)": 0.4, "corr(a, c)": -0.3, "corr(b, c)": 0.5}
    found = log_density(posterior_of(THREE, **COLUMNS), s=0.8, a=a, b=b, c=c, **correlations)
    assert found == pytest.approx(exact, abs=1e-3)


def test_every_correlation_has_the_same_prior():
    bound = posterior_of(THREE, **COLUMNS).bound
    drawn = draw_prior(bound, np.random.default_rng(0), 5000)
    for name in ("corr(a, b)", "corr(a, c)", "corr(b, c)"):
        assert stats.kstest(drawn[:, bound.layout.positions[name][0]], stats.beta(2, 2, -1, 2).cdf).pvalue > 1e-4


def test_stan_agrees_in_tuned_coordinates():
    posterior, search = tune(posterior_of(THREE, **COLUMNS))
    points = search.best.centre + np.random.default_rng(0).normal(0, 0.3, (2, posterior.dimension))
    for for_reading in (False, True):
        nuts = nuts_for(posterior.coordinates, for_reading)
        values, gradients = zip(*map(nuts.log_density_and_gradient, points), strict=True)
        assert np.diff(values) == pytest.approx(np.diff(posterior.log_density(points)))
        assert np.array(gradients) == pytest.approx(posterior.gradient(points))
    assert posterior.readout.free(posterior.readout.parameters(points)) == pytest.approx(points)


LINES = "data g, x, y\na[g] ~ Normal(0, 1)\nb[g] ~ Normal(0, 2)\ncorrelated a, b\ny ~ Normal(a[g] + b[g] * x, {noise})"
X = np.array([4.0, 5, 6])  # So far from zero that the data tie each intercept to its slope.


def level_covariance(correlation, noise):
    design = np.column_stack([np.ones(3), X])
    return design @ np.array([[1, 2 * correlation], [2 * correlation, 4]]) @ design.T + noise**2 * np.eye(3)


def lines_data(noise, levels=12):
    y = np.random.default_rng(1).multivariate_normal(np.zeros(3), level_covariance(0.7, noise), levels)
    return {"g": np.repeat(np.arange(levels), 3), "x": np.tile(X, levels), "y": y.ravel()}


@pytest.mark.parametrize("noise", [0.01, 1, 30])
def test_levels_get_independent_coordinates_for_weak_data_and_for_strong(noise):
    posterior, search = tune(posterior_of(LINES.format(noise=noise), **lines_data(noise)))
    # The correlation is first. Whatever it is, the levels' coordinates are standard Normals.
    point = search.best.centre + np.eye(posterior.dimension)[0]
    curvature = posterior.slope(point[None]).curvature[0]
    assert curvature[1:, 1:] == pytest.approx(np.eye(posterior.dimension - 1), abs=1e-3)


@pytest.mark.parametrize("noise", [0.01, 1])
def test_the_correlation_and_the_evidence_match_quadrature(noise):
    columns = lines_data(noise)
    fit = chalkfit.fit(LINES.format(noise=noise), columns)
    grid = np.linspace(-1, 1, 801)[1:-1]
    by_level = columns["y"].reshape(-1, 3)
    heights = [stats.multivariate_normal(cov=level_covariance(r, noise)).logpdf(by_level).sum() for r in grid]
    weights = np.exp(heights) * stats.beta.pdf(grid, 2, 2, -1, 2) * (grid[1] - grid[0])
    shares, found = (np.cumsum(weights) - weights / 2) / weights.sum(), fit.estimates["corr(a, b)"]
    for p, value in ((0.025, found.lower), (0.5, found.median), (0.975, found.upper)):
        assert np.interp(value, grid, shares) == pytest.approx(p, abs=ERRORS * np.sqrt(p * (1 - p) / found.ess))
    assert fit.log_evidence == pytest.approx(np.log(weights.sum()), abs=ERRORS * fit.log_evidence_error)


def test_the_review_of_priors_and_the_report_show_the_line_as_written(tmp_path):
    priors = chalkfit.priors(LINES.format(noise=1)).priors
    assert priors["corr(a, b)"].written == "LKJ(2)"
    assert priors["b"].range.upper == pytest.approx(stats.norm.ppf(0.975, 0, 2))
    assert r"\mathrm{LKJ}" in chalkfit.report.model_latex(chalkfit.read_model(LINES.format(noise=1)))


BASE = "data g, h, y\nm ~ Normal(0, 1)\na[g] ~ Normal(m, 1)\nb[g] ~ Normal(0, 1)\ny ~ Normal(a[g] + b[g], 1)\n"
FAULTS = {
    "correlated a": "from 2 to 8 parameters",
    "correlated a b": "Write correlated a, b",
    "correlated a, bb": "bb is not one",
    "correlated a, m": "m has no levels",
    "correlated a, a": "a is already correlated",
    "correlated a, b\ncorrelated b, a": "b is already correlated",
    "c[h] ~ Normal(0, 1)\ncorrelated a, c": "only parameters with the same levels",
    "c[g] ~ Gamma(2, 1)\ncorrelated a, c": "needs a Normal or LogNormal prior without bounds",
    "c[g] ~ Normal(0, 1) where c > 0\ncorrelated a, c": "without bounds",
    "c[g] ~ Normal(a[g], 1)\ncorrelated a, c": "already linked",
    "correlated a, b ~ Beta(2, 2)": "the prior of correlations is LKJ",
    "correlated a, b ~ LKJ(0)": "must be positive",
    "correlated a, b ~ LKJ(m)": "must be a fixed, finite number",
}


@pytest.mark.parametrize("lines", FAULTS)
def test_faults_are_named(lines):
    with pytest.raises(ModelError, match=FAULTS[lines]):
        chalkfit.read_model(BASE + lines)
