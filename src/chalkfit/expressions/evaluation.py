"""Expressions to numbers, with NumPy's broadcasting."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from chalkfit.expressions.nodes import Expr, walk
from chalkfit.expressions.operation import OPERATIONS, Numeric

# np.power is many times slower than multiplying.
_POWERS: dict[float, Numeric] = {
    2: lambda x, _: x * x,
    3: lambda x, _: x * x * x,
    4: lambda x, _: np.square(x * x),
    -1: lambda x, _: np.divide(1.0, x),
    -2: lambda x, _: np.divide(1.0, x * x),
    0.5: lambda x, _: np.sqrt(x),
}


class Program:
    """Expressions laid out as a list of steps, to be run many times."""

    def __init__(self, outputs: Sequence[Expr]) -> None:
        nodes = walk(*outputs)
        place = {current: index for index, current in enumerate(nodes)}
        self._outputs = [place[output] for output in outputs]
        self._constants = [np.float64(current.value) if current.is_constant else None for current in nodes]
        self._inputs = [(place[leaf], leaf) for leaf in nodes if not leaf.args and not leaf.is_constant]

        # Dropping each array after its last use keeps the working set within the processor's cache.
        last_use = {arg: current for current in nodes for arg in current.args}
        kept = set(outputs)
        # A step has the place of its result, its function, and the places that it reads and that it then frees.
        self._steps = [
            (
                place[current],
                _function(current),
                [place[arg] for arg in current.args],
                [place[arg] for arg in current.args if last_use[arg] is current and arg not in kept],
            )
            for current in nodes
            if current.args
        ]

    def run(self, value_of: Callable[[Expr], Any]) -> list[Any]:
        """The outputs, given the value of each leaf. Undefined results are NaN and raise no warning."""
        values: list[Any] = self._constants.copy()
        for index, leaf in self._inputs:
            values[index] = value_of(leaf)
        with np.errstate(all="ignore"):
            for index, function, arguments, finished in self._steps:
                values[index] = function(*[values[argument] for argument in arguments])
                for argument in finished:
                    values[argument] = None
        return [values[index] for index in self._outputs]


def _function(current: Expr) -> Numeric:
    if current.op == "^" and current.args[1].is_constant:
        return _POWERS.get(current.args[1].value, np.power)
    return OPERATIONS[current.op].value


def evaluate(expr: Expr, values: Mapping[Expr, Any]) -> Any:
    return Program([expr]).run(lambda leaf: np.asarray(values[leaf], dtype=float))[0]
