"""Quadrature on a regular lattice that is mapped onto the parameters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference.summaries import Summaries, probabilities
from chalkfit.posterior import Posterior

_NEGLIGIBLE = 1e-13


@dataclass(frozen=True)
class Lattice:
    posterior: Posterior
    log_mass: Floats  # of the cell around each node
    # From positions in the lattice, which need not be whole, to points in free coordinates.
    place: Callable[[Floats], Floats]

    @cached_property
    def log_total(self) -> float:
        top = self.log_mass.max()
        return float(top + np.log(np.exp(self.log_mass - top).sum()))

    @cached_property
    def mass(self) -> Floats:
        return np.exp(self.log_mass - self.log_total)

    def profile(self, axis: int) -> Floats:
        return self.mass.sum(axis=tuple(k for k in range(self.mass.ndim) if k != axis))

    def summarise(self, level: float, are_tails_cut: bool) -> Summaries:
        """With `are_tails_cut`, a moment that the outermost nodes still add to is taken not to exist."""
        nodes = np.argwhere(self.mass > _NEGLIGIBLE / self.mass.size)
        weights, values = self.mass[tuple(nodes.T)], self._values(nodes)
        edge = np.maximum(1, np.array(self.mass.shape) // 25)
        is_outer = ((nodes < edge) | (nodes >= np.array(self.mass.shape) - edge)).any(axis=1)

        wanted = probabilities(level)
        count = len(self.posterior.quantities)
        mean, sd, quantiles = np.full(count, np.nan), np.full(count, np.nan), np.full((len(wanted), count), np.nan)
        axes = self._steepest_axes(nodes, weights)
        for axis in np.unique(axes):
            masses, ends = self._segments(axis)
            for n in np.flatnonzero(axes == axis):
                is_defined = np.isfinite(values[:, n])
                if weights[~is_defined].sum() > 1e-6:
                    continue
                quantiles[:, n] = _quantiles(masses, ends[..., n], wanted)
                own, share = values[is_defined, n], weights[is_defined]
                with np.errstate(all="ignore"):
                    distance = np.abs(own - quantiles[wanted.index(0.5), n])
                    exists = [
                        not are_tails_cut
                        or self.posterior.quantities[n].is_bounded
                        or (share * distance**order)[is_outer[is_defined]].sum() <= 0.004 * (share @ distance**order)
                        for order in (1, 2)
                    ]
                    mean[n] = share @ own / share.sum() if exists[0] else np.nan
                    sd[n] = np.sqrt(share @ (own - mean[n]) ** 2) if exists[1] else np.nan
        return Summaries(mean, sd, dict(zip(wanted, quantiles, strict=True)))

    def draw(self, rng: np.random.Generator, count: int) -> tuple[Floats, Floats]:
        """Positions spread evenly within cells that are chosen by their mass, and the log mass of each one's cell."""
        chosen = rng.choice(self.mass.size, count, p=self.mass.ravel())
        nodes = np.stack(np.unravel_index(chosen, self.mass.shape), axis=1)
        last = np.array(self.mass.shape) - 1
        spread = np.abs(nodes + rng.uniform(-0.5, 0.5, nodes.shape))
        return np.minimum(spread, 2 * last - spread), self.log_mass.ravel()[chosen]

    def _values(self, positions: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return self.posterior.values(self.place(positions.astype(float)))

    def _steepest_axes(self, nodes: Floats, weights: Floats) -> np.ndarray:
        """For each quantity, the axis along which it changes most. Across the others it then changes smoothly."""
        typical = nodes[np.searchsorted(np.cumsum(weights), np.linspace(0.02, 0.98, 49) * weights.sum())]
        steps = 0.25 * np.eye(self.mass.ndim)
        with np.errstate(invalid="ignore"):
            changes = [np.nan_to_num(np.abs(self._values(typical + s) - self._values(typical - s))) for s in steps]
        return np.argmax(np.median(changes, axis=1), axis=0)

    def _segments(self, axis: int) -> tuple[Floats, Floats]:
        """Cuts each line of nodes along an axis finely. Returns each piece's mass, and the quantities at the cuts."""
        lines = np.moveaxis(self.log_mass - self.log_total, axis, -1)
        totals = np.exp(lines).sum(axis=-1)
        ordered = np.sort(totals, axis=None)
        kept = totals >= ordered[np.searchsorted(np.cumsum(ordered), 1e-6)]
        lines, totals, length = lines[kept], totals[kept], lines.shape[-1]
        inner = np.flatnonzero(self.profile(axis) > 1e-8)
        first, last = max(inner[0] - 1, 0), min(inner[-1] + 1, length - 1)
        fineness = int(np.clip(1.5e6 / (len(lines) * (last - first)), 2, 16))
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
        smooth = sum(floored[:, near[:, k]] * basis[:, k] for k in range(4))
        masses = np.exp(np.minimum(smooth, np.maximum(floored[:, left], floored[:, left + 1]) + 0.3))
        masses *= (totals / masses.sum(axis=1))[:, None]

        others = np.argwhere(kept)[:, : self.mass.ndim - 1]
        positions = np.insert(np.repeat(others[:, None, :], len(cuts), axis=1).astype(float), axis, 0, axis=2)
        positions[..., axis] = cuts
        return masses, self._values(positions.reshape(-1, self.mass.ndim)).reshape(len(lines), len(cuts), -1)


def _quantiles(masses: Floats, ends: Floats, wanted: Sequence[float]) -> list[float]:
    """Of masses that are each spread evenly between two ends."""
    low, high = np.minimum(ends[:, :-1], ends[:, 1:]).ravel(), np.maximum(ends[:, :-1], ends[:, 1:]).ravel()
    usable = np.isfinite(low) & np.isfinite(high) & (masses.ravel() > 1e-9 / masses.size)
    low, high, mass = low[usable], high[usable], masses.ravel()[usable] / masses.ravel()[usable].sum()
    # A quantile lies between those of the lower and of the upper ends.
    by_low, by_high = np.argsort(low), np.argsort(high)
    up_to_low, up_to_high = np.cumsum(mass[by_low]), np.cumsum(mass[by_high])
    found = []
    for p in wanted:
        least = low[by_low[min(np.searchsorted(up_to_low, p), len(low) - 1)]]
        most = high[by_high[min(np.searchsorted(up_to_high, p), len(low) - 1)]]
        crossing = (high > least) & (low < most)
        a, width, part, needed = low[crossing], (high - low)[crossing], mass[crossing], p - mass[high <= least].sum()
        with np.errstate(all="ignore"):
            for _ in range(14):
                middle = (least + most) / 2
                is_past = part @ np.where(width > 0, np.clip((middle - a) / width, 0, 1), middle >= a) >= needed
                least, most = (least, middle) if is_past else (middle, most)
        found.append((least + most) / 2)
    return found


def largest_shift(earlier: Summaries, later: Summaries) -> tuple[float, int]:
    """How far any summary has moved, in standard deviations, and of which quantity."""
    width = (later.quantiles[0.975] - later.quantiles[0.025]) / 4
    pairs = [
        (earlier.mean, later.mean),
        (earlier.sd, later.sd),
        *zip(earlier.quantiles.values(), later.quantiles.values(), strict=True),
    ]
    with np.errstate(all="ignore"):
        shifts = np.nan_to_num([np.abs(a - b) / np.fmax(width, np.abs(later.sd)) for a, b in pairs], posinf=0).max(
            axis=0
        )
    return float(shifts.max()), int(shifts.argmax())
