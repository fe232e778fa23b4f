"""The Gaussian at a maximum, from the full Hessian.

Differences of the gradient are taken along axes that are one standard deviation long, by the latest estimate. That
makes them accurate however the parameters are scaled or correlated. So lengths here are in standard deviations, and
an estimate that is right is confirmed by a Hessian whose eigenvalues are all 1.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.inference.mode.gaussian import Curvature, Gaussian, from_fisher
from chalkfit.inference.mode.level_axes import LevelAxes
from chalkfit.posterior import Density

# A regular maximum is confirmed in two or three. A singular one never is.
_MOST_ESTIMATES = 25
# How near to 1 the eigenvalues must be. Error bars then agree to 1%.
_CONFIRMED_WITHIN = 0.02
# One estimate lengthens an axis by at most a thousand times.
_LEAST_EIGENVALUE = 1e-6
# Beyond this ratio of a parameter's error to its error with the others known, rounding decides the Hessian.
_WORST_INFLATION = 3e9

# A difference over so many roundings has four digits. Over more than the longest, the density is no longer quadratic.
_ROUNDINGS_PER_DIFFERENCE = 3e4
_LONGEST_DIFFERENCE = 0.3
# Unless rounding needs more, a difference changes a bounded parameter by at most 5%.
_LONGEST_LOG_DIFFERENCE = 0.05
_TINY = 1e-300  # keeps zero from being divided by

# Newton's step is cut to this length, and these parts of it are tried.
_LONGEST_STEP = 3
_PARTS_OF_A_STEP = (1, 0.5, 0.1, 0.01)
# The top is reached when the square of the step, which is twice its gain, is below the first of these; or is lost in
# the rounding of the value; or the step is only so many roundings of the point, and no more than a tenth.
_SQUARE_AT_THE_TOP = 1e-8
_ROUNDING_OF_A_VALUE = 1e-11  # as a share of it, after adding up many terms
_ROUNDINGS_AT_THE_TOP = 30
_MOST_SQUARE_FROM_ROUNDING = 1e-2
# If no part of the step gains, a top that is promised within about 0.03 standard deviations is near enough.
_SQUARE_IF_STUCK = 1e-3

# Beside a kink, the Hessian is believed only if its errors are within a factor e of the Fisher information's.
_MOST_LOG_DISAGREEMENT = 1
# Otherwise the curvature is averaged over this distance to each side, which covers most of the mass.
_SECANT_REACH = 1.5
_SECANT_ESTIMATES = 3
# An axis that proves ten times longer than the last estimate had it is taken for flat.
_LEAST_SECANT_EIGENVALUE = 0.01


class _Measured(NamedTuple):
    """In the basis of the axes along which it was measured."""

    gradient: Floats
    eigenvalues: Floats  # of minus the Hessian
    eigenvectors: Floats


class _Estimate(NamedTuple):
    axes: Floats | LevelAxes  # one standard deviation long, by this estimate
    step: Floats  # Newton's, along those
    eigenvalues: Floats  # of minus the Hessian, along the axes of the estimate before


def from_hessian(density: Density, point: Floats, jacobian: bool = True, free: Bools | None = None) -> Gaussian:
    """Newton's method from a point near a maximum, in the coordinates `free`.

    Where there is no regular maximum, the result is the rough Gaussian at the point itself.
    """
    rough = from_fisher(density, point, jacobian, free)
    if isinstance(rough.axes, LevelAxes):
        if density.structure.is_smooth and (by_level := _newton(density, rough, jacobian)):
            return by_level
        rough = replace(rough, axes=rough.root)
    if not rough.root.size:
        return Gaussian(point, rough.root, rough.value, Curvature.HESSIAN)
    exact = _newton(density, rough, jacobian)
    if density.structure.is_smooth or (exact and _errors_agree(exact, rough)):
        return exact or rough
    return _secant(density, rough, jacobian) or exact or rough


def _errors_agree(exact: Gaussian, rough: Gaussian) -> bool:
    is_free = rough.sd > 0
    return bool((np.abs(np.log(exact.sd[is_free] / rough.sd[is_free])) < _MOST_LOG_DISAGREEMENT).all())


def _newton(density: Density, rough: Gaussian, jacobian: bool) -> Gaussian | None:
    """The top, once an estimate of the Hessian confirms the one before it. None if that never happens."""
    point, axes, value = rough.centre, rough.axes, rough.value
    slope = density.sparse_slope if isinstance(axes, LevelAxes) else density.slope
    _, (curvature,) = slope(point[None], jacobian)
    with np.errstate(all="ignore"):
        errors_alone = 1 / np.sqrt(curvature.diagonal())
    blur = _blur(density, rough, errors_alone)
    difference = np.clip(_ROUNDINGS_PER_DIFFERENCE * blur, density.structure.difference_step, _LONGEST_DIFFERENCE)

    for estimate in range(_MOST_ESTIMATES):
        # Every other difference is twice as long, so that an artefact of one length cannot confirm itself.
        length = difference * (1 + estimate % 2)
        if isinstance(axes, LevelAxes):
            found = _estimate_by_level(density, point, axes, length, jacobian, np.random.default_rng(estimate))
        else:
            found = _estimate(density, point, axes, length, jacobian)
        if found is None:
            return None
        axes, step, eigenvalues = found
        shape = replace(rough, axes=axes)
        if (shape.sd > _WORST_INFLATION * errors_alone).any():
            return None

        shortening = max(1, np.linalg.norm(step) / _LONGEST_STEP)
        tried = point + np.outer(_PARTS_OF_A_STEP, shape.offsets(step[None])) / shortening
        heights = density.log_density(tried, jacobian)
        is_at_top = step @ step < _negligible_square(value, blur)
        has_gained = heights.max() > value
        if is_at_top and np.isfinite(heights[0]):
            # Heights so close differ only by rounding, so the gradient is the better guide.
            point, value = tried[0], float(heights[0])
        elif has_gained:
            point, value = tried[heights.argmax()], float(heights.max())

        is_confirmed = estimate > 0 and (np.abs(eigenvalues - 1) < _CONFIRMED_WITHIN).all()
        is_stuck_near_top = not has_gained and step @ step < _SQUARE_IF_STUCK
        if is_confirmed and (is_at_top or is_stuck_near_top):
            return Gaussian(point, axes, value, Curvature.HESSIAN)
    return None


def _estimate(density: Density, point: Floats, root: Floats, difference: float, jacobian: bool) -> _Estimate | None:
    measured = _measure(density, point, root, difference, jacobian)
    if measured is None:
        return None
    stiffness = _stiffness(measured.eigenvalues)
    step = measured.eigenvectors.T @ measured.gradient / stiffness
    return _Estimate(root @ measured.eigenvectors / stiffness, step, measured.eigenvalues)


@np.errstate(all="ignore")
def _estimate_by_level(
    density: Density, point: Floats, axes: LevelAxes, difference: float, jacobian: bool, rng: np.random.Generator
) -> _Estimate | None:
    """All levels move at once, since none changes the gradient of another.

    Each goes one way or the other at random. So if they are tied after all, no estimate confirms the one before.
    """
    places, shared, members = axes.places, axes.shared_places, axes.places.shape[1]
    signs = rng.choice([-1.0, 1.0], (len(places), 1, 1))
    together = np.zeros((len(point), members))
    together[places] = signs * axes.own
    gradients, lengths = _gradients_around(density, point, np.hstack([together, axes.shared]), difference, jacobian)
    curvature = axes.slopes(_differences(gradients, lengths)).T
    if not (np.isfinite(gradients).all() and np.isfinite(curvature).all()):
        return None

    blocks = signs * curvature[places, :members]
    of_levels, vectors = np.linalg.eigh((blocks + blocks.mT) / 2)
    own = vectors / _stiffness(of_levels)[:, None]
    ties = (own.mT @ curvature[places, members:]).reshape(places.size, len(shared))
    # What is left of the shared coordinates' curvature if the levels follow them.
    left = curvature[shared, members:] - ties.T @ ties
    of_shared, vectors = np.linalg.eigh((left + left.T) / 2)
    columns = np.empty(axes.shared.shape)
    columns[shared] = vectors / _stiffness(of_shared)
    columns[places] = -own @ (ties @ columns[shared]).reshape(*places.shape, len(shared))

    found = axes.followed_by(own, columns)
    return _Estimate(found, found.slopes(gradients[:1])[0], np.append(of_levels, of_shared))


def _stiffness(eigenvalues: Floats) -> Floats:
    return np.sqrt(np.maximum(np.abs(eigenvalues), _LEAST_EIGENVALUE))


@np.errstate(all="ignore")
def _blur(density: Density, rough: Gaussian, errors_alone: Floats) -> float:
    """The rounding of the point, or that inside the density if it is coarser."""
    # A logarithm or a logit near zero is still rounded as the parameter that it stands for is.
    sizes = np.abs(rough.centre) + (density.structure.sides > 0)
    largest = np.nanmax(sizes / np.minimum(errors_alone, rough.sd), where=rough.sd > 0, initial=0)
    return max(np.finfo(float).eps * largest, density.structure.blur)


def _negligible_square(value: float, blur: float) -> float:
    """The square of a step that is not worth another estimate."""
    from_rounding = min(_MOST_SQUARE_FROM_ROUNDING, (_ROUNDINGS_AT_THE_TOP * blur) ** 2)
    return max(_SQUARE_AT_THE_TOP, abs(value) * _ROUNDING_OF_A_VALUE, from_rounding)


def _secant(density: Density, rough: Gaussian, jacobian: bool) -> Gaussian | None:
    """At a kink there is no Hessian, so this takes the mean curvature around it. None if some direction is flat."""
    root = rough.root
    for _ in range(_SECANT_ESTIMATES):
        measured = _measure(density, rough.centre, root, _SECANT_REACH, jacobian)
        if measured is None or measured.eigenvalues.min() < _LEAST_SECANT_EIGENVALUE:
            return None
        root = root @ measured.eigenvectors / np.sqrt(measured.eigenvalues)
    return Gaussian(rough.centre, root, rough.value, Curvature.SECANT)


def _measure(density: Density, point: Floats, root: Floats, difference: float, jacobian: bool) -> _Measured | None:
    """By central differences of the gradient along the axes of `root`. None if a gradient is not finite."""
    gradients, lengths = _gradients_around(density, point, root, difference, jacobian)
    with np.errstate(all="ignore"):
        # A coordinate that is held fixed may have no gradient at all.
        along_axes = np.where(root.any(axis=1), gradients, 0) @ root
    curvature = _differences(along_axes, lengths)
    if not np.isfinite(along_axes).all() or not np.isfinite(curvature).all():
        return None
    return _Measured(along_axes[0], *np.linalg.eigh((curvature + curvature.T) / 2))


@np.errstate(all="ignore")
def _gradients_around(
    density: Density, point: Floats, axes: Floats, difference: float, jacobian: bool
) -> tuple[Floats, Floats]:
    """At the point, ahead of it along each of the axes, and behind it; and how far along each that is."""
    widest_log = np.abs(axes[density.structure.sides > 0]).max(axis=0, initial=0)
    longest = max(difference, _LONGEST_LOG_DIFFERENCE) / np.maximum(widest_log, _TINY)
    lengths = np.minimum(difference, longest)
    offsets = (axes * lengths).T
    return density.gradient(np.vstack([point, point + offsets, point - offsets]), jacobian), lengths


@np.errstate(all="ignore")
def _differences(gradients: Floats, lengths: Floats) -> Floats:
    """Of those gradients: how fast they fall along each axis."""
    above, below = np.split(gradients[1:], 2)
    return (below - above) / (2 * lengths[:, None])
