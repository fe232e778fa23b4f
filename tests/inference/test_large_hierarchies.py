"""Hierarchies of curves with too many parameters for a population."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats
from support import ERRORS, assert_matches, posterior_of

import chalkfit
from chalkfit.inference.mode.gaussian import Curvature, Gaussian
from chalkfit.inference.mode.hierarchy import tune
from chalkfit.inference.samplers.nuts_pilot import widened
from chalkfit.posterior import ModelPosterior
from chalkfit.posterior.of_model import staged

WELLS, POINTS = 36, 60


def plate(x, curves, noise):
    """From wells × points."""
    y = np.random.default_rng(1).normal(curves, noise)
    return {"well": np.repeat(np.arange(len(y)), len(x)), "x": np.tile(x, len(y)), "y": y.ravel()}


def at_peak(posterior, search):
    values = posterior.readout.parameters(search.best.centre[None])[0]
    return {name: values[own.positions] for name, own in posterior.bound.parameters.items()}


DECAY = """
data well, x, y
A_mean ~ Normal(0, 10)
A_sd ~ HalfNormal(1)
A[well] ~ Normal(A_mean, A_sd)
k_mean ~ Normal(0, 10)
k_sd ~ HalfNormal(1)
k[well] ~ Normal(k_mean, k_sd)
y ~ Normal(A[well] * exp(-k[well] * x), 0.003)
"""
LATE = np.linspace(2, 3, POINTS)  # So far from zero that the data tie each amplitude to its rate.


@pytest.fixture(scope="module")
def decays():
    sizes, rates = np.random.default_rng(0).normal([5, 0.5], [0.5, 0.05], (WELLS, 2)).T
    columns = plate(LATE, sizes[:, None] * np.exp(-rates[:, None] * LATE), 0.003)
    return columns, chalkfit.fit(DECAY, columns)


def test_precise_curves_against_least_squares_and_the_normal_hierarchy(decays):
    columns, fit = decays
    assert fit.status == "ok" and "population" not in fit.checks
    fits = [
        optimize.curve_fit(lambda x, a, k: a * np.exp(-k * x), LATE, y, [5, 0.5], np.full(POINTS, 0.003), True)
        for y in columns["y"].reshape(WELLS, POINTS)
    ]
    for n, name in enumerate(("A", "k")):
        values, errors = np.transpose([(best[n], np.sqrt(covariance[n, n])) for best, covariance in fits])
        found = [fit.estimates[f"{name}[{well}]"] for well in range(WELLS)]
        # The hierarchy moves these by up to a tenth of their errors.
        assert np.abs(([each.mean for each in found] - values) / errors).max() < 0.1 + ERRORS / np.sqrt(1000)
        assert [each.sd for each in found] == pytest.approx(errors, rel=ERRORS / np.sqrt(2 * 1000))

        # With the mean integrated out, on a grid of the spread.
        spreads = np.linspace(0.3, 3, 500) * values.std()
        variances = spreads[:, None] ** 2 + errors**2
        heights = [stats.multivariate_normal.logpdf(values, cov=np.diag(each) + 100) for each in variances]
        weights = np.exp(heights - np.max(heights)) * stats.halfnorm.pdf(spreads)
        spread = fit.estimates[f"{name}_sd"]
        assert spread.mean == pytest.approx(
            np.average(spreads, weights=weights), abs=ERRORS * spread.sd / spread.ess**0.5
        )


def test_a_draw_takes_few_gradients(decays):
    assert decays[1].sampler_statistics["n_steps"].mean() < 10


@pytest.mark.parametrize("has_fixed_prior", [False, True])
def test_a_spread_does_not_collapse_where_parameters_trade_off(has_fixed_prior):
    """Either the intercepts or the slopes could explain most of how these lines differ."""
    text = DECAY.replace("A[well] * exp(-k[well] * x), 0.003", "A[well] + k[well] * x, 1")
    if has_fixed_prior:
        text = text.replace("A_mean ~ Normal(0, 10)\nA_sd ~ HalfNormal(1)", "").replace("A_mean, A_sd", "0, 1")
    design = np.column_stack([np.ones(POINTS), LATE])
    columns = plate(LATE, np.random.default_rng(0).normal(0, [1, 0.5], (100, 2)) @ design.T, 1)
    found = at_peak(*tune(posterior_of(text, **columns)))

    estimates = np.linalg.lstsq(design, columns["y"].reshape(-1, POINTS).T)[0].T

    def misfit(point):
        means, spreads = point[:2], np.exp(point[2:])
        prior = stats.norm.logpdf(means, 0, 10) + stats.halfnorm.logpdf(spreads) + point[2:]
        if has_fixed_prior:
            means, spreads = [0, means[1]], np.array([1, spreads[1]])
        covariance = np.diag(spreads**2) + np.linalg.inv(design.T @ design)
        return -stats.multivariate_normal.logpdf(estimates, means, covariance).sum() - prior.sum()

    marginal_peak = np.exp(optimize.minimize(misfit, np.zeros(4)).x[2:])
    assert np.r_[found.get("A_sd", 1), found["k_sd"]] == pytest.approx(marginal_peak, rel=0.1)


# Siblings that are correlated, that have a fixed prior, and whose parents are declared after another sibling.
NESTED = """
data well, strain, x, y
s ~ LogNormal(0, 0.3)
a[well] ~ Normal(1, s)
b[well] ~ LogNormal(-1, s)
correlated a, b
centre ~ Normal(1, 1)
c_strain[strain] ~ Normal(centre, s)
c[well] ~ LogNormal(c_strain[strain], 0.3)
d[well] ~ Uniform(-1, 2)
y ~ Normal(a[well] + c[well] * exp(-b[well] * x) + d[well] * x, s)
"""


@pytest.mark.parametrize("is_sparse", [False, True])
def test_the_staged_likelihood_is_the_plain_one_and_stans(monkeypatch, is_sparse):
    monkeypatch.setattr(staged, "_MOST_FOR_DENSE_PRODUCTS", 0 if is_sparse else np.inf)
    columns = plate(np.arange(5.0), np.full((4, 5), 2), 1)
    posterior = posterior_of(NESTED, **columns, strain=columns["well"] % 2)
    points = np.random.default_rng(0).normal(0, 0.3, (3, posterior.dimension))
    gradients, curvatures = posterior.slope(points)
    joined = replace(posterior.coordinates, joins_siblings=True).tuned(points[0], gradients[0], curvatures[0])
    assert list(map(set, joined.joint_hints)) == [{"a", "b", "c", "d"}]

    in_stages, plain = ModelPosterior(joined), ModelPosterior(joined)
    plain._staged = None
    assert in_stages.log_density(points) == pytest.approx(plain.log_density(points))
    for ours, expected in zip(in_stages.slope(points), plain.slope(points), strict=True):
        assert ours == pytest.approx(expected, abs=1e-9)
    values, slopes = zip(*map(in_stages.nuts().log_density_and_gradient, points), strict=True)
    assert np.diff(values) == pytest.approx(np.diff(in_stages.log_density(points)))
    assert np.array(slopes) == pytest.approx(in_stages.gradient(points))
    assert in_stages.readout.free(in_stages.readout.parameters(points)) == pytest.approx(points)


BANDS = """
data well, x, y
middle ~ Normal(0, 5)
spread ~ HalfNormal(3)
place[well] ~ Normal(middle, spread)
y ~ Normal(exp(-((x - place[well]) / 0.4)^2), 0.05)
"""
ACROSS = np.linspace(-6, 6, POINTS)


def test_every_level_finds_its_own_narrow_peak():
    places = np.random.default_rng(0).uniform(-4, 4, 110)
    columns = plate(ACROSS, np.exp(-(((ACROSS - places[:, None]) / 0.4) ** 2)), 0.05)
    posterior, search = tune(posterior_of(BANDS, **columns))
    assert at_peak(posterior, search)["place"] == pytest.approx(places, abs=0.06)
    assert len(search.peaks) == 1


def test_a_level_with_two_peaks_makes_two_modes():
    places = np.random.default_rng(0).uniform(-4, 4, 110)
    curves = np.exp(-(((ACROSS - places[:, None]) / 0.4) ** 2))
    curves[0] = np.exp(-(((np.abs(ACROSS) - 2) / 0.4) ** 2))
    posterior, search = tune(posterior_of(BANDS, **plate(ACROSS, curves, 0)))
    first = posterior.bound.parameters["place"].positions[0]
    found = posterior.readout.parameters(np.array([peak.gaussian.centre for peak in search.peaks]))[:, first]
    assert sorted(found) == pytest.approx([-2, 2], abs=0.01)


GROWTH = """
data well, x, y
K_sd ~ HalfNormal(1)
K[well] ~ LogNormal(0, K_sd)
lag_sd ~ HalfNormal(5)
lag[well] ~ Normal(5, lag_sd)
y ~ Normal(K[well] / (1 + exp(lag[well] - x)), 0.01)
"""


def test_empty_wells_get_the_account_that_costs_least():
    """A lag past the end widens its spread a few times. A capacity near zero would widen its own a hundred times."""
    times, rng = np.linspace(0, 15, 20), np.random.default_rng(0)
    sizes, lags = rng.lognormal(0, 0.02, 50), rng.normal(5, 1, 50)
    sizes[:4] = 0
    posterior = posterior_of(GROWTH, **plate(times, sizes[:, None] / (1 + np.exp(lags[:, None] - times)), 0.01))
    found = at_peak(*tune(posterior))
    assert (found["lag"][:4] > times[-1]).all()
    assert found["K_sd"] == pytest.approx(0.02, rel=0.3)


def test_widening_keeps_the_direction_of_a_ridge():
    rng, root = np.random.default_rng(0), np.array([[1, 0, 0], [1, 0.01, 0], [0, 0, 1]])
    shape = Gaussian(np.zeros(3), root, 0, Curvature.ROUGH)
    assert widened(shape, rng.standard_normal((200, 3)) @ root.T) is None
    wider = widened(shape, rng.normal(0, [4, 1, 1], (200, 3)) @ root.T)
    assert wider.sd == pytest.approx([4, 4, 1], rel=ERRORS / np.sqrt(2 * 200))
    assert np.linalg.norm(wider.root[0] - wider.root[1]) == pytest.approx(0.01, rel=0.01)


@pytest.mark.parametrize("shift", [0, 15])
def test_levels_far_from_the_rest_are_named(shift):
    means = np.random.default_rng(0).normal(0, 1, 70)
    means[[3, 8]] += shift
    text = "data well, y\nmu ~ Normal(0, 10)\ntau ~ HalfNormal(5)\na[well] ~ Normal(mu, tau)\ny ~ Normal(a[well], 0.3)"
    checks = chalkfit.fit(text, plate(np.arange(2), np.tile(means, (2, 1)).T, 0.3)).checks
    assert ("population" in checks) == bool(shift)
    if shift:
        assert checks["population"].figures["outlying"] == ["a[3]", "a[8]"]


DAYS_AND_PLATES = """
data day, plate, y
day_sd ~ HalfNormal(3)
plate_sd ~ HalfNormal(3)
d[day] ~ Normal(0, day_sd)
p[plate] ~ Normal(d[day], plate_sd)
y ~ Normal(p[plate], 1)
"""


@pytest.mark.parametrize("seed", [1, 2])
def test_days_and_their_plates_are_not_taken_for_two_modes(seed):
    days, rng = 30, np.random.default_rng(seed)
    y = rng.normal(rng.normal(rng.normal(0, 1.5, (days, 1, 1)), 1, (days, 2, 1)), 1, (days, 2, 2))
    rows = np.arange(y.size)
    fit = chalkfit.fit(DAYS_AND_PLATES, {"day": rows // 4, "plate": rows // 2, "y": y.ravel()})
    assert fit.checks["modes"].status == "ok"

    # The mean of each day and the difference between its plates are independent.
    edges = np.linspace(0, 4, 201)
    day_sd, plate_sd = np.meshgrid(*[(edges[1:] + edges[:-1]) / 2] * 2, indexing="ij")
    of_a_plate = (plate_sd**2 + 1 / 2)[..., None]
    means = stats.norm.logpdf(y.mean(axis=(1, 2)), 0, np.sqrt(day_sd[..., None] ** 2 + of_a_plate / 2))
    differences = stats.norm.logpdf(np.diff(y.mean(axis=2)).ravel(), 0, np.sqrt(2 * of_a_plate))
    joint = np.exp((means + differences).sum(axis=2)) * stats.halfnorm.pdf([day_sd, plate_sd], scale=3).prod(axis=0)
    assert_matches(fit.estimates["day_sd"], stats.rv_histogram((joint.sum(axis=1), edges), density=False))


def test_two_true_accounts_of_the_scatter_stay_two_peaks():
    # The priors want both spreads small, and with one row a level the data do not say which of them is not.
    model = "data g, y\ntau ~ LogNormal(-2, 0.5)\nsigma ~ LogNormal(-2, 0.5)\n"
    model += "m[g] ~ Normal(0, tau)\ny ~ Normal(m[g], sigma)"
    y = np.random.default_rng(0).normal(0, 3, 70)
    posterior, search = tune(posterior_of(model, g=np.arange(70), y=y))
    taus = [posterior.readout.parameters(peak.gaussian.centre[None])[0, 0] for peak in search.peaks]
    assert min(taus) < 0.5
    assert max(taus) > 2
