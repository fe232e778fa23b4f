"""The `data` lines that stack columns and read times, and the table that they give."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from chalkfit.binding.loading import Sources, load_table
from chalkfit.errors import DataError
from chalkfit.language import Model, parse_model
from chalkfit.language.parser import QUOTES
from chalkfit.tables import Table, read_table
from chalkfit.tables.reading import split_whereabouts
from chalkfit.tables.reshaping.picking import Item
from chalkfit.tables.spelling import quoted


@dataclass(frozen=True)
class Unshaped:
    """The tables as they stand in their files, and what is still to be done to them."""

    tables: Sequence[Table]
    joins: Sequence[Any] = ()
    missing: Sequence[str] = ()
    where: str | None = None

    @classmethod
    def of(cls, data: "Table | Unshaped") -> "Unshaped":
        return data if isinstance(data, Unshaped) else cls([data])

    @cached_property
    def maps(self) -> list[Table]:
        """The tables that are to be joined."""
        return [read_table(file, missing=self.missing, at=at) for file, at in map(split_whereabouts, self.joins)]

    def loaded(self, model: Model | None = None) -> Table:
        """Stacked and joined as for a fit of the model, with all its rows."""
        tables = [replace(table, is_reshaped=False) for table in self.tables]
        return load_table(Sources(tables, self.joins, self.missing), model)


def model_of(lines: Sequence[str], measured: str, name: str = "the draft") -> Model:
    """The least model with these lines, so that they are read by the code that reads them for a fit."""
    return parse_model("\n".join([*lines, "mu ~ Normal(0, 1)", f"{measured} ~ Normal(mu, 1)"]), name)


def columns_call(items: Sequence[Item]) -> str:
    return f"columns({', '.join(' to '.join(map(header_literal, item)) for item in items)})"


def header_literal(header: str) -> str:
    # Headers match whatever their spacing, and a cell of a workbook may hold line breaks.
    return literal(" ".join(header.split()))


def literal(text: str) -> str:
    """The text in whichever of the language's quotes it does not hold itself."""
    for opening, closing in QUOTES:
        if not {closing, "\n", "\r"} & set(text):
            return opening + text + closing
    raise DataError(f"A model cannot name {quoted(text)}, for its quotes or line breaks. Simplify it in the file.")
