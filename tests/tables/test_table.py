"""Tables and columns, from files and from memory."""

import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from support import read_bytes

from chalkfit.errors import DataError
from chalkfit.tables import read_table


def read(text, **options):
    return read_bytes(text.encode(), "rates.csv", **options)


def test_headers_match_loosely_unless_they_collide():
    table = read("Length (µm),t,T\n1,2,3\n")
    assert table.column(" length (μM) ").header == "Length (µm)"
    assert [table.column(name).numbers()[0] for name in "tT"] == [2, 3]
    assert not table.has("length")
    with pytest.raises(DataError, match=r'Its columns are .* Did you mean "Length \(µm\)"'):
        table.column("length")


def test_duplicates_are_an_error_only_when_asked_for():
    table = read("x,Rate,RATE\n1,2,3\n")
    assert table.has("rate")
    assert table.column("x").numbers()[0] == 1
    with pytest.raises(DataError, match="2 columns"):
        table.column("rate")


def test_take_keeps_row_numbers_and_conventions_and_forgets_text():
    table = read("x;y\n0,5;lost\n1,234;2\n3;4\n")
    assert not table.column("y").is_numeric
    part = table.take(np.array([2, 1])).take(np.array([1]))
    assert part.column("x").numbers()[0] == 1.234
    assert part.column("y").numbers()[0] == 2
    assert part.column("y").place(0) == 'rates.csv, row 3, column "y"'
    assert len(table.take(np.array([], np.intp)).column("y").numbers()) == 0


def test_summary_rows_can_be_left_out_or_chosen():
    table = read("plate,y\nA,1\nB,2\nTotal,3\n")
    assert_array_equal(table.take(np.array([0, 1])).column("y").numbers(), [1, 2])
    assert_array_equal(table.take(np.array([2])).column("y").numbers(), [3])


def test_limits_of_detection():
    column = read("x;y\n1;<0,05\n1;<= 0,1\n1;≤2\n1;< 0,5\n1;>100\n1;≥ -3\n1;7\n1;\n").column("y")
    values, marks = column.measurements()
    assert_array_equal(values, [0.05, 0.1, 2, 0.5, 100, -3, 7, np.nan])
    assert_array_equal(marks, [-1, -1, -1, -1, 1, 1, 0, 0])
    assert column.is_numeric


def test_stated_markers():
    column = read("y\n*\n-999.0\n1\n-9.99e2\n", missing=["*", "-999"]).column("y")
    assert_array_equal(column.missing, [True, True, False, True])
    assert list(column.labels()) == ["", "", "1", ""]
    table = read_table({"y": np.array([-999.9, 1], np.float32)}, missing=["-999.9"])
    assert_array_equal(table.column("y").numbers(), [np.nan, 1])


def test_labels_keep_their_spelling():
    labels = read("g,y\n 007 ,1\n1.0,1\nNa,1\nNA,1\nNone,1\ne\u0301,1\n").column("g").labels()
    assert list(labels) == ["007", "1.0", "Na", "", "None", "é"]


def test_tables_are_immutable_and_picklable():
    values = np.array([1.0, 2.0])
    table = read_table({"y": values})
    values[0] = table.column("y").numbers()[1] = 9
    assert_array_equal(pickle.loads(pickle.dumps(table)).column("y").numbers(), [1, 2])
    assert read_table(table) is table
    with pytest.raises(AttributeError):
        table.source = "other"


COLUMNS = {"id": [308, None, 2**60 + 1], "y": [308.0, 1.234, None], "on": [True, None, False], "g": ["a", "b", None]}


@pytest.mark.parametrize(
    "make",
    [
        dict,
        pl.DataFrame,
        pl.LazyFrame,
        lambda columns: pd.DataFrame(columns, dtype=object),
        lambda columns: pd.DataFrame({name: pd.array(values) for name, values in columns.items()}),
        lambda columns: {name: pd.Series(pd.array(values)) for name, values in columns.items()},
        lambda columns: {name: pl.Series(values) for name, values in columns.items()},
    ],
)
def test_frames(make):
    table = read_table(make(COLUMNS))
    assert list(table.column("id").labels()) == ["308", "", str(2**60 + 1)]
    assert list(table.column("y").labels()) == ["308", "1.234", ""]
    assert list(table.column("on").labels()) == ["True", "", "False"]
    assert list(table.column("g").labels()) == ["a", "b", ""]
    assert_array_equal(table.column("y").numbers(), [308, 1.234, np.nan])
    assert_array_equal(table.column("on").numbers(), [1, np.nan, 0])
    assert table.column("y").place(1) == 'the data, row 2, column "y"'


def test_pandas_particulars():
    frame = pd.DataFrame({0: [1, 2], "g": pd.Categorical(["a", None]), "day": pd.to_datetime(["2024-01-02", None])})
    table = read_table(frame.rename_axis("t"))
    assert table.headers == ("0", "g", "day", "t")
    assert list(table.column("g").labels()) == ["a", ""]
    assert_array_equal(table.column("day").missing, [False, True])
    assert not table.column("day").is_numeric
    assert read_table(pd.DataFrame([[1, 2, 3]], columns=["a", "a", "b"])).column("b").numbers()[0] == 3


def test_dicts_are_padded():
    table = read_table({"a": range(3), "b": np.ma.array([1, 2], mask=[True, False]), "c": [Decimal("0.5")], "d": []})
    assert_array_equal(table.column("b").numbers(), [np.nan, 2, np.nan])
    assert_array_equal(table.column("c").numbers(), [0.5, np.nan, np.nan])
    assert table.column("d").missing.all()


@pytest.mark.parametrize(
    "data",
    [{}, {"y": 3}, {"y": "abc"}, {"y": np.ones((2, 2))}, {"y": [[1], [2]]}, {"y": [1j]}, {"y": [np.inf]}, [1], None],
)
def test_data_that_are_not_columns_of_numbers(data):
    with pytest.raises(DataError):
        read_table(data).column("y").numbers()


@pytest.mark.parametrize("kind", [pl.Int128, pl.UInt128, pl.UInt64, pl.Float32, pl.Decimal(10, 2)], ids=str)
def test_every_kind_of_number_in_polars(kind):
    frame = pl.DataFrame({"y": pl.Series([1, 2]).cast(kind), "z": pl.Series([1, None]).cast(kind)})
    assert_array_equal(read_table(frame).column("y").numbers(), [1, 2])
    assert_array_equal(read_table(frame).column("z").numbers(), [1, np.nan])
