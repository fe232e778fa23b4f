"""From points in free coordinates to the values that are reported, and back."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from chalkfit.arrays import Floats, Ints, in_blocks
from chalkfit.binding import Quantity

# Blocks are large where each costs an evaluation of every quantity.
_VALUES_IN_A_PASS = 20_000_000
# More would make a message too long to read.
_PARAMETERS_DESCRIBED = 12


class Readout(ABC):
    def __init__(self, quantities: Sequence[Quantity]) -> None:
        # The parameters come first, one for each coordinate.
        self.quantities = tuple(quantities)

    @cached_property
    def names(self) -> list[str]:
        return [quantity.name for quantity in self.quantities]

    @abstractmethod
    def values(self, points: Floats) -> Floats:
        """Every quantity at each point."""

    def of_chains(self, points: Floats) -> Floats:
        """Likewise, with both as chains × draws."""
        return self.values(points.reshape(-1, points.shape[-1])).reshape(*points.shape[:2], -1)

    @abstractmethod
    def free(self, parameters: Floats) -> Floats:
        """The points at which the parameters have these values; NaN outside their bounds."""

    @property
    def origins(self) -> Floats:
        """For each quantity, a large fixed part of its value, or zero."""
        return np.zeros(len(self.quantities))

    def offsets(self, points: Floats) -> Floats:
        """The values less their origins. They keep the digits that differences between values need."""
        return self.values(points)

    def offsets_in_blocks(self, points: Floats, which: Ints) -> Iterator[tuple[Ints, Floats]]:
        """The quantities `which`, in increasing order and a few at a time: their positions, and points × those."""
        parts = [points[rows] for rows in in_blocks(len(points), len(self.quantities))]
        for block in in_blocks(len(which), len(points), _VALUES_IN_A_PASS):
            yield which[block], np.vstack([self.offsets(part)[:, which[block]] for part in parts])

    def describe(self, point: Floats) -> str:
        """The parameters at one point, for a message."""
        values = self.values(point[None])[0, : min(len(point), _PARAMETERS_DESCRIBED)]
        return ", ".join(f"{name} = {value:.4g}" for name, value in zip(self.names, values, strict=False))
