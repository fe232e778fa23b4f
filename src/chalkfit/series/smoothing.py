"""Each row given all the other rows, before it and after it."""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.series.filtering import Errors
from chalkfit.series.lanes import Lanes
from chalkfit.series.process import Process
from chalkfit.series.steps import applied, carried, dot, follow, outer, weigh


@np.errstate(all="ignore")
def given_others(process: Process, values: Floats) -> Errors:
    """A row with infinite noise tells nothing. If its value is 0, its error is minus the curves' mean at its place."""
    lanes = Lanes(process, values)
    size = lanes.state_size
    mean, explained = lanes.zeros(size), lanes.zeros(size, size)
    forwards = []
    for link, value in zip(lanes.links(), lanes.laid_out(values), strict=True):
        explained, covariance, variance, gain = weigh(link, explained)
        mean, error = follow(link, gain, mean, value)
        forwards.append((covariance, variance, error))

    # What the later rows say of the state's mean: the slope and the curvature of their log density in it.
    pull, information = lanes.zeros(size), lanes.zeros(size, size)
    errors, variances = [], []
    for link, is_real in zip(lanes.links(backwards=True), lanes.is_real[::-1], strict=True):
        covariance, variance, error = forwards.pop()
        lever = applied(information, covariance) / variance
        narrowing = 1 + dot(covariance, lever)
        error = error - dot(covariance, pull)
        errors.append(error / narrowing)
        variances.append(variance / narrowing)

        reading = link.reading * is_real
        back = link.transition.swapaxes(0, 1)
        pull = applied(back, pull + reading * (error / variance))
        own = outer(reading, reading * (narrowing / variance) - lever) - outer(lever, reading)
        information = carried(back, information + own)
    return Errors(lanes.by_row(errors[::-1]), lanes.by_row(variances[::-1]))
