"""What an experiment should achieve, such as "EC50 within 10%" or "difference excludes 0"."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.binding.quantity import base_name
from chalkfit.errors import OptionError, did_you_mean, listing
from chalkfit.planning.prospect import Screened
from chalkfit.planning.refit import RefitEstimate
from chalkfit.simulation.values import level_key
from chalkfit.tables.spelling import quoted

_GOAL = re.compile(
    r"(?P<name>.+?)\s*(?P<kind>(?<=\s)(?:within|excludes|above|below)|[<>])\s*(?:±|\+/?-)?\s*"
    r"(?P<number>[+\-−]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*(?P<unit>.*)"
)
_SIGNS = {">": "above", "<": "below"}
_OF_ITS_VALUE = "% of its value"
# Chance moves a width by about this share. Margins for widths are counted in it, as those for estimates are in errors.
_SCATTER_OF_A_WIDTH = 0.1


@dataclass(frozen=True)
class Goal:
    name: str  # of one quantity
    kind: str  # "within", "excludes", "above" or "below"
    value: float
    is_relative: bool  # whether `value` is a share of the estimate

    def is_met(self, found: RefitEstimate) -> bool:
        if self.kind == "within":
            return bool((found.upper - found.lower) / 2 <= self._allowed(found.median))
        is_above, is_below = found.lower > self.value, found.upper < self.value
        return {"above": is_above, "below": is_below, "excludes": is_above or is_below}[self.kind]

    def is_true(self, truths: Floats) -> Bools:
        """Whether enough data would meet it."""
        sides = {"above": truths > self.value, "below": truths < self.value}
        return sides.get(self.kind, np.ones(len(truths), bool))

    @np.errstate(all="ignore")
    def margins(self, screened: Screened, reach: float) -> Floats:
        """By how much the screen expects it to be met, at each truth, in about the units by which chance moves that."""
        if self.kind == "within":
            return np.log(self._allowed(screened.estimate) / (reach * screened.sd)) / _SCATTER_OF_A_WIDTH
        scores = (screened.estimate - self.value) / screened.sd
        return {"above": scores, "below": -scores, "excludes": np.abs(scores)}[self.kind] - reach

    def _allowed(self, estimate: Floats | float) -> Floats | float:
        return self.value * np.abs(estimate) if self.is_relative else self.value


def read_goals(texts: Sequence[str], units: Mapping[str, str]) -> list[Goal]:
    """`units` has every quantity. A goal for a name with levels holds for each of them."""
    return [goal for text in texts for goal in _read(text, units)]


def _read(text: str, units: Mapping[str, str]) -> list[Goal]:
    if not (isinstance(text, str) and (match := _GOAL.fullmatch(text.strip()))):
        name = next(iter(units))
        raise OptionError(
            f"--goal: {quoted(str(text))} is not a goal. Write one as '{name} within 10%', '{name} within 0.5', "
            f"'{name} excludes 0', '{name} above 1' or '{name} below 1'."
        )
    names = quantities_called(match["name"], list(units), "--goal")
    kind = _SIGNS.get(match["kind"], match["kind"])
    value, unit = float(match["number"].replace("−", "-")), units[names[0]]
    is_relative = kind == "within" and match["unit"] in ("%", _OF_ITS_VALUE)
    start = f"{match['name']} {kind} {match['number']}"
    if is_relative and match["unit"] == unit:
        raise OptionError(
            f"--goal: {match['name']} is itself in %, so {quoted(text)} can mean two things. "
            f"Write '{start}' for percentage points, or '{start}{_OF_ITS_VALUE}'."
        )
    if not is_relative and match["unit"] not in ("", unit):
        own = f"a number in {unit}" if unit else "a plain number in the model's units"
        apart = " Give each goal a --goal of its own." if _GOAL.fullmatch(match["unit"]) else ""
        raise OptionError(f"--goal: {quoted(text)} should end with {own}, such as 0.5.{apart}")
    if not math.isfinite(value) or (kind == "within" and value <= 0):
        raise OptionError(f"--goal: no interval can meet {quoted(text)}. Give a number above 0.")
    return [Goal(name, kind, value / 100 if is_relative else value, is_relative) for name in names]


def quantities_called(text: str, known: Sequence[str], option: str) -> list[str]:
    """One quantity, or every level of one."""
    found = [name for name in known if level_key(text) in (level_key(name), base_name(name))]
    if not found:
        listed = [name for name in known if base_name(name) == base_name(text).strip()]
        listed = listed or list(dict.fromkeys(map(base_name, known)))
        is_formula = not base_name(text).strip().isidentifier()
        remedy = ("" if is_formula else did_you_mean(text, listed)) or " To plan for another, define it in the model."
        raise OptionError(f"{option}: the model has no quantity {quoted(text)}. It has {listing(listed)}.{remedy}")
    return found
