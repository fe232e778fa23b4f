import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import chalkfit
from chalkfit.binding import bind
from chalkfit.checks import predictive_statistics as statistics
from chalkfit.checks.power_scaling import influence
from chalkfit.checks.predictive import check_predictive
from chalkfit.checks.predictive_residuals import residuals_of
from chalkfit.checks.prior_sensitivity import check_prior_sensitivity
from chalkfit.inference.sources.model import infer_model
from chalkfit.normal import normal_score
from chalkfit.posterior import ModelPosterior
from chalkfit.settings import Settings
from chalkfit.tables import read_table

NORMAL = "data y\nmu ~ Normal(0, 100)\nsigma ~ HalfNormal(50)\ny ~ Normal(mu, sigma)"
LINE = "data x, y\na ~ Normal(0, 100)\nb ~ Normal(0, 100)\ns ~ HalfNormal(50)\ny ~ Normal(a + b * x, s)"
POISSON = "data y\nrate ~ Gamma(1, 0.01)\ny ~ Poisson(rate)"
X = np.linspace(1, 10, 200)


def bound_to(model, data):
    return bind(chalkfit.read_model(model), read_table(data))


def inferred(model, data, method="auto"):
    return infer_model(ModelPosterior.of(bound_to(model, data)), Settings(method))


def ideal(distribution, count=200):
    """A sample without sampling error, in a fixed random order."""
    return np.random.default_rng(3).permutation(distribution.ppf((np.arange(count) + 0.5) / count))


NOISE = ideal(stats.norm())


def test_normal_scores_are_accurate_far_out():
    z = np.array([0, 0.3, 1, 3, 8, 30])
    assert np.allclose(normal_score(stats.norm.logsf(z)), z, atol=5e-4, rtol=1e-3)


@pytest.mark.parametrize(
    "likelihood",
    [
        "Normal(a * x, 2)",
        "Gamma(a, x)",
        "Poisson(a * x / 10)",
        "Bernoulli(a / 4)",
        "BetaBinomial(50000, a, x)",
        "NegBinomial(a * x, 2) where y > 0",
        "LogNormal(a, 1) censored left if y < 5 censored right if y > 20",
        "Poisson(a) censored right if y >= 3",
        "Mixture(0.3, Normal(0, 1), Normal(a * x, 1))",
    ],
)
def test_residuals_are_standard_normal_at_the_truth_and_not_elsewhere(likelihood):
    model = f"data x, y\na ~ Uniform(0, 4)\ny ~ {likelihood}"
    bound = bound_to(model, chalkfit.simulate(model, set="a=2", at="x=1 to 10", count=2000, seed=5))
    right, wrong = residuals_of(bound, bound.observations[0], np.array([[2.0], [3.0]]), np.random.default_rng(0)).scores
    assert stats.kstest(right, "norm").pvalue > 1e-3
    assert stats.kstest(wrong, "norm").pvalue < 1e-6


@pytest.mark.parametrize("rows", [15, 100])
def test_the_statistics_are_standard_normal_on_noise(rows):
    samples, x = np.random.default_rng(0).normal(size=(600, 1, rows)), np.arange(rows)
    z = np.array(
        [[d.z for d in (statistics.spread(s), *statistics.shape(s), statistics.fanning(s, x))] for s in samples]
    )
    assert np.abs(z.mean(axis=0)).max() < 4.5 / 600**0.5
    assert np.abs(z.std(axis=0) - 1).max() < 4.5 / 1200**0.5
    beyond = sum(statistics.trend(s[0], x, rows - 1)[0].z > stats.norm.isf(0.1) for s in samples)
    assert stats.binomtest(beyond, 600, 0.1).pvalue > 1e-3


@pytest.mark.parametrize(
    ("model", "data", "kind", "advice"),
    [
        (POISSON, {"y": ideal(stats.nbinom(2, 0.1))}, "spread", "Try NegBinomial"),
        (POISSON, {"y": ideal(stats.binom(10, 0.8))}, "spread", "times less"),
        (POISSON, {"y": np.maximum(ideal(stats.poisson(1.5), 600), 1)}, "zeros", "where y > 0"),
        (POISSON, {"y": np.r_[ideal(stats.poisson(4)), np.zeros(60)]}, "zeros", "Mixture(w, Poisson(0)"),
        (NORMAL, {"y": ideal(stats.lognorm(0.6))}, "skew", "LogNormal"),
        (NORMAL, {"y": ideal(stats.laplace(), 600)}, "tails", "StudentT"),
        (NORMAL, {"y": np.r_[NOISE, NOISE + 5]}, "tails", "two populations"),
        (NORMAL, {"y": np.r_[NOISE[:11], 30]}, "outliers", "y = 30 (the data, row 12"),
        (LINE, {"x": X, "y": np.log(X) + 0.1 * NOISE}, "trend", "near x = 1, y lies below"),
        (LINE, {"x": X, "y": X * (1 + 0.1 * NOISE)}, "uneven_spread", "grows with the fitted value"),
    ],
)
def test_predictive_says_what_is_wrong(model, data, kind, advice):
    check = check_predictive(inferred(model, data))
    assert check.status == "warn" and advice in check.message
    assert kind in [finding["kind"] for finding in check.figures["findings"]]


def test_predictive_names_the_response_at_fault():
    model = "data y, n\nr ~ Gamma(1, 0.01)\ny ~ Normal(r, 1)\nn ~ Poisson(r)"
    check = check_predictive(inferred(model, {"y": 18 + NOISE, "n": ideal(stats.nbinom(2, 0.1), 50)}))
    assert {finding["response"] for finding in check.figures["findings"]} == {"n"}


