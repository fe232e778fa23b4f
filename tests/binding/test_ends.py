"""Values that are known only between two ends: `first to last ~ ...`."""

import numpy as np
import pytest
from scipy import integrate, stats
from support import ERRORS, log_density, posterior_of

import chalkfit
from chalkfit.backends.stan.sampler import nuts_for
from chalkfit.checks.predictive_residuals import residuals_of
from chalkfit.distributions import FAMILIES
from chalkfit.distributions.distribution import Member
from chalkfit.errors import DataError, ModelError
from chalkfit.expressions import constant, evaluate, symbol
from chalkfit.figures.turnbull import turnbull_at
from chalkfit.simulation.visits import Visits

OPEN = np.nan
# From the edge of the support, closed, measured, open above, open below, narrow, open from the edge, and blank.
ENDS = {"first": [0, 2, 3, 5, OPEN, 4, 0, OPEN], "last": [4, 6, 3, OPEN, 2, 4 + 1e-7, OPEN, OPEN]}
WEIBULL = "data first, last\nscale ~ LogNormal(1, 1)\nfirst to last ~ Weibull(1.5, scale)"
CONTINUOUS = [name for name, family in FAMILIES.items() if family.is_proper and not family.is_discrete]


def log_between(member, low, high):
    ends = symbol("low"), symbol("high")
    return evaluate(member.log_between(*ends), dict(zip(ends, (low, high), strict=True)))


@pytest.mark.parametrize(
    ("written", "parts", "bounds"),
    [
        ("Weibull(0.7, s)", [stats.weibull_min(0.7, scale=3)], (0, np.inf)),
        ("Gamma(shape=2, scale=s)", [stats.gamma(2, scale=3)], (0, np.inf)),
        ("LogNormal(0, 1, shift=s / 2)", [stats.lognorm(1, loc=1.5)], (0, np.inf)),
        ("Normal(s, 2) where 1 < first < 5.5", [stats.norm(3, 2)], (1, 5.5)),
        ("Mixture(0.5, Uniform(0, 1.5 * s), Logistic(s, 1))", [stats.uniform(0, 4.5), stats.logistic(3)], None),
    ],
)
def test_the_likelihood_and_its_slope_in_both_backends(written, parts, bounds):
    posterior = posterior_of(f"data first, last\ns ~ Flat() where s > 0\nfirst to last ~ {written}", **ENDS)
    bounds = bounds or (-np.inf, np.inf)

    def chance(low, high):
        return np.mean([np.diff(part.cdf(np.clip([low, high], *bounds))) for part in parts])

    intervals = [(0, 4), (2, 6), (5, np.inf), (-np.inf, 2), (4, 4 + 1e-7), (0, np.inf)]
    chances = [chance(*ends) for ends in intervals] + [np.mean([part.pdf(3) for part in parts])]
    assert log_density(posterior, s=3) == pytest.approx(np.log(np.divide(chances, chance(*bounds))).sum(), abs=1e-6)

    point = posterior.readout.free(np.array([[3.0]]))
    slope = np.diff(posterior.log_density(point + np.array([[-1e-5], [1e-5]]))) / 2e-5
    assert posterior.gradient(point)[0] == pytest.approx(slope, rel=1e-6)
    _, stans = nuts_for(posterior.coordinates, for_reading=True).log_density_and_gradient(point[0])
    assert stans == pytest.approx(slope, rel=1e-3)  # Stan approximates the slope of the Normal's log CDF.


@pytest.mark.parametrize("name", CONTINUOUS)
def test_intervals_of_any_width_in_both_tails(name):
    member = Member(FAMILIES[name], tuple(map(constant, FAMILIES[name].example)))
    x = symbol("x")
    nodes, weights = np.polynomial.legendre.leggauss(20)
    for shares in ((1e-7, 1.5e-7), (0.3, 0.4), (1 - 1.5e-7, 1 - 1e-7)):
        low, far = member.quantile(np.array(shares), lambda expr: np.asarray(expr.value))
        for high in low + (far - low) * np.array([1, 1e-2, 1e-3, 1e-6]):
            densities = np.exp(evaluate(member.log_density(x), {x: low + (high - low) * (nodes + 1) / 2}))
            expected = np.log((weights * densities).sum() * (high - low) / 2)
            assert log_between(member, low, high) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("width", [1, 1e-3, 1e-12])
@pytest.mark.parametrize("side", [-1, 1])
def test_an_interval_far_beyond_underflow(side, width):
    width = (100 + width) - 100
    expected = stats.norm.logpdf(100) + np.log(integrate.quad(lambda t: np.exp(-100 * t - t**2 / 2), 0, width)[0])
    standard = Member(FAMILIES["Normal"], (constant(0), constant(1)))
    assert log_between(standard, *sorted([side * 100, side * (100 + width)])) == pytest.approx(expected, abs=1e-8)


def test_counts_include_both_ends():
    text = "data a, b\nrate ~ Flat() where rate > 0\na to b ~ Poisson(rate)"
    posterior = posterior_of(text, a=[5, OPEN, 0, 2, 2.2, 3], b=[OPEN, 4, 2, 2, 6.7, 4])
    chances = stats.poisson(3).pmf(np.arange(60))
    held = [chances[a : b + 1].sum() for a, b in [(5, 59), (0, 4), (0, 2), (2, 2), (3, 6), (3, 4)]]
    assert log_density(posterior, rate=3) == pytest.approx(np.log(held).sum())


