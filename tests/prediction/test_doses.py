"""Predictions, simulations and priors of a model with states and means, against closed forms."""

import numpy as np
import pytest

import chalkfit
from chalkfit.api.comparing import _with_most_doses_first

PRIORS = "data id, t, dose, conc\nk ~ LogNormal(0.02 to 2)\n"
STATE = "dC/dt = -k * C\nC(0) = 0\nC += dose at t within id\n"
MODEL = f"{PRIORS}{STATE}conc ~ Normal(C, 0.1)\n"
DOSES = {"a": [(0, 10), (12, 10)], "b": [(2, 20)]}
TIMES = [1, 3, 6, 11, 13, 18]


def exact(t, doses, k=0.2):
    return sum(amount * np.exp(-k * (t - at)) for at, amount in doses if at < t) + 0 * k


def table(doses, times, noise=None):
    rows = [(id, at, amount, None) for id, own in doses.items() for at, amount in own]
    rows += [(id, t, None, noise and exact(t, own) + noise.normal(0, 0.1)) for id, own in doses.items() for t in times]
    return dict(zip(["id", "t", "dose", "conc"], map(list, zip(*rows, strict=True)), strict=True))


DATA = table(DOSES, TIMES, np.random.default_rng(1))


@pytest.fixture(scope="module")
def fit():
    return chalkfit.fit(MODEL, DATA, method="grid")


def assert_follows(fit, predicted, doses):
    """`doses` has those of each row."""
    found, k = predicted.responses["conc"], fit.parameter_draws()[:, 0]
    medians = [np.median(exact(t, own, k)) for t, own in zip(found.at["t"], doses, strict=True)]
    assert found.expected.median == pytest.approx(medians, rel=1e-4)


def test_rows_without_doses_get_the_fitted_ones_and_say_so(fit, tmp_path):
    fit.save(tmp_path / "saved.chalkfit")
    predicted = chalkfit.predict(tmp_path / "saved.chalkfit", rows={"id": ["b", "a"], "t": [5, 30]})
    assert_follows(fit, predicted, [DOSES["b"], DOSES["a"]])
    assert any("those of the fitted table" in note for note in predicted.notes)


def test_rows_with_doses_get_only_their_own(fit):
    own = {"a": [(1, 15), (4, 15)], "other": [(0, 50)]}
    predicted = chalkfit.predict(fit, rows=table(own, [4, 14]))
    assert_follows(fit, predicted, [own["a"]] * 2 + [own["other"]] * 2)
    assert predicted.responses["conc"].is_extrapolated.tolist() == [False, False, True, True]
    predicted = chalkfit.predict(fit, rows={"t": [0, 6], "dose": [10, 10]}, at="t=3,9")
    assert_follows(fit, predicted, [[(0, 10), (6, 10)]] * 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at": "dose=5"}, "give --rows"),
        ({"new": "id"}, "no doses for a new id"),
        ({"at": "id=c"}, "needs its doses"),
        ({"rows": {"t": [1], "dose": [None]}}, "or a 0 for none"),
    ],
)
def test_doses_are_never_made_up(fit, options, message):
    with pytest.raises(chalkfit.ChalkfitError, match=message):
        chalkfit.predict(fit, **options)


def test_a_time_is_not_read_off_a_jump(fit):
    (unknown,) = chalkfit.predict(fit, at="id=a", measured=6).unknowns
    crossings = [np.log(10 / 6) / 0.2, 12 + np.log((10 + exact(12, DOSES["a"])) / 6) / 0.2]
    assert all(low < t < high for (low, high), t in zip(unknown.candidates, crossings, strict=True))


def test_replicates_repeat_measurements_and_not_doses():
    rows = {"id": ["a"] * 3, "t": [0, 2, 3], "dose": [10, 5, None], "conc": [None, 1, 1]}
    data = chalkfit.simulate(MODEL.replace("0.1)", "1e-9)"), rows, set={"k": 0.2}, replicates=2)
    assert np.nansum(data["dose"]) == 15
    expected = [np.nan, *(exact(t, [(0, 10), (2, 5)]) for t in (2, 2, 3, 3))]
    assert data["conc"] == pytest.approx(expected, rel=1e-4, nan_ok=True)
    with pytest.raises(chalkfit.OptionError, match="rows of a table"):
        chalkfit.simulate(MODEL, at=["t=1,2", "dose=5", "id=a"])


def test_a_state_of_zero_is_simulated_below_its_limit():
    model, rows = f"{PRIORS}{STATE}conc ~ LogNormal(log(C), 0.1)", table({"b": DOSES["b"]}, [1, 3])
    assert chalkfit.simulate(f"{model} censored left if conc < 0.1", rows, set={"k": 0.2})["conc"][1] == "<0.1"
    with pytest.raises(chalkfit.ModelError, match="exactly 0"):
        chalkfit.simulate(model, rows)


def test_a_weight_on_one_row_hides_no_dose():
    model = MODEL.replace("dose, conc", "dose, conc, weight").replace("+= dose", "+= dose * weight")
    with pytest.raises(chalkfit.DataError, match="its row gives a dose"):
        chalkfit.priors(model, DATA | {"weight": [70, None, 60] + [None] * 12})


def test_priors_of_states_use_each_level_s_doses():
    model = f"{MODEL}last[id] = C(24)\n"
    assert any("No range can be given for last" in note for note in chalkfit.priors(model).notes)
    draws = chalkfit.priors(model, DATA).draws
    for id, doses in DOSES.items():
        assert draws[f"last[{id}]"] == pytest.approx(exact(24, doses, draws["k"]), rel=1e-3, abs=1e-5)


def test_a_comparison_chooses_rows_by_the_model_with_doses():
    models = {"flat": f"{PRIORS}conc ~ Normal(k, 1)", "dosed": MODEL}
    assert _with_most_doses_first({name: chalkfit.read_model(text) for name, text in models.items()})[0].dose_tables


LINE = {"x": [1, 2, 3, 6], "y": [2.1, 2.9, 4.2, 7.0]}


def test_a_mean_stays_that_of_the_fitted_rows_and_a_derived_level_fixes_no_number():
    fit = chalkfit.fit("data x, y\na ~ Flat()\nat[x] = a + x\ny ~ Normal(a + x - mean(x), 0.1)", LINE)
    expected = chalkfit.predict(fit, at="x=10").responses["y"].expected.median
    assert expected == pytest.approx(np.mean(LINE["y"]) + 10 - 3, abs=0.005)


def test_a_mean_of_what_is_simulated_can_only_set_a_prior():
    model = "data x, y\na ~ Normal(mean(y), 1e-9)\ny ~ Normal(a, 1)"
    assert chalkfit.simulate(model, LINE).truth["a"] == pytest.approx(np.mean(LINE["y"]))
    centred = "data x, y\na ~ Normal(0, 1)\nz = y - mean(y)\nz ~ Normal(a, 1)"
    for task, text, data in [
        (chalkfit.simulate, model, {"x": [1]}),
        (chalkfit.calibrate, model, LINE),
        (chalkfit.simulate, centred, LINE),
    ]:
        with pytest.raises(chalkfit.ModelError, match="not known before they are simulated"):
            task(text, data)
