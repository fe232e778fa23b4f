"""`predict`, forwards and backwards. With flat priors a straight line has the bands of least squares."""

import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats

import chalkfit
from chalkfit.checks import Check
from chalkfit.tables import csv_text

LINE = """data x = "Dose (uM)"
data y
a ~ Flat()
b ~ Flat()
log_sigma ~ Flat()
y ~ Normal(a + b * x, exp(log_sigma))"""
X = np.repeat([1.0, 2, 4, 6, 8, 10], 2)
Y = 1 + 2 * X + np.random.default_rng(1).normal(0, 0.5, len(X))
DATA = {"Dose (uM)": X, "y": Y}


@pytest.fixture(scope="module")
def line():
    return chalkfit.fit(LINE, DATA, method="grid")


@pytest.fixture(scope="module")
def plates():
    text = """data day, plate, well, x, y
        top ~ Normal(0, 10)
        mu[day] ~ Normal(top, 2)
        m[plate] ~ Normal(mu[day], 1)
        b[plate, well] ~ Normal(m[plate], 0.5)
        y ~ Normal(b[plate, well] + x, 0.3)"""
    data = {"day": np.repeat([1, 2], 4), "plate": np.repeat(["P1", "P2", "P3", "P4"], 2), "well": ["A", "B"] * 4}
    x = np.tile([-20.0, 20], 4)
    return chalkfit.fit(text, data | {"x": x, "y": x + np.random.default_rng(2).normal(0, 2, 8)})


def least_squares(x, replicates=np.inf):
    """The t distribution of the mean of so many new measurements."""
    slope, intercept = np.polyfit(X, Y, 1)
    s = np.sqrt(((Y - intercept - slope * X) ** 2).sum() / (len(X) - 2))
    leverage = 1 / len(X) + (x - X.mean()) ** 2 / ((X - X.mean()) ** 2).sum()
    return stats.t(len(X) - 2, intercept + slope * x, s * np.sqrt(leverage + 1 / replicates))


def margin(truth, p, draws):
    """Four Monte Carlo errors of a quantile."""
    return 4 * np.sqrt(p * (1 - p) / draws) / truth.pdf(truth.ppf(p))


def assert_band(band, truth, draws, level=0.95):
    for found, p in ((band.lower, (1 - level) / 2), (band.median, 0.5), (band.upper, (1 + level) / 2)):
        assert (np.abs(found - truth.ppf(p)) < margin(truth, p, draws)).all()


def with_values(text, data, **values):
    """A fit whose every draw is these values, so that only the noise is left."""
    fit = chalkfit.fit(text, data, method="map")
    return replace(fit, draws={name: np.full((1, 200), value) for name, value in values.items()}, checks={})


@pytest.mark.parametrize("level", [0.95, 0.5])
def test_the_bands_are_those_of_least_squares(line, level):
    x = np.array([0, 5, 10, 30.0])
    y = chalkfit.predict(line, at={"x": x}, level=level).responses["y"]
    assert_band(y.expected, least_squares(x), 4000, level)
    assert_band(y.measurement, least_squares(x, 1), 4000, level)
    assert y.is_extrapolated.tolist() == [True, False, False, True]


