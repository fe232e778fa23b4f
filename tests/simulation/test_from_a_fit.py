"""`simulate` and `calibrate`, with the true values from a fit's posterior."""

import numpy as np
import pytest
from scipy import stats

import chalkfit

DAYS = "data day, y\nmu ~ Normal(0, 50)\nm[day] ~ Normal(mu, 2)\ny ~ Normal(m[day], 0.1)"
DATA = {"day": [1, 1, 2, 2, 3, 3], "y": [10.1, 9.9, 14, 14.1, 12, 11.9]}
LEAST_P = 1e-4


@pytest.fixture
def saved(tmp_path):
    chalkfit.fit(DAYS, DATA).save(tmp_path / "pilot.chalkfit")
    return tmp_path / "pilot.chalkfit"


def test_true_values_follow_the_posterior_and_a_new_day_its_hierarchy(saved):
    fit = chalkfit.load(saved)
    truths = [chalkfit.simulate(fit, at="day=2,4", seed=seed).truth for seed in range(150)]
    mu, old, new = (np.array([truth[name] for truth in truths]) for name in ("mu", "m[2]", "m[4]"))
    assert stats.kstest(mu, stats.norm(12, 2 / np.sqrt(3)).cdf).pvalue > LEAST_P
    assert stats.kstest(old, stats.norm(14.05, 0.1 / np.sqrt(2)).cdf).pvalue > LEAST_P
    assert stats.kstest(new - mu, stats.norm(0, 2).cdf).pvalue > LEAST_P


def test_the_command_repeats_the_rows_of_a_saved_fit(saved, command):
    done = command("simulate", saved)
    assert "from a fit of" in done.stdout
    rows = np.loadtxt(done.stdout.partition("day,y\n")[2].splitlines(), delimiter=",")
    assert rows[:, 0].tolist() == DATA["day"]
    assert rows[:, 1] == pytest.approx(DATA["y"], abs=0.7)


def test_a_value_that_is_set_moves_the_levels_below_it(saved):
    assert chalkfit.simulate(saved, set="mu=500")["y"] == pytest.approx(500, abs=10)


def test_a_fit_is_calibrated_with_its_own_rows_added(inline):
    # Fitted alone, data from so narrow a posterior would give intervals that are far too wide.
    model = "data y\nmu ~ Normal(0, 50)\ny ~ Normal(mu, 1)"
    fit = chalkfit.fit(model, chalkfit.simulate(model, count=40))
    pooled = chalkfit.calibrate(fit, count=2, simulations=100, executor=inline)
    assert pooled.quantities["mu"].p_value > LEAST_P
    assert "added each to the fit's own rows" in str(pooled)


def test_a_fit_can_make_the_data_for_another_model(saved, inline):
    hopeful = "data y\nmu ~ Normal(0, 50)\ny ~ Normal(mu, 0.1)"
    found = chalkfit.calibrate(hopeful, simulate_from=saved, at="day=7,8,9", simulations=40, executor=inline)
    assert found.quantities["mu"].fault == "intervals too narrow"
