"""Each test, on each arrangement of a subject's rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.checks.independence.arrangement import Division, Ordering, RowPlan, sample_of
from chalkfit.checks.independence.leftover import LEAST_FREEDOM, Leftover, Neighbours
from chalkfit.checks.independence.subjects import CurveSlopes, Subject

# Parameters are projected out as far as that is quick: up to so many, and so many times rows.
_MOST_PROJECTED, _MOST_CELLS = 100, 150_000
# The parameters of a curve that are tried for differences between levels.
_MOST_MOVES = 6
# Slopes that are more alike than this, by their cosine, move the curve in one way.
_PARALLEL = 0.9999
# A series needs so many pairs of neighbours, and so many for each row. With fewer, its levels are what can be seen.
_FEWEST_PAIRS, _LEAST_PAIRS_PER_ROW, _LEAST_PAIRS_PER_ROW_WITHIN = 7, 0.4, 0.7

# How the chance of a false alarm is shared. The columns have three times that of x, the file's order or the replicates.
_WEIGHT_OF_COLUMNS = 3
_SHARE_OF_OFFSETS, _SHARE_OF_CURVES, _SHARE_OF_SERIES = 0.5, 0.3, 0.2

# An outlier would drown any pattern, so it is pulled in to so many robust standard deviations.
_FURTHEST_SCORE = 4
_SDS_PER_MEDIAN_SIZE = 1.4826
# Scatter that changes along the curve is evened out in a few stretches of it, if it changes by so much.
_FEWEST_IN_A_STRETCH, _MOST_STRETCHES, _UNEVEN = 8, 5, 2
# A stretch counts for no more than if it had this share of the overall scatter.
_LEAST_SCATTER_OF_A_STRETCH = 0.1
# Residuals with a smaller mean square are only rounding.
_NO_SCATTER = 1e-16


@dataclass(frozen=True, eq=False)
class LevelMove:
    """A way in which levels can differ."""

    parameter: str | None  # that moves the curve in this way, if any does
    weights: Floats
    is_offset: bool = False


@dataclass(frozen=True, eq=False)
class Pattern:
    """The outcome of one test: of neighbours if it has an ordering, and otherwise of levels."""

    z: float
    weight: float  # its claim on the chance of a false alarm
    division: Division | None
    ordering: Ordering | None = None


@dataclass(frozen=True)
class Examined:
    """A subject's residuals on the rows of a plan."""

    plan: RowPlan
    slopes: CurveSlopes
    plain: Leftover  # for the sizes of patterns
    evened: Leftover  # for tests, which uneven scatter would mislead
    evening: Floats  # what each row is multiplied by for that

    @property
    def subject(self) -> Subject:
        return self.plan.subject

    @cached_property
    def moves(self) -> list[LevelMove]:
        """An offset first."""
        ones = np.ones(len(self.plan))
        slopes = {name: slope for name, slope in self.slopes.free_of_errors.items() if slope.any()}
        offsets = [name for name, slope in slopes.items() if _are_parallel(slope, ones)]
        found = [LevelMove(offsets[0], slopes[offsets[0]], True) if offsets else LevelMove(None, ones, True)]
        for name, slope in slopes.items():
            if len(found) <= _MOST_MOVES and not any(_are_parallel(slope, move.weights) for move in found):
                found.append(LevelMove(name, slope))
        return found

    def patterns(self) -> Iterator[Pattern]:
        plan = self.plan
        if self.subject.seen:
            along = list(self._series(plan.axes, None))
            yield from (Pattern(z, 1 / len(along), None, axis) for axis, z in along)
            if not any(np.array_equal(axis.order, plan.file_order.order) for axis, _ in along):
                yield from (Pattern(z, 1, None, order) for order, z in self._series([plan.file_order], None))
        if plan.design and plan.axes:
            yield from (Pattern(z, 1, plan.design) for z in self._differences(plan.design, self.moves[:1]))
        for divisions in plan.divisions:
            yield from self._of_a_column(divisions, _WEIGHT_OF_COLUMNS / len(plan.divisions))

    def _of_a_column(self, divisions: list[Division], weight: float) -> Iterator[Pattern]:
        offsets, curves, series = [], [], []
        for division in divisions:
            offsets += [(z, division, None) for z in self._differences(division, self.moves[:1])]
            along = list(self._series(self.plan.axes, division))
            if not self.plan.is_at_one_x(division):
                curves += [(z, division, None) for z in self._differences(division, self.moves[1:])]
            if self.subject.seen and not along and division is divisions[0]:
                along = list(self._series([self.plan.file_order], division))
            series += [(z, division, ordering) for ordering, z in along]
        for share, tests in ((_SHARE_OF_OFFSETS, offsets), (_SHARE_OF_CURVES, curves), (_SHARE_OF_SERIES, series)):
            yield from (Pattern(z, weight * share / len(tests), levels, order) for z, levels, order in tests)

    def _differences(self, division: Division, moves: list[LevelMove]) -> Iterator[float]:
        for move in moves:
            explained = self.evened.between(division.levels, move.weights * self.evening)
            if explained.is_testable:
                yield explained.z

    def _series(self, orderings: list[Ordering], within: Division | None) -> Iterator[tuple[Ordering, float]]:
        for ordering in orderings:
            if pairs := self.neighbours(ordering, within):
                yield ordering, self.evened.serial(pairs).z

    def neighbours(self, ordering: Ordering, within: Division | None) -> Neighbours | None:
        """None if they are too few to make a series."""
        pairs = ordering.neighbours(within.levels if within else None)
        per_row = _LEAST_PAIRS_PER_ROW_WITHIN if within else _LEAST_PAIRS_PER_ROW
        # In a sample, only some of the runs follow each ordering.
        rows = len(self.plan) if ordering.ranks is None else len(self.plan) / 2
        return pairs if len(pairs.earlier) >= max(_FEWEST_PAIRS, per_row * rows) else None


