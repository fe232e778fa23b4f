"""Draws against closed forms and quadrature, within Monte Carlo error."""

import numpy as np
import pytest
from scipy import stats
from support import ERRORS, assert_matches

import chalkfit

UNKNOWN_SCALE = "data y\nmu ~ Flat()\nsigma ~ Jeffreys()\nvariance = sigma^2\ny ~ Normal(mu, sigma)"
ONE_WAY = "data y, g\nmu ~ Normal(0, 5)\ntau ~ HalfNormal(2)\na[g] ~ Normal(mu, tau)\ny ~ Normal(a[g], {noise})"


@pytest.mark.parametrize(
    ("rows", "centre", "scale", "sampler"),
    [(12, 5, 2, "NUTS"), (12, 5e-12, 2e-13, "NUTS"), (12, 1e9, 3, "NUTS"), (20_000, 5, 2, "independence")],
)
def test_a_normal_with_unknown_scale(rows, centre, scale, sampler):
    y = np.random.default_rng(0).normal(centre, scale, rows)
    fit = chalkfit.fit(UNKNOWN_SCALE, {"y": y})
    assert sampler in fit.description
    assert fit.checks["convergence"].status == "ok"
    assert min(estimate.ess for estimate in fit.estimates.values()) >= 1000
    assert_matches(fit.estimates["mu"], stats.t(rows - 1, y.mean(), stats.sem(y)))
    assert_matches(fit.estimates["variance"], stats.invgamma((rows - 1) / 2, scale=rows * y.var() / 2))


def test_the_comparison_with_the_truth_can_fail():
    y = np.random.default_rng(0).normal(5, 2, 4)
    with pytest.raises(AssertionError):
        assert_matches(chalkfit.fit(UNKNOWN_SCALE, {"y": y}).estimates["mu"], stats.norm(y.mean(), y.std() / 2))


@pytest.mark.parametrize("rows", [3, 5_000])
def test_the_evidence_after_sampling(rows):
    text, data = "data n\nrate ~ Gamma(2, 0.5)\nn ~ Poisson(rate)", {"n": np.random.default_rng(0).poisson(3, rows)}
    sampled, exact = (chalkfit.fit(text, data, method=method) for method in ("mcmc", "exact"))
    assert 0 < sampled.log_evidence_error < 0.03
    assert sampled.log_evidence == pytest.approx(exact.log_evidence, abs=ERRORS * sampled.log_evidence_error)


@pytest.mark.parametrize(("events", "sampler"), [(0, "NUTS"), (1, "independence")])
def test_many_rows_but_a_very_skewed_posterior(events, sampler):
    fit = chalkfit.fit("data n\nrate ~ Gamma(1, 1)\nn ~ Poisson(rate)", {"n": [events] + [0] * 4_999}, method="mcmc")
    assert sampler in fit.description
    assert_matches(fit.estimates["rate"], stats.gamma(1 + events, scale=1 / 5_001))


def test_the_seed_decides_the_draws_and_not_the_mode():
    first, again, other = (chalkfit.fit(UNKNOWN_SCALE, {"y": range(9)}, seed=seed) for seed in (1, 1, 2))
    assert first.to_dict() == again.to_dict()
    assert first.draws["mu"].shape[0] == 4
    assert first.estimates["mu"].mean != other.estimates["mu"].mean
    assert first.estimates["mu"].map == other.estimates["mu"].map


@pytest.mark.parametrize("noise", [0.001, 1, 10], ids=["strong data", "even", "weak data"])
def test_a_hierarchy_against_its_marginal_likelihood(noise):
    rng = np.random.default_rng(0)
    y = rng.normal(rng.normal(1, 1, 8), noise)
    fit = chalkfit.fit(ONE_WAY.format(noise=noise), {"y": y, "g": range(8)})
    assert fit.checks["convergence"].status == "ok"
    assert fit.estimates["tau"].map is None

    taus = np.arange(0.005, 12, 0.01)
    joint = [stats.multivariate_normal(cov=25 + (tau**2 + noise**2) * np.eye(8)).pdf(y) for tau in taus]
    joint *= stats.halfnorm.pdf(taus, scale=2)
    assert_matches(fit.estimates["tau"], stats.rv_histogram((joint, np.linspace(0, 12, len(taus) + 1))))
    assert fit.log_evidence == pytest.approx(np.log(joint.sum() * 0.01), abs=ERRORS * fit.log_evidence_error)


def test_the_end_of_a_support():
    y = np.random.default_rng(0).uniform(0, 5, 20)
    fit = chalkfit.fit("data y\ntop ~ Pareto(1, 2)\ny ~ Uniform(0, top)", {"y": y})
    assert fit.estimates["top"].map == y.max()
    assert_matches(fit.estimates["top"], stats.pareto(22, scale=y.max()))


