"""Linear axes, log axes, and log axes that keep a place for zero."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter, ScalarFormatter

from chalkfit.arrays import Bools, Floats
from chalkfit.errors import OptionError
from chalkfit.figures.canvas import ROUND_STEPS
from chalkfit.figures.labels import width_of

Side = Literal["x", "y"]
Limits = tuple[float | None, float | None]
OPEN: Limits = (None, None)
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")

ROUNDING = 1e-13  # Values that differ by a smaller share of their size differ only by rounding.
_MARGIN = 0.04  # of the range, at each end of an axis
_TICKS = 7  # on an axis as long as the figure
_BETWEEN_TICKS = 2.5  # letters
_NARROW = 1e-4  # The ticks of a range that is a smaller share of its values would need too many digits.
_PLAIN_NUMBERS = (1e-4, 1e6)  # On a log axis, those between are written without a power of ten.
_LARGEST_POWER = 307  # All ticks of the decade that it starts are finite.
_TICKS_IN_A_DECADE = ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,))  # The first set that is not too many is used.
# Minor ticks are left out where they would crowd: over many decades, or on a short axis.
_MOST_POWERS_WITH_MINOR, _FEWEST_TICKS_WITH_MINOR = 7, 5

# The rest are rules of thumb. Data suit a log axis if there are enough distinct values over a wide enough ratio, and
# their median lies at the very start of a linear axis, or early on it and not late on a log one.
_FEWEST_VALUES, _LEAST_RATIO = 4, 25
_VERY_START, _EARLY, _LATE = 0.02, 0.17, 0.62
# Draws suit one if their top is this many times their median, or their upper quartile this many times their lower.
_LONG_TAIL, _WIDE_BULK = 14, 8
# A linear axis ends this many interquartile ranges beyond the quartiles, but leaves out no more than this at each end.
_REACH, _MOST_LEFT_OUT = 12, 0.03


@dataclass(frozen=True)
class Scale:
    """Covers the values from `low` to `high`. A log scale with a zero shows it to the left of a break."""

    low: float
    high: float
    is_log: bool = False
    has_zero: bool = False
    # The ends that the user has chosen. The axis stops just there, with no margin.
    limits: Limits = OPEN

    @classmethod
    def of(cls, values: Floats, is_log: bool | None = None) -> "Scale":
        """Covers the finite values. With `is_log` left out, they decide whether it is logarithmic."""
        values = values[np.isfinite(values)]
        if not len(values):
            return cls(0, 1)
        is_log = suits_log(values) if is_log is None else is_log
        shown = values[values > 0] if is_log else values
        low, high = float(shown.min()), float(shown.max())
        if high - low <= ROUNDING * abs(high):  # A single value still needs an axis around it.
            if is_log:
                low, high = low / 2, high * 2
            else:
                low -= (abs(low) or 1) / 2
                high += (abs(high) or 1) / 2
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
        first, last = self.limits
        return replace(self, low=low if first is None else first, high=high if last is None else last)

    def limited_to(self, limits: Limits, option: str) -> "Scale":
        """On a log axis, 0 as the first end leaves that end as it is."""
        first, last = limits
        if self.is_log and first == 0:
            first = None
        low, high = self.low if first is None else first, self.high if last is None else last
        if self.is_log and low <= 0:
            raise OptionError(f"{option}: a log axis cannot reach {low:g}. Start above 0, or make the axis linear.")
        if not low < high:
            raise OptionError(f"{option} leaves nothing to show, which lies from {self.low:.4g} to {self.high:.4g}.")
        return Scale(low, high, self.is_log, self.has_zero and first is None, (first, last))

    def holds(self, values: Floats) -> Bools:
        return (self.low <= values) & (values <= self.high)

    def has_place_for(self, values: Floats) -> Bools:
        """Not for what no log axis can show."""
        return (values > 0) | ((values == 0) & self.has_zero) if self.is_log else np.ones(len(values), bool)

    def is_beyond_limits(self, values: Floats) -> Bools:
        first, last = self.limits
        return (values < (-np.inf if first is None else first)) | (values > (np.inf if last is None else last))

    @property
    def threshold(self) -> float:
        """Where the log part of an axis with a zero begins."""
        return self.widened(_MARGIN).low

    def apply(self, ax: Axes, side: Side, margin: float = _MARGIN, ticks: int = _TICKS) -> None:
        """Sets the scale, the range and about this many ticks of one axis."""
        shown = self.widened(margin)
        if self.is_log:
            self._apply_log(ax, side, shown, ticks)
            return
        getattr(ax, f"set_{side}lim")(shown.low, shown.high)
        if ticks < _TICKS:
            ax.locator_params(side, nbins=ticks, steps=ROUND_STEPS)
        getattr(ax, f"{side}axis").set_major_formatter(shown._formatter())

    def apply_within(self, ax: Axes, letters: float, margin: float = _MARGIN) -> None:
        """To an x axis of this length, with as many ticks as keep their labels apart."""
        self.apply(ax, "x", margin, self._ticks_within(letters))
        if self.has_zero and len(ticks := np.array(ax.get_xticks())) > 1:
            start, end, zero, first = ax.xaxis.get_transform().transform(np.array([*ax.get_xlim(), *ticks[:2]]))
            needed = width_of("0" + self._log_label(ticks[1])) / 2 + 1
            if (first - zero) / (end - start) * letters < needed:
                ax.set_xticks(np.delete(ticks, 1))

    def _ticks_within(self, letters: float) -> int:
        for count in range(_TICKS, 2, -1):
            labels = self._tick_labels(count)
            if (len(labels) + self.has_zero) * (max(map(width_of, labels), default=0) + _BETWEEN_TICKS) <= letters:
                return count
        return 2

    def _tick_labels(self, count: int) -> list[str]:
        shown = self.widened(_MARGIN)
        if self.is_log:
            return [shown._log_label(value) for value in _log_ticks(shown.low, shown.high, count)[0]]
        formatter = shown._formatter()
        formatter.create_dummy_axis()
        assert formatter.axis
        formatter.axis.set_view_interval(shown.low, shown.high)
        values = MaxNLocator(count, steps=ROUND_STEPS).tick_values(shown.low, shown.high)
        return formatter.format_ticks([value for value in values if shown.low <= value <= shown.high])

    def _formatter(self) -> ScalarFormatter:
        # An offset in the corner is easily missed, so it is kept for when the digits would not fit.
        is_narrow = bool(self.high - self.low < _NARROW * abs(self.high))  # Matplotlib takes np.True_ for 1.
        formatter = _WholeOffset(useOffset=is_narrow)
        formatter.set_powerlimits((-4, 5))
        return formatter

    def _log_label(self, value: float) -> str:
        return _tick_label(value, is_plain=_PLAIN_NUMBERS[0] < self.low and self.high < _PLAIN_NUMBERS[1])

    def _apply_log(self, ax: Axes, side: Side, shown: "Scale", ticks: int) -> None:
        axis = getattr(ax, f"{side}axis")
        set_scale = getattr(ax, f"set_{side}scale")
        major, minor = _log_ticks(shown.low, shown.high, ticks)
        start = shown.low
        if self.has_zero:
            # The part for zero takes the same share of the axis, however many decades there are.
            set_scale("symlog", linthresh=self.threshold, linscale=0.11 * math.log10(self.high / self.low))
            major = [0, *major]
            start = -0.4 * self.threshold
            self._draw_break(ax, side)
        else:
            set_scale("log")
        axis.set_ticks(major)
        axis.set_ticks(minor, minor=True)
        # Matplotlib's own labels go through its parser of mathematics, which is slow and not safe for threads.
        axis.set_major_formatter(FuncFormatter(lambda value, _: shown._log_label(value)))
        axis.set_minor_formatter(NullFormatter())
        getattr(ax, f"set_{side}lim")(start, shown.high)

    def _draw_break(self, ax: Axes, side: Side) -> None:
        """Two slashes across the axis, between zero and the rest."""
        along = [0.55 * self.threshold, 0.7 * self.threshold]
        places = (along, [0, 0]) if side == "x" else ([0, 0], along)
        slash = [(-0.4, -1), (0.4, 1)] if side == "x" else [(-1, -0.4), (1, 0.4)]
        transform = getattr(ax, f"get_{side}axis_transform")()
        ax.plot(*places, transform=transform, marker=slash, ms=7, ls="", color="black", mew=0.8, clip_on=False)


class _WholeOffset(ScalarFormatter):
    """Matplotlib rounds the offset to ten digits, which misplaces the ticks of a more precise value."""

    def format_data(self, value: float) -> str:
        return self.fix_minus(
            np.format_float_scientific(value, precision=14, trim="-", exp_digits=1).replace("e+", "e")
        )


def require_log_axis(values: Floats, title: str) -> None:
    if not (values > 0).any():
        raise OptionError(f"{title} has no value above zero, so a log axis could show nothing. Keep the axis linear.")


def suits_log(values: Floats) -> bool:
    """Whether the values crowd at the low end of a linear axis and spread over a log one, as dilutions do."""
    distinct = np.unique(values[values > 0])
    if (values < 0).any() or len(distinct) < _FEWEST_VALUES or distinct[-1] < _LEAST_RATIO * distinct[0]:
        return False
    low, middle, high = distinct[0], np.median(distinct), distinct[-1]
    on_linear = (middle - low) / (high - low)
    on_log = np.log(middle / low) / (np.log(high) - np.log(low))
    return bool(on_linear < _VERY_START or (on_linear < _EARLY and on_log < _LATE))


def scale_of_draws(
    draws: Floats, is_log: bool | None = None, left_out: float = 0.001, has_modes: bool = False
) -> Scale:
    """Covers all but the far tails, on a log scale if a linear one would squeeze the bulk into a corner.

    If it `has_modes`, what lies far from the bulk is no tail, and stays in view.
    """
    draws = draws[np.isfinite(draws)]
    if not len(draws):
        return Scale(0, 1)
    low, quarter, middle, upper_quarter, high = np.quantile(draws, [left_out, 0.25, 0.5, 0.75, 1 - left_out])
    if is_log is None:
        is_log = bool(draws.min() > 0 and (high > _LONG_TAIL * middle or upper_quarter > _WIDE_BULK * quarter))
    if not is_log and not has_modes:  # Of a Cauchy's range the bulk would be a sliver.
        reach = _REACH * (upper_quarter - quarter) or np.inf
        first_kept, last_kept = np.quantile(draws, [_MOST_LEFT_OUT, 1 - _MOST_LEFT_OUT])
        low = max(low, min(first_kept, quarter - reach))
        high = min(high, max(last_kept, upper_quarter + reach))
    return Scale.of(np.array([low, high]), is_log)


def _log_ticks(low: float, high: float, most: int) -> tuple[list[float], list[float]]:
    """At most `most` major ticks, and the minor ones."""
    powers = range(math.floor(math.log10(low)), min(math.ceil(math.log10(high)), _LARGEST_POWER) + 1)

    def ticks(digits: tuple[float, ...], stride: int = 1) -> list[float]:
        found = (float(f"{digit}e{power}") for power in powers if power % stride == 0 for digit in digits)
        return [value for value in found if low <= value <= high]

    has_minor = len(powers) <= _MOST_POWERS_WITH_MINOR and most >= _FEWEST_TICKS_WITH_MINOR
    minor = ticks(tuple(range(1, 10))) if has_minor else []
    for digits in _TICKS_IN_A_DECADE:
        if len(major := ticks(digits)) <= most:
            if len(major) < 2 and digits is _TICKS_IN_A_DECADE[0]:  # So short a log axis is nearly linear.
                even = MaxNLocator(most, steps=ROUND_STEPS).tick_values(low, high)
                return [float(value) for value in even if low <= value <= high], []
            return major, minor
    # Even one in each decade is too many.
    stride = math.ceil(len(major) / most)
    at_round_powers = ticks((1,), stride)
    # A label at the very start would crowd that of a zero before it.
    is_usable = len(at_round_powers) > 1 and at_round_powers[0] > major[0]
    return at_round_powers if is_usable else major[::-stride][::-1], minor


def _tick_label(value: float, is_plain: bool) -> str:
    if is_plain or value <= 0:
        return f"{value:g}"
    digits, _, power = f"{value:.1e}".partition("e")
    power_of_ten = "10" + str(int(power)).translate(_SUPERSCRIPTS)
    return power_of_ten if float(digits) == 1 else f"{float(digits):g}×{power_of_ten}"
