"""Where to cut each angle's circle open, and on which turn to count it.

The cut, or seam, goes where the posterior is lowest. The turn puts the peak inside the range that the user wrote,
unless a derived quantity needs it beside another angle.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding.bound import BoundModel
from chalkfit.binding.periodic import plain_slots
from chalkfit.binding.windows import Window, wrapped

_PLACES_TRIED = 360  # around the circle
# A seam stays where the log density is lower than at the peak by this: 10 standard deviations, for heavy tails' sake.
_CLEAR_DEPTH = 50
# It also stays at this share of the greatest depth, which for one peak is within 20 degrees of the far side.
_NEARLY_DEEPEST = 0.8


class Peaks(NamedTuple):
    """The heaviest comes first."""

    weights: Floats
    values: Floats  # peaks × parameters
    sd: Floats  # likewise


class Combination(NamedTuple):
    """A derived quantity, such as a difference, whose value depends on which turn each of its angles is counted on."""

    name: str
    positions: Ints  # of two or more angles
    turn: float


def windows_around(bound: BoundModel, peaks: Peaks) -> dict[str, Window]:
    """The model's windows, each moved if it must be."""
    centres, starts, written_starts = np.zeros((3, bound.layout.dimension))
    for name, window in bound.windows.items():
        own = bound.layout.positions[name]
        seams = np.array([_seam(peaks, n, start, window.turn) for n, start in zip(own, window.starts, strict=True)])
        written_starts[own] = bound.model.parameters[name].lower.value
        centres[own] = wrapped(peaks.values[0, own], written_starts[own], window.turn)
        starts[own] = wrapped(seams, centres[own] - window.turn, window.turn)
    starts += _moves_to_meet(bound, centres, written_starts)
    return {
        name: Window(tuple(starts[bound.layout.positions[name]].tolist()), window.turn)
        for name, window in bound.windows.items()
    }


def combinations(bound: BoundModel) -> Iterator[Combination]:
    for turn in dict.fromkeys(window.turn for window in bound.windows.values()):
        angles = {name for name, window in bound.windows.items() if window.turn == turn}
        for definition in bound.model.derived:
            labels = bound.layout.labels(definition)
            slots = [leaf for leaf in plain_slots(bound.derived[definition.name]) if leaf.name in angles]
            by_slot = [np.broadcast_to(leaf.positions, len(labels)) for leaf in slots]
            for level, label in enumerate(labels):
                positions = np.unique([own[level] for own in by_slot])
                if len(positions) > 1:
                    yield Combination(label, positions, turn)


def _seam(peaks: Peaks, position: int, present: float, turn: float) -> float:
    """Not simply opposite the peak: where an amplitude may be negative, a second peak lies just there."""
    places = present + turn * np.arange(_PLACES_TRIED) / _PLACES_TRIED
    distances = wrapped(places[:, None] - peaks.values[:, position], -turn / 2, turn)
    log_heights = np.log(peaks.weights / peaks.weights.sum()) - (distances / peaks.sd[:, position]) ** 2 / 2
    depths = -np.logaddexp.reduce(log_heights, axis=1)
    if depths[0] < min(_CLEAR_DEPTH, _NEARLY_DEEPEST * depths.max()):
        return float(places[depths.argmax()])
    return present


def _moves_to_meet(bound: BoundModel, centres: Floats, written_starts: Floats) -> Floats:
    """For each parameter, the whole turns that bring it within half a turn of the angles that it is combined with."""
    moves = np.zeros(len(centres))
    groups = np.arange(len(centres))  # Angles that have met share a number, and from then on move together.
    for _, (first, *others), turn in combinations(bound):
        for other in others:
            # Angles with different ranges are of different kinds, as a phase and its shift are.
            if groups[other] == groups[first] or written_starts[other] != written_starts[first]:
                continue
            joining = groups == groups[other]
            gap = centres[first] + moves[first] - centres[other] - moves[other]
            moves[joining] += turn * np.round(gap / turn)
            groups[joining] = groups[first]
    for group in np.unique(groups[moves != 0]):
        members = groups == group
        moves[members] -= _commonest(moves[members])
    return moves


def _commonest(moves: Floats) -> float:
    """Undoing it leaves the most angles in their written range. A tie gives 23 and 25 hours, not -1 and 1."""
    values, counts = np.unique(moves, return_counts=True)
    return float(values[counts.argmax()])
