"""What a plan foresees, against closed forms and against thousands of fits by quadrature."""

import re

import numpy as np
import pytest
from scipy import stats
from support import ERRORS

import chalkfit

Z = stats.norm.ppf(0.975)
LINE = "data x, y\na ~ Normal(0, 5)\nslope ~ Normal(0, 2)\ny ~ Normal(a + slope * x, 0.5)"
PILOT = {"x": [0, 1, 2, 3], "y": [0.1, 1.2, 1.9, 3.2]}


def sd_of_slope(x):
    rows = np.column_stack([np.ones(len(x)), x])
    return np.sqrt(np.linalg.inv(np.diag([1 / 25, 1 / 4]) + rows.T @ rows / 0.25)[1, 1])


def assert_chance(found, error, exact, outcomes=np.inf):
    assert found == pytest.approx(exact, abs=ERRORS * np.sqrt(error**2 + exact * (1 - exact) / outcomes))


def assert_widths(design, name, widths):
    """The median by its own error. Each end of the spread holds its share of the outcomes, as the refits can tell."""
    found = design.estimates[name]
    of_reference = 1.25 * np.log(widths).std() / np.sqrt(len(widths))
    assert found.width == pytest.approx(np.median(widths), rel=ERRORS * np.hypot(found.error, of_reference))
    for end, share in ((found.width_low, 0.1), (found.width_high, 0.9)):
        assert (widths < end).mean() == pytest.approx(share, abs=ERRORS * np.sqrt(0.09 / design.refits))


@pytest.mark.parametrize("alone", [False, True])
def test_a_line_with_known_noise_has_its_exact_widths(alone, inline):
    designs = {"ends": {"x": [0, 0, 10, 10]}, "middle": {"x": [4, 5, 5, 6]}}
    plan = chalkfit.plan(chalkfit.fit(LINE, PILOT), designs, alone=alone, quantity="slope", executor=inline)
    for name, design in designs.items():
        exact = sd_of_slope(design["x"] + ([] if alone else PILOT["x"]))
        found = plan.designs[name].estimates["slope"]
        assert found.sd == pytest.approx(exact, rel=1e-6)
        assert [found.width_low, found.width, found.width_high] == pytest.approx([2 * Z * exact] * 3, rel=1e-6)
    assert plan.chosen == "ends"
    assert "'ends' is best" in plan.verdict


def test_priors_serve_as_a_pilot_does(inline):
    plan = chalkfit.plan(LINE, at="x=0,10", replicates=[1, 4], level=0.5, executor=inline)
    for name, count in (("1 replicate", 1), ("4 replicates", 4)):
        exact = 2 * stats.norm.ppf(0.75) * sd_of_slope([0, 10] * count)
        assert plan.designs[name].estimates["slope"].width == pytest.approx(exact, rel=1e-6)


def test_few_counts_are_refitted_because_a_gaussian_would_mislead(inline):
    model = "data n\nrate ~ Gamma(1.5, 1)\nn ~ Poisson(rate)"
    plan = chalkfit.plan(model, count=6, goal="rate within 0.8", replicates=1, executor=inline)
    (design,) = plan.designs.values()
    totals = stats.nbinom(1.5, 1 / 7).ppf((np.arange(10_000) + 0.5) / 10_000)
    widths = np.ptp(stats.gamma(1.5 + totals, scale=1 / 7).interval(0.95), axis=0)
    assert not design.is_gaussian
    assert_widths(design, "rate", widths)
    assert_chance(design.chance, design.chance_error, (widths / 2 <= 0.8).mean())


MEAN = "data y\nmu ~ Normal(0.5, 0.3)\ny ~ Normal(mu, 1)"


def chance_above(limit, rows, centre=0.5, spread=0.3):
    """Before the data, the posterior's centre is Normal, with the variance that they will remove."""
    sd = (1 / spread**2 + rows) ** -0.5
    return stats.norm.sf(limit + Z * sd, centre, np.sqrt(spread**2 - sd**2))


