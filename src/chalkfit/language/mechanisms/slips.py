"""Equations that have a solution, but surely not the one that was meant."""

from chalkfit.dynamics.system import state_symbol
from chalkfit.errors import listing
from chalkfit.expressions import ZERO, Expr, substitute, walk
from chalkfit.language.declarations import Declarations
from chalkfit.language.leaves import column_leaf, is_of_other_rows
from chalkfit.language.mechanisms.systems import Equations
from chalkfit.language.scope import Scope


def refuse_measurements(scope: Scope, declarations: Declarations, equations: Equations) -> None:
    """In dC/dt = -k * conc the state was meant. A measurement would stand for a constant, from the start on."""
    responses = {column_leaf(statement.name) for statement in declarations.likelihoods}
    for name, rate in equations.rates.items():
        for exprs, lines in (
            ([rate], equations.states.declared),
            ([equations.start_values[name]], equations.states.starts),
        ):
            for response in responses.intersection(walk(*exprs, stop=is_of_other_rows)):
                raise scope.error(
                    lines[name].value,
                    f"{response.name} is what was measured, so it cannot also drive {name}. "
                    "Use a state in its place or, for a start value, a parameter.",
                )


def check_unstated_starts(scope: Scope, equations: Equations) -> None:
    """A species without a start value starts at 0. If it stays there, it may be misspelt, or its start forgotten."""
    states = equations.states
    unstated = [name for name in states.declared if name not in states.starts]
    if unstated:
        verb = "starts at 0, as it has" if len(unstated) == 1 else "start at 0, as they have"
        scope.notes.append(f"{listing(unstated, most=len(unstated))} {verb} no start value.")
    unmade = _staying_zero(equations, unstated)
    for name in unmade:
        for other in states.declared:
            if other != name and other.casefold() == name.casefold():
                raise scope.error(
                    next(state for state in states.declared[name].states if state.text == name),
                    f"{name} would stay at 0, since nothing makes it. Did you mean '{other}'? "
                    f"If not, give it a start value: {name}({states.start:g}) = ...",
                )
    if unmade:
        scope.notes.append(f"Nothing makes {listing(unmade)}. Check the spelling, or give a start value.")


def _staying_zero(equations: Equations, names: list[str]) -> list[str]:
    """Of these states, which start at zero."""
    dosed = {dose.state for dose in equations.doses}
    found = [name for name in names if name not in dosed]
    while True:
        zeros: dict[Expr, Expr] = {state_symbol(name): ZERO for name in found}
        unmade = [name for name in found if substitute(equations.rates[name], zeros) is ZERO]
        if unmade == found:
            return found
        found = unmade
