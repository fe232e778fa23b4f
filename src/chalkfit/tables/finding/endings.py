"""Whether the rows that come next belong to a table, begin another, or stand aside from it.

Rows that are wrongly left out are lost, whereas rows that are wrongly kept end in an error that offers --range. So only
words end a table: a header, or the names of settings and summaries. Empty rows and missing cells never do.
"""

import re
from collections.abc import Hashable
from enum import Enum, auto

from chalkfit.tables.advice import stands_for_a_reading
from chalkfit.tables.finding.heads import Head, HeadFinder
from chalkfit.tables.finding.survey import CellKind, PageSurvey, RowKind
from chalkfit.tables.finding.wanted import Wanted
from chalkfit.tables.spelling import header_key, is_number, label
from chalkfit.tables.strays.outline import stem
from chalkfit.tables.strays.words import names_a_control, names_a_setting, summary_wording

_BREAKS = frozenset({RowKind.EMPTY, RowKind.MARKER, RowKind.RULE})
# Two words or more, which a label hardly has where the other rows have numbers.
_CLOSING_WORDS = re.compile(r"(?i)\bend|[^\W\d]{2} [^\W\d]{2}")
# So many different words where a table has numbers are no remarks on a failed measurement.
_NAMES_OF_A_SURE_HEADER = 3
# Rows that are none of the model's are settings if so many have a setting's name, or so many each another name.
_SETTINGS_IN_A_LIST, _LONG_LIST = 3, 8
_LABELS_KEPT = 200  # They show what its labels are like.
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
        self._stop = first_run.stop
        self._header = {} if head.header is None else survey.texts(head.header)
        self._opening = None if head.header is None else survey.outline(head.header)[1]
        self._shape = survey.shape(range(0))
        self._labels: list[str] = []  # the first cells of some of its rows, where those are words
        self._placeholders = set(wanted.cell_texts)  # words that its rows have in place of numbers
        self._is_all_pairs = self._is_all_labelled = True
        self._learn(range(head.first_data, first_run.stop))
        # A large table may be cut by thousands of gaps, of which few differ.
        self._accepted: set[Hashable] = set()

    def sequel(self, start: int, run: range) -> Sequel:
        """What the rows from `start` to the end of `run` are to it. They are added if they belong to it."""
        between = self._survey.rows[start : run.start].tolist()
        follows_an_aside = start > self._stop
        is_apart = follows_an_aside or not _BREAKS.isdisjoint(between)
        worded = [start + n for n, kind in enumerate(between) if kind == RowKind.WORDS]
        key = is_apart, self._look_of(run.start), *map(self._look_of, worded[:_WORDED_ROWS_COMPARED])
        if key not in self._accepted:
            found = self._judge(start, run, is_apart)
            if found != Sequel.SAME_TABLE:
                return found
            if follows_an_aside and self._survey.is_pair[run.start] and self._is_new_label(run.start):
                return Sequel.ASIDE
            self._accepted.add(key)
            self._learn(run)
        self._stop = run.stop
        return Sequel.SAME_TABLE

    @property
    def width(self) -> int:
        return int(self._shape.used.sum())

    def end(self, stop: int, limit: int) -> int:
        """One past its last row. Rows without numbers may follow its last numbers, from `stop` up to `limit`."""
        end, is_apart = stop, False
        for row, kind in enumerate(self._survey.rows[stop:limit].tolist(), stop):
            if kind in _BREAKS:
                is_apart = True
            elif kind == RowKind.REMARK:
                end = end if is_apart else row + 1
            elif not (is_apart or self._is_closing_line(row)) or self._lacks_only_numbers(row):
                end, is_apart = row + 1, False
            elif self._clashes(row):
                break
        return end

    def _learn(self, rows: range) -> None:
        survey = self._survey
        self._shape = self._shape.with_more(survey.shape(rows))
        sampled = survey.sample(rows)
        self._is_numeric = self._shape.numeric.tolist()
        if len(self._labels) < _LABELS_KEPT:
            self._labels += map(survey.first_text, sampled[survey.is_labelled[sampled]])
        words = survey.page.cells[sampled][(survey.kinds[sampled] == CellKind.TEXT) & self._shape.numeric]
        self._placeholders.update(map(label, words))
        # A note or a wavelength may stand alone among settings.
        is_labelled = survey.is_labelled[sampled] | (survey.is_pair[sampled] & bool(self._labels))
        self._is_all_labelled = self._is_all_labelled and bool(is_labelled.all())
        self._is_all_pairs = self._is_all_pairs and bool(survey.is_pair[sampled].all())

    def _look_of(self, row: int) -> Hashable:
        """Equal for rows that are judged alike. Labels all are, but for those that may end a table."""
        pattern, opening, words = self._survey.outline(row)
        telling = (text for column, text in words.items() if self._is_numeric[column] or _may_end_a_table(text))
        return pattern, opening == self._opening, *map(stem, telling)

    def _judge(self, start: int, run: range, is_apart: bool) -> Sequel:
        survey = self._survey
        finder = HeadFinder(survey, start, run, self._wanted)
        head = finder.head()
        if self._header and self._header in (survey.texts(head.top), survey.texts(run.start)):
            # A header that is printed again, with nothing to set it apart, only marks a new page.
            is_reprinted = not is_apart and run.start - start <= len(self.head.rows)
            return Sequel.SAME_TABLE if is_reprinted else Sequel.OTHER_TABLE
        rows = range(max(head.first_data, run.start), run.stop) or run
        if head.header is not None:
            has_numbers = survey.rows[head.header] == RowKind.NUMBERS
            may_be_data = has_numbers or finder.is_data(head.header)
            if self._has_the_wanted_names(head, may_be_data):
                return Sequel.OTHER_TABLE
            if (has_numbers or not may_be_data) and self._is_another_header(head.header, rows, is_apart):
                return Sequel.OTHER_TABLE
        if self._is_preamble and (self._is_wider(rows) or not survey.is_labelled[rows.start]):
            return Sequel.OTHER_TABLE
        # Settings that stand one in a line, before a line such as "#DATA".
        is_announced = self.width == 1 and survey.rows[run.start - 1] in (RowKind.REMARK, RowKind.MARKER)
        if (is_announced or not self._header) and run.start > start and self._is_wider(rows):
            return Sequel.OTHER_TABLE
        return Sequel.ASIDE if self._stands_aside(run, is_apart) else Sequel.SAME_TABLE

    def _is_wider(self, rows: range) -> bool:
        """Whether these rows have numbers in a column that the table lacks."""
        is_new = self._survey.shape(rows).numeric & ~self._shape.used
        is_new[list(self._header)] = False
        return bool(is_new.any())

    def _clashes(self, row: int) -> list[str]:
        """The row's words that stand where the table has numbers, and do not stand for one."""
        texts = self._survey.texts(row, CellKind.TEXT)
        return [text for column, text in texts.items() if self._shape.numeric[column] and not self._is_reading(text)]

    def _is_reading(self, text: str) -> bool:
        is_mistyped = text.lstrip("<>-")[:1].isdigit() and " " not in text
        return is_mistyped or stands_for_a_reading(text) or text in self._placeholders

    def _has_the_wanted_names(self, head: Head, may_be_data: bool) -> bool:
        """Whether another head has more of them than the table's, or as many and is surely no row of the table."""
        if not head.wanted or (self._header and all(map(is_number, head.wanted))):
            return False  # Any row may happen to hold a number that heads a column.
        worth, own = self._wanted.worth(head.wanted), self._wanted.worth(self.head.wanted)
        is_no_row = not may_be_data or not self.width or bool(self._clashes(head.top))
        return worth > own or (worth == own and is_no_row)

    def _is_another_header(self, row: int, rows: range, is_apart: bool) -> bool:
        """For a row that looks like the header of `rows`. The surer the table is, the more it takes to end it."""
        survey = self._survey
        has_numbers, is_wider = survey.rows[row] == RowKind.NUMBERS, self._is_wider(rows)
        if not self._header or self._is_preamble:
            return not has_numbers or self._is_new_label(row) or is_wider
        if survey.is_labelled[row] and not self._is_new_label(row):
            return False
        words = survey.texts(row, CellKind.TEXT).items()
        shares_a_name = any(header_key(text) == header_key(self._header.get(column, "")) for column, text in words)
        if has_numbers:  # It could be a control's row, such as "blank,0.1,0.2".
            return is_apart and (shares_a_name or is_wider)
        if self._is_all_labelled and not self.head.wanted and not survey.is_labelled[rows.start]:
            return bool(survey.filled[row] > 1)
        names = len(set(self._clashes(row)))
        has_other_numbers = bool((survey.shape(rows).numeric & self._shape.worded).any())
        if not is_apart:
            return is_wider or (has_other_numbers and names >= _NAMES_OF_A_SURE_HEADER)
        return shares_a_name or is_wider or names > 1 or (has_other_numbers and names > 0 and not self.head.wanted)

    @property
    def _is_preamble(self) -> bool:
        """Whether it is itself a list of settings."""
        if self.head.wanted:
            return False
        if self._is_all_pairs and not self._header:
            return bool(self._labels) or self._survey.filled[self._stop - 1] == 1
        names = [*list(self._header.values())[:1], *self._labels]
        settings = len(set(filter(names_a_setting, names)))
        is_list = len(set(map(stem, names))) == len(names)
        if self._is_all_pairs and len(self._header) <= 2 and is_list and len(names) > 1 and settings:
            return True
        return self._is_all_labelled and (settings >= _SETTINGS_IN_A_LIST or (is_list and len(names) >= _LONG_LIST))

    def _stands_aside(self, run: range, is_apart: bool) -> bool:
        """Whether the rows stand beside the table's columns, or are plainly settings or summaries."""
        survey, row = self._survey, run.start
        own_columns = self._shape.used.copy()
        own_columns[list(self._header)] = True
        if is_apart and not (survey.shape(run).used & own_columns).any():
            return True
        if not own_columns[survey.first[row]] and survey.is_labelled[row] and self._clashes(row):
            return True
        labels = survey.column_texts(survey.first[row], run)
        has_replicates = len(set(map(stem, labels))) < len(labels)
        if not self._is_new_label(row) or has_replicates or names_a_control(labels[0]):
            return False
        if any(map(names_a_setting, self._labels)):
            return False  # Its rows are quantities or conditions, with such names all through.
        settings = sum(map(names_a_setting, labels))
        stands_among_numbers = labels[0] in self._clashes(row) and not self._shape.words[survey.first[row]]
        is_pair = bool(survey.is_pair[row])
        if stands_among_numbers and is_pair and (settings or (is_apart and len(set(labels)) > 1)):
            return True
        return is_apart and (self._is_summary(row) or (is_pair and settings > 1) or labels[0].endswith((":", "=")))

    def _is_summary(self, row: int) -> bool:
        wording = summary_wording(self._survey.first_text(row))
        return wording is not None and wording.is_whole and (wording.is_unmistakable or bool(self._clashes(row)))

    def _is_new_label(self, row: int) -> bool:
        """Whether the row starts with a word unlike those that the table's rows start with."""
        return bool(self._survey.is_labelled[row]) and stem(self._survey.first_text(row)) not in map(stem, self._labels)

    def _lacks_only_numbers(self, row: int) -> bool:
        """Whether it is a row of the table with no reading, or with a word such as ND for each."""
        survey = self._survey
        if (survey.kinds[row] == CellKind.MISSING).any() or not self._is_new_label(row):
            return True
        texts = survey.texts(row)
        has_placeholder = any(self._is_reading(text) for column, text in texts.items() if self._shape.numeric[column])
        return has_placeholder and set(self._clashes(row)) <= {survey.first_text(row)}

    def _is_closing_line(self, row: int) -> bool:
        """As "End of data". In a single column that could be a spoiled measurement."""
        is_alone = self._survey.filled[row] == 1 and self.width > 1
        return bool(is_alone and any(map(_CLOSING_WORDS.search, self._clashes(row))))


def _may_end_a_table(text: str) -> bool:
    return names_a_setting(text) or summary_wording(text) is not None
