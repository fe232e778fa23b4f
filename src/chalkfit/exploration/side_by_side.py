"""The signs that columns hold one kind of measurement, side by side. Each rule returns the columns that it finds."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from chalkfit.exploration.clues import ColumnClues
from chalkfit.exploration.headers import (
    CLUSTERS,
    ERRORS,
    MEASURED,
    VARIED,
    Meaning,
    is_before_and_after,
    is_control,
    read_header,
    unit_in,
)
from chalkfit.exploration.numbering import count_up, counts_time, numbered, replicate_noun, stem_of
from chalkfit.exploration.timing import is_time, time_kind
from chalkfit.tables import Table
from chalkfit.tables.headings import Heading
from chalkfit.tables.reshaping.picking import Pick
from chalkfit.tables.spelling import header_key, is_number
from chalkfit.tables.strays.words import summary_wording
from chalkfit.tables.time_spelling import read_dated
from chalkfit.tables.units import split_quantity
from chalkfit.tables.wells import well_name, well_place

# Two columns are as often two quantities, such as y1 and y2, so they take a word that says otherwise.
_FEWEST_WITHOUT_A_WORD = 3
# Rows past the 16th, P, are those of a plate of 1,536 wells. Among fewer columns, X1 and Y1 are variables.
_USUAL_ROWS, _FEWEST_OF_A_LARGE_PLATE = 16, 48
# The largest values of columns of one kind differ by less than this factor; a control's may differ by more.
_ALIKE_IN_SIZE, _ALIKE_WITH_A_CONTROL = 10, 100
_ALIKE_IN_SHAPE = 0.7  # a correlation
_OF_NO_QUANTITY = re.compile(r"\b(mean|average|avg)\b|[\s_]rep\w*$", re.IGNORECASE)
_SYMBOL = re.compile(r"[a-z][A-Za-z]?")  # as z, vx and pA are of quantities


class Across(Enum):
    """What differs from one column to the next."""

    WELLS = "wells"
    REPLICATES = "replicates"
    CONDITIONS = "conditions"
    SETTINGS = "numbers"  # or times


class Run(NamedTuple):
    across: Across
    picks: Sequence[Pick]


@dataclass(frozen=True)
class Purpose:
    """What is known of the model to come."""

    has_x: bool | None = None
    compares: bool = False
    usual_x: Meaning | None = None


@dataclass(frozen=True)
class Signs:
    table: Table
    clues: Sequence[ColumnClues]  # of the columns that may be stacked
    purpose: Purpose
    is_x_given: bool = False

    def clearest(self) -> Run | None:
        rules = (self._spanned, self._wells, self._settings, self._occasions, self._replicates, self._conditions)
        return next((run for rule in rules if (run := rule())), None)

    @cached_property
    def side(self) -> list[ColumnClues]:
        """The columns that say where along a curve a row lies."""
        named = [
            column
            for column in self.clues
            if (column.is_quantity and _names_an_x(column)) or (not column.is_quantity and time_kind(column.column))
        ]
        if any(map(_is_a_data_set, self._quantities)):
            return named or [column for column in self._quantities if not _is_a_data_set(column)]
        if named or self.is_x_given or self.purpose.has_x is False:
            return named
        first = self._quantities[:1]
        return [column for column in first if _could_be_x(column)]

    @property
    def has_side(self) -> bool:
        return self.is_x_given or bool(self.side)

    @cached_property
    def _quantities(self) -> list[ColumnClues]:
        return [column for column in self.clues if column.is_quantity and not column.column.heading.is_statistic]

    @cached_property
    def _readings(self) -> list[ColumnClues]:
        """All that could have been measured."""
        labels = (*ERRORS, Meaning.ROW_NUMBER, Meaning.REMARK)
        return [
            column
            for column in self._quantities
            if column not in self.side
            and column.meaning not in labels
            and not is_count(column.header)
            and (column.meaning not in CLUSTERS or numbered(column.header))
        ]

    def _spanned(self) -> Run | None:
        """Replicates under one header, which may stand in any row of the head."""
        for level in range(max((len(column.column.heading.groups) for column in self._quantities), default=0)):
            labelled = [(_group(column.column.heading, level), column) for column in self._quantities]
            spans = [(name, [column for _, column in own]) for name, own in groupby(labelled, lambda pair: pair[0])]
            spans = [(name, own) for name, own in spans if name and _are_replicates(own, level)]
            names = [name for name, _ in spans]
            if not spans or len(set(names)) < len(names) or (len(spans) == 1 and _is_doubtful(spans[0][1])):
                continue
            if _name_different_quantities(names) or len({_unit(own[0]) for _, own in spans}) > 1:
                spans = spans[:1]
            picks = [Pick(column.place, name) for name, own in spans for column in own]
            return Run(across_of([name for name, _ in spans]), picks)
        return None

    def _wells(self) -> Run | None:
        # A well that is empty or overflows stays in, so that the line suits the next plate too.
        wells = [Pick(n, heading.name) for n, heading in enumerate(self.table.headings) if well_name(heading.name)]
        places = {column.place for column in self.clues}
        wells = [one for one in wells if one.position in places or self.table.column_at(one.position).missing.all()]
        numbers = {column.place for column in self._quantities}
        is_read = 2 * sum(one.position in numbers for one in wells) > sum(one.position in places for one in wells)
        return Run(Across.WELLS, wells) if is_read and _are_wells([one.label for one in wells]) else None

    def _settings(self) -> Run | None:
        """Doses or times as headers. Of several such rows, as the cycle, the time and the temperature, the time's."""
        levels = range(max((len(column.column.heading.groups) for column in self._quantities), default=0))
        row_names = [read_header(_group(self.table.headings[0], level)) for level in levels]
        for level in sorted(levels, key=lambda level: row_names[level].word != "time"):
            members = [column for column in self._quantities if _is_setting(_group(column.column.heading, level))]
            # A reader may take turns with several kinds of reading, and says which in another row of the head.
            kinds = [_kind(column.column.heading, level) for column in members]
            members = [column for column, kind in zip(members, kinds, strict=True) if kind == kinds[0]]
            picks = [Pick(column.place, _group(column.column.heading, level)) for column in members]
            labels = [one.label for one in picks]
            if len(set(labels)) < _FEWEST_WITHOUT_A_WORD or (level and len(set(labels)) < len(labels)):
                continue
            if len({self.table.column_at(one.position).unit for one in picks}) == 1:
                return Run(Across.REPLICATES if count_up(labels) and self.has_side else Across.SETTINGS, picks)
        return None

    def _occasions(self) -> Run | None:
        """As "Visit 1", "Visit 2" and "Visit 3". A model cannot read these as numbers."""
        members = [column for column in self._quantities if counts_time(column.header)]
        is_one_series = len({stem_of(column.header) for column in members}) == 1
        return _run(Across.CONDITIONS, members) if is_one_series and len(members) >= _FEWEST_WITHOUT_A_WORD else None

    def _replicates(self) -> Run | None:
        """Numbered headers: "Rep 1" and "Rep 2", or "WT 1" to "KO 3"."""
        families: dict[str, list[ColumnClues]] = defaultdict(list)
        for column in self._readings:
            if parts := numbered(column.header):
                families[parts[0]].append(column)
        families = {stem: own for stem, own in families.items() if len(own) > 1 and len(set(map(_unit, own))) == 1}
        named = {stem: own for stem, own in families.items() if replicate_noun(stem)}
        if named:
            members = [column for own in named.values() for column in own]
            if len(named) == 1 or _name_different_quantities(list(named)) or len(set(map(_unit, members))) > 1:
                return _run(Across.REPLICATES, next(iter(named.values())))
            return _run(Across.CONDITIONS, members)
        readings = self._readings
        is_one_family = list(families.values()) == [readings] and len(readings) >= _FEWEST_WITHOUT_A_WORD
        if is_one_family and readings[0].meaning in MEASURED and count_up([one.header for one in readings]):
            is_placed = self.has_side or not self.purpose.has_x
            return _run(Across.REPLICATES, readings) if is_placed and _are_alike(readings, _ALIKE_IN_SIZE) else None
        return None

    def _conditions(self) -> Run | None:
        """Every column of readings, if they are of one kind and something says so."""
        readings, purpose = self._readings, self.purpose
        headers = [column.header for column in readings]
        if len(readings) < 2 or (purpose.has_x and not self.has_side):
            return None
        are_data_sets = all(map(_is_a_data_set, readings))
        # Two columns can be compared as they stand, and only so in pairs.
        if purpose.compares and len(readings) == 2 and (not are_data_sets or is_before_and_after(headers)):
            return None
        if len(set(map(_unit, readings))) > 1 or not all(column.column.heading.own for column in readings):
            return None
        if _name_different_quantities(headers):
            return None
        if are_data_sets:
            return _run(Across.CONDITIONS, readings)
        if any(column.is_balanced and column.distinct <= 2 for column in readings):  # It marks rows, as with 0 and 1.
            return None
        return _run(Across.CONDITIONS, readings) if self._are_conditions(readings) else None

    def _are_conditions(self, readings: Sequence[ColumnClues]) -> bool:
        headers = [column.header for column in readings]
        meanings = {read_header(stem_of(header)).meaning for header in headers}
        if any(map(is_control, headers)) or meanings == {Meaning.CONDITION}:
            return _are_alike(readings, _ALIKE_WITH_A_CONTROL)
        if not _are_alike(readings, _ALIKE_IN_SIZE):
            return False
        if all(map(_is_a_mean, headers)):
            return self.has_side
        if len(readings) < _FEWEST_WITHOUT_A_WORD or any(map(_SYMBOL.fullmatch, headers)):
            return False
        if self.purpose.has_x is False:
            has_labels = any(column.repeats for column in self.clues if not column.is_quantity)
            return self.purpose.compares and not (has_labels or self.has_side)
        is_x_named = self.is_x_given or any(_names_an_x(column) or not column.is_quantity for column in self.side)
        return is_x_named and _rise_and_fall_together(readings)


