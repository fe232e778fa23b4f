"""The Gaussian approximation at a maximum, from the full Hessian."""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.posterior import Posterior

# Beyond this ratio of a parameter's error to its error with the others known, rounding decides the Hessian.
_WORST_INFLATION = 3e9
_LEAST_CURVATURE = 1e-290  # whose inverse is still a number


class Curvature(Enum):
    """What a Gaussian's shape was taken from."""

    HESSIAN = auto()
    SECANT = auto()  # the mean curvature across a kink
    SAMPLED = auto()  # the moments of draws
    ROUGH = auto()  # the Fisher information, as a scale only: the Hessian is singular, or was not taken


@dataclass(frozen=True)
class Gaussian:
    centre: Floats
    root: Floats  # dimension × rank; the covariance is root @ root.T
    value: float  # the log density at the centre
    curvature: Curvature

    @property
    def covariance(self) -> Floats:
        return self.root @ self.root.T

    @property
    def sd(self) -> Floats:
        return np.sqrt(np.einsum("ij,ij->i", self.root, self.root))

    @property
    def log_volume(self) -> float:
        """The log of the integral of the bell, if its height is 1."""
        scaled = np.linalg.slogdet(self.root / self.sd[:, None])[1]
        return float(scaled + np.log(self.sd).sum() + 0.5 * len(self.root) * math.log(2 * math.pi))

    def whitened(self, points: Floats) -> Floats:
        """The points in standard deviations along the axes of the root."""
        return (points - self.centre) / self.sd @ np.linalg.inv(self.root / self.sd[:, None]).T


def from_fisher(posterior: Posterior, point: Floats, jacobian: bool = True, free: Bools | None = None) -> Gaussian:
    free = np.ones(len(point), bool) if free is None else free
    root = np.zeros((len(point), free.sum()))
    root[free] = _roots(posterior.slope(point[None], jacobian).curvature[:, free][:, :, free], point[None, free])[0]
    return Gaussian(point, root, float(posterior.log_density(point[None], jacobian)[0]), Curvature.ROUGH)


def data_shares(posterior: Posterior, points: Floats) -> tuple[Floats, Floats]:
    """At each point: independent directions, one standard deviation long, and the data's share of each's precision."""
    curvatures, of_data = posterior.slope(points).curvature, posterior.likelihood_curvature(points)
    precisions, from_data = (np.diagonal(matrices, axis1=1, axis2=2) for matrices in (curvatures, of_data))
    is_independent = np.count_nonzero(curvatures) == precisions.size
    if is_independent and (np.isfinite(precisions + from_data) & (precisions > _LEAST_CURVATURE)).all():
        # The axes are such directions already. Finding them anew takes seconds for a thousand separate levels.
        return np.eye(points.shape[1]) / np.sqrt(precisions)[:, None], from_data / precisions
    roots = _roots(curvatures, points)
    with np.errstate(all="ignore"):
        whitened = roots.transpose(0, 2, 1) @ of_data @ roots
    shares, axes = np.linalg.eigh(np.nan_to_num(whitened, posinf=0, neginf=0))
    return roots @ axes, shares


def _roots(curvatures: Floats, points: Floats) -> Floats:
    """Square roots of their inverses. A coordinate without any curvature gets an error of its own size."""
    curvatures = np.nan_to_num(curvatures, posinf=0, neginf=0)
    diagonal = np.diagonal(curvatures, axis1=1, axis2=2)
    is_felt = diagonal > _LEAST_CURVATURE
    unit = np.where(is_felt, 1 / np.sqrt(np.where(is_felt, diagonal, 1)), np.abs(points) + 1)[:, :, None]
    scaled = curvatures * unit * unit.transpose(0, 2, 1) + np.eye(points.shape[1]) * ~is_felt[:, None]
    strengths, axes = np.linalg.eigh(scaled)
    return unit * axes / np.sqrt(np.maximum(strengths, 1e-15))[:, None]


def from_hessian(posterior: Posterior, point: Floats, jacobian: bool = True, free: Bools | None = None) -> Gaussian:
    """Newton's method from a point near a maximum, in the coordinates `free`."""
    rough = from_fisher(posterior, point, jacobian, free)
    if not rough.root.size:
        return Gaussian(point, rough.root, rough.value, Curvature.HESSIAN)
    exact = _newton(posterior, rough, jacobian)
    if posterior.structure.is_smooth or (
        exact and (np.abs(np.log(exact.sd[rough.sd > 0] / rough.sd[rough.sd > 0])) < 1).all()
    ):
        return exact or rough
    return _secant(posterior, rough, jacobian) or exact or rough


