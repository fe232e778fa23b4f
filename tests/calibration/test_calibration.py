import json

import numpy as np
import pytest
from scipy import stats

import chalkfit
from chalkfit import progress
from chalkfit.binding import bind
from chalkfit.calibration.trial import LOG_LIKELIHOOD, Placing, Trial, run_trial
from chalkfit.calibration.verdict import FALSE_ALARM, RANKED_DRAWS, summarise_trials
from chalkfit.tables import read_table

MEAN = "data y\nmu ~ Normal(0, 1)\ny ~ Normal(mu, 2)\n"


def summarise(rng, count, quantities=1, shift=0.0, scale=1.0):
    """Of made-up fits whose true values are Normal(shift, scale), in units of their posterior."""
    ranks = rng.binomial(RANKED_DRAWS, stats.norm.cdf(rng.normal(shift, scale, (count, quantities))))
    trials = [Trial({f"a[{n}]": Placing(rank, True, True, 1) for n, rank in enumerate(row)}) for row in ranks]
    return summarise_trials(trials, list(trials[0].placings), {}, method="auto", seed=0, source=None, notes=())


@pytest.mark.parametrize(
    ("wrong", "fault"),
    [
        ({"scale": 1.5}, "intervals too narrow"),
        ({"scale": 0.6}, "intervals too wide"),
        ({"shift": 0.5}, "estimates too low"),
        ({"shift": -6}, "estimates too high"),
    ],
)
def test_each_kind_of_error_is_found_and_named(wrong, fault):
    found = summarise(np.random.default_rng(0), 200, **wrong)
    assert (found.status, found.quantities["a[0]"].fault) == ("fail", fault)


def test_many_quantities_raise_no_more_false_alarms():
    rng, runs = np.random.default_rng(0), 12
    alarms = sum(summarise(rng, 20, quantities=30).status == "fail" for _ in range(runs))
    assert alarms <= stats.binom.isf(0.001, runs, FALSE_ALARM)  # Uncorrected, about four would fail.


def test_a_trial_places_the_truth_in_the_exact_posterior():
    bound = bind(chalkfit.read_model(MEAN), read_table({"y": [1.0, 2.0, 4.0, 1.0]}))
    posterior = stats.norm(1, 0.5**0.5)
    for share, inside in [(0.02, (False, False)), (0.24, (False, True)), (0.74, (True, True))]:
        placing = run_trial(bound, {"mu": posterior.ppf(share)}, "auto", 1).placings["mu"]
        low, high = stats.binom.interval(0.9999, RANKED_DRAWS, share)
        assert low <= placing.rank <= high and (placing.is_in_50, placing.is_in_95) == inside
        assert placing.width == pytest.approx(posterior.ppf(0.75) - posterior.ppf(0.25))


def test_a_right_model_passes_with_the_coverage_and_shrinkage_of_theory():
    found = chalkfit.calibrate(MEAN, count=12, simulations=60)
    mu = found.quantities["mu"]
    assert (found.status, list(found.quantities), found.failures) == ("ok", ["mu", LOG_LIKELIHOOD], {})
    for coverage, mass in [(mu.coverage_50, 0.5), (mu.coverage_95, 0.95)]:
        assert stats.binomtest(round(coverage * 60), 60, mass).pvalue > 0.001
    # The prior's width comes from 4,000 draws, so its square has an error of 3.7%.
    assert 1 - mu.shrinkage == pytest.approx(1 / (1 + 12 / 4), rel=4 * 0.037)


def test_data_from_another_model_fail_and_the_plots_are_written(tmp_path, command, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fitted.model").write_text(MEAN.replace("data y", "data x, y").replace("mu, 2", "mu, 0.2 * x"))
    (tmp_path / "true.model").write_text(MEAN)
    (tmp_path / "rows.csv").write_text("x\n" + "1\n" * 8)
    options = ["--simulate-from", "true.model", "--simulations", 24, "--out", "out"]
    done = command("calibrate", "fitted.model", "rows.csv", *options)
    saved = json.loads((tmp_path / "out/results.json").read_text(encoding="utf-8"))
    assert done.exit_code == 1 and done.stdout.startswith("Not calibrated")
    assert (saved["quantities"]["mu"]["fault"], saved["simulated_from"]) == ("intervals too narrow", "true.model")
    assert all((tmp_path / f"out/figures/{name}.png").stat().st_size for name in ("ranks", "ranks-ecdf"))


def test_failed_fits_are_counted_and_saved(tmp_path, inline, monkeypatch):
    monkeypatch.setattr("chalkfit.figures.rendering.render", lambda figure, formats: {})
    source = MEAN.replace("mu, 2", "mu, 0.01")  # Half of its data sets are negative.
    fitted = "data y\nmu ~ Normal(0, 1)\ny ~ LogNormal(mu, 1)\n"
    found = chalkfit.calibrate(
        fitted, count=2, simulate_from=source, simulations=30, method="map", out=tmp_path, executor=inline
    )
    assert found.checks["fits"].status == "fail"
    assert len(found.failures) + len(found.quantities["mu"].ranks) == 30
    assert found.to_dict()["failed_share"] == len(found.failures) / 30
    with pytest.raises(chalkfit.DataError, match="cannot give"):
        chalkfit.fit(fitted, tmp_path / f"failed/simulation-{min(found.failures)}.csv")


def test_it_resumes_and_gives_the_same_on_any_workers(tmp_path, inline, monkeypatch):
    monkeypatch.setattr("chalkfit.figures.rendering.render", lambda figure, formats: {})
    options = {"count": 5, "simulations": 20, "method": "map"}

    def interrupt(activity, done):
        if done == 0.75:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), progress.listening(interrupt):
        chalkfit.calibrate(MEAN, out=tmp_path, **options)
    resumed = chalkfit.calibrate(MEAN, out=tmp_path, executor=inline, **options)
    assert inline.count == 5
    assert resumed.to_dict() == chalkfit.calibrate(MEAN, **options).to_dict()


def test_a_design_that_teaches_nothing_is_warned_of(inline):
    found = chalkfit.calibrate(MEAN.replace("mu, 2", "mu, 50"), count=2, simulations=20, method="map", executor=inline)
    assert found.checks["shrinkage"].status == "warn" and "say little about mu" in " ".join(repr(found).split())


@pytest.mark.parametrize(
    ("model", "options", "complaint"),
    [
        (MEAN.replace("Normal(0, 1)", "Flat()"), {}, "improper prior"),
        (MEAN, {"simulations": 5}, "20 to 10,000"),
        (MEAN, {"count": None}, "how many rows"),
        (MEAN, {"data": {"y": [1.0]}}, "one or the other"),
        (MEAN, {"simulate_from": MEAN.replace("mu", "centre")}, "share no name"),
        (MEAN, {"simulate_from": MEAN.replace("y", "z")}, 'does not simulate the column "y"'),
        (MEAN.replace("Normal(0, 1)", "Cauchy(0, 1)"), {"method": "exact"}, "no closed form"),
    ],
)
def test_wrong_input_is_reported_before_any_work(model, options, complaint, inline):
    with pytest.raises(chalkfit.ChalkfitError, match=complaint):
        chalkfit.calibrate(model, **{"count": 5, **options}, executor=inline)
    assert inline.count == 0
