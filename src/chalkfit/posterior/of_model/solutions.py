"""What solving costs at given values of the parameters, and where it fails."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.leaves import DataLeaf, SlotLeaf, at_points, take
from chalkfit.dynamics.native.work import BLOWS_UP, CHATTERS, EARLY_DOSE, TOO_COSTLY, UNDEFINED
from chalkfit.dynamics.roots import Root
from chalkfit.dynamics.solver import Breakdown, Solver
from chalkfit.expressions import Expr, Output, Program, leaves
from chalkfit.language.source import Span

# In terms, as measured: for each row, for each step, for each state in a step, and for the root of one row.
_COST_OF_A_ROW, _COST_OF_A_STEP, _COST_OF_A_STATE, _COST_OF_A_ROOT = 3, 4, 5, 60
# A root needs about so many solutions of any states within it.
_SOLUTIONS_FOR_A_ROOT = 10
_USUAL_STEPS = 50

_RULE_OUT = "Correct the equations or, if such values cannot be, rule them out in the priors."
# What happened, and the remedy.
_BREAKDOWNS = {
    BLOWS_UP: ("{state} blows up at {when}", _RULE_OUT),
    UNDEFINED: ("{state} or its rate is undefined at {when}", _RULE_OUT),
    EARLY_DOSE: ("a dose of {state} comes before the start, at {when}", "Start the states earlier, or bound the time."),
    TOO_COSTLY: ("{state} has taken too many steps to follow by {when}", "Fit a shorter time, with --where."),
    CHATTERS: (
        "{state} is caught at a threshold from {when}, where its rate flips back and forth",
        "Write the switch as a steep curve, such as inv_logit((X - limit) / width).",
    ),
}


@dataclass(frozen=True)
class Unsolved:
    span: Span
    problem: str  # a clause that names the state and the time, or the root, and the values that lead there
    remedy: str
    is_root: bool = False
    is_too_costly: bool = False


def in_density(bound: BoundModel) -> list[Expr]:
    return [term.log_density for term in (*bound.priors, *bound.likelihoods)]


def calls_in(exprs: Sequence[Expr]) -> list[Output]:
    """One output for each run of a routine, those within others first."""
    return list({(found.routine, found.args): found for found in leaves(Output, *exprs)}.values())


def arguments_at(call: Output, parameters: Floats) -> list[Any]:
    return Program(call.args).run(at_points(parameters))


def solving_cost(exprs: Sequence[Expr], parameters: Floats) -> int:
    """In terms, for one of these points on average."""
    total = 0.0
    for call in calls_in(exprs):
        args = arguments_at(call, parameters)
        rows = np.broadcast_shapes((1,), *map(np.shape, args))[-1]
        if isinstance(call.routine, Solver):
            total += _COST_OF_A_ROW * rows + _cost_of_steps(call.routine, call.routine.steps(args))
        elif isinstance(call.routine, Root):
            inner = [each.routine for each in calls_in([call.routine.gap]) if isinstance(each.routine, Solver)]
            of_states = sum(_cost_of_steps(solver, _USUAL_STEPS) for solver in inner)
            total += rows * (_COST_OF_A_ROOT + _SOLUTIONS_FOR_A_ROOT * of_states)
    return round(total)


def _cost_of_steps(solver: Solver, steps: float) -> float:
    return steps * (_COST_OF_A_STEP + _COST_OF_A_STATE * len(solver.system.states))


def is_unsolved(exprs: Sequence[Expr], parameters: Floats) -> Bools:
    """For each point: whether a routine fails although its arguments are numbers."""
    found = np.zeros(len(parameters), bool)
    for call in calls_in(exprs):
        found |= _failed_rows(call, parameters).any(axis=1)
    return found


def _failed_rows(call: Output, parameters: Floats) -> Bools:
    """An array of points × rows."""
    value, *args = Program([call, *call.args]).run(at_points(parameters))
    failed = np.isnan(value) & np.ones((len(parameters), 1), bool)
    for arg in args:
        failed &= ~np.isnan(arg)
    return failed


def find_unsolved(bound: BoundModel, exprs: Sequence[Expr], point: Floats) -> Unsolved | None:
    """The first failure at one point."""
    for call in calls_in(exprs):
        rows = np.flatnonzero(_failed_rows(call, point[None])[0])
        if not len(rows):
            continue
        args = arguments_at(call, point[None])
        if isinstance(call.routine, Root):
            return _without_root(bound, call, call.routine, int(rows[0]), point)
        if isinstance(call.routine, Solver) and (breakdown := call.routine.breakdown(args)):
            return _without_solution(bound, call, call.routine, breakdown, point)
    return None


def _without_root(bound: BoundModel, call: Output, root: Root, row: int, point: Floats) -> Unsolved:
    own = take(call.args, np.array([row]))
    args = Program(own).run(at_points(point[None]))
    lower, upper = (np.asarray(end).item() for end in args[:2])
    crossings = root.crossings(args).item()
    what = f"cross {'twice' if crossings == 2 else f'{crossings} times'}" if crossings > 1 else "do not cross"
    problem = f"the two sides {what} for {root.name} from {lower:.4g} to {upper:.4g}{_setting(bound, own, point)}"
    span = next(line.span for line in bound.model.statements if (line.kind, line.name) == ("solve", root.name))
    return Unsolved(span, problem, "Change the range after 'solve' so that it holds one root.", is_root=True)


def _without_solution(bound: BoundModel, call: Output, solver: Solver, breakdown: Breakdown, point: Floats) -> Unsolved:
    model, state = bound.model, breakdown.state
    when = f"{model.mechanisms[0].time} = {breakdown.time:.4g}"
    problem, remedy = _BREAKDOWNS[breakdown.kind]
    setting = _setting(bound, take(call.args[1:], np.array([breakdown.row])), point)
    problem = problem.format(state=state, when=when) + setting
    return Unsolved(model.states[state].span, problem, remedy, is_too_costly=breakdown.kind == TOO_COSTLY)


def _setting(bound: BoundModel, on_row: Sequence[Expr], point: Floats) -> str:
    def facts() -> Iterator[str]:
        for column in leaves(DataLeaf, *on_row):
            if column.name in bound.model.columns:
                yield f"{column.name} = {column.values[0]:.4g}"
        for slot in leaves(SlotLeaf, *on_row):
            yield f"{bound.quantities[int(slot.positions)].name} = {point[slot.positions]:.4g}"

    found = ", ".join(facts())
    return f" with {found}" if found else ""
