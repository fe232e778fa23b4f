"""The extents and the levels that a template takes from its columns, once they are known to suit it."""

import numpy as np

from chalkfit.arrays import Bools
from chalkfit.errors import DataError, OptionError, counted, listing
from chalkfit.exploration.clues import ColumnClues
from chalkfit.exploration.headers import is_control, unit_in
from chalkfit.exploration.numbering import counts_time
from chalkfit.tables import Column, Table
from chalkfit.tables.spelling import quoted
from chalkfit.templates.amounts import require_plain_doses, sizes_in
from chalkfit.templates.catalogue import Template
from chalkfit.templates.grouping import is_complete
from chalkfit.templates.parts import Amounts
from chalkfit.templates.ranges import Extent
from chalkfit.templates.roles import Roles
from chalkfit.templates.structure import names_of

NO_DX = (
    "The errors of x are not known, and the points alone cannot tell them from those of y. Name their column with "
    "--dx, or give one standard error for all rows, as in --dx 0.5. If x is exact, use the template line."
)
# Each condition gets a line of its own. A column with more levels is more likely an identifier or a measurement.
_MOST_CONDITIONS = 24
# Priors hold ratios of the columns' sizes, and a fit squares them, so they must stay far from overflow.
_LARGEST = 1e100
_MOST_HEADERS_LISTED = 30  # a few lines of a terminal


def extents(template: Template, table: Table, roles: Roles) -> tuple[Extent, Extent]:
    """Of x and y. Without an x, both are that of y."""
    needed = {"x": roles.x, "y": roles.y} if template.has_x or roles.is_side_by_side else {"y": roles.y}
    if open_roles := [role for role, column in needed.items() if not column]:
        raise _ask_for(open_roles, roles, template)
    assert roles.y
    if roles.x and roles.is_side_by_side:
        return _extent(table, roles.x.column, roles.x.present), _extent(table, roles.y.column, roles.y.present)
    rows = np.all([column.present for column in roles.used], axis=0)
    x, y = (_extent(table, own.column, rows) for own in (roles.x or roles.y, roles.y))
    if roles.x and template.x_is_amount and len(negative := np.flatnonzero(rows & (roles.x.values < 0))):
        raise DataError(
            f"{roles.x.column.place(int(negative[0]))}: {roles.x.values[negative[0]]:g} is negative, but in the "
            f"template {template.name} x is an amount. If these are logarithms, use the amounts themselves."
        )
    if template.has_errors:
        _check_errors(roles, rows)
    return x, y


def amounts_of(roles: Roles) -> Amounts | None:
    """None if neither the table nor the user gives them."""
    assert roles.x and roles.y
    rows = np.all([column.present for column in roles.used], axis=0)
    if not isinstance(roles.amount, ColumnClues):
        return Amounts(Extent(np.array([roles.amount])), np.full(rows.sum(), roles.amount)) if roles.amount else None
    sizes = sizes_in(roles.amount)
    if not roles.has_doses:
        return Amounts(sizes, roles.amount.values[rows])
    require_plain_doses(roles.amount, roles.x, roles.y, roles.dosed_apart)
    names = names_of(roles)
    return Amounts(sizes, within=[names[column] for column in roles.dosed_apart])


def compared_levels(template: Template, roles: Roles) -> list[str]:
    """Those of the first condition. A control comes first, and the others follow in the file's order."""
    if not roles.conditions:
        raise _ask_for(["group"], roles, template)
    measured, (first, *others) = roles.measured, roles.conditions
    levels = list(dict.fromkeys(first.column.labels()[measured.rows]))
    if not 2 <= len(levels) <= _MOST_CONDITIONS:
        raise DataError(
            f"The column {quoted(first.header)} has {counted(len(levels), 'level')}, and a "
            f"comparison takes 2 to {_MOST_CONDITIONS}. Choose as the group the column that names each row's condition."
        )
    if not is_complete(measured, roles.conditions):
        raise DataError(
            f"Not every level of {quoted(first.header)} occurs with every level of "
            f"{listing(quoted(other.header) for other in others)}, so some differences do not exist. "
            "Give one --group, and select the rows to compare with --where."
        )
    reference = next((level for level in levels if is_control(level) or level == "0"), levels[0])
    return [reference, *(level for level in levels if level != reference)]


def _ask_for(options: list[str], roles: Roles, template: Template) -> OptionError:
    table, wide, time = roles.shaped.table, roles.shaped.wide, roles.shaped.time
    headers = [header for header in table.headers if not (time and header == time.header)]
    message = (
        f"Choose {listing(f'--{option}' for option in options)} from the columns of {table.source}: "
        f"{listing(map(quoted, headers), most=_MOST_HEADERS_LISTED)}."
    )
    if wide:
        message += f" Of these, y stacks {wide.description}. To take a single column, name it with --y."
        if "x" in options and counts_time(wide.labels[0]):
            message += ' For these headers to be x, write them as numbers or times, such as "3" or "3 d".'
    elif template.compares:
        message += " If each condition has its own column, name the two with --x and --y."
    return OptionError(message)


def _check_errors(roles: Roles, rows: Bools) -> None:
    if not roles.dx:
        raise OptionError(NO_DX)
    for option, errors in (("dx", roles.dx), ("dy", roles.dy), ("dy", roles.count)):
        if isinstance(errors, ColumnClues) and len(wrong := np.flatnonzero(rows & (errors.column.numbers() <= 0))):
            raise DataError(
                f"{errors.column.place(int(wrong[0]))}: {errors.values[wrong[0]]:g} is no standard error, since it is "
                f"not positive. Put in the precision of that reading, or choose another --{option}."
            )


def _extent(table: Table, column: Column, rows: Bools) -> Extent:
    values, _ = column.measurements()
    extent = Extent(values[rows], unit_in(column.header) or column.unit)
    if len(np.unique(extent.values)) < 2:
        raise DataError(
            f"{table.source} has fewer than two different values of {quoted(column.header)} in complete rows, "
            "so they give no scale. Choose other columns."
        )
    if not 1 / _LARGEST < extent.size < _LARGEST:
        raise DataError(
            f"The column {quoted(column.header)} reaches {extent.size:g}, and a template takes sizes from "
            f"{1 / _LARGEST:g} to {_LARGEST:g}. Use other units or, for a mark of a missing cell, add --missing."
        )
    return extent
