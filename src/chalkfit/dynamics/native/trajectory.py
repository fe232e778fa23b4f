"""From row to row, and through the doses and switches between them. Those are called events."""

from math import inf, isfinite, nan, sqrt

from chalkfit.arrays import Floats
from chalkfit.capacity import DOSES as MOST_DOSES
from chalkfit.dynamics.native.control import advance, choose_method, raise_floors, state_at_fault
from chalkfit.dynamics.native.equations import (
    CLOCK,
    COLUMNS,
    DOSES,
    EVENTS,
    INPUTS,
    MAY_HIDE_PULSES,
    ONSETS,
    SIZE,
    START,
    event_time,
    give_dose,
    rates,
    start_values,
)
from chalkfit.dynamics.native.linear import leap
from chalkfit.dynamics.native.methods import vector_length, within_step
from chalkfit.dynamics.native.work import EARLY_DOSE, GOING, TOO_COSTLY, UNDEFINED, Work
from chalkfit.dynamics.system import SAME_TIME

# As a share of the whole time. A few tries shorten it if need be.
_FIRST_STEP = 0.01
# Beside an onset steps are this share of the whole time. Towards it each covers this share of the way that is left, and
# after it they grow by themselves. So a pulse of any length meets a step of its own size.
_STEP_AT_AN_ONSET, _TOWARDS_AN_ONSET = 1e-8, 0.85
# Where a pulse may hide, a step is at most this share of the whole time, times the square root of the tolerance. So
# the check at a finer tolerance also looks more closely. The least share keeps that within the budget.
_SEARCHING_STEP, _LEAST_SEARCHING_STEP = 10, 1e-4
# A rate such as 1 / sqrt(t) is infinite at time zero. It is taken later, by this power of the tolerance as a share of
# the whole time. So if what is left out matters, the check at a finer tolerance shows it.
_POWER_FOR_AN_INSTANT = 5
# Steps end at events, and in a stiff system at rows, so each of those adds so many to the budget.
_STEPS_FOR_AN_EVENT, _STEPS_FOR_A_ROW = 100, 2


def solve_all(work: Work) -> None:
    for point in range(work.points):
        first = 0
        while first < work.rows:
            end = _end_of_trajectory(work, point, first)
            _follow(work, point, first, end)
            first = end


def _arguments(work: Work, point: int, place: int) -> Floats:
    """Of the row at this place in the order."""
    return work.arguments[(point * work.rows + work.order[place]) * (1 + INPUTS) :]


def _end_of_trajectory(work: Work, point: int, first: int) -> int:
    """The first later row that has other inputs, or goes back in time. So a poor order costs time, and nothing else."""
    for place in range(first + 1, work.rows):
        earlier, own = _arguments(work, point, place - 1), _arguments(work, point, place)
        if not (own[0] >= earlier[0] and isfinite(own[0])):
            return place
        for n in range(1, 1 + INPUTS):
            if own[n] != earlier[n]:
                return place
    return work.rows


def _follow(work: Work, point: int, first: int, end: int) -> None:
    last_time = _arguments(work, point, end - 1)[0]
    work.inputs = _arguments(work, point, first)[1:]
    work.steps_left = work.most_steps + _STEPS_FOR_A_ROW * (end - first)
    _begin(work, last_time)
    for place in range(first, end):
        time, row = _arguments(work, point, place)[0], work.order[place]
        is_known = time < inf and _reach(work, time, last_time)
        for n in range(work.outputs):
            value = _value_at(work, time, work.picked[n]) if is_known else nan
            work.found[(n * work.points + point) * work.rows + row] = value
        if work.status != GOING and work.failure == GOING and not is_known:
            work.failure, work.failed_row = work.status, row
            work.failed_state, work.failed_time = state_at_fault(work), work.now
            if work.status == EARLY_DOSE:
                work.failed_state, work.failed_time = work.next_event, work.next_event_time


def _begin(work: Work, last_time: float) -> None:
    work.status, work.now, work.span = GOING, START, last_time - START
    work.step = _FIRST_STEP * work.span
    work.is_stiff, work.stiff_steps, work.crawling_steps = 0, 0, 0
    work.last_crossing, work.quick_crossings = START, 0
    work.can_leap, work.rungs = 1, 0
    start_values(work, work.here, work.directions, work.here)
    for n in range(SIZE):
        work.floors[n] = 0.0
    for event in range(EVENTS):
        work.counts[event] = 0.0
        _schedule(work, event)
    _after_event(work)


