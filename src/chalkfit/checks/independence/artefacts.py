"""Patterns that come from how a table was made: rows sorted by the response, and columns computed from it."""

from collections.abc import Iterator

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.checks.independence.arrangement import Division, Ordering
from chalkfit.checks.independence.leftover import Neighbours, Partition
from chalkfit.checks.independence.patterns import Examined, Pattern

# Sorted values step back only where a new block starts: seldom, and then by much more than they step on.
_MOST_STEPS_BACK, _LEAST_LEAP_BACK = 0.26, 2
_FEWEST_STEPS = 6
# Labels that are given before measuring stand in blocks or in a cycle. So many of them repeat that of an earlier row,
# as a share of those that would not by chance.
_LEAST_REGULARITY = 0.8
_LONGEST_CYCLE = 400
# Classes that were cut from a measurement touch. Real groups that do not overlap lie at least so many of their
# standard deviations apart, or this number over the rows if that is more, since few values leave gaps anyway.
_LEAST_GAP, _GAP_TIMES_ROWS = 1.5, 20
# Fewer real groups that do not overlap would too often be numbered in the order of their values.
_FEWEST_GRADES = 4
# Classes may have been cut within each condition. In smaller conditions, real groups too often do not overlap.
_FEWEST_IN_A_CONDITION = 10
# A column of numbers is a measurement if it has so many values, in counts as uneven as this, and if a trend in them
# leaves only this share of the variance between its levels. With many values, the trend may take more shapes.
_FEWEST_VALUES, _MANY_VALUES, _UNEVEN_COUNTS, _LEFT_BY_A_TREND = 5, 12, 1.5, 0.35


def is_artefact(examined: Examined, pattern: Pattern) -> bool:
    division, ordering = pattern.division, pattern.ordering
    if ordering and _is_sorted(examined, ordering, division):
        return True
    if not division or examined.plan.is_modelled(division):
        return False
    levels = examined.plan.levels(division.factors[-1:])
    is_file_sorted = _is_sorted(examined, examined.plan.file_order, None)
    if _is_regular(levels.codes) and not is_file_sorted:
        return False
    if _is_graded_by_the_response(examined, division) or _is_cut_from_the_response(examined, levels):
        return True
    return _is_a_measurement(examined, division)


def _is_sorted(examined: Examined, ordering: Ordering, within: Division | None) -> bool:
    """Whether the file's order follows the measurements: as a whole, or within blocks of rows."""
    if ordering.name is not None or not examined.subject.seen:
        return False
    pairs = ordering.neighbours(within.levels if within else None)
    # A steep curve rises from row to row with no sorting, if the file follows its x.
    for axis in examined.plan.axes:
        if _is_sawtooth(axis.x, pairs) and np.mean(axis.x[pairs.earlier] != axis.x[pairs.later]) > 1 - _MOST_STEPS_BACK:
            return _is_sawtooth(_residuals(examined), pairs)
    is_sawtooth = any(_is_sawtooth(values, pairs) for values in _measures(examined))
    return is_sawtooth or _is_sorted_in_blocks(examined, pairs)


def _is_sorted_in_blocks(examined: Examined, pairs: Neighbours) -> bool:
    """Within the levels of some column. Zeros and ones step back as far as they step on, so they make no sawtooth."""
    plan, values = examined.plan, next(_measures(examined))
    signs = np.sign(values[pairs.later] - values[pairs.earlier])
    for division in filter(None, [plan.design, *(divisions[0] for divisions in plan.divisions)]):
        codes = division.levels.codes
        is_inside = codes[pairs.earlier] == codes[pairs.later]
        steps = np.count_nonzero(signs[is_inside])
        is_enough = is_inside.mean() >= 1 / 2 and steps >= min(_FEWEST_STEPS, division.levels.count)
        if is_enough and abs(signs[is_inside].sum()) == steps:
            return True
    return False


def _residuals(examined: Examined) -> Floats:
    return examined.plain.values.mean(axis=0)


def _measures(examined: Examined) -> Iterator[Floats]:
    """What rows may have been sorted or classed by."""
    if seen := examined.subject.seen:
        yield seen.values[examined.plan.positions]
    yield _residuals(examined)


def _is_sawtooth(values: Floats, pairs: Neighbours) -> bool:
    steps = values[pairs.later] - values[pairs.earlier]
    back, on = sorted((steps[steps > 0], -steps[steps < 0]), key=len)
    if not len(back):
        return len(on) > 0
    is_rare = len(back) <= _MOST_STEPS_BACK * (len(back) + len(on)) and len(on) >= _FEWEST_STEPS
    return is_rare and bool(back.mean() > _LEAST_LEAP_BACK * on.mean())


