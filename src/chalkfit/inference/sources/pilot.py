"""The bulk of a Stan program's posterior, by short runs with Stan's own warm-up.

This stands in for the search where a peak says little: in a hierarchy, or with many parameters.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from chalkfit import progress
from chalkfit.arrays import Floats
from chalkfit.inference.importance import fit_gaussian
from chalkfit.inference.mode.gaussian import Curvature, Gaussian
from chalkfit.inference.mode.peaks import Peak, Search
from chalkfit.inference.mode.weighing import LEAST_WEIGHT
from chalkfit.inference.samplers.mixing import measure_mixing
from chalkfit.inference.sources.hills import has_valley_between, other_hills
from chalkfit.inference.summaries import CHAINS
from chalkfit.posterior.of_stan.posterior import MOST_FOR_A_CURVATURE, StanPosterior

# Short runs with Stan's usual warm-up, and somewhat more care than its defaults, since funnels are expected.
_RUN: dict[str, Any] = {"warmup": 400, "draws": 200, "step_size": 0.5, "acceptance": 0.85, "depth": 9}
# Candidates for a start: so many from Stan's own range, which come first, and so many from wider ones.
_STANS_RANGE, _NEAR_STARTS, _WIDE_STARTS = 2, 100, 200
_ROUGH_R_HAT = 1.3  # Short chains that agree this well have at least found the same bulk.
_LEAST_SEPARATION = 3  # in standard deviations, in some coordinate, between chains in separate modes
# The draws count as at least so many when their correlations are judged. A chain that is stuck still needs a width.
_LEAST_EFFECTIVE, _LEAST_SD = 30, 1e-100
# The log of a bulk's weight may be off by this much for each parameter, of up to so many.
_ERROR_PER_PARAMETER, _MOST_IN_ERROR = 0.15, 200


@dataclass(frozen=True)
class _Chain:
    points: Floats
    heights: Floats


def pilot(posterior: StanPosterior) -> tuple[Search, bool]:
    """A peak for each separate bulk, roughly weighed; and whether the chains in the heaviest roughly agree."""
    progress.report("Sampling, to find the bulk of the posterior")
    rng = np.random.default_rng(0)
    near = rng.uniform(-_STANS_RANGE, _STANS_RANGE, (_NEAR_STARTS, posterior.dimension))
    starts = np.vstack([near, posterior.guide.starts(rng, _WIDE_STARTS)])
    usable = _usable(posterior, starts)
    if not len(usable):
        raise posterior.guide.why_zero(starts[0])
    groups: list[list[_Chain]] = []
    for chain in _run(posterior, np.resize(usable, (CHAINS, posterior.dimension))):
        if group := _group_of(posterior, chain, groups):
            group.append(chain)
        else:
            groups.append([chain])

    # Single parameters come first: the elements of a long vector seldom have modes of their own.
    lengths = [len(variable.elements) for variable in posterior.readout.variables]
    coordinates = np.argsort(np.repeat(lengths, lengths), kind="stable")[:MOST_FOR_A_CURVATURE]
    bulks = [_bulk(group) for group in groups]
    hills = _usable(posterior, other_hills(posterior, max(bulks, key=lambda bulk: bulk.log_mass), coordinates))
    for chain in _run(posterior, hills) if len(hills) else []:
        if not _group_of(posterior, chain, groups):
            groups.append([chain])
            bulks.append(_bulk([chain]))

    log_masses = np.array([bulk.log_mass for bulk in bulks])
    weights = np.exp(log_masses - np.logaddexp.reduce(log_masses))
    order = np.argsort(-weights)
    least_weight = LEAST_WEIGHT * np.exp(-_ERROR_PER_PARAMETER * min(posterior.dimension, _MOST_IN_ERROR))
    peaks = tuple(Peak(bulks[n], float(weights[n])) for n in order if weights[n] > least_weight)
    r_hat = measure_mixing(np.array([chain.points for chain in groups[order[0]]])).r_hat
    # Too few starts were tried to claim that there is only one mode, and with one start no check does.
    search = Search(peaks, np.array([peak.gaussian.centre for peak in peaks]), starts=len(peaks), arrivals=len(peaks))
    return search, bool((r_hat < _ROUGH_R_HAT).all())


def _usable(posterior: StanPosterior, starts: Floats) -> Floats:
    return starts[np.isfinite(posterior.gradient(starts)).all(axis=1)]


def _run(posterior: StanPosterior, starts: Floats) -> list[_Chain]:
    chains = posterior.nuts().run(starts, np.ones(posterior.dimension), seed=1, **_RUN)
    return list(map(_Chain, chains.points, chains.statistics["lp"]))


def _group_of(posterior: StanPosterior, chain: _Chain, groups: list[list[_Chain]]) -> list[_Chain] | None:
    """The chains that are in the same mode. One that is only slow may be far from them, but has no valley between."""
    centre, sd = chain.points.mean(axis=0), chain.points.std(axis=0)
    for group in groups:
        points = np.vstack([member.points for member in group])
        is_far = np.abs(centre - points.mean(axis=0)) > _LEAST_SEPARATION * np.hypot(sd, points.std(axis=0))
        if not (is_far.any() and has_valley_between(posterior, centre, points.mean(axis=0))):
            return group
    return None


def _bulk(group: list[_Chain]) -> Gaussian:
    points = np.vstack([chain.points for chain in group])
    mixing = measure_mixing(np.array([chain.points for chain in group]))
    rough = Gaussian(points.mean(axis=0), np.diag(np.maximum(points.std(axis=0), _LEAST_SD)), 0.0, Curvature.SAMPLED)
    bulk = fit_gaussian(rough, points, count=max(float(np.median(np.nan_to_num(mixing.bulk))), _LEAST_EFFECTIVE))
    # A Gaussian's top is higher than its typical draw by half the dimension.
    height = float(np.median([chain.heights for chain in group])) + points.shape[1] / 2
    return replace(bulk, value=height)
