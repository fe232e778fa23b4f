"""The templates with a mechanism, on data that are simulated from closed forms."""

import re

import numpy as np
import pytest
from scipy.special import lambertw

import chalkfit

TIMES = np.array([0.25, 0.5, 1, 2, 3, 4, 6, 8, 12, 13, 15, 24])
LIGAND = np.array([0, 1, 2, 4, 8, 12, 16, 20, 25, 30, 50, 100, 200.0])


def oral(t, dose):
    t = np.maximum(t, 0)
    return dose / 30 * 1.2 / (1.2 - 0.15) * (np.exp(-0.15 * t) - np.exp(-1.2 * t))


def substrate(t, start):
    return 20 * lambertw(start / 20 * np.exp((start - 3 * t) / 20)).real


def bound(t, ligand):
    rate = 1e-3 * ligand + 0.01
    return 1e-3 * ligand / rate * -np.expm1(-rate * np.clip(t, 0, 122)) * np.exp(-0.01 * np.maximum(t - 122, 0))


def complexed(ligand, receptor):
    total = ligand + receptor + 2
    return (total - np.sqrt(total**2 - 4 * ligand * receptor)) / 2


def noisy(values):
    return values + np.random.default_rng(4).normal(0, 0.005 * np.ptp(values), len(values))


# The headers and values of x and of the amount, the curve, and each truth with its powers of x, the amount and y.
CASES = {
    "oral-dose": (
        {"time": TIMES, "dose": [100, 300]},
        oral,
        {"ka": (1.2, -1, 0, 0), "ke": (0.15, -1, 0, 0), "V": (30, 0, 1, -1)},
    ),
    "enzyme-progress": (
        {"time": np.arange(0, 60, 4), "[S]": [10, 100]},
        lambda t, start: 0.05 + 0.006 * (start - substrate(t, start)),
        {"Vmax": (3, -1, 1, 0), "Km": (20, 0, 1, 0), "gain": (0.006, 0, -1, 1), "baseline": (0.05, 0, 0, 1)},
    ),
    "wash-out": (
        {"time": np.arange(-10, 300, 15), "analyte": [5, 30]},
        lambda t, ligand: 7 - 100 * bound(t, ligand),
        {
            "kon": (1e-3, -1, -1, 0),
            "koff": (0.01, -1, 0, 0),
            "Rmax": (-100, 0, 0, 1),
            "t_wash": (122, 1, 0, 0),
            "baseline": (7, 0, 0, 1),
        },
    ),
    "depletion": (
        {"ligand": LIGAND, "receptor": [5, 20]},
        lambda ligand, receptor: 5 + 3 * complexed(ligand, receptor),
        {"Kd": (2, 1, 0, 0), "gain": (3, 0, -1, 1), "baseline": (5, 0, 0, 1)},
    ),
}


def assert_recovers(text, data, truths):
    fit = chalkfit.fit(text, data, method="map")
    assert fit.status != "fail", fit
    for name, truth in truths.items():
        assert abs(fit.estimates[name].map - truth) < 4 * fit.estimates[name].map_sd < abs(truth), name


def scaled_case(name, scales):
    design, curve, truths = CASES[name]
    x, amount = (grid.ravel() for grid in np.meshgrid(*design.values()))
    columns = [own * scale for own, scale in zip((x, amount, curve(x, amount)), scales, strict=True)]
    data = dict(zip([*design, "signal"], columns, strict=True))
    return data, {key: value * np.prod(np.power(scales, powers)) for key, (value, *powers) in truths.items()}


def assert_within_priors(text, truths):
    priors = chalkfit.priors(re.sub(r"(?m)^ordered.*", "", text)).priors
    for name, truth in truths.items():
        assert priors[name].range.lower < truth < priors[name].range.upper, name


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("scales", [(1e-9, 1e-9, 1e6), (1e4, 1e4, 1e-9)])
def test_a_mechanism_gives_its_closed_form_within_its_priors_at_any_scale(name, scales):
    data, truths = scaled_case(name, scales)
    text = chalkfit.new(name, data).text
    assert_within_priors(text, truths)
    again = chalkfit.simulate(text, data, set=truths | {"sigma": 1e-9 * scales[2]})
    assert again["signal"] == pytest.approx(data["signal"], rel=0, abs=1e-4 * np.ptp(data["signal"]))


def test_an_unknown_amount_must_be_filled_in_and_the_priors_follow_it():
    data = {"time": TIMES, "conc": noisy(oral(TIMES, 100))}
    draft = chalkfit.new("oral-dose", data)
    assert draft.blanks == ["dose"]
    with pytest.raises(chalkfit.ModelError, match="FILL IN the dose"):
        chalkfit.fit(draft.text, data)
    assert_within_priors(draft.filled_with(1e8), {"V": 3e7})
    assert "dose = 100\n" in chalkfit.new("oral-dose", data, amount="100").text


