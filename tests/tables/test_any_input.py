"""Whatever is read ends in a table or in a DataError that names the file."""

import csv
import io

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from support import read_bytes
from tables.workbook_files import ods, xlsx

from chalkfit.errors import DataError
from chalkfit.tables import capacity, read_table

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=200, suppress_health_check=list(HealthCheck)
)
PIECES = [*',;\t|"#\n\n\n\r  \0.-<µ', "x", "y", "1", "0,5", "1.234", "1,234", "NA", "Total", "mean", "sep=;", "1e999"]


def read_all(content):
    try:
        table = read_bytes(content, "any.csv")
        for header in table.headers:
            column = table.column(header)
            assert len(column.labels()) == len(table) > 0
            if column.is_numeric:
                assert_array_equal(np.isfinite(column.measurements()[0]), ~column.missing)
        for header in table.headers:
            table.column(header).numbers()
    except DataError as error:
        assert str(error).startswith("any.csv")
        assert str(error).isprintable()


@seeded
@given(st.binary() | st.text().map(str.encode))
def test_any_bytes(content):
    read_all(content)


@seeded
@given(st.lists(st.sampled_from(PIECES), min_size=8, max_size=60))
def test_any_text_that_resembles_a_table(pieces):
    read_all("".join(pieces).encode())


@settings(seeded, max_examples=60)
@given(
    st.sampled_from([xlsx, ods]),
    st.lists(st.lists(st.sampled_from([None, 1, 2.5, True, "x", "y", " ", "#N/A", "Total"]), max_size=4), max_size=7),
)
def test_any_sheet(make, rows):
    read_all(make({"a": rows}))


@seeded
@given(
    st.lists(
        st.tuples(st.sampled_from(["A", "B 2", "c, d", "e;f", "7", "#1"]), st.none() | st.floats(-1e9, 1e9)), min_size=1
    ),
    st.sampled_from([(",", "."), (";", "."), (";", ","), ("\t", "."), ("\t", ","), (",", ",")]),
    st.sampled_from(["", "# note\n", "A title\n\n", "Gain: 2\nDate: today\n"]),
)
def test_written_values_are_read_back(rows, marks, preamble):
    separator, decimal = marks
    text = io.StringIO()
    spelled = [(name, "" if value is None else f"{value:.17e}".replace(".", decimal)) for name, value in rows]
    csv.writer(text, delimiter=separator).writerows([("plate", "y"), *spelled])
    table = read_bytes((preamble + text.getvalue()).encode(), "any.csv")
    assert list(table.column("plate").labels()) == [name for name, _ in rows]
    assert_array_equal(table.column("y").numbers(), np.array([value for _, value in rows], float))


@pytest.mark.parametrize(
    ("make", "says"),
    [
        (lambda: "y\n" + "1\n" * (capacity.MAX_ROWS + 1000), "rows"),
        (lambda: "y," * capacity.MAX_COLUMNS + "y\n1,2\n", "columns"),
        (lambda: "y," * 9999 + "y\n" + "1,2\n" * 3000, "cells"),
        (lambda: "x,y\n1," + "a" * (capacity.MAX_CELL_LENGTH + 1), "characters"),
        (lambda: "x,y\n1,2\n1," + "a" * 200_000, "characters"),
        (lambda: "," * (capacity.MAX_LINE_LENGTH + 2), "characters in one line"),
    ],
)
def test_limits(make, says):
    with pytest.raises(DataError, match=says):
        read_bytes(make().encode(), "big.csv")


def test_limits_of_files_and_frames(tmp_path, monkeypatch):
    with pytest.raises(DataError, match="rows"):
        read_table({"y": range(10**12)})
    monkeypatch.setattr(capacity, "MAX_BYTES", 3)
    (tmp_path / "big.csv").write_bytes(b"y\n1\n")
    with pytest.raises(DataError, match="bytes"):
        read_table(tmp_path / "big.csv")
