"""Where a table begins: its header, the rows that belong with that, and its first row of data.

A row of data that is taken for a part of the head is lost without a word, whereas a row of the head that is taken for
data ends in an error. So in doubt a row is data.
"""

from itertools import dropwhile, pairwise, takewhile
from typing import NamedTuple

import numpy as np

from chalkfit.tables.advice import limit_side, stands_for_a_reading
from chalkfit.tables.capacity import HEAD_ROWS
from chalkfit.tables.finding.survey import CellKind, PageSurvey, RowKind, Shape
from chalkfit.tables.finding.wanted import Wanted
from chalkfit.tables.spelling import read_number
from chalkfit.tables.strays.outline import stem
from chalkfit.tables.strays.words import names_a_column, names_an_axis, summary_wording
from chalkfit.tables.time_spelling import read_clock, read_dated
from chalkfit.tables.units import as_unit, is_row_of_units, split_header
from chalkfit.tables.wells import well_name

# Instruments write up to this many rows above a header, or below it: the sample, the channel, the unit, the statistic.
_MOST_FURTHER_ROWS = 4
# So many numbers below a word show it to be a column's name.
_ROWS_BELOW_A_NAME = 5
# Fewer numbers than this rise or fall by chance.
_FEWEST_IN_A_SERIES = 3


class Head(NamedTuple):
    header: int | None
    rows: tuple[int, ...]  # ascending, with the header among them
    first_data: int
    wanted: frozenset[str] = frozenset()  # the names that its rows hold

    @property
    def top(self) -> int:
        """The table's first row. What stands above its header may be only a title."""
        return self.first_data if self.header is None else self.header


