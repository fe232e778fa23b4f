"""How the groups of a table's rows are told apart."""

from typing import Any

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.exploration.summary import ExplorationResult
from chalkfit.figures.canvas import COLOURS, GREY, MARKERS

MOST_STYLES = 12  # six colours, each with two markers or dashes
_DASHES = ("-", "--")


def shown_groups(found: ExplorationResult) -> dict[str, Ints]:
    """Those past the last that can be told apart are pooled."""
    items = list(found.groups.items())
    if len(items) <= MOST_STYLES + 1:
        return dict(items)
    rest = items[MOST_STYLES:]
    return dict(items[:MOST_STYLES]) | {f"{len(rest):,} more": np.concatenate([rows for _, rows in rest])}


def style_of(group: int) -> tuple[str, str]:
    """A colour and a marker. No two of the first 36 groups have both the same."""
    return COLOURS[group % len(COLOURS)], MARKERS[(group + group // len(COLOURS)) % len(MARKERS)]


def group_style(group: int) -> tuple[str, str]:
    return style_of(group) if group < MOST_STYLES else (GREY, ".")


def dashes_of(group: int) -> Any:
    return _DASHES[group // len(COLOURS) % 2]