def dosing_table(subjects=6):
    rows = []
    for n in range(subjects):
        times = TIMES[n % 4 :: 4] + n / 100  # No two subjects share one.
        rows += [(f"s{n}", at, 100, None, 60 + n) for at in (0, 12)]
        rows += [(f"s{n}", t, None, oral(t, 100) + oral(t - 12, 100), 60 + n) for t in times]
    return dict(zip(["subject", "TIME", "AMT", "DV", "WT"], map(list, zip(*rows, strict=True)), strict=True))


def test_doses_on_their_own_rows_stay_with_their_subjects():
    data = dosing_table()
    assert "ka_subject[subject]" in chalkfit.new("oral-dose", data).text
    pooled = chalkfit.new("oral-dose", data, within="none", group="none")
    assert "gut += dose at x within subject\n" in pooled.text
    again = chalkfit.simulate(pooled.text, data, set={"ka": 1.2, "ke": 0.15, "V": 30, "sigma": 1e-9})
    assert again["DV"] == pytest.approx(np.array(data["DV"], float), rel=1e-4, nan_ok=True)


def test_the_days_of_one_course_share_their_doses():
    data = dosing_table(1)
    data["day"] = [1 + (t >= 12) for t in data["TIME"]]
    assert "gut += dose at x\n" in chalkfit.new("oral-dose", data, y="DV", within="none").text


@pytest.mark.parametrize(
    ("header", "is_taken"),
    [("ligand (nM)", True), ("conc_nM", True), ("[L]", True), ("inhibitor conc", False), ("ligand no", False)],
)
def test_only_a_column_that_says_so_is_the_amount(header, is_taken):
    data = {"time": np.tile(TIMES, 2), header: np.repeat([5, 30], len(TIMES)), "response": np.arange(24.0) ** 0.5}
    assert chalkfit.new("wash-out", data).blanks == ([] if is_taken else ["L"])


def test_headers_that_are_numbers_are_the_amounts():
    data = {"time": TIMES, **{f"{start} µM": substrate(TIMES, start) for start in (10, 30, 100)}}
    text = chalkfit.new("enzyme-progress", data).text
    assert "by S0\n" in text and "gain * S\n" in text and "[" not in text
    assert "S0 = group" in chalkfit.new("enzyme-progress", data, amount="group").data_lines


def test_a_protein_that_was_titrated_is_x():
    data = {"protein": np.tile(LIGAND, 2), "signal": noisy(complexed(np.tile(LIGAND, 2), 20))}
    assert chalkfit.new("depletion", data).columns == {"x": "protein", "y": "signal"}
    assert chalkfit.new("depletion", data | {"probe": [20] * 26}).columns["R"] == "probe"


def test_a_receptor_is_converted_to_the_unit_of_x_or_else_fitted():
    x, receptor = (grid.ravel() for grid in np.meshgrid(LIGAND, [5, 20]))
    data = {"ligand (nM)": x, "protein (µM)": receptor / 1000, "anisotropy": complexed(x, receptor) / receptor}
    truths = {"Kd": 2, "amplitude": 1, "baseline": 0, "sigma": 1e-9}
    again = chalkfit.simulate(chalkfit.new("depletion", data).text, data, set=truths)
    assert again["anisotropy"] == pytest.approx(data["anisotropy"], abs=1e-6)
    data = {"ligand": LIGAND, "signal": noisy(complexed(LIGAND, 20))}
    assert_recovers(chalkfit.new("depletion", data).text, data, {"Kd": 2, "R": 20})


@pytest.mark.parametrize(
    ("name", "data", "options", "message"),
    [
        ("line", None, {"amount": 3}, "takes no --amount"),
        ("oral-dose", None, {"amount": "-3"}, "Give a positive number"),
        ("oral-dose", {"t": [1, 2, 3], "dose": [5, None, None], "y": [1, 3, 2]}, {}, "fill it down"),
        ("oral-dose", {"t": [0, 1, 2, 3, 4], "dose": [5, 0, 5, 0, 0], "y": [0, 3, 0, 4, 2]}, {}, "Empty these cells"),
        ("oral-dose", {"t": [0, 0, 1, 2], "dose": [5, 5, None, None], "y": [None, None, 3, 2]}, {}, "the same time"),
        ("wash-out", {"t": [1, 2, 3, 4], "ligand": [5, 5, 0, 0], "y": [1, 3, 2, 1]}, {}, "rows of the wash-out"),
        ("wash-out", {"t": [1, 2, 3, 4], "ligand": [-9] * 4, "y": [1, 3, 2, 1]}, {}, "-9 is negative"),
    ],
)
def test_what_would_be_misread_is_refused(name, data, options, message):
    with pytest.raises(chalkfit.ChalkfitError, match=message):
        chalkfit.new(name, data, **options)
