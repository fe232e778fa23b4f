"""Where a file holds a name that is not among its table's headers."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from chalkfit.tables.areas import cell_name
from chalkfit.tables.finding.page import Page
from chalkfit.tables.spelling import header_key, is_number, label, quoted

# A model's other names may be those of a joined file, so this is done for many a fit that has no fault.
_CELLS_SEARCHED = 200_000


def hints_for(names: Sequence[str], pages: Sequence[Page], is_transposed: bool) -> dict[str, str]:
    """By header key, a sentence for each of the names that some cell holds."""
    hints: dict[str, str] = {}
    for page in pages if names else []:
        cells = page.cells[: _CELLS_SEARCHED // max(page.cells.shape[1], 1) + 1]
        texts = cells.ravel().tolist()
        for name in names:
            with suppress(ValueError):
                row, column = np.unravel_index(texts.index(name), cells.shape)
                hints.setdefault(header_key(name), _hint(page, int(row), int(column), name, is_transposed))
    return hints


def _hint(page: Page, row: int, column: int, name: str, is_transposed: bool) -> str:
    sheet = "" if page.sheet is None else f" of the sheet {quoted(page.sheet)}"
    found = f"Cell {cell_name(int(page.row_numbers[row]), column + 1)}{sheet} holds {quoted(name)}."
    beside = page.cells[row, column + 1 :].tolist()
    below = page.cells[row + 1 : row + 2, column].tolist()
    if list(map(label, [*beside[:2], *below])) == ["1", "2", "A"]:
        last = np.flatnonzero(page.cells[:, column] != "")[-1]
        grid = page.area(range(row, last + 1), range(column, page.cells.shape[1]))
        return f"{found} If a plate's grid begins there, add --range {grid}."
    if not is_transposed and sum(map(is_number, beside)) > 1:
        return f"{found} If the headers run down a column, add --transpose."
    if is_transposed:
        return f"{found} If the headers run along a row, leave out --transpose."
    return f"{found} One table must have all of the model's columns; --join adds those of another."
