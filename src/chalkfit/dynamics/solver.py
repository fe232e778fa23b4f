"""The routine by which expressions get the states of a system, and their derivatives."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.dynamics.inputs import with_inputs
from chalkfit.dynamics.native.work import EARLY_DOSE, GOING
from chalkfit.dynamics.system import MOMENT, TIME, System
from chalkfit.expressions import Expr, Output, Routine, call, ifelse, output, substitute
from chalkfit.parallel import cores, map_blocks

if TYPE_CHECKING:
    from chalkfit.dynamics.native.library import Integrator, Request

# For central differences, as a share of the argument. Those of states are taken at a tolerance so many times finer.
_DIFFERENCE, _FINER_FOR_DIFFERENCES = 1e-4, 1e-3
# Below the first, rounding takes over. The second leaves room for a reference.
_FINEST_TOLERANCE, _FINEST_FOR_A_FIT = 1e-14, 1e-12
# The steps of one trajectory: enough for 500 cycles of an oscillation. A fit that needs more gets so many times more.
_MOST_STEPS, _MOST_PATIENCE = 20_000, 10
# Beside its derivatives a state of zero is given as this, so that the derivative of its logarithm is not 0 / 0.
# It leaves room for a few powers before they underflow.
NEARLY_ZERO = 1e-40
# Shorter work is not worth a thread. Longer work is cut up, so that Ctrl+C is heard.
_SHORTEST_BLOCK_SECONDS, _LONGEST_BLOCK_SECONDS = 2e-3, 0.2
_USUAL_SECONDS_A_ROW = 1e-5


@dataclass(frozen=True)
class Precision:
    tolerance: float = 1e-6  # of each step's error, relative to each state
    patience: int = 1  # a factor on the steps that a trajectory may take

    @property
    def most_steps(self) -> int:
        """A step's error goes as the fifth power of its length."""
        return round(_MOST_STEPS * self.patience * max(1, Precision.tolerance / self.tolerance) ** (1 / 5))

    @property
    def can_be_finer(self) -> bool:
        return self.tolerance > _FINEST_FOR_A_FIT

    @property
    def is_possible(self) -> bool:
        return _FINEST_TOLERANCE <= self.tolerance < 1 and 1 <= self.patience <= _MOST_PATIENCE

    def scaled(self, factor: float) -> "Precision":
        return replace(self, tolerance=max(float(f"{self.tolerance * factor:.3g}"), _FINEST_TOLERANCE))

    def more_patient(self) -> "Precision | None":
        return replace(self, patience=_MOST_PATIENCE) if self.patience < _MOST_PATIENCE else None


class StateKey(NamedTuple):
    """The key of an output."""

    state: int
    by: int | None = None  # the input by which it is a derivative


class Breakdown(NamedTuple):
    """Where a trajectory has ended early."""

    kind: int  # as in `native/work.py`
    state: str
    time: float
    row: int  # the first that it did not reach