@pytest.mark.parametrize(
    ("options", "values"),
    [
        ({}, [1, 2, 4, 6, 8, 10]),
        ({"at": "x=5, 1,2"}, [5, 1, 2]),
        ({"at": "dose (um)=0 to 0.3 by 0.1"}, [0, 0.1, 0.2, 0.3]),
        ({"at": ["x=0,1 to 100 times 10"]}, [0, 1, 10, 100]),
        ({"at": "x=1 to 1024 log"}, [2**n for n in range(11)]),
        ({"at": {"x": "-5 to 5"}}, list(range(-5, 6))),
        ({"rows": {"Dose (uM)": [3, 3, 1]}}, [3, 3, 1]),
        ({"rows": {"x": [7]}}, [7]),
    ],
)
def test_ways_to_give_rows(line, options, values):
    assert chalkfit.predict(line, **options).responses["y"].at == {"x": values}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at": "z=1"}, 'no column "z"'),
        ({"at": "x"}, "a column and its values"),
        ({"at": "x=1,,2"}, "is empty"),
        ({"at": "x=one"}, '"one" is not a value of x'),
        ({"at": {"x": [np.nan]}}, "not a value of x"),
        ({"at": "x=5 to 1"}, "lower end first"),
        ({"at": "x=0 to 1 by 1e-300"}, "limit is 20,000"),
        ({"at": ["x=1", "x=2"]}, "twice"),
        ({"at": "y=1"}, "use --measured"),
        ({"rows": {"dose": [1]}}, "has no column"),
        ({"rows": {"x": [1, None], "y": [1, 1]}}, 'row 2, column "x" is empty'),
        ({"new": "x"}, "no hierarchy"),
        ({"response": "z"}, "only for y"),
        ({"data": DATA}, "holds its own data"),
        ({"measured": ["high"]}, "readings of one sample"),
        ({"measured": []}, "readings of one sample"),
        ({"measured": 3, "at": "x=1"}, "must be left unknown"),
        ({"measured": 3, "rows": {"x": [1]}}, "one at a time"),
    ],
)
def test_wrong_questions_are_refused(line, options, message):
    with pytest.raises(chalkfit.ChalkfitError, match=message):
        chalkfit.predict(line, **options)


def test_a_mode_alone_cannot_predict():
    with pytest.raises(chalkfit.OptionError, match="without --method map"):
        chalkfit.predict(chalkfit.fit(LINE, DATA, method="map"))


@pytest.mark.parametrize(
    ("options", "parent", "variance"),
    [
        ({"new": "day"}, "top", 4 + 1 + 0.25),
        ({"new": "plate", "at": {"day": 2.0}}, "mu[2]", 1 + 0.25),
        ({"new": "well", "at": {"plate": "P3"}}, "m[P3]", 0.25),
    ],
)
def test_a_new_level_adds_the_spread_of_each_stage_below(plates, options, parent, variance):
    y = chalkfit.predict(plates, **options | {"at": options.get("at", {}) | {"x": 0}}).responses["y"]
    assert len(y) == 1
    centres = plates.draws[parent].ravel()
    for band, noise in ((y.expected, 0), (y.measurement, 0.09)):
        for end, p in ((band.lower, 0.025), (band.upper, 0.975)):
            share = stats.norm.cdf(end[0], centres, np.sqrt(variance + noise)).mean()
            assert share == pytest.approx(p, abs=4 * np.sqrt(p * (1 - p) / 30_000))


def test_levels_default_to_the_combinations_that_exist(plates):
    y = chalkfit.predict(plates, at=["day=2", "well=B", "x=0"]).responses["y"]
    assert y.at["plate"] == ["P3", "P4"]
    assert y.expected.median == pytest.approx([np.median(plates.draws[f"b[{p}, B]"]) for p in ("P3", "P4")])


def test_a_level_is_new_only_on_request(plates):
    with pytest.raises(chalkfit.OptionError, match=r"Did you mean 'P3'\? If it is a new plate, add --new plate"):
        chalkfit.predict(plates, rows={"plate": ["P1", "p3"], "x": [0, 0]})
    with pytest.raises(chalkfit.OptionError, match="plate 'P3' has day '2', not '1'"):
        chalkfit.predict(plates, at=["plate=P3", "day=1"])
    rows = {"plate": ["P1", "P9"], "day": [1, 1], "well": ["A", "A"], "x": [0, 0]}
    assert chalkfit.predict(plates, rows=rows, new="plate").responses["y"].at["plate"] == ["P1", "P9 (new)"]


