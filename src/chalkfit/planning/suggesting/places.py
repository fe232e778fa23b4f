"""The places, such as doses or times, among which to choose."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Floats, spanned_by
from chalkfit.binding.roles import column_named
from chalkfit.errors import OptionError, listing
from chalkfit.language import Model
from chalkfit.simulation.blueprint import Blueprint
from chalkfit.simulation.design import NUMBER, numeric_settings, stated_cells
from chalkfit.tables.spelling import quoted

# Text such as "dose=0:100", several such texts, or the two ends for each column.
Within = str | Sequence[str] | Mapping[str, Sequence[float]]

_RANGE = re.compile(rf"(?P<name>.+?)\s*=\s*(?P<low>{NUMBER})\s*(?::|\sto\s)\s*(?P<high>{NUMBER})(?P<log>\s+log)?")
# For one, two and three columns: about how many evenly spaced values each gets, and as many again on a log scale.
_VALUES = (51, 11, 5)
_ROUND_STEPS = np.array([1, 2, 5, 10])
# The log scale of a range that starts at 0 spans the first factor, or reaches the second below a pilot's least value.
_SPAN_ABOVE_ZERO, _BELOW_THE_PILOT = 1e4, 10
_LEAST_SPAN_FOR_LOGS = 10
_DIGITS = 2  # of a value on the log scale, which someone has to pipette
_FEWEST_ADDED = 3  # to test a shape: each place beyond those that fix the curve is one chance to see it fail


@dataclass(frozen=True)
class Allowed:
    """The range of one column."""

    name: str
    low: float
    high: float
    is_log: bool = False

    def spaced(self, model: Model, count: int) -> Floats:
        text = f"{self.low!r} to {self.high!r}{' log' if self.is_log else ''}"
        return stated_cells(model, {self.name: text}, count)[self.name]

    def candidates(self, count: int, measured: Floats) -> Floats:
        """`measured` are the pilot's values."""
        positive = measured[measured > 0]
        least = self.low or (positive.min() / _BELOW_THE_PILOT if len(positive) else self.high / _SPAN_ABOVE_ZERO)
        has_logs = 0 < least * _LEAST_SPAN_FOR_LOGS < self.high
        logs = [float(f"{value:.{_DIGITS}g}") for value in np.geomspace(least, self.high, count)] if has_logs else []
        evens = [] if has_logs and self.is_log else self._round_values(count)
        return np.unique(np.clip([self.low, self.high, *evens, *logs], self.low, self.high))

    def _round_values(self, count: int) -> list[float]:
        """About so many, evenly spaced."""
        wanted = (self.high - self.low) / (count - 1)
        power = math.floor(math.log10(wanted))
        steps = _ROUND_STEPS * 10.0**power
        step = float(steps[np.abs(np.log(steps / wanted)).argmin()])
        return [round(n * step, -power) for n in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]


def read_within(model: Model, within: Within) -> list[Allowed]:
    if isinstance(within, Mapping):
        within = [f"{name}={':'.join(map(str, np.ravel(ends)))}" for name, ends in within.items()]
    found = [_read(model, text) for text in ([within] if isinstance(within, str) else within)]
    if len({allowed.name for allowed in found}) < len(found) or len(found) > len(_VALUES):
        raise OptionError(
            f"--within takes one range each for up to {len(_VALUES)} columns. State the others with --at."
        )
    return found


def _read(model: Model, text: str) -> Allowed:
    if not (match := _RANGE.fullmatch(str(text).strip())):
        raise OptionError(f"--within takes a column and its range, as in --within dose=0:100, not {quoted(str(text))}.")
    name = column_named(model, match["name"], "--within")
    numbers = numeric_settings(model)
    if name not in numbers:
        others = f"Choose {listing(numbers, last='or')}." if numbers else "This model has none, so leave out --suggest."
        raise OptionError(f"--within: {name} is not a number that is set before measuring. {others}")
    of_doses = model.columns_in(*(cell for doses in model.dose_tables for cell in doses.cells))
    if name in of_doses and name not in (mechanism.time for mechanism in model.mechanisms):
        raise OptionError(
            f"--within: {name} belongs to the doses in the table, and --suggest chooses only where to measure. "
            "To compare regimens, give a table for each with --design."
        )
    low, high = float(match["low"]), float(match["high"])
    if not (low < high and math.isfinite(high - low)) or (match["log"] and low <= 0):
        raise OptionError(f"--within {text}: write the lower end first{', and above 0' if match['log'] else ''}.")
    return Allowed(name, low, high, bool(match["log"]))


def candidate_places(ranges: Sequence[Allowed], fitted: Blueprint | None, thinning: int = 1) -> Floats:
    """As places × columns, in ascending order."""
    count = max(_VALUES[len(ranges) - 1] // thinning, _VALUES[-1])
    axes = [own.candidates(count, fitted.measured.cells[own.name] if fitted else np.empty(0)) for own in ranges]
    return spanned_by(np.ix_(*axes))


def pilot_places(fitted: Blueprint, ranges: Sequence[Allowed]) -> Floats:
    return np.column_stack([fitted.measured.cells[own.name] for own in ranges])


def even_places(model: Model, ranges: Sequence[Allowed], count: int) -> Floats:
    """A grid of at least so many."""
    each = max(2, math.ceil(count ** (1 / len(ranges))))
    return spanned_by(np.ix_(*(own.spaced(model, each) for own in ranges)))


def within_reach(candidates: Floats, known: Floats) -> Floats:
    """Those in the range of the `known` places. Far beyond it, most curves show nothing: all die, or none."""
    return candidates[((known.min(axis=0) <= candidates) & (candidates <= known.max(axis=0))).all(axis=1)]


@np.errstate(invalid="ignore")
def with_places_between(chosen: Floats, candidates: Floats) -> Floats:
    """The distinct chosen places, then as many more, each as far as can be from those before it."""
    lowest = candidates.min(axis=0)
    spans = np.ptp(candidates, axis=0)
    first = np.where(chosen > lowest, chosen - lowest, spans).min(axis=0)
    # Distances are linear up to about the first chosen place, and logarithmic beyond. That suits doses and times alike.
    # The more decades there are above that place, the further below it the logarithmic part starts.
    units = first / (1 + np.log10(spans / first))
    ends = np.arcsinh(spans / units)

    def scaled(places: Floats) -> Floats:
        return np.nan_to_num(np.arcsinh((places - lowest) / units) / ends)

    found = np.unique(chosen, axis=0)
    for _ in range(max(len(found), _FEWEST_ADDED)):
        distances = np.linalg.norm(scaled(candidates)[:, None] - scaled(found), axis=2).min(axis=1)
        found = np.vstack([found, candidates[distances.argmax()]])
    return found


def in_order(places: Floats) -> Floats:
    return places[np.lexsort(places.T[::-1])]
