"""One step of each method. It leaves its end in `work.trial`, and an estimate of its error in `work.error`.

Both have order 5, and treat the derivatives by the inputs as further states.
"""

from chalkfit.arrays import Floats
from chalkfit.dynamics.native.equations import SIZE, add_bends, jacobian, outcomes, rates
from chalkfit.dynamics.native.work import Work

STAGES = 8

Weights = tuple[float, ...]

# Dormand and Prince (1980). Row n has the weights of the stages before stage n + 1, and the last row gives the end.
# fmt: off
_EXPLICIT = (
    1 / 5, 0, 0, 0, 0, 0,
    3 / 40, 9 / 40, 0, 0, 0, 0,
    44 / 45, -56 / 15, 32 / 9, 0, 0, 0,
    19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729, 0, 0,
    9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656, 0,
    35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84,
)
_EXPLICIT_STAGES = 7
_EXPLICIT_ERROR = (71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40)
# For values within a step, by Shampine (1986).
_BETWEEN = (
    -12715105075 / 11282082432, 0, 87487479700 / 32700410799, -10690763975 / 1880347072,
    701980252875 / 199316789632, -1453857185 / 822651844, 69997945 / 29380423,
)

# The Rosenbrock method Rodas5P, by Steinebach (2023). Row n has the weights of the stages before stage n + 1: first for
# the place at which it takes the rates, and then for what it adds to them.
_GAMMA = 0.21193756319429014
_PLACES = (
    3.0, 0, 0, 0, 0, 0, 0,
    2.849394379747939, 0.45842242204463923, 0, 0, 0, 0, 0,
    -6.954028509809101, 2.489845061869568, -10.358996098473584, 0, 0, 0, 0,
    2.8029986275628964, 0.5072464736228206, -0.3988312541770524, -0.04721187230404641, 0, 0, 0,
    -7.502846399306121, 2.561846144803919, -11.627539656261098, -0.18268767659942256, 0.030198172008377946, 0, 0,
    -7.502846399306121, 2.561846144803919, -11.627539656261098, -0.18268767659942256, 0.030198172008377946, 1, 0,
    -7.502846399306121, 2.561846144803919, -11.627539656261098, -0.18268767659942256, 0.030198172008377946, 1, 1,
)
_ADDED = (
    -14.155112264123755, 0, 0, 0, 0, 0, 0,
    -17.97296035885952, -2.859693295451294, 0, 0, 0, 0, 0,
    147.12150275711716, -1.41221402718213, 71.68940251302358, 0, 0, 0, 0,
    165.43517024871676, -0.4592823456491126, 42.90938336958603, -5.961986721573306, 0, 0, 0,
    24.854864614690072, -3.0009227002832186, 47.4931110020768, 5.5814197821558125, -0.6610691825249471, 0, 0,
    30.91273214028599, -3.1208243349937974, 77.79954646070892, 34.28646028294783, -19.097331116725623,
        -28.087943162872662, 0,
    37.80277123390563, -3.2571969029072276, 112.26918849496327, 66.9347231244047, -40.06618937091002,
        -54.66780262877968, -9.48861652309627,
)
# fmt: on


def vector_length(work: Work) -> int:
    return SIZE * (1 + work.directions)


def copy(source: Floats, length: int, target: Floats) -> None:
    for n in range(length):
        target[n] = source[n]


def _add_stages(work: Work, base: Floats, weights: Weights, count: int, factor: float, out: Floats) -> None:
    """`out` becomes the base plus a multiple of the weighted sum of the first stages."""
    length = vector_length(work)
    for n in range(length):
        total = 0.0
        for stage in range(count):
            total += weights[stage] * work.stages[stage * length + n]
        out[n] = base[n] + factor * total


def _rates_in_step(work: Work, place: Floats, out: Floats) -> None:
    rates(work, place, work.directions, out)
    _watch_thresholds(work, place)


def _watch_thresholds(work: Work, place: Floats) -> None:
    if outcomes(work, place) != outcomes(work, work.here):
        work.has_crossed = 1


