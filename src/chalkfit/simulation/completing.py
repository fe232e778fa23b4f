"""What a design leaves open, such as the compounds or the days, is as it was in the pilot."""

import math
from collections.abc import Sequence

import numpy as np

from chalkfit.binding import BoundModel
from chalkfit.binding.roles import level_columns
from chalkfit.errors import OptionError, listing
from chalkfit.simulation.blueprint import Blueprint, renewable_columns
from chalkfit.simulation.design import outcome_columns, setting_columns
from chalkfit.tables.lookalikes import likeness
from chalkfit.tables.spelling import label

# A pilot with more combinations of values than this has a sample of them, rather than conditions to repeat.
MOST_CONDITIONS = 24


def open_columns(design: Blueprint, pilot: BoundModel | None) -> list[str]:
    """The settings that it lacks. Those of doses are not among them, since doses have rows of their own."""
    lacking = [name for name in setting_columns(design.model) if name not in design.cells]
    if not (pilot and design.model.dose_tables):
        return lacking
    from chalkfit.simulation.doses import columns_of_doses

    return [name for name in lacking if name not in columns_of_doses(pilot.layout.columns)]


def completed(design: Blueprint, lacking: Sequence[str], fitted: Blueprint) -> Blueprint:
    """Each of its rows with each combination that the pilot has in the columns `lacking`, and the pilot's doses."""
    units = [name for name in renewable_columns(design.model) if name in lacking]
    # Where the design only changes what was constant, such as the animals in a group, any rows can be repeated.
    if not design.cells or fitted.count_of(*design.cells) > 1:
        _require_few_conditions(fitted, lacking, units)
    combinations = fitted.measured.only(lacking).distinct()
    doses = design.doses if design.is_dose.any() else fitted.doses
    # Where each mouse of the pilot had one treatment, no mouse of the design gets two.
    between = [name for name in design.cells if any(differs_only_between(fitted, name, unit) for unit in units)]
    if not between:
        return doses.followed_by(combinations.crossed_with(design.measured))
    unit = min(units, key=fitted.count_of)
    labels = list(dict.fromkeys(combinations.cells[unit]))
    kept = labels[: math.ceil(len(labels) / fitted.count_of(*between))]
    combinations, doses = (_of_levels(own, unit, kept) for own in (combinations, doses))
    measured = design.measured
    kinds = measured.kinds(between)
    parts = []
    for kind in np.unique(kinds):
        own = measured.take(np.flatnonzero(kinds == kind))
        shared = {name: np.repeat(own.cells[name][:1], len(doses)) for name in between}
        part = doses.with_cells(shared).followed_by(combinations.crossed_with(own))
        parts.append(part.with_cells({name: part.cells[name] + f" of kind {kind}" for name in units}))
    return parts[0].followed_by(*parts[1:])


def differs_only_between(fitted: Blueprint, name: str, unit: str) -> bool:
    """Whether a column varies, but never within a level of `unit`."""
    return fitted.count_of(name) > 1 and fitted.is_constant_within(name, unit)


def _of_levels(rows: Blueprint, column: str, labels: Sequence[str]) -> Blueprint:
    return rows.take(np.flatnonzero(np.isin(rows.cells[column], labels))) if len(rows) else rows


def spelt_as_fitted(design: Blueprint, fitted: Blueprint) -> Blueprint:
    """With the pilot's spelling of a level that is given as 5 for 5.0, or as wt for WT."""
    respelt = {}
    for name in level_columns(design.model).intersection(design.cells).difference(outcome_columns(design.model)):
        known = set(fitted.cells[name])
        spellings = {likeness(own): own for own in sorted(known - {""})}
        labels = map(label, design.cells[name])
        respelt[name] = np.array([own if own in known else spellings.get(likeness(own), own) for own in labels], object)
    return design.with_cells(respelt)


def _require_few_conditions(fitted: Blueprint, lacking: Sequence[str], units: Sequence[str]) -> None:
    """A column with a value of its own in most rows, such as each point's error, is no condition to repeat."""
    varying = [name for name in lacking if not any(fitted.is_constant_within(name, unit) for unit in units)]
    count = fitted.count_of(*varying)
    if count > max(1, min(MOST_CONDITIONS, fitted.measurements // 2)):
        name = max(varying, key=fitted.count_of)
        usual = np.sort(fitted.measured.cells[name])[fitted.measurements // 2]
        raise OptionError(
            f"The design needs values of {listing(varying)}, and the fit has too many to repeat. "
            f"State one or more, as in --at {name}={label(usual)}, or give a table with --design."
        )
