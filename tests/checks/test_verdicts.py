"""Each check on a fit that it must flag, and on one that it must not."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from support import ERRORS, posterior_of

import chalkfit
from chalkfit.checks import run_model_checks
from chalkfit.checks.convergence import check_convergence
from chalkfit.inference.samplers.mixing import measure_mixing
from chalkfit.inference.sources.model import infer_model
from chalkfit.results import assemble_model
from chalkfit.settings import Settings

RNG = np.random.default_rng(0)
T = np.geomspace(0.05, 30, 60)
DECAYS = "data t, y\na ~ HalfNormal(5)\nb ~ HalfNormal(5)\nslow ~ LogNormal(1, 2)\nfast ~ LogNormal(1, 2)\n"
DECAYS += "y ~ Normal(a * exp(-t / fast) + b * exp(-t / slow), 0.03)\n"
DECAY_DATA = {"t": T, "y": RNG.normal(3 * np.exp(-T) + 2 * np.exp(-T / 10), 0.03)}
RATES = "data S, v\nVmax ~ LogUniform(0.01, 1e4)\nKm ~ LogUniform(0.01, 1e4)\nv ~ Normal(Vmax * S / (Km + S), 0.1)"
SQUARE = "data y\na ~ Normal(1, 2)\ny ~ Normal(a^2, 0.1)"
TWO_WELLS = "data y\nm ~ Normal(0, 100)\ny ~ Cauchy(m, {width})"


def said(fit, name):
    return fit.checks[name].status, fit.checks[name].message


def test_a_sound_fit_passes_every_check(examples):
    fit = chalkfit.fit("tubulin.model", "tubulin.csv")
    names = ["convergence", "identifiability", "modes", "boundary", "predictive", "independence"]
    names += ["prior_sensitivity", "gaussian"]
    assert {name: check.status for name, check in fit.checks.items()} == dict.fromkeys(names, "ok")


@pytest.fixture(scope="module")
def inference():
    return infer_model(
        posterior_of("data x, y\na ~ Flat()\nb ~ Flat()\ny ~ Normal(a + b * x, 1)", x=[-1, 1], y=[0, 1]),
        Settings("mcmc"),
    )


def spoiled(inference, values=None, **statistics):
    computed = inference.computed
    mixing = computed.mixing if values is None else measure_mixing(values)
    return check_convergence(
        replace(inference, computed=replace(computed, mixing=mixing, statistics=computed.statistics | statistics))
    )


def test_chains_that_disagree_or_crawl_fail_by_name(inference):
    values = inference.computed.values
    apart = spoiled(inference, values + np.array([0, 1]) * np.arange(4)[:, None, None])
    assert apart.status == "fail"
    assert "disagree about b" in apart.message
    short = spoiled(inference, np.random.default_rng(1).normal(size=(4, 200, 2)))
    assert short.status == "fail"
    assert "effective draws of the 1,000 needed" in short.message


def test_divergences_point_to_where_they_happen(inference):
    check = spoiled(inference, diverging=inference.computed.points[..., 1] > 2)
    assert check.status == "fail"
    assert "values of b" in check.message


def test_a_wandering_energy_warns(inference):
    check = spoiled(inference, energy=np.cumsum(inference.computed.statistics["energy"] - 2, axis=1))
    assert (check.status, "E-BFMI" in check.message) == ("warn", True)


def test_the_gaussian_check_gives_the_true_interval():
    text = "data y\nmu ~ Flat()\nsigma ~ Jeffreys()\ny ~ Normal(mu, sigma)"
    status, message = said(chalkfit.fit(text, {"y": [9, 10, 11]}, method="map"), "gaussian")
    assert status == "warn"
    ends = re.search(r"mu are 3.1 times too small: its true 95% interval is (\S+) to (\S+),", message).groups()
    assert list(map(float, ends)) == pytest.approx(stats.t(2, 10, 3**-0.5).interval(0.95), abs=0.03)
    assert said(chalkfit.fit(text, {"y": RNG.normal(size=100)}, method="map"), "gaussian")[0] == "ok"


@pytest.mark.parametrize("method", ["map", "auto", "mcmc"])
@pytest.mark.parametrize(("k", "field"), [(0, "upper_limit"), (20, "lower_limit")])
def test_a_mode_on_a_bound_gets_a_limit(method, k, field):
    fit = chalkfit.fit("data k\np ~ Uniform(0, 1)\nk ~ Binomial(20, p)", {"k": [k]}, method=method)
    p = fit.estimates["p"]
    assert (said(fit, "boundary")[0], p.map, p.map_sd) == ("warn", k / 20, None)
    assert stats.beta.cdf(abs(k / 20 - getattr(p, field)), 1, 21) == pytest.approx(0.95, abs=0.03 if p.ess else 0.002)


@pytest.mark.parametrize(("edge", "status"), [(2.3, "warn"), (5, "ok")])
def test_a_posterior_cut_off_by_its_prior(edge, status):
    fit = chalkfit.fit(f"data y\nm ~ Uniform(-5, {edge})\ny ~ Normal(m, 0.5)", {"y": [2]})
    assert said(fit, "boundary")[0] == status


def test_swapped_labels_come_with_the_line_that_fixes_them():
    status, message = said(chalkfit.fit(DECAYS, DECAY_DATA), "modes")
    assert status != "ok"
    line = re.search(r"ordered \w+ < \w+$", message)[0]
    assert said(chalkfit.fit(DECAYS + line, DECAY_DATA), "modes")[0] == "ok"


def test_a_sign_that_makes_no_difference():
    fit = chalkfit.fit("data y\nw ~ Normal(0, 5)\ny ~ Normal(w^2, 0.1)", {"y": [4]}, method="map")
    assert said(fit, "modes")[1].endswith("where w > 0")


def test_modes_are_weighed_and_never_averaged():
    fit = chalkfit.fit(TWO_WELLS.format(width=1), {"y": [-4, 6]}, method="grid")
    m = fit.estimates["m"]
    assert (said(fit, "modes")[0], m.mean, m.sd) == ("warn", None, None)
    assert [mode["weight"] for mode in fit.checks["modes"].figures["modes"]] == pytest.approx([0.5, 0.5], abs=0.05)


def test_draws_that_miss_a_mode_fail():
    inference = infer_model(posterior_of(SQUARE, y=[4]), Settings())
    stuck = replace(inference.computed, points=np.abs(inference.computed.points), origin=None)
    inference = replace(inference, computed=stuck)
    result = assemble_model(inference, run_model_checks(inference), 1)
    assert (result.status, result.log_evidence) == ("fail", None)
    assert "The draws miss" in said(result, "modes")[1]


def test_draws_cover_separate_modes_in_proportion():
    fit = chalkfit.fit(SQUARE, {"y": [4]})
    a, x = fit.estimates["a"], np.linspace(-3, 3, 60_001)
    joint = stats.norm.pdf(x, 1, 2) * stats.norm.pdf(4, x**2, 0.1)
    share = joint[x > 0].sum() / joint.sum()
    assert (fit.status, a.mean) == ("warn", None)
    assert (fit.draws["a"] > 0).mean() == pytest.approx(share, abs=ERRORS * np.sqrt(share * (1 - share) / a.ess))
    assert fit.log_evidence == pytest.approx(np.log(joint.sum() * 1e-4), abs=ERRORS * fit.log_evidence_error)
    assert "a: several modes" in str(fit)


def test_the_heaviest_mode_wins_over_the_highest():
    text = "data y\nm ~ Mixture(0.1, Normal(-3, 0.02), Normal(3, 1))\ny ~ Normal(m, 100)"
    assert chalkfit.fit(text, {"y": [0]}, method="map").estimates["m"].map == pytest.approx(3, abs=0.01)


def test_only_a_ratio_is_measured():
    fit = chalkfit.fit(RATES, {"S": [1, 2, 4, 8], "v": [0.2, 0.4, 0.8, 1.6]})
    assert said(fit, "identifiability")[0] == "warn"
    assert "only Vmax/Km" in said(fit, "identifiability")[1]
    assert fit.estimates["Km"].lower_limit > 8
    saturated = chalkfit.fit(RATES, {"S": [1, 4, 16, 64], "v": [2, 5, 8, 9.4]})
    assert said(saturated, "identifiability")[0] == "ok"


@pytest.mark.parametrize(("combination", "words"), [("a * b", "a*b"), ("a + b", "a + b"), ("a^2 / b", "a^2/b")])
def test_the_measured_combination_is_named(combination, words):
    text = f"data y\na ~ LogNormal(0, 1)\nb ~ LogNormal(0, 1)\ny ~ Normal({combination}, 0.02)"
    assert f"only {words}," in said(chalkfit.fit(text, {"y": [2]}, method="map"), "identifiability")[1]


def test_a_calibrated_input_is_no_fault():
    text = "data y\na ~ LogNormal(0, 1)\npath ~ Normal(1, 0.02)\ny ~ Normal(a * path, 0.001)"
    assert said(chalkfit.fit(text, {"y": [2]}), "identifiability")[0] == "ok"


@pytest.mark.parametrize(
    ("text", "is_proper"),
    [
        ("a ~ Flat()\nb ~ Flat()\ny ~ Normal(a + b, 1)", False),
        ("k ~ Flat() where k > 0\ny ~ Normal(1 - exp(-k * x), 0.05)", False),
        ("a ~ Flat()\nb ~ Flat()\ns ~ Flat()\ny ~ Normal(a + b * x, s)", False),
        ("b ~ Flat()\nhit = x > 2\nhit ~ Bernoulli(inv_logit(b * (x - 2.5)))", False),
        ("a ~ Flat()\ns ~ Flat()\ny ~ Normal(a, s)", True),
        ("k ~ Jeffreys() where k > 0\ny ~ Normal(1 - exp(-k * x), 0.05)", True),
        ("a ~ Flat()\nk ~ LogNormal(0, 1)\ny ~ Normal(a * (1 - exp(-k * x)), 0.05)", True),
    ],
)
def test_an_improper_posterior_fails(text, is_proper):
    fit = chalkfit.fit(f"data x, y\n{text}", {"x": [1, 2, 3], "y": [0.4, 0.65, 0.75]})
    assert ("improper" not in said(fit, "identifiability")[1]) == is_proper
    assert is_proper or (fit.status == "fail" and not fit.draws)


def test_the_mode_alone_claims_nothing_about_propriety():
    text = "data x, y\nk ~ Flat() where k > 0\ny ~ Normal(1 - exp(-k * x), 0.05)"
    assert chalkfit.fit(text, {"x": [1, 2, 3], "y": [0.4, 0.65, 0.75]}, method="map").status != "fail"


def test_a_singular_mode_has_no_error_bars():
    fit = chalkfit.fit(
        "data y\na ~ Uniform(0, 9)\nb ~ Uniform(0, 9)\ny ~ Normal(a * b, 1)", {"y": [6, 7]}, method="map"
    )
    assert (fit.status, fit.estimates["a"].map_sd, fit.covariance) == ("fail", None, None)


def test_data_that_are_all_censored_give_a_limit():
    fit = chalkfit.fit("data y\nmu ~ Normal(0, 5)\ny ~ LogNormal(mu, 1)", {"y": ["<0.05"] * 5})
    assert said(fit, "identifiability")[0] == "warn"
    assert fit.estimates["mu"].upper_limit < np.log(0.05)


def test_a_hierarchy_written_by_hand_is_no_fault():
    text = "data g, y\nm ~ Normal(0, 5)\nt ~ HalfNormal(2)\nz[g] ~ Normal(0, 1)\ny ~ Normal(m + t * z[g], 1)"
    g = np.arange(72) % 6
    fit = chalkfit.fit(text, {"g": g, "y": np.random.default_rng(0).normal(g / 2, 1)})
    assert said(fit, "identifiability")[0] == said(fit, "prior_sensitivity")[0] == "ok"


def test_a_skewed_noise_scale_alone_is_no_fault():
    text = "data y\nmu ~ Normal(0, 5)\ncv ~ HalfNormal(1)\ny ~ LogNormal(mu, cv) censored left if y < 0.5"
    assert said(chalkfit.fit(text, {"y": np.random.default_rng(0).lognormal(0, 0.5, 30)}), "gaussian")[0] == "ok"


def test_one_improper_level_among_many_is_found():
    fit = chalkfit.fit(
        "data g, y\nl[g] ~ Flat()\ny ~ Poisson(exp(l[g]))", {"g": range(80), "y": 3 * (np.arange(80) != 6)}
    )
    assert "l[6] goes to minus infinity" in said(fit, "identifiability")[1]


def test_a_flat_prior_on_the_log_of_a_spread_is_improper():
    text = "data g, y\nlt ~ Flat()\na[g] ~ Normal(0, exp(lt))\ny ~ Normal(a[g], 1)"
    assert "improper" in said(chalkfit.fit(text, {"g": range(6), "y": [3, -2, 1, 4, -3, 0]}), "identifiability")[1]


@pytest.mark.parametrize("method", ["map", "grid"])
@pytest.mark.parametrize(("edge", "status"), [(1e-6, "ok"), (0.3, "warn")])
def test_the_edge_of_a_log_uniform_prior_is_measured_in_decades(method, edge, status):
    # The log of k is Normal(0, 1), so 0.3 cuts off 11% of it, and 1e-6 nothing.
    fit = chalkfit.fit(f"data y\nk ~ LogUniform({edge}, 1e6)\ny ~ Normal(log(k), 1)", {"y": [0]}, method=method)
    assert said(fit, "boundary")[0] == status
