"""Random curves and noise on some rows, as numbers."""

from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.series.kernels import Kernel


class Component(NamedTuple):
    """A curve with variance 1, of which each row holds `load` times its value."""

    kernel: Kernel
    load: Floats
    length: Floats


class Process(NamedTuple):
    """Rows are sorted by label, and then by position. Those with different labels are independent.

    Rows run along the last axis. But for `positions` and `labels`, arrays may have any axes before it, such as one for
    points. They broadcast, and may be complex.
    """

    positions: Floats
    labels: Floats
    noise: Floats  # the standard deviation of what each row has to itself
    components: tuple[Component, ...]

    @property
    def arrays(self) -> list[Floats]:
        """Those that may differ between points."""
        return [self.noise, *(array for part in self.components for array in (part.load, part.length))]

    def without_repeats(self) -> "Process":
        """The same, with each axis shortened to 1 along which an array does not change. That saves work."""
        components = (
            part._replace(load=_shortened(part.load), length=_shortened(part.length)) for part in self.components
        )
        return self._replace(noise=_shortened(self.noise), components=tuple(components))

    @property
    def is_first(self) -> Bools:
        """Whether each row begins a series."""
        return np.append(True, self.labels[1:] != self.labels[:-1])


def _shortened(array: Floats) -> Floats:
    for axis in range(np.ndim(array) if np.size(array) else 0):
        first = array.take([0], axis=axis)
        if (array == first).all():
            array = first
    return array
