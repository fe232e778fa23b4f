"""Whether the rows that come next belong to a table, begin another, or stand aside from it.

Rows that are wrongly left out are lost, whereas rows that are wrongly kept end in an error that offers --range. So in
doubt the table goes on.
"""

import re
from collections.abc import Hashable
from enum import Enum, auto

from chalkfit.tables.advice import stands_for_a_reading
from chalkfit.tables.finding.heads import Head, HeadFinder
from chalkfit.tables.finding.survey import CellKind, PageSurvey, RowKind, Shape
from chalkfit.tables.finding.wanted import Wanted
from chalkfit.tables.spelling import header_key
from chalkfit.tables.strays.outline import stem
from chalkfit.tables.strays.words import names_a_control, names_a_setting, summary_wording

_BREAKS = (RowKind.EMPTY, RowKind.MARKER, RowKind.RULE)
# Two words or more, which a label hardly has where the other rows have numbers.
_CLOSING_WORDS = re.compile(r"(?i)\bend|[^\W\d]{2} [^\W\d]{2}")
# So many different words where a table has numbers are no remarks on a failed measurement.
_NAMES_OF_A_SURE_HEADER = 3
# Of a longer stretch of words between numbers, the first rows tell what it is.
_WORDED_ROWS_COMPARED = 5


class Sequel(Enum):
    SAME_TABLE = auto()
    OTHER_TABLE = auto()
    ASIDE = auto()  # settings or summaries, which end the table unless more of its rows follow


