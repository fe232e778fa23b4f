import pytest

import chalkfit
from chalkfit import OptionError
from chalkfit.binding import select_rows
from chalkfit.language import parse_model
from chalkfit.tables import read_table

TABLE = read_table(
    {
        "id": [1, 2, 3, 4],
        "time (s)": [5, 10, None, 20],
        "State": ["on", "off", "on", None],
        "ok": ["TRUE", "false", "True", "False"],
    }
)
MODEL = parse_model('data t = "time (s)"\nminutes = t / 60')


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("ok == True", [1, 3]),
        ("not ok", [2, 4]),
        ('state == "on"', [1, 3]),
        ("state != 'on'", [2, 4]),
        ("state == ''", [4]),
        ("5 < t <= 20", [2, 4]),
        ("`time (s)` != 10", [1, 4]),
        ("time (s) != 10", [1, 4]),
        ("(Time(s) / 60 > 0.1 and state == 'off')", [2]),
        ('"time (s)" != 10', [1, 4]),
        ("not minutes > 0.1", [1]),
        ("t > 15 or id == 3", [3, 4]),
    ],
)
def test_conditions_and_missing_cells(where, kept):
    assert select_rows(TABLE, where, MODEL).column("id").numbers().tolist() == kept


@pytest.mark.parametrize(
    ("where", "says"),
    [
        ("state == treated", "Text needs quotes"),
        ('state != "On"', "Did you mean 'on'"),
        ("id = 3", "write =="),
        ("stat == 'on'", "Did you mean 'State'"),
        ("time (min) > 9", r"no column 'time \(min\)'. Did you mean 'time \(s\)'\?$"),
        ('"time" > 9', r"Did you mean 'time \(s\)'\?$"),
        ("time > 9", r"Did you mean 'time \(s\)'\?\n"),
        ("id > 9", "no row"),
        ("id + 1", "not a condition"),
        ("", "ends too early"),
    ],
)
def test_faults(where, says):
    with pytest.raises(OptionError, match=says):
        select_rows(TABLE, where, MODEL)


def test_text_that_is_spelt_two_ways_is_not_guessed_at():
    data = {"t": [1, 2, 3], "died": ["no", "yes", "No"]}
    with pytest.raises(OptionError, match=r"row 3.*'No'"):
        select_rows(read_table(data), 'died == "no"')
    with pytest.raises(chalkfit.DataError, match=r"row 3.*'No'"):
        chalkfit.fit('data t, died\nk ~ Gamma(1, 1)\nt ~ Exponential(k) censored right if died == "no"', data)


def test_labels_that_are_one_number_are_not_merged():
    data = {"g": ["1.1", "1.1", "1.2", "1.10", "2", "2.0"], "y": [10, 11, 20, 50, 1, 2]}
    table = read_table(data)
    for where in ("g == 1.10", "1.1 != g"):
        with pytest.raises(OptionError, match=r'row 4.* has 1\.10 where other rows have 1\.1\..*g == "1\.10"'):
            select_rows(table, where)
    assert select_rows(table, 'g == "1.10"').column("y").numbers().tolist() == [50]
    assert select_rows(table, "g == 2").column("y").numbers().tolist() == [1, 2]
    with pytest.raises(chalkfit.DataError, match=r"has 1\.10 where"):
        chalkfit.fit("data g, y\nm ~ Flat()\ny ~ Normal(ifelse(g == 1.10, m, 0), 1)", data)


TREATED = 'data g, y\nd ~ Flat()\ny ~ Normal(d * (g == "treated"), 1)'


@pytest.mark.parametrize(
    "slip", ["treated.", "Treated", "treated*", "treated?", "traeted", "treted", "treatted", "treated\u200b"]
)
def test_a_slip_in_a_label_does_not_make_a_control(slip):
    data = {"g": ["control", "treated", "treated", slip], "y": [0, 5, 5, 5]}
    with pytest.raises(chalkfit.DataError, match=r"row 4.* where other rows have 'treated'"):
        chalkfit.fit(TREATED, data)
    with pytest.raises(OptionError, match="row 4"):
        select_rows(read_table(data), 'g == "treated"')


@pytest.mark.parametrize(
    ("wanted", "other"),
    [("treated", "untreated"), ("CD4+", "CD4-"), ("drugA", "drugB"), ("ethanol", "methanol"), ("nitrate", "nitrite")],
)
def test_similar_labels_that_differ_are_kept_apart(wanted, other):
    table = read_table({"g": [wanted, other] * 3})
    assert len(select_rows(table, f'g == "{wanted}"')) == 3


def test_labels_that_are_both_named_are_known_to_differ():
    assert len(select_rows(read_table({"g": ["A", "A*", "B"]}), 'g == "A" or g == "A*"')) == 2


BY_LEVEL = "data g, y\nm[g] ~ Flat()\ny ~ Normal(m[g], 1)"


@pytest.mark.parametrize(("usual", "slip"), [("control", "Control"), ("control", "control."), ("5", "5.0")])
def test_a_slip_in_a_label_does_not_make_a_level(usual, slip):
    with pytest.raises(chalkfit.DataError, match=f"row 1.* has '{slip}' where other rows have '{usual}'"):
        chalkfit.fit(BY_LEVEL, {"g": [slip, usual, usual, "drug"], "y": [1, 2, 4, 9]})


@pytest.mark.parametrize("levels", [("AA", "Aa"), ("1.1", "1.10")])
def test_levels_that_look_alike_but_may_differ_get_a_note(levels):
    fit = chalkfit.fit(BY_LEVEL, {"g": [levels[0]] * 3 + [levels[1]], "y": [1, 2, 3, 9]}, method="map")
    assert [estimate.map for estimate in fit.estimates.values()] == pytest.approx([2, 9])
    assert "count as different levels" in fit.notes[0]


def test_labels_on_the_first_row_of_each_block_are_not_selected_by():
    table = read_table({"g": ["ctl", None, "drug", None], "y": [1, 2, 3, 4], "note": ["spilt", None, "late", None]})
    with pytest.raises(OptionError, match=r"row 2.*Fill them down"):
        select_rows(table, 'g != "ctl"')
    with pytest.raises(chalkfit.DataError, match="Fill them down"):
        chalkfit.fit(BY_LEVEL, table)
    assert len(select_rows(table, 'note != "spilt"')) == 3


def test_times_as_they_are_written_lead_to_their_numbers():
    model = 'data t = "Time" in hours, y\nmu ~ Normal(0, 9)\ny ~ Normal(mu + 0 * t, 1)'
    data = {"Time": ["1:00:00", "2:00:00", "3:00:00"], "y": [9, 1, 3]}
    for where, says in {"Time >= 2": "Compare t instead", "Time >= 2:00:00": "t >= 2"}.items():
        with pytest.raises(OptionError, match=says):
            chalkfit.fit(model, data, where=where)
    assert chalkfit.fit(model, data, where="t >= 2", method="map").rows.used == 2


def test_a_header_is_not_seen_in_a_formula_a_number_or_a_label():
    table = read_table({"a": [1, 5], "b": [2, 1], "a-b": [9, -9], "10": [0, 0], "kind of": ["x", "kind of"]})
    for where in ("a-b > 0", 'kind of == "kind of" and a < 10'):
        assert select_rows(table, where).column("a").numbers().tolist() == [5]
