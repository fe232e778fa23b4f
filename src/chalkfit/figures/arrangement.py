"""How to show one response: what goes along x, what makes a group, and on which scales."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding import BoundModel
from chalkfit.binding.columns import Columns
from chalkfit.binding.hidden import main_responses
from chalkfit.binding.leaves import known_values, uncertain
from chalkfit.binding.observations import Observations
from chalkfit.binding.roles import find_column, level_columns, predictors
from chalkfit.distributions import BERNOULLI, NORMAL
from chalkfit.distributions.distribution import Member, expressions_in, untruncated
from chalkfit.errors import OptionError, did_you_mean, listing
from chalkfit.expressions import leaves
from chalkfit.figures.canvas import with_unit
from chalkfit.figures.scales import Scale, require_log_axis, suits_log
from chalkfit.figures.trajectories import Course, course_of
from chalkfit.language.leaves import ColumnLeaf
from chalkfit.prediction.curves import Curve, curve_on, observations_of
from chalkfit.prediction.random_curves import averaged_over_curves, columns_along, columns_of_formula
from chalkfit.prediction.scattered import on_a_typical_row
from chalkfit.prediction.true_values import along_true_values
from chalkfit.tables.spelling import read_number

MOST_COLOURS = 4  # groups that can be told apart on one pair of axes
_MOST_SETTINGS = 8  # values of a second predictor that still count as groups
_FEWEST_ROWS_A_SETTING = 3  # on average; fewer would show no curve
_FEWEST_FOR_AN_ECDF = 8  # rows in the median group; fewer are clearer as points
_FEWEST_FOR_A_CURVE = 3  # distinct values of x; two are a switch
_LOG_RANGE = 30  # The largest y over the least, past which the small ones are lost on a linear axis.


class View(Enum):
    CURVE = auto()  # along x
    ECDF = auto()  # with no x
    LEVELS = auto()  # with no x, and few rows in a group or many groups
    EXPECTED = auto()  # measured against fitted values, for several predictors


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
    # What `errors` gives in place of those of the data.
    other_errors: Floats | None = None
    knows_data: bool = True  # whether random curves follow the fitted rows, or only their priors
    averaged: tuple[str, ...] = ()  # random curves that run along something else, and so count as scatter
    course: Course | None = None  # if x is the time of its states, so that each group is a trajectory

    def numbers(self, name: str) -> Floats:
        return self.seen.columns.numbers(name, self.seen.rows)

    def title(self, name: str) -> str:
        column = self.bound.model.columns[name]
        return with_unit(self.seen.columns[name].header, column.unit)

    @cached_property
    def levels(self) -> list[tuple[str, ...]]:
        """Each group's cells, without their headers."""
        firsts = self.seen.rows[[rows[0] for rows in self.groups.values()]]
        return self.seen.columns.keys(self.grouping, firsts)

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
        return self.view is not View.ECDF and _has_trials(self.seen)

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
        if self.other_errors is not None:
            return self.other_errors
        base = untruncated(self.seen.distribution)
        if isinstance(base, Member) and base.family is NORMAL:
            sigma = base.argument("sigma")
            return None if uncertain(sigma) or sigma.is_constant else known_values(sigma, len(self.seen))
        return None

    def y_is_log(self, wanted: bool | None) -> bool:
        """By default only where the scatter grows with the value, since a log axis would distort any other."""
        if wanted and (self.y <= 0).any():
            raise OptionError(
                f"{self.y_title} has values of zero or less, which a log axis cannot show. Use log_y=False."
            )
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

    def curve_for(self, rows: Ints, x: Floats | None = None) -> Curve:
        """On a row that stands for the group, at each x."""
        columns = self.seen.columns
        size = 1 if x is None else len(x)
        cells: dict[str, Any] = {}
        for name in predictors(self.bound.model, self.seen.likelihood):
            if name == self.x:
                cells[name] = x
            elif name in level_columns(self.bound.model):
                cells[name] = [columns[name].labels()[self.seen.rows[rows[0]]]] * size
            else:
                cells[name] = np.full(size, np.quantile(self.numbers(name)[rows], 0.5, method="lower"))
        return curve_on(self.bound, self.seen.name, cells, knows_data=self.knows_data)


