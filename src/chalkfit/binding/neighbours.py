"""The rows of a likelihood with random curves, given their neighbours, for any values of the parameters."""

from collections.abc import Callable

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding.leaves import at_points, data_values
from chalkfit.binding.terms import Term
from chalkfit.distributions import Axis
from chalkfit.expressions import Expr, Program
from chalkfit.series import Errors, Process, given_earlier, given_others

# The filter keeps about a dozen arrays of so many numbers.
VALUES_IN_A_FILTER = 2_000_000


def scores_given_earlier(term: Term, parameters: Floats) -> Floats:
    """Draws × the term's rows. If the model is right, they are independent standard Normals."""
    return _errors(given_earlier, term, parameters).scores


def log_density_given_others(term: Term, parameters: Floats) -> Floats:
    """Draws × the term's rows: that of each measurement, were all the others known."""
    is_log = term.distribution.traits.normal_on is Axis.LOG
    log_stretch = np.log(data_values(term.variable)) if is_log else 0
    return _errors(given_others, term, parameters).log_densities - log_stretch


def process_of(term: Term, parameters: Floats) -> tuple[Process, Floats]:
    """With the residuals, which are the curves plus the noise."""
    assert term.series

    def value(expr: Expr) -> Floats:
        return Program([expr]).run(at_points(parameters))[0]

    residuals = np.broadcast_to(value(term.residual), (len(parameters), len(term)))
    return term.series.process(value(term.noise), value), residuals


def _errors(given: Callable[[Process, Floats], Errors], term: Term, parameters: Floats) -> Errors:
    step = max(1, VALUES_IN_A_FILTER // len(term))
    found = np.empty((2, len(parameters), len(term)))
    for first in range(0, len(parameters), step):
        block = slice(first, first + step)
        found[0, block], found[1, block] = given(*process_of(term, parameters[block]))
    return Errors(*found)
