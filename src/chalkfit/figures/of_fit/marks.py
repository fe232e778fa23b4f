"""The data as they are drawn: each row, or the mean of each set of replicates."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from chalkfit.arrays import Bools, Floats, Ints, combined
from chalkfit.errors import counted
from chalkfit.figures.of_fit.arrangement import Arrangement
from chalkfit.figures.points import draw_points, mark_size
from chalkfit.figures.scales import Scale


@dataclass(frozen=True)
class Marks:
    """Each array has an entry for each mark."""

    rows: Ints  # of the response. A mean has one of its rows.
    x: Floats
    y: Floats
    errors: Floats | None
    sides: Ints  # as in Observations
    floors: Floats  # the least that it can be, if it lies between two limits; otherwise -inf
    counts: Ints | None = None  # of what each mean is taken over. A limit, which stays as it is, has 0.

    @classmethod
    def of_rows(cls, plan: Arrangement, x: Floats) -> "Marks":
        seen = plan.seen
        floors = (seen.floors + seen.distribution.is_discrete) / plan.divisor(plan.own_rows)
        return cls(np.arange(len(seen)), x, plan.y, plan.errors, seen.sides, floors)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, kept: Bools | Ints) -> "Marks":
        return Marks(**{name: None if values is None else values[kept] for name, values in vars(self).items()})  # type: ignore[arg-type]

    def extent(self, is_log: bool) -> Floats:
        """What an axis must hold to show each with its error bar or its interval."""
        errors = 0 if self.errors is None else np.nan_to_num(self.errors)
        found = np.concatenate([self.y, self.y - errors, self.y + errors, self.floors])
        return found[found > (0 if is_log else -np.inf)]

    def from_centre(self, centre: Floats, is_log: bool) -> "Marks":
        """As residuals. `centre` has an entry for each row of the response."""
        own = centre[self.rows]
        floors = np.where(np.isfinite(self.floors), departure(self.floors, own, is_log), -np.inf)
        return replace(self, y=departure(self.y, own, is_log), errors=None if is_log else self.errors, floors=floors)

    def draw(self, ax: Axes, colour: str, marker: str = "o", size: float = 1) -> None:
        if self.counts is None or self.errors is None:
            draw_points(ax, self.x, self.y, colour, marker, self.sides, self.errors, size, self.floors)
            return
        means, limits = self.take(self.counts > 0), self.take(self.counts == 0)
        size, of_limits = size * mark_size(len(means)), size
        look: dict[str, Any] = {"ms": 1.1 * size, "mec": "white", "mew": 0.4, "elinewidth": 0.8, "zorder": 2.6}
        bars = ax.errorbar(means.x, means.y, means.errors, fmt=marker, color=colour, capsize=0.4 * size, **look)
        for cap in bars.lines[1]:
            cap.set(markeredgecolor=colour, markeredgewidth=0.8)
        draw_points(ax, limits.x, limits.y, colour, marker, limits.sides, None, of_limits, limits.floors)


def departure(values: Floats, centre: Floats, is_log: bool) -> Floats:
    """From the centre: a ratio on a log axis, and otherwise a difference."""
    with np.errstate(all="ignore"):
        return values / centre if is_log else values - centre


def means_of(marks: Marks, sets: Ints, units: Ints, is_sem: bool) -> Marks:
    """The mean of each of the `sets`, with its standard deviation or its standard error.

    The rows of one of the `units`, such as a litter, are not independent, so they count as one: their mean. Both
    arrays have an entry for each mark. A set that holds a limit has no mean, and keeps its marks.
    """
    has_limit = np.isin(sets, sets[marks.sides != 0])
    limits, measured = marks.take(has_limit), marks.take(~has_limit)
    sets = combined(sets[~has_limit])
    units = combined(sets, units[~has_limit])
    sizes, first_of_unit = np.bincount(units), np.unique(units, return_index=True)[1]
    x, y = (np.bincount(units, values) / sizes for values in (measured.x, measured.y))

    own = sets[first_of_unit]
    counts = np.bincount(own)
    x, means = (np.bincount(own, values) / counts for values in (x, y))
    with np.errstate(all="ignore"):
        deviations = np.sqrt(np.bincount(own, (y - means[own]) ** 2) / (counts - 1))
    return Marks(
        rows=np.append(measured.rows[np.unique(sets, return_index=True)[1]], limits.rows),
        x=np.append(x, limits.x),
        y=np.append(means, limits.y),
        errors=np.append(deviations / np.sqrt(counts) if is_sem else deviations, np.full(len(limits), np.nan)),
        sides=np.append(np.zeros(len(x), np.intp), limits.sides),
        floors=np.append(np.full(len(x), -np.inf), limits.floors),
        counts=np.append(counts, np.zeros(len(limits), np.intp)),
    )


def in_view(marks: Marks, x: Scale, y: Scale) -> Marks:
    return marks.take(x.has_place_for(marks.x) & ~x.is_beyond_limits(marks.x) & y.has_place_for(marks.y))


def left_out(marks: Marks, x: Scale, y: Scale) -> dict[str, str]:
    """For each reason why some are not seen: words for the legend, if it is not plain to see, and a sentence."""
    noun = "point" if marks.counts is None else "mean"
    has_place = x.has_place_for(marks.x) & y.has_place_for(marks.y)
    found = {}
    if lacking := counted(int((~has_place).sum()), noun) if not has_place.all() else "":
        found[f"{lacking} ≤ 0 not shown"] = f"Not shown: {lacking} at zero or less, for which a log axis has no place."
    if beyond := int(((x.is_beyond_limits(marks.x) | y.is_beyond_limits(marks.y)) & has_place).sum()):
        found[""] = f"Not shown: {counted(beyond, noun)} beyond the ends of the axes."
    return found
