"""The values that users give for columns: `dose=1,2,5`, a range, or a table."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from chalkfit.errors import DataError, OptionError, did_you_mean, listing
from chalkfit.language import Model
from chalkfit.tables import Table
from chalkfit.tables.spelling import header_key, label, quoted, read_number

# A level, or a number.
Cell = str | float
# Under the model's names.
Row = dict[str, Cell]
# Text such as "dose=1,2,5", several such texts, or the values of each column.
At = str | Sequence[str] | Mapping[str, Any]

MOST_ROWS = 20_000
_POINTS_IN_A_RANGE = 11
_RANGE = re.compile(r"(\S+)\s+to\s+(\S+)(?:\s+(by|times)\s+(\S+)|\s+(log))?")


def column_named(model: Model, text: str, option: str) -> str:
    """The model's name for a column, given that name or the header."""
    by_header = {header_key(column.header): name for name, column in model.columns.items()}
    if name := text.strip() if text.strip() in model.columns else by_header.get(header_key(text)):
        return name
    raise OptionError(
        f"{option}: the model has no column {quoted(text)}. It has {listing(model.columns)}."
        f"{did_you_mean(text, model.columns)}"
    )


def read_at(model: Model, at: At, levels: Mapping[str, Collection[str]]) -> dict[str, list[Cell]]:
    """`levels` holds the fitted levels of each column that is read as labels."""
    found: dict[str, list[Cell]] = {}
    for text, given in _pairs(at):
        name = column_named(model, str(text), "--at")
        if name in found:
            raise OptionError(f"--at gives {name} twice. List its values once, as in --at {name}=1,2,5.")
        if isinstance(given, str):
            parts: list[Any] = [given] if label(given) in levels.get(name, ()) else given.split(",")
        else:
            parts = np.asarray(given, dtype=object).ravel().tolist()
        if not parts or any(part is None or not label(part) for part in parts):
            raise OptionError(f"--at: a value of {name} is empty. Write them as in --at {name}=1,2,5.")
        found[name] = [cell for part in parts for cell in ([label(part)] if name in levels else _numbers(name, part))]
    return found


def read_rows(model: Model, table: Table, names: Iterable[str], levels: Collection[str]) -> list[Row]:
    """Those of the columns `names` that the table has, under the data's headers or the model's names."""
    require_few(len(table))
    found: dict[str, list[Cell]] = {}
    for name in names:
        if (header := header_in(model, table, name)) is not None:
            column = table.column(header)
            if column.missing.any():
                raise DataError(
                    f"{column.place(int(column.missing.argmax()))} is empty. Fill it in, or delete the row."
                )
            found[name] = (column.labels() if name in levels else column.numbers()).tolist()
    return [{name: cells[row] for name, cells in found.items()} for row in range(len(table))]


def header_in(model: Model, table: Table, name: str) -> str | None:
    return next((header for header in (model.columns[name].header, name) if table.has(header)), None)


def require_few(count: float) -> None:
    if count > MOST_ROWS:
        raise OptionError(f"That asks for {count:,.0f} rows, and the limit is {MOST_ROWS:,}. Ask for fewer at a time.")


def _pairs(at: At) -> list[tuple[str, Any]]:
    if isinstance(at, Mapping):
        return list(at.items())
    texts = [at] if isinstance(at, str) or not isinstance(at, Sequence) else at
    for text in texts:
        if not isinstance(text, str) or "=" not in text:
            raise OptionError(
                f"--at takes a column and its values, as in --at dose=1,2,5, not {quoted(str(text))}. "
                "A table goes after --rows."
            )
    return [(text.partition("=")[0], text.partition("=")[2]) for text in texts]


def _numbers(name: str, part: Any) -> list[Cell]:
    if not (match := _RANGE.fullmatch(label(part))):
        return [_number(name, part)]
    low, high = _number(name, match[1]), _number(name, match[2])
    if match[3] == "times" or match[5]:
        if not 0 < low < high:
            raise OptionError(f"--at {name}={match[0]}: write the lower end first, and above 0.")
        factor = (high / low) ** (1 / (_POINTS_IN_A_RANGE - 1)) if match[5] else _number(name, match[4])
        if not 1 < factor < math.inf:
            raise OptionError(f"--at {name}={match[0]}: the factor between values must be finite, and above 1.")
        logs = _steps(math.log(low), math.log(high), math.log(factor))
        return [float(f"{math.exp(value):.12g}") for value in logs]
    step = _number(name, match[4]) if match[3] else (high - low) / (_POINTS_IN_A_RANGE - 1)
    if not (low < high and 0 < step < math.inf):
        raise OptionError(f"--at {name}={match[0]}: write the lower end first, and a positive step.")
    # Rounding keeps 0.1 + 0.2 from showing as 0.30000000000000004.
    return [round(value, 12 - math.floor(math.log10(step))) for value in _steps(low, high, step)]


def _steps(low: float, high: float, step: float) -> list[float]:
    count = (high - low) / step + 1 + 1e-9
    require_few(count - 1e-6)
    return [low + n * step for n in range(int(count))]


def _number(name: str, part: Any) -> float:
    number = read_number(label(part))
    if not number or number.with_point is None or number.mark or not math.isfinite(number.with_point):
        raise OptionError(
            f"--at: {quoted(label(part))} is not a value of {name}. Write numbers with a decimal point, as in "
            f"{name}=0.5,1,2, or a range: '{name}=0 to 10', '{name}=0 to 10 by 2' or '{name}=1 to 100 log'."
        )
    return number.with_point
