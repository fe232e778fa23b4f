"""Which column each likelihood fills, in what order, and how a response such as log(y) is turned back into cells."""

import graphlib
from collections.abc import Callable, Collection
from dataclasses import dataclass

from chalkfit.distributions.distribution import expressions_in
from chalkfit.errors import listing
from chalkfit.expressions import ONE, ZERO, Expr, call, derivative, exp, leaves, log, substitute, symbol, walk
from chalkfit.language import Likelihood, Model

DRAWN = symbol("drawn")

_INVERSES: dict[str, Callable[[Expr], Expr]] = {
    "neg": lambda z: -z,
    "log10": lambda z: 10**z,
    "log2": lambda z: 2**z,
    "sqrt": lambda z: z**2,
    "cbrt": lambda z: z**3,
}
_PAIRS = {"exp": "log", "expm1": "log1p", "logit": "inv_logit"}
_PAIRS |= {name: f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")}
_PAIRS |= {inverse: name for name, inverse in _PAIRS.items()}


@dataclass(frozen=True)
class Response:
    likelihood: Likelihood
    column: str  # the one that is simulated
    # The cell, from `DRAWN` and the other columns. None for a response that asks whether the cell is some text.
    cell: Expr | None


def plan_responses(model: Model, stated: Collection[str] = ()) -> list[Response]:
    """Each after those whose column it uses. The columns `stated` are never simulated."""
    found: dict[str, Response] = {}
    # A plain column can be nothing but its own response, so those choose first.
    for likelihood in sorted(model.likelihoods, key=lambda item: len(model.columns_in(item.response))):
        response = _plan(model, likelihood, {*stated, *found})
        found[response.column] = response
    uses = {
        column: [name for name in model.columns_in(*item.likelihood.expressions) if name in found and name != column]
        for column, item in found.items()
    }
    try:
        return [found[column] for column in graphlib.TopologicalSorter(uses).static_order()]
    except graphlib.CycleError as error:
        names = error.args[1][1:]
        raise model.source.error(
            found[names[0]].likelihood.span,
            f"{listing(names)} each depend on the other, so none can be simulated first. Remove one link.",
        ) from None


def _plan(model: Model, likelihood: Likelihood, taken: Collection[str]) -> Response:
    response, name = likelihood.response, likelihood.name
    own = model.columns_in(response)
    predictors = model.columns_in(*expressions_in(likelihood.distribution))
    free = [column for column in own if column not in taken and column not in predictors]
    if not free:
        raise model.source.error(
            likelihood.span,
            f"{name} cannot be simulated, since {listing(own)} must be known first: from --x, from another "
            f"likelihood, or for the distribution of {name} itself. Leave one column for {name} to fill.",
        )
    if response.op == "matches":
        return Response(likelihood, free[0], None)
    for column in free:
        if cell := _solve(response, model.columns[column].expr, DRAWN):
            return Response(likelihood, column, cell)
    raise model.source.error(
        model.definitions[name].span,
        f"{listing(free, last='or')} cannot be worked out from a simulated {name}, since this formula cannot be "
        f"undone. To simulate {name} itself, replace this line with: data {name}",
    )


def _solve(expr: Expr, unknown: Expr, value: Expr) -> Expr | None:
    """The `unknown` at which `expr` has this value."""
    while expr is not unknown:
        holds = [unknown in leaves("column", arg) for arg in expr.args]
        if not any(holds):
            return None
        a, b = expr.args[0], expr.args[-1]
        if sum(holds) > 1:
            if (expr.op, a.op, b.op) == ("-", "log", "log"):
                return _solve_ratio(a.args[0], b.args[0], unknown, exp(value))
            return _solve_ratio(*((a, b) if expr.op == "/" else (expr, ONE)), unknown, value)
        match expr.op, holds[0]:
            case "+", is_first:
                value = value - (b if is_first else a)
            case "*", is_first:
                value = value / (b if is_first else a)
            case "-", is_first:
                value = value + b if is_first else a - value
            case "/", is_first:
                value = value * b if is_first else a / value
            case "^", is_first:
                value = value ** (1 / b) if is_first else log(value) / log(a)
            case op, _ if op in _PAIRS:
                value = call(_PAIRS[op], value)
            case op, _ if op in _INVERSES:
                value = _INVERSES[op](value)
            case _:
                return None
        expr = a if holds[0] else b
    return value


def _solve_ratio(top: Expr, bottom: Expr, unknown: Expr, value: Expr) -> Expr | None:
    """For two straight lines in `unknown`, as in y / (y + other)."""
    if any(part.op not in ("+", "-", "*", "/", "neg") for part in walk(top, bottom) if _is_inside(unknown, part)):
        return None
    rise, fall = derivative(top, unknown), derivative(bottom, unknown)
    if unknown in leaves("column", rise, fall):
        return None
    top, bottom = (substitute(part, {unknown: ZERO}) for part in (top, bottom))
    return (value * bottom - top) / (rise - value * fall)


def _is_inside(unknown: Expr, expr: Expr) -> bool:
    return expr is not unknown and unknown in leaves("column", expr)