def test_separate_levels_have_their_own_range_and_no_new_one():
    data = {"g": ["a", "a", "b", "b"], "x": [0, 1, 0, 9], "y": [0, 1, 0, 8]}
    fit = chalkfit.fit("data g, x, y\nk[g] ~ Normal(0, 5)\ny ~ Normal(k[g] * x, 1)", data)
    assert chalkfit.predict(fit, at="x=5").responses["y"].is_extrapolated.tolist() == [True, False]
    with pytest.raises(chalkfit.OptionError, match="fitted for each g on its own"):
        chalkfit.predict(fit, new="g")


@pytest.mark.parametrize("readings", [[9.0], [14.2, 14.9, 14.6]])
def test_an_unknown_has_fiellers_interval(line, readings):
    (unknown,) = chalkfit.predict(line, measured=readings).unknowns
    assert unknown.outcome == "ok"
    for found, p in ((unknown.lower, 0.975), (unknown.estimate, 0.5), (unknown.upper, 0.025)):
        exact = optimize.brentq(lambda x: least_squares(x, len(readings)).ppf(p) - np.mean(readings), 1, 10)  # noqa: B023
        assert abs(found - exact) * 2 < margin(least_squares(exact, len(readings)), p, 4000)  # The slope is 2.


def test_readings_at_and_beyond_the_ends_give_one_limit(line):
    top = least_squares(10).median()
    far, near, inside, low = chalkfit.predict(line, measured=[[40], [top + 0.2], [top - 0.2], [-5]]).unknowns
    assert (far.outcome, far.estimate, far.lower, far.upper) == ("above_range", None, 10, None)
    assert (near.outcome, near.estimate, near.upper) == ("above_range", None, None)
    assert (inside.outcome, inside.upper) == ("open", None)
    assert inside.lower < near.lower < 10
    assert (low.outcome, low.lower, low.upper) == ("below_range", None, 1)


def test_a_sample_on_a_new_day_carries_the_spread_of_days(plates):
    (unknown,) = chalkfit.predict(plates, measured=[3, 3.2], new="day").unknowns
    share = stats.norm.cdf(3.1, plates.draws["top"] + unknown.upper, np.sqrt(5.25 + 0.09 / 2)).mean()
    assert share == pytest.approx(0.025, abs=4 * np.sqrt(0.025 / 16_000))
    with pytest.raises(chalkfit.OptionError, match="Say which the sample has"):
        chalkfit.predict(plates, measured=3)


@pytest.mark.parametrize(("column", "cells"), [("plate", ["P1", "P3"]), ("plate", [None, "P3"]), ("day", [1, 2])])
def test_at_does_not_override_a_column_of_the_unknowns(plates, column, cells):
    at = {"day": 1, "plate": "P1", "well": "A"}
    with pytest.raises(chalkfit.OptionError, match=f"the data and --at both give {column}"):
        chalkfit.predict(plates, unknowns={"y": [3, 4], column: cells}, at=at)


def test_at_fills_a_column_that_only_the_standards_have(plates):
    at = {"plate": "P1", "well": "A"}
    table = {"y": [-19, 3], "x": [-20, None], "plate": ["P1", None]}
    (found,) = chalkfit.predict(plates, unknowns=table, at=at).unknowns
    (typed,) = chalkfit.predict(plates, measured={"2": 3}, at=at).unknowns
    assert found == typed


def test_nothing_is_read_off_a_curve_that_may_be_flat():
    fit = chalkfit.fit(LINE, DATA | {"y": Y - np.polyval(np.polyfit(X, Y, 1), X) + 0.03 * X})
    for unknown in chalkfit.predict(fit, measured=[[0], [1.2], [9]]).unknowns:
        assert (unknown.outcome, unknown.estimate, unknown.lower, unknown.upper) == ("undetermined", None, None, None)


