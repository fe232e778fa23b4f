"""A model's expressions, bound to rows of a table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.binding.columns import Columns
from chalkfit.binding.layout import Key, Layout
from chalkfit.binding.leaves import data, on_first_row, slot, take
from chalkfit.distributions.distribution import Distribution, expressions_in
from chalkfit.errors import DataError, did_you_mean, listing
from chalkfit.expressions import ZERO, Expr, substitute_all, walk, with_routines
from chalkfit.language.leaves import (
    AtLevels,
    ColumnLeaf,
    CurveLeaf,
    MatchesLeaf,
    ParameterLeaf,
    ScheduleLeaf,
    SummaryLeaf,
)
from chalkfit.language.source import Span
from chalkfit.tables.lookalikes import meaning


@dataclass(frozen=True)
class Binder:
    """`columns` may be other rows than those that the layout came from, as in a prediction."""

    layout: Layout
    columns: Columns

    def bind(self, exprs: Sequence[Expr], rows: Ints, limits_in: Collection[str] = ()) -> list[Expr]:
        """In the columns `limits_in`, a cell such as <0.05 counts as its number. A random curve is at its mean, 0."""
        bound: dict[Expr, Expr] = {}
        for leaf in walk(*exprs, stop=lambda current: isinstance(current, AtLevels | CurveLeaf | SummaryLeaf)):
            match leaf:
                case ColumnLeaf(name=name):
                    bound[leaf] = data(name, self.columns.numbers(name, rows, name in limits_in))
                case MatchesLeaf(column=column, text=text):
                    matches = self.columns[column].labels()[rows] == text
                    bound[leaf] = data(f"{column}_is_{text}", matches.astype(float))
                case ParameterLeaf(name=name):
                    index = self.columns.model.parameters[name].index
                    own = self._find(index, self.columns.keys(index, rows), leaf) if index else 0
                    bound[leaf] = slot(name, self.layout.positions[name][own])
                case CurveLeaf():
                    bound[leaf] = ZERO
                case AtLevels():
                    bound[leaf] = self._at(leaf, rows)
                case SummaryLeaf():
                    from chalkfit.binding.summaries import written_out

                    bound[leaf] = written_out(self, leaf)
                case ScheduleLeaf(value=table):
                    assert self.layout.solving
                    firsts = self.layout.solving.firsts(table, self.columns.keys(table.within, rows))
                    bound[leaf] = data(f"{table.state}_schedule", firsts.astype(float))
        found = substitute_all(exprs, bound)
        return with_routines(found, self.layout.solving.solvers) if self.layout.solving else found

    def bind_distribution(self, distribution: Distribution, rows: Ints) -> Distribution:
        exprs = expressions_in(distribution)
        bound = dict(zip(exprs, self.bind(exprs, rows), strict=True))
        return distribution.map(lambda expr: bound[expr])

    def bind_levels(self, exprs: Sequence[Expr], index: tuple[str, ...], span: Span) -> list[Expr]:
        """With one row for each level of `index`."""
        own = Binder(self.layout, self.layout.columns)
        if index:
            return own.bind(exprs, self.layout.row_of_each_level(index, list(exprs), span))
        # Any column that they use is the same on all the fitted rows.
        names = own.columns.model.columns_in(*exprs)
        rows = np.intersect1d(self.layout.rows, own.columns.complete(names)) if names else np.zeros(1, np.intp)
        return on_first_row(own.bind(exprs, rows[:1]))

    def _at(self, leaf: AtLevels, rows: Ints) -> Expr:
        index = leaf.index
        pinned = {}
        for column, level in leaf.pinned.items():
            position = index.index(column)
            present = {key[position] for key in self.layout.levels[index]}
            pinned[column] = self._spelling(level, present)
        is_fixed = len(pinned) == len(index)
        keys = self.columns.keys(index, rows[:1] if is_fixed else rows, pinned)
        chosen = self._find(index, keys, leaf)
        taken = take(self.bind_levels([leaf.inner], index, self.span_of(leaf)), chosen)
        return (on_first_row(taken) if is_fixed else taken)[0]

    @staticmethod
    def _spelling(level: str, present: set[str]) -> str:
        """The file's spelling of a level that the model writes as 5 for 5.0, or True for TRUE."""
        if level in present:
            return level
        same = [other for other in present if meaning(other) == meaning(level)]
        return same[0] if len(same) == 1 else level

    def _find(self, index: tuple[str, ...], keys: list[Key], leaf: Expr) -> Ints:
        """The number of each key among the levels of `index`. An error points at `leaf`."""
        levels = self.layout.levels[index]
        try:
            return np.array([levels[key] for key in keys], dtype=np.intp)
        except KeyError as error:
            wanted = ", ".join(error.args[0])
            known = [", ".join(key) for key in levels]
            near = did_you_mean(wanted, known) if len(index) == 1 else ""
            message = (
                f"no row that is fitted has {', '.join(index)} '{wanted}'. "
                f"The levels are {listing(map(repr, known))}.{near}"
            )
            raise self.columns.model.source.error(self.span_of(leaf), message, DataError) from None

    def span_of(self, leaf: Expr) -> Span:
        model = self.columns.model
        return model.spans.get(leaf) or model.statements[0].span
