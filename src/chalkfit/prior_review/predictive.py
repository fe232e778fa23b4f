"""The prior predictive check: data simulated before fitting, beside what was measured."""

from collections.abc import Iterator

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.observations import Observations
from chalkfit.language.leaves import ColumnLeaf
from chalkfit.prediction.curves import Curve
from chalkfit.prior_review.result import Expectation, PriorFinding, Range
from chalkfit.prior_review.wording import range_text, share_text

# Together a million simulated values for each response, which is quick and leaves 25 in each tail of a row.
_DATA_SETS = 1_000
_MOST_ROWS = 1_000

# The thresholds of the warnings are judgements: a prior that is merely broad should pass.
# The share of the measurements outside their expected intervals that is a conflict, unless chance gives half as much.
_CONFLICTING_SHARE = 0.5
# The share of the simulated values that may be negative, when no measurement is.
_NOTICEABLE_NEGATIVES = 0.05
# With fewer rows, it says little that none is negative.
_FEWEST_ROWS_FOR_SIGN = 3
# How many times wider than the size of the measurements an expected range may be.
_VAGUE = 1_000


def expect(
    bound: BoundModel, seen: Observations, parameters: Floats, mass: float, rng: np.random.Generator
) -> Expectation:
    """Simulates one response at draws from the priors, and compares it with what was measured."""
    rows = np.arange(len(seen))
    if len(seen) > _MOST_ROWS:
        rows = np.sort(rng.choice(len(seen), _MOST_ROWS, replace=False))
    curve = Curve(bound, seen.distribution, len(seen)).on_rows(rows)
    replicates = curve.measurements(parameters[:_DATA_SETS], rng)
    if seen.series:
        value = bound.valuation(parameters[:_DATA_SETS], len(rows))
        replicates = seen.series.on_rows(rows).added_to(replicates, seen.distribution.traits.normal_on, value, rng)
    is_defined = ~np.isnan(replicates)
    tail = (1 - mass) / 2 * is_defined.sum(axis=0)
    # A censored row is outside only if every value that its limits allow is.
    is_low = (replicates <= seen.highs[rows]).sum(axis=0) < tail
    is_high = (replicates >= seen.lows[rows]).sum(axis=0) < tail
    middles = np.where(seen.is_between, (seen.floors + seen.values) / 2, seen.values)
    return Expectation(
        bound.model.unit_of(seen.likelihood),
        range_of(replicates, mass),
        range_of(middles, mass),
        float((is_low | is_high).mean()),
        float((replicates < 0).sum() / max(is_defined.sum(), 1)),
        rows,
        replicates,
    )


def judge(seen: Observations, found: Expectation, mass: float) -> Iterator[PriorFinding]:
    """The warnings that the comparison calls for."""
    name, expected, measured = seen.name, found.expected, found.measured
    if expected.lower is None or expected.upper is None or measured.lower is None or measured.upper is None:
        return
    ranges = f"The model expects {range_text(expected)}, and {range_text(measured)} was measured."
    measured_size = max(abs(measured.lower), abs(measured.upper))
    if found.share_outside > max(_CONFLICTING_SHARE, 2 * (1 - mass)):
        yield PriorFinding(
            "conflict",
            name,
            f"{share_text(found.share_outside)} of the measurements of {name} lie outside what the priors expect. "
            f"{ranges} Check the priors' units and arguments.",
        )
    elif 0 < _VAGUE * measured_size < expected.upper - expected.lower:
        yield PriorFinding(
            "vague",
            name,
            f"The priors allow values of {name} over {_VAGUE:,} times the size of the measurements. {ranges} "
            "If such values are absurd, narrow the priors: vague ones distort the evidence, and small data sets.",
        )
    # The logarithm of a length may be negative, whatever was measured.
    written = [end.expr for end in seen.likelihood.ends] if seen.likelihood.ends else [seen.likelihood.response]
    is_as_measured = all(isinstance(expr, ColumnLeaf) for expr in written)
    least = np.where(seen.is_between, seen.floors, seen.values).min()
    is_measured_positive = is_as_measured and len(seen) >= _FEWEST_ROWS_FOR_SIGN and least >= 0
    if is_measured_positive and found.share_negative > _NOTICEABLE_NEGATIVES:
        yield PriorFinding(
            "impossible",
            name,
            f"{share_text(found.share_negative)} of the simulated values of {name} are negative, and no measurement "
            f"is. If {name} cannot be, narrow the priors or use a positive family, such as LogNormal or Gamma.",
        )


def range_of(values: Floats, mass: float) -> Range:
    """The median and the central interval of the values that are not NaN."""
    known = values[~np.isnan(values)]
    if not len(known):
        return Range()
    # Values that occur, so that counts stay whole and an infinite draw does no harm.
    return Range(*np.quantile(known, [0.5, (1 - mass) / 2, (1 + mass) / 2], method="inverted_cdf").tolist())
