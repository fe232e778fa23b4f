"""`fitted.csv` and `Fit.fitted_frame`. All data are simulated or made up."""

import csv
import io

import numpy as np
import pytest
from scipy import stats
from support import ERRORS

import chalkfit
from chalkfit import figures
from chalkfit.prediction import own_rows
from chalkfit.report import of_fit
from chalkfit.storage import fit_bytes, read_fit

LINE = "data x, y\na ~ Flat()\nb ~ Flat()\ny ~ Normal(a + b * x, 0.5)"
Z = stats.norm.ppf(0.975)
# Of the end of a 95% band from 1,000 draws, in standard deviations.
END_ERROR = np.sqrt(0.025 * 0.975 / 1000) / stats.norm.pdf(Z)


def fitted(model, data, **options):
    return chalkfit.fit(model, data, **{"method": "map"} | options).fitted_frame()


def assert_band(frame, kind, centre, sd):
    for end, sign in (("lower", -1), ("upper", 1)):
        assert np.abs((frame[f"{kind}_{end}"] - centre) / sd - sign * Z).max() < ERRORS * END_ERROR


@pytest.mark.parametrize("most_simulated", [100, 0], ids=["simulated", "by formula"])
def test_a_line_has_the_bands_of_least_squares(most_simulated, monkeypatch):
    monkeypatch.setattr(own_rows, "_MOST_ROWS_SIMULATED", most_simulated)
    x = np.tile([3.0, 0, 1, 7], 2)
    y = 1 + 2 * x + np.random.default_rng(0).normal(0, 0.5, len(x))
    frame = fitted(LINE, {"x": x, "y": y})
    design = np.vander(x, 2)
    hat = design @ np.linalg.pinv(design)
    np.testing.assert_allclose(frame["fitted"], hat @ y, atol=1e-5)
    np.testing.assert_allclose(frame["residual"], y - hat @ y, atol=1e-5)
    assert_band(frame, "credible", hat @ y, 0.5 * np.sqrt(np.diag(hat)))
    assert_band(frame, "prediction", hat @ y, 0.5 * np.sqrt(1 + np.diag(hat)))


def test_a_lognormal_has_the_line_of_the_figure_and_bands_on_the_log_scale(monkeypatch):
    monkeypatch.setattr(own_rows, "_MOST_ROWS_SIMULATED", 0)
    x = np.linspace(1, 5, 9)
    y = np.exp(0.4 * x + np.random.default_rng(0).normal(0, 0.8, 9))
    fit = chalkfit.fit("data x, y\nb ~ Flat()\ny ~ LogNormal(b * x, 0.8)", {"x": x, "y": y}, method="map")
    frame = fit.fitted_frame()
    lines = [line.get_data() for line in figures.fit(fit).axes[0].lines if line.get_linestyle() == "-"]
    assert any(np.allclose(np.interp(x, *line), frame["fitted"], rtol=2e-3) for line in lines)
    logs = np.log(frame[["prediction_lower", "prediction_upper"]])
    assert_band(logs, "prediction", x * (x @ np.log(y)) / (x @ x), 0.8 * np.sqrt(1 + x**2 / (x @ x)))


def test_a_drift_is_followed_as_a_gaussian_process_would():
    t = np.array([4, 0, 1, 1.5, 6, 3])
    y = np.array([0.3, 1, 1.4, 0.9, -1, 0.2])
    model = "data t, y\nm ~ Flat()\nw ~ Drift(1, 2) along t\ny ~ Normal(m + w, 0.5)"
    frame = fitted(model, {"t": t, "y": y})
    prior = np.exp(-np.abs(t[:, None] - t) / 2) + 1e7  # The constant stands for the flat prior of m.
    smoother = prior @ np.linalg.inv(prior + 0.25 * np.eye(len(t)))
    np.testing.assert_allclose(frame["fitted"], smoother @ y, atol=1e-4)
    assert_band(frame, "credible", smoother @ y, 0.5 * np.sqrt(np.diag(smoother)))
    assert frame["fitted_without_random_curves"].nunique() == 1


def test_limits_have_no_residual_and_dropped_rows_stay_in_place():
    frame = fitted(LINE, {"x": [0, 1, 2, None, 4, 5], "y": ["<1", 3, 5, 7, None, ">10"]})
    assert list(frame["kind"]) == ["below limit", "measured", "measured", "dropped", "dropped", "above limit"]
    assert list(frame["residual"].notna()) == list(frame["measured"].notna()) == [False, True, True] + [False] * 3
    assert list(frame["fitted"].notna()) == [True] * 3 + [False, False, True]
    assert (frame["at_most"][0], frame["at_least"][5], frame["y"][0]) == (1, 10, "<1")


def test_counts_between_two_ends_keep_both():
    frame = fitted("data a, b\nr ~ HalfNormal(9)\na to b ~ Poisson(r)", {"a": [2, 4, 3], "b": [5, 4, None]})
    assert list(frame["kind"]) == ["between limits", "measured", "above limit"]
    np.testing.assert_equal(frame[["at_least", "at_most"]].to_numpy(), [[2, 5], [np.nan] * 2, [3, np.nan]])


