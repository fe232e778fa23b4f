"""States that bear on each other, as one `Mechanism`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from chalkfit.dynamics.inputs import input_symbol, take_out_inputs, with_inputs
from chalkfit.dynamics.native.writing import can_be_compiled
from chalkfit.dynamics.solver import Solver
from chalkfit.dynamics.switches import Switching, UnknownSwitch, find_switches
from chalkfit.dynamics.system import MOMENT, TIME, Dose, System, cell_symbol, state_symbol
from chalkfit.expressions import Expr, depending_on, walk
from chalkfit.language.curves import refuse_curves
from chalkfit.language.leaves import column_leaf, is_of_other_rows
from chalkfit.language.mechanisms.doses import for_own_row
from chalkfit.language.mechanisms.states import DeclaredStates
from chalkfit.language.model import Mechanism, State, parameters_in
from chalkfit.language.scope import Scope
from chalkfit.language.source import Span


@dataclass(frozen=True)
class Equations:
    """As they are written: with a symbol for each state, and the column for the time."""

    states: DeclaredStates
    rates: Mapping[str, Expr]
    start_values: Mapping[str, Expr]
    doses: Sequence[Dose]

    def of(self, name: str) -> list[Expr]:
        """All that changes one state."""
        of_doses = [expr for dose in self.doses if dose.state == name for expr in dose.expressions]
        return [self.rates[name], self.start_values[name], *of_doses]


def build_mechanisms(scope: Scope, equations: Equations) -> Iterator[Mechanism]:
    """Systems that share no state are solved apart, so a row needs only the columns of its own."""
    names = list(equations.rates)
    groups = {name: {name} for name in names}
    for name in names:
        used = set(walk(*equations.of(name)))
        joined = set().union(*(groups[other] for other in names if other == name or state_symbol(other) in used))
        groups |= dict.fromkeys(joined, joined)
    for group in dict.fromkeys(map(frozenset, groups.values())):
        yield _mechanism(scope, equations, [name for name in names if name in group])


def _mechanism(scope: Scope, equations: Equations, names: list[str]) -> Mechanism:
    states, time = equations.states, column_leaf(equations.states.time)
    doses = [dose for dose in equations.doses if dose.state in names]
    symbols: list[Expr] = [state_symbol(name) for name in names]
    cells = 1 + max((len(dose.schedule.value.cells) for dose in equations.doses if dose.schedule), default=0)
    variables = [*symbols, TIME, *map(cell_symbol, range(cells))]

    running = {expr: for_own_row(expr, {time: TIME}) for name in names for expr in equations.of(name)}
    for name in names:
        _require_solvable(scope, equations, name, [running[expr] for expr in equations.of(name)], variables)
    taken_out, inputs = take_out_inputs(list(running.values()), variables)
    inner = {expr: taken_out[running[expr]] for expr in running}
    switching = _switching(scope, equations, names, [inner[equations.rates[name]] for name in names], inputs)
    doses = [dose.map(inner.__getitem__) for dose in doses]

    system = System(
        states=tuple(names),
        start=states.start,
        start_values=tuple(inner[equations.start_values[name]] for name in names),
        rates=tuple(switching.rates),
        doses=tuple(doses),
        switches=tuple(switching.times),
        onsets=switching.onsets,
        may_hide_pulses=switching.may_hide_pulses,
        inputs=len(inputs),
        cells=cells,
        thresholds=tuple(switching.thresholds),
        is_smooth=_is_smooth(switching, doses, inputs),
    )
    solver, found = Solver(system), []
    for number, name in enumerate(names):
        declared = states.declared[name]
        unit = states.starts[name].unit if name in states.starts else ""
        found.append(State(name, solver.state(number, [time, *inputs]), unit or declared.unit, declared.span))
        scope.spans.setdefault(found[-1].expr, declared.span)
    return Mechanism(states.time, tuple(found), solver, tuple(inputs))


def _require_solvable(scope: Scope, equations: Equations, name: str, exprs: list[Expr], variables: list[Expr]) -> None:
    declared = equations.states.declared[name]
    refuse_curves(scope, declared.value, exprs)
    varying = depending_on(lambda node: node in variables, *exprs)
    for part in walk(*exprs):
        if part in varying and not can_be_compiled(part):
            what = "a mean, a sum or another level" if is_of_other_rows(part) else part.op
            raise scope.source.error(
                _place(scope, equations, part, declared.span),
                f"within a rate or a dose, {what} cannot be taken of a state or of the time. Write it another way.",
            )


def _switching(
    scope: Scope, equations: Equations, names: list[str], rates: list[Expr], inputs: list[Expr]
) -> Switching:
    states = equations.states
    try:
        return find_switches(rates, [state_symbol(name) for name in names], states.start)
    except UnknownSwitch as unknown:
        test, time = with_inputs([unknown.test], inputs)[0], states.time
        if test.op in ("==", "!="):
            problem = f"this changes for no length of time. For a sudden change, give a dose: {names[0]} += ... at 5"
        else:
            problem = (
                "it is not known at which times this changes, so a step could pass over them. "
                f"Compare {time} itself, as in 5 < {time} < 5 + duration, or a sine of it."
            )
        raise scope.source.error(_place(scope, equations, test, states.declared[names[0]].span), problem) from None


def _place(scope: Scope, equations: Equations, running: Expr, otherwise: Span) -> Span:
    written = for_own_row(running, {TIME: column_leaf(equations.states.time)})
    return scope.spans.get(written, otherwise)


def _is_smooth(switching: Switching, doses: Sequence[Dose], inputs: Sequence[Expr]) -> bool:
    uncertain: list[Expr] = [input_symbol(n) for n, expr in enumerate(inputs) if parameters_in(expr)]
    tests = [part for part in walk(*switching.rates) if part.is_test]
    times = [expr for dose in doses for expr in dose.times.expressions]
    is_moved = not set(uncertain).isdisjoint(walk(*times, *(test for test in tests if MOMENT in walk(test))))
    return not (is_moved or switching.thresholds)
