"""Each state's rate, from its equation or by mass action, and its start value."""

import graphlib
from collections import Counter
from collections.abc import Iterator, Sequence

from chalkfit.dynamics.system import state_symbol
from chalkfit.errors import counted, listing
from chalkfit.expressions import ZERO, Expr, Symbol, substitute, symbol, walk
from chalkfit.language.leaves import column_leaf, is_of_other_rows
from chalkfit.language.mechanisms.states import DeclaredStates
from chalkfit.language.scope import Scope
from chalkfit.language.syntax import Phrase, Statement


def start_symbol(name: str) -> Symbol:
    """What X(0) is within the mechanism, until the start values are known."""
    return symbol(f"start of {name}")


def resolve_rates(scope: Scope, statements: Sequence[Statement], states: DeclaredStates) -> dict[str, Expr]:
    rates = dict.fromkeys(states.declared, ZERO)
    for statement in statements:
        if statement.kind == "rate":
            rates[statement.name] = scope.expression(statement.value)
        elif statement.kind == "reaction":
            for name, term in _by_mass_action(scope, statement):
                rates[name] += term
    return rates


def _by_mass_action(scope: Scope, reaction: Statement) -> Iterator[tuple[str, Expr]]:
    """What each step adds to the rate of each species."""
    arrows, sides = reaction.target.text.split(), [_counts(scope, side) for side in reaction.target.parts]
    _require_constants(scope, reaction, arrows)
    constants = iter(reaction.value.parts)
    for arrow, left, right in zip(arrows, sides, sides[1:], strict=False):
        if left == right:
            raise scope.error(reaction.target, "both sides of an arrow are the same, so nothing happens. Correct one.")
        flux = _flux(scope, next(constants), left)
        if arrow == "<->":
            flux -= _flux(scope, next(constants), right)
        for name in {**left, **right}:
            yield name, (right[name] - left[name]) * flux


def _counts(scope: Scope, side: Phrase) -> Counter[str]:
    found: Counter[str] = Counter()
    for species in side.parts:
        count = scope.number(species.parts[0], "the number of a species") if species.parts else 1
        if count <= 0:
            raise scope.error(species, f"the number before {species.text} must be above 0. For nothing, write 0 alone.")
        found[species.text] += count  # type: ignore[assignment]
    return found


def _flux(scope: Scope, constant: Phrase, reactants: Counter[str]) -> Expr:
    flux = written = scope.expression(constant)
    for name, count in reactants.items():
        flux = flux * state_symbol(name) ** count
        if written is not ZERO and substitute(written, {state_symbol(name): ZERO}) is ZERO:
            scope.notes.append(
                f"Mass action multiplies {scope.quote(constant)} by {name} once more. "
                f"If that is the whole rate already, take the factor {name} out of it."
            )
    return flux


def _require_constants(scope: Scope, reaction: Statement, arrows: list[str]) -> None:
    wanted, given = len(arrows) + arrows.count("<->"), len(reaction.value.parts)
    if given == wanted:
        return
    if arrows == ["->"]:
        remedy = "For a reaction that also runs backwards, write <->."
    elif arrows == ["<->"]:
        remedy = "Give the forward one and then the backward one, or write -> if it runs one way."
    else:
        remedy = "Give them from left to right: one for each ->, and for each <-> the forward and the backward one."
    raise scope.error(reaction.value, f"this takes {counted(wanted, 'rate constant')}, not {given}. {remedy}")


def resolve_start_values(scope: Scope, states: DeclaredStates) -> dict[str, Expr]:
    """Within one, another state has its own start value."""
    values = dict.fromkeys(states.declared, ZERO)
    owners: dict[Expr, str] = {own(name): name for name in values for own in (state_symbol, start_symbol)}
    for name, statement in states.starts.items():
        values[name] = scope.expression(statement.value)
        if column_leaf(states.time) in walk(values[name], stop=is_of_other_rows):
            raise scope.error(statement.value, f"a start value cannot change with {states.time}. Write it without.")
    uses = {name: [owners[part] for part in walk(value) if part in owners] for name, value in values.items()}
    try:
        for name in graphlib.TopologicalSorter(uses).static_order():
            values[name] = substitute(values[name], {own: values[owner] for own, owner in owners.items()})
    except graphlib.CycleError as error:
        names = error.args[1][1:]
        problem = f"the start value of {listing(names)} depends on itself. Give it as a number or a parameter."
        raise scope.error(states.starts[names[0]].value, problem) from None
    return values
