"""A linear change of the free coordinates, in which all of them follow a few."""

from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Floats, Ints


@dataclass(frozen=True)
class Shear:
    """A new coordinate is the old one, less its `slopes` times how far the old `leaders` lie from the `centre`.

    A parameter follows only leaders that do not follow it, so volumes stay as they are.
    """

    leaders: Ints
    centre: Floats  # one for each leader
    slopes: Floats  # coordinates × leaders

    def applied(self, points: Floats) -> Floats:
        return points - (points[..., self.leaders] - self.centre) @ self.slopes.T

    def applied_to_axes(self, axes: Floats) -> Floats:
        """Each column is a direction."""
        return axes - self.slopes @ axes[self.leaders]

    def undone(self, points: Floats) -> Floats:
        among_leaders = np.eye(len(self.leaders)) - self.slopes[self.leaders]
        distances = (points[..., self.leaders] - self.centre) @ np.linalg.inv(among_leaders).T
        moved = distances @ self.slopes.T
        moved += points
        return moved
