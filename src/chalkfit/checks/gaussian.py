"""Whether the Gaussian error bars at the mode match the posterior's own intervals."""

from collections.abc import Collection

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.checks.check import Check
from chalkfit.errors import listing
from chalkfit.inference.record import AtMode, Inference
from chalkfit.inference.reference import is_plainly_gaussian
from chalkfit.inference.summaries import Summaries
from chalkfit.normal import normal_half_width
from chalkfit.posterior import Posterior
from chalkfit.rounding import span

_HALF_WIDTH = normal_half_width(0.95)
# How far an end of the 95% interval may be off, as a share of its half-width. Sampling noise is about 0.05.
_TOLERANCE = 0.25
# The posterior of a noise scale is skewed in every small experiment, and it is seldom what is quoted.
_TOLERANCE_FOR_NOISE = 0.9
# A smaller miss would be printed as 0%.
_LEAST_MISS_SHOWN = 0.01
# Ratios of widths between these would be printed as 1.0 or 1.1 times, so the fault is put down to the centre.
_SAME_WIDTH = (0.87, 1.15)
# Beyond this, the digits of a ratio of widths tell nothing.
_LARGEST_FACTOR_SHOWN = 100
_MOST_NAMED = 6  # which keeps the message readable

_LEAVE_OUT_MAP = "Leave out --method map to get the true intervals."


def check_gaussian(inference: Inference[Posterior]) -> Check | None:
    posterior, at_mode = inference.posterior, inference.at_mode
    if not at_mode or at_mode.mode.is_singular or inference.endless:
        return None
    advice = "Quote the posterior's interval, not the mode's error bars."
    if not inference.computed:
        advice = _LEAVE_OUT_MAP
        if is_plainly_gaussian(posterior, at_mode.mode):
            return Check("ok", "The density falls off from the mode as its Gaussian error bars say.")
    if at_mode.mode.on_bound.any():
        return _on_bound(inference, at_mode, advice)
    if not (reference := inference.reference):
        problem = "The posterior is so far from a Gaussian that the error bars may be much too small."
        return Check("warn", f"{problem} {advice}")
    return _compare(posterior, at_mode, reference, advice)


def gaussian_message(check: Check, leaving_out: Collection[str]) -> str:
    """The words of a warning under the method "map", less those on some quantities."""
    others = [name for name in check.off_at_mode if name not in leaving_out]
    if not others:
        return ""
    if check.figures.get("quantity", check.off_at_mode[0]) in others:
        return check.message  # It is about one of them already.
    return f"The Gaussian error bars of {listing(others, _MOST_NAMED)} are off. {_LEAVE_OUT_MAP}"


def _on_bound(inference: Inference[Posterior], at_mode: AtMode, advice: str) -> Check:
    posterior, names = inference.posterior, inference.posterior.readout.names
    off = np.flatnonzero(at_mode.mode.on_bound)
    message = f"The mode of {names[off[0]]} is on a bound, where no Gaussian fits. {advice}"
    if reference := inference.reference:
        off = np.union1d(off, np.flatnonzero(_is_off(posterior, _misses(at_mode, reference))))
    return Check("warn", message, off_at_mode=tuple(names[n] for n in off))


def _compare(posterior: Posterior, at_mode: AtMode, reference: Summaries, advice: str) -> Check:
    names, misses = posterior.readout.names, _misses(at_mode, reference)
    figures: dict[str, float | str] = {"largest_miss": float(misses.max())}
    is_noise, is_off = _is_noise(posterior), _is_off(posterior, misses)
    if not is_off.any():
        return Check("ok", _agreement(names, misses), figures)

    # The worst miss is named, but that of a noise scale only if there is no other.
    n = max(np.flatnonzero(is_off).tolist(), key=lambda n: (not is_noise[n], misses[n]))
    lower, upper = reference.quantiles[0.025][n], reference.quantiles[0.975][n]
    centre, half_width = at_mode.values[n], _HALF_WIDTH * at_mode.sd[n]
    ratio = (upper - lower) / (2 * half_width)
    error = min(at_mode.sd[n], reference.width[n])
    message = (
        f"The Gaussian error bars of {names[n]} are {_how_off(ratio)}: "
        f"its true 95% interval is {span(lower, upper, error)}, "
        f"the Gaussian's {span(centre - half_width, centre + half_width, error)}. {advice}"
    )
    figures |= {"quantity": names[n], "width_ratio": float(ratio)}
    return Check("warn", message, figures, off_at_mode=tuple(names[n] for n in np.flatnonzero(is_off)))


def _is_noise(posterior: Posterior) -> Bools:
    """For each quantity."""
    return np.pad(posterior.structure.is_scatter, (0, len(posterior.readout.names) - posterior.dimension))


def _is_off(posterior: Posterior, misses: Floats) -> Bools:
    return misses > np.where(_is_noise(posterior), _TOLERANCE_FOR_NOISE, _TOLERANCE)


@np.errstate(all="ignore")
def _misses(at_mode: AtMode, reference: Summaries) -> Floats:
    """How far the worse end of each Gaussian interval is from the reference's, as a share of that one's half-width."""
    lower, upper = reference.quantiles[0.025], reference.quantiles[0.975]
    half_widths = _HALF_WIDTH * at_mode.sd
    below = np.abs(at_mode.values - half_widths - lower)
    above = np.abs(at_mode.values + half_widths - upper)
    misses = np.maximum(below, above) / ((upper - lower) / 2)
    return np.where(np.isfinite(misses) & (half_widths > 0), misses, 0)


def _agreement(names: list[str], misses: Floats) -> str:
    largest = misses[misses <= _TOLERANCE].max(initial=_LEAST_MISS_SHOWN)
    message = f"The Gaussian's 95% intervals end within {largest:.0%} of a half-width of the true ones"
    if skewed := [names[n] for n in np.flatnonzero(misses > _TOLERANCE)]:
        return f"{message}, but for the skewed noise scale {listing(skewed)}."
    return f"{message}."


def _how_off(ratio: float) -> str:
    """`ratio` is the reference's width over the Gaussian's."""
    if _SAME_WIDTH[0] < ratio < _SAME_WIDTH[1]:
        return "off centre"
    factor = max(ratio, 1 / ratio)
    shown = f"{factor:.1f}" if factor < _LARGEST_FACTOR_SHOWN else f"over {_LARGEST_FACTOR_SHOWN}"
    return f"{shown} times too {'small' if ratio > 1 else 'large'}"