def across_of(labels: Sequence[str], is_asked_for: bool = False) -> Across:
    """Going by the headers alone. "WT 1" and "WT 2" are replicates only where the user has picked just those."""
    distinct = list(dict.fromkeys(labels))
    if _are_wells(distinct):
        return Across.WELLS
    if len(distinct) == 1:
        return Across.REPLICATES
    if all(map(_is_setting, distinct)):
        return Across.SETTINGS
    stem, *other_stems = set(map(stem_of, distinct))
    names_conditions = read_header(stem).meaning is Meaning.CONDITION or counts_time(distinct[0])
    is_counted = replicate_noun(stem) or (is_asked_for and count_up(labels) and not names_conditions)
    return Across.REPLICATES if is_counted and not other_stems else Across.CONDITIONS


def is_count(header: str) -> bool:
    """Whether it says how many readings a mean is of."""
    return re.split(r"[\s_]", header_key(header))[-1] == "n"


def _run(across: Across, columns: Sequence[ColumnClues]) -> Run:
    return Run(across, [Pick(column.place, column.header) for column in columns])


def _group(heading: Heading, level: int) -> str:
    return heading.groups[level] if level < len(heading.groups) else ""


def _kind(heading: Heading, but_level: int) -> list[str]:
    return [stem_of(text) for level, text in enumerate(heading.groups) if level != but_level and not is_number(text)]


