"""Where an expression depends on which turn an angle is counted on: everywhere outside a periodic function."""

from collections.abc import Mapping

from chalkfit.binding.leaves import SlotLeaf
from chalkfit.binding.windows import Window
from chalkfit.expressions import Expr, call, derivative, substitute, walk
from chalkfit.language import Model

_PERIODIC = ("sin", "cos", "tan")


def is_periodic(expr: Expr) -> bool:
    return expr.op in _PERIODIC


def plain_slots(*roots: Expr) -> list[SlotLeaf]:
    """The parameters that the expressions use outside any periodic function."""
    return [current for current in walk(*roots, stop=is_periodic) if isinstance(current, SlotLeaf)]


def on_intended_turn(expr: Expr, model: Model, windows: Mapping[str, Window]) -> Expr:
    """A derived quantity's formula, for angles that lie in their windows.

    A change of units, or a difference of angles, should run on smoothly across the ends of the written range.
    Any other formula in one angle, such as `hour < 6` or `sqrt(phi)`, was written for that range, and gets it.
    """
    angles = [leaf for leaf in plain_slots(expr) if leaf.name in windows]
    if len(angles) != 1 or _is_linear(expr, angles[0]):
        return expr
    (angle,) = angles
    first, turn = model.parameters[angle.name].lower, windows[angle.name].turn
    return substitute(expr, {angle: angle - turn * call("floor", (angle - first) / turn)})


def _is_linear(expr: Expr, angle: SlotLeaf) -> bool:
    # A comparison has no slope to give it away.
    comparisons = [current for current in walk(expr) if current.is_test]
    return angle not in plain_slots(derivative(expr, angle), *comparisons)
