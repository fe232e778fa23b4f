"""How a text file separates its cells."""

import csv
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from chalkfit.tables.finding.survey import is_value
from chalkfit.tables.spelling import COMMENT, is_number
from chalkfit.tables.time_spelling import is_time_or_date
from chalkfit.tables.units import split_quantity

SPACES = " "
ONE_COLUMN = "\0"
# In order of trust: a comma or a space is often part of a cell, a tab hardly ever.
_SEPARATORS = ("\t", ";", "|", ",", SPACES)
_WORD = re.compile(r'"((?:[^"]|"")*)"(?!\S)|((?:[<>≤≥]=? (?=[-.\d]))?[^ \t\n]+)')
SETTING = re.compile(r"([^\d\s\"][^:=\"\t]{0,80}[:=])\s(.*)")
_ORNAMENT = re.compile(r"[-=_+| \t]*$")
_MARKER = re.compile(r"([^\w\s\"'])\1")
# The first cells of a line tell as much as all of them.
_CELLS_ASKED = 30
# A row outweighs a title with a number in it, but a date and its time do not outweigh the tabs around them.
_MOST_COUNTED = 4


class _Support(NamedTuple):
    """What a separator finds."""

    headed: int  # numbers, under a line that it also splits
    bare: int  # numbers side by side, under no such line
    split: int  # the lines that it splits, if they are most of those from the first

    @property
    def numbers(self) -> int:
        return self.headed + self.bare


def split_words(line: str) -> list[str]:
    if not any(map(line.__contains__, '"<>≤≥\u00a0\u202f')):
        return line.split()
    return [word or inner.replace('""', '"') for inner, word in _WORD.findall(line)]


def find_separator(sample: Iterable[str], has_several_columns: bool) -> str:
    """From some of a file's lines. Without `has_several_columns`, "0,5" under a single name is one number."""
    lines = _telling(sample)
    text = "\n".join(lines)
    present = [sign for sign in _SEPARATORS if sign in text or (sign == SPACES and "\t" in text)]
    supports = {sign: _support(sign, lines, has_several_columns) for sign in present}
    most = max((support.numbers for support in supports.values()), default=0)
    plausible = [sign for sign, support in supports.items() if 2 * support.numbers >= most > 0]
    plausible = [sign for sign in plausible if 2 * supports[sign].headed >= most] or plausible
    if plausible and plausible[0] != SPACES:
        return plausible[0]
    # Labels hold spaces too, so a table of words is known by the other signs alone.
    of_words = [sign for sign, support in supports.items() if sign != SPACES and support.split]
    of_words.sort(key=lambda sign: -supports[sign].split)
    return next(iter([*of_words, *plausible]), ONE_COLUMN)


def _telling(sample: Iterable[str]) -> list[str]:
    """Without empty lines, rules and comments, but for the last opening comment, which may be the header."""
    lines: list[str] = []
    has_begun = False
    for line in sample:
        is_comment = COMMENT.match(line) and not re.match(r"#\d", line)
        if _ORNAMENT.match(line.strip("#\n")) or (has_begun and is_comment):
            continue
        if is_comment:
            lines = [line.lstrip("# ").rstrip("\n")]
        else:
            lines.append(line.rstrip("\n"))
            has_begun = True
    return lines


def _support(sign: str, lines: Sequence[str], has_several_columns: bool) -> _Support:
    headed = bare = header_width = 0
    header: str | None = None
    is_split = []
    for line in lines:
        cells = _split(sign, line)
        numbers = sum(map(is_value, cells[:_CELLS_ASKED]))
        is_one_number = is_number(line) and not has_several_columns and header_width == 1
        is_split.append(len(cells) > 1 and not is_one_number and not _splits_falsely(sign, line, cells, header))
        if is_split[-1] and _is_split_alike(sign, line, len(cells), header_width):
            headed += min(numbers, _MOST_COUNTED)
        elif is_split[-1] and (numbers > 1 or header is None):
            bare += min(numbers, _MOST_COUNTED)
        has_a_name = not numbers or (header_width == 1 and is_split[-1] and numbers < len(cells[:_CELLS_ASKED]))
        if has_a_name and (len(cells) != header_width or sign == SPACES):
            header, header_width = line, 1 if _MARKER.match(line) else len(cells)
    from_first = is_split[is_split.index(True) :] if any(is_split) else []
    splits_most = 2 * sum(from_first) > max(len(from_first), min(len(lines), 2))
    return _Support(headed, bare, sum(from_first) if splits_most else 0)


def _split(sign: str, line: str) -> list[str]:
    if sign == SPACES:
        return split_words(line)
    with suppress(csv.Error):
        return [cell.strip() for cell in next(csv.reader([line], delimiter=sign, skipinitialspace=True))]
    return [line]


def _splits_falsely(sign: str, line: str, cells: Sequence[str], header: str | None) -> bool:
    """Whether the sign is rather a part of the line's cells, or only pads them."""
    if sign == ",":
        words = split_words(line)[:_CELLS_ASKED]
        return len(words) > 1 and all(map(is_number, words))
    if sign in ("\t", SPACES) and all(cell.endswith((",", ";")) for cell in cells[:-1]):
        return True
    if sign != SPACES:
        return False
    is_one_cell = bool(split_quantity(line.strip())[1]) or is_time_or_date(line.strip())
    return (
        is_one_cell or bool(SETTING.match(line)) or (header is not None and header.count("\t") == line.count("\t") > 0)
    )


def _is_split_alike(sign: str, line: str, width: int, header_width: int) -> bool:
    """Any title has spaces, so above rows with tabs it must have a word for each cell."""
    return header_width == width if sign == SPACES and "\t" in line else header_width > 1
