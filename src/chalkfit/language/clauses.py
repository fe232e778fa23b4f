"""The `where` and `censored` clauses."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from chalkfit.distributions.distribution import Distribution, truncate
from chalkfit.expressions import INFINITY, MINUS_INFINITY, ONE, Expr, call, leaves, substitute, walk
from chalkfit.expressions.functions import TESTS
from chalkfit.language.model import Censoring, StatedLimit, parameters_in
from chalkfit.language.scope import Scope
from chalkfit.language.syntax import Clause, Phrase

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def apply_truncation(scope: Scope, clause: Clause, name: str, distribution: Distribution) -> Distribution:
    for sign, bound in _bounds(scope, clause.value, name):
        if distribution.is_discrete:
            whole = call("floor" if sign in (">", "<=") else "ceil", bound)
            bound = whole + {">": 1, "<": -1}.get(sign, 0)
        distribution = truncate(distribution, *((bound, INFINITY) if ">" in sign else (MINUS_INFINITY, bound)))
    lower, upper = distribution.support()
    if (lower > upper if distribution.is_discrete else lower >= upper) is ONE:
        raise scope.error(clause.value, f"this leaves no value that a {distribution.name} can take. Widen the bounds.")
    return distribution


def _bounds(scope: Scope, phrase: Phrase, name: str) -> Iterator[tuple[str, Expr]]:
    """Each comparison, turned to read `name sign bound`."""
    if phrase.kind == "brackets" or (phrase.kind, phrase.text) == ("operation", "and"):
        for part in phrase.parts:
            yield from _bounds(scope, part, name)
        return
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
        if _is_name(right, name):
            sign, left, right = _MIRRORED[sign], right, left
        if not _is_name(left, name) or any(_is_name(part, name) for part in right.walk()):
            raise problem
        yield sign, scope.expression(right)


def _is_name(phrase: Phrase, name: str) -> bool:
    is_whole = phrase.kind in ("name", "indexed") and all(part.kind == "name" for part in phrase.parts)
    return is_whole and phrase.text == name


def resolve_censoring(scope: Scope, clause: Clause, response: Expr) -> Censoring:
    side: Literal["left", "right"] = "left" if clause.kind == "censored left" else "right"
    condition = _of_data_alone(scope, clause.value)

    # For z = log(y), a limit on y is a limit on z.
    sources = leaves("column", response)
    subjects = [response, *sources] if len(sources) == 1 else [response]
    thresholds = []
    for test in walk(condition):
        subject = next((subject for subject in subjects if subject in test.args), None)
        if test.op in _MIRRORED and subject:
            is_left = test.args[0] is subject
            sign = test.op if is_left else _MIRRORED[test.op]
            if subject is response and ("<" in sign) != (side == "left"):
                raise scope.error(
                    clause.value,
                    "censored left means below a limit, and censored right above one. "
                    "Change the side or the sign, and use no 'not'.",
                )
            thresholds.append((substitute(response, {subject: test.args[is_left]}), test, "=" not in sign))
        elif test.op in _MIRRORED and len(sources) == 1 and sources[0] in leaves("column", test):
            raise scope.error(
                clause.value, f"compare {sources[0].value} itself with its limit, as in {sources[0].value} < 0.05."
            )
    if len(thresholds) > 1:
        raise scope.error(clause.value, "this has several limits. Give each its own censored clause.")
    threshold, is_past, is_strict = thresholds[0] if thresholds else (None, None, False)
    return Censoring(side, condition, threshold, is_past, is_strict, clause.span)


def resolve_stated_limit(scope: Scope, clause: Clause, limit_phrase: Phrase, response: Expr) -> StatedLimit:
    # The cells are rewritten before the model sees them, so comparing one with a word makes no label of its column.
    apart = replace(scope, spans={})
    limit = _of_data_alone(apart, limit_phrase)
    condition = _of_data_alone(apart, clause.value)
    if condition.op not in (*TESTS, "matches", "column"):
        raise scope.error(clause.value, 'this is not a condition on columns. Write one such as y == "ND".')

    own = [leaf.value for leaf in leaves("column", response)]
    asked = [leaf.value for leaf in leaves("column", condition)]
    asked += [leaf.value[0] for leaf in leaves("matches", condition)]
    columns = own if len(own) == 1 else [name for name in own if name in asked]
    if len(columns) != 1:
        raise scope.error(
            clause.value,
            'a limit belongs to one column of numbers in the response. Name it in the condition, as in y == "ND".',
        )
    is_unusable = leaves("matches", limit) or columns[0] in (leaf.value for leaf in leaves("column", limit))
    if is_unusable or limit in (INFINITY, MINUS_INFINITY):
        raise scope.error(limit_phrase, "the limit is a finite number, or another column that holds one for each row.")
    return StatedLimit(columns[0], -1 if clause.kind == "censored left" else 1, limit, condition, clause.span)


def _of_data_alone(scope: Scope, phrase: Phrase) -> Expr:
    expr = scope.expression(phrase)
    if used := parameters_in(expr):
        raise scope.error(phrase, f"the data decide which rows are censored, so '{used[0]}' cannot stand here.")
    return expr
