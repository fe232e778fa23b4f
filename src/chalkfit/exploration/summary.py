"""A summary of each column of a table, and its rows in groups."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.errors import DataError, OptionError
from chalkfit.results import strict
from chalkfit.tables import Column, Table
from chalkfit.tables.spelling import is_number, quoted
from chalkfit.version import __version__

# A column with more different values than this is taken to hold measurements, not labels.
MOST_GROUPS = 1_000
_MOST_LEVELS_LISTED = 12  # as in other lists that are shown
_NO_GROUP = "(missing)"


@dataclass(frozen=True)
class ColumnSummary:
    header: str
    # "unreadable" is a column that a model could not use as it stands, such as numbers with some text among them.
    kind: Literal["numbers", "whole numbers", "true or false", "text", "empty", "unreadable"]
    present: int = 0
    missing: int = 0
    distinct: int = 0
    limits: int = 0  # cells such as <0.05, which count at their number in what follows
    minimum: float | None = None
    median: float | None = None
    maximum: float | None = None
    levels: Mapping[str, int] = field(default_factory=dict)  # of text: the commonest, with their counts
    problem: str | None = None


@dataclass(frozen=True, repr=False)
class ExplorationResult:
    table: Table
    columns: tuple[ColumnSummary, ...]
    by: str | None  # the header of the column that splits the rows
    groups: Mapping[str, Ints]  # without `by`, one that has no name
    level: float  # of the confidence bands

    @property
    def source(self) -> str:
        return self.table.source

    @property
    def measured(self) -> list[str]:
        """The headers of the columns that are worth a figure."""
        numbers = [column for column in self.columns if column.kind in ("numbers", "whole numbers")]
        numbers = [column for column in numbers if column.header != self.by]
        varying = [column for column in numbers if column.distinct > 1]
        return [column.header for column in varying or numbers]

    @property
    def notes(self) -> list[str]:
        """On how the table and its numbers were read."""
        own = [note for header in self.measured for note in self.table.column(header).notes()]
        return [*self.table.notes, *own]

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
        column.measurements()
        return column

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return strict(
            {
                "source": self.source,
                "rows": len(self.table),
                "columns": [asdict(column) for column in self.columns],
                "by": self.by,
                "groups": {name: len(rows) for name, rows in self.groups.items()} if self.by else None,
                "notes": self.notes,
                "version": __version__,
            }
        )


def explore_table(table: Table, by: str | None, mass: float) -> ExplorationResult:
    columns = tuple(_summary(table, header) for header in table.headers)
    if by is None:
        return ExplorationResult(table, columns, None, {"": np.arange(len(table))}, mass)
    column = table.column(by)
    return ExplorationResult(table, columns, column.header, _groups(column), mass)


def _groups(column: Column) -> dict[str, Ints]:
    """The rows of each level, in the order in which the levels first appear."""
    codes: dict[str, int] = {}
    found = np.array([codes.setdefault(label or _NO_GROUP, len(codes)) for label in column.labels().tolist()])
    if len(codes) > MOST_GROUPS:
        raise OptionError(
            f"--by {quoted(column.header)} makes {len(codes):,} groups, past the limit of {MOST_GROUPS:,}. "
            "Choose a column of labels rather than of measurements."
        )
    rows_by_group = np.argsort(found, kind="stable")
    ends = np.cumsum(np.bincount(found))
    return dict(zip(codes, np.split(rows_by_group, ends[:-1]), strict=True))


def _summary(table: Table, header: str) -> ColumnSummary:
    column = table.column(header)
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
    return ColumnSummary(header, kind, present, missing, distinct, limits, low, middle, high)