def _is_regular(codes: Ints) -> bool:
    chance = float(np.square(np.bincount(codes + 1) / len(codes)).sum())
    # A cycle is as long as it takes for the first label to come back after another.
    starts = np.flatnonzero((codes[1:] == codes[0]) & (codes[:-1] != codes[0])) + 1
    if len(starts) and starts[0] <= min(_LONGEST_CYCLE, len(codes) / 2):
        agreement = np.mean(codes[starts[0] :] == codes[: -starts[0]])
        if agreement - chance >= _LEAST_REGULARITY * (1 - chance):
            return True
    blocks = np.count_nonzero(np.diff(codes)) + 1
    return bool(blocks == len(np.unique(codes)))


def _is_graded_by_the_response(examined: Examined, division: Division) -> bool:
    """Whether its numbers only ever rise, or fall, with the response, as a rounded copy's or a quartile's do."""
    repeats = examined.plan.repeats(division.factors[-1])
    numbers, is_filled = repeats.numbers(), repeats.codes >= 0
    if numbers is None or len(numbers) < _FEWEST_GRADES:
        return False
    grades, values = numbers[repeats.codes[is_filled]], next(_measures(examined))[is_filled]
    return any((np.diff(signed[np.lexsort((signed, values))]) >= 0).all() for signed in (grades, -grades))


def _is_cut_from_the_response(examined: Examined, levels: Partition) -> bool:
    everything = [levels.order]
    conditions = []
    if (labels := examined.plan.labels) and labels.levels.sizes.mean() >= _FEWEST_IN_A_CONDITION:
        in_order = np.split(labels.levels.order, np.cumsum(labels.levels.sizes)[:-1])
        labelled = (rows[levels.codes[rows] >= 0] for rows in in_order)
        conditions = [rows for rows in labelled if len(rows) and np.ptp(levels.codes[rows])]
    return any(
        all(_are_classes(values[rows], levels.codes[rows]) for rows in parts)
        for values in _measures(examined)
        for parts in (everything, conditions)
        if parts
    )


def _are_classes(values: Floats, codes: Ints) -> bool:
    """Whether the levels hold ranges of the values that touch, but do not overlap."""
    _, codes, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    means = np.bincount(codes, values) / sizes
    order = np.lexsort((means[codes], values))
    steps, is_cut = np.diff(values[order]), np.diff(codes[order]) != 0
    # One class may lie on both sides of another, as "out of range" does.
    has_room = len(values) >= 2 * _FEWEST_IN_A_CONDITION
    if np.count_nonzero(is_cut) > len(sizes) - 1 + has_room:
        return False
    if not steps[~is_cut].any():  # Each level holds one value.
        return True
    scatter = np.sqrt(np.square(values - means[codes]).sum() / (len(values) - len(sizes)))
    # Rounded values are at least one step of their last digit apart.
    gap = np.median(steps[is_cut]) - steps[steps > 0].min()
    return bool(gap < max(_LEAST_GAP, _GAP_TIMES_ROWS / len(values)) * scatter)


def _is_a_measurement(examined: Examined, division: Division) -> bool:
    """Whether its numbers repeat only because they are rounded. It may be the response in other units."""
    repeats = examined.plan.repeats(division.factors[-1])
    numbers, counts = repeats.numbers(), np.bincount(repeats.codes[repeats.codes >= 0])
    if numbers is None or len(numbers) < _FEWEST_VALUES or counts.max() <= _UNEVEN_COUNTS * counts.min():
        return False
    left, moves = examined.evened, [move.weights * examined.evening for move in examined.moves]
    clearest = max(moves, key=lambda weights: left.between(division.levels, weights).z)
    ranks = np.argsort(np.argsort(numbers))
    trends = [numbers - numbers.mean(), ranks - ranks.mean()]
    if len(numbers) < _MANY_VALUES:
        directions = [trends[0][repeats.codes] * clearest]
    else:  # The other units may differ between conditions, or along the curve.
        directions = [trend[repeats.codes] * weights for trend in trends for weights in moves]
    rest = left.without(np.array(directions) * (repeats.codes >= 0))
    before, after = left.between(division.levels, clearest), rest.between(division.levels, clearest)
    if not after.is_testable or not before.is_testable:
        return True
    return after.squares / after.freedom - before.noise <= _LEFT_BY_A_TREND * (before.ratio - 1) * before.noise
