"""The interval in which a new value would be seen, for a likelihood such as `first to last ~ ...`.

A table shows only the visits on either side of each value, so the others are inferred. They are fixed before any value
is drawn, and that is all that the likelihood assumes. So a fit of the new intervals is exact, whatever the true visits.
"""

from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Floats


@dataclass(frozen=True)
class Visits:
    """When each row is looked at. An interval reaches from above its low end to its high end."""

    first: Floats  # an earlier value is only known to be at most this
    last: Floats  # a later one is only known to be above this
    anchors: Floats  # one visit of each row
    steps: Floats  # between its visits, or 0 if it is measured exactly
    shared: Floats | None  # uneven visits that all rows have, in place of their steps

    @classmethod
    def like(cls, lows: Floats, highs: Floats) -> "Visits":
        """From rows that were seen so. Equal ends are a measurement, and an open end is infinite."""
        is_exact, is_closed = lows == highs, np.isfinite(highs - lows) & (lows < highs)
        anchors = np.where(np.isfinite(lows), lows, highs)
        if is_closed.any():
            ends = np.concatenate([lows[~is_exact], highs[~is_exact]])
            ends = np.unique(ends[np.isfinite(ends)])
            first, last = ends[0], ends[-1]
            steps = np.where(is_exact | is_closed, highs - lows, np.median((highs - lows)[is_closed]))
            has_end_inside = np.searchsorted(ends, highs[is_closed]) > np.searchsorted(ends, lows[is_closed]) + 1
            is_even = np.allclose(steps[is_closed], steps[is_closed][0], atol=0)
            shared = None if has_end_inside.any() or is_even else ends
        else:
            # Among measurements, an open row is measured up to its end. Without any, that end is its only visit.
            first, last = (-np.inf, np.inf) if is_exact.any() else (anchors, anchors)
            steps, shared = np.zeros(len(lows)), None
        firsts = np.select([is_exact, np.isinf(lows)], [-np.inf, highs], first)
        lasts = np.select([is_exact, np.isinf(highs)], [np.inf, lows], last)
        return cls(firsts, lasts, anchors, steps, shared)

    def around(self, values: Floats) -> tuple[Floats, Floats]:
        """The ends of the interval that holds each value. The rows are along the last axis."""
        if self.shared is None:
            lows, highs = on_steps(values, self.anchors, self.steps)
        else:
            later = np.searchsorted(self.shared, values).clip(1, len(self.shared) - 1)
            lows, highs = (np.where(self.steps > 0, self.shared[n], values) for n in (later - 1, later))
        cases = [values <= self.first, values > self.last]
        return (
            np.select(cases, [-np.inf, self.last], np.maximum(lows, self.first)),
            np.select(cases, [self.first, np.inf], np.minimum(highs, self.last)),
        )


@np.errstate(invalid="ignore", divide="ignore")
def on_steps(values: Floats, anchors: Floats, steps: Floats) -> tuple[Floats, Floats]:
    """The marks on either side of each value, on a ruler with a mark at the anchor. A step of 0 leaves the value."""
    count = np.ceil((values - anchors) / steps)
    lows, highs = (np.where(steps > 0, anchors + marks * steps, values) for marks in (count - 1, count))
    return lows, highs
