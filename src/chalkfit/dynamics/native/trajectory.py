"""From row to row, and through the doses and switches between them. Those are called events."""

from math import inf, isfinite, nan

from chalkfit.arrays import Floats
from chalkfit.capacity import DOSES as MOST_DOSES
from chalkfit.dynamics.native.control import advance, choose_method, raise_floors, state_at_fault
from chalkfit.dynamics.native.equations import (
    CLOCK,
    DOSES,
    EVENTS,
    INPUTS,
    SIZE,
    START,
    event_time,
    give_dose,
    rates,
    start_values,
)
from chalkfit.dynamics.native.methods import vector_length, within_step
from chalkfit.dynamics.native.run import EARLY_DOSE, GOING, TOO_COSTLY, UNDEFINED, Run

# As a share of the whole time. A few tries shorten it if need be.
_FIRST_STEP = 0.01
# Steps end at events, and in a stiff system at rows, so each of those adds so many to the budget.
_STEPS_FOR_AN_EVENT, _STEPS_FOR_A_ROW = 100, 2
# Times that differ by less than this share are one, as 3 × 0.7 and 2.1 are.
SAME_TIME = 1e-12


def solve_all(run: Run) -> None:
    for point in range(run.points):
        first = 0
        while first < run.rows:
            end = _end_of_trajectory(run, point, first)
            _follow(run, point, first, end)
            first = end


def _arguments(run: Run, point: int, place: int) -> Floats:
    """Of the row at this place in the order."""
    return run.arguments[(point * run.rows + run.order[place]) * (1 + INPUTS) :]


def _end_of_trajectory(run: Run, point: int, first: int) -> int:
    """The first later row that has other inputs, or goes back in time. So a poor order costs time, and nothing else."""
    for place in range(first + 1, run.rows):
        earlier, own = _arguments(run, point, place - 1), _arguments(run, point, place)
        if not (own[0] >= earlier[0] and isfinite(own[0])):
            return place
        for n in range(1, 1 + INPUTS):
            if own[n] != earlier[n]:
                return place
    return run.rows


def _follow(run: Run, point: int, first: int, end: int) -> None:
    last_time = _arguments(run, point, end - 1)[0]
    run.inputs = _arguments(run, point, first)[1:]
    run.steps_left = run.most_steps + _STEPS_FOR_A_ROW * (end - first)
    _begin(run, last_time)
    for place in range(first, end):
        time, row = _arguments(run, point, place)[0], run.order[place]
        is_known = time < inf and _reach(run, time, last_time)
        for n in range(run.outputs):
            value = _value_at(run, time, run.picked[n]) if is_known else nan
            run.found[(n * run.points + point) * run.rows + row] = value
        if run.status != GOING and run.failure == GOING and not is_known:
            run.failure, run.failed_row = run.status, row
            run.failed_state, run.failed_time = state_at_fault(run), run.now
            if run.status == EARLY_DOSE:
                run.failed_state, run.failed_time = run.next_event, run.next_event_time


def _begin(run: Run, last_time: float) -> None:
    run.status, run.now, run.span = GOING, START, last_time - START
    run.step, run.is_stiff, run.stiff_steps = _FIRST_STEP * run.span, 0, 0
    start_values(run, run.here, run.directions, run.here)
    for n in range(SIZE):
        run.floors[n] = 0.0
    for event in range(EVENTS):
        run.counts[event] = 0.0
        _schedule(run, event)
    _after_event(run)


def _reach(run: Run, time: float, last_time: float) -> bool:
    """Goes on until the time is within the last step, or at its end. Says whether it got there."""
    while run.status == GOING and run.now < time:
        if run.next_event_time > run.now:
            choose_method(run)
            # The stiff method's steps can be too long to tell what lies within them.
            advance(run, min(run.next_event_time, time if run.is_stiff else last_time))
        elif time - run.now > SAME_TIME * abs(time):
            _pass_event(run)
        else:
            return True  # A row at the very time of a dose sees the state before it.
    return run.now >= time


def _value_at(run: Run, time: float, n: int) -> float:
    if time >= run.now or run.now == START:
        return run.here[n]
    value = within_step(run, time, n)
    is_false_dip = n < SIZE and value < 0 and min(run.here[n], run.trial[n]) >= 0 and -value <= run.allowed[n]
    return 0.0 if is_false_dip else value


def _schedule(run: Run, event: int) -> None:
    event_time(run, event, run.here, 0, run.scratch)
    run.event_times[event] = run.scratch[0]


def _pass_event(run: Run) -> None:
    """If an input delays the event, the states go on longer at the old rates and less long at the new ones."""
    event, delays = run.next_event, run.trial
    is_past = run.next_event_time < run.now
    if is_past and event < DOSES:
        run.status = EARLY_DOSE
        return
    event_time(run, event, run.here, run.directions, delays)
    _move_on(run, delays, 0.0 if is_past else 1.0)
    if CLOCK >= 0:
        run.here[CLOCK] = run.now
    give_dose(run, event, run.here, run.directions, run.here)

    run.counts[event] += 1
    run.steps_left += _STEPS_FOR_AN_EVENT
    if run.counts[event] > MOST_DOSES:
        run.status = TOO_COSTLY
    _schedule(run, event)
    _after_event(run)
    _move_on(run, delays, 0.0 if is_past else -1.0)
    rates(run, run.here, run.directions, run.slope)


def _move_on(run: Run, delays: Floats, sign: float) -> None:
    for first in range(SIZE, vector_length(run), SIZE):
        delay = sign * delays[first]
        if delay != 0:
            for n in range(SIZE):
                run.here[first + n] += delay * run.slope[n]


def _after_event(run: Run) -> None:
    """Finds the next event, and the rates that hold until then."""
    run.next_event_time = inf
    for event in range(EVENTS):
        if run.event_times[event] < run.next_event_time:
            run.next_event, run.next_event_time = event, run.event_times[event]
    until = min(run.next_event_time, run.now + run.span)
    run.moment = (run.now + max(run.now, until)) / 2
    rates(run, run.here, run.directions, run.slope)
    raise_floors(run)
    for n in range(SIZE):
        if not isfinite(run.here[n]):
            run.status = UNDEFINED
