"""The rows side by side in lanes, so that one step of a loop in Python serves many of them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.series.process import Process

# Series get lanes of their own unless filling the short ones up would multiply the work by more than this.
_MOST_PADDING = 3
# A series is cut only if that makes the loop over its steps so many times shorter.
_LEAST_SHORTENING = 12
# Links are prepared for several steps at once, up to so many numbers for each entry of a matrix.
_NUMBERS_PREPARED = 8_192


class LaneLink(NamedTuple):
    """One step, from a row of each lane to the next. The first axes are those of the state, and the last the lanes."""

    transition: Floats  # what the state is multiplied by on the way
    reading: Floats  # how much of each part of the state the row holds
    covariance: Floats  # of the state with the row, before anything is measured
    noise_variance: Floats


def whole_series(is_first: Bools) -> Ints:
    """The first row of each lane, such that no series is cut."""
    firsts = np.flatnonzero(is_first)
    longest = np.diff(firsts, append=len(is_first)).max()
    return firsts if longest * len(firsts) <= _MOST_PADDING * len(is_first) else firsts[:1]


def rows_in_lanes(firsts: Ints, count: int) -> tuple[Ints, Bools]:
    """Steps × lanes of rows, and whether each is real. A short lane repeats its last row, which nothing follows."""
    ends = np.append(firsts[1:], count)
    rows = firsts + np.arange((ends - firsts).max())[:, None]
    return np.minimum(rows, ends - 1), rows < ends


class Lanes:
    def __init__(self, process: Process, values: Floats, most_points_to_cut: int = 0) -> None:
        """Cutting a series into lanes takes more arithmetic, and so pays only for a few points."""
        self._process = process.without_repeats()
        self.shape = np.broadcast_shapes(*map(np.shape, [process.positions, values, *process.arrays]))
        *points, count = self.shape
        self._rows, self.is_real = rows_in_lanes(whole_series(process.is_first), count)
        # The loop over the steps and that over the lanes are then about equally long.
        steps = math.ceil(math.sqrt(count))
        is_narrow = math.prod(points) * self._rows.shape[1] <= most_points_to_cut
        self.are_cut = is_narrow and len(self) > _LEAST_SHORTENING * steps
        if self.are_cut:
            self._rows, self.is_real = rows_in_lanes(np.arange(0, count, steps), count)
        self.state_size = sum(part.kernel.order for part in process.components)

    def __len__(self) -> int:
        """The number of steps."""
        return len(self._rows)

    def zeros(self, *state_axes: int) -> Floats:
        """A state that broadcasts with the links."""
        return np.zeros((*state_axes, *[1] * len(self.shape)))

    def laid_out(self, array: Floats, steps: slice = slice(None)) -> Floats:
        """From an array with rows on its last axis to one with steps on its first, and lanes on its last."""
        rows = self._rows[steps]
        array = np.reshape(array, (1,) * (len(self.shape) - np.ndim(array)) + np.shape(array))
        if array.shape[-1] == 1:
            return np.broadcast_to(array, (len(rows), *array.shape))
        # `take` would first copy the whole of an array that is not contiguous, at every step.
        return np.ascontiguousarray(np.moveaxis(array[..., rows], -2, 0))

    def by_row(self, by_step: list[Floats]) -> Floats:
        """The way back."""
        stacked = np.moveaxis(np.array(np.broadcast_arrays(*by_step)), 0, -1)
        stacked = np.broadcast_to(stacked, (*stacked.shape[:-2], *self.is_real.T.shape))
        flat = stacked.reshape(*stacked.shape[:-2], -1)
        return np.broadcast_to(flat if self.is_real.all() else flat[..., self.is_real.T.ravel()], self.shape)

    def links(self, backwards: bool = False) -> Iterator[LaneLink]:
        points = math.prod(np.broadcast_shapes(*(np.shape(array)[:-1] for array in self._process.arrays)))
        size = max(1, _NUMBERS_PREPARED // (points * self._rows.shape[1]))
        direction = -1 if backwards else 1
        goes_on = np.where(self._process.is_first, 0.0, 1.0)
        gaps = goes_on * np.diff(self._process.positions, prepend=0)
        for first in range(0, len(self), size)[::direction]:
            steps = slice(first, first + size)
            prepared = self._prepared(steps, self.laid_out(gaps, steps), self.laid_out(goes_on, steps))
            yield from map(LaneLink, *(array[::direction] for array in prepared))

    def _prepared(self, steps: slice, gaps: Floats, goes_on: Floats) -> list[Floats]:
        """The parts of the links, each with the steps on its first axis."""
        components, size = self._process.components, self.state_size
        loads = [self.laid_out(part.load, steps) for part in components]
        distances = [gaps * (part.kernel.rate / self.laid_out(part.length, steps)) for part in components]
        transition = _zeros_for(distances, size, size)
        reading, covariance = _zeros_for(loads, size), _zeros_for(loads, size)
        start = 0
        for part, load, distance in zip(components, loads, distances, strict=True):
            reading[:, start] = load
            # The transition has exp(−x) xʲ / j! on its j-th diagonal.
            entry = np.exp(-distance) * goes_on
            for j, coefficient in enumerate(part.kernel.coefficients):
                if j:
                    entry = entry * distance / j
                covariance[:, start + j] = load * coefficient
                for k in range(start, start + part.kernel.order - j):
                    transition[:, k, k + j] = entry
            start += part.kernel.order
        return [transition, reading, covariance, np.square(self.laid_out(self._process.noise, steps))]


def _zeros_for(arrays: list[Floats], *state_axes: int) -> Floats:
    """Zeros with room for any of the arrays in each entry."""
    steps, *lanes = np.broadcast_shapes(*(array.shape for array in arrays))
    return np.zeros((steps, *state_axes, *lanes), np.result_type(*arrays))
