"""A template and the columns of a table, as ordinary model text."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalkfit.arrays import Bools
from chalkfit.errors import DataError, OptionError, counted, did_you_mean, listing
from chalkfit.tables import Column, Table
from chalkfit.tables.spelling import quoted
from chalkfit.templates.catalogue import TEMPLATES, Body, Template, side_by_side, unit_clause
from chalkfit.templates.ranges import Extent, literal, unit_in

# Each condition gets a line of its own. A column with more levels is more likely an identifier or a measurement.
_MOST_CONDITIONS = 24
# Priors hold ratios of the columns' sizes, and a fit squares them, so they must stay far from overflow.
_LARGEST = 1e100
_MOST_HEADERS_LISTED = 30  # a few lines of a terminal
# Stands for a column that is unknown, or that the template does not use.
_PLACEHOLDER = Extent(np.linspace(0, 10, 11))
_FROM_DATA = [
    "# Confirm these priors: they are broad guesses",
    "# from the size of the data. A range should hold",
    "# 95% of what was plausible before measuring.",
]
_FROM_NOTHING = [
    "# Replace these priors: they suit only values",
    "# from about 0 to 10. A range should hold 95% of",
    "# what is plausible before measuring.",
]


@dataclass(frozen=True, repr=False)
class Draft:
    """A model to confirm and edit. Printing it gives its text."""

    template: str
    text: str
    columns: Mapping[str, str]  # the header behind each of the model's names

    def __repr__(self) -> str:
        return self.text

    def to_dict(self) -> dict[str, Any]:
        return {"template": self.template, "text": self.text, "columns": dict(self.columns)}


def find_template(name: str) -> Template:
    if name not in TEMPLATES:
        raise OptionError(
            f"There is no template {quoted(str(name))}.{did_you_mean(str(name), TEMPLATES)} "
            f"Choose {listing(TEMPLATES, last='or')}."
        )
    return TEMPLATES[name]


def draft(template: Template, table: Table | None, x: str | None, y: str | None, group: str | None) -> Draft:
    """Without a table, the headers are taken on trust and the ranges are placeholders."""
    is_side_by_side = template.compares and x is not None and group is None
    if x is not None and not (template.has_x or is_side_by_side):
        raise OptionError(
            f"The template {template.name} has no x here. Leave out --x, and name the measurements with --y."
        )
    # The roles that the model needs, each with its header if one was given.
    asked = {"x": x, "y": y} if template.has_x or is_side_by_side else {"y": y}
    if group is not None or (template.compares and not is_side_by_side):
        asked["group"] = group
    if table is None:
        headers = {role: role if header is None else header for role, header in asked.items()}
        unknown = _PLACEHOLDER, _PLACEHOLDER
        body = side_by_side(*unknown) if is_side_by_side else template.write(*unknown, ["control", "treated"])
    else:
        columns = _choose_columns(template, table, asked)
        headers = {role: column.header for role, column in columns.items()}
        body = _body(template, table, columns)
    lines = [f"# {template.title}"]
    # Headers match whatever their spacing, and a cell of a workbook may hold line breaks.
    lines += [f"data {role} = {literal(' '.join(header.split()))}" for role, header in headers.items()]
    lines += ["", *(_FROM_NOTHING if table is None else _FROM_DATA), *_statements(body, "group" in headers)]
    return Draft(template.name, "\n".join(lines) + "\n", headers)


def _choose_columns(template: Template, table: Table, asked: Mapping[str, str | None]) -> dict[str, Column]:
    """A column that was not named is chosen only where the table leaves no doubt."""
    chosen = {role: table.column(header) for role, header in asked.items() if header is not None}
    taken = [column.header for column in chosen.values()]
    if repeated := [header for header in taken if taken.count(header) > 1]:
        raise OptionError(f"The column {quoted(repeated[0])} is chosen twice. Give x, y and the group each their own.")
    for roles, wants_numbers in ((("x", "y"), True), (("group",), False)):
        if not (open_roles := [role for role in roles if role in asked and role not in chosen]):
            continue
        others = [table.column(header) for header in table.headers if header not in taken and header.strip()]
        candidates = [column for column in others if column.is_numeric == wants_numbers and not column.missing.all()]
        if len(candidates) != len(open_roles):
            message = (
                f"Choose {listing(f'--{role}' for role in open_roles)} from the columns of {table.source}: "
                f"{listing(map(quoted, table.headers), most=_MOST_HEADERS_LISTED)}."
            )
            if template.compares:
                message += " If each condition has its own column, name the two with --x and --y."
            raise OptionError(message)
        chosen |= zip(open_roles, candidates, strict=True)
        taken += [column.header for column in candidates]
    return {role: chosen[role] for role in asked}


def _body(template: Template, table: Table, columns: Mapping[str, Column]) -> Body:
    """The template written for these columns, which are given by their roles."""
    if template.compares and "x" in columns:
        return side_by_side(*(_extent(table, column, ~column.missing) for column in columns.values()))
    present = ~np.any([column.missing for column in columns.values()], axis=0)
    x = _extent(table, columns["x"], present) if template.has_x else _PLACEHOLDER
    y = _extent(table, columns["y"], present)
    if template.x_is_amount and len(negative := np.flatnonzero(x.values < 0)):
        place = columns["x"].place(int(np.flatnonzero(present)[negative[0]]))
        raise DataError(
            f"{place}: {x.values[negative[0]]:g} is negative, but in the template {template.name} x is an amount. "
            "If these are logarithms, use the amounts themselves."
        )
    levels = list(dict.fromkeys(columns["group"].labels()[present])) if "group" in columns else []
    if template.compares and not 2 <= len(levels) <= _MOST_CONDITIONS:
        raise DataError(
            f"The column {quoted(columns['group'].header)} has {counted(len(levels), 'level')}, and a "
            f"comparison takes 2 to {_MOST_CONDITIONS}. Choose as the group the column that names each row's condition."
        )
    return template.write(x, y, levels)


def _extent(table: Table, column: Column, rows: Bools) -> Extent:
    values, _ = column.measurements()
    extent = Extent(values[rows], unit_in(column.header))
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


def _statements(body: Body, is_grouped: bool) -> list[str]:
    """The lines of the body. With a group, each parameter that is not shared gets its index."""
    index = "[group]" if is_grouped else ""
    names = {prior.name: prior.name if prior.is_shared else prior.name + index for prior in body.priors}
    names |= {name: name + index for name in body.derived}
    priors = [
        f"{names[prior.name]} ~ {prior.distribution}{unit_clause(prior.unit)}  # {prior.meaning}"
        for prior in body.priors
    ]
    return [*priors, "", *(line.format_map(names) for line in body.lines)]
