import math

import numpy as np
import pytest
from scipy import stats

import chalkfit
from chalkfit.storage import fit_bytes, read_fit


def constant_size(params, length):
    phi, sigma_0 = params
    if phi <= 0 or sigma_0 <= 0:
        return -np.inf
    prior = stats.lognorm.logpdf(phi, 0.75, scale=20) + stats.gamma.logpdf(sigma_0, 2, scale=0.1)
    return prior + stats.norm.logpdf(length, phi, sigma_0 * phi).sum()


def limited_tubulin(params, diameter, length):
    phi, gamma, sigma_0 = params
    if phi <= 0 or sigma_0 <= 0 or not 0 < gamma < 1:
        return -np.inf
    prior = math.log(gamma * (1 - gamma) * sigma_0 / phi) - 10 * sigma_0 - math.log(phi / 20) ** 2 / 2 / 0.75**2
    misfit = (length - gamma * diameter / np.cbrt(1 + (gamma * diameter / phi) ** 3)) / (sigma_0 * phi)
    return prior - len(length) * math.log(sigma_0 * phi) - misfit @ misfit / 2


def none_of_twenty(params):
    return 20 * np.log1p(-params[0]) if 0 <= params[0] <= 1 else -np.inf


def columns_of(fit, *names):
    return tuple(fit.bound.layout.columns[name].numbers() for name in names)


def assert_same_mode(ours, theirs):
    for name, estimate in ours.estimates.items():
        assert estimate.map == pytest.approx(theirs.estimates[name].map, abs=1e-4 * estimate.map_sd)
        assert ours.covariance[name] == pytest.approx(theirs.covariance[name], rel=1e-3)


@pytest.mark.parametrize("optimizer", ["Powell", "bfgs"])
def test_the_constant_spindle_has_the_mode_of_the_language(examples, optimizer):
    theirs = chalkfit.fit("spindle.model", "spindle.csv", method="map")
    start, data = {"sigma_0": 0.5, "phi": 10}, columns_of(theirs, "l")
    ours = chalkfit.fit_function(constant_size, ["phi", "sigma_0"], start, data, method="map", optimizer=optimizer)
    assert_same_mode(ours, theirs)
    assert ours.checks["gaussian"].status == "ok" and ours.source_text.startswith("def constant_size")


def test_the_tubulin_spindle_has_the_posterior_of_the_language(examples):
    theirs = chalkfit.fit("tubulin.model", "tubulin.csv", method="grid")
    names = ["phi", "gamma", "sigma_0"]
    ours = chalkfit.fit_function(limited_tubulin, names, [30, 0.5, 0.2], list(columns_of(theirs, "d", "l")))
    assert_same_mode(ours, theirs)
    assert ours.status == "ok" and "population" in ours.description and ours.log_evidence is None
    for name, estimate in ours.estimates.items():
        truth = theirs.estimates[name]
        assert estimate.ess >= 1000
        assert estimate.mean == pytest.approx(truth.mean, abs=4 * truth.sd / estimate.ess**0.5)
        assert estimate.sd == pytest.approx(truth.sd, rel=4 / (2 * estimate.ess) ** 0.5)
    assert read_fit(fit_bytes(ours)).to_dict() == ours.to_dict()


def test_the_hessian_is_right_for_badly_scaled_and_correlated_parameters():
    centre, sd, r = np.array([3e-9, 2e7]), np.array([1e-12, 1e3]), 0.9999

    def log_post(params):
        a, b = (params - centre) / sd
        return -1e4 - (a * a - 2 * r * a * b + b * b) / 2 / (1 - r * r)

    fit = chalkfit.fit_function(log_post, ["a", "b"], [0, 1], method="map")
    np.testing.assert_allclose([(e.map, e.map_sd) for e in fit.estimates.values()], np.c_[centre, sd], rtol=1e-4)
    assert fit.correlation["a"]["b"] == pytest.approx(r, abs=1e-7)


def test_a_banana_has_its_curvature_and_a_warning():
    fit = chalkfit.fit_function(
        lambda p: -(p[0] ** 2) / 2 - 5 * (p[1] - p[0] ** 2) ** 2, ["a", "b"], [1, 1], method="map"
    )
    assert [e.map_sd for e in fit.estimates.values()] == pytest.approx([1, 0.1**0.5], rel=1e-3)
    assert fit.checks["gaussian"].status == "warn"


@pytest.mark.parametrize(("start", "axes"), [(0.5, None), (0, {"p": np.linspace(0, 0.6, 1201)})])
def test_a_mode_on_the_edge_gives_a_limit(start, axes):
    heard = []
    fit = chalkfit.fit_function(
        none_of_twenty, ["p"], [start], method="grid", axes=axes, progress=lambda *report: heard.append(report)
    )
    p = fit.estimates["p"]
    assert (p.map, p.map_sd, fit.checks["boundary"].status) == (0, None, "warn")
    assert p.upper_limit == pytest.approx(stats.beta(1, 21).ppf(0.95), rel=2e-3)
    if axes:
        np.testing.assert_allclose(fit.grid.density, stats.beta(1, 21).pdf(axes["p"]), rtol=1e-4)
        assert ("Evaluating 1,201 points", 500 / 1201) in heard


