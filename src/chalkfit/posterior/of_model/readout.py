"""A model's quantities at points."""

from collections.abc import Iterator

from chalkfit.arrays import Floats, Ints
from chalkfit.binding import BoundModel
from chalkfit.posterior.readout import Readout
from chalkfit.transforms.coordinates import Coordinates


class ModelReadout(Readout):
    """The coordinates' model may have large offsets subtracted. They are added back here, and only here."""

    def __init__(self, written: BoundModel, coordinates: Coordinates) -> None:
        super().__init__(written.quantities)
        self._coordinates = coordinates
        self._model = coordinates.bound

    @property
    def origins(self) -> Floats:
        return self._model.origins

    def offsets(self, points: Floats) -> Floats:
        return self._model.with_derived(self._coordinates.parameters(points))

    def offsets_in_blocks(self, points: Floats, which: Ints) -> Iterator[tuple[Ints, Floats]]:
        return self._model.quantity_values.in_blocks(self._coordinates.parameters(points), which)

    def values(self, points: Floats) -> Floats:
        values = self.offsets(points)
        values += self.origins
        return values

    def parameters(self, points: Floats) -> Floats:
        """As written, without the derived quantities."""
        return self._coordinates.parameters(points) + self.origins[: points.shape[1]]

    def free(self, parameters: Floats) -> Floats:
        return self._coordinates.free(parameters - self.origins[: parameters.shape[1]])
