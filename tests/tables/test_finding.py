"""The table is found among all else that a file holds, and no row of it is lost on the way."""

import random

import pytest
from support import read_bytes
from tables.layouts import Loaded, file
from tables.workbook_files import xlsx

from chalkfit.binding import bind
from chalkfit.errors import DataError, OptionError
from chalkfit.tables.areas import Area, column_letters, column_number, parse_area

XY = "data x, y"
TABLE = "x,y\n1,10\n2,20\n3,30\n"
TWO_READS = "Green\nx,y\n1,5\n2,6\n\nRed\nx,y\n1,7\n2,8\n"
PLACES = 'data x = "column 1", y = "column 2"'


@pytest.mark.parametrize(
    "text",
    [
        "Mode,y\nLower,0\nUpper,16\n\n" + TABLE,
        "y,25\n\n" + TABLE,
        "Scan,first\nMode,y\nGain,2\n" + TABLE,
        "a,b,c\n" + "1,2,3\n" * 400 + "\n" + TABLE,
        TABLE + "\nResults\n,1,2,3\nA,5,6,4\nB,6,4,3\n",
        TABLE + "\nResults\nslope,intercept\n10,0\n",
        TABLE + "\nx,z\n7,1\n8,2\n",
        TABLE + ">>>>>End of Data<<<<<\n",
        'Note,"5 inch\n\n' + TABLE,
        "x,y,,Mean,20\n1,10,,SD,10\n2,20,,,\n3,30,,,\n",
        "x,y,Start,Step\nindex,Volt,-1e-5,2e-9\n1,10\n2,20\n3,30\n",
        "x,y\n(s),[mV]\n1,10\n2,20\n3,30\n",
        "x,y\n\n1,10\n\n\n2,20\n\n3,30\n",
    ],
    ids=lambda text: repr(text)[:50],
)
def test_the_table_with_the_models_columns_is_read(text):
    loaded = Loaded(XY, text)
    assert (loaded.numbers("x"), loaded.numbers()) == ([1, 2, 3], [10, 20, 30])
    assert Loaded("data y", text).numbers() == [10, 20, 30]


@pytest.mark.parametrize(
    "text",
    [
        "1,10\n2,20\n3,30\n",
        "A title\n1,10\n2,20\n3,30\n",
        "Pixels: 3\n>>>>>Begin Data<<<<<\n1\t10\n2\t20\n3\t30\n>>>>>End Data<<<<<\n",
        "TITLE\tscan\nDATE\t26/03/02\nNPOINTS\t3\nXYDATA\n1\t10\n2\t20\n3\t30\n\n[Comments]\nGain\t5\n",
        "Spectrum of the day\n1,0 10,0\n2,0 20,0\n3,0 30,0\n",
        "V,V,V\n1,10,5\n2,20,5\n3,30,5\n",
    ],
    ids=lambda text: repr(text)[:50],
)
def test_columns_are_named_by_their_places(text):
    loaded = Loaded(PLACES, text)
    assert (loaded.numbers("x"), loaded.numbers()) == ([1, 2, 3], [10, 20, 30])


def test_places_count_from_the_left_of_a_range():
    assert Loaded(PLACES, "Gain,2,1,10\nMode,fast,2,20\n", range="C1:D2").numbers() == [10, 20]


def test_a_header_that_repeats_is_named_in_full():
    with pytest.raises(DataError, match=r'"y \(column 2\)" or "y \(column 3\)"'):
        Loaded(XY, "x,y,y\n1,2,3\n")
    assert Loaded('data y = "y (column 3)"', "x,y,y\n1,2,3\n").numbers() == [3]
    assert Loaded('data y = "KO y"', "WT,,KO,\nx,y,x,y\n1,2,3,4\n").numbers() == [4]


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        (TWO_READS, {"A2:B4": [5, 6], "A7:B9": [7, 8]}),
        ("Gain,2\nx,y\na,5\nb,6\n\nx,y\na,7\nb,8\n", {"A2:B4": [5, 6], "A6:B8": [7, 8]}),
        ("x,y,,x,y\n1,5,,1,7\n2,6,,2,8\n", {"A1:B3": [5, 6], "D1:E3": [7, 8]}),
    ],
)
def test_of_several_tables_none_is_guessed_and_each_range_that_is_offered_works(text, choices):
    with pytest.raises(DataError) as caught:
        Loaded(XY, text)
    for area, values in choices.items():
        assert f"--range {area}" in str(caught.value)
        assert Loaded(XY, text, range=area).numbers() == values


