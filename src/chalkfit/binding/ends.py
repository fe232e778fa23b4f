"""What the two ends in `first to last ~ ...` say of each row's value."""

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.binding.binder import Binder
from chalkfit.binding.leaves import known_values
from chalkfit.errors import ChalkfitError, DataError
from chalkfit.language import End, Likelihood
from chalkfit.tables.spelling import quoted

_LEAVE_OUT = "or leave the row out with --where"


def read_ends(binder: Binder, likelihood: Likelihood, rows: Ints) -> tuple[Floats, Floats]:
    """As they are written, and infinite where they are open. Raises DataError where they hold no value."""
    assert likelihood.ends
    first, last = likelihood.ends
    lows, highs = _read(binder, likelihood, first, rows, -np.inf), _read(binder, likelihood, last, rows, np.inf)

    def refuse(bad: Bools, problem: str) -> None:
        if bad.any():
            n = int(np.argmax(bad))
            message = f"{first.name} is {lows[n]:.12g} and {last.name} is {highs[n]:.12g}, {problem}"
            raise _error(binder, likelihood, binder.columns.model.columns_in(first.expr)[0], rows[bad], message)

    is_closed = np.isfinite(lows) & np.isfinite(highs)
    if not (is_closed & (lows < highs)).any():
        refuse(lows > highs, f"so the ends are the wrong way round. Write {last.name} to {first.name} ~ ...")
    refuse(lows > highs, f"so the ends are the wrong way round. Correct the cells, {_LEAVE_OUT}.")
    refuse(np.isinf(lows) & np.isinf(highs), f"which says nothing of the value. Correct the cells, {_LEAVE_OUT}.")
    if likelihood.distribution.is_discrete:
        name = likelihood.distribution.name
        refuse(np.ceil(lows) > highs, f"but a {name} is for whole counts, and none lies there. Correct the cells.")
    return lows, highs


def _read(binder: Binder, likelihood: Likelihood, end: End, rows: Ints, if_open: float) -> Floats:
    columns = binder.columns
    names = columns.model.columns_in(end.expr)
    for name in names:
        _require_plain(binder, likelihood, name)
    is_given = np.isin(rows, columns.complete(names))
    found = np.full(len(rows), if_open)
    if is_given.any():
        (bound,) = binder.bind([end.expr], rows[is_given])
        found[is_given] = known_values(bound, int(is_given.sum()))
    if (is_undefined := np.isnan(found)).any():
        problem = f"{end.name} is not a number here. Correct the cell, {_LEAVE_OUT}."
        raise _error(binder, likelihood, names[0], rows[is_undefined], problem)
    return found


def _require_plain(binder: Binder, likelihood: Likelihood, name: str) -> None:
    """The table's own advice on a word or a limit, which is to censor, does not suit an end."""
    column = binder.columns[name]
    values, marks = column.readable()
    for row in np.flatnonzero((marks != 0) | (~np.isfinite(values) & ~column.missing))[:1]:
        text = column.labels()[row]
        if marks[row]:
            problem = f"{quoted(text)} is a limit, and an end is a plain number. For an open end, leave the cell empty."
        elif any(map(str.isdigit, text)):  # A slip in a number, which the table explains best.
            return
        else:
            problem = (
                f"{quoted(text)} is not a finite number. If it stands for an open end, leave the cell empty; "
                f"for text in a file, --missing {quoted(text)} does that. Otherwise correct it."
            )
        raise _error(binder, likelihood, name, np.array([row]), problem)


def _error(binder: Binder, likelihood: Likelihood, name: str, rows: Ints, problem: str) -> ChalkfitError:
    """Names the cell of the first of these rows."""
    model = binder.columns.model
    message = f"{binder.columns[name].place(rows[0])}: {problem}"
    if len(rows) > 1:
        message += f" {len(rows) - 1:,} more rows have this fault."
    return model.source.error(likelihood.span, message, DataError)


def as_limits(lows: Floats, highs: Floats, is_discrete: bool) -> tuple[Floats, Ints, Floats]:
    """The values, sides and floors of `Observations`. A count may equal either end."""
    if is_discrete:
        lows, highs = np.ceil(lows), np.floor(highs)
    below = lows - 1 if is_discrete else lows
    sides = np.select([lows == highs, np.isinf(highs)], [0, 1], -1)
    return np.where(sides > 0, below, highs), sides, np.where(sides < 0, below, -np.inf)


def stretches(values: Floats, sides: Ints, floors: Floats) -> tuple[Floats, Floats]:
    """What each true value is above, and what it is at most. For a measurement both are its value."""
    return np.where(sides < 0, floors, values), np.where(sides > 0, np.inf, values)
