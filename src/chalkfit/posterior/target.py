"""A posterior as a population of walkers sees it: a start that can be drawn from, and what leads on from there."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from chalkfit.arrays import Floats, Ints


class Target(ABC):
    dimension: int
    # Whether its coordinates are the posterior's own. Otherwise some are changed, or integrated out.
    is_plain = True
    # For each level of a grouping column, its coordinates. Given the others, levels are nearly independent.
    blocks: Sequence[Ints] = ()

    @abstractmethod
    def draw_start(self, rng: np.random.Generator, count: int) -> Floats:
        """Independent draws from the start. Those outside the posterior's bounds are NaN."""

    @abstractmethod
    def heights(self, points: Floats) -> tuple[Floats, Floats]:
        """The log density of the start, and the gain: what must be added to it to give the posterior's."""

    def reduced(self, points: Floats) -> Floats:
        """From the posterior's coordinates to its own."""
        return points

    def completed(self, points: Floats, rng: np.random.Generator) -> Floats:
        """The way back, with the coordinates that were integrated out drawn afresh."""
        return points
