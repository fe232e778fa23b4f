"""Notes on angles whose numbers would otherwise puzzle or mislead."""

from collections.abc import Iterator

import numpy as np

from chalkfit.errors import listing
from chalkfit.results.result import Result
from chalkfit.transforms.seams import Combination, combinations

_MOST_NAMED = 4  # quantities in one note, which keeps it to a line or two
# Of the interval that a flat posterior has. An angle whose interval is longer than this share is hardly measured.
_NEARLY_FLAT = 0.85
# The share of the draws beyond one end of a 95% interval. Fewer on the far side of the circle change no conclusion.
_NEGLIGIBLE_SHARE = 0.025


def notes_on_angles(result: Result) -> Iterator[str]:
    assert result.bound
    for name in result.bound.windows:
        yield from _notes_on_intervals(result, name)
    if far := [found.name for found in combinations(result.bound) if _may_be_far_apart(result, found)]:
        yield (
            f"The angles in {listing(far, _MOST_NAMED)} may be more than half a turn apart. "
            "A difference may then go the long way round, and its sign does not say which comes first."
        )


def _notes_on_intervals(result: Result, name: str) -> Iterator[str]:
    assert result.bound
    declared, turn = result.bound.model.parameters[name], result.bound.windows[name].turn
    first, last = declared.lower.value, declared.upper.value
    unmeasured, across, outside = [], [], []
    for label in result.bound.layout.labels(declared):
        lower, upper = result.estimates[label].lower, result.estimates[label].upper
        if lower is None or upper is None:
            continue
        if upper - lower > _NEARLY_FLAT * result.level * turn:
            unmeasured.append(label)
        elif upper < first or lower > last:
            outside.append(label)
        elif lower < first or upper > last:
            across.append(label)

    opening = f"{name} is an angle: values {turn:.4g} apart are the same."
    written = f"its range, {first:.4g} to {last:.4g}"
    sentences = []
    if across:
        sentences.append(f"{_interval_of(across, name)} runs across the ends of {written}.")
    if outside:
        sentences.append(f"{_interval_of(outside, name)} is given outside {written}, {_why_outside(result)}.")
    if unmeasured:
        sentences.append(f"{_interval_of(unmeasured, name)} covers most of the circle, so its ends mean little.")
    if sentences:
        yield " ".join([opening, *sentences])


def _interval_of(labels: list[str], name: str) -> str:
    return "Its interval" if labels == [name] else f"For {listing(labels, _MOST_NAMED)}, the interval"


def _why_outside(result: Result) -> str:
    assert result.bound
    return "so that differences go the short way round" if any(combinations(result.bound)) else "as its axis is"


def _may_be_far_apart(result: Result, combination: Combination) -> bool:
    assert result.bound
    names = [result.bound.quantities[n].name for n in combination.positions]
    if result.draws:
        spans = np.ptp([result.draws[name] for name in names], axis=0)
        return bool((spans > combination.turn / 2).mean() > _NEGLIGIBLE_SHARE)
    ends = [end for name in names for end in (result.estimates[name].lower, result.estimates[name].upper)]
    return bool(np.ptp(np.array(ends, dtype=float)) > combination.turn / 2)
