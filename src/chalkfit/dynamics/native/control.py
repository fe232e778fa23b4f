"""The length of each step, and the choice of method. A trajectory starts explicit, and changes if it proves stiff."""

from math import isfinite, isnan

from chalkfit.arrays import Floats
from chalkfit.dynamics.native.equations import CLOCK, SIZE, rates
from chalkfit.dynamics.native.methods import (
    copy,
    explicit_step,
    final_slope,
    squared_speed,
    stiff_step,
    vector_length,
)
from chalkfit.dynamics.native.work import BLOWS_UP, CHATTERS, TOO_COSTLY, UNDEFINED, Work

# A state's error is relative to its value, down to so many tolerances of the most that it has been. So units do not
# matter, and a finer tolerance also follows a state further down.
_FLOOR = 100
# A state that is only starting from zero has a floor that is this share of the largest floor.
_FLOOR_AMONG_STATES = 1e-24
# Leaving zero, a state may have no right digit after a step of any length. So in steps of this share of the whole
# time it is not judged.
_UNJUDGED_STEP = 1e-9
# No unit makes a state this small matter. Following one that creeps up from there would take thousands of steps.
_LEAST_STATE = 1e-60
_TINY = 1e-300
# Derivatives only guide a search and give its error bars, so their errors may be so many times larger.
_LOOSER_FOR_DERIVATIVES = 10

# The usual rule for the next step: with the error going as its fifth power, a little short, and within these factors.
_POWER_OF_SQUARED_ERROR, _SAFETY = -1 / 10, 0.9
_MOST_SHRINKING, _MOST_GROWTH = 0.1, 8.0
# As a share of the time, a step of a few roundings.
_SHORTEST_STEP = 1e-15
# A step across a threshold is at most this share of the tolerance times the whole time, or so many of the shortest.
_ACROSS_A_THRESHOLD, _ROUNDINGS_ACROSS = 0.01, 10
# So many crossings in a row, each within so many such steps of the last, are no oscillation.
_MOST_QUICK_CROSSINGS, _QUICK_CROSSING = 20, 100
# Products of such a state would overflow.
_HUGE = 1e100

# An explicit step is stable up to 3.3 over the fastest rate constant, and accurate only well below 1. So many steps in
# a row beyond this are held back by a part that has settled. The stiff method pays if so many more would follow.
_STIFF_BEYOND, _STIFF_STEPS, _STEPS_TO_SAVE = 1.2, 6, 40
# That test can fail beside a pole. So the method also changes after so many steps too short to finish with.
_CRAWLING_STEPS = 300


def advance(work: Work, goal: float) -> None:
    """Tries one step towards the goal. If that fails, the next is shorter, or the status says why there is none."""
    reaches_goal = work.step >= goal - work.now
    step = goal - work.now if reaches_goal else work.step
    work.has_crossed = 0
    if work.is_stiff:
        stiff_step(work, step)
    else:
        explicit_step(work, step)
    work.steps_taken += 1
    work.steps_left -= 1

    error = _squared_error(work, step)
    crosses = error <= 1 and work.has_crossed != 0
    if crosses and step > _longest_crossing(work):
        work.step = step / 2
    elif error <= 1 and _has_kept_its_signs(work):
        if crosses:
            _count_crossing(work)
        proposed = step * min(_MOST_GROWTH, _SAFETY * error**_POWER_OF_SQUARED_ERROR)
        work.step = max(work.step, proposed) if reaches_goal else proposed
        _accept(work, step, goal if reaches_goal else work.now + step)
    else:
        _reject(work, step, error)
    if work.steps_left <= 0:
        work.status = TOO_COSTLY


def _squared_error(work: Work, step: float) -> float:
    """In units of what is allowed. It fills in `work.allowed`."""
    largest = 0.0
    for n in range(SIZE):
        largest = max(largest, work.floors[n])
    least = _FLOOR_AMONG_STATES * largest + _LEAST_STATE
    for n in range(SIZE):
        size = max(abs(work.here[n]), abs(work.trial[n])) + work.floors[n] + least
        is_unjudged = work.floors[n] == 0 and step <= _UNJUDGED_STEP * work.span
        work.allowed[n] = _HUGE if is_unjudged else work.tolerance * size

    total = 0.0
    for n in range(SIZE):
        total += (work.error[n] / work.allowed[n]) ** 2
    for direction in range(work.directions):
        # A derivative counts by what it would add to its state if the input doubled.
        weight = abs(work.inputs[work.varied[direction]])
        first = (1 + direction) * SIZE
        for n in range(SIZE):
            allowed = work.allowed[n] + work.tolerance * weight * abs(work.trial[first + n])
            total += (weight * work.error[first + n] / (_LOOSER_FOR_DERIVATIVES * allowed)) ** 2
    return total


