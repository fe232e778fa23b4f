"""The remedy for a cell that is no number is safe to follow."""

import pytest
from support import read_bytes

from chalkfit.errors import DataError


def complaint(*cells):
    text = "well,Ct\n" + "".join(f"A{n},{cell}\n" for n, cell in enumerate(cells))
    with pytest.raises(DataError) as caught:
        read_bytes(text.encode(), "plate.csv").column("Ct").numbers()
    return str(caught.value)


@pytest.mark.parametrize(
    ("cell", "says"),
    [
        ("Undetermined", 'censored right at LIMIT if Ct == "Undetermined"'),
        ("No Ct", "censored right at"),
        ("OVRFLW", "censored right at"),
        ("TNTC", "censored right at"),
        ("n.d.", "censored left at"),
        ("BLQ", "censored left at"),
        ("<LOD", "censored left at"),
        ("not detected", "censored left at"),
        ("00:00:00", "times and dates"),
        ("2024-03-01", "times and dates"),
        ("Control", "such as 0 for the dose of a control"),
        ("12 mg", "the number alone"),
        ("#DIV/0!", "formula"),
        ("inf", ">100"),
    ],
)
def test_no_value_is_advised_away(cell, says):
    for message in (complaint(38.2, cell, 39.1), complaint(cell, 38.2, cell)):
        assert says in message
        assert "--missing" not in message


def test_a_column_of_labels():
    message = complaint("Control", "Drug", "Drug")
    assert '"Control" and "Drug"' in message and 'Ct == "LABEL"' in message
    assert "--missing" not in message


@pytest.mark.parametrize("cell", ["*", "-", "?", "missing", "NULL", "n.a."])
def test_a_marker_of_absence_may_be_declared(cell):
    assert f'add --missing "{cell}"' in complaint(38.2, cell, 39.1)


def test_leaving_out_non_detects_is_remarked_on():
    table = read_bytes(b"Ct\n38.2\nUndetermined\n*\n", "plate.csv", missing=["Undetermined", "*"])
    (note,) = table.column("Ct").notes()
    assert "biases the estimates; add this to the ~ line, with the limit's number: censored right at" in note