def curve_on_own_rows(bound: BoundModel, seen: Observations, rows: Ints) -> Curve:
    """With its random curves. `rows` count among those of the response."""
    columns, labels = seen.columns, level_columns(bound.model)
    cells = {
        name: (columns[name].labels() if name in labels else columns[name].numbers())[seen.rows[rows]]
        for name in predictors(bound.model, seen.likelihood)
    }
    return curve_on(bound, seen.name, cells)


def arrange(fitted: BoundModel, response: str | None = None, x: str | None = None) -> Arrangement:
    """By default for the first response, along its states' time or the predictor with the most distinct values."""
    whole = observations_of(fitted, main_responses(fitted.model)[0] if response is None else response)
    along = along_true_values(fitted, whole.name)
    bound = along.bound
    seen = observations_of(bound, whole.name)
    averaged: tuple[str, ...] = ()
    if of_curves := columns_along(bound, seen):
        if _goes_along_curves(bound, seen, of_curves, x):
            x = x or of_curves[0]
        else:
            averaged = tuple(curve.name for curve in seen.likelihood.loads)
            bound, seen = averaged_over_curves(bound, seen)
    used = predictors(bound.model, seen.likelihood)
    labels = level_columns(bound.model)
    course = course_of(bound.model, expressions_in(on_a_typical_row(seen.likelihood.distribution)))
    if course and not any(course.time in parameter.index for parameter in bound.model.parameters.values()):
        labels.discard(course.time)  # A quantity may be reported at each time, as share[t] is.
    numeric = {name: seen.columns.numbers(name, seen.rows) for name in used if name not in labels}
    distinct = {name: len(np.unique(values)) for name, values in numeric.items()}
    moving = _moving_the_centre(seen)

    grouping = [name for name in used if name in labels]
    groups = groups_of(seen, grouping)
    candidates = [name for name in _varying(numeric, groups) if name in moving]
    is_chosen = x is not None
    x = x and along.aliases.get(x, x)
    x = _default_x(candidates, distinct, course) if x is None else _named_x(bound, seen, numeric, x)

    if course and x == course.time:
        grouping += [name for name in _varying(numeric, groups) if name in course.conditions]
        groups = groups_of(seen, grouping)
        candidates = [name for name in candidates if name in _varying(numeric, groups)]
    else:
        course = None
    most_settings = min(_MOST_SETTINGS, len(seen) / _FEWEST_ROWS_A_SETTING)
    if settings := [name for name in candidates if name != x and distinct[name] <= most_settings]:
        grouping += settings
        groups = groups_of(seen, grouping)
    held = [name for name in _varying(numeric, groups) if name != x]

    if x is None:
        view = _view_without_x(seen, groups)
    elif not is_chosen and any(name in moving for name in held):
        view = View.EXPECTED
    else:
        view = View.CURVE
    return Arrangement(
        bound,
        seen,
        view,
        x,
        groups,
        tuple(grouping),
        tuple(held),
        along.positions,
        along.measured,
        rows_without_x=len(whole) - len(seen),
        averaged=averaged,
        course=course,
    )


def _default_x(candidates: list[str], distinct: Mapping[str, int], course: Course | None) -> str | None:
    """One or two times make no time course: an assay that is read at its end is shown along its dose."""
    if course and distinct.get(course.time, 0) >= _FEWEST_FOR_A_CURVE:
        return course.time
    return max(candidates, key=distinct.__getitem__, default=None)


def can_be_arranged(bound: BoundModel, response: str) -> bool:
    """Not if it depends on a hidden value that a new row cannot be given."""
    try:
        along_true_values(bound, response)
    except OptionError:
        return False
    return True


