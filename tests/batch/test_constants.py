"""The columns that describe whole groups stay beside their estimates."""

import csv
import io
import json

import pytest

import chalkfit

COUNTS = "data n\nrate ~ Gamma(2, 0.5)\nn ~ Poisson(rate)\n"
LONG = """well,strain,dose,status,code,once,day,remark,empty,drug,n
A1,wt,0.5,new,007,x,1,,,10 µM,3
A1,wt,0.50,new,007,,2,,,10 µM,4
A1,wt,0.5,new,007,,3,bubble,,10 µM,5
A2,,2,old,12,y,1,,,20 µM,1
A2,,2,old,12,,1,,,20 µM,2
"""


def described(fits):
    columns = fits.to_columns()
    return {header: columns[header] for header in list(columns)[: list(columns).index("status")]}


@pytest.fixture
def fits(tmp_path, inline):
    (tmp_path / "d.csv").write_text(LONG, encoding="utf-8")
    return chalkfit.fit(COUNTS, tmp_path / "d.csv", by="well", executor=inline)


def test_constant_columns_follow_the_name_and_keep_their_kind(fits):
    assert described(fits) == {
        "well": ["A1", "A2"],
        "strain": ["wt", None],
        "dose": [0.5, 2],
        "status (data)": ["new", "old"],
        "code": ["007", "12"],
        "once": ["x", "y"],
        "drug (µM)": [10, 20],
    }
    assert fits.to_columns()["status"] == [group.status for group in fits.values()]


def test_the_long_table_and_the_json_have_them_too(fits):
    files = fits.files()
    rows = csv.DictReader(io.StringIO(files["estimates.csv"].decode("utf-8-sig")))
    assert [(row["strain"], row["quantity"]) for row in rows] == [("wt", "rate"), ("", "rate")]
    assert json.loads(files["results.json"])["constants"]["A2"]["dose"] == 2


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_frame_has_numbers_as_numbers(fits, library):
    pytest.importorskip(library)
    frame = fits.to_frame(library)
    assert list(frame.columns) == list(fits.to_columns())
    assert frame["dose"].sum() == 2.5
    assert list(frame["rate mean"]) == pytest.approx([(2 + 12) / 3.5, (2 + 3) / 2.5])


def test_a_wide_table_gives_its_map_but_not_its_leftovers(tmp_path, inline):
    (tmp_path / "d.csv").write_text("t,temperature,A1,A2,A3\n0,30,1,2,7\n1,30,3,4,7\n2,30,2,6,7\n")
    (tmp_path / "map.csv").write_text("well,strain,medium\nA01,wt,LB\nA02,ko,LB\n")
    model = COUNTS.replace("data n", 'data n = columns("A1" to "A2") by well')
    fits = chalkfit.fit(model, tmp_path / "d.csv", join=tmp_path / "map.csv", by="well", executor=inline)
    assert described(fits) == {"well": ["A1", "A2"], "strain": ["wt", "ko"], "medium": ["LB", "LB"]}


def test_a_row_of_replicates_keeps_its_labels_but_not_unused_readings(inline):
    data = {"gene": ["a", "b"], "length": [900, 1200], "rep1": [1, 2], "rep2": [3, 4], "rep3": [5, 6]}
    model = COUNTS.replace("data n", 'data n = columns("rep1" to "rep2")')
    fits = chalkfit.fit(model, data, by="gene", executor=inline)
    assert described(fits) == {"gene": ["a", "b"], "length": [900, 1200]}


def test_wells_that_are_pooled_over_files_get_a_note(inline):
    plates = [{"well": ["A1", "A2"], "n": [1, 2]}, {"well": ["A1", "A2"], "n": [3, 4]}]
    pooled, apart = (chalkfit.fit(COUNTS, plates, by=by, executor=inline) for by in ("well", "file,well"))
    assert "--by file,well" in " ".join(pooled.notes)
    assert "--by file,well" not in " ".join(apart.notes)
