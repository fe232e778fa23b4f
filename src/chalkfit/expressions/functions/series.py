"""The one operation in which a row's value depends on other rows."""

from collections.abc import Iterable, Sequence

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.expressions.nodes import Expr, call
from chalkfit.expressions.operation import Operation, define
from chalkfit.expressions.spellings import StanConstruct
from chalkfit.series import KERNELS, Component, Kernel, Process, given_earlier

IN_SERIES = "in_series"
_KERNELS = list(KERNELS.values())


def log_density_in_series(
    residual: Expr, noise: Expr, positions: Expr, labels: Expr, curves: Iterable[tuple[Kernel, Expr, Expr]]
) -> Expr:
    """Of each residual, given those before it. Each curve has its kernel, load and length, as a `Component` does."""
    flat = [part for kernel, load, length in curves for part in (_KERNELS.index(kernel), load, length)]
    return call(IN_SERIES, residual, noise, positions, labels, *flat)


def _value(residual: Floats, noise: Floats, positions: Floats, labels: Floats, *flat: Floats) -> Floats:
    triples = zip(flat[::3], flat[1::3], flat[2::3], strict=True)
    components = tuple(Component(_KERNELS[int(number)], load, length) for number, load, length in triples)
    with np.errstate(all="ignore"):
        return given_earlier(Process(positions, labels, noise, components), residual).log_densities


def _no_derivative(f: Expr, inner: Sequence[Expr]) -> Expr:
    raise TypeError("rows in a series have no derivative element by element; see backends/numpy/series.py")


# Each further curve adds three arguments.
define(Operation(IN_SERIES, arity=7, value=_value, derivative=_no_derivative, stan=StanConstruct(takes_vectors=True)))
