"""Expressions to numbers, with NumPy's broadcasting."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from chalkfit.expressions.nodes import Expr, Output, Routine, walk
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

        steps = list(_steps(nodes, place))
        self._constants += [None] * (len(steps) - sum(bool(current.args) for current in nodes))
        # Dropping each array after its last use keeps the working set within the processor's cache.
        last_use = {argument: index for index, _, arguments in steps for argument in arguments}
        kept = set(self._outputs)
        # Each step also has the places that it frees.
        self._steps = [
            (index, function, arguments, [one for one in arguments if last_use[one] == index and one not in kept])
            for index, function, arguments in steps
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


def _steps(nodes: list[Expr], place: Mapping[Expr, int]) -> Iterator[tuple[int, Numeric, list[int]]]:
    """Each has the place of its result, its function, and the places that it reads.

    A routine runs once for all its outputs with the same arguments. The list of those gets a place after the nodes'.
    """
    keys: dict[tuple[Routine, tuple[Expr, ...]], list[Any]] = defaultdict(list)
    for current in nodes:
        if isinstance(current, Output):
            keys[current.routine, current.args].append(current.key)
    place_of_run = {run: len(nodes) + n for n, run in enumerate(keys)}

    for current in nodes:
        arguments = [place[arg] for arg in current.args]
        if isinstance(current, Output):
            run = current.routine, current.args
            position = keys[run].index(current.key)
            if position == 0:
                yield place_of_run[run], _running(current.routine, keys[run]), arguments
            yield place[current], itemgetter(position), [place_of_run[run]]
        elif arguments:
            yield place[current], _function(current), arguments


def _running(routine: Routine, keys: list[Any]) -> Numeric:
    return lambda *args: routine.run(keys, args)


def _function(current: Expr) -> Numeric:
    if current.op == "^" and current.args[1].is_constant:
        return _POWERS.get(current.args[1].value, np.power)
    return OPERATIONS[current.op].value


def evaluate(expr: Expr, values: Mapping[Expr, Any]) -> Any:
    return Program([expr]).run(lambda leaf: np.asarray(values[leaf], dtype=float))[0]