def test_a_range_over_several_tables_reads_them_as_one_and_a_title_among_them_is_an_error():
    assert Loaded(XY, "x,y\n1,5\n\nx,y\n2,7\n", range="A1:B5").numbers() == [5, 7]
    with pytest.raises(DataError, match=r'row 6.*"Red"'):
        Loaded(XY, TWO_READS, range="A:B").numbers("x")


def test_the_sheet_with_the_models_columns_is_read():
    book = xlsx(
        {"settings": [["Gain", 2], ["Flashes", 25]], "run": [["x", "y"], [1, 10]], "other": [["x", "z"], [1, 2]]}
    )
    assert Loaded(XY, file(book, "book.xlsx")).account.startswith('Read book.xlsx, sheet "run", A1:B2')


def test_without_a_model_the_largest_block_is_read_and_the_others_are_listed():
    table = read_bytes(b"Gain,2\nMode,5\n\nFit\na,b\n1,2\n3,4\n\nRun\nt,u,v\n1,2,3\n4,5,6\n", "run.csv")
    assert table.headers == ("t", "u", "v")
    assert [(one.title, one.area, one.is_read) for one in table.found] == [
        ("Fit", "A5:B7", False),
        ("Run", "A10:C12", True),
    ]


WELLS = 'data t = "Time" in minutes\ndata y = columns("A1" to "B2") by well'
FIRST_BLOCK = "Time,T,A1,A2\n0:00:00,30,1,2\n0:10:00,30,3,4\n"


@pytest.mark.parametrize("between", ["\n", "\n600\n\n", "\nRead 1\n"])
@pytest.mark.parametrize("temperature", [30, 31])
def test_wells_that_continue_with_the_same_times_are_one_table(between, temperature):
    later = f"Time,T,B1,B2\n0:00:00,{temperature},5,6\n0:10:00,30,7,8\n"
    loaded = Loaded(WELLS, FIRST_BLOCK + between + later)
    assert loaded.numbers() == [1, 3, 2, 4, 5, 7, 6, 8]
    assert loaded.numbers("t") == [0, 10] * 4
    assert "in 2 blocks" in loaded.account
    assert loaded.column("y").place(7).endswith(f"cell D{6 + between.count(chr(10))}")


def test_a_block_under_another_title_does_not_continue_the_table():
    text = "Control\nx,Rep 1\n1,5\n2,6\n\nTreated\nx,Rep 2\n1,7\n2,8\n"
    with pytest.raises(DataError, match="2 tables"):
        Loaded('data x\ndata y = columns("Rep *")', text)


def test_wells_with_other_times_or_read_again_are_another_table():
    with pytest.raises(DataError, match='Cell D5 holds "B2"'):
        Loaded(WELLS, FIRST_BLOCK + "\nTime,T,B1,B2\n0:01:00,30,5,6\n0:11:00,30,7,8\n")
    with pytest.raises(DataError, match="2 tables"):
        Loaded(WELLS.replace("B2", "A2"), FIRST_BLOCK + "\n" + FIRST_BLOCK.replace(",4", ",9"))


def test_headers_that_run_down_are_pointed_out_and_read_transposed():
    text = "Label: OD\nx,1,2,3\n\ny,10,20,3O\n\nEnd Time:,11:00\n"
    with pytest.raises(DataError, match="--transpose"):
        Loaded(XY, text)
    with pytest.raises(DataError, match=r'row 4 \("y"\), cell D4: "3O"'):
        Loaded(XY, text, transpose=True).numbers()
    assert Loaded(XY, text.replace("3O", "30"), transpose=True).numbers() == [10, 20, 30]


