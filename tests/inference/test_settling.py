"""A level that is compared with itself has one value, and no probability."""

import numpy as np
import pytest
from scipy import stats
from support import ERRORS, posterior_of

import chalkfit
from chalkfit.calibration.trial import run_trial
from chalkfit.display import wording
from chalkfit.inference.settling import settled
from chalkfit.inference.sources.model import infer_model
from chalkfit.report import result_html
from chalkfit.results import Estimate
from chalkfit.settings import Settings

MEANS = "data g, y\nm[g] ~ Normal(0, 100)\ny ~ Normal(m[g], 1)\n"
# Each with its value for the control. Rounding makes the last two miss it now and then.
CONTRASTS = {
    'd[g] = m[g] - m["Control"]': 0,
    'ratio[g] = exp(m[g]) / exp(m["Control"])': 1,
    'percent[g] = 100 * m[g] / m["Control"] - 100': 0,
    'excess[g] = m[g] * (1 / m["Control"]) - 1': 0,
}
DATA = {"g": ["Control"] * 4 + ["A"] * 4, "y": [20, 21, 22, 21, 21, 22, 23, 22]}
# The posterior of m[A] - m[Control]. Each mean has the precision 4 from its rows, and 1e-4 from its prior.
DIFFERENCE = stats.norm(4 / 4.0001, np.sqrt(2 / 4.0001))


def assert_is_share(found, truth, estimate):
    assert found == pytest.approx(truth, abs=ERRORS * np.sqrt(truth * (1 - truth) / (estimate.ess or 4000)))


@pytest.mark.parametrize("method", ["exact", "mcmc", "map", "grid"])
def test_the_reference_level_has_one_value(method):
    fit = chalkfit.fit(MEANS + "\n".join(CONTRASTS), DATA, method=method)
    for definition, value in CONTRASTS.items():
        label = definition.partition("[")[0] + "[Control]"
        estimate = fit.estimates[label]
        assert (estimate.map, estimate.map_sd, estimate.lower, estimate.upper) == (value, 0, value, value)
        assert (estimate.p_positive, estimate.p_above_one, estimate.ess) == (None, None, None)
        assert method == "map" or (estimate.mean, estimate.sd, *np.unique(fit.draws[label])) == (value, 0, value)
        (line,) = (line for line in str(fit).splitlines() if label in line)
        assert line.split()[:3] == [label, "=", str(value)] and " to " not in line and "P(" not in line
    assert fit.status != "fail" and "[Control]" not in fit.checks["gaussian"].message
    assert "< 0.001" not in result_html(fit)
    assert_is_share(fit.estimates["d[A]"].p_positive, DIFFERENCE.sf(0), fit.estimates["d[A]"])


def test_settling_leaves_what_it_is_given_as_it_was():
    posterior = posterior_of(MEANS + "\n".join(CONTRASTS), **DATA)
    n = posterior.readout.names.index("percent[Control]")
    raw = infer_model(posterior, Settings())
    done = settled(raw)
    assert not done.computed.values[..., n].any() and done.at_mode.sd[n] == 0
    assert raw.computed.values[..., n].any() and not raw.constant_at_mode


@pytest.mark.parametrize("method", ["auto", "map"])
def test_calibration_does_not_take_rounding_for_a_miss(method):
    bound = posterior_of(MEANS + "\n".join(CONTRASTS), **DATA).bound
    trial = run_trial(bound, {"percent[Control]": 1.4e-14, "percent[A]": 500}, method, seed=1)
    control, treated = trial.placings["percent[Control]"], trial.placings["percent[A]"]
    assert (control.is_in_50, control.width, treated.is_in_95) == (True, 0, False)


def test_a_contrast_that_is_tiny_or_mostly_zero_is_no_constant():
    definitions = 'tiny = 1e-30 * (m["A"] - m["Control"])\nloss = 1e-30 * max(m["Control"] - m["A"], 0)'
    tiny, loss = (chalkfit.fit(MEANS + definitions, DATA).estimates[name] for name in ("tiny", "loss"))
    assert_is_share(tiny.p_positive, DIFFERENCE.sf(0), tiny)
    assert_is_share(loss.p_positive, DIFFERENCE.cdf(0), loss)


def test_a_stored_probability_is_shown_only_if_the_quantity_varies():
    assert wording.chance(Estimate(sd=0, lower=0, upper=0, p_positive=0)) == ""
    assert wording.chance(Estimate(sd=0.1, lower=0, upper=0, p_positive=0.01)) == "P(> 0) = 0.010"
