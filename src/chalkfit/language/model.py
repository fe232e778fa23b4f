"""A resolved model: immutable, and independent of any data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from chalkfit.distributions.distribution import Distribution, expressions_in
from chalkfit.expressions import Expr, leaves, walk
from chalkfit.language.leaves import (
    AtLevels,
    ColumnLeaf,
    CurveLeaf,
    DoseTable,
    MatchesLeaf,
    ParameterLeaf,
    ScheduleLeaf,
    column_leaf,
    is_of_other_rows,
    parameter_leaf,
)
from chalkfit.language.source import Source, Span
from chalkfit.language.syntax import Statement

if TYPE_CHECKING:
    from chalkfit.dynamics.solver import Solver

# The column that counts the rows, from 1. Every model has it unless it declares this name, and no file need hold it.
ROW = "row"
# What stands for it in a table of rows to predict. Plates have a column "row" of their own.
ROW_HEADER = "row in the data"


@dataclass(frozen=True)
class Timing:
    """How a column of times becomes one of numbers."""

    header: str  # that of the times
    unit: str  # s, min, h or d
    forms: frozenset[str]  # what follows `as`: "hm", "ms", "dmy", "mdy", "ymd", "clock" or "duration"


@dataclass(frozen=True)
class DataColumn:
    name: str
    header: str  # in the table that is fitted, once columns are stacked and times converted
    unit: str
    span: Span
    counts_rows: bool = False  # whether it is `ROW`, and so not in the file
    # What `columns(...)` lists: each a header, a pattern, or the two ends of a range.
    stack: tuple[tuple[str, ...], ...] = ()
    labels_of: str = ""  # after `by`: the name of the stacked column whose headers it holds
    timing: Timing | None = None
    lent_by: Source | None = None  # the text that `span` is in, if that is another model's

    @property
    def read_header(self) -> str:
        """Its header before times are converted."""
        return self.timing.header if self.timing else self.header

    @property
    def expr(self) -> ColumnLeaf:
        return column_leaf(self.name)


@dataclass(frozen=True)
class Parameter:
    name: str
    index: tuple[str, ...]  # the columns whose levels it ranges over
    prior: Distribution
    # Where it can lie: its prior's support, narrowed by `ordered`. These may hold earlier parameters.
    lower: Expr
    upper: Expr
    unit: str
    start: float | None
    span: Span
    # Whether its levels are a hierarchy written by hand, as z is in mu + tau * z[group].
    is_standardised: bool = False
    # After `correlated`: its prior as written. `prior` is then that given the parameters before it in the line.
    marginal: Distribution | None = None

    @property
    def expr(self) -> ParameterLeaf:
        return parameter_leaf(self.name)

    @property
    def parents(self) -> list[str]:
        """The parameters that its prior uses."""
        return parameters_in(*expressions_in(self.prior))

    @property
    def is_at_top(self) -> bool:
        """Whether its prior is a belief of its own, rather than a part of the model for the data."""
        return not self.is_standardised and all(expr.is_constant for expr in expressions_in(self.prior))


@dataclass(frozen=True)
class Correlation:
    names: tuple[str, ...]
    factor: tuple[tuple[Expr, ...], ...]  # the rows of the Cholesky factor of their correlations, up to the diagonal


@dataclass(frozen=True)
class Definition:
    name: str
    index: tuple[str, ...]
    expr: Expr
    unit: str
    is_derived: bool  # it depends on parameters and not on rows, so it is reported
    span: Span


@dataclass(frozen=True)
class Censoring:
    side: Literal["left", "right"]
    condition: Expr
    threshold: Expr | None  # None where the cell itself holds the limit
    is_past: Expr | None  # the part of the condition that compares with the threshold
    is_strict: bool  # whether the threshold itself is excluded, which matters for counts
    span: Span


@dataclass(frozen=True)
class StatedLimit:
    """Where the condition holds, the column's cell stands for the limit, whatever it holds."""

    column: str
    mark: Literal[-1, 1]  # -1 if the true value is at most the limit, 1 if at least
    limit: Expr  # in the column's own units
    condition: Expr
    span: Span


@dataclass(frozen=True)
class End:
    """One of the two in `first to last ~ ...`."""

    name: str
    expr: Expr


@dataclass(frozen=True)
class Likelihood:
    name: str
    response: Expr
    distribution: Distribution
    censoring: tuple[Censoring, ...]
    stated_limits: tuple[StatedLimit, ...]
    unit: str
    span: Span
    # If the value lies between two ends. `response` is then their middle, which serves only to name their columns.
    ends: tuple[End, End] | None = None
    # The random curves in its centre, each with what it is multiplied by.
    loads: Mapping[CurveLeaf, Expr] = field(default_factory=dict)

    @property
    def expressions(self) -> list[Expr]:
        limits = [part for rule in self.censoring for part in (rule.condition, rule.threshold) if part]
        return [self.response, *expressions_in(self.distribution), *limits]


