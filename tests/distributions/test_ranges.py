import math
import re

import pytest
from distributions.family_table import reference

from chalkfit.distributions import FAMILIES, RangeError

SYMMETRIC = ["Normal", "Cauchy", "Laplace", "Logistic"]
POSITIVE = ["LogNormal", "Gamma", "InvGamma", "Weibull", "Pareto"]
FROM_ZERO = ["HalfNormal", "HalfCauchy", "Exponential"]
RANGED = [*SYMMETRIC, *POSITIVE, *FROM_ZERO, "Uniform", "LogUniform", "Beta"]
MASSES = [0.05, 0.5, 0.95, 0.9999]


def assert_central(name, low, high, mass):
    truth = reference(name, FAMILIES[name].from_range(low, high, mass))
    tail = pytest.approx((1 - mass) / 2, rel=1e-5)
    assert (truth.cdf(low), truth.sf(high)) == (tail, tail), (low, high, mass)


def test_every_continuous_family_without_a_free_argument_takes_a_range():
    assert {name for name, family in FAMILIES.items() if family.from_range} == set(RANGED)


@pytest.mark.parametrize("name", SYMMETRIC + POSITIVE)
@pytest.mark.parametrize("mass", MASSES)
def test_the_mass_lies_centrally_in_the_range(name, mass):
    for low, high in [(5, 90), (1e-15, 3e-15), (1e14, 1e15), (1000, 1000.001), (1e-3, 1e3)]:
        assert_central(name, low, high, mass)


@pytest.mark.parametrize("name", SYMMETRIC + POSITIVE)
def test_thirty_orders_of_magnitude(name):
    assert_central(name, 1e-15, 1e15, 0.95)


@pytest.mark.parametrize("name", SYMMETRIC)
def test_negative_ranges(name):
    assert_central(name, -90, -5, 0.95)
    assert_central(name, -1e-15, 3e-15, 0.95)


@pytest.mark.parametrize("mass", MASSES)
@pytest.mark.parametrize(
    ("low", "high"),
    [(0.1, 0.6), (1e-15, 1e-14), (1e-15, 0.9), (1e-9, 1 - 1e-9), (0.3, 0.30001), (0.999, 0.999999), (0.01, 0.99)],
)
def test_beta(low, high, mass):
    assert_central("Beta", low, high, mass)


@pytest.mark.parametrize("name", FROM_ZERO)
@pytest.mark.parametrize("mass", MASSES)
def test_one_argument_families_put_the_mass_below_the_upper_end(name, mass):
    for high in (1e-15, 20, 1e15):
        assert reference(name, FAMILIES[name].from_range(0, high, mass)).cdf(high) == pytest.approx(mass, rel=1e-10)


@pytest.mark.parametrize("name", ["Uniform", "LogUniform"])
def test_flat_families_put_everything_inside(name):
    assert FAMILIES[name].from_range(1e-15, 1e15, 0.95) == (1e-15, 1e15)


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        *((name, low, 20) for name in [*POSITIVE, "LogUniform", "Beta"] for low in (-3, 0)),
        *((name, low, high) for name in FROM_ZERO for low, high in ((2, 20), (-2, 20), (-9, -2))),
        *((name, 0.5, 0.5 + 1e-9) for name in ("Gamma", "InvGamma", "Beta")),
        ("Beta", 0, 0.3),
        ("Beta", 0.3, 1),
        ("Beta", 20, 80),
        ("Normal", 3, -1),
        ("Exponential", 0, 1e-320),
    ],
)
def test_a_refusal_suggests_ranges_that_work(name, low, high):
    with pytest.raises(RangeError) as refusal:
        FAMILIES[name].from_range(low, high, 0.95)
    suggested = re.findall(r"(\w+)\((\S+) to (\S+?)\)", str(refusal.value))
    assert suggested
    for other, other_low, other_high in suggested:
        assert FAMILIES[other].from_range(float(other_low), float(other_high), 0.95)


@pytest.mark.parametrize("name", RANGED)
@pytest.mark.parametrize(
    ("low", "high", "mass", "message"),
    [
        (0.1, math.inf, 0.95, "finite"),
        (math.nan, 0.5, 0.95, "finite"),
        (0.5, 0.5, 0.95, "no width"),
        (0.1, 0.5, 95, "mass=95"),
        (0.1, 0.5, 0, "mass=0"),
    ],
)
def test_what_is_no_range_is_refused(name, low, high, mass, message):
    with pytest.raises(RangeError, match=message):
        FAMILIES[name].from_range(low, high, mass)


@pytest.mark.parametrize("name", RANGED)
def test_absurd_ranges_give_valid_arguments_or_a_refusal(name):
    family = FAMILIES[name]
    for low, high in [(1e-300, 1e300), (1e-300, 1e-299), (1e-300, 0.5), (0, 1e308), (-1e308, 1e308), (0.2, 0.7)]:
        for mass in (1e-300, 1e-9, 0.95, 1 - 1e-16):
            try:
                args = family.from_range(low, high, mass)
            except RangeError:
                continue
            assert all(argument.domain.contains(arg) for argument, arg in zip(family.arguments, args, strict=True))
