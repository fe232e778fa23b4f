"""States and roots that are exactly 0, as a concentration is before its first dose."""

from collections.abc import Sequence

from chalkfit.binding.terms import Term
from chalkfit.distributions.distribution import Member, untruncated
from chalkfit.dynamics.solver import NEARLY_ZERO
from chalkfit.expressions import ZERO, Expr, Output, call, ifelse, leaves, rebuild, substitute, walk

# The argument at whose 0 each of these has a pole.
_POLES = {"log": 0, "log10": 0, "log2": 0, "/": 1}


def off_the_poles(term: Term) -> Term:
    """With such a 0 made tiny in a logarithm or a divisor, where the density has a limit but its gradient is 0 / 0."""
    # A measured row has no density at an infinite argument, so log(C) there can stay as it is written.
    is_plain = not term.side and isinstance(untruncated(term.distribution), Member)
    kept = [argument for argument in term.arguments if is_plain and argument.op != "/"]

    def change(exprs: Sequence[Expr]) -> list[Expr]:
        done: dict[Expr, Expr] = {}
        for current in walk(*exprs):
            args = [done[arg] for arg in current.args]
            if current.op in _POLES and current not in kept:
                args[_POLES[current.op]] = _lifted(args[_POLES[current.op]])
            done[current] = rebuild(current, args)
        return [done[expr] for expr in exprs]

    return term.rewritten(change)


def _lifted(expr: Expr) -> Expr:
    """With tiny values for its states and roots where they are 0, if that would make it 0."""
    outputs: dict[Expr, Expr] = dict.fromkeys(leaves(Output, expr), ZERO)
    if outputs and substitute(expr, outputs) is ZERO:
        return substitute(expr, {own: ifelse(call("==", own, 0), NEARLY_ZERO, own) for own in outputs})
    return expr
