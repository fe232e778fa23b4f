from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import read_bytes
from tables.workbook_files import ods, ods_row, xlsx, xlsx_sheet, zipped

import chalkfit
from chalkfit.errors import DataError
from chalkfit.tables import read_table
from chalkfit.tables.formats import archives

ROWS = [[], [None, "Rates"], [], [None, "plate", "y", "on"], [None, 308, 1.234, True], [], [None, "B", "0.5", False]]
kinds = pytest.mark.parametrize("make", [xlsx, ods])


@kinds
def test_values_labels_and_places(make):
    table = read_bytes(make({"empty": [], "notes": [["Read me"]], "data": ROWS}), "book")
    assert table.headers == ("plate", "y", "on")
    assert list(table.column("plate").labels()) == ["308", "B"]
    assert list(table.column("on").labels()) == ["True", "False"]
    assert_array_equal(table.column("y").numbers(), [1.234, 0.5])
    assert table.column("y").place(1) == 'book, sheet "data", row 7, column "y"'


def test_old_excel_format():
    table = read_table(Path(__file__).with_name("rates.xls"))
    assert list(table.column("plate").labels()) == ["308", "309"]
    assert_array_equal(table.column("conc").numbers(), [0.02, 1.234])


@kinds
def test_sheets_are_not_guessed(make):
    book = make({"Day 1": [["y"], [1]], "Day 2": [["y"], [2]]})
    with pytest.raises(DataError, match=r'--sheet "Day 1".*\n.*--sheet "Day 2"'):
        read_bytes(book, "book", wanted=["y"])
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


def test_a_merged_number_labels_each_row_but_is_one_measurement():
    sheet = xlsx_sheet([["x", "y"], [2, 4], [None, 6], [1, 2]], merged="A2:A3")
    spanning = 'table:number-rows-spanned="2" office:value-type="float" office:value="2"'
    rows = [ods_row(row) for row in (["x", "y"], [2, 4], [None, 6], [1, 2])]
    rows[1] = rows[1].replace('office:value-type="float" office:value="2"', spanning)
    for book in (xlsx({"a": sheet}), ods({"a": "".join(rows)})):
        table = read_bytes(book, "book")
        line = chalkfit.fit("data x, y\nb ~ Flat()\ny ~ Normal(b * x, 1)", table, method="map")
        assert line.estimates["b"].map == pytest.approx((2 * 4 + 2 * 6 + 1 * 2) / (4 + 4 + 1))
        mean = chalkfit.fit("data x\nm ~ Flat()\nx ~ Normal(m, 1)", table, method="map")
        assert mean.estimates["m"].map == pytest.approx(1.5)


def formulas(*results, settings=""):
    """A column y of formulas, each with this markup for its result."""
    sheet = xlsx_sheet([["x", "y"], *([n, 99] for n in range(len(results)))])
    for result in results:
        kind = ' t="str"' if result == "text" else ""
        sheet = sheet.replace("><v>99</v>", f"{kind}><f>2*A2</f>{'<v></v>' if kind else result}", 1)
    return xlsx({"a": sheet}, settings=settings)


def ods_formulas(*cells):
    start = '<table:table-row><table:table-cell office:value-type="float" office:value="1"/>'
    rows = [
        f'{start}<table:table-cell table:formula="of:=1"{cell}</table:table-cell></table:table-row>' for cell in cells
    ]
    return ods({"a": ods_row(["x", "y"]) + "".join(rows)})


ZERO, TWO = "<v>0</v>", "<v>2</v>"
ODS_ZERO, ODS_TWO = (f' office:value-type="float" office:value="{value}">' for value in (0, 2))


@pytest.mark.parametrize(
    "book",
    [
        formulas("<v/>", "<v/>"),
        formulas("", TWO),
        formulas(ZERO, ZERO, ZERO),
        formulas(ZERO, settings='<calcPr fullCalcOnLoad="1"/>'),
        ods_formulas(">", ODS_TWO),
        ods_formulas(ODS_ZERO, ODS_ZERO, ODS_ZERO),
    ],
    ids=range(6),
)
def test_formulas_that_were_never_calculated(book):
    table = read_bytes(book, "book")
    assert table.column("x").is_numeric
    with pytest.raises(DataError, match=r'row 2, column "y".*formula.*recalculate'):
        table.column("y").numbers()


@pytest.mark.parametrize(
    "book",
    [
        formulas(ZERO, TWO, "text"),
        formulas(ZERO, TWO, "text", settings='<calcPr fullCalcOnLoad="1"/>'),
        ods_formulas(ODS_ZERO, ODS_TWO, "><text:p/>"),
    ],
    ids=range(3),
)
def test_formulas_that_were_calculated(book):
    assert_array_equal(read_bytes(book, "book").column("y").numbers(), [0, 2, np.nan])


def test_hidden_rows_are_read_and_named():
    rows = [["y"], [1], [5], [3]]
    sheet = xlsx_sheet(rows).replace('<row r="3">', '<row r="3" hidden="1">')
    lines = [ods_row(row) for row in rows]
    lines[2] = lines[2].replace("<table:table-row", '<table:table-row table:visibility="filter"')
    for book in (xlsx({"other": [], "a": sheet}), ods({"other": [[None]], "a": "".join(lines)})):
        fit = chalkfit.fit("data y\nm ~ Flat()\ny ~ Normal(m, 1)", read_bytes(book, "book"), method="map")
        assert fit.rows.used == 3
        assert fit.notes[0].startswith("The sheet hides row 3.")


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
