"""The axes of a Gaussian in a large hierarchy, where the levels are independent once the shared coordinates are given.

A square root of its covariance is then nearly all zeros. Without those, the work grows as the levels do, and not as
their cube.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalkfit.arrays import Floats, Ints, by_blocks


@dataclass(frozen=True)
class LevelAxes:
    """There is an axis for each coordinate, and scores along the axes are laid out as the coordinates are."""

    places: Ints  # levels × members: the coordinates of each level
    own: Floats  # levels × members × members: each column moves one level alone
    shared: Floats  # dimension × the other coordinates: each column moves those, and the levels follow

    @cached_property
    def shared_places(self) -> Ints:
        return np.setdiff1d(np.arange(len(self.shared)), self.places)

    @cached_property
    def sd(self) -> Floats:
        variances = np.square(self.shared).sum(axis=1)
        variances[self.places] += np.square(self.own).sum(axis=2)
        return np.sqrt(variances)

    @property
    def log_determinant(self) -> float:
        of_shared = self.shared[self.shared_places]
        return float(log_determinants(self.own).sum() + log_determinants(of_shared))

    @cached_property
    def root(self) -> Floats:
        """With all its zeros."""
        found = np.zeros((len(self.shared), len(self.shared)))
        found[:, self.shared_places] = self.shared
        found[self.places[:, :, None], self.places[:, None]] = self.own
        return found

    def offsets(self, scores: Floats) -> Floats:
        """Points × coordinates, from points × axes."""

        def on_block(block: Floats) -> Floats:
            found = block[:, self.shared_places] @ self.shared.T
            found[:, self.places] += _by_level(self.own, block.take(self.places, axis=1))
            return found

        return by_blocks(on_block, scores)

    def slopes(self, gradients: Floats) -> Floats:
        """Points × axes: how steep each gradient is along each axis."""
        found = np.empty(gradients.shape)
        found[:, self.places] = _by_level(self.own.mT, gradients.take(self.places, axis=1))
        found[:, self.shared_places] = gradients @ self.shared
        return found

    def followed_by(self, own: Floats, shared: Floats) -> LevelAxes:
        """New axes, which are given in the scores of these."""
        return LevelAxes(self.places, self.own @ own, self.offsets(shared.T).T)

    def scores(self, offsets: Floats) -> Floats:
        """The inverse of `offsets`."""
        own_inverses, shared_inverse = inverses(self.own), inverses(self.shared[self.shared_places])

        def on_block(block: Floats) -> Floats:
            of_shared = block[:, self.shared_places] @ shared_inverse.T
            found = block - of_shared @ self.shared.T
            found[:, self.places] = _by_level(own_inverses, found.take(self.places, axis=1))
            found[:, self.shared_places] = of_shared
            return found

        return by_blocks(on_block, offsets)


def log_determinants(roots: Floats) -> Floats:
    """Of one root or several. Each row is taken in its own standard deviation, so that units cost no digits."""
    sd = np.linalg.norm(roots, axis=-1)
    return np.linalg.slogdet(roots / sd[..., None])[1] + np.log(sd).sum(axis=-1)


def inverses(roots: Floats) -> Floats:
    """As `log_determinants`."""
    sd = np.linalg.norm(roots, axis=-1)
    return np.linalg.inv(roots / sd[..., None]) / sd[..., None, :]


def _by_level(matrices: Floats, vectors: Floats) -> Floats:
    """Each level's matrix times its vectors, which are points × levels × members."""
    return np.einsum("lij,plj->pli", matrices, vectors)
