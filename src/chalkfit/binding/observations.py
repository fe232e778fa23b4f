"""One likelihood on its rows, with the data checked against it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.binding.binder import Binder
from chalkfit.binding.columns import Columns
from chalkfit.binding.ends import as_limits, read_ends, stretches
from chalkfit.binding.leaves import known_values, take, uncertain
from chalkfit.binding.series import Series, arguments_of, bind_series, require_valid_series
from chalkfit.binding.units import Units
from chalkfit.distributions.distribution import (
    Distribution,
    Member,
    Truncated,
    expressions_in,
    untruncated,
    within_domain,
)
from chalkfit.errors import DataError, counted
from chalkfit.expressions import Expr, derivative, leaves
from chalkfit.language import Likelihood, Model
from chalkfit.language.leaves import ColumnLeaf


@dataclass(frozen=True)
class Observations:
    likelihood: Likelihood
    columns: Columns  # the table that it was read from
    rows: Ints  # of that table
    units: Units  # which of the rows are independent
    distribution: Distribution  # bound to the rows, and without any random curve
    # -1 where the true value is at most `values`, 1 where it is above, 0 where it was measured.
    sides: Ints
    values: Floats
    # Where the side is -1, what the true value is known to be above. Minus infinity if nothing, and on other rows.
    floors: Floats
    series: Series | None = None  # the random curves that are added to the distribution's centre

    @property
    def name(self) -> str:
        return self.likelihood.name

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def arguments(self) -> list[Expr]:
        """All through which the parameters act on it."""
        return arguments_of(self.distribution, self.series)

    @property
    def is_between(self) -> Bools:
        """Where the true value has a limit on both sides."""
        return np.isfinite(self.floors)

    @property
    def lows(self) -> Floats:
        """What each true value is above or, if it was measured, equal to."""
        return stretches(self.values, self.sides, self.floors)[0]

    @property
    def highs(self) -> Floats:
        """What each true value is at most."""
        return stretches(self.values, self.sides, self.floors)[1]

    def on_rows(self, kept: Ints) -> "Observations":
        """Some of its own rows, which must not lie in a series."""
        assert not self.series
        exprs = expressions_in(self.distribution)
        taken = dict(zip(exprs, take(exprs, kept), strict=True))
        return replace(
            self,
            rows=self.rows[kept],
            units=self.units.among(kept),
            distribution=self.distribution.map(taken.__getitem__),
            sides=self.sides[kept],
            values=self.values[kept],
            floors=self.floors[kept],
        )

    def reading(self, position: int) -> str:
        """A row's value, limit or interval, as messages give it."""
        value, side = self.values[position], self.sides[position]
        step = 1 if self.distribution.is_discrete else 0
        if self.is_between[position]:
            return f"between {self.floors[position] + step:.12g} and {value:.12g}"
        if self.likelihood.ends and side:
            return f"at most {value:.12g}" if side < 0 else f"at least {value + step:.12g}"
        return f"{value:.12g}"

    def place(self, position: int, name: str | None = None) -> str:
        """The cell of one of the rows, in the column `name` or else in the response's."""
        name = name or self.columns.model.columns_in(self.likelihood.response)[0]
        return self.columns[name].place(self.rows[position])

    def gaps(self) -> dict[str, str]:
        """A sentence on each column whose blanks cost rows that do have a measurement."""
        columns, model = self.columns, self.columns.model
        measured = measured_rows(columns, self.likelihood)
        sentences = {}
        for name in required_columns(model, self.likelihood):
            if count := int(columns[name].missing[measured].sum()):
                rows = counted(count, "measured row")
                sentences[name] = f'The column "{columns[name].header}" is blank or NA in {rows}, left out for that.'
                # On a plate, the standards come in one block and the samples have no concentration.
                filled = measured[~columns[name].missing[measured]]
                is_spaced_out = len(filled) < 2 or np.median(np.diff(filled)) > 1
                if 2 * count > len(measured) and is_spaced_out:
                    sentences[name] += " If a label stands only on the first row of its block, fill it down."
        return sentences


def measured_rows(columns: Columns, likelihood: Likelihood) -> Ints:
    """Those that have the response, or one of its ends."""
    model = columns.model
    if not likelihood.ends:
        return columns.complete(model.columns_in(likelihood.response))
    return np.union1d(*(columns.complete(model.columns_in(end.expr)) for end in likelihood.ends))


def required_columns(model: Model, likelihood: Likelihood) -> list[str]:
    """Those in which a blank costs the row. An end may be blank."""
    return model.columns_in(*(expressions_in(likelihood.distribution) if likelihood.ends else likelihood.expressions))


def usable_rows(columns: Columns, likelihood: Likelihood) -> Ints:
    rows = columns.complete(required_columns(columns.model, likelihood))
    if likelihood.ends:
        rows = np.intersect1d(rows, measured_rows(columns, likelihood), assume_unique=True)
    if not len(rows):
        names = columns.model.columns_in(*likelihood.expressions)
        headers = " and ".join(f'"{columns[name].header}"' for name in names)
        message = f"no row of {columns.table.source} has a value for {headers}. Check the file and the selection."
        raise columns.model.source.error(likelihood.span, message, DataError)
    return rows


def observe(binder: Binder, likelihood: Likelihood, rows: Ints) -> Observations:
    distribution = binder.bind_distribution(likelihood.distribution, rows)
    if likelihood.ends:
        values, sides, floors = as_limits(*read_ends(binder, likelihood, rows), distribution.is_discrete)
    else:
        values, sides = _censored(binder, likelihood, rows)
        floors = np.full(len(rows), -np.inf)

    series = bind_series(binder, likelihood, rows)
    units = series.units if series else Units.each_row(len(rows))
    observations = Observations(likelihood, binder.columns, rows, units, distribution, sides, values, floors, series)
    if series:
        require_valid_series(binder, likelihood, rows, series)
        problem = (
            f"this is a limit, and a likelihood with the random curve {series.curves[0].name} cannot be censored. "
            "Replace that curve by a formula, or by a parameter for each level of a column such as day."
        )
        _refuse(observations, likelihood.response, sides != 0, lambda n: problem)
    _check_arguments(observations)
    _check_response(observations)
    return observations


