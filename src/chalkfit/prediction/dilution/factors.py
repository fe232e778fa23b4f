"""A column of dilutions, as factors: 10, 10x, 1:10, 1/10, 1 in 10 and 0.1 are all tenfold.

A dilution that is read the wrong way round is wrong by its square. So what could mean two things is refused.
"""

import math
import re
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.errors import DataError, OptionError
from chalkfit.tables import Column
from chalkfit.tables.spelling import header_key, quoted, read_number

_UNDILUTED = ("neat", "undiluted")
_RATIO = re.compile(r"(?P<sample>[^:/+]+?) ?(?P<sign>[:/+]|in) ?(?P<rest>[^:/+]+)")
_TIMES = re.compile(r"[x×] ?(?P<after>.+)|(?P<before>.+?)[ -]?(?:[x×]|fold)")
_POWER = re.compile(r"10\^\(?(?P<exponent>[-−]?\d\d?)\)?")
# Under such a header, 2 is not twofold.
_OTHER_MEASURE = re.compile(r"%|percent|(?<![a-z])(?:log|lg|exponent|step)(?![a-z])")
_TIME_OR_DATE = re.compile(r"\d+:\d+:\d+|\d+([-/.])\d+\1\d+|\d+[-. ]+[a-z]{3}|[a-z]{3}[-. ]+\d+")
_MINUTES_IN_AN_HOUR, _MINUTES_IN_A_DAY = 60, 1440
# A spreadsheet saves a time as a share of a day with at least six decimals, which is this close to a whole minute.
_SLACK_OF_A_MINUTE = 1e-3
_MOST_TYPED_DECIMALS = 5
_SLACK_OF_A_THIRD = 0.01  # 0.333 is a third
_GREATEST_FACTOR = 1e30  # Phage stocks are diluted 1e12-fold. Far beyond that, products would overflow.
_FORMS = "For a tenfold dilution write 10, 10x, 1:10 or 1 in 10, and for none write 1."


class Dilutions(NamedTuple):
    factors: Floats  # for each row, the final volume over the sample's
    notes: list[str]  # on how the cells were read


class _Cell(NamedTuple):
    """What one cell says."""

    value: float  # a factor or, below 1, the sample's share of the volume
    sign: str = ""  # that of a ratio


def factor_name(factor: float) -> str:
    """Not 1:10, which a spreadsheet would take for a time."""
    return f"{factor:.12g}x" if factor.is_integer() else f"{factor:.6g}x"


def read_dilutions(column: Column) -> Dilutions:
    if _OTHER_MEASURE.search(header_key(column.header)) or column.heading.unit == "%":
        raise OptionError(
            f"--dilution: the column {quoted(column.header)} seems to hold percentages, logarithms or steps. "
            f"Give a column of the dilutions themselves. {_FORMS}"
        )
    cells = [_cell_at(column, row, number) for row, number in enumerate(_plain_numbers(column))]
    values = np.array([cell.value for cell in cells])
    are_shares = bool((values < 1).any())
    if are_shares:
        _require_only_shares(column, values)
    factors = np.array([float(f"{factor:.12g}") for factor in (1 / values if are_shares else values)])
    _require_clear_ratios(column, cells)
    return Dilutions(factors, [*column.notes(), *_how_read(column, cells, factors)])


def _plain_numbers(column: Column) -> list[float]:
    """NaN for other cells. The table knows its file's decimal mark."""
    numbers, marks = column.readable()
    is_plain = np.array([read_number(text) is not None for text in column.texts()]) & (marks == 0)
    return np.where(is_plain, numbers, np.nan).tolist()


def _cell_at(column: Column, row: int, number: float) -> _Cell:
    if column.missing[row]:
        raise DataError(f"{column.place(row)} is empty. Give its dilution, or 1 for a control or an undiluted sample.")
    text = column.text_at(row)
    cell = _parsed(text.lower()) if math.isnan(number) else _Cell(number)
    if 1 / _GREATEST_FACTOR <= cell.value <= _GREATEST_FACTOR:
        return cell
    if _TIME_OR_DATE.match(text.lower()):
        raise _from_a_spreadsheet(column, row)
    raise DataError(f"{column.place(row)}: {quoted(text)} is not a dilution, or could mean more than one. {_FORMS}")


