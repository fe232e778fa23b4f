"""Models with a parameter for each row, against closed forms and plain sums over a fine grid."""

import numpy as np
import pytest
from scipy import optimize, special, stats
from support import ERRORS, posterior_of

import chalkfit
from chalkfit import figures
from chalkfit.errors import FitError, ModelError, OptionError
from chalkfit.inference.mode.climbing import climb
from chalkfit.posterior.integrated.posterior import IntegratedPosterior, hidden_part

MEASURED = "data x, dx, y, dy\nx ~ Normal(true_x[row], dx)\n"
LINE = MEASURED + "slope ~ Normal(0, 5)\ntrue_x[row] ~ Normal(5, 2)\ny ~ Normal(slope * true_x[row], dy)\n"
PEAK = MEASURED + (
    "width ~ Uniform(0.3, 2)\ntrue_x[row] ~ Uniform(0, 10)\n"
    "y ~ Normal(10 * exp(-((true_x[row] - 5) / width)^2 / 2), dy)"
)
COUNTS = "data t, n\na ~ Normal(0, 3)\nrate[row] ~ LogNormal(a * t, 0.6)\nn ~ Poisson(rate[row])"
TRUE_X = np.linspace(0, 10, 2001)[:, None]


def measured(true_x, true_y, dx=0.7, dy=0.3):
    rng, rows = np.random.default_rng(1), len(true_x)
    dx, dy = dx * rng.uniform(0.7, 1.3, rows), dy * rng.uniform(0.7, 1.3, rows)
    return {"x": rng.normal(true_x, dx), "dx": dx, "y": rng.normal(true_y, dy), "dy": dy}


def on_a_line(rows):
    true_x = np.random.default_rng(2).normal(5, 2, rows)
    return measured(true_x, 1.5 * true_x)


def peak(true_x, width):
    return 10 * np.exp(-(((true_x - 5) / width) ** 2) / 2)


def line_log_posterior(slope, data):
    """Given x, the true x is Normal, and so is y."""
    variance = 1 / (1 / 4 + 1 / data["dx"] ** 2)
    centre = variance * (5 / 4 + data["x"] / data["dx"] ** 2)
    of_x = stats.norm.logpdf(data["x"], 5, np.hypot(2, data["dx"]))
    of_y = stats.norm.logpdf(data["y"], slope * centre, np.sqrt(data["dy"] ** 2 + slope**2 * variance))
    return stats.norm.logpdf(slope, 0, 5) + (of_x + of_y).sum()


def assert_moments(estimate, places, log_weights, draws=None):
    weights = special.softmax(log_weights)
    mean = weights @ places
    sd = np.sqrt(weights @ (places - mean) ** 2)
    error = ERRORS * sd / np.sqrt(draws or estimate.ess)
    assert (estimate.mean, estimate.sd) == pytest.approx((mean, sd), abs=error)


def integrated_log_likelihood(text, value, **columns):
    posterior = IntegratedPosterior(hidden_part(posterior_of(text, **columns).bound))
    return posterior.log_likelihood(posterior.readout.free(np.array([[value]])))[0]


@pytest.fixture(scope="module")
def line():
    return chalkfit.fit(LINE, on_a_line(60))


def test_a_line_has_the_posterior_the_mode_and_the_evidence_of_its_closed_form(line):
    data, slopes = on_a_line(60), np.linspace(1.3, 1.7, 401)
    heights = np.array([line_log_posterior(slope, data) for slope in slopes])
    assert line.status == "ok"
    assert_moments(line.estimates["slope"], slopes, heights)
    top = optimize.minimize_scalar(lambda slope: -line_log_posterior(slope, data), (1.4, 1.6)).x
    assert line.estimates["slope"].map == pytest.approx(top, abs=1e-5)
    evidence = special.logsumexp(heights) + np.log(slopes[1] - slopes[0])
    assert line.log_evidence == pytest.approx(evidence, abs=ERRORS * line.log_evidence_error + 1e-3)


def test_a_climb_from_afar_reaches_the_mode(line):
    posterior = IntegratedPosterior(hidden_part(line.bound))
    ends = climb(posterior, np.array([[0.2], [9.0]]), iterations=50)
    assert ends.points[:, 0] == pytest.approx(line.estimates["slope"].map, abs=1e-4)


def test_nuts_samples_a_line_with_its_hidden_values_integrated_out(line):
    posterior = IntegratedPosterior(hidden_part(line.bound))
    heights = [posterior.nuts().log_density_and_gradient(np.array([slope]))[0] for slope in (1.2, 1.6)]
    expected = [line_log_posterior(slope, on_a_line(60)) for slope in (1.2, 1.6)]
    assert np.diff(heights) == pytest.approx(np.diff(expected))


