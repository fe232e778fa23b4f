"""The rows that `--where` selects, and text that matches no row."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.binding.bare_headers import misspelt_headers, with_backticks
from chalkfit.binding.columns import Columns
from chalkfit.binding.conditions import doubtful_comparisons, is_equality, rows_where, split_level, unfilled_blocks
from chalkfit.binding.reading import as_used_by, columns_for
from chalkfit.errors import DataError, ModelError, OptionError, did_you_mean, listing, nearest
from chalkfit.expressions import Expr, Leaf, leaves, walk
from chalkfit.language import ROW, Model
from chalkfit.language.leaves import ColumnLeaf, MatchesLeaf, column_leaf, is_condition
from chalkfit.language.parser import parse_expression
from chalkfit.language.scope import CONSTANTS, Scope, Value
from chalkfit.language.source import Source
from chalkfit.language.syntax import Phrase
from chalkfit.tables import Column, Table
from chalkfit.tables.reshaping.files import FILE
from chalkfit.tables.spelling import quoted

# How alike a label must be to text that no row holds, for that to be a typo rather than a level that is absent.
_NEAR_MISS = 0.85


def select_rows(table: Table, where: str | None, model: Model | None = None) -> Table:
    """The table as the model reads it, on the rows where the condition holds. That may use the model's names."""
    if model:
        table = as_used_by(model, table)
    if where is None:
        return table
    condition, column, value_of, is_chosen = _tested(table, where, model)
    notes = [note for leaf in leaves(ColumnLeaf, condition) for note in column(leaf.name).notes(leaf.name)]
    if model and model.dose_tables:
        from chalkfit.binding.doses.selecting import with_their_doses

        tested: dict[Expr, Column] = {leaf: column(leaf.name) for leaf in leaves(ColumnLeaf, condition)}
        tested |= {leaf: column(leaf.column) for leaf in leaves(MatchesLeaf, condition)}
        return with_their_doses(model, table, is_chosen, condition, tested, value_of).with_notes(notes)
    return table.take(np.flatnonzero(is_chosen)).with_notes(notes)


def rows_meeting(table: Table, where: str, model: Model) -> tuple[Bools, list[str]]:
    """With the names of the columns that are tested. Rows that give doses do not follow their subjects."""
    condition, _, _, is_chosen = _tested(table, where, model)
    return is_chosen, model.columns_in(condition)


def rows_meeting_each(table: Table, where: str, model: Model) -> list[Bools]:
    """For each of the conditions that are joined by "and"."""
    condition, _, value_of, _ = _tested(table, where, model)
    parts = [part for part in walk(condition, stop=lambda part: part.op != "and") if part.op != "and"]
    return [rows_where(part, value_of, len(table)) for part in parts]


class _Tested(NamedTuple):
    condition: Expr
    column: Callable[[str], Column]  # by a name in the condition
    value_of: Callable[[Expr], Floats]  # of one of its leaves
    is_chosen: Bools


def _tested(table: Table, where: str, model: Model | None) -> _Tested:
    try:
        condition = _condition(where, table, model)
    except ModelError as error:
        raise OptionError(str(error).replace("--where, line 1", "--where", 1)) from None
    headers = {name: column.header for name, column in model.file_columns.items()} if model else {}
    with_limits = columns_for(model, table).table if model else table

    def column(name: str) -> Column:
        # A plate's own column "row" is meant if there is one: it is what the user sees in the file.
        is_count = name == ROW and name not in headers and not table.has(ROW)
        return table.counting_column if is_count else table.column(headers.get(name, name))

    def value_of(leaf: Expr) -> Floats:
        if isinstance(leaf, MatchesLeaf):
            # A blank is simply other text, so that notes != "spilt" keeps the rows without a note.
            return (column(leaf.column).labels() == leaf.text).astype(float)
        assert isinstance(leaf, ColumnLeaf)
        own = column(leaf.name)
        return (own if own is table.counting_column else with_limits.column(own.header)).measurements(leaf.name)[0]

    _check_condition(condition, table, column)
    if model:
        _refuse_written_times(model, [column(leaf.name) for leaf in leaves(ColumnLeaf, condition)])
    is_chosen = rows_where(condition, value_of, len(table))
    if not is_chosen.any():
        raise OptionError(f"--where: no row of {table.source} has {where.strip()}. Loosen the condition.")
    # A file may hold only doses, which follow their subjects whatever the condition.
    if table.is_of_several_files and not (model and model.dose_tables):
        names = [leaf.name for leaf in leaves(ColumnLeaf, condition)]
        names += [leaf.column for leaf in leaves(MatchesLeaf, condition)]
        _refuse_lost_files(table, list(map(column, names)), is_chosen)
    return _Tested(condition, column, value_of, is_chosen)


def _refuse_written_times(model: Model, compared: list[Column]) -> None:
    """The number beside such a column has no unit, and need not be meant in the model's."""
    written = {column.header for column in compared if not column.is_numeric}
    for name, declared in model.file_columns.items():
        if declared.timing and declared.read_header in written:
            raise OptionError(
                f"--where: {quoted(declared.read_header)} holds times as they are written. "
                f"Compare {name} instead, which has them as numbers in {declared.timing.unit}."
            )


