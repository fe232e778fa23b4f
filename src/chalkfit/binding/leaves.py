"""Expressions bound to data. Their leaves are arrays with one entry per row, and places in the parameter vector."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from chalkfit.arrays import Axes, Floats, Ints
from chalkfit.expressions import Expr, Program, constant, node, substitute_all, walk


@dataclass(frozen=True, eq=False)
class Leaf:
    """A `data` leaf holds numbers. A `slot` leaf holds positions: one for all rows, or one for each."""

    name: str
    array: Any = field(repr=False)

    def __hash__(self) -> int:
        return hash((self.name, self.array.shape, self.array.ravel()[:64].tobytes()))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Leaf)
            and self.name == other.name
            and (self.array is other.array or np.array_equal(self.array, other.array, equal_nan=True))
        )


def data(name: str, values: Floats) -> Expr:
    return node("data", value=Leaf(name, values))


def slot(name: str, positions: Ints | int) -> Expr:
    array = np.asarray(positions, dtype=np.intp)
    is_shared = array.ndim == 1 and len(array) > 0 and (array == array[0]).all()
    return node("slot", value=Leaf(name, array[0] if is_shared else array))


def per_row(*roots: Expr) -> set[Expr]:
    """The nodes that have one value for each row."""
    found: set[Expr] = set()
    for current in walk(*roots):
        is_array = current.op in ("data", "slot") and current.value.array.ndim == 1
        if is_array or (current.op != "sum" and not found.isdisjoint(current.args)):
            found.add(current)
    return found


def uncertain(*roots: Expr) -> set[Expr]:
    """The nodes that depend on parameters."""
    found: set[Expr] = set()
    for current in walk(*roots):
        if current.op == "slot" or not found.isdisjoint(current.args):
            found.add(current)
    return found


def known_parts(*roots: Expr) -> list[Expr]:
    """The largest subexpressions that the data alone settle."""
    open_nodes = uncertain(*roots)
    reached = walk(*roots, stop=lambda current: current not in open_nodes)
    return [current for current in reached if current not in open_nodes and not current.is_constant]


def known_values(expr: Expr, size: int) -> Floats:
    """One value per row of an expression without parameters."""
    return np.broadcast_to(Program([expr]).run(lambda leaf: leaf.value.array)[0], (size,))


def fold(roots: Sequence[Expr]) -> list[Expr]:
    """Computes once what the data alone settle."""
    parts = [part for part in known_parts(*roots) if part.args]
    rows = per_row(*parts)
    values = Program(parts).run(lambda leaf: leaf.value.array)
    folded = [
        data("", value) if part in rows else constant(value.item()) for part, value in zip(parts, values, strict=True)
    ]
    return substitute_all(roots, dict(zip(parts, folded, strict=True)))


def take(roots: Sequence[Expr], rows: Ints | slice) -> list[Expr]:
    """The same expressions on some of the rows."""
    makers: dict[str, Callable[[str, Any], Expr]] = {"data": data, "slot": slot}
    arrays = [leaf for leaf in per_row(*roots) if not leaf.args]
    return substitute_all(roots, {leaf: makers[leaf.op](leaf.value.name, leaf.value.array[rows]) for leaf in arrays})


def at_points(points: Floats) -> Callable[[Expr], Floats]:
    """The leaves' values, with points along the first axis and rows along the last."""

    def value_of(leaf: Expr) -> Floats:
        array = leaf.value.array
        if leaf.op == "data":
            return array
        return points.take(array, axis=1) if array.ndim else points[:, array, None]

    return value_of


def on_axes(axes: Axes) -> Callable[[Expr], Floats]:
    """The leaves' values, each spread only over the axes that it depends on, with rows along a last axis."""

    def value_of(leaf: Expr) -> Floats:
        array = leaf.value.array
        if leaf.op == "data":
            return array
        if not array.ndim:
            return axes[array][..., None]
        used, which = np.unique(array, return_inverse=True)
        return np.stack(np.broadcast_arrays(*(axes[position] for position in used)), axis=-1)[..., which]

    return value_of
