"""A template and the columns of a table, as ordinary model text."""

import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from chalkfit.errors import OptionError, did_you_mean, listing
from chalkfit.exploration.clues import ColumnClues
from chalkfit.exploration.data_lines import Unshaped, header_literal
from chalkfit.exploration.headers import CLUSTERS, read_header
from chalkfit.tables import Table
from chalkfit.tables.spelling import quoted
from chalkfit.templates.catalogue import TEMPLATES, Template, in_pairs, side_by_side
from chalkfit.templates.explaining import explain, on_pairs
from chalkfit.templates.hierarchy import Tier, indexed, offsets, vary
from chalkfit.templates.measuring import NO_DX, amounts_of, compared_levels, extents
from chalkfit.templates.parts import BLANK, Amounts, Body, Given, unit_clause
from chalkfit.templates.ranges import Extent, number
from chalkfit.templates.roles import Roles, assign
from chalkfit.templates.shaping import Shaped
from chalkfit.templates.structure import label_names, names_of, tiers_of, tiers_on_trust
from chalkfit.templates.wishes import Wishes

_COMMENT_WIDTH = 60  # fits the workbench's editor
_BLANK_LINE = re.compile(rf"^(\w+) = {re.escape(BLANK)}", re.MULTILINE)
# Stands for a column that is unknown.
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
    notes: Sequence[str] = ()  # on what was done with the columns, as in the text's comments
    data_lines: Sequence[str] = ()  # those that say which cells each name stands for
    read: Sequence[str] = ()  # sentences on which cells of which files a fit will read

    def __repr__(self) -> str:
        return self.text

    @property
    def blanks(self) -> list[str]:
        """The names whose lines are yet to be filled in."""
        return [match[1] for match in _BLANK_LINE.finditer(self.text)]

    def filled_with(self, value: float) -> str:
        """Its text, with this number in every blank."""
        return _BLANK_LINE.sub(rf"\1 = {number(value)}", self.text)

    def to_dict(self) -> dict[str, Any]:
        return {
            "template": self.template,
            "text": self.text,
            "columns": dict(self.columns),
            "notes": list(self.notes),
            "read": list(self.read),
            "blanks": self.blanks,
        }


@dataclass(frozen=True)
class _Outline:
    """All that the text depends on."""

    data: Mapping[str, str | float]  # by the model's names: a header, or one number for all rows
    data_lines: Sequence[str]
    x: Extent
    y: Extent
    levels: Sequence[str]  # that are compared
    conditions: Sequence[str]
    tiers: Sequence[Tier]
    is_side_by_side: bool
    is_paired: bool
    notes: Sequence[str]
    has_vehicle: bool = False
    amounts: Amounts | None = None


def find_template(name: str) -> Template:
    if name not in TEMPLATES:
        raise OptionError(
            f"There is no template {quoted(str(name))}.{did_you_mean(str(name), TEMPLATES)} "
            f"Choose {listing(TEMPLATES, last='or')}."
        )
    return TEMPLATES[name]


def draft(template: Template, table: Table | Unshaped | None, wishes: Wishes) -> Draft:
    """Without a table, the headers are taken on trust and the ranges are placeholders."""
    if table is None:
        return _write(template, _on_trust(template, wishes.understood(template, None)), _FROM_NOTHING)
    return draft_for(template, assign(template, table, wishes))


def draft_for(template: Template, roles: Roles, reworded: Callable[[str], str] = str) -> Draft:
    """The roles are those that `assign` found, and hold the table in the shape that the draft gives it.

    The notes name the command's options, unless they are `reworded`.
    """
    outline = _from_table(template, roles.shaped.table, roles)
    return _write(template, replace(outline, notes=list(map(reworded, outline.notes))), _FROM_DATA)


def _write(template: Template, outline: _Outline, on_priors: Sequence[str]) -> Draft:
    lines = [f"# {template.title}", *outline.data_lines]
    if template.amount and not (outline.amounts or template.amount.can_be_fitted):
        lines.append(f"{template.amount.name} = {BLANK}  # FILL IN {template.amount.meaning}")
    lines.append("")
    for note in outline.notes:
        lines += textwrap.wrap(
            note, _COMMENT_WIDTH, initial_indent="# ", subsequent_indent="#   ", break_on_hyphens=False
        )
    if outline.notes:
        lines.append("")
    lines += [*on_priors, *_statements(_body(template, outline), outline)]
    headers = {name: source for name, source in outline.data.items() if isinstance(source, str)}
    return Draft(template.name, "\n".join(lines) + "\n", headers, tuple(outline.notes), tuple(outline.data_lines))


