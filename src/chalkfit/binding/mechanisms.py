"""A model's mechanisms on its table: their solvers, how many trajectories they have, and what a user should know."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from chalkfit import capacity
from chalkfit.arrays import Ints
from chalkfit.binding.columns import Columns
from chalkfit.binding.doses.schedules import Schedules, read_schedules
from chalkfit.binding.layout import Key
from chalkfit.dynamics.solver import Precision
from chalkfit.errors import DataError, OptionError, counted, listing
from chalkfit.expressions import Output, Routine, leaves
from chalkfit.language.leaves import DoseTable
from chalkfit.language.model import Mechanism
from chalkfit.language.resolver import with_facts

# A wait of so many times the length of the data suggests that their times are years, or read from a clock.
_LONG_BEFORE = 10


@dataclass(frozen=True)
class Solving:
    schedules: Mapping[Routine, Schedules]  # by the model's own solver
    precision: Precision

    @cached_property
    def solvers(self) -> dict[Routine, Routine]:
        """What takes the place of each of the model's own."""
        return {
            solver: replace(solver, schedules=own.cells, precision=self.precision)  # type: ignore[type-var]
            for solver, own in self.schedules.items()
        }

    def firsts(self, table: DoseTable, keys: list[Key]) -> Ints:
        """Where the doses of each of these levels begin."""
        (known,) = (own.firsts[table] for own in self.schedules.values() if table in own.firsts)
        if unknown := next((key for key in keys if key not in known), None):
            raise OptionError(
                f"The doses of {table.state} come from the table, which has none for a new {' and '.join(table.within)}"
                f"{'' if unknown[0].startswith('new ') else f' such as {unknown[0]!r}'}. Choose one that it has. "
                "To try other doses, write them in a table of their own, and give that to chalkfit predict --rows."
            )
        return np.array([known[key] for key in keys], np.intp)


def prepare_solving(columns: Columns, rows: Ints) -> Solving:
    for mechanism in columns.model.mechanisms:
        _require_few_trajectories(columns, mechanism, rows)
    schedules: dict[Routine, Schedules] = {
        mechanism.solver: read_schedules(columns, mechanism, rows) for mechanism in columns.model.mechanisms
    }
    return Solving(schedules, Precision())


def _conditions(columns: Columns, mechanism: Mechanism, rows: Ints) -> list[Key]:
    """Of the rows that have them: their cells in the columns that part trajectories."""
    names = columns.model.columns_in(*mechanism.inputs)
    return columns.keys(tuple(names), np.intersect1d(rows, columns.complete(names)))


def _require_few_trajectories(columns: Columns, mechanism: Mechanism, rows: Ints) -> None:
    if (
        len(rows) > capacity.TRAJECTORIES
        and (count := len(set(_conditions(columns, mechanism, rows)))) > capacity.TRAJECTORIES
    ):
        names = listing(columns.model.columns_in(*mechanism.inputs))
        raise columns.model.source.error(
            mechanism.states[0].span,
            f"each value of {names} has a trajectory of its own, which makes {count:,}, and the limit is "
            f"{capacity.TRAJECTORIES:,}. Fit groups apart with --by, or leave out a column that changes with time.",
            DataError,
        )


def with_fixed_columns(columns: Columns, rows: Ints) -> Columns:
    """With a model that knows which columns are the same on all these rows, so that X(24) is one number."""
    model = columns.model
    unreported = [item.expr for item in model.definitions.values() if not item.is_derived and leaves(Output, item.expr)]
    times = {mechanism.time for mechanism in model.mechanisms}
    names = {name for expr in unreported if times.isdisjoint(model.columns_in(expr)) for name in model.columns_in(expr)}
    present = (name for name in names if columns.table.has(model.columns[name].header))
    fixed = frozenset(name for name in present if len({*columns[name].labels()[rows]} - {""}) == 1)
    return replace(columns, model=with_facts(model, fixed=fixed)) if fixed - model.fixed else columns


def notes_on_solving(columns: Columns, solving: Solving, rows: Ints) -> Iterator[str]:
    for mechanism in columns.model.mechanisms:
        yield from solving.schedules[mechanism.solver].notes
        yield from _on_the_start(columns, mechanism, rows)


def _on_the_start(columns: Columns, mechanism: Mechanism, rows: Ints) -> Iterator[str]:
    time, start = mechanism.time, mechanism.solver.system.start
    times = columns.numbers(time, np.intersect1d(rows, columns.complete([time])))
    told = f"The states start at {time} = {start:g}"
    if early := int(np.sum(times < start)):
        yield f"{told}. They have their start values on the {counted(early, 'row')} before that."
    elif len(times) and not mechanism.solver.system.doses and times.min() - start > _LONG_BEFORE * np.ptp(times) > 0:
        example = f"{mechanism.states[0].name}({times.min():.15g}) = ..."
        yield f"{told}, long before the first row. If the run began with that row, write: {example}"
