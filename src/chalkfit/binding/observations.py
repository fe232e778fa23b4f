"""One likelihood on its rows, with the data checked against it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.binding.binder import Binder
from chalkfit.binding.columns import Columns
from chalkfit.binding.leaves import known_values, uncertain
from chalkfit.distributions.distribution import (
    Distribution,
    Member,
    Truncated,
    expressions_in,
    untruncated,
    within_domain,
)
from chalkfit.errors import DataError
from chalkfit.expressions import Expr, derivative, leaves
from chalkfit.language import Likelihood


@dataclass(frozen=True)
class Observations:
    likelihood: Likelihood
    rows: Ints  # of the table
    distribution: Distribution  # bound to the rows
    # -1 where the true value is at most `values`, 1 where it is above, 0 where it was measured.
    sides: Ints
    values: Floats

    @property
    def name(self) -> str:
        return self.likelihood.name

    def __len__(self) -> int:
        return len(self.rows)


def usable_rows(columns: Columns, likelihood: Likelihood) -> Ints:
    names = columns.model.columns_in(*likelihood.expressions)
    rows = columns.complete(names)
    if not len(rows):
        headers = " and ".join(f'"{columns[name].header}"' for name in names)
        message = f"no row of {columns.table.source} has a value for {headers}. Check the file and the selection."
        raise columns.model.source.error(likelihood.span, message, DataError)
    return rows


def observe(binder: Binder, likelihood: Likelihood, rows: Ints) -> Observations:
    own = [leaf.value for leaf in leaves("column", likelihood.response)]

    def numbers(expr: Expr) -> Floats:
        return known_values(binder.bind([expr], rows, limits_in=own)[0], len(rows))

    distribution = binder.bind_distribution(likelihood.distribution, rows)
    cells = numbers(likelihood.response)
    values, sides, is_strict = cells, np.zeros(len(rows), np.intp), np.zeros(len(rows), bool)
    for rule in likelihood.censoring:
        applies = (numbers(rule.condition) != 0) & (sides == 0)
        sides[applies] = -1 if rule.side == "left" else 1
        if rule.threshold and rule.is_past:
            # In "y >= 100 or lost", a row that was lost below 100 keeps its own cell as its limit.
            is_past = applies & (numbers(rule.is_past) != 0)
            values, is_strict[is_past] = np.where(is_past, numbers(rule.threshold), values), rule.is_strict
    for leaf in leaves("column", likelihood.response):
        column = binder.columns[leaf.value]
        marks = column.measurements()[1][rows]
        if (marked := marks != 0).any():
            direction = np.where(numbers(derivative(likelihood.response, leaf)) < 0, -1, 1)
            sides[marked], values = (marks * direction)[marked], np.where(marked, cells, values)
            is_strict[marked] = [set(cell).isdisjoint("=≤≥") for cell in column.labels()[rows][marked]]
    if distribution.is_discrete:
        # "Below 3" is "at most 2", and "at least 3" is "above 2".
        values = np.where(sides == 0, values, np.where((sides < 0) == is_strict, np.ceil(values) - 1, np.floor(values)))

    observations = Observations(likelihood, rows, distribution, sides, values)
    _check_arguments(binder.columns, observations)
    _check_response(binder.columns, observations)
    return observations


def _refuse(columns: Columns, seen: Observations, expr: Expr, bad: Bools, problem: Callable[[int], str]) -> None:
    """Raises on the first bad row, naming its cell in the first column of `expr`."""
    if bad.any():
        first = int(np.argmax(bad))
        name = (columns.model.columns_in(expr) or columns.model.columns_in(seen.likelihood.response))[0]
        others = f" {bad.sum() - 1:,} more rows have this fault." if bad.sum() > 1 else ""
        message = f"{columns[name].place(seen.rows[first])}: {problem(first)}{others}"
        raise columns.model.source.error(seen.likelihood.span, message, DataError)


def _check_arguments(columns: Columns, seen: Observations) -> None:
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
            _refuse(columns, seen, written, bad, lambda n: f"{rule}, but here it is {values[n]:g}. {remedy}")  # noqa: B023


def _check_response(columns: Columns, seen: Observations) -> None:
    distribution, values, sides, name = seen.distribution, seen.values, seen.sides, seen.name

    def refuse(bad: Bools, problem: str) -> None:
        _refuse(columns, seen, seen.likelihood.response, bad, lambda n: f"{name} is {values[n]:.12g}, {problem}")

    def ends(of: Distribution) -> list[Floats]:
        return [
            np.full(len(seen), default) if uncertain(end) else known_values(end, len(seen))
            for end, default in zip(of.support(), (-np.inf, np.inf), strict=True)
        ]

    refuse(~np.isfinite(values), "which cannot be fitted. Correct the cell, or leave the row out with --where.")
    if distribution.is_discrete:
        refuse(
            values != np.round(values), f"but a {distribution.name} is for whole counts. Choose a continuous family."
        )

    base = untruncated(distribution)
    lower, upper = ends(base)
    impossible = (
        ((values < lower) & (sides <= 0)) | ((values > upper) & (sides >= 0)) | ((values == upper) & (sides > 0))
    )
    if not base.is_discrete:
        impossible |= (values == lower) & (sides < 0)
        if isinstance(base, Member) and not base.has_density_at_ends:
            impossible |= ((values == lower) | (values == upper)) & (sides == 0)
    refuse(
        impossible,
        f"which this {distribution.name} cannot give. Correct the cell, choose another family or, "
        f"if the value stands for a detection limit, add: censored left if {name} <= LIMIT.",
    )
    if isinstance(distribution, Truncated):
        lower, upper = ends(distribution)
        refuse(
            ((values < lower) & (sides <= 0)) | ((values > upper) & (sides >= 0)),
            "outside the bounds after 'where', which say that no such value can be recorded. "
            "To leave rows out, use the option --where.",
        )