def test_rows_are_counted_and_survive_saving(tmp_path):
    fit = chalkfit.fit(WEIBULL, ENDS, method="map")
    counts = {"used": 7, "dropped": 1, "censored_left": 1, "censored_right": 2, "censored_between": 3}
    assert fit.to_dict()["rows"] == counts
    assert not any("blank" in note for note in fit.notes)
    fit.save(tmp_path / "fit.chalkfit")
    loaded = chalkfit.load(tmp_path / "fit.chalkfit")
    assert loaded.rows == fit.rows
    np.testing.assert_array_equal(loaded.bound.observations[0].floors, fit.bound.observations[0].floors)


@pytest.mark.parametrize(
    ("first", "last", "words"),
    [
        ([1, 5, 3], [2, 4, 4], 'row 2, column "first": first is 5 and last is 4, so the ends are the wrong way round'),
        ([3, 5], [2, 4], "Write last to first"),
        ([1, -3], [2, 0], "row 2.* between -3 and 0, which this Weibull cannot give"),
        ([1, 2], ["2", ">5"], 'row 2, column "last".* is a limit'),
        ([1, 2], ["2", "Inf"], "open end"),
    ],
)
def test_faulty_cells(first, last, words):
    with pytest.raises(DataError, match=words):
        posterior_of(WEIBULL, first=first, last=last)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("a to a ~ Normal(m, 1)", "ends are the same"),
        ("a to c ~ Normal(m, 1)", "'c' is not data"),
        ("a to m ~ Normal(m, 1)", "'m' cannot enter"),
        ("a to log(b) ~ Normal(m, 1)", "write their names"),
        ("a to b ~ Normal(m, 1) censored left if a < 1", "'censored' cannot follow"),
    ],
)
def test_faulty_lines(line, words):
    with pytest.raises(ModelError, match=words):
        chalkfit.read_model(f"data a, b\nm ~ Normal(0, 1)\n{line}")


def uneven_visits(count):
    rng = np.random.default_rng(0)
    first = rng.integers(0, 8, count).astype(float)
    return {"first": first, "last": np.where(rng.random(count) < 0.2, OPEN, first + rng.integers(1, 4, count))}


def test_simulated_intervals_give_normal_residuals_and_the_true_scale():
    simulated = chalkfit.simulate(WEIBULL, uneven_visits(2000), set="scale=4")
    assert (simulated["first"] != simulated["last"]).all()
    fit = chalkfit.fit(WEIBULL, simulated, method="map")
    scale = fit.estimates["scale"]
    assert scale.map == pytest.approx(4, abs=ERRORS * scale.map_sd)
    residuals = residuals_of(fit.bound, fit.bound.observations[0], np.array([[4.0]]), np.random.default_rng(0))
    assert stats.kstest(residuals.scores[0], "norm").pvalue > 1e-4


def test_visits_are_fixed_before_the_value():
    """Every value in an interval leads to that same interval, which is what the likelihood assumes."""
    ends = uneven_visits(200)
    visits = Visits.like(ends["first"], np.nan_to_num(ends["last"], nan=np.inf))
    rng = np.random.default_rng(1)
    values = rng.uniform(-3, 15, (20, 200))
    lows, highs = visits.around(values)
    assert ((lows < values) & (values <= highs)).all()
    others = rng.uniform(np.maximum(lows, -50), np.minimum(highs, 50))
    np.testing.assert_array_equal(visits.around(others), (lows, highs))


def test_bins_of_counts_and_rounded_readings_are_simulated_in_kind():
    bins = {"a": np.repeat([10, 1, 3, 6], 50), "b": np.repeat([OPEN, 2, 5, 9], 50)}
    counts = chalkfit.simulate("data a, b\nrate ~ Gamma(2, 1)\na to b ~ Poisson(rate)", bins, set="rate=4")
    found = set(zip(np.nan_to_num(counts["a"]), np.nan_to_num(counts["b"], nan=np.inf), strict=True))
    assert {(1, 2), (3, 5), (6, 9)} <= found <= {(0, 0), (1, 2), (3, 5), (6, 9), (10, np.inf)}

    rounded = "data t\nlow = t - 1\nhigh = t + 1\nm ~ Normal(0, 9)\nlow to high ~ Normal(m, 0.01)"
    assert set(chalkfit.simulate(rounded, count=5, set="m=6.9")["t"]) == {6}


def test_turnbull_against_known_estimates():
    # Values that are measured or open above give Kaplan and Meier's estimate.
    lows, highs = np.array([[1, 2, 3, 4.0]]), np.array([[1, np.inf, 3, 4]])
    assert turnbull_at(np.array([0.5, 1, 3.5, 4]), lows, highs)[0] == pytest.approx([0, 0.25, 0.625, 1], abs=1e-3)
    # The row from 0 to 2 says nothing of how the others divide.
    lows, highs = np.array([[0, 0, 1, 0.0]]), np.array([[1, 1, 2, 2.0]])
    assert turnbull_at(np.array([1.0, 2]), lows, highs)[0] == pytest.approx([2 / 3, 1], abs=1e-3)
