"""The prior predictive check: data simulated before fitting, beside what was measured."""

from collections.abc import Iterator

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.observations import Observations
from chalkfit.prediction.curves import Curve
from chalkfit.prior_review.result import Expectation, Finding, Range

_DATA_SETS = 1_000
_MOST_ROWS = 1_000
_NOTICEABLE_NEGATIVES = 0.05
# How many times wider than the size of the measurements an expected range may be.
_VAGUE = 1_000


def expect(
    bound: BoundModel, seen: Observations, parameters: Floats, level: float, rng: np.random.Generator
) -> Expectation:
    rows = np.arange(len(seen))
    if len(seen) > _MOST_ROWS:
        rows = np.sort(rng.choice(len(seen), _MOST_ROWS, replace=False))
    replicates = Curve(bound, seen.distribution, len(seen)).on_rows(rows).measurements(parameters[:_DATA_SETS], rng)
    values, sides = seen.values[rows], seen.sides[rows]
    # A limit is outside only if all that it allows is.
    tail = (1 - level) / 2 * (~np.isnan(replicates)).sum(axis=0)
    is_low = ((replicates <= values).sum(axis=0) < tail) & (sides <= 0)
    is_high = ((replicates >= values).sum(axis=0) < tail) & (sides >= 0)
    column = bound.model.columns.get(seen.name) or bound.model.definitions[seen.name]
    return Expectation(
        seen.likelihood.unit or column.unit,
        range_of(replicates, level),
        range_of(seen.values, level),
        float((is_low | is_high).mean()),
        float((replicates < 0).sum() / max((~np.isnan(replicates)).sum(), 1)),
        rows,
        replicates,
    )


def judge(seen: Observations, found: Expectation, level: float) -> Iterator[Finding]:
    name, expected, measured = seen.name, found.expected, found.measured
    if expected.lower is None or expected.upper is None or measured.lower is None or measured.upper is None:
        return
    ranges = f"The model expects {range_text(expected)}, and {range_text(measured)} was measured."
    if found.share_outside > max(0.5, 2 * (1 - level)):
        yield Finding(
            "conflict",
            name,
            f"{share_text(found.share_outside)} of the measurements of {name} lie outside what the priors expect. "
            f"{ranges} Check the priors' units and arguments.",
        )
    elif 0 < _VAGUE * max(abs(measured.lower), abs(measured.upper)) < expected.upper - expected.lower:
        yield Finding(
            "vague",
            name,
            f"The priors allow values of {name} over {_VAGUE:,} times the size of the measurements. {ranges} "
            "If such values are absurd, narrow the priors: vague ones distort the evidence, and small data sets.",
        )
    # The logarithm of a length may be negative, whatever was measured.
    is_measured_positive = seen.likelihood.response.op == "column" and len(seen) > 2 and seen.values.min() >= 0
    if is_measured_positive and found.share_negative > _NOTICEABLE_NEGATIVES:
        yield Finding(
            "impossible",
            name,
            f"{share_text(found.share_negative)} of the simulated values of {name} are negative, and no measurement "
            f"is. If {name} cannot be, narrow the priors or use a positive family, such as LogNormal or Gamma.",
        )


def range_of(values: Floats, level: float) -> Range:
    known = values[~np.isnan(values)]
    if not len(known):
        return Range()
    # Values that occur, so that counts stay whole and an infinite draw does no harm.
    return Range(*np.quantile(known, [0.5, (1 - level) / 2, (1 + level) / 2], method="inverted_cdf").tolist())


def median_text(found: Range) -> str:
    if found.median is None or found.lower is None or found.upper is None:
        return ""
    # Beside a range of -70 to 70, a median of -0.004 is zero.
    is_zero = found.lower < 0 < found.upper and abs(found.median) < 0.01 * min(-found.lower, found.upper)
    return _number_text(0 if is_zero else found.median, found.upper - found.lower)


def range_text(found: Range) -> str:
    if found.lower is None or found.upper is None:
        return ""
    return " to ".join(_number_text(end, found.upper - found.lower) for end in (found.lower, found.upper))


def _number_text(value: float, width: float) -> str:
    """Three digits, or as many more as tell the ends of a narrow range apart."""
    digits = 3 + (int(np.log10(abs(value) / width)) if 0 < width < abs(value) < np.inf else 0)
    short = float(f"{value:.{digits}g}") + 0.0
    return f"{short:.{max(digits, 6)}g}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")


def share_text(share: float) -> str:
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.01 else f"{share:.0%}"
