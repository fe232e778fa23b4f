import json

import numpy as np
import pytest
from scipy import stats

import chalkfit
from chalkfit import DataError, OptionError, figures

TABLE = """dose,signal,count,strain,ok,typo,blank
0,<0.05,1,wild,TRUE,1.5,
1,0.2,2,wild,FALSE,2.5,
10,NA,3,mutant,TRUE,3.5x,
100,0.9,9,,TRUE,4.5,
"""


@pytest.fixture
def table(tmp_path):
    (tmp_path / "plate.csv").write_text(TABLE)
    return tmp_path / "plate.csv"


def test_columns_have_their_types_and_missing_cells(command, table):
    found = json.loads(command("explore", table, "--by", "strain", "--json").stdout)
    columns = {column["header"]: column for column in found["columns"]}
    assert {name: (column["kind"], column["missing"]) for name, column in columns.items()} == {
        "dose": ("whole numbers", 0),
        "signal": ("numbers", 1),
        "count": ("whole numbers", 0),
        "strain": ("text", 1),
        "ok": ("true or false", 0),
        "typo": ("unreadable", 0),
        "blank": ("empty", 4),
    }
    assert (columns["signal"]["limits"], columns["count"]["median"]) == (1, 2.5)
    assert 'row 4, column "typo": "3.5x"' in columns["typo"]["problem"]
    assert found["groups"] == {"wild": 2, "mutant": 1, "(missing)": 1}


def test_the_command_prints_the_table_and_writes_a_report(command, table, tmp_path):
    done = command("explore", table, "--where", "dose > 0", "--x", "dose", "--out", tmp_path / "look")
    assert done.exit_code == 0 and "3 rows, 7 columns" in " ".join(done.stdout.split()) and "3.5x" in done.stdout
    written = {file.name for file in (tmp_path / "look").rglob("*.*") if file.name[0] != "."}
    assert written == {
        "report.html",
        "results.json",
        "columns.csv",
        "scatter.svg",
        "scatter.png",
        "ecdf.svg",
        "ecdf.png",
    }


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"by": "strian"}, DataError, 'Did you mean "strain"'),
        ({"x": "dose"}, OptionError, "Add --out"),
        ({"x": "strain", "out": "look"}, DataError, "is not a number"),
        ({"level": 95}, OptionError, "between 0 and 1"),
    ],
)
def test_wrong_options_are_explained_and_nothing_is_written(table, monkeypatch, options, error, message):
    monkeypatch.chdir(table.parent)
    with pytest.raises(error, match=message):
        chalkfit.explore(table, **options)
    assert [file.name for file in table.parent.iterdir()] == ["plate.csv"]


def test_a_measurement_cannot_split_the_rows():
    with pytest.raises(OptionError, match="limit of 1,000"):
        chalkfit.explore({"x": np.arange(2000)}, by="x")


def test_each_group_has_its_own_ecdf():
    y, group = np.random.default_rng(1).normal(size=60), np.array(["a", "b", "b"] * 20)
    (ax,) = figures.ecdf(chalkfit.explore({"y": y, "group": group}, by="group")).axes
    for line, name in zip(ax.lines, "ab", strict=True):
        truth = stats.ecdf(y[group == name]).cdf
        np.testing.assert_allclose(line.get_xydata()[1:].T, [truth.quantiles, truth.probabilities])
    assert len(ax.collections) == 2