@dataclass(frozen=True, eq=False)
class Solver(Routine):
    """Its arguments are the time, and then the system's inputs. Rows with the same inputs share a trajectory."""

    system: System
    # A row for each dose from the table, with 1 in its first cell. A row of zeros ends each schedule.
    schedules: Floats = field(default_factory=lambda: np.zeros((1, 1)))
    precision: Precision = Precision()
    # By the number of directions. It decides only how the work is shared out, and never a result.
    _seconds_a_row: dict[int, float] = field(default_factory=dict, init=False)

    @property
    def is_smooth(self) -> bool:
        return self.system.is_smooth

    def simplify(self, key: StateKey, args: Sequence[Expr]) -> Expr | None:
        if key.by is None and args[0].is_constant and args[0].value <= self.system.start:
            return with_inputs([self.system.start_values[key.state]], args[1:])[0]
        return None

    def partial(self, output: Output, position: int) -> Expr:
        if output.key.by is not None:
            return self._difference(output, position)
        if position == 0:
            return self._rate(output.key.state, output.args)
        return self.state(output.key.state, output.args, by=position - 1)

    def state(self, number: int, args: Sequence[Expr], by: int | None = None) -> Expr:
        return output(self, StateKey(number, by), args)

    def _rate(self, number: int, args: Sequence[Expr]) -> Expr:
        system, when = self.system, args[0]
        states: dict[Expr, Expr] = {own: self.state(n, args) for n, own in enumerate(system.symbols)}
        (rate,) = with_inputs([system.rates[number]], args[1:])
        return ifelse(when > system.start, substitute(rate, {**states, TIME: when, MOMENT: when}), 0)

    def _difference(self, slope: Output, position: int) -> Expr:
        before, own, after = slope.args[:position], slope.args[position], slope.args[position + 1 :]
        step = _DIFFERENCE * call("abs", own)
        above, below = (output(self, slope.key, [*before, moved, *after]) for moved in (own + step, own - step))
        return ifelse(step > 0, (above - below) / (2 * step), 0)

    def run(self, keys: Sequence[StateKey], args: Sequence[Any]) -> list[Any]:
        shape, arguments = _stacked(args)
        if all(key.by is None for key in keys):
            return [values.reshape(shape) for values in self._solve(keys, arguments, self.precision.tolerance)]
        if self.system.thresholds:
            found = self._by_differences(keys, arguments)
        else:
            found = self._solve(keys, arguments, self.precision.tolerance)
        for key, values in zip(keys, found, strict=True):
            if key.by is None:
                values[values == 0] = NEARLY_ZERO
        return [values.reshape(shape) for values in found]

    def breakdown(self, args: Sequence[Any]) -> Breakdown | None:
        """The first, at one point."""
        _, arguments = _stacked(args)
        _, record = self._integrator.solve(self._request([StateKey(0)], arguments, self.precision.tolerance), arguments)
        if record.failure == GOING:
            return None
        system, number = self.system, record.failed_state
        state = system.doses[number].state if record.failure == EARLY_DOSE else system.states[number]
        return Breakdown(record.failure, state, record.failed_time, record.failed_row)

    def steps(self, args: Sequence[Any]) -> float:
        """How many it takes for a point, on average."""
        _, arguments = _stacked(args)
        request = self._request([StateKey(0)], arguments, self.precision.tolerance)
        return float(self._integrator.solve(request, arguments)[1].steps_taken / len(arguments))

    @cached_property
    def _integrator(self) -> "Integrator":
        from chalkfit.dynamics.native.library import integrator_for
        from chalkfit.dynamics.native.writing import write_equations

        return integrator_for(write_equations(self.system))

    def _request(self, keys: Sequence[StateKey], arguments: Floats, tolerance: float) -> "Request":
        from chalkfit.dynamics.native.library import Request

        varied = sorted({key.by for key in keys if key.by is not None})
        vectors = [0 if key.by is None else 1 + varied.index(key.by) for key in keys]
        picked = [vector * self._integrator.size + key.state for vector, key in zip(vectors, keys, strict=True)]
        order, most_steps = _order(arguments), self.precision.most_steps
        return Request(order, self.schedules, np.array(varied, np.intp), np.array(picked), tolerance, most_steps)

    def _solve(self, keys: Sequence[StateKey], arguments: Floats, tolerance: float) -> Floats:
        """An array of keys × points × rows."""
        if not arguments.size:
            return np.empty((len(keys), *arguments.shape[:2]))
        request = self._request(keys, arguments, tolerance)
        points, rows, _ = arguments.shape
        directions = len(request.varied)

        def on_block(block: Floats) -> Floats:
            began = time.perf_counter()
            found, _ = self._integrator.solve(request, block)
            self._seconds_a_row[directions] = (time.perf_counter() - began) / (len(block) * rows)
            return found

        seconds = self._seconds_a_row.get(directions, _USUAL_SECONDS_A_ROW) * points * rows
        blocks = max(min(cores(), int(seconds / _SHORTEST_BLOCK_SECONDS)), math.ceil(seconds / _LONGEST_BLOCK_SECONDS))
        parts = np.array_split(arguments, max(1, min(blocks, points)))
        return np.concatenate(list(map_blocks(on_block, parts, are_large=True)), axis=1)

    def _by_differences(self, keys: Sequence[StateKey], arguments: Floats) -> Floats:
        """An input moves the time at which a state passes a threshold, which the rates' derivatives do not show."""
        tolerance = max(self.precision.tolerance * _FINER_FOR_DIFFERENCES, _FINEST_TOLERANCE)
        states = [StateKey(key.state) for key in keys]
        found = self._solve(states, arguments, tolerance)
        for by in {key.by for key in keys if key.by is not None}:
            steps = np.zeros(arguments.shape)
            steps[..., 1 + by] = _DIFFERENCE * np.abs(arguments[..., 1 + by]) + NEARLY_ZERO
            above, below = (self._solve(states, moved, tolerance) for moved in (arguments + steps, arguments - steps))
            is_own = np.array([key.by == by for key in keys])
            found[is_own] = ((above - below) / (2 * steps[..., 1 + by]))[is_own]
        return found


def _stacked(args: Sequence[Any]) -> tuple[tuple[int, ...], Floats]:
    """Their common shape, and an array of points × rows × arguments."""
    shape = np.broadcast_shapes(*map(np.shape, args))
    arguments = np.empty((*shape, len(args)))
    for n, arg in enumerate(args):
        arguments[..., n] = arg
    return shape, arguments.reshape(math.prod(shape[:-1]), shape[-1] if shape else 1, len(args))


def _order(arguments: Floats) -> Ints:
    """Of the rows: those that have the same inputs at every point together, and by their times."""
    # Integers wrap round where floats would overflow. Odd multipliers keep inputs that are swapped apart.
    totals = arguments.view(np.uint64)[..., 1:].sum(axis=0)
    fingerprints = totals @ (2 * np.arange(totals.shape[1], dtype=np.uint64) + 1)
    return np.lexsort([arguments[0, :, 0], fingerprints])
