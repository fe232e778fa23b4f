"""Exported programs with states and roots: against the NumPy backend, which has an integrator of its own."""

import re

import numpy as np
import pytest
from scipy import stats
from support import posterior_of

import chalkfit
from chalkfit.backends.stan.program import write_program
from chalkfit.backends.stan.runtime import Evaluator
from chalkfit.backends.stan.sampler import nuts_for

RNG = np.random.default_rng(0)
# In no order, repeated, at and before the start, and at a dose whose time 3 × 0.7 is not quite 2.1.
TIMES = RNG.permutation(np.tile([-1, 0, 0.7, 2.1, 2.1, 4, 6.5, 9], 3))
COLUMNS = {"t": TIMES, "g": np.tile(["a", "b", "c"], 8), "dose": np.tile([0, 1, 4], 8), "y": RNG.uniform(0.5, 2, 24)}
WITH_DOSES = {
    "t": [0, 0, 1, 1, 2, 2, 3, 3, 5, 5, 6],
    "g": ["a", "b", "a", "b", "a", "a", "a", "b", "c", "b", "a"],
    "amount": [2, 1, None, None, 3, None, None, None, None, None, None],
    "y": [None, None, 1.1, 0.6, None, 1.4, 2.2, 0.9, 0.4, 0.3, 1.2],
}
PRIORS = "k ~ LogNormal(0.2 to 0.8)\nA ~ LogNormal(1 to 3)\ns ~ LogNormal(0.5 to 1)\n"
LAG = "lag ~ LogNormal(1 to 1.5)\n"
DECAY = "dC/dt = -k * C\nC(0) = A\n"
FROM_ZERO = "dC/dt = -k * C\nC(0) = 0\nC += A * dose at 1\n"
MEASURED = "y ~ Normal(C, s)"


def model_text(lines, columns):
    used = [name for name in columns if name == "t" or re.search(rf"\b{name}\b", lines)]
    return f"data {', '.join(used)}\n{PRIORS}{lines}"


def both_backends(lines, columns=COLUMNS):
    """The posterior, its program, and a few points."""
    posterior = posterior_of(model_text(lines, columns), **columns)
    program = write_program(posterior.coordinates, for_reading=True)
    data = {name: np.asarray(value).tolist() for name, value in program.data.items()}
    return posterior, Evaluator(program.code, data), posterior.guide.starts(np.random.default_rng(1), 3)


def assert_backends_agree(lines, columns=COLUMNS):
    posterior, program, points = both_backends(lines, columns)
    ours, slopes, theirs = posterior.log_density(points), posterior.gradient(points), program.density(points)
    assert np.isfinite(ours).all()
    # Stan drops constants. Our states are good to about six digits, and their derivatives to five.
    assert np.diff(theirs.values) == pytest.approx(np.diff(ours), abs=2e-5 * np.abs(ours).max())
    assert theirs.gradients == pytest.approx(slopes, abs=1e-4 * np.abs(slopes).max())


MODELS = {
    "given times": f"{DECAY}y ~ Normal(C / C(5) + C(2) - C(0), s)",
    "a time that is a parameter": f"{LAG}{DECAY}y ~ Normal(C(t - lag), s)",
    "in a prior": f"{DECAY}b[g] ~ Normal(C(dose), s)\ny ~ Normal(b[g], 1)",
    "levels": "r[g] ~ LogNormal(log(k), 0.3)\ndC/dt = -r[g] * C\nC(0) = A * dose\ny ~ Normal(C + C(3) + sd(r[g]), s)",
    "a mean of states": f"{DECAY}y ~ Normal(C - mean(C) + mean(t), s)",
    "two systems": f"{DECAY}dB/dt = -A * B\nB(0) = dose\ny ~ Normal(ifelse(t > 2, B, C), s)",
    "a random curve": f"{DECAY}u ~ Drift(0.5, A) along t within g\ny ~ Normal(C + u, s)",
    "censored at a state of zero": f"{FROM_ZERO}v = ifelse(t > 1 and dose > 0, y + 1, 0.1)\n"
    "v ~ LogNormal(log(C), s) censored left if v < 0.5",
    "an effect of a state of zero": f"{FROM_ZERO}y ~ Normal(1 / (1 + (k / C)^A), s)",
    "listed and repeated doses": f"{LAG}{DECAY}C += dose at 0, lag\nC += -0.3 * C at 0 to 7 every 0.7\n{MEASURED}",
    "switches": f"{LAG}dC/dt = ifelse(lag < t < lag + 0.01, 100, 0) + ifelse(sin(A * t) > 0.5, dose, 0) "
    f"+ ifelse(cos(t) > 1 + lag, 1, 0) - k * C\nC(0) = 1\n{MEASURED}",
    "stiff, with a smooth pulse and sizes far apart": "dC/dt = 1e-7 * A * exp(-((t - 3) / 0.01)^2) - k * C\n"
    "dF/dt = 1e5 * (1e15 * C - F)\nC(0) = 1e-9\nF(0) = 0\ny ~ Normal(F / 1e6, s)",
    "a root in a rate, and an infinite input": "solve f in 0 to C + 1: f + A * f / (1 + f) = C\n"
    "dC/dt = -f / (1 + (k / dose)^2)\nC(0) = 3\ny ~ Normal(C + f, s)",
    "a state in a root": f"{DECAY}solve half in 0 to 100: C(half) = 0.5\ny ~ Normal(half, s)",
    "a peak early in its range": "rise = A * G - k * C\ndG/dt = -A * G\ndC/dt = rise\nG(0) = 0\nC(0) = 0\n"
    "G += 1 at 0.5\nsolve top in 0 to 9000: rise(top) = 0\ny ~ Normal(top, s)",
    "a root beside a trivial one": "solve z in 0 to 1: z = 1 - exp(-(1 + A) * z)\ny ~ Normal(k * z, s)",
    "a rate that is infinite at zero": f"dC/dt = -A * (k + 0.2) * t^(k - 0.8) * C\nC(0) = 1\n{MEASURED}",
    "roots in roots and branches": "solve a in 0 to 50: log(a) + k / (1 + A / a) = 1\n"
    "solve b in 0 to dose: b * exp(b) = a * dose / 3\ny ~ Normal(ifelse(t > 1, b, a), s)",
    "names that the functions use": "times ~ LogNormal(1 to 2)\nrates_found ~ LogNormal(1 to 2)\n"
    "dfound/dt = -times * found\nfound(0) = A\nsolve low in 0 to 9: low^2 = rates_found\n"
    "y ~ Normal(k * found + low, s)",
}


