"""A small linear system needs no steps: over any time, its solution is a matrix times its states.

A *map* is such a matrix, as a vector for each column. The last column is what it adds whatever the states are. The
system's own map gives its rates. The others form a ladder: the first rung is a short time, by Taylor's series, and each
further rung is the one before it twice. Any time is a few rungs and a short rest.
"""

from math import isfinite, sqrt

from chalkfit.arrays import Floats
from chalkfit.dynamics.native.equations import COLUMNS, SIZE, column_of_rates
from chalkfit.dynamics.native.methods import copy, vector_length
from chalkfit.dynamics.native.work import Work

MOST_RUNGS = 48

# The first rung, over the fastest rate constant. Each halving adds a rung, and saves a part of a term in every row.
_FIRST_RUNG = 1 / 16
# Rungs multiply the error of a series, so it ends at a term of this share of the tolerance. Derivatives need
# less, and their terms begin later.
_LAST_TERM, _LAST_TERM_OF_A_DERIVATIVE, _MOST_TERMS = 0.1, 30.0, 30
# They also multiply its rounding.
_ROUNDING = 2e-16


def leap(work: Work, goal: float) -> bool:
    """Takes `work.here` to the goal. Says whether it could; if not, nothing has changed."""
    if work.rungs == 0 and not _begin_ladder(work):
        return False
    left, rung = goal - work.now, 0
    length = work.first_rung
    while 2 * length <= left:
        length, rung = 2 * length, rung + 1
        if rung >= MOST_RUNGS:
            return False
        if rung == work.rungs:
            _add_rung(work)

    vector, spare = work.trial, work.scratch
    copy(work.here, vector_length(work), vector)
    while rung >= 0:
        if length <= left:
            _apply(work, _map(work, 1 + rung), vector, 1.0, spare)
            vector, spare = spare, vector
            left -= length
        length, rung = length / 2, rung - 1
    if not _by_series(work, left, 1.0, vector):
        return False
    copy(vector, vector_length(work), work.here)
    work.steps_taken += 1
    return True


def _map(work: Work, number: int) -> Floats:
    """First that of the rates, and then the rungs."""
    return work.maps[number * COLUMNS * vector_length(work) :]


def _apply(work: Work, columns: Floats, vector: Floats, constant: float, out: Floats) -> None:
    """The constant is 1 for the states themselves, and 0 for a change in them."""
    length = vector_length(work)
    for first in range(0, length, SIZE):
        for n in range(SIZE):
            total = constant * columns[SIZE * length + first + n] if COLUMNS > SIZE else 0.0
            for column in range(SIZE):
                total += vector[column] * columns[column * length + first + n]
                if first > 0:
                    total += vector[first + column] * columns[column * length + n]
            out[first + n] = total


def _by_series(work: Work, time: float, constant: float, vector: Floats) -> bool:
    """Moves the vector on by a short time. Says whether the series has settled."""
    length = vector_length(work)
    term, earlier = work.stages, work.stages[length:]
    _apply(work, work.maps, vector, constant, term)
    for order in range(1, _MOST_TERMS):
        factor, has_settled = time / order, order >= SIZE
        for n in range(length):
            term[n] *= factor
            vector[n] += term[n]
            share = _LAST_TERM if n < SIZE else _LAST_TERM_OF_A_DERIVATIVE
            has_settled = has_settled and abs(term[n]) <= share * work.tolerance * abs(vector[n])
        if has_settled:
            return isfinite(vector[0])
        term, earlier = earlier, term
        _apply(work, work.maps, earlier, 0.0, term)
    return False


def _begin_ladder(work: Work) -> bool:
    length = vector_length(work)
    for column in range(COLUMNS):
        column_of_rates(work, column, work.here, work.directions, work.maps[column * length :])
    fastest = 1 / work.span
    for row in range(SIZE):
        speed = 0.0
        for column in range(SIZE):
            # The units of the two states cancel in this product.
            speed += sqrt(abs(work.maps[column * length + row] * work.maps[row * length + column]))
        fastest = max(fastest, speed)
    work.first_rung = _FIRST_RUNG / fastest
    if _ROUNDING * work.span > work.tolerance * work.first_rung:
        return False

    for column in range(COLUMNS):
        vector = _map(work, 1)[column * length :]
        for n in range(length):
            vector[n] = n == column and column < SIZE
        if not _by_series(work, work.first_rung, column == SIZE, vector):
            return False
    work.rungs = 1
    work.steps_taken += COLUMNS
    return True


def _add_rung(work: Work) -> None:
    length, last = vector_length(work), _map(work, work.rungs)
    for column in range(COLUMNS):
        _apply(work, last, last[column * length :], column == SIZE, _map(work, 1 + work.rungs)[column * length :])
    work.rungs += 1
