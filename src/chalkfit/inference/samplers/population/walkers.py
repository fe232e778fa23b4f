"""Points with their heights, and the account of the work that those cost."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.posterior.target import Target


@dataclass(frozen=True)
class Walkers:
    points: Floats
    starts: Floats  # the log density of the target's start
    gains: Floats  # as in `Target.heights`

    @classmethod
    def joined(cls, groups: Sequence[Walkers]) -> Walkers:
        return cls(
            np.concatenate([group.points for group in groups]),
            np.concatenate([group.starts for group in groups]),
            np.concatenate([group.gains for group in groups]),
        )

    def __len__(self) -> int:
        return len(self.points)

    def heights(self, power: float = 1) -> Floats:
        """The log density on the way from the start, at the power 0, to the posterior, at 1."""
        return self.starts + power * self.gains

    def take(self, which: Ints | Bools | slice) -> Walkers:
        return Walkers(self.points[which], self.starts[which], self.gains[which])

    def replaced(self, where: Bools, others: Walkers) -> Walkers:
        return Walkers(
            np.where(where[:, None], others.points, self.points),
            np.where(where, others.starts, self.starts),
            np.where(where, others.gains, self.gains),
        )


class Ground:
    """A target, with a budget of evaluations. The budget counts work and not time, so that results repeat."""

    def __init__(self, target: Target, budget: int) -> None:
        self.target = target
        self.budget = budget
        self.evaluations = 0

    @property
    def evaluations_left(self) -> int:
        return self.budget - self.evaluations

    def place(self, points: Floats) -> Walkers:
        self.evaluations += len(points)
        starts, gains = self.target.heights(points)
        is_possible = np.isfinite(starts + gains) & np.isfinite(points).all(axis=1)
        return Walkers(points, np.where(is_possible, starts, -np.inf), np.where(is_possible, gains, -np.inf))
