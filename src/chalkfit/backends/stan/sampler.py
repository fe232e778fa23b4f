"""Stan's sampler for a model in chalkfit's language."""

import functools

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.backends.stan.program import LikelihoodParts, write_program
from chalkfit.backends.stan.runtime import Evaluator, Nuts, compile_program
from chalkfit.binding.leaves import at_points
from chalkfit.expressions import Program
from chalkfit.transforms.box import off_the_bounds
from chalkfit.transforms.coordinates import Coordinates

# A function that the program must define for itself sums a series. A row then costs at least so many plain ones.
_COST_OF_OWN_FUNCTIONS = 10


def nuts_for(coordinates: Coordinates, for_reading: bool = False, other: LikelihoodParts | None = None) -> Nuts:
    program = write_program(coordinates, for_reading, other)
    # The program gives these as written, and the others by their free coordinates.
    plain = [transform for name, transform in coordinates.transforms.items() if name not in program.raw]
    to_free = Program([transform.bounds.unbounded(transform.parameter.slot) for transform in plain])
    shear = coordinates.shear

    def to_points(output: Floats) -> Floats:
        points = output[:, : len(coordinates.sides)].copy()
        for transform, free in zip(plain, to_free.run(at_points(points)), strict=True):
            points[:, transform.parameter.positions] = np.nan_to_num(off_the_bounds(free))
        return shear.undone(points) if shear else points

    # Columns of the same length are taken to be the same rows.
    rows = sum({np.size(values) for values in program.data.values()})
    if program.has_own_functions:
        rows *= _COST_OF_OWN_FUNCTIONS

    @functools.cache
    def evaluator() -> Evaluator:
        return Evaluator(program.code, {name: np.asarray(value).tolist() for name, value in program.data.items()})

    from_points = shear.applied if shear else np.asarray
    return Nuts(compile_program(program.code, program.data), to_points, rows, evaluator, from_points)
