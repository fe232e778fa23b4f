"""Quadrature on a regular lattice that is mapped onto the parameters."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalkfit.arrays import Axes, Bools, Floats, Ints
from chalkfit.inference.grids.pieces import masses_between, quantiles_of
from chalkfit.inference.summaries import Summaries, probabilities
from chalkfit.posterior import Posterior

# Nodes are left out if they hold less than this, or than this share of what lies beyond the lattice anyway.
_NEGLIGIBLE, _NEGLIGIBLE_OF_CUT_OFF = 1e-18, 1e-7
# The outer nodes are the lightest, which hold so many times what lies beyond. If they make more than this share of a
# moment, it has not converged. Both are judgements, with no derivation.
_OUTER_MASS, _MOST_FROM_OUTER = 30, 0.07
# A quantity that is undefined on more of the mass gets no estimate. Less may be overflow, far out.
_MOST_UNDEFINED = 1e-6

# For quantiles, the lightest lines are left out, up to this share of the smallest tail that is wanted,
_NEGLIGIBLE_OF_A_TAIL = 4e-4
# and so are the slices at the lines' ends that each hold less than this share of that.
_NEGLIGIBLE_SLICE = 1 / 3
# Pieces into which a step is cut, as far as a budget of pieces allows. The error falls with the square of their length.
_LEAST_FINENESS, _MOST_FINENESS, _PIECES = 6, 24, 4e5
# Slopes are measured at nodes that are spread evenly through the mass, over this share of a step to either side.
_SLOPES_AT, _SLOPE_STEP = np.linspace(0.02, 0.98, 49), 0.25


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
        """The mass at each position along this axis."""
        return self.mass.sum(axis=tuple(k for k in range(self.mass.ndim) if k != axis))

    @np.errstate(all="ignore")
    def summarise(self, interval_mass: float, cut_off: float = 0) -> Summaries:
        """Of the offsets, which are the values less their origins.

        `cut_off` is about the mass that lies beyond the lattice. A moment that depends on such tails is not given.
        """
        nodes = np.argwhere(self.mass > max(cut_off * _NEGLIGIBLE_OF_CUT_OFF, _NEGLIGIBLE))
        weights = self.mass[tuple(nodes.T)]
        is_outer = _is_among_lightest(weights, _OUTER_MASS * cut_off)
        wanted = probabilities(interval_mass)
        quantiles = self._quantiles(wanted, self._steepest_axes(nodes, weights))
        medians = quantiles[wanted.index(0.5)]

        quantities = self.posterior.readout.quantities
        mean, sd = np.full((2, len(quantities)), np.nan)
        for n, values in self._each_quantity(list(nodes.T), np.arange(len(quantities))):
            is_defined = np.isfinite(values)
            if weights[~is_defined].sum() > _MOST_UNDEFINED:
                quantiles[:, n] = np.nan
                continue
            is_tail = is_outer[is_defined] & (not quantities[n].is_bounded)
            excess, sd[n] = _moments(values[is_defined] - medians[n], weights[is_defined], is_tail)
            mean[n] = medians[n] + excess
        return Summaries(mean, sd, dict(zip(wanted, quantiles, strict=True)))

    def draw(self, rng: np.random.Generator, count: int) -> tuple[Axes, Floats]:
        """Positions spread evenly within cells that are chosen by their mass, and the log mass of each one's cell."""
        chosen = rng.choice(self.mass.size, count, p=self.mass.ravel())
        nodes = np.stack(np.unravel_index(chosen, self.mass.shape), axis=1)
        positions = nodes + rng.uniform(-0.5, 0.5, nodes.shape)
        # Those past either end of an axis are reflected back in.
        last = np.array(self.mass.shape) - 1
        positions = np.abs(positions)
        positions = np.minimum(positions, 2 * last - positions)
        return list(positions.T), self.log_mass.ravel()[chosen]

    def _each_quantity(self, positions: Axes, which: Ints) -> Iterator[tuple[int, Floats]]:
        for block, offsets in self.posterior.readout.offsets_in_blocks(self.place(positions), which):
            yield from zip(block.tolist(), offsets.T, strict=True)

    def _steepest_axes(self, nodes: Ints, weights: Floats) -> Ints:
        """For each quantity, the axis along which it changes most. Across the others it then changes smoothly."""
        typical = nodes[np.searchsorted(np.cumsum(weights), _SLOPES_AT * weights.sum())]
        changes = []
        for step in _SLOPE_STEP * np.eye(self.mass.ndim):
            above = self.posterior.readout.offsets(self.place(list((typical + step).T)))
            below = self.posterior.readout.offsets(self.place(list((typical - step).T)))
            changes.append(np.median(np.nan_to_num(np.abs(above - below)), axis=0))
        return np.argmax(changes, axis=0)

    def _quantiles(self, wanted: list[float], axes: Ints) -> Floats:
        """Probabilities × quantities. `axes` has the axis along which each quantity is followed."""
        quantiles = np.full((len(wanted), len(axes)), np.nan)
        for axis in np.unique(axes):
            masses, cuts = self._pieces(axis, _NEGLIGIBLE_OF_A_TAIL * wanted[0])
            for n, ends in self._each_quantity(cuts, np.flatnonzero(axes == axis)):
                quantiles[:, n] = quantiles_of(masses, ends.reshape(len(masses), -1), wanted)
        return quantiles

    def _pieces(self, axis: int, negligible: float) -> tuple[Floats, Axes]:
        """Cuts each line of nodes along an axis finely. Returns each piece's mass, and the positions of the cuts."""
        lines = np.moveaxis(self.log_mass - self.log_total, axis, -1)
        totals = np.exp(lines).sum(axis=-1)
        is_kept = ~_is_among_lightest(totals, negligible)
        lines, totals = lines[is_kept], totals[is_kept]

        inner = np.flatnonzero(self.profile(axis) > _NEGLIGIBLE_SLICE * negligible)
        first = max(inner[0] - 1, 0)
        last = min(inner[-1] + 1, lines.shape[-1] - 1)
        fineness = int(np.clip(_PIECES / (len(lines) * (last - first)), _LEAST_FINENESS, _MOST_FINENESS))
        cuts = np.linspace(first, last, (last - first) * fineness + 1)
        masses = masses_between(lines, cuts)
        masses *= (totals / masses.sum(axis=1))[:, None]

        positions = [index[:, None] for index in np.argwhere(is_kept).T[: self.mass.ndim - 1]]
        positions.insert(axis, cuts[None])
        return masses, positions


