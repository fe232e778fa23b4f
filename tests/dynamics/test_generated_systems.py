"""Random networks of reactions against SciPy, with rates that are written out here on their own."""

import numpy as np
import pytest
from mechanisms import Solved, assert_close
from scipy.integrate import solve_ivp

SPECIES, REACTIONS = 5, 7


def side(counts):
    return " + ".join(f"{count} X{n}" for n, count in enumerate(counts) if count) or "0"


def network(rng):
    """Each species is made by a reaction of its own. None makes more molecules than it takes, so nothing blows up."""
    left = np.array([rng.multinomial(rng.integers(1, 3), np.ones(SPECIES) / SPECIES) for _ in range(REACTIONS)])
    right = np.eye(SPECIES, dtype=int)[np.arange(REACTIONS) % SPECIES]
    left[(left == right).all(axis=1)] *= 2
    return left, right


def by_scipy(left, right, constants, start, times):
    """With a dose at 3, and a supply from then on."""

    def rates(t, x):
        supply = np.eye(SPECIES)[1] * (t > 3) * (1 + np.sin(t))
        return (constants * np.prod(x**left, axis=1)) @ (right - left) + supply

    options = {"method": "LSODA", "rtol": 1e-11, "atol": 1e-15}
    before = solve_ivp(rates, (0, 3), start, t_eval=[*times[times < 3], 3], **options).y
    dosed = before[:, -1] + 2 * np.eye(SPECIES)[0]
    after = solve_ivp(rates, (3 + 1e-14, times[-1]), dosed, t_eval=times[times > 3], **options).y
    return np.hstack([before[:, :-1], after])


@pytest.mark.parametrize("seed", range(4))
def test_states_and_derivatives(seed):
    rng = np.random.default_rng(seed)
    left, right = network(rng)
    start = rng.uniform(0.5, 2, SPECIES) * (np.arange(SPECIES) != 2)
    times = np.sort(rng.uniform(0, 10, 12))
    lines = [f"{side(a)} -> {side(b)} : k{n}" for n, (a, b) in enumerate(zip(left, right, strict=True))]
    lines += [f"X{n}(0) = {value}" for n, value in enumerate(start)]
    lines += ["X0 += 2 at 3", "0 -> X1 : ifelse(t > 3, 1 + sin(t), 0)"]

    for decades in (1, 6):  # The second is stiff.
        constants = 0.1 * 10 ** rng.uniform(0, decades, REACTIONS)
        solved = Solved("\n".join(lines), {f"k{n}": value for n, value in enumerate(constants)}, t=times)
        truth = by_scipy(left, right, constants, start, times)
        varied = int(rng.integers(REACTIONS))
        moves = np.exp(1e-4 * np.eye(REACTIONS)[varied])
        above, below = (by_scipy(left, right, moved, start, times) for moved in (constants * moves, constants / moves))
        for n in range(SPECIES):
            size = max(truth[n].max(), 1e-4 * start[n])
            np.testing.assert_allclose(solved(f"X{n}"), truth[n], rtol=0, atol=2e-5 * size + 1e-14)
            slope = constants[varied] * solved(f"X{n}", by=f"k{varied}")
            np.testing.assert_allclose(slope, (above - below)[n] / 2e-4, rtol=2e-4, atol=2e-4 * size + 1e-10)


def test_robertson_over_ten_decades_of_time():
    text = "A -> B : a\n2 B -> B + C : 3e7\nB + C -> A + C : 1e4\nA(0) = 1"
    times = np.logspace(-4, 6, 21)

    def rates(t, x):
        slow, fast, back = 0.04 * x[0], 3e7 * x[1] ** 2, 1e4 * x[1] * x[2]
        return [back - slow, slow - fast - back, fast]

    truth = solve_ivp(rates, (0, 1e6), [1, 0, 0], t_eval=times, method="LSODA", rtol=1e-11, atol=1e-20).y
    solved = Solved(text, {"a": 0.04}, t=times)
    for name, values in zip("ABC", truth, strict=True):
        np.testing.assert_allclose(solved(name), values, rtol=2e-5, atol=1e-10 * values.max())


def test_a_stiff_oscillator():
    times = np.array([30.0, 60, 100, 140, 200])

    def rates(t, x):
        return [x[1], 100 * (1 - x[0] ** 2) * x[1] - x[0]]

    truth = solve_ivp(rates, (0, 200), [2, 0], t_eval=times, method="LSODA", rtol=1e-11, atol=1e-13).y[0]
    solved = Solved("dx/dt = v\ndv/dt = mu * (1 - x^2) * v - x\nx(0) = 2\nv(0) = 0", {"mu": 100}, t=times)
    assert_close(solved("x"), truth)