def test_the_chance_at_each_size_and_the_least_size(inline):
    plan = chalkfit.plan(MEAN, goal="mu above 0", executor=inline)
    for size in plan.sizes:
        assert_chance(size.chance, size.chance_error, chance_above(0, size.rows))
    (least,) = (size for size in plan.sizes if size.is_least)
    assert_chance(0.8, least.chance_error, chance_above(0, least.rows))
    assert plan.least_between[0] < least.rows < plan.least_between[1]
    assert "known only roughly" in str(plan)
    assert f"Measure {least.rows} rows" in plan.verdict
    assert len(plan.designs[plan.chosen].columns["y"]) == least.rows


def test_a_pilot_counts_towards_the_chance(inline):
    y = [0.9, -0.6, 0.2, 0.1, -0.5, 0.7, 0.3, -0.4]
    precision = 1 / 0.09 + len(y)
    plan = chalkfit.plan(chalkfit.fit(MEAN, {"y": y}), goal="mu above 0", replicates=30, executor=inline)
    design = plan.designs["repeat"]
    exact = chance_above(0, 30, (0.5 / 0.09 + sum(y)) / precision, precision**-0.5)
    assert_chance(design.chance, design.chance_error, exact)
    assert not plan.is_met_now


def test_no_size_shows_what_is_probably_not_so(inline):
    plan = chalkfit.plan(MEAN, goal="mu > 0.6", executor=inline)
    (ceiling,) = re.findall(r"the chance that it is true is (\d+)%", plan.verdict)
    assert_chance(int(ceiling) / 100, 0.005, stats.norm.sf(0.6, 0.5, 0.3), outcomes=4000)
    largest = plan.sizes[-1]
    assert_chance(largest.chance, largest.chance_error, chance_above(0.6, largest.rows))
    assert plan.verdict.startswith("No size is enough")
    with pytest.raises(chalkfit.OptionError, match="none was chosen"):
        plan.to_csv()


DAYS = "data day, y\nmu ~ Normal(0, 10)\nm[day] ~ Normal(mu, 0.5)\ny ~ Normal(m[day], 1)"


def half_width(days, wells):
    return Z * (1 / 100 + days / (0.25 + 1 / wells)) ** -0.5


@pytest.mark.parametrize(("cost", "wells"), [(0, 1), (100, 4)])
def test_days_are_set_against_wells(cost, wells, inline):
    # The goal lies halfway between two sizes, since a sampled width is off by a few percent.
    plan = chalkfit.plan(DAYS, goal="mu within 0.935", replicates=[1, 4], cost=cost, simulations=40, executor=inline)
    least = {size.replicates: size.levels for size in plan.sizes if size.is_least}
    assert least == {own: next(days for days in range(2, 99) if half_width(days, own) <= 0.935) for own in (1, 4)}
    assert plan.designs[plan.chosen].replicates == wells
    assert len(set(plan.designs[plan.chosen].columns["day"])) == least[wells]


def test_wells_cannot_make_up_for_days(inline):
    assert half_width(3, np.inf) > 0.4
    plan = chalkfit.plan(DAYS, goal="mu within 0.4", new="day=3", executor=inline)
    assert plan.chosen is None
    assert "mu no longer narrows" in plan.verdict
    assert "--new day" in plan.verdict


def ends_of(weights, edges):
    """Of the 95% intervals of histograms, one a row."""
    shares = np.pad(weights.cumsum(axis=1) / weights.sum(axis=1, keepdims=True), ((0, 0), (1, 0)))
    return np.array([np.interp([0.025, 0.975], own, edges) for own in shares]).T


def middles(edges):
    return (edges[1:] + edges[:-1]) / 2


