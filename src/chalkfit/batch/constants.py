"""The columns that describe whole groups, such as each well's strain."""

import re

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.batch.splitting import Grouping
from chalkfit.language import Model
from chalkfit.tables import Column, Table
from chalkfit.tables.headings import place_named
from chalkfit.tables.repeats import repeats_in
from chalkfit.tables.reshaping.stacking import STACKED_COLUMN, STACKED_ROW
from chalkfit.tables.spelling import header_key
from chalkfit.tables.wells import well_name

Constant = str | int | float | None

_DIGITS = re.compile(r"\d+(?:[.,:]\d+)*")
_CODE = re.compile(r"0\d+|\d{16,}")
_TENTH = re.compile(r"[1-9]\d*\.[1-9]0")
_LARGEST_EXACT = 2**53  # among whole numbers that are kept as floats
_CELLS_GLANCED_AT = 24  # of one group. They rule out most columns of measurements, at no cost.


def constant_columns(table: Table, grouping: Grouping, model: Model) -> dict[str, list[Constant]]:
    """By header, a value for each group. It is None where the group's cells are empty."""
    groups = list(grouping.rows.values())
    rows, sizes = np.concatenate(groups), np.array(list(map(len, groups)))
    glanced = groups[int(sizes.argmax())][:_CELLS_GLANCED_AT]
    stacked = {_shape(text) for column in model.file_columns.values() for item in column.stack for text in item}
    found = {}
    for column in table.columns:
        if column.header in grouping.by or not _is_named(column) or (stacked and _is_reading(column, stacked)):
            continue
        if _varies(column, glanced):
            continue
        codes, values = _coded(column, rows)
        own = _one_for_each_group(codes, sizes)
        if own is None or (own < 0).all() or (stacked and _is_setting_of_the_run(column, own, groups)):
            continue
        found[_title(column, values)] = [values[code] if code >= 0 else None for code in own.tolist()]
    return found


def _is_named(column: Column) -> bool:
    header = column.header
    return bool(header.strip()) and not place_named(header) and header not in (STACKED_COLUMN, STACKED_ROW)


def _shape(header: str) -> str:
    """Equal for "rep 1" and "rep 2", for 0.5 and 24, and for any two wells."""
    return "A1" if well_name(header) else _DIGITS.sub("0", header_key(header))


def _is_reading(column: Column, stacked: set[str]) -> bool:
    """Whether it is one more of the columns that stood side by side, or a statistic of them."""
    heading = column.heading
    return heading.place > 0 and (heading.is_statistic or _shape(heading.own) in stacked)


def _is_setting_of_the_run(column: Column, codes: Ints, groups: list[Ints]) -> bool:
    """Stacking gives the same cells of a column, such as a reader's temperature, to every well."""
    is_alike = len(groups) > 1 and (codes == codes[0]).all()
    return bool(column.heading.place and is_alike and column.place(groups[0][0]) == column.place(groups[1][0]))


def _varies(column: Column, rows: Ints) -> bool:
    repeats = repeats_in(column, rows)
    numbers = repeats.numbers()
    return len(repeats.labels if numbers is None else set(numbers)) > 1


def _coded(column: Column, rows: Ints) -> tuple[Ints, list[Constant]]:
    """Each row's place among the distinct values, or -1 for an empty cell; and those values."""
    codes, labels = repeats_in(column, rows)
    is_filled = (codes >= 0) & ~column.missing[rows]
    numbers, marks = (part[rows][is_filled] for part in column.readable())
    if marks.any() or not np.isfinite(numbers).all() or _are_names(labels):
        return np.where(is_filled, codes, -1), list(labels)
    distinct, places = np.unique(numbers, return_inverse=True)
    found = np.full(len(rows), -1)
    found[is_filled] = places
    are_whole = bool((distinct % 1 == 0).all() and (np.abs(distinct) < _LARGEST_EXACT).all())
    return found, (distinct.astype(int) if are_whole else distinct).tolist()


def _are_names(labels: list[str]) -> bool:
    """Whether they would not survive as numbers: codes such as 007, barcodes, and the samples 1.1 and 1.10."""
    known = set(labels)
    return any(_CODE.fullmatch(text) or (_TENTH.fullmatch(text) and text[:-1] in known) for text in labels)


def _one_for_each_group(codes: Ints, sizes: Ints) -> Ints | None:
    """None if any group has two values. A label may stand in a group's first row alone; a stray remark is no label."""
    starts = np.cumsum(sizes) - sizes
    own = np.maximum.reduceat(codes, starts)
    if ((codes >= 0) & (codes != own.repeat(sizes))).any():
        return None
    filled = np.add.reduceat((codes >= 0).astype(int), starts)
    is_remark = (own >= 0) & (codes[starts] < 0) & (2 * filled < sizes)
    return None if is_remark.any() else own


def _title(column: Column, values: list[Constant]) -> str:
    """Numbers have lost any unit that stood behind them."""
    unit = "" if isinstance(values[0], str) else column.unit
    return f"{column.header} ({unit})" if unit and unit not in column.header else column.header
