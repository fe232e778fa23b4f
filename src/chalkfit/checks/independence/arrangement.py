"""The ways to order a subject's rows, and to sort them into levels."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.checks.independence.leftover import Neighbours, Partition
from chalkfit.checks.independence.subjects import Subject
from chalkfit.tables import Column
from chalkfit.tables.repeats import Repeats, repeating_columns, repeats_in, rising_columns

# A longer table is judged on a few runs of rows. Each is long enough to meet every well of a plate several times.
MOST_ROWS, _RUNS = 12_000, 4
# Each adds tests, which share the chance of a false alarm with all the others.
_MOST_AXES = 3
# In a sample, rows count as neighbours up to so many times the distance that is usual within a run.
_LONGEST_STEP = 20


@dataclass(frozen=True)
class Factor:
    """A column, whether or not the model declares it."""

    header: str
    name: str | None  # the model's
    column: Column = field(compare=False)

    @property
    def title(self) -> str:
        return self.name or self.header


@dataclass(frozen=True)
class Division:
    """The levels of some columns taken together. The last is the one in question, and any before it nest it."""

    factors: tuple[Factor, ...]
    levels: Partition
    is_design: bool = False  # whether they are all the curve's columns, so that a level's rows are replicates


@dataclass(frozen=True)
class Ordering:
    name: str | None  # the model's name for the column, or None for the file's order
    x: Floats
    order: Ints
    ranks: Ints | None  # in a sample, each row's place among the distinct values of all rows

    def chained(self, within: Partition | None = None) -> Ints:
        """The rows in order, one level after another."""
        if within is None:
            return self.order
        order = self.order[within.codes[self.order] >= 0]
        return order[np.argsort(within.codes[order], kind="stable")]

    def neighbours(self, within: Partition | None = None) -> Neighbours:
        """Rows that share an x are replicates, not neighbours."""
        chain = self.chained(within)
        earlier, later = chain[:-1], chain[1:]
        is_pair = self.x[earlier] != self.x[later]
        if within is not None:
            is_pair &= within.codes[earlier] == within.codes[later]
        if self.ranks is not None and is_pair.any():
            steps = self.ranks[later] - self.ranks[earlier]
            is_pair &= steps <= _LONGEST_STEP * np.quantile(steps[is_pair], 1 / _RUNS)
        return Neighbours(earlier[is_pair], later[is_pair])


def sample_of(subject: Subject) -> Ints:
    """Runs of neighbours, in the file and along x. So levels stay together whether they are blocks or interleaved."""
    count = len(subject)
    if count <= MOST_ROWS:
        return np.arange(count)
    orders = [np.arange(count)]
    if subject.seen and subject.axes:
        orders.append(np.argsort(_numbers(subject, subject.axes[0]), kind="stable"))
    length = MOST_ROWS // _RUNS
    starts = np.linspace(0, count - length, _RUNS).astype(np.intp)
    runs = [orders[n % len(orders)][start : start + length] for n, start in enumerate(starts)]
    return np.unique(np.concatenate(runs))


@dataclass(frozen=True)
class RowPlan:
    """Some of a subject's rows, or all."""

    subject: Subject
    positions: Ints
    _repeats: dict[Factor, Repeats] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def rows(self) -> Ints:
        """Of the table."""
        return self.subject.rows[self.positions]

    @cached_property
    def file_order(self) -> Ordering:
        return self._ordering(None, np.arange(len(self.subject), dtype=float))

    @cached_property
    def clock(self) -> tuple[Factor, Floats] | None:
        """A column that rises with the file's order and does more than count the rows, with its values."""
        bound = self.subject.bound
        responses = [self._declared(name).header for name in bound.model.response_columns]
        for header, values in rising_columns(bound.table, self.rows, but=responses):
            if not np.array_equal(np.diff(values), np.diff(self.rows)):
                return self._factor(header), values
        return None

    @cached_property
    def axes(self) -> list[Ordering]:
        """A column with two values is a label."""
        names = self.subject.axes if self.subject.seen else []
        found = [self._ordering(name, _numbers(self.subject, name)) for name in names[: 2 * _MOST_AXES]]
        return [axis for axis in found if np.count_nonzero(np.diff(axis.x[axis.order])) > 1][:_MOST_AXES]

    def _ordering(self, name: str | None, of_all: Floats) -> Ordering:
        x = of_all[self.positions]
        # Ties are put in a random order, since the file may have them sorted by the response.
        order = np.lexsort((np.random.default_rng(0).random(len(x)), x))
        ranks = np.searchsorted(np.unique(of_all), x) if len(self) < len(of_all) else None
        return Ordering(name, x, order, ranks)

    def repeats(self, factor: Factor) -> Repeats:
        if factor not in self._repeats:
            self._repeats[factor] = repeats_in(factor.column, self.rows)
        return self._repeats[factor]

    def levels(self, factors: tuple[Factor, ...]) -> Partition:
        return reduce(Partition.crossed, (Partition.of(self.repeats(factor).codes) for factor in factors))

    def is_modelled(self, division: Division) -> bool:
        return division.factors[-1].name in self.subject.curve_columns

    def is_at_one_x(self, division: Division) -> bool:
        """Whether its levels are replicates, which every parameter moves as an offset does."""
        return any(factor.name == axis.name for factor in division.factors for axis in self.axes)

    def crossed_with_labels(self, division: Division) -> tuple[Division, Division] | None:
        """If it is a column whose levels each hold several conditions, or is their parts: the levels, and the parts."""
        factor, labels = division.factors[-1], self.labels
        if not labels or self.is_modelled(division) or division.factors[:-1] not in ((), labels.factors):
            return None
        whole = Division((factor,), self.levels((factor,)))
        parts = Division((*labels.factors, factor), labels.levels.crossed(whole.levels))
        return (whole, parts) if parts.levels.count > max(whole.levels.count, labels.levels.count) else None

    @cached_property
    def labels(self) -> Division | None:
        """The curve's columns that name conditions or levels, rather than places along it."""
        along = [axis.name for axis in self.axes]
        return self._joined([name for name in self.subject.curve_columns if name not in along])

    @cached_property
    def design(self) -> Division | None:
        """Replicates: rows that the curve cannot tell apart."""
        joined = self._joined(self.subject.curve_columns)
        return joined and Division(joined.factors, joined.levels, is_design=True)

    def _joined(self, names: list[str]) -> Division | None:
        factors = tuple(map(self._declared, names))
        if not factors or (levels := self.levels(factors)).count < 2:
            return None
        return Division(factors, levels)

    def _declared(self, name: str) -> Factor:
        column = self.subject.bound.layout.columns[name]
        return Factor(column.header, name, column)

    def _factor(self, header: str) -> Factor:
        bound = self.subject.bound
        declared = (factor for factor in map(self._declared, bound.model.file_columns) if factor.header == header)
        return next(declared, None) or Factor(header, None, bound.table.column(header))

    @cached_property
    def divisions(self) -> list[list[Division]]:
        """For each column, its levels alone and then within the curve's, as mouse 1 to 3 are within each group.

        Of several ways to the same levels, only the first is kept.
        """
        nests = [nest for nest in (self.labels, self.design) if nest]
        known = {self.design.levels.key} if self.design and self.axes else set()
        found = []
        for factor in self._factors():
            own = Division((factor,), self.levels((factor,)))
            within = [nest for nest in nests if factor not in nest.factors]
            nested = [Division((*nest.factors, factor), nest.levels.crossed(own.levels)) for nest in within]
            is_last_label = self.labels and factor == self.labels.factors[-1]
            new = []
            for division in [own, *nested, *([self.labels] if self.labels and is_last_label else [])]:
                if division.levels.count > 1 and division.levels.key not in known:
                    known.add(division.levels.key)
                    new.append(division)
            if new:
                found.append(new)
        return found

    def _factors(self) -> Iterator[Factor]:
        subject, model = self.subject, self.subject.bound.model
        along = [axis.name for axis in self.axes]
        yield from (self._declared(name) for name in subject.curve_columns if name not in along)

        # Responses, their error bars and the marks of their limits all follow from what was measured.
        taken = {*subject.curve_columns, *model.response_columns}
        for likelihood in model.likelihoods:
            taken.update(model.columns_in(*(rule.condition for rule in likelihood.censoring)))
        taken.update(model.columns_in(*(rule.condition for rule in model.stated_limits)))
        if subject.seen:
            taken.update(set(model.columns_in(*subject.seen.likelihood.expressions)) & set(model.number_columns))
        excluded = [self._declared(name).header for name in model.file_columns if name in taken]
        for header, repeats in repeating_columns(subject.bound.table, self.rows, but=excluded).items():
            factor = self._factor(header)
            if self._labels_whole_levels(factor):
                self._repeats[factor] = repeats
                yield factor

    def _labels_whole_levels(self, factor: Factor) -> bool:
        """For a parameter, whether the column has one value in each of its levels."""
        if self.subject.level_of_row is None:
            return True
        levels = self.subject.level_of_row[:MOST_ROWS]
        codes = repeats_in(factor.column, self.subject.bound.layout.rows[:MOST_ROWS]).codes
        of_level = np.empty(len(self.subject) + 1, np.intp)
        of_level[levels] = codes
        return bool((of_level[levels] == codes)[levels >= 0].all())


def _numbers(subject: Subject, name: str) -> Floats:
    return subject.bound.layout.columns.numbers(name, subject.rows, limits_allowed=True)
