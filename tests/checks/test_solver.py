"""Whole fits of equations: against quadrature of their closed forms, and where solving fails."""

import numpy as np
import pytest
from scipy import integrate, stats
from support import ERRORS, posterior_of

import chalkfit
from chalkfit import ModelError
from chalkfit.binding.changing import changing_columns
from chalkfit.inference.mode.search import find_peaks

TIMES = np.linspace(0, 5, 12)
# X = 1 / (1 - k t), which blows up.
GROWTH = "data t, y\ndX/dt = k * X^2\nX(0) = 1\n"
NOISE = np.random.default_rng(3).standard_normal(len(TIMES))


def growth(k):
    return 1 / (1 - k * TIMES)


def test_the_posterior_and_the_evidence_are_those_of_the_closed_form():
    y = growth(0.1) + 0.1 * NOISE
    fit = chalkfit.fit(GROWTH + "k ~ Normal(0, 0.2)\ny ~ Normal(X, 0.1)\nend = X(5)", {"t": TIMES, "y": y})

    def moment(power):
        def weighted(k):
            return k**power * stats.norm.pdf(k, 0, 0.2) * stats.norm.pdf(y, growth(k), 0.1).prod()

        return integrate.quad(weighted, 0.05, 0.15)[0]

    mean = moment(1) / moment(0)
    sd, found = np.sqrt(moment(2) / moment(0) - mean**2), fit.estimates["k"]
    # A sixth of the prior blows up, but not where the data are.
    assert fit.checks["solver"].status == "ok"
    assert found.mean == pytest.approx(mean, abs=ERRORS * sd / np.sqrt(found.ess))
    assert fit.log_evidence == pytest.approx(np.log(moment(0)), abs=ERRORS * fit.log_evidence_error + 0.03)
    np.testing.assert_allclose(fit.draws["end"], 1 / (1 - 5 * fit.draws["k"]), atol=0.03 * fit.estimates["end"].sd)


def test_precise_data_tighten_the_tolerance_and_a_saved_fit_keeps_it(tmp_path):
    y = growth(0.15) + 1e-8 * NOISE
    fit = chalkfit.fit(GROWTH + "k ~ Normal(0.1, 0.05)\ny ~ Normal(X, 1e-8)", {"t": TIMES, "y": y}, method="map")
    slopes = TIMES * growth(0.15) ** 2
    sd = 1e-8 / np.linalg.norm(slopes)
    assert fit.status == "ok"
    assert fit.estimates["k"].map == pytest.approx(0.15 + 1e-8 * slopes @ NOISE / (slopes @ slopes), abs=0.03 * sd)
    assert fit.estimates["k"].map_sd == pytest.approx(sd, rel=0.01)
    fit.save(tmp_path / "fit.chalkfit")
    assert chalkfit.load(tmp_path / "fit.chalkfit").bound.precision == fit.bound.precision
    assert fit.bound.precision.tolerance < 1e-9


def test_a_pulse_at_an_unknown_time_is_found_by_the_check():
    text = """
    data t, y
    a ~ Normal(0, 10)
    dphase/dt = 1
    dX/dt = a * exp(-((phase - 2.03) / 0.0005)^2) / (0.0005 * sqrt(pi))
    phase(0) = 0
    X(0) = 1
    y ~ Normal(X, 0.1)
    """
    after = TIMES > 2.03
    y = 1 + 3 * after + 0.1 * NOISE
    found = chalkfit.fit(text, {"t": TIMES, "y": y}, method="map").estimates["a"]
    assert found.map == pytest.approx(y[after].mean() - 1, abs=0.03 * 0.1 / np.sqrt(after.sum()))


def test_a_rate_without_an_integral_from_zero_fails():
    text = "data t, y\nk ~ LogNormal(0, 3)\ndX/dt = k / t\nX(0) = 0\ny ~ Normal(X, 0.1)"
    fit = chalkfit.fit(text, {"t": TIMES[1:], "y": 5 + 0.1 * NOISE[1:]}, method="map")
    assert fit.checks["solver"].status == "fail"


def test_the_solvers_error_makes_no_count_impossible():
    text = """
    data t, cases
    beta ~ LogNormal(0, 1)
    S + I -> 2 I + C : beta / 1e5
    I -> 0 : 0.25
    S(0) = 1e5
    I(0) = 10
    cases ~ Poisson(rate)
    """
    weeks, points = {"t": 7.0 * np.arange(1, 60), "cases": np.zeros(59)}, np.linspace(-1, 1, 50)[:, None]
    assert np.isfinite(posterior_of(text + "rate = C - C(t - 7)", **weeks).log_density(points)).all()
    assert not np.isfinite(posterior_of(text + "rate = C(t - 7) - C", **weeks).log_density(points)).any()


