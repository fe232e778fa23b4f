"""Files as people save them give the right values, or an error that names the cause."""

import io
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import read_bytes

from chalkfit.errors import DataError, OptionError
from chalkfit.tables import Whereabouts, read_table


def read(text, **options):
    return read_bytes(text.encode(), "rates.csv", **options)


def numbers(text, header="y", **options):
    return read(text, wanted=[header], **options).column(header).numbers()


SAME_TABLE = {
    "plain": "x,y\n0.5,12\n1.25,-3\n",
    "no last line end": "x,y\n0.5,12\n1.25,-3",
    "CRLF": "x,y\r\n0.5,12\r\n1.25,-3\r\n",
    "CR": "x,y\r0.5,12\r1.25,-3\r",
    "doubled CR": "x,y\r\r\n0.5,12\r\r\n1.25,-3\r\r\n",
    "DOS end mark": "x,y\r\n0.5,12\r\n1.25,-3\r\n\x1a",
    "NUL padding": "x,y\n0.5\0\0,12\n1.25,-3\n\0\0",
    "tabs": "x\ty\n0.5\t12\n1.25\t-3\n",
    "tabs and decimal commas": "x\ty\n0,5\t12\n1,25\t-3\n",
    "commas and tabs": "x,\ty\n0.5,\t12\n1.25,\t-3\n",
    "bars": "x|y\n0.5|12\n1.25|-3\n",
    "semicolons": "x;y\n0,5;12\n1,25;-3\n",
    "semicolons, comma in header": "x;y;a, b\n0,5;12;c\n1,25;-3;d\n",
    "semicolon in a note": "x,y,a;b\n0.5,12,c;d\n1.25,-3,\n",
    "sep line": "sep=;\nx;y\n0,5;12\n1,25;-3\n",
    "quoted": '"x","y"\n"0.5","12"\n"1.25","-3"\n',
    "quoted decimal commas": 'x,y\n"0,5",12\n"1,25",-3\n',
    "spaces after commas": 'x, y, note\n0.5, 12, "a, b"\n1.25, -3, c\n',
    "case and spaces": " X , Y \n0.5,12\n1.25,-3\n",
    "single spaces": "x y\n0.5 12\n1.25 -3\n",
    "aligned": "   x    y\n0.50   12\n1.25   -3\n",
    "aligned with a rule": "   x    y\n----  ---\n0.50   12\n1.25   -3\n",
    "aligned with decimal commas": "Run 3, March\n   x    y\n0,50   12\n1,25   -3\n",
    "aligned under a title": "Rates of the second run\nx y\n0.5 12\n1.25 -3\n",
    "aligned with labels": "name     x    y\nA one  0.5   12\nB      1.25  -3\n",
    "aligned with quotes": '"name" "x" "y"\n"A one" 0.5 12\n"B" 1.25 -3\n',
    "aligned with a footer": "x    y\n0.5  12\n1.25 -3\n\nExported by the plate reader\n",
    "comments": '# a, "b\n#\n# 1,2,3\nx,y\n0.5,12\n1.25,-3\n',
    "many comments": "# a\n" * 1000 + "x,y\n0.5,12\n1.25,-3\n",
    "savetxt": "# x y\n5.0e-01 1.2e+01\n1.25e+00 -3.0e+00\n",
    "savetxt with commas": "# made today\n# x,y\n0.5,12\n1.25,-3\n",
    "title": "Rates\nx,y\n0.5,12\n1.25,-3\n",
    "title with a comma": "Run three, second try\nx,y\n0.5,12\n1.25,-3\n",
    "title with a number": "Run, 3\n\nx,y\n0.5,12\n1.25,-3\n",
    "title with an open quote": '"Rates\nx,y\n0.5,12\n1.25,-3\n',
    "row of units": "x,y\nmM,1/s\n0.5,12\n1.25,-3\n",
    "row of units with none": "x,y\n-,-\n0.5,12\n1.25,-3\n",
    "aligned with units": "   x    y\n(mM)  (V)\n0.50   12\n1.25   -3\n",
    "units behind the numbers": "x,y\n0.5 mM,12%\n1.25 mM,-3%\n",
    "header on each page": "x,y\n0.5,12\nx,y\n1.25,-3\n",
    "markers": "[Header]\nGain,2\n[Data]\nx,y\n0.5,12\n1.25,-3\n[End]\n",
    "closing line": "x,y\n0.5,12\n1.25,-3\nEnd of data\n",
    "closing time": "x,y,z\n0.5,12,1\n1.25,-3,1\nEnd Time:,2026-03-02 11:00\n",
    "long preamble": "".join(f"Setting {n}: {n} units\n" for n in range(900)) + "x;y\n0,5;12\n1,25;-3\n",
    "year as title": "2024\nx,y\n0.5,12\n1.25,-3\n",
    "padded title": "Rates,\n,\nx,y\n0.5,12\n1.25,-3\n",
    "details": "Operator,Kim\nTemperature,25\nMode,fast\nGain,2\n\nx,y\n0.5,12\n1.25,-3\n",
    "details without a gap": "Operator,Kim\nTemperature,25\nx,y\n0.5,12\n1.25,-3\n",
    "details above labels": "Operator,Kim\nGain,2\n\nplate,x,y\nA,0.5,12\nB,1.25,-3\n",
    "group names": ",Measured,\nplate,x,y\nA,0.5,12\nB,1.25,-3\n",
    "empty rows": "\n\nx,y\n\n0.5,12\n  \n,\n1.25,-3\n,\n\n",
    "empty columns": ",x,,y,\n,0.5,,12,\n,1.25,,-3,\n",
    "trailing separators": "x,y\n0.5,12,\n1.25,-3,\n",
    "note of two lines": 'x,y,note\n0.5,12,"one,\ntwo"\n1.25,-3,5" disc\n',
    "footer": "x,y\n0.5,12\n1.25,-3\n\nMeasured on Monday, by hand, twice\nSource: notebook\n",
    "code fence": "```csv\nx,y\n0.5,12\n1.25,-3\n```\n",
    "typography": "x,y\n\u00a00.5,１２\n1.25\u200b,−3\n",
    "Fortran": "x y\n5.0D-01 12\n1.25 -3\n",
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_spellings_of_one_table(text):
    assert_array_equal(numbers(text, "x"), [0.5, 1.25])
    assert_array_equal(numbers(text, "y"), [12, -3])
    assert_array_equal(read(text).column("y").numbers(), [12, -3])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("name", ["µ", "µM", "ä", "Länge (µm)", "°C", "é", "±", "ÄÖÜß", "€", "Å", "m²"])
@pytest.mark.parametrize("rows", [1, 900])
def test_encodings(encoding, name, rows):
    table = read_bytes((f"{name},y\n" + f"{name},1\n" * rows).encode(encoding), "a.csv")
    assert table.headers == (name, "y")
    assert set(table.column(name).labels()) == {name}


@pytest.mark.parametrize("name", ["σ₀", "длина", "長さ", "🧪"])
def test_other_scripts(name):
    assert read(f"{name}\n1\n").headers == (name,)
    assert read_bytes(f"\ufeff{name}\n1\n".encode("utf-16-be"), "a.txt").headers == (name,)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("y\n0,5\n1,25\n3\n", [0.5, 1.25, 3]),
        ("y\n1\n\n2\n\n\n", [1, np.nan, 2]),
        ("Lengths of the spindles\ny\n1\n", [1]),
        ("# y\n1\n2\n", [1, 2]),
        ("y\n1.234\n2.345\n", [1.234, 2.345]),
        ('x,y\n0.5,"1,234"\n1,12\n', [1234, 12]),
        ('y\n"1,234"\n"1,234,567"\n', [1234, 1234567]),
        ('y\n"1,234"\n850.5\n', [1234, 850.5]),
        ("x;y\n0,5;1,234\n", [1.234]),
        ("x;y\n0,5;1.234\n1;12\n", [1234, 12]),
        ("x;y\n1;1.234,5\n1;2.000\n", [1234.5, 2000]),
        ("x;y\n1;1\u202f234,5\n1;2\u00a0000\n", [1234.5, 2000]),
        ("x;y\n1;1'234.5\n", [1234.5]),
        ("x;y\n1;1,234E+03\n", [1234]),
        ("x;y\n" + "1;1,234\n" * 9000 + "0,5;1,234\n", [1.234] * 9001),
        ('y,wells\n1.234,"1,2"\n2.345,all\n3.456,none\n', [1.234, 2.345, 3.456]),
        ("x;y\n1;1,234\n2;1200\n", [1.234, 1200]),
        ("y\n１．２３４\n", [1.234]),
        ("y\n1\n1\n2\n4\n8\n16\n", [1, 1, 2, 4, 8, 16]),
        ("y\n1\n0\n1\n1\n1\n4\n", [1, 0, 1, 1, 1, 4]),
        ("y\nTRUE\nfalse\n", [1, 0]),
        ("y,x\n#N/A,1\nNA,1\nNaN,1\nN/A,1\n,1\n2,1\n", [np.nan] * 5 + [2]),
        ("# x y\n#N/A 1\n2 3\n", [1, 3]),
        ("plate,y\nA,NA\nB,\nC,1\n", [np.nan, np.nan, 1]),
        ("plate,y\n#1,5\n#2,6\n", [5, 6]),
        ("x,y\n1,2\n3\n4\n", [2, np.nan, np.nan]),
        ("x    y    z\n1    2    3\n4         6\n     8    9\n", [2, np.nan, 8]),
        ("y,0.1,0.5\n1,2,3\n4,5,6\n", [1, 4]),
        ("plate\ty\nB 2\t\n", [np.nan]),
        ("NA,y\n1.4,2\n", [2]),
        ("kind,y\nfree,1\ntotal,5\nfree,2\ntotal,7\n", [1, 5, 2, 7]),
        ("strain,y\nWistar,1\nLewis,5\nSD,2\n", [1, 5, 2]),
        ("y\n1\n2\n3\n\n2\n", [1, 2, 3, np.nan, 2]),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_values(text, expected):
    assert_array_equal(numbers(text), expected)


@pytest.mark.parametrize(
    ("text", "headers"),
    [
        ("# of cells,time\n1,2\n", ("# of cells", "time")),
        ("#,time\n1,2\n", ("#", "time")),
        ("Spindle Length\n1\n2\n", ("Spindle Length",)),
        ("length, um\n1.5\n2\n", ("length, um",)),
        ("time (s) signal (V)\n1 2\n", ("time (s)", "signal (V)")),
        ("cell count   mean size\n1 2\n", ("cell count", "mean size")),
        ('"length\n(um)",n\n1,2\n', ("length\n(um)", "n")),
        (",a\n0,2\n", ("column 1", "a")),
        ("plate,state\nA,on\nB,off\n", ("plate", "state")),
        ("state\nall on\nall off\n", ("state",)),
    ],
)
def test_headers(text, headers):
    assert read(text).headers == headers


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", ["empty"]),
        ("x,y\n", ["no data"]),
        ("1,2\n3,4\n", ['no column "y"', '"column 1" and "column 2"']),
        ("A,2\nB,4\n", ['"column 1" and "column 2"']),
        ("1.5 2\n3 4\n", ['"column 1" and "column 2"']),
        ("x,y\nspilt,ND\n1,2\n", ["row 2", "ND", "censored"]),
        ("# c\n\nx,y\n1,2\n\n3,1O3\n", ['rates.csv, row 6, column "y"', "1O3", "Correct the cell"]),
        ('n,y\n"a\nb",2\nc,?\n', ["row 4"]),
        ("y\n1\ninf\n", ["row 3", "finite"]),
        ("y\n1\n1e999\n", ["row 3", "finite"]),
        ("y\n1\n1_000\n", ["1_000"]),
        ("y\n1\n10²\n", ["10²"]),
        ("y\n1\n1.2.2024\n", ["1.2.2024"]),
        ("y\n1\n\x1b[2J\n", ["\\x1b[2J"]),
        ("y\n1\n<0.05\n", ["<0.05", "limit"]),
        ("y\n1,234\n12\n", ["row 2", "1.234 or 1234"]),
        ('x,y\n1,"1,234"\n', ["1.234 or 1234"]),
        ("x;y\n1;1.234\n", ["1.234 or 1234"]),
        ("a;b;y\n0,5;0.5;1,234\n", ["1.234 or 1234"]),
        ("x\ty\n1\t1.234\n2\t2.345\n3\t0,5\n", ["1.234 or 1234"]),
        ('wells,y\n"1,2",1.234\n"3,4",2.345\n', ["1.234 or 1234"]),
        ("x;y\n1;0,5\n2;0,7\n3;0.9\n", ["row 4", "decimal mark"]),
        ("x,y\n1,2\n3,4,5\n", ["row 3", "3 cells"]),
        ("x,y\n0,5,2\n1,5,3\n", ["row 2", "3 cells"]),
        ("x,y,note\n1,2,\n1,5,3,\n", ["row 3", "4 cells"]),
        ("x y z\n1 2 3\n4 6\n", ["row 3", "2 cells"]),
        ("x y\n1 2\n4 5 6\n", ["row 3", "3 cells"]),
        ('y,note\n1,"open\n2,b\n3,c\n', ["row 2", "quote"]),
        ('y,note\n1,a\n2,"\n3,"\n4,b\n', ["row 3", "quote"]),
        ("plate,y\nA,1\nB,2\nTotal,3\n", ["row 4", "summary"]),
        ("plate,y\nA,1\nB,2.4\nMean,1.7\nSD,0.99\n", ["row 4", "Mean"]),
        ("plate,well,y\nA,a,1\nA,b,2\nA,mean,1.5\nB,a,5\nB,b,8\nB,mean,6.5\n", ["row 4", "mean"]),
        ("y\n1\n2\n4\n6\n\n3.25\n2.217\n", ["row 7", "mean"]),
        ("plate,y\nA,1\nB,2\nC,4\n,7\n", ["row 5", "sum"]),
        ("plate,y\nA,1\nB,2\n\nplate,y\nC,3\n", ["2 tables", "--range A1:B3", "--range A5:B6"]),
        ("plate,y\nA,1\nB,2\n\nplate,y,sd\nA,1,3\n", ["2 tables"]),
        ("plate,y\nA,1\n\nthe last,1O3\n", ["row 4", "1O3"]),
        ("y\n11\n12\n14\n13\n50\n", ["row 6", "sum"]),
        ("y\n11\n12\n14\n12.33333333\n1.53\n", ["row 5", "mean"]),
        ("y,y\n1,2\n", ["2 columns"]),
        ("x\0,\0y\0\n\0", ["UTF-16"]),
    ],
)
def test_refusals(text, says):
    with pytest.raises(DataError) as caught:
        numbers(text)
    for words in says:
        assert words in str(caught.value)


def test_paths_and_standard_input(tmp_path, monkeypatch):
    path = tmp_path / "rates.csv"
    path.write_bytes(b"y\n1\n")
    assert read_table(path).source == str(path)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("µ\n2\n".encode("utf-16"))))
    assert_array_equal(read_table("-").column("µ").numbers(), [2])
    with pytest.raises(DataError, match=r"Did you mean 'rates\.csv'"):
        read_table(tmp_path / "rate.csv")
    with pytest.raises(DataError, match="cannot be read"):
        read_table(tmp_path)
    with pytest.raises(OptionError, match="--sheet"):
        read_table(path, at=Whereabouts("a"))
