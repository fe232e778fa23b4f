"""Conditions on a table's rows, and the spellings that would make one take other rows than were meant."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.expressions import Expr, Program
from chalkfit.language.leaves import ColumnLeaf, MatchesLeaf
from chalkfit.tables import Column
from chalkfit.tables.lookalikes import alike_pairs, is_typo, likeness
from chalkfit.tables.spelling import quoted

# A slip of the finger is rare. A similar word on more of the rows, as nitrite beside nitrate, is a level of its own.
_ROWS_PER_TYPO = 3
# In shorter labels, such as the genotypes Aa and AaBb, case has a meaning.
_SHORTEST_WORD = 5


def rows_where(condition: Expr, value_of: Callable[[Expr], Floats], size: int, truth: bool = True) -> Bools:
    """Where it surely has this `truth`. A missing number makes a comparison neither true nor false."""

    def is_surely(expr: Expr, truth: bool) -> Bools:
        if expr.op == "not":
            return is_surely(expr.args[0], not truth)
        if expr.op in ("and", "or"):
            first, second = (is_surely(arg, truth) for arg in expr.args)
            return first & second if (expr.op == "and") == truth else first | second
        values = np.broadcast_arrays(*Program([expr, *expr.args]).run(value_of))
        return ((values[0] != 0) == truth) & ~np.isnan(values).any(axis=0)

    return np.broadcast_to(is_surely(condition, truth), (size,))


def is_equality(expr: Expr) -> bool:
    return isinstance(expr, MatchesLeaf) or expr.op in ("==", "!=")


def doubtful_comparisons(exprs: Sequence[Expr], column_named: Callable[[str], Column]) -> Iterator[tuple[Expr, str]]:
    """Each test of equality among `exprs` that the column's spellings leave in doubt, with what is wrong."""
    with_text = [expr for expr in exprs if isinstance(expr, MatchesLeaf) and expr.text]
    for leaf in with_text:
        column = column_named(leaf.column)
        mentioned = {other.text for other in with_text if other.column == leaf.column}
        if problem := unfilled_blocks(column) or _other_spelling(column, leaf.text, mentioned):
            yield leaf, problem
    for expr in exprs:
        if is_equality(expr) and expr.args:
            cell, number = sorted(expr.args, key=lambda arg: arg.is_constant)
            if not (isinstance(cell, ColumnLeaf) and number.is_constant):
                continue
            if problem := _number_spelt_twice(column_named(cell.name), cell.name, number.value):
                yield expr, problem


def _other_spelling(column: Column, text: str, mentioned: set[str]) -> str | None:
    """A label that is named elsewhere in the same model or condition is known to be another."""
    labels = column.labels()
    counts = Counter(labels.tolist())
    wanted = likeness(text)
    # Quotes around a number ask for that very spelling.
    if not counts[text] or isinstance(wanted, float):
        return None
    for other, count in counts.items():
        is_slip = _is_rare(count, counts[text]) and is_typo(text, other)
        if other not in mentioned and (is_slip or likeness(other) == wanted):
            return f"{_spelt_twice(column, text, other)} Or name both in the condition."
    return None


def split_level(column: Column) -> str | None:
    """What is wrong, if a few rows spell a level in another way and would make a level of their own."""
    counts = Counter(column.labels().tolist())
    for (usual,), (other,) in alike_pairs((text,) for text, _ in counts.most_common()):
        is_number = isinstance(likeness(usual), float)
        may_differ = _digits(usual) != _digits(other) if is_number else len(usual) < _SHORTEST_WORD
        if not may_differ and _is_rare(counts[other], counts[usual]):
            return _spelt_twice(column, usual, other)
    return None


def unfilled_blocks(column: Column) -> str | None:
    """What is wrong, if most rows would be lost because only the first of each block has its label."""
    if not column.labels_only_first_rows():
        return None
    return (
        f"{column.place(1)} is blank, and the labels seem to stand only on the first row of each block. "
        "Fill them down, so that every row has its own."
    )


def _is_rare(count: int, usual_count: int) -> bool:
    return count == 1 or _ROWS_PER_TYPO * count <= usual_count


def _spelt_twice(column: Column, usual: str, other: str) -> str:
    place = column.place(int(np.argmax(column.labels() == other)))
    return f"{place} has '{other}' where other rows have '{usual}'. Spell them alike or, if they differ, clearly apart."


def _digits(number: str) -> str:
    """1.1 and 1.10 may be the first and the tenth sample of a series, but 1, 01 and 1.0 are one."""
    return re.sub(r"^[+0]+(?=\d)|[.,]0*$", "", number)


def _number_spelt_twice(column: Column, name: str, number: float) -> str | None:
    rows = np.flatnonzero(column.readable()[0] == number)
    first_rows: dict[str, tuple[int, str]] = {}
    for row, text in zip(rows.tolist(), column.texts()[rows].tolist(), strict=True):
        if not text.isalpha():
            first_rows.setdefault(_digits(text), (row, text))
    if len(first_rows) < 2:
        return None
    (_, first), (row, second), *_ = first_rows.values()
    return (
        f"{column.place(row)} has {second} where other rows have {first}. If they are different labels, put the one "
        f"that you mean in quotes: {name} == {quoted(second)}. If they are one number, spell them alike."
    )