def _is_among_lightest(weights: Floats, total: float) -> Bools:
    """Marks the lightest, as far as they add up to less than `total`."""
    ordered = np.sort(weights, axis=None)
    return weights < ordered[np.searchsorted(np.cumsum(ordered), total)]


def _moments(deviations: Floats, weights: Floats, is_tail: Bools) -> tuple[float, float]:
    """The mean and the standard deviation; NaN for one that rests on the nodes in the tail."""

    def has_converged(order: int) -> bool:
        parts = weights * np.abs(deviations) ** order
        return not is_tail.any() or parts[is_tail].sum() <= _MOST_FROM_OUTER * parts.sum()

    mean = weights @ deviations / weights.sum() if has_converged(1) else np.nan
    sd = np.sqrt(weights @ (deviations - mean) ** 2) if has_converged(2) else np.nan
    return mean, sd


@np.errstate(all="ignore")
def shifts(earlier: Summaries, later: Summaries) -> tuple[Floats, Floats]:
    """For each quantity, how far its moments and its quantiles have moved, in standard deviations."""
    moments = np.abs([earlier.mean - later.mean, earlier.sd - later.sd]) / np.fmax(later.width, later.sd)
    quantiles = []
    for p, quantile in later.quantiles.items():
        # Far into a heavy tail, a quantile is judged against its own distance from the centre.
        unit = np.fmax(later.width, np.abs(quantile - later.quantiles[0.5]) / 2)
        quantiles.append(np.abs((earlier.quantiles[p] - quantile) / unit))
    return np.nan_to_num(moments, posinf=0).max(axis=0), np.nan_to_num(quantiles, posinf=0).max(axis=0)
