"""The NumPy backend: the log density at many points at once."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from chalkfit import progress
from chalkfit.arrays import Axes, Floats
from chalkfit.binding.leaves import (
    NO_SWITCHES,
    SlotLeaf,
    Switches,
    at_points,
    fold,
    on_axes,
    per_row,
    rowwise_leaves,
)
from chalkfit.binding.sums import total
from chalkfit.binding.terms import Term
from chalkfit.expressions import Expr, Program, add_up, walk
from chalkfit.parallel import map_blocks

# Numbers in one intermediate array: few enough for the processor's cache, enough to outweigh Python's overhead.
BLOCK = 1 << 16
# Random curves take a step in Python for each row, whose overhead only many points at once outweigh.
SERIES_BLOCK = 1 << 20
# Blocks of a grid come from halving, so they end between one and two times as large.
_GRID_BLOCKS = 2

# glibc gives freed memory back to the system once that exceeds twice the largest allocation it has yet seen freed (see
# M_MMAP_THRESHOLD in mallopt(3)). Every block would then fault its pages in anew, which is a third of a small fit's
# work. So one array as large as several blocks is made and dropped. It is never touched, and so costs nothing.
np.empty(8 * BLOCK)


def in_pieces(terms: Sequence[Term]) -> Iterator[Term]:
    """The terms, with each long one cut between its units into pieces of about `BLOCK` rows."""
    for term in terms:
        if len(term) <= BLOCK:
            yield term
        else:
            units = term.units.count
            step = math.ceil(units / math.ceil(len(term) / BLOCK))
            yield from (term.on_units(slice(first, first + step)) for first in range(0, units, step))


def widest(*exprs: Expr) -> int:
    """The most rows that any part of the expressions has."""
    return max((leaf.row_count for leaf in rowwise_leaves(*exprs)), default=1)


def blocks_of(points: Floats, width: int, block: int = BLOCK) -> list[Floats]:
    """As many points a block as keep an array with `width` numbers for each within `block`."""
    step = max(1, block // width)
    return [points[first : first + step] for first in range(0, max(len(points), 1), step)]


class CompiledDensity:
    """The sum of the terms and of `extra`. It is minus infinity wherever it is not finite."""

    def __init__(self, terms: Sequence[Term], extra: Expr) -> None:
        totals = [total(term.log_density, len(term)) for term in in_pieces(terms)]
        (self.expr,) = fold([add_up([*totals, extra])])
        self._program = Program([self.expr])
        self.width = widest(self.expr)
        self._block = SERIES_BLOCK if any(term.series for term in terms) else BLOCK

    def at(self, points: Floats, switches: Switches = NO_SWITCHES) -> Floats:
        def on_block(block: Floats) -> Floats:
            return self._run(at_points(block, switches), (len(block),))

        blocks = blocks_of(points, self.width, self._block)
        return np.concatenate(list(map_blocks(on_block, blocks, are_large=self._block > BLOCK)))

    def on(self, axes: Axes, switches: Switches = NO_SWITCHES) -> Floats:
        """Each subexpression is evaluated only over the axes that it depends on."""
        shape = np.broadcast_shapes(*(axis.shape for axis in axes))
        axes = [axis.reshape((1,) * (len(shape) - axis.ndim) + axis.shape) for axis in axes]

        def on_block(block: tuple[slice, ...]) -> Floats:
            cut = [_part_of(axis, block) for axis in axes]
            return self._run(on_axes(cut, switches), found[block].shape)

        found = np.empty(shape)
        blocks = self._grid_blocks(axes, shape)
        for done, (block, values) in enumerate(zip(blocks, map_blocks(on_block, blocks), strict=True)):
            found[block] = values
            progress.report("Computing the grid", done / len(blocks))
        return found

    def _run(self, value_of: Callable[[Expr], Floats], shape: tuple[int, ...]) -> Floats:
        values = np.broadcast_to(self._program.run(value_of)[0], (*shape, 1))[..., 0]
        return np.where(np.isfinite(values), values, -np.inf)

    def _grid_blocks(self, axes: Axes, shape: tuple[int, ...]) -> list[tuple[slice, ...]]:
        """Cuts only axes that a large intermediate array spans, so that no work is repeated for the others."""
        varying = per_row(self.expr)
        spanned: dict[Expr, frozenset[int]] = {}
        for current in walk(self.expr):
            used = np.unique(current.positions) if isinstance(current, SlotLeaf) else ()
            own = {k for position in used for k, n in enumerate(axes[position].shape) if n > 1}
            spanned[current] = frozenset(own).union(*(spanned[arg] for arg in current.args))
        # Each intermediate array, as the dimensions of the grid that it spans and its number of rows.
        arrays = {(spanned[current], self.width if current in varying else 1) for current in spanned}

        # Halve the blocks until the largest array is small enough.
        steps = list(shape)
        while True:
            dims, rows = max(arrays, key=lambda array: array[1] * math.prod(steps[k] for k in array[0]))
            cuttable = sorted(k for k in dims if steps[k] > 1)
            if rows * math.prod(steps[k] for k in dims) <= _GRID_BLOCKS * self._block or not cuttable:
                break
            steps[cuttable[0]] = math.ceil(steps[cuttable[0]] / 2)
        counts = [math.ceil(n / step) for n, step in zip(shape, steps, strict=True)]
        return [
            tuple(slice(i * step, (i + 1) * step) for i, step in zip(index, steps, strict=True))
            for index in np.ndindex(*counts)
        ]


def _part_of(axis: Floats, block: tuple[slice, ...]) -> Floats:
    """A dimension of length 1 is left whole, since it broadcasts."""
    return axis[tuple(cut if length > 1 else slice(None) for cut, length in zip(block, axis.shape, strict=True))]
