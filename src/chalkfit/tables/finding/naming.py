"""From the rows of a table's head to what each column is called."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from string import ascii_lowercase, digits

import numpy as np

from chalkfit.tables.finding.blocks import Block
from chalkfit.tables.finding.survey import CellKind, RowKind
from chalkfit.tables.headings import Heading
from chalkfit.tables.spelling import header_key
from chalkfit.tables.strays.words import summary_wording
from chalkfit.tables.units import as_unit, is_row_of_units

_LETTER = re.compile("[A-Z]")
_CENTRES = {"mean", "median", "geometric mean"}
# As "Rep 1", "R2", "3" and "B".
_REPLICATE = re.compile(r"(?i)(?:rep[a-z]*|r|run|trial|exp[a-z]*|n)?[\s._#-]*(\d|\b[a-z])")
# As "Blank" and "% of control", but not "Rep B".
_WORDS_ALONE = re.compile(r"(?!.*\b[A-Za-z]$)\D{2,}")


def headings_of(block: Block) -> list[Heading]:
    survey, head, page = block.survey, block.head, block.survey.page
    if head.header is None:
        return [Heading(f"column {place}", place=place, groups=("",)) for place in _places(block)]
    units_row = _row_of_units(block)
    rows = [row for row in head.rows if row != units_row]
    written = {row: _written(block, row) for row in rows}
    spanned = {row: _spanned(block, row, written[row]) for row in rows}
    for upper, lower in pairwise(rows):
        spanned[upper] |= _centred(written[upper], written[lower])
    units = {} if units_row is None else survey.texts(units_row)
    further = [row for row in rows if row != head.header]
    has_merged_header = any(head.header in down and len(across) > 1 for down, across in page.merged_cells)
    uses = Counter((spanned if further else written)[head.header].values())

    headings = []
    for column, place in zip(block.columns.tolist(), _places(block), strict=True):
        own, group = written[head.header].get(column, ""), spanned[head.header].get(column, "")
        others = [written[row][column] for row in further if column in written[row]]
        in_full = " ".join(dict.fromkeys(spanned[row][column] for row in rows if column in spanned[row]))
        name = own or f"column {place}"
        is_under_a_span = any(column in spanned[row] for row in further if row < head.header)
        if (others or (own and is_under_a_span)) and (not own or uses[own] > 1):
            name = in_full
        heading = Heading(
            name=name,
            own=own,
            place=place,
            unit=_unit(units.get(column, "")),
            others=(*others, in_full) if further and (others or own) else (),
            groups=(group, *(spanned[row].get(column, "") for row in further)),
            is_spanned=bool(group) and not (own or others or has_merged_header),
        )
        headings.append(heading)
    return _with_areas(block, _with_statistics(headings))


def _places(block: Block) -> list[int]:
    """Counted from the left of the file or of the range, or from the top of a transposed table."""
    page = block.survey.page
    skipped = 0
    if page.is_transposed and not page.is_chosen:
        skipped = block.columns[0] + bool(block.title)
    return (block.columns - skipped + 1).tolist()


def _row_of_units(block: Block) -> int | None:
    survey, header = block.survey, block.head.header
    assert header is not None
    numeric = survey.shape(block.rows).numeric
    names = survey.texts(header)
    uses = Counter(names.values())
    for row in block.head.rows:
        texts = {column: text for column, text in survey.texts(row).items() if numeric[column]}
        # Under a spanning header, A and C are no amperes and coulombs.
        spanned = [text for column, text in texts.items() if uses[names.get(column, "")] != 1]
        are_letters = len(set(texts.values())) > 1 and bool(spanned) and all(map(_LETTER.fullmatch, spanned))
        if row > header and is_row_of_units(list(texts.values())) and not are_letters:
            return row
    return None


def _unit(text: str) -> str:
    """In a row of units, a dash or a number is none."""
    return (as_unit(text) or text) if "%" in text or any(map(str.isalpha, text)) else ""


def _written(block: Block, row: int) -> dict[int, str]:
    texts = block.survey.texts(row)
    if block.survey.rows[row] == RowKind.REMARK:
        first = next(iter(texts))
        if not re.match("# of ", texts[first]):
            texts[first] = texts[first].lstrip("# ")
    return {column: text for column, text in texts.items() if text}


def _spanned(block: Block, row: int, written: dict[int, str]) -> dict[int, str]:
    """Each text also for the columns that it is merged over or, if none is merged, the nameless ones to its right."""
    survey, spanned = block.survey, dict(written)
    merged = [columns for rows, columns in survey.page.merged_cells if rows[0] == row and len(columns) > 1]
    if merged:
        return spanned | {column: written[span[0]] for span in merged if span[0] in written for column in span}
    kinds = survey.kinds[block.rows.start : block.stop]
    for column in block.columns.tolist():
        if column not in written and column - 1 in spanned and (kinds[:, column] == CellKind.NUMBER).any():
            spanned[column] = spanned[column - 1]
    return spanned


def _centred(titles: dict[int, str], below: dict[int, str]) -> dict[int, str]:
    """Where the row below repeats itself, as 1, 2, 3, 1, 2, 3, a title may stand anywhere over its own stretch."""
    uses = Counter(below.values())
    opening = next((text for text in below.values() if uses[text] > 1), None)
    starts = [column for column, text in below.items() if text == opening]
    if not starts:
        return {}
    stretches = [range(start, stop) for start, stop in pairwise([*starts, 2 * starts[-1] - starts[-2]])]
    own_titles = [[column for column in stretch if column in titles] for stretch in stretches]
    if any(len(own) != 1 for own in own_titles):
        return {}
    return {column: titles[own[0]] for stretch, own in zip(stretches, own_titles, strict=True) for column in stretch}


def _with_statistics(headings: list[Heading]) -> list[Heading]:
    """Under one spanning header, "SD" and "N" beside "Mean" are no replicates. Nor is "Mean" beside replicates."""
    found = list(headings)
    for level in range(len(headings[0].groups)):
        members: dict[str, list[int]] = {}
        for n, heading in enumerate(headings):
            members.setdefault(heading.groups[level], []).append(n)
        for group, own in members.items():
            if group and len(own) > 1:
                for n in _no_replicates([headings[n] for n in own], level):
                    found[own[n]] = replace(headings[own[n]], is_statistic=True)
    return found


def _no_replicates(span: list[Heading], level: int) -> list[int]:
    texts = [[text for n, text in enumerate(heading.groups) if n != level] for heading in span]
    named = [_statistic_named(own) for own in texts]
    has_replicates = not all(named)
    found = {n for n, own in enumerate(named) if own and (has_replicates or _CENTRES.isdisjoint(own))}
    is_one_stretch = span[-1].place - span[0].place == len(span) - 1
    words = {n for n, own in enumerate(texts) if _WORDS_ALONE.fullmatch("".join(own))}
    # Beside counted replicates, "MW" and "Blank" are something else.
    if is_one_stretch and _count_up(["".join(own) for n, own in enumerate(texts) if n not in words | found]):
        found |= words
    return sorted(found)


def _count_up(texts: list[str]) -> bool:
    counters = [match[1].lower() if (match := _REPLICATE.fullmatch(text)) else "" for text in texts]
    return len(texts) > 1 and counters in (list(digits[1 : len(texts) + 1]), list(ascii_lowercase[: len(texts)]))


def _statistic_named(texts: list[str]) -> tuple[str, ...]:
    wordings = (wording for text in texts if (wording := summary_wording(text)) and wording.is_whole)
    return next((wording.statistics for wording in wordings if not wording.may_be_a_name), ())


def _with_areas(block: Block, headings: list[Heading]) -> list[Heading]:
    """Where a header repeats beyond an empty column, tables stand side by side."""
    parts = np.split(np.arange(len(headings)), np.flatnonzero(np.diff(block.columns) > 1) + 1)
    if len(parts) == 1 or len({header_key(heading.own) for heading in headings}) == len(headings):
        return headings
    found = []
    for part in parts:
        columns = range(block.columns[part[0]], block.columns[part[-1]] + 1)
        area = block.survey.page.area(range(block.head.top, block.stop), columns)
        found += [replace(headings[n], area=area) for n in part]
    return found
