"""Solutions and their derivatives against formulas."""

import numpy as np
import pytest
from mechanisms import Solved, assert_close, assert_follows
from scipy import linalg, special

from chalkfit.dynamics.native import writing

TIMES = np.random.default_rng(0).permutation(np.r_[-1.0, 0, 0, np.linspace(0.3, 47.3, 30), 12, 12, 24])


@pytest.fixture(params=["by matrices", "by steps"])
def either_way(request, monkeypatch):
    """A small linear system is solved without the integrator, unless that is ruled out."""
    if request.param == "by steps":
        monkeypatch.setattr(writing, "_MOST_LINEAR_STATES", 0)


def since(time, start):
    return np.maximum(time - start, 0)


def oral(time, dose, ka, ke):
    return dose * ka / (ka - ke) * (np.exp(-ke * time) - np.exp(-ka * time))


@pytest.mark.parametrize(("dose", "ka"), [(1e-9, 1.3), (1e6, 1.3), (5, 1e6), (5, 1e9)])
def test_repeated_oral_doses_with_a_lag(dose, ka, either_way):
    text = "dgut/dt = -ka * gut\ndC/dt = ka * gut - ke * C\ngut(0) = 0\nC(0) = 0\ngut += dose at lag to 30 every gap"
    values = {"ka": ka, "ke": 0.2, "dose": dose, "lag": 0.7, "gap": 11.0}

    def formula(ka, ke, dose, lag, gap):
        return sum(oral(since(TIMES, lag + n * gap), dose, ka, ke) for n in range(3))

    assert_follows(Solved(text, values, t=TIMES), "C", formula, values)


def test_a_row_at_the_time_of_a_dose_sees_the_state_before_it():
    # 3 × 0.7 is a little less than 2.1, and 7 × 0.7 than 4.9.
    solved = Solved(
        "dX/dt = 0\nX(0) = a\nX += 1 at 0 to 4.9 every 0.7", {"a": 5}, t=[-1, 0, 0.1, 0.7, 2.1, 2.11, 4.9, 9]
    )
    assert solved("X").tolist() == [5, 5, 6, 6, 8, 9, 12, 13]


def test_a_dose_may_dilute_and_those_at_one_time_come_in_order(either_way):
    text = "dN/dt = r * N\nN(-2) = 1\nN += (kept - 1) * N at 12, 24\nN += 3 at 24"
    values = {"r": 0.1, "kept": 0.25}

    def formula(r, kept):
        grown = np.exp(r * (TIMES + 2)) * kept ** ((TIMES > 12) + (TIMES > 24).astype(int))
        return grown + 3 * (TIMES > 24) * np.exp(r * (TIMES - 24))

    assert_follows(Solved(text, values, t=TIMES), "N", formula, values)


def test_doses_from_the_table_go_to_their_own_level():
    rows = [("b", 5, np.nan), ("a", 4, 20), ("a", 9, np.nan), ("b", 1, 7), ("a", 0, 10), ("c", 3, np.nan), ("a", 4, 0)]
    subject, time, dose = map(np.array, zip(*rows, strict=True))
    text = "dC/dt = -k * C\nC(0) = 0\nC += dose / V[id] at t + lag within id"
    solved = Solved(text, {"k": 0.3, "V[id]": [2, 4, 1], "lag": 0.5}, id=subject, t=time, dose=dose)
    volume = np.select([subject == "b", subject == "a"], [2, 4], 1)
    elapsed = time[:, None] - time - 0.5
    each = (subject[:, None] == subject) * (elapsed > 0) * np.nan_to_num(dose) * np.exp(-0.3 * elapsed)
    truth = each.sum(axis=1) / volume
    assert_close(solved("C"), truth)
    assert_close(solved("C", by="V"), -truth / volume)
    assert_close(solved("C", by="lag"), 0.3 * truth)


PULSES = ["on < t < on + width", "abs(t - on - width / 2) < width / 2", "log(t / on) > 0 and not t - on >= width"]


