"""Quadrature on a regular lattice that is mapped onto the parameters."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalkfit.arrays import Axes, Floats, Ints
from chalkfit.inference.summaries import Summaries, probabilities
from chalkfit.posterior import Posterior

_NEGLIGIBLE = 1e-18
# Pieces into which a step is cut for quantiles, whose error falls with the square of a piece's length.
_LEAST_FINENESS = 6


@dataclass(frozen=True)
class Lattice:
    posterior: Posterior
    log_mass: Floats  # of the cell around each node
    # From positions along each axis, which need not be whole, to points in free coordinates.
    place: Callable[[Axes], Floats]

    @cached_property
    def log_total(self) -> float:
        top = self.log_mass.max()
        return float(top + np.log(np.exp(self.log_mass - top).sum()))

    @cached_property
    def mass(self) -> Floats:
        return np.exp(self.log_mass - self.log_total)

    def profile(self, axis: int) -> Floats:
        return self.mass.sum(axis=tuple(k for k in range(self.mass.ndim) if k != axis))

    @np.errstate(all="ignore")
    def summarise(self, level: float, cut_off: float = 0) -> Summaries:
        """Of the offsets, which are the values less their origins.

        If tails of the mass `cut_off` lie beyond, a moment that the last of them still add much to is not given.
        """
        nodes = np.argwhere(self.mass > max(cut_off * 1e-7, _NEGLIGIBLE))
        weights = self.mass[tuple(nodes.T)]
        ordered = np.sort(weights)
        is_outer = weights < ordered[np.searchsorted(np.cumsum(ordered), 30 * cut_off)]

        wanted, quantities = probabilities(level), self.posterior.readout.quantities
        mean, sd = np.full((2, len(quantities)), np.nan)
        quantiles = np.full((len(wanted), len(quantities)), np.nan)
        axes = self._steepest_axes(nodes, weights)
        for axis in np.unique(axes):
            masses, cuts = self._segments(axis, 4e-4 * wanted[0])
            for n, ends in self._each_quantity(cuts, np.flatnonzero(axes == axis)):
                quantiles[:, n] = _quantiles(masses, ends.reshape(len(masses), -1), wanted)

        for n, values in self._each_quantity(list(nodes.T), np.arange(len(quantities))):
            is_defined = np.isfinite(values)
            if weights[~is_defined].sum() > 1e-6:
                quantiles[:, n] = np.nan
                continue
            median = quantiles[wanted.index(0.5), n]
            deviations, share = values[is_defined] - median, weights[is_defined]
            parts = [share * np.abs(deviations) ** order for order in (1, 2)]
            has_mean, has_sd = (
                quantities[n].is_bounded or part[is_outer[is_defined]].sum() <= 0.07 * part.sum() for part in parts
            )
            excess = share @ deviations / share.sum() if has_mean else np.nan
            mean[n] = median + excess
            sd[n] = np.sqrt(share @ (deviations - excess) ** 2) if has_sd else np.nan
        return Summaries(mean, sd, dict(zip(wanted, quantiles, strict=True)))

    def draw(self, rng: np.random.Generator, count: int) -> tuple[Axes, Floats]:
        """Positions spread evenly within cells that are chosen by their mass, and the log mass of each one's cell."""
        chosen = rng.choice(self.mass.size, count, p=self.mass.ravel())
        nodes = np.stack(np.unravel_index(chosen, self.mass.shape), axis=1)
        last = np.array(self.mass.shape) - 1
        spread = np.abs(nodes + rng.uniform(-0.5, 0.5, nodes.shape))
        return list(np.minimum(spread, 2 * last - spread).T), self.log_mass.ravel()[chosen]

    def _each_quantity(self, positions: Axes, which: Ints) -> Iterator[tuple[int, Floats]]:
        for block, offsets in self.posterior.readout.offsets_in_blocks(self.place(positions), which):
            yield from zip(block.tolist(), offsets.T, strict=True)

    def _steepest_axes(self, nodes: Ints, weights: Floats) -> np.ndarray:
        """For each quantity, the axis along which it changes most. Across the others it then changes smoothly."""
        typical = nodes[np.searchsorted(np.cumsum(weights), np.linspace(0.02, 0.98, 49) * weights.sum())]
        changes = []
        for step in 0.25 * np.eye(self.mass.ndim):
            above, below = (
                self.posterior.readout.offsets(self.place(list(moved.T))) for moved in (typical + step, typical - step)
            )
            changes.append(np.median(np.nan_to_num(np.abs(above - below)), axis=0))
        return np.argmax(changes, axis=0)

    def _segments(self, axis: int, negligible: float) -> tuple[Floats, Axes]:
        """Cuts each line of nodes along an axis finely. Returns each piece's mass, and the positions of the cuts."""
        lines = np.moveaxis(self.log_mass - self.log_total, axis, -1)
        totals = np.exp(lines).sum(axis=-1)
        ordered = np.sort(totals, axis=None)
        kept = totals >= ordered[np.searchsorted(np.cumsum(ordered), negligible)]
        lines, totals, length = lines[kept], totals[kept], lines.shape[-1]
        inner = np.flatnonzero(self.profile(axis) > negligible / 3)
        first, last = max(inner[0] - 1, 0), min(inner[-1] + 1, length - 1)
        fineness = int(np.clip(4e5 / (len(lines) * (last - first)), _LEAST_FINENESS, 24))
        cuts = np.linspace(first, last, (last - first) * fineness + 1)

        # A cubic through the log density is exact for a Gaussian. Beside a cliff it would overshoot.
        middles = (cuts[1:] + cuts[:-1]) / 2
        left = np.floor(middles).astype(int)
        near = np.clip(left - 1, 0, length - 4)[:, None] + np.arange(4)
        t = (middles - near[:, 0])[:, None]
        basis = np.hstack(
            [
                (t - 1) * (t - 2) * (t - 3) / -6,
                t * (t - 2) * (t - 3) / 2,
                t * (t - 1) * (t - 3) / -2,
                t * (t - 1) * (t - 2) / 6,
            ]
        )
        floored = np.maximum(lines, lines.max(axis=1, keepdims=True) - 60)
        spline = np.zeros((length, len(middles)))
        spline[near, np.arange(len(middles))[:, None]] = basis
        masses = np.exp(np.minimum(floored @ spline, (np.maximum(floored[:, :-1], floored[:, 1:]) + 0.3)[:, left]))
        masses *= (totals / masses.sum(axis=1))[:, None]

        positions = [index[:, None] for index in np.argwhere(kept).T[: self.mass.ndim - 1]]
        positions.insert(axis, cuts[None])
        return masses, positions


