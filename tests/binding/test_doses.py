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
        ("period == 1", [10, 7, 7]),
    ],
)
def test_where_keeps_the_doses_that_it_does_not_rule_out(where, expected):
    assert curve(where) == expected


def test_an_earlier_period_is_left_out_only_if_the_model_parts_it():
    with pytest.raises(DataError, match=r'lose the dose .* --where "t >= 2".* within id, run'):
        curve("period == 2")
    with pytest.raises(DataError, match="--by: other rows would lose the dose"):
        chalkfit.fit(MODEL, ROWS, by="period")
    assert curve("period == 2", MODEL.replace(" id", " id, period")) == [0, 20]


def test_where_may_choose_one_of_several_runs_side_by_side():
    assert curve('id == "b"', MODEL.replace(" within id", ""), t=[0, 1, 2, 3, 0.5, 1, 5]) == [7, 7]


# As pharmacokinetic programs have it.
EVENTS = {
    "t": [0, 1, 2, 3, 0, 1, 5],
    "dose": [10, 0, 20, 0, 7, 0, 0],
    "conc": [0, 4, 0, 8, 0, 3, 0.1],
    "EVID": [1, 0, 1, 0, 1, 0, 0],
    "CMT": ["gut", "blood", "gut", "blood", "gut", "blood", "blood"],
}


@pytest.mark.parametrize("where", ["EVID == 0", "dose == 0", 'CMT == "blood"', "EVID != 1 and t < 9"])
def test_a_condition_that_only_picks_out_the_measurements_keeps_the_doses(where):
    assert curve(where, **EVENTS) == [10, 30, 7, 7]


def test_a_condition_may_leave_out_some_doses():
    assert curve("spat == 0", spat=[0, 0, 1, 0, 0, 0, 0]) == [10, 10, 7, 7]


@pytest.mark.parametrize(
    ("changes", "says"),
    [
        (EVENTS, 'holds a 0, which would be fitted.*--where "EVID == 0"'),
        ({"ADDL": [3, 0, 0, 0, 0, 0, 0]}, "the dose is repeated"),
        ({"ss": [1, NONE, NONE, NONE, 1, NONE, NONE]}, "steady state"),
        ({"RATE": [5, 0, 5, 0, 5, 0, 0]}, "an infusion"),
        ({"EVID": [4, 0, 4, 0, 4, 0, 0]}, "row 3.* starts anew"),
    ],
)
def test_a_well_known_column_is_not_ignored(changes, says):
    with pytest.raises(DataError, match=says):
        curve(**changes)


def test_such_a_column_may_be_empty_or_mean_something_else():
    assert curve(ADDL=[0] * 7, rate=[60, 70, 65, 80, 72, 75, 61], EVID=[4, 0, 1, 0, 4, 0, 0]) == curve()


def test_doses_at_one_time_add_up_unless_a_column_parts_them():
    with pytest.raises(DataError, match="If 'a' and 'b' each have their own, write: within id"):
        curve(model=MODEL.replace(" within id", ""))
    split = {"t": [0, 1, 0, 3, 0, 1, 5], "conc": [NONE, 4, NONE, 8, NONE, 3, 0.1]}
    with pytest.raises(DataError, match='write data run = "period", and: within id, run'):
        curve(**split)
    assert curve(**split, period=[1] * 7) == [30, 30, 7, 7]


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
    with pytest.raises(DataError, match="which no group would get"):
        chalkfit.fit(MODEL, ROWS | EVENTS, by="CMT")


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


def test_a_dose_that_is_filled_down_gets_a_note():
    fit = chalkfit.fit(MODEL, ROWS | {"dose": [10] * 7}, method="map")
    assert any(note.startswith("Every measurement has a dose") for note in fit.notes)


def test_a_measurement_at_the_time_of_the_first_dose_is_explained():
    with pytest.raises(chalkfit.ModelError, match="C is still 0 there"):
        chalkfit.fit(BOLUS + "conc ~ LogNormal(log(C), 1)", ROWS | {"conc": [9, 4, 1.5, 8, NONE, 3, 0.1]})


def test_an_infusion_from_the_table():
    text = """
    data id, t, dose, RATE, conc
    k ~ LogNormal(0, 1)
    dC/dt = flow - k * C
    dflow/dt = 0
    C(0) = 0
    flow(0) = 0
    flow += RATE at t within id
    flow += -RATE at t + dose / RATE within id
    conc ~ Normal(C, 1)
    """
    assert curve(model=text, RATE=[4, NONE, 40, NONE, 2, NONE, NONE]) == pytest.approx([4, 8, 30, 2, 7])
    with_bolus = {"RATE": [4, NONE, 0, NONE, 2, NONE, NONE]}
    with pytest.raises(DataError, match=r"row 3.* gives no dose, as RATE is empty or 0"):
        curve(model=text, **with_bolus)
    text += "C += ifelse(RATE == 0, dose, 0) at t within id"
    assert curve(model=text, **with_bolus) == pytest.approx([4, 8, 30, 2, 7])


def test_a_label_that_the_doses_do_not_share_stops_where_and_by():
    analytes = {"analyte": [1, 2, 1, 1, 1, 1, 2]}
    with pytest.raises(DataError, match=r"--where: other rows would lose the dose .* leave this column empty"):
        curve("analyte == 2", **analytes)
    with pytest.raises(DataError, match="--by: other rows would lose the dose"):
        chalkfit.fit(MODEL, ROWS | analytes, by="analyte")
    assert curve("analyte == 2", analyte=[NONE, 2, NONE, 1, NONE, 1, 2]) == [10, 7]
