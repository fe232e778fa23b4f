"""A title between the rows of a wide table. It has no readings, so stacking would drop it and pool what it parts."""

from collections.abc import Sequence

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.errors import DataError
from chalkfit.tables.column import Column
from chalkfit.tables.spelling import quoted
from chalkfit.tables.strays.outline import stem
from chalkfit.tables.time_spelling import is_time_or_date

# In a table with more rows that lack readings, the first ones tell.
_ROWS_EXAMINED = 200
_LABELS_COMPARED = 400


def refuse_titles(sides: Sequence[Column], measured: Ints) -> None:
    """`sides` are the columns to the left of those that are stacked, and `measured` the rows with readings."""
    empty = np.setdiff1d(np.arange(measured[0], measured[-1]), measured)[:_ROWS_EXAMINED]
    is_filled = [~column.missing for column in sides] if len(empty) else []
    for row in empty.tolist():
        filled = [column for column, own in zip(sides, is_filled, strict=True) if own[row]]
        if len(filled) == 1 and _is_title(filled[0], row, measured):
            column = filled[0]
            area = column.places.area_without(row)
            remedy = f"If the table ends before this, add --range {area}. " if area else ""
            raise DataError(
                f"{column.place(row)}: {quoted(column.text_at(row))} stands alone in its row, like the title of "
                f"another table. {remedy}If the rows below it belong with those above, delete the row; to tell them "
                "apart, give them a column of labels."
            )


def _is_title(column: Column, row: int, measured: Ints) -> bool:
    """A sample with no readings also stands alone, but among other names. After a title, the names begin again."""
    text = column.text_at(row)
    if not text[:1].isalpha():
        return False
    above = [column.text_at(n) for n in measured[measured < row][:_LABELS_COMPARED]]
    below = [column.text_at(n) for n in measured[measured > row][:_LABELS_COMPARED]]
    if stem(text) in map(stem, {*above, *below}):
        return False
    are_values = not any(label[:1].isalpha() and not is_time_or_date(label) for label in {*above, *below})
    return are_values or below[0] == above[0]
