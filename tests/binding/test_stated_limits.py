"""`censored right at 40 if Ct == "Undetermined"`."""

import numpy as np
import pytest
from scipy import optimize, stats

import chalkfit
from chalkfit import DataError, ModelError

MEASURED = [38.2, 39.1, 37.6]
PRIOR = "m ~ Normal(35, 10)\n"
MODEL = f'data Ct\n{PRIOR}Ct ~ Normal(m, 1.5) censored right at 40 if Ct == "Undetermined"'


def cells(word):
    return [38.2, word, 39.1, word, 37.6, word]


def true_mode(limits=(40, 40, 40), prior=stats.norm(35, 10)):  # noqa: B008
    def negative_log_density(m):
        return -(prior.logpdf(m) + stats.norm.logpdf(MEASURED, m, 1.5).sum() + stats.norm.logsf(limits, m, 1.5).sum())

    return optimize.minimize_scalar(negative_log_density, bracket=(35, 42), tol=1e-12).x


def mode(model, data, **options):
    fit = chalkfit.fit(model, data, method="map", **options)
    assert (fit.rows.used, fit.rows.censored_left + fit.rows.censored_right) == (6, 3)
    return fit.estimates["m"].map


@pytest.mark.parametrize("word", ["Undetermined", "N/A", "NaN", ""])
def test_a_word_stands_for_the_limit(word):
    assert mode(MODEL.replace("Undetermined", word), {"Ct": cells(word)}) == pytest.approx(true_mode(), abs=1e-5)


@pytest.mark.parametrize("word", ["N/A", ""])
def test_a_frame_has_lost_the_word(word):
    data = {"Ct": np.array(cells(np.nan))}
    assert mode(MODEL.replace("Undetermined", word), data) == pytest.approx(true_mode(), abs=1e-5)


def test_rows_are_selected_by_the_limit():
    assert mode(MODEL, {"Ct": [*cells("Undetermined"), 2]}, where="Ct > 10") == pytest.approx(true_mode(), abs=1e-5)


def test_the_clause_comes_before_missing():
    assert mode(MODEL, {"Ct": cells("Undetermined")}, missing="Undetermined") == pytest.approx(true_mode(), abs=1e-5)


def test_a_flag_in_another_column_and_a_limit_for_each_row():
    model = f'data Ct, flag, cycles\n{PRIOR}Ct ~ Normal(m, 1.5) censored right at cycles if flag == "none"'
    data = {"Ct": cells(None), "flag": [None, "none"] * 3, "cycles": [None, 40, None, 41, 45, 42]}
    assert mode(model, data) == pytest.approx(true_mode([40, 41, 42]), abs=1e-5)
    with pytest.raises(DataError, match=r"row 2.*its limit is missing"):
        mode(model, data | {"cycles": [40, None] * 3})


def test_the_limit_is_in_the_units_of_the_column():
    model = 'data Ct\nm ~ Normal(-35, 10)\nz = -Ct\nz ~ Normal(m, 1.5) censored right at 40 if Ct == "Undetermined"'
    assert mode(model, {"Ct": cells("Undetermined")}) == pytest.approx(-true_mode(), abs=1e-5)


def test_other_words_are_still_refused():
    with pytest.raises(DataError, match=r'row 3.*censored right at LIMIT if Ct == "No Ct"'):
        chalkfit.fit(MODEL, {"Ct": [38, "Undetermined", "No Ct"]})
    with pytest.raises(DataError, match="'undetermined' where other rows have"):
        chalkfit.fit(MODEL, {"Ct": [38, "Undetermined", "undetermined"]})


def test_a_plate_without_the_word_needs_no_note():
    assert not chalkfit.fit(MODEL, {"Ct": MEASURED}).notes


def test_groups_saved_fits_and_reports(tmp_path, inline):
    data = {"gene": ["a"] * 6 + ["b"] * 6, "Ct": cells("Undetermined") * 2}
    fits = chalkfit.fit(MODEL, data, by="gene", method="map", executor=inline)
    assert fits["b"].estimates["m"].map == pytest.approx(true_mode(), abs=1e-5)
    chalkfit.fit(MODEL, data, where='gene == "a"', out=tmp_path)
    (seen,) = chalkfit.load(tmp_path).bound.observations
    assert (seen.values.tolist(), seen.sides.tolist()) == (cells(40), [0, 1] * 3)
    assert "censored right at" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (MODEL, None),
        (MODEL, {"Ct": cells("Undetermined") * 100}),
        (MODEL.replace("data Ct", "data Ct, flag").replace("if Ct", "if flag"), None),
        (
            MODEL.replace("data Ct", "data Ct, flag").replace("if Ct", "if flag"),
            {"Ct": cells(None) * 100, "flag": ["", "Undetermined"] * 300},
        ),
    ],
)
def test_simulated_values_past_the_limit_are_censored(model, data, tmp_path):
    count = 600 if data is None else None
    chalkfit.simulate(model, data, count=count, set={"m": 39}, out=tmp_path / "simulated.csv")
    rows = chalkfit.fit(model, tmp_path / "simulated.csv", method="map").rows
    share = stats.norm.sf(40, 39, 1.5)
    assert rows.used == 600
    assert rows.censored_right / 600 == pytest.approx(share, abs=4.5 * np.sqrt(share * (1 - share) / 600))


@pytest.mark.parametrize(
    ("clause", "says"),
    [
        ('at m if Ct == "x"', "'m' cannot stand here"),
        ('at inf if Ct == "x"', "finite number"),
        ('at Ct if Ct == "x"', "another column"),
        ("at 40 if Ct + 1", "not a condition"),
        ("at 40", "censored right at 40 if"),
    ],
)
def test_faults_in_the_clause(clause, says):
    with pytest.raises(ModelError, match=says):
        chalkfit.read_model(f"data Ct\n{PRIOR}Ct ~ Normal(m, 1.5) censored right {clause}")


def test_at_is_still_a_name():
    model = chalkfit.read_model(f"data Ct, at\n{PRIOR}Ct ~ Normal(m, 1.5) censored right at at if at > 0")
    assert model.number_columns == ["Ct", "at"]
