"""The Kalman filter of `chalkfit.series` as a Stan function, with a vector over the lanes for each entry of its state.

In stanli this is several times quicker than small matrices would be. Each step takes a column of a matrix, because
taking one element of a vector costs there as much as the whole vector.
"""

import itertools
from collections.abc import Iterator, Sequence

from chalkfit.series import Kernel

# For each part of the state: the later parts that flow into it in a step, and the variable that says by how much.
_Transition = list[dict[int, str]]


def filter_function(name: str, kernels: Sequence[Kernel]) -> str:
    """It gives the log density up to a constant. Each curve adds its loads and its gaps to the arguments."""
    curves = range(1, len(kernels) + 1)
    by_row = ["residual", "noise", "goes_on", *(f"{role}_{k}" for k in curves for role in ("load", "gap"))]
    parts = range(sum(kernel.order for kernel in kernels))
    kept = [f"state_{i}" for i in parts] + [_explained(i, j) for i, j in _pairs(len(parts))]
    arguments = ", ".join(f"vector all_{role}" for role in by_row)
    lines = [
        "// A Kalman filter for random curves of variance 1, whose gaps are in units of their lengths.",
        "// Separate series go side by side in lanes. Rows that only fill a lane up have the weight 0.",
        "int steps = size(places) %/% lanes;",
        "matrix[lanes, steps] weight = to_matrix(weights, lanes, steps);",
        *(f"matrix[lanes, steps] {role} = to_matrix(all_{role}[places], lanes, steps);" for role in by_row),
        *(f"vector[lanes] {variable} = rep_vector(0, lanes);" for variable in (*kept, "total")),
        "for (n in 1:steps) {",
        *(f"  {line}" for line in _step(kernels)),
        "}",
        "return -0.5 * sum(total);",
    ]
    head = f"real {name}(int lanes, array[] int places, vector weights, {arguments}) {{"
    return "\n".join([head, *(f"  {line}" for line in lines), "}"])


def _step(kernels: Sequence[Kernel]) -> Iterator[str]:
    transition: _Transition = []
    loads: dict[int, str] = {}  # by the part of the state that is a curve's value
    covariances: list[str] = []  # of each part with the row, before anything is measured
    for k, kernel in enumerate(kernels, 1):
        yield _new(f"x_{k}", _times(kernel.rate, f"col(gap_{k}, n)"))
        yield _new(f"decay_{k}_0", f"col(goes_on, n) .* exp(-x_{k})")
        yield from (_new(f"decay_{k}_{j}", f"decay_{k}_{j - 1} .* x_{k} / {j}") for j in range(1, kernel.order))
        yield _new(f"own_load_{k}", f"col(load_{k}, n)")
        first, order = len(transition), kernel.order
        transition += [{first + j: f"decay_{k}_{j - i}" for j in range(i, order)} for i in range(order)]
        loads[first] = f"own_load_{k}"
        covariances += [_times(coefficient, loads[first]) for coefficient in kernel.coefficients]
    yield from _across_the_gap(transition)
    yield from _at_the_row(loads, covariances)


def _across_the_gap(transition: _Transition) -> Iterator[str]:
    """A part takes only from itself and from later ones, so going through them in order needs no copy."""
    parts = range(len(transition))
    states = [f"state_{k}" for k in parts]
    for i in parts:
        yield f"state_{i} = {_sum(transition[i], states)};"
    for i, j in _pairs(len(parts)):
        yield _new(f"half_{i}_{j}", _sum(transition[i], [_explained(k, j) for k in parts]))
    for i, j in _pairs(len(parts)):
        halves = [f"half_{i}_{k}" for k in parts]
        yield f"{_explained(i, j)} = {_sum(transition[j], halves)};"


def _at_the_row(loads: dict[int, str], covariances: list[str]) -> Iterator[str]:
    parts = range(len(covariances))
    states, shared = ([f"{role}_{k}" for k in parts] for role in ("state", "shared"))
    for i in parts:
        yield _new(shared[i], f"{covariances[i]} - ({_sum(loads, [_explained(i, k) for k in parts])})")
    yield _new("row_variance", f"square(col(noise, n)) + {_sum(loads, shared)}")
    yield _new("miss", f"col(residual, n) - ({_sum(loads, states)})")
    for i in parts:
        yield _new(f"gain_{i}", f"{shared[i]} ./ row_variance")
        yield f"{states[i]} += gain_{i} .* miss;"
    for i, j in _pairs(len(parts)):
        yield f"{_explained(i, j)} += gain_{i} .* {shared[j]};"
    yield "total += col(weight, n) .* (square(miss) ./ row_variance + log(row_variance));"


def _pairs(size: int) -> list[tuple[int, int]]:
    return list(itertools.combinations_with_replacement(range(size), 2))


def _explained(i: int, j: int) -> str:
    """The matrix is symmetric, so only one triangle is kept."""
    return f"explained_{min(i, j)}_{max(i, j)}"


def _new(name: str, value: str) -> str:
    return f"vector[lanes] {name} = {value};"


def _times(factor: float, vector: str) -> str:
    return vector if factor == 1 else f"{factor!r} * {vector}"


def _sum(weights: dict[int, str], names: list[str]) -> str:
    return " + ".join(f"{weight} .* {names[k]}" for k, weight in weights.items())
