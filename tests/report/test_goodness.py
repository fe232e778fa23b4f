"""R² and χ² against least squares. All data are simulated or made up."""

import json

import numpy as np
import pytest
from scipy import optimize, stats

import chalkfit
from chalkfit.report import result_html
from chalkfit.storage import fit_bytes, read_fit

RNG = np.random.default_rng(3)
X = np.linspace(0.5, 8, 12)
ERROR = np.linspace(0.1, 0.6, 12)
Y = 6 * X / (2 + X) + RNG.normal(0, ERROR)
LINE = "data x, y\na ~ Flat()\nb ~ Flat()\ns ~ LogUniform(0.001, 100)\n"


def goodness(model, method="map", **data):
    return chalkfit.fit(model, data, method=method).goodness_of_fit


@pytest.mark.parametrize(("family", "on_scale", "words"), [("Normal", np.array, "."), ("LogNormal", np.log, " on the")])
def test_r_squared_is_that_of_a_regression_wherever_it_is_shown(family, on_scale, words):
    fit = chalkfit.fit(f"{LINE}y ~ {family}(a + b * x, s)", {"x": X, "y": Y}, method="map")
    truth = stats.linregress(X, on_scale(Y)).rvalue ** 2
    found = json.loads(json.dumps(fit.to_dict()))["goodness_of_fit"]["y"]
    assert found["r_squared"] == pytest.approx(truth) and found["chi_squared"] is None
    assert all(f"R² = {truth:.3f}{words}" in text for text in (repr(fit), result_html(fit)))
    assert read_fit(fit_bytes(fit)).goodness_of_fit == fit.goodness_of_fit


def test_known_errors_give_the_chi_squared_of_curve_fit_and_a_weighted_r_squared():
    model = "data x, y, e\nV ~ Uniform(0, 50)\nK ~ Uniform(0, 50)\ny ~ Normal(V * x / (K + x), e)"
    found = goodness(model, x=X, y=Y, e=ERROR)["y"]
    details = optimize.curve_fit(lambda x, V, K: V * x / (K + x), X, Y, sigma=ERROR, full_output=True)[2]
    chi_squared = np.sum(details["fvec"] ** 2)
    about_the_mean = np.sum(((Y - np.average(Y, weights=ERROR**-2)) / ERROR) ** 2)
    assert (found.degrees_of_freedom, found.is_weighted) == (len(X) - 2, True)
    assert found.chi_squared_per_dof == pytest.approx(chi_squared / (len(X) - 2))
    assert found.r_squared == pytest.approx(1 - chi_squared / about_the_mean)


def test_counts_give_pearsons_chi_squared():
    counts, trials = np.array([12, 7, 15, 9]), np.array([30, 20, 30, 25])
    found = goodness("data y\nr ~ Uniform(0, 99)\ny ~ Poisson(r)", y=counts)["y"]
    assert (found.chi_squared, found.r_squared) == (pytest.approx(stats.chisquare(counts).statistic), None)
    found = goodness("data y, n\np ~ Uniform(0, 1)\ny ~ Binomial(n, p)", y=counts, n=trials)["y"]
    table = stats.chi2_contingency([counts, trials - counts])
    assert (found.chi_squared, found.degrees_of_freedom) == (pytest.approx(table.statistic), table.dof)


def test_pooled_levels_count_as_the_trace_of_the_hat_matrix():
    group = np.arange(12) % 4
    model = "data g, y\nmu ~ Flat()\nm[g] ~ Normal(mu, 0.3)\ny ~ Normal(m[g], 0.5)"
    prior = 0.3**2 * (group[:, None] == group) + 1e7  # The constant stands for the flat prior of mu.
    hat = prior @ np.linalg.inv(prior + 0.5**2 * np.eye(12))
    found = goodness(model, g=group, y=Y)["y"]
    assert found.degrees_of_freedom == pytest.approx(12 - np.trace(hat), abs=1e-3)
    assert found.chi_squared == pytest.approx(np.sum((Y - hat @ Y) ** 2) / 0.5**2, rel=1e-4)


def test_responses_share_the_cost_of_a_parameter():
    found = goodness("data y, z\nm ~ Flat()\ny ~ Normal(m, 1)\nz ~ Normal(m, 2)", y=Y, z=Y)
    assert [found[name].degrees_of_freedom for name in "yz"] == pytest.approx([12 - 0.8, 12 - 0.2])


def test_without_a_mode_the_draws_give_both():
    group = np.arange(12) % 4
    y = 10 * group + RNG.normal(0, 0.5, 12)
    model = "data g, y\ntau ~ HalfNormal(30)\nm[g] ~ Normal(15, tau)\ny ~ Normal(m[g], 0.5)"
    fit = chalkfit.fit(model, {"g": group, "y": y})
    means = np.bincount(group, y)[group] / 3
    assert fit.estimates["tau"].map is None
    assert fit.goodness_of_fit["y"].r_squared == pytest.approx(1 - np.var(y - means) / np.var(y), abs=1e-4)
    # Levels so far apart are not pooled. Each of 4 variances comes from 400 draws, worth at least half as many.
    assert fit.goodness_of_fit["y"].degrees_of_freedom == pytest.approx(12 - 4, abs=4.5 * np.sqrt(4 * 2 / 200))


@pytest.mark.parametrize(
    "likelihood",
    [
        "y ~ Normal(a, s)",
        "y ~ Normal(a * x, s) censored left if y < 2",
        "y ~ Normal(a * x, s) where y > 0",
        "w ~ Drift(1, 2) along x\ny ~ Normal(a * x + w, s)",
        "t[row] ~ Normal(a * x, s)\ny ~ Normal(t[row], 0.1)",
        "yes = y > 4 or x == 0.5\nyes ~ Bernoulli(inv_logit(a * x - s))",
    ],
    ids=["no predictor", "censored", "truncated", "random curve", "hidden values", "yes or no"],
)
def test_none_is_given_where_it_would_mislead(likelihood):
    fit = chalkfit.fit(
        f"data x, y\na ~ Normal(0, 5)\ns ~ LogNormal(0, 1)\n{likelihood}", {"x": X, "y": Y}, method="map"
    )
    assert fit.status != "fail" and fit.goodness_of_fit == {} and "R²" not in repr(fit)


def test_a_near_perfect_fit_is_not_rounded_to_one():
    y = 2 * X + 0.01 * (-1) ** np.arange(12)
    fit = chalkfit.fit(LINE + "y ~ Normal(a + b * x, s)", {"x": X, "y": y}, method="map")
    assert f"R² = {stats.linregress(X, y).rvalue ** 2:.6f}." in repr(fit)


def test_groups_have_their_own(inline):
    data = {"x": X, "y": Y, "g": np.arange(12) % 2}
    fits = chalkfit.fit(LINE + "y ~ Normal(a + b * x, s)", data, by="g", method="map", executor=inline)
    found = fits["1"].to_dict()["goodness_of_fit"]["y"]["r_squared"]
    assert found == pytest.approx(stats.linregress(X[1::2], Y[1::2]).rvalue ** 2)
