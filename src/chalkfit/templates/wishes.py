"""What the user asked of a draft."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from chalkfit.errors import OptionError
from chalkfit.exploration.side_by_side import Across
from chalkfit.tables import Table
from chalkfit.tables.spelling import quoted
from chalkfit.templates.catalogue import Template

# In place of a header, this switches a choice off, unless the table has such a column.
_OFF = "none"


@dataclass(frozen=True)
class Wishes:
    """Headers. None leaves the choice to chalkfit, and an empty list switches it off."""

    x: str | None = None
    y: str | None = None
    group: Sequence[str] | None = None
    within: Sequence[str] | None = None
    paired: bool | None = None
    # A header, or one standard error for all rows. An error of 0 switches the choice off.
    dx: str | float | None = None
    dy: str | float | None = None
    amount: str | float | None = None  # likewise, for a mechanism's dose or concentration
    across: Across | None = None  # what the columns are that y stacks
    each: Sequence[str] = ()  # columns whose levels will be fitted apart, so that the model is that of one

    @property
    def headers(self) -> list[str]:
        named = [self.x, self.y, self.dx, self.dy, self.amount, *(self.group or ()), *(self.within or ())]
        return [header for header in named if isinstance(header, str)]

    def is_side_by_side(self, template: Template) -> bool:
        """Whether the two conditions are the columns x and y."""
        return template.compares and not self.group and (self.x is not None or self.group is not None)

    def _check(self, template: Template) -> None:
        if self.x is not None and not (template.has_x or self.is_side_by_side(template)):
            raise OptionError(
                f"The template {template.name} has no x here. Leave out --x, and name the measurements with --y."
            )
        if not template.has_errors and (self.dx or self.dy):
            raise OptionError(
                f"The template {template.name} takes no --dx or --dy. Leave them out, or use errors-in-x."
            )
        if self.amount and not template.amount:
            raise OptionError(f"The template {template.name} takes no --amount. Leave it out.")

    def understood(self, template: Template, table: Table | None) -> "Wishes":
        """With "none" and numbers told from headers. Raises OptionError for what the template cannot do."""
        wishes = replace(
            self,
            group=_without_off(self.group, table),
            within=_without_off(self.within, table),
            dx=_header_or_size("dx", self.dx, table),
            dy=_header_or_size("dy", self.dy, table),
            amount=_header_or_size("amount", self.amount, table, "number"),
        )
        wishes._check(template)
        return wishes


def _is_off(header: str, table: Table | None) -> bool:
    return header.strip().casefold() == _OFF and not (table and table.has(header))


def _without_off(headers: Sequence[str] | None, table: Table | None) -> list[str] | None:
    return None if headers is None else [header for header in headers if not _is_off(header, table)]


def _header_or_size(
    option: str, given: str | float | None, table: Table | None, kind: str = "standard error"
) -> str | float | None:
    if given is None or (isinstance(given, str) and table and table.has(given)):
        return given
    if isinstance(given, str) and _is_off(given, table):
        return 0.0
    try:
        size = float(given)
    except ValueError:
        return given
    if not 0 <= size < math.inf:
        raise OptionError(f"--{option} is {quoted(str(given))}. Give a positive {kind}, or a column of them.")
    return size
