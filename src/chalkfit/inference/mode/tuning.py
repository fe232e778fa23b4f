"""A climb in a hierarchy, whose coordinates are fitted to it along the way."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.inference.mode.climbing import Climb, climb
from chalkfit.inference.mode.gaussian import Gaussian, from_fisher
from chalkfit.posterior import ModelPosterior
from chalkfit.sparse import MOST_FOR_DENSE_CURVATURES, Matrix

# The first tuning is at the start, and the second where the levels have moved apart.
FEWEST_TUNINGS = 2
# Further ones follow until a climb gains less than this in the log density.
_MOST_TUNINGS, _SETTLED_GAIN = 6, 1
# The next tuning moves the top again, so the climbs are short and rough.
_ITERATIONS, _TOLERANCE = 20, 0.03


@dataclass(frozen=True)
class Top:
    """A peak, in coordinates that are fitted to it."""

    posterior: ModelPosterior
    point: Floats

    @property
    def centred(self) -> Floats:
        """The point in centred coordinates, which all tops share."""
        return self.posterior.coordinates.to_centred(self.point[None])[0]

    @cached_property
    def gaussian(self) -> Gaussian:
        return from_fisher(self.posterior, self.point)

    @cached_property
    def log_mass(self) -> float:
        """A curvature that has overflowed would pass for a wide peak."""
        _, curvature = _slope_at(self.posterior, self.point)
        is_measured = np.isfinite([curvature.min(), curvature.max()]).all()
        return self.gaussian.log_mass if is_measured else -np.inf


def climb_tuned(posterior: ModelPosterior, point: Floats, most_tunings: int = _MOST_TUNINGS) -> Top:
    for tunings in range(1, most_tunings + 1):
        posterior, start = _tuned_at(posterior, point)
        end = climb_roughly(posterior, start)
        point = end.points[0]
        if tunings >= FEWEST_TUNINGS and end.values[0] < posterior.log_density(start[None])[0] + _SETTLED_GAIN:
            break
    return Top(posterior, point)


def climb_roughly(posterior: ModelPosterior, start: Floats, fixed: Bools | None = None) -> Climb:
    held = None if fixed is None else fixed[None]
    return climb(posterior, start[None], iterations=_ITERATIONS, tolerance=_TOLERANCE, fixed=held)


def _tuned_at(posterior: ModelPosterior, point: Floats) -> tuple[ModelPosterior, Floats]:
    """The posterior in coordinates that suit this point, and the point in them; or both unchanged, if that fails."""
    tuned = posterior.in_coordinates(posterior.coordinates.tuned(point, *_slope_at(posterior, point)))
    moved = same_point(point, posterior, tuned)
    return (tuned, moved) if np.isfinite(moved).all() else (posterior, point)


def _slope_at(posterior: ModelPosterior, point: Floats) -> tuple[Floats, Matrix]:
    is_large = posterior.dimension > MOST_FOR_DENSE_CURVATURES
    gradients, curvatures = posterior.sparse_slope(point[None]) if is_large else posterior.slope(point[None])
    return gradients[0], curvatures[0]


def same_point(point: Floats, source: ModelPosterior, target: ModelPosterior) -> Floats:
    """A point in the coordinates of `source`, in those of `target`."""
    return target.coordinates.free(source.coordinates.parameters(point[None]))[0]
