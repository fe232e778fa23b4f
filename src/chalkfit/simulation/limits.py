"""Censoring of simulated measurements: by the model's thresholds, and by the limits that the original rows had."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.binding.binder import Binder
from chalkfit.binding.leaves import known_values
from chalkfit.binding.reading import limits_of, rows_of
from chalkfit.expressions import Expr, Program, derivative, leaves, substitute
from chalkfit.language import Censoring, Model, StatedLimit
from chalkfit.simulation.responses import DRAWN, Response

Cells = dict[str, NDArray[Any]]


def evaluator(binder: Binder, rows: Ints, column: str) -> Callable[[Expr], Floats]:
    return lambda expr: known_values(binder.bind([expr], rows, limits_in=[column])[0], len(rows))


def censor(response: Response, rows: Ints, original: Binder, simulated: Binder, cells: Cells, may_mark: bool) -> None:
    """Changes `cells`, which `simulated` holds. Without `may_mark` they stay numbers, as a predictor needs."""
    model, name, likelihood = original.columns.model, response.column, response.likelihood
    new = evaluator(simulated, rows, name)
    values = cells[name][rows]
    direction = np.where(new(derivative(likelihood.response, model.columns[name].expr)) < 0, -1, 1)
    has_values = original.columns.table.has(model.columns[name].header)
    old, marks = original.columns[name].measurements() if has_values else (np.full(len(cells[name]), np.nan), None)
    old = old[rows]

    def write(where: Bools, texts: list[str] | NDArray[Any]) -> None:
        if where.any():
            cells[name] = cells[name].astype(object)
            cells[name][rows[where]] = texts

    stated = [rule for rule in likelihood.stated_limits if rule.column == name]
    for own in stated:
        _clear_flags(own, simulated, cells)
        limits = limits_of(simulated.columns, own)[rows]
        beyond = own.mark * (values - limits) >= 0
        if may_mark:
            write(beyond, [f"{'<=' if own.mark < 0 else '>='}{limit:.14g}" for limit in limits[beyond]])

    if marks is not None and marks[rows].any():
        labels = original.columns[name].labels()[rows]
        for side in (-1, 1):
            source = _source_of_limit(marks[rows] == side, old, side)
            includes_limit = np.array([not set(text).isdisjoint("=≤≥") for text in labels])[source]
            beyond = (source >= 0) & ((side * (values - old[source]) > 0) | (includes_limit & (values == old[source])))
            write(beyond, labels[source[beyond]])

    for rule in likelihood.censoring:
        sides = direction * (-1 if rule.side == "left" else 1)
        if rule.threshold and response.cell and may_mark:
            applies = new(rule.condition) != 0
            limits = new(substitute(response.cell, {DRAWN: rule.threshold}))
            equal = "=" * (likelihood.distribution.is_discrete and not rule.is_strict)
            pairs = zip(sides[applies], limits[applies], strict=True)
            write(applies, [f"{'<' if side < 0 else '>'}{equal}{limit:.14g}" for side, limit in pairs])
        elif not rule.threshold:
            was_flagged = new(rule.condition) != 0
            source = _source_of_limit(was_flagged & ~np.isnan(old), old, sides)
            beyond = (source >= 0) & (sides * (values - old[source]) >= 0)
            cells[name][rows[beyond]] = old[source[beyond]]
            _set_flags(rule, simulated, rows, cells, was_flagged, beyond, source)


def _clear_flags(rule: StatedLimit, simulated: Binder, cells: Cells) -> None:
    """A simulated cell says itself whether it is a limit, so no other column may go on saying that it is."""
    model = simulated.columns.model
    names = model.columns_in(rule.condition)
    if rule.column in names:
        return
    is_flagged = rows_of(simulated.columns, rule)
    for name, cell in measured_flags(model, rule).items():
        is_unstated = simulated.columns[name].missing.all()
        cells[name] = cells[name].astype(object)
        cells[name][is_flagged | is_unstated] = cell


def _source_of_limit(censored: Bools, values: Floats, sides: Ints | int) -> Ints:
    """For each row, the row whose limit holds for it, or -1.

    A limit that all censored rows share, and that no measurement passes, is the instrument's or the study's, and
    holds for every row. Otherwise a row that was measured has no known limit.
    """
    own = np.where(censored, np.arange(len(values)), -1)
    if not censored.any():
        return own
    first = int(np.argmax(censored))
    is_shared = (values[censored] == values[first]).all() and not (sides * (values - values[first]) > 0).any()
    return np.where(censored, own, first) if is_shared else own


def _set_flags(
    rule: Censoring, binder: Binder, rows: Ints, cells: Cells, was: Bools, is_now: Bools, source: Ints
) -> None:
    model = binder.columns.model
    names = model.columns_in(rule.condition)
    cleared = rows[was & ~is_now]
    measured = measured_flags(model, rule) if was.all() else {name: cells[name][rows[~was][0]] for name in names}
    for name in names:
        copied = cells[name][rows[source[is_now]]]
        if len(cleared):
            cells[name] = cells[name].astype(object)
            cells[name][cleared] = measured[name]
        cells[name][rows[is_now]] = copied


def measured_flags(model: Model, rule: Censoring | StatedLimit) -> dict[str, Any]:
    """Cells that mark a row as measured, for a rule such as `event == 0`."""
    names = model.columns_in(rule.condition)
    texts = leaves("matches", rule.condition)
    choices = [
        [leaf.value[1] for leaf in texts if leaf.value[0] == name] + ["measured"]
        if any(leaf.value[0] == name for leaf in texts)
        else [0.0, 1.0, 2.0]
        for name in names[:6]
    ]
    program = Program([rule.condition])
    for choice in product(*choices) if len(names) <= 6 else ():
        flags = dict(zip(names, choice, strict=True))
        if not program.run(lambda leaf: _flag_value(leaf, flags))[0]:  # noqa: B023
            return flags
    raise model.source.error(
        rule.span,
        "simulate cannot tell which cells mark a row as measured. Use a column of 0 and 1, as in event == 0.",
    )


def _flag_value(leaf: Expr, flags: dict[str, Any]) -> np.float64:
    return np.float64(flags[leaf.value] if leaf.op == "column" else flags[leaf.value[0]] == leaf.value[1])
