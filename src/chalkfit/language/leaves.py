"""The leaves of a model's expressions, before it meets any data."""

from collections.abc import Mapping
from dataclasses import dataclass

from chalkfit.expressions import Expr, Leaf, make_leaf
from chalkfit.language.source import Span
from chalkfit.series import Kernel


class ColumnLeaf(Leaf):
    """The row's value in a data column."""

    __slots__ = ()
    kind = "column"
    value: str

    @property
    def name(self) -> str:
        return self.value


class MatchesLeaf(Leaf):
    """Whether the row's cell in a column is some text."""

    __slots__ = ()
    kind = "matches"
    value: tuple[str, str]

    @property
    def column(self) -> str:
        return self.value[0]

    @property
    def text(self) -> str:
        return self.value[1]


class ParameterLeaf(Leaf):
    """A parameter. Of one with levels, the row's own."""

    __slots__ = ()
    kind = "parameter"
    value: str

    @property
    def name(self) -> str:
        return self.value


class AtLevels(Leaf):
    """An expression at other levels than the row's own, as in a["control"].

    It has that as its argument, so that a walk finds the parameters inside it.
    """

    __slots__ = ()
    kind = "at"
    chooses = True
    value: tuple[tuple[str, str | None], ...]

    @property
    def inner(self) -> Expr:
        return self.args[0]

    @property
    def index(self) -> tuple[str, ...]:
        """The columns whose levels `inner` ranges over."""
        return tuple(column for column, _ in self.value)

    @property
    def pinned(self) -> dict[str, str]:
        """The levels that are named, by column. In the other columns of `index`, the row's own level counts."""
        return {column: level for column, level in self.value if level is not None}


class CurveLeaf(Leaf):
    """A random curve at the row's place. It has arguments, so that a walk finds what it depends on."""

    __slots__ = ()
    kind = "curve"
    value: tuple[str, Kernel, tuple[str, ...]]

    @property
    def name(self) -> str:
        return self.value[0]

    @property
    def kernel(self) -> Kernel:
        return self.value[1]

    @property
    def within(self) -> tuple[str, ...]:
        """The columns whose levels have a curve each."""
        return self.value[2]

    @property
    def size(self) -> Expr:
        return self.args[0]

    @property
    def length(self) -> Expr:
        return self.args[1]

    @property
    def along(self) -> Expr:
        return self.args[2]


class SummaryLeaf(Leaf):
    """The mean, sd or sum of its argument: over the levels that it has, or else over the fitted rows."""

    __slots__ = ()
    kind = "summary"
    value: tuple[str, tuple[str, ...]]

    @property
    def function(self) -> str:
        return self.value[0]

    @property
    def index(self) -> tuple[str, ...]:
        """The columns that its argument has in square brackets. Empty if it also has a row's own values."""
        return self.value[1]

    @property
    def inner(self) -> Expr:
        return self.args[0]


@dataclass(frozen=True)
class DoseTable:
    """How the doses of one line are read from the table."""

    state: str
    within: tuple[str, ...]  # the columns whose levels have their own doses
    cells: tuple[Expr, ...]  # the columns, and comparisons with text, that are taken from a dose's row
    marks: tuple[str, ...]  # the columns in which a value makes a row a dose
    voids: tuple[str, ...]  # those in which a zero leaves nothing of it
    time: Expr  # with 1 for any parameter, which is enough to put doses in order
    span: Span


class ScheduleLeaf(Leaf):
    """Where the doses of the row's level begin, among all those from the table."""

    __slots__ = ()
    kind = "schedule"
    value: DoseTable


def summary_leaf(function: str, inner: Expr, index: tuple[str, ...]) -> SummaryLeaf:
    return make_leaf(SummaryLeaf, (function, index), (inner,))


def schedule_leaf(doses: DoseTable) -> ScheduleLeaf:
    return make_leaf(ScheduleLeaf, doses)


def is_of_other_rows(expr: Expr) -> bool:
    """Whether what stands within it is taken from other rows than the one in hand."""
    return isinstance(expr, AtLevels | SummaryLeaf)


def curve_leaf(name: str, kernel: Kernel, within: tuple[str, ...], size: Expr, length: Expr, along: Expr) -> CurveLeaf:
    return make_leaf(CurveLeaf, (name, kernel, within), (size, length, along))


def column_leaf(name: str) -> ColumnLeaf:
    return make_leaf(ColumnLeaf, name)


def matches_leaf(column: str, text: str) -> MatchesLeaf:
    return make_leaf(MatchesLeaf, (column, text))


def parameter_leaf(name: str) -> ParameterLeaf:
    return make_leaf(ParameterLeaf, name)


def at_levels(inner: Expr, levels: Mapping[str, str | None]) -> AtLevels:
    """`levels` has each column of the index, with a level or with None for the row's own."""
    return make_leaf(AtLevels, tuple(levels.items()), (inner,))


def is_condition(expr: Expr) -> bool:
    """Whether it can stand for true or false. A bare column can, as it may hold 0 and 1."""
    return expr.is_test or isinstance(expr, MatchesLeaf | ColumnLeaf)
