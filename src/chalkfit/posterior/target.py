"""A posterior as a population of walkers sees it: a start that can be drawn from, and what leads on from there."""

from abc import ABC, abstractmethod

import numpy as np

from chalkfit.arrays import Floats, Ints


class Target(ABC):
    """Its points have only the coordinates `kept` of the posterior's. Any others are integrated out."""

    kept: Ints

    @property
    def dimension(self) -> int:
        return len(self.kept)

    @abstractmethod
    def draw_start(self, rng: np.random.Generator, count: int) -> Floats:
        """Independent draws from the start. Those outside the posterior's bounds are NaN."""

    @abstractmethod
    def heights(self, points: Floats) -> tuple[Floats, Floats]:
        """The log density of the start, and the gain: what must be added to it to give the posterior's."""

    def completed(self, points: Floats, rng: np.random.Generator) -> Floats:
        """The posterior's points, with the coordinates that were integrated out drawn afresh."""
        return points
