"""The peaks of the density in free coordinates, found without starting values.

The Jacobian is included: it keeps a search off the bounds, and a peak's volume is then its share of the posterior.
"""

from dataclasses import dataclass

import numpy as np

from chalkfit import progress
from chalkfit.arrays import Floats
from chalkfit.inference.climbing import Climb, climb, settle
from chalkfit.inference.gaussian import Gaussian, from_fisher, from_hessian
from chalkfit.inference.importance import importance_sample
from chalkfit.posterior import Posterior

# Starts screened, and climbed. A later round runs only if the earlier ones disagree.
_ROUNDS = ((200, 10), (1000, 32), (4000, 64), (8000, 96), (8000, 96), (8000, 96))
# Arithmetic that one step of a round's climbers may take. It is counted, not timed, so that results repeat.
_WORK_PER_STEP = 3e7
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
    affordable = max(3, int(_WORK_PER_STEP / (cheap.cost * (60 + 10 * min(size, 12)) + size**3 / 10)))
    ends: list[Climb] = []
    previous, first_guess = -np.inf, None
    for number, (screened, climbed) in enumerate(_ROUNDS[:rounds]):
        progress.report("Searching for the mode")
        starts = cheap.starts(rng, min(screened, 60 * affordable))
        first_guess = starts[0] if first_guess is None else first_guess
        starts = _choose(cheap, starts, min(climbed, affordable), is_thorough=number > 0)
        if known is not None and not number:
            starts = np.vstack([known, starts])
        if not len(starts):
            continue
        ends.append(_climb_from(cheap, starts, previous, settling=number > 0 and cheap.is_linear.any()))
        values = np.concatenate([end.values for end in ends])
        arrivals = int((values > values.max() - 0.05).sum())
        is_steady = values.max() < previous + 0.05
        if len(values) and (arrivals >= 0.75 * len(starts) if not number else arrivals >= (4 if is_steady else 12)):
            break
        previous = values.max(initial=-np.inf)
    if not ends:
        assert first_guess is not None
        raise posterior.why_zero(first_guess)

    reached = Climb(
        *(np.concatenate(parts) for parts in zip(*((e.points, e.values, e.is_done) for e in ends), strict=True))
    )
    distinct = _distinct(cheap, reached.best_first())
    if cheap is not posterior:
        distinct = _distinct(
            posterior, climb(posterior, np.array([g.centre for g in distinct[:4]]), iterations=100).best_first()
        )
    peaks = _weigh(posterior, distinct, rng)
    return Search(peaks, np.array([g.centre for g in distinct]), len(values), arrivals)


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
    ended = climb(posterior, starts, iterations=60, settling=settling)
    # Under an improper prior the Jacobian alone can carry a start off to infinity; and ties can make a spike.
    runs_off = posterior.has_improper_prior & (posterior.sides == 1)
    ceiling = np.where(runs_off, starts.max(axis=0) + 25, np.inf)
    for iterations, most in ((100, 24), (1000, 4), (0, 0)):
        is_real = (ended.points < ceiling).all(axis=1)
        is_real &= [
            value < best_so_far - 50 or not posterior.is_spike(point)
            for point, value in zip(ended.points, ended.values, strict=True)
        ]
        if not is_real.any():
            return climb(posterior, starts, iterations=100, jacobian=False) if runs_off.any() else ended
        ended = ended.take(is_real).best_first()
        going = np.flatnonzero(~ended.is_done)[:most]
        if not len(going):
            break
        floor = max(best_so_far, ended.values[0])
        more = climb(posterior, ended.points[going], iterations=iterations, settling=settling, give_up_below=floor)
        ended.points[going], ended.values[going], ended.is_done[going] = more.points, more.values, more.is_done
    return ended


def _distinct(posterior: Posterior, ends: Climb) -> list[Gaussian]:
    found: list[Gaussian] = []
    left = ends.take(ends.values > ends.values[0] - 25 - posterior.dimension)
    while len(left.values) and len(found) < 2 * _MOST_PEAKS:
        found.append(from_fisher(posterior, left.points[0]))
        is_apart = np.linalg.norm(found[-1].whitened(left.points), axis=1) > 0.5
        is_apart[0] = False
        left = left.take(is_apart)
    return found


def _weigh(posterior: Posterior, candidates: list[Gaussian], rng: np.random.Generator) -> tuple[Peak, ...]:
    if posterior.dimension > _MOST_FOR_A_HESSIAN:
        return (Peak(candidates[0], 1.0),)
    separate: list[Gaussian] = []
    for candidate in candidates:
        if separate and candidate.value + candidate.log_volume < separate[0].value + separate[0].log_volume - 12:
            continue
        if len(separate) < _MOST_PEAKS and all(_is_across_valley(posterior, candidate, other) for other in separate):
            exact = from_hessian(posterior, candidate.centre)
            if not separate and exact.source == "fisher":
                return (Peak(exact, 1.0),)
            if exact.source != "fisher" and all(_is_across_valley(posterior, exact, other) for other in separate):
                separate.append(exact)
    if len(separate) == 1:
        return (Peak(separate[0], 1.0),)

    # A Gaussian misjudges the mass of a skewed peak, so each is measured over the points that are nearest to it.
    log_masses = []
    for number, gaussian in enumerate(separate):
        sample = importance_sample(
            posterior, gaussian, rng, count=int(np.clip(1e7 / posterior.cost, 200, 2000)), rounds=1
        )
        own = np.where(nearest_peak(separate, sample.points) == number, sample.log_weights, -np.inf)
        log_masses.append(np.logaddexp.reduce(own) - np.log(len(own)))
    weights = np.exp(np.array(log_masses) - np.logaddexp.reduce(log_masses))
    # Rounded, so that of peaks that mirror each other the first stays first.
    order = np.argsort(-np.round(np.log(weights / weights[0] + 1e-300) / 0.4), kind="stable")
    return tuple(Peak(separate[n], float(weights[n])) for n in order if weights[n] > 1e-4)


def nearest_peak(gaussians: list[Gaussian], points: Floats) -> np.ndarray:
    """For each point, the peak that best accounts for it, with heavy tails."""
    size = points.shape[1]
    heights = [g.value - (size + 4) / 2 * np.log1p(np.square(g.whitened(points)).sum(axis=1) / 4) for g in gaussians]
    return np.argmax(heights, axis=0)


def _is_across_valley(posterior: Posterior, one: Gaussian, other: Gaussian) -> bool:
    between = one.centre + np.linspace(0.05, 0.95, 13)[:, None] * (other.centre - one.centre)
    return bool(posterior.log_density(between).min() < min(one.value, other.value) - 1)
