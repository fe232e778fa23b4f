"""The rows for which to predict: what was asked for, completed from the rows that were fitted."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.layout import Key
from chalkfit.binding.observations import Observations
from chalkfit.binding.roles import level_columns, predictors
from chalkfit.distributions.distribution import expressions_in
from chalkfit.errors import OptionError, did_you_mean, listing
from chalkfit.expressions import Expr, leaves, walk
from chalkfit.language import Model
from chalkfit.language.leaves import AtLevels, ColumnLeaf, DoseTable, MatchesLeaf, ScheduleLeaf, is_of_other_rows
from chalkfit.prediction.curves import Curve, OwnDoses, curve_on, observations_of
from chalkfit.prediction.levels import drawn_anew
from chalkfit.prediction.random_curves import averaged_over_curves, columns_along, columns_of_formula
from chalkfit.prediction.values import Cell, Row, require_few
from chalkfit.tables.lookalikes import meaning

if TYPE_CHECKING:
    from chalkfit.prediction.regimen import Regimen

Item = TypeVar("Item")

# The level of a new plate that the user has not named. No cell of a table is read as this.
UNNAMED = ""
# Rows that were not asked for are kept to a table that can be read. The manual states these numbers.
_MOST_DEFAULT_LEVELS = 24
_MOST_DEFAULT_VALUES = 12
_THINNED_VALUES = 9  # stand for a column that has more than that


def fitted_levels(bound: BoundModel) -> dict[str, dict[str, None]]:
    """For each column that is read as labels, its levels in the order of the file."""
    columns, rows = bound.layout.columns, bound.layout.rows
    model = bound.model
    # A dose can still take any number if only a derived quantity, such as peak[dose], has its levels.
    measured = [expr for likelihood in model.likelihoods for expr in likelihood.expressions]
    numbers = {leaf.name for leaf in leaves(ColumnLeaf, *measured)} - _labels_of_responses(model)
    numbers -= {name for doses in model.dose_tables for name in doses.within}
    numbers -= {name for index, _ in nestings(model) for name in index}
    return {name: dict.fromkeys(filter(None, columns[name].labels()[rows])) for name in level_columns(model) - numbers}


def _labels_of_responses(model: Model) -> set[str]:
    """The columns whose levels bear on what is measured, in other ways than by their doses."""
    measured = [expr for likelihood in model.likelihoods for expr in likelihood.expressions]
    indices = [parameter.index for parameter in model.parameters.values()]
    indices += [curve.within for curve in model.curves]
    indices += [leaf.index for leaf in leaves(AtLevels, *measured)]
    indices += [(leaf.column,) for leaf in leaves(MatchesLeaf, *measured)]
    return {name for index in indices for name in index}


def nestings(model: Model) -> list[tuple[tuple[str, ...], str]]:
    """Indices, each with a column that has one value for each of its levels, as every plate has one day."""
    uses = [(p.index, expressions_in(p.prior)) for p in model.parameters.values()]
    uses += [(d.index, [d.expr]) for d in model.definitions.values()]
    uses += [(curve.within, [curve.length]) for curve in model.curves]
    return [(index, name) for index, exprs in uses if index for name in model.columns_in(*exprs) if name not in index]


@dataclass(frozen=True)
class Design:
    """How one response was measured. In the columns `new`, levels may be other than those."""

    bound: BoundModel
    seen: Observations
    new: Collection[str]
    note: str = ""  # on how random curves are dealt with
    # If `bound` has them averaged into the scatter, but rows must share them: the model as it was fitted.
    unaveraged: BoundModel | None = None
    regimen: Regimen | None = None  # if the rows have doses of their own
    parts: Mapping[str, Expr] = field(default_factory=dict)  # of the curve, to predict as well

    @classmethod
    def of(
        cls, bound: BoundModel, seen: Observations, new: Collection[str], given: Collection[str], are_replicates: bool
    ) -> Design:
        """Random curves are followed if the columns that are `given` say where, or if nothing else would be left.

        Otherwise they count as scatter, which rows that `are_replicates` have in common.
        """
        if not (along := columns_along(bound, seen)):
            return cls(bound, seen, new)
        names = listing(curve.name for curve in seen.likelihood.loads)
        of_formula = columns_of_formula(bound, seen)
        if not of_formula or not set(along).isdisjoint([*given, *of_formula]):
            return cls(bound, seen, new, f"The expected {seen.name} includes {names}, as far as the data show that.")
        if are_replicates:
            note = f"The intervals allow for a new value of {names}. To use the fitted one, give {listing(along)} too."
        else:
            note = (
                f"The expected {seen.name} leaves out {names}, and new measurements have that as further scatter. "
                f"To include it, give {listing(along)} too."
            )
        return cls(*averaged_over_curves(bound, seen), new, note, bound if are_replicates else None)

    @cached_property
    def levels(self) -> dict[str, dict[str, None]]:
        return fitted_levels(self.bound)

    @cached_property
    def columns(self) -> list[str]:
        """What a row must give: the predictors, and what the hierarchy needs to draw the new levels."""
        names = dict.fromkeys([*predictors(self.bound.model, self.seen.likelihood), *self._parents])
        unneeded = self._regimen_names - self.regimen.given if self.regimen else ()
        return [name for name in names if name not in unneeded]

    @cached_property
    def _regimen_names(self) -> set[str]:
        """The columns that only say whose doses a row gets. If these are its own, any label will do."""
        if not self.regimen:
            return set()
        model = self.bound.model
        used = {leaf.name for leaf in leaves(ColumnLeaf, *self.seen.likelihood.expressions)}
        return {name for doses in model.dose_tables for name in doses.within} - _labels_of_responses(model) - used

    @cached_property
    def continuous(self) -> list[str]:
        """The columns that can take any number, whatever the levels. The first is the natural x."""
        model = self.bound.model
        tied = {*self.levels, *self._parents, *(name for _, name in nestings(model))}
        # The number of trials comes first in a Binomial, but is no x.
        arguments = sorted(self.seen.likelihood.distribution.arguments(), key=lambda item: item[1].domain.whole)
        ordered = [*model.columns_in(*(value for _, _, value in arguments)), *self.columns]
        return [name for name in dict.fromkeys(ordered) if name not in tied]

    @cached_property
    def _parents(self) -> list[str]:
        model = self.bound.model
        drawn = drawn_anew(model, self.seen.likelihood.distribution, self.new)
        return [name for p in drawn for name in model.columns_in(*expressions_in(p.prior)) if name not in p.index]

    def is_new(self, name: str, cell: Cell) -> bool:
        return name in self.levels and cell not in self.levels[name] and name not in self._regimen_names

    def shown(self, row: Row) -> Row:
        return {name: f"{cell} (new)".strip() if self.is_new(name, cell) else cell for name, cell in row.items()}

    def fitted(self, name: str) -> list[Cell]:
        """The cell of each fitted row."""
        if name not in self._cells:
            column = self.bound.layout.columns[name]
            self._cells[name] = (column.labels() if name in self.levels else column.numbers())[self.seen.rows].tolist()
        return self._cells[name]

    @cached_property
    def _cells(self) -> dict[str, list[Cell]]:
        return {}

    def with_levels(self, rows: Sequence[Row]) -> tuple[list[list[Row]], bool]:
        """Each row with every fitted combination of the levels that it leaves open; and whether some are cut."""
        unnamed = dict.fromkeys(self._unnamed(rows[0]), UNNAMED)
        rows = [unnamed | {name: self._spelt(name, cell) for name, cell in row.items()} for row in rows]
        self._require_nested(rows)
        lacking = [name for name in self.columns if name not in rows[0] and name not in self.continuous]
        options: dict[tuple[tuple[str, Cell], ...], list[Row]] = {}
        found = []
        for row in rows:
            known = tuple((name, cell) for name, cell in row.items() if cell in self.levels.get(name, ()))
            if known not in options:
                options[known] = self._combinations(lacking, known) if lacking else [{}]
            found.append([row | option for option in options[known][:_MOST_DEFAULT_LEVELS]])
        require_few(sum(map(len, found)))
        return found, any(len(listed) > _MOST_DEFAULT_LEVELS for listed in options.values())

    def default_values(self, name: str, vary: bool) -> list[Cell]:
        """Values that were measured, so that they follow the design's spacing and never extrapolate."""
        cells = sorted(self.fitted(name))
        distinct = list(dict.fromkeys(cells))
        if len(distinct) <= (_MOST_DEFAULT_VALUES if vary else 2):
            return distinct
        if not vary:
            return [cells[len(cells) // 2]]
        return [distinct[round(n)] for n in np.linspace(0, len(distinct) - 1, _THINNED_VALUES)]

    def measured(self, name: str, row: Row) -> Floats:
        """The distinct fitted values of a number that bear on this row. One drug's doses say little of another's."""
        own = tuple((level, row[level]) for level in self._separate if level in row)
        if (name, own) not in self._measured:
            cells = np.array(self.fitted(name), dtype=float)
            values = np.unique(cells[self._matching(own)])
            self._measured[name, own] = values if len(values) > 1 else np.unique(cells)
        return self._measured[name, own]

    @cached_property
    def _measured(self) -> dict[tuple[object, ...], Floats]:
        return {}

    @cached_property
    def _separate(self) -> list[str]:
        """The columns whose levels are fitted each on its own."""
        unpooled = [parameter for parameter in self.bound.model.parameters.values() if not parameter.parents]
        return list(dict.fromkeys(name for parameter in unpooled for name in parameter.index))

    def curve(self, rows: Sequence[Row]) -> Curve:
        parents = [name for name in dict.fromkeys(self._parents) if name in self.columns]

        def cell(row: Row, name: str) -> Cell:
            # A new plate on one day is another than a new plate on the next.
            return f"new {[row[name], *map(row.get, parents)]}" if self.is_new(name, row[name]) else row[name]

        if not self.columns:
            return curve_on(self.bound, self.seen.name, {}, parts=self.parts).on_rows(np.zeros(len(rows), np.intp))
        columns = {name: [cell(row, name) for row in rows] for name in self.columns}
        doses = self._own_doses(rows)
        if not self.unaveraged:
            return curve_on(self.bound, self.seen.name, columns, self.new, doses=doses, parts=self.parts)
        # A curve that knows nothing of the data is alike everywhere, so any fitted row's place will do.
        needed = predictors(self.bound.model, observations_of(self.unaveraged, self.seen.name).likelihood)
        anywhere = {name: self.fitted(name)[:1] * len(rows) for name in needed}
        return curve_on(self.unaveraged, self.seen.name, anywhere | columns, self.new, knows_data=False, doses=doses)

    def ranges_left_by_doses(self, row: Row) -> list[str]:
        """The fitted ranges that the row's own doses leave."""
        own = (ranges.get(self._dose_level(doses, row)) for doses, ranges in self._ranges_left.items())
        return list(filter(None, own))

    @cached_property
    def _ranges_left(self) -> dict[DoseTable, dict[tuple[Cell, ...], str]]:
        if not self.regimen:
            return {}
        return {doses: self._respelt(doses, self.regimen.ranges_left(doses)) for doses in self._dose_tables}

    def _own_doses(self, rows: Sequence[Row]) -> OwnDoses | None:
        if not self.regimen:
            return None
        firsts: dict[DoseTable, Floats] = {}
        for doses in self._dose_tables:
            known = self._respelt(doses, self.regimen.firsts(doses))
            firsts[doses] = np.array([known[self._dose_level(doses, row)] for row in rows], dtype=float)
        return OwnDoses(self.regimen.solving, firsts)

    @cached_property
    def _dose_tables(self) -> list[DoseTable]:
        """Those that bear on a row's own states."""
        parts = walk(*expressions_in(self.seen.likelihood.distribution), stop=is_of_other_rows)
        return [part.value for part in parts if isinstance(part, ScheduleLeaf)]

    def _dose_level(self, doses: DoseTable, row: Row) -> tuple[Cell, ...]:
        assert self.regimen
        return tuple(row[name] for name in self.regimen.within(doses))

    def _respelt(self, doses: DoseTable, by_level: Mapping[Key, Item]) -> dict[tuple[Cell, ...], Item]:
        """With the levels of the regimen spelt as those of the rows are."""
        assert self.regimen
        names = self.regimen.within(doses)
        return {tuple(map(self._spelt, names, key)): item for key, item in by_level.items()}

    def _unnamed(self, given: Row) -> list[str]:
        """The new levels that have no name. The wells of a new plate are among them, if a well means nothing alone."""
        new = [name for name in self.columns if name in self.new and name not in given]
        alone = level_columns(self.bound.model, apart_from=new)
        return [name for name in self.columns if name in new or (name in self.levels and name not in alone)]

    def _spelt(self, name: str, cell: Cell) -> Cell:
        """The file's spelling of a level given as 5 for 5.0. A level is new only if the user has said so."""
        if not self.is_new(name, cell):
            return cell
        known = self.levels[name]
        if len(same := self._spellings.get((name, meaning(str(cell))), [])) == 1:
            return same[0]
        if name in self.new:
            return cell
        is_hierarchy = any(name in p.index and p.parents for p in self.bound.model.parameters.values())
        is_hierarchy |= any(name in curve.within for curve in self.bound.model.curves)
        message = f"No row that was fitted has {name} '{cell}'. The levels are {listing(map(repr, known))}."
        message += did_you_mean(str(cell), known)
        if is_hierarchy:
            message += f" If it is a new {name}, add --new {name}."
        if not self.regimen and any(name in doses.within for doses in self.bound.model.dose_tables):
            message += f" Another {name} needs its doses, in a table after --rows."
        raise OptionError(message)

    @cached_property
    def _spellings(self) -> dict[tuple[str, Cell], list[str]]:
        found: dict[tuple[str, Cell], list[str]] = {}
        for name, levels in self.levels.items():
            for level in levels:
                found.setdefault((name, meaning(level)), []).append(level)
        return found

    def _matching(self, known: Sequence[tuple[str, Cell]]) -> list[int]:
        """The fitted rows that have all of these cells."""
        rows = list(range(len(self.seen)))
        for name, cell in known:
            cells = self.fitted(name)
            rows = [row for row in rows if cells[row] == cell]
        return rows

    def _combinations(self, names: list[str], known: Sequence[tuple[str, Cell]]) -> list[Row]:
        """The cells of these columns that occur together with the known ones."""
        cells = [self.fitted(name) for name in names]
        # Crossed levels may never have met in the data. Then known cells are dropped, from the last, until some match.
        while not (rows := self._matching(known)) and known:
            known = known[:-1]
        found = dict.fromkeys(tuple(column[row] for column in cells) for row in rows)
        return [dict(zip(names, key, strict=True)) for key in found]

    def _require_nested(self, rows: Sequence[Row]) -> None:
        for index, parent in nestings(self.bound.model):
            if not all(name in rows[0] for name in (*index, parent)):
                continue
            fitted_keys = zip(*map(self.fitted, index), strict=True)
            actual: Mapping[tuple[Cell, ...], Cell] = dict(zip(fitted_keys, self.fitted(parent), strict=True))
            for row in rows:
                key = tuple(row[name] for name in index)
                if actual.get(key, row[parent]) != row[parent]:
                    asked = "a new one" if row[parent] == UNNAMED else f"'{row[parent]}'"
                    raise OptionError(
                        f"{', '.join(index)} '{', '.join(map(str, key))}' has {parent} '{actual[key]}', "
                        f"not {asked}. Leave out the {parent}, or ask for a new {index[-1]} with --new {index[-1]}."
                    )


def with_nested(model: Model, new: Collection[str]) -> list[str]:
    """The columns in which levels are new: a new day has only new plates."""
    found = dict.fromkeys(new)
    for _ in model.columns:  # Each pass reaches one step deeper, and no nesting is deeper than there are columns.
        found |= {
            index[-1]: None for index, parent in nestings(model) if parent in found and found.keys().isdisjoint(index)
        }
    return list(found)
