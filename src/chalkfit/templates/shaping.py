"""The table that a draft describes: a wide one stacked, and with its times as numbers where they are x."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from chalkfit.binding import select_rows
from chalkfit.errors import DataError, OptionError
from chalkfit.exploration.clues import ColumnClues, cells, clues_in
from chalkfit.exploration.data_lines import Unshaped, columns_call, header_literal, model_of
from chalkfit.exploration.headers import ERRORS, HeaderClue, Meaning
from chalkfit.exploration.side_by_side import Across, Purpose, is_count
from chalkfit.exploration.timing import is_time, read_time_column, time_kind
from chalkfit.exploration.wide import Wide, X, Y, find_wide, items_named, runs_down
from chalkfit.tables import Table
from chalkfit.tables.reshaping.files import FILE
from chalkfit.tables.reshaping.stacking import STACKED_ROW
from chalkfit.tables.spelling import quoted
from chalkfit.templates import axes
from chalkfit.templates.amounts import named_amount
from chalkfit.templates.catalogue import Template
from chalkfit.templates.parts import Amount
from chalkfit.templates.wishes import Wishes

# As a `data` line has them, with or without the quotes: Date as day/month/year in days.
_TIME_WORDS = re.compile(
    r"""["']?(?P<header>.+?)["']?(?: as ["']?(?P<form>[\w:/.-]+)["']?)?(?: in (?P<unit>[a-z]+))?"""
)
_ONE_SAMPLE = HeaderClue(Meaning.SPECIMEN, "sample")
_FEWEST_PLANNED = 4  # values of an x that someone chose


@dataclass(frozen=True)
class TimeAxis:
    written: str  # the header of its text
    header: str  # of its numbers
    words: str  # such as "in hours"


@dataclass(frozen=True)
class Shaped:
    table: Table
    wishes: Wishes  # in terms of that table's headers
    wide: Wide | None = None
    time: TimeAxis | None = None
    joined: Sequence[str] = ()  # the headers that maps have added
    has_files: bool = False
    unmapped: int = 0  # rows that are left out of the table, since no map has them

    def clues(self) -> list[ColumnClues]:
        """For the columns that can still play a part."""
        found = clues_in(self.table)
        if self.time:
            found = [column for column in found if column.header != self.time.written]
        if self.wide:
            # Errors and counts belong to single columns, which are gone.
            kept = {*self.joined, *self.wishes.headers}
            found = [c for c in found if c.header in kept or not (c.meaning in ERRORS or is_count(c.header))]
        if self.wide and self.wide.across is Across.REPLICATES:
            # Replicates in a row are often readings of one sample. If they are not, its spread comes out near zero.
            found = [replace(c, words=_ONE_SAMPLE) if c.header == STACKED_ROW else c for c in found]
        else:
            found = [column for column in found if column.header != STACKED_ROW]
        if self.has_files and not self.joined:
            found = [replace(c, words=HeaderClue(Meaning.CONDITION)) if c.header == FILE else c for c in found]
        return found

    def written(self, header: str) -> str:
        """What the user would name it by."""
        if self.time and header == self.time.header:
            return self.time.written
        return self.wide.call if self.wide and header == Y else header


def shape(template: Template, data: Unshaped, wishes: Wishes) -> Shaped:
    first = data.tables[0]
    if wishes.x is None and wishes.y is None and runs_down(first):
        raise DataError(
            f"The headers of {first.source} seem to run down its first column. Add --transpose or, if they do not, "
            "name the measurements with --y."
        )
    wishes, form, unit = _without_time_words(first, _with_spans_as_one(template, first, wishes))
    shaped = _stacked(template, data, wishes)
    model = None
    if template.has_x and (column := _time_for_x(template, shaped, is_asked_for=bool(form or unit))):
        words = _words_for(shaped.table, column, form, unit)
        lines = [f"data {X} = {header_literal(column.header)} {words}", *([f"data {Y}"] if shaped.wide else [])]
        model = model_of(lines, Y if shaped.wide else X)
        time = TimeAxis(column.header, model.columns[X].header, words)
        table = Unshaped([shaped.table]).loaded(model)
        shaped = replace(shaped, table=table, time=time, wishes=replace(shaped.wishes, x=time.header))
    return replace(shaped, table=select_rows(shaped.table, data.where, model))


def _with_spans_as_one(template: Template, table: Table, wishes: Wishes) -> Wishes:
    """Two conditions that each span their replicates are stacked, and compared as a group."""
    if not (template.compares and wishes.x and wishes.y and items_named(table, wishes.x) == [(wishes.x,)]):
        return wishes
    return replace(wishes, x=None, y=columns_call([(wishes.x,), (wishes.y,)]))


def _without_time_words(table: Table, wishes: Wishes) -> tuple[Wishes, str, str]:
    """And the form and the unit that --x gives after a header."""
    match = _TIME_WORDS.fullmatch(wishes.x) if wishes.x and not table.has(wishes.x) else None
    if not match or not (table.has(match["header"]) or match["header"] == X):
        return wishes, "", ""
    return replace(wishes, x=match["header"]), match["form"] or "", match["unit"] or ""


