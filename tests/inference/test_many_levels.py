"""The shortcuts for hundreds of levels, each against the plain computation."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from support import ERRORS, posterior_of

import chalkfit
from chalkfit.checks import identifiability
from chalkfit.inference.importance import fit_gaussian
from chalkfit.inference.mode import gaussian, quadratics
from chalkfit.inference.mode.gaussian import Curvature, Gaussian, from_fisher
from chalkfit.inference.mode.hessian import from_hessian
from chalkfit.inference.mode.hierarchy import tune
from chalkfit.inference.mode.level_axes import LevelAxes
from chalkfit.inference.mode.peaks import Search
from chalkfit.inference.mode.tuning import climb_tuned
from chalkfit.inference.record import Inference
from chalkfit.inference.samplers.nuts_metric import metric_of, shear_for
from chalkfit.inference.samplers.nuts_pilot import widened

# Two parameters for each well, beside those of its plate, and shared ones with and without bounds.
NESTED = """
data well, plate, kind, x, y
mu ~ Normal(0, 5)
shift[kind] ~ Normal(0, 3)
bend ~ LogNormal(0, 1)
unused ~ Normal(0, 1)
tau ~ HalfNormal(2)
sigma ~ HalfNormal(2)
p[plate] ~ Normal(0, 1)
a[well] ~ Normal(mu, tau)
b[well] ~ LogNormal(0, tau)
y ~ Normal(p[plate] + shift[kind] + a[well] + b[well] * x + bend * x^2 + 1e-3 * unused, sigma)
"""


@pytest.fixture(scope="module")
def top():
    rng = np.random.default_rng(0)
    well, x = np.arange(12).repeat(8), rng.uniform(1, 3, 96)
    y = rng.normal(size=12)[well] + rng.lognormal(0, 0.5, 12)[well] * x + x**2 + rng.normal(0, 0.2, 96)
    posterior = posterior_of(NESTED, well=well, plate=well // 4, kind=np.arange(96) % 2, x=x, y=y)
    joined = posterior.in_coordinates(replace(posterior.coordinates, joins_siblings=True))
    return climb_tuned(joined, np.zeros(joined.dimension))


def as_if_large(function, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gaussian, "MOST_FOR_DENSE_CURVATURES", 0)
        return function(*arguments)


@pytest.fixture(scope="module")
def by_level(top):
    found = as_if_large(from_fisher, top.posterior, top.point)
    assert isinstance(found.axes, LevelAxes)
    return found


def around(top, count):
    return top.point + 0.1 * np.random.default_rng(1).standard_normal((count, len(top.point)))


@pytest.mark.parametrize("is_staged", [False, True])
@pytest.mark.parametrize("jacobian", [False, True])
def test_sparse_steps_and_volumes_are_the_dense_ones(top, monkeypatch, is_staged, jacobian):
    posterior = top.posterior if is_staged else top.posterior.in_coordinates(top.posterior.coordinates.centred())
    points = around(top, 3)
    fixed = np.random.default_rng(2).random(points.shape) < 0.2
    dampings = np.array([[1e-13] * 3, [0.1, 1, 10]])

    def measured():
        found = quadratics.quadratics_at(posterior, points, jacobian, fixed)
        steps = found.damped_steps(1.5 * found.diagonals, dampings)
        return found.gradient, found.diagonals, steps, quadratics.log_volumes(posterior, points, fixed)

    dense = measured()
    monkeypatch.setattr(quadratics, "MOST_FOR_DENSE_CURVATURES", 0)
    for sparse, plain in zip(measured(), dense, strict=True):
        np.testing.assert_allclose(sparse, plain, rtol=1e-6, atol=1e-8)


def test_a_gaussian_by_level_is_the_plain_one(top, by_level):
    plain, points = from_fisher(top.posterior, top.point), around(top, 5)
    np.testing.assert_allclose(by_level.covariance, plain.covariance, atol=1e-8)
    np.testing.assert_allclose(by_level.sd, plain.sd)
    assert by_level.log_mass == pytest.approx(plain.log_mass)
    scores = by_level.whitened(points)
    np.testing.assert_allclose(np.linalg.norm(scores, axis=1), np.linalg.norm(plain.whitened(points), axis=1))
    np.testing.assert_allclose(by_level.offsets(scores), points - top.point, atol=1e-10)
    np.testing.assert_allclose(scores @ by_level.root.T, points - top.point, atol=1e-10)


def test_a_hessian_by_level_is_the_plain_one(top):
    plain, found = from_hessian(top.posterior, top.point), as_if_large(from_hessian, top.posterior, top.point)
    assert isinstance(found.axes, LevelAxes)
    assert found.curvature is plain.curvature is Curvature.HESSIAN
    assert plain.distance_to(found.centre) < 1e-3
    assert np.abs((found.covariance - plain.covariance) / np.outer(plain.sd, plain.sd)).max() < 1e-3


@pytest.mark.parametrize(
    ("likelihood", "shows_in_fisher"), [("Normal(a[g] - a[0], 1)", True), ("Normal(a[g], exp(a[0]))", False)]
)
def test_levels_that_share_rows_get_a_whole_root(likelihood, shows_in_fisher):
    rng, g = np.random.default_rng(0), np.arange(8).repeat(3)
    model = f"data g, y\nmu ~ Normal(0, 2)\na[g] ~ Normal(mu, 1)\ny ~ {likelihood}"
    top = climb_tuned(posterior_of(model, g=g, y=rng.normal(0, 2, 24)), np.zeros(9))
    assert isinstance(as_if_large(from_fisher, top.posterior, top.point).axes, LevelAxes) != shows_in_fisher
    found = as_if_large(from_hessian, top.posterior, top.point)
    np.testing.assert_allclose(found.covariance, from_hessian(top.posterior, top.point).covariance, atol=1e-4)


def test_the_same_parameters_count_as_unmeasured(top, by_level):
    def variances(peak):
        inference = Inference(top.posterior, 0.95, Search.of_one_climb(peak), None, None)
        return identifiability._variances(inference, top.point[None])

    total, unmeasured = variances(from_fisher(top.posterior, top.point))
    assert 0 < np.count_nonzero(unmeasured > 0.6 * total) < total.size
    np.testing.assert_allclose(variances(by_level), [total, unmeasured], atol=1e-7)


def test_a_refit_by_level_finds_other_moments(by_level):
    rng, axes, count = np.random.default_rng(3), by_level.axes, 20_000
    shared = axes.shared @ rng.normal(np.eye(axes.shared.shape[1]), 0.2)
    shared[axes.places] *= 0.8
    truth = replace(
        by_level, centre=by_level.centre + 1, axes=LevelAxes(axes.places, axes.own @ [[2, 1], [0, 1]], shared)
    )
    points = truth.centre + rng.standard_normal((count, len(shared))) @ truth.root.T
    found = fit_gaussian(by_level, points)
    assert np.abs((found.centre - truth.centre) / truth.sd).max() < ERRORS / np.sqrt(count)
    assert np.abs((found.covariance - truth.covariance) / np.outer(truth.sd, truth.sd)).max() < ERRORS * np.sqrt(
        2 / count
    )


def test_a_level_and_a_shared_coordinate_are_widened(by_level):
    points = by_level.offsets(np.random.default_rng(4).standard_normal((400, len(by_level.centre))))
    chosen = [by_level.axes.shared_places[0], by_level.axes.places[3, 1]]
    points[:, chosen] *= 4
    np.testing.assert_allclose(widened(by_level, points).sd[chosen], points.std(axis=0)[chosen])


def test_a_sheared_program_has_the_same_density_and_frees_the_leaders(top, by_level):
    posterior, points = top.posterior, around(top, 4)
    shear = shear_for(posterior, by_level)
    assert posterior.structure.sides[shear.leaders].any()
    np.testing.assert_allclose(shear.undone(shear.applied(points)), points, atol=1e-10)

    nuts = posterior.sheared_nuts(shear)
    values, gradients = map(np.array, zip(*map(nuts.log_density_and_gradient, points), strict=True))
    assert np.ptp(values - posterior.log_density(points)) < 1e-7
    jacobian = shear.applied_to_axes(np.eye(posterior.dimension))
    np.testing.assert_allclose(gradients @ jacobian, posterior.gradient(points), rtol=1e-6, atol=1e-6)

    covariance = metric_of(by_level, nuts.rows, shear)
    np.testing.assert_allclose(covariance, jacobian @ by_level.covariance @ jacobian.T, atol=1e-8)
    assert np.abs(covariance[by_level.axes.places][..., shear.leaders]).max() < 1e-8


@pytest.mark.parametrize(("correlation", "is_dense"), [(0.3, False), (0.999, True)])
def test_a_large_metric_is_dense_only_if_that_saves_steps(correlation, is_dense):
    root = np.eye(300)
    root[1, :2] = correlation, np.sqrt(1 - correlation**2)
    metric = metric_of(Gaussian(np.zeros(300), root, 0.0, Curvature.ROUGH), rows=5_000, shear=None)
    assert (metric.ndim == 2) == is_dense


def test_intercepts_far_from_the_data_against_the_exact_posterior():
    """With the spread and the scatter known it is a Normal, in which the slope is tied to every level."""
    rng, levels = np.random.default_rng(5), 420
    group, x = np.arange(levels).repeat(3), rng.uniform(20, 25, 3 * levels)
    y = rng.normal(1, 0.7, levels)[group] + 2 * x + rng.normal(size=len(x))
    model = "data g, x, y\nmu ~ Normal(0, 5)\nb ~ Normal(0, 5)\na[g] ~ Normal(mu, 0.7)\ny ~ Normal(a[g] + b * x, 1)"
    data = {"g": group, "x": x, "y": y}
    assert isinstance(tune(posterior_of(model, **data))[1].best.axes, LevelAxes)
    fit = chalkfit.fit(model, data)

    prior = np.diag([25, 25, *[0.49] * levels])
    is_mu_or_level = np.arange(2 + levels) != 1
    prior[np.ix_(is_mu_or_level, is_mu_or_level)] += 25
    prior[0, 0] = 25
    design = np.column_stack([np.zeros(len(x)), x, np.eye(levels)[group]])
    covariance = np.linalg.inv(np.linalg.inv(prior) + design.T @ design)
    exact_means, exact_sd = covariance @ design.T @ y, np.sqrt(np.diagonal(covariance))
    means, sd, effective = np.transpose([(e.mean, e.sd, e.ess) for e in fit.estimates.values()])
    np.testing.assert_allclose([e.map for e in fit.estimates.values()], exact_means, atol=1e-4)
    assert fit.checks["convergence"].status == "ok"
    assert (np.abs(means - exact_means) < ERRORS * exact_sd / np.sqrt(effective)).all()
    assert (np.abs(sd / exact_sd - 1) < ERRORS / np.sqrt(2 * effective)).all()

    # By Bayes's rule at the posterior's mean.
    evidence = stats.norm.logpdf(y, design @ exact_means).sum() + stats.multivariate_normal.logpdf(
        exact_means, cov=prior
    )
    evidence += np.linalg.slogdet(2 * np.pi * covariance)[1] / 2
    assert fit.log_evidence == pytest.approx(evidence, abs=ERRORS * fit.log_evidence_error)
