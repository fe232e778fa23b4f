"""From the lines of a mechanism to its states as values in the scope."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from chalkfit.dynamics.system import state_symbol
from chalkfit.expressions import ONE, Expr, substitute, walk
from chalkfit.language.declarations import Declarations, uses_of
from chalkfit.language.leaves import column_leaf, is_of_other_rows
from chalkfit.language.mechanisms.doses import for_own_row, resolve_doses
from chalkfit.language.mechanisms.rates import resolve_rates, resolve_start_values, start_symbol
from chalkfit.language.mechanisms.slips import check_unstated_starts, refuse_measurements
from chalkfit.language.mechanisms.states import DeclaredStates, find_states
from chalkfit.language.mechanisms.systems import Equations, build_mechanisms
from chalkfit.language.model import DataColumn, Mechanism
from chalkfit.language.scope import Scope, Value
from chalkfit.language.syntax import Phrase, Statement

# For an example of a time just after the start.
_A_MOMENT = 1e-6


def resolve_mechanisms(
    scope: Scope,
    declarations: Declarations,
    columns: Mapping[str, DataColumn],
    resolve_formulas: Callable[[Scope, Sequence[Statement]], object],
) -> tuple[Mechanism, ...]:
    """Adds the states to the scope.

    A definition may be used both in a rate, where a state is a variable, and in a likelihood, where it is a solution.
    So those that the mechanism uses are resolved here for it alone, and again later with all the others.
    """
    statements, states = declarations.mechanism, find_states(scope, declarations, columns)
    symbols = {name: Value(state_symbol(name)) for name in states.declared}
    inner = replace(
        scope, values=scope.values | symbols, functions={}, at_time=partial(_within_mechanism, scope, states)
    )
    resolve_formulas(inner, _used_by(statements, declarations.formulas))

    start_values = resolve_start_values(inner, states)
    at_start: dict[Expr, Expr] = {start_symbol(name): value for name, value in start_values.items()}
    rates = {name: substitute(rate, at_start) for name, rate in resolve_rates(inner, statements, states).items()}
    doses = [
        dose.map(partial(substitute, replacements=at_start))
        for dose in resolve_doses(inner, statements, states, columns)
    ]
    equations = Equations(states, rates, start_values, doses)
    refuse_measurements(scope, declarations, equations)
    check_unstated_starts(scope, equations)

    mechanisms = tuple(build_mechanisms(inner, equations))
    solved = {state.name: state.expr for mechanism in mechanisms for state in mechanism.states}
    scope.values |= {name: Value(expr) for name, expr in solved.items()}
    may_jump = (dose.state for dose in doses if dose.schedule or (dose.times.first > states.start) is not ONE)
    dosed_at_start = {solved[name] for name in may_jump}
    scope.at_time = partial(_outside_mechanism, scope, states, set(solved.values()), dosed_at_start)
    return mechanisms


def _used_by(statements: Sequence[Statement], formulas: Sequence[Statement]) -> list[Statement]:
    """`formulas` come each after those that it uses."""
    by_name = {formula.name: formula for formula in formulas}
    used = {name for statement in statements for name in uses_of(statement, by_name)}
    for formula in reversed(formulas):
        if formula.name in used:
            used.update(uses_of(formula, by_name))
    return [formula for formula in formulas if formula.name in used]


def _within_mechanism(scope: Scope, states: DeclaredStates, phrase: Phrase, value: Expr, time: Expr) -> Expr | None:
    at_start: dict[Expr, Expr] = {state_symbol(name): start_symbol(name) for name in states.declared}
    if at_start.keys().isdisjoint(walk(value)):
        return None
    if time is column_leaf(states.time):
        return value
    if time.is_constant and time.value == states.start:
        return for_own_row(value, {**at_start, column_leaf(states.time): time})
    name = phrase.text
    raise scope.error(
        phrase,
        f"a rate, a start or a dose can use {name} as it is then, or {name}({states.start:g}), but no other time. "
        f"To multiply, write {name} * (...). For a delay, pass it through a few further states.",
    )


def _outside_mechanism(
    scope: Scope,
    states: DeclaredStates,
    solved: set[Expr],
    dosed_at_start: set[Expr],
    phrase: Phrase,
    value: Expr,
    time: Expr,
) -> Expr | None:
    if solved.isdisjoint(walk(value, stop=is_of_other_rows)):
        return None
    if time.is_constant and time.value == float("inf"):
        raise scope.error(phrase, "the time must be finite. For a steady state, give one by which it has been reached.")
    if time.is_constant and time.value == states.start and not dosed_at_start.isdisjoint(walk(value)):
        scope.notes.append(
            f"{scope.quote(phrase)} is the value before any dose at that time. "
            f"For that after it, give a slightly later time, as in {phrase.text}({states.start + _A_MOMENT:.15g})."
        )
    return for_own_row(value, {column_leaf(states.time): time})
