"""Where to measure, against the optimal designs of the textbooks."""

from collections import Counter

import numpy as np
import pytest
from scipy import optimize

import chalkfit
from chalkfit.calibration.verdict import FEWEST_SIMULATIONS


@pytest.fixture
def suggest(inline):
    def run(source, count, within, **options):
        return chalkfit.plan(
            source, suggest=count, within=within, simulations=FEWEST_SIMULATIONS, executor=inline, **options
        )

    return run


def places(plan):
    return [value for place in plan.suggested for value in place.values()]


PARABOLA = "data x, y\na ~ Normal(0, 99)\nb ~ Normal(0, 99)\nc ~ Normal(0, 99)\ny ~ Normal(a + b * x + c * x^2, 1)"


def test_a_parabola_takes_the_ends_and_the_middle(suggest):
    plan = suggest(PARABOLA, 3, "x=-1:1", replicates=4)
    assert places(plan) == [-1, 0, 1]
    assert len({place["x"] for place in plan.places["testing"]}) == 6
    assert "cannot show whether that is the right one" in str(plan).replace("\n", " ")


def test_its_curvature_alone_takes_the_middle_twice(suggest):
    plan = suggest(PARABOLA, 4, {"x": (-1, 1)}, quantity="c")
    assert places(plan) == [-1, 0, 0, 1]
    assert "x = -1, 0 and 1, with 1, 2 and 1 rows" in plan.verdict


def test_the_gain_over_the_pilot_is_that_of_the_closed_form(suggest):
    model = "data x, y\na ~ Normal(0, 1000)\nslope ~ Normal(0, 1000)\ny ~ Normal(a + slope * x, 1)"
    x = np.arange(10.0)
    plan = suggest(chalkfit.fit(model, {"x": x, "y": x + np.sin(9 * x)}), 2, "x=0:20", quantity="slope", alone=True)
    assert places(plan) == [0, 20]
    assert plan.gain == pytest.approx(10 / x.std(), rel=1e-4)
    assert any("only from 0 to 9" in note for note in plan.notes)


def test_saturation_takes_the_top_and_about_the_constant(suggest):
    model = "data s, v\nV ~ LogNormal(0, 0.05)\nK ~ LogNormal(log(5), 0.05)\nv ~ Normal(V * s / (K + s), 0.0005)"
    low, high = places(suggest(model, 2, "s=0:100"))
    assert high == 100
    assert low == pytest.approx(5 * 100 / (2 * 5 + 100), rel=0.12)  # The candidates lie a fifth apart.


def test_a_decay_is_averaged_over_its_rates_and_not_taken_at_the_mode(suggest):
    # The mean log information is greatest at one over the mean rate, 0.5. The mode is at 0.25.
    model = "data t, y\nk ~ Gamma(2, 4)\ndC/dt = -k * C\nC(0) = 1\ny ~ Normal(C, 0.0001)"
    assert places(suggest(model, 1, "t=0:10")) == pytest.approx([2], rel=0.15)


def test_a_logistic_curve_takes_its_two_shoulders(suggest):
    model = "data x, dead\na ~ Normal(0, 0.1)\nb ~ Normal(1, 0.05)\ndead ~ Binomial(100000, inv_logit(a + b * x))"
    shoulder = optimize.brentq(lambda x: x * np.tanh(x / 2) - 1, 1, 2)
    assert places(suggest(model, 2, "x=-5:5")) == pytest.approx([-shoulder, shoulder], abs=0.2)


def test_two_columns_take_their_corners(suggest):
    model = PARABOLA.replace("x, y", "x, z, y").replace("x^2", "z + d * x * z") + "\nd ~ Normal(0, 99)"
    assert places(suggest(model, 4, ["x=0:1", "z=2:3"])) == [0, 2, 0, 3, 1, 2, 1, 3]


def test_a_detection_limit_keeps_the_places_above_it(suggest):
    # On the log scale this is a line, whose best place would be the last.
    model = "data t, c\nk ~ LogNormal(0, 0.05)\nc ~ LogNormal(-k * t, 0.05) censored left if c < exp(-4)"
    assert 3 < places(suggest(model, 1, "t=0:10"))[0] < 4.2


def test_each_mouse_gets_one_dose_as_in_the_pilot(suggest):
    model = "data mouse, dose, y\na ~ Normal(0, 20)\nb ~ Normal(0, 9)\nm[mouse] ~ Normal(a, 1)\n"
    model += "y ~ Normal(m[mouse] + b * dose, 1)"
    doses = np.repeat([0, 1, 2], 4)
    pilot = chalkfit.fit(model, {"mouse": np.arange(12) // 2, "dose": doses, "y": doses + np.sin(np.arange(12))})
    plan = suggest(pilot, 2, "dose=0:2", quantity="b")
    columns = plan.designs["suggested"].columns
    rows = Counter(zip(columns["mouse"], columns["dose"], strict=True))
    assert rows == {(str(mouse), 0 if mouse < 9 else 2): 2 for mouse in range(6, 12)}


def test_too_few_places_for_the_model_are_not_chosen(suggest):
    x = np.arange(6.0)
    plan = suggest(chalkfit.fit(PARABOLA, {"x": x, "y": np.sin(x)}), 2, "x=0:5", alone=True)
    assert plan.verdict.startswith("So few places are not enough")
    assert len(set(plan.designs[plan.chosen].columns["x"])) > 2