class OpenTable:
    """A table whose end is not yet known."""

    def __init__(self, survey: PageSurvey, head: Head, first_run: range, wanted: Wanted) -> None:
        self._survey, self._wanted, self.head = survey, wanted, head
        self.stop = first_run.stop
        self._header = {} if head.header is None else survey.texts(head.header)
        self._first_run = range(max(head.first_data, first_run.start), first_run.stop)
        self._shape = survey.shape(self._first_run)
        self._is_all_pairs = bool(survey.is_pair[first_run.start])
        self._is_all_labelled = bool(survey.is_labelled[first_run.start : first_run.stop].all())
        # A large table may be cut by thousands of gaps, of which few differ.
        self._accepted: set[Hashable] = set()

    def take(self, run: range) -> None:
        self.stop = run.stop
        self._is_all_pairs = self._is_all_pairs and bool(self._survey.is_pair[run.start])
        self._is_all_labelled = self._is_all_labelled and bool(self._survey.is_labelled[run.start])

    def sequel(self, start: int, run: range) -> Sequel:
        """What the rows from `start` to the end of `run` are to it."""
        between = self._survey.rows[start : run.start].tolist()
        is_apart = start > self.stop or any(kind in _BREAKS for kind in between)
        worded = [start + n for n, kind in enumerate(between) if kind == RowKind.WORDS]
        key = is_apart, self._look_of(run.start), *map(self._look_of, worded[:_WORDED_ROWS_COMPARED])
        if key in self._accepted:
            return Sequel.SAME_TABLE
        found = self._judge(start, run, is_apart)
        if found == Sequel.SAME_TABLE:
            self._accepted.add(key)
            own = self._survey.shape(run)
            self._shape = Shape(self._shape.used | own.used, self._shape.numeric | (own.numeric & ~self._shape.used))
        return found

    def is_like_its_rows(self, row: int) -> bool:
        kinds = self._survey.kinds
        return bool(self._first_run) and bool((kinds[row] == kinds[self._first_run.start]).all())

    def end(self, limit: int) -> int:
        """One past its last row. Rows without numbers may follow its last numbers, up to the row `limit`."""
        survey, end, gaps = self._survey, self.stop, 0
        for row in range(self.stop, limit):
            kind = survey.rows[row]
            if kind in _BREAKS:
                gaps += 1
            elif kind == RowKind.REMARK:
                end = end if gaps else row + 1
            elif self._lacks_only_numbers(row) or not (gaps or self._is_closing_line(row)):
                end, gaps = row + 1, 0
            else:
                break
        return end

    def _look_of(self, row: int) -> Hashable:
        survey = self._survey
        kinds, opening = survey.kinds[row], survey.page.cells[row, survey.first[row]]
        if not survey.is_labelled[row]:
            return kinds.tobytes(), bool(self._header) and survey.first_text(row) == next(iter(self._header.values()))
        words = survey.page.cells[row, (kinds == CellKind.TEXT) & self._shape.numeric]
        return kinds.tobytes(), stem(opening), *words.tolist()

    def _judge(self, start: int, run: range, is_apart: bool) -> Sequel:
        survey = self._survey
        finder = HeadFinder(survey, start, run, self._wanted)
        head = finder.head()
        if self._header and survey.texts(run.start) == self._header:
            return Sequel.OTHER_TABLE if is_apart or run.start > start else Sequel.SAME_TABLE
        if head.header is not None and survey.texts(head.header) == self._header:
            # A header that is printed again, with nothing to set it apart, only marks a new page.
            is_reprinted = not is_apart and head.first_data - start <= len(self.head.rows)
            return Sequel.SAME_TABLE if is_reprinted else Sequel.OTHER_TABLE
        rows = range(max(head.first_data, run.start), run.stop) or run
        differs = self._differs(rows)
        if head.header is not None and self._is_another_header(head, finder, is_apart, differs):
            return Sequel.OTHER_TABLE
        is_interrupted = is_apart or run.start > start
        if differs and (self._is_preamble(is_apart) or (is_interrupted and not self._header)):
            return Sequel.OTHER_TABLE
        return Sequel.ASIDE if self._stands_aside(run, is_apart) else Sequel.SAME_TABLE

    def _differs(self, rows: range) -> bool:
        """Whether these rows have other columns than the table, or other things in them."""
        own, known = self._survey.shape(rows), self._shape
        is_new = own.used & ~known.used
        is_new[list(self._header)] = False
        had_words = known.used & ~known.numeric
        shares_numbers = (own.numeric & known.numeric).any()
        return bool(is_new.any() or (own.numeric & had_words).any() or not shares_numbers or self._clashes(rows.start))

    def _clashes(self, row: int) -> list[str]:
        """The row's words that stand where the table has numbers, and do not stand for one."""
        words = (text for c, text in self._survey.texts(row, CellKind.TEXT).items() if self._shape.numeric[c])
        return [text for text in words if not self._is_reading(text)]

    def _is_reading(self, text: str) -> bool:
        is_mistyped = text.lstrip("<>-")[:1].isdigit() and " " not in text
        return is_mistyped or stands_for_a_reading(text) or text in self._wanted.cell_texts

    def _is_another_header(self, head: Head, finder: HeadFinder, is_apart: bool, differs: bool) -> bool:
        assert head.header is not None
        survey, row = self._survey, head.header
        is_likelier = self._wanted.worth(head.wanted) > self._wanted.worth(self.head.wanted)
        if is_likelier or (head.wanted and head.wanted == self.head.wanted and (is_apart or differs)):
            return True
        if self._has_known_label(row):
            return False
        if survey.rows[row] == RowKind.NUMBERS:  # It could be a control's row, such as "blank,0.1,0.2".
            is_data = names_a_control(survey.first_text(row)) or self._is_summary(row)
            return not is_data and differs and (is_apart or self._is_preamble(is_apart))
        if finder.is_data(row):
            return False
        names = len(set(self._clashes(row)))
        if is_apart:
            shares_a_name = not set(map(header_key, survey.texts(row).values())).isdisjoint(self._header_keys)
            return differs or shares_a_name or names > 1 or self._is_preamble(is_apart)
        if not differs or names >= _NAMES_OF_A_SURE_HEADER:
            return differs
        ends_the_labels = self._is_all_labelled and not survey.is_labelled[head.first_data]
        return bool(not self.head.wanted and survey.filled[row] > 1 and (self._is_all_pairs or ends_the_labels))

    @property
    def _header_keys(self) -> set[str]:
        return set(map(header_key, self._header.values()))

    def _is_preamble(self, is_apart: bool) -> bool:
        """Whether it is itself a list of settings."""
        if not self._is_all_pairs or self.head.wanted:
            return False
        names = [*list(self._header.values())[:1], *self._labels]
        return not self._header or any(map(names_a_setting, names)) or (is_apart and self._wanted.is_by_place)

    def _stands_aside(self, run: range, is_apart: bool) -> bool:
        survey, row = self._survey, run.start
        if is_apart and not (survey.shape(run).numeric & self._shape.numeric).any():
            return True
        labels = survey.column_texts(survey.first[row], run)
        has_replicates = 2 * len(set(map(stem, labels))) <= len(labels)
        if not survey.is_labelled[row] or has_replicates or names_a_control(labels[0]) or self._has_known_label(row):
            return False
        if self._labels and survey.is_labelled[self._first_run.start] and names_a_setting(self._labels[0]):
            return False  # Its rows are quantities, with such names all through.
        settings = sum(map(names_a_setting, labels))
        is_short = bool(survey.is_pair[row]) and survey.filled[self._first_run].min(initial=0) > 2
        is_misfit = is_short or bool(self._clashes(row))
        if not is_apart:
            return is_misfit and settings > 0 and bool(survey.is_pair[row])
        if is_misfit:
            return is_short or settings > 0 or self._is_summary(row) or (survey.is_pair[row] and len(labels) > 1)
        return self._is_summary(row) or settings > 1 or labels[0].endswith((":", "="))

    def _is_summary(self, row: int) -> bool:
        wording = summary_wording(self._survey.first_text(row))
        return wording is not None and wording.is_whole and (wording.is_unmistakable or bool(self._clashes(row)))

    @property
    def _labels(self) -> list[str]:
        """The first cells of its first rows."""
        rows = self._first_run
        return self._survey.column_texts(self._survey.first[rows.start], rows) if rows else []

    def _has_known_label(self, row: int) -> bool:
        return bool(self._survey.is_labelled[row]) and stem(self._survey.first_text(row)) in map(stem, self._labels)

    def _lacks_only_numbers(self, row: int) -> bool:
        """Whether it is a row of the table with no reading, or with a word such as ND for each."""
        kinds = self._survey.kinds[row]
        has_placeholder = (kinds[self._shape.numeric] != CellKind.BLANK).any()
        return not self._clashes(row) and bool(has_placeholder or self._has_known_label(row))

    def _is_closing_line(self, row: int) -> bool:
        """As "End of data". In a single column that could be a spoiled measurement."""
        is_alone = self._survey.filled[row] == 1 and self._shape.used.sum() > 1
        return bool(is_alone and any(map(_CLOSING_WORDS.search, self._clashes(row))))