def test_a_peak_gives_both_candidates():
    text = "data x, y\nh ~ Normal(9, 5)\ny ~ Normal(h - (x - 3)^2, 0.1)"
    fit = with_values(text, {"x": [0, 3, 6], "y": [0, 9, 0]}, h=9)
    both, summit, beyond = chalkfit.predict(fit, measured=[[5], [9], [12]]).unknowns
    near, far = np.sqrt(4 + np.array([-1, 1]) * stats.norm.ppf(0.975) * 0.1)
    assert (both.outcome, both.estimate) == ("ambiguous", None)
    np.testing.assert_allclose(both.candidates, [(3 - far, 3 - near), (3 + near, 3 + far)], rtol=1e-6)
    assert (summit.outcome, len(summit.candidates), beyond.outcome) == ("ambiguous", 1, "off_curve")


def test_readings_below_a_detection_limit_give_an_upper_limit():
    text = "data x, y\nz = log(y)\nk ~ LogNormal(0, 1)\nz ~ Normal(log(k * x), 0.2) censored left if y <= 0.5"
    fit = with_values(text, {"x": [0, 0.1, 1, 10], "y": [0, 0, 2, 20]}, k=2)
    typed, stored, twice, mixed = chalkfit.predict(fit, measured=[["<0.5"], [0], [0, 0], [0, 0.55]]).unknowns
    for unknown, count in ((typed, 1), (stored, 1), (twice, 2)):
        assert (unknown.outcome, unknown.estimate, unknown.lower) == ("at_limit", None, None)
        assert unknown.upper == pytest.approx(0.25 * np.exp(0.2 * stats.norm.isf(0.05 ** (1 / count))), rel=1e-6)
    assert mixed.lower < mixed.estimate < 0.55 / 2 < mixed.upper
    chances = chalkfit.predict(fit, at="x=0.25").responses["z"].chances
    assert chances["p_below_limit"][0] == pytest.approx(0.5, abs=4 * 0.5 / np.sqrt(40_000))


def test_a_reading_under_the_blank_keeps_a_fair_limit():
    fit = with_values("data x, y\nk ~ LogNormal(0, 1)\ny ~ Normal(k * x, 1)", {"x": [0, 20], "y": [0, 20]}, k=1)
    under, absurd, scattered = chalkfit.predict(fit, measured=[[-1.95], [-9], [5, 15]]).unknowns
    assert stats.norm.cdf(-1.95 - under.upper) / stats.norm.cdf(-1.95) == pytest.approx(0.05)
    assert absurd.outcome == "off_curve"
    assert "replicates differ" in scattered.note


def test_intervals_from_counts_cover_the_truth():
    fit = with_values("data x, n\nk ~ LogNormal(0, 1)\nn ~ Poisson(k * x)", {"x": [0.01, 60], "n": [0, 60]}, k=1)
    zero, *others = chalkfit.predict(fit, measured=[[n] for n in range(20)]).unknowns
    assert zero.upper == pytest.approx(-np.log(0.05))
    for rate in (4, 7, 10):
        covered = [n for n, unknown in enumerate(others, 1) if (unknown.lower or 0) < rate < unknown.upper]
        assert 0.92 < stats.poisson.pmf(covered, rate).sum() < 0.985  # Counts allow no exact 95%.


def test_a_count_beyond_its_trials_is_refused():
    text = "data x, n, k\nb ~ Normal(0, 1)\nk ~ Binomial(n, inv_logit(b * x))"
    fit = with_values(text, {"x": [-3, 3], "n": [10, 12], "k": [1, 11]}, b=1)
    assert chalkfit.predict(fit, measured=10, at="n=20").unknowns[0].estimate == pytest.approx(0, abs=1e-6)
    with pytest.raises(chalkfit.DataError, match="cannot go above 20"):
        chalkfit.predict(fit, measured=30, at="n=20")


@pytest.mark.parametrize(("option", "header"), [("rows", "Dose (uM)"), ("unknowns", "y")])
def test_notes_say_how_the_new_table_was_read(line, tmp_path, option, header):
    file = tmp_path / "new.csv"
    file.write_text(f"{header}\ttube\n4.125\tA\n#5.250\tB\n8.375\tC\n", encoding="utf-8")
    found = chalkfit.predict(line, **{option: file})
    assert "Left out, as commented out: row 3." in found.notes
    assert any('"4.125" is read as 4.125' in note for note in found.notes)


