"""What a small panel shows of one group, as plain arrays: its rows, and the line that its own figure would have."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from chalkfit import progress
from chalkfit.arrays import Floats, Ints
from chalkfit.batch.fits import FitsResult, Flag
from chalkfit.binding.leaves import data
from chalkfit.expressions import exp
from chalkfit.figures.arrangement import Arrangement, View
from chalkfit.figures.arranging import arrange
from chalkfit.figures.bands import bands_along, centre_of, median_of
from chalkfit.figures.divisions import spread_over
from chalkfit.figures.ecdfs import known_ends, observed_ecdf, steps_of
from chalkfit.figures.flags import scale_among
from chalkfit.figures.marks import Marks
from chalkfit.figures.scales import Scale
from chalkfit.prediction.draws import DrawnFrom, ParameterDraws, draws_of

MOST_CURVES = 12  # in one panel
_PLACES = 30  # spread evenly along a curve. More are added where it bends.
_FILLED = 0.7  # of the distance between levels
_REACH_OF_A_CURVE = 1  # How far beyond its data a curve is kept in view, in multiples of their range.
_NOTHING: Floats = np.empty(0)


class Trace(NamedTuple):
    """The rows of one curve within a group, and that curve."""

    name: str  # empty if the model has no levels
    x: Floats
    y: Floats
    sides: Ints
    floors: Floats  # finite for a row between two limits
    errors: Floats | None
    line: Floats  # points


@dataclass(frozen=True)
class Sketches:
    """Those of many groups, for axes that they share. A group of which nothing can be drawn has no traces."""

    traces: dict[str, list[Trace]]
    extents: dict[str, Floats]  # what the y axis must hold of each group
    view: View = View.CURVE
    x_scale: Scale = field(default_factory=lambda: Scale(0, 1))
    y_is_log: bool = False
    x_title: str = ""
    y_title: str = ""
    centre: str = "mean"
    levels: tuple[str, ...] = ()  # at 0, 1, 2 and on along x, if that is no number
    held: tuple[str, ...] = ()  # the titles of the predictors that curves hold at their median
    medians: frozenset[str] = frozenset()  # the groups that have no mode
    crowded: frozenset[str] = frozenset()  # those with more curves than are drawn


class _Subject(NamedTuple):
    plan: Arrangement
    parameters: ParameterDraws
    flag: Flag


def sketch_groups(
    fits: FitsResult, names: Sequence[str], response: str, x: str | None, log_x: bool | None, log_y: bool | None
) -> Sketches:
    """All get the view and the scales that most of them would have in a figure of their own."""
    subjects = _subjects(fits, names, response, x)
    if not subjects:
        return Sketches({name: [] for name in names}, dict.fromkeys(names, _NOTHING), y_title=response)
    model = _typical([own.plan for own in subjects.values()])
    view, x = model.view, model.x
    if view is View.ECDF and any(own.plan.held for own in subjects.values()):
        view = View.LEVELS  # Rows that differ, as in their errors, have no one distribution to draw.
    if view is View.CURVE:
        subjects |= _subjects(fits, [name for name, own in subjects.items() if own.plan.x != x], response, x)
    telling = [own.plan for own in subjects.values() if own.flag != "no signal"] or [model]
    is_log = _most([plan.y_is_log(None) for plan in telling]) if log_y is None else bool(log_y)
    levels: tuple[str, ...] = ()
    if view is View.CURVE:
        assert x
        x_title, scale = model.title(x), _x_scale(list(subjects.values()), x, log_x)
    elif view is View.ECDF:
        ends = [known_ends(own.plan.seen) for own in subjects.values()]
        scale = scale_among(ends, [own.flag for own in subjects.values()], is_log if log_x is None else bool(log_x))
        x_title, is_log = model.y_title, False
    elif view is View.LEVELS:
        levels = tuple(dict.fromkeys(name for own in subjects.values() for name in own.plan.groups))
        count = max(len(own.plan.groups) for own in subjects.values())
        levels = levels if len(levels) <= 2 * count else ()  # Groups may each have levels of their own.
        x_title, scale = ", ".join(map(model.title, model.grouping)), Scale(-0.5, (len(levels) or count) - 0.5)
    else:
        x_title, scale = f"fitted {model.y_title}", Scale(0, 1)

    traces: dict[str, list[Trace]] = {name: [] for name in names}
    extents = dict.fromkeys(names, _NOTHING)
    for n, (name, own) in enumerate(subjects.items()):
        progress.report("Computing the curves", n / len(subjects))
        if view is View.CURVE:
            traces[name] = _along_x(own, scale, is_log)
        elif view is View.ECDF:
            traces[name] = _as_ecdf(own, scale)
        else:
            traces[name] = _by_level(own, levels) if view is View.LEVELS else _against_fit(own)
        extents[name] = np.array([0.0, 1]) if view is View.ECDF else _extent(traces[name], own, is_log)
    if view is View.EXPECTED:
        fitted = [np.concatenate([trace.x for trace in traces[name]]) for name in subjects]
        scale = scale_among(fitted, [own.flag for own in subjects.values()], is_log)
    medians = (name for name, own in subjects.items() if own.parameters.mode is None and own.parameters.has_fit)
    crowded = (name for name, own in subjects.items() if len(traces[name]) < len(own.plan.groups))
    titles = x_title, "ECDF" if view is View.ECDF else model.y_title, model.own_rows.centre
    is_only_the_errors = model.errors is not None and len(model.held) == 1
    held = tuple(map(model.title, model.held)) if view is View.CURVE and not is_only_the_errors else ()
    return Sketches(traces, extents, view, scale, is_log, *titles, levels, held, frozenset(medians), frozenset(crowded))


def _subjects(fits: FitsResult, names: Sequence[str], response: str, x: str | None) -> dict[str, _Subject]:
    """Of those groups that have rows of this response."""
    found = {}
    for n, name in enumerate(names):
        progress.report("Preparing the figures", n / len(names))
        group = fits[name]
        bound = fits.origin.bound(group.levels)
        if not bound or not any(seen.name == response and len(seen) for seen in bound.observations):
            continue
        plan = arrange(bound, response, x)
        parameters = ParameterDraws(np.empty((0, plan.bound.layout.dimension)), None, DrawnFrom.POSTERIOR)
        if result := group.result():  # Without the covariance, no draws are made up from it.
            parameters = draws_of(replace(result, bound=plan.bound, draws=group.draws_for_a_curve, covariance=None))
        found[name] = _Subject(plan, parameters, fits.flags[name])
    return found


def _typical(plans: Sequence[Arrangement]) -> Arrangement:
    """One with the commonest view. A group that was measured at a single x has none, and gets that of the others."""
    candidates = [plan for plan in plans if plan.x] or plans
    counts = Counter((plan.view, plan.x) for plan in candidates)
    return max(candidates, key=lambda plan: counts[plan.view, plan.x])


def _most(votes: Sequence[bool]) -> bool:
    return 2 * sum(votes) >= len(votes)


def _x_scale(subjects: Sequence[_Subject], x: str, is_log: bool | None) -> Scale:
    def own_scale(plan: Arrangement, wanted: bool | None) -> Scale:
        return plan.x_scale(plan.numbers(x), plan.title(x), wanted)

    plans = [own.plan for own in subjects]
    if is_log is None:
        is_log = _most([own_scale(plan, None).is_log for plan in plans])
        is_log &= all(plan.numbers(x).min() >= 0 for plan in plans)
    every = np.concatenate([plan.numbers(x) for plan in plans])
    whole = plans[0].x_scale(every, plans[0].title(x), is_log)
    ends = [plan.course.from_start(plan.numbers(x)) if plan.course else plan.numbers(x) for plan in plans]
    return replace(scale_among(ends, [own.flag for own in subjects], is_log), has_zero=whole.has_zero)


def _curves(plan: Arrangement) -> list[tuple[str, Ints]]:
    return [(name, plan.groups[name]) for name in spread_over(list(plan.groups), MOST_CURVES)]


def _trace(plan: Arrangement, name: str, rows: Ints, x: Floats, line: Floats) -> Trace:
    own = Marks.of_rows(plan, plan.y).take(rows)
    return Trace(name, x, own.y, own.sides, own.floors, own.errors, line.reshape(-1, 2))


def _along_x(subject: _Subject, shared: Scale, is_log: bool) -> list[Trace]:
    """A curve spans its own group's rows, as in that group's figure."""
    plan, parameters, _ = subject
    assert plan.x
    x = plan.numbers(plan.x)
    is_log = is_log and bool((plan.y > 0).any())
    traces = []
    for name, rows in _curves(plan):
        line = _NOTHING
        if parameters.has_fit and (x.max() > 0 or not shared.is_log):
            own = plan.x_scale(x, plan.title(plan.x), shared.is_log)
            places, bands = bands_along(plan, rows, own, parameters, 0, False, _PLACES, is_log)
            if own.has_zero:  # The stretch that stands for zero belongs where the shared axis has it.
                places = np.where(places < own.threshold, places * shared.threshold / own.threshold, places)
            line = np.column_stack([places, bands.centre])
        traces.append(_trace(plan, name, rows, x[rows], line))
    return traces


def _by_level(subject: _Subject, levels: Sequence[str]) -> list[Trace]:
    plan, parameters, _ = subject
    firsts = np.array([rows[0] for rows in plan.groups.values()])
    centres = centre_of(plan, plan.own_rows.on_rows(firsts), parameters)
    traces = []
    for n, (name, rows) in enumerate(plan.groups.items()):
        place = levels.index(name) if levels else n
        x = place + _FILLED * np.linspace(-0.5, 0.5, len(rows) + 2)
        traces.append(_trace(plan, name, rows, x[1:-1], np.array([x[0], centres[n], x[-1], centres[n]])))
    return traces


def _against_fit(subject: _Subject) -> list[Trace]:
    plan, parameters, _ = subject
    fitted = centre_of(plan, plan.own_rows, parameters)
    known = fitted[np.isfinite(fitted)]
    diagonal = np.repeat([known.min(), known.max()], 2) if len(known) else _NOTHING
    return [_trace(plan, name, rows, fitted[rows], diagonal) for name, rows in plan.groups.items()]


def _as_ecdf(subject: _Subject, scale: Scale) -> list[Trace]:
    """The points are the corners of the ECDF, and the line is the model's distribution function."""
    plan, parameters, _ = subject
    places = scale.spaced(3 * _PLACES)
    at = places
    if plan.seen.distribution.is_discrete:  # Each count is reached from the level of the one before.
        places = np.unique(np.ceil(places)).repeat(2)
        at = places - np.tile([1, 0], len(places) // 2)
    traces = []
    for name, rows in _curves(plan):
        line = _NOTHING
        if parameters.has_fit:
            curve = plan.own_rows.on_rows(rows[:1].repeat(len(places)))
            chance = exp(curve.distribution.log_cdf(data("place", at)))
            values = parameters.values if parameters.mode is None else parameters.mode
            line = np.column_stack([places, median_of(curve.value(chance, values))])
        x = steps_of(known_ends(plan.seen, rows))
        exact, no_floors = np.zeros(len(x), np.intp), np.full(len(x), -np.inf)
        traces.append(Trace(name, x, observed_ecdf(x, plan.seen, rows), exact, no_floors, None, line.reshape(-1, 2)))
    return traces


def _extent(traces: Sequence[Trace], subject: _Subject, is_log: bool) -> Floats:
    """The rows, and the peaks of curves between them. A curve that runs far away is cut off."""
    measured = np.concatenate([part for trace in traces for part in (trace.y, trace.floors)])
    measured = measured[np.isfinite(measured) & ((measured > 0) | (not is_log))]
    # A flagged curve may be anywhere, and must not squeeze the others. Trajectories peak between their rows.
    if not len(measured) or (subject.flag != "ok" and not subject.plan.course):
        return measured
    widest = Scale.of(measured, is_log).widened(_REACH_OF_A_CURVE)
    lowest = measured.min() if is_log else widest.low  # A curve that starts from 0 passes through every decade.
    drawn = np.concatenate([trace.line[:, 1] for trace in traces])
    drawn = drawn[np.isfinite(drawn)].clip(lowest, widest.high)
    return np.concatenate([measured, [drawn.min(), drawn.max()] if len(drawn) else []])