@pytest.mark.parametrize("name", MODELS)
def test_values_and_gradients(name):
    assert_backends_agree(MODELS[name])


def test_doses_from_the_table():
    assert_backends_agree(f"{LAG}{DECAY}C += amount / A at t + lag within g\n{MEASURED}", WITH_DOSES)


def test_a_threshold_against_its_closed_form():
    posterior, program, points = both_backends(f"dC/dt = -ifelse(C > 0.8, k, 0.1) * C\nC(0) = A\n{MEASURED}")

    def exact(points):
        k, A, s = posterior.coordinates.parameters(points).T[..., None]
        fast = np.minimum(np.maximum(TIMES, 0), np.log(A / 0.8) / k)
        C = A * np.exp(-k * fast - 0.1 * (np.maximum(TIMES, 0) - fast))
        return stats.norm.logpdf(COLUMNS["y"], C, s).sum(axis=1) + posterior.log_prior(points)

    slopes = np.column_stack([(exact(points + step) - exact(points - step)) / 2e-6 for step in 1e-6 * np.eye(3)])
    found = program.density(points)
    assert np.diff(found.values) == pytest.approx(np.diff(exact(points)), abs=1e-6)
    assert found.gradients == pytest.approx(slopes, abs=1e-3)


def test_derived_quantities():
    lines = "dC/dt = -k * C\nC(0) = A * dose\nlate[g] = C(5)\n"
    lines += "solve x in 0 to 9: x^2 = A\nsolve none in 0 to 1: none = 9 + A"
    _, program, points = both_backends(f"{lines}\n{MEASURED}")
    found = dict(zip(program.columns, program.output(points[:1]).values[0], strict=True))
    late = [found[f"late[{n}]"] for n in (1, 2, 3)]
    assert late == pytest.approx(found["A"] * np.array([0, 1, 4]) * np.exp(-5 * found["k"]), rel=1e-6)
    assert found["x"] == pytest.approx(np.sqrt(found["A"]), rel=1e-14)
    assert np.isnan(found["none"])


def test_no_crossing_has_no_density():
    posterior, program, _ = both_backends("solve x in 0 to 2: x = A\ny ~ Normal(k * x, s)")
    points = posterior.coordinates.free(np.array([[0.5, 1.9, 1], [0.5, 2.1, 1]]))
    assert np.isfinite(program.density(points).values).tolist() == [True, False]


def test_an_export_keeps_the_names_and_solves_each_trajectory_once():
    exported = chalkfit.export(model_text(f"dC/dt = -k * C\nC(0) = A * dose\n{MEASURED}", COLUMNS), COLUMNS)
    assert "real dC_dt = -k * C;" in exported.code
    assert "ode_rk45_tol" in exported.code
    assert len(exported.data["row_count"]) == 3


def test_the_solver_is_chosen_where_the_data_put_the_parameters():
    times = np.linspace(0, 10, 21)
    text = "data t, y\nk ~ LogNormal(1e-4 to 1e4)\ndC/dt = -k * C\nC(0) = 1e-9\ny ~ Normal(C, 1e-12)"
    slow = chalkfit.export(text, {"t": times, "y": 1e-9 * np.exp(-0.3 * times)}).code
    fast = chalkfit.export(text, {"t": [*times / 1e4, 10], "y": [*1e-9 * np.exp(-0.3 * times), 0]}).code
    assert "ode_rk45_tol" in slow
    assert "ode_bdf_tol" in fast
    assert "real C = 1e-09 * current[1];" in slow


def test_the_sampled_program_leaves_out_states_that_are_only_derived():
    text = model_text(f"{DECAY}late = C(5)\ny ~ Normal(A + k * t, s)", COLUMNS)
    posterior = posterior_of(text, **COLUMNS)
    assert "ode_" not in write_program(posterior.coordinates, for_reading=False).code
    point = np.array([-1, 0.5, 0])
    _, gradient = nuts_for(posterior.coordinates).log_density_and_gradient(point)
    assert gradient == pytest.approx(posterior.gradient(point[None])[0])
