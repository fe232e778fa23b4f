import json

import numpy as np
import pytest

import chalkfit
from chalkfit.exploration.headers import unit_in
from chalkfit.templates.catalogue import TEMPLATES
from chalkfit.templates.ranges import number

# The x values, the curve, and each true value with the powers of the scales of x and y that it carries.
CURVES = {
    "line": (
        np.linspace(1990, 2020, 30),
        lambda x: 1003 - 0.5 * x,
        {"intercept": (1003, 0, 1), "slope": (-0.5, -1, 1)},
    ),
    "decay": (
        np.linspace(0, 20, 40),
        lambda x: 2 + 9 * np.exp(-x / 4),
        {"amplitude": (9, 0, 1), "tau": (4, 1, 0), "baseline": (2, 0, 1), "half_life": (4 * np.log(2), 1, 0)},
    ),
    "michaelis-menten": (np.linspace(0, 30, 30), lambda x: 12 * x / (5 + x), {"Vmax": (12, 0, 1), "Km": (5, 1, 0)}),
    "hill": (
        np.repeat([0, *np.geomspace(0.01, 100, 11)], 3),
        lambda x: 10 - 9 * x**1.5 / (2**1.5 + x**1.5),
        {"baseline": (10, 0, 1), "plateau": (1, 0, 1), "EC50": (2, 1, 0), "n": (1.5, 0, 0)},
    ),
    "logistic": (
        np.linspace(0, 24, 40),
        lambda x: 1 + 11 / (1 + np.exp(-0.6 * (x - 9))),
        {"capacity": (11, 0, 1), "rate": (0.6, -1, 0), "midpoint": (9, 1, 0), "baseline": (1, 0, 1)},
    ),
    "peak": (
        np.linspace(500, 600, 80),
        lambda x: 3 + 8 * np.exp(-(((x - 532) / 4) ** 2) / 2),
        {"height": (8, 0, 1), "centre": (532, 1, 0), "width": (4, 1, 0), "fwhm": (4 * 2.3548, 1, 0)},
    ),
}
NOISE = 0.25


def noise(count):
    return np.random.default_rng(3).normal(0, NOISE, count)


def assert_recovers(fit, truths):
    assert fit.status != "fail", fit
    for name, truth in truths.items():
        estimate = fit.estimates[name]
        value, error = (estimate.map, estimate.map_sd) if fit.method == "map" else (estimate.mean, estimate.sd)
        assert abs(value - truth) < 4 * error < abs(truth), name


@pytest.mark.parametrize("name", CURVES)
@pytest.mark.parametrize(("x_scale", "y_scale", "method"), [(1e-9, 1e9, "auto"), (1e9, 1e-9, "map"), (1, -1, "map")])
def test_a_curve_recovers_the_truth_at_any_scale_and_sign(name, x_scale, y_scale, method):
    x, curve, truths = CURVES[name]
    data = {"a": x * x_scale, "b": (curve(x) + noise(len(x))) * y_scale}
    fit = chalkfit.fit(chalkfit.new(name, data).text, data, method=method)
    scaled = {key: value * x_scale**p * y_scale**q for key, (value, p, q) in truths.items()}
    assert_recovers(fit, scaled | {"sigma": NOISE * abs(y_scale)})
    assert method == "map" or fit.checks["prior_sensitivity"].status == "ok"


@pytest.mark.parametrize("scale", [1e-9, -1, 1e9])
def test_one_distribution_and_two_conditions(scale):
    one = {"length": (5 + noise(60)) * scale}
    fit = chalkfit.fit(chalkfit.new("distribution", one).text, one, method="map")
    assert_recovers(fit, {"mu": 5 * scale, "sigma": NOISE * abs(scale)})
    two = {"length": (np.repeat([5, 6], 30) + noise(60)) * scale, "drug": ["none"] * 30 + ["taxol"] * 30}
    assert_recovers(chalkfit.fit(chalkfit.new("two-conditions", two).text, two, method="map"), {"difference": scale})


def test_two_conditions_in_columns_of_unequal_length():
    data = {"control": [*(5 + noise(20)), *[None] * 10], "treated": 6 + noise(30)}
    fit = chalkfit.fit(chalkfit.new("two-conditions", data, x="control").text, data, method="map")
    assert fit.estimates["difference"].map == pytest.approx(1 + noise(30).mean() - noise(20).mean(), abs=1e-3)


def test_zeros_and_ones_get_a_probability():
    data = {"divided": [1] * 3 + [0] * 7}
    assert chalkfit.fit(chalkfit.new("distribution", data).text, data).estimates["p"].mean == pytest.approx(4 / 12)


def test_a_decay_that_starts_late_has_its_amplitude_at_the_start():
    x = np.linspace(1000, 1020, 40)
    data = {"t": x, "signal": 2 + 9 * np.exp(-(x - 1000) / 4) + noise(40)}
    assert_recovers(chalkfit.fit(chalkfit.new("decay", data).text, data, method="map"), {"amplitude": 9, "tau": 4})


@pytest.mark.parametrize("name", CURVES)
def test_a_group_gives_each_level_its_own_curve(name):
    x, curve, truths = CURVES[name]
    data = {"g": np.repeat(["a", "b"], len(x)), "x": np.tile(x, 2), "y": np.r_[curve(x), 2 * curve(x)]}
    data["y"] += noise(2 * len(x))
    fit = chalkfit.fit(chalkfit.new(name, data, group="g").text, data, method="map")
    factors = {"a": 1, "b": 2}
    assert_recovers(fit, {f"{key}[{g}]": v * factors[g] ** q for key, (v, _, q) in truths.items() for g in factors})


