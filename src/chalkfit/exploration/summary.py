"""A summary of each column of a table, and its rows in groups."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.errors import DataError, OptionError
from chalkfit.exploration.data_lines import header_literal
from chalkfit.exploration.headers import read_header
from chalkfit.exploration.timing import TimeColumn, TimeKind, read_time_column, time_kind
from chalkfit.exploration.wide import Wide, X, Y, runs_down
from chalkfit.results import strict
from chalkfit.tables import Column, Table
from chalkfit.tables.finding.choosing import option_for
from chalkfit.tables.repeats import repeats_in
from chalkfit.tables.spelling import is_number, quoted
from chalkfit.tables.units import split_header
from chalkfit.tables.wells import well_name
from chalkfit.version import __version__

# A column with more different values than this is taken to hold measurements, not labels.
MOST_GROUPS = 1_000
_MOST_WELLS = 1_536
_MOST_LEVELS_LISTED = 12  # as in other lists that are shown
_MOST_STACKED_LISTED = 12  # More columns of one kind get one line for all.
NO_GROUP = "(missing)"


@dataclass(frozen=True)
class ColumnSummary:
    header: str
    # "unreadable" is a column that a model could not use as it stands, such as numbers with some text among them.
    kind: Literal["numbers", "whole numbers", "true or false", "times", "dates", "text", "empty", "unreadable"]
    present: int = 0
    missing: int = 0
    distinct: int = 0
    limits: int = 0  # cells such as <0.05, which count at their number in what follows
    minimum: float | None = None
    median: float | None = None
    maximum: float | None = None
    levels: Mapping[str, int] = field(default_factory=dict)  # of text: the commonest, with their counts
    problem: str | None = None
    unit: str = ""  # from the file; for times and dates, that of the numbers above
    read_with: str = ""  # for times and dates: the words that follow the header in a `data` line
    first: str = ""  # the earliest time or date, as it is written
    last: str = ""


@dataclass(frozen=True, repr=False)
class ExplorationResult:
    table: Table
    columns: tuple[ColumnSummary, ...]
    by: str | None  # the header of the column that splits the rows
    groups: Mapping[str, Ints]  # without `by`, one that has no name
    level: float  # of the confidence bands
    times: Mapping[str, TimeColumn] = field(default_factory=dict)  # by header, those that can be read as numbers
    wide: Wide | None = None
    # Of a wide table, once it is stacked. None if `table` is that already, as a join makes necessary.
    stacked: "ExplorationResult | None" = None

    @property
    def source(self) -> str:
        return self.table.source

    @property
    def measured(self) -> list[str]:
        """The headers of the columns that are worth a figure."""
        numbers = [column for column in self.columns if column.kind in ("numbers", "whole numbers") or _is_axis(column)]
        numbers = [column for column in numbers if column.header != self.by]
        varying = [column for column in numbers if column.distinct > 1]
        return [column.header for column in varying or numbers]

    @property
    def notes(self) -> list[str]:
        """On how the table and its numbers were read."""
        own = [note for header in self.measured if header not in self.times for note in self.numeric(header).notes()]
        on_times = [note for header in self.measured if header in self.times for note in self.times[header].notes]
        on_turning = ["The headers seem to run down the first column. If so, add --transpose."]
        return [*(on_turning if self.seems_turned else []), *self.table.notes, *on_times, *own]

    @property
    def seems_turned(self) -> bool:
        return not self.wide and runs_down(self.table)

    @property
    def long(self) -> "ExplorationResult":
        """With one measurement in each row."""
        return self.stacked or self

    @property
    def along(self) -> str | None:
        """Of a wide table: the header in `long` of what its readings are drawn against, if there is any."""
        if not self.wide:
            return None
        long = self.long
        usable = {*long.measured, *long.times}
        headers = [header for header in self.wide.axes if header in usable]
        return min(headers, key=lambda header: read_header(header).counts_steps, default=None)

    @property
    def data_lines(self) -> list[str]:
        """Those by which a model reads a wide table."""
        if not self.wide:
            return []
        along = self.along
        words = f" {self.long.times[along].words}" if along and along in self.long.times else ""
        if along is None or along == self.wide.by:
            return [self.wide.line + words]
        return [f"data {X} = {header_literal(along)}{words}", self.wide.line]

    @property
    def listed(self) -> list[ColumnSummary]:
        """The `columns`, with one entry for all that are stacked if they are many."""
        if not (self.wide and self.stacked) or len(self.wide.picks) <= _MOST_STACKED_LISTED:
            return list(self.columns)
        places = [one.position for one in self.wide.picks]
        (readings,) = (column for column in self.stacked.columns if column.header == Y)
        header = f"{self.wide.labels[0]} to {self.wide.labels[-1]} ({len(places):,} columns)"
        missing = sum(self.columns[place].missing for place in places)
        entries = dict(enumerate(self.columns)) | dict.fromkeys(places)
        entries[places[0]] = replace(readings, header=header, missing=missing)
        return [entry for entry in entries.values() if entry]

    def means_the_stack(self, y: str | None) -> bool:
        """Whether a figure of `y` is one of all the stacked columns, and not of a single column."""
        return y is None or (y == Y and self.long.table.has(Y)) or bool(self.wide and self.wide.asked_as == y)

    def foremost(self, count: int) -> list[str]:
        """Of `measured`, those with the most distinct values, in their order. One that counts the rows comes last."""
        worth = {}
        for column in self.columns:
            is_consecutive = (column.minimum, column.maximum) in ((0, column.distinct - 1), (1, column.distinct))
            counts_rows = is_consecutive and column.distinct == len(self.table)
            worth[column.header] = 0 if counts_rows else column.distinct
        kept = set(sorted(self.measured, key=lambda header: -worth[header])[:count])
        return [header for header in self.measured if header in kept]

    def numeric(self, header: str) -> Column:
        """Raises DataError if there is no such column, or if it holds text."""
        column = self.table.column(header)
        column = self.times[column.header].numbers if column.header in self.times else column
        column.measurements()
        return column

    def title_of(self, header: str) -> str:
        """For an axis, with the file's unit. Stacked readings take the title of their table."""
        column = self.table.column(header)
        if column.header in self.times:
            numbers = self.times[column.header].numbers
            return f"time ({numbers.unit})" if self.wide and column.header == self.wide.by else numbers.header
        name = column.header
        if self.wide and not self.stacked and name == Y:
            title = next((table.title for table in self.table.found if table.is_read), "")
            name = title if any(map(str.isalpha, title)) else f"reading {title}".strip()
        return f"{name} ({column.unit})" if column.unit and column.unit != split_header(name)[1] else name

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        wide: dict[str, Any] | None = None
        if self.wide:
            wide = {"across": self.wide.across.value, "headers": self.wide.labels, "data_lines": self.data_lines}
            wide |= {"is_stacked": self.stacked is None}
        return strict(
            {
                "source": self.source,
                "read": list(self.table.account),
                "tables": [table._asdict() | {"option": option_for(table)} for table in self.table.found],
                "rows": len(self.table),
                "columns": [asdict(column) for column in self.columns],
                "wide": wide,
                "by": self.by,
                "groups": {name: len(rows) for name, rows in self.groups.items()} if self.by else None,
                "notes": self.notes,
                "version": __version__,
            }
        )


