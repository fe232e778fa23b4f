"""From what someone knows about a quantity to the priors that say it."""

import math
import numbers
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from chalkfit.distributions.catalogue import BETA, FAMILIES, NORMAL, STUDENT_T
from chalkfit.distributions.family import Family, RangeError
from chalkfit.distributions.ranges import LARGEST_NUMBER, normal_reach
from chalkfit.errors import OptionError
from chalkfit.expressions import constant

_MASS = 0.95  # as for a range in a model
# Between bounds in this ratio, a Uniform puts about nine tenths of its mass in the top factor of ten.
_RATIO_FOR_LOG_UNIFORM = 100
# The usual choice for tails that are heavy, but still give a variance.
_NU = 4
_SMALLEST_FRACTION = 1e-300  # keeps a Beta's b finite

_FROM_ZERO = {
    "HalfNormal": "Values near zero are plausible, and values far above the range are not.",
    "Exponential": "It leans towards zero, and leaves more room above the range than a HalfNormal.",
    "HalfCauchy": "It puts half its mass very near zero, yet gives way if the data lie far above the range.",
}
_POSITIVE = {
    "LogNormal": "It treats too large by some factor and too small by that factor alike.",
    "Gamma": "It leaves more room near zero than a LogNormal, and less far above the range.",
    "Weibull": "It leans towards the upper part of the range, and falls quickly above it.",
    "InvGamma": "It keeps well away from zero, and leaves much room above the range.",
}


@dataclass(frozen=True)
class Suggestion:
    """`lower` and `upper` bound the central 95% of the prior that `line` states, with its `where` clause."""

    family: str
    reason: str
    line: str
    median: float
    lower: float
    upper: float


@dataclass(frozen=True)
class _Candidate:
    """A prior before the bounds are applied."""

    family: Family
    written: str
    args: tuple[float, ...]
    reason: str


def suggest_priors(
    low: float,
    high: float,
    *,
    typical: float | None = None,
    lower_bound: float = -math.inf,
    upper_bound: float = math.inf,
    name: str = "x",
) -> list[Suggestion]:
    """Priors for a quantity that is plausibly from `low` to `high` and certainly within the bounds, best first."""
    _check(low, high, typical, lower_bound, upper_bound, name)
    candidates = _candidates(float(low), float(high), lower_bound, upper_bound)
    suggestions = [_within_bounds(candidate, lower_bound, upper_bound, name) for candidate in candidates]
    if typical is None:
        return suggestions

    def mismatch(suggestion: Suggestion) -> float:
        scale = math.log if low > 0 else float
        distance = abs(scale(suggestion.median) - scale(typical))
        width = max(scale(high) - scale(low), math.ulp(0))
        return round(distance / width, 2)  # Near ties keep the usual order of preference.

    return sorted(suggestions, key=mismatch)


def _check(low: float, high: float, typical: float | None, lower_bound: float, upper_bound: float, name: str) -> None:
    given = {"lower end": low, "upper end": high, "lower bound": lower_bound, "upper bound": upper_bound}
    if typical is not None:
        given["typical value"] = typical
    for label, value in given.items():
        if not isinstance(value, numbers.Real) or math.isnan(value):
            raise OptionError(f"The {label} is {value!r}. Give a number.")
    span = _span(low, high)
    if not (abs(low) < LARGEST_NUMBER and abs(high) < LARGEST_NUMBER):
        raise OptionError(f"The range {span} needs finite ends. Give the values beyond which you would be surprised.")
    if low >= high:
        raise OptionError(f"The range {span} is empty. Give the smaller end first, and a larger one second.")
    if low < lower_bound or high > upper_bound:
        raise OptionError(
            f"The range {span} reaches outside the bounds, {_span(lower_bound, upper_bound)}. "
            "The bounds say what is possible, so keep the plausible range within them."
        )
    if typical is not None and not low <= typical <= high:
        raise OptionError(f"The typical value {_text(typical)} is outside the range {span}. Widen the range.")
    if not isinstance(name, str) or not re.fullmatch(r"[^\W\d]\w*", name):
        raise OptionError(f"{name!r} cannot name a parameter. Use letters, digits and _, starting with a letter.")