def _reach(work: Work, time: float, last_time: float) -> bool:
    """Goes on until the time is within the last step, or at its end. Says whether it got there."""
    while work.status == GOING and work.now < time:
        if work.next_event_time > work.now and COLUMNS > 0 and work.can_leap:
            _try_leap(work, min(work.next_event_time, time))
        elif work.next_event_time > work.now:
            choose_method(work)
            # The stiff method's steps can be too long to tell what lies within them.
            advance(work, min(_furthest_goal(work), time if work.is_stiff else last_time))
        elif time - work.now > SAME_TIME * abs(time):
            _pass_event(work)
        else:
            return True  # A row at the very time of a dose sees the state before it.
    return work.now >= time


def _furthest_goal(work: Work) -> float:
    goal = work.next_event_time
    for event in range(DOSES, DOSES + ONSETS):
        way = work.event_times[event] - work.now
        if way > _STEP_AT_AN_ONSET * work.span:
            goal = min(goal, work.now + _TOWARDS_AN_ONSET * way)
    if MAY_HIDE_PULSES:
        share = max(_SEARCHING_STEP * sqrt(work.tolerance), _LEAST_SEARCHING_STEP)
        goal = min(goal, work.now + share * work.span)
    return goal


def _try_leap(work: Work, goal: float) -> None:
    """If that fails, steps take over, and can say why."""
    if leap(work, goal):
        work.now = goal
        raise_floors(work)
    else:
        work.can_leap = 0
    if work.now == work.next_event_time or not work.can_leap:
        rates(work, work.here, work.directions, work.slope)


def _value_at(work: Work, time: float, n: int) -> float:
    if time >= work.now or work.now == START:
        return work.here[n]
    value = within_step(work, time, n)
    is_false_dip = n < SIZE and value < 0 and min(work.here[n], work.trial[n]) >= 0 and -value <= work.allowed[n]
    return 0.0 if is_false_dip else value


def _schedule(work: Work, event: int) -> None:
    event_time(work, event, work.here, 0, work.scratch)
    work.event_times[event] = work.scratch[0]


def _pass_event(work: Work) -> None:
    """If an input delays the event, the states go on longer at the old rates and less long at the new ones."""
    event, delays = work.next_event, work.trial
    is_past = work.next_event_time < work.now
    if is_past and event < DOSES:
        work.status = EARLY_DOSE
        return
    event_time(work, event, work.here, work.directions, delays)
    _move_on(work, delays, 0.0 if is_past else 1.0)
    if CLOCK >= 0:
        work.here[CLOCK] = work.now
    give_dose(work, event, work.here, work.directions, work.here)

    if event >= DOSES:
        work.rungs = 0
    if event >= DOSES and event < DOSES + ONSETS:
        work.step = min(work.step, _STEP_AT_AN_ONSET * work.span)
    work.counts[event] += 1
    work.steps_left += _STEPS_FOR_AN_EVENT
    if work.counts[event] > MOST_DOSES:
        work.status = TOO_COSTLY
    _schedule(work, event)
    _after_event(work)
    _move_on(work, delays, 0.0 if is_past else -1.0)
    rates(work, work.here, work.directions, work.slope)


def _move_on(work: Work, delays: Floats, sign: float) -> None:
    for first in range(SIZE, vector_length(work), SIZE):
        delay = sign * delays[first]
        if delay != 0:
            for n in range(SIZE):
                work.here[first + n] += delay * work.slope[n]


def _after_event(work: Work) -> None:
    """Finds the next event, and the rates that hold until then."""
    work.next_event_time = inf
    for event in range(EVENTS):
        if work.event_times[event] < work.next_event_time:
            work.next_event, work.next_event_time = event, work.event_times[event]
    until = min(work.next_event_time, work.now + work.span)
    work.moment = (work.now + max(work.now, until)) / 2
    rates(work, work.here, work.directions, work.slope)
    if CLOCK >= 0 and work.now == 0 and not _are_finite(work.slope):
        work.step = work.tolerance**_POWER_FOR_AN_INSTANT * work.span
        work.here[CLOCK] = work.step
        rates(work, work.here, work.directions, work.slope)
    raise_floors(work)
    if not _are_finite(work.here):
        work.status = UNDEFINED


def _are_finite(states: Floats) -> bool:
    found = True
    for n in range(SIZE):
        found = found and isfinite(states[n])
    return found
