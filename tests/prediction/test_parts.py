"""Which parts a curve has, and their values on new rows."""

import numpy as np
import pytest

import chalkfit
from chalkfit.binding import bind
from chalkfit.errors import OptionError
from chalkfit.prediction.curves import curve_on
from chalkfit.prediction.parts import adds_up, chosen_parts, sign_in_sum
from chalkfit.tables import read_table

PEAKS = """
data x, y, n, z
a ~ Uniform(0, 1)
b ~ Uniform(0, 1)
base ~ Uniform(0, 1)
s ~ Uniform(0, 1)
peak1 = a * exp(-(x - 1)^2)
peak2 = b * exp(-(x - 3)^2)
background = base + s * x
dip = -(a * x^2)
other = a * z
"""
SUM = {"peak1": 1, "peak2": 1, "background": 1}


def model_of(lines):
    model = chalkfit.read_model(PEAKS + lines)
    return model, model.likelihoods[0]


@pytest.mark.parametrize(
    ("lines", "signs", "is_whole"),
    [
        ("y ~ Normal(peak1 + peak2 + background, s)", SUM, True),
        ("mu = peak1 + peak2 + background\ny ~ StudentT(4, mu, s * mu)", SUM, True),
        ("mu = peak1 + peak2 + background\ny ~ LogNormal(log(mu), s)", SUM, True),
        ("mu = peak1 + peak2 + background\ny ~ Poisson(mu) where y > 0", SUM, True),
        ("mu = peak1 + peak2 + background\ny ~ Gamma(mean=mu, sd=s * mu)", SUM, True),
        ("y ~ Binomial(n, peak1 + peak2 + background)", SUM, True),
        ("peaks = peak1 + peak2\ny ~ Mixture(0.1, Normal(0, 9), Normal(peaks + background, s))", SUM, True),
        ("y ~ Normal(base - (peak1 - peak2), s)", {"base": 1, "peak1": -1, "peak2": 1}, True),
        ("y ~ Normal(base + dip, s)", {"base": 1, "dip": 1}, True),
        ("y ~ Normal(peak1 + b * x, s)", {"peak1": 1}, False),
        ("y ~ Normal(base + b * peak1 / peak2, s)", {"peak1": 0, "peak2": 0}, False),
        ("y ~ LogNormal(peak1 + peak2, s)", {"peak1": 0, "peak2": 0}, False),
    ],
)
def test_the_parts_are_the_named_summands_or_else_what_the_curve_uses(lines, signs, is_whole):
    model, likelihood = model_of(lines)
    names = list(chosen_parts(model, likelihood, True))
    assert [(name, sign_in_sum(model, likelihood, name)) for name in names] == list(signs.items())
    assert adds_up(model, likelihood, names) == is_whole
    assert chosen_parts(model, likelihood, False) == {}


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        (True, "has no named parts. Give each a line of its own"),
        ("peek1", "Did you mean .?peak1.* Choose from background, dip, peak1 and peak2"),
        (["peak1", "other"], "other depends on z, which the curve of y does not"),
    ],
)
def test_a_part_that_cannot_be_had_is_refused(wanted, message):
    with pytest.raises(OptionError, match=message):
        chosen_parts(*model_of("y ~ Normal(base + a * x, s)"), wanted)


def parts_on(text, data, rows, wanted, value, new=()):
    """The curve, and completed parameters that all have this value."""
    bound = bind(chalkfit.read_model(text), read_table(data))
    parts = chosen_parts(bound.model, bound.model.likelihoods[0], wanted)
    curve = curve_on(bound, "y", rows, new, parts=parts)
    return curve, curve.completed(np.full((3, bound.layout.dimension), value), np.random.default_rng(0))


def test_parts_hold_at_a_zero_dose_on_a_new_level_and_on_some_of_the_rows():
    text = """
    data x, y, plate
    K ~ Uniform(0, 9)
    base[plate] ~ Normal(K, 1)
    spare[plate] ~ Normal(K, 1)
    bound = 1 / (1 + (K / x)^K)
    both = spare[plate] + bound
    y ~ Normal(base[plate] + bound, 1)
    """
    data, rows = {"x": [1], "y": [1], "plate": ["A"]}, {"x": [0, 2, 4], "plate": ["A", "A", "B"]}
    curve, completed = parts_on(text, data, rows, True, 2.0, ["plate"])
    curve = curve.on_rows(np.array([2, 0]))
    base, bound = (curve.value(part, completed) for part in curve.parts.values())
    assert bound == pytest.approx(np.tile([0.8, 0], (3, 1)))
    assert base + bound == pytest.approx(curve.expected(completed))
    assert len(set(base[:, 0])) == 3
    with pytest.raises(OptionError, match="both needs spare for a new plate"):
        parts_on(text, data, rows, "both", 2.0, ["plate"])


def test_a_state_that_was_not_measured_is_a_part():
    text = "data t, y\nk ~ Uniform(0, 1)\ndA/dt = -k * A\ndB/dt = k * A\nA(0) = 1\nB(0) = 0\ny ~ Normal(B, 1)"
    curve, completed = parts_on(text, {"t": [1], "y": [1]}, {"t": [0, 3]}, "A", 0.5)
    assert curve.value(curve.parts["A"], completed)[0] == pytest.approx(np.exp([0, -1.5]), rel=1e-4)
