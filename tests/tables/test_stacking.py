"""Columns and files, one below the other, and tables that are joined to them."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables.layouts import Loaded, file
from tables.workbook_files import xlsx, xlsx_sheet

import chalkfit
from chalkfit.errors import DataError, ModelError, OptionError
from chalkfit.tables import capacity
from chalkfit.tables.areas import cell_name

WIDE = "x,A1,A2,B1\n1,11,21,31\n2,12,22,32\n"
BY_WELL = 'data x\ndata y = columns("A1" to "B1") by well'
GROUPS = 'data x\ndata y = columns("WT", "KO") by g'


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(
    st.integers(2, 4),
    st.integers(2, 6),
    st.booleans(),
    st.sampled_from(["text", "workbook"]),
    st.sampled_from([[], [["Reader", "simulated"], ["x", 600], []], [["Absorbance"]]]),
    st.integers(0, 2),
    st.data(),
)
def test_each_value_keeps_its_well_its_time_and_its_cell(times, wells, transposed, kind, above, indent, data):
    names = [f"B{n + 1}" for n in range(wells)]
    values = np.random.default_rng(times).uniform(1, 2, (times, wells)).round(4)
    rows = [["x", *names], *([time, *row] for time, row in enumerate(values.tolist()))]
    time, well = data.draw(st.integers(0, times - 1)), data.draw(st.integers(0, wells - 1))
    row, column = (well + 1, time + 1) if transposed else (time + 1, well + 1)
    cells = [*above, *([None] * indent + list(line) for line in (zip(*rows, strict=True) if transposed else rows))]
    text = "".join(",".join("" if cell is None else str(cell) for cell in line) + "\n" for line in cells)

    lines = f'data x\ndata y = columns("B1" to "{names[-1]}") by well'
    loaded = Loaded(lines, text if kind == "text" else xlsx({"a": cells}), transpose=transposed)
    assert loaded.numbers() == values.T.ravel().tolist()
    assert loaded.numbers("x") == list(range(times)) * wells
    assert loaded.labels("well") == np.repeat(names, times).tolist()
    place = loaded.column("y").place(well * times + time)
    assert place.endswith(f"cell {cell_name(len(above) + row + 1, indent + column + 1)}")


@pytest.mark.parametrize(
    ("picked", "wells"),
    [
        ('"B1", "A1"', "B1 A1"),
        ('"a*"', "A1 A2"),
        ('"*1"', "A1 B1"),
        ('"*"', "A1 A2 B1"),
        ('"A01" to "A02", "B01"', "A1 A2 B1"),
        ('"column 3" to "column 4"', "A2 B1"),
    ],
)
def test_lists_ranges_and_patterns(picked, wells):
    assert Loaded(f"data x\ndata y = columns({picked}) by well", WIDE).labels("well")[::2] == wells.split()


@pytest.mark.parametrize(
    ("text", "picked"),
    [
        ("rep,0,0.5,10\n1,4,5,6\n", '"0" to "10"'),
        ("rep;0;0,5;10\na;4;5;6\nb;4;5;6\n", '"0", "0.5", "10"'),
        ("0,0.5,10\n4,5,6\n", '"0" to "10"'),
        ("0 µM,0.5 µM,10 µM\n4,5,6\n", '"* µM"'),
        ("Dose,,\n0,0.5,10\n4,5,6\n", '"0" to "10"'),
    ],
)
def test_headers_that_are_numbers_can_be_used_as_numbers(text, picked):
    loaded = Loaded(f"data y = columns({picked}) by x", text)
    assert set(zip(loaded.numbers("x"), loaded.numbers(), strict=True)) == {(0, 4), (0.5, 5), (10, 6)}


SPANNING = [["x", "WT", None, "KO", None], [1, 11, 21, 31, 41], [2, 12, 22, 32, 42]]


@pytest.mark.parametrize(
    "content",
    [
        "x,WT,,KO,\n1,11,21,31,41\n2,12,22,32,42\n",
        "x,WT,WT,KO,KO\n1,11,21,31,41\n2,12,22,32,42\n",
        ",WT,,KO,\nx,r1,r2,r1,r2\n1,11,21,31,41\n2,12,22,32,42\n",
        "x,WT,,KO,\n,1,2,1,2\n1,11,21,31,41\n2,12,22,32,42\n",
        ",WT,,,KO,,\nx,a,b,Mean,a,b,Mean\n1,11,21,16,31,41,36\n2,12,22,17,32,42,37\n",
        "x,WT,,KO,,\n1,11,21,31,41,spilt\n2,12,22,32,42,\n",
        xlsx({"a": xlsx_sheet([SPANNING[0], [*SPANNING[1], 26], [*SPANNING[2], 27]], merged="B1:C1 D1:E1")}),
    ],
    ids=range(7),
)
def test_columns_under_one_header_are_its_replicates(content):
    loaded = Loaded(GROUPS, content)
    assert loaded.numbers() == [11, 12, 21, 22, 31, 32, 41, 42]
    assert loaded.labels("g") == ["WT"] * 4 + ["KO"] * 4


def test_counts_that_happen_to_be_1_and_2_do_not_number_the_replicates():
    assert Loaded(GROUPS, "x,WT,,KO,\na,1,2,1,2\nb,0,3,5,2\n").numbers() == [1, 0, 2, 3, 1, 5, 2, 2]


def test_an_sd_under_a_spanning_header_is_a_column_of_its_own():
    lines = 'data y = columns("WT" to "KO") by g\ndata sd = columns("* SD")'
    loaded = Loaded(lines, ",WT,,KO,\nx,Mean,SD,Mean,SD\n1,11,0.1,31,0.3\n")
    assert (loaded.numbers(), loaded.numbers("sd")) == ([11, 31], [0.1, 0.3])


@pytest.mark.parametrize(
    ("lines", "text", "says"),
    [
        (GROUPS, "x,WT,KO,\n1,2,3,2.5\n", '"column 4" has no header'),
        (GROUPS, "x,,WT,,,KO,\n1,2,3,4,5,6,7\n", '"column 2" has no header'),
        ('data y = columns("a 1" to "b 1")', "a 1,a 2,a mean,b 1\n1,3,2,4\n", '"a mean"'),
        ('data y = columns("A1" to "B1", "A2")', WIDE, '"A2" is named twice'),
        ('data y = columns("B1" to "A1")', WIDE, 'Write "A1" to "B1"'),
        ('data y = columns("A1" to "H12")', WIDE, 'no column "H12"'),
        ('data y = columns("a", "b")', "a,b\nmV,V\n1,2\n", '"a" of run.csv is in mV'),
        ('data y = columns("A*")\ndata x = columns("B1")\nb ~ Flat()\ny ~ Normal(b * x, 1)', WIDE, "paired"),
        ('data y = columns("A*")\ndata B1\nb ~ Flat()\ny ~ Normal(b, 1)\nB1 ~ Normal(b, 1)', WIDE, "count as often"),
    ],
)
def test_stacks_that_are_refused(lines, text, says):
    with pytest.raises(DataError, match=says):
        Loaded(lines, text)


def test_stacks_of_different_sizes_serve_different_likelihoods():
    lines = 'data y = columns("A*")\ndata z = columns("B1")\nb ~ Flat()\ny ~ Normal(b, 1)\nz ~ Normal(b, 1)'
    assert Loaded(lines, WIDE).numbers("z") == [31, 32, None, None]


def test_a_column_can_be_stacked_and_serve_the_others_too():
    loaded = Loaded('data blank = "A1"\ndata y = columns("A1", "A2")', WIDE)
    assert (loaded.numbers(), loaded.numbers("blank")) == ([11, 12, 21, 22], [11, 12, 11, 12])


def test_empty_wells_and_rows_are_left_out_and_counted():
    loaded = Loaded(BY_WELL, "x,A1,A2,B1\n1,11,,31\n2,12,,\n0\n0\n")
    assert loaded.numbers() == [11, 12, 31, None]
    assert "into 4 rows, without 1 column and 2 rows that had no readings" in loaded.account


def test_a_row_of_means_is_refused_but_many_wells_raise_no_false_alarm():
    values = np.random.default_rng(1).normal(10, 2, (4, 384)).round(1)
    lines = [",".join(["s", *(f"w{n}" for n in range(384))]), *(",".join(map(str, ["a", *row])) for row in values)]
    assert len(Loaded('data y = columns("w*")', "\n".join(lines)).numbers()) == values.size
    lines.append(",".join(["", *(f"{mean:.3f}" for mean in values.mean(axis=0))]))
    with pytest.raises(DataError, match=r"cell B6.*one more measurement"):
        Loaded('data y = columns("w*")', "\n".join(lines)).numbers()


def test_a_table_that_is_stacked_already_is_read_as_it_is():
    assert Loaded(BY_WELL, "x,well,y\n1,A1,5\n2,B1,6\n").numbers() == [5, 6]


@pytest.mark.parametrize("header", ["Well", "y"])
def test_a_name_that_stacking_makes_does_not_choose_between_wide_tables(header):
    export = f"Reader,simulated\n\nx,A1,A2,B1\n1,11,21,31\n2,12,22,32\n\nResults\n{header},A1,A2,B1\nMax,12,22,32\n"
    lines = 'data y = columns("A1" to "B1") by well'
    with pytest.raises(DataError, match=r"(?s)has 2 tables.*--range A3:D5"):
        Loaded(lines, export)
    with pytest.raises(DataError, match="has 2 tables"):
        chalkfit.fit(lines + "\nm ~ Flat()\ny ~ Normal(m, 1)", file(export), by="Well")
    assert Loaded(lines, export, range="A3:D5").numbers() == [11, 12, 21, 22, 31, 32]


def test_such_a_name_still_finds_a_table_that_is_stacked_already():
    content = "x,setting,limit\n1,2,3\n4,5,6\n7,8,9\n\nReadings\nx,well,y\n1,A1,5\n2,B1,6\n"
    assert Loaded(BY_WELL, content).numbers() == [5, 6]


def test_what_would_pass_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(capacity, "MAX_ROWS", 5)
    with pytest.raises(DataError, match="stacking 3 columns of 2 rows would give 6 rows"):
        Loaded(BY_WELL, WIDE)
    with pytest.raises(DataError, match="stacking 3 files would give 6 rows"):
        Loaded("data y", *(file("y\n1\n2\n", name) for name in "abc"))


def test_files_are_stacked_by_their_headers_and_each_keeps_its_decimal_mark():
    loaded = Loaded("data x, y, file", file("x,y\n1,1.5\n", "run/WT.csv"), file("Y;X\n2,5;2\n3O;3\n", "run/KO.txt"))
    assert (loaded.labels("file"), loaded.numbers("x")) == (["WT", "KO", "KO"], [1, 2, 3])
    assert loaded.column("y").readable()[0][:2].tolist() == [1.5, 2.5]
    with pytest.raises(DataError, match=r'run/KO\.txt, row 3, column "Y": "3O"'):
        loaded.numbers()


def test_wide_files_are_stacked_each_as_it_stands():
    loaded = Loaded(BY_WELL + "\ndata file", file(WIDE, "day 1/od.csv"), file("A1,B1,x\n7,8,5\n", "day 2/od.csv"))
    assert loaded.numbers() == [11, 12, 21, 22, 31, 32, 7, 8]
    assert loaded.numbers("x") == [1, 2] * 3 + [5, 5]
    assert loaded.labels("file") == ["day 1/od"] * 6 + ["day 2/od"] * 2


def test_files_may_hold_different_responses_but_none_may_lack_them_all(tmp_path):
    both = "data y, z\nm ~ Flat()\ny ~ Normal(m, 1)\nz ~ Normal(m, 1)"
    assert Loaded(both, file("y\n1\n", "a"), file("z\n2\n", "b")).numbers("z") == [None, 2]
    with pytest.raises(DataError, match='b has no column "y"'):
        Loaded("data y", file("y\n1\n", "a"), file("z\n2\n", "b"))
    (tmp_path / "a.csv").write_text("y\n1\n")
    with pytest.raises(OptionError, match="given twice"):
        Loaded("data y", tmp_path / "a.csv", tmp_path / ".." / tmp_path.name / "a.csv")


@pytest.mark.parametrize(
    "copy",
    [
        WIDE,
        "Saved again,on Tuesday\r\n\r\n" + WIDE.replace("\n", "\r\n"),
        xlsx({"a": [["x", "A1", "A2", "B1"], [1, 11, 21, 31], [2, 12, 22, 32]]}),
    ],
    ids=["bytes", "export", "workbook"],
)
def test_a_copy_of_a_file_is_refused(copy):
    files = file(WIDE, "a.csv"), file(WIDE.replace("32", "33"), "b.csv"), file(copy, "c")
    assert len(Loaded(BY_WELL, *files[:2]).numbers()) == 12
    for read in (lambda: Loaded(BY_WELL, *files), lambda: chalkfit.explore(list(files))):
        with pytest.raises(OptionError, match=r"c has the same rows as a\.csv, so they would count twice"):
            read()


def test_equal_frames_are_refused_unless_a_label_or_a_limit_tells_them_apart():
    with pytest.raises(OptionError, match="Table 2 has the same rows as table 1"):
        Loaded("data y", {"y": [1, 2]}, {"y": [1, 2]})
    assert Loaded("data y", {"y": [1], "day": ["Mon"]}, {"y": [1], "day": ["Tue"]}).numbers() == [1, 1]
    assert len(Loaded("data y", {"y": ["<1"]}, {"y": ["1"]}).table) == 2


def test_files_without_measurements_may_have_one_design():
    model = "data x, y, file\nb[file] ~ Normal(0, 1)\ny ~ Normal(b[file] * x, 1)"
    assert chalkfit.simulate(model, [file("x\n1\n2\n", name) for name in "ab"]).rows == 4


@pytest.mark.parametrize(
    "layout",
    [
        "Well,strain\nB01,c\nA01,a\nA02,b\nH12,d\n",
        "Plate of Monday\n\nstrain,position\na,a1\nb,a2\nc,b1\n",
        "strain,1,2\nA,a,b\nB,c,\n",
        "strain\n<>,1,2\nA,a,b\nB,c,\n\ndose\n<>,1,2\nA,1,2\nB,4,8\n",
        pd.DataFrame({"well": ["A1", "A2", "B1"], "strain": list("abc")}),
    ],
    ids=range(5),
)
def test_a_map_is_joined_as_a_list_or_as_a_grid(layout):
    loaded = Loaded(BY_WELL + "\ndata strain", WIDE, join=[layout])
    assert loaded.labels("strain") == list("aabbcc")
    assert "to 6 rows, with none unmatched" in loaded.account


def test_rows_without_a_match_are_missing_and_counted():
    loaded = Loaded(BY_WELL + "\ndata dose", WIDE, join=["well,dose\nA2,0.5\n,7\n"])
    assert loaded.numbers("dose") == [None, None, 0.5, 0.5, None, None]
    assert '4 rows are unmatched ("A1" and "B1")' in loaded.account
    assert loaded.column("dose").place(2) == 'map.csv, row 2, column "dose"'


def test_joins_match_on_every_shared_name_and_build_on_each_other():
    plates = file(WIDE, "p1.csv"), file(WIDE.replace("11", "13"), "p2.csv")
    maps = ["file,well,strain\np1.csv,A1,a\np2,A1,b\n", file("strain,dose\nb,2\na,1\n", "doses.csv")]
    assert Loaded(BY_WELL + "\ndata dose", *plates, join=maps).numbers("dose")[::6] == [1, 2]


def test_of_several_maps_in_a_file_one_is_named_after_a_hash_sign(tmp_path):
    def layout(strain):
        return [["well", "strain"], ["A1", strain]]

    path = tmp_path / "maps #2.xlsx"
    path.write_bytes(xlsx({"Day 1": layout("a"), "Day 2": [*layout("b"), [], *layout("c")]}))
    with pytest.raises(DataError) as caught:
        Loaded(BY_WELL + "\ndata strain", WIDE, join=[path])
    offered = re.findall(r'--join "(.*?)"', str(caught.value))
    assert [Loaded(BY_WELL + "\ndata strain", WIDE, join=[Path(one)]).labels("strain")[0] for one in offered] == list(
        "abc"
    )


def test_labels_that_look_like_wells_are_matched_only_where_names_are_not_enough():
    assert Loaded("data y, batch", "id,drug,y\nS1,a,1\nS2,b,2\n", join=["drug,batch\na,B1\nb,B2\n"]).labels(
        "batch"
    ) == ["B1", "B2"]
    assert Loaded("data y, z", "at,plate,y\nA2,1,5\n", join=["plate,well,z\n1,A01,7\n1,A02,8\n"]).numbers("z") == [8]


def test_numbers_match_by_value_unless_a_table_tells_two_spellings_apart():
    assert Loaded("data y, z", "id,y\n0.50,1\n", join=["id,z\n0.5,7\n"]).numbers("z") == [7]
    assert Loaded("data y, z", "id,y\n1.1,1\n1.10,2\n", join=["id,z\n1.10,7\n"]).numbers("z") == [None, 7]


@pytest.mark.parametrize(
    ("lines", "layout", "says"),
    [
        (BY_WELL, "well,strain\nA1,a\nA2,b\nA01,a\n", r'row 4.*"A01" is also in row 2'),
        ('data y = "A1"', "well,strain\nA01,a\nA02,b\n", 'It has "well" and "strain"'),
        (BY_WELL, "tube,strain\nfirst,a\n", "shares no column"),
        (BY_WELL, "well,strain\nH1,a\n", r'No row.*"A1".*"H1"'),
        (BY_WELL, "well\nA1\n", "adds no column"),
        (BY_WELL + "\ndata end\nm ~ Flat()\nend ~ Normal(m, 1)", "well,end\nA1,3\n", "in 2 rows"),
    ],
)
def test_joins_that_are_refused(lines, layout, says):
    with pytest.raises(DataError, match=says):
        Loaded(lines, WIDE, join=[layout])


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("data y = columns(A1 to H12)", r'columns\("A1" to "H12"\) by well'),
        ('data y = "OD" by well', r'columns\("A1" to "H12"\) by well'),
        ('data t = "Time" in hour', "Did you mean 'hours'"),
        ('data t = "Time" as "ss" in hours', '"mm:ss"'),
        ('data t = "Time" in', '"Time" in hours'),
        ('data y = columns("a", "b"), z = "y"', "both be the column"),
    ],
)
def test_slips_in_a_data_line(line, says):
    with pytest.raises(ModelError, match=says):
        Loaded(line, WIDE)


def test_the_new_words_are_still_names():
    lines = "data by, columns\ndata in = 'z'\nas ~ Flat()\nby ~ Normal(as * columns + in, 1)"
    assert Loaded(lines, "by,columns,z\n1,2,3\n").numbers("in") == [3]
