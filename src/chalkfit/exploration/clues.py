"""What a column's header and its contents suggest of its part in the experiment."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.errors import DataError
from chalkfit.exploration.headers import CLUSTERS, ERRORS, HeaderClue, Meaning, read_header, stem
from chalkfit.tables import Column, Table

# Steps that differ by less than this share are even. Rounded dilutions, as 1, 3, 10, stay within it.
_EVEN = 0.15
# With fewer values, even steps or an order arise by chance.
_FEWEST_FOR_A_PATTERN = 4
# In a planned layout no level has over this many times the rows of another, even after some were lost.
_BALANCED = 1.5
# A column with more different numbers is not read as text too, which is slow.
_MOST_SPELT_OUT = 30


@dataclass(frozen=True, eq=False)
class ColumnClues:
    column: Column
    place: int  # in the table, from the left
    words: HeaderClue

    @property
    def header(self) -> str:
        return self.column.header

    @cached_property
    def present(self) -> Bools:
        return ~self.column.missing

    @cached_property
    def values(self) -> Floats:
        """NaN where a cell is no number."""
        return self.column.readable()[0]

    @cached_property
    def is_quantity(self) -> bool:
        """Whether it holds numbers. A few cells may be unreadable, which is for the user to mend."""
        return bool(np.isfinite(self.values).sum() > self.present.sum() / 2)

    @cached_property
    def meaning(self) -> Meaning:
        """That of the header, unless the contents speak against it or say more."""
        meaning = self.words.meaning
        if self.is_quantity:
            names_levels = meaning in CLUSTERS or meaning is Meaning.ROW_NUMBER
            # "Rep 1" above readings is no label.
            return Meaning.UNKNOWN if names_levels and not (self.is_whole or self.is_balanced) else meaning
        if meaning is not Meaning.UNKNOWN:
            return meaning
        return self._label_words.meaning if self._label_words.meaning in CLUSTERS else meaning

    @property
    def noun(self) -> str:
        """One of the known words for what a level is, such as "litter"; or empty."""
        if self.meaning not in CLUSTERS:
            return ""
        return self.words.word if self.words.meaning in CLUSTERS else self._label_words.word

    @cached_property
    def codes(self) -> Ints:
        """A number for each level, the same for all missing cells."""
        if self.is_quantity and self.words.meaning not in CLUSTERS:
            levels, codes = np.unique(self.values, return_inverse=True)
            if self.is_whole or len(levels) > _MOST_SPELT_OUT:
                return codes
        # As labels, 1.1 and 1.10 differ.
        known: dict[str, int] = {}
        return np.array([known.setdefault(label, len(known)) for label in self.column.labels().tolist()], np.intp)

    @cached_property
    def counts(self) -> Ints:
        """Of the rows of each level."""
        return np.unique(self.codes[self.present], return_counts=True)[1]

    @property
    def distinct(self) -> int:
        return len(self.counts)

    @property
    def repeats(self) -> bool:
        """Whether its levels have two rows or more on average."""
        return bool(self.counts.mean() >= 2)

    @property
    def is_balanced(self) -> bool:
        return bool(self.repeats and self.counts.max() <= _BALANCED * self.counts.min())

    @cached_property
    def is_in_blocks(self) -> bool:
        """Whether the rows of each level stand together."""
        changes = np.count_nonzero(np.diff(self.codes[self.present]))
        return self.repeats and changes == self.distinct - 1

    @property
    def takes_turns(self) -> bool:
        """Whether its levels come in runs of one length."""
        codes = self.codes[self.present]
        ends = np.flatnonzero(np.diff(codes, prepend=-1, append=-1))
        return self.repeats and bool(np.ptp(np.diff(ends)) == 0)

    @cached_property
    def is_whole(self) -> bool:
        return self.is_quantity and bool((self._numbers == np.round(self._numbers)).all())

    @property
    def counts_rows(self) -> bool:
        """Whether it runs 1, 2, 3 or 0, 1, 2 down the table."""
        return self.counts_up and self._numbers[0] in (0, 1)

    @property
    def counts_up(self) -> bool:
        """Whether it rises by 1 from each row to the next, as a logger's records do."""
        return self.is_quantity and bool((np.diff(self._numbers) == 1).all())

    @property
    def is_sorted(self) -> bool:
        steps = np.diff(self._numbers)
        return self.distinct >= _FEWEST_FOR_A_PATTERN and bool((steps >= 0).all() or (steps <= 0).all())

    @cached_property
    def is_evenly_spaced(self) -> bool:
        """On a plain scale, or as a series of dilutions."""
        levels = np.unique(self._numbers)
        return _has_even_steps(levels) or _has_even_steps(np.log(levels[levels > 0]))

    @property
    def has_names(self) -> bool:
        """Whether its labels are words, such as HeLa and U2OS, and no series, such as A, B or m1, m2."""
        if self.is_quantity:
            return False
        return sum(any(map(str.isalpha, rest[1:])) for rest in self._label_stems) > self.distinct / 2

    @cached_property
    def _numbers(self) -> Floats:
        return self.values[np.isfinite(self.values)]

    @cached_property
    def _label_words(self) -> HeaderClue:
        """What labels such as "mouse 1" and "mouse 2" say."""
        first, *others = self._label_stems
        return HeaderClue(Meaning.UNKNOWN) if others or not first else read_header(first)

    @cached_property
    def _label_stems(self) -> set[str]:
        """The labels without the numbers at their ends."""
        labels = set(self.column.labels()[self.present].tolist())
        return {label.rstrip("0123456789") for label in labels}


def clues_in(table: Table) -> list[ColumnClues]:
    """For each column that a model can name, and that is not empty."""
    stems = {stem(header) for header in table.headers}
    found = []
    for place, header in enumerate(table.headers):
        with suppress(DataError):  # Another column has the same header.
            column = table.column(header)
            if header.strip() and not column.missing.all():
                found.append(ColumnClues(column, place, _words_of(column, stems)))
    return found


def _words_of(column: Column, stems: Collection[str]) -> HeaderClue:
    """With what the file says of it besides its header."""
    words = read_header(column.header, stems)
    if column.heading.is_statistic and words.meaning not in ERRORS:
        return HeaderClue(Meaning.OTHER_ERROR)
    if words.meaning is Meaning.UNKNOWN and column.unit:
        return read_header(f"{column.header} ({column.unit})", stems)
    return words


def cells(columns: Sequence[ColumnClues], rows: Bools) -> Ints:
    """For these rows, a number from 0 for each combination of the columns' levels."""
    combined = np.zeros(np.count_nonzero(rows), np.intp)
    for column in columns:
        combined = np.unique(combined * (column.codes.max() + 1) + column.codes[rows], return_inverse=True)[1]
    return combined


def _has_even_steps(levels: Floats) -> bool:
    if len(levels) < _FEWEST_FOR_A_PATTERN:
        return False
    with np.errstate(all="ignore"):
        steps = np.diff(levels)
        return bool(np.ptp(steps) <= _EVEN * steps.mean())
