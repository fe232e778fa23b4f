"""New random curves."""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.series.kernels import Kernel
from chalkfit.series.lanes import Lanes
from chalkfit.series.process import Component, Process
from chalkfit.series.steps import applied, dot, weigh

# So much noise is added, since without any a close neighbour leaves a row a variance that is all rounding.
_JITTER = 1e-6


@np.errstate(all="ignore")
def draw_curve(kernel: Kernel, length: Floats, positions: Floats, labels: Floats, scores: Floats) -> Floats:
    """A curve of variance 1 on sorted rows, made from independent standard Normal `scores`."""
    process = Process(positions, labels, np.array(_JITTER), (Component(kernel, np.array(1.0), length),))
    lanes = Lanes(process, scores)
    mean, explained = lanes.zeros(kernel.order), lanes.zeros(kernel.order, kernel.order)
    values = []
    for link, score in zip(lanes.links(), lanes.laid_out(scores), strict=True):
        explained, _, variance, gain = weigh(link, explained)
        mean = applied(link.transition, mean)
        error = score * np.sqrt(variance)
        values.append(dot(link.reading, mean) + error)
        mean = mean + gain * error
    return lanes.by_row(values)
