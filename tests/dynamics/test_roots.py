import numpy as np
import pytest
from mechanisms import Solved, assert_follows
from scipy.optimize import brentq
from scipy.special import lambertw
from support import posterior_of


@pytest.mark.parametrize("unit", [1e-12, 1, 1e9])
@pytest.mark.parametrize("Kd", [1e-9, 2, 1e6])
def test_free_ligand_is_the_root_of_its_quadratic(unit, Kd):
    total, values = unit * np.array([0, 1e-3, 1, 19, 25, 1e4]), {"Kd": Kd * unit, "R": 20 * unit}

    def formula(Kd, R):
        b = Kd + R - total
        root = np.sqrt(b**2 + 4 * Kd * total)
        with np.errstate(all="ignore"):
            return np.where(b > 0, 2 * Kd * total / (b + root), (root - b) / 2)

    solved = Solved("solve free in 0 to L: free + R * free / (Kd + free) = L", values, L=total)
    np.testing.assert_allclose(solved("free"), formula(**values), rtol=1e-10)
    assert_follows(solved, "free", formula, values, share=1e-7)


@pytest.mark.parametrize(
    ("equation", "gap"),
    [
        ("log(x) = y", lambda x, y: np.log(x) - y),
        ("(1 - exp(-x)) / x = y / 4", lambda x, y: -np.expm1(-x) / x - y / 4),
        ("1 / (1 + (a / x)^9) = y / 4", lambda x, y: 1 / (1 + (3 / x) ** 9) - y / 4),
        ("max(x, 10 * x - 9) = y", lambda x, y: max(x, 10 * x - 9) - y),
    ],
    ids=["infinite at an end", "undefined at an end", "steep", "kinked"],
)
def test_awkward_equations(equation, gap):
    levels = [0.01, 0.5, 3.5]
    found = Solved(f"solve x in 0 to 1e6: {equation}", {"a": 3}, y=levels)("x")
    np.testing.assert_allclose(found, [brentq(gap, 1e-9, 1e6, args=(y,), xtol=1e-15) for y in levels], rtol=1e-10)


@pytest.mark.parametrize("equation", ["x^2 = -y", "1 / (x - y) = 0", "ifelse(x > y, 1, -1) = 0", "(x - 2)^2 = y / 9"])
def test_no_crossing_a_pole_a_jump_and_two_crossings_give_no_root(equation):
    assert np.isnan(Solved(f"solve x in 0 to 10: {equation}", {}, y=[1.3, 4.1])("x")).all()


def test_an_end_is_the_root_only_if_the_sides_cross_nowhere_else():
    found = Solved("solve z in 0 to 1: z = 1 - exp(-R * z)", {}, R=[0.5, 2])("z")
    np.testing.assert_allclose(found, [0, 1 + lambertw(-2 * np.exp(-2)).real / 2])
    assert Solved("solve x in 0 to 10: x = y", {}, y=[0, 10])("x").tolist() == [0, 10]


def test_sides_that_die_away_do_not_meet():
    found = Solved("solve x in 0 to 1e5: y * exp(-2 * x) = exp(-x)", {}, y=[0.5, 2])("x")
    np.testing.assert_allclose(found, [np.nan, np.log(2)])


def test_one_root_may_hold_another():
    text = "solve inner in 0 to 100: inner^2 = a * y\nsolve outer in 0 to 100: outer^3 = inner"
    assert_follows(
        Solved(text, {"a": 2.0}, y=[1.0, 7]), "outer", lambda a: (a * np.array([1, 7])) ** (1 / 6), {"a": 2.0}
    )


@pytest.mark.parametrize("end", ["L", 100])
def test_a_root_of_zero_under_a_divisor_has_a_gradient(end):
    text = f"""
    data L, y
    K ~ LogNormal(0, 1)
    n ~ LogNormal(0, 1)
    solve free in 0 to {end}: free + 2 * free / (1 + free) = L
    y ~ Normal(0.1 + 1 / (1 + (K / free)^n), 1)
    """
    posterior, point = posterior_of(text, L=[0, 1, 5], y=[0.3, 0.5, 1]), np.array([[0.2, 0.4]])
    steps = 1e-6 * np.eye(2)
    differences = (posterior.log_density(point + steps) - posterior.log_density(point - steps)) / 2e-6
    np.testing.assert_allclose(posterior.gradient(point)[0], differences, rtol=1e-6)
