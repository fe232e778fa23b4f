"""A flat curve is told once, and hides nothing else. Most models are small enough for a grid, so no sampler matters."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats
from support import posterior_of

import chalkfit
from chalkfit.checks import Check, run_model_checks
from chalkfit.checks.causes import told_once
from chalkfit.inference.sources.model import infer_model
from chalkfit.settings import Settings

X = np.linspace(0.5, 24, 24)
# Exactly Normal, and in an order without a trend, so that no test depends on the luck of a seed.
NOISE = stats.norm.ppf((np.arange(24) * 7 % 24 + 0.5) / 24)[np.random.default_rng(3).permutation(24)]
GROWTH = "K ~ LogNormal(0.1 to 100)\nm ~ Normal(0 to 30)\nmu = 10 + K * inv_logit(0.5 * (x - m))\n"
DECAY = "A ~ Normal(-10 to 10)\ntau ~ LogNormal(1 to 50)\nhalf_life = ln(2) * tau\nmu = 10 + A * exp(-x / tau)\n"
CURVES = {
    "growth": (GROWTH, "m"),
    "decay": (DECAY, "tau"),
    "Hill": ("top ~ Normal(0 to 30)\nEC50 ~ LogNormal(0.1 to 300)\nmu = 10 + (top - 10) * x / (EC50 + x)\n", "EC50"),
    "peak": ("h ~ Normal(-9 to 9)\nx0 ~ Uniform(0, 24)\nmu = 10 + h * exp(-(x - x0)^2 / 18)\n", "x0"),
    "oscillation": ("a ~ Normal(-9 to 9)\nP ~ LogNormal(12 to 40)\nmu = 10 + a * sin(2 * pi * x / P)\n", "P"),
}
NORMAL = "y ~ Normal(mu, 1)"
BLANK = 10 + NOISE


def fitted(text, y, method="grid", **columns):
    return chalkfit.fit(f"data {', '.join(['x', 'y', *columns])}\n{text}", {"x": X, "y": y, **columns}, method=method)


def story(fit):
    return fit.checks["identifiability"].message


def has_limit(estimate):
    return estimate.lower_limit is not None or estimate.upper_limit is not None


@pytest.mark.parametrize("method", ["grid", "map"])
@pytest.mark.parametrize("kind", CURVES)
def test_a_blank_has_one_message_and_no_limit_on_its_shape(kind, method):
    curve, shape = CURVES[kind]
    fit = fitted(curve + NORMAL, BLANK, method)
    assert story(fit).startswith("No signal: the curve is flat")
    assert list(fit.objections) == ["identifiability"]
    assert not has_limit(fit.estimates[shape])
    assert f"{shape}: not measured" in str(fit)


@pytest.mark.parametrize(
    ("likelihood", "truth", "unit"),
    [
        ("Poisson(mu)", stats.poisson(10), "("),
        ("NegBinomial(mu, 5)", stats.nbinom(5, 1 / 3), "("),
        ("Binomial(20, inv_logit(mu - 10))", stats.binom(20, 0.5), "percentage points"),
        ("Beta(inv_logit(mu - 10) * 20, (1 - inv_logit(mu - 10)) * 20)", stats.beta(10, 10), "percentage points"),
        ("LogNormal(log(mu), 0.1)", stats.lognorm(0.1, scale=10), "% ("),
        ("Gamma(50, 50 / mu)", stats.gamma(50, scale=0.2), "% ("),
        ("StudentT(4, mu, 1)", stats.t(4, 10), "("),
        ("Mixture(0.95, Normal(mu, 1), Normal(mu, 5))", stats.norm(10), "("),
    ],
)
def test_any_likelihood_can_be_blank(likelihood, truth, unit):
    fit = fitted(f"{GROWTH}y ~ {likelihood}", truth.ppf(stats.norm.cdf(NOISE)))
    assert story(fit).startswith("No signal")
    assert unit in story(fit)
    assert list(fit.objections) == ["identifiability"]


def test_the_growth_template_on_a_blank_well():
    data = {"x": X, "y": 0.04 + 0.002 * NOISE}
    fit = chalkfit.fit(str(chalkfit.new("logistic", data, x="x", y="y")), data)
    assert story(fit).startswith("No signal")
    assert {"rate", "midpoint", "doubling_time"} <= set(fit.checks["identifiability"].not_measured)
    assert not any(map(has_limit, fit.estimates.values()))
    assert not {"boundary", "prior_sensitivity"} & set(fit.objections)


def test_the_limit_on_the_change_is_that_of_the_posterior():
    K, m = np.meshgrid(np.geomspace(1e-3, 1e4, 400), np.linspace(-25, 55, 400))
    curves = K[..., None] * special.expit(0.5 * (X - m[..., None]))
    log_prior = stats.norm.logpdf(np.log(K), np.log(10) / 2, np.log(1000) / 3.92) + stats.norm.logpdf(m, 15, 30 / 3.92)
    weights = np.exp(log_prior + stats.norm.logpdf(NOISE, curves).sum(axis=-1))
    stated = float(story(fitted(GROWTH + NORMAL, BLANK)).split("less than ")[1].split()[0])
    # Three errors of a share of 500 draws.
    assert weights[np.ptp(curves, axis=-1) < stated].sum() / weights.sum() == pytest.approx(0.95, abs=0.03)


def test_an_amplitude_has_a_limit_only_if_the_signal_cannot_hide():
    peak = "h ~ LogNormal(0.01 to 100)\nx0 ~ Uniform({})\nmu = 10 + h * exp(-(x - x0)^2 / 18)\n" + NORMAL
    assert fitted(peak.format("5, 20"), BLANK).estimates["h"].upper_limit < 2
    assert not has_limit(fitted(peak.format("5, 40"), BLANK).estimates["h"])


def test_a_shape_keeps_a_limit_that_no_amplitude_can_get_round():
    fit = fitted(f"IC50 ~ LogNormal(0.1 to 1e5)\nmu = 100 / (1 + x / IC50)\n{NORMAL}", 100 + NOISE)
    assert story(fit).startswith("No signal")
    assert fit.estimates["IC50"].lower_limit > 100


def test_no_peak_on_a_sloping_baseline():
    curve = "slope ~ Normal(-5 to 5)\n" + CURVES["peak"][0].replace("10 +", "10 + slope * x +")
    fit = fitted(curve + NORMAL, BLANK + X)
    assert story(fit).startswith("No signal beyond the term with slope: the rest of the curve is flat")


def test_one_blank_among_the_levels_is_named():
    text = "data x, y, well\nA[well] ~ Normal(0, 20)\ntau[well] ~ LogNormal(1 to 50)\n"
    text += "y ~ Normal(10 + A[well] * exp(-x / tau[well]), 1)"
    data = {"x": np.tile(X, 2), "y": np.append(BLANK, BLANK + 20 * np.exp(-X / 6)), "well": np.repeat(["B", "S"], 24)}
    fit = chalkfit.fit(text, data, method="map")
    assert story(fit).startswith("No signal for B:")
    assert fit.checks["identifiability"].not_measured == ("tau[B]",)


@pytest.mark.parametrize("method", ["grid", "map"])
def test_a_weak_signal_is_a_signal(method):
    y = BLANK + 3 * np.exp(-X / 6)
    # The shape is too faint to measure well, but a plain correlation shows it.
    assert 1e-5 < stats.pearsonr(np.exp(-X / 6), y).pvalue < 0.01
    assert "No signal" not in story(fitted(DECAY + NORMAL, y, method))


@pytest.mark.parametrize(
    ("text", "y"),
    [
        ("a ~ Normal(0, 20)\ny ~ Normal(a, 1)", BLANK),
        ("a ~ Normal(0, 20)\nb ~ Normal(0, 5)\ny ~ Normal(a + b * x, 1)", BLANK),
        ("a ~ Normal(0, 20)\nb ~ Normal(0, 5)\ny ~ Bernoulli(inv_logit(a + b * x))", (NOISE > 0).astype(int)),
        ("a ~ Normal(0, 20)\nk ~ Normal(0, 1)\ny ~ Normal(a * exp(-k * x), 1)", BLANK),
    ],
    ids=["no curve", "line", "logistic regression", "a rate of either sign"],
)
def test_a_measured_slope_of_zero_is_an_ordinary_result(text, y):
    assert fitted(text, y).checks["identifiability"].status == "ok"


def test_a_prior_that_flattens_a_real_signal_is_a_conflict():
    curve = DECAY.replace("Normal(-10 to 10)", "Normal(0, 0.1)")
    fit = fitted(curve + NORMAL, BLANK + 20 * np.exp(-X / 6))
    assert "No signal" not in story(fit)
    assert "conflict" in fit.objections["prior_sensitivity"].message


def test_a_misfit_is_still_told():
    fit = fitted(GROWTH + NORMAL, np.where(np.arange(24) == 5, 0, BLANK))
    assert list(fit.objections) == ["identifiability", "predictive"]


@pytest.mark.parametrize(
    ("prior", "check", "words"),
    [
        ("Normal(0.3, 0.03)", "prior_sensitivity", "want a higher sigma"),
        ("Normal(1, 0.02)", "prior_sensitivity", "say little about sigma,"),
        ("Uniform(0.1, 0.9)", "boundary", "of sigma"),
    ],
)
def test_a_problem_with_another_parameter_is_still_told(prior, check, words):
    fit = fitted(f"{GROWTH}sigma ~ {prior}\ny ~ Normal(mu, sigma)", BLANK)
    assert story(fit).startswith("No signal")
    assert words in fit.objections[check].message
    assert " m " not in fit.objections[check].message


@pytest.mark.parametrize(
    ("modes", "follows"),
    [
        (Check("warn", "Modes.", split=("tau", "half_life")), True),
        (Check("warn", "Modes.", split=("tau", "sigma")), False),
        (Check("warn", "A better mode may exist."), False),
        (Check("fail", "Modes.", split=("tau",)), False),
    ],
)
def test_modes_follow_only_if_they_are_of_the_flat_curve(modes, follows):
    posterior = posterior_of(f"data x, y\n{DECAY}sigma ~ HalfNormal(3)\ny ~ Normal(mu, sigma)", x=X, y=BLANK)
    inference = infer_model(posterior, Settings("map"))
    checks = told_once(inference, run_model_checks(inference) | {"modes": modes})
    assert checks["modes"] == replace(modes, follows_from="identifiability" if follows else None)


def test_json_and_saved_fits_keep_every_check(tmp_path):
    fit = fitted(DECAY + NORMAL, BLANK)
    checks = fit.to_dict()["checks"]
    assert checks["identifiability"]["no_signal"]
    assert (checks["prior_sensitivity"]["status"], checks["prior_sensitivity"]["follows_from"]) == (
        "warn",
        "identifiability",
    )
    assert str(chalkfit.load(fit.save(tmp_path / "blank.chalkfit"))) == str(fit)


def test_a_plate_counts_its_blanks_apart(inline):
    y = np.concatenate([BLANK + 9 * np.exp(-X / 6), BLANK, BLANK[::-1]])
    data = {"x": np.tile(X, 3), "y": y, "well": np.repeat(["A1", "A2", "A3"], 24)}
    fits = chalkfit.fit(f"data x, y\n{DECAY}{NORMAL}", data, by="well", method="grid", executor=inline)
    shown = " ".join(repr(fits).split())
    assert fits.verdict == "Of 3 groups, 1 can be trusted and 2 showed no signal."
    assert "A2 no signal 24" in shown and "not measured" in shown
    assert shown.count("No signal") == 1 and "prior_sensitivity" not in shown


def test_a_shift_for_each_animal_at_one_dose_does_not_hide_the_curve():
    animal = np.repeat(np.arange(12), 2)
    x = np.repeat([0.1, 1, 10, 100], 6)
    text = """
    data x, y, animal
    top ~ Normal(0 to 200)
    K ~ LogNormal(0.1 to 100)
    shift[animal] ~ Normal(0, 1)
    y ~ Normal(top * x / (K + x) + shift[animal], 1)
    """
    fit = chalkfit.fit(text, {"x": x, "animal": animal, "y": 100 * x / (3 + x) + NOISE}, method="map")
    assert fit.checks["identifiability"].status == "ok"
