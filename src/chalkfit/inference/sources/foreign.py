"""The peaks and the mode of a posterior whose structure is hidden: a Stan program's or a Python function's."""

from dataclasses import replace

import numpy as np

from chalkfit import limits, progress
from chalkfit.arrays import Floats
from chalkfit.errors import ModelError
from chalkfit.inference.mode.climbing import climb
from chalkfit.inference.mode.gaussian import Curvature, tamed
from chalkfit.inference.mode.mode import Mode, ModeOutcome, UnknownMode, find_mode, mode_near
from chalkfit.inference.mode.search import Search, find_peaks
from chalkfit.inference.record import Located
from chalkfit.inference.sources.hills import has_valley_between, other_hills
from chalkfit.inference.sources.pilot import pilot
from chalkfit.posterior import Posterior
from chalkfit.posterior.of_function.posterior import FunctionPosterior
from chalkfit.posterior.of_stan.posterior import MOST_FOR_A_CURVATURE, StanPosterior

_MOST_FOR_A_MODE = 300
_MOST_PROFILED = 3
_NEGLIGIBLE = 25  # as a fall in the log density, which no breadth of a peak makes up for
_ABSURD = 1e15  # as a log density: its rounding would hide a standard deviation


def locate_function(posterior: FunctionPosterior) -> Located[FunctionPosterior]:
    located = _explore_function(posterior)
    posterior, mode = located.posterior, located.mode
    if isinstance(mode, Mode) and not mode.is_singular and _is_on_ridge(posterior, mode):
        singular = replace(mode, gaussian=replace(mode.gaussian, curvature=Curvature.ROUGH))
        return replace(located, mode=singular)
    return located


def locate_program(posterior: StanPosterior) -> Located[StanPosterior]:
    search, mode = _explore_program(posterior)
    if isinstance(mode, Mode) and (name := posterior.readout.on_edge(mode.gaussian.centre)):
        mode = UnknownMode(f"it lies on the edge of what {name} may be, where error bars have no meaning")
    return Located(posterior, search, mode)


def _explore_function(posterior: FunctionPosterior) -> Located[FunctionPosterior]:
    search, mode = _search(posterior, rounds=2 if posterior.dimension <= 6 else 1)
    if isinstance(mode, Mode) and not mode.is_singular:
        return Located(posterior, search, mode)
    point = mode.gaussian.centre if isinstance(mode, Mode) else search.best.centre
    if names := posterior.on_edge(point, np.abs(point) + tamed(posterior, search.best).sd):
        reason = f"it lies on an edge of the support in {names}, where error bars have no meaning"
        return Located(posterior, search, UnknownMode(reason))
    if not isinstance(mode, Mode):
        return Located(posterior, search, mode)
    # The function may be rough on a small scale, as when it solves an equation.
    rough = posterior.as_rough()
    return Located(rough, search, mode_near(rough, mode.gaussian.centre))


def _is_on_ridge(posterior: Posterior, mode: Mode) -> bool:
    """A numerical gradient can come to rest just beside a curved ridge, where the Hessian is not singular.

    So the least certain parameters are moved a little, with the others at their best. The density must fall.
    """
    peak = mode.gaussian
    with np.errstate(all="ignore"):
        inflation = peak.sd**2 * np.diagonal(posterior.slope(peak.centre[None], jacobian=False).curvature[0])
    for n in [n for n in np.argsort(-inflation) if peak.sd[n] > 0][:_MOST_PROFILED]:
        distance = min(
            0.2, 0.5 / np.max(peak.sd[posterior.structure.sides > 0], initial=1e-9)
        )  # in standard deviations
        starts = peak.centre + np.outer([-distance, distance], peak.covariance[n] / peak.sd[n])
        fixed = np.tile(mode.on_bound | (np.arange(posterior.dimension) == n), (2, 1))
        ends = climb(posterior, starts, iterations=30, jacobian=False, tolerance=1e-8, fixed=fixed)
        if peak.value - ends.values.min() < max(0.05 * distance**2, 1e-7):
            return True
    return False


def _search(posterior: Posterior, rounds: int, known: Floats | None = None) -> tuple[Search, ModeOutcome]:
    with np.errstate(all="ignore"):
        search = find_peaks(posterior, known, rounds)
        if search.peaks and len(missed := _missed_hills(posterior, search)):
            search = find_peaks(posterior, np.vstack([search.others, missed]), rounds)
    if not search.peaks or search.best.value > _ABSURD:
        raise ModelError(
            "The log density rises without limit. Check its sign: it must be the log posterior, not its negative."
        )
    return search, find_mode(posterior, search)


def _missed_hills(posterior: Posterior, search: Search) -> Floats:
    """The tops of those that are high enough to matter, and that the search has not reached."""
    hills = other_hills(posterior, search.best, range(posterior.dimension))
    if not len(hills):
        return hills
    ends = climb(posterior, hills, iterations=40)
    tops = ends.points[ends.values > search.best.value - _NEGLIGIBLE - posterior.dimension]
    return tops[[all(has_valley_between(posterior, top, reached) for reached in search.others) for top in tops]]


def _explore_program(posterior: StanPosterior) -> tuple[Search, ModeOutcome]:
    size = posterior.dimension
    if size > MOST_FOR_A_CURVATURE or (posterior.is_hierarchical and size > limits.GRID_PARAMETERS):
        bulks, _ = pilot(posterior)
        if len(bulks.peaks) > 1 and size <= MOST_FOR_A_CURVATURE:
            # Peaks with a Hessian are weighed far better than bulks, if they exist.
            search, mode = _search(posterior, rounds=1, known=bulks.others)
            if len(search.peaks) >= len(bulks.peaks):
                return search, mode
        return _from_bulk(posterior, bulks)
    search, mode = _search(posterior, rounds=2 if posterior.has_solver or size > 12 else 3)
    if search.best.curvature is Curvature.ROUGH and not isinstance(mode, Mode):
        # The search may have slid down a funnel that the text does not show.
        bulks, has_mixed = pilot(posterior)
        if has_mixed:
            return _from_bulk(posterior, bulks)
    return search, mode


def _from_bulk(posterior: StanPosterior, search: Search) -> tuple[Search, ModeOutcome]:
    bulk = search.best
    if posterior.dimension > _MOST_FOR_A_MODE:
        return search, UnknownMode(f"it is looked for only with up to {_MOST_FOR_A_MODE} parameters")
    progress.report("Searching for the mode")
    point = bulk.centre
    for _ in range(10):
        end = climb(posterior, point[None], iterations=10, jacobian=False)
        point = end.points[0]
        shrinks = np.where(posterior.structure.sides > 0, (bulk.centre - point) / bulk.sd, 0)
        if posterior.is_hierarchical and shrinks.max() > 6:
            name = posterior.readout.names[int(shrinks.argmax())]
            return search, UnknownMode(f"the density rises as {name} shrinks, far from the bulk of the posterior")
        if end.is_done[0]:
            return search, mode_near(posterior, point)
    return search, UnknownMode("the search for it did not come to rest")