def test_a_large_table_is_sampled_the_same_way_each_time():
    inference = inferred(POISSON, {"y": ideal(stats.poisson(3), 20_000)})
    check = check_predictive(inference)
    assert check.status == "ok" and "sample of 5,000 rows" in check.message
    assert check == check_predictive(inference)


def test_neither_judges_without_sound_draws():
    inference = inferred(POISSON, {"y": [1, 2, 3, 4, 5]})
    failed = replace(inference, computed=replace(inference.computed, failure="It failed."))
    for check in (check_predictive, check_prior_sensitivity):
        assert check(inference).status == "ok"
        assert check(failed) is None and check(replace(inference, computed=None, endless="rate")) is None
        assert check(replace(inference, computed=None)).status == "ok"  # from the Gaussian at the mode


@pytest.mark.parametrize("family", ["Normal", "LogNormal"])
def test_pull_and_share_match_the_conjugate_normal(family):
    # The prior N(0, 1) and a measurement of 2 with variance 1/3 give N(1.5, 1/4), on either scale.
    bound = bound_to(f"data y\nmu ~ {family}(0, 1)\ny ~ Normal(mu, 1)", {"y": [0]})
    draws = ideal(stats.norm(1.5, 0.5), 4000)[:, None]
    found = influence(bound, draws if family == "Normal" else np.exp(draws))
    assert found.pull[0] == pytest.approx(-0.25 * 1.5 / 0.5, abs=0.01)
    assert found.share[0] == pytest.approx(0.25, abs=0.01)


def test_pull_matches_a_refit_with_the_prior_scaled():
    model, y = "data y\nmu ~ Normal(0, {})\ny ~ Normal(mu, 2)", {"y": [3, 4, 5, 6]}
    first, second = (inferred(model.format(power**-0.5), y).computed.summaries for power in (1, 1.001))
    pull = check_prior_sensitivity(inferred(model.format(1), y)).figures["pull"]["mu"]
    assert pull == pytest.approx((second.mean - first.mean)[0] / first.sd[0] / 0.001, rel=4.5 / 4000**0.5)


@pytest.mark.parametrize(
    ("priors", "decided"),
    [
        ("mu ~ Normal(0, 50)\nb ~ Normal(0, 1)", {"b": "weak_data"}),
        ("mu ~ Normal(0, 50)\nb ~ Uniform(0, 1)", {"b": "weak_data"}),
        ("mu ~ Normal(0, 50)\nb ~ LogUniform(0.001, 1)", {"b": "weak_data"}),
        ("mu ~ Normal(0, 50)\nb ~ HalfCauchy(0.001) where b < 10", {"b": "weak_data"}),
        ("mu ~ Normal(8, 0.2)\nb ~ Normal(0, 1e6)", {"mu": "conflict"}),
        ("mu ~ Normal(8, 0.0001)\nb ~ Normal(0, 1e6)", {"mu": "conflict"}),
        ("mu ~ Normal(10, 0.0001)\nb ~ Normal(0, 1e6)", {"mu": "weak_data"}),
        ("mu ~ Normal(0, 50)\nb ~ Normal(0, 1e6)", {}),
        ("mu ~ Flat()\nb ~ Flat()", {}),
    ],
)
def test_conflict_is_told_from_weak_data(priors, decided):
    model = f"data x, y\n{priors}\ny ~ Normal(mu + b * x, 1)"
    check = check_prior_sensitivity(inferred(model, {"x": (X - X.mean()) / 1e4, "y": 10 + NOISE}))
    assert check.figures.get("decided", {}) == decided
    assert check.status == ("warn" if decided else "ok")
    assert ("the data want a higher mu" in check.message) == ("conflict" in decided.values())


def test_a_limit_that_the_data_set_is_not_the_priors():
    assert check_prior_sensitivity(inferred("data k\np ~ Beta(1, 1)\nk ~ Binomial(20, p)", {"k": [0]})).status == "ok"


def test_the_prior_decides_the_open_side_of_a_limit():
    check = check_prior_sensitivity(
        inferred("data y\nmu ~ Normal(0, 9)\ny ~ Normal(mu, 1)", {"y": ["<1"] * 30}, "grid")
    )
    assert check.figures["decided"] == {"mu": "weak_data"}


def test_shrinkage_in_a_hierarchy_is_not_the_priors():
    model = "data g, y\nmu ~ Normal(0, 50)\nm[g] ~ Normal(mu, 0.3)\ny ~ Normal(m[g], 1)"
    inference = inferred(model, {"g": np.arange(30), "y": ideal(stats.norm(), 30)})
    assert check_prior_sensitivity(inference).status == check_predictive(inference).status == "ok"


def test_many_mild_priors_do_not_add_up_to_a_warning():
    model = "data g, y\nm[g] ~ Normal(0, 2)\ny ~ Normal(m[g], 0.5)"
    check = check_prior_sensitivity(inferred(model, {"g": np.arange(200), "y": np.clip(2 * NOISE, -3, 3)}))
    assert check.status == "ok"


def test_a_normal_likelihood_needs_no_scipy(examples):
    code = (
        "import sys, chalkfit; checks = chalkfit.fit('tubulin.model', 'tubulin.csv').checks;"
        "print(checks['predictive'].status, checks['prior_sensitivity'].status, 'scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "ok ok False\n"


def test_a_fit_of_only_the_mode_is_not_trusted_beside_a_gross_outlier():
    model = "data x, y\nb ~ Normal(0, 1000)\ny ~ Normal(b * x, 0.5)"
    data = {"x": [1, 2, 3, 4, 5], "y": [1.2, 1.9, 3.3, 3.8, 5.1]}
    assert chalkfit.fit(model, data, method="map").status == "ok"
    data["y"][0] = 10_000
    assert list(chalkfit.fit(model, data, method="map").objections) == ["predictive"]
