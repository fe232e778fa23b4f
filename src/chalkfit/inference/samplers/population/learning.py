"""Fitting a mixture to walkers: new components where it covers them worst, and then expectation-maximisation."""

from collections.abc import Callable

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.inference.samplers.population.mixture import StudentMixture, upper_triangles

# Independent points for each number that a component has, and for each component besides.
_POINTS_PER_NUMBER, _POINTS_PER_COMPONENT = 2, 6
_FEWEST_COMPONENTS, _MOST_COMPONENTS = 2, 128
# So many new components are tried each time, and one more for so many old ones. Together they start with this weight.
_FEWEST_NEW, _OLD_PER_NEW, _WEIGHT_OF_NEW = 8, 3, 0.25
# Half of them go to the points that are covered worst, and half to any among this share of the worst.
_POORLY_COVERED = 0.25
# A new component is so many times narrower than the one that it springs from. In each coordinate it is narrowed
# further, by these factors in turn, until the density falls by less than this across it.
_NARROWER, _NARROWINGS, _STEEPEST_FALL = 1.5, 5.0 ** -np.arange(9), 2
_PARTS_OF_A_SPAN = 4  # A span is about so many standard deviations.
# A component keeps this share of its variances where it has too few points to tell.
_KEPT_VARIANCE = 0.7
# A component is dropped if it has less than so many points.
_FEWEST_POINTS = 0.3
# Caps what one point can add to the case for keeping a component, at the reciprocal of this.
_LEAST_SHARE_LEFT = 0.01
# Each level has a marginal, so they are fitted cheaply: to so many points, each worth this much of an independent one.
_POINTS_FOR_A_MARGINAL, _WORTH_FOR_A_MARGINAL = 500, 0.4
# Relative to a variance: enough that rounding leaves a covariance positive definite.
_ROUNDING = 1e-10

LogDensity = Callable[[Floats], Floats]


