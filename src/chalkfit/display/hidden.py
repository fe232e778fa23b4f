"""Values of which each row has its own are too many for a table. One line says where they are."""

from chalkfit.binding.hidden import hidden_names, without_hidden
from chalkfit.errors import listing
from chalkfit.results import Result


def shown_names(result: Result) -> list[str]:
    return without_hidden(result.bound.model if result.bound else None, result.estimates)


def where_hidden_values_are(result: Result, place: str = "in --json and --out") -> list[str]:
    """A sentence, or none."""
    if not result.bound or not (hidden := hidden_names(result.bound.model)):
        return []
    if len(shown_names(result)) == len(result.estimates):
        return []
    if not result.draws:
        return [f"For each row's {listing(hidden)}, leave out --method map."] if result.method == "map" else []
    return [f"Each row's {listing(hidden)} {'are' if len(hidden) > 1 else 'is'} {place}."]
