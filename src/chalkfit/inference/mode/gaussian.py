"""The Gaussian approximation at a point, and the rough one that the Fisher information gives."""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.inference.mode.level_axes import LevelAxes
from chalkfit.posterior import Density
from chalkfit.scaling import LEAST_CURVATURE, unit_diagonal
from chalkfit.sparse import MOST_FOR_DENSE_CURVATURES, Sparse, blocks_at

# A smaller eigenvalue of a matrix with a unit diagonal is only rounding.
_LEAST_EIGENVALUE = 1e-15

# An axis is too long if the density falls by more than this at both ends, where a Gaussian's falls by a half,
_STEEPEST_FALL = 4
# or if it changes a bounded parameter by more than e^3, or 20 times.
_LONGEST_LOG_AXIS = 3
# Such an axis is divided by this, at most so often: by 1e19 in all, which is more than the digits of a number.
_SHORTENING = 3
_MOST_SHORTENINGS = 40
# A Gaussian's draws lie below its top by half the dimension on average. One that is lower by twice that, and this
# much more, is pulled halfway in, at most so often.
_TOO_LOW, _MOST_HALVINGS = 5, 30


class Curvature(Enum):
    """What a Gaussian's shape was taken from."""

    HESSIAN = auto()
    SECANT = auto()  # the mean curvature across a kink
    SAMPLED = auto()  # the moments of draws
    ROUGH = auto()  # the Fisher information, as a scale only: the Hessian is singular, or was not taken


@dataclass(frozen=True)
class Gaussian:
    centre: Floats
    axes: Floats | LevelAxes  # the `root`, which a large hierarchy keeps without its zeros
    value: float  # the log density at the centre
    curvature: Curvature

    @property
    def root(self) -> Floats:
        """Dimension × rank; the covariance is root @ root.T."""
        return self.axes.root if isinstance(self.axes, LevelAxes) else self.axes

    @property
    def long_axes(self) -> Floats:
        """The columns of the root, but for those that move one level alone, which that level's prior keeps short."""
        return self.axes.shared if isinstance(self.axes, LevelAxes) else self.axes

    def with_long_axes(self, columns: Floats) -> "Gaussian":
        return replace(self, axes=replace(self.axes, shared=columns) if isinstance(self.axes, LevelAxes) else columns)

    @property
    def covariance(self) -> Floats:
        return self.root @ self.root.T

    @property
    def sd(self) -> Floats:
        if isinstance(self.axes, LevelAxes):
            return self.axes.sd
        return np.sqrt(np.einsum("ij,ij->i", self.root, self.root))

    @property
    def log_volume(self) -> float:
        """The log of the integral of the bell, if its height is 1."""
        if isinstance(self.axes, LevelAxes):
            log_determinant = self.axes.log_determinant
        else:
            log_determinant = np.linalg.slogdet(self.root / self.sd[:, None])[1] + np.log(self.sd).sum()
        return float(log_determinant + 0.5 * len(self.centre) * math.log(2 * math.pi))

    @property
    def log_mass(self) -> float:
        """The log of the integral of the bell, at its own height."""
        return self.value + self.log_volume

    def whitened(self, points: Floats) -> Floats:
        """The points in standard deviations along the axes of the root."""
        if isinstance(self.axes, LevelAxes):
            return self.axes.scores(points - self.centre)
        return (points - self.centre) / self.sd @ np.linalg.inv(self.root / self.sd[:, None]).T

    def offsets(self, scores: Floats) -> Floats:
        """From the centre, of the points that lie so many standard deviations along the axes of the root."""
        return self.axes.offsets(scores) if isinstance(self.axes, LevelAxes) else scores @ self.root.T

    def distance_to(self, point: Floats) -> float:
        """From the centre, in standard deviations."""
        return float(np.linalg.norm(self.whitened(point[None])))


def from_fisher(density: Density, point: Floats, jacobian: bool = True, free: Bools | None = None) -> Gaussian:
    """The rough Gaussian at a point. It spreads only in the coordinates `free`, which are all by default."""
    if free is None:
        free = np.ones(len(point), bool)
    places = density.level_places if len(point) > MOST_FOR_DENSE_CURVATURES and free.all() else None
    if places is not None:
        (curvature,) = density.sparse_slope(point[None], jacobian).curvatures
        if axes := _axes_by_level(curvature, point, places):
            return Gaussian(point, axes, float(density.log_density(point[None], jacobian)[0]), Curvature.ROUGH)
    curvatures = density.slope(point[None], jacobian).curvature
    root = np.zeros((len(point), free.sum()))
    root[free] = _roots(curvatures[:, free][:, :, free], point[None, free])[0]
    value = float(density.log_density(point[None], jacobian)[0])
    return Gaussian(point, root, value, Curvature.ROUGH)


