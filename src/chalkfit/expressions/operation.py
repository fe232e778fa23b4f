"""The record that says everything about one operation. The records themselves are in `functions`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from chalkfit.expressions.spellings import AsTyped, MathSpelling, StanCall, StanSpelling

if TYPE_CHECKING:
    from chalkfit.expressions.nodes import Expr

Numeric = Callable[..., Any]
Interval = tuple[float, float]
RangeRule = Callable[..., Interval]
SlopeRule = Callable[["Expr", Sequence["Expr"]], "Expr"]


@dataclass(frozen=True)
class Operation:
    name: str  # the `op` of its nodes
    arity: int
    value: Numeric  # on NumPy numbers and arrays, with broadcasting
    derivative: SlopeRule  # from a node and the derivative of each argument; most are built by `partials`
    range: RangeRule | None = None  # from an interval for each argument; None if nothing is claimed
    # For each argument, its value given the result and the other arguments. Empty if it cannot be undone.
    inverses: tuple[Callable[..., Expr], ...] = ()
    # From the arguments: an equal expression that is simpler or keeps more digits, or None if there is none.
    simplify: Callable[..., Expr | None] | None = None

    is_smooth: bool = True  # it has no kink or step of its own
    is_steep_at_zero: bool = False  # its value there is finite, but its derivative is not
    is_test: bool = False  # it gives 1.0 for true and 0.0 for false

    is_public: bool = False  # a model may call it by its name
    synonyms: tuple[str, ...] = ()  # other names by which a model may call it
    takes_more: bool = False  # a model may give it more than two arguments, which are taken from the left
    widths: tuple[tuple[int, str], ...] = ()  # the position and the name of each argument that cannot be negative

    # None if it occurs only in derivatives, which Stan takes itself.
    stan: StanSpelling | None = field(default_factory=StanCall)
    math: MathSpelling = field(default_factory=AsTyped)  # for both LaTeX and MathML


# By name. Importing `chalkfit.expressions` fills it. The records are written with `call`, which in turn looks them up
# here, so they cannot stand in this module.
OPERATIONS: dict[str, Operation] = {}


def define(*operations: Operation) -> None:
    for operation in operations:
        if operation.name in OPERATIONS:
            raise ValueError(f"the operation {operation.name} is defined twice")
        OPERATIONS[operation.name] = operation


def public_names() -> list[str]:
    return [name for name, operation in OPERATIONS.items() if operation.is_public]


def callable_operations() -> dict[str, Operation]:
    """By every name that a model may call: first their own names, then the synonyms."""
    by_name = {name: OPERATIONS[name] for name in public_names()}
    by_synonym = {synonym: operation for operation in OPERATIONS.values() for synonym in operation.synonyms}
    return by_name | by_synonym