@pytest.mark.parametrize(
    ("pulse", "either_way"),
    [(PULSES[0], "by steps"), *((pulse, "by matrices") for pulse in PULSES)],
    indirect=["either_way"],
)
def test_a_short_pulse_is_not_stepped_over(pulse, either_way):
    text = f"dX/dt = ifelse({pulse}, 1 / width, 0) - k * X\nX(0) = 0"
    values = {"on": 17.1, "width": 1e-3, "k": 0.05}

    def formula(on, width, k):
        return (on < TIMES) * np.exp(-k * (TIMES - on)) * np.expm1(k * width) / (k * width)

    assert_follows(Solved(text, values, t=TIMES), "X", formula, values)


def test_nor_is_a_smooth_one():
    values = {"top": 30.1, "width": 0.002}

    def formula(top, width):
        return width * np.sqrt(np.pi) / 2 * special.erfc((top - TIMES) / width)

    solved = Solved("dX/dt = exp(-((t - top) / width)^2)\nX(0) = 0", values, t=TIMES)
    assert_close(solved("X"), formula(**values))
    assert_close(solved("X", by="width"), formula(**values) / 0.002, share=2e-4)


SMOOTH_PULSES = {
    "alpha at the start": (0, "t / w^2 * exp(-t / w)", 1),
    "alpha after a switch": (0, "ifelse(t > 3, (t - 3) / w^2 * exp(-(t - 3) / w), 0)", 1),
    "alpha before a switch": (0, "ifelse(t < 3, (3 - t) / w^2 * exp((t - 3) / w), 0)", 1),
    "two exponentials": (0, "(exp(-t / (2 * w)) - exp(-t / w)) / w", 1),
    "at zero, after the start": (-7, "exp(-(t / w)^2) / w", np.sqrt(np.pi)),
    "in the logarithm": (1, "exp(-(log(t / 3) / w)^2) / (w * t)", np.sqrt(np.pi)),
    "a train": (0, "exp((sin(t) - 1) / w^2) / w", 7 * 2 * np.pi * special.ive(0, 1e6) / 1e-3),
}


@pytest.mark.parametrize(("start", "rate", "area"), SMOOTH_PULSES.values(), ids=SMOOTH_PULSES)
def test_nor_is_one_of_another_shape(start, rate, area):
    solved = Solved(f"dX/dt = {rate}\nX({start}) = 1", {"w": 1e-3}, t=[40])
    assert_close(solved("X"), [1 + area], share=1e-4)


def test_a_switch_may_repeat():
    values = {"period": 7.0, "level": 0.999}

    def formula(period, level):
        first, last = np.arcsin(level) / (2 * np.pi), 0.5 - np.arcsin(level) / (2 * np.pi)
        cycles, rest = np.divmod(since(TIMES, 0) / period, 1)
        return period * (cycles * (last - first) + np.clip(rest, first, last) - first)

    solved = Solved("dX/dt = sin(2 * pi * t / period) > level\nX(0) = 0", values, t=TIMES)
    assert_follows(solved, "X", formula, values)


def test_a_threshold_in_a_state():
    values = {"a": 2.0, "b": 0.5, "limit": 21.0}

    def formula(a, b, limit):
        return a * np.clip(TIMES, 0, limit / a) + b * since(TIMES, limit / a)

    assert_follows(Solved("dX/dt = ifelse(X < limit, a, b)\nX(0) = 0", values, t=TIMES), "X", formula, values)


def test_a_state_may_run_out_at_a_threshold_and_be_dosed_again():
    values = {"k": 0.9, "first": 7.0}

    def formula(k, first):
        return np.maximum(first - k * since(TIMES, 0), 0) + (TIMES > 20) * np.maximum(9 - k * since(TIMES, 20), 0)

    solved = Solved("dC/dt = -ifelse(C > 0, k, 0)\nC(0) = first\nC += 9 at 20", values, t=TIMES)
    assert_follows(solved, "C", formula, values)


def test_nor_is_a_narrow_window_in_a_state_stepped_over():
    solved = Solved("dX/dt = 1\ndY/dt = 20 < X < 20.01\nX(0) = 0\nY(0) = 0", {}, t=[10, 40])
    assert_close(solved("Y"), [0, 0.01], share=1e-4)