def _axes_by_level(curvature: Sparse, point: Floats, places: Ints) -> LevelAxes | None:
    """None if the levels are tied to each other, or if the curvature of one is singular or has overflowed."""
    shared = np.setdiff1d(np.arange(len(point)), places)
    blocks = blocks_at(curvature, places)
    are_tied = curvature[places.ravel()][:, places.ravel()].count_nonzero() > np.count_nonzero(blocks)
    if are_tied or not np.isfinite(curvature.data).all():
        return None
    scaled, units = unit_diagonal(blocks)
    try:
        own = units[..., None] * np.linalg.inv(np.linalg.cholesky(scaled)).mT
    except np.linalg.LinAlgError:
        return None

    with_shared = curvature[:, shared].toarray()
    ties, among_shared = own.mT @ with_shared[places], with_shared[shared]
    # What is left of the shared coordinates' curvature if the levels follow them: the Schur complement.
    listed = ties.reshape(places.size, len(shared))
    left = among_shared - listed.T @ listed
    root = _roots(left[None], point[None, shared], diagonals=np.diagonal(among_shared)[None])[0]
    columns = np.empty(with_shared.shape)
    columns[shared] = root
    columns[places] = -own @ (listed @ root).reshape(ties.shape)
    return LevelAxes(places, own, columns)


def data_shares(density: Density, points: Floats) -> tuple[Floats, Floats]:
    """At each point: independent directions, one standard deviation long, and the data's share of each's precision."""
    curvatures = density.slope(points).curvature
    of_data = density.likelihood_curvature(points)
    precisions = np.diagonal(curvatures, axis1=1, axis2=2)
    from_data = np.diagonal(of_data, axis1=1, axis2=2)
    is_diagonal = np.count_nonzero(curvatures) == precisions.size
    if is_diagonal and (np.isfinite(precisions + from_data) & (precisions > LEAST_CURVATURE)).all():
        # The axes are such directions already. Finding them anew takes seconds for a thousand separate levels.
        return np.eye(points.shape[1]) / np.sqrt(precisions)[:, None], from_data / precisions
    return shares_along(_roots(curvatures, points), of_data)


def shares_along(roots: Floats, of_data: Floats) -> tuple[Floats, Floats]:
    """As `data_shares`, among the directions that these axes span, from the likelihood's curvatures."""
    with np.errstate(all="ignore"):
        whitened = roots.transpose(0, 2, 1) @ of_data @ roots
    shares, axes = np.linalg.eigh(np.nan_to_num(whitened, posinf=0, neginf=0))
    return roots @ axes, shares


def _roots(curvatures: Floats, points: Floats, diagonals: Floats | None = None) -> Floats:
    """Square roots of their inverses. A coordinate without any curvature gets an error of its own size.

    Rounding is judged against the `diagonals`, which are their own by default.
    """
    curvatures = np.nan_to_num(curvatures, posinf=0, neginf=0)
    if diagonals is None:
        diagonals = np.diagonal(curvatures, axis1=1, axis2=2)
    scaled, units = unit_diagonal(curvatures, diagonals, unit_if_flat=np.abs(points) + 1)
    is_flat = diagonals <= LEAST_CURVATURE
    strengths, axes = np.linalg.eigh(scaled + np.eye(points.shape[1]) * is_flat[:, None])
    return units[:, :, None] * axes / np.sqrt(np.maximum(strengths, _LEAST_EIGENVALUE))[:, None]


def tamed(density: Density, gaussian: Gaussian) -> Gaussian:
    """A singular curvature makes some axes endless. Shortens each until the density at its ends is not negligible."""
    if gaussian.curvature is not Curvature.ROUGH:
        return gaussian
    root = gaussian.long_axes.copy()
    for _ in range(_MOST_SHORTENINGS):
        at_ends = density.log_density(gaussian.centre + np.vstack([root.T, -root.T])).reshape(2, -1)
        falls_too_far = at_ends.max(axis=0) < gaussian.value - _STEEPEST_FALL
        stretches_too_far = (np.abs(root[density.structure.sides > 0]) > _LONGEST_LOG_AXIS).any(axis=0)
        is_too_long = falls_too_far | stretches_too_far
        if not is_too_long.any():
            break
        root[:, is_too_long] /= _SHORTENING
    return gaussian.with_long_axes(root)


def draws_near(density: Density, shape: Gaussian, rng: np.random.Generator, count: int) -> Floats:
    """From the Gaussian, but none where the density is far lower than it says."""
    offsets = shape.offsets(rng.standard_normal((count, density.dimension)))
    for _ in range(_MOST_HALVINGS):
        is_low = density.log_density(shape.centre + offsets) < shape.value - density.dimension - _TOO_LOW
        if not is_low.any():
            break
        offsets[is_low] /= 2
    return shape.centre + offsets
