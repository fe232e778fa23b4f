"""Symbolic derivatives, and the kinds of rule from which an operation's record chooses."""

from collections.abc import Callable, Sequence

from chalkfit.expressions.nodes import ONE, ZERO, Expr, Operand, Output, add_up, call, ifelse, walk
from chalkfit.expressions.operation import OPERATIONS, SlopeRule

# Near the cube root of the rounding error, where the two errors of a central difference balance.
_RELATIVE_STEP = 1e-5


def derivatives(roots: Sequence[Expr], leaf: Expr) -> list[Expr]:
    """The derivative of each root by `leaf`, element by element."""
    slopes: dict[Expr, Expr] = {leaf: ONE}
    for current in walk(*roots):
        if not slopes.keys().isdisjoint(current.args):
            inner = [slopes.get(arg, ZERO) for arg in current.args]
            rule = _of_output if isinstance(current, Output) else OPERATIONS[current.op].derivative
            slope = rule(current, inner)
            if slope is not ZERO:
                slopes[current] = slope
    return [slopes.get(root, ZERO) for root in roots]


def _of_output(f: Expr, inner: Sequence[Expr]) -> Expr:
    assert isinstance(f, Output)
    return add_up(f.routine.partial(f, k) * slope for k, slope in enumerate(inner) if slope is not ZERO)


def derivative(root: Expr, leaf: Expr) -> Expr:
    return derivatives([root], leaf)[0]


def partials(formula: Callable[..., tuple[Operand, ...]]) -> SlopeRule:
    """The chain rule. Given a node and its arguments, `formula` has the partial derivative by each argument."""

    def rule(f: Expr, inner: Sequence[Expr]) -> Expr:
        pairs = zip(formula(f, *f.args), inner, strict=True)
        return add_up(partial * slope for partial, slope in pairs if slope is not ZERO)

    return rule


def flat(f: Expr, inner: Sequence[Expr]) -> Expr:
    """The rule for what is constant between its steps."""
    return ZERO


def differences(*scales: Callable[[Expr], Expr]) -> SlopeRule:
    """Central differences, where there is no closed form. Each scale says how far its argument has room to move."""

    def partial(f: Expr, k: int) -> Expr:
        before, x, after = f.args[:k], f.args[k], f.args[k + 1 :]
        step = _RELATIVE_STEP * scales[k](x)
        above = call(f.op, *before, x + step, *after)
        below = call(f.op, *before, x - step, *after)
        return ifelse(step > 0, (above - below) / (2 * step), 0)

    def rule(f: Expr, inner: Sequence[Expr]) -> Expr:
        return add_up(partial(f, k) * slope for k, slope in enumerate(inner) if slope is not ZERO)

    return rule
