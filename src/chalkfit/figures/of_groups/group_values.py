"""One quantity in every group: what was measured, what is only a limit, and what must not be shown as a number."""

from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.batch.fits import FitsResult, Flag
from chalkfit.display.wording import has_several_modes, is_not_measured
from chalkfit.errors import OptionError, did_you_mean, listing
from chalkfit.figures.of_groups.flags import scale_among
from chalkfit.figures.scales import Scale, suits_log
from chalkfit.results import Result
from chalkfit.tables.units import with_unit

_LOG_RANGE = 50  # The highest value over the lowest, past which small ones are lost on a linear scale.
_ABSENT = (np.nan, np.nan, np.nan, 0)


@dataclass(frozen=True)
class GroupValues:
    """Each array has an entry for each group. The value is NaN if the fit failed, or did not measure it."""

    title: str
    centre_name: str
    names: list[str]
    flags: list[Flag]
    values: Floats
    lowers: Floats
    uppers: Floats
    sides: Ints  # -1 if the quantity is below its value, +1 if above, and 0 for a measurement

    @property
    def is_measured(self) -> Bools:
        return np.isfinite(self.values) & (self.sides == 0)

    @property
    def is_unmeasured(self) -> Bools:
        """Whether it lacks a number, although its fit did not fail."""
        return np.isnan(self.values) & np.array([flag not in ("fail", "no fit") for flag in self.flags])

    def scale(self, is_log: bool | None, others: tuple[Floats, ...] = ()) -> Scale:
        """Covers the measured values, and the `others` of those groups."""
        measured = self.values[self.is_measured]
        if is_log and (measured <= 0).any():
            raise OptionError(f"{self.title} has values of zero or less, which a log scale cannot show. Use log=False.")
        if is_log is None:
            is_log = self._suits_log()
        covered = np.column_stack([self.values, *others])
        covered[~self.is_measured] = np.nan
        return scale_among(list(covered), self.flags, bool(is_log))

    def _suits_log(self) -> bool:
        """An interval that reaches below zero shows that the quantity has a sign, unless a poor Gaussian gave it."""
        measured = self.values[self.is_measured]
        is_sound = np.array([flag == "ok" for flag in self.flags])
        if not len(measured) or measured.min() <= 0 or (self.lowers[is_sound] < 0).any():
            return False
        scale = self.scale(is_log=True)
        in_view = measured[scale.holds(measured)]
        return suits_log(in_view) or scale.high > _LOG_RANGE * scale.low


def values_of(fits: FitsResult, name: str) -> GroupValues:
    """The value is the one that the table leads with."""
    rows, unit, method = [], None, ""
    for group_name, group in fits.items():
        result = group.result()
        if result and name in result.estimates:
            unit, method = result.estimates[name].unit, result.method
            rows.append(_ABSENT if fits.flags[group_name] == "fail" else _numbers(result, name))
        else:
            rows.append(_ABSENT)
    if unit is None:
        known = fits.shared_quantities()
        others = f", only {listing(known)}.{did_you_mean(str(name), known)}" if known else f". {fits.verdict}"
        raise OptionError(f"There is no '{name}' to draw{others}")
    values, lowers, uppers, sides = np.array(rows, float).T
    centre_name = "mode" if method == "map" else "posterior mean"
    flags = list(fits.flags.values())
    return GroupValues(with_unit(name, unit), centre_name, list(fits), flags, values, lowers, uppers, sides.astype(int))


def _numbers(result: Result, name: str) -> tuple[float | None, float | None, float | None, int]:
    estimate = result.estimates[name]
    if is_not_measured(result, name):
        return _ABSENT
    for side, limit in ((-1, estimate.upper_limit), (1, estimate.lower_limit)):
        if limit is not None:
            return limit, None, None, side
    if has_several_modes(result, name):
        return _ABSENT
    if result.method == "map":
        return estimate.map, estimate.lower, estimate.upper, 0
    return estimate.median if estimate.sd is None else estimate.mean, estimate.lower, estimate.upper, 0
