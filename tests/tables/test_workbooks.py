from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from tables.workbook_files import ods, ods_row, xlsx, xlsx_sheet, zipped

from chalkfit.errors import DataError
from chalkfit.tables import archives, read_bytes, read_table

ROWS = [[], [None, "Rates"], [], [None, "plate", "y", "on"], [None, 308, 1.234, True], [], [None, "B", "0.5", False]]
kinds = pytest.mark.parametrize("make", [xlsx, ods])


@kinds
def test_values_labels_and_places(make):
    table = read_bytes(make({"empty": [], "notes": [["Read me"]], "data": ROWS}), "book")
    assert table.headers == ("plate", "y", "on")
    assert list(table.column("plate").labels()) == ["308", "B"]
    assert list(table.column("on").labels()) == ["True", "False"]
    assert_array_equal(table.column("y").numbers(), [1.234, 0.5])
    assert table.column("y").place(1) == 'book, row 7, column "y"'


def test_old_excel_format():
    table = read_table(Path(__file__).with_name("rates.xls"))
    assert list(table.column("plate").labels()) == ["308", "309"]
    assert_array_equal(table.column("conc").numbers(), [0.02, 1.234])


@kinds
def test_sheets_are_not_guessed(make):
    book = make({"Day 1": [["y"], [1]], "Day 2": [["y"], [2]]})
    with pytest.raises(DataError, match=r'"Day 1" and "Day 2".*--sheet'):
        read_bytes(book, "book")
    assert read_bytes(book, "book", sheet="day 2").column("y").numbers()[0] == 2
    with pytest.raises(DataError, match='no sheet "Day 3"'):
        read_bytes(book, "book", sheet="Day 3")


def test_hidden_sheets_are_read_only_by_name():
    book = xlsx({"old": [["y"], [1]], "new": [["y"], [2]]}, hidden=["old"])
    assert read_bytes(book, "book").column("y").numbers()[0] == 2
    assert read_bytes(book, "book", sheet="old").column("y").numbers()[0] == 1


@kinds
def test_error_cells(make):
    table = read_bytes(make({"a": [["x", "y"], [1, 2], ["#N/A", "#DIV/0!"]]}), "book")
    assert_array_equal(table.column("x").numbers(), [1, np.nan])
    with pytest.raises(DataError, match=r"row 3.*#DIV/0!"):
        table.column("y").numbers()


def test_merged_labels_apply_to_each_row():
    sheet = xlsx_sheet([["plate", "y"], ["A", 1], [None, 2], [None, 3]], merged="A2:A3")
    assert list(read_bytes(xlsx({"a": sheet}), "book").column("plate").labels()) == ["A", "A", ""]


def test_formatting_to_the_end_of_a_sheet_is_not_data():
    styled = xlsx_sheet([["y"], [1]]).replace("</sheetData>", '<row><c r="XFD1048576" s="0"/></row></sheetData>')
    assert len(read_bytes(xlsx({"a": styled}), "book")) == 1
    assert len(read_bytes(ods({"a": ods_row(["y"]) + ods_row([1], 2) + ods_row([None] * 99, 10**6)}), "book")) == 2


@pytest.mark.parametrize(
    ("book", "says"),
    [
        (xlsx({"a": '<sheetData><row><c r="A1"><v>1</v></c><c r="XFD5000"><v>1</v></c></row></sheetData>'}), "spans"),
        (ods({"a": ods_row(["y"]) + ods_row([1] * 90, 10**6)}), "spans"),
        (ods({"a": ods_row(["y" * 1000], 10**6)}), "unpacked"),
        (xlsx({"a": [["y"], [1]]})[:-40], "cannot be read"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "cannot be read"),
        (zipped({"rates.csv": "y\n1\n"}), "zip archive"),
        (xlsx({"a": []}), "empty"),
        (xlsx({"a": [[1, 2], [3, 4]]}), "no header"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(book, says):
    with pytest.raises(DataError, match=says):
        read_bytes(book, "book")


def test_what_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 50_000)
    with pytest.raises(DataError, match="unpacked"):
        read_bytes(xlsx({"a": " " * 60_000}), "book")
    parts = {
        "xl/workbook.xml": "",
        "xl/sharedStrings.xml": f"<sst><si><t>a</t></si><si><t>{'b' * 1000}</t></si></sst>",
        "xl/worksheets/sheet1.xml": "<sheetData>" + '<c t="s"><v>1</v></c>' * 60,
    }
    with pytest.raises(DataError, match="unpacked"):
        read_bytes(zipped(parts), "book")
