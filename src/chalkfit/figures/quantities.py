"""Which of a result's quantities to draw, and what the result knows of each."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.axis import Axis

from chalkfit.binding.quantity import base_name
from chalkfit.display.hidden import shown_names
from chalkfit.errors import OptionError, did_you_mean, listing
from chalkfit.figures.labels import tell_apart, width_of
from chalkfit.figures.scales import ROUNDING
from chalkfit.results import Result
from chalkfit.tables.units import with_unit

Names = str | Sequence[str] | None


def has_gaussian(result: Result, *names: str) -> bool:
    return all(name in (result.covariance or {}) and result.estimates[name].map is not None for name in names)


def label_of(result: Result, name: str) -> str:
    return with_unit(name, result.estimates[name].unit)


def labels_of(result: Result, names: Sequence[str], width: float, lines: int = 2) -> list[str]:
    return tell_apart([label_of(result, name) for name in names], width, lines, has_heading=False).texts


def label_axes(result: Result, names: Sequence[str], axes: Sequence[Axis], width: float) -> None:
    """A power of ten, or a number to add, moves from the corner of each axis into its label. Its ticks must be set."""
    for axis, text in zip(axes, labels_of(result, names, width), strict=True):
        formatter = axis.get_major_formatter()
        formatter.set_locs(list(axis.get_majorticklocs()))
        offset = formatter.get_offset()
        if re.fullmatch(r"1e\D?\d+", offset):  # A factor, not a number to add.
            offset = f"/ {offset}"
        is_short = width_of(f"{text.splitlines()[-1]} {offset}") <= width
        axis.set_label_text((" " if is_short else "\n").join(filter(None, [text, offset])))
        axis.offsetText.set_visible(False)


def is_drawable(result: Result, name: str) -> bool:
    if not result.draws:
        return has_gaussian(result, name)
    draws = result.draws[name]
    return bool(np.isfinite(draws).all() and np.ptp(draws) > ROUNDING * np.abs(draws).max())


def expand(known: Sequence[str], names: str | Sequence[str]) -> list[str]:
    """A name without its brackets stands for all of its levels."""
    found = []
    for name in [names] if isinstance(names, str) else names:
        if not (matches := [other for other in known if name in (other, base_name(other))]):
            bases = dict.fromkeys(map(base_name, known))
            raise OptionError(f"There is no '{name}' to draw, only {listing(bases)}.{did_you_mean(str(name), known)}")
        found += matches
    if not found:
        raise OptionError(f"Name at least one of {listing(known)}.")
    return list(dict.fromkeys(found))


def foremost(names: Sequence[str], most: int) -> list[str]:
    """Those without levels come first, then the first level of each, and so on. They keep their order."""
    levels_seen: Counter[str] = Counter()
    ranks = {}
    for name in names:
        if "[" in name:
            levels_seen[base_name(name)] += 1
        ranks[name] = levels_seen[base_name(name)]
    kept = set(sorted(names, key=ranks.__getitem__)[:most])
    return [name for name in names if name in kept]


def choose(result: Result, names: Names, by_default: int, most: int) -> tuple[list[str], str]:
    """What to draw, and a sentence on what that leaves out. More than `most` names are refused."""
    if names is not None:
        chosen = expand(list(result.estimates), names)
        if len(chosen) > most:
            raise OptionError(
                f"{len(chosen)} quantities are more than this figure's limit of {most}. "
                "Name fewer, or show the levels of one with figures.intervals."
            )
        if lacking := [name for name in chosen if not is_drawable(result, name)]:
            why = "is constant or undefined in the draws" if result.draws else "has neither draws nor a covariance"
            raise OptionError(f"{lacking[0]} cannot be drawn: it {why}. Leave it out, or fit with another method.")
        return chosen, ""
    parameters = [name for name in shown_names(result) if not result.estimates[name].is_derived]
    if not (chosen := foremost([name for name in parameters if is_drawable(result, name)], by_default)):
        raise OptionError(f"This fit has neither draws nor a Gaussian approximation to draw. {result.verdict}")
    if len(chosen) < len(parameters):
        return chosen, f" Shown are {len(chosen)} of the {len(parameters):,} parameters."
    return chosen, ""