def test_a_saturation_curve_against_brute_force(inline):
    model = "data s, v\nV ~ LogNormal(0, 0.7)\nK ~ LogNormal(1, 0.8)\nv ~ Normal(V * s / (K + s), 0.08)"
    s, v = np.array([0.5, 1, 2, 4]), np.array([0.11, 0.3, 0.36, 0.61])
    new, outcomes, rng = np.array([1, 3, 10, 20]), 2000, np.random.default_rng(0)
    pilot = chalkfit.fit(model, {"s": s, "v": v})
    plan = chalkfit.plan(pilot, {"s": new}, goal="K within 1.8", replicates=1, executor=inline)

    edges = np.linspace(-2, 4.5, 131)
    log_k, log_v = (own.ravel() for own in np.meshgrid(middles(edges), np.linspace(-1.5, 2, 120), indexing="ij"))
    at_pilot, at_new = (np.exp(log_v)[:, None] * own / (np.exp(log_k)[:, None] + own) for own in (s, new))
    known = (
        stats.norm.pdf(v, at_pilot, 0.08).prod(axis=1) * stats.norm.pdf(log_v, 0, 0.7) * stats.norm.pdf(log_k, 1, 0.8)
    )
    measured = rng.normal(at_new[rng.choice(len(known), outcomes, p=known / known.sum())], 0.08)
    weights = [known * np.exp(-0.5 * np.square((at_new - own) / 0.08).sum(axis=1)) for own in measured]
    lower, upper = np.exp(ends_of(np.array([own.reshape(130, -1).sum(axis=1) for own in weights]), edges))

    (design,) = plan.designs.values()
    assert_widths(design, "K", upper - lower)
    assert_chance(design.chance, design.chance_error, ((upper - lower) / 2 <= 1.8).mean(), outcomes)


def test_a_hierarchy_with_an_unknown_spread_against_brute_force(inline):
    model = "data day, y\nmu ~ Normal(0, 10)\ntau ~ HalfNormal(2)\nm[day] ~ Normal(mu, tau)\ny ~ Normal(m[day], 1)"
    y = np.array([[1.2, 0.4], [3.1, 2.2], [-0.3, 0.8], [1.9, 2.6]])
    outcomes, rng = 2000, np.random.default_rng(0)
    pilot = chalkfit.fit(model, {"day": np.repeat([1, 2, 3, 4], 2), "y": y.ravel()})
    plan = chalkfit.plan(pilot, new="day=6", replicates=3, goal="mu within 0.9", simulations=100, executor=inline)

    edges = np.linspace(-7, 10, 341)
    mu, tau = np.meshgrid(middles(edges), middles(np.linspace(0, 8, 81)), indexing="ij")

    def of_days(means, wells):
        variance = tau**2 + 1 / wells
        squares = len(means) * ((means.mean() - mu) ** 2 + means.var())
        return np.exp(-0.5 * squares / variance) * variance ** (-len(means) / 2)

    known = of_days(y.mean(axis=1), 2) * stats.norm.pdf(mu, 0, 10) * stats.halfnorm.pdf(tau, scale=2)
    truths = rng.choice(known.size, (outcomes, 1), p=known.ravel() / known.sum())
    measured = rng.normal(mu.ravel()[truths], np.sqrt(tau.ravel()[truths] ** 2 + 1 / 3), (outcomes, 6))
    lower, upper = ends_of(np.array([(known * of_days(own, 3)).sum(axis=1) for own in measured]), edges)

    (design,) = plan.designs.values()
    assert sorted(set(design.columns["day"]), key=int) == ["5", "6", "7", "8", "9", "10"]
    assert_widths(design, "mu", upper - lower)
    assert_chance(design.chance, design.chance_error, ((upper - lower) / 2 <= 0.9).mean(), outcomes)


def test_more_would_help_even_if_a_precise_prior_hides_it(inline):
    plan = chalkfit.plan(MEAN.replace("0.3", "0.002"), goal="mu within 0.002", executor=inline)
    assert plan.chosen is None
    assert "no longer narrows" not in plan.verdict
