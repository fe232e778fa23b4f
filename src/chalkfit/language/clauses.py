"""The `where` and `censored` clauses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from chalkfit.distributions.distribution import Distribution, truncate
from chalkfit.expressions import INFINITY, MINUS_INFINITY, ONE, Expr, call, leaves, substitute, walk
from chalkfit.language.leaves import (
    ColumnLeaf,
    CurveLeaf,
    MatchesLeaf,
    is_condition,
)
from chalkfit.language.model import Censoring, StatedLimit, parameters_in
from chalkfit.language.scope import Scope
from chalkfit.language.syntax import Clause, Phrase

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def apply_truncation(scope: Scope, clause: Clause, names: Sequence[str], distribution: Distribution) -> Distribution:
    """Any of `names` stands for the value."""
    for sign, bound in _bounds(scope, clause.value, names):
        if distribution.is_discrete:
            bound = _last_count(sign, bound)
        if ">" in sign:
            distribution = truncate(distribution, bound, INFINITY)
        else:
            distribution = truncate(distribution, MINUS_INFINITY, bound)
    lower, upper = distribution.support()
    is_empty = lower > upper if distribution.is_discrete else lower >= upper
    if is_empty is ONE:
        raise scope.error(clause.value, f"this leaves no value that a {distribution.name} can take. Widen the bounds.")
    return distribution


def _last_count(sign: str, bound: Expr) -> Expr:
    """The whole number nearest to the bound that still passes the comparison."""
    match sign:
        case ">":
            return call("floor", bound) + 1
        case ">=":
            return call("ceil", bound)
        case "<":
            return call("ceil", bound) + (-1)
    return call("floor", bound)


def _bounds(scope: Scope, phrase: Phrase, names: Sequence[str]) -> Iterator[tuple[str, Expr]]:
    """Each comparison, turned to read `name sign bound`."""
    if phrase.kind == "brackets" or (phrase.kind, phrase.text) == ("operation", "and"):
        for part in phrase.parts:
            yield from _bounds(scope, part, names)
        return
    name = names[0]
    problem = scope.error(
        phrase,
        f"where sets bounds on {name} itself, as in where {name} > 0 or where 0 < {name} < 1. "
        "To select rows, use the option --where.",
    )
    if phrase.kind != "comparison":
        raise problem
    for sign, left, right in zip(phrase.text.split(), phrase.parts, phrase.parts[1:], strict=False):
        if sign not in _MIRRORED:
            raise problem
        if _is_name(right, names):
            sign, left, right = _MIRRORED[sign], right, left
        if not _is_name(left, names) or any(_is_name(part, names) for part in right.walk()):
            raise problem
        yield sign, scope.expression(right)


def _is_name(phrase: Phrase, names: Sequence[str]) -> bool:
    return phrase.is_whole_name and phrase.text in names


def resolve_censoring(scope: Scope, clause: Clause, response: Expr) -> Censoring:
    side: Literal["left", "right"] = "left" if clause.kind == "censored left" else "right"
    condition = _of_data_alone(scope, clause.value)
    comparisons = list(_comparisons(scope, clause, condition, response))
    if len(comparisons) > 1:
        raise scope.error(clause.value, "this has several limits. Give each its own censored clause.")
    if not comparisons:
        return Censoring(side, condition, threshold=None, is_past=None, is_strict=False, span=clause.span)
    test, threshold = comparisons[0]
    return Censoring(side, condition, threshold, is_past=test, is_strict=test.op in ("<", ">"), span=clause.span)


def _comparisons(scope: Scope, clause: Clause, condition: Expr, response: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Each test in the condition that compares the response with a limit, and that limit in the response's units."""
    # For z = log(y), a limit on y is a limit on z.
    sources = leaves(ColumnLeaf, response)
    source = sources[0] if len(sources) == 1 else None
    for test in walk(condition):
        if test.op not in _MIRRORED:
            continue
        subject = response if response in test.args else source
        if subject and subject in test.args:
            left, right = test.args
            sign, limit = (test.op, right) if left is subject else (_MIRRORED[test.op], left)
            if subject is response and ("<" in sign) != (clause.kind == "censored left"):
                raise scope.error(
                    clause.value,
                    "censored left means below a limit, and censored right above one. "
                    "Change the side or the sign, and use no 'not'.",
                )
            yield test, substitute(response, {subject: limit})
        elif source and source in walk(test):
            raise scope.error(clause.value, f"compare {source.name} itself with its limit, as in {source.name} < 0.05.")


def resolve_stated_limit(scope: Scope, clause: Clause, limit_phrase: Phrase, response: Expr) -> StatedLimit:
    # A column that `spans` shows compared with text is read as labels. This one holds numbers, so keep it out.
    apart = replace(scope, spans={}, summaries=None)
    limit = _of_data_alone(apart, limit_phrase)
    condition = _of_data_alone(apart, clause.value)
    if not is_condition(condition):
        raise scope.error(clause.value, 'this is not a condition on columns. Write one such as y == "ND".')

    own = [leaf.name for leaf in leaves(ColumnLeaf, response)]
    asked = [leaf.name for leaf in leaves(ColumnLeaf, condition)]
    asked += [leaf.column for leaf in leaves(MatchesLeaf, condition)]
    columns = own if len(own) == 1 else [name for name in own if name in asked]
    if len(columns) != 1:
        raise scope.error(
            clause.value,
            'a limit belongs to one column of numbers in the response. Name it in the condition, as in y == "ND".',
        )
    is_unusable = leaves(MatchesLeaf, limit) or columns[0] in (leaf.name for leaf in leaves(ColumnLeaf, limit))
    if is_unusable or limit in (INFINITY, MINUS_INFINITY):
        raise scope.error(limit_phrase, "the limit is a finite number, or another column that holds one for each row.")
    return StatedLimit(columns[0], -1 if clause.kind == "censored left" else 1, limit, condition, clause.span)


def _of_data_alone(scope: Scope, phrase: Phrase) -> Expr:
    expr = scope.expression(phrase)
    if used := [*parameters_in(expr), *(curve.name for curve in leaves(CurveLeaf, expr))]:
        raise scope.error(phrase, f"the data decide which rows are censored, so '{used[0]}' cannot stand here.")
    return expr
