"""A grid that finds its own extent and resolution.

It lies in free coordinates, so bounds vanish. It is sheared along the Gaussian's correlations, by a triangular
map, so that a parameter still varies along few axes. And its spacing widens outwards, to reach heavy tails.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from chalkfit import limits
from chalkfit.arrays import Axes, Floats, spanned_by
from chalkfit.errors import OptionError, listing
from chalkfit.inference.constants import rounded_contrasts
from chalkfit.inference.evidence import Evidence
from chalkfit.inference.grids.given import rectangular
from chalkfit.inference.grids.grid import Grid
from chalkfit.inference.grids.lattice import Lattice, shifts
from chalkfit.inference.mode.search import Search
from chalkfit.inference.summaries import CHAINS, Computed, Summaries, independent_draws
from chalkfit.posterior import Posterior

_EVEN_WITHIN = 3.0  # standard deviations; beyond, the spacing grows in proportion to the distance
_FARTHEST = _EVEN_WITHIN * math.asinh(1e10)
_SETTLED = 0.005  # standard deviations
_MOST_WORK = 4e9  # points times rows
_ROWS_A_POINT_COSTS = 600  # to summarise


@dataclass(frozen=True)
class _Frame:
    centre: Floats
    root: Floats  # triangular, in the order of the axes
    extents: Floats  # axes × 2, before stretching
    step: float

    @property
    def ticks(self) -> list[Floats]:
        return [self.step * np.arange(math.floor(a / self.step), math.ceil(b / self.step) + 1) for a, b in self.extents]

    @property
    def size(self) -> int:
        return math.prod(map(len, self.ticks))

    def coordinates(self, ticks: Sequence[Floats]) -> list[Floats]:
        stretched = [_EVEN_WITHIN * np.sinh(tick / _EVEN_WITHIN) for tick in ticks]
        return [
            c + sum(w * z for w, z in zip(row, stretched, strict=True) if w)
            for c, row in zip(self.centre, self.root, strict=True)
        ]

    def log_stretch(self, ticks: Sequence[Floats]) -> Floats:
        volume = np.linalg.slogdet(self.root)[1] + len(ticks) * math.log(self.step)
        return volume + sum(np.log(np.cosh(tick / _EVEN_WITHIN)) for tick in ticks)

    def at(self, positions: Axes) -> list[Floats]:
        return [ticks[0] + self.step * positions[k] for k, ticks in enumerate(self.ticks)]

    def evaluate(self, posterior: Posterior) -> Lattice:
        spanned = np.ix_(*self.ticks)
        log_mass = posterior.log_density_on(self.coordinates(spanned)) + self.log_stretch(spanned)
        return Lattice(posterior, log_mass, lambda positions: spanned_by(self.coordinates(self.at(positions))))


@dataclass(frozen=True)
class Settled:
    frame: _Frame
    lattice: Lattice
    summaries: Summaries
    error: float  # of the log of the integral
    failure: str | None


def require_few_parameters(posterior: Posterior) -> None:
    if posterior.dimension > limits.GRID_PARAMETERS:
        raise OptionError(
            f"A grid takes at most {limits.GRID_PARAMETERS} parameters, and this model has {posterior.dimension}: "
            f"{listing(posterior.readout.names[: posterior.dimension], most=8)}. Sample it instead, with --method mcmc."
        )


def settle_grid(
    posterior: Posterior, search: Search, level: float, most_work: float = _MOST_WORK, tolerance: float = _SETTLED
) -> Settled:
    frame = _first_frame(posterior, search)
    most = min(limits.GRID_POINTS, max(most_work / (posterior.structure.cost + _ROWS_A_POINT_COSTS), 4 * frame.size))
    negligible = {3: 1e-7, 4: 1e-6}.get(posterior.dimension, 1e-12)
    # A ratio whose denominator can be zero has quantiles, but moments that no refinement settles.
    may_diverge = np.array(
        [quantity.is_derived and not quantity.is_bounded for quantity in posterior.readout.quantities]
    )
    rounded = list(rounded_contrasts(posterior, search.best))
    earlier: tuple[Summaries, float] | None = None
    while True:
        lattice = frame.evaluate(posterior)
        edges = np.array([lattice.profile(k)[[0, -1]] / frame.step for k in range(posterior.dimension)])
        grown = replace(
            frame, extents=np.where(edges > negligible, frame.extents * 1.4, frame.extents).clip(-_FARTHEST, _FARTHEST)
        )
        if frame.size < grown.size <= most:
            frame = grown
            continue

        summaries = lattice.summarise(level, cut_off=negligible)
        moments, quantiles = shifts(earlier[0], summaries) if earlier else np.ones((2, len(may_diverge)))
        moved = np.maximum(quantiles, np.where(may_diverge, 0, moments))
        moved[rounded] = 0  # No refinement settles rounding errors.
        shift, worst = moved.max(), int(moved.argmax())
        error = abs(lattice.log_total - earlier[1]) if earlier else math.inf
        finer = replace(frame, extents=_trimmed(frame, lattice, negligible), step=frame.step / 1.4)
        failure = None
        if edges.max() > 1e-4:
            name = posterior.readout.names[
                int(np.abs(frame.root[:, edges.max(axis=1).argmax()] / np.linalg.norm(frame.root, axis=1)).argmax())
            ]
            failure = f"The posterior's tail in {name} goes on beyond the widest grid. Give it a narrower prior."
        elif (shift > tolerance or error > 0.4 * tolerance) and finer.size <= most:
            frame, earlier = finer, (summaries, lattice.log_total)
            continue
        elif shift > 4 * tolerance or error > 2 * tolerance:
            failure = (
                f"The finest grid, of {frame.size:,} points, does not resolve {posterior.readout.names[worst]}: "
                "the posterior is too curved or too sharp for a grid. Use --method mcmc."
            )
        summaries.mean[may_diverge & (moments > 0.05)] = summaries.sd[may_diverge & (moments > 0.05)] = np.nan
        return Settled(frame, lattice, summaries.plus(posterior.readout.origins), error, failure)


def on_grid(
    posterior: Posterior, search: Search, level: float, rng: np.random.Generator, is_brief: bool = False
) -> Computed:
    settled = settle_grid(posterior, search, level, _MOST_WORK / (3 if is_brief else 1))
    frame, lattice = settled.frame, settled.lattice

    # Even draws within cells would be too wide by the cells' size. A Metropolis step for each removes most of that.
    count = independent_draws(len(posterior.readout.quantities))
    positions, log_cell = lattice.draw(rng, 3 * count)
    points = lattice.place(positions).reshape(3, count, -1)
    excess = posterior.log_density(np.vstack(list(points))) + frame.log_stretch(frame.at(positions)) - log_cell
    held, height = points[0], excess[:count]
    for proposed, proposed_height in zip(points[1:], excess.reshape(3, count)[1:], strict=True):
        with np.errstate(invalid="ignore"):
            accepts = np.log(rng.random(count)) < proposed_height - height
        held, height = np.where(accepts[:, None], proposed, held), np.where(accepts, proposed_height, height)

    values = posterior.readout.values(held)
    return Computed(
        "grid",
        f"a grid of {' × '.join(map(str, lattice.mass.shape))} points",
        settled.summaries,
        held.reshape(CHAINS, count // CHAINS, -1),
        values.reshape(CHAINS, count // CHAINS, -1),
        Evidence(lattice.log_total, settled.error) if posterior.is_normalised and not settled.failure else None,
        failure=settled.failure,
        grid=functools.cache(lambda: _as_written(posterior, values, lattice.log_total)),
    )


def _first_frame(posterior: Posterior, search: Search) -> _Frame:
    peak = search.best
    # Noise scales go last: the costly sums over rows then span one axis fewer.
    order = np.argsort(posterior.structure.is_scatter, kind="stable")
    widths = np.where(posterior.structure.sides > 0, np.minimum(peak.sd, 2), peak.sd)
    triangle = np.linalg.qr((peak.root / peak.sd[:, None])[order].T).R.T
    root = np.empty_like(triangle)
    root[order] = triangle * np.sign(np.diagonal(triangle))
    root *= widths[:, None]
    reach = np.array([np.linalg.solve(root, other.gaussian.centre - peak.centre) for other in search.peaks])
    extents = np.stack([reach.min(axis=0) * 1.2 - 6.5, reach.max(axis=0) * 1.2 + 6.5], axis=1)
    step = {1: 0.2, 2: 0.4}.get(posterior.dimension, 0.65)
    return _Frame(peak.centre, root, _EVEN_WITHIN * np.arcsinh(extents / _EVEN_WITHIN), step)


def _trimmed(frame: _Frame, lattice: Lattice, negligible: float) -> Floats:
    extents = []
    for k, ticks in enumerate(frame.ticks):
        inner = np.flatnonzero(lattice.profile(k) / frame.step > negligible / 10)
        first, last = ticks[max(inner[0] - 1, 0)], ticks[min(inner[-1] + 1, len(ticks) - 1)]
        extents.append([min(max(first, frame.extents[k, 0]), -2), max(min(last, frame.extents[k, 1]), 2)])
    return np.array(extents)


def _as_written(posterior: Posterior, draws: Floats, log_total: float) -> Grid | None:
    """A rectangular grid over the bulk, unless its integral shows that no such grid resolves the posterior."""
    size = posterior.dimension
    count = {1: 801, 2: 241, 3: 81, 4: 35}[size]
    axes = []
    for column in draws.T[:size]:
        low, quartile, middle, upper_quartile, high = np.quantile(column, [0, 0.25, 0.5, 0.75, 1])
        scale, margin = 2 * (upper_quartile - quartile), 0.15 * (high - low)
        ends = np.arcsinh((np.array([low - margin, high + margin]) - middle) / scale)
        # Neighbours on the axis of a very precise parameter can round to the same number.
        axes.append(np.unique(middle + scale * np.sinh(np.linspace(ends[0], ends[1], count))))
    log_density = posterior.log_density_as_written(np.ix_(*axes))
    if not np.isfinite(log_density.max()):
        return None
    own_total = rectangular(posterior, axes, log_density).log_total
    is_resolved = abs(own_total - log_total) < 0.03
    return (
        Grid(dict(zip(posterior.readout.names, axes, strict=False)), np.exp(log_density - own_total))
        if is_resolved
        else None
    )