def test_a_shift_that_a_day_shares_is_put_down_to_y():
    data, days = on_a_line(60), np.repeat(np.arange(10), 6)
    shifts = np.random.default_rng(3).normal(0, 2, 10)
    found = chalkfit.fit(LINE, {**data, "y": data["y"] + shifts[days], "day": days}).checks["independence"]
    assert found.lines[-1] == "y ~ Normal(slope * true_x[row] + day_shift[day], dy)"
    # The prior that it offers reaches well beyond the true spread, though the true x take up most of each shift.
    assert float(found.lines[1].removeprefix("day_sd ~ HalfNormal(0 to ")[:-1]) > 2 * shifts.std()


def test_hidden_rates_that_rise_with_a_setting_are_no_dependence():
    rng, t = np.random.default_rng(1), np.repeat([0, 1, 2, 3], 50)
    fit = chalkfit.fit(COUNTS, {"t": t, "n": rng.poisson(rng.lognormal(0.8 * t, 0.6))})
    assert fit.checks["independence"].status == "ok"


def test_a_peak_whose_true_x_has_two_modes():
    true_x = np.linspace(2, 8, 30)
    data, widths = measured(true_x, peak(true_x, 0.8)), np.linspace(0.3, 2, 70)
    fit = chalkfit.fit(PEAK, data)

    of_x = stats.norm.logpdf(data["x"], TRUE_X, data["dx"])
    joint = np.array([of_x - ((data["y"] - peak(TRUE_X, width)) / data["dy"]) ** 2 / 2 for width in widths])
    by_row = special.logsumexp(joint, axis=1)
    assert_moments(fit.estimates["width"], widths, by_row.sum(axis=1))
    given_width = np.exp(joint - by_row[:, None])
    left = special.softmax(by_row.sum(axis=1)) @ given_width[:, TRUE_X[:, 0] < 5].sum(axis=1)
    assert ((left > 0.1) & (left < 0.9)).any()
    found = [(fit.draws[f"true_x[{row + 1}]"] < 5).mean() for row in range(30)]
    assert found == pytest.approx(left, abs=ERRORS * 0.5 / np.sqrt(fit.estimates["width"].ess))


def test_rows_with_missing_and_censored_cells_keep_what_they_have():
    true_x = np.linspace(3, 7, 9)
    data = measured(true_x, peak(true_x, 0.8))
    data["x"][2] = data["y"][4] = data["dx"][6] = np.nan
    of_x = np.nan_to_num(stats.norm.logpdf(data["x"], TRUE_X, data["dx"]))
    curve = peak(TRUE_X, 0.9)
    of_y = np.where(
        data["y"] <= 1, stats.norm.logcdf(1, curve, data["dy"]), stats.norm.logpdf(data["y"], curve, data["dy"])
    )
    rows = np.trapezoid(np.exp(of_x + np.nan_to_num(of_y)) / 10, TRUE_X, axis=0)
    found = integrated_log_likelihood(PEAK + " censored left if y <= 1", 0.9, **data)
    assert found == pytest.approx(np.log(rows).sum(), abs=1e-3)


def test_a_gamma_rate_behind_counts_is_a_negative_binomial():
    counts = np.array([0, 1, 4, 30, 2000])
    text = "data n\nk ~ LogNormal(0, 2)\nrate[row] ~ Gamma(k, 0.1)\nn ~ Poisson(rate[row])"
    for shape in (0.3, 3.0, 300.0):
        exact = stats.nbinom.logpmf(counts, shape, 0.1 / 1.1).sum()
        assert integrated_log_likelihood(text, shape, n=counts) == pytest.approx(exact, abs=1e-3)


def test_the_gradient_is_that_of_the_density():
    true_x = np.linspace(2, 8, 20)
    posterior = IntegratedPosterior(hidden_part(posterior_of(PEAK, **measured(true_x, peak(true_x, 0.8))).bound))
    below, above = posterior.log_density(np.array([[-0.51], [-0.49]]))
    assert posterior.gradient(np.array([[-0.5]]))[0, 0] == pytest.approx((above - below) / 0.02, rel=2e-3)


@pytest.mark.parametrize("method", ["auto", "map"])
def test_a_wide_prior_for_the_true_x_is_reported_with_its_bias(method):
    model = LINE.replace("Normal(5, 2)", "Normal(0, 100)").replace("(slope *", "(a + slope *") + "a ~ Normal(0, 10)"
    fit = chalkfit.fit(model, on_a_line(400), method=method)
    slope = fit.estimates["slope"]
    assert slope.map < 1.5 - 3 * slope.map_sd
    assert fit.status == "warn"
    assert fit.checks["row_prior"].figures["bias"]["slope"] < -2


