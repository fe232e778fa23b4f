"""The data tables of Prism's files."""

import pytest
from tables.layouts import Loaded, file

from chalkfit.errors import DataError, OptionError
from chalkfit.tables import capacity, sheet_names

GROUPS = 'data x = "dose"\ndata y = columns("WT" to "KO") by g'


def data_set(kind, title, *subcolumns):
    def cell(text):
        return f'<d Excluded="1">{text[:-1]}</d>' if text.endswith("*") else f"<d>{text.strip('_')}</d>"

    inner = "".join(f"<Subcolumn>{''.join(map(cell, cells.split()))}</Subcolumn>" for cells in subcolumns)
    return f"<{kind}><Title>{title}</Title>{inner}</{kind}>"


def table(*sets, title="Data 1", y="replicates", x="numbers"):
    return f'<Table XFormat="{x}" YFormat="{y}"><Title>{title}</Title>{"".join(sets)}</Table>'


def prism(*tables, prologue=""):
    opening = f'<?xml version="1.0"?>{prologue}<GraphPadPrismFile xmlns="http://graphpad.com/prism/Prism.htm">'
    return file(f"{opening}<Info><Title>Notes</Title></Info>{''.join(tables)}</GraphPadPrismFile>", "a.pzfx")


DOSES = data_set("XColumn", "dose", "1 2")
SETS = data_set("YColumn", "<B>W</B>T", "1,234 2.", "3 4*"), data_set("YColumn", "KO", "_ 6", "7")


def test_replicates_are_stacked_and_excluded_values_stay_out():
    loaded = Loaded(GROUPS, prism(table(DOSES, *SETS)))
    assert loaded.numbers() == [1.234, 2, 3, None, None, 6, 7, None]
    assert (loaded.labels("g"), loaded.numbers("x")) == (["WT"] * 4 + ["KO"] * 4, [1, 2] * 4)
    assert loaded.notes == ['Left out, as excluded in Prism: 1 value of "WT".']
    assert loaded.column("y").place(2) == 'a.pzfx, sheet "Data 1", row 1, column "WT:Y2"'
    with pytest.raises(DataError, match=r'columns\("WT"\)'):
        Loaded('data y = "WT"', prism(table(DOSES, *SETS)))


@pytest.mark.parametrize(("kind", "second"), [("SD", "SD"), ("SEN", "SEM"), ("low-high", "plus"), ("new", "2")])
def test_means_and_their_errors_are_never_replicates(kind, second):
    sets = data_set("YColumn", "WT", "1 2", "0.1 0.2"), data_set("YColumn", "KO", "3 4", "0.3 0.4")
    loaded = Loaded(f'{GROUPS}\ndata error = columns("* {second}")', prism(table(DOSES, *sets, y=kind)))
    assert (loaded.numbers(), loaded.numbers("error")) == ([1, 2, 3, 4], [0.1, 0.2, 0.3, 0.4])


def test_its_tables_are_sheets():
    other = table(data_set("RowTitlesColumn", "", "a b"), data_set("YColumn", "y", "5 6"), title="Other", x="none")
    book = prism(table(DOSES, *SETS), table(DOSES, *SETS, title="Again"), other, table(title="Empty"))
    assert sheet_names(book.content) == ["Data 1", "Again", "Other"]
    assert Loaded('data y, name = "row title"', book).labels("name") == ["a", "b"]
    with pytest.raises(DataError, match='--sheet "Again"'):
        Loaded(GROUPS, book)
    assert 'sheet "Again"' in Loaded(GROUPS, book, sheet="again").account
    with pytest.raises(OptionError, match="--sheet"):
        Loaded(GROUPS, book, range="A1:B2")


def test_dates_are_read_as_they_were_typed():
    dates = data_set("XColumn", "day", "0 0.0055"), data_set("XAdvancedColumn", "day", "9-Apr-2009 11-Apr-2009")
    loaded = Loaded("data day in days, y", prism(table(*dates, data_set("YColumn", "y", "5 6"), x="date")))
    assert loaded.numbers("day") == [0, 2]


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (prism(table(title="&a;"), prologue='<!DOCTYPE x [<!ENTITY a "b">]>').content, "DOCTYPE"),
        (prism(table(DOSES, *SETS)).content[:-30], "cannot be read as a Prism file"),
        (prism("<a>" * 200 + "</a>" * 200).content, "nested"),
        (prism(table(DOSES, data_set("YColumn", "y", "1 " * 600))).content, "more than 500 cells"),
        (prism(table()).content, "empty"),
    ],
    ids=range(5),
)
def test_refusals(content, says, monkeypatch):
    monkeypatch.setattr(capacity, "MAX_WORKBOOK_CELLS", 500)
    with pytest.raises(DataError, match=says):
        Loaded("data y", content)
