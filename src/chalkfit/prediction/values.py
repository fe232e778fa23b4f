"""The values that users give for columns: `dose=1,2,5`, a range, or a table."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from chalkfit.binding.roles import column_named, header_in
from chalkfit.errors import OptionError
from chalkfit.language import Model
from chalkfit.tables import Table
from chalkfit.tables.spelling import label, quoted, read_number

# A level, or a number.
Cell = str | float
# Under the model's names.
Row = dict[str, Cell]
# Text such as "dose=1,2,5", several such texts, or the values of each column.
At = str | Sequence[str] | Mapping[str, Any]

MOST_ROWS = 20_000  # Each row takes thousands of draws, so this bounds the time.
POINTS_IN_A_RANGE = 11  # Ten steps, so that round ends give round values.
TABLE_HINT = " A table goes after --rows."
_DIGITS = 12  # Rounding to these keeps 0.1 + 0.2 from showing as 0.30000000000000004.
# In steps: a range keeps an end that rounding has put just beyond it, and is not refused for that fraction of a row.
_SLACK_OF_AN_END = 1e-9
_SLACK_OF_A_COUNT = 1e-6
_RANGE = re.compile(
    r"(?P<low>\S+)\s+to\s+(?P<high>\S+)(?:\s+by\s+(?P<step>\S+)|\s+times\s+(?P<factor>\S+)|\s+(?P<log>log))?"
)


def split_at(at: At, hint: str = "") -> dict[str, Any]:
    """The values as they were given, under the names as they were typed. `hint` ends the error for text without a =."""
    if isinstance(at, Mapping):
        return {str(name): values for name, values in at.items()}
    found: dict[str, Any] = {}
    texts = [at] if isinstance(at, str) or not isinstance(at, Sequence) else at
    for text in texts:
        name, sign, values = (part.strip() for part in str(text).partition("="))
        if not (isinstance(text, str) and name and sign):
            raise OptionError(
                f"--at takes a column and its values, as in --at dose=1,2,5, not {quoted(str(text))}.{hint}"
            )
        if name in found:
            raise _given_twice(name)
        found[name] = values
    return found


def read_at(
    model: Model, at: At, levels: Mapping[str, Collection[str]], aliases: Mapping[str, str] | None = None
) -> dict[str, list[Cell]]:
    """`levels` holds the fitted levels of each column that is read as labels, and `aliases` columns' other names."""
    found: dict[str, list[Cell]] = {}
    for text, given in split_at(at, TABLE_HINT).items():
        name = column_named(model, text, "--at")
        name = (aliases or {}).get(name, name)
        if name in found:
            raise _given_twice(name)
        if isinstance(given, str):
            parts: list[Any] = [given] if label(given) in levels.get(name, ()) else given.split(",")
        else:
            parts = np.asarray(given, dtype=object).ravel().tolist()
        if not parts or any(part is None or not label(part) for part in parts):
            raise OptionError(f"--at: a value of {name} is empty. Write them as in --at {name}=1,2,5.")
        if name in levels:
            found[name] = [label(part) for part in parts]
        else:
            found[name] = [number for part in parts for number in _numbers(name, part)]
    return found


def read_rows(model: Model, table: Table, names: Iterable[str], levels: Collection[str]) -> list[Row]:
    """Those of the columns `names` that the table has, under the data's headers or the model's names."""
    require_few(len(table))
    found: dict[str, list[Cell]] = {}
    for name in names:
        if (header := header_in(model, table, name)) is not None:
            column = table.column(header)
            column.require_filled()
            found[name] = (column.labels() if name in levels else column.numbers()).tolist()
    return [{name: cells[row] for name, cells in found.items()} for row in range(len(table))]


def require_few(count: float) -> None:
    if count > MOST_ROWS:
        raise OptionError(f"That asks for {count:,.0f} rows, and the limit is {MOST_ROWS:,}. Ask for fewer at a time.")


def _given_twice(name: str) -> OptionError:
    return OptionError(f"--at gives {name} twice. List its values once, as in --at {name}=1,2,5.")


def _numbers(name: str, part: Any) -> list[Cell]:
    """One number, or those of a range."""
    if not (match := _RANGE.fullmatch(label(part))):
        return [_number(name, part)]
    low, high = _number(name, match["low"]), _number(name, match["high"])
    if match["factor"] or match["log"]:
        if not 0 < low < high:
            raise OptionError(f"--at {name}={match[0]}: write the lower end first, and above 0.")
        factor = (high / low) ** (1 / (POINTS_IN_A_RANGE - 1)) if match["log"] else _number(name, match["factor"])
        if not 1 < factor < math.inf:
            raise OptionError(f"--at {name}={match[0]}: the factor between values must be finite, and above 1.")
        logs = _steps(math.log(low), math.log(high), math.log(factor))
        return [float(f"{math.exp(value):.{_DIGITS}g}") for value in logs]
    step = _number(name, match["step"]) if match["step"] else (high - low) / (POINTS_IN_A_RANGE - 1)
    if not (low < high and 0 < step < math.inf):
        raise OptionError(f"--at {name}={match[0]}: write the lower end first, and a positive step.")
    decimals = _DIGITS - math.floor(math.log10(step))
    return [round(value, decimals) for value in _steps(low, high, step)]


def _steps(low: float, high: float, step: float) -> list[float]:
    count = (high - low) / step + 1 + _SLACK_OF_AN_END
    require_few(count - _SLACK_OF_A_COUNT)
    return [low + n * step for n in range(int(count))]


def _number(name: str, part: Any) -> float:
    number = read_number(label(part))
    if not number or number.with_point is None or number.mark or not math.isfinite(number.with_point):
        raise OptionError(
            f"--at: {quoted(label(part))} is not a value of {name}. Write numbers with a decimal point, as in "
            f"{name}=0.5,1,2, or a range: '{name}=0 to 10', '{name}=0 to 10 by 2' or '{name}=1 to 100 log'."
        )
    return number.with_point