def test_counts_out_of_trials_are_shares():
    frame = fitted("data k, n\np ~ Uniform(0, 1)\nk ~ Binomial(n, p)", {"k": [3, 9, 0], "n": [10, 20, 0]})
    assert set(frame["response"]) == {"k / n"}
    np.testing.assert_allclose(frame["residual"], [0.3 - 0.4, 0.45 - 0.4, np.nan], atol=1e-5)


def test_each_response_has_its_rows_and_a_definition_its_own_scale():
    model = "data y, z\nm ~ Flat()\nk ~ Flat()\nlog_z = log(z)\ny ~ Normal(m, 1)\nlog_z ~ Normal(k, 1)"
    frame = fitted(model, {"y": [1, 3], "z": [10, 1000]})
    assert list(frame["response"]) == ["y", "y", "log_z", "log_z"] and list(frame["source_column"]) == list("yyzz")
    np.testing.assert_allclose(frame["residual"], [-1, 1, -np.log(10), np.log(10)], atol=1e-5)


def test_states_are_solved_and_rows_of_doses_are_left_out(monkeypatch):
    monkeypatch.setattr(own_rows, "_MOST_ROWS_SIMULATED", 0)
    model = "data t, amt, y\nk ~ LogNormal(-1, 1)\nC -> 0 : k\nC += amt at t\ny ~ Normal(C, 0.2)"
    fit = chalkfit.fit(model, {"t": [0, 1, 2, 4], "amt": [10] + [None] * 3, "y": [None, 7, 5, 2.4]}, method="map")
    frame = fit.fitted_frame()
    assert list(frame["source_row"]) == [2, 3, 4]
    np.testing.assert_allclose(frame["fitted"], 10 * np.exp(-fit.estimates["k"].map * frame["t"]), rtol=1e-4)
    assert (frame["prediction_lower"] < frame["credible_lower"]).all()


def test_hidden_values_stand_on_their_rows_and_the_curve_is_at_the_measured_x():
    model = "data x, y\nb ~ Normal(0, 9)\nt[row] ~ Normal(3, 3)\nx ~ Normal(t[row], 0.1)\ny ~ Normal(b * t[row], 0.2)"
    x = np.array([1, np.nan, 2, 4, 5])
    fit = chalkfit.fit(model, {"x": x, "y": [2.1, None, 3.9, 8.2, 9.9]})
    frame = fit.fitted_frame()
    np.testing.assert_allclose(frame["fitted"], fit.estimates["b"].map * x)
    np.testing.assert_allclose(frame["t median"], x, atol=0.15)


def cell_of(file, name):
    rows = list(csv.reader(file.read_text(encoding="utf-8").splitlines()))
    return float(rows[int(name[1:]) - 1][ord(name[0]) - ord("A")])


@pytest.mark.parametrize("transpose", [False, True])
def test_places_lead_to_the_cells_of_stacked_joined_and_several_files(tmp_path, transpose):
    for day, offset in (("mon", 0), ("tue", 10)):
        rows = [["x", "owner", "A1", "A2"], *([x, "secret", offset + x + 0.1, offset + x + 0.2] for x in range(3))]
        (tmp_path / day).mkdir()
        lines = zip(*rows, strict=True) if transpose else rows
        (tmp_path / day / "plate.csv").write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    (tmp_path / "map.csv").write_text("well,fitted,donor\nA1,wt,secret\nA2,ko,secret\n")
    model = 'data x, fitted\ndata y = columns("A1", "A2") by well\na[fitted] ~ Flat()\ny ~ Normal(a[fitted] + x, 5)'
    files = [tmp_path / "mon/plate.csv", tmp_path / "tue/plate.csv"]
    fit = chalkfit.fit(model, files, join=tmp_path / "map.csv", transpose=transpose, where="x > 0", method="map")
    text = of_fit._fitted_csv(fit)
    assert text == of_fit._fitted_csv(read_fit(fit_bytes(fit)))
    assert "secret" not in text and tmp_path.name not in text
    rows = list(csv.DictReader(io.StringIO(text)))
    assert len(rows) == 8 and {row["fitted (data)"] for row in rows} == {"wt", "ko"}
    for row in rows:
        assert cell_of(tmp_path / row["source_file"], row["source_cell"]) == float(row["measured"])
        assert (row["source_row"], row["source_column"]) == (row["source_cell"][1:], row["well"])


def test_the_file_is_the_frame_and_is_left_out_past_what_a_spreadsheet_holds(monkeypatch):
    fit = chalkfit.fit(LINE + "\ndata g", {"x": [0, 1, 2], "y": [1, 3, None], "g": ["=1+1", None, "b"]}, method="map")
    monkeypatch.setattr(of_fit, "_CELLS_IN_A_BLOCK", 1)
    rows = list(csv.DictReader(io.StringIO(of_fit._fitted_csv(fit))))
    frame = fit.fitted_frame("polars")
    assert list(rows[0]) == frame.columns and [row["g"] for row in rows] == ["'=1+1", "", "b"]
    assert [float(row["fitted"]) if row["fitted"] else None for row in rows] == frame["fitted"].to_list()
    monkeypatch.setattr(of_fit, "_MOST_FITTED_ROWS", 2)
    assert "fitted_frame" in of_fit._without_fitted_csv(fit)[0]


def test_a_function_has_no_rows():
    fit = chalkfit.fit_function(lambda values: -(values[0] ** 2), ["m"], [1.0], method="map")
    with pytest.raises(chalkfit.OptionError, match="chalkfit's language"):
        fit.fitted_frame()