def _goes_along_curves(bound: BoundModel, seen: Observations, along: list[str], x: str | None) -> bool:
    """By default it does unless the formula has an x of its own, as a dose is beside a drift in time."""
    if x is not None:
        return find_column(bound.model, x) in along
    numbers = [name for name in columns_of_formula(bound, seen) if name not in level_columns(bound.model)]
    own = [name for name in numbers if len(np.unique(seen.columns.numbers(name, seen.rows))) >= _FEWEST_FOR_A_CURVE]
    return len(along) == 1 and along[0] not in level_columns(bound.model) and (along[0] in own or not own)


def _moving_the_centre(seen: Observations) -> set[str]:
    """The columns that could be x. One of errors or of trials only shapes the scatter."""
    base = untruncated(on_a_typical_row(seen.likelihood.distribution))
    if isinstance(base, Member) and base.traits.location:
        centre = [base.argument(base.traits.location)]
    elif _has_trials(seen):
        centre = expressions_in(base)[1:]
    else:
        centre = [base.mean() or expressions_in(base)[0]]
    return {leaf.name for leaf in leaves(ColumnLeaf, *centre)}


def _varying(numeric: Mapping[str, Floats], groups: Mapping[str, Ints]) -> list[str]:
    """The columns that vary within some group."""
    return [name for name, values in numeric.items() if any(np.ptp(values[rows]) > 0 for rows in groups.values())]


def _named_x(bound: BoundModel, seen: Observations, numeric: Mapping[str, Floats], given: str) -> str:
    """The model's name for the column, which may have been given by its header."""
    by_header = {bound.model.columns[name].header: name for name in numeric}
    x = by_header.get(given, given)
    if x not in numeric:
        known = f"Choose {listing(numeric, last='or')}." if numeric else "Leave x out."
        raise OptionError(f"{seen.name} does not depend on a number '{x}'. {known}{did_you_mean(x, numeric)}")
    return x


def _view_without_x(seen: Observations, groups: Mapping[str, Ints]) -> View:
    is_sparse = np.median([len(rows) for rows in groups.values()]) < _FEWEST_FOR_AN_ECDF
    if is_sparse or len(groups) > MOST_COLOURS or is_binary(seen):
        return View.LEVELS
    return View.ECDF


def is_binary(seen: Observations) -> bool:
    return seen.distribution.family is BERNOULLI


def _has_trials(seen: Observations) -> bool:
    distribution = seen.distribution
    return distribution.traits.has_trials and not uncertain(expressions_in(distribution)[0])


def groups_of(seen: Observations, names: Sequence[str]) -> dict[str, Ints]:
    return groups_among(seen.columns, seen.rows, names)


def groups_among(columns: Columns, among: Ints, names: Sequence[str]) -> dict[str, Ints]:
    """In the order of the file. Their rows count among those given."""
    if not names:
        return {"": np.arange(len(among))}
    codes: dict[tuple[str, ...], int] = {}
    found = np.array([codes.setdefault(key, len(codes)) for key in columns.keys(tuple(names), among)])
    parts = np.split(np.argsort(found, kind="stable"), np.cumsum(np.bincount(found))[:-1])
    titles = [
        level_titles(columns[name].header, own) for name, own in zip(names, zip(*codes, strict=True), strict=True)
    ]
    groups: dict[str, Ints] = {}
    for rows, *words in zip(parts, *titles, strict=True):
        title = ", ".join(words)
        if title in groups:
            title += f" ({len(groups) + 1})"
        groups[title] = rows
    return groups


def spread_over(names: Sequence[str], most: int) -> list[str]:
    """All of them, or so many from the first to the last."""
    if len(names) <= most:
        return list(names)
    return [names[n] for n in np.unique(np.linspace(0, len(names) - 1, most).round().astype(int))]


def level_titles(header: str, levels: Sequence[str]) -> list[str]:
    """Levels such as 3, B or True say little without their column's header."""
    words = (level for level in levels if len(level) > 2 and level.lower() not in ("true", "false"))
    are_telling = any(character.isalpha() for word in words if not read_number(word) for character in word)
    return [level if are_telling else f"{header} {level}" for level in levels]