def _longest_crossing(work: Work) -> float:
    """Of a threshold. The estimate of the error is blind to most of a jump in a rate, and to all of a narrow window."""
    return max(_ACROSS_A_THRESHOLD * work.tolerance * work.span, _ROUNDINGS_ACROSS * _SHORTEST_STEP * abs(work.now))


def _count_crossing(work: Work) -> None:
    """A state that is pushed back from both sides of a threshold would cross it for ever."""
    is_quick = work.now - work.last_crossing < _QUICK_CROSSING * _longest_crossing(work)
    work.quick_crossings = work.quick_crossings + 1 if is_quick else 0
    work.last_crossing = work.now
    if work.quick_crossings > _MOST_QUICK_CROSSINGS:
        work.status = CHATTERS


def _has_kept_its_signs(work: Work) -> bool:
    """A state cannot fall below zero if it would not fall at zero. Within its error, it is put back there.

    A long step could otherwise leap past the end of a substrate, and go on using it up.
    """
    has_crossed = False
    for n in range(SIZE):
        has_crossed = has_crossed or (work.trial[n] < 0 and work.here[n] >= 0)
    if not has_crossed:
        return True
    at_zero, its_rates = work.scratch, work.error
    for n in range(SIZE):
        at_zero[n] = max(work.trial[n], 0.0) if work.here[n] >= 0 else work.trial[n]
    rates(work, at_zero, 0, its_rates)
    for n in range(SIZE):
        if at_zero[n] != work.trial[n] and its_rates[n] >= 0:
            if -work.trial[n] > work.allowed[n]:
                return False
            work.trial[n] = 0.0
            if work.here[n] > 0 and its_rates[n] == 0:
                _empty(work, work.trial, n)
    if not work.is_stiff:
        rates(work, work.trial, work.directions, final_slope(work))
    return True


def _empty(work: Work, vector: Floats, n: int) -> None:
    """A state that has run out stays so if an input changes a little."""
    for direction in range(1 + work.directions):
        vector[direction * SIZE + n] = 0.0


def _accept(work: Work, step: float, end: float) -> None:
    if work.is_stiff:
        rates(work, work.trial, work.directions, work.slope)
    else:
        copy(final_slope(work), vector_length(work), work.slope)
        _watch_stiffness(work, step)
    work.here, work.trial = work.trial, work.here
    work.now, work.last_step = end, step
    raise_floors(work)


def _watch_stiffness(work: Work, step: float) -> None:
    is_held_back = step * _STEPS_TO_SAVE < work.span and step**2 * squared_speed(work) > _STIFF_BEYOND**2
    work.stiff_steps = work.stiff_steps + 1 if is_held_back else 0
    if step * work.most_steps < work.span:
        work.crawling_steps += 1


def choose_method(work: Work) -> None:
    if work.stiff_steps >= _STIFF_STEPS or work.crawling_steps >= _CRAWLING_STEPS:
        work.is_stiff = 1


def raise_floors(work: Work) -> None:
    for n in range(SIZE):
        if n != CLOCK:
            work.floors[n] = max(work.floors[n], _FLOOR * work.tolerance * abs(work.here[n]))
        if abs(work.here[n]) > _HUGE:
            work.status = BLOWS_UP


def _reject(work: Work, step: float, error: float) -> None:
    has_estimate = error > 1 and isfinite(error)
    shrinking = _SAFETY * error**_POWER_OF_SQUARED_ERROR if has_estimate else 0.0
    work.step = step * max(_MOST_SHRINKING, shrinking)
    is_stuck = work.step < _SHORTEST_STEP * abs(work.now) + _TINY
    if (is_stuck or isnan(error)) and _has_run_out(work):
        work.step = step
    elif is_stuck:
        work.status = UNDEFINED if isnan(error) else BLOWS_UP
    for n in range(SIZE):
        if not isfinite(work.slope[n]):
            work.status = UNDEFINED


def _has_run_out(work: Work) -> bool:
    """A state that falls as its square root reaches zero, and has no rate beyond. Within its error, it is put there."""
    found = False
    for n in range(SIZE):
        lost_in_rounding = _ROUNDINGS_ACROSS * _SHORTEST_STEP * abs(work.now * work.slope[n])
        if work.here[n] > 0 and work.here[n] < work.tolerance * work.floors[n] + lost_in_rounding and work.slope[n] < 0:
            found = True
            _empty(work, work.here, n)
    if found:
        rates(work, work.here, work.directions, work.slope)
    return found


def state_at_fault(work: Work) -> int:
    """The first whose value or rate is no number. Failing that, the one that changes fastest for its size."""
    for n in range(SIZE):
        if n != CLOCK and not abs(work.here[n]) <= _HUGE:
            return n
    found, fastest = 0, 0.0
    for n in range(SIZE):
        speed = abs(work.slope[n]) / (abs(work.here[n]) + work.floors[n] + _TINY)
        if not isfinite(work.slope[n]):
            return n
        if n != CLOCK and speed > fastest:
            found, fastest = n, speed
    return found
