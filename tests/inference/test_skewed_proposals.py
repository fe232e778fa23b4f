"""Proposals that are stretched to fit a skewed peak: where they serve, and where they must leave it to NUTS."""

import numpy as np
import pytest
from scipy import stats
from support import ERRORS, assert_matches

import chalkfit
from chalkfit.inference.importance import Proposal
from chalkfit.inference.mode.gaussian import Curvature, Gaussian
from chalkfit.inference.samplers.skewed_proposals import SplitProposal

COUNTS = "data n\nrate ~ Gamma(1, 1)\nn ~ Poisson(rate)"


def test_the_draws_of_a_proposal_have_its_density():
    peak = Gaussian(np.array([1.0, -2.0]), np.array([[2.0, 0.5], [-1.0, 0.3]]), 0.0, Curvature.HESSIAN)
    proposal = SplitProposal(Proposal(peak, freedom=6), below=np.array([0.7, 1.4]), above=np.array([1.5, 1.1]))
    points = proposal.draw(np.random.default_rng(0), 100_000)
    known = stats.multivariate_normal(peak.centre, peak.covariance)
    weights = np.exp(known.logpdf(points) - proposal.log_density(points))
    weighted = weights[:, None] * np.column_stack([np.ones(len(points)), points])
    assert (np.abs(weighted.mean(axis=0) - [1, *peak.centre]) < ERRORS * stats.sem(weighted)).all()


@pytest.mark.parametrize("rows", [150, 5_000])
def test_a_skewed_posterior_and_its_evidence(rows):
    data = {"n": [1] * 14 + [0] * (rows - 14)}
    sampled, exact = (chalkfit.fit(COUNTS, data, method=method) for method in ("mcmc", "exact"))
    assert "independence" in sampled.description
    assert sampled.checks["convergence"].status == "ok"
    assert_matches(sampled.estimates["rate"], stats.gamma(15, scale=1 / (rows + 1)))
    assert sampled.log_evidence == pytest.approx(exact.log_evidence, abs=ERRORS * sampled.log_evidence_error)


def test_a_line_whose_parameters_trade_off():
    rng = np.random.default_rng(0)
    x = rng.uniform(20, 30, 120)
    y = rng.normal(1 + 2 * x, 3)
    text = "data x, y\na ~ Flat()\nb ~ Flat()\ns ~ Jeffreys()\nvariance = s^2\ny ~ Normal(a + b * x, s)"
    fit, line = chalkfit.fit(text, {"x": x, "y": y}), stats.linregress(x, y)
    misfit = np.square(y - line.intercept - line.slope * x).sum()
    assert "independence" in fit.description
    assert_matches(fit.estimates["a"], stats.t(118, line.intercept, line.intercept_stderr))
    assert_matches(fit.estimates["b"], stats.t(118, line.slope, line.stderr))
    assert_matches(fit.estimates["variance"], stats.invgamma(59, scale=misfit / 2))


def test_a_low_plateau_far_from_the_peak_is_left_to_another_sampler():
    # Four rows put c at 4.5 standard errors from zero. Below, the likelihood is flat over many powers of ten.
    x = np.where(np.arange(200) < 4, 1.0, 0.0)
    fit = chalkfit.fit("data x, y\nc ~ LogNormal(0, 10)\ny ~ Normal(c * x, 1)", {"x": x, "y": 2.25 * x})
    assert "independence" not in fit.description


def test_a_funnel_is_left_to_another_sampler():
    y = np.random.default_rng(0).normal(size=200)
    text = "data y, g\ntau ~ HalfNormal(1)\na[g] ~ Normal(0, tau)\ny ~ Normal(a[g], 1)"
    assert "independence" not in chalkfit.fit(text, {"y": y, "g": np.arange(200) % 5}).description