def _is_a_data_set(column: ColumnClues) -> bool:
    """As Prism has one for each condition. Only there does a head of one row give a column further names."""
    heading = column.column.heading
    return len(heading.groups) == 1 and bool(heading.others)


def _unit(column: ColumnClues) -> str:
    return column.column.unit or unit_in(column.column.heading.own)


def _names_an_x(column: ColumnClues) -> bool:
    """ "Drug 10 µM" and "Day 3" name one condition, and "t (s)" an axis."""
    words = column.words
    is_varied = words.is_step or (words.meaning in VARIED and (bool(words.word) or not column.place))
    return is_varied and not numbered(column.header) and not _is_setting(column.header)


def _could_be_x(column: ColumnClues) -> bool:
    if column.meaning is not Meaning.UNKNOWN or numbered(column.header) or is_control(column.header):
        return False
    steps = np.diff(column.values[np.isfinite(column.values)])
    return len(steps) > 1 and bool((steps >= 0).all() or (steps <= 0).all())


def _is_setting(label: str) -> bool:
    return is_number(split_quantity(label)[0]) or is_time(label) or read_dated(label) is not None


def _is_a_mean(header: str) -> bool:
    wording = summary_wording(header)
    return wording is not None and "mean" in wording.statistics


def _are_wells(labels: Sequence[str]) -> bool:
    if len(labels) < _FEWEST_WITHOUT_A_WORD or not all(map(well_name, labels)):
        return False
    if len(labels) >= _FEWEST_OF_A_LARGE_PLATE:
        return True
    rows, numbers = zip(*map(well_place, labels), strict=True)
    # D1, D7 and D14 are days.
    is_a_block = len(set(rows)) > 1 or max(numbers) - min(numbers) < len(numbers)
    is_in_capitals = all(label[0].isupper() for label in labels)
    return is_a_block and is_in_capitals and max(rows) < _USUAL_ROWS


