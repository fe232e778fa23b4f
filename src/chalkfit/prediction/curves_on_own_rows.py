"""The random curves on the rows that were fitted, one row at a time.

Bands are pointwise, so they need no whole curves, which are slow to draw. For given parameters the curves' sum on a
row is Normal, and one pass of the filter gives its mean and its width on every row.
"""

from dataclasses import dataclass, replace

import numpy as np

from chalkfit.arrays import Floats, Ints, in_blocks
from chalkfit.binding import BoundModel
from chalkfit.binding.leaves import slot
from chalkfit.binding.neighbours import VALUES_IN_A_FILTER, process_of
from chalkfit.binding.observations import Observations
from chalkfit.distributions.distribution import Member
from chalkfit.prediction.curves import Curve
from chalkfit.series import given_others


@dataclass(frozen=True)
class CurveSums:
    """Each array is points × the response's rows."""

    means: Floats
    widths: Floats

    @classmethod
    def at(cls, bound: BoundModel, seen: Observations, points: Floats) -> "CurveSums":
        term = bound.series_term(seen)
        means, widths = np.empty((2, len(points), len(seen)))
        for block in in_blocks(len(points), len(seen), VALUES_IN_A_FILTER):
            process, residuals = process_of(term, points[block])
            errors, variances = given_others(process, residuals)
            # Of a row's error given the others, its own noise takes this share, and the curves the rest.
            share = np.square(process.noise) / variances
            means[block, term.rows] = residuals - share * errors
            widths[block, term.rows] = process.noise * np.sqrt(np.maximum(1 - share, 0))
        return cls(means, widths)

    def drawn(self, rows: Ints, count: int) -> Floats:
        """So many values for each row, from the points in turn. All rows share their random numbers."""
        turns = np.ix_(np.arange(count) % len(self.means), rows)
        return self.means[turns] + self.widths[turns] * np.random.default_rng(0).standard_normal((count, 1))


def with_sums(curve: Curve, parameters: Floats, sums: Floats) -> tuple[Curve, Floats]:
    """The curve with these added to its centre, as further parameters."""
    assert isinstance(curve.distribution, Member)
    centre, noise = curve.distribution.args
    added = slot("random curves", parameters.shape[1] + np.arange(curve.size))
    distribution = replace(curve.distribution, args=(centre + added, noise))
    return replace(curve, distribution=distribution), np.hstack([parameters, sums])
