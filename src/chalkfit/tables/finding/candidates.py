"""Every table of a page, described well enough to choose among them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from chalkfit.tables.areas import Area, enclosing
from chalkfit.tables.capacity import MAX_TABLES, check_shape, check_size
from chalkfit.tables.conversion import Cells
from chalkfit.tables.finding.blocks import Block, find_blocks, to_the_end
from chalkfit.tables.finding.layout import Strip, lay_out
from chalkfit.tables.finding.naming import headings_of
from chalkfit.tables.finding.page import Page
from chalkfit.tables.finding.plates import Plate, find_plates, plate_headings, plate_table
from chalkfit.tables.finding.survey import CellKind, PageSurvey
from chalkfit.tables.finding.wanted import Wanted
from chalkfit.tables.headings import Headings
from chalkfit.tables.strays.outline import stem
from chalkfit.tables.strays.words import names_a_setting
from chalkfit.tables.table import Table


@dataclass(frozen=True, eq=False)
class Candidate:
    headings: Headings
    build: Callable[[], Table]
    rows: int
    numbers: int  # how many of its cells hold one
    sheet: str | None = None
    area: Area | None = None  # None where a sheet is one table
    title: str = ""
    form: str = ""  # what is unusual about it, such as "with no header"
    is_plate: bool = False
    is_all_pairs: bool = False  # whether each row has at most a name and a value
    is_among_settings: bool = False  # whether its header is itself such a row, in a list of them


def candidates_of(page: Page, markers: frozenset[str], wanted: Wanted, transposed: bool = False) -> list[Candidate]:
    if not page.cells.size:
        return []
    survey = PageSurvey(page, markers)
    surveys = [PageSurvey(page.turned(rows), markers) for rows in _bands(survey)] if transposed else [survey]
    found: list[Candidate] = []
    blocks: list[Block] = []
    for own in surveys:
        plates = find_plates(own)
        blocks += find_blocks(own, wanted, {plate.header for plate in plates})
        found += [_of_plates(plates)] if plates else []
    tables = _continued(blocks)
    if page.is_chosen and not transposed:
        tables = _as_one(tables, wanted)
    return [*found, *map(_of_strips, tables)]


def _bands(survey: PageSurvey) -> list[range]:
    """The stretches of rows that are transposed together: across an empty row, if the rows below it go on alike."""
    filled = np.flatnonzero(survey.filled)
    parts = np.split(filled, np.flatnonzero(np.diff(filled) > 1) + 1) if len(filled) else []
    check_size(survey.page.source, len(parts), MAX_TABLES, "tables")
    bands: list[range] = []
    names: set[str] = set()
    width = 0
    for part in parts:
        rows = range(part[0], part[-1] + 1)
        check_shape(f"{survey.page.source}, when transposed,", survey.kinds.shape[1], len(rows))
        own_names = set(map(survey.first_text, rows))
        own_width = np.flatnonzero(survey.kinds[rows.start : rows.stop].any(axis=0))[-1]
        if bands and (own_width == width or survey.page.is_chosen) and names.isdisjoint(own_names):
            bands[-1], names = range(bands[-1].start, rows.stop), names | own_names
        else:
            bands.append(rows)
            names, width = own_names, own_width
    return bands


def _strips(block: Block) -> list[Strip]:
    return [Strip(block, *pair) for pair in zip(block.columns.tolist(), headings_of(block), strict=True)]


def _headings(strips: Sequence[Strip]) -> Headings:
    return Headings(strip.heading for strip in strips)


def _continued(blocks: Sequence[Block]) -> list[list[Strip]]:
    """A block that has further columns for the same times is the rest of the table before it."""
    table: list[Strip] = []
    others = []
    for block in blocks:
        strips = _strips(block)
        if table and (joined := _side_by_side(table, strips)):
            table = joined
        elif table and len(block.rows) < 2 <= len(table[0].block.rows):  # A title or a setting between the two.
            others.append(strips)
        else:
            others.append(table)
            table = strips
    return [strips for strips in (*others, table) if strips]


def _side_by_side(table: list[Strip], later: list[Strip]) -> list[Strip] | None:
    known = {strip.heading.own: strip for strip in table}
    first, block = table[0].block, later[0].block
    has_another_title = bool(first.title and block.title) and first.title != block.title
    if len(block.rows) != len(first.rows) or len(block.rows) < 2 or has_another_title:
        return None
    shared = [strip for strip in later if strip.heading.own and strip.heading.own in known]
    new = [strip for strip in later if strip.heading.own not in known or not strip.heading.own]
    differing = [strip for strip in shared if not (_cells(strip) == _cells(known[strip.heading.own])).all()]
    has_same_times = bool(shared) and shared[0] not in differing and _is_filled(shared[0])
    if not has_same_times or len(differing) >= sum(map(_is_filled, new)):
        return None
    # A temperature that was read again stays apart from the wells, and must be asked for by its own name.
    after_shared = max(n for n, strip in enumerate(table) if strip.heading.own == shared[-1].heading.own) + 1
    return [*table[:after_shared], *map(_unplaced, differing), *table[after_shared:], *map(_unplaced, new)]


def _unplaced(strip: Strip) -> Strip:
    return strip._replace(heading=replace(strip.heading, place=0))


def _cells(strip: Strip) -> Cells:
    return strip.block.survey.page.cells[strip.block.rows.start : strip.block.stop, strip.column]


def _is_filled(strip: Strip) -> bool:
    return bool(strip.block.survey.kinds[strip.block.rows.start : strip.block.stop, strip.column].any())


def _as_one(tables: list[list[Strip]], wanted: Wanted) -> list[list[Strip]]:
    """Within a range that the user gave, the table ends where the range does."""
    if not tables:
        return tables
    tables = sorted(tables, key=lambda strips: strips[0].block.head.top)
    has_numbers = [strips for strips in tables if strips[0].block.survey.count_numbers(strips[0].block.rows)]
    likely = [strips for strips in has_numbers if not _is_settings(strips[0].block)] or has_numbers or tables
    best = max([*likely, *tables], key=lambda strips: wanted.worth(wanted.held_by(_headings(strips))))
    is_continued = any(strip.block is not best[0].block for strip in best)
    return [best if is_continued else _strips(to_the_end(best[0].block))]


def _is_settings(block: Block) -> bool:
    survey, top = block.survey, block.head.top
    follows_a_pair = top > 0 and survey.is_pair[top - 1] and survey.filled[top - 1] == 2
    has_keys = bool(survey.is_labelled[block.rows.start : block.stop].any())
    names = set(survey.column_texts(survey.first[top], range(top, block.stop)))
    settings = set(filter(names_a_setting, names))
    has_settings = survey.first_text(top) in settings or len(set(map(stem, settings))) > 1
    return block.is_all_pairs and has_keys and bool(follows_a_pair or has_settings)


def _of_strips(strips: list[Strip]) -> Candidate:
    block = strips[0].block
    survey = block.survey
    blocks = list(dict.fromkeys(strip.block for strip in strips))
    forms = ["transposed"] if survey.page.is_transposed else []
    forms += [f"in {len(blocks)} blocks"] if len(blocks) > 1 else []
    forms += ["with no header"] if block.head.header is None else []
    forms += ["with a row of units"] if any(strip.heading.unit for strip in strips) else []
    return Candidate(
        _headings(strips),
        partial(lay_out, strips),
        rows=len(block.filled_rows),
        numbers=sum(own.survey.count_numbers(own.rows) for own in blocks),
        sheet=survey.page.sheet,
        area=enclosing(own.area for own in blocks),
        title=block.title,
        form=", ".join(forms),
        is_all_pairs=block.is_all_pairs,
        is_among_settings=_is_settings(block),
    )


def _of_plates(plates: list[Plate]) -> Candidate:
    survey = plates[0].survey
    kinds = [survey.kinds[np.ix_(list(plate.rows.values()), list(plate.columns.values()))] for plate in plates]
    return Candidate(
        Headings(plate_headings(plates)),
        partial(plate_table, plates),
        rows=max(int(np.count_nonzero(own)) for own in kinds),
        numbers=sum(int(np.count_nonzero(own == CellKind.NUMBER)) for own in kinds),
        sheet=survey.page.sheet,
        area=enclosing(plate.area for plate in plates),
        form="as a plate" if len(plates) == 1 else f"as {len(plates)} grids of one plate",
        is_plate=True,
    )
