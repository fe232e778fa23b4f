"""Many symmetric matrices with one pattern of zeros, factorised as L D Lᵀ all at once.

A fold's parameters are tied only to those above and beside them, so with the innermost eliminated first the work is
linear in their number. The libraries factorise one matrix at a time, and here there is one for each draw.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from chalkfit.arrays import Floats, Ints


def summing(targets: Ints, count: int) -> csr_array:
    """The matrix that adds each row of an array to its target, one of `count`. A target of -1 drops the row."""
    kept = np.flatnonzero(targets >= 0)
    return csr_array((np.ones(len(kept)), (targets[kept], kept)), shape=(count, len(targets)))


@dataclass(frozen=True)
class _Stage:
    """Variables that are not tied to each other, and so are eliminated together."""

    pivots: Ints
    # For each tie between one of them and a later variable: those two, and its entry.
    earlier: Ints
    later: Ints
    entries: Ints
    to_earlier: csr_array
    to_later: csr_array
    # Each pair of ties of one pivot changes the entry of their two later variables.
    first: Ints
    second: Ints
    to_entries: csr_array


class Elimination:
    """A matrix is an array of entries × draws, the diagonal first. Its factors are kept in the same places."""

    def __init__(self, neighbours: Sequence[set[int]]) -> None:
        self.size = len(neighbours)
        self._entries = {(i, i): i for i in range(self.size)}
        rounds = list(_rounds(neighbours))
        for pivots in rounds:
            for pivot, later in pivots.items():
                for other in later:
                    self._entries[min(pivot, other), max(pivot, other)] = len(self._entries)
        self.entry_count = len(self._entries)
        self._stages = [self._stage(pivots) for pivots in rounds]

    def entry(self, i: int, j: int) -> int:
        return self._entries[min(i, j), max(i, j)]

    def _stage(self, pivots: dict[int, list[int]]) -> _Stage:
        ties = [(pivot, other) for pivot, later in pivots.items() for other in later]
        number = {tie: n for n, tie in enumerate(ties)}
        pairs = [
            (number[pivot, a], number[pivot, b], self.entry(a, b))
            for pivot, later in pivots.items()
            for a, b in itertools.combinations_with_replacement(later, 2)
        ]
        earlier, later = np.array(ties, np.intp).reshape(-1, 2).T
        first, second, changed = np.array(pairs, np.intp).reshape(-1, 3).T
        return _Stage(
            pivots=np.array(list(pivots)),
            earlier=earlier,
            later=later,
            entries=np.array([self.entry(*tie) for tie in ties], np.intp),
            to_earlier=summing(earlier, self.size),
            to_later=summing(later, self.size),
            first=first,
            second=second,
            to_entries=summing(changed, self.entry_count),
        )

    def factorise(self, matrix: Floats, least: Floats, fallback: Floats) -> Floats:
        """A pivot below its `least` becomes its `fallback` and loses its ties, so the result is positive definite."""
        factors = matrix.copy()
        is_sound = np.empty((self.size, matrix.shape[1]), bool)
        for stage in self._stages:
            pivots = stage.pivots
            is_sound[pivots] = factors[pivots] >= least[pivots]
            factors[pivots] = np.where(is_sound[pivots], factors[pivots], fallback[pivots])
            if len(stage.entries):
                ties = np.where(is_sound[stage.earlier], factors[stage.entries], 0)
                multipliers = ties / factors[stage.earlier]
                factors -= stage.to_entries @ (ties[stage.first] * multipliers[stage.second])
                factors[stage.entries] = multipliers
        return factors

    def solve(self, factors: Floats, vector: Floats) -> Floats:
        found = vector.copy()
        for stage in self._tied_stages:
            found -= stage.to_later @ (factors[stage.entries] * found[stage.earlier])
        return self._substitute_back(factors, found / factors[: self.size])

    def standardise(self, factors: Floats, offsets: Floats) -> Floats:
        """Independent standard Normal values, from those of the Gaussian that has this matrix as its precision."""
        found = offsets.copy()
        for stage in self._tied_stages:
            found += stage.to_earlier @ (factors[stage.entries] * offsets[stage.later])
        return found * np.sqrt(factors[: self.size])

    def unstandardise(self, factors: Floats, standard: Floats) -> Floats:
        return self._substitute_back(factors, standard / np.sqrt(factors[: self.size]))

    def _substitute_back(self, factors: Floats, found: Floats) -> Floats:
        for stage in reversed(self._tied_stages):
            found -= stage.to_earlier @ (factors[stage.entries] * found[stage.later])
        return found

    @property
    def _tied_stages(self) -> list[_Stage]:
        return [stage for stage in self._stages if len(stage.entries)]


def _rounds(neighbours: Sequence[set[int]]) -> Iterator[dict[int, list[int]]]:
    """The variables to eliminate together, each with those that it is then still tied to."""
    left = {variable: set(others) for variable, others in enumerate(neighbours)}
    while left:
        pivots: dict[int, list[int]] = {}
        for variable, others in left.items():
            has_fewest_ties = all(len(others) <= len(left[other]) for other in others)
            if has_fewest_ties and not any(other in pivots for other in others):
                pivots[variable] = sorted(others)
        for pivot, later in pivots.items():
            del left[pivot]
            for other in later:
                left[other].update(later)
                left[other] -= {pivot, other}
        yield pivots
