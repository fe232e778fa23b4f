"""The operations in which a row's value depends on other rows."""

from collections.abc import Iterable, Sequence

from chalkfit.arrays import Floats
from chalkfit.expressions.nodes import Expr, call
from chalkfit.expressions.operation import Operation, define
from chalkfit.expressions.spellings import StanConstruct
from chalkfit.series import KERNELS, Component, Kernel, Process, given_earlier, log_density

IN_SERIES = "in_series"
# The same with its mean over the rows in place of each row's value. That has the same sum, and is quicker.
MEAN_IN_SERIES = "mean_in_series"
_KERNELS = list(KERNELS.values())


def log_density_in_series(
    residual: Expr, noise: Expr, positions: Expr, labels: Expr, curves: Iterable[tuple[Kernel, Expr, Expr]]
) -> Expr:
    """Of each residual, given those before it. Each curve has its kernel, load and length, as a `Component` does."""
    flat = [part for kernel, load, length in curves for part in (_KERNELS.index(kernel), load, length)]
    return call(IN_SERIES, residual, noise, positions, labels, *flat)


def _process(noise: Floats, positions: Floats, labels: Floats, *flat: Floats) -> Process:
    triples = zip(flat[::3], flat[1::3], flat[2::3], strict=True)
    components = tuple(Component(_KERNELS[int(number)], load, length) for number, load, length in triples)
    return Process(positions, labels, noise, components)


def _of_each_row(residual: Floats, *process: Floats) -> Floats:
    return given_earlier(_process(*process), residual).log_densities


def _mean_of_rows(residual: Floats, *arrays: Floats) -> Floats:
    process = _process(*arrays)
    return log_density(process, residual) / len(process.positions)


def _no_derivative(f: Expr, inner: Sequence[Expr]) -> Expr:
    raise TypeError("rows in a series have no derivative element by element; see backends/numpy/series.py")


# Each further curve adds three arguments.
define(
    Operation(IN_SERIES, 7, _of_each_row, _no_derivative, stan=StanConstruct(takes_vectors=True)),
    Operation(MEAN_IN_SERIES, 7, _mean_of_rows, _no_derivative, stan=StanConstruct(takes_vectors=True)),
)
