"""The lines with +=: doses that are listed, repeated, or taken from the table."""

from collections.abc import Collection, Iterator, Sequence

from chalkfit import capacity
from chalkfit.dynamics.system import Dose, Recurrence, cell_symbol, state_symbol
from chalkfit.expressions import ONE, ZERO, Expr, substitute, walk
from chalkfit.language.curves import levels_within
from chalkfit.language.leaves import (
    ColumnLeaf,
    DoseTable,
    MatchesLeaf,
    ParameterLeaf,
    column_leaf,
    is_of_other_rows,
    schedule_leaf,
)
from chalkfit.language.mechanisms.states import DeclaredStates
from chalkfit.language.scope import Scope
from chalkfit.language.syntax import Phrase, Statement


def resolve_doses(
    scope: Scope, statements: Sequence[Statement], states: DeclaredStates, columns: Collection[str]
) -> list[Dose]:
    doses: list[Dose] = []
    for statement in statements:
        if statement.kind == "dose":
            doses += _of_line(scope, statement, states, columns)
        if len(doses) > capacity.LISTED_DOSES:
            raise scope.source.error(
                statement.span,
                f"the model lists more than the limit of {capacity.LISTED_DOSES} times of doses. "
                "Write a range, as in 0 to 72 every 12, or put the doses into the table.",
            )
    return doses


def _of_line(scope: Scope, statement: Statement, states: DeclaredStates, columns: Collection[str]) -> Iterator[Dose]:
    clause = statement.clause("at")
    assert clause
    amount = scope.expression(statement.value)
    listed = [_times(scope, phrase, states) for phrase in clause.value.parts]
    in_times = _of_own_row(*(expr for times in listed for expr in times.expressions))
    if not statement.clause("within") and column_leaf(states.time) not in in_times:
        yield from (Dose(statement.name, amount, times) for times in listed)
    elif len(listed) > 1 or listed[0].every or not in_times:
        raise scope.error(
            clause.value,
            f"doses from the table have one column of times, as in: at {states.time} within id. For times that are "
            "listed, leave out within: each row then gets the dose that its own columns give.",
        )
    else:
        yield _from_table(scope, statement, states, amount, listed[0].first, levels_within(scope, statement, columns))


def _times(scope: Scope, phrase: Phrase, states: DeclaredStates) -> Recurrence:
    if phrase.kind == "repeat":
        first, last, every = map(scope.expression, phrase.parts)
        times = Recurrence(first, every, last)
        if (every <= 0) is ONE or (last < first) is ONE:
            raise scope.error(phrase, "write the earlier time first, and a step above 0, as in 0 to 72 every 12.")
        if ((last - first) / every >= capacity.DOSES) is ONE:
            raise scope.error(
                phrase,
                f"these are more than the limit of {capacity.DOSES:,} doses. "
                "End them with the data, or write a steady supply as a term of the rate.",
            )
    elif phrase.kind == "comparison" or (phrase.kind == "operation" and phrase.text in ("and", "or", "not")):
        raise scope.error(phrase, "this is a condition, and not a time. List times with commas: at 0, 12, 24.")
    else:
        times = Recurrence(scope.expression(phrase))
    if not {state_symbol(name) for name in states.declared}.isdisjoint(walk(*times.expressions)):
        raise scope.error(
            phrase, "the time of a dose cannot depend on a state. Give a number, a column or a parameter."
        )
    if (times.first < states.start) is ONE:
        raise scope.error(
            phrase,
            f"this dose comes before the states start, at {states.start:g}. "
            f"Start them earlier, as in X({times.first.value:g}) = 0.",
        )
    return times


def _of_own_row(*exprs: Expr) -> list[Expr]:
    return [part for part in walk(*exprs, stop=is_of_other_rows) if isinstance(part, ColumnLeaf | MatchesLeaf)]


def _from_table(
    scope: Scope, statement: Statement, states: DeclaredStates, amount: Expr, time: Expr, within: tuple[str, ...]
) -> Dose:
    cells = _of_own_row(amount, time)
    if cells == [column_leaf(states.time)]:
        raise scope.error(
            statement.value,
            f"this would give a dose on every row. Take the amount from a column that is empty on the other rows, "
            f"as in {statement.name} += dose at {states.time}, or list the times: at 0, 12, 24.",
        )
    marks = [cell for cell in cells if isinstance(cell, ColumnLeaf) and cell.name != states.time]
    voids = [mark.name for mark in marks if substitute(amount, {mark: ZERO}) is ZERO]
    unknowns = [part for part in walk(time) if isinstance(part, ParameterLeaf) or is_of_other_rows(part)]
    rough_time = substitute(time, dict.fromkeys(unknowns, ONE))
    names = tuple(mark.name for mark in marks)
    table = DoseTable(statement.name, within, tuple(cells), names, tuple(voids), rough_time, statement.span)

    # The first cell says whether the schedule has a further dose.
    symbols: dict[Expr, Expr] = {cell: cell_symbol(n) for n, cell in enumerate(cells, 1)}
    amount, time = (for_own_row(expr, symbols) for expr in (amount, time))
    return Dose(statement.name, amount, Recurrence(time), schedule_leaf(table))


def for_own_row(expr: Expr, replacements: dict[Expr, Expr]) -> Expr:
    """Substitutes, but not within what is taken from other rows, such as mean(t)."""
    return substitute(expr, {part: part for part in walk(expr) if is_of_other_rows(part)} | replacements)
