"""The peaks and the mode of a Python function."""

from dataclasses import replace

import numpy as np

from chalkfit.inference import policy
from chalkfit.inference.mode.climbing import climb
from chalkfit.inference.mode.gaussian import Curvature, tamed
from chalkfit.inference.mode.mode import Mode, UnknownMode, mode_near
from chalkfit.inference.record import Located
from chalkfit.inference.sources.opaque import search_opaque
from chalkfit.posterior import Posterior
from chalkfit.posterior.of_function.posterior import FunctionPosterior

# The test for a ridge moves so many parameters by so many standard deviations, but no logarithm by more than this.
_PARAMETERS_MOVED, _DISTANCE, _LONGEST_LOG_STEP = 3, 0.2, 0.5
# The others then climb, to well within the fall that is looked for.
_STEPS, _TOLERANCE = 30, 1e-8
# The density must fall by this share of what the Gaussian expects, and by more than its rounding.
_SHARE_OF_FALL, _LEAST_FALL = 0.1, 1e-7


def locate_function(posterior: FunctionPosterior) -> Located[FunctionPosterior]:
    rounds = 2 if posterior.dimension <= policy.MOST_FOR_A_LONG_FUNCTION_SEARCH else 1
    located = search_opaque(posterior, rounds)
    if not isinstance(located.mode, Mode) or located.mode.is_singular:
        located = _second_look(located)
    mode = located.mode
    if isinstance(mode, Mode) and not mode.is_singular and _is_on_ridge(located.posterior, mode):
        singular = replace(mode, gaussian=replace(mode.gaussian, curvature=Curvature.ROUGH))
        return replace(located, mode=singular)
    return located


def _second_look(located: Located[FunctionPosterior]) -> Located[FunctionPosterior]:
    """Why there are no error bars: the density may end beside the mode, or be rough, as a solver's result is."""
    posterior, peak, mode = located.posterior, located.search.best, located.mode
    point = mode.gaussian.centre if isinstance(mode, Mode) else peak.centre
    if names := posterior.on_edge(point, np.abs(point) + tamed(posterior, peak).sd):
        reason = f"it lies on an edge of the support in {names}, where error bars have no meaning"
        return replace(located, mode=UnknownMode(reason))
    if not isinstance(mode, Mode):
        return located
    rough = posterior.as_rough()
    return Located(rough, located.search, mode_near(rough, point))


def _is_on_ridge(density: Posterior, mode: Mode) -> bool:
    """A numerical gradient can come to rest just beside a curved ridge, where the Hessian is not singular.

    So the least certain parameters are moved a little, with the others at their best. The density must fall.
    """
    peak = mode.gaussian
    precisions_alone = np.diagonal(density.slope(peak.centre[None], jacobian=False).curvature[0])
    most_inflated = [n for n in np.argsort(-(peak.sd**2) * precisions_alone) if peak.sd[n] > 0]
    widest_log = np.max(peak.sd[density.structure.sides > 0], initial=0)
    distance = min(_DISTANCE, _LONGEST_LOG_STEP / widest_log)
    least_fall = max(_SHARE_OF_FALL * distance**2 / 2, _LEAST_FALL)
    for n in most_inflated[:_PARAMETERS_MOVED]:
        starts = peak.centre + np.outer([-distance, distance], peak.covariance[n] / peak.sd[n])
        fixed = np.tile(mode.on_bound | (np.arange(density.dimension) == n), (2, 1))
        ends = climb(density, starts, iterations=_STEPS, jacobian=False, tolerance=_TOLERANCE, fixed=fixed)
        if peak.value - ends.values.min() < least_fall:
            return True
    return False