def test_a_table_of_unknowns_groups_replicates(line):
    table = {"Tube": ["=A", "B", "=A", "C"], "y": [9, 15, 9.4, None], "Dose (uM)": [None] * 4}
    found = chalkfit.predict(line, unknowns=table, sample="tube")
    assert found.unknowns == chalkfit.predict(line, measured={"=A": [9, 9.4], "B": 15}).unknowns
    assert "1 row of the data had no reading." in found.notes
    assert found.to_csv().splitlines()[1].startswith("'=A,")


def test_the_command_gives_the_same_from_a_saved_fit(line, command, tmp_path):
    line.save(saved := tmp_path / "line.chalkfit")
    expected = chalkfit.predict(line, at="x=3,30")
    assert json.loads(command("predict", saved, "--at", "x=3,30", "--json").stdout) == expected.to_dict()
    done = command("predict", saved, "--at", "x=3,30", "--csv", "--out", tmp_path / "out.csv")
    assert done.stdout == (tmp_path / "out.csv").read_text(encoding="utf-8")
    inside, outside = csv.DictReader(io.StringIO(done.stdout))
    assert float(inside["new measurement 95% upper"]) == expected.responses["y"].measurement.upper[0]
    assert outside["is extrapolated"] == "True"
    shown = command("predict", saved, "--at", "x=3,30").stdout
    assert all(words in shown for words in ("credible band", "prediction band", "extrapolated"))


def test_the_command_fits_a_model_first(command, tmp_path):
    (model := tmp_path / "line.model").write_text(LINE)
    (data := tmp_path / "line.csv").write_text(csv_text(DATA))
    done = command("predict", model, data, "--measured", "9,9.4", "--measured", "99", "--json")
    assert [unknown["outcome"] for unknown in json.loads(done.stdout)["unknowns"]] == ["ok", "above_range"]
    assert "Give its data too" in command("predict", model).stderr


@pytest.mark.parametrize("options", [[], ["--csv"], ["--measured", "9"], ["--measured", "9", "--csv"]])
def test_a_failed_fit_stays_failed(line, command, tmp_path, options):
    replace(line, checks={"convergence": Check("fail", "The chains disagree.")}).save(tmp_path / "bad.chalkfit")
    done = command("predict", tmp_path / "bad.chalkfit", *options)
    assert done.exit_code == 1
    assert "Do not trust these numbers" in done.stdout


def test_a_comma_that_could_be_a_decimal_mark_is_not_taken_for_two_readings(line, tmp_path):
    rows = "".join(f"{x:g};{y:.2f}\n" for x, y in zip(X, Y, strict=True))
    (tmp_path / "curve.csv").write_text(f"Dose (uM);y\n{rows}".replace(".", ","))
    saved = chalkfit.fit(LINE, tmp_path / "curve.csv", method="grid").save(tmp_path / "curve.chalkfit")
    for fit, text in [
        (saved, "1,2"),
        (saved, "11,12"),
        (saved, "<0,5"),
        (line, "7,52"),
        (line, "10,05"),
        (line, "1,200.5"),
    ]:
        with pytest.raises(chalkfit.OptionError, match="could be one reading or two"):
            chalkfit.predict(fit, measured=text)

    def read_off(fit, measured):
        return chalkfit.predict(fit, measured=measured).unknowns[0].estimate

    assert read_off(saved, "7,5;8,1") == read_off(saved, "7.5,8.1") == read_off(saved, [7.5, 8.1])
    assert read_off(line, "11,12") == read_off(line, "11;12") == read_off(line, [11, 12])


def test_a_word_for_a_limit_among_the_readings():
    fit = chalkfit.fit(LINE + ' censored left at 2 if y == "ND"', DATA)
    worded, typed = (chalkfit.predict(fit, measured=[text, 2.4]).unknowns[0] for text in ("ND", "<2"))
    assert (worded.lower, worded.upper, worded.outcome) == (typed.lower, typed.upper, typed.outcome)
