"""Means, sds and sums of the very columns that are simulated, such as mean(y)."""

from collections.abc import Sequence

from chalkfit.errors import ChalkfitError, listing
from chalkfit.expressions import leaves
from chalkfit.language import Model
from chalkfit.language.leaves import ColumnLeaf, MatchesLeaf, SummaryLeaf
from chalkfit.language.source import Span


def summarised_columns(summary: SummaryLeaf) -> set[str]:
    numbers = {leaf.name for leaf in leaves(ColumnLeaf, summary)}
    return numbers | {leaf.column for leaf in leaves(MatchesLeaf, summary)}


def summaries_of(model: Model, simulated: set[str], filled: set[str]) -> tuple[Span, ...]:
    """Those that are taken from the table's own measurements, as one in a prior can be. Raises for any other."""
    found = [leaf for leaf in leaves(SummaryLeaf, *model.expressions) if summarised_columns(leaf) & simulated]
    in_likelihoods = leaves(SummaryLeaf, *(expr for item in model.likelihoods for expr in item.expressions))
    for summary in found:
        if summary in in_likelihoods or not summarised_columns(summary) <= filled:
            raise not_known_in_advance(model, span_of(model, summary))
    return tuple(span_of(model, summary) for summary in found)


def span_of(model: Model, summary: SummaryLeaf) -> Span:
    return model.spans.get(summary) or model.statements[0].span


def not_known_in_advance(model: Model, span: Span) -> ChalkfitError:
    return model.source.error(
        span, "this uses the measurements, which are not known before they are simulated. Write a number in its place."
    )


def note_on_summaries(model: Model, spans: Sequence[Span]) -> str:
    written = listing(map(model.source.quote, spans))
    return f"The table's measurements give {written}. A fit of the simulated ones will find other values there."
