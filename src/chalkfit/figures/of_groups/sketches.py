"""What a small panel shows of one group, as plain arrays: its rows, and the line that its own figure would have."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from chalkfit import progress
from chalkfit.arrays import Floats, Ints
from chalkfit.batch.fits import FitsResult, Flag
from chalkfit.binding.leaves import data
from chalkfit.expressions import exp
from chalkfit.figures.divisions import spread_over
from chalkfit.figures.ecdfs import known_ends, observed_ecdf, steps_of
from chalkfit.figures.of_fit.arrangement import Arrangement, View
from chalkfit.figures.of_fit.arranging import arrange
from chalkfit.figures.of_fit.bands import bands_along, centre_of, median_of
from chalkfit.figures.of_fit.lifetimes import are_censored_times
from chalkfit.figures.of_fit.marks import Marks
from chalkfit.figures.of_groups.flags import scale_among
from chalkfit.figures.scales import Scale
from chalkfit.prediction.draws import DrawnFrom, ParameterDraws, draws_of

AS_STEPS = (View.ECDF, View.SURVIVAL)
MOST_CURVES = 12  # in one panel
_PLACES = 30  # spread evenly along a curve. More are added where it bends.
_DASH = 0.06  # to each side, as a share of the axis
_FILLED = 0.7  # of the distance between levels
_REACH_OF_A_CURVE = 1  # How far beyond its data a curve is kept in view, in multiples of their range.
_NOTHING: Floats = np.empty(0)


class CellTrace(NamedTuple):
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

    traces: dict[str, list[CellTrace]]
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
    typical = _typical([own.plan for own in subjects.values()])
    view = _view_of_all(typical, subjects)
    if view is View.CURVE:
        others = [name for name, own in subjects.items() if own.plan.x != typical.x]
        subjects |= _subjects(fits, others, response, typical.x)
    with_signal = [own.plan for own in subjects.values() if own.flag != "no signal"] or [typical]
    is_log = _most([plan.y_is_log(None) for plan in with_signal]) if log_y is None else bool(log_y)
    frame = _frame(view, typical, list(subjects.values()), log_x, is_log)

    traces: dict[str, list[CellTrace]] = {name: [] for name in names}
    extents = dict.fromkeys(names, _NOTHING)
    for n, (name, own) in enumerate(subjects.items()):
        progress.report("Computing the curves", n / len(subjects))
        traces[name] = _TRACERS[view](own, frame)
        extents[name] = np.array([0.0, 1]) if view in AS_STEPS else _extent(traces[name], own, is_log)
    if view is View.EXPECTED:
        fitted = [np.concatenate([trace.x for trace in traces[name]]) for name in subjects]
        frame = replace(frame, x_scale=scale_among(fitted, [own.flag for own in subjects.values()], is_log))
    medians = {name for name, own in subjects.items() if own.parameters.mode is None and own.parameters.has_fit}
    crowded = {name for name, own in subjects.items() if len(traces[name]) < len(own.plan.groups)}
    return replace(frame, traces=traces, extents=extents, medians=frozenset(medians), crowded=frozenset(crowded))


def _view_of_all(typical: Arrangement, subjects: Mapping[str, _Subject]) -> View:
    plans = [own.plan for own in subjects.values()]
    if typical.view is not View.ECDF:
        return typical.view
    if any(plan.held for plan in plans):  # Rows that differ, as in their errors, have no one distribution to draw.
        return View.LEVELS
    return View.SURVIVAL if any(map(are_censored_times, plans)) else View.ECDF


def _frame(
    view: View, typical: Arrangement, subjects: Sequence[_Subject], log_x: bool | None, is_log: bool
) -> Sketches:
    """The axes, with nothing on them yet. `is_log` is for the response."""
    frame = Sketches({}, {}, view, y_is_log=is_log, y_title=typical.y_title, centre=typical.own_rows.centre)
    if view is View.CURVE:
        assert typical.x
        is_only_the_errors = typical.errors is not None and len(typical.held) == 1
        held = () if is_only_the_errors else tuple(map(typical.title, typical.held))
        return replace(frame, x_scale=_x_scale(subjects, typical.x, log_x), x_title=typical.title(typical.x), held=held)
    if view in AS_STEPS:
        if log_x is None:
            log_x = is_log and view is View.ECDF
        scale = scale_among([known_ends(own.plan.seen) for own in subjects], [own.flag for own in subjects], log_x)
        y_title = "ECDF" if view is View.ECDF else "share surviving"
        return replace(frame, x_scale=scale, x_title=typical.y_title, y_title=y_title, y_is_log=False)
    if view is View.LEVELS:
        levels = tuple(dict.fromkeys(name for own in subjects for name in own.plan.groups))
        count = max(len(own.plan.groups) for own in subjects)
        levels = levels if len(levels) <= 2 * count else ()  # Groups may each have levels of their own.
        scale = Scale(-0.5, (len(levels) or count) - 0.5)
        return replace(frame, x_scale=scale, x_title=", ".join(map(typical.title, typical.grouping)), levels=levels)
    return replace(frame, x_title=f"fitted {typical.y_title}")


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


def _trace(plan: Arrangement, name: str, rows: Ints, x: Floats, line: Floats) -> CellTrace:
    own = Marks.of_rows(plan, plan.y).take(rows)
    return CellTrace(name, x, own.y, own.sides, own.floors, own.errors, line.reshape(-1, 2))


def _along_x(subject: _Subject, frame: Sketches) -> list[CellTrace]:
    """A curve spans its own group's rows, as in that group's figure."""
    plan, parameters, _ = subject
    assert plan.x
    x = plan.numbers(plan.x)
    shared = frame.x_scale
    is_log = frame.y_is_log and bool((plan.y > 0).any())
    traces = []
    for name, rows in _curves(plan):
        line = _NOTHING
        if not np.ptp(x) and not plan.course:  # A single x shows the curve's height there, and nothing of its shape.
            height = centre_of(plan, plan.own_rows.on_rows(rows[:1]), parameters)
            dash = shared.forward(x[:1]) + np.array([-_DASH, _DASH]) * np.ptp(shared.forward(shared.spaced(2)))
            line = np.column_stack([shared.back(dash), height.repeat(2)]) if parameters.has_fit else line
        elif parameters.has_fit and (x.max() > 0 or not shared.is_log):
            own = plan.x_scale(x, plan.title(plan.x), shared.is_log)
            places, bands = bands_along(plan, rows, own, parameters, 0, False, _PLACES, is_log)
            if own.has_zero:  # The stretch that stands for zero belongs where the shared axis has it.
                places = np.where(places < own.threshold, places * shared.threshold / own.threshold, places)
            line = np.column_stack([places, bands.centre])
        traces.append(_trace(plan, name, rows, x[rows], line))
    return traces


def _by_level(subject: _Subject, frame: Sketches) -> list[CellTrace]:
    plan, parameters, _ = subject
    firsts = np.array([rows[0] for rows in plan.groups.values()])
    centres = centre_of(plan, plan.own_rows.on_rows(firsts), parameters)
    traces = []
    for n, (name, rows) in enumerate(plan.groups.items()):
        place = frame.levels.index(name) if frame.levels else n
        x = place + _FILLED * np.linspace(-0.5, 0.5, len(rows) + 2)
        traces.append(_trace(plan, name, rows, x[1:-1], np.array([x[0], centres[n], x[-1], centres[n]])))
    return traces


def _against_fit(subject: _Subject, frame: Sketches) -> list[CellTrace]:
    plan, parameters, _ = subject
    fitted = centre_of(plan, plan.own_rows, parameters)
    known = fitted[np.isfinite(fitted)]
    diagonal = np.repeat([known.min(), known.max()], 2) if len(known) else _NOTHING
    return [_trace(plan, name, rows, fitted[rows], diagonal) for name, rows in plan.groups.items()]


def _as_ecdf(subject: _Subject, frame: Sketches) -> list[CellTrace]:
    """The points outline the steps of the ECDF, and the line is the model's distribution function."""
    plan, parameters, _ = subject
    places = frame.x_scale.spaced(3 * _PLACES)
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
        x, shares = x.repeat(2), np.append(0, observed_ecdf(x, plan.seen, rows).repeat(2)[:-1])
        exact, no_floors = np.zeros(len(x), np.intp), np.full(len(x), -np.inf)
        traces.append(CellTrace(name, x, shares, exact, no_floors, None, line.reshape(-1, 2)))
    return traces


def _as_survival(subject: _Subject, frame: Sketches) -> list[CellTrace]:
    return [
        trace._replace(y=1 - trace.y, line=np.column_stack([trace.line[:, 0], 1 - trace.line[:, 1]]))
        for trace in _as_ecdf(subject, frame)
    ]


_TRACERS = {
    View.CURVE: _along_x,
    View.LEVELS: _by_level,
    View.EXPECTED: _against_fit,
    View.ECDF: _as_ecdf,
    View.SURVIVAL: _as_survival,
}


def _extent(traces: Sequence[CellTrace], subject: _Subject, is_log: bool) -> Floats:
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
