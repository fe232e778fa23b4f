"""Whether the Gaussian error bars at the mode match the true posterior."""

import numpy as np

from chalkfit.checks.check import Check
from chalkfit.errors import listing
from chalkfit.inference.mode.mode import Mode
from chalkfit.inference.record import Inference
from chalkfit.inference.reference import is_plainly_gaussian
from chalkfit.rounding import span

_Z = 1.959963984540054
# How far an end of the 95% interval may be off, as a share of its half-width. Sampling noise is about 0.05.
_TOLERANCE = 0.25
# The posterior of a noise scale is skewed in every small experiment, and it is seldom what is quoted.
_TOLERANCE_FOR_NOISE = 0.9


def check_gaussian(inference: Inference) -> Check | None:
    mode, names = inference.mode, inference.posterior.readout.names
    if not isinstance(mode, Mode) or mode.is_singular or inference.endless:
        return None
    advice = "Quote the posterior's interval, not the mode's error bars."
    if not inference.computed:
        advice = "Leave out --method map to get the true intervals."
        if is_plainly_gaussian(inference.posterior, mode):
            return Check("ok", "The density falls off from the mode as its Gaussian error bars say.")
    if mode.on_bound.any():
        return Check(
            "warn", f"The mode of {names[np.argmax(mode.on_bound)]} is on a bound, where no Gaussian fits. {advice}"
        )
    if not (truth := inference.reference):
        return Check(
            "warn", f"The posterior is so far from a Gaussian that the error bars may be much too small. {advice}"
        )

    lower, upper, half = truth.quantiles[0.025], truth.quantiles[0.975], _Z * mode.sd
    with np.errstate(all="ignore"):
        misses = np.maximum(np.abs(mode.values - half - lower), np.abs(mode.values + half - upper)) / (
            (upper - lower) / 2
        )
    misses = np.where(np.isfinite(misses) & (half > 0), misses, 0)
    figures = {"largest_miss": float(misses.max())}
    is_noise = np.pad(inference.posterior.structure.is_scatter, (0, len(misses) - inference.posterior.dimension))
    is_off = misses > np.where(is_noise, _TOLERANCE_FOR_NOISE, _TOLERANCE)
    if not is_off.any():
        skewed = [name for name, miss in zip(names, misses, strict=True) if miss > _TOLERANCE]
        within = max(misses[misses <= _TOLERANCE].max(initial=0), 0.01)
        message = f"The Gaussian's 95% intervals end within {within:.0%} of a half-width of the true ones"
        return Check(
            "ok", message + f", but for the skewed noise scale {listing(skewed)}" * bool(skewed) + ".", figures
        )

    n = int(np.argmax(np.where(is_off, misses + 100 * ~is_noise, 0)))
    ratio = (upper[n] - lower[n]) / (2 * half[n])
    factor = f"{max(ratio, 1 / ratio):.1f}" if 0.01 < ratio < 100 else "over 100"
    how = f"{factor} times too {'small' if ratio > 1 else 'large'}" if not 0.87 < ratio < 1.15 else "off centre"
    error = min(mode.sd[n], (upper[n] - lower[n]) / 4)
    message = (
        f"The Gaussian error bars of {names[n]} are {how}: its true 95% interval is {span(lower[n], upper[n], error)}, "
        f"the Gaussian's {span(mode.values[n] - half[n], mode.values[n] + half[n], error)}. {advice}"
    )
    return Check("warn", message, figures | {"quantity": names[n], "width_ratio": float(ratio)})
