"""Formulas that a routine evaluates again and again, and the inputs that stay the same meanwhile."""

from collections.abc import Collection, Sequence

from chalkfit.expressions import Expr, Symbol, depending_on, leaves, substitute_all, symbol, walk

_INPUT = "input "


def input_symbol(number: int) -> Symbol:
    return symbol(f"{_INPUT}{number}")


def inputs_in(*exprs: Expr) -> dict[Symbol, int]:
    """Each with its number."""
    found = [leaf for leaf in leaves(Symbol, *exprs) if leaf.name.startswith(_INPUT)]
    return {leaf: int(leaf.name.removeprefix(_INPUT)) for leaf in found}


def with_inputs(exprs: Sequence[Expr], inputs: Sequence[Expr]) -> list[Expr]:
    """Undoes `take_out_inputs`."""
    return substitute_all(exprs, {input_symbol(n): expr for n, expr in enumerate(inputs)})


def take_out_inputs(exprs: Sequence[Expr], variables: Collection[Expr]) -> tuple[dict[Expr, Expr], list[Expr]]:
    """Each expression with a symbol for every large part that holds none of the variables; and those parts."""
    varying = depending_on(lambda node: node in variables, *exprs)

    def is_input(expr: Expr) -> bool:
        # Each input costs a derivative, so k, -k and 2 * k share one.
        is_multiple = expr.op in ("neg", "*", "/") and sum(not arg.is_constant for arg in expr.args) == 1
        return not (expr in varying or expr.is_constant or is_multiple)

    inputs = [current for current in walk(*exprs, stop=is_input) if is_input(current)]
    symbols: dict[Expr, Expr] = {expr: input_symbol(n) for n, expr in enumerate(inputs)}
    return dict(zip(exprs, substitute_all(exprs, symbols), strict=True)), inputs
