"""Sums over rows as sums over levels, with sufficient statistics for each level in place of its rows.

That is possible where the data enter linearly, as a count does in a Poisson, or within a square, as in a Normal around
a line. A "level" here is all the rows that read the same parameters.
"""

import numpy as np

from chalkfit.arrays import Floats, combined
from chalkfit.binding.leaves import DataLeaf, SlotLeaf, data, known_values, take, uncertain
from chalkfit.expressions import ONE, ZERO, Expr, add_up, call, leaves, log, substitute, walk

# With fewer rows to a level, its statistics cost about as much as its rows do.
_FEWEST_ROWS_A_LEVEL = 3
# So many columns within a square make ten products for each level. More would seldom be quicker than the rows.
_MOST_COLUMNS = 4

# A sum of products. Each has an expression that a level's rows share, and a known number for each row.
_Columns = dict[Expr, Floats]


class _NeedsRows(Exception):
    """The data enter in a way for which a level has no statistics."""


def over_levels(total: Expr, size: int) -> Expr | None:
    """A `total` of `size` rows, with every sum in it taken over levels. None if one of them needs its rows."""
    sums = [node for node in walk(total) if node.op == "sum"]
    summands = [node.args[0] for node in sums]
    slots = [leaf for leaf in leaves(SlotLeaf, *summands) if leaf.has_rows]
    if not slots:
        return None
    levels = _RowsByLevel(summands, slots)
    if size < _FEWEST_ROWS_A_LEVEL * levels.count:
        return None
    try:
        with np.errstate(all="ignore"):
            return substitute(total, {node: levels.summed(node.args[0], np.ones(size), ONE) for node in sums})
    except _NeedsRows:
        return None


class _RowsByLevel:
    def __init__(self, summands: list[Expr], slots: list[SlotLeaf]) -> None:
        self._of_row = combined(*(leaf.positions for leaf in slots))
        self._first_rows = np.unique(self._of_row, return_index=True)[1]
        self.count = len(self._first_rows)
        self._open = uncertain(*summands)
        # The nodes that differ between the rows of a level.
        self._varying: set[Expr] = set()
        first_of_its_level = self._first_rows[self._of_row]
        for node in walk(*summands):
            is_column = isinstance(node, DataLeaf) and (node.values != node.values[first_of_its_level]).any()
            if is_column or not self._varying.isdisjoint(node.args):
                self._varying.add(node)

    def summed(self, node: Expr, weights: Floats, factor: Expr) -> Expr:
        """The sum over the rows of `node`, times their `weights`, times a `factor` that a level's rows share."""
        if node not in self._open:
            return self._weighted(factor, weights * self._known(node))
        # A product with a known number is taken apart in any case, so that the levels where that is zero drop out.
        has_known_factor = node.op in ("xtimes", "xlogy") and node.args[0] not in self._open
        if node not in self._varying and not has_known_factor:
            return self._weighted(factor * node, weights)
        a, b = node.args[0], node.args[-1]
        match node.op:
            case "+" | "-" | "neg":
                return call(node.op, *(self.summed(arg, weights, factor) for arg in node.args))
            case "*" | "xtimes" if a not in self._open:
                return self.summed(b, weights * self._known(a), factor)
            case "xlogy" if a not in self._open and b not in self._varying:
                return self._weighted(factor * log(b), weights * self._known(a))
            case "*" | "/" if b not in self._open:
                return self.summed(a, weights * self._known(b) ** (1 if node.op == "*" else -1), factor)
            case "*" | "/" if b not in self._varying:
                return self.summed(a, weights, call(node.op, factor, b))
            case "*" if a not in self._varying:
                return self.summed(b, weights, factor * a)
            case "^" if b.is_constant and b.value == 2:
                return self._squares(self._columns(a), weights, factor)
        raise _NeedsRows

    def _weighted(self, shared: Expr, weights: Floats) -> Expr:
        """Levels without weight are left out, since a count of zero stays possible where its probability is zero."""
        totals = self._totals(weights)
        kept = np.flatnonzero(totals)
        if not len(kept):
            return ZERO
        return call("sum", data("weight", totals[kept]) * take([shared], self._first_rows[kept])[0], len(kept))

    def _squares(self, columns: _Columns, weights: Floats, factor: Expr) -> Expr:
        """Each level's columns are made orthogonal in turn (Gram–Schmidt). Multiplying out would lose digits."""
        sign = -1 if (weights <= 0).all() else 1
        # The measurements go last, so that what the others leave of them is a known number.
        shared = sorted(columns, key=lambda each: each is ONE)
        left = [columns[each] * np.sqrt(sign * weights) for each in shared]
        factor, *shared = take([factor, *shared], self._first_rows)
        squares = []
        for n in range(len(left)):
            lengths = np.sqrt(self._totals(left[n] ** 2))
            unit = left[n] / np.where(lengths > 0, lengths, 1)[self._of_row]
            along = [data("statistic", lengths) * shared[n]]
            for later in range(n + 1, len(left)):
                overlaps = self._totals(unit * left[later])
                left[later] = left[later] - unit * overlaps[self._of_row]
                along.append(data("statistic", overlaps) * shared[later])
            squares.append(call("sum", factor * add_up(along) ** 2, self.count))
        return sign * add_up(squares)

    def _columns(self, node: Expr) -> _Columns:
        if node not in self._open:
            return {ONE: self._known(node)}
        if node not in self._varying:
            return {node: np.ones(len(self._of_row))}
        a, b = node.args[0], node.args[-1]
        match node.op:
            case "+":
                terms = [*self._columns(a).items(), *self._columns(b).items()]
            case "-" | "neg":
                terms = list(self._columns(a).items()) if node.op == "-" else []
                terms += [(shared, -values) for shared, values in self._columns(b).items()]
            case "*":
                first, second = self._columns(a).items(), self._columns(b).items()
                terms = [(one * other, these * those) for one, these in first for other, those in second]
            case "/" if b not in self._open:
                terms = [(shared, values / self._known(b)) for shared, values in self._columns(a).items()]
            case "/" if b not in self._varying:
                terms = [(shared / b, values) for shared, values in self._columns(a).items()]
            case _:
                raise _NeedsRows
        found: _Columns = {}
        for shared, values in terms:
            found[shared] = found.get(shared, 0) + values
        if len(found) > _MOST_COLUMNS:
            raise _NeedsRows
        return found

    def _known(self, node: Expr) -> Floats:
        return known_values(node, len(self._of_row))

    def _totals(self, values: Floats) -> Floats:
        totals = np.bincount(self._of_row, values, self.count).astype(float)
        if not np.isfinite(totals).all():
            raise _NeedsRows
        return totals
