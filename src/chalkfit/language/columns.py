"""`data` lines: which cells of a file each name stands for."""

import re
from collections.abc import Sequence
from dataclasses import replace

from chalkfit.errors import did_you_mean, listing
from chalkfit.language.model import DataColumn, Timing
from chalkfit.language.source import Source
from chalkfit.language.syntax import Clause, Statement

TIME_SYMBOLS = {"seconds": "s", "minutes": "min", "hours": "h", "days": "d"}
# By the initials of its words, so that "dd/mm/yyyy" and "day/month/year" are one form.
_FORMS = {"hm": "h:mm", "ms": "mm:ss", "dmy": "day/month/year", "mdy": "month/day/year", "ymd": "year/month/day"}
_WORDS = ("clock", "duration")
_UNIT_IN_BRACKETS = re.compile(r"(?<=\S)\s*(\([^()]*\)|\[[^\[\]]*\])$")


def resolve_columns(source: Source, statements: Sequence[Statement]) -> dict[str, DataColumn]:
    columns = {statement.name: _column(source, statement) for statement in statements}
    taken: dict[str, DataColumn] = {}
    for column in columns.values():
        earlier = taken.setdefault(column.header, column)
        if _recipe(earlier) != _recipe(column):
            raise source.error(
                column.span,
                f"'{earlier.name}' and '{column.name}' would both be the column \"{column.header}\", though they hold "
                "different things. Rename the one that columns(...) makes, or read both times in the same way.",
            )
    return columns


def _recipe(column: DataColumn) -> tuple[object, ...]:
    return column.stack, column.labels_of, column.timing


def _column(source: Source, statement: Statement) -> DataColumn:
    value, unit = statement.value, statement.clause("unit")
    is_made = value.kind in ("columns", "labels")
    column = DataColumn(
        name=statement.name,
        header=statement.name if is_made else value.text,
        unit=unit.value.text if unit else "",
        span=statement.span,
        stack=tuple(tuple(end.text for end in part.parts or [part]) for part in value.parts),
        labels_of=value.text if value.kind == "labels" else "",
    )
    clause = statement.clause("in")
    if clause is None:
        return column
    symbol = _symbol(source, clause)
    forms = frozenset(_form(source, one) for one in statement.clauses if one.kind == "as")
    header = f"{_UNIT_IN_BRACKETS.sub('', column.header)} ({symbol})"
    return replace(column, header=header, unit=column.unit or symbol, timing=Timing(column.header, symbol, forms))


def _symbol(source: Source, clause: Clause) -> str:
    word = clause.value.text
    if word in TIME_SYMBOLS.values():
        return word
    if word not in TIME_SYMBOLS:
        remedy = did_you_mean(word, TIME_SYMBOLS) or f' For a label only, write unit "{word}".'
        raise source.error(clause.value.span, f"times are read in {listing(TIME_SYMBOLS, last='or')}.{remedy}")
    return TIME_SYMBOLS[word]


def _form(source: Source, clause: Clause) -> str:
    text = clause.value.text.strip().lower()
    initials = "".join(word[0] for word in re.findall(r"[a-z]+", text))
    if text not in _WORDS and initials not in _FORMS:
        known = (f'"{form}"' for form in (*_FORMS.values(), *_WORDS))
        raise source.error(clause.value.span, f"times can be read as {listing(known, last='or')}.")
    return text if text in _WORDS else initials
