"""A long series in pieces: each lane is filtered as if no row came before it, and the lanes are then joined.

That leaves a lane too much variance, by what the rows before it explain. Taking that away is the usual update of a
Gaussian, here for the mean at the lane's start, with minus the explained covariance as its prior covariance.
"""

from typing import Any, NamedTuple

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.series.lanes import Lanes
from chalkfit.series.steps import applied, carried, dot, follow, outer, weigh


class Joints(NamedTuple):
    # With which each lane starts, along the last axis.
    mean: Floats
    explained: Floats
    deviance: Floats  # minus twice the log density of all the rows, without its constant


class _Passage(NamedTuple):
    """What a lane does by itself."""

    mean: Floats  # at its end
    explained: Floats
    deviance: Floats
    transition: Floats  # how the mean at its end would change with that at its start
    # What its rows say of the mean at its start: a precision, and that times an estimate.
    information: Floats
    pull: Floats


def join_lanes(lanes: Lanes, by_step: Floats) -> Joints:
    passages = _passages(lanes, by_step)
    explained = _explained_at_starts(passages)
    inverse, log_determinant = _widening(explained, passages.information)
    widened = _product(inverse, explained)

    # Each lane's mean is linear in that of the lane before.
    slopes = _product(passages.transition, inverse)
    offsets = passages.mean - applied(passages.transition, applied(widened, passages.pull))
    mean = np.zeros_like(offsets)
    for lane in range(mean.shape[-1] - 1):
        mean[..., lane + 1] = offsets[..., lane] + applied(slopes[..., lane], mean[..., lane])

    pull = passages.pull - applied(passages.information, mean)
    correction = log_determinant - dot(mean, passages.pull + pull) + dot(pull, applied(widened, pull))
    return Joints(mean, explained, (passages.deviance + correction).sum(axis=-1))


def _passages(lanes: Lanes, by_step: Floats) -> _Passage:
    size = lanes.state_size
    mean, explained = lanes.zeros(size), lanes.zeros(size, size)
    deviance, information, pull = lanes.zeros(), explained, mean
    # Each column is a mean that starts as a unit vector, and sees only zeros.
    transition = np.eye(size).reshape(explained.shape)
    for link, value, is_real in zip(lanes.links(), by_step, lanes.is_real, strict=True):
        explained, _, variance, gain = weigh(link, explained)
        mean, error = follow(link, gain, mean, value)
        transition, slopes = follow(link, gain[:, None], transition, 0)
        precision = is_real / variance
        weighted = slopes * precision
        deviance = deviance + (error * error * precision + is_real * np.log(variance))
        information = information + outer(weighted, slopes)
        pull = pull - weighted * error
    return _Passage(mean, explained, deviance, transition, information, pull)


def _explained_at_starts(passages: _Passage) -> Floats:
    found = np.zeros_like(passages.explained)
    for lane in range(found.shape[-1] - 1):
        inverse, _ = _widening(found[..., lane], passages.information[..., lane])
        from_before = carried(passages.transition[..., lane], _product(inverse, found[..., lane]))
        found[..., lane + 1] = passages.explained[..., lane] + from_before
    return found


def _widening(explained: Floats, information: Floats) -> tuple[Floats, Floats]:
    """The inverse of 1 − explained · information, and the log of that matrix's determinant."""
    product = _product(explained, information)
    if len(product) == 1:
        return 1 / (1 - product), np.log1p(-product[0, 0])
    matrix = np.eye(len(product)) - np.moveaxis(product, (0, 1), (-2, -1))
    determinant = np.linalg.det(matrix)
    # Rounding can make it singular where the noise all but vanishes. That must spoil only its own point.
    matrix[determinant == 0] = np.nan
    inverse: Any = np.linalg.inv(matrix)
    return np.moveaxis(inverse, (-2, -1), (0, 1)), np.log(determinant)


def _product(a: Floats, b: Floats) -> Floats:
    return np.einsum("ij...,jk...->ik...", a, b)
