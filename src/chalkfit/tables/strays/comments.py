"""Rows of a table that start with #: remarks, measurements that are commented out, and labels such as #3."""

import re
from typing import NamedTuple

from chalkfit.tables.conversion import Cells
from chalkfit.tables.spelling import COMMENT, is_number, label, quoted
from chalkfit.tables.strays.outline import SEARCHED_ROWS, stem
from chalkfit.tables.strays.stray import Stray

_NUMBERED = re.compile(r"#\d+[A-Za-z]?$")
# The signs of C and of MATLAB.
_OTHER_COMMENT = re.compile(r"//|% ")


class Comments(NamedTuple):
    remarks: list[int]
    commented_out: list[int]


def find_comments(grid: Cells) -> Comments:
    """The positions of the rows that are surely no data. `grid` holds rows × columns."""
    marked, stems = _marked(grid[:, 0])
    stems |= {stem(text) for text in marked.values() if _NUMBERED.match(text)}
    remarks, commented_out = [], []
    for row, text in marked.items():
        if not stems or _NUMBERED.match(text):
            continue
        if stem(re.sub(r"^(#+|//|%)\s*", "", text)) in stems:
            commented_out.append(row)
        elif not re.match(r"#\w", text) and not any(map(is_number, grid[row, 1:])):
            remarks.append(row)
    return Comments(remarks, commented_out)


def doubtful_comments(first_column: Cells) -> dict[int, Stray]:
    """Among the rows that are left: a # that could as well be a comment sign as a part of the label."""
    marked, stems = _marked(first_column)
    is_the_rule = 2 * len(marked) > len(first_column)
    is_among_numbers = stems == {stem("1")}

    def is_label(text: str) -> bool:
        if not stems or not text.startswith("#") or (_NUMBERED.match(text) and not is_among_numbers):
            return True
        return is_the_rule and not text[1:2].isspace()

    return {
        row: Stray(f"a row that may be commented out ({quoted(text)})", "take the # out of its label")
        for row, text in marked.items()
        if not is_label(text)
    }


def _marked(cells: Cells) -> tuple[dict[int, str], set[str]]:
    """The texts that start with a comment sign, and the stems of the others. Without others, it is how labels start."""
    if cells.dtype != object:
        return {}, set()
    texts = cells.tolist()
    candidates = {row: text for row, text in enumerate(texts) if type(text) is str and text.lstrip()[:1] in "#/%"}
    marked = {row: label(text) for row, text in candidates.items() if COMMENT.match(text) or _OTHER_COMMENT.match(text)}
    if not marked:
        return {}, set()
    others = list(dict.fromkeys(text for row, text in enumerate(texts) if row not in marked))
    return marked, set(map(stem, others[:SEARCHED_ROWS])) - {""}
