"""The legend, with any heading that the figure needs."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from types import MappingProxyType
from typing import Any

from matplotlib.axes import Axes

from chalkfit.figures.canvas import GAP, make_room, root_of, text_size_of
from chalkfit.figures.labels import POINTS_AN_INCH, letters_in, literal, tell_apart, width_of

_NONE: Mapping[str, Any] = MappingProxyType({})
_WIDEST, _MOST_LINES = 44, 3  # of an entry
_MANY, _WIDEST_OF_MANY = 6, 26  # More groups get shorter names, so that they stand in several columns.
_HANDLE_LETTERS = 6.6  # the room that an entry's mark and its gaps take
_USUAL_LINES = 2  # for which a figure's height allows
_INCHES_A_LINE = 1.6 / POINTS_AN_INCH  # for each point of the text's size


def add_legend(
    ax: Axes,
    entries: Mapping[str, Any],
    is_own: bool = True,
    groups: Mapping[str, Any] = _NONE,
    headings: Sequence[str | None] = (),
) -> None:
    """Above the panels of our own figure, where it hides nothing; inside axes that were given.

    `groups` come first. They have users' names, and any words that they all share join the `headings`.
    """
    figure, size = root_of(ax), text_size_of(ax)
    room = letters_in(figure.get_figwidth() - GAP, size)
    width = min(_WIDEST, room - _HANDLE_LETTERS)
    names, shared = tell_apart(list(groups), min(width, _WIDEST_OF_MANY) if len(groups) > _MANY else width, _MOST_LINES)
    labels = [*names, *(literal(label, width) for label in entries)]
    handles = [*groups.values(), *entries.values()]
    heading = "\n".join(literal(line, room - _HANDLE_LETTERS, _MOST_LINES) for line in (*headings, shared) if line)
    style: dict[str, Any] = {"frameon": False, "fontsize": size, "handlelength": 1.5, "columnspacing": 1.3}
    style |= {"title": heading or None, "title_fontsize": size}
    if not is_own:
        if labels:
            ax.legend(handles, labels, **style)
        elif heading:
            ax.set_title(heading, fontsize=size)
        return
    lines = len(heading.splitlines())
    if labels:
        columns = legend_columns(labels, room)
        legend = figure.legend(handles, labels, loc="outside upper center", ncols=len(columns), **style)
        legend.get_title().set_multialignment("center")
        lines += max(len("\n".join(column).splitlines()) for column in columns)
    elif heading:
        figure.suptitle(heading, fontsize=size)
    make_room(figure, (lines - _USUAL_LINES) * size * _INCHES_A_LINE)


def legend_columns(labels: Sequence[str], room: float) -> list[Sequence[str]]:
    """As Matplotlib fills them, for the fewest rows that fit into `room` letters."""
    for rows in range(1, len(labels)):
        count = math.ceil(len(labels) / rows)
        short, longer = divmod(len(labels), count)
        starts = [n * short + min(n, longer) for n in range(count + 1)]
        columns = [labels[first:last] for first, last in pairwise(starts)]
        widths = (max(width_of(line) for label in column for line in label.split("\n")) for column in columns)
        if sum(widths) + count * _HANDLE_LETTERS <= room:
            return columns
    return [labels]