@dataclass(frozen=True)
class State:
    name: str
    expr: Expr  # at the row's own time
    unit: str
    span: Span  # of its rate, or of its first reaction


@dataclass(frozen=True)
class Mechanism:
    """States that bear on each other, and so are solved together."""

    time: str  # the name of the column
    states: tuple[State, ...]
    solver: Solver  # without the doses from the table
    inputs: tuple[Expr, ...]  # of its system

    @property
    def dose_tables(self) -> list[DoseTable]:
        return [leaf.value for leaf in self.inputs if isinstance(leaf, ScheduleLeaf)]


@dataclass(frozen=True)
class Model:
    source: Source
    statements: tuple[Statement, ...]
    columns: Mapping[str, DataColumn]
    parameters: Mapping[str, Parameter]  # each after those that its prior and bounds use
    definitions: Mapping[str, Definition]
    likelihoods: tuple[Likelihood, ...]
    orderings: tuple[tuple[str, ...], ...]  # each from least to greatest
    correlations: tuple[Correlation, ...]
    spans: Mapping[Expr, Span]  # where each expression is first written
    notes: tuple[str, ...]  # what was assumed beyond the text
    mechanisms: tuple[Mechanism, ...] = ()
    # The means, sds and sums of data that it has been given as numbers. They stay so on any other rows.
    summaries: Mapping[Expr, Expr] = field(default_factory=dict)
    # Columns that are the same on all fitted rows. A state at a given time is reported if it uses no others.
    fixed: frozenset[str] = frozenset()

    @property
    def file_columns(self) -> dict[str, DataColumn]:
        """Those that a file must hold."""
        return {name: column for name, column in self.columns.items() if not column.counts_rows}

    @property
    def derived(self) -> list[Definition]:
        return [definition for definition in self.definitions.values() if definition.is_derived]

    @property
    def reported(self) -> list[Parameter | Definition]:
        """Parameters, then derived quantities, each as they are written."""
        parameters = sorted(self.parameters.values(), key=lambda parameter: parameter.span.start)
        return [*parameters, *sorted(self.derived, key=lambda definition: definition.span.start)]

    @property
    def curves(self) -> list[CurveLeaf]:
        """The random ones."""
        return [curve for likelihood in self.likelihoods for curve in likelihood.loads]

    @property
    def states(self) -> dict[str, State]:
        return {state.name: state for mechanism in self.mechanisms for state in mechanism.states}

    @property
    def solves(self) -> bool:
        """Whether it has states or roots."""
        return bool(self.mechanisms) or any(statement.kind == "solve" for statement in self.statements)

    @property
    def dose_tables(self) -> list[DoseTable]:
        return [table for mechanism in self.mechanisms for table in mechanism.dose_tables]

    @property
    def stated_limits(self) -> list[StatedLimit]:
        return [rule for likelihood in self.likelihoods for rule in likelihood.stated_limits]

    @property
    def number_columns(self) -> list[str]:
        """The columns that it reads as numbers, rather than as labels."""
        limits = [part for rule in self.stated_limits for part in (rule.limit, rule.condition)]
        of_doses = [cell for table in self.dose_tables for cell in table.cells]
        return [leaf.name for leaf in leaves(ColumnLeaf, *self.expressions, *limits, *of_doses, *self.summaries)]

    @property
    def response_columns(self) -> list[str]:
        return self.columns_in(*(likelihood.response for likelihood in self.likelihoods))

    @property
    def expressions(self) -> list[Expr]:
        """Those of the priors, the likelihoods and the definitions."""
        priors = [expr for parameter in self.parameters.values() for expr in expressions_in(parameter.prior)]
        measured = [expr for likelihood in self.likelihoods for expr in likelihood.expressions]
        return [*priors, *measured, *(definition.expr for definition in self.definitions.values())]

    def unit_of(self, likelihood: Likelihood) -> str:
        """Its own, or else that of its response or its first end."""
        name = likelihood.ends[0].name if likelihood.ends else likelihood.name
        return likelihood.unit or (self.columns.get(name) or self.definitions[name]).unit

    def columns_in(self, *exprs: Expr) -> list[str]:
        """The columns in which a row needs a value for these expressions to have one."""
        return columns_in(exprs, {name: parameter.index for name, parameter in self.parameters.items()})


def parameters_in(*exprs: Expr) -> list[str]:
    return [leaf.name for leaf in leaves(ParameterLeaf, *exprs)]


def columns_in(exprs: tuple[Expr, ...], indices: Mapping[str, tuple[str, ...]]) -> list[str]:
    """What the expressions range over, given the index of each parameter."""
    found: list[str] = []
    for current in walk(*exprs, stop=is_of_other_rows):
        match current:
            case ColumnLeaf():
                found.append(current.name)
            case MatchesLeaf():
                found.append(current.column)
            case ParameterLeaf():
                found += indices[current.name]
            case CurveLeaf():
                found += current.within
            case ScheduleLeaf():
                found += current.value.within
            case AtLevels():
                found += [column for column in current.index if column not in current.pinned]
    return list(dict.fromkeys(found))
