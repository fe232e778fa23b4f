"""What a figure must know of states: which rows share a trajectory, when it starts, and when it may jump."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from chalkfit import capacity
from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.distributions.distribution import expressions_in
from chalkfit.expressions import Expr, Output, Program, Routine, walk, with_routines
from chalkfit.figures.places import NO_EVENTS
from chalkfit.figures.scales import Scale, suits_log
from chalkfit.language import Model
from chalkfit.language.leaves import column_leaf, is_of_other_rows
from chalkfit.prediction.curves import Curve

if TYPE_CHECKING:
    from chalkfit.dynamics.solver import Solver

# Time runs evenly by default, unless half of the rows would then crowd into this share of the axis.
_CROWDED = 0.05


class Course(NamedTuple):
    """How some expressions follow states through time."""

    time: str
    start: float | None  # None if they take the states at another time than the row's own, as C(t - lag) does
    conditions: tuple[str, ...]  # the columns whose values part trajectories

    def from_start(self, times: Floats) -> Floats:
        """What the axis must hold."""
        return times if self.start is None else np.append(times, self.start)

    def scale(self, times: Floats, is_log: bool | None) -> Scale:
        whole = self.from_start(times)
        if is_log is None:
            is_log = suits_log(whole) and np.median(np.unique(times)) - whole.min() < _CROWDED * np.ptp(whole)
        return Scale.of(whole, bool(is_log))


def course_of(model: Model, exprs: Sequence[Expr]) -> Course | None:
    """None unless they hold a state at a time that moves with the row's own."""
    starts: dict[Routine, float] = {own.solver: own.solver.system.start for own in model.mechanisms}
    if not starts:
        return None
    time = model.mechanisms[0].time
    states = [state for state in _outputs(exprs) if state.routine in starts]
    moving = [state for state in states if time in model.columns_in(state.args[0])]
    if not moving:
        return None
    start = next((starts[state.routine] for state in moving if state.args[0] is column_leaf(time)), None)
    return Course(time, start, tuple(name for name in model.columns_in(*states) if name != time))


def _outputs(exprs: Sequence[Expr]) -> list[Output]:
    return [part for part in walk(*exprs, stop=is_of_other_rows) if isinstance(part, Output)]


def events_along(
    bound: BoundModel, bound_at: Callable[[Floats], list[Expr]], scale: Scale, parameters: Floats
) -> Floats:
    """The start, the doses and the switches of one trajectory, for each set of parameter values in turn.

    `bound_at` gives what is drawn, bound to that trajectory at these times.
    """
    from chalkfit.dynamics.solver import Solver

    ends = np.array([scale.low, scale.high])
    value = bound.valuation(parameters, len(ends))
    runs = dict.fromkeys((state.routine, state.args) for state in _outputs(bound_at(ends)))
    arguments = [(solver, np.array(list(map(value, args)))) for solver, args in runs if isinstance(solver, Solver)]
    found = [NO_EVENTS]
    for point in range(len(parameters)):
        for solver, values in arguments:
            (first, last), inputs = values[0, point], values[1:, point, 0]
            if first < last:
                times = np.concatenate(list(_event_times(solver, inputs, last)))
                # States may run on a clock of their own, as in C(t - lag).
                found.append(np.interp(times[(first <= times) & (times <= last)], [first, last], ends))
    return np.concatenate(found)


def _event_times(solver: "Solver", inputs: Floats, until: float) -> Iterator[Floats]:
    from chalkfit.dynamics.inputs import input_symbol
    from chalkfit.dynamics.system import cell_symbol

    system = solver.system
    known: dict[Expr, Any] = {input_symbol(n): value for n, value in enumerate(inputs)}
    yield np.array([system.start])
    for dose in system.doses:
        if dose.schedule:
            rows = solver.schedules[int(known[dose.schedule]) :]
            cells = {cell_symbol(n): column for n, column in enumerate(rows[: np.argmin(rows[:, 0])].T)}
            yield np.ravel(Program([dose.times.first]).run((known | cells).__getitem__)[0])
    for times in (*(dose.times for dose in system.doses if not dose.schedule), *system.switches):
        first, *series = map(float, Program(times.expressions).run(known.__getitem__))
        if not series:
            yield np.array([first])
        elif series[0] > 0 and (count := (min([until, *series[1:]]) - first) / series[0]) >= 0:
            # Rounding may put the last just past the end, and one too many does no harm.
            yield first + series[0] * np.arange(round(min(count, capacity.DOSES)) + 1)


def solved_once(curve: Curve) -> Curve:
    """The same curve, which solves for its states once, however many of its parts are asked for."""
    if not (solving := curve.bound.layout.solving):
        return curve
    exprs = [*expressions_in(curve.distribution), *curve.parts.values()]
    remembering: dict[Routine, Routine] = {solver: _Remembering(solver) for solver in solving.solvers.values()}
    changed = dict(zip(exprs, with_routines(exprs, remembering), strict=True))
    parts = {name: changed[part] for name, part in curve.parts.items()}
    return replace(curve, distribution=curve.distribution.map(changed.__getitem__), parts=parts)


@dataclass(frozen=True, eq=False)
class _Remembering(Routine):
    routine: Routine
    _results: dict[tuple[Any, ...], list[Any]] = field(default_factory=dict)

    @property
    def is_smooth(self) -> bool:
        return self.routine.is_smooth

    def run(self, keys: Sequence[Any], args: Sequence[Any]) -> list[Any]:
        question = (*keys, *((np.shape(arg), np.asarray(arg).tobytes()) for arg in args))
        if question not in self._results:
            self._results[question] = self.routine.run(keys, args)
        return [values.copy() for values in self._results[question]]

    def partial(self, output: Output, position: int) -> Expr:
        return self.routine.partial(output, position)

    def simplify(self, key: Any, args: Sequence[Expr]) -> Expr | None:
        return self.routine.simplify(key, args)
