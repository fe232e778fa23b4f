"""From the options of `chalkfit.plot`, as users write them, to checked values."""

import math
import re
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np

from chalkfit.errors import OptionError, did_you_mean, listing
from chalkfit.figures.canvas import installed_fonts
from chalkfit.figures.of_fit.choices import BandKind, Points
from chalkfit.figures.of_fit.page import MM_AN_INCH
from chalkfit.figures.scales import OPEN, Limits
from chalkfit.tables.spelling import label

Texts = str | Sequence[str]
# Text such as "0 to 100", or a pair. Either end may be left open.
RangeLike = str | Sequence[float | None] | None
# Text such as "85x60", a width, or a pair.
SizeLike = str | float | Sequence[float] | None

_MILLIMETRES = (25, 1000)  # from a thumbnail to a poster
_POINTS = (4, 40)


def texts_of(given: Any) -> tuple[str, ...]:
    return tuple(map(label, given)) if isinstance(given, list | tuple) else (label(given),)


def columns_of(given: Texts | bool | None, option: str) -> tuple[str, ...] | None:
    """None leaves the choice open, and an empty tuple asks for none."""
    if given is None or given is True:
        return None
    texts = () if given is False else texts_of(given)
    if "" in texts:
        raise OptionError(f"{option} takes the header of a column, or the word none.")
    return () if texts == ("none",) else texts


def points_of(given: Any) -> Points:
    if (word := str(given).lower()) not in get_args(Points):
        raise OptionError(f"--points is {listing(get_args(Points), last='or')}, not {given!r}.")
    return next(choice for choice in get_args(Points) if choice == word)


def bands_of(given: Texts | bool) -> tuple[BandKind, ...] | None:
    if isinstance(given, bool):
        return None if given else ()
    if unknown := [text for text in texts_of(given) if text not in get_args(BandKind)]:
        raise OptionError(f"--band is {listing(get_args(BandKind), last='or')}, not {unknown[0]!r}.")
    return tuple(kind for kind in get_args(BandKind) if kind in texts_of(given))


def limits_of(given: RangeLike, option: str) -> tuple[Limits, bool]:
    """From low to high, and whether they were given the other way round."""
    if given is None:
        return OPEN, False
    ends = _numbers(given, between=r"to|:")
    if not ends or len(ends) != 2 or ends == [None, None]:
        raise OptionError(f'{option} takes two ends, as in "0 to 100", or one, as in "0 to", not {given!r}.')
    first, last = ends
    if first == last:
        raise OptionError(f"{option}: both ends are {first:g}. Give two that differ.")
    is_reversed = first is not None and last is not None and first > last
    return (last, first) if is_reversed else (first, last), is_reversed


def inches_in(size: SizeLike) -> tuple[float | None, float | None]:
    """The width and the height."""
    if size is None:
        return None, None
    sides = _numbers(size.replace("mm", "") if isinstance(size, str) else size, between=r"[x×X]|by")
    if not sides or len(sides) > 2 or None in sides:
        raise OptionError(f"--size takes a width in millimetres, or a width and a height as in 85x60, not {size!r}.")
    least, most = _MILLIMETRES
    if not all(least <= side <= most for side in sides if side is not None):
        raise OptionError(f"--size is in millimetres, from {least} to {most:,}, not {size!r}. An inch has 25.4.")
    width, height = (side and side / MM_AN_INCH for side in [*sides, None][:2])
    return width, height


def font_size_of(points: Any) -> float | None:
    least, most = _POINTS
    if points is not None and not (isinstance(points, int | float) and least <= points <= most):
        raise OptionError(f"--font-size is in points, from {least} to {most}, not {points!r}.")
    return points


def font_of(name: str | None) -> str:
    if name is None:
        return ""
    known = installed_fonts()
    if not (font := next((font for font in known if font.casefold() == str(name).casefold()), None)):
        raise OptionError(
            f"--font: this computer has no font {name!r}.{did_you_mean(str(name), known)} "
            "Install it, or leave out --font and change the font in a drawing program."
        )
    return font


def _numbers(given: Any, between: str) -> list[float | None] | None:
    """With None for each that is left out. None if one is no finite number."""
    if isinstance(given, str):
        given = [part.strip().replace("−", "-") or None for part in re.split(between, given)]
    try:
        found = [None if part is None else float(part) for part in (given if np.iterable(given) else [given])]
    except (TypeError, ValueError):
        return None
    return found if all(math.isfinite(number) for number in found if number is not None) else None
