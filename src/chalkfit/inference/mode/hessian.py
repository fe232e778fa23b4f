"""The Gaussian at a maximum, from the full Hessian.

Differences of the gradient are taken along axes that are one standard deviation long, by the latest estimate. That
makes them accurate however the parameters are scaled or correlated. So lengths here are in standard deviations, and
an estimate that is right is confirmed by a Hessian whose eigenvalues are all 1.
"""

from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.inference.mode.gaussian import Curvature, Gaussian, from_fisher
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


def from_hessian(density: Density, point: Floats, jacobian: bool = True, free: Bools | None = None) -> Gaussian:
    """Newton's method from a point near a maximum, in the coordinates `free`.

    Where there is no regular maximum, the result is the rough Gaussian at the point itself.
    """
    rough = from_fisher(density, point, jacobian, free)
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
    point, root, value = rough.centre, rough.root, rough.value
    with np.errstate(all="ignore"):
        errors_alone = 1 / np.sqrt(np.diagonal(density.slope(point[None], jacobian).curvature[0]))
    blur = _blur(density, rough, errors_alone)
    difference = np.clip(_ROUNDINGS_PER_DIFFERENCE * blur, density.structure.difference_step, _LONGEST_DIFFERENCE)

    for estimate in range(_MOST_ESTIMATES):
        # Every other difference is twice as long, so that an artefact of one length cannot confirm itself.
        measured = _measure(density, point, root, difference * (1 + estimate % 2), jacobian)
        if measured is None:
            return None
        stiffness = np.sqrt(np.maximum(np.abs(measured.eigenvalues), _LEAST_EIGENVALUE))
        root = root @ measured.eigenvectors / stiffness
        if (np.linalg.norm(root, axis=1) > _WORST_INFLATION * errors_alone).any():
            return None

        step = measured.eigenvectors.T @ measured.gradient / stiffness
        shortening = max(1, np.linalg.norm(step) / _LONGEST_STEP)
        tried = point + np.outer(_PARTS_OF_A_STEP, root @ step) / shortening
        heights = density.log_density(tried, jacobian)
        is_at_top = step @ step < _negligible_square(value, blur)
        has_gained = heights.max() > value
        if is_at_top and np.isfinite(heights[0]):
            # Heights so close differ only by rounding, so the gradient is the better guide.
            point, value = tried[0], float(heights[0])
        elif has_gained:
            point, value = tried[heights.argmax()], float(heights.max())

        is_confirmed = estimate > 0 and (np.abs(measured.eigenvalues - 1) < _CONFIRMED_WITHIN).all()
        is_stuck_near_top = not has_gained and step @ step < _SQUARE_IF_STUCK
        if is_confirmed and (is_at_top or is_stuck_near_top):
            return Gaussian(point, root, value, Curvature.HESSIAN)
    return None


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
    widest_log = np.abs(root[density.structure.sides > 0]).max(axis=0, initial=0)
    longest = max(difference, _LONGEST_LOG_DIFFERENCE) / np.maximum(widest_log, _TINY)
    lengths = np.minimum(difference, longest)
    offsets = (root * lengths).T
    with np.errstate(all="ignore"):
        gradients = density.gradient(np.vstack([point, point + offsets, point - offsets]), jacobian)
        # A coordinate that is held fixed may have no gradient at all.
        along_axes = np.where(root.any(axis=1), gradients, 0) @ root
        above, below = np.split(along_axes[1:], 2)
        curvature = (below - above) / (2 * lengths[:, None])
    if not np.isfinite(along_axes).all() or not np.isfinite(curvature).all():
        return None
    return _Measured(along_axes[0], *np.linalg.eigh((curvature + curvature.T) / 2))
