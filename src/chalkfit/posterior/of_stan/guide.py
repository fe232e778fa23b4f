"""Where to start in a Stan program, and what Stan says where it cannot go on."""

from collections.abc import Mapping

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.backends.stan.runtime import Evaluator
from chalkfit.errors import ChalkfitError, ModelError
from chalkfit.posterior.guide import Guide
from chalkfit.posterior.of_stan.messages import Complaint, complaint_about, is_fault
from chalkfit.posterior.of_stan.readout import StanReadout
from chalkfit.posterior.of_stan.text import StanProgram

# Stan starts within this of 0. A share of our starts, chosen by trial, is stretched by up to these factors.
_STANS_RANGE = 2
_SHARE_STRETCHED = 0.6
_MOST_STRETCH_OF_A_LOGARITHM, _MOST_STRETCH = 5, 1000
# Far out, an equation can be stiff, and so very slow to solve.
_REACH_WITH_A_SOLVER = 0.5
_BESIDE_ZERO = 0.01  # Many programs are singular at 0 itself.


class ErrorLog:
    """The first error in the program that any evaluation met, however implausible its point."""

    def __init__(self, program: StanProgram) -> None:
        self._program = program
        self.first: Complaint | None = None

    def record(self, points: Floats, messages: Mapping[int, str]) -> None:
        if not self.first:
            errors = (complaint_about(points[n], said, self._program) for n, said in messages.items() if is_fault(said))
            self.first = next(errors, None)


class StanGuide(Guide):
    _readout: StanReadout

    def __init__(self, program: StanProgram, whole: Evaluator, readout: StanReadout, has_solver: bool) -> None:
        super().__init__(readout)
        self._program, self._whole = program, whole
        self._reach = _REACH_WITH_A_SOLVER if has_solver else 1
        self.errors = ErrorLog(program)

    def starts(self, rng: np.random.Generator, count: int) -> Floats:
        sides = self._readout.sides
        points = rng.uniform(-_STANS_RANGE, _STANS_RANGE, (count, len(sides)))
        reach = rng.uniform(0, self._reach, points.shape) * (rng.random((count, 1)) < _SHARE_STRETCHED)
        of_logarithms = 1 + (_MOST_STRETCH_OF_A_LOGARITHM - 1) * reach
        points *= np.select([sides == 0, sides == 1], [_MOST_STRETCH**reach, of_logarithms], 1)
        points[0] = _BESIDE_ZERO
        return points

    def complaints(self, points: Floats) -> dict[int, Complaint]:
        """By the number of each point at which Stan cannot compute the density."""
        messages = self._whole.density(points).messages
        return {n: complaint_about(points[n], message, self._program) for n, message in messages.items()}

    def fault_error(self, fault: Complaint) -> ModelError:
        return ModelError(
            f"{self._program.name} has an error at {self._readout.describe(fault.point)}. Stan says: {fault.text}. "
            "Correct the program. If such values are impossible, declare bounds that rule them out."
        )

    def why_zero(self, point: Floats) -> ChalkfitError:
        if self.errors.first:
            return self.fault_error(self.errors.first)
        complaint = self.complaints(point[None]).get(0)
        reason = f" Stan says: {complaint.text}." if complaint else ""
        return ModelError(
            f"{self._program.name}: Stan rejects every point that was tried, such as {self._readout.describe(point)}."
            f"{reason} Check that each distribution allows the data, and declare the bounds of each parameter, "
            "as in real<lower=0> sigma."
        )