def summarise(table: Table, by: str | None, mass: float) -> ExplorationResult:
    """As it stands."""
    columns = []
    times: dict[str, TimeColumn] = {}
    for column in map(table.column, table.headers):
        kind = time_kind(column)
        summary, time = _of_times(table, column, kind) if kind else (_summary(column), None)
        columns.append(summary)
        times |= {column.header: time} if time else {}
    if by is None:
        return ExplorationResult(table, tuple(columns), None, {"": np.arange(len(table))}, mass, times)
    column = table.column(by)
    return ExplorationResult(table, tuple(columns), column.header, groups_of(column), mass, times)


def groups_of(column: Column) -> dict[str, Ints]:
    """The rows of each level, in the order in which the levels first appear."""
    codes: dict[str, int] = {}
    found = np.array([codes.setdefault(label or NO_GROUP, len(codes)) for label in column.labels().tolist()])
    if len(codes) > (_MOST_WELLS if all(map(well_name, codes)) else MOST_GROUPS):
        raise OptionError(
            f"--by {quoted(column.header)} makes {len(codes):,} groups, past the limit of {MOST_GROUPS:,}. "
            "Choose a column of labels rather than of measurements."
        )
    rows_by_group = np.argsort(found, kind="stable")
    ends = np.cumsum(np.bincount(found))
    return dict(zip(codes, np.split(rows_by_group, ends[:-1]), strict=True))


