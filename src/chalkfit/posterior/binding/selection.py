"""The rows that `--where` selects, and text that matches no row."""

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.errors import DataError, ModelError, OptionError, did_you_mean, listing, nearest
from chalkfit.expressions import Expr, Program, leaves, node
from chalkfit.expressions.functions import TESTS
from chalkfit.language import Model
from chalkfit.language.parser import parse_expression
from chalkfit.language.scope import CONSTANTS, Scope, Value
from chalkfit.language.source import Source
from chalkfit.tables import Column, Table


def select_rows(table: Table, where: str | None, model: Model | None = None) -> Table:
    """The condition may use the model's names for data, and any header."""
    if where is None:
        return table
    headers = {name: column.header for name, column in model.columns.items()} if model else {}
    try:
        condition = _resolve(Source("--where", where), table, model)
    except ModelError as error:
        raise OptionError(str(error).replace("--where, line 1", "--where", 1)) from None

    def column(name: str) -> Column:
        return table.column(headers.get(name, name))

    for leaf in leaves("matches", condition):
        name, text = leaf.value
        if variant := _variant(text, labels := _labels(column(name))):
            raise OptionError(f"--where: {_spelt_twice(column(name), text, variant)}")
        if text and text not in labels:
            raise OptionError(
                f"--where: no row of {table.source} has '{text}' in the column \"{column(name).header}\". "
                f"It holds {listing(map(repr, labels))}.{did_you_mean(text, labels)}"
            )

    def value_of(leaf: Expr) -> Floats:
        if leaf.op == "column":
            return column(leaf.value).measurements()[0]
        # A blank is simply other text, so that notes != "spilt" keeps the rows without a note.
        return (column(leaf.value[0]).labels() == leaf.value[1]).astype(float)

    def is_surely(expr: Expr, truth: bool) -> Bools:
        """A missing number makes a comparison neither true nor false."""
        if expr.op == "not":
            return is_surely(expr.args[0], not truth)
        if expr.op in ("and", "or"):
            first, second = (is_surely(arg, truth) for arg in expr.args)
            return first & second if (expr.op == "and") == truth else first | second
        values = np.broadcast_arrays(*Program([expr, *expr.args]).run(value_of))
        return ((values[0] != 0) == truth) & ~np.isnan(values).any(axis=0)

    rows = np.flatnonzero(np.broadcast_to(is_surely(condition, True), (len(table),)))
    if not len(rows):
        raise OptionError(f"--where: no row of {table.source} has {where.strip()}. Loosen the condition.")
    return table.take(rows)


def unmatched_text(model: Model, table: Table) -> list[str]:
    """Notes on text that the model compares with a column and no row holds. A near miss is an error."""
    notes = []
    for leaf, span in model.spans.items():
        if leaf.op == "matches" and table.has(header := model.columns[leaf.value[0]].header):
            text, labels = leaf.value[1], _labels(table.column(header))
            if variant := _variant(text, labels):
                raise model.source.error(span, _spelt_twice(table.column(header), text, variant), DataError)
            if text not in labels:
                problem = f"no row has '{text}' in the column \"{header}\""
                if near := nearest(text, labels, cutoff=0.85):
                    raise model.source.error(span, f"{problem}. Did you mean '{near}'?", DataError)
                notes.append(f"The model compares {leaf.value[0]} with text, but {problem}.")
    return notes


def _resolve(source: Source, table: Table, model: Model | None) -> Expr:
    phrase = parse_expression(source)
    scope = Scope(source)
    if model:
        scope.values |= {name: Value(column.expr) for name, column in model.columns.items()}
        for name, definition in model.definitions.items():
            if not leaves("parameter", definition.expr) and not leaves("at", definition.expr):
                scope.values[name] = Value(definition.expr)
    for part in phrase.walk():
        if part.kind == "name" and part.text not in scope.values and part.text not in CONSTANTS:
            if not table.has(part.text):
                near = did_you_mean(part.text, [*scope.values, *table.headers])
                remedy = near or f" The columns are {listing(map(repr, table.headers))}."
                quoted = f' Text needs quotes: "{part.text}".'
                raise scope.error(part, f"{table.source} has no column '{part.text}'.{remedy}{quoted}")
            scope.values[part.text] = Value(node("column", value=part.text))
    condition = scope.expression(phrase)
    if condition.op not in (*TESTS, "matches", "column"):
        raise scope.error(
            phrase, 'this is not a condition on columns. Write one such as dose > 0 or state == "treated".'
        )
    return condition


def _variant(text: str, labels: list[str]) -> str | None:
    """A label that differs from the text only in case, where the text itself occurs too."""
    return next(
        (other for other in labels if other != text and other.casefold() == text.casefold() and text in labels), None
    )


def _spelt_twice(column: Column, text: str, variant: str) -> str:
    place = column.place(int(np.argmax(column.labels() == variant)))
    return (
        f"{place} has '{variant}' where other rows have '{text}'. Spell them alike or, if they differ, clearly apart."
    )


def _labels(column: Column) -> list[str]:
    return list(dict.fromkeys(column.labels()[~column.missing].tolist()))
