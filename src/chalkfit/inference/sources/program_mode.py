"""The peaks and the mode of a Stan program: by the search or, where a peak says little, from a pilot run."""

from dataclasses import replace

import numpy as np

from chalkfit import capacity, progress
from chalkfit.inference import policy
from chalkfit.inference.mode.climbing import climb
from chalkfit.inference.mode.gaussian import Curvature, Gaussian
from chalkfit.inference.mode.mode import Mode, ModeOutcome, UnknownMode, mode_near
from chalkfit.inference.record import Located
from chalkfit.inference.sources.opaque import search_opaque
from chalkfit.inference.sources.pilot import pilot
from chalkfit.posterior.of_stan.posterior import MOST_FOR_A_CURVATURE, StanPosterior

_SHORT_SEARCH, _LONG_SEARCH = 2, 3  # rounds
# The climb from the bulk goes in so many legs of so many steps, so that a slide down a funnel is stopped early.
_LEGS, _STEPS_IN_A_LEG = 10, 10
# In the bulk's standard deviations. A spread that has shrunk so far is no longer in it.
_OUT_OF_THE_BULK = 6


def locate_program(posterior: StanPosterior) -> Located[StanPosterior]:
    size = posterior.dimension
    is_large_hierarchy = posterior.is_hierarchical and size > capacity.GRID_PARAMETERS
    located = _by_pilot(posterior) if size > MOST_FOR_A_CURVATURE or is_large_hierarchy else _by_search(posterior)
    mode = located.mode
    if isinstance(mode, Mode) and (name := posterior.readout.on_edge(mode.gaussian.centre)):
        reason = f"it lies on the edge of what {name} may be, where error bars have no meaning"
        return replace(located, mode=UnknownMode(reason))
    return located


def _by_pilot(posterior: StanPosterior) -> Located[StanPosterior]:
    bulks, _ = pilot(posterior)
    if len(bulks.peaks) > 1 and posterior.dimension <= MOST_FOR_A_CURVATURE:
        # Peaks with a Hessian are weighed far better than bulks, if they exist.
        located = search_opaque(posterior, rounds=1, known=bulks.others)
        if len(located.search.peaks) >= len(bulks.peaks):
            return located
    return Located(posterior, bulks, _mode_from(posterior, bulks.best))


def _by_search(posterior: StanPosterior) -> Located[StanPosterior]:
    is_costly = posterior.has_solver or posterior.dimension > policy.MOST_FOR_A_LONG_PROGRAM_SEARCH
    located = search_opaque(posterior, _SHORT_SEARCH if is_costly else _LONG_SEARCH)
    if located.search.best.curvature is Curvature.ROUGH and not isinstance(located.mode, Mode):
        # The search may have slid down a funnel that the text does not show.
        bulks, has_mixed = pilot(posterior)
        if has_mixed:
            return Located(posterior, bulks, _mode_from(posterior, bulks.best))
    return located


def _mode_from(posterior: StanPosterior, bulk: Gaussian) -> ModeOutcome:
    if posterior.dimension > policy.MOST_FOR_A_HESSIAN:
        return UnknownMode(f"it is looked for only with up to {policy.MOST_FOR_A_HESSIAN} parameters")
    progress.report("Searching for the mode")
    point = bulk.centre
    for _ in range(_LEGS):
        end = climb(posterior, point[None], iterations=_STEPS_IN_A_LEG, jacobian=False)
        point = end.points[0]
        shrinks = np.where(posterior.structure.sides > 0, (bulk.centre - point) / bulk.sd, 0)
        if posterior.is_hierarchical and shrinks.max() > _OUT_OF_THE_BULK:
            name = posterior.readout.names[int(shrinks.argmax())]
            return UnknownMode(f"the density rises as {name} shrinks, far from the bulk of the posterior")
        if end.is_done[0]:
            return mode_near(posterior, point)
    return UnknownMode("the search for it did not come to rest")