def _refuse_lost_files(table: Table, tested: list[Column], is_chosen: Bools) -> None:
    """A file that lacks a column would fail most conditions on it, and vanish."""
    files = table.column(FILE).labels()
    for file in sorted(set(files) - set(files[is_chosen])):
        for column in tested:
            if column.missing[files == file].all():
                raise OptionError(
                    f"--where: the file {file} has nothing in the column {quoted(column.header)}, so all its rows "
                    "would be left out. Fill in that column there, or leave out the file."
                )


def _check_condition(condition: Expr, table: Table, column_named: Callable[[str], Column]) -> None:
    for _, problem in doubtful_comparisons(walk(condition), column_named):
        raise OptionError(f"--where: {problem}")
    for leaf in leaves(MatchesLeaf, condition):
        column = column_named(leaf.column)
        labels = _labels(column)
        if leaf.text and leaf.text not in labels:
            raise OptionError(
                f"--where: no row of {table.source} has '{leaf.text}' in the column \"{column.header}\". "
                f"It holds {listing(map(repr, labels))}.{did_you_mean(leaf.text, labels)}"
            )


def check_comparisons(model: Model, table: Table) -> list[str]:
    """Notes on text that the model compares with a column and no row holds. A near miss is an error."""
    columns = Columns(model, table)
    spans = {part: rule.span for rule in model.stated_limits for part in walk(rule.condition)}
    # A link of a chain such as a == b == c has no place of its own in the text.
    spans |= {part: span for expr, span in model.spans.items() if expr.is_test for part in walk(expr)}
    spans |= model.spans
    tests = [
        expr
        for expr in spans
        if is_equality(expr) and all(table.has(model.columns[name].header) for name in model.columns_in(expr))
    ]
    for expr, problem in doubtful_comparisons(tests, columns.__getitem__):
        raise model.source.error(spans[expr], problem, DataError)

    notes = []
    for leaf in (expr for expr in tests if isinstance(expr, MatchesLeaf)):
        labels = _labels(columns[leaf.column])
        if leaf.text in labels:
            continue
        problem = f"no row has '{leaf.text}' in the column \"{columns[leaf.column].header}\""
        if near := nearest(leaf.text, labels, cutoff=_NEAR_MISS):
            raise model.source.error(spans[leaf], f"{problem}. Did you mean '{near}'?", DataError)
        # It is no surprise if nothing was beyond a limit.
        if leaf in model.spans:
            holds = f"It holds {listing(map(repr, labels)) or 'nothing'}."
            notes.append(f"The model compares {leaf.column} with text, but {problem}. {holds}")
    return notes


def check_levels(model: Model, table: Table) -> None:
    """Raises if a slip in the labels would take rows away from their level."""
    columns = Columns(model, table)
    for name in dict.fromkeys(name for item in model.reported for name in item.index):
        if model.columns[name].counts_rows:
            continue
        if problem := unfilled_blocks(columns[name]) or split_level(columns[name]):
            raise model.source.error(model.columns[name].span, problem, DataError)


def _condition(where: str, table: Table, model: Model | None) -> Expr:
    """What makes sense as a formula is one, so a-b is a difference even beside a header "a-b"."""
    with suppress(ModelError):
        return _resolve(where, table, model)
    enclosed = with_backticks(where, table)
    try:
        return _resolve(enclosed, table, model)
    except ModelError:
        for written, near in misspelt_headers(enclosed, table):
            if not _is_a_formula(written, table, model):
                problem = f"{table.source} has no column '{written}'. Did you mean '{near}'?"
                raise OptionError(f"--where: {problem}") from None
        raise


def _is_a_formula(text: str, table: Table, model: Model | None) -> bool:
    with suppress(ModelError):
        return _resolve(f"{text} > 0", table, model) is not None
    return False


def _resolve(where: str, table: Table, model: Model | None) -> Expr:
    source = Source("--where", where)
    phrase = parse_expression(source)
    scope = Scope(source)
    if model:
        scope.values |= {name: Value(column.expr) for name, column in model.columns.items()}
        for name, definition in model.definitions.items():
            if all(isinstance(leaf, ColumnLeaf | MatchesLeaf) for leaf in leaves(Leaf, definition.expr)):
                scope.values[name] = Value(definition.expr)
    for part in phrase.walk():
        if part.kind == "name" and part.text not in scope.values and part.text not in CONSTANTS:
            if not table.has(part.text):
                raise scope.error(part, _no_such_column(part, phrase, table, list(scope.values)))
            scope.values[part.text] = Value(column_leaf(part.text))
    condition = scope.expression(phrase)
    if not is_condition(condition):
        raise scope.error(
            phrase, 'this is not a condition on columns. Write one such as dose > 0 or state == "treated".'
        )
    return condition


def _no_such_column(name: Phrase, condition: Phrase, table: Table, known: list[str]) -> str:
    near = nearest(name.text, [*known, *table.headers]) or table.nearest_header(name.text)
    remedy = f"Did you mean '{near}'?" if near else f"The columns are {listing(map(repr, table.headers))}."
    equalities = (part for part in condition.walk() if part.kind == "comparison" and part.text in ("==", "!="))
    if any(name in equality.parts for equality in equalities):
        remedy += f' Text needs quotes: "{name.text}".'
    return f"{table.source} has no column '{name.text}'. {remedy}"


def _labels(column: Column) -> list[str]:
    return list(dict.fromkeys(column.labels()[~column.missing].tolist()))