def _from_table(template: Template, table: Table, roles: Roles) -> _Outline:
    x, y = extents(template, table, roles)
    levels = compared_levels(template, roles) if template.compares and not roles.is_side_by_side else []
    tiers = tiers_of(template, roles)
    ordered = [tier for own in tiers.values() for tier in own]
    names = names_of(roles)
    conditions = [names[column] for column in roles.conditions]
    needed = {*conditions, *(name for tier in ordered for name in tier.index), *(names[c] for c in roles.dosed_apart)}
    sources = {"x": roles.x, "dx": roles.dx, "y": roles.y, "dy": roles.dy}
    if roles.count:
        sources |= {"dy": None, "sd": roles.dy, "n": roles.count}
    if template.amount:
        sources[template.amount.name] = roles.amount
    sources |= {name: column for column, name in names.items() if name in needed}
    data = {name: own.header if isinstance(own, ColumnClues) else own for name, own in sources.items() if own}
    lines = _data_lines(data, roles.shaped)
    data = {name: roles.shaped.written(own) if isinstance(own, str) else own for name, own in data.items()}
    if roles.count:
        lines.append("dy = sd / sqrt(n)")
    notes = explain(template, roles, tiers)
    has_vehicle = roles.measured.has_vehicle(roles.conditions)
    amounts = amounts_of(roles) if template.amount else None
    sides = roles.is_side_by_side, bool(roles.is_paired)
    return _Outline(data, lines, x, y, levels, conditions, ordered, *sides, notes, has_vehicle, amounts)


def _on_trust(template: Template, wishes: Wishes) -> _Outline:
    is_side_by_side = wishes.is_side_by_side(template)
    asked: dict[str, str | float | None] = {"x": wishes.x} if template.has_x or is_side_by_side else {}
    asked |= {"dx": wishes.dx, "y": wishes.y, "dy": wishes.dy} if template.has_errors else {"y": wishes.y}
    amounts = None
    if template.amount and (wishes.amount or (wishes.amount is None and not template.amount.can_be_fitted)):
        asked[template.amount.name] = wishes.amount
        size = wishes.amount if isinstance(wishes.amount, float) else _PLACEHOLDER.high
        amounts = Amounts(Extent(np.array([size])), np.full(len(_PLACEHOLDER.values), size))
    if asked.get("dx") == 0:
        raise OptionError(NO_DX)
    data = {name: name if source is None else source for name, source in asked.items() if source != 0}
    groups = wishes.group or (["group"] if template.compares and not is_side_by_side else [])
    clusters = wishes.within or []
    nouns = [clue.word if clue.meaning in CLUSTERS else "" for clue in map(read_header, clusters)]
    names = label_names(len(groups), nouns)
    data |= zip(names, [*groups, *clusters], strict=True)
    conditions, is_paired = names[: len(groups)], bool(wishes.paired)
    tiers = tiers_on_trust(template, conditions, names[len(groups) :], is_paired)
    notes = [on_pairs(is_paired)] if is_side_by_side else []
    levels = ["control", "treated"]
    lines = [_declaration(name, source) for name, source in data.items()]
    return _Outline(
        data,
        lines,
        _PLACEHOLDER,
        _PLACEHOLDER,
        levels,
        conditions,
        tiers,
        is_side_by_side,
        is_paired,
        notes,
        amounts=amounts,
    )


def _declaration(name: str, source: str | float) -> str:
    if not isinstance(source, str):
        return f"{name} = {number(source)}"
    return f"data {name} = {header_literal(source)}"


def _data_lines(data: Mapping[str, str | float], shaped: Shaped) -> list[str]:
    """`data` has the headers of the shaped table."""
    wide, time = shaped.wide, shaped.time
    lines = []
    for name, source in data.items():
        if wide and name == wide.by:  # The line that stacks declares it.
            continue
        if wide and name == "y":
            lines.append(f"{wide.line} {time.words}" if time and time.written == wide.by else wide.line)
        elif wide and source == wide.by and name != "x":  # The headers are a mechanism's amounts.
            lines.append(f"{name} = {wide.by}")
        elif time and source == time.header:
            lines.append(f"{_declaration(name, time.written)} {time.words}")
        else:
            lines.append(_declaration(name, source))
    return lines


def _body(template: Template, outline: _Outline) -> Body:
    given = Given(
        outline.x,
        outline.y,
        outline.levels,
        strata=outline.conditions[1:],
        has_clusters=bool(outline.tiers),
        has_varying_curves=any(tier.has_curves for tier in outline.tiers),
        has_vehicle=outline.has_vehicle,
        has_dy="dy" in outline.data or "sd" in outline.data,
        amounts=outline.amounts,
    )
    if outline.is_side_by_side:
        return in_pairs(given) if outline.is_paired else side_by_side(given)
    return template.write(given)


def _statements(body: Body, outline: _Outline) -> list[str]:
    """The priors of the conditions, then the hierarchy, then the formulas."""
    index = {prior.name: () if prior.is_shared else outline.conditions for prior in body.priors}
    index |= dict.fromkeys(body.derived, outline.conditions)
    typical = {name: indexed(name, own) for name, own in index.items()}
    priors = [
        f"{typical[prior.name]} ~ {prior.distribution}{unit_clause(prior.unit)}  # {prior.meaning}"
        for prior in body.priors
    ]
    with_curves = [tier for tier in outline.tiers if tier.has_curves]
    varied = {prior.name: vary(prior, index[prior.name], with_curves) for prior in body.priors if prior.spread}
    varied["offsets"] = offsets([t for t in outline.tiers if not t.has_curves], outline.y.width, outline.y.unit)
    hierarchy = [line for part in varied.values() for line in part.lines]
    own = typical | {name: part.own for name, part in varied.items()}
    return [
        *priors,
        *(line.format_map(typical) for line in body.orderings),
        *(["", "# The hierarchy", *hierarchy] if hierarchy else []),
        "",
        *(line.format_map(typical) for line in body.derived.values()),
        *body.contrasts,
        *(line.format_map(own) for line in body.lines),
    ]