def _are_replicates(columns: Sequence[ColumnClues], level: int) -> bool:
    """Whether nothing in the other rows of the head makes them different quantities."""
    headings = [column.column.heading for column in columns]
    texts = [text for heading in headings for n, text in enumerate(heading.groups) if text and n != level]
    if len(columns) == 1:
        # A mean beside its SD, or all that is left of a set of replicates.
        is_named_apart = headings[0].name != _group(headings[0], level) and bool(headings[0].others)
        return is_named_apart and all(map(_is_a_mean, texts))
    numbers = [text for text in texts if is_number(text)]
    if numbers and not count_up(numbers):
        return False
    are_counted = all(numbered(text) or len(text) == 1 for text in texts) and len(set(texts)) == len(texts)
    is_one_kind = len({stem_of(text) for text in texts if len(text) > 1}) <= 1
    are_labels = any(is_time(text) or read_header(stem_of(text)).meaning in VARIED for text in texts)
    return are_counted and is_one_kind and not are_labels and len(set(map(_unit, columns))) == 1


def _is_doubtful(columns: Sequence[ColumnClues]) -> bool:
    """Of the only span. Numbers with no header may be anything, and a header that repeats may name two channels."""
    headings = [column.column.heading for column in columns]
    is_guessed = any(heading.is_spanned for heading in headings) or len({heading.own for heading in headings}) == 1
    is_title = any(len(heading.groups) > 1 for heading in headings)
    has_no_word = is_guessed and not (len(columns) >= _FEWEST_WITHOUT_A_WORD and _are_alike(columns, _ALIKE_IN_SIZE))
    return is_title or has_no_word or _is_setting(headings[0].own)


def _name_different_quantities(headers: Sequence[str]) -> bool:
    """As "OD rep" and "GFP rep" do, or "y" and "z"."""
    clues = (read_header(_OF_NO_QUANTITY.sub("", header)) for header in headers)
    return len({clue.word if clue.meaning in MEASURED | VARIED else "" for clue in clues}) > 1


def _are_alike(columns: Sequence[ColumnClues], factor: float) -> bool:
    sizes = [np.nanmax(np.abs(column.values)) for column in columns]
    return bool(max(sizes) / factor <= min(sizes))


def _rise_and_fall_together(columns: Sequence[ColumnClues]) -> bool:
    values = np.array([column.values for column in columns])
    values = values[:, np.isfinite(values).all(axis=0)]
    if values.shape[1] < _FEWEST_WITHOUT_A_WORD:
        return False
    with np.errstate(all="ignore"):
        typical = np.median(values, axis=0)
        # A blank or a dead culture may stay flat.
        alike = [np.corrcoef(own, typical)[0, 1] > _ALIKE_IN_SHAPE for own in values]
    return bool(sum(alike) >= max(_FEWEST_WITHOUT_A_WORD, len(alike) / 2))