def test_derived_quantities_without_moments_or_meaning():
    text = "data y\na ~ Flat()\nratio = 1 / a\nroot = sqrt(a)\nwide = exp(a)\ny ~ Normal(a, 1)"
    found = chalkfit.fit(text, {"y": [0.3]}).estimates
    assert (found["ratio"].sd, found["root"].median) == (None, None)
    assert_matches(found["wide"], stats.lognorm(1, scale=np.exp(0.3)))


def test_a_change_point_against_its_exact_posterior():
    x = np.arange(20.0)
    y = np.random.default_rng(0).normal(np.where(x < 8, 0, 3), 1)
    fit = chalkfit.fit("data x, y\nc ~ Uniform(0, 19)\ny ~ Normal(ifelse(x < c, 0, 3), 1)", {"x": x, "y": y})
    steps = np.array([stats.norm.pdf(y, np.where(x < c + 0.5, 0, 3)).prod() for c in range(19)])
    assert fit.checks["convergence"].status == "ok"
    assert_matches(fit.estimates["c"], stats.rv_histogram((steps, x)))
    assert fit.log_evidence == pytest.approx(np.log(steps.mean()), abs=ERRORS * fit.log_evidence_error)


def test_a_posterior_that_ends_at_a_wall():
    fit = chalkfit.fit("data y\na ~ Normal(0, 1)\ny ~ Normal(1e-9 * sqrt(a + 0.3), 1)", {"y": [0]})
    assert (fit.checks["convergence"].status, fit.log_evidence) == ("ok", None)
    assert_matches(fit.estimates["a"], stats.truncnorm(-0.3, np.inf))


@pytest.mark.parametrize("rows", [9, 3_000])
def test_more_draws_on_request(rows):
    fit = chalkfit.fit(UNKNOWN_SCALE, {"y": np.random.default_rng(0).normal(size=rows)}, draws=20_000)
    assert 20_000 <= fit.draws["mu"].size < 21_000
    with pytest.raises(chalkfit.OptionError, match="limit of 64,000"):
        chalkfit.fit(UNKNOWN_SCALE, {"y": [1, 2]}, draws=10**9)


@pytest.mark.parametrize(("rows", "moments"), [(3, 0), (4, 1), (5, 2)])
def test_only_moments_that_exist_are_given(rows, moments):
    # The mean has a Student t posterior with rows - 2 degrees of freedom.
    m = chalkfit.fit("data y\nm ~ Flat()\ns ~ Flat()\ny ~ Normal(m, s)", {"y": range(rows)}).estimates["m"]
    assert [m.mean is not None, m.sd is not None] == [moments > 0, moments > 1]


def test_odds_near_certainty_have_no_mean():
    fit = chalkfit.fit("data k\np ~ Beta(0.5, 0.5)\nodds = p / (1 - p)\nk ~ Binomial(10, p)", {"k": [10]})
    assert fit.estimates["odds"].mean is None


def test_crossed_levels_with_precise_data():
    rng, day, well = np.random.default_rng(0), np.arange(24) % 3, np.arange(24) % 4
    y = rng.normal(rng.normal(size=3)[day] + rng.normal(size=4)[well], 0.01)
    text = """
        data y, day, well
        mu ~ Normal(0, 10)
        by_day ~ HalfNormal(2)
        by_well ~ HalfNormal(2)
        s ~ HalfNormal(2)
        d[day] ~ Normal(0, by_day)
        w[well] ~ Normal(0, by_well)
        gap = d[1] - d[0]
        y ~ Normal(mu + d[day] + w[well], s)
    """
    fit = chalkfit.fit(text, {"y": y, "day": day, "well": well})
    gap = fit.estimates["gap"]
    assert fit.checks["convergence"].status != "fail"
    assert gap.mean == pytest.approx(y[day == 1].mean() - y[day == 0].mean(), abs=ERRORS * gap.sd / np.sqrt(gap.ess))


def test_a_spike_on_a_broad_shoulder():
    m = np.linspace(-5, 8, 1_300_001)
    joint = stats.norm.pdf(m) * stats.t.pdf(4, 2, m, 0.01)
    fit = chalkfit.fit("data y\nm ~ Normal(0, 1)\ny ~ StudentT(2, m, 0.01)", {"y": [4]})
    below = joint[m < 3].sum() / joint.sum()
    assert (fit.draws["m"] < 3).mean() == pytest.approx(below, abs=ERRORS * np.sqrt(below / 1000))
    assert fit.log_evidence == pytest.approx(np.log(joint.sum() * 1e-5), abs=ERRORS * fit.log_evidence_error + 1e-3)
