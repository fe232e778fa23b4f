"""Models with Drift and Smooth, against dense matrices."""

import numpy as np
import pytest
from dense import covariance
from scipy import stats
from support import ERRORS, assert_matches, log_density, posterior_of

import chalkfit
from chalkfit import capacity, figures
from chalkfit.backends.stan.sampler import nuts_for
from chalkfit.errors import ChalkfitError
from chalkfit.inference import policy

RNG = np.random.default_rng(0)
ROWS = 36
T = RNG.uniform(1, 20, ROWS).round(0)
WELL = RNG.choice(["a", "b", "c"], ROWS)
ARM = RNG.choice(["p", "q"], ROWS)
DOSE = np.tile([0, 0.5, 2, 8], ROWS // 4)
Y = RNG.lognormal(1, 0.3, ROWS)
COLUMNS = {"t": T, "well": WELL, "arm": ARM, "dose": DOSE, "y": Y}
HEAD = (
    "data t, well, arm, dose, y\nm ~ Normal(0, 5)\ns ~ LogNormal(0, 1)\nk ~ LogNormal(0, 1)\nsigma ~ LogNormal(0, 1)\n"
)
VALUES = {"m": 2.0, "s": 0.7, "k": 3.0, "sigma": 0.4}
NOISE = 0.4**2 * np.eye(ROWS)
BY_ARM = np.where(ARM[0] == ARM, 0.5, 1.5)
BY_WELL = np.array([{well: 1.0 + n for n, well in enumerate(dict.fromkeys(WELL))}[well] for well in WELL])
HILL = 2 * DOSE / (3 + DOSE)

# Each has its lines, the values of its further parameters, the mean and the covariance.
MODELS = {
    "plain": ("w ~ Drift(s, k) along t\ny ~ Normal(m + w, sigma)", {}, 2, covariance("Drift", 0.7, 3, T) + NOISE),
    "within": (
        "w ~ Smooth(s, length=k) along t within well\ny ~ Normal(m - w, sigma)",
        {},
        2,
        covariance("Smooth", 0.7, 3, T, WELL) + NOISE,
    ),
    "along the file": (
        "w ~ Drift(s, k) along row\ny ~ Normal(m + w, sigma)",
        {},
        2,
        covariance("Drift", 0.7, 3, np.arange(ROWS)) + NOISE,
    ),
    "along a formula, within two columns": (
        "w ~ Drift(s, k) along log(t) within well, arm\nmu = m + w\ny ~ Normal(mu, sigma * t)",
        {},
        2,
        covariance("Drift", 0.7, 3, np.log(T), np.char.add(WELL, ARM)) + NOISE * T**2,
    ),
    "zero doses, and a relative drift": (
        "w ~ Drift(s, 2) along t\ny ~ Normal(m / (1 + k / dose) * (1 + w), sigma)",
        {},
        HILL,
        covariance("Drift", 0.7 * HILL, 2, T) + NOISE,
    ),
    "two curves": (
        "w ~ Drift(s, 1) along t within well\nv ~ Smooth(2, k) along t within well\ny ~ Normal(m + w + v, sigma)",
        {},
        2,
        covariance("Drift", 0.7, 1, T, WELL) + covariance("Smooth", 2, 3, T, WELL) + NOISE,
    ),
    "levels across and along the series": (
        "a[arm] ~ LogNormal(0, 1)\nb[well] ~ LogNormal(0, 1)\nw ~ Smooth(s * a[arm], k * b[well]) along t within well\n"
        "y ~ Normal(m + a[arm] * b[well] + w, sigma)",
        {"a": [0.5, 1.5], "b": [1, 2, 3]},
        2 + BY_ARM * BY_WELL,
        covariance("Smooth", 0.7 * BY_ARM, 3 * BY_WELL, T, WELL) + NOISE,
    ),
}
every_model = pytest.mark.parametrize("name", MODELS)


def log_likelihood(posterior, **values):
    point = np.concatenate([np.atleast_1d(values[name]) for name in posterior.bound.parameters]).astype(float)
    return posterior.log_likelihood(posterior.readout.free(point[None]))[0]


@every_model
def test_the_likelihood_is_the_multivariate_normal(name):
    lines, values, mean, matrix = MODELS[name]
    exact = stats.multivariate_normal(np.broadcast_to(mean, ROWS), matrix).logpdf(Y)
    assert log_likelihood(posterior_of(HEAD + lines, **COLUMNS), **VALUES, **values) == pytest.approx(exact)


def test_a_lognormal_has_its_curve_on_the_logarithm():
    posterior = posterior_of(HEAD + "w ~ Drift(s, k) along t\ny ~ LogNormal(m + w, sigma)", **COLUMNS)
    exact = stats.multivariate_normal(np.full(ROWS, 2), MODELS["plain"][3]).logpdf(np.log(Y)) - np.log(Y).sum()
    assert log_likelihood(posterior, **VALUES) == pytest.approx(exact)


def test_a_negative_length_has_no_density():
    posterior = posterior_of(HEAD + "w ~ Drift(s, k - 2) along t\ny ~ Normal(m + w, sigma)", **COLUMNS)
    assert log_density(posterior, **VALUES | {"k": 1}) == -np.inf


@every_model
def test_the_gradient_and_stan_agree_with_the_density(name):
    posterior = posterior_of(HEAD + MODELS[name][0], **COLUMNS)
    points = np.random.default_rng(1).normal(0, 0.5, (2, posterior.dimension))
    steps = 1e-5 * np.eye(posterior.dimension)
    differences = [(posterior.log_density(at + steps) - posterior.log_density(at - steps)) / 2e-5 for at in points]
    assert posterior.gradient(points) == pytest.approx(np.array(differences), rel=1e-5, abs=1e-6)
    for for_reading in (False, True):
        nuts = nuts_for(posterior.coordinates, for_reading)
        values, gradients = zip(*map(nuts.log_density_and_gradient, points), strict=True)
        assert np.diff(values) == pytest.approx(np.diff(posterior.log_density(points)))
        assert np.array(gradients) == pytest.approx(posterior.gradient(points))


# With known curves and noise, a mean and a slope have a Normal posterior, and all else follows in closed form.
KNOWN = """
data t, y
a ~ Normal(0, 5)
b ~ Normal(0, 1)
w ~ Smooth(0.7, 3) along t
y ~ Normal(a + b * t + w, 0.4)
"""


def design(t):
    return np.column_stack([np.ones(len(t)), t])


def prior_covariance(t, other=None):
    """Of the expected values, with the parameters integrated out."""
    of_line = design(t if other is None else other) @ np.diag([25, 1]) @ design(t).T
    return of_line + covariance("Smooth", 0.7, 3, t, other=other)


def least_squares(t, y):
    weights = np.linalg.inv(covariance("Smooth", 0.7, 3, t) + 0.16 * np.eye(len(t)))
    precision = design(t).T @ weights @ design(t) + np.diag([1 / 25, 1])
    return np.linalg.solve(precision, design(t).T @ weights @ y), np.linalg.inv(precision)


@pytest.fixture(scope="module")
def known():
    return chalkfit.fit(KNOWN, COLUMNS)


def test_the_posterior_the_mode_and_the_evidence(known):
    means, matrix = least_squares(T, Y)
    for name, mean, sd in zip("ab", means, np.sqrt(np.diagonal(matrix)), strict=True):
        assert_matches(known.estimates[name], stats.norm(mean, sd))
        assert (known.estimates[name].map, known.estimates[name].map_sd) == pytest.approx((mean, sd), rel=1e-4)
    exact = stats.multivariate_normal(cov=prior_covariance(T) + NOISE).logpdf(Y)
    assert known.log_evidence == pytest.approx(exact, abs=ERRORS * known.log_evidence_error)


def test_a_mean_alone_is_not_taken_for_conjugate():
    fit = chalkfit.fit("data t, y\nm ~ Normal(0, 100)\nw ~ Drift(1, 50) along t\ny ~ Normal(m + w, 0.4)", COLUMNS)
    information = np.linalg.inv(covariance("Drift", 1, 50, T) + NOISE).sum()
    assert fit.estimates["m"].map_sd == pytest.approx((information + 1e-4) ** -0.5, rel=1e-4)


def test_a_long_series_gets_the_same_from_learnt_proposals(monkeypatch):
    monkeypatch.setattr(policy, "_MANY_ROWS", 10)
    monkeypatch.setattr(policy, "MOST_ROWS_TO_EXPLORE", 10)
    text = "data t, y\nm ~ Normal(3, 5)\ns ~ LogNormal(0, 0.7)\nw ~ Drift(s, 8) along t\ny ~ Normal(m + w, 0.8)"
    fit = chalkfit.fit(text, COLUMNS)
    assert "independence-sampler" in fit.description

    sizes = np.exp(np.linspace(-4, 3, 700))
    matrices = (25 + covariance("Drift", size, 8, T) + 0.64 * np.eye(ROWS) for size in sizes)
    heights = np.array([stats.multivariate_normal(np.full(ROWS, 3), matrix).pdf(Y) for matrix in matrices])
    weights = heights * stats.norm.pdf(np.log(sizes), 0, 0.7) * 7 / 699
    shares = (np.cumsum(weights) - weights / 2) / weights.sum()
    for p, found in (
        (0.025, fit.estimates["s"].lower),
        (0.5, fit.estimates["s"].median),
        (0.975, fit.estimates["s"].upper),
    ):
        assert np.interp(found, sizes, shares) == pytest.approx(
            p, abs=ERRORS * np.sqrt(p * (1 - p) / fit.estimates["s"].ess)
        )
    assert fit.log_evidence == pytest.approx(np.log(weights.sum()), abs=ERRORS * fit.log_evidence_error)


def assert_band(band, means, sds, draws):
    for p, found in ((0.025, band.lower), (0.5, band.median), (0.975, band.upper)):
        assert stats.norm.cdf(found, means, sds) == pytest.approx(p, abs=ERRORS * np.sqrt(p * (1 - p) / draws))


def test_predictions_follow_the_curve_between_and_beyond_the_data(known, tmp_path):
    known.save(tmp_path / "known.chalkfit")
    places = np.array([T[0], 7.3, 22, 60])
    found = chalkfit.predict(tmp_path / "known.chalkfit", at={"t": places}).responses["y"]
    weights = np.linalg.solve(prior_covariance(T) + NOISE, prior_covariance(T, places).T).T
    variances = np.diagonal(prior_covariance(places) - weights @ prior_covariance(T, places).T)
    assert_band(found.expected, weights @ Y, np.sqrt(variances), known.estimates["b"].ess)
    assert_band(found.measurement, weights @ Y, np.sqrt(variances + 0.16), known.estimates["b"].ess)


@pytest.fixture(scope="module")
def drifting():
    """All but a line through the origin is known."""
    priors = "data t, well, dose, y\nb ~ Normal(1, 0.001)\nw ~ Drift(2, 3) along t within well\n"
    return chalkfit.fit(priors + "y ~ Normal(b * dose + w, 0.5)", COLUMNS)


def test_a_curve_whose_place_is_not_given_is_scatter_and_a_new_level_has_a_new_one(drifting):
    averaged = chalkfit.predict(drifting, at="dose=4").responses["y"]
    assert averaged.expected.upper - averaged.expected.lower < 0.02
    assert_band(averaged.measurement, 4, np.hypot(2, 0.5), 4000)
    new = chalkfit.predict(drifting, at=["dose=4", "t=5"], new="well").responses["y"]
    assert_band(new.expected, 4, 2, 4000)


def test_replicates_of_an_unknown_share_their_drift(drifting):
    (unknown,) = chalkfit.predict(drifting, measured=[4, 4.1, 3.9, 4]).unknowns
    sd = np.hypot(2, 0.5 / 2)
    assert stats.norm.cdf(unknown.upper, 4, sd) == pytest.approx(0.975, abs=ERRORS * np.sqrt(0.975 * 0.025 / 16_000))


def test_arviz_gets_each_row_given_all_the_others(known):
    found = known.to_arviz().log_likelihood["y"].values[0, 0]
    residuals = Y - known.draws["a"][0, 0] - known.draws["b"][0, 0] * T
    precision = np.linalg.inv(NOISE + covariance("Smooth", 0.7, 3, T))
    own = np.diagonal(precision)
    assert found == pytest.approx(stats.norm.logpdf(precision @ residuals / own, 0, own**-0.5))


def test_a_comparison_predicts_each_row_from_all_the_others(known):
    plain = chalkfit.fit("data y\nm ~ Normal(0, 5)\ny ~ Normal(m, 1)", COLUMNS)
    compared = chalkfit.compare({"curve": known, "plain": plain})
    precision = np.linalg.inv(prior_covariance(T) + NOISE)
    own = np.diagonal(precision)
    exact = stats.norm.logpdf(precision @ Y / own, 0, own**-0.5)
    # The error of a mean of weights is at most their scatter over the root of the draws.
    scatter = known.bound.pointwise_log_likelihood(known.parameter_draws(), given_others=True)["y"].std(axis=0)
    errors = np.sqrt(np.expm1(scatter**2) / known.estimates["b"].ess)
    assert (np.abs(compared.models["curve"].pointwise["y"] - exact) < ERRORS * errors).all()
    assert "from its neighbours on both sides along w" in compared.notes[0]


def test_simulated_data_have_the_covariance():
    text = "data t, well, y\nm ~ Normal(0, 1)\nw ~ Smooth(2, 3) along t within well\ny ~ LogNormal(m + w, 0.5)"
    wells, times = 4000, np.array([5, 0, 2])
    made = chalkfit.simulate(text, at={"well": list(range(wells)), "t": times}, set={"m": 0})
    logs = np.log(np.asarray(made["y"], float)).reshape(wells, 3)
    expected = covariance("Smooth", 2, 3, times) + 0.25 * np.eye(3)
    assert logs.T @ logs / wells == pytest.approx(expected, abs=ERRORS * 4.25 * np.sqrt(2 / wells))


def test_the_figures_show_the_curve_as_a_component(known, drifting):
    def legend(figure):
        return [text.get_text() for text in figure.legends[0].get_texts()]

    assert "without w" in legend(figures.fit(known))
    # Beside a formula with an x of its own, the curve has only its own figure.
    assert "without w" not in legend(figures.fit(drifting))
    assert len(figures.random_curves(drifting).axes) == 3

    (ax,) = figures.random_curves(known).axes
    x, shown = ax.lines[-1].get_data()
    exact = covariance("Smooth", 0.7, 3, T, other=x) @ np.linalg.solve(prior_covariance(T) + NOISE, Y)
    assert shown == pytest.approx(exact, abs=ERRORS * 0.7 * 1.25 / np.sqrt(400))


CURVE = "w ~ Drift(s, k) along t\n"
FAULTS = {
    CURVE + "y ~ Poisson(exp(m + w) * sigma)": "needs a plain Normal or LogNormal likelihood, not this Poisson",
    CURVE + "y ~ StudentT(4, m + w, sigma)": "not this StudentT",
    CURVE + "y ~ Normal(m + w, sigma) censored left if y < 2": "cannot be censored or truncated",
    CURVE + "y ~ Normal(m + w, sigma) where y > 0": "cannot be censored or truncated",
    CURVE + "y ~ Normal(m, sigma * exp(w))": "can only be added to the first argument",
    CURVE + "y ~ LogNormal(log(m + w), sigma)": "cannot stand inside a function",
    CURVE + "y ~ Normal(m + (w > 0), sigma)": "cannot stand inside a function",
    CURVE + "y ~ Normal(m, sigma)": "no likelihood uses w",
    CURVE + "y ~ Normal(m + w, sigma)\ndose ~ Normal(w, 1)": "two responses cannot share one",
    CURVE + "a[well] ~ Normal(w, 1)\ny ~ Normal(m + a[well], sigma)": "can only be added",
    CURVE + "d[well] = m + w\ny ~ Normal(d[well], sigma)": "can only be added",
    CURVE + "v ~ Drift(1, 1) along t within well\ny ~ Normal(m + w + v, sigma)": "the same along and within",
    CURVE + "j ~ Jeffreys()\ny ~ Normal(m + w, sigma * j)": "j cannot have a Jeffreys prior: with a random curve",
    "w ~ Drift(s, k)\ny ~ Normal(m + w, sigma)": "add 'along t'",
    "w ~ Drift(s) along t\ny ~ Normal(m + w + k, sigma)": r"Write Drift\(size, tau\)",
    "w ~ Smooth(s, -1) along t\ny ~ Normal(m + w + k, sigma)": "Smooth's length must be positive",
    "w ~ Drift(s, k) along y\ny ~ Normal(m + w, sigma)": "cannot run along y, which is what was measured",
    "w ~ Drift(s, k) along t * m\ny ~ Normal(w, sigma)": "runs along a column of numbers",
    "w ~ Drift(s, k) along log(dose)\ny ~ Normal(m + w, sigma)": 'row 1, column "dose": what w runs along has no',
    "w ~ Drift(s, k) along t within wel\ny ~ Normal(m + w, sigma)": "Did you mean 'well'",
    "w ~ Drift(s, k * t) along t\ny ~ Normal(m + w, sigma)": "changes along one curve",
    "w[well] ~ Drift(s, k) along t\ny ~ Normal(m + w[well], sigma)": "add: within well",
    "w ~ Drfit(s, k) along t\ny ~ Normal(m + w, sigma)": "Did you mean 'Drift'",
    "y ~ Normal(m + Drift(s, k), sigma)": "needs a name of its own",
    "y ~ Drift(s, k) along t": "needs a name of its own",
}


@pytest.mark.parametrize("lines", FAULTS)
def test_what_cannot_be_supported_is_refused(lines):
    with pytest.raises(ChalkfitError, match=FAULTS[lines]):
        chalkfit.fit(HEAD + lines, COLUMNS)


def test_limits_in_the_data_and_too_many_rows_are_refused(monkeypatch):
    with pytest.raises(ChalkfitError, match=r"row 2.*this is a limit"):
        chalkfit.fit(KNOWN, {"t": [1, 2, 3], "y": [1, "<0.5", 2]})
    monkeypatch.setattr(capacity, "ROWS_IN_SERIES", 30)
    with pytest.raises(ChalkfitError, match="36 rows, and with a random curve the limit is 30"):
        chalkfit.fit(KNOWN, COLUMNS)


def test_the_new_words_are_still_ordinary_names():
    text = "data along, within, row\ncorrelated ~ Normal(0, 1)\nDrift = 2\n"
    posterior = posterior_of(text + "along ~ Normal(correlated * within + row, Drift)", along=[1], within=[2], row=[7])
    assert log_likelihood(posterior, correlated=0.5) == pytest.approx(stats.norm.logpdf(1, 8, 2))
