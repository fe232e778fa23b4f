"""A template and the columns of a table, as ordinary model text."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalkfit.analysis.templates_catalogue import TEMPLATES, Body, Template, unit_clause
from chalkfit.analysis.templates_ranges import Extent, literal, unit_in
from chalkfit.errors import DataError, OptionError, did_you_mean, listing
from chalkfit.tables import Column, Table
from chalkfit.tables.spelling import quoted

_MOST_CONDITIONS = 24
_PLACEHOLDER = Extent(np.linspace(0, 10, 11))
_FROM_DATA = [
    "# Confirm these priors. Each range should hold 95% of what you",
    "# found plausible before measuring. They are broad guesses from",
    "# the size of the data, and know nothing of your science.",
]
_FROM_NOTHING = [
    "# Replace these priors. Each range should hold 95% of what you",
    "# find plausible. They suit only values from about 0 to 10.",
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
    if x is not None and not template.has_x:
        raise OptionError(f"The template {template.name} has no x. Leave out --x, and name the measurements with --y.")
    asked = {"x": x} if template.has_x else {}
    asked |= {"y": y} | ({"group": group} if group is not None or template.needs_group else {})
    if table is None:
        headers = {role: role if header is None else header for role, header in asked.items()}
        body = template.write(_PLACEHOLDER, _PLACEHOLDER, ["control", "treated"])
    else:
        columns = _choose_columns(table, asked)
        headers = {role: column.header for role, column in columns.items()}
        body = _body(template, table, columns)
    lines = [f"# {template.title}"]
    # Headers match whatever their spacing, and a cell of a workbook may hold line breaks.
    lines += [f"data {role} = {literal(' '.join(header.split()))}" for role, header in headers.items()]
    lines += ["", *(_FROM_NOTHING if table is None else _FROM_DATA), *_statements(body, "group" in headers)]
    return Draft(template.name, "\n".join(lines) + "\n", headers)


def _choose_columns(table: Table, asked: Mapping[str, str | None]) -> dict[str, Column]:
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
            raise OptionError(
                f"Choose {listing(f'--{role}' for role in open_roles)} from the columns of {table.source}: "
                f"{listing(map(quoted, table.headers), most=30)}."
            )
        chosen |= zip(open_roles, candidates, strict=True)
        taken += [column.header for column in candidates]
    return {role: chosen[role] for role in asked}


def _body(template: Template, table: Table, columns: Mapping[str, Column]) -> Body:
    present = ~np.any([column.missing for column in columns.values()], axis=0)

    def extent(role: str) -> Extent:
        column = columns[role]
        values = column.numbers() if role == "x" else column.measurements()[0]
        if len(np.unique(values[present])) < 2:
            raise DataError(
                f"{table.source} has fewer than two different values of {quoted(column.header)} in complete rows, "
                "so they give no scale. Choose other columns."
            )
        if role == "x" and template.x_is_amount and len(negative := np.flatnonzero(present & (values < 0))):
            raise DataError(
                f"{column.place(int(negative[0]))}: {values[negative[0]]:g} is negative, but in the template "
                f"{template.name} x is an amount, such as a concentration. If these are logarithms, use the amounts."
            )
        return Extent(values[present], unit_in(column.header))

    x, y = extent("x") if template.has_x else _PLACEHOLDER, extent("y")
    levels = list(dict.fromkeys(columns["group"].labels()[present])) if "group" in columns else []
    if template.needs_group and not 2 <= len(levels) <= _MOST_CONDITIONS:
        raise DataError(
            f"The column {quoted(columns['group'].header)} has {len(levels):,} level{'s' * (len(levels) != 1)}, and a "
            f"comparison takes 2 to {_MOST_CONDITIONS}. Choose as the group the column that names each row's condition."
        )
    return template.write(x, y, levels)


def _statements(body: Body, is_grouped: bool) -> list[str]:
    index = "[group]" * is_grouped
    names = {prior.name: prior.name + index * (not prior.is_shared) for prior in body.priors}
    names |= {name: name + index for name in body.derived}
    priors = [
        f"{names[prior.name]} ~ {prior.distribution}{unit_clause(prior.unit)}  # {prior.meaning}"
        for prior in body.priors
    ]
    return [*priors, "", *(line.format_map(names) for line in body.lines)]