def test_a_row_of_units_labels_the_columns_unless_the_model_does():
    loaded = Loaded('data x\ndata y unit "V"\nb ~ Flat()\ny ~ Normal(b * x, 1)', "x,y\n[nm],mV\n1,2\n")
    assert [column.unit for column in bind(loaded.model, loaded.table).model.columns.values()] == ["nm", "V"]


@pytest.mark.parametrize("first", ["s1,ND", "s1,Undetermined", "ctrl,neg", "s1,lost"])
def test_a_first_row_of_words_for_readings_is_no_row_of_units(first):
    loaded = Loaded('data y\nm ~ Flat()\ny ~ Normal(m, 1) censored left at 0 if y == "neg"', f"s,y\n{first}\ns2,4\n")
    assert loaded.labels("y") == [first.partition(",")[2], "4"]


def test_percent_signs_are_a_unit():
    loaded = Loaded("data y", "y;x\n45,5%;1\n0;1\n<3 %;1\n")
    assert loaded.column("y").measurements()[0].tolist() == [45.5, 0, 3]
    assert "is read as 45.5" in loaded.notes[0]
    for mixed in ("y\n45%\n0.5\n", "y\n45 nM\n2 µM\n"):
        with pytest.raises(DataError, match="one unit"):
            Loaded("data y", mixed).numbers()


def test_no_row_of_a_sparse_table_with_gaps_is_lost():
    rng = random.Random(1)
    labels = ["WT", "KD", "pH 5", "Blank", "m", "7", "time 0", "-", "s3", "y"]
    for _ in range(150):
        rows = [
            [rng.choice(labels), *(rng.choice(["", "NA", "ND", f"{rng.gauss(10, 3):.4f}", "4"]) for _ in "xy")]
            for _ in range(rng.randint(2, 9))
        ]
        rng.choice(rows)[2] = "5.5"
        preamble = rng.choice(["", "A title\n", "Operator,Kim\ny,25\n\n", "Date,2026-03-02\nGain,2\n"])
        text = preamble + "g,x,y\n" + "".join(",".join(row) + "\n" * rng.randint(1, 2) for row in rows)
        table = read_bytes(text.encode(), "run.csv", wanted=["x", "y"])
        assert table.headers == ("g", "x", "y"), text
        found = table.column("y").labels()
        assert [cell for cell in found if cell] == [row[2] for row in rows if row[2] not in ("", "NA")], text


def test_ranges():
    assert parse_area(" $b$25:cu386") == parse_area("CU386:B25") == Area(25, 2, 386, 99)
    assert parse_area("B25:CU")[:2] == (25, 2)
    assert [column_number(column_letters(number)) for number in (1, 26, 27, 702, 703)] == [1, 26, 27, 702, 703]
    for wrong in ("B25", "Sheet1!A1:B2", "A0:B2", ":"):
        with pytest.raises(OptionError, match="two corners"):
            parse_area(wrong)
    with pytest.raises(DataError, match="empty in F9:G12"):
        Loaded(XY, TABLE, range="F9:G12")
    with pytest.raises(OptionError, match="--transpose"):
        Loaded(XY, {"x": [1], "y": [2]}, transpose=True)


@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        ("a.pzf", b"PCFFGRA4\0\1", "Prism.*pzfx"),
        ("a.prism", b"PK\x03\x04", "Prism 10.*pzfx"),
        ("a.xls", b"<html><table><tr><td>1", "web page.*xlsx"),
        ("a.eds", b"PK\x03\x04", "qPCR.*export"),
        ("a.jdx", b"##TITLE=a\n##JCAMP-DX=4.24\n1 2 3\n", "JCAMP"),
        ("a", b"%PDF-1.7", "PDF"),
        ("a.rds", b"\x1f\x8b\x08", "write.csv"),
    ],
)
def test_a_format_that_cannot_be_read_is_named(name, content, says):
    with pytest.raises(DataError, match=says):
        read_bytes(content, name)
