"""How to show one response: what goes along x, what makes a group, and on which scales."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding import BoundModel
from chalkfit.binding.leaves import known_values, uncertain
from chalkfit.binding.observations import Observations
from chalkfit.binding.roles import level_columns, predictors
from chalkfit.distributions import BERNOULLI, NORMAL
from chalkfit.distributions.distribution import Member, expressions_in, untruncated
from chalkfit.expressions import Expr
from chalkfit.figures.divisions import RowDivision, divide
from chalkfit.figures.scales import Scale, require_log_axis, suits_log
from chalkfit.figures.trajectories import Course
from chalkfit.language.leaves import ColumnLeaf
from chalkfit.prediction.curves import Curve, curve_on
from chalkfit.prediction.scattered import on_a_typical_row
from chalkfit.tables.units import with_unit

MOST_COLOURS = 4  # groups that can be told apart on one pair of axes
_LOG_RANGE = 30  # The largest y over the least, past which the small ones are lost on a linear axis.


class View(Enum):
    CURVE = auto()  # along x
    ECDF = auto()  # with no x
    LEVELS = auto()  # with no x, and few rows in a group or many groups
    EXPECTED = auto()  # measured against fitted values, for several predictors
    ROWS = auto()  # along an x of which the model knows nothing
    SURVIVAL = auto()  # for censored times


@dataclass(frozen=True)
class Arrangement:
    """The numbers of rows count among those of the response, not those of the table."""

    bound: BoundModel
    seen: Observations
    view: View
    x: str | None
    groups: Mapping[str, Ints]
    grouping: tuple[str, ...]
    held: tuple[str, ...]  # predictors that vary within a group, which a curve holds at their median
    positions: Ints  # of the parameters of `bound`, among those of the model as it was fitted
    # The predictors that are true values, each with the measurements that stand for it in `numbers`.
    measured: Mapping[str, Observations]
    rows_without_x: int  # those that were fitted, but lack such a measurement
    knows_data: bool = True  # whether random curves follow the fitted rows, or only their priors
    averaged: tuple[str, ...] = ()  # random curves that run along something else, and so count as scatter
    course: Course | None = None  # if x is the time of its states, so that each group is a trajectory
    parts: Mapping[str, Expr] = field(default_factory=dict)  # of the curve, by name, that are drawn too
    holds_alike: bool = False  # whether what is `held` is at the median of all rows, rather than of each group's

    def numbers(self, name: str) -> Floats:
        return self.seen.columns.numbers(name, self.seen.rows)

    def divided(self, names: Sequence[str], order: Sequence[str] = (), most_values: float = math.inf) -> RowDivision:
        return divide(self.seen.columns, self.seen.rows, names, order, most_values)

    def grouped_by(self, names: Sequence[str]) -> "Arrangement":
        held = tuple(name for name in self.held if name not in names)
        return replace(self, grouping=tuple(names), groups=self.divided(names).groups, held=held)

    @cached_property
    def group_of_row(self) -> Ints:
        found = np.empty(len(self.seen), np.intp)
        for n, rows in enumerate(self.groups.values()):
            found[rows] = n
        return found

    def title(self, name: str) -> str:
        """A unit at the end of a `data` line is given to all its columns, though one of words has none."""
        columns = self.seen.columns
        return with_unit(columns[name].header, columns.model.columns[name].unit if columns[name].is_numeric else "")

    @property
    def y_title(self) -> str:
        likelihood, model = self.seen.likelihood, self.bound.model
        if likelihood.ends:
            first, last = (self.title(end.name) if end.name in model.columns else end.name for end in likelihood.ends)
            title = with_unit(f"{first} to {last}", likelihood.unit)
        elif likelihood.name in model.columns:
            title = with_unit(self.title(likelihood.name), likelihood.unit)
        else:
            written = next(s.value for s in model.statements if s.kind == "=" and s.name == likelihood.name)
            unit = likelihood.unit or model.definitions[likelihood.name].unit
            title = with_unit(f"{likelihood.name} = {model.source.quote(written.span)}", unit)
        if self.is_share:
            sources = model.columns_in(expressions_in(likelihood.distribution)[0])
            return f"{title} / {self.title(sources[0])}" if len(sources) == 1 else f"{title}, as a share of the trials"
        return title

    @property
    def is_share(self) -> bool:
        """Counts out of n trials are shown as shares of n, except in an ECDF."""
        return self.view not in (View.ECDF, View.SURVIVAL) and has_trials(self.seen)

    @cached_property
    def own_rows(self) -> Curve:
        if self.seen.series:
            return curve_on_own_rows(self.bound, self.seen, np.arange(len(self.seen)))
        return Curve(self.bound, self.seen.distribution, len(self.seen))

    def divisor(self, curve: Curve) -> Floats:
        """What turns the response into what is shown: each row's number of trials, or 1."""
        if not self.is_share:
            return np.ones(curve.size)
        return np.maximum(known_values(expressions_in(curve.distribution)[0], curve.size), 1)

    @cached_property
    def y(self) -> Floats:
        return self.seen.values / self.divisor(self.own_rows)

    @cached_property
    def errors(self) -> Floats | None:
        """Each row's standard deviation, if the data give it."""
        base = untruncated(self.seen.distribution)
        if isinstance(base, Member) and base.family is NORMAL:
            sigma = base.argument("sigma")
            return None if uncertain(sigma) or sigma.is_constant else known_values(sigma, len(self.seen))
        return None

    def y_is_log(self, wanted: bool | None) -> bool:
        """By default only where the scatter grows with the value, since a log axis would distort any other."""
        if wanted:
            require_log_axis(self.y, self.y_title)
        if wanted is not None:
            return bool(wanted)
        if not self._has_relative_scatter or (self.y <= 0).any():
            return False
        # Skewed measurements of one quantity span a wide range too, without calling for a log axis.
        return bool(self.y.max() > _LOG_RANGE * self.y.min()) if self.x else suits_log(self.y)

    @property
    def _has_relative_scatter(self) -> bool:
        written = untruncated(on_a_typical_row(self.seen.likelihood.distribution))
        if not isinstance(written, Member):
            return False
        if written.traits.location and written.traits.scale:
            return self.x in self.bound.model.columns_in(written.argument(written.traits.scale))
        return written.family.kind == "positive" or written.traits.counts_events

    def x_scale(self, values: Floats, title: str, is_log: bool | None) -> Scale:
        if is_log:
            require_log_axis(values, title)
        if self.course:
            return self.course.scale(values, is_log)
        # A random curve varies evenly along its own axis.
        is_along_column = any(isinstance(curve.along, ColumnLeaf) for curve in self.seen.likelihood.loads)
        return Scale.of(values, False if is_log is None and is_along_column else is_log)

    def curve_for(self, rows: Ints, x: Floats) -> Curve:
        """On a row that stands for the group, at each x."""
        cells = {name: x if name == self.x else own * len(x) for name, own in self._standing_for([rows]).items()}
        return curve_on(self.bound, self.seen.name, cells, knows_data=self.knows_data, parts=self.parts)

    def curve_on_each(self, groups: Sequence[Ints]) -> Curve:
        """With one row that stands for each group."""
        curve = curve_on(self.bound, self.seen.name, self._standing_for(groups), knows_data=self.knows_data)
        return curve if curve.size == len(groups) else curve.on_rows(np.zeros(len(groups), np.intp))

    def _standing_for(self, groups: Sequence[Ints]) -> dict[str, list[Any]]:
        cells: dict[str, list[Any]] = {}
        for name in predictors(self.bound.model, self.seen.likelihood):
            if name != self.x and name in level_columns(self.bound.model):
                cells[name] = list(self.seen.columns[name].labels()[self.seen.rows[[rows[0] for rows in groups]]])
                continue
            values = self.numbers(name)
            among = [slice(None) if self.holds_alike and name in self.held else rows for rows in groups]
            cells[name] = [np.quantile(values[rows], 0.5, method="lower") for rows in among]
        return cells


def curve_on_own_rows(bound: BoundModel, seen: Observations, rows: Ints) -> Curve:
    """With its random curves. `rows` count among those of the response."""
    columns, labels = seen.columns, level_columns(bound.model)
    cells = {
        name: (columns[name].labels() if name in labels else columns[name].numbers())[seen.rows[rows]]
        for name in predictors(bound.model, seen.likelihood)
    }
    return curve_on(bound, seen.name, cells)


def is_binary(seen: Observations) -> bool:
    return seen.distribution.family is BERNOULLI


def has_trials(seen: Observations) -> bool:
    distribution = seen.distribution
    return distribution.traits.has_trials and not uncertain(expressions_in(distribution)[0])
