"""Rounding errors are not shown as values, and true small values are."""

import re

import numpy as np
import pytest

import chalkfit
from chalkfit.rounding import span

NOISE = r"\de-1[2-9]|9{8}|0{8}"
CENTRED = np.array([100.1, 200.2, 300.3, 150.15, 250.25, 77.7, 322.7]) - 200.2 - 2.84e-14
CONSTANTS = """data g, y
m[g] ~ LogNormal(5, 1)
y ~ Normal(m[g], 5)
c[g] = m[g] - mean(m[g])
total = sum(c[g])
shifted[g] = log(m[g] * 3) - log(m["A"]) - log(3)
one = sin(m["A"])^2 + cos(m["A"])^2
"""
GROUPS = {"g": list("AB") * 2, "y": [201, 290, 197, 283]}


@pytest.mark.parametrize("method", ["map", "auto"])
def test_a_derived_constant_has_its_value_and_a_small_one_keeps_it(method):
    assert not re.search(NOISE, repr(chalkfit.fit(CONSTANTS, GROUPS, method=method)))
    fit = chalkfit.fit("data y\nm ~ Normal(0, 9)\ny ~ Normal(m, 1)\nC = 4.7e-14 * m / m", {"y": [5]}, method=method)
    assert "C = 4.7e-14" in repr(fit)


def test_priors_imply_no_noise():
    assert not re.search(NOISE, repr(chalkfit.priors(CONSTANTS, GROUPS)))


def test_a_mode_on_a_bound_is_the_bound():
    fit = chalkfit.fit("data y\na ~ Uniform(-200.1, 0.1)\ny ~ Normal(a, 5)\nw = a - 0.1", {"y": [5, 9]}, method="map")
    assert "on its bound, 0.1," in fit.checks["boundary"].message and fit.estimates["w"].map == 0


def test_centred_data_have_their_middle_at_zero():
    shown = repr(chalkfit.explore({"x": CENTRED}))
    assert "median 0" in shown
    fit = chalkfit.fit("data y\nm ~ Normal(0, 99)\ny ~ Normal(m, 99)\nd = m - mean(y)", {"y": CENTRED})
    assert "mean(y) is 0." in fit.notes and not re.search(NOISE, repr(fit))
    assert "4.7e-14 to 2, median 5e-14" in repr(chalkfit.explore({"C": [4.7e-14, 5e-14, 2]}))
    assert "-1 to 9.9e+37, median 3" in repr(chalkfit.explore({"V": [-1, 3, 9.9e37]}))


def test_an_interval_is_rounded_even_by_a_tiny_error():
    assert span(7.1e-10, 15635.941, error=0.018) == "7.1e-10 to 15640"
