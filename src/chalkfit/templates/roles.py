"""The part that each column plays in a draft: as the user asked, or else as the table suggests."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from chalkfit.arrays import Bools
from chalkfit.binding.conditions import unfilled_blocks
from chalkfit.errors import DataError, OptionError
from chalkfit.exploration.clues import ColumnClues
from chalkfit.exploration.data_lines import Unshaped
from chalkfit.exploration.headers import (
    CLUSTERS,
    INDIVIDUALS,
    VARIED,
    Meaning,
    is_before_and_after,
    is_control,
    read_header,
    unit_in,
)
from chalkfit.exploration.side_by_side import Across
from chalkfit.tables import Table
from chalkfit.tables.spelling import quoted
from chalkfit.templates import amounts, axes
from chalkfit.templates.catalogue import Template
from chalkfit.templates.division import Measured
from chalkfit.templates.grouping import choose_clusters, choose_conditions, last_resort
from chalkfit.templates.nesting import Cluster, arrange, in_doubt
from chalkfit.templates.shaping import Shaped, shape
from chalkfit.templates.wishes import Wishes


@dataclass(frozen=True)
class Roles:
    """x and y are None where the table does not tell them, and `draft` then refuses."""

    shaped: Shaped
    columns: Sequence[ColumnClues]  # all of the table's
    x: ColumnClues | None = None
    y: ColumnClues | None = None
    dx: ColumnClues | float | None = None
    dy: ColumnClues | float | None = None
    conditions: Sequence[ColumnClues] = ()
    clusters: Sequence[Cluster] = ()
    is_side_by_side: bool = False  # x and y are two conditions
    is_paired: bool | None = None  # None if the question does not arise
    count: ColumnClues | None = None  # of the readings behind each mean, where dy is their standard deviation
    amount: ColumnClues | float | None = None  # that a mechanism needs
    has_doses: bool = False  # The amounts stand on rows of their own.

    @property
    def headers_column(self) -> ColumnClues | None:
        """The one that holds the headers of the stacked columns."""
        wide, time = self.shaped.wide, self.shaped.time
        if wide and time and time.written == wide.by:
            return self.x
        return next((column for column in self.columns if wide and column.header == wide.by), None)

    @property
    def each(self) -> list[ColumnClues]:
        """The columns whose levels will be fitted apart."""
        return [column for header in self.shaped.wishes.each for column in self.columns if column.header == header]

    def varying_in_a_fit(self, columns: Sequence[ColumnClues]) -> list[ColumnClues]:
        return [column for column in columns if not (self.each and self.measured.fixes(self.each, [column]))]

    @property
    def labels(self) -> list[ColumnClues]:
        return [*self.conditions, *(cluster.column for cluster in self.clusters)]

    @property
    def is_for_each_well(self) -> bool:
        """Whether some wells are flat, and no map says which are blanks. Then no curve is typical."""
        wide, wells = self.shaped.wide, self.headers_column
        if not (wide and wells and self.x) or self.shaped.joined or self.is_side_by_side:
            return False
        return wide.across is Across.WELLS and bool(self.measured.are_flat([wells]).any())

    @property
    def used(self) -> list[ColumnClues]:
        """The columns in which a measured row needs a value."""
        numbers = (self.x, self.dx, self.y, self.dy, self.count, None if self.has_doses else self.amount)
        return [*(column for column in numbers if isinstance(column, ColumnClues)), *self.labels]

    @property
    def unused(self) -> list[ColumnClues]:
        return [column for column in self.columns if column not in self.used and column is not self.amount]

    @cached_property
    def dosed_apart(self) -> list[ColumnClues]:
        """The columns whose levels have their own doses, even if the fit pools them."""
        if not (self.has_doses and self.x and isinstance(self.amount, ColumnClues)):
            return []
        pooled = [c for c in self.unused if c.meaning in (*INDIVIDUALS, Meaning.OCCASION, Meaning.CONDITION)]
        return amounts.dosed_apart(self.amount, [*self.labels, *pooled], self.x)

    @cached_property
    def measured(self) -> Measured:
        """The rows that a fit will use."""
        assert self.y
        labelled: Bools = np.all([np.ones_like(self.y.present), *(label.present for label in self.labels)], axis=0)
        if self.x and self.is_side_by_side:
            either = np.fmax(self.x.values, self.y.values)
            rows = labelled & np.isfinite(either)
            return Measured(rows, None, either[rows])
        rows = labelled & np.isfinite(self.y.values) & (np.isfinite(self.x.values) if self.x else True)
        return Measured(rows, self.x.values[rows] if self.x else None, self.y.values[rows])

    def to_dict(self) -> dict[str, Any]:
        """Mostly in the terms of `Wishes`."""
        numbers = {"x": self.x, "y": self.y, "dx": self.dx, "dy": self.dy, "amount": self.amount}
        return {
            **{
                role: self.shaped.written(own.header) if isinstance(own, ColumnClues) else own
                for role, own in numbers.items()
            },
            "group": [column.header for column in self.conditions],
            "within": [cluster.column.header for cluster in self.clusters],
            "paired": self.is_paired,
            "is_side_by_side": self.is_side_by_side,
        }


def assign(template: Template, data: Table | Unshaped, wishes: Wishes) -> Roles:
    """The roles are those of the columns of `shaped.table`, in which a wide table is stacked."""
    roles = _assign_to_mapped_rows(template, shape(template, Unshaped.of(data), wishes))
    if not roles.each:
        return roles
    # What is the same throughout each fit has no place in the model.
    groups = [column.header for column in roles.varying_in_a_fit(roles.conditions)]
    clusters = [column.header for column in roles.varying_in_a_fit([one.column for one in roles.clusters])]
    alone = replace(wishes, group=wishes.group if template.compares else groups, within=clusters)
    return _assign_to_mapped_rows(template, shape(template, Unshaped.of(data), alone))


def _assign_to_mapped_rows(template: Template, shaped: Shaped) -> Roles:
    table = shaped.table
    is_mapped = np.any([~table.column(header).missing for header in shaped.joined], axis=0)
    if is_mapped.any() and not is_mapped.all():
        # A map may name only a few of a plate's wells. A model that uses the map leaves out the others.
        mapped = table.take(np.flatnonzero(is_mapped))
        roles = _assign(template, replace(shaped, table=mapped, unmapped=len(table) - len(mapped)))
        if any(column.header in shaped.joined for column in roles.used):
            return roles
    return _assign(template, shaped)


def _assign(template: Template, shaped: Shaped) -> Roles:
    table, columns = shaped.table, shaped.clues()
    wishes = shaped.wishes.understood(template, table)
    asked = _find(table, columns, wishes.headers)
    others = [column for column in columns if column not in asked.values()]
    roles = Roles(
        shaped,
        columns,
        asked.get(wishes.x),
        asked.get(wishes.y),
        asked[wishes.dx] if isinstance(wishes.dx, str) else wishes.dx or None,
        asked[wishes.dy] if isinstance(wishes.dy, str) else wishes.dy or None,
        [asked[header] for header in wishes.group or ()],
        [Cluster(asked[header], ()) for header in wishes.within or ()],
    )
    if template.amount and wishes.amount is None:
        roles = replace(roles, amount=amounts.named_amount(template.amount, others))
    elif wishes.amount:
        roles = replace(roles, amount=asked[wishes.amount] if isinstance(wishes.amount, str) else wishes.amount)
    roles = _with_axes(template, roles, [column for column in others if column is not roles.amount], wishes)
    if roles.amount and wishes.amount is None and not (roles.x and roles.y):
        # The column is needed as x or y, as the protein is that was titrated.
        roles = _with_axes(template, replace(roles, amount=None), others, wishes)
    if not roles.y or (not roles.x and (template.has_x or roles.is_side_by_side)):
        return roles
    if template.has_errors:
        roles = _with_errors(roles, wishes)
    if template.amount and wishes.amount is None and not roles.amount:
        named = amounts.named_amount(template.amount, roles.unused)
        roles = replace(roles, amount=named or amounts.unnamed_amount(template.amount, roles.unused))
    if template.amount and isinstance(roles.amount, ColumnClues):
        roles = replace(roles, has_doses=amounts.are_doses(template.amount, roles.amount, roles.measured))
    return _with_labels(template, roles, wishes) if roles.measured.rows.any() else roles


def _find(table: Table, columns: Sequence[ColumnClues], headers: Sequence[str]) -> dict[str | None, ColumnClues]:
    known = {column.header: column for column in columns}
    found: dict[str | None, ColumnClues] = {}
    for header in headers:
        column = table.column(header)
        if column.missing.all():
            raise DataError(f"The column {quoted(column.header)} of {table.source} is empty. Choose another.")
        if any(other.header == column.header for other in found.values()):
            raise OptionError(f"The column {quoted(column.header)} is chosen twice. Give each part its own column.")
        found[header] = known.get(column.header) or ColumnClues(column, 0, read_header(column.header))
    return found


def _with_axes(template: Template, roles: Roles, others: Sequence[ColumnClues], wishes: Wishes) -> Roles:
    if template.has_x:
        pair = axes.choose_pair(template, others, roles.x, roles.y)
        return replace(roles, x=pair[0], y=pair[1]) if pair else roles
    candidates = [column for column in axes.quantities(others) if not column.words.is_step]
    if wishes.is_side_by_side(template):
        y = roles.y or axes.choose_y(others)
        x = roles.x or axes.choose_y([column for column in others if column is not y])
        return replace(roles, x=x, y=y, is_side_by_side=True)
    if template.compares and not (roles.y or wishes.group) and _are_two_conditions(candidates, others):
        first, second = sorted(candidates, key=lambda column: not is_control(column.header))
        return replace(roles, x=first, y=second, is_side_by_side=True)
    return replace(roles, y=roles.y or axes.choose_y(others))


def _are_two_conditions(candidates: Sequence[ColumnClues], columns: Sequence[ColumnClues]) -> bool:
    """Whether the table has two columns of one kind of measurement, and none that names conditions."""
    if len(candidates) != 2:
        return False
    if any(column.meaning in VARIED or column.counts_rows or column.is_balanced for column in candidates):
        return False
    labels = [column for column in columns if not column.is_quantity and column.meaning not in CLUSTERS]
    if any(column.repeats and column.distinct > 1 and column.meaning is not Meaning.REMARK for column in labels):
        return False
    first, second = candidates
    is_alike = unit_in(first.header) == unit_in(second.header) and first.words == second.words
    return is_alike or is_control(first.header) or is_control(second.header)


def _with_errors(roles: Roles, wishes: Wishes) -> Roles:
    assert roles.x and roles.y
    free = sorted([roles.x, roles.y, *roles.unused], key=lambda column: column.place)
    dx = axes.error_of(roles.x, free) if wishes.dx is None else roles.dx
    dy = axes.error_of(roles.y, free) if wishes.dy is None else roles.dy
    count = axes.count_of(dy, free) if wishes.dy is None and isinstance(dy, ColumnClues) else None
    return replace(roles, dx=dx, dy=dy, count=count)


def _with_labels(template: Template, roles: Roles, wishes: Wishes) -> Roles:
    if wishes.group is None and not roles.is_side_by_side:
        _refuse_unfilled_conditions(_possible_labels(roles))
        conditions = choose_conditions(roles.measured, _possible_labels(roles), template.compares)
        conditions = _with_stacked_conditions(roles, conditions)
        if template.compares and not conditions:
            conditions = last_resort(roles.measured, _possible_labels(roles))
        roles = replace(roles, conditions=conditions)
    if wishes.within is None and roles.measured.rows.any():
        # Conditions that were switched off are to be pooled, and must not come back as clusters.
        pooled = choose_conditions(roles.measured, roles.unused, template.compares) if wishes.group == [] else []
        candidates = [column for column in _possible_labels(roles) if column not in pooled]
        if roles.is_for_each_well:
            candidates = [column for column in candidates if column is not roles.headers_column]
        found = choose_clusters(roles.measured, candidates, roles.conditions)
        roles = replace(roles, clusters=[Cluster(column, ()) for column in found])
    measured = roles.measured
    if not measured.rows.any():
        return roles
    columns = [cluster.column for cluster in roles.clusters]
    clusters = arrange(measured, columns, roles.conditions, roles.x if template.has_x else None, wishes.paired)
    doubtful = in_doubt(measured, columns, roles.conditions)
    if wishes.within is None:
        # Cell 1 to 20 of each mouse turns out to name single rows. The one in doubt stays, for the user to overrule.
        clusters = [cluster for cluster in clusters if measured.has_repeats(cluster.key) or cluster.column is doubtful]
    roles = replace(roles, clusters=clusters)
    if roles.is_side_by_side:
        return replace(roles, is_paired=_has_pairs(roles) if wishes.paired is None else wishes.paired)
    if not doubtful or template.has_x:
        return roles
    (key,) = (cluster.key for cluster in clusters if cluster.column is doubtful)
    return replace(roles, is_paired=not measured.fixes(key, roles.conditions))


def _possible_labels(roles: Roles) -> list[ColumnClues]:
    """What an instrument logs at each x, such as a temperature, is no condition, however regular it looks."""
    columns = [column for column in roles.unused if not _only_names_the_amounts(roles, column)]
    if not (roles.x and (roles.shaped.wide or roles.shaped.time)):
        return columns
    return [column for column in columns if not roles.measured.fixes([roles.x], [column])]


def _only_names_the_amounts(roles: Roles, column: ColumnClues) -> bool:
    """As a well for each concentration does. One mechanism must explain them all, or it says little."""
    amount, measured = roles.amount, roles.measured
    if not isinstance(amount, ColumnClues) or roles.has_doses or column.meaning in (Meaning.PERSON, Meaning.ORGANISM):
        return False
    if column.meaning is Meaning.CONDITION and column.has_names:  # Each drug may have its own dose.
        return False
    return measured.fixes([amount], [column]) and measured.fixes([column], [amount])


def _with_stacked_conditions(roles: Roles, chosen: Sequence[ColumnClues]) -> list[ColumnClues]:
    """Conditions that stood side by side are never pooled, unless a map has said what they are."""
    wide, headers = roles.shaped.wide, roles.headers_column
    if not wide or wide.across not in (Across.CONDITIONS, Across.SETTINGS) or headers not in roles.unused:
        return list(chosen)
    assert headers
    if headers.distinct < 2 or any(column.header in roles.shaped.joined for column in chosen):
        return list(chosen)
    return [headers, *(column for column in chosen if column is not headers)]


def _refuse_unfilled_conditions(columns: Sequence[ColumnClues]) -> None:
    """To pass over such a column would pool its conditions."""
    for column in columns:
        if column.meaning is Meaning.REMARK or column.is_quantity:
            continue
        if fault := unfilled_blocks(column.column):
            raise DataError(f"{fault} If they are no conditions, add --group none.")


def _has_pairs(roles: Roles) -> bool:
    """Whether the two values in a row come from one individual."""
    assert roles.x and roles.y
    if is_before_and_after([roles.x.header, roles.y.header]):
        return True
    is_named = any(column.meaning in INDIVIDUALS and not column.repeats for column in roles.columns)
    return is_named and bool((roles.x.present == roles.y.present).all())