@pytest.mark.parametrize("Km", [5.0, 1e-9])
def test_a_substrate_stops_at_zero(Km):
    values = {"Vmax": 0.9, "Km": Km}

    def formula(Vmax, Km):
        return Km * special.wrightomega(np.log(20 / Km) + (20 - Vmax * since(TIMES, 0)) / Km)

    solved = Solved("dS/dt = -Vmax * S / (Km + S)\nS(0) = 20", values, t=TIMES)
    assert_follows(solved, "S", formula, values)
    assert solved("S").min() >= 0


@pytest.mark.parametrize("n", [0.5, 0.2, 1.5])
def test_a_reaction_of_any_order_may_run_out(n):
    values = {"k": 0.3, "n": n}

    def formula(k, n):
        return np.maximum(9 ** (1 - n) - (1 - n) * k * since(TIMES, 0), 0) ** (1 / (1 - n))

    assert_follows(Solved("dA/dt = -k * A^n\nA(0) = 9", values, t=TIMES), "A", formula, values)


def test_a_rate_may_leave_zero_as_any_power():
    text = "dX/dt = ifelse(t > lag, (t - lag)^n, 0)\nX(0) = 0"
    for values in ({"lag": 3.0, "n": 0.5}, {"lag": 3.0, "n": 9.0}):

        def formula(lag, n):
            return since(TIMES, lag) ** (n + 1) / (n + 1)

        assert_follows(Solved(text, values, t=TIMES), "X", formula, values)


@pytest.mark.parametrize("hazard", ["shape * t^(shape - 1)", "shape / t * t^shape"])
@pytest.mark.parametrize("shape", [0.3, 0.8, 2.0])
def test_a_rate_may_be_undefined_at_the_instant_of_zero(hazard, shape):
    values = {"k": 0.01, "shape": shape}
    solved = Solved(f"dS/dt = -k * {hazard} * S\ndH/dt = k * {hazard}\nS(0) = 1\nH(0) = 0", values, t=TIMES)
    assert_follows(solved, "H", lambda k, shape: k * since(TIMES, 0) ** shape, values)
    assert_follows(solved, "S", lambda k, shape: np.exp(-k * since(TIMES, 0) ** shape), values)


def test_a_long_chain_of_reactions():
    chain = " -> ".join(f"A{n}" for n in range(13))
    solved = Solved(f"{chain} : {', '.join(['k'] * 12)}\nA0(0) = 1", {"k": 0.6}, t=TIMES)
    assert_follows(solved, "A12", lambda k: special.gammainc(12, k * since(TIMES, 0)), {"k": 0.6})


def test_mass_action_counts_each_molecule():
    values = {"k": 2e6, "M0": 3e-8, "made": 1e-9, "lost": 0.1}
    text = "2 M -> D : k\nM(0) = M0\n0 <-> R : made, lost"
    solved, time = Solved(text, values, t=TIMES), since(TIMES, 0)
    assert_follows(solved, "D", lambda k, M0, **_: (M0 - M0 / (1 + 2 * k * M0 * time)) / 2, values)
    assert_follows(solved, "R", lambda made, lost, **_: made / lost * -np.expm1(-lost * time), values)
    assert solved.bound.model.notes == ("D and R start at 0, as they have no start value.",)


def test_states_of_very_different_sizes_are_each_precise(either_way):
    text = "dbig/dt = -0.001 * big\ndsmall/dt = -k * small + 1e-30 * big\nbig(0) = 1e6\nsmall(0) = 1e-9"
    found = Solved(text, {"k": 0.2}, t=TIMES)("small")
    np.testing.assert_allclose(found, 1e-9 * np.exp(-0.2 * since(TIMES, 0)), rtol=1e-4)