class HeadFinder:
    """For the rows `body`, whose head can start no higher than the row `start`."""

    def __init__(self, survey: PageSurvey, start: int, body: range, wanted: Wanted) -> None:
        self._survey, self._body, self._wanted = survey, survey.reach(body), wanted
        self._shape: Shape = survey.shape(self._body)
        above = range(start, body.start)
        # In a long stretch of words, a header stands near one end.
        near = sorted({*above[:HEAD_ROWS], *above[-HEAD_ROWS:]})
        self._above = [row for row in near if survey.rows[row] != RowKind.EMPTY]
        self._start = start

    def head(self) -> Head:
        header = self._by_looks()
        named = self._by_names()
        if named is not None and (header is None or not self._has_own_table(header, named)):
            header = named
        if header is None:
            return Head(None, (), self._body.start)
        rows = (*self._rows_above(header), header, *self._rows_below(header))
        held = self._wanted.among(text for row in rows for text in self._survey.texts(row).values())
        return Head(header, rows, rows[-1] + 1, frozenset(held))

    def is_data(self, row: int) -> bool:
        """For a row without numbers: whether its cells are like those of the rows below."""
        survey = self._survey
        if (survey.kinds[row] == CellKind.MISSING).any():
            return True
        texts = survey.texts(row)
        for column, text in texts.items():
            below = survey.column_texts(column, range(row + 1, self._body.stop))
            if self._shape.numeric[column] or not self._shape.used[column]:
                is_placeholder = stands_for_a_reading(text) and not _is_mostly_names(texts, self._shape)
                if is_placeholder or text in self._wanted.cell_texts or text in below:
                    return True
            elif text in below or (any(map(str.isdigit, text)) and stem(text) in map(stem, below)):
                return True
        return False

    def _has_own_table(self, header: int, named: int) -> bool:
        """Whether the numbers are its own, so that the row `named`, higher up, heads a table of words."""
        names = {text for column, text in self._survey.texts(header).items() if self._shape.numeric[column]}
        return header > named and not self._adjoin(named, header) and len(names) > 1

    def _by_names(self) -> int | None:
        """The row with most of the wanted names; of several, the nearest to the data."""
        survey, body = self._survey, self._body
        rows = [*self._above, *([body.start] if len(body) > 1 or body.stop < len(survey) else [])]
        held = {row: self._wanted.among(survey.texts(row).values()) for row in rows if self._wanted.every}
        # A row of data may hold one of the numbers that head columns, but hardly all of them.
        if held.get(body.start) and not self._holds_all_numbers(body.start):
            del held[body.start]
        most = max(map(self._wanted.worth, held.values()), default=None)
        best = [row for row, names in held.items() if names and self._wanted.worth(names) == most]
        likely = [row for row in best if row != body.start and not self.is_data(row)]
        return likely[-1] if likely else next(iter(best), None)

    def _holds_all_numbers(self, row: int) -> bool:
        held = self._wanted.among(self._survey.texts(row).values())
        return all(name in held for name in self._wanted.names if read_number(name) or read_clock(name))

    def _by_looks(self) -> int | None:
        worded = self._worded_header()
        is_narrow = worded is not None and self._is_too_narrow(worded)
        if (worded is None or is_narrow) and self._has_numbers_for_names():
            return self._body.start
        if worded is None:
            return self._commented_header()
        is_setting = is_narrow and (self._wanted.is_by_place or (worded > 0 and self._survey.is_pair[worded - 1]))
        is_under_a_gap = is_narrow and not self._adjoin(worded, self._body.start)
        return None if is_setting or is_under_a_gap else worded

    def _worded_header(self) -> int | None:
        """Of the rows directly above the data, the one that names most columns."""
        survey = self._survey
        rows: list[int] = []
        for row in reversed(self._above):
            if rows and not self._adjoin(row, rows[-1]) and not all(map(self.is_data, rows)):
                break
            if survey.rows[row] == RowKind.MARKER and not as_unit(survey.first_text(row)):
                break
            if survey.rows[row] == RowKind.WORDS:
                rows.append(row)
        covering = [row for row in rows if self._covers(row)]
        names = [row for row in covering if not self.is_data(row)] or covering[-1:]
        return max(names, key=self._rank, default=None)

    def _rank(self, row: int) -> tuple[bool, int, bool, int, int]:
        """Greater for the likelier header."""
        texts = self._survey.texts(row)
        over_data = {text for column, text in texts.items() if self._shape.used[column]}
        is_sentence = len(texts) == 1 and self._survey.first_text(row).count(" ") > 1
        has_units = self._is_units(row) or len(as_unit(self._survey.first_text(row))) > 1
        return not is_sentence, len(over_data), not has_units, len(texts), row

    def _covers(self, row: int) -> bool:
        used = np.flatnonzero(self._shape.used)
        named = np.flatnonzero(self._shape.used & (self._survey.kinds[row] != CellKind.BLANK))
        # A title stands alone at the left.
        is_title = self._survey.filled[row] == 1 and self._survey.first[row] == used[0] and len(used) > 1
        return bool(len(named)) and not is_title

    def _is_too_narrow(self, row: int) -> bool:
        """Whether it is a name and a value, above a wider table."""
        survey, first = self._survey, self._survey.first[row]
        is_a_pair = survey.is_pair[row] and not survey.kinds[row, first + 2 :].any()
        return bool(is_a_pair and survey.filled[self._body.start] > 2 and survey.first[self._body.start] == first)

    def _has_numbers_for_names(self) -> bool:
        """Whether the first row is a header such as "time,0.1,0.5" or "well,0,15,30"."""
        survey, row = self._survey, self._body.start
        below = [n for n in self._body[1 : 1 + 2 * _ROWS_BELOW_A_NAME] if survey.rows[n] == RowKind.NUMBERS]
        below = below[:_ROWS_BELOW_A_NAME]
        if not below:
            return False
        kinds = survey.kinds[below]
        has_numbers_below = (kinds == CellKind.NUMBER).any(axis=0) & (kinds != CellKind.TEXT).all(axis=0)
        if survey.is_pair[row] and survey.filled[below].min() > 2:
            return False
        words = survey.texts(row, CellKind.TEXT)
        if any(has_numbers_below[column] and not stands_for_a_reading(text) for column, text in words.items()):
            return True
        dates = [[read_dated(text) for text in survey.texts(n, CellKind.NUMBER).values()] for n in (row, below[0])]
        if len(dates[0]) > 1 and all(dates[0]) and not any(dates[1]):
            return True
        return self._is_series(row) and self._is_unlike(row, below)

    def _is_series(self, row: int) -> bool:
        steps = np.diff([_value(text) for text in self._survey.texts(row, CellKind.NUMBER).values()])
        return len(steps) + 1 >= _FEWEST_IN_A_SERIES and bool((steps > 0).all() or (steps < 0).all())

    def _is_unlike(self, row: int, below: list[int]) -> bool:
        """Whether it lacks the label that the rows below have, or spells its numbers otherwise than all of them."""
        survey = self._survey
        column = survey.first[below[0]]
        stems = set(map(stem, survey.page.cells[below, column]))
        own = survey.texts(row).get(column, "")
        lacks_a_label = not own and bool(survey.is_labelled[below].all())
        is_odd_one_out = own and len(below) > 1 and len(stems) == 1
        if lacks_a_label or (stem(own) not in stems and (is_odd_one_out or names_a_column(own))):
            return True
        return bool(survey.is_labelled[row]) and self._marks(row) not in map(self._marks, below)

    def _commented_header(self) -> int | None:
        """NumPy writes its header as a comment, and some names start with #."""
        survey = self._survey
        remarks = [row for row in self._above if survey.rows[row] == RowKind.REMARK]
        remarks = [row for row in remarks if survey.first_text(row).strip("#-= ")]
        if not remarks or survey.filled[remarks[-1]] < survey.filled[self._body.start]:
            return None
        if RowKind.MARKER in survey.rows[remarks[-1] : self._body.start]:
            return None
        first, *others = survey.texts(remarks[-1]).values()
        has_a_name = not all(map(read_number, [first.lstrip("# "), *others]))
        return remarks[-1] if has_a_name else None

    def _rows_above(self, header: int) -> list[int]:
        survey = self._survey

        def names_columns(row: int) -> bool:
            is_title = survey.filled[row] == 1 and survey.first[row] <= survey.first[header]
            return survey.rows[row] == RowKind.WORDS and not is_title

        higher = range(header - 1, self._start - 1, -1)[:_MOST_FURTHER_ROWS]
        return sorted(takewhile(names_columns, higher))

    def _rows_below(self, header: int) -> list[int]:
        found: list[int] = []
        for row in [row for row in (*self._above, *self._body[: _MOST_FURTHER_ROWS + 1]) if row > header]:
            if self._survey.rows[row] == RowKind.RULE:
                continue
            if row not in self._body:
                is_further = self._is_further(header, row)
            else:
                is_first = row == self._body.start
                numbers_columns = is_first and any(self._numbers_columns(above, row) for above in (header, *found))
                is_further = numbers_columns or self._describes_columns(row)
            if len(found) == _MOST_FURTHER_ROWS or not is_further:
                break
            found.append(row)
        return found

    def _describes_columns(self, row: int) -> bool:
        """Whether it gives the time or the temperature at which each column was read, above the rows of the wells."""
        survey = self._survey
        words = list(survey.texts(row, CellKind.TEXT).values())
        if len(words) != 1 or not names_an_axis(words[0]) or survey.filled[row] < _FEWEST_IN_A_SERIES:
            return False
        below = [survey.first_text(n) for n in range(row + 1, self._body.stop)[:_ROWS_BELOW_A_NAME] if survey.filled[n]]
        labels = list(dropwhile(names_an_axis, below))
        # Among treatments one may be called "Temperature", and among quantities one "Time (s)".
        are_numbered = all(text[-1:].isdigit() and not read_number(text) for text in labels)
        follows_times = names_an_axis(survey.first_text(row - 1)) and _has_unit(survey.first_text(row - 1))
        is_plain = _has_unit(words[0]) and (are_numbered or follows_times)
        return len(labels) > 1 and (is_plain or all(map(well_name, labels)))

    def _is_further(self, header: int, row: int) -> bool:
        """Whether a row of words under the header holds units, or more names."""
        survey, texts = self._survey, self._survey.texts(row)
        over_numbers = [text for column, text in texts.items() if self._shape.numeric[column]]
        # "A" alone is rather a label than amperes.
        is_a_label = list(texts) == [survey.first[header]] and survey.filled[header] > 1
        if survey.rows[row] == RowKind.REMARK or not over_numbers or is_a_label or self.is_data(row):
            return False
        has_other_names = self._wanted.among(over_numbers) - self._wanted.among(survey.texts(header).values())
        if self._is_units(row) or len(set(over_numbers)) > 1 or has_other_names:
            return True
        # As "Mean" or "Raw data" under each of several samples.
        lacks_a_label = survey.first[self._body.start] not in texts
        return len(over_numbers) > 1 and (lacks_a_label or bool(summary_wording(over_numbers[0])))

    def _numbers_columns(self, header: int, row: int) -> bool:
        """Whether a row with numbers names the columns under a spanning header, as 1, 2, 3, 1, 2, 3 does."""
        survey = self._survey
        own, above = survey.texts(row), survey.texts(header)
        if row + 1 >= self._body.stop or survey.rows[row + 1] != RowKind.NUMBERS:
            return False
        if self._holds_all_numbers(row) and self._wanted.among(own.values()) - self._wanted.among(above.values()):
            return self._has_numbers_for_names() or self._is_series(row)
        edges = pairwise([*above, max(own) + 1])
        spans = [[own[column] for column in range(left, right) if column in own] for left, right in edges]
        spans = [span for span in spans if len(span) > 1]
        count_up = bool(spans) and all(span == [str(n + 1) for n in range(len(span))] for span in spans)
        are_alike = len(spans) > 1 and all(span == spans[0] and len(set(span)) == len(span) for span in spans)
        numbers = list(survey.texts(row, CellKind.NUMBER).values())
        size = len(set(numbers))
        counts_again = 1 < size < len(numbers) and numbers == [str(n % size + 1) for n in range(len(numbers))]
        # Measured counts can do either, so the row must also differ from the next.
        label = own.get(survey.first[row + 1], "")
        is_over_numbers = survey.kinds[row + 1, survey.first[row + 1]] == CellKind.NUMBER
        has_no_label = not label or names_a_column(label) or (is_over_numbers and not read_number(label))
        is_over_decimals = self._marks(row + 1) > self._marks(row)
        if count_up or (spans and counts_again):
            return has_no_label or is_over_decimals
        are_settings = bool(spans) and not label and is_over_decimals and self._is_series(row)
        return are_settings or (are_alike and has_no_label)

    def _marks(self, row: int) -> set[str]:
        """Those of decimals and of times that its numbers have."""
        return set(".,:").intersection("".join(self._survey.texts(row, CellKind.NUMBER).values()))

    def _is_units(self, row: int) -> bool:
        return is_row_of_units([text for c, text in self._survey.texts(row).items() if self._shape.numeric[c]])

    def _adjoin(self, upper: int, lower: int) -> bool:
        return not np.isin(self._survey.rows[upper + 1 : lower], (RowKind.EMPTY, RowKind.MARKER)).any()


def _is_mostly_names(texts: dict[int, str], shape: Shape) -> bool:
    """Among other words over numbers, "High" and "-" are a name and a unit."""
    words = [text for column, text in texts.items() if not shape.worded[column]]
    is_few = 2 * sum(map(stands_for_a_reading, words)) < len(words)
    return is_few or (is_row_of_units(words) and not any(map(limit_side, words)))


def _has_unit(header: str) -> bool:
    return bool(split_header(header)[1])


def _value(text: str) -> float:
    number, clock = read_number(text), read_clock(text)
    return number.readings[0] if number else clock.from_hours if clock else np.nan
