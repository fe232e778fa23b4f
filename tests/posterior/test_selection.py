import pytest

import chalkfit
from chalkfit import OptionError
from chalkfit.language import parse_model
from chalkfit.posterior import select_rows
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
