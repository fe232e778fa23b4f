"""Which checks count, and in what order. A poor Gaussian beside a full posterior marks only its own column."""

import numpy as np
import pytest
from scipy import stats
from support import ERRORS

import chalkfit
from chalkfit.report import fit_html, result_html
from chalkfit.workbench.jobs.descriptions import describe_fit

# The posteriors are Gamma(2, 2), which is far from a Gaussian, and Gamma(401, 2), which is close to one.
RATES = "data g, n\nrate[g] ~ Gamma(1, 0.001)\nn ~ Poisson(rate[g])"
COUNTS = {"g": ["rare", "rare", "common", "common"], "n": [0, 1, 190, 210]}
FOOTNOTE = "* The Gaussian is a poor match"


@pytest.fixture(scope="module")
def fit():
    return chalkfit.fit(RATES, COUNTS)


def test_the_status_and_the_verdict_pass_over_it(fit):
    found = fit.to_dict()
    assert (found["status"], found["checks"]["gaussian"]["status"]) == ("ok", "warn")
    assert found["verdict"].startswith("These numbers can be trusted")


def test_only_the_cells_that_are_off_are_marked(fit):
    for name, shape in (("rate[rare]", 2), ("rate[common]", 401)):
        estimate, truth = fit.estimates[name], stats.gamma(shape, scale=1 / 2.001)
        held = np.diff(truth.cdf(estimate.map + np.array([-1.96, 1.96]) * estimate.map_sd))[0]
        (line,) = (line for line in str(fit).splitlines() if line.strip().startswith(f"{name} ="))
        assert line.endswith("*") == (abs(held - 0.95) > 0.02) == (name == "rate[rare]")


def test_every_display_has_one_footnote_and_no_warning(fit):
    for text in (str(fit), result_html(fit), fit_html(fit), str(describe_fit(fit))):
        assert text.count(FOOTNOTE) == 1
        assert "Gaussian error bars of" not in text
        assert "gave warnings" not in text


def test_predictions_and_groups_pass_over_it(fit, inline):
    assert not chalkfit.predict(fit, at={"g": "rare"}).checks
    fits = chalkfit.fit(RATES.replace("[g]", ""), COUNTS, by="g", executor=inline)
    assert fits["rare"].checks["gaussian"].status == "warn"
    assert (fits.status, fits.to_columns()["problems"]) == ("ok", ["", ""])


def test_it_counts_where_the_gaussian_is_the_result():
    fit = chalkfit.fit(RATES, COUNTS, method="map")
    assert (fit.status, list(fit.objections)) == ("warn", ["gaussian"])
    assert "These checks gave warnings: gaussian" in fit_html(fit)
    assert FOOTNOTE not in str(fit)


@pytest.mark.parametrize(("method", "is_counted"), [("auto", False), ("map", True)])
def test_calibration_counts_it_likewise(method, is_counted, inline):
    text = "data n\nrate ~ Gamma(2, 1)\nn ~ Poisson(rate)"
    found = chalkfit.calibrate(text, {"n": [1]}, simulations=20, method=method, executor=inline)
    assert ("gaussian" in found.warnings) == is_counted


@pytest.mark.parametrize("method", ["auto", "map"])
def test_a_prior_on_the_wrong_scale_is_told_first(method):
    """Counts of thousands under a prior for percentages. The misfit that follows is no cause."""
    x = np.repeat(np.arange(1.0, 9), 3)
    y = 1000 * x + np.random.default_rng(0).normal(0, 100, len(x))
    model = "data x, y\nslope ~ Normal(0, 10)\ny ~ Normal(slope * x, 100)"
    objections = chalkfit.fit(model, {"x": x, "y": y}, method=method).objections
    assert len(objections) > 1
    assert next(iter(objections.values())).message.startswith("Prior and data conflict")


@pytest.mark.parametrize(("prior_sd", "status"), [(0.3, "warn"), (10, "ok")])
def test_the_mode_alone_is_checked_against_its_prior(prior_sd, status):
    """For a Normal mean, the prior's share of the precision has a formula."""
    y = [0.3, -0.8, 1.1, 0.2, -0.4]
    fit = chalkfit.fit(f"data y\nmu ~ Normal(0, {prior_sd})\ny ~ Normal(mu, 1)", {"y": y}, method="map")
    check = fit.checks["prior_sensitivity"]
    share = prior_sd**-2 / (prior_sd**-2 + len(y))
    # It is share / 2 times the variance of z², as found from 4,000 draws. (z² - 1)² has the variance 56.
    assert check.figures["share"]["mu"] == pytest.approx(share, rel=ERRORS * np.sqrt(56 / 4000) / 2)
    assert check.status == status
