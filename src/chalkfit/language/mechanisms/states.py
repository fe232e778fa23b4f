"""Which names are states, in which time they run, and when they start."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from chalkfit import capacity
from chalkfit.errors import did_you_mean
from chalkfit.language.declarations import Declarations, refuse_reserved_name
from chalkfit.language.model import DataColumn
from chalkfit.language.scope import Scope
from chalkfit.language.syntax import Phrase, Statement

# That of reactions, unless an equation names another.
_USUAL_TIME = "t"


@dataclass(frozen=True)
class DeclaredStates:
    declared: Mapping[str, Statement]  # each with its equation, or its first reaction
    starts: Mapping[str, Statement]
    time: str
    start: float


def find_states(scope: Scope, declarations: Declarations, columns: Mapping[str, DataColumn]) -> DeclaredStates:
    statements = declarations.mechanism
    declared = _declared(scope, statements)
    _refuse_other_meanings(scope, declarations, declared)
    for statement in statements:
        if statement.kind in ("start", "dose") and statement.name not in declared:
            name = statement.name
            remedy = did_you_mean(name, declared) or f" Give it a rate: d{name}/dt = ..., or a reaction."
            raise scope.error(statement.target, f"'{name}' is not a state.{remedy}")
    starts, start = _starts(scope, [statement for statement in statements if statement.kind == "start"])
    for name, statement in declared.items():
        if statement.kind == "rate" and name not in starts:
            raise scope.error(statement.target, f"{name} has no start value. Add the line: {name}({start:g}) = ...")
    return DeclaredStates(declared, starts, _time(scope, statements, columns), start)


def _declared(scope: Scope, statements: Sequence[Statement]) -> dict[str, Statement]:
    found: dict[str, Statement] = {}
    for statement in statements:
        for state in statement.states:
            refuse_reserved_name(scope.source, state)
            name, earlier = state.text, found.setdefault(state.text, statement)
            if earlier is not statement and "rate" in (earlier.kind, statement.kind):
                is_mixed = earlier.kind != statement.kind
                remedy = f"For a further term, add a reaction: 0 -> {name} : term." if is_mixed else "Keep one."
                line = scope.source.line_of(earlier.span)
                raise scope.error(state, f"{name} has a rate already, from line {line}. {remedy}")
            if len(found) > capacity.STATES:
                raise scope.error(
                    state,
                    f"the model has more than the limit of {capacity.STATES} states. "
                    "Subjects and conditions need none of their own: give their parameters levels, as in k[id].",
                )
    return found


def _refuse_other_meanings(scope: Scope, declarations: Declarations, declared: Mapping[str, Statement]) -> None:
    for other in (*declarations.columns, *declarations.priors, *declarations.formulas):
        if not (statement := declared.get(name := other.name)):
            continue
        if other.kind == "data":
            meaning = "a column"
            remedy = f'Give the column another name, as in data {name}_data = "{other.value.text}".'
        elif other.target.kind == "call":
            raise scope.error(other.target, f"a state starts at a time that is a number, as in {name}(0) = ...")
        else:
            meaning = "a formula" if other.kind != "~" else "given a distribution"
            remedy = f"For its start value, write {name}(0) = {name}0, and define {name}0 or give it a prior."
        if statement.kind == "reaction":
            remedy += f" If {name} stays constant, leave it out of the reaction, and multiply the constant by it."
        line = scope.source.line_of(other.span)
        state = next(state for state in statement.states if state.text == name)
        raise scope.error(state, f"'{name}' cannot be a state, as it is {meaning} in line {line}. {remedy}")


def _starts(scope: Scope, statements: Sequence[Statement]) -> tuple[dict[str, Statement], float]:
    found: dict[str, Statement] = {}
    times = [scope.number(statement.target.parts[0], "the start") for statement in statements]
    for statement, time in zip(statements, times, strict=True):
        name, earlier = statement.name, found.setdefault(statement.name, statement)
        if earlier is not statement or time != times[0]:
            line = scope.source.line_of((statements[0] if earlier is statement else earlier).span)
            raise scope.error(
                statement.target,
                f"the states start once, all at one time, and line {line} has that at {times[0]:g}. "
                f"For a later change, give a dose: {name} += ... at {time:g}",
            )
    return found, times[0] if times else 0.0


def _time(scope: Scope, statements: Sequence[Statement], columns: Mapping[str, DataColumn]) -> str:
    written = [statement.target.parts[0] for statement in statements if statement.kind == "rate"]
    if not written and _USUAL_TIME not in columns:
        reaction = next(statement for statement in statements if statement.kind == "reaction")
        raise scope.error(
            reaction.target, 'reactions run in the time t, which is not data. Name its column: data t = "Time"'
        )
    for time in written:
        if time.text not in columns:
            raise scope.error(time, _not_data(time, columns))
        if time.text != written[0].text:
            raise scope.error(time, f"the states share one time, and another line has d{written[0].text}.")
    return written[0].text if written else _USUAL_TIME


def _not_data(time: Phrase, columns: Mapping[str, DataColumn]) -> str:
    name = time.text
    likely = [other for other in columns if other.lower() in ("t", "time", "hours", "minutes", "day", "days")]
    remedy = f'Name its column: data {name} = "Time", which may end with: in hours'
    if likely:
        remedy = f'Write /d{likely[0]}, or rename that column: data {name} = "{columns[likely[0]].read_header}"'
    return f"the time {name} is not data. {remedy}"
