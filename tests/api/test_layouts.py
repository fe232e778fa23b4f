"""Every command reads an export and its map as it would the same rows in one tidy table."""

import json
from pathlib import Path

import numpy as np
import pytest

import chalkfit
from chalkfit.errors import DataError, OptionError

HOURS, WELLS, STRAINS = np.arange(0, 30, 5), ["A1", "A2", "B1", "B2"], ["wt", "wt", "ko", "ko"]
OD = (np.outer([0.03, 0.03, 0.02, 0.02], HOURS) + np.random.default_rng(1).normal(0, 0.01, (4, 6))).round(4)
LINE = "b[strain] ~ Normal(0, 1)\nod ~ Normal(b[strain] * t, 0.01)\n"
MODEL = 'data t = "Time" in hours, strain\ndata od = columns("A1" to "B2") by well\n' + LINE
OPTIONS = {"join": "map.csv", "transpose": True, "range": "A3:G7"}
WORDS = ["run.csv", "--join", "map.csv", "--transpose", "--range", "A3:G7"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        ["Time", *(f"{hour}:00:00" for hour in HOURS)],
        *([w, *map(str, od)] for w, od in zip(WELLS, OD, strict=True)),
    ]
    block = "".join(",".join(row) + "\n" for row in rows)
    Path("run.csv").write_text(f"Gain,2\n\n{block}\n{block}")
    Path("map.csv").write_text("strain,1,2\nA,wt,wt\nB,ko,ko\n")
    Path("m.model").write_text(MODEL)


def slope(rows):
    return (OD[rows] * HOURS).sum() / (len(OD[rows]) * (HOURS**2).sum() + 0.01**2)


@pytest.fixture
def fit():
    return chalkfit.fit(MODEL, "run.csv", **OPTIONS)


def test_a_fit_says_what_it_read_and_is_whole_without_its_files(fit, tmp_path):
    assert [fit.estimates[f"b[{name}]"].map for name in ("wt", "ko")] == pytest.approx([slope([0, 1]), slope([2, 3])])
    assert fit.to_dict()["read"] == (
        'Read run.csv, A3:G7, transposed. Stacked 4 columns ("A1" to "B2") into 24 rows. '
        'Read map.csv, A1:C3, as a plate. Joined it by "well" to 24 rows, with none unmatched.'
    )
    fit.save("saved.chalkfit")
    for name in ("run.csv", "map.csv"):
        Path(name).unlink()
    loaded = chalkfit.load("saved.chalkfit")
    assert (loaded.to_dict(), loaded.selection) == (fit.to_dict(), fit.selection)
    assert loaded.bound.observations[0].place(7, "od") == 'run.csv, row 5 ("A2"), cell C5'
    expected = chalkfit.predict(fit, at="t=10").to_dict()
    assert chalkfit.predict(loaded, at="t=10").to_dict() == expected
    assert len(set(loaded.to_arviz().observed_data["od_row"].values.tolist())) == 24


def test_a_saved_fit_finds_the_columns_that_were_named_by_their_places():
    Path("bare.csv").write_text("9,1,2\n9,2,4\n")
    model = 'data x = "column 2", y = "column 3"\nb ~ Flat()\ny ~ Normal(b * x, 1)'
    chalkfit.fit(model, "bare.csv", method="map").save("saved.chalkfit")
    assert chalkfit.load("saved.chalkfit").bound.observations[0].values.tolist() == [2, 4]


def test_each_well_is_fitted_by_itself(inline):
    fits = chalkfit.fit(MODEL, "run.csv", by="well", method="map", where='strain == "ko"', executor=inline, **OPTIONS)
    assert {well: one.estimates["b[ko]"].map for well, one in fits.items()} == pytest.approx(
        {"B1": slope([2]), "B2": slope([3])}
    )


@pytest.mark.parametrize(
    "words",
    [
        ["priors", "m.model"],
        ["export", "m.model"],
        ["simulate", "m.model"],
        ["predict", "m.model", "--at", "t=1"],
        ["compare", "m.model", "other.model", "--data"],
    ],
    ids=lambda words: words[0],
)
def test_every_command_reads_alike(words, command):
    Path("other.model").write_text(MODEL.replace("in hours", "in minutes").replace("* t,", "* t / 60,"))
    done = command(*words, *WORDS, "--json")
    assert done.exit_code == 0, done.output
    assert any('Joined it by "well" to 24 rows' in note for note in json.loads(done.stdout)["notes"])


def test_what_is_simulated_can_be_fitted_with_the_same_model():
    chalkfit.simulate(MODEL, "run.csv", set="b=0.5", out="simulated.csv", **OPTIONS)
    refit = chalkfit.fit(MODEL, "simulated.csv", method="map")
    assert refit.rows.used == 24
    assert refit.estimates["b[wt]"].map == pytest.approx(0.5, abs=4.5 * refit.estimates["b[wt]"].map_sd)


def test_rows_to_predict_may_have_times_but_no_dates(fit):
    asked = chalkfit.predict(fit, rows={"Time": ["1:30:00"], "strain": ["wt"]})
    assert asked.to_csv() == chalkfit.predict(fit, rows={"t": [1.5], "strain": ["wt"]}).to_csv()
    assert asked.to_csv() == chalkfit.predict(fit, rows={"Time": [1.5], "strain": ["wt"]}).to_csv()
    with pytest.raises(DataError, match="earliest"):
        chalkfit.predict(fit, rows={"Time": ["2026-03-02"], "strain": ["wt"]})


def test_models_that_stack_other_columns_are_not_compared():
    with pytest.raises(OptionError, match="stack different columns"):
        chalkfit.compare([MODEL, MODEL.replace('"B2"', '"B1"')], "run.csv", **OPTIONS)


def test_readings_of_one_animal_in_a_row_are_noticed_without_a_name_for_it():
    rng = np.random.default_rng(1)
    animals = rng.normal(0, 3, 20)
    wide = {f"Rep {n}": rng.normal(animals, 1) for n in range(3)}
    fit = chalkfit.fit('data y = columns("Rep *")\nm ~ Flat()\ns ~ HalfNormal(9)\ny ~ Normal(m, s)', wide, method="map")
    assert 'data stacked_row = "stacked row"' in fit.checks["independence"].figures["lines"]


def test_replicates_that_differ_are_noticed_without_a_name_for_them():
    rng = np.random.default_rng(1)
    wide = {f"Rep {n}": rng.normal(rng.normal(0, 3), 1, 12) for n in range(8)}
    fit = chalkfit.fit('data y = columns("Rep *")\nm ~ Flat()\ns ~ HalfNormal(9)\ny ~ Normal(m, s)', wide, method="map")
    lines = fit.checks["independence"].figures["lines"]
    assert 'data stacked_column = "stacked column"' in lines
    better = 'data y = columns("Rep *")\nm ~ Normal(0, 9)\ns ~ HalfNormal(9)\n' + "\n".join(lines)
    assert chalkfit.simulate(better, wide).rows == 96
