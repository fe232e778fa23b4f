import numpy as np
import pytest
from scipy import stats

import chalkfit
from chalkfit.distributions import FAMILIES
from chalkfit.prior_review.family_curves import portray

PROPER = [family for family in FAMILIES.values() if family.is_proper]


@pytest.mark.parametrize(
    ("name", "arguments", "truth"),
    [
        ("Normal", (3e9, 2e7), stats.norm(3e9, 2e7)),
        ("Gamma", (3, 1e9), stats.gamma(3, scale=1e-9)),
        ("Uniform", (1, 4), stats.uniform(1, 3)),
        ("Cauchy", (0, 1), stats.cauchy()),
        ("Poisson", (4,), stats.poisson(4)),
        ("Binomial", (5000, 0.3), stats.binom(5000, 0.3)),
    ],
)
def test_curves_and_quantiles_agree_with_scipy(name, arguments, truth):
    found = portray(FAMILIES[name], arguments)
    density = truth.pmf if FAMILIES[name].is_discrete else truth.pdf
    np.testing.assert_allclose(found.density, density(found.x), rtol=1e-8)
    np.testing.assert_allclose(found.cdf, truth.cdf(found.x), rtol=1e-8)
    shares = [0, 1] if name == "Uniform" else [0.025, 0.975]
    np.testing.assert_allclose([found.lower, found.upper], truth.ppf(shares), rtol=1e-8)
    assert found.x[0] <= found.lower < found.upper <= found.x[-1]


@pytest.mark.parametrize("family", PROPER, ids=lambda family: family.name)
def test_each_slider_can_go_to_either_end(family):
    typical = portray(family)
    for place, stops in enumerate(typical.stops):
        assert typical.arguments[place] in stops
        for stop in (stops[0], stops[-1]):
            arguments = [*typical.arguments[:place], stop, *typical.arguments[place + 1 :]]
            if family.name.endswith("Uniform") and arguments[0] >= arguments[1]:
                continue
            found = portray(family, arguments, window=typical.window)
            assert found.window[0] <= found.median <= found.window[1]
            assert (np.diff(found.cdf) >= -1e-12).all()
            assert np.nanmax(found.density) > 0


@pytest.mark.parametrize("between", [(5, 90), (2e-9, 7e-9), (1000, 1000.1)])
def test_a_range_sets_the_arguments(between):
    found = portray(FAMILIES["LogNormal"], between=between)
    assert (found.lower, found.upper) == pytest.approx(between, rel=1e-9, abs=0)
    mu, sigma = found.arguments
    ends = stats.lognorm(sigma, scale=np.exp(mu)).ppf([0.025, 0.975])
    np.testing.assert_allclose(ends, between, atol=(between[1] - between[0]) / 200)
    assert chalkfit.read_model(f"k ~ {found.written}\n").parameters["k"].prior.name == "LogNormal"


def test_the_axis_stays_until_the_curve_would_leave_it():
    normal = FAMILIES["Normal"]
    window = portray(normal, (0, 1)).window
    assert portray(normal, (1, 1), window=window).window == window
    assert portray(normal, (6, 1), window=window).window != window
    assert portray(normal, (0, 0.05), window=window).window != window


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("Gamma", {"between": (-1, 2)}, r"Use Normal\(-1 to 2\)"),
        ("Normal", {"arguments": (0, -1)}, "sigma must be positive"),
        ("Normal", {"arguments": (np.inf, 1)}, "not a finite number"),
        ("Normal", {"arguments": (0, 1e308)}, "too extreme"),
        ("Normal", {"arguments": (1e20, 1)}, "too extreme"),
        ("Poisson", {"between": (1, 2)}, "does not settle"),
        ("Flat", {}, "improper"),
    ],
)
def test_what_cannot_be_drawn_says_why(name, options, message):
    with pytest.raises(chalkfit.OptionError, match=message):
        portray(FAMILIES[name], **options)


@pytest.mark.parametrize("family", [f for f in PROPER if f.from_range], ids=lambda family: family.name)
def test_a_range_is_described_as_it_was_typed(family):
    between = (0, 0.6) if family.traits.starts_at_zero else (0.2, 0.6)
    found = portray(family, between=between)
    ends = found.summary.removesuffix(".").rpartition(" from ")[2].split(" to ")
    assert list(map(float, ends)) == list(between)
    assert (found.lower, found.upper) == pytest.approx(between)


def test_a_wide_prior_gets_a_log_axis_with_the_density_of_the_logarithm():
    found = portray(FAMILIES["LogNormal"], between=(1e-3, 1e3), window=(0, 20))
    assert found.is_log and found.window[0] < 1e-3 and found.window[1] > 1e3
    np.testing.assert_allclose(found.density, stats.norm(0, 3 / stats.norm.ppf(0.975)).pdf(np.log10(found.x)))
    assert not portray(FAMILIES["LogNormal"], between=(5, 90)).is_log
