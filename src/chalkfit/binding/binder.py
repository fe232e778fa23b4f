"""A model's expressions, bound to rows of a table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.binding.columns import Columns
from chalkfit.binding.layout import Key, Layout
from chalkfit.binding.leaves import data, slot, take
from chalkfit.distributions.distribution import Distribution, expressions_in
from chalkfit.errors import DataError, did_you_mean, listing
from chalkfit.expressions import Expr, constant, leaves, substitute_all, walk
from chalkfit.language.source import Span
from chalkfit.tables.lookalikes import meaning


@dataclass(frozen=True)
class Binder:
    """`columns` may be other rows than those that the layout came from, as in a prediction."""

    layout: Layout
    columns: Columns

    def bind(self, exprs: Sequence[Expr], rows: Ints, limits_in: Collection[str] = ()) -> list[Expr]:
        """In the columns `limits_in`, a cell such as <0.05 counts as its number."""
        bound = {}
        for leaf in walk(*exprs, stop=lambda current: current.op == "at"):
            match leaf.op:
                case "column":
                    bound[leaf] = data(leaf.value, self.columns.numbers(leaf.value, rows, leaf.value in limits_in))
                case "matches":
                    name, text = leaf.value
                    bound[leaf] = data(f"{name}_is_{text}", (self.columns[name].labels()[rows] == text).astype(float))
                case "parameter":
                    index = self.columns.model.parameters[leaf.value].index
                    own = self._find(index, self.columns.keys(index, rows), leaf) if index else 0
                    bound[leaf] = slot(leaf.value, self.layout.positions[leaf.value][own])
                case "at":
                    bound[leaf] = self._at(leaf, rows)
        return substitute_all(exprs, bound)

    def bind_distribution(self, distribution: Distribution, rows: Ints) -> Distribution:
        exprs = expressions_in(distribution)
        return distribution.map(dict(zip(exprs, self.bind(exprs, rows), strict=True)).__getitem__)

    def bind_levels(self, exprs: Sequence[Expr], index: tuple[str, ...], span: Span) -> list[Expr]:
        """With one row for each level of `index`."""
        own = Binder(self.layout, self.layout.columns)
        if index:
            return own.bind(exprs, self.layout.row_of_each_level(index, list(exprs), span))
        return _as_scalars(own.bind(exprs, np.zeros(1, dtype=np.intp)))

    def _at(self, leaf: Expr, rows: Ints) -> Expr:
        index = tuple(column for column, _ in leaf.value)
        pinned = {
            column: self._spelling(level, {key[n] for key in self.layout.levels[index]})
            for n, (column, level) in enumerate(leaf.value)
            if level is not None
        }
        is_fixed = len(pinned) == len(index)
        chosen = self._find(index, self.columns.keys(index, rows[:1] if is_fixed else rows, pinned), leaf)
        taken = take(self.bind_levels(leaf.args, index, self._span(leaf)), chosen)
        return (_as_scalars(taken) if is_fixed else taken)[0]

    @staticmethod
    def _spelling(level: str, present: set[str]) -> str:
        """The file's spelling of a level that the model writes as 5 for 5.0, or True for TRUE."""
        if level in present:
            return level
        same = [other for other in present if meaning(other) == meaning(level)]
        return same[0] if len(same) == 1 else level

    def _find(self, index: tuple[str, ...], keys: list[Key], leaf: Expr) -> Ints:
        levels = self.layout.levels[index]
        try:
            return np.array([levels[key] for key in keys], dtype=np.intp)
        except KeyError as error:
            wanted, known = ", ".join(error.args[0]), [", ".join(key) for key in levels]
            near = did_you_mean(wanted, known) if len(index) == 1 else ""
            message = (
                f"no row that is fitted has {', '.join(index)} '{wanted}'. "
                f"The levels are {listing(map(repr, known))}.{near}"
            )
            raise self.columns.model.source.error(self._span(leaf), message, DataError) from None

    def _span(self, leaf: Expr) -> Span:
        model = self.columns.model
        return model.spans.get(leaf) or model.statements[0].span


def _as_scalars(exprs: list[Expr]) -> list[Expr]:
    return substitute_all(exprs, {leaf: constant(leaf.value.array[0]) for leaf in leaves("data", *exprs)})
