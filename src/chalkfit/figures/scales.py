"""Linear axes, log axes, and log axes that keep a place for zero."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullFormatter, ScalarFormatter

from chalkfit.arrays import Floats

Side = Literal["x", "y"]
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Scale:
    """Covers the values from `low` to `high`. A log scale with a zero shows it to the left of a break."""

    low: float
    high: float
    is_log: bool = False
    has_zero: bool = False

    @classmethod
    def of(cls, values: Floats, is_log: bool | None = None) -> "Scale":
        values = values[np.isfinite(values)]
        if not len(values):
            return cls(0, 1)
        is_log = suits_log(values) if is_log is None else is_log
        shown = values[values > 0] if is_log else values
        low, high = float(shown.min()), float(shown.max())
        if high - low <= 1e-13 * abs(high):
            low, high = (low / 2, high * 2) if is_log else (low - (abs(low) or 1) / 2, high + (abs(high) or 1) / 2)
        return cls(low, high, is_log, is_log and bool((values == 0).any()))

    def forward(self, values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.log(values) if self.is_log else values

    def back(self, values: Floats) -> Floats:
        return np.exp(values) if self.is_log else values

    def spaced(self, count: int) -> Floats:
        return (np.geomspace if self.is_log else np.linspace)(self.low, self.high, count)

    def widened(self, share: float) -> "Scale":
        ends = self.forward(np.array([self.low, self.high]))
        low, high = self.back(ends + np.array([-share, share]) * np.ptp(ends))
        return Scale(low, high, self.is_log, self.has_zero)

    @property
    def threshold(self) -> float:
        """Where the log part of an axis with a zero begins."""
        return self.widened(0.04).low

    def apply(self, ax: Axes, side: Side, margin: float = 0.04, ticks: int = 7) -> None:
        axis, shown = getattr(ax, f"{side}axis"), self.widened(margin)
        set_scale, set_limits = getattr(ax, f"set_{side}scale"), getattr(ax, f"set_{side}lim")
        if not self.is_log:
            set_limits(shown.low, shown.high)
            if ticks < 7:
                ax.locator_params(side, nbins=ticks, steps=[1, 2, 5, 10])
            # An offset in the corner is easily missed, so it is kept for when the digits would not fit.
            is_narrow = bool(shown.high - shown.low < 1e-4 * abs(shown.high))  # Matplotlib takes np.True_ for 1.
            axis.set_major_formatter(_WholeOffset())
            ax.ticklabel_format(axis=side, useOffset=is_narrow, scilimits=(-4, 5))
            return
        major, minor = _log_ticks(shown.low, shown.high, ticks)
        if self.has_zero:
            set_scale("symlog", linthresh=self.threshold, linscale=0.11 * math.log10(self.high / self.low))
            major = [0, *major]
            across = {"xdata": [0.55 * self.threshold, 0.7 * self.threshold], "ydata": [0, 0]}
            places = across.values() if side == "x" else reversed(across.values())
            transform = getattr(ax, f"get_{side}axis_transform")()
            slash = [(-0.4, -1), (0.4, 1)] if side == "x" else [(-1, -0.4), (1, 0.4)]
            ax.plot(*places, transform=transform, marker=slash, ms=7, ls="", color="black", mew=0.8, clip_on=False)
        else:
            set_scale("log")
        axis.set_ticks(major)
        axis.set_ticks(minor, minor=True)
        # Matplotlib's own labels go through its parser of mathematics, which is slow and not safe for threads.
        is_plain = shown.low > 1e-4 and shown.high < 1e6
        axis.set_major_formatter(FuncFormatter(lambda value, _: _tick_label(value, is_plain)))
        axis.set_minor_formatter(NullFormatter())
        set_limits(-0.4 * self.threshold if self.has_zero else shown.low, shown.high)


class _WholeOffset(ScalarFormatter):
    """Matplotlib rounds the offset to ten digits, which misplaces the ticks of a more precise value."""

    def format_data(self, value: float) -> str:
        return self.fix_minus(
            np.format_float_scientific(value, precision=14, trim="-", exp_digits=1).replace("e+", "e")
        )


def suits_log(values: Floats) -> bool:
    """Whether the values crowd at the low end of a linear axis and spread over a log one, as dilutions do."""
    distinct = np.unique(values[values > 0])
    if (values < 0).any() or len(distinct) < 4 or distinct[-1] < 25 * distinct[0]:
        return False
    low, middle, high = distinct[0], np.median(distinct), distinct[-1]
    on_linear, on_log = (middle - low) / (high - low), np.log(middle / low) / (np.log(high) - np.log(low))
    return bool(on_linear < 0.02 or (on_linear < 0.17 and on_log < 0.62))


def scale_of_draws(draws: Floats, is_log: bool | None = None, left_out: float = 0.001) -> Scale:
    """Covers all but the far tails, on a log scale if a linear one would squeeze the bulk into a corner."""
    draws = draws[np.isfinite(draws)]
    if not len(draws):
        return Scale(0, 1)
    low, quarter, middle, upper_quarter, high = np.quantile(draws, [left_out, 0.25, 0.5, 0.75, 1 - left_out])
    if is_log is None:
        is_log = bool(draws.min() > 0 and (high > 14 * middle or upper_quarter > 8 * quarter))
    if not is_log:  # Of a Cauchy's range the bulk would be a sliver.
        reach = 12 * (upper_quarter - quarter) or np.inf
        tenth, last_tenth = np.quantile(draws, [0.03, 0.97])
        low, high = max(low, min(tenth, quarter - reach)), min(high, max(last_tenth, upper_quarter + reach))
    return Scale.of(np.array([low, high]), is_log)


def _log_ticks(low: float, high: float, most: int) -> tuple[list[float], list[float]]:
    powers = range(math.floor(math.log10(low)), min(math.ceil(math.log10(high)), 307) + 1)

    def ticks(digits: tuple[float, ...], stride: int = 1) -> list[float]:
        found = (float(f"{digit}e{power}") for power in powers if power % stride == 0 for digit in digits)
        return [value for value in found if low <= value <= high]

    choices = (ticks(digits) for digits in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)))
    major = next((found for found in choices if len(found) <= most), None)
    minor = ticks(tuple(range(1, 10))) if len(powers) < 8 and most > 4 else []
    return ticks((1,), math.ceil(len(ticks((1,))) / most)) if major is None else major, minor


def _tick_label(value: float, is_plain: bool) -> str:
    if is_plain or value <= 0:
        return f"{value:g}"
    digits, _, power = f"{value:.1e}".partition("e")
    return f"{float(digits):g}×" * (float(digits) != 1) + "10" + str(int(power)).translate(_SUPERSCRIPTS)
