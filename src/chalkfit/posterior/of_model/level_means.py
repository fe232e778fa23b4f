"""Coordinates for a hierarchy that suit it wherever its levels lie together, and not only at one peak.

The usual ones (`transforms/coordinates.py`) hold each level to what the data say of it at the peak. If all levels can
move together, along a ridge or into another mode, that makes funnels. Here the centre's coordinate is the mean of the
levels instead, which the data measure. Each level keeps only its distance from the others, and the mean of the levels'
coordinates says how many spreads the centre lies from that mean:

    centre = mean of the levels + spread · lead,    where lead is the mean of the levels' coordinates
"""

from collections.abc import Iterator

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding.leaves import SlotLeaf, at_points, per_row
from chalkfit.expressions import Expr, Program, leaves
from chalkfit.transforms.coordinates import Coordinates


class LevelMean:
    """For one parameter with levels. Both maps change the points in place."""

    def __init__(self, levels: Ints, centre: int, scales: list[Expr], anchor: float) -> None:
        """`scales` are the spread and the levels' multipliers, and `anchor` is where the data put the levels."""
        self._levels, self._centre, self._anchor = levels, centre, anchor
        self._scales = Program(scales)

    def to_usual(self, points: Floats) -> Floats:
        """Returns the log of the Jacobian."""
        spread, multipliers = self._scales.run(at_points(points))
        own = points[:, self._levels]
        lead = own.mean(axis=1, keepdims=True)
        points[:, self._centre] += (spread * lead)[:, 0]
        stretches = np.atleast_2d(spread / multipliers)
        points[:, self._levels] = own - lead - stretches * lead + self._pull(points, spread, multipliers)
        return np.log(stretches.mean(axis=1))

    def from_usual(self, points: Floats) -> None:
        spread, multipliers = self._scales.run(at_points(points))
        rest = points[:, self._levels] - self._pull(points, spread, multipliers)
        stretches = np.atleast_2d(spread / multipliers)
        lead = -rest.mean(axis=1, keepdims=True) / stretches.mean(axis=1, keepdims=True)
        points[:, self._levels] = rest + stretches * lead + lead
        points[:, self._centre] -= (spread * lead)[:, 0]

    def _pull(self, points: Floats, spread: Floats, multipliers: Floats) -> Floats:
        """How far the usual coordinates must go to undo their own pull from the centre to the anchor."""
        weights = 1 - np.square(multipliers / spread)
        return weights * (points[:, self._centre, None] - self._anchor) / multipliers


def level_means(coordinates: Coordinates) -> Iterator[LevelMean]:
    """For each parameter whose levels share a spread and a centre, if that centre is a coordinate and theirs alone."""
    # For each, its centre, its spread and its multipliers.
    in_free = {
        name: coordinates.in_free([*transform.spread, transform.multiplier])
        for name, transform in coordinates.transforms.items()
        if transform.spread
    }
    for name, (centre, *scales) in in_free.items():
        others = [expr for other, exprs in in_free.items() for expr in (exprs[1:] if other == name else exprs)]
        is_own = isinstance(centre, SlotLeaf) and centre.name not in {leaf.name for leaf in leaves(SlotLeaf, *others)}
        is_shared = not per_row(centre, scales[0])
        is_below_top = any(leaf.name in in_free for leaf in leaves(SlotLeaf, centre, *scales))
        information, estimates = coordinates.hints.get(name, (np.zeros(1), np.zeros(1)))
        if is_own and is_shared and not is_below_top and len(information) > 1 and information.any():
            assert isinstance(centre, SlotLeaf)
            levels = coordinates.transforms[name].parameter.positions
            yield LevelMean(levels, int(centre.positions), scales, float(np.average(estimates, weights=information)))
