"""The rows of a page, cut into tables."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.errors import DataError
from chalkfit.tables.areas import Area
from chalkfit.tables.capacity import HEAD_ROWS, MAX_TABLES
from chalkfit.tables.finding.endings import OpenTable, Sequel
from chalkfit.tables.finding.heads import Head, HeadFinder
from chalkfit.tables.finding.survey import PageSurvey, RowKind
from chalkfit.tables.finding.wanted import Wanted

# A title stands no further above its table than this.
_ROWS_UP_TO_A_TITLE = 3


@dataclass(frozen=True, eq=False)
class Block:
    survey: PageSurvey
    head: Head
    stop: int

    @property
    def rows(self) -> range:
        """Those of its data."""
        return range(self.head.first_data, self.stop)

    @cached_property
    def filled_rows(self) -> Ints:
        """Without the empty ones and the comments."""
        return np.flatnonzero(self.survey.rows[self.rows.start : self.stop] >= RowKind.WORDS) + self.rows.start

    @cached_property
    def columns(self) -> Ints:
        """Those with a header or with data."""
        survey, rows = self.survey, self.filled_rows
        is_used = survey.kinds[rows if len(rows) else self.rows].any(axis=0)
        if self.head.header is not None:
            is_used |= survey.kinds[self.head.header] > 0
        return np.flatnonzero(is_used)

    @property
    def area(self) -> Area:
        return self.area_to(self.stop)

    def area_to(self, stop: int) -> Area:
        return self.survey.page.area(range(self.head.top, stop), range(self.columns[0], self.columns[-1] + 1))

    @property
    def is_all_pairs(self) -> bool:
        """Whether each of its rows could be a setting."""
        return bool(self.survey.is_pair[self.filled_rows].all())

    @property
    def title(self) -> str:
        survey = self.survey
        if survey.page.is_transposed:  # Its title has become a column with a header alone.
            has_data = survey.kinds[self.rows.start : self.stop, self.columns[0]].any()
            is_titled = self.head.header is not None and not has_data
            return survey.first_text(self.head.top) if is_titled else ""
        return title_above(survey, self.head.top)


def title_above(survey: PageSurvey, row: int) -> str:
    """The nearest text above, if it stands alone in its row."""
    for above in range(row - 1, -1, -1)[:_ROWS_UP_TO_A_TITLE]:
        if survey.rows[above] > RowKind.RULE:
            return survey.first_text(above) if survey.filled[above] == 1 else ""
    return ""


def find_blocks(survey: PageSurvey, wanted: Wanted, other_heads: Collection[int] = ()) -> list[Block]:
    """From the top down. No table runs on into the rows `other_heads`."""
    blocks: list[Block] = []
    done = 0
    for block in _with_numbers(survey, wanted, other_heads):
        top = min(block.head.rows, default=block.head.top)
        blocks += [*_without_numbers(survey, range(done, top), wanted), block]
        done = block.stop
        if len(blocks) > MAX_TABLES:
            raise DataError(
                f"{survey.page.source} has more than {MAX_TABLES:,} tables, which is the limit. "
                "Say where the one to read is, as in --range A1:D500."
            )
    return [*blocks, *_without_numbers(survey, range(done, len(survey)), wanted)]


def to_the_end(block: Block) -> Block:
    """With all the rows of the page below it."""
    return replace(block, stop=int(np.flatnonzero(block.survey.filled)[-1]) + 1)


def _with_numbers(survey: PageSurvey, wanted: Wanted, other_heads: Collection[int]) -> Iterator[Block]:
    runs = survey.runs
    first = done = 0
    while first < len(runs):
        table = OpenTable(survey, HeadFinder(survey, done, runs[first], wanted).head(), runs[first], wanted)
        last = first
        for following in range(first + 1, len(runs)):
            run = runs[following]
            sequel = Sequel.OTHER_TABLE if run.start in other_heads else table.sequel(runs[following - 1].stop, run)
            if sequel == Sequel.OTHER_TABLE:
                if first < last == following - 1 and _is_title(survey, runs[last], table):
                    last -= 1
                break
            if sequel == Sequel.SAME_TABLE:
                last = following
        stop, limit = runs[last].stop, len(survey)
        first = last + 1
        if first < len(runs):
            limit = HeadFinder(survey, stop, runs[first], wanted).head().top
        done = table.end(stop, limit)
        yield Block(survey, table.head, done)


def _is_title(survey: PageSurvey, run: range, table: OpenTable) -> bool:
    """Whether it is a number that stands alone between two tables, as a wavelength does."""
    is_alone = len(run) == 1 and survey.filled[run.start] == 1 and survey.rows[run.start - 1] == RowKind.EMPTY
    return bool(is_alone and table.width > 2)


def _without_numbers(survey: PageSurvey, rows: range, wanted: Wanted) -> Iterator[Block]:
    """Tables of words alone, such as a plate's map. An empty row ends one only if another header follows."""
    filled = np.flatnonzero(survey.rows[rows.start : rows.stop] >= RowKind.REMARK) + rows.start
    if not len(filled):
        return
    is_near = (np.arange(len(filled)) < HEAD_ROWS) | (survey.rows[filled - 1] == RowKind.EMPTY)
    near = filled[is_near][: 2 * HEAD_ROWS].tolist()
    held = {row: wanted.among(survey.texts(row).values()) for row in near}
    best = max(held.values(), key=wanted.worth)
    if best:
        alike = [row for row, names in held.items() if names == best]
        headers = [alike[0], *(row for row in alike[1:] if survey.texts(row) == survey.texts(alike[0]))]
    else:
        worded = [row for row in near if survey.rows[row] == RowKind.WORDS]
        widest = min(2, survey.filled[worded].max(initial=0))
        headers = [row for row in worded if survey.filled[row] >= widest][:1]
    for header, limit in zip(headers, [*headers[1:], rows.stop], strict=False):
        last = int(filled[filled < limit][-1])
        yield Block(survey, Head(header, (header,), header + 1, frozenset(held.get(header, ()))), last + 1)
