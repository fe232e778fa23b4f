"""Each row given the rows before it. The product of these densities is that of all the rows."""

from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.series.lanes import Lanes
from chalkfit.series.process import Process
from chalkfit.series.steps import applied, carried, follow, outer, weigh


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


def shape_of(process: Process, values: Floats) -> tuple[int, ...]:
    return np.broadcast_shapes(*map(np.shape, [process.positions, values, *process.arrays]))


@np.errstate(all="ignore")
def given_earlier(process: Process, values: Floats) -> Errors:
    """`values` are the curves plus the noise. The errors are independent of each other, and linear in the values."""
    lanes = Lanes.quickest(process, shape_of(process, values))
    by_step = lanes.laid_out(values)
    size = lanes.state_size
    mean, explained = _at_the_cuts(lanes, by_step) if lanes.are_cut else (lanes.zeros(size), lanes.zeros(size, size))
    errors, variances = [], []
    for link, value in zip(lanes.links(), by_step, strict=True):
        explained, _, variance, gain = weigh(link, explained)
        mean, error = follow(link, gain, mean, value)
        errors.append(error)
        variances.append(variance)
    return Errors(lanes.by_row(errors), lanes.by_row(variances))


class _Passage(NamedTuple):
    """What a lane does to a state, found by filtering it as if no row came before."""

    mean: Floats  # at its end
    explained: Floats
    transition: Floats  # how that mean would change with the mean at its start
    # What its rows say of the mean at its start: a precision, and that times an estimate.
    information: Floats
    pull: Floats


def _at_the_cuts(lanes: Lanes, by_step: Floats) -> tuple[Floats, Floats]:
    """The mean and the explained covariance with which each lane starts."""
    passages = _passages(lanes, by_step)
    means, matrices = [np.zeros_like(passages.mean[..., 0])], [np.zeros_like(passages.explained[..., 0])]
    for lane in range(passages.mean.shape[-1] - 1):
        mean, explained = _through(_Passage(*(part[..., lane] for part in passages)), means[-1], matrices[-1])
        means.append(mean)
        matrices.append(explained)
    return np.stack(means, axis=-1), np.stack(matrices, axis=-1)


def _passages(lanes: Lanes, by_step: Floats) -> _Passage:
    size = lanes.state_size
    mean, explained = lanes.zeros(size), lanes.zeros(size, size)
    information, pull = explained, mean
    # Each column is a mean that starts as a unit vector, and sees only zeros.
    transition = np.eye(size).reshape(explained.shape)
    for link, value in zip(lanes.links(), by_step, strict=True):
        explained, _, variance, gain = weigh(link, explained)
        mean, error = follow(link, gain, mean, value)
        transition, slopes = follow(link, gain[:, None], transition, 0)
        information = information + outer(slopes / variance, slopes)
        pull = pull - slopes / variance * error
    return _Passage(mean, explained, transition, information, pull)


def _through(lane: _Passage, mean: Floats, explained: Floats) -> tuple[Floats, Floats]:
    """From the state before a lane to that after it.

    The lane was filtered with too much variance, by what the rows before it explain. So this is the usual update of a
    Gaussian, for one whose covariance is minus that.
    """
    product = np.einsum("ij...,jk...->...ik", explained, lane.information)
    unexplained = np.eye(len(mean)) - product
    # Rounding can make it singular where the noise all but vanishes. That must spoil only its own point.
    unexplained[np.linalg.det(unexplained) == 0] = np.nan
    inverse = np.moveaxis(np.linalg.inv(unexplained), (-2, -1), (0, 1))
    mean = applied(inverse, mean - applied(explained, lane.pull))
    explained = np.einsum("ij...,jk...->ik...", inverse, explained)
    return lane.mean + applied(lane.transition, mean), lane.explained + carried(lane.transition, explained)