def _censored(binder: Binder, likelihood: Likelihood, rows: Ints) -> tuple[Floats, Ints]:
    """Each row's value or limit, and its side."""
    own = leaves(ColumnLeaf, likelihood.response)

    def numbers(expr: Expr) -> Floats:
        return known_values(binder.bind([expr], rows, limits_in=[leaf.name for leaf in own])[0], len(rows))

    values = cells = numbers(likelihood.response)
    sides = np.zeros(len(rows), np.intp)
    is_strict = np.zeros(len(rows), bool)  # whether the limit itself is excluded
    for rule in likelihood.censoring:
        applies = (numbers(rule.condition) != 0) & (sides == 0)
        sides[applies] = -1 if rule.side == "left" else 1
        if rule.threshold and rule.is_past:
            # In "y >= 100 or lost", a row that was lost below 100 keeps its own cell as its limit.
            is_past = applies & (numbers(rule.is_past) != 0)
            values = np.where(is_past, numbers(rule.threshold), values)
            is_strict[is_past] = rule.is_strict
    for leaf in own:
        column = binder.columns[leaf.name]
        marks = column.measurements()[1][rows]
        if (is_typed := marks != 0).any():
            # A response that falls as its column rises turns the side round.
            direction = np.where(numbers(derivative(likelihood.response, leaf)) < 0, -1, 1)
            sides[is_typed] = (marks * direction)[is_typed]
            values = np.where(is_typed, cells, values)
            is_strict[is_typed] = [set(cell).isdisjoint("=≤≥") for cell in column.labels()[rows][is_typed]]
    if likelihood.distribution.is_discrete:
        # "Below 3" is "at most 2", and "at least 3" is "above 2".
        steps_down = (sides < 0) == is_strict
        whole_limits = np.where(steps_down, np.ceil(values) - 1, np.floor(values))
        values = np.where(sides == 0, values, whole_limits)
    return values, sides


def _refuse(seen: Observations, expr: Expr, bad: Bools, problem: Callable[[int], str]) -> None:
    """Raises on the first bad row, naming its cell in the first column of `expr`."""
    if not bad.any():
        return
    model, first = seen.columns.model, int(np.argmax(bad))
    message = f"{seen.place(first, next(iter(model.columns_in(expr)), None))}: {problem(first)}"
    if bad.sum() > 1:
        message += f" {bad.sum() - 1:,} more rows have this fault."
    raise model.source.error(seen.likelihood.span, message, DataError)


def _check_arguments(seen: Observations) -> None:
    open_nodes = uncertain(*expressions_in(seen.distribution))
    pairs = zip(seen.distribution.arguments(), seen.likelihood.distribution.arguments(), strict=True)
    for (family, argument, bound), (_, _, written) in pairs:
        if bound not in open_nodes:
            values = known_values(bound, len(seen))
            bad = (known_values(within_domain(argument, bound), len(seen)) == 0) | ~np.isfinite(values)
            if argument.domain.whole:
                bad |= values != np.round(values)
            rule = f"{family}'s {argument.name} must be {argument.domain.description}"
            remedy = "Correct the cell, or leave the row out with --where."
            _refuse(seen, written, bad, lambda n: f"{rule}, but here it is {values[n]:g}. {remedy}")  # noqa: B023


def _check_response(seen: Observations) -> None:
    distribution, values, sides, name = seen.distribution, seen.values, seen.sides, seen.name

    def refuse(bad: Bools, problem: str) -> None:
        _refuse(seen, seen.likelihood.response, bad, lambda n: f"{name} is {seen.reading(n)}, {problem}")

    def ends(of: Distribution) -> list[Floats]:
        return [
            np.full(len(seen), default) if uncertain(end) else known_values(end, len(seen))
            for end, default in zip(of.support(), (-np.inf, np.inf), strict=True)
        ]

    def is_outside(lower: Floats, upper: Floats) -> Bools:
        # A limit on the very end leaves no room, except that a count may be at most its least value.
        is_below = (seen.highs < lower) | ((values == lower) & (sides < 0) & (not distribution.is_discrete))
        return is_below | (seen.lows > upper) | ((seen.lows == upper) & (sides != 0))

    refuse(~np.isfinite(values), "which cannot be fitted. Correct the cell, or leave the row out with --where.")
    if distribution.is_discrete:
        refuse(
            values != np.round(values), f"but a {distribution.name} is for whole counts. Choose a continuous family."
        )

    base = untruncated(distribution)
    lower, upper = ends(base)
    impossible = is_outside(lower, upper)
    if isinstance(base, Member) and not base.is_discrete and not base.has_density_at_ends:
        impossible |= ((values == lower) | (values == upper)) & (sides == 0)
    if seen.likelihood.ends:
        remedy = "Correct the cells, or choose another family."
    else:
        remedy = (
            "Correct the cell, choose another family or, "
            f"if the value stands for a detection limit, add: censored left if {name} <= LIMIT."
        )
    refuse(impossible, f"which this {distribution.name} cannot give. {remedy}")
    if isinstance(distribution, Truncated):
        refuse(
            is_outside(*ends(distribution)),
            "outside the bounds after 'where', which say that no such value can be recorded. "
            "To leave rows out, use the option --where.",
        )