def _parsed(text: str) -> _Cell:
    """With the value NaN if it is no dilution."""
    if text in _UNDILUTED:
        return _Cell(1.0)
    if times := _TIMES.fullmatch(text):
        return _Cell(_number(times["after"] or times["before"]))
    if not (ratio := _RATIO.fullmatch(text)):
        return _Cell(_number(text))
    sample, sign, rest = _number(ratio["sample"]), ratio["sign"], _number(ratio["rest"])
    whole = sample + rest if sign == "+" else rest
    # 10:1 may be meant either way round, and 02:40 is what a spreadsheet makes of 1:100.
    is_clear = 0 < sample <= whole and (sign != ":" or sample == 1)
    return _Cell(whole / sample if is_clear else math.nan, sign)


def _number(text: str) -> float:
    if power := _POWER.fullmatch(text.strip()):
        return 10.0 ** int(power["exponent"].replace("−", "-"))
    number = read_number(text)
    if not number or number.mark or not number.readings:
        return math.nan
    # Nobody writes 1:1.600 for 1:1.6, but 1:3.162 may well be half a power of ten.
    is_clear = not number.is_ambiguous or text.strip().endswith("0")
    return max(number.readings) if is_clear else math.nan


def _require_only_shares(column: Column, values: Floats) -> None:
    has_thirds = np.isclose(values, 1 / 3, rtol=_SLACK_OF_A_THIRD).any()
    for row, value in enumerate(values.tolist()):
        minutes = value * _MINUTES_IN_A_DAY
        is_whole_minutes = minutes > _MINUTES_IN_AN_HOUR and abs(minutes - round(minutes)) < _SLACK_OF_A_MINUTE
        # 0.111111 is a ninth in a threefold series. Elsewhere it is likelier 1 hour and 100 minutes.
        if is_whole_minutes and round(value, _MOST_TYPED_DECIMALS) != round(value, 12) and not has_thirds:
            raise _from_a_spreadsheet(column, row)
    if (values > 1).any():
        below, above = int(np.argmax(values < 1)), int(np.argmax(values > 1))
        raise DataError(
            f"{column.place(below)}: {quoted(column.text_at(below))} is below 1, but the column also has "
            f"{quoted(column.text_at(above))}, so it is not clear which way the dilutions run. "
            "Write them all as factors, such as 10, or all as fractions, such as 0.1."
        )


def _require_clear_ratios(column: Column, cells: list[_Cell]) -> None:
    """At the head of a series such as 1:1, 1:2, 1:4 it can only be the undiluted sample."""
    if {cell.value for cell in cells if cell.sign == ":"} == {1}:
        row = cells.index(_Cell(1, ":"))
        raise DataError(
            f"{column.place(row)}: {quoted(column.text_at(row))} could mean undiluted, or equal volumes. "
            "Write 1 for the first, and 2 for the second."
        )


def _from_a_spreadsheet(column: Column, row: int) -> DataError:
    return DataError(
        f"{column.place(row)}: {quoted(column.text_at(row))} may be what a spreadsheet has made of a dilution such as "
        "1:100 or 1/10, by taking it for a time or a date. Write the dilutions as factors, such as 100 or 10."
    )


def _how_read(column: Column, cells: list[_Cell], factors: Floats) -> list[str]:
    """One example for each form that people read in more than one way."""
    examples: dict[str, str] = {}
    for row, (cell, factor) in enumerate(zip(cells, factors.tolist(), strict=True)):
        text = quoted(column.text_at(row))
        if cell == (1, ":"):
            examples.setdefault("equal", f"{text} is read as undiluted")
        elif cell.sign == ":" or cell.value < 1:
            meaning = f"{factor_name(factor)}: 1 part of sample in {factor:.6g} parts in all"
            examples.setdefault("diluted", f"{text} is read as {meaning}")
    return [f"In the column {quoted(column.header)}, {' and '.join(examples.values())}."] if examples else []
