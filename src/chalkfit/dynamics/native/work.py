"""All the memory of one call to the integrator.

A *vector* holds the states, and after them, for each direction, their derivatives by one input.
"""

from chalkfit.arrays import Floats, Ints

# Why a trajectory has ended early.
GOING, UNDEFINED, BLOWS_UP, TOO_COSTLY, EARLY_DOSE, CHATTERS = range(6)


class Work:
    # The task.
    points: int
    rows: int
    arguments: Floats  # points × rows × (the time, then the inputs)
    order: Ints  # of the rows, such that those of one trajectory follow each other in time
    cells: Floats  # the schedules of doses
    directions: int
    varied: Ints  # for each direction, its input
    seeds: Floats  # directions × inputs: 1 for that input, and otherwise 0
    outputs: int
    picked: Ints  # for each output, its place in a vector
    tolerance: float
    most_steps: int

    # The outcome, and the first failure.
    found: Floats  # outputs × points × rows
    steps_taken: int
    failure: int
    failed_row: int
    failed_state: int
    failed_time: float

    # The trajectory in hand.
    inputs: Floats
    status: int
    now: float
    span: float
    moment: float
    here: Floats  # the vector at the time `now`
    slope: Floats  # its rate of change
    floors: Floats  # for each state, the size below which its error is no longer relative to its value
    counts: Floats  # for each kind of event, how many have passed
    event_times: Floats  # and when the next is due
    next_event: int
    next_event_time: float

    # For a linear system.
    can_leap: int
    maps: Floats
    rungs: int  # that are ready
    first_rung: float  # its time

    # The step in hand.
    step: float  # the length to try next
    last_step: float
    steps_left: int
    is_stiff: int
    stiff_steps: int  # in a row
    crawling_steps: int
    has_crossed: int  # whether any of its stages lies beyond a threshold
    last_crossing: float  # the time at which a state last passed a threshold
    quick_crossings: int  # in a row
    trial: Floats  # the vector at the end of the step; once that is accepted, the one at its start
    error: Floats
    allowed: Floats  # for each state, the error that it may have
    stages: Floats  # several vectors
    scratch: Floats  # a vector
    matrix: Floats  # states × states
