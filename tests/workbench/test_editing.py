"""What the page changes within a text."""

import pytest

import chalkfit
from chalkfit.workbench.editing import with_prior, with_stack

MODEL = 'data t, od = "OD" unit "a.u."  # mine\na[t] ~ Normal(0, 1)\nmu = a[t]\nlog(od) ~ Normal(mu, 1)\n'
WELLS = [("A1", "H12")]


def test_a_prior_replaces_only_the_distribution():
    assert with_prior(MODEL, "a", "Gamma(2, 4)") == MODEL.replace("Normal(0, 1)", "Gamma(2, 4)")
    assert with_prior("# note", "k", "Gamma(2, 4)") == "# note\nk ~ Gamma(2, 4)\n"
    assert with_prior("data n\n", "n", "Poisson(4)", is_for_counts=True) == "data n\nn ~ Poisson(4)\n"


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("od", "Line 4 says how it scatters"),
        ("t", "a column of the data"),
        ("mu", "line 3"),
        ("k on", "Use letters"),
        ("A", "Did you mean a"),
    ],
)
def test_only_a_parameter_takes_a_prior(name, says):
    with pytest.raises(chalkfit.OptionError, match=says):
        with_prior(MODEL, name, "Gamma(2, 4)")


def test_stacking_replaces_the_measured_column_and_keeps_its_name():
    stacked = with_stack(MODEL, WELLS, "well", [])
    assert stacked == MODEL.replace('"OD"', 'columns("A1" to "H12") by well')
    assert with_stack(stacked, [("a",)], "replicate", []) == MODEL.replace('"OD"', 'columns("a") by replicate')


def test_stacking_keeps_a_name_that_the_model_uses_and_takes_none_that_the_table_has():
    used = with_stack(MODEL, WELLS, "well", []).replace("[t]", "[well]")
    assert with_stack(used, [("a",)], "replicate", []) == used.replace('"A1" to "H12"', '"a"')
    assert with_stack("", WELLS, "well", ["Y", "Well"]) == 'data y_2 = columns("A1" to "H12") by well_2\n'
