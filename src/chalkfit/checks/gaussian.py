"""Whether the Gaussian error bars at the mode match the true posterior."""

import numpy as np

from chalkfit.checks.check import Check
from chalkfit.inference.mode import Mode
from chalkfit.inference.reference import is_plainly_gaussian
from chalkfit.inference.run import Inference
from chalkfit.rounding import span

_Z = 1.959963984540054
# How far an end of the 95% interval may be off, as a share of its half-width. Sampling noise is about 0.05.
_TOLERANCE = 0.25


def check_gaussian(inference: Inference) -> Check | None:
    mode, names = inference.mode, inference.posterior.names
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
    if not (truth := inference.truth):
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
    if misses.max() <= _TOLERANCE:
        message = (
            f"The Gaussian's 95% intervals end within {max(misses.max(), 0.01):.0%} of a half-width of the true ones."
        )
        return Check("ok", message, figures)

    # Of those that are clearly off, the one that the model names first is the likeliest to be quoted.
    n = int(np.argmax(misses > max(_TOLERANCE, 0.5 * misses.max())))
    ratio = (upper[n] - lower[n]) / (2 * half[n])
    how = (
        f"{ratio:.1f} times too small"
        if ratio > 1.15
        else f"{1 / ratio:.1f} times too large"
        if ratio < 0.87
        else "off centre"
    )
    error = min(mode.sd[n], (upper[n] - lower[n]) / 4)
    message = (
        f"The Gaussian error bars of {names[n]} are {how}: its true 95% interval is {span(lower[n], upper[n], error)}, "
        f"the Gaussian's {span(mode.values[n] - half[n], mode.values[n] + half[n], error)}. {advice}"
    )
    return Check("warn", message, figures | {"quantity": names[n], "width_ratio": float(ratio)})
