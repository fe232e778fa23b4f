import math
import re

import numpy as np
import pytest
from distributions.family_table import reference

from chalkfit.distributions import FAMILIES
from chalkfit.distributions.suggestions import suggest_priors
from chalkfit.errors import OptionError

INF = math.inf
# The range, the bounds, and the best line.
KNOWN = [
    (5, 90, 0, INF, "x ~ LogNormal(5 to 90)"),
    (5, 90, -INF, INF, "x ~ Normal(5 to 90)"),
    (5, 90, 2, 100, "x ~ LogNormal(5 to 90) where 2 < x < 100"),
    (-3, 3, -INF, INF, "x ~ Normal(-3 to 3)"),
    (-9, -1, -INF, 0, "x ~ Normal(-9 to -1) where x < 0"),
    (0, 20, 0, INF, "x ~ HalfNormal(0 to 20)"),
    (0, 20, -INF, INF, "x ~ Normal(0 to 20)"),
    (1, 4, 1, INF, "x ~ Normal(1, 1.53) where x > 1"),
    (-3, 0, -INF, 0, "x ~ Normal(0, 1.53) where x < 0"),
    (0.1, 0.6, 0, 1, "x ~ Beta(0.1 to 0.6)"),
    (0, 0.2, 0, 1, "x ~ Beta(1, 13.4)"),
    (0.8, 1, 0, 1, "x ~ Beta(13.4, 1)"),
    (0, 1, 0, 1, "x ~ Uniform(0 to 1)"),
    (2, 5, 2, 5, "x ~ Uniform(2 to 5)"),
    (1e-9, 1e-3, 1e-9, 1e-3, "x ~ LogUniform(1e-9 to 0.001)"),
    (1e-15, 1e15, 0, INF, "x ~ LogNormal(1e-15 to 1e15)"),
    (1000, 1000.00001, 0, INF, "x ~ LogNormal(1000 to 1000.00001)"),
]


def quantiles_of(line):
    """The median and central 95% of a pasted line, by SciPy."""
    name, written, clause = re.fullmatch(r"x ~ (\w+)\((.*)\)(?: where (.*))?", line).groups()
    numbers = [float(number) for number in re.split(", | to ", written)]
    truth = reference(name, FAMILIES[name].from_range(*numbers, 0.95) if " to " in written else numbers)
    lower, upper = re.search(r"(\S+) < x|x > (\S+)", clause or ""), re.search(r"x < (\S+)", clause or "")
    start = truth.cdf(float(lower[1] or lower[2])) if lower else 0
    end = truth.cdf(float(upper[1])) if upper else 1
    return truth.ppf(start + (end - start) * np.array([0, 0.025, 0.5, 0.975, 1]))


@pytest.mark.parametrize(("low", "high", "lower_bound", "upper_bound", "best"), KNOWN)
def test_each_line_has_the_reported_quantiles_and_keeps_the_bounds(low, high, lower_bound, upper_bound, best):
    suggestions = suggest_priors(low, high, lower_bound=lower_bound, upper_bound=upper_bound)
    assert suggestions[0].line == best
    for suggestion in suggestions:
        least, *reported, most = quantiles_of(suggestion.line)
        assert [suggestion.lower, suggestion.median, suggestion.upper] == pytest.approx(reported, rel=1e-8)
        if " where " not in suggestion.line:
            assert lower_bound <= least < most <= upper_bound
            assert least == lower_bound or "only if" in suggestion.reason
        assert lower_bound <= suggestion.lower < suggestion.upper <= upper_bound


@pytest.mark.parametrize(("typical", "best"), [(21, "LogNormal"), (31, "Gamma"), (14, "InvGamma"), (48, "Normal")])
def test_a_typical_value_picks_the_family_with_that_median(typical, best):
    assert suggest_priors(5, 90, typical=typical, lower_bound=0)[0].family == best


def test_the_line_uses_the_name():
    assert suggest_priors(-1, 4, lower_bound=-2, name="σ₀")[0].line == "σ₀ ~ Normal(-1 to 4) where σ₀ > -2"


@pytest.mark.parametrize(
    ("low", "high", "options", "message"),
    [
        (9, 5, {}, "9 to 5 is empty"),
        (5, 5, {}, "empty"),
        (5, INF, {}, "finite"),
        (math.nan, 5, {}, "lower end is nan"),
        ("5", 9, {}, "lower end is '5'"),
        (5, 9, {"typical": 12}, "12 is outside"),
        (5, 9, {"lower_bound": 6}, "outside the bounds"),
        (5, 9, {"upper_bound": math.nan}, "upper bound"),
        (5, 9, {"name": "a b\n"}, "cannot name"),
    ],
)
def test_bad_input_is_refused(low, high, options, message):
    with pytest.raises(OptionError, match=message):
        suggest_priors(low, high, **options)
