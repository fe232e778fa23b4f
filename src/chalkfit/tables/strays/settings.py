"""Settings and results below a table, such as "Temperature,25", whose numbers stand in its columns."""

import re
from itertools import islice, takewhile

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.tables.spelling import is_number, quoted
from chalkfit.tables.strays.outline import Outline, stem
from chalkfit.tables.strays.stray import Stray
from chalkfit.tables.strays.words import names_a_control, names_a_setting, names_an_exclusion

# No instrument lists more settings than this, nor in more blocks.
_MOST_ROWS = 200
_MOST_BLOCKS = 10
# This many rows above a block show what the table's own rows are like.
_ROWS_COMPARED = 200


def find_settings(outline: Outline, values: Floats) -> dict[int, Stray]:
    if len(outline.columns) < 2:
        return {}
    found = _closing_rows(outline)
    for block in outline.blocks[1:][-_MOST_BLOCKS:]:
        above = range(max(block.start - _ROWS_COMPARED, 0), block.start)
        if len(block) <= _MOST_ROWS and _is_another_kind(outline, values, block, above):
            for row, name in zip(block, outline.labels(0, block), strict=True):
                description = f"a row below the table that is unlike those in it ({quoted(name)})"
                found[row] = Stray(description, "delete the empty row above its block")
    return found


def _closing_rows(outline: Outline) -> dict[int, Stray]:
    """Settings that follow the data directly. Only their words can tell."""
    lone = takewhile(lambda rows: len(rows) == 1, (rows for _, rows in reversed(outline.series)))
    names = {rows.start: outline.labels(0, rows)[0] for rows in islice(lone, _MOST_ROWS)}
    settings = {row: name for row, name in names.items() if names_a_setting(name)}
    is_each_new = len(set(settings.values())) == len(settings)
    # A table whose rows are quantities has such names all through.
    if not is_each_new or names_a_setting(outline.labels(0, range(1))[0]):
        return {}
    return {
        row: Stray(f"a row that seems to hold a setting ({quoted(name)})", "give it another label")
        for row, name in settings.items()
    }


def _is_another_kind(outline: Outline, values: Floats, block: range, above: range) -> bool:
    """Whether a block after an empty row is something other than the next group of measurements."""
    names, earlier = outline.labels(0, block), outline.labels(0, above)
    stems, earlier_stems = list(map(stem, names)), list(map(stem, earlier))
    if names_an_exclusion(names[0]) and stems[0] not in earlier_stems:
        return True
    if any(map(is_number, names)) or not any(names) or not set(stems).isdisjoint(earlier_stems):
        return False
    has_replicates = 2 * len(set(stems)) <= len(stems)
    if has_replicates:
        return False
    if any(map(names_a_setting, names)):
        return True
    if all(map(names_a_control, names)):
        return False
    if len(earlier) > 1 and max(_filled(outline, block)) < min(_filled(outline, above)):
        return True
    if {_form(name) for name in names} <= {_form(name) for name in earlier if re.search(r"\d", name)}:
        return False
    has_series_above = 2 * len(set(earlier_stems)) <= len(earlier_stems)
    if has_series_above and len(block) > 1:
        return True
    is_shortest = all(len(block) < len(other) for other in outline.blocks if other.start < block.start)
    return is_shortest and _lies_far_out(values[block], values[above])


def _form(name: str) -> str:
    """A1 and B12 have one form."""
    return re.sub(r"[^\W\d]+", "a", stem(name))


def _filled(outline: Outline, rows: range) -> list[int]:
    """How many cells each row has."""
    columns = (outline.labels(index, rows) for index in range(len(outline.columns)))
    return [sum(map(bool, cells)) for cells in zip(*columns, strict=True)]


def _lies_far_out(values: Floats, above: Floats) -> bool:
    above = above[np.isfinite(above)]
    if len(above) < 2:
        return False
    reach = np.ptp(above)
    return bool(((values < above.min() - reach) | (values > above.max() + reach)).any())
