import numpy as np
import pytest
from scipy import stats
from support import posterior_of

from chalkfit.inference.mode.climbing import climb
from chalkfit.inference.mode.mode import mode_near
from chalkfit.inference.mode.steps import settle

X = np.linspace(0, 4, 30)
Y = 1 + 5 * np.exp(-X) + np.random.default_rng(0).normal(0, 0.1, 30)
DECAY = "data x, y\na ~ Flat()\nb ~ Flat()\nk ~ Flat()\ns ~ Flat()\ny ~ Normal(a + b * exp(-k * x), s)"


@pytest.fixture
def decay():
    return posterior_of(DECAY, x=X, y=Y)


def test_settling_solves_for_the_linear_parameters_and_the_noise(decay):
    once, _ = settle(decay, decay.readout.free(np.array([[30, -20, 0.7, 9]])), jacobian=False)
    settled, _ = settle(decay, once, jacobian=False)
    line = stats.linregress(np.exp(-0.7 * X), Y)
    squares = np.sum((Y - line.intercept - line.slope * np.exp(-0.7 * X)) ** 2)
    best = [line.intercept, line.slope, 0.7, np.sqrt(squares / 30)]
    assert decay.readout.values(settled)[0] == pytest.approx(best, rel=0.02)


def test_a_settling_climb_follows_a_curved_valley():
    x = np.linspace(20, 120, 20)
    y = 0.01 * np.exp(4000 / (x + 300))
    text = "data x, y\na ~ Flat() where a > 0\nb ~ Flat()\nc ~ Flat()\ny ~ Normal(a * exp(b / (x + c)), 0.1)"
    valley = posterior_of(text, x=x, y=y)
    start = valley.readout.free(np.array([[1.0, 2000, 200]]))
    settling = climb(valley, start, iterations=15, jacobian=False, settling=True)
    assert valley.readout.values(settling.points)[0] == pytest.approx([0.01, 4000, 300], rel=1e-3)
    assert not climb(valley, start, iterations=15, jacobian=False).is_done[0]


def test_a_cautious_climber_begins_with_short_steps_and_reaches_the_same_top(decay):
    starts = decay.readout.free(np.tile([1.2, 4, 1.2, 0.3], (2, 1)))
    cautious = np.array([False, True])
    first = climb(decay, starts, iterations=1, cautious=cautious)
    bold_step, cautious_step = np.linalg.norm(first.points - starts, axis=1)
    assert 0 < cautious_step < bold_step / 3
    ends = climb(decay, starts, iterations=100, cautious=cautious)
    assert ends.values[1] == pytest.approx(ends.values[0], abs=1e-3)


def test_only_a_climber_without_prospects_is_given_up(decay):
    start = decay.readout.free(np.array([[0, 3, 2, 1.0]]))
    top = climb(decay, start, iterations=100)
    assert climb(decay, start, iterations=100, give_up_below=top.values[0]).is_done[0]
    assert not climb(decay, start, iterations=100, give_up_below=1e9).is_done[0]


def test_a_climb_leaves_its_arguments_alone(decay):
    starts = decay.readout.free(np.array([[0, 3, 2, 1.0]]))
    fixed = np.array([[True, False, False, False]])
    starts.flags.writeable = fixed.flags.writeable = False
    ends = climb(decay, starts, iterations=5, fixed=fixed)
    assert (ends.points == starts).tolist() == fixed.tolist()


def test_newtons_method_spares_the_long_climb_under_truncation(monkeypatch):
    draws = np.random.default_rng(0).normal(0, 2, 1000)
    text = "data y\nm ~ Normal(0, 10)\ns ~ HalfNormal(10)\ny ~ Normal(m, s) where y > 2"
    posterior = posterior_of(text, y=draws[draws > 2])
    slope, calls = posterior.slope, []

    def counted_slope(*args, **options):
        calls.append(args)
        return slope(*args, **options)

    monkeypatch.setattr(posterior, "slope", counted_slope)
    assert not mode_near(posterior, posterior.readout.free(np.array([[0, 2.0]]))[0]).is_singular
    assert len(calls) < 40  # Scoring alone takes hundreds.