def test_nor_does_rounding_in_a_long_tail_of_zeros_look_like_information():
    text = (
        "data t, y\nN ~ LogNormal(8, 1)\nk ~ LogNormal(-2, 1)\ndC/dt = k * (N - C)\nC(0) = 0\ny ~ Poisson(C - C(t - 7))"
    )
    weeks = 7.0 * np.arange(58)
    counts = np.random.default_rng(0).poisson(-5000 * np.diff(np.exp(-0.15 * weeks)))
    assert chalkfit.fit(text, {"t": weeks[1:], "y": counts}).status == "ok"


def test_a_blow_up_where_the_posterior_has_mass_fails():
    y = np.arctan(growth(0.199)) + 0.1 * NOISE
    check = chalkfit.fit(GROWTH + "k ~ Normal(0.2, 0.1)\ny ~ Normal(atan(X), 0.1)", {"t": TIMES, "y": y}).checks[
        "solver"
    ]
    assert check.status == "fail"
    assert "X blows up at t = 5 with k = 0.2" in check.message


def test_a_blow_up_everywhere_is_an_error_at_the_rate():
    with pytest.raises(ModelError, match=r"line 2: X blows up at t = 0\.\d+ with k = "):
        chalkfit.fit(GROWTH + "k ~ Uniform(2, 3)\ny ~ Normal(X, 1)", {"t": TIMES, "y": TIMES})


def test_a_state_that_is_caught_at_a_threshold_is_named():
    text = "data t, y\nk ~ Uniform(2, 3)\ndS/dt = 1 - ifelse(S > 1, k, 0)\nS(0) = 2\ny ~ Normal(S, 1)"
    with pytest.raises(ModelError, match=r"S is caught at a threshold .* steep curve"):
        chalkfit.fit(text, {"t": TIMES, "y": TIMES})


def test_a_solution_that_costs_too_much_ends():
    text = "data t, y\nw ~ Uniform(1e6, 2e6)\ndX/dt = cos(w * t) - X\nX(0) = 0\ny ~ Normal(X, 1)"
    posterior = posterior_of(text, t=TIMES, y=NOISE)
    assert "X has taken too many steps to follow by t = " in str(posterior.guide.why_zero(np.zeros(1)))
    assert posterior.log_density(np.zeros((1, 1))) == [-np.inf]


def test_the_search_finds_an_oscillation_without_starts():
    def rates(_, z):
        return [(0.55 - 0.028 * z[1]) * z[0], (0.024 * z[0] - 0.8) * z[1]]

    times = np.arange(41.0)
    hare, lynx = integrate.solve_ivp(rates, (0, 40), [34, 6], t_eval=times, rtol=1e-10, atol=1e-12).y
    priors = "".join(
        f"{name} ~ LogNormal({low} to {100 * low})\n" for name, low in zip("abcd", (0.05, 0.001) * 2, strict=True)
    )
    text = f"""data t, hare, lynx\n{priors}
    dH/dt = (a - b * L) * H
    dL/dt = (d * H - c) * L
    H(0) = 34
    L(0) = 6
    hare ~ LogNormal(log(H), 0.05)
    lynx ~ LogNormal(log(L), 0.05)
    """
    posterior = posterior_of(text, t=times, hare=hare, lynx=lynx)
    peak = find_peaks(posterior).best
    assert np.abs(peak.centre - np.log([0.55, 0.028, 0.8, 0.024])).max() < 0.1 * peak.sd.min()


MEAN = "data y\nm ~ Flat()\ny ~ Normal(m, 1)\n"


@pytest.mark.parametrize(("mean", "status"), [(1.0, "warn"), (3.0, "ok")])
def test_a_derived_root_is_missing_in_the_share_of_draws_without_a_crossing(mean, status):
    fit = chalkfit.fit(MEAN + "solve r in 0 to 100: r^3 = m", {"y": [mean]}, method="mcmc")
    check, share = fit.checks["solver"], stats.norm.cdf(-mean)
    assert check.status == status
    assert check.figures["missing"]["r"] == pytest.approx(share, abs=ERRORS * np.sqrt(share / fit.estimates["m"].ess))
    assert (fit.estimates["r"].median is None) == (status == "warn")
    assert any("% of the draws" in note for note in fit.notes)