@pytest.mark.parametrize("stiffness", [-8.0, 0.01])
def test_a_linear_cycle_whose_speed_no_pair_of_states_shows(stiffness):
    text = "da/dt = b\ndb/dt = c\ndc/dt = k * a + 1\na(0) = 1\nb(0) = 0\nc(0) = 2"

    def formula(k):
        matrix = np.array([[0, 1, 0, 0], [0, 0, 1, 0], [k, 0, 0, 1], [0, 0, 0, 0]])
        return np.array([linalg.expm(matrix * time)[0] @ [1, 0, 2, 1] for time in since(TIMES, 0)])

    assert_follows(Solved(text, {"k": stiffness}, t=TIMES), "a", formula, {"k": stiffness})


def test_a_state_or_a_definition_at_a_given_time():
    text = "dA/dt = -k * A\nA(0) = dose\nC = A / V\nlate = C(when) + A(0)\nsolve half in 0 to 100: A(half) = dose / 2"
    values, dose = {"k": 0.2, "V": 4.0, "when": 7.0}, np.array([1.0, 5, 1])
    solved = Solved(text, values, t=[1, 2, 3], dose=dose)
    assert_follows(solved, "late", lambda k, V, when: dose * (np.exp(-k * when) / V + 1), values)
    assert_follows(solved, "half", lambda k, **_: np.full(3, np.log(2) / k), values)


def test_definitions_in_a_rate_have_the_running_time():
    values = {"a": 3.0, "w": 0.4}
    solved = Solved("feed(x) = a * cos(w * x)\nnet = feed(t)\ndX/dt = net\nX(0) = 0", values, t=TIMES)
    assert_follows(solved, "X", lambda a, w: a / w * np.sin(w * since(TIMES, 0)), values)
    assert_close(solved("net"), 3 * np.cos(0.4 * TIMES))


def test_a_root_within_a_rate():
    values = {"k": 0.3, "power": 2.0}
    solved = Solved("solve root in 0 to 100: root^power = X\ndX/dt = k * root\nX(0) = 1", values, t=TIMES)

    def formula(k, power):
        return (1 + (1 - 1 / power) * k * since(TIMES, 0)) ** (power / (power - 1))

    assert_follows(solved, "X", formula, values)


def test_only_the_rows_after_a_blow_up_are_lost():
    found = Solved("dX/dt = k * X^2\nX(0) = 1", {"k": 0.1}, t=[11, 1, 9, 20])("X")
    np.testing.assert_allclose(found, [np.nan, 1 / 0.9, 10, np.nan], rtol=1e-4)


@pytest.mark.parametrize("end", [24, 5000, 1e7])
@pytest.mark.parametrize(
    ("dosing", "lag"), [("gut(0) = 1", 0), ("gut(0) = 0\ngut += 1 at 0", 0), ("gut(0) = 0\ngut += 1 at 2", 2)]
)
def test_the_peak_is_where_a_named_rate_is_zero(dosing, lag, end, either_way):
    text = f"""
    speed = ka * gut - ke * C
    dgut/dt = -ka * gut
    dC/dt = speed
    {dosing}
    C(0) = 0
    solve tmax in 0 to {end}: speed(tmax) = 0
    solve too_early in 0 to 1: speed(too_early) = 0
    cmax = C(tmax)
    """
    values = {"ka": 1.3, "ke": 0.2}
    solved = Solved(text, values, t=[1])
    assert_follows(solved, "tmax", lambda ka, ke: lag + np.log(ka / ke) / (ka - ke), values)
    assert_follows(solved, "cmax", lambda ka, ke: oral(np.log(ka / ke) / (ka - ke), 1, ka, ke), values)
    assert np.isnan(solved("too_early"))


def test_a_state_may_be_followed_to_a_millionth():
    solved = Solved("dC/dt = -k * C\nC(0) = 1\nsolve gone in 0 to 9000: C(gone) = 1e-6", {"k": 0.2}, t=[1])
    assert_close(solved("gone"), [np.log(1e6) / 0.2])


def test_a_root_within_a_rate_is_not_the_trivial_one():
    solved = Solved("solve z in 0 to 1: z * (X / 2 - z) = 0\ndX/dt = -k * z\nX(0) = 1", {"k": 0.1}, t=TIMES)
    assert_follows(solved, "X", lambda k: np.exp(-k / 2 * since(TIMES, 0)), {"k": 0.1})