def learn(
    earlier: StudentMixture,
    points: Floats,
    heights: Floats,
    *,
    effective: float,
    rounds: int,
    log_density: LogDensity,
    rng: np.random.Generator,
) -> StudentMixture:
    """A better mixture for points that are worth `effective` independent draws from `log_density`."""
    numbers = (earlier.dimension + 1) * (earlier.dimension + 2) / 2
    affordable = effective / (_POINTS_PER_NUMBER * numbers + _POINTS_PER_COMPONENT)
    most = int(np.clip(affordable, _FEWEST_COMPONENTS, _MOST_COMPONENTS))

    mixture, worth = earlier, effective / len(points)
    for rounds_left in reversed(range(rounds)):
        # The last round only settles what the others have added.
        if rounds_left:
            count = min(most // 2, _FEWEST_NEW + len(mixture) // _OLD_PER_NEW)
            chosen = _poorly_covered(heights - mixture.log_density(points), count, rng)
            new = _components_at(points[chosen], heights[chosen], mixture, points, log_density)
            mixture = StudentMixture.blend((1, mixture), (_WEIGHT_OF_NEW, new))
        mixture = _pruned(improved(mixture, points, worth), points, most)
    return mixture


def learn_marginal(earlier: StudentMixture, points: Floats, rng: np.random.Generator) -> StudentMixture:
    """The same for a few of the coordinates. Their density is not known, so new components go where points are rare."""
    sample = points[rng.permutation(len(points))[:_POINTS_FOR_A_MARGINAL]]
    unknown = np.zeros(len(sample))
    effective = _WORTH_FOR_A_MARGINAL * len(sample)
    return learn(earlier, sample, unknown, effective=effective, rounds=2, log_density=lambda at: 0 * at[:, 0], rng=rng)


def improved(mixture: StudentMixture, points: Floats, worth: float) -> StudentMixture:
    """One step of expectation-maximisation. Each point counts as `worth` of an independent one.

    It works in each component's own scores, so no digits are lost however narrow or far off a component is.
    """
    scores = mixture.scores(points)
    claims = worth * mixture.claims(scores)
    counts = claims.sum(axis=1)
    kept = np.flatnonzero(counts > _FEWEST_POINTS)
    mixture, scores, claims, counts = mixture.take(kept), scores[kept], claims[kept], counts[kept]

    means = scores @ claims[:, :, None] / counts[:, None, None]
    scores -= means
    squares = (scores * claims[:, None]) @ scores.transpose(0, 2, 1)
    identity, earlier_count = np.eye(mixture.dimension), mixture.dimension + 2
    squares += identity * (_KEPT_VARIANCE * earlier_count + _ROUNDING * squares)
    # A Student t is wider than its scale. Half of that is left in, since a proposal had better be too wide.
    scales = squares * (1 - 1 / mixture.freedom) / (counts + earlier_count)[:, None, None]
    centres = mixture.centres + (mixture.roots @ means)[..., 0]
    return StudentMixture(counts, centres, mixture.roots @ np.linalg.cholesky(scales))


def _pruned(mixture: StudentMixture, points: Floats, most: int) -> StudentMixture:
    """Without the components that would be missed least. A light one stays if it alone covers some points."""
    if len(mixture) <= most:
        return mixture
    claims = mixture.claims(mixture.scores(points))
    kept = np.arange(len(mixture))
    while len(kept) > most:
        needs = (claims / (1 + _LEAST_SHARE_LEFT - claims)).sum(axis=1)
        # A few at a time, or two that stand in for each other would both go.
        staying = np.argsort(needs)[max(1, (len(kept) - most) // 3) :]
        kept, claims = kept[staying], claims[staying]
        claims /= claims.sum(axis=0)
    return mixture.take(kept)


def _poorly_covered(shortfalls: Floats, count: int, rng: np.random.Generator) -> Ints:
    """The positions of so many points. Copies of a point count once."""
    _, worst_first = np.unique(-shortfalls, return_index=True)
    poor = worst_first[: int(_POORLY_COVERED * len(worst_first)) + 1]
    return np.concatenate([worst_first[: count // 2], rng.choice(poor, count - count // 2)])


def _components_at(
    centres: Floats, heights: Floats, earlier: StudentMixture, points: Floats, log_density: LogDensity
) -> StudentMixture:
    """None is wider than the density is at its centre.

    Every other one starts in the shape of the component that covers it best, as suits a ridge. The rest start as wide
    as all the points, as suits a plateau.
    """
    parents = earlier.claims(earlier.scores(centres)).argmax(axis=0)
    inverse_roots = _NARROWER * earlier.inverse_roots[parents]
    if (spans := np.ptp(points, axis=0)).all():
        inverse_roots[::2] = np.diag(_PARTS_OF_A_SPAN / spans)
    widest = 1 / np.linalg.norm(inverse_roots, axis=1)
    widths = _widths(centres, heights, widest, log_density)

    # Precisions add. Reversing the coordinates makes the triangle of the decomposition a lower one.
    added = np.sqrt(np.maximum((widest / widths) ** 2 - 1, 0)) / widest
    stacked = np.concatenate([inverse_roots, added[:, :, None] * np.eye(earlier.dimension)], axis=1)
    together = upper_triangles(stacked[:, :, ::-1])[:, ::-1, ::-1]
    return StudentMixture(np.ones(len(centres)), centres, np.tril(np.linalg.inv(together)))


def _widths(centres: Floats, heights: Floats, widest: Floats, log_density: LogDensity) -> Floats:
    """Of the density in each coordinate, with the others held fixed, as centres × dimension."""
    widths, axes = widest.copy(), np.eye(centres.shape[1])
    centre, axis = np.indices(centres.shape).reshape(2, -1)
    for narrowing in _NARROWINGS:
        widths[centre, axis] = narrowing * widest[centre, axis]
        steps = widths[centre, axis, None] * axes[axis]
        on_both_sides = log_density(np.vstack([centres[centre] + steps, centres[centre] - steps])).reshape(2, -1)
        is_too_wide = heights[centre] - on_both_sides.mean(axis=0) > _STEEPEST_FALL
        centre, axis = centre[is_too_wide], axis[is_too_wide]
        if not len(centre):
            break
    return widths
