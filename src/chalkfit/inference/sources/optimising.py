"""SciPy's optimisers, for a Python function. They bring it near a peak, and Newton's method does the rest."""

import warnings

import numpy as np

from chalkfit import progress
from chalkfit.arrays import Floats
from chalkfit.errors import OptionError, did_you_mean, listing
from chalkfit.posterior.of_function.posterior import FunctionPosterior

# Those that need no derivatives from the user.
OPTIMIZERS = ("Powell", "BFGS", "L-BFGS-B", "Nelder-Mead", "CG", "TNC", "COBYLA", "COBYQA", "SLSQP", "trust-constr")
# A positive parameter may grow by about ten decades from its start.
_LONGEST_LOG_RISE = 25
# Stands for an infinite loss, through which line searches cannot interpolate.
_HUGE_LOSS = 1e100


def check_optimizer(optimizer: str) -> None:
    if not isinstance(optimizer, str) or optimizer.lower() not in map(str.lower, OPTIMIZERS):
        known = listing(OPTIMIZERS, last="or")
        raise OptionError(f"optimizer is {known}, not {optimizer!r}.{did_you_mean(str(optimizer), OPTIMIZERS)}")


def optimise(posterior: FunctionPosterior, optimizer: str) -> Floats:
    """The best point that was seen. The optimiser works in standard deviations, which are measured again halfway."""
    from scipy.optimize import minimize

    progress.report("Searching for the mode")
    best = posterior.guesses[0]
    top = posterior.log_density(best[None])[0]
    # Under a flat prior the Jacobian alone can carry a parameter off to infinity.
    ceiling = np.where(posterior.structure.sides == 1, best + _LONGEST_LOG_RISE, np.inf)

    def loss(offset: Floats, origin: Floats, scales: Floats, height: float) -> float:
        nonlocal best, top
        point = origin + scales * offset
        value = posterior.log_density(point[None])[0] if (point < ceiling).all() else -np.inf
        if value > top:
            best, top = point, value
        return min(height - value, _HUGE_LOSS)

    for _ in range(2):
        # How it ended does not matter, as the result is judged by its gradient and curvature.
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            minimize(loss, np.zeros(len(best)), args=(best, posterior.scales(best), top), method=optimizer)
    return best
