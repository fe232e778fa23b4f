"""One step of the Kalman filter, for every lane and point at once. The first axes of an array are those of the state.

The filter keeps the part of the state's covariance that earlier rows have explained, rather than the part that is left.
That starts at zero, and needs no formula for what each gap adds.
"""

from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.series.lanes import LaneLink


class Weighed(NamedTuple):
    explained: Floats  # once this row is known too
    covariance: Floats  # of the state with the row, given the earlier rows
    variance: Floats  # of the row, likewise
    gain: Floats  # how far the row's error moves the state


def weigh(link: LaneLink, explained: Floats) -> Weighed:
    """What does not depend on the measured values."""
    explained = carried(link.transition, explained)
    covariance = link.covariance - applied(explained, link.reading)
    variance = link.noise_variance + dot(link.reading, covariance)
    gain = covariance / variance
    return Weighed(explained + outer(gain, covariance), covariance, variance, gain)


def follow(link: LaneLink, gain: Floats, mean: Floats, value: Floats | float) -> tuple[Floats, Floats]:
    """The state's mean once the row's value is known, and how far that value lies above its forecast."""
    mean = applied(link.transition, mean)
    error = value - dot(link.reading, mean)
    return mean + gain * error, error


def dot(a: Floats, b: Floats) -> Floats:
    return a[0] * b[0] if len(a) == 1 else np.einsum("i...,i...->...", a, b)


def outer(a: Floats, b: Floats) -> Floats:
    return a[:, None] * b


def applied(matrix: Floats, vector: Floats) -> Floats:
    return matrix[0] * vector if len(vector) == 1 else np.einsum("ij...,j...->i...", matrix, vector)


def carried(transition: Floats, matrix: Floats) -> Floats:
    """The transition times the matrix times the transition's transpose."""
    if len(matrix) == 1:
        return transition * transition * matrix
    return np.einsum("ik...,jk...->ij...", np.einsum("ij...,jk...->ik...", transition, matrix), transition)