def test_an_edge_between_two_parameters_is_no_bound_of_either():
    def log_post(params):
        return -((params[0] - 1) ** 2 + params[1] ** 2) / 2 if params[0] < params[1] else -np.inf

    fit = chalkfit.fit_function(log_post, ["a", "b"], [-1, 0])
    gap = stats.truncnorm(0.5**0.5, np.inf, -1, 2**0.5).mean()
    for estimate, mean in zip(fit.estimates.values(), [(1 - gap) / 2, (1 + gap) / 2], strict=True):
        assert estimate.mean == pytest.approx(mean, abs=4 * estimate.sd / estimate.ess**0.5)
        assert estimate.map is None
    assert "edge of the support in a and b" in fit.notes[0]


def test_a_bound_that_holds_only_near_the_start_is_dropped():
    def log_post(params):
        a, b = params
        return -((a - 1) ** 2 + (b - 500) ** 2) / 2 if a < 2 or b > 400 else -np.inf

    fit = chalkfit.fit_function(lambda p: log_post(p * [1, 1e-3]), ["a", "b"], [0, 0], method="grid")
    assert fit.estimates["a"].upper == pytest.approx(2.96, abs=0.01)


def test_a_kink_gets_the_average_curvature():
    fit = chalkfit.fit_function(lambda p: -5 * abs(p[0] - 2), ["a"], [1], method="map")
    assert fit.estimates["a"].map == pytest.approx(2, abs=1e-3) and "kink" in fit.notes[0]
    assert fit.estimates["a"].map_sd == pytest.approx(2**0.5 / 5, rel=0.2)


@pytest.mark.parametrize("method", ["map", "auto"])
def test_a_ridge_fails(method):
    fit = chalkfit.fit_function(lambda p: -((p[0] + p[1] - 1) ** 2), ["a", "b"], [0, 0], method=method)
    assert fit.status == "fail" and "only a + b" in fit.checks["identifiability"].message


@pytest.mark.parametrize(
    ("log_post", "start"),
    [
        (lambda p: -50 * (p @ p - 4) ** 2, [1, 1.3]),
        (lambda p: -50 * (p[0] * p[1] - 4) ** 2 if min(p) > 0 else -np.inf, [0.2, 2]),
    ],
)
def test_a_curved_ridge_has_no_error_bars(log_post, start):
    fit = chalkfit.fit_function(log_post, ["a", "b"], start, method="map")
    assert fit.status == "fail" and fit.estimates["a"].map_sd is None


def test_failures_far_from_the_posterior_are_only_noted():
    fit = chalkfit.fit_function(lambda p: -50 * math.log(p[0]) ** 2, ["a"], [2], method="map")
    assert (fit.estimates["a"].map, fit.estimates["a"].map_sd) == pytest.approx((1, 0.1), rel=1e-4)
    assert "count as impossible" in fit.notes[0]


@pytest.mark.parametrize(
    ("log_post", "message"),
    [
        (lambda p: -np.inf, "returns -inf at a = 0.5, the start"),
        (lambda p: np.nan, "returns NaN at a = 0.5, the start"),
        (lambda p: math.log(-p[0]), "raises ValueError .* the start"),
        (lambda p: p[1], "raises IndexError .* at a = 0.5"),
        (lambda p, data: 0.0, "raises TypeError .*data"),
        (lambda p: p * np.ones(7), r"array of shape \(7,\)"),
        (lambda p: None, "returns None"),
        (lambda p: -(p[0] ** 2) if p[0] < 1 else np.nan, "returns NaN at a = 1, right beside"),
        (lambda p: -(p[0] ** 2) if p[0] < 1 else 1 / 0, "ZeroDivisionError .* at a = 1, right beside"),
        (lambda p: p[0] ** 2, "not its negative"),
    ],
)
def test_a_faulty_function_is_reported(log_post, message):
    with pytest.raises(chalkfit.ModelError, match=message):
        chalkfit.fit_function(log_post, ["a"], [0.5], method="map")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"names": "ab"}, "names is a list"),
        ({"names": ["a", "a"]}, "more than once"),
        ({"names": [f"a{n}" for n in range(51)]}, "may have 50"),
        ({"start": [1]}, "one finite number for each of a and b"),
        ({"start": {"a": 1}}, "one finite number"),
        ({"optimizer": "powel"}, "Did you mean 'Powell'"),
        ({"method": "exact"}, "no closed form"),
        ({"pdf": True}, "--out"),
    ],
)
def test_wrong_options_are_refused(options, message):
    with pytest.raises(chalkfit.OptionError, match=message):
        chalkfit.fit_function(lambda p: -p @ p, **{"names": ["a", "b"], "start": [1, 1]} | options)


def test_a_source_file_saved_half_edited_does_not_cost_the_fit(tmp_path):
    file, namespace = tmp_path / "edited.py", {}
    exec(compile("def log_post(p):\n    return -0.5 * (p[0] - 3) ** 2\n", str(file), "exec"), namespace)
    file.write_text("def log_post(p, note='''\n")
    fit = chalkfit.fit_function(namespace["log_post"], ["mu"], [1.0], method="grid")
    assert fit.estimates["mu"].mean == pytest.approx(3, abs=1e-3) and fit.source_text == ""
