"""The part that each column plays in a model, and the names that users call it by."""

from collections.abc import Collection

from chalkfit.distributions.distribution import expressions_in
from chalkfit.errors import OptionError, did_you_mean, listing
from chalkfit.language import Likelihood, Model
from chalkfit.language.leaves import MatchesLeaf
from chalkfit.tables import Table
from chalkfit.tables.spelling import header_key, quoted


def predictors(model: Model, likelihood: Likelihood) -> list[str]:
    """The columns on which the response's distribution depends, under the model's names."""
    return model.columns_in(*expressions_in(likelihood.distribution))


def level_columns(model: Model, apart_from: Collection[str] = ()) -> set[str]:
    """The columns that the model reads as labels: they index something, or are compared with text.

    An index does not count if it holds any of the columns `apart_from`.
    """
    indices = [item.index for item in (*model.reported, *model.definitions.values())]
    indices += [curve.within for curve in model.curves]
    indices += [table.within for table in model.dose_tables]
    indexing = {name for index in indices if set(index).isdisjoint(apart_from) for name in index}
    compared = {leaf.column for leaf in model.spans if isinstance(leaf, MatchesLeaf)}
    # The count of the rows stays a number, though hidden values are indexed by it.
    return {name for name in indexing if not model.columns[name].counts_rows} | compared


def find_column(model: Model, text: str) -> str | None:
    """The model's name for a column, given that name or the header."""
    by_header = {header_key(column.header): name for name, column in model.columns.items()}
    return text.strip() if text.strip() in model.columns else by_header.get(header_key(text))


def column_named(model: Model, text: str, option: str) -> str:
    """As `find_column`, for an option that must name one."""
    if name := find_column(model, text):
        return name
    raise OptionError(
        f"{option}: the model has no column {quoted(text)}. It has {listing(model.columns)}."
        f"{did_you_mean(text, model.columns)}"
    )


def header_in(model: Model, table: Table, name: str) -> str | None:
    """The header under which the table has a column: the declared one, or else the model's name for it."""
    return next((header for header in (model.columns[name].header, name) if table.has(header)), None)
