"""What is said of parameters that the model joins, and of those that the data measure poorly."""

import numpy as np
import pytest
from scipy import stats

import chalkfit

X = np.linspace(1, 10, 12)
LINE = {"x": X, "y": np.random.default_rng(1).normal(2 * X, 0.3)}


def fitted(priors, mean, data=LINE, method="map"):
    lines = "".join(f"{name} ~ {prior}\n" for name, prior in priors.items())
    return chalkfit.fit(f"data {', '.join(data)}\n{lines}y ~ Normal({mean}, 0.3)", data, method=method)


def story(fit):
    return fit.checks["identifiability"].message


@pytest.mark.parametrize("prior", ["Normal(0, 5)", "LogNormal(0, 1)", "Uniform(0, 10)", "Uniform(1, 2)", "Flat()"])
@pytest.mark.parametrize("formula", ["a*b", "a/b", "a + b", "a*b*c", "a - 2.5*b"])
def test_a_joined_formula_is_named_and_replaced(formula, prior):
    fit = fitted({name: prior for name in "abc" if name in formula}, f"({formula}) * x")
    assert f"Replace {formula} by one parameter." in story(fit)
    assert "wider range" not in story(fit)


@pytest.mark.parametrize(("prior", "method"), [("LogNormal(0, 1)", "grid"), ("Normal(0, 5)", "map")])
def test_a_product_is_told_once_and_has_no_limits(prior, method):
    fit = fitted({"a": prior, "b": prior}, "a * x * b", method=method)
    assert list(fit.objections) == ["identifiability"]
    assert "limit" not in str(fit)


def test_an_improper_product_needs_no_other_priors():
    fit = fitted({"a": "Flat()", "b": "Flat()"}, "a * b * x", method="auto")
    assert fit.status == "fail"
    assert story(fit).endswith("Replace a*b by one parameter.")


def test_a_product_is_found_among_other_parameters_and_levels():
    data = LINE | {"g": ["u", "v"] * 6}
    fit = fitted(dict.fromkeys(["kcat[g]", "E", "Km"], "LogNormal(1, 2)"), "kcat[g] * x / (Km + x) * E", data)
    assert "Replace kcat[g]*E by one parameter." in story(fit)


@pytest.mark.parametrize(("mean", "listed"), [("a * exp(b + c * x)", "a and b"), ("a * x / (b + c * x)", "a, b and c")])
def test_other_exact_trades_are_found(mean, listed):
    fit = fitted(dict.fromkeys("abc", "LogNormal(-1, 2)"), mean)
    assert f"cannot measure {listed} separately, and no more data will" in story(fit)


@pytest.mark.parametrize(
    ("mean", "x"),
    [("a * x / (b + x)", X), ("a + b * x", np.ones(12)), ("ifelse(x > 20, a, a * b) * x", X)],
    ids=["low substrate", "one condition", "a branch not reached"],
)
def test_a_narrow_design_is_no_fault_of_the_model(mean, x):
    fit = fitted(dict.fromkeys("ab", "LogNormal(7, 2)"), mean, LINE | {"x": x}, method="grid")
    assert "Measure over a wider range" in story(fit)
    assert "Replace" not in story(fit)


def test_a_calibrated_factor_is_kept_out_of_the_product():
    priors = {"a": "LogNormal(0, 1)", "path": "Normal(1, 0.02)"}
    fit = fitted(priors, "a * path * x", method="grid")
    assert fit.checks["identifiability"].status == "ok"
    assert "measure it separately" in fit.checks["prior_sensitivity"].message
    assert "Replace a*b by" in story(fitted(priors | {"b": "LogNormal(0, 1)"}, "a * path * b * x"))


def test_a_ridge_is_told_once_and_the_json_keeps_both_checks():
    fit = fitted(dict.fromkeys(["Vmax", "Km"], "LogNormal(7, 2)"), "Vmax * x / (Km + x)", method="grid")
    assert list(fit.objections) == ["identifiability"]
    assert fit.to_dict()["checks"]["prior_sensitivity"]["status"] == "warn"


@pytest.mark.parametrize("method", ["grid", "map"])
def test_almost_nothing_is_said_of_a_prior_that_is_left_whole(method):
    fit = fitted({"a": "Normal(0, 5)", "b": "LogNormal(0, 1)"}, "a * x + 0.001 * b", method=method)
    assert story(fit).startswith("The data say almost nothing about b.")


@pytest.mark.parametrize("method", ["grid", "map"])
@pytest.mark.parametrize("prior_sd", [1.5, 3, 6])
def test_almost_nothing_is_not_said_of_a_prior_that_is_narrowed(prior_sd, method):
    # The likelihood is flat for log(k) between -1 and 1, and falls steeply outside.
    text = f"data y\nk ~ LogNormal(0, {prior_sd})\ny ~ Normal(log(k)^12, 1)"
    logs = np.linspace(-2, 2, 4001)
    weights = stats.norm.pdf(logs, 0, prior_sd) * stats.norm.pdf(logs**12)
    assert np.sqrt(np.average(logs**2, weights=weights)) < 0.4 * prior_sd
    assert "almost nothing" not in story(chalkfit.fit(text, {"y": [0]}, method=method))
