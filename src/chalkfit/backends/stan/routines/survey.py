"""What Stan's solvers must be told of a system, from its solution at typical values of the parameters."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding.leaves import at_points
from chalkfit.dynamics.inputs import input_symbol, with_inputs
from chalkfit.dynamics.roots import UNKNOWN, Root
from chalkfit.dynamics.solver import Solver, StateKey
from chalkfit.dynamics.system import MOMENT, TIME, System
from chalkfit.expressions import Expr, Output, Program, derivatives, leaves, substitute_all

# So many trajectories are looked at: at times that are spread evenly, and at as many over the first decades.
_TRAJECTORIES, _TIMES, _DECADES = 30, 40, 8
# A trajectory on which a state stays below this share of its largest value does not set the state's size.
_NEGLIGIBLE = 1e-6
# The fastest decay rate times the whole time. From here on, an explicit method needs hundreds of steps to stay stable.
_STIFF_BEYOND = 1000


class SystemSurvey(NamedTuple):
    sizes: list[float]  # of each state, as a power of 1000, so that most states are left as they are
    is_stiff: bool
    infinite_inputs: list[int]  # the numbers of those that are infinite on some row


@np.errstate(all="ignore")
def survey(solver: Solver, exprs: Sequence[Expr], typical: Floats) -> SystemSurvey:
    """`exprs` are all that the program computes."""
    system = solver.system
    uses = dict.fromkeys(_arguments(solver, exprs))
    rows = np.vstack([_evaluated(args, typical) for args in uses])
    infinite_inputs = np.flatnonzero(np.isinf(rows[:, 1:]).any(axis=0)).tolist()
    rows = rows[~np.isnan(rows).any(axis=1) & (system.start < rows[:, 0]) & (rows[:, 0] < np.inf)]
    if not len(rows):
        return SystemSurvey([1.0] * len(system.states), is_stiff=True, infinite_inputs=infinite_inputs)
    conditions = np.unique(rows[:, 1:], axis=0)
    chosen = conditions[np.unique(np.linspace(0, len(conditions) - 1, _TRAJECTORIES).astype(int))]
    inputs = [column[:, None] for column in chosen.T]

    span = rows[:, 0].max() - system.start
    shares = np.concatenate([np.linspace(0, 1, _TIMES), np.logspace(-_DECADES, 0, _TIMES)])
    times = np.tile(system.start + span * shares, (len(chosen), 1))
    states = solver.run([StateKey(n) for n in range(len(system.states))], [times, *inputs])
    decay = _fastest_decay(system, times[:, :_TIMES], inputs, [state[:, :_TIMES] for state in states])
    return SystemSurvey(_sizes(states), bool(decay.mean(axis=1).max() * span > _STIFF_BEYOND), infinite_inputs)


def _arguments(solver: Solver, exprs: Sequence[Expr]) -> Iterator[tuple[Expr, ...]]:
    """Of each use of the solver. Within a root, the unknown is taken at the upper end of its range."""
    for found in leaves(Output, *exprs):
        if found.routine is solver:
            yield found.args
        elif isinstance(found.routine, Root):
            sides = with_inputs([found.routine.left, found.routine.right], found.args[2:])
            yield from _arguments(solver, substitute_all(sides, {UNKNOWN: found.args[1]}))


def _evaluated(args: Sequence[Expr], typical: Floats) -> Floats:
    """An array of rows × arguments."""
    values = Program(args).run(at_points(typical[None]))
    return np.column_stack([np.ravel(value) for value in np.broadcast_arrays(*values)])


def _sizes(states: Sequence[Floats]) -> list[float]:
    """A state's size is its peak on the trajectory where that is least. One that stays at 0 takes the least size."""
    found = np.full(len(states), np.inf)
    for n, state in enumerate(states):
        peaks = np.nan_to_num(np.abs(state), posinf=0).max(axis=1)
        found[n] = peaks.min(where=peaks > _NEGLIGIBLE * peaks.max(), initial=np.inf)
    found[np.isinf(found)] = min(found.min(), 1)
    return [float(f"1e{3 * round(np.log10(size) / 3)}") for size in found]


def _fastest_decay(system: System, times: Floats, inputs: Sequence[Floats], states: Sequence[Floats]) -> Floats:
    """At each time, from the eigenvalues of the rates' derivatives by the states."""
    values: dict[Expr, Floats] = {TIME: times, MOMENT: times}
    values |= zip(system.symbols, states, strict=True)
    values |= {input_symbol(n): own for n, own in enumerate(inputs)}
    partials = [partial for state in system.symbols for partial in derivatives(system.rates, state)]
    entries = np.stack([np.broadcast_to(entry, times.shape) for entry in Program(partials).run(values.__getitem__)], -1)
    jacobians = np.nan_to_num(entries, posinf=0, neginf=0).reshape(*times.shape, len(states), len(states))
    return np.maximum(-np.linalg.eigvals(jacobians).real.min(axis=-1), 0)