def examine(subject: Subject, peak: Floats, draws: Floats | None, rng: np.random.Generator) -> Examined | None:
    """None if there is nothing to judge.

    Residuals at a draw are independent as they are. At the peak, or averaged over draws, they are so only once every
    parameter of the curve is projected out. That is the sharper test, so it is used wherever it can be.
    """
    parameters = peak[None] if draws is None else draws
    positions = sample_of(subject)
    scores = subject.scores(parameters, positions, rng)
    slopes = subject.slopes(peak, positions)
    names = _projected(subject, slopes)
    is_whole = len(names) == len(slopes.by_name)
    if is_whole and subject.seen and not subject.seen.series:
        scores = scores.mean(axis=0, keepdims=True)
    elif draws is None:
        return None
    elif subject.has_hidden_values:
        # A row's mean score is its whole error, shrunk by what its hidden value takes up. Its scores vary by the rest.
        left = math.sqrt(max(1 - scores.var(axis=0, ddof=1).mean(), 0) + 1 / len(scores))
        scores, slopes = scores.mean(axis=0, keepdims=True) / left, slopes.widened(1 / left)

    # What moves all levels alike is no difference between them, whether or not the fit could absorb it.
    directions = np.vstack([slopes.matrix(names).T, np.ones(len(positions)), *slopes.free_of_errors.values()])
    raw = Leftover.of(scores, directions)
    if raw.freedom <= LEAST_FREEDOM or not raw.squares > _NO_SCATTER * len(positions):
        return None
    evening = np.ones(len(positions)) if subject.has_hidden_values else _evening(raw.values, slopes.centre)
    evened = _with_outliers_pulled_in(Leftover.of(raw.values * evening, directions * evening))
    plain = raw
    if (of_counts := subject.count_residuals(parameters, positions)) is not None:
        plain = Leftover.of(of_counts.mean(axis=0, keepdims=True) if len(scores) == 1 else of_counts, raw.basis)
    return Examined(RowPlan(subject, positions), slopes, plain, evened, evening)


def _projected(subject: Subject, slopes: CurveSlopes) -> list[str]:
    """Every parameter of the curve, or else those with a prior of their own, or else those of them without levels."""
    parameters, rows = subject.bound.model.parameters, len(slopes.width)
    most = min(_MOST_PROJECTED, _MOST_CELLS // rows, rows - rows // 3)
    every = list(slopes.free_of_errors)
    at_top = [name for name in every if parameters[name].is_at_top]
    single = [name for name in every if not parameters[name].index]
    return next((names for names in (every, at_top) if len(slopes.places(names)) <= most), single)


def _with_outliers_pulled_in(left: Leftover) -> Leftover:
    furthest = _FURTHEST_SCORE * _SDS_PER_MEDIAN_SIZE * np.median(np.abs(left.values))
    if not furthest**2 > _NO_SCATTER or np.abs(left.values).max() <= furthest:
        return left
    return Leftover.of(np.clip(left.values, -furthest, furthest), left.basis)


def _evening(values: Floats, centre: Floats) -> Floats:
    stretches = min(len(centre) // _FEWEST_IN_A_STRETCH, _MOST_STRETCHES)
    if stretches < 2 or not np.isfinite(centre).all():
        return np.ones(len(centre))
    ends = np.quantile(centre, np.arange(1, stretches) / stretches)
    _, stretch, counts = np.unique(np.searchsorted(ends, centre), return_inverse=True, return_counts=True)
    sizes = np.abs(values).mean(axis=0)
    scatter = np.maximum(np.bincount(stretch, sizes) / counts / sizes.mean(), _LEAST_SCATTER_OF_A_STRETCH)
    return 1 / scatter[stretch] if scatter.max() > _UNEVEN * scatter.min() else np.ones(len(centre))


def _are_parallel(first: Floats, second: Floats) -> bool:
    return bool(abs(first @ second) > _PARALLEL * np.linalg.norm(first) * np.linalg.norm(second))