def test_a_range_that_cuts_the_posterior_warns():
    text = "data y\nm ~ Normal(0, 5)\nsolve r in 0 to 2: r = m\ny ~ Normal(r, 0.3)"
    check = chalkfit.fit(text, {"y": [1.9]}).checks["solver"]
    assert check.status == "warn"
    assert "do not cross for r from 0 to 2" in check.message


@pytest.mark.parametrize(
    "equation",
    ["-9 to 9: r^3 - 20 * r = m", "-1e6 to 2e6: r^3 - 20 * r = m", "0 to 1e9: (r - 300)^3 - 20 * (r - 300) = m"],
)
def test_three_roots_fail(equation):
    check = chalkfit.fit(f"{MEAN}solve r in {equation}", {"y": [0.5]}).checks["solver"]
    assert check.status == "fail"
    assert "several roots" in check.message


HEATED = "data t, y, heat\nk ~ Normal(0, 1)\ndX/dt = k * heat * X^2\nX(0) = 1\ny ~ Normal(X, 1)"


def test_a_column_that_changes_with_time_warns():
    check = chalkfit.fit(HEATED, {"t": TIMES, "y": growth(0.1), "heat": 1 + TIMES / 9}, method="map").checks["solver"]
    assert check.status == "warn"
    assert "its own heat had held from the start" in check.message


TWICE, SHUFFLED = np.tile(TIMES, 2), np.random.default_rng(0).permutation(TIMES)
LAYOUTS = {
    "a switch": (TIMES, TIMES > 2, True),
    "on and off again": (TIMES, (TIMES > 1) & (TIMES < 4), True),
    "a ramp, shuffled": (SHUFFLED, SHUFFLED, True),
    "replicates": (np.repeat(TIMES, 3), np.repeat(TIMES, 3), True),
    "two ramps": (TWICE, TWICE + np.repeat([0, 9], 12), True),
    "two conditions": (TWICE, np.repeat([1, 2], 12), False),
    "two conditions, by time": (np.sort(TWICE), np.tile([1, 2], 12), False),
    "a ramp and a control": (TWICE, np.r_[TIMES, np.ones(12)], True),
    "readings in several wells": (np.repeat(TIMES, 3), np.repeat(TIMES, 3) + 0.02 * np.tile(NOISE, 3), True),
    "a quick and a slow one, by time": (np.r_[0, TIMES, 6 + TIMES], np.r_[2, np.repeat([3, 2], 12)], False),
    "many conditions, by time": (np.repeat(TIMES, 20), np.tile(np.arange(20), 12), False),
    "an animal a row": (TIMES, NOISE, False),
    "animals that grow": (np.repeat(TIMES[:4], 3), np.repeat(TIMES[:4], 3) + NOISE, False),
}


@pytest.mark.parametrize(("times", "heat", "changes"), LAYOUTS.values(), ids=LAYOUTS)
def test_a_change_within_a_run_is_told_from_conditions(times, heat, changes):
    assert seems_to_change(HEATED, t=times, heat=1.0 * heat) == changes


def seems_to_change(text, **columns):
    bound = posterior_of(text, y=columns["t"], **columns).bound
    return bool(changing_columns(bound.layout.columns, *bound.model.mechanisms, bound.layout.rows))


def test_runs_are_told_apart_by_a_column_that_the_model_leaves_out():
    times, run = np.repeat(TIMES, 3), np.tile([1, 2, 3], 12)
    assert seems_to_change(HEATED, t=times, heat=times * run, run=run)


def test_a_start_for_each_value_says_that_it_was_a_run():
    one_after_another = {"t": TIMES, "heat": 1.0 + (TIMES > 2)}
    assert seems_to_change(HEATED, **one_after_another)
    assert not seems_to_change(HEATED.replace("X(0) = 1", "first[heat] = 1\nX(0) = first[heat]"), **one_after_another)


@pytest.mark.parametrize(("shift", "says"), [(2000, "write: X(2000) = ..."), (-1, "on the 3 rows before that")])
def test_a_start_that_is_not_with_the_data_gets_a_note(shift, says):
    text = "data t, y\nk ~ Normal(0, 1)\ndX/dt = k\nX(0) = 1\ny ~ Normal(X, 1)"
    fit = chalkfit.fit(text, {"t": TIMES + shift, "y": 1 + NOISE}, method="map")
    assert any(says in note for note in fit.notes)
