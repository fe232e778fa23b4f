"""Expressions bound to data. Their leaves are arrays with one entry per row, and places in the parameter vector."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

import numpy as np

from chalkfit.arrays import Axes, Floats, Ints
from chalkfit.expressions import Expr, Leaf, Program, constant, depending_on, leaves, make_leaf, substitute_all, walk

# Only the first entries of an array are hashed, so that a leaf of a million rows is as quick to find as any other.
_HASHED_ENTRIES = 64


@dataclass(frozen=True, eq=False)
class _NamedArray:
    """Equal by content, so that equal leaves are one node."""

    name: str
    array: Any = field(repr=False)

    def __hash__(self) -> int:
        return hash((self.name, self.array.shape, self.array.ravel()[:_HASHED_ENTRIES].tobytes()))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, _NamedArray)
            and self.name == other.name
            and (self.array is other.array or np.array_equal(self.array, other.array, equal_nan=True))
        )


class BoundLeaf(Leaf):
    """A `DataLeaf` or a `SlotLeaf`."""

    __slots__ = ()
    value: _NamedArray

    @property
    def name(self) -> str:
        return self.value.name

    @property
    def has_rows(self) -> bool:
        """Whether it has an entry for each row, rather than one that all rows share."""
        return self.value.array.ndim == 1

    @property
    def row_count(self) -> int:
        """1 if all rows share it."""
        return self.value.array.size

    def on_rows(self, rows: Ints | slice) -> "BoundLeaf":
        raise NotImplementedError


class DataLeaf(BoundLeaf):
    """A known number for each row."""

    __slots__ = ()
    kind = "data"

    @property
    def values(self) -> Floats:
        return self.value.array

    def on_rows(self, rows: Ints | slice) -> "DataLeaf":
        return data(self.name, self.values[rows])


class SlotLeaf(BoundLeaf):
    """The parameter `name`, by its places in the vector of all parameters."""

    __slots__ = ()
    kind = "slot"

    @property
    def positions(self) -> Ints:
        """One for each row, or a single one without an axis if all rows share it."""
        return self.value.array

    def on_rows(self, rows: Ints | slice) -> "SlotLeaf":
        return slot(self.name, self.positions[rows])


class SwitchLeaf(Leaf):
    """On or off for a whole evaluation, so that one compiled formula serves several purposes. Stan has none."""

    __slots__ = ()
    kind = "switch"


Switches = Mapping[SwitchLeaf, bool]
NO_SWITCHES: Switches = MappingProxyType({})


def switch(name: str) -> SwitchLeaf:
    return make_leaf(SwitchLeaf, name)


def data(name: str, values: Floats) -> DataLeaf:
    return make_leaf(DataLeaf, _NamedArray(name, values))


def slot(name: str, positions: Ints | int) -> SlotLeaf:
    array = np.asarray(positions, dtype=np.intp)
    is_shared = array.ndim == 1 and len(array) > 0 and (array == array[0]).all()
    return make_leaf(SlotLeaf, _NamedArray(name, array[0] if is_shared else array))


def rowwise_leaves(*roots: Expr) -> list[BoundLeaf]:
    """The leaves that have an entry for each row."""
    return [leaf for leaf in leaves(BoundLeaf, *roots) if leaf.has_rows]


def per_row(*roots: Expr) -> set[Expr]:
    """The nodes that have one value for each row."""
    found: set[Expr] = set()
    for current in walk(*roots):
        is_array = isinstance(current, BoundLeaf) and current.has_rows
        if is_array or (current.op != "sum" and not found.isdisjoint(current.args)):
            found.add(current)
    return found


def uncertain(*roots: Expr) -> set[Expr]:
    """The nodes that depend on parameters or switches, which the data alone do not settle."""
    return depending_on(lambda node: isinstance(node, (SlotLeaf, SwitchLeaf)), *roots)


def known_parts(*roots: Expr) -> list[Expr]:
    """The largest subexpressions that the data alone settle."""
    open_nodes = uncertain(*roots)
    reached = walk(*roots, stop=lambda current: current not in open_nodes)
    return [current for current in reached if current not in open_nodes and not current.is_constant]


def data_values(leaf: Expr) -> Floats:
    """The leaves' values, for an expression without parameters."""
    assert isinstance(leaf, DataLeaf)
    return leaf.values


def known_values(expr: Expr, size: int) -> Floats:
    """One value per row of an expression without parameters."""
    return np.broadcast_to(Program([expr]).run(data_values)[0], (size,))


def fold(roots: Sequence[Expr]) -> list[Expr]:
    """Computes once what the data alone settle."""
    parts = [part for part in known_parts(*roots) if part.args]
    rows = per_row(*parts)
    values = Program(parts).run(data_values)
    folded = [
        data("", value) if part in rows else constant(value.item()) for part, value in zip(parts, values, strict=True)
    ]
    return substitute_all(roots, dict(zip(parts, folded, strict=True)))


def take(roots: Sequence[Expr], rows: Ints | slice) -> list[Expr]:
    """The same expressions on some of the rows."""
    return substitute_all(roots, {leaf: leaf.on_rows(rows) for leaf in rowwise_leaves(*roots)})


def on_first_row(roots: Sequence[Expr]) -> list[Expr]:
    """The same expressions with the data of the first row as constants."""
    return substitute_all(roots, {leaf: constant(leaf.values[0]) for leaf in leaves(DataLeaf, *roots)})


def _given(leaf: Expr, switches: Switches) -> Floats:
    """The value of a leaf that is the same at every point."""
    return np.array(float(switches[leaf])) if isinstance(leaf, SwitchLeaf) else data_values(leaf)


def at_points(points: Floats, switches: Switches = NO_SWITCHES) -> Callable[[Expr], Floats]:
    """The leaves' values, with points along the first axis and rows along the last."""

    def value_of(leaf: Expr) -> Floats:
        if not isinstance(leaf, SlotLeaf):
            return _given(leaf, switches)
        positions = leaf.positions
        return points.take(positions, axis=1) if positions.ndim else points[:, positions, None]

    return value_of


def on_axes(axes: Axes, switches: Switches = NO_SWITCHES) -> Callable[[Expr], Floats]:
    """The leaves' values, each spread only over the axes that it depends on, with rows along a last axis."""

    def value_of(leaf: Expr) -> Floats:
        if not isinstance(leaf, SlotLeaf):
            return _given(leaf, switches)
        if not leaf.has_rows:
            return axes[int(leaf.positions)][..., None]
        used, which = np.unique(leaf.positions, return_inverse=True)
        return np.stack(np.broadcast_arrays(*(axes[position] for position in used)), axis=-1)[..., which]

    return value_of
