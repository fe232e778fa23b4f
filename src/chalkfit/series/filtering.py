"""Each row given the rows before it. The product of these densities is that of all the rows."""

from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.series.joining import join_lanes
from chalkfit.series.lanes import Lanes
from chalkfit.series.process import Process
from chalkfit.series.steps import follow, weigh

# Up to so many points, cutting a long series saves more of Python's overhead than it adds in arithmetic.
_MOST_POINTS_FOR_ONE_PASS, _MOST_POINTS_FOR_TWO_PASSES = 600, 100


class Errors(NamedTuple):
    """How far each row lies above what other rows lead one to expect, and the variance of that."""

    errors: Floats
    variances: Floats

    @property
    def scores(self) -> Floats:
        return self.errors / np.sqrt(self.variances)

    @property
    def log_densities(self) -> Floats:
        return -(self.errors * self.errors / self.variances + np.log(2 * np.pi * self.variances)) / 2


@np.errstate(all="ignore")
def given_earlier(process: Process, values: Floats) -> Errors:
    """`values` are the curves plus the noise. The errors are independent of each other, and linear in the values."""
    lanes = Lanes(process, values, _MOST_POINTS_FOR_TWO_PASSES)
    by_step = lanes.laid_out(values)
    size = lanes.state_size
    mean, explained = lanes.zeros(size), lanes.zeros(size, size)
    if lanes.are_cut:
        mean, explained, _ = join_lanes(lanes, by_step)
    errors, variances = [], []
    for link, value in zip(lanes.links(), by_step, strict=True):
        explained, _, variance, gain = weigh(link, explained)
        mean, error = follow(link, gain, mean, value)
        errors.append(error)
        variances.append(variance)
    return Errors(lanes.by_row(errors), lanes.by_row(variances))


@np.errstate(all="ignore")
def log_density(process: Process, values: Floats) -> Floats:
    """Of all the rows together, on a last axis of length 1."""
    lanes = Lanes(process, values, _MOST_POINTS_FOR_ONE_PASS)
    if not lanes.are_cut:
        return given_earlier(process, values).log_densities.sum(axis=-1, keepdims=True)
    deviance = join_lanes(lanes, lanes.laid_out(values)).deviance
    found = -(deviance[..., None] + len(process.positions) * np.log(2 * np.pi)) / 2
    return np.broadcast_to(found, (*lanes.shape[:-1], 1))