def _quantiles(masses: Floats, ends: Floats, wanted: Sequence[float]) -> list[float]:
    """Of masses that are each spread evenly between two ends."""
    low, high = np.minimum(ends[:, :-1], ends[:, 1:]).ravel(), np.maximum(ends[:, :-1], ends[:, 1:]).ravel()
    usable = np.isfinite(low) & np.isfinite(high) & (masses.ravel() > 1e-7 / masses.size)
    if not usable.any():
        return [np.nan] * len(wanted)
    low, high, mass = low[usable], high[usable], masses.ravel()[usable] / masses.ravel()[usable].sum()
    # A quantile lies between those of the lower and of the upper ends, which a sample of the pieces gives roughly.
    count = 20_000
    sample = np.searchsorted(np.cumsum(mass)[:-1], (np.arange(count) + 0.5) / count)
    lows, highs = np.r_[low.min(), np.sort(low[sample])], np.r_[np.sort(high[sample]), high.max()]
    found = []
    for p in wanted:
        margin = 5 * (count * p * (1 - p)) ** 0.5 + 2
        least, most = lows[max(int(count * p - margin), 0)], highs[min(int(count * p + margin), count)]
        crossing = np.flatnonzero((high > least) & (low < most))
        a, b, part, needed = low[crossing], high[crossing], mass[crossing], p - mass @ (high <= least)
        for _ in range(24):
            middle = (least + most) / 2
            if part @ np.clip((middle - a) / np.maximum(b - a, 1e-300), 0, 1) >= needed:
                most, left = middle, a < middle
            else:
                least, left = middle, b > middle
                needed -= part @ ~left
            a, b, part = a[left], b[left], part[left]
        found.append((least + most) / 2)
    return found


def shifts(earlier: Summaries, later: Summaries) -> tuple[Floats, Floats]:
    """For each quantity, how far its moments and its quantiles have moved, in standard deviations."""
    with np.errstate(all="ignore"):
        width = later.width
        moments = np.abs([earlier.mean - later.mean, earlier.sd - later.sd]) / np.fmax(width, later.sd)
        # Far into a heavy tail, a quantile is judged against its own distance from the centre.
        reach = {p: np.fmax(width, np.abs(q - later.quantiles[0.5]) / 2) for p, q in later.quantiles.items()}
        quantiles = np.abs([(earlier.quantiles[p] - q) / reach[p] for p, q in later.quantiles.items()])
    return np.nan_to_num(moments, posinf=0).max(axis=0), np.nan_to_num(quantiles, posinf=0).max(axis=0)
