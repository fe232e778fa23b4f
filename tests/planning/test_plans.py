"""A plan as its user meets it: every kind of model, the files, and the mistakes."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from support import ERRORS

import chalkfit
from chalkfit.calibration.verdict import FEWEST_SIMULATIONS

RATE = "k ~ LogNormal(0.05 to 3)\n"
TIMES = np.tile([0.5, 1, 2, 3, 4, 6], 5)
VISITS = np.arange(40) % 4
# Each with the table that its pilot is simulated on.
KINDS = {
    "counts": ("data t, n\n" + RATE + "n ~ Poisson(50 * exp(-k * t))", {"t": TIMES}),
    "detection limit": ("data t, c\n" + RATE + "c ~ LogNormal(-k * t, 0.3) censored left if c < 0.1", {"t": TIMES}),
    "survival": (
        "data t, event\n" + RATE + "t ~ Exponential(k) censored right if event == 0",
        {"t": np.tile([1, 2], 30), "event": np.tile([1, 0], 30)},
    ),
    "visits": ("data first, last\n" + RATE + "first to last ~ Exponential(k)", {"first": VISITS, "last": VISITS + 1}),
    "two responses": (
        "data t, A, B\n" + RATE + "A ~ Normal(exp(-k * t), 0.1)\nB ~ Normal(1 - exp(-k * t), 0.1)",
        {"t": TIMES},
    ),
    "errors in x": (
        "data t, y\n" + RATE + "true_t[row] ~ Normal(t, 0.2)\ny ~ Normal(k * true_t[row], 0.1)",
        {"t": TIMES[:12]},
    ),
    "drift": (
        "data run, t, y\n" + RATE + "w ~ Drift(0.1, 2) along t within run\ny ~ Normal(exp(-k * t) + w, 0.05)",
        {"t": TIMES, "run": np.arange(30) // 6},
    ),
    "doses in the table": (
        "data id, t, dose, c\n" + RATE + "dC/dt = -k * C\nC(0) = 0\nC += dose at t within id\nc ~ Normal(C, 0.5)",
        {"id": np.repeat([1, 2, 3], 4), "t": [0, 1, 2, 4] * 3, "dose": [10, np.nan, np.nan, np.nan] * 3},
    ),
}


def read_columns(text):
    header, *rows = csv.reader(line for line in text.lstrip("\ufeff").splitlines() if not line.startswith("#"))
    return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))


@pytest.mark.parametrize("kind", KINDS)
def test_the_same_again_narrows_by_the_root_of_two(kind, inline, tmp_path):
    model, rows = KINDS[kind]
    data = chalkfit.simulate(model, rows, set="k=0.5")
    pilot = chalkfit.fit(model, data)
    plan = chalkfit.plan(pilot, quantity="k", simulations=FEWEST_SIMULATIONS, executor=inline)
    design = plan.designs["repeat"]
    assert design.failed == 0
    # The pilot's own width varies with its draws, as that of a refit does.
    error = np.hypot(design.estimates["k"].error, 0.02)
    assert design.estimates["k"].width == pytest.approx(plan.widths_now["k"] / np.sqrt(2), rel=ERRORS * error)

    # The sheet for the bench has the pilot's columns, and plans as the design did.
    sheet = tmp_path / "sheet.csv"
    sheet.write_text(plan.to_csv(), encoding="utf-8")
    assert read_columns(plan.to_csv()).keys() - {"measurement number"} == data.keys()
    again = chalkfit.plan(pilot, sheet, quantity="k", simulations=FEWEST_SIMULATIONS, executor=inline).designs["sheet"]
    assert again.rows == design.rows
    assert again.estimates["k"].width == pytest.approx(design.estimates["k"].width, rel=ERRORS * error)


LINES = """data kind = "Kind"
data x = "Dose (nM)" unit "nM"
data y
slope[kind] ~ Normal(0, 5) unit "%"
y ~ Normal(slope[kind] * x, 1)
"""


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = {"Kind": ["WT", "WT", "=$mut$", "=$mut$"], "Dose (nM)": [1, 2, 1, 2], "y": [1.1, 1.8, 2.3, 3.9]}
    chalkfit.fit(LINES, data).save("pilot.chalkfit")
    return "pilot.chalkfit"


def test_the_command_writes_the_sheet_the_widths_and_the_figure(saved, command):
    Path("low.csv").write_text("Dose (nM)\n0.5\n1\n")
    Path("high.csv").write_text("kind;Dose (nM)\nwt;2,5\nwt;10\n=$mut$;10\n")
    done = command("plan", saved, "--design", "low.csv", "--design", "high.csv", "--out", "next", "--json")
    found = json.loads(done.stdout)
    assert (done.exit_code, found["status"], found["chosen"]) == (0, "ok", "high")
    assert found == json.loads(Path("next/results.json").read_text(encoding="utf-8"))
    exact = (1 / 25 + 1 + 4 + 2.5**2 + 100) ** -0.5
    assert found["designs"]["high"]["estimates"]["slope[WT]"]["sd"] == pytest.approx(exact)
    assert found["designs"]["low"]["rows"] == 4  # Each dose for each kind.

    sheet = read_columns(Path("next/design.csv").read_text(encoding="utf-8"))
    assert sheet == {"Kind": ["WT", "WT", "'=$mut$"], "Dose (nM)": ["2.5", "10", "10"], "y": [""] * 3}
    widths = read_columns(Path("next/widths.csv").read_text(encoding="utf-8"))
    assert float(widths["sd"][widths["design"].index("high")]) == pytest.approx(exact)
    assert "slope[=$mut$]" in Path("next/figures/plan.svg").read_text(encoding="utf-8")


def test_a_level_that_the_pilot_lacks_starts_from_its_prior(saved, inline):
    plan = chalkfit.plan(saved, at={"kind": ["third"], "x": [3]}, executor=inline)
    assert plan.designs["stated"].estimates["slope[third]"].sd == pytest.approx((1 / 25 + 9) ** -0.5)
    assert "expect slope[third]" in plan.verdict


def test_a_goal_that_the_pilot_meets_is_said_to_be_met(saved, inline):
    plan = chalkfit.plan(saved, goal="slope within 5", executor=inline)
    assert "The pilot alone meets that already" in str(plan)
    assert plan.plot().axes[0].get_xlabel() == "replicates"


def test_a_pilot_of_single_rows_is_searched_row_by_row(inline):
    model, x = "data x, y\nb ~ Normal(0, 100)\ny ~ Normal(b * x, 1)", np.linspace(0, 3, 200)
    pilot = chalkfit.fit(model, chalkfit.simulate(model, {"x": x}))
    plan = chalkfit.plan(pilot, goal="b within 0.26", alone=True, executor=inline)
    assert plan.designs[plan.chosen].rows == np.ceil((1.96 / 0.26) ** 2 / np.mean(x**2))


def test_a_design_whose_fits_fail_loses_and_is_named(inline):
    # A line goes exactly through two points, and then nothing keeps sigma from zero.
    model = "data x, y\na ~ Normal(0, 5)\nb ~ Normal(0, 5)\nsigma ~ Jeffreys()\ny ~ Normal(a + b * x, sigma)"
    pilot = chalkfit.fit(model, {"x": np.arange(8), "y": np.sin(np.arange(8))})
    designs = {"many": {"x": np.arange(12)}, "two": {"x": [1, 2]}}
    plan = chalkfit.plan(pilot, designs, alone=True, simulations=FEWEST_SIMULATIONS, executor=inline)
    assert (plan.chosen, plan.status) == ("many", "warn")
    assert "With 'two', most fits would fail" in plan.verdict
    assert [text.get_text() for text in plan.plot().axes[0].texts] == ["most fits fail"]
    assert "most for 'two'" in plan.checks["refits"].message
    assert chalkfit.plan(pilot, designs["two"], alone=True, executor=inline).status == "fail"


def test_the_same_seed_gives_the_same_plan_on_any_workers(inline):
    model = "data n\nrate ~ Gamma(2, 1)\nn ~ Poisson(rate)"
    here, there = (chalkfit.plan(model, count=5, executor=own).to_dict() for own in (inline, None))
    assert here == there
    assert here["designs"] != chalkfit.plan(model, count=5, seed=2, executor=inline).to_dict()["designs"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"goal": "slope"}, "is not a goal"),
        ({"goal": "slop within 1"}, "Did you mean 'slope'"),
        ({"goal": "slope within 5%"}, "can mean two things"),
        ({"goal": "slope within 5 nM"}, "should end with a number in %"),
        ({"goal": "slope within 0"}, "above 0"),
        ({"quantity": "slope[other]"}, "no quantity"),
        ({"replicates": "2,x"}, "whole number"),
        ({"replicates": 10**7}, "the limit is 1,000,000"),
        ({"replicates": range(1, 30)}, "the limit is 24"),
        ({"new": "kind"}, "no hierarchy over kind"),
        ({"at": "y=1"}, "what will be measured"),
        ({"at": "kind=WT", "alone": True}, "would not give slope"),
        ({"design": {"Dose": [1]}}, "no column"),
        ({"design": {"Dose (nM)": [1, None], "Kind": ["WT", "WT"]}}, "is empty"),
        ({"chance": 80}, "such as 0.8"),
        ({"cost": -1}, "zero or more"),
        ({"suggest": 2}, "go together"),
        ({"suggest": 2, "within": "x=5"}, "a column and its range"),
        ({"suggest": 2, "within": "x=5:1"}, "lower end first"),
        ({"suggest": 2, "within": "kind=1:2"}, "Choose x"),
        ({"suggest": 2, "within": "x=0:1", "replicates": "1,2"}, "one design at one size"),
    ],
)
def test_a_mistake_is_refused_before_any_fit(options, message, saved, inline):
    with pytest.raises(chalkfit.ChalkfitError, match=message):
        chalkfit.plan(saved, executor=inline, **options)
    assert inline.count == 0


def test_sources_that_give_no_true_values_are_refused(inline):
    with pytest.raises(chalkfit.ChalkfitError, match="--method map"):
        chalkfit.plan(chalkfit.fit("data y\nmu ~ Normal(0, 5)\ny ~ Normal(mu, 1)", {"y": [1, 2]}, method="map"))
    with pytest.raises(chalkfit.ModelError, match="improper"):
        chalkfit.plan("data y\nmu ~ Flat()\ny ~ Normal(mu, 1)", count=3, executor=inline)


def test_one_random_curve_cannot_run_through_two_experiments(inline):
    model = KINDS["drift"][0].replace(" within run", "").replace("run, ", "")
    pilot = chalkfit.fit(model, chalkfit.simulate(model, at="t=0 to 9", count=12, set="k=0.5"))
    with pytest.raises(chalkfit.OptionError, match="--alone"):
        chalkfit.plan(pilot, executor=inline)


def test_a_centred_line_keeps_the_pilots_centre(inline):
    model = "data x, y\na ~ Normal(0, 100)\nb ~ Normal(0, 100)\ny ~ Normal(a + b * (x - mean(x)) / sd(x - mean(x)), 1)"
    pilot = chalkfit.fit(model, {"x": [1, 2, 3], "y": [0, 10, 20]})
    plan = chalkfit.plan(pilot, at="x=8,9", goal="a below 15", replicates=1, executor=inline)
    rows = np.column_stack([np.ones(5), np.array([1, 2, 3, 8, 9]) - 2])
    exact = np.sqrt(np.linalg.inv(rows.T @ rows + np.eye(2) / 1e4)[0, 0])
    assert plan.designs["stated"].estimates["a"].sd == pytest.approx(exact)
    assert plan.designs["stated"].chance > 0.9
    assert any("stays at the pilot's 2 and 1" in note for note in plan.notes)
    assert chalkfit.calibrate(pilot, at="x=8,9", simulations=40, executor=inline).status == "ok"


def test_a_table_may_leave_out_what_was_constant(inline):
    model = "data dose, n, dead\nLD50 ~ LogNormal(1 to 100)\ndead ~ Binomial(n, dose / (dose + LD50))"
    pilot = chalkfit.fit(model, {"dose": [1, 10, 100], "n": [20] * 3, "dead": [2, 9, 18]})
    by_table, by_animal = (
        chalkfit.plan(pilot, executor=inline, **options) for options in ({"design": {"dose": [5, 15]}}, {"at": "n=1"})
    )
    assert read_columns(by_table.to_csv()) == {"dose": ["5", "15"], "n": ["20", "20"], "dead": ["", ""]}
    assert read_columns(by_animal.to_csv()) == {"dose": ["1", "10", "100"], "n": ["1"] * 3, "dead": [""] * 3}


def test_a_filled_sheet_is_fitted_with_the_pilot_and_cannot_vanish(saved, inline):
    Path("pilot.csv").write_text("Kind,Dose (nM),y,who\nWT,1,1.1,A\nWT,2,1.8,A\nWT,2,9,B\n")
    pilot = chalkfit.fit(LINES, "pilot.csv", where='who == "A"')
    plan = chalkfit.plan(pilot, at="x=5", replicates=2, executor=inline)
    Path("sheet.csv").write_text(plan.to_csv().replace("5,\n", "5,5.2\n"))
    with pytest.raises(chalkfit.OptionError, match='the file sheet has nothing in the column "who"'):
        chalkfit.fit(LINES, ["pilot.csv", "sheet.csv"], where='who == "A"')
    both = chalkfit.fit(LINES, ["pilot.csv", "sheet.csv"], where='who != "B"')
    assert both.estimates["slope[WT]"].sd == pytest.approx(plan.designs["stated"].estimates["slope[WT]"].sd)


def test_a_frame_is_not_named_after_its_column_called_name(saved, inline):
    frame = pytest.importorskip("pandas").DataFrame({"Dose (nM)": [1, 2], "name": ["a", "b"]})
    assert list(chalkfit.plan(saved, frame, executor=inline).designs) == ["1"]


def test_a_goal_for_each_day_keeps_the_pilots_days_however_it_is_spaced(inline):
    model = "data day, y\nmu ~ Normal(0, 10)\nm[day] ~ Normal(mu, 1)\ny ~ Normal(m[day], 1)"
    pilot = chalkfit.fit(model, {"day": [1, 1, 2, 2], "y": [5, 6, 7, 8]})
    plan = chalkfit.plan(pilot, goal="m>0", replicates=1, simulations=FEWEST_SIMULATIONS, executor=inline)
    assert plan.designs["repeat"].columns["day"] == ["1", "2"]