def explicit_step(work: Work, step: float) -> None:
    """Its last stage is the slope at its end. The one before has the same time, and its place stays in `scratch`."""
    length = vector_length(work)
    copy(work.slope, length, work.stages)
    for stage in range(1, _EXPLICIT_STAGES):
        place = work.trial if stage == _EXPLICIT_STAGES - 1 else work.scratch
        _add_stages(work, work.here, _EXPLICIT[(stage - 1) * (_EXPLICIT_STAGES - 1) :], stage, step, place)
        _rates_in_step(work, place, work.stages[stage * length :])
    for n in range(length):
        work.error[n] = 0.0
    _add_stages(work, work.error, _EXPLICIT_ERROR, _EXPLICIT_STAGES, step, work.error)


def final_slope(work: Work) -> Floats:
    """After an explicit step."""
    return work.stages[(_EXPLICIT_STAGES - 1) * vector_length(work) :]


def squared_speed(work: Work) -> float:
    """After an explicit step: about the square of the system's fastest rate constant, from its last two stages."""
    last, earlier = final_slope(work), work.stages[(_EXPLICIT_STAGES - 2) * vector_length(work) :]
    change, distance = 0.0, 0.0
    for n in range(SIZE):
        change += ((last[n] - earlier[n]) / work.allowed[n]) ** 2
        distance += ((work.trial[n] - work.scratch[n]) / work.allowed[n]) ** 2
    return change / distance


def within_step(work: Work, time: float, n: int) -> float:
    """One entry of the vector, at a time within the explicit step that has just been accepted."""
    length, step = vector_length(work), work.last_step
    to_go = (work.now - time) / step
    gone = 1 - to_go
    change = work.here[n] - work.trial[n]
    bend = step * work.stages[n] - change
    twist = change - step * final_slope(work)[n] - bend
    rest = 0.0
    for stage in range(_EXPLICIT_STAGES):
        rest += step * _BETWEEN[stage] * work.stages[stage * length + n]
    return work.trial[n] + gone * (change + to_go * (bend + gone * (twist + to_go * rest)))


def stiff_step(work: Work, step: float) -> None:
    length = vector_length(work)
    _factorise(work, 1 / (_GAMMA * step))
    copy(work.slope, length, work.stages)
    _solve_stage(work, work.stages)
    for stage in range(1, STAGES):
        own, row = work.stages[stage * length :], (stage - 1) * (STAGES - 1)
        _add_stages(work, work.here, _PLACES[row:], stage, 1.0, work.trial)
        _rates_in_step(work, work.trial, own)
        _add_stages(work, own, _ADDED[row:], stage, 1 / step, own)
        _solve_stage(work, own)
    copy(work.stages[(STAGES - 1) * length :], length, work.error)
    for n in range(length):
        work.trial[n] += work.error[n]
    _watch_thresholds(work, work.trial)


def _factorise(work: Work, diagonal: float) -> None:
    """The triangular factors of diagonal × identity − Jacobian, with the reciprocals of the pivots.

    Rows are never exchanged, so the states' units do not matter. A poor pivot shows as an error, and a shorter step has
    a heavier diagonal.
    """
    matrix = work.matrix
    for n in range(SIZE * SIZE):
        matrix[n] = 0.0
    jacobian(work, work.here, matrix)
    for n in range(SIZE * SIZE):
        matrix[n] = -matrix[n]
    for n in range(SIZE):
        pivot = matrix[n * SIZE :]
        pivot[n] = 1 / (pivot[n] + diagonal)
        for i in range(n + 1, SIZE):
            row = matrix[i * SIZE :]
            if row[n] != 0:
                row[n] *= pivot[n]
                for j in range(n + 1, SIZE):
                    row[j] -= row[n] * pivot[j]


def _solve_stage(work: Work, stage: Floats) -> None:
    """Every direction has the states' matrix, and depends on no other direction."""
    _solve(work.matrix, stage)
    if work.directions > 0:
        add_bends(work, work.here, work.directions, stage)
    for direction in range(1, 1 + work.directions):
        _solve(work.matrix, stage[direction * SIZE :])


def _solve(factors: Floats, values: Floats) -> None:
    for i in range(SIZE):
        value = values[i]
        for j in range(i):
            value -= factors[i * SIZE + j] * values[j]
        values[i] = value
    for from_end in range(SIZE):
        i = SIZE - 1 - from_end
        value = values[i]
        for j in range(i + 1, SIZE):
            value -= factors[i * SIZE + j] * values[j]
        values[i] = value * factors[i * SIZE + i]
