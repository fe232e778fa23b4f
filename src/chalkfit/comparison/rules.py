"""Scores can be compared only if the models describe the very same measurements, in the same way."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from chalkfit.binding import BoundModel
from chalkfit.binding.observations import Observations, required_columns
from chalkfit.errors import DataError, OptionError, listing
from chalkfit.expressions import Expr, leaves, substitute
from chalkfit.language.leaves import ColumnLeaf, MatchesLeaf, column_leaf, matches_leaf
from chalkfit.tables.spelling import header_key, quoted

_ROUNDING = 1e-12  # Values that differ by a smaller share are one value, computed or stored in two ways.


def in_common_order(bound: BoundModel) -> list[Observations]:
    """An order that does not depend on what a model calls its columns, or on the order of its lines."""
    return sorted(bound.observations, key=_identity)


def require_comparable(models: Mapping[str, BoundModel]) -> None:
    (name, first), *others = models.items()
    for other_name, other in others:
        ours, theirs = in_common_order(first), in_common_order(other)
        if list(map(_identity, ours)) != list(map(_identity, theirs)):
            raise OptionError(
                f"{name} describes {_responses(first)}, but {other_name} describes {_responses(other)}, so their "
                "scores are not on one scale. Put the same responses left of the ~ in both. For scatter on a "
                "logarithmic scale, write y ~ LogNormal(...) in place of a Normal for log(y)."
            )
        for a, b in zip(ours, theirs, strict=True):
            pair = _Side(name, a), _Side(other_name, b)
            for check in (_require_same_kind, _require_same_rows, _require_same_values):
                check(*pair)


@dataclass(frozen=True)
class _Side:
    name: str
    seen: Observations

    def place(self, row: int) -> str:
        return self.seen.place(row)

    def reading(self, row: int) -> str:
        if self.seen.is_between[row]:
            return self.seen.reading(row)
        kind = {-1: "below a limit of ", 0: "a measurement of ", 1: "above a limit of "}[int(self.seen.sides[row])]
        return f"{kind}{self.seen.values[row]:.12g}"


def _identity(seen: Observations) -> str:
    """The response's formula with headers in place of the model's names for them."""
    response = seen.likelihood.response

    def header(name: str) -> str:
        return header_key(seen.columns[name].header)

    named: dict[Expr, Expr] = {leaf: column_leaf(header(leaf.name)) for leaf in leaves(ColumnLeaf, response)}
    named |= {leaf: matches_leaf(header(leaf.column), leaf.text) for leaf in leaves(MatchesLeaf, response)}
    return repr(substitute(response, named))


def _responses(bound: BoundModel) -> str:
    model = bound.model

    def described(seen: Observations) -> str:
        if seen.likelihood.ends:
            return f"the intervals {seen.name}"
        if seen.name in model.definitions:
            return model.source.quote(model.definitions[seen.name].span)
        return f"the column {quoted(seen.columns[seen.name].header)}"

    return listing(map(described, bound.observations))


def _require_same_kind(a: _Side, b: _Side) -> None:
    if a.seen.distribution.is_discrete != b.seen.distribution.is_discrete:
        counts, continuous = (a, b) if a.seen.distribution.is_discrete else (b, a)
        raise OptionError(
            f"{counts.name} takes {counts.seen.name} for counts ({counts.seen.distribution.name}), but "
            f"{continuous.name} for continuous ({continuous.seen.distribution.name}). A probability cannot be "
            "compared with a density. Use a family for counts in both, such as Poisson and NegBinomial."
        )


def _require_same_rows(a: _Side, b: _Side) -> None:
    is_one_table = a.seen.columns.table.shares_rows_with(b.seen.columns.table)
    are_same = np.array_equal(a.seen.rows, b.seen.rows) if is_one_table else len(a.seen) == len(b.seen)
    if are_same:
        return
    more, fewer = (a, b) if len(a.seen) >= len(b.seen) else (b, a)
    problem = f"{more.name} uses {len(more.seen):,} rows and {fewer.name} {len(fewer.seen):,}"
    if not is_one_table:
        raise DataError(f"{problem}. Fit both to the same rows of the same data.")
    row = more.seen.rows[~np.isin(more.seen.rows, fewer.seen.rows)][0]
    columns = fewer.seen.columns
    needed = required_columns(columns.model, fewer.seen.likelihood)
    lacking = next(name for name in needed if columns[name].missing[row])
    raise DataError(
        f"{problem}, and they are not the same rows: {fewer.name} drops those with an empty cell, such as "
        f"{columns[lacking].place(row)}. Fill them in, or leave them out for every model, "
        f'as with --where "{lacking} == {lacking}" for a column of numbers.'
    )


def _require_same_values(a: _Side, b: _Side) -> None:
    differs = (a.seen.sides != b.seen.sides) | ~np.isclose(a.seen.values, b.seen.values, rtol=_ROUNDING, atol=0)
    differs |= ~np.isclose(a.seen.floors, b.seen.floors, rtol=_ROUNDING, atol=0)
    if differs.any():
        row = int(np.argmax(differs))
        is_censored = a.seen.sides[row] or b.seen.sides[row]
        remedy = "Give both the same censoring." if is_censored else "Fit both to the same rows, in the same order."
        other_cell = "" if a.place(row) == b.place(row) else f"{b.place(row)} is "
        raise DataError(
            f"{a.place(row)} is {a.reading(row)} for {a.name}, but {other_cell}{b.reading(row)} for {b.name}. {remedy}"
        )
