"""Which of a model's quantities a plan speaks of."""

from collections.abc import Sequence

from chalkfit.binding import BoundModel
from chalkfit.binding.hidden import without_hidden
from chalkfit.binding.quantity import base_name
from chalkfit.language import Model
from chalkfit.results import Result
from chalkfit.simulation.blueprint import renewable_columns


def planned_names(bound: BoundModel, pilot: Result | None) -> list[str]:
    """Those that a fit would report, but for the days or mice that are to follow the pilot's."""
    model = bound.model
    names = without_hidden(model, bound.reported_names)
    of_repeats = _of_repeats(model)
    return [name for name in names if not pilot or name in pilot.estimates or base_name(name) not in of_repeats]


def usual_quantities(model: Model, names: Sequence[str]) -> list[str]:
    """Without the levels of a hierarchy, which are seldom what an experiment is for."""
    of_repeats = _of_repeats(model)
    return [name for name in names if base_name(name) not in of_repeats] or list(names)


def _of_repeats(model: Model) -> set[str]:
    repeats = set(renewable_columns(model))
    return {item.name for item in model.reported if repeats.intersection(item.index)}
