"""1.234 and 1,234 are read only on real evidence, and a choice is stated."""

import pytest
from support import read_bytes

import chalkfit
from chalkfit.errors import DataError


def column_y(text, used=()):
    return read_bytes(text.encode(), "rates.csv").used_as([*used, "y"]).column("y")


def table(separator, x, y):
    def cell(text):
        return f'"{text}"' if separator in text else text

    rows = [("x", "y"), *zip(x.split(), y.split(), strict=True)]
    return "".join(separator.join(map(cell, row)) + "\n" for row in rows)


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("unused", ["1.1 1.2 2.1", "01.02 02.02 03.02", "7.4 7.4 6.8", "0.5 1.5 2.5", "12.2024 a b"])
def test_an_unused_column_makes_no_thousands(separator, unused):
    with pytest.raises(DataError, match=r'row 2, column "y": "1,234" could be 1\.234 or 1234'):
        column_y(table(separator, unused, "1,234 1,345 1,298")).numbers()


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("unused", ["1,2 3,4 5,6", "0,5 1,5 2,5"])
def test_an_unused_column_with_commas_leaves_points_in_doubt(separator, unused):
    with pytest.raises(DataError, match=r"could be 1\.234 or 1234"):
        column_y(table(separator, unused, "1.234 1.345 1.298")).numbers()


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("unused", ["1 2 3", "1.1 1.2 1.3", "0.5 1 2"])
@pytest.mark.parametrize("y", ["850 970 1.120", "850 970 1.125", "5 12 1.123", "850 2.300 480.000"])
def test_whole_numbers_beside_three_decimals_are_not_guessed_at(separator, unused, y):
    with pytest.raises(DataError, match="could be"):
        column_y(table(separator, unused, y)).numbers()


@pytest.mark.parametrize("separator", ",;\t|")
def test_nor_does_a_used_column_make_decimals_of_them(separator):
    with pytest.raises(DataError, match="could be"):
        column_y(table(separator, "0.5 1.5 2.5", "850 970 1.120"), used=["x"]).numbers()


def test_one_comma_among_points_may_be_a_slip():
    with pytest.raises(DataError, match=r'row 4.*"1,234" could be'):
        column_y(table("\t", "a b c", "0.5 0.9 1,234")).numbers()


@pytest.mark.parametrize(
    ("separator", "x", "y", "expected", "says"),
    [
        (",", "1 2 3", "1.234 2.345 1.120", [1.234, 2.345, 1.12], None),
        (",", "1 2 3", "0 1.250 2", [0, 1.25, 2], None),
        (",", "1 2 3", "3.162 31.623 100", [3.162, 31.623, 100], None),
        ("\t", "1.5 2 3", "1.234 2.345 1.120", [1.234, 2.345, 1.12], None),
        (";", "1.5 2 3", "1.234 2.345 1.120", [1.234, 2.345, 1.12], None),
        (";", "1 2 3", "0,987 1,234 2", [0.987, 1.234, 2], None),
        (";", "1 2 3", "1.234,5 2.000 3", [1234.5, 2000, 3], None),
        ("\t", "1 2 3", "1.234 2.345 1.120", [1.234, 2.345, 1.12], '"1.234" is read as 1.234'),
        (",", "1 2 3", "15.625 250 1000", [15.625, 250, 1000], '"15.625" is read as 15.625'),
        (",", "1.5 2 3", "1.111 90 270", [1.111, 90, 270], '"1.111" is read as 1.111'),
        ("\t", "1,5 2 3", "1,234 2,345 1,120", [1.234, 2.345, 1.12], '"1,234" is read as 1.234'),
        (";", "1,5 2 3", "850 970 1.120", [850, 970, 1120], '"1.120" is read as 1120'),
        (",", "1.5 2 3", "1,234 2,345 1,120", [1234, 2345, 1120], '"1,234" is read as 1234'),
    ],
)
def test_a_column_that_the_model_reads_as_numbers_is_evidence(separator, x, y, expected, says):
    column = column_y(table(separator, x, y), used=["x"])
    assert column.numbers().tolist() == expected
    assert [says in note for note in column.notes()] == ([True] if says else [])


def test_levels_are_no_evidence_and_a_fit_states_the_choice(tmp_path):
    path = tmp_path / "rates.tsv"
    path.write_text(table("\t", "1.5 1.5 2.5", "1,234 1,240 1,300"))
    with pytest.raises(DataError, match="could be"):
        chalkfit.fit("data x, y\nm[x] ~ Flat()\ny ~ Normal(m[x], 1)", path, method="map")
    fit = chalkfit.fit("data x, y\nm ~ Flat()\ny ~ Normal(m + 0 * x + x, 1)", path, method="map")
    assert fit.estimates["m"].map == pytest.approx((1234 + 1240 + 1300 - 5.5) / 3)
    assert any('"1,234" is read as 1234' in note for note in fit.notes)
