"""`solve x in 0 to L: left = right`."""

import math
from dataclasses import replace

from chalkfit.dynamics.roots import root_of
from chalkfit.expressions import ONE, Expr, symbol, walk
from chalkfit.language.curves import refuse_curves
from chalkfit.language.leaves import is_of_other_rows
from chalkfit.language.scope import Scope, Value
from chalkfit.language.syntax import Statement


def resolve_root(scope: Scope, statement: Statement, index: tuple[str, ...]) -> Expr:
    name, equation = statement.name, statement.value
    lower, upper = _range(scope, statement)
    unknown = symbol(f"unknown {name}")
    # Within its equation the unknown may go without its brackets.
    has_brackets = any((part.kind, part.text) == ("indexed", name) for part in equation.walk())
    inner = replace(scope, values=scope.values | {name: Value(unknown, index if has_brackets else ())})
    left, right = (inner.expression(side) for side in equation.parts)
    refuse_curves(scope, equation, [left, right, lower, upper])
    if unknown not in walk(left - right):
        raise scope.error(equation, f"this equation does not hold {name}, so it cannot be solved for it.")
    if any(unknown in walk(part) for part in walk(left, right) if is_of_other_rows(part)):
        raise scope.error(equation, f"each row or level is solved alone, so only its own {name} can stand here.")
    root = root_of(name, unknown, left, right, lower, upper)
    scope.spans.setdefault(root, statement.span)
    return root


def _range(scope: Scope, statement: Statement) -> tuple[Expr, Expr]:
    clause = statement.clause("in")
    assert clause
    ends = clause.value
    if any(part.text == statement.name and part.kind in ("name", "indexed") for part in ends.walk()):
        raise scope.error(ends, f"the range of {statement.name} cannot depend on {statement.name} itself.")
    lower, upper = (scope.expression(end) for end in ends.parts)
    if any(end.is_constant and math.isinf(end.value) for end in (lower, upper)):
        raise scope.error(ends, "the range needs two finite ends. Give the widest that has one root only.")
    if (lower >= upper) is ONE:
        raise scope.error(ends, "a range runs from the lower value to the higher.")
    return lower, upper
