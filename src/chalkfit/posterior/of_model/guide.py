"""What a model's rows can tell a search."""

from collections.abc import Sequence

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.terms import Term
from chalkfit.errors import ChalkfitError, FitError
from chalkfit.posterior.guide import Guide
from chalkfit.posterior.of_model import symptoms
from chalkfit.posterior.of_model.diagnosis import find_fault
from chalkfit.posterior.of_model.readout import ModelReadout
from chalkfit.posterior.of_model.starts import propose_starts
from chalkfit.transforms.coordinates import Coordinates


class ModelGuide(Guide):
    _readout: ModelReadout

    def __init__(
        self, written: BoundModel, coordinates: Coordinates, likelihoods: Sequence[Term], readout: ModelReadout
    ) -> None:
        """`likelihoods` are those of the coordinates' model, perhaps on a sample of the rows."""
        super().__init__(readout)
        self._written = written
        self._coordinates = coordinates
        self._likelihoods = likelihoods

    def starts(self, rng: np.random.Generator, count: int) -> Floats:
        return self._readout.free(propose_starts(self._written, rng, count))

    def is_spike(self, point: Floats) -> bool:
        return symptoms.is_spike(self._written, self._readout.parameters(point[None])[0])

    def has_patterned_residuals(self, point: Floats) -> bool:
        return symptoms.has_patterned_residuals(self._likelihoods, self._coordinates.parameters(point[None]))

    def require_scatter(self, point: Floats) -> None:
        term = symptoms.exactly_fitted(self._likelihoods, self._coordinates.parameters(point[None]))
        if not term:
            return
        if symptoms.differ_only_in_last_digits(term):
            message = (
                f"the values of {term.name} agree to more digits than a computer's numbers can resolve, so their "
                "scatter is lost. Subtract their common offset in the data file and the priors."
            )
        else:
            message = (
                f"the model can pass exactly through the values of {term.name}, so nothing keeps the scatter from "
                "zero. Give the scatter as a number or a column, or a prior that rules out zero, such as a LogNormal."
            )
        raise self._written.model.source.error(term.span, " ".join([message, *self._written.gaps()]), FitError)

    def why_zero(self, point: Floats) -> ChalkfitError:
        fault = find_fault(self._written, self._readout.parameters(point[None])[0])
        if not fault:
            return super().why_zero(point)
        return self._written.model.source.error(
            fault.span,
            f"{fault.problem}, and no other values of the parameters that were tried do better. {fault.remedy}",
        )
