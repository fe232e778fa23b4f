"""Which rows of a table are doses, and that choosing rows loses none."""

import numpy as np
import pytest

import chalkfit
from chalkfit import DataError, capacity
from chalkfit.binding import bind, select_rows
from chalkfit.language import parse_model
from chalkfit.tables import table_of

BOLUS = "data id, t, dose, conc\nk ~ LogNormal(0, 1)\ndC/dt = -k * C\nC(0) = 0\nC += dose at t within id\n"
MODEL = BOLUS + "conc ~ Normal(C, 1)"
NONE = np.nan
ROWS = {
    "id": ["a", "a", "a", "a", "b", "b", "b"],
    "t": [0, 1, 2, 3, 0, 1, 5],
    "dose": [10, NONE, 20, NONE, 7, NONE, NONE],
    "conc": [NONE, 4, 1.5, 8, NONE, 3, 0.1],
    "period": [1, 1, 2, 2, 1, 1, 1],
}


def curve(where=None, model=MODEL, **changes):
    """On the fitted rows, without elimination."""
    parsed = parse_model(model)
    bound = bind(parsed, select_rows(table_of(ROWS | changes), where, parsed))
    (seen,) = bound.observations
    return bound.valuation(np.zeros((1, bound.layout.dimension)), len(seen))(seen.distribution.args[0])[0].tolist()


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (None, [10, 10, 30, 7, 7]),
        ("t > 2.5", [30, 7]),
        ("conc > 2", [10, 30, 7]),
        ('id == "b"', [7, 7]),
        ("period == 2", [0, 20]),
        ("period == 2 and t > 2.5", [20]),
    ],
)
def test_where_keeps_the_doses_that_it_does_not_rule_out(where, expected):
    assert curve(where) == expected


def test_a_dose_of_zero_is_none():
    assert curve(dose=np.nan_to_num(ROWS["dose"])) == curve()


@pytest.mark.parametrize(
    ("changes", "says"),
    [
        ({"t": [NONE, 1, 2, 3, 0, 1, 5]}, "is empty, but its row gives a dose"),
        ({"id": ["a", "a", "a", "a", "", "b", "b"]}, "is empty, but its row gives a dose"),
        ({"t": [-4, 1, 2, 3, 0, 1, 5]}, r"C\(-4\) = 0"),
        ({"t": [0, 2, 2, 3, 0, 1, 5], "dose": [10, 20, 20, NONE, 7, NONE, NONE]}, "would be given twice"),
    ],
)
def test_a_dose_that_would_be_lost_or_doubled_is_refused(changes, says):
    with pytest.raises(DataError, match=says):
        curve(**changes)


def test_subjects_do_not_get_each_others_doses():
    model = MODEL.replace(" within id", "").replace("k ~", "k[id] ~").replace("-k", "-k[id]")
    with pytest.raises(DataError, match="write: within id"):
        curve(model=model)


def test_a_dose_without_a_group_is_refused():
    with pytest.raises(DataError, match="which no group would get"):
        chalkfit.fit(MODEL, ROWS | {"period": [NONE, 1, 2, 2, 1, 1, 1]}, by="period")


def test_too_many_doses_or_trajectories_are_refused(monkeypatch):
    monkeypatch.setattr(capacity, "TRAJECTORIES", 1)
    with pytest.raises(DataError, match="which makes 2, and the limit is 1"):
        curve()
    monkeypatch.undo()
    monkeypatch.setattr(capacity, "DOSES", 1)
    with pytest.raises(DataError, match="limit of 1 doses"):
        curve()


def test_the_output_counts_doses_and_not_as_dropped_rows():
    fit = chalkfit.fit(MODEL, ROWS | {"dose": [10, NONE, 20, NONE, NONE, NONE, NONE]}, method="map")
    assert (fit.rows.used, fit.rows.dropped) == (5, 1)
    assert "The table gives 2 doses of C: 0 to 2 for each id." in fit.notes
    assert "No dose of C is in the table for id 'b'." in fit.notes
