"""Stan's sampler for a model in chalkfit's language."""

import functools

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.backends.stan.program import LikelihoodParts, write_program
from chalkfit.backends.stan.runtime import Evaluator, Nuts, compile_program
from chalkfit.transforms.box import off_the_bounds
from chalkfit.transforms.coordinates import Coordinates

# A function that the program must define for itself sums a series. A row then costs at least so many plain ones.
_COST_OF_OWN_FUNCTIONS = 10


def nuts_for(coordinates: Coordinates, for_reading: bool = False, other: LikelihoodParts | None = None) -> Nuts:
    program = write_program(coordinates, for_reading, other)
    parameters = coordinates.bound.parameters.values()
    is_raw = np.array([parameter.name in program.raw for parameter in parameters for _ in parameter.positions])

    def to_points(output: Floats) -> Floats:
        declared = output[:, : len(is_raw)]
        bounded = np.nan_to_num(off_the_bounds(coordinates.free(declared)))
        return np.where(is_raw, declared, bounded)

    # Columns of the same length are taken to be the same rows.
    rows = sum({np.size(values) for values in program.data.values()})
    if program.has_own_functions:
        rows *= _COST_OF_OWN_FUNCTIONS

    @functools.cache
    def evaluator() -> Evaluator:
        return Evaluator(program.code, {name: np.asarray(value).tolist() for name, value in program.data.items()})

    return Nuts(compile_program(program.code, program.data), to_points, rows, evaluator)
