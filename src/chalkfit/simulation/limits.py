"""Censoring of simulated measurements: by the model's thresholds, and by the limits that the original rows had."""

from collections.abc import Callable, Sequence
from functools import partial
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
from chalkfit.language.leaves import ColumnLeaf, MatchesLeaf
from chalkfit.simulation.cells import Cells
from chalkfit.simulation.responses import DRAWN, Response

# Every combination of these is tried in the columns of a flag, which takes up to 3⁶ evaluations.
_FLAG_VALUES = (0.0, 1.0, 2.0)
_MOST_FLAG_COLUMNS = 6


def evaluator(binder: Binder, rows: Ints, column: str) -> Callable[[Expr], Floats]:
    """Gives the value on each row of an expression of the data. Cells of `column` may be limits."""
    return lambda expr: known_values(binder.bind([expr], rows, limits_in=[column])[0], len(rows))


def censor(response: Response, rows: Ints, original: Binder, simulated: Binder, cells: Cells, may_mark: bool) -> None:
    """Changes `cells`, which `simulated` holds. Without `may_mark` they stay numbers, as a predictor needs."""
    cut = _Censor(response, rows, original, simulated, cells)
    for stated in response.likelihood.stated_limits:
        if stated.column == response.column:
            _clear_flags(stated, simulated, cells)
            if may_mark:
                cut.at_stated_limit(stated)
    cut.at_original_marks()
    for rule in response.likelihood.censoring:
        if not rule.threshold:
            cut.at_original_flags(rule)
        elif response.cell and may_mark:
            cut.at_threshold(rule)


class _Censor:
    """One response's simulated cells, with a method for each way in which a model or a table gives a limit."""

    def __init__(self, response: Response, rows: Ints, original: Binder, simulated: Binder, cells: Cells) -> None:
        self.response, self.rows, self.cells = response, rows, cells
        self.original, self.simulated = original, simulated
        self.name = response.column
        self.evaluate = evaluator(simulated, rows, self.name)
        self.values = cells[self.name][rows]
        column = original.columns.model.columns[self.name]
        # A response such as 1 / y falls as its cell rises, which swaps the sides.
        slopes = self.evaluate(derivative(response.likelihood.response, column.expr))
        self.directions = np.where(slopes < 0, -1, 1)
        if original.columns.table.has(column.header):
            values, marks = original.columns[self.name].measurements()
            self.old_values, self.old_marks = values[rows], marks[rows]
        else:
            self.old_values, self.old_marks = np.full(len(rows), np.nan), np.zeros(len(rows), np.int8)

    def at_stated_limit(self, rule: StatedLimit) -> None:
        limits = limits_of(self.simulated.columns, rule)[self.rows]
        beyond = rule.mark * (self.values - limits) >= 0
        sign = "<=" if rule.mark < 0 else ">="
        self._write(beyond, [f"{sign}{limit:.14g}" for limit in limits[beyond]])

    def at_original_marks(self) -> None:
        """Where the table had cells such as <0.05."""
        if not self.old_marks.any():
            return
        labels = self.original.columns[self.name].labels()[self.rows]
        includes_limit = np.array([not set(text).isdisjoint("=≤≥") for text in labels])
        for side in (-1, 1):
            source = _source_of_limit(self.old_marks == side, self.old_values, side)
            limits = self.old_values[source]
            is_past = side * (self.values - limits) > 0
            is_on = includes_limit[source] & (self.values == limits)
            beyond = (source >= 0) & (is_past | is_on)
            self._write(beyond, labels[source[beyond]])

    def at_threshold(self, rule: Censoring) -> None:
        """For a rule such as `censored right if t >= 30`."""
        assert rule.threshold and self.response.cell
        applies = self.evaluate(rule.condition) != 0
        limits = self.evaluate(substitute(self.response.cell, {DRAWN: rule.threshold}))
        includes_limit = self.response.likelihood.distribution.is_discrete and not rule.is_strict
        below, above = ("<=", ">=") if includes_limit else ("<", ">")
        pairs = zip(self._sides(rule)[applies], limits[applies], strict=True)
        self._write(applies, [f"{below if side < 0 else above}{limit:.14g}" for side, limit in pairs])

    def at_original_flags(self, rule: Censoring) -> None:
        """For a rule such as `censored right if event == 0`, where a flagged row's value is its limit."""
        sides = self._sides(rule)
        was_flagged = self.evaluate(rule.condition) != 0
        source = _source_of_limit(was_flagged & ~np.isnan(self.old_values), self.old_values, sides)
        limits = self.old_values[source]
        beyond = (source >= 0) & (sides * (self.values - limits) >= 0)
        self.cells[self.name][self.rows[beyond]] = limits[beyond]
        _set_flags(rule, self.simulated, self.rows, self.cells, was_flagged, beyond, source)

    def _sides(self, rule: Censoring) -> Ints:
        return self.directions * (-1 if rule.side == "left" else 1)

    def _write(self, where: Bools, texts: list[str] | NDArray[Any]) -> None:
        if where.any():
            self.cells[self.name] = self.cells[self.name].astype(object)
            self.cells[self.name][self.rows[where]] = texts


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
    """Clears the flag where a row `was` censored and is not, and copies it from `source` where it `is_now`."""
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
    if len(names) <= _MOST_FLAG_COLUMNS:
        program = Program([rule.condition])
        for choice in product(*(_cells_to_try(name, rule.condition) for name in names)):
            flags = dict(zip(names, choice, strict=True))
            is_flagged = program.run(partial(_flag_value, flags=flags))[0]
            if not is_flagged:
                return flags
    raise model.source.error(
        rule.span,
        "simulate cannot tell which cells mark a row as measured. Use a column of 0 and 1, as in event == 0.",
    )


def _cells_to_try(name: str, condition: Expr) -> Sequence[str | float]:
    """The texts with which the condition compares this column, and one other; or else small whole numbers."""
    texts = [leaf.text for leaf in leaves(MatchesLeaf, condition) if leaf.column == name]
    return [*texts, "measured"] if texts else _FLAG_VALUES


def _flag_value(leaf: Expr, flags: dict[str, Any]) -> np.float64:
    if isinstance(leaf, MatchesLeaf):
        return np.float64(flags[leaf.column] == leaf.text)
    assert isinstance(leaf, ColumnLeaf)
    return np.float64(flags[leaf.name])