def _summary(column: Column) -> ColumnSummary:
    header = column.header
    is_present = ~column.missing
    present, missing = int(is_present.sum()), int((~is_present).sum())
    if not present:
        return ColumnSummary(header, "empty", present, missing)
    try:
        values, marks = (part[is_present] for part in column.measurements())
    except DataError as error:
        counts = Counter(column.labels()[is_present].tolist())
        numbers = sum(count for label, count in counts.items() if is_number(label))
        if numbers >= present / 2:
            return ColumnSummary(header, "unreadable", present, missing, len(counts), problem=str(error))
        levels = dict(counts.most_common(_MOST_LEVELS_LISTED))
        return ColumnSummary(header, "text", present, missing, len(counts), levels=levels)
    if np.isin(values, (0, 1)).all():
        counts = Counter(column.labels()[is_present].tolist())
        if all(label.isalpha() for label in counts):
            return ColumnSummary(header, "true or false", present, missing, len(counts), levels=dict(counts))
    kind: Any = "whole numbers" if (values == np.round(values)).all() else "numbers"
    low, middle, high = map(float, (values.min(), np.median(values), values.max()))
    distinct = len(np.unique(values))
    limits = int((marks != 0).sum())
    return ColumnSummary(header, kind, present, missing, distinct, limits, low, middle, high, unit=column.unit)


def _of_times(table: Table, column: Column, kind: TimeKind) -> tuple[ColumnSummary, TimeColumn | None]:
    """And its numbers, if there is one way to read them."""
    is_present = ~column.missing
    repeats = repeats_in(column, np.flatnonzero(is_present))
    summary = ColumnSummary(column.header, kind, len(repeats.codes), int((~is_present).sum()), len(repeats.labels))
    if kind == "dates" and 2 * summary.distinct <= summary.present:  # They name batches.
        counts = Counter(dict(zip(repeats.labels, np.bincount(repeats.codes).tolist(), strict=True)))
        summary = replace(summary, levels=dict(counts.most_common(_MOST_LEVELS_LISTED)))
    try:
        time = read_time_column(table, column)
        values = time.numbers.measurements()[0]
    except DataError as error:
        # As labels they are of use, whichever way they are meant.
        problem = None if summary.levels else str(error)
        return replace(summary, first=repeats.labels[0], last=repeats.labels[-1], problem=problem), None
    first, last = (column.text_at(row) for row in (np.nanargmin(values), np.nanargmax(values)))
    low, middle, high = map(float, np.nanquantile(values, [0, 0.5, 1]))
    summary = replace(summary, minimum=low, median=middle, maximum=high, first=first, last=last)
    return replace(summary, unit=time.numbers.unit, read_with=time.words), time


def _is_axis(column: ColumnSummary) -> bool:
    """Whether it holds times along which to draw, and not the dates of batches."""
    return bool(column.read_with) and (not column.levels or column.distinct > _MOST_LEVELS_LISTED)
