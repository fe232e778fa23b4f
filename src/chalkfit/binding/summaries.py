"""`mean`, `sd` and `sum`. Those of data become numbers in the model, and those of parameters are written out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chalkfit import capacity
from chalkfit.arrays import Ints
from chalkfit.binding.binder import Binder
from chalkfit.binding.columns import Columns
from chalkfit.binding.layout import Layout, find_levels
from chalkfit.binding.leaves import known_values, on_first_row, take
from chalkfit.errors import ChalkfitError, DataError, listing
from chalkfit.expressions import Expr, Symbol, call, constant, leaves
from chalkfit.language import Model, parameters_in
from chalkfit.language.leaves import SummaryLeaf
from chalkfit.language.resolver import with_facts
from chalkfit.rounding import zero_if_rounding


def with_known_summaries(columns: Columns, rows: Ints) -> Columns:
    """With a model that has numbers for the summaries of data, over these rows."""
    while innermost := _innermost(columns.model):
        binder = Binder(Layout(columns, rows, find_levels(columns, rows), {}), columns)
        values: dict[Expr, Expr] = {leaf: constant(_value(binder, leaf)) for leaf in innermost}
        columns = replace(columns, model=with_facts(columns.model, summaries=values))
    return columns


def with_given_summaries(model: Model, values: Sequence[float]) -> Model:
    """`values` are those of the `summaries` of the same model on some rows, in their order."""
    while values and (innermost := _innermost(model)):
        given, values = values[: len(innermost)], values[len(innermost) :]
        model = with_facts(model, summaries=dict(zip(innermost, map(constant, given), strict=True)))
    return model


def _innermost(model: Model) -> list[SummaryLeaf]:
    """The summaries of data that hold no other."""
    found = leaves(SummaryLeaf, *model.expressions)
    of_data = [leaf for leaf in found if not parameters_in(leaf) and not leaves(Symbol, leaf)]
    return [leaf for leaf in of_data if not leaves(SummaryLeaf, leaf.inner)]


def _value(binder: Binder, leaf: SummaryLeaf) -> float:
    inner, count = _summands(binder, leaf)
    values = known_values(inner, count)
    if not np.isfinite(values).all():
        raise _error(
            binder, leaf, "on some rows, what stands in the brackets is infinite or undefined. Leave those out."
        )
    if leaf.function == "sd":
        return float(values.std(ddof=1))
    if not zero_if_rounding(float(values.mean()), values.min(), values.max()):
        return 0.0
    return float(values.sum() if leaf.function == "sum" else values.mean())


def written_out(binder: Binder, leaf: SummaryLeaf) -> Expr:
    """As a sum of single numbers, so that every backend can take its derivatives."""
    inner, count = _summands(binder, leaf)
    if count > capacity.SUMMANDS:
        problem = f"this holds parameters, and has more than the limit of {capacity.SUMMANDS:,} terms."
        raise _error(binder, leaf, f"{problem} Keep only data in the brackets, as in a * {leaf.function}(x).")
    terms = [on_first_row(take([inner], np.array([n])))[0] for n in range(count)]
    total = _in_pairs(terms)
    if leaf.function != "sd":
        return total if leaf.function == "sum" else total / count
    return call("sqrt", _in_pairs([(term - total / count) ** 2 for term in terms]) / (count - 1))


def _summands(binder: Binder, leaf: SummaryLeaf) -> tuple[Expr, int]:
    """What stands in its brackets, bound to one row for each term; and their number."""
    layout, model = binder.layout, binder.layout.columns.model
    index = _index(binder, leaf)
    if index:
        (inner,) = binder.bind_levels([leaf.inner], index, binder.span_of(leaf))
        count = len(layout.levels[index])
    else:
        rows = np.intersect1d(layout.rows, layout.columns.complete(model.columns_in(leaf.inner)))
        _refuse_doses(binder, leaf)
        _refuse_two_readings(binder, leaf, rows)
        (inner,), count = Binder(layout, layout.columns).bind([leaf.inner], rows), len(rows)
    if count < (2 if leaf.function == "sd" else 1):
        raise _error(binder, leaf, f"there are too few values for a {leaf.function}. Write a number in its place.")
    return inner, count


def _index(binder: Binder, leaf: SummaryLeaf) -> tuple[str, ...]:
    """The columns over whose levels it runs; none if it runs over the rows."""
    index = next((index for index in binder.layout.levels if set(index) == set(leaf.index)), None)
    if index is None:
        problem = f"this mixes the levels of {listing(leaf.index)}."
        raise _error(binder, leaf, f"{problem} Define one value for each pair first: z[{', '.join(leaf.index)}] = ...")
    return index


def _refuse_two_readings(binder: Binder, leaf: SummaryLeaf, rows: Ints) -> None:
    """sum(b[g] * w), with one w for each g, may be meant over the levels or over the rows."""
    columns = binder.layout.columns
    model, own = columns.model, tuple(columns.model.columns_in(leaf.inner))
    of_parameters = (name for used in parameters_in(leaf.inner) for name in model.parameters[used].index)
    index = tuple(dict.fromkeys(name for name in of_parameters if name in own))
    if index and len(set(columns.keys(own, rows))) == len(set(columns.keys(index, rows))) < len(rows):
        levels = ", ".join(index)
        raise _error(
            binder,
            leaf,
            f"this could count each {' and '.join(index)} once, or each row. For the first, define z[{levels}] = ... "
            f"and write {leaf.function}(z[{levels}]). For the second, do so with z[row]. "
            "A column alone is always taken over the rows.",
        )


def _refuse_doses(binder: Binder, leaf: SummaryLeaf) -> None:
    """Most doses stand on rows that are not fitted."""
    columns = binder.layout.columns
    if not columns.model.dose_tables:
        return
    from chalkfit.binding.doses.rows import dose_columns

    of_doses = {name for table in columns.model.dose_tables for name in dose_columns(columns, table)}
    for name in of_doses.intersection(columns.model.columns_in(leaf.inner)):
        problem = f"this is taken over the measurements, so it would miss the doses in {name}."
        raise _error(binder, leaf, f"{problem} For the total so far, add a state with no rate that gets them too.")


def _in_pairs(terms: Sequence[Expr]) -> Expr:
    """Their sum, nested no deeper than it must be."""
    half = len(terms) // 2
    return _in_pairs(terms[:half]) + _in_pairs(terms[half:]) if half else terms[0]


def _error(binder: Binder, leaf: SummaryLeaf, message: str) -> ChalkfitError:
    return binder.layout.columns.model.source.error(binder.span_of(leaf), message, DataError)