def tamed(posterior: Posterior, rough: Gaussian) -> Gaussian:
    """A singular curvature makes some axes endless. Shortens each until the density at its ends is not negligible."""
    root = rough.root.copy()
    for _ in range(40 if rough.curvature is Curvature.ROUGH else 0):
        heights = posterior.log_density(rough.centre + np.vstack([root.T, -root.T])).reshape(2, -1)
        too_long = (heights.max(axis=0) < rough.value - 4) | (np.abs(root[posterior.structure.sides > 0]) > 3).any(
            axis=0
        )
        if not too_long.any():
            break
        root[:, too_long] /= 3
    return replace(rough, root=root)


def _newton(posterior: Posterior, rough: Gaussian, jacobian: bool) -> Gaussian | None:
    """Differences of the gradient are taken along axes that are one standard deviation long, by the latest estimate.

    That makes them accurate however the parameters are scaled or correlated. The Hessian counts as found when an
    estimate confirms the one before it, which was made with another step. A singular one never does.
    """
    point, root, value = rough.centre, rough.root, rough.value
    with np.errstate(all="ignore"):
        alone = 1 / np.sqrt(np.diagonal(posterior.slope(point[None], jacobian).curvature[0]))
        # The rounding of the point itself, in standard deviations.
        blur = np.finfo(float).eps * np.nanmax(
            (np.abs(point) + (posterior.structure.sides > 0)) / np.minimum(alone, rough.sd),
            where=rough.sd > 0,
            initial=0,
        )
    blur = max(blur, posterior.structure.blur)
    for attempt in range(25):
        step = np.clip(3e4 * blur, posterior.structure.difference_step, 0.3) * (1 + attempt % 2)
        measured = _curvature(posterior, point, root, step, jacobian)
        if measured is None:
            return None
        slope, strengths, axes = measured
        sizes = np.maximum(np.abs(strengths), 1e-6)
        root = root @ axes / np.sqrt(sizes)
        newton = axes.T @ slope / np.sqrt(sizes)
        if (np.linalg.norm(root, axis=1) > _WORST_INFLATION * alone).any():
            return None

        tried = point + np.outer([1, 0.5, 0.1, 0.01], root @ newton) / max(1, np.linalg.norm(newton) / 3)
        heights = posterior.log_density(tried, jacobian)
        is_tiny = newton @ newton < max(1e-8, abs(value) * 1e-11, min(1e-2, (30 * blur) ** 2))
        moves = heights.max() > value or (is_tiny and np.isfinite(heights[0]))
        if moves:
            best = 0 if is_tiny and np.isfinite(heights[0]) else heights.argmax()
            point, value = tried[best], float(heights[best])
        if attempt and (np.abs(strengths - 1) < 0.02).all() and (is_tiny or (not moves and newton @ newton < 1e-3)):
            return Gaussian(point, root, value, Curvature.HESSIAN)
    return None


def _secant(posterior: Posterior, rough: Gaussian, jacobian: bool) -> Gaussian | None:
    """At a kink there is no Hessian, so take the mean curvature over one and a half standard deviations."""
    root = rough.root
    for _ in range(3):
        measured = _curvature(posterior, rough.centre, root, 1.5, jacobian)
        if measured is None or measured[1].min() < 0.01:
            return None
        root = root @ measured[2] / np.sqrt(measured[1])
    return Gaussian(rough.centre, root, rough.value, Curvature.SECANT)


def _curvature(
    posterior: Posterior, point: Floats, root: Floats, step: float, jacobian: bool
) -> tuple[Floats, Floats, Floats] | None:
    """In the basis `root`: the gradient, and the eigenvalues and eigenvectors of minus the Hessian."""
    widest_log = np.abs(root[posterior.structure.sides > 0]).max(axis=0, initial=0)
    steps = np.minimum(step, max(step, 0.05) / np.maximum(widest_log, 1e-300))
    offsets = (root * steps).T
    with np.errstate(all="ignore"):
        gradients = posterior.gradient(np.vstack([point, point + offsets, point - offsets]), jacobian)
        gradients = np.where(root.any(axis=1), gradients, 0) @ root
        above, below = np.split(gradients[1:], 2)
        hessian = (below - above) / (2 * steps[:, None])
    if not np.isfinite(gradients).all() or not np.isfinite(hessian).all():
        return None
    return gradients[0], *np.linalg.eigh((hessian + hessian.T) / 2)