def test_two_slips_that_flatten_a_slope_are_named():
    unused = chalkfit.fit(LINE.replace("slope * true_x[row]", "slope * x"), on_a_line(20), method="map")
    assert "write true_x[row] in place of x" in unused.objections["row_prior"].message
    as_if_set = LINE.replace("x ~ Normal(true_x[row], dx)", "").replace("Normal(5, 2)", "Normal(x, dx)")
    assert "right if x was set" in chalkfit.fit(as_if_set, on_a_line(20), method="map").notes[0]


def test_no_mode_is_given_of_hidden_values_that_stay_in_the_density():
    model = LINE.replace(
        "y ~ Normal(slope * true_x[row], dy)", "u[row] ~ Normal(slope * true_x[row], 1)\ny ~ Normal(u[row], dy)"
    )
    with pytest.raises(FitError, match="Leave out --method map"):
        chalkfit.fit(model, on_a_line(10), method="map")


def test_too_many_rows_are_called_rows():
    with pytest.raises(ModelError, match="true_x for every row"):
        chalkfit.fit(LINE, on_a_line(5001))


def test_hidden_values_are_in_the_draws_and_the_saved_fit_but_not_in_the_table(line, tmp_path):
    loaded = chalkfit.load(line.save(tmp_path / "line.chalkfit"))
    assert "true_x[" not in str(loaded)
    assert "Each row's true_x is in --json" in str(loaded)
    assert loaded.to_dict()["estimates"]["true_x[60]"]["sd"] > 0
    assert np.array_equal(loaded.draws["true_x[7]"], line.draws["true_x[7]"])


def test_arviz_has_the_hidden_values_along_the_rows(line):
    pytest.importorskip("arviz")
    true_x = line.to_arviz().posterior["true_x"]
    assert np.array_equal(true_x.sel(row="7"), line.draws["true_x[7]"])


def test_a_file_may_have_a_column_called_row():
    data = on_a_line(12) | {"row": ["A", "B"] * 6}
    assert chalkfit.fit(LINE, data, where='row == "A"', method="map").rows.used == 6
    assert chalkfit.fit(LINE, on_a_line(12), where="row <= 5", method="map").rows.used == 5
    declared = chalkfit.fit(LINE.replace("data x", "data row, x"), data, method="map")
    assert "true_x[B]" in str(declared)


def test_predictions_take_the_true_x_under_either_name(line):
    by_measured, by_true = (chalkfit.predict(line, at={name: [4]}) for name in ("x", "true_x"))
    assert by_measured.to_dict() == by_true.to_dict()
    assert list(by_true.responses) == ["y"]
    assert by_true.responses["y"].expected.median == pytest.approx(4 * np.median(line.draws["slope"]))
    assert "true value" in by_true.notes[0]


@pytest.mark.parametrize("centre", ["m * t", "d[row]", "d[row] + w\nw ~ Drift(0.01, 3) along t"])
def test_a_derived_value_for_each_row_leaves_predictions_as_they_are(centre):
    formula, *curve = centre.split("\n")
    lines = ["data t, y", "m ~ Normal(0, 5)", "d[row] = m * t", f"y ~ Normal({formula}, 0.01)", *curve]
    fit = chalkfit.fit("\n".join(lines), {"t": np.arange(12.0), "y": 2 * np.arange(12.0)})
    assert figures.fit(fit).axes[0].get_ylabel() == "y"
    assert chalkfit.predict(fit, at="t=3").responses["y"].expected.median == pytest.approx(6, abs=0.01)


def test_a_new_count_draws_its_own_rate():
    rng, t = np.random.default_rng(1), np.linspace(0, 2, 30)
    fit = chalkfit.fit(COUNTS, {"t": t, "n": rng.poisson(rng.lognormal(2 * t, 0.6))})
    found, a = chalkfit.predict(fit, at="t=2").responses["n"], fit.draws["a"].ravel()
    assert found.expected.median == pytest.approx(np.median(np.exp(2 * a + 0.18)))
    counts = rng.poisson(rng.lognormal(2 * np.tile(a, 50), 0.6))
    assert (counts <= found.measurement.upper).mean() == pytest.approx(0.975, abs=0.005)
    with pytest.raises(OptionError, match="its own rate"):
        chalkfit.predict(fit, measured=3)


def test_the_figure_shows_y_against_x_with_both_error_bars(line):
    data, main = on_a_line(60), figures.fit(line).axes[0]
    assert main.get_ylabel() == "y"
    bars = [np.array(drawn.get_segments()) for drawn in main.collections if hasattr(drawn, "get_segments")]
    half_lengths = np.array([np.ptp(segments, axis=1).sum(axis=1) / 2 for segments in bars])
    assert half_lengths == pytest.approx(np.array([data["dx"], data["dy"]]))
