"""The peaks of the density in free coordinates, found without starting values.

The Jacobian is included: it keeps a search off the bounds, and a peak's volume is then its share of the posterior.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chalkfit import progress
from chalkfit.arrays import Floats, Ints
from chalkfit.inference.importance import importance_sample
from chalkfit.inference.mode.climbing import Climb, climb, settle
from chalkfit.inference.mode.gaussian import Curvature, Gaussian, data_shares, from_fisher, from_hessian
from chalkfit.posterior import Posterior

# Starts screened, and climbed. A later round runs only if the earlier ones disagree.
_ROUNDS = ((150, 9), (1000, 32), (4000, 64), (8000, 96), (8000, 96), (8000, 96))
# Arithmetic that one step of a round's climbers may take. It is counted, not timed, so that results repeat.
_WORK_PER_STEP = 2e7
_MOST_PEAKS = 12
_MOST_FOR_A_HESSIAN = 300


@dataclass(frozen=True)
class Peak:
    gaussian: Gaussian
    weight: float  # its share of the mass of all the peaks


@dataclass(frozen=True)
class Search:
    peaks: tuple[Peak, ...]  # the heaviest first; valleys separate them
    # Other places where a climb ended, the highest first. The mode as written may lie beyond one of them.
    others: Floats
    starts: int
    arrivals: int  # of the starts, how many reached the highest value

    @property
    def best(self) -> Gaussian:
        return self.peaks[0].gaussian


def find_peaks(posterior: Posterior, known: Floats | None = None, rounds: int = len(_ROUNDS)) -> Search:
    """`known` are points to climb from as well."""
    # A seed of its own: where the mode lies must not depend on the user's.
    rng = np.random.default_rng(0)
    cheap = posterior.thinned(rng)
    size = posterior.dimension
    affordable = max(3, int(_WORK_PER_STEP / (cheap.structure.cost * (60 + 10 * min(size, 12)) + size**3 / 10)))
    first_guess = cheap.guide.starts(rng, 50)[0]
    reached = Climb(np.empty((0, size)), np.empty(0), np.empty(0, bool))
    arrivals, usable = 0, None
    for number, (screened, climbed) in enumerate(_ROUNDS[:rounds]):
        progress.report("Searching for the mode")
        previous = reached.values.max(initial=-np.inf)
        starts = cheap.guide.starts(rng, min(screened, 60 * affordable, 4_000_000 // cheap.structure.cost + 100))
        starts = _choose(cheap, starts, min(climbed, affordable), is_thorough=number > 0)
        if known is not None and not number:
            starts = np.vstack([known, starts])
        if not len(starts):
            continue
        ended = _climb_from(cheap, starts, previous, settling=number > 0 and bool(cheap.structure.is_linear.any()))
        reached, usable = reached.joined(ended).best_first(), starts
        if not len(reached.values):
            if number:
                break
            continue
        cheap.guide.require_scatter(reached.points[0])
        if number > 1:
            reached = reached.joined(_partly_anew(cheap, reached, rng, min(climbed, affordable) // 2)).best_first()
        arrivals = int((reached.values >= reached.values[0] - 0.05).sum())
        if _is_settled(cheap, reached, arrivals, number, has_improved=reached.values[0] > previous + 0.05):
            break
    if usable is None:
        raise posterior.guide.why_zero(first_guess)
    if not len(reached.values):
        reached = climb(cheap, usable, iterations=100, jacobian=False).best_first()
        cheap.guide.require_scatter(reached.points[0])
        if cheap.guide.is_spike(reached.points[0]):
            return _short_of_spike(posterior, usable)

    distinct = _distinct(cheap, reached)
    if cheap is not posterior:
        distinct = _distinct(
            posterior, climb(posterior, np.array([g.centre for g in distinct[:4]]), iterations=100).best_first()
        )
    peaks = _weigh(posterior, distinct, first_guess, rng)
    return Search(peaks, np.array([g.centre for g in distinct]), len(reached.values), arrivals)


def _short_of_spike(posterior: Posterior, starts: Floats) -> Search:
    """Every climb ends on a spike, which holds little mass. Sampling can start from where they begin to level off."""
    ended = climb(posterior, starts, iterations=4).best_first()
    point = next((point for point in ended.points if not posterior.guide.is_spike(point)), starts[0])
    return Search((Peak(from_fisher(posterior, point), 1.0),), point[None], 1, 1)


def _is_settled(posterior: Posterior, reached: Climb, arrivals: int, number: int, has_improved: bool) -> bool:
    best = reached.points[0]
    if (posterior.structure.is_linear | posterior.structure.is_noise).all() and arrivals >= 3:
        return True
    if posterior.guide.has_patterned_residuals(best):
        # The model may simply be wrong. But among many different summits, the one that fits is easily missed.
        summits = len(np.unique(np.round(reached.values[reached.is_done])))
        if not number or summits > 3:
            return False
    if not number:
        # Where a parameter has lost its effect, all starts can agree on the middle of a plateau.
        return arrivals >= 0.75 * len(reached.values) and data_shares(posterior, best[None])[1].min() > 0.1
    return arrivals >= (12 if has_improved else 4)


def _partly_anew(posterior: Posterior, reached: Climb, rng: np.random.Generator, count: int) -> Climb:
    """Often only one part of a curve has gone astray. These climbs keep the rest from the best so far."""
    fresh = posterior.guide.starts(rng, 20 * count)
    starts = _choose(posterior, np.where(rng.random(fresh.shape) < 0.7, reached.points[0], fresh), count, True)
    if not len(starts):
        return reached.take(np.arange(0))
    ended = _climb_from(posterior, starts, reached.values[0], settling=bool(posterior.structure.is_linear.any()))
    return ended.take(ended.values > reached.values[0] + 0.05)


def _choose(posterior: Posterior, starts: Floats, count: int, is_thorough: bool) -> Floats:
    """The first guess, the highest, and some at random: the highest alone would crowd into one broad basin."""
    values = posterior.log_density(starts)
    is_finite = np.isfinite(values)
    starts, values = starts[is_finite], values[is_finite]
    for _ in range(2 if is_thorough and len(starts) else 0):
        starts, values = settle(posterior, starts)
    order = [*range(len(starts))[:1], *np.argsort(-values)[: count // 2], *range(len(starts))[:count]]
    chosen = starts[list(dict.fromkeys(order))[:count]]
    if not is_thorough and len(chosen):
        # The first guess keeps its values, which may be the user's own.
        chosen[1:] = settle(posterior, chosen)[0][1:]
    return chosen


def _climb_from(posterior: Posterior, starts: Floats, best_so_far: float, settling: bool) -> Climb:
    """Without the climbs that end on a spike, or that the Jacobian alone carries off under an improper prior."""
    # A bold step can leap a pole or a ridge, for better or worse, so both gaits are tried; the first guess gets both.
    starts = np.vstack([starts[:1], starts])
    ended = climb(posterior, starts, iterations=40, settling=settling, cautious=np.arange(len(starts)) % 3 == 1)
    ceiling = np.where(
        posterior.structure.has_improper_prior & (posterior.structure.sides == 1), starts.max(axis=0) + 25, np.inf
    )
    for iterations, most in ((100, 24), (600, 4), (0, 0)):
        is_real = np.array(
            [(point < ceiling).all() and not posterior.guide.is_spike(point) for point in ended.points], bool
        )
        ended = ended.take(is_real).best_first()
        going = np.flatnonzero(~ended.is_done)[:most]
        if not len(going):
            break
        if iterations > 100:
            # On a very narrow ridge the Fisher matrix has lost its digits and scoring crawls, but Newton does not.
            for n in going if posterior.dimension <= _MOST_FOR_A_HESSIAN else ():
                if (top := from_hessian(posterior, ended.points[n])).curvature is Curvature.HESSIAN:
                    ended.points[n], ended.values[n], ended.is_done[n] = top.centre, top.value, True
            going = going[~ended.is_done[going]]
        floor = max(best_so_far, ended.values[0])
        more = climb(posterior, ended.points[going], iterations=iterations, settling=settling, give_up_below=floor)
        ended.points[going], ended.values[going], ended.is_done[going] = more.points, more.values, more.is_done
    return ended


def _distinct(posterior: Posterior, ends: Climb) -> list[Gaussian]:
    found: list[Gaussian] = []
    left = ends.take(ends.values >= ends.values[0] - 25 - posterior.dimension)
    while len(left.values) and len(found) < 2 * _MOST_PEAKS:
        found.append(from_fisher(posterior, left.points[0]))
        is_apart = np.linalg.norm(found[-1].whitened(left.points), axis=1) > 0.5
        is_apart[0] = False
        left = left.take(is_apart)
    return found


def _weigh(
    posterior: Posterior, candidates: list[Gaussian], first_guess: Floats, rng: np.random.Generator
) -> tuple[Peak, ...]:
    if posterior.dimension > _MOST_FOR_A_HESSIAN:
        return (Peak(candidates[0], 1.0),)
    if (posterior.structure.has_improper_prior & ~posterior.structure.is_noise).any():
        # Under flat priors a poor fit can have any volume at all, so only those of about the best height compete.
        candidates = [candidate for candidate in candidates if candidate.value >= candidates[0].value - 8]
    separate: list[Gaussian] = []
    for candidate in candidates:
        if separate and candidate.value + candidate.log_volume < separate[0].value + separate[0].log_volume - 12:
            continue
        if len(separate) < _MOST_PEAKS and all(_is_across_valley(posterior, candidate, other) for other in separate):
            exact = from_hessian(posterior, candidate.centre)
            if not separate and exact.curvature is Curvature.ROUGH:
                return (Peak(exact, 1.0),)
            if exact.curvature is not Curvature.ROUGH and all(
                _is_across_valley(posterior, exact, other) for other in separate
            ):
                separate.append(exact)
    if len(separate) == 1:
        return (Peak(separate[0], 1.0),)

    # A Gaussian misjudges the mass of a skewed peak, so each is measured over the points that are nearest to it.
    log_masses = []
    for number, gaussian in enumerate(separate):
        sample = importance_sample(
            posterior, gaussian, rng, count=int(np.clip(1e7 / posterior.structure.cost, 200, 2000)), rounds=1
        )
        own = np.where(_nearest(separate, sample.points) == number, sample.log_weights, -np.inf)
        log_masses.append(np.logaddexp.reduce(own) - np.log(len(own)))
    if not np.isfinite(max(log_masses)):
        return (Peak(separate[0], 1.0),)
    weights = np.exp(np.array(log_masses) - np.logaddexp.reduce(log_masses))
    # Peaks that mirror each other weigh the same. Of them, the one nearest the first guess comes first.
    heights = np.array([gaussian.value + gaussian.log_volume for gaussian in separate])
    is_mirror = np.isclose(heights[:, None], heights, rtol=0, atol=0.01, equal_nan=True)
    weights = is_mirror @ weights / is_mirror.sum(axis=1)
    distances = [np.nan_to_num(np.linalg.norm(gaussian.whitened(first_guess[None]))) for gaussian in separate]
    order = np.lexsort([distances, -weights.round(6)])
    return tuple(Peak(separate[n], float(weights[n])) for n in order if weights[n] > 1e-4)


def shares_of(peaks: Sequence[Peak], points: Floats) -> Floats:
    """The share of the points that belongs to each peak."""
    return np.bincount(_nearest([peak.gaussian for peak in peaks], points), minlength=len(peaks)) / len(points)


def missed_weight(peaks: Sequence[Peak], points: Floats) -> float:
    """The weight of the peaks that draws have all but missed; 0 if it is too little to move a 95% interval."""
    if len(peaks) < 2:
        return 0.0
    weights = np.array([peak.weight for peak in peaks])
    missed = float(weights[shares_of(peaks, points) < weights / 3].sum())
    return missed if missed > 0.02 else 0.0


def _nearest(gaussians: list[Gaussian], points: Floats) -> Ints:
    """For each point, the peak that best accounts for it, with heavy tails."""
    size = points.shape[1]
    heights = [g.value - (size + 4) / 2 * np.log1p(np.square(g.whitened(points)).sum(axis=1) / 4) for g in gaussians]
    return np.argmax(heights, axis=0)


def _is_across_valley(posterior: Posterior, one: Gaussian, other: Gaussian) -> bool:
    """Or so far off that a sampler tuned to one would not find the other, as from a spike to a broad shoulder."""
    if other.curvature is Curvature.HESSIAN and np.linalg.norm(other.whitened(one.centre[None])) > 20:
        return True
    between = one.centre + np.linspace(0.05, 0.95, 13)[:, None] * (other.centre - one.centre)
    return bool(posterior.log_density(between).min() < min(one.value, other.value) - 1.5)