@pytest.mark.parametrize("text", ['5" disc', 'it\'s "x"', "a # b", "{mu} {0}", 'x"\nk ~ Flat() #', "<b>(φ", "\\n$x$"])
def test_headers_and_levels_stay_text(text):
    level = " ".join(text.split())
    data = {text: [1.0, 2.0, 4.0, 6.0], f"{text} 2": [level, level, "other", "other"]}
    model = chalkfit.read_model(chalkfit.new("two-conditions", data).text)
    assert list(model.parameters) == ["mu", "sigma"]
    assert chalkfit.fit(model, data, method="map").estimates["difference"].map == pytest.approx(3.5, abs=0.01)


def test_units_come_from_headers():
    data = {"time (min)": [0, 1, 2], "product [µM]": [0, 2, 5]}
    parameters = chalkfit.read_model(chalkfit.new("line", data).text).parameters
    assert {name: p.unit for name, p in parameters.items()} == {"intercept": "µM", "slope": "µM/min", "sigma": "µM"}
    assert [unit_in(header) for header in ("signal (rep 1)", "(a)", "OD (600)", "T (°C)")] == ["", "", "", "°C"]


def test_numbers_are_short_and_exact():
    assert [number(v) for v in (0.1 * 3, -0.0, 2e-9, 3e9, 1000000002.0)] == ["0.3", "0", "2e-9", "3e9", "1000000002"]


@pytest.mark.parametrize(
    ("name", "data", "options", "message"),
    [
        ("hil", None, {}, "Did you mean 'hill'"),
        ("line", {"a": [1, 2], "b": [1, 2], "c": [3, 4]}, {}, 'Choose --x and --y .* "a", "b" and "c"'),
        ("line", {"a": [1, 2], "b": [1, 2]}, {"x": "a", "y": "A"}, "chosen twice"),
        ("line", {"a": [1, 1], "b": [1, 2]}, {}, 'fewer than two different values of "a"'),
        ("line", {"a": [1, 2], "b": ["1", "oops"]}, {"y": "b"}, '"oops" is not a number'),
        ("hill", {"a": [-9, -8], "b": [1, 2]}, {}, "-9 is negative"),
        ("distribution", {"a": [1, 2]}, {"x": "a"}, "has no x"),
        ("two-conditions", {"a": [1, 2], "g": ["u", "u"]}, {}, "has 1 level,"),
        ("two-conditions", {"a": [1, 2], "b": [3, 4]}, {}, "name the two with --x and --y"),
        ("line", {"a": [1, 2], "b": [3, 1e308]}, {}, "reaches 1e.308"),
        ("line", None, {"y": "\"'”’"}, "cannot name"),
        ("line", {"ID": [1, 2, 3], "b": [3, 1, 2]}, {}, "Choose --x and --y"),
        ("line", {"a": [1, 2], "b": [3, 4]}, {"dx": 1}, "takes no --dx"),
        ("line", {"a": [1, 2], "b": [3, 4]}, {"group": 3}, "Give a header"),
        ("line", {"a": [1, 2], "b": [3, 4], "c": [None, None]}, {"within": "c"}, '"c" of .* is empty'),
        ("line", {"Drug": ["a", None, "b", None], "x": [1, 2, 1, 2], "y": [1, 2, 3, 4]}, {}, "Fill them down"),
        ("errors-in-x", {"x": [1, 2], "y": [3, 4], "dy": [1, 1]}, {}, "errors of x are not known"),
        ("errors-in-x", {"x": [1, 2], "CV": [1, 1], "y": [3, 4]}, {}, "errors of x are not known"),
        ("errors-in-x", {"x": [1, 2], "dx": [1, 0], "y": [3, 4]}, {}, '"dx": 0 is no standard error'),
        ("errors-in-x", {"x": [1, 2], "y": [3, 4]}, {"dx": "-1"}, "Give a positive"),
        ("two-conditions", {"y": [1, 2, 3], "g": list("aab"), "h": list("uvu")}, {"group": ["g", "h"]}, "Not every"),
        ("line", None, {"where": "x > 0"}, "is about a data file"),
    ],
)
def test_what_does_not_suit_is_refused(name, data, options, message):
    with pytest.raises(chalkfit.ChalkfitError, match=message):
        chalkfit.new(name, data, **options)


def test_the_command_lists_prints_and_writes(command, examples):
    assert list(json.loads(command("new", "--json").stdout)["templates"]) == list(TEMPLATES)
    for name in TEMPLATES:
        assert chalkfit.read_model(command("new", name).stdout).likelihoods
    arguments = ["new", "line", "tubulin.csv", "--x", "droplet diameter (um)", "--y", "Spindle Length (um)"]
    assert command(*arguments, "--out", "mine.model").exit_code == 0
    assert (examples / "mine.model").read_text(encoding="utf-8") == command(*arguments).stdout
    refused = command("new", "hill", "--out", "mine.model")
    assert refused.exit_code == 2
    assert "Straight line" in (examples / "mine.model").read_text(encoding="utf-8")