def _stacked(template: Template, data: Unshaped, wishes: Wishes) -> Shaped:
    purpose = Purpose(template.has_x, template.compares, template.usual_x)
    others = replace(wishes, x=None, y=None).headers
    is_two_columns = template.compares and wishes.x is not None
    # Stacking repeats x, so an x that was itself measured would count several times.
    if template.has_errors and wishes.y and items_named(data.tables[0], wishes.y):
        raise OptionError(
            f"--y {quoted(wishes.y)} means several columns, but {template.name} takes one y for each measured x. "
            "Name one column, such as their mean."
        )
    may_be_wide = not (is_two_columns or template.has_errors)
    wide = find_wide(data, purpose, wishes.x, wishes.y, others, wishes.across) if may_be_wide else None
    if wide and template.amount:
        wide, wishes = _with_amounts(template.amount, data, wide, wishes)
    if wide:
        wishes = replace(wishes, x=wishes.x or (X if wide.by == X else None), y=Y)
    table = data.loaded(model_of([wide.line], Y) if wide else None)
    own = {
        FILE,
        STACKED_ROW,
        *(header for one in data.tables for header in one.headers),
        *([Y, wide.by] if wide else []),
    }
    joined = [header for header in table.headers if header not in own] if data.joins else []
    return Shaped(table, wishes, wide, joined=joined, has_files=len(data.tables) > 1)


def _with_amounts(amount: Amount, data: Unshaped, wide: Wide, wishes: Wishes) -> tuple[Wide | None, Wishes]:
    """Numbers above the curves are their amounts, unless a column holds those."""
    first = data.tables[0]
    has_column = first.has(wishes.amount) if isinstance(wishes.amount, str) else named_amount(amount, clues_in(first))
    if has_column:
        # Such a table is long. Its other columns, such as DV and WT, are no conditions side by side.
        return (None if wide.across is Across.CONDITIONS and wishes.y is None else wide), wishes
    if wishes.amount is not None or wide.across is not Across.SETTINGS or wide.by == X or is_time(wide.labels[-1]):
        return wide, wishes
    # A map, or an option, may know the headers by their usual name.
    if not (data.joins or first.has(amount.name) or wide.by in wishes.headers):
        wide = replace(wide, by=amount.name)
    return wide, wishes if wide.by in wishes.headers else replace(wishes, amount=wide.by)


def _time_for_x(template: Template, shaped: Shaped, is_asked_for: bool) -> ColumnClues | None:
    table, wishes = shaped.table, shaped.wishes
    columns = shaped.clues()
    if wishes.x is not None:
        named = [column for column in columns if table.headings.find(wishes.x) == [column.place]]
        return next((column for column in named if is_asked_for or time_kind(column.column)), None)
    taken = {position for header in wishes.headers for position in table.headings.find(header)}
    free = [column for column in columns if column.place not in taken]
    times = [column for column in free if not column.is_quantity and time_kind(column.column) and column.distinct > 1]
    if not times:
        return None
    time = max(times, key=lambda column: column.distinct)
    y = next((column for column in columns if wishes.y and table.headings.find(wishes.y) == [column.place]), None)
    pair = axes.choose_pair(template, free, None, y)
    return None if pair and _is_a_better_x(pair[0], time, template, bool(shaped.wide)) else time


def _is_a_better_x(x: ColumnClues, time: ColumnClues, template: Template, is_wide: bool) -> bool:
    """A time may only say when a row was measured, as the date of a batch does."""
    if x.distinct < 2:
        return False
    if x.meaning in (Meaning.X, Meaning.TIME, template.usual_x) or x.words.is_step:
        return not x.words.counts_steps
    is_planned = x.is_balanced or x.is_evenly_spaced or x.is_sorted or x.meaning is Meaning.DOSE
    if is_wide or x.counts_up or not is_planned:
        return False
    if time_kind(time.column) == "dates" and cells([time, x], time.present).max() + 1 > time.distinct:
        return True  # It varies within a date.
    return template.usual_x is not Meaning.TIME and x.distinct >= _FEWEST_PLANNED


def _words_for(table: Table, column: ColumnClues, form: str, unit: str) -> str:
    stated = f"as {header_literal(form)} " if form else ""
    if unit:
        return f"{stated}in {unit}"
    timing = model_of([f"data {X} {stated}in hours"], X, "--x").columns[X].timing
    assert timing
    try:
        return stated + read_time_column(table, column.column, *timing.forms).words
    except DataError as error:
        offered = re.search(r'as "([^"]*)"', str(error))
        if not offered:
            raise
        example = f"{column.header} as {offered[1]}"
        raise OptionError(f"{error} Here, say it with --x, as in --x {quoted(example)}.") from None
