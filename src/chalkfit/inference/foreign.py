"""The peaks and the mode of a posterior whose structure is hidden: a Stan program's or a Python function's."""

from dataclasses import replace

import numpy as np

from chalkfit import limits, progress
from chalkfit.errors import ModelError
from chalkfit.inference.peaks.climbing import climb
from chalkfit.inference.peaks.gaussian import Gaussian, tamed
from chalkfit.inference.peaks.importance import fit_gaussian
from chalkfit.inference.peaks.mode import Mode, NoMode, UnknownMode, find_mode, mode_near
from chalkfit.inference.peaks.search import Peak, Search, find_peaks
from chalkfit.inference.samplers.mixing import measure_mixing
from chalkfit.inference.summaries import CHAINS
from chalkfit.posterior import Posterior
from chalkfit.posterior.of_function.posterior import FunctionPosterior
from chalkfit.posterior.of_stan.posterior import MOST_FOR_A_SEARCH, StanPosterior

_MOST_FOR_A_MODE = 300
_MOST_PROFILED = 3
_STEP_OVER_ROUGHNESS = 0.05  # standard deviations
_ABSURD = 1e15  # as a log density: its rounding would hide a standard deviation


def explore(posterior: Posterior) -> tuple[Search, Mode | NoMode]:
    if isinstance(posterior, FunctionPosterior):
        search, mode = _explore_function(posterior)
        if isinstance(mode, Mode) and not mode.is_singular and _is_on_ridge(posterior, mode):
            mode = replace(mode, gaussian=replace(mode.gaussian, source="fisher"), root=np.nan * mode.root)
        return search, mode
    assert isinstance(posterior, StanPosterior)
    search, mode = _explore_program(posterior)
    point = mode.gaussian.centre if isinstance(mode, Mode) else None
    if point is not None and (name := posterior.on_edge(point)):
        return search, UnknownMode(f"it lies on the edge of what {name} may be, where error bars have no meaning")
    return search, mode


def _explore_function(posterior: FunctionPosterior) -> tuple[Search, Mode | NoMode]:
    search, mode = _search(posterior, rounds=2 if posterior.dimension <= 6 else 1)
    if isinstance(mode, Mode) and not mode.is_singular:
        return search, mode
    point = mode.gaussian.centre if isinstance(mode, Mode) else search.best.centre
    if names := posterior.on_edge(point, np.abs(point) + tamed(posterior, search.best).sd):
        return search, UnknownMode(f"it lies on an edge of the support in {names}, where error bars have no meaning")
    if isinstance(mode, NoMode):
        return search, mode
    # The function may be rough on a small scale, as when it solves an equation.
    posterior.difference_step = _STEP_OVER_ROUGHNESS
    return search, mode_near(posterior, mode.gaussian.centre)


def _is_on_ridge(posterior: Posterior, mode: Mode) -> bool:
    """A numerical gradient can come to rest just beside a curved ridge, where the Hessian is not singular.

    So the least certain parameters are moved a little, with the others at their best. The density must fall.
    """
    peak = mode.gaussian
    with np.errstate(all="ignore"):
        inflation = peak.sd**2 * np.diagonal(posterior.slope(peak.centre[None], jacobian=False).curvature[0])
    for n in [n for n in np.argsort(-inflation) if peak.sd[n] > 0][:_MOST_PROFILED]:
        distance = min(0.2, 0.5 / np.max(peak.sd[posterior.sides > 0], initial=1e-9))  # in standard deviations
        starts = peak.centre + np.outer([-distance, distance], peak.covariance[n] / peak.sd[n])
        fixed = np.tile(mode.on_bound | (np.arange(posterior.dimension) == n), (2, 1))
        ends = climb(posterior, starts, iterations=30, jacobian=False, tolerance=1e-8, fixed=fixed)
        if peak.value - ends.values.min() < max(0.05 * distance**2, 1e-7):
            return True
    return False


def _search(posterior: Posterior, rounds: int) -> tuple[Search, Mode | NoMode]:
    with np.errstate(all="ignore"):
        search = find_peaks(posterior, rounds=rounds)
    if not search.peaks or search.best.value > _ABSURD:
        raise ModelError(
            "The log density rises without limit. Check its sign: it must be the log posterior, not its negative."
        )
    return search, find_mode(posterior, search)


def _explore_program(posterior: StanPosterior) -> tuple[Search, Mode | NoMode]:
    size = posterior.dimension
    if size > MOST_FOR_A_SEARCH or (posterior.is_hierarchical and size > limits.GRID_PARAMETERS):
        return _from_bulk(posterior, _pilot(posterior)[0])
    search, mode = _search(posterior, rounds=2 if posterior.has_solver or size > 12 else 3)
    if search.best.source == "fisher" and isinstance(mode, NoMode):
        # The search may have slid down a funnel that the text does not show.
        bulk, has_mixed = _pilot(posterior)
        if has_mixed:
            return _from_bulk(posterior, bulk)
    return search, mode


def _pilot(posterior: StanPosterior) -> tuple[Gaussian, bool]:
    """The bulk of the posterior by a short run with Stan's own warm-up, and whether its chains roughly agree."""
    progress.report("Sampling, to find the bulk of the posterior")
    rng, size = np.random.default_rng(0), posterior.dimension
    starts = np.vstack([rng.uniform(-2, 2, (100, size)), posterior.starts(rng, 200)])
    usable = starts[np.isfinite(posterior.gradient(starts)).all(axis=1)]
    if not len(usable):
        raise posterior.why_zero(starts[0])
    chains = posterior.nuts().run(
        np.resize(usable, (CHAINS, size)),
        np.ones(size),
        seed=1,
        warmup=400,
        draws=200,
        step_size=0.5,
        acceptance=0.85,
        depth=9,
    )
    points, mixing = chains.points.reshape(-1, size), measure_mixing(chains.points)
    # With a source other than "fisher", sampling trusts the shape.
    rough = Gaussian(points.mean(axis=0), np.diag(np.maximum(points.std(axis=0), 1e-100)), 0.0, "secant")
    bulk = fit_gaussian(rough, points, count=max(float(np.median(np.nan_to_num(mixing.bulk))), 30))
    # A Gaussian's top is higher than its typical draw by half the dimension.
    height = float(np.median(chains.statistics["lp"])) + size / 2
    return replace(bulk, value=height), bool((mixing.r_hat < 1.3).all())


def _from_bulk(posterior: StanPosterior, bulk: Gaussian) -> tuple[Search, Mode | NoMode]:
    search = Search((Peak(bulk, 1.0),), bulk.centre[None], 1, 1)
    if posterior.dimension > _MOST_FOR_A_MODE:
        return search, UnknownMode(f"it is looked for only with up to {_MOST_FOR_A_MODE} parameters")
    progress.report("Searching for the mode")
    point = bulk.centre
    for _ in range(10):
        end = climb(posterior, point[None], iterations=10, jacobian=False)
        point = end.points[0]
        shrinks = np.where(posterior.sides > 0, (bulk.centre - point) / bulk.sd, 0)
        if posterior.is_hierarchical and shrinks.max() > 6:
            name = posterior.names[int(shrinks.argmax())]
            return search, UnknownMode(f"the density rises as {name} shrinks, far from the bulk of the posterior")
        if end.is_done[0]:
            return search, mode_near(posterior, point)
    return search, UnknownMode("the search for it did not come to rest")
