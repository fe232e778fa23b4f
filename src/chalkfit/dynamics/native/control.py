"""The length of each step, and the choice of method. A trajectory starts explicit, and changes if it proves stiff."""

from math import isfinite, isnan

from chalkfit.dynamics.native.equations import CLOCK, SIZE, rates
from chalkfit.dynamics.native.methods import (
    copy,
    explicit_step,
    final_slope,
    squared_speed,
    stiff_step,
    vector_length,
)
from chalkfit.dynamics.native.run import BLOWS_UP, TOO_COSTLY, UNDEFINED, Run

# A state's error is relative to its value, down to this share of the most that it has been. So units do not matter.
_FLOOR = 1e-4
# A state that is only starting from zero has a floor that is this share of the largest floor.
_FLOOR_AMONG_STATES = 1e-24
# Leaving zero, a state may have no right digit after a step of any length. So in steps of this share of the whole
# time it is not judged.
_UNJUDGED_STEP = 1e-9
_TINY = 1e-300
# Derivatives only guide a search and give its error bars, so their errors may be so many times larger.
_LOOSER_FOR_DERIVATIVES = 10

# The usual rule for the next step: with the error going as its fifth power, a little short, and within these factors.
_POWER_OF_SQUARED_ERROR, _SAFETY = -1 / 10, 0.9
_MOST_SHRINKING, _MOST_GROWTH = 0.1, 8.0
# As a share of the time, a step of a few roundings.
_SHORTEST_STEP = 1e-15
# Products of such a state would overflow.
_HUGE = 1e100

# An explicit step is stable up to 3.3 over the fastest rate constant, and accurate only well below 1. So many steps in
# a row beyond this are held back by a part that has settled. The stiff method pays if so many more would follow.
_STIFF_BEYOND, _STIFF_STEPS, _STEPS_TO_SAVE = 1.2, 6, 40


def advance(run: Run, goal: float) -> None:
    """Tries one step towards the goal. If that fails, the next is shorter, or the status says why there is none."""
    reaches_goal = run.step >= goal - run.now
    step = goal - run.now if reaches_goal else run.step
    if run.is_stiff:
        stiff_step(run, step)
    else:
        explicit_step(run, step)
    run.steps_taken += 1
    run.steps_left -= 1

    error = _squared_error(run, step)
    if error <= 1 and _has_kept_its_signs(run):
        proposed = step * min(_MOST_GROWTH, _SAFETY * error**_POWER_OF_SQUARED_ERROR)
        run.step = max(run.step, proposed) if reaches_goal else proposed
        _accept(run, step, goal if reaches_goal else run.now + step)
    else:
        _reject(run, step, error)
    if run.steps_left <= 0:
        run.status = TOO_COSTLY


def _squared_error(run: Run, step: float) -> float:
    """In units of what is allowed. It fills in `run.allowed`."""
    largest = 0.0
    for n in range(SIZE):
        largest = max(largest, run.floors[n])
    least = _FLOOR_AMONG_STATES * largest + _TINY
    for n in range(SIZE):
        size = max(abs(run.here[n]), abs(run.trial[n])) + run.floors[n] + least
        is_unjudged = run.floors[n] == 0 and step <= _UNJUDGED_STEP * run.span
        run.allowed[n] = _HUGE if is_unjudged else run.tolerance * size

    total = 0.0
    for n in range(SIZE):
        total += (run.error[n] / run.allowed[n]) ** 2
    for direction in range(run.directions):
        # A derivative counts by what it would add to its state if the input doubled.
        weight = abs(run.inputs[run.varied[direction]])
        first = (1 + direction) * SIZE
        for n in range(SIZE):
            allowed = run.allowed[n] + run.tolerance * weight * abs(run.trial[first + n])
            total += (weight * run.error[first + n] / (_LOOSER_FOR_DERIVATIVES * allowed)) ** 2
    return total


def _has_kept_its_signs(run: Run) -> bool:
    """A state cannot fall below zero if it would not fall at zero. Within its error, it is put back there.

    A long step could otherwise leap past the end of a substrate, and go on using it up.
    """
    has_crossed = False
    for n in range(SIZE):
        has_crossed = has_crossed or (run.trial[n] < 0 and run.here[n] >= 0)
    if not has_crossed:
        return True
    at_zero, its_rates = run.scratch, run.error
    for n in range(SIZE):
        at_zero[n] = max(run.trial[n], 0.0) if run.here[n] >= 0 else run.trial[n]
    rates(run, at_zero, 0, its_rates)
    for n in range(SIZE):
        if at_zero[n] != run.trial[n] and its_rates[n] >= 0:
            if -run.trial[n] > run.allowed[n]:
                return False
            run.trial[n] = 0.0
    if not run.is_stiff:
        rates(run, run.trial, run.directions, final_slope(run))
    return True


def _accept(run: Run, step: float, end: float) -> None:
    if run.is_stiff:
        rates(run, run.trial, run.directions, run.slope)
    else:
        copy(final_slope(run), vector_length(run), run.slope)
        _watch_stiffness(run, step)
    run.here, run.trial = run.trial, run.here
    run.now, run.last_step = end, step
    raise_floors(run)


def _watch_stiffness(run: Run, step: float) -> None:
    is_held_back = step * _STEPS_TO_SAVE < run.span and step**2 * squared_speed(run) > _STIFF_BEYOND**2
    run.stiff_steps = run.stiff_steps + 1 if is_held_back else 0


def choose_method(run: Run) -> None:
    if run.stiff_steps >= _STIFF_STEPS:
        run.is_stiff = 1


def raise_floors(run: Run) -> None:
    for n in range(SIZE):
        if n != CLOCK:
            run.floors[n] = max(run.floors[n], _FLOOR * abs(run.here[n]))
        if abs(run.here[n]) > _HUGE:
            run.status = BLOWS_UP


def _reject(run: Run, step: float, error: float) -> None:
    has_estimate = error > 1 and isfinite(error)
    shrinking = _SAFETY * error**_POWER_OF_SQUARED_ERROR if has_estimate else 0.0
    run.step = step * max(_MOST_SHRINKING, shrinking)
    if isnan(error):
        _end_what_runs_out(run)
    if run.step < _SHORTEST_STEP * abs(run.now) + _TINY:
        run.status = UNDEFINED if isnan(error) else BLOWS_UP
    for n in range(SIZE):
        if not isfinite(run.slope[n]):
            run.status = UNDEFINED


def _end_what_runs_out(run: Run) -> None:
    """A state that falls as its square root reaches zero, and has no rate beyond. Within its error, it is there."""
    for n in range(SIZE):
        if run.here[n] > 0 and run.here[n] < run.tolerance * run.floors[n] and run.slope[n] < 0:
            for direction in range(1 + run.directions):
                run.here[direction * SIZE + n] = 0.0
            rates(run, run.here, run.directions, run.slope)


def state_at_fault(run: Run) -> int:
    """The first whose value or rate is no number. Failing that, the one that changes fastest for its size."""
    for n in range(SIZE):
        if not isfinite(run.here[n]) or abs(run.here[n]) > _HUGE:
            return n
    found, fastest = 0, 0.0
    for n in range(SIZE):
        speed = abs(run.slope[n]) / (abs(run.here[n]) + run.floors[n] + _TINY)
        if not isfinite(run.slope[n]):
            return n
        if n != CLOCK and speed > fastest:
            found, fastest = n, speed
    return found