def _candidates(low: float, high: float, lower_bound: float, upper_bound: float) -> Iterator[_Candidate]:
    """In order of preference."""
    is_fraction = (lower_bound, upper_bound) == (0, 1)
    if (low, high) == (lower_bound, upper_bound):
        flat = [*_ranged({"Uniform": "Only the bounds are known, and it favours no value between them."}, low, high)]
        by_factors = [*_ranged({"LogUniform": "It favours no order of magnitude between the bounds."}, low, high)]
        yield from by_factors + flat if high >= _RATIO_FOR_LOG_UNIFORM * low else flat + by_factors
        if is_fraction:
            yield _stated(BETA, (2, 2), "It allows any fraction, but doubts those very near 0 or 1.")
        return
    if is_fraction:
        yield from _for_fraction(low, high)
    if low == lower_bound == 0:
        yield from _ranged(_FROM_ZERO, low, high)
    elif low == lower_bound or high == upper_bound:
        peak = low if low == lower_bound else high
        reason = "Values right at the bound are plausible, so it peaks there and falls across the range."
        yield _stated(NORMAL, (peak, _rounded((high - low) / normal_reach(_MASS))), reason)

    if lower_bound >= 0:
        yield from _ranged(_POSITIVE, low, high)
    if lower_bound < low and high < upper_bound:
        yield from _symmetric(low, high)
    if lower_bound < 0:
        caveat = " Use it only if the quantity cannot be negative."
        reasons = _FROM_ZERO if low == 0 else _POSITIVE
        yield from _ranged({family: reason + caveat for family, reason in reasons.items()}, low, high)


def _for_fraction(low: float, high: float) -> Iterator[_Candidate]:
    reason = "It lies between 0 and 1 by nature, and is conjugate to counts of successes."
    if low == 0:
        b = math.log1p(-_MASS) / math.log1p(-max(high, _SMALLEST_FRACTION))
        yield _stated(BETA, (1, _rounded(b)), reason)
    elif high == 1:
        a = math.log1p(-_MASS) / math.log(low)
        yield _stated(BETA, (_rounded(a), 1), reason)
    else:
        yield from _ranged({"Beta": reason}, low, high)


def _symmetric(low: float, high: float) -> Iterator[_Candidate]:
    yield from _ranged({"Normal": "It centres on the middle of the range, and doubts values far outside."}, low, high)
    (reach,) = _quantiles(STUDENT_T, (_NU, 0, 1), (1 + _MASS) / 2)
    sigma = _rounded((high - low) / 2 / reach)
    reason = "Like a Normal, but it gives way if the data lie far outside the range."
    yield _stated(STUDENT_T, (_NU, (low + high) / 2, sigma), reason)
    yield from _ranged({"Laplace": "It peaks sharply in the middle, for an effect that is likely there."}, low, high)


def _ranged(reasons: dict[str, str], low: float, high: float) -> Iterator[_Candidate]:
    """Those of the families that can hold the range."""
    for name, reason in reasons.items():
        family = FAMILIES[name]
        assert family.from_range
        try:
            args = family.from_range(low, high, _MASS)
        except RangeError:
            continue
        yield _Candidate(family, _span(low, high), args, reason)


def _stated(family: Family, args: tuple[float, ...], reason: str) -> _Candidate:
    """A candidate that is written with its arguments, where a range would not settle them."""
    return _Candidate(family, ", ".join(map(_text, args)), args, reason)


def _within_bounds(candidate: _Candidate, lower_bound: float, upper_bound: float, name: str) -> Suggestion:
    """With a `where` clause for each bound that cuts into the candidate."""
    family = candidate.family
    args = [constant(arg) for arg in candidate.args]
    assert family.log_cdf
    lowest, highest = (constant(end).value for end in family.support(*args))
    cut_below, cut_above = lower_bound > lowest, upper_bound < highest
    start = math.exp(family.log_cdf(constant(lower_bound), *args).value) if cut_below else 0
    end = math.exp(family.log_cdf(constant(upper_bound), *args).value) if cut_above else 1
    shares = (start + (end - start) * share for share in (0.5, (1 - _MASS) / 2, (1 + _MASS) / 2))

    line = f"{name} ~ {family.name}({candidate.written})"
    if cut_below and cut_above:
        line += f" where {_text(lower_bound)} < {name} < {_text(upper_bound)}"
    elif cut_below:
        line += f" where {name} > {_text(lower_bound)}"
    elif cut_above:
        line += f" where {name} < {_text(upper_bound)}"
    return Suggestion(family.name, candidate.reason, line, *_quantiles(family, candidate.args, *shares))


def _quantiles(family: Family, args: tuple[float, ...], *shares: float) -> list[float]:
    assert family.quantile
    return family.quantile(np.array(shares), *args).tolist()


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")


def _text(value: float) -> str:
    """As a model spells it: 1e-5 for 1e-05, and 0 for -0."""
    return f"{float(value) + 0.0:.15g}".replace("e+", "e").replace("e-0", "e-")


def _span(low: float, high: float) -> str:
    return f"{_text(low)} to {_text(high)}"
