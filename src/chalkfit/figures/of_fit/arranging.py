"""The choice of what goes along x, and of the groups of rows that each have a curve."""

from collections.abc import Mapping

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding import BoundModel
from chalkfit.binding.hidden import main_responses
from chalkfit.binding.observations import Observations
from chalkfit.binding.roles import find_column, level_columns, predictors
from chalkfit.distributions.distribution import expressions_in
from chalkfit.errors import OptionError, did_you_mean, listing
from chalkfit.figures.divisions import groups_of
from chalkfit.figures.of_fit.arrangement import MOST_COLOURS, Arrangement, View, is_binary
from chalkfit.figures.trajectories import Course, course_of
from chalkfit.prediction.curves import observations_of
from chalkfit.prediction.random_curves import averaged_over_curves, columns_along, columns_of_formula
from chalkfit.prediction.scattered import on_a_typical_row
from chalkfit.prediction.true_values import along_true_values
from chalkfit.prediction.typical import moving_the_centre

MOST_SETTINGS = 8  # values of a second predictor that still count as groups
_FEWEST_ROWS_A_SETTING = 3  # on average; fewer would show no curve
FEWEST_FOR_AN_ECDF = 8  # rows in the median group; fewer are clearer as points
FEWEST_FOR_A_CURVE = 3  # distinct values of x; two are a switch


class NotAPredictor(OptionError):
    """No curve can be drawn along this x."""


def arrange(fitted: BoundModel, response: str | None = None, x: str | None = None) -> Arrangement:
    """By default for the first response, along its states' time or the predictor with the most distinct values."""
    whole = observations_of(fitted, main_responses(fitted.model)[0] if response is None else response)
    along = along_true_values(fitted, whole.name)
    bound = along.bound
    seen = observations_of(bound, whole.name)
    averaged: tuple[str, ...] = ()
    if of_curves := columns_along(bound, seen):
        if _goes_along_curves(bound, seen, of_curves, x):
            x = x or of_curves[0]
        else:
            averaged = tuple(curve.name for curve in seen.likelihood.loads)
            bound, seen = averaged_over_curves(bound, seen)
    used = predictors(bound.model, seen.likelihood)
    labels = level_columns(bound.model)
    course = course_of(bound.model, expressions_in(on_a_typical_row(seen.likelihood.distribution)))
    if course and not any(course.time in parameter.index for parameter in bound.model.parameters.values()):
        labels.discard(course.time)  # A quantity may be reported at each time, as share[t] is.
    numeric = {name: seen.columns.numbers(name, seen.rows) for name in used if name not in labels}
    distinct = {name: len(np.unique(values)) for name, values in numeric.items()}
    moving = moving_the_centre(seen.likelihood)

    grouping = [name for name in used if name in labels]
    groups = groups_of(seen, grouping)
    candidates = [name for name in _varying(numeric, groups) if name in moving]
    is_chosen = x is not None
    x = x and along.aliases.get(x, x)
    x = _default_x(candidates, distinct, course) if x is None else _named_x(bound, seen, numeric, x)

    if course and x == course.time:
        grouping += [name for name in _varying(numeric, groups) if name in course.conditions]
        groups = groups_of(seen, grouping)
        candidates = [name for name in candidates if name in _varying(numeric, groups)]
    else:
        course = None
    most_settings = min(MOST_SETTINGS, len(seen) / _FEWEST_ROWS_A_SETTING)
    if settings := [name for name in candidates if name != x and distinct[name] <= most_settings]:
        grouping += settings
        groups = groups_of(seen, grouping)
    held = [name for name in _varying(numeric, groups) if name != x]

    if x is None:
        view = _view_without_x(seen, groups)
    elif not is_chosen and any(name in moving for name in held):
        view = View.EXPECTED
    else:
        view = View.CURVE
    return Arrangement(
        bound,
        seen,
        view,
        x,
        groups,
        tuple(grouping),
        tuple(held),
        along.positions,
        along.measured,
        rows_without_x=len(whole) - len(seen),
        averaged=averaged,
        course=course,
    )


def _default_x(candidates: list[str], distinct: Mapping[str, int], course: Course | None) -> str | None:
    """One or two times make no time course: an assay that is read at its end is shown along its dose."""
    if course and distinct.get(course.time, 0) >= FEWEST_FOR_A_CURVE:
        return course.time
    return max(candidates, key=distinct.__getitem__, default=None)


def can_be_arranged(bound: BoundModel, response: str) -> bool:
    """Not if it depends on a hidden value that a new row cannot be given."""
    try:
        along_true_values(bound, response)
    except OptionError:
        return False
    return True


def _goes_along_curves(bound: BoundModel, seen: Observations, along: list[str], x: str | None) -> bool:
    """By default it does unless the formula has an x of its own, as a dose is beside a drift in time."""
    if x is not None:
        return find_column(bound.model, x) in along
    numbers = [name for name in columns_of_formula(bound, seen) if name not in level_columns(bound.model)]
    own = [name for name in numbers if len(np.unique(seen.columns.numbers(name, seen.rows))) >= FEWEST_FOR_A_CURVE]
    return len(along) == 1 and along[0] not in level_columns(bound.model) and (along[0] in own or not own)


def _varying(numeric: Mapping[str, Floats], groups: Mapping[str, Ints]) -> list[str]:
    """The columns that vary within some group."""
    return [name for name, values in numeric.items() if any(np.ptp(values[rows]) > 0 for rows in groups.values())]


def _named_x(bound: BoundModel, seen: Observations, numeric: Mapping[str, Floats], given: str) -> str:
    """The model's name for the column, which may have been given by its header."""
    by_header = {bound.model.columns[name].header: name for name in numeric}
    x = by_header.get(given) or find_column(bound.model, given) or given
    if x not in numeric:
        known = f"Choose {listing(numeric, last='or')}." if numeric else "Leave x out."
        raise NotAPredictor(f"{seen.name} does not depend on a number '{x}'. {known}{did_you_mean(x, numeric)}")
    return x


def _view_without_x(seen: Observations, groups: Mapping[str, Ints]) -> View:
    is_sparse = np.median([len(rows) for rows in groups.values()]) < FEWEST_FOR_AN_ECDF
    if is_sparse or len(groups) > MOST_COLOURS or is_binary(seen):
        return View.LEVELS
    return View.ECDF
