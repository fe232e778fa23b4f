"""Densities to draw, from draws or from a grid. Each is per unit of its axis, be that linear or logarithmic."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.figures.scales import Scale
from chalkfit.inference.grids.grid import Grid, contour_heights

Range = tuple[float, float]
_CELLS = 64  # along each side of a surface
_BINS = 256  # of a profile
# Kernels are Scott's rule times these: a little smoother, since a picture is judged by eye.
_PROFILE_SMOOTHING, _SURFACE_SMOOTHING = 1.2, 1.25
_NARROWEST_KERNEL = 0.7  # in cells, or the cells would show
_NARROWEST_SHARE_OF_AN_AXIS = 1e-6  # so that a ridge with no width still has a mesh
_BULK = (
    0.98  # The share of each quantity's draws from which the correlation is judged, so that outliers do not tilt it.
)
_LEAST_SQUARED_CORRELATION = 0.3  # Below it the cloud is round enough for a square mesh.
_MESH_QUANTILES = (0.001, 0.999)
_LEAST_WEIGHT = 0.25  # A kernel in a corner of the range keeps a quarter of its weight, so no correction is larger.
_SPAN_OF_A_THIRD = 0.82  # in standard deviations: 0.86 for a Gaussian, and the narrowest among draws is a little less


class Surface(NamedTuple):
    x: Floats  # each a mesh
    y: Floats
    density: Floats
    heights: Floats  # for each mass, the density whose contour encloses it


def profile(draws: Floats, scale: Scale, within: Range) -> tuple[Floats, Floats]:
    """A kernel estimate that does not sag at a bound."""
    ends = scale.forward(np.array([max(scale.low, within[0]), min(scale.high, within[1])]))
    values = scale.forward(draws)
    values = values[np.isfinite(values)]
    edges = np.linspace(ends[0], ends[1], _BINS + 1)
    shares = np.histogram(values, edges)[0] / len(values) / np.diff(edges)
    kernel = _kernel(edges, _PROFILE_SMOOTHING * _spread(values) * len(values) ** (-1 / 5))
    return scale.back(_centres(edges)), kernel @ shares / kernel.sum(axis=1)


def profile_on_grid(grid: Grid, name: str, scale: Scale) -> tuple[Floats, Floats]:
    x = grid.axes[name]
    return x, grid.marginal(name).density * (x if scale.is_log else 1)


def surface(
    draws: Sequence[Floats], scales: Sequence[Scale], ranges: Sequence[Range], masses: Sequence[float]
) -> Surface:
    """Smooths on a mesh that is sheared along the correlation, so that a thin ridge stays thin.

    Heights are quantiles of the density at the draws, so each contour holds its share of them however it is blurred.
    """
    u, v = (scale.forward(values) for scale, values in zip(scales, draws, strict=True))
    centre, height = np.median(u), np.median(v)
    u, v = u - centre, v - height
    slope = _shear(u, v)
    sheared = [u, v - slope * u]
    edges, kernels = [], []
    for values, scale in zip(sheared, scales, strict=True):
        reach = np.ptp(scale.forward(np.array([scale.low, scale.high])))
        low, high = np.clip(np.quantile(values, _MESH_QUANTILES), -reach, reach)
        by_rule = _SURFACE_SMOOTHING * _spread(values) * len(values) ** (-1 / 6)
        width = max(by_rule, (high - low) / _CELLS, _NARROWEST_SHARE_OF_AN_AXIS * reach)
        edges.append(np.linspace(low - 2 * width, high + 2 * width, _CELLS + 1))
        kernels.append(_kernel(edges[-1], width))
    counts = np.histogram2d(sheared[0], sheared[1], edges)[0]
    across, up = np.meshgrid(*map(_centres, edges), indexing="ij")
    x = scales[0].back(across + centre)
    y = scales[1].back(up + slope * across + height)
    is_possible = (ranges[0][0] <= x) & (x <= ranges[0][1]) & (ranges[1][0] <= y) & (y <= ranges[1][1])
    smooth = kernels[0] @ counts @ kernels[1].T
    # Dividing by the kernel's weight within the range keeps the density from sagging at a bound.
    weight = kernels[0] @ (is_possible | (counts > 0)) @ kernels[1].T
    density = smooth / np.maximum(weight, _LEAST_WEIGHT * weight.max())
    heights = contour_heights(density, counts / len(u), masses)
    if slope:  # Pressed against a bound, a sheared mesh would smear its contours along it.
        return Surface(np.clip(x, *ranges[0]), y, np.ma.masked_where(np.clip(y, *ranges[1]) != y, density), heights)
    return Surface(np.clip(x, *ranges[0]), np.clip(y, *ranges[1]), density, heights)


def _shear(u: Floats, v: Floats) -> float:
    """The slope of v on u, both centred, or 0 if they are not much correlated."""
    is_bulk = (np.abs(u) <= np.quantile(np.abs(u), _BULK)) & (np.abs(v) <= np.quantile(np.abs(v), _BULK))
    covariance = np.cov(u[is_bulk], v[is_bulk])
    if covariance[0, 1] ** 2 > _LEAST_SQUARED_CORRELATION * np.diagonal(covariance).prod():
        return float(covariance[0, 1] / covariance[0, 0])
    return 0.0


def surface_on_grid(grid: Grid, names: Sequence[str], scales: Sequence[Scale], masses: Sequence[float]) -> Surface:
    pair = grid.marginal(*names)
    x, y = np.meshgrid(*pair.axes.values(), indexing="ij")
    density = pair.density * (x if scales[0].is_log else 1) * (y if scales[1].is_log else 1)
    return Surface(x, y, density, contour_heights(density, pair.cell_masses(), masses))


def _spread(values: Floats) -> float:
    """A Gaussian's standard deviation, from the narrowest span that holds a third: separate modes do not widen it."""
    ordered = np.sort(values)
    third = max(len(values) // 3, 1)
    narrowest = (ordered[third:] - ordered[:-third]).min()
    return float(min(values.std(), narrowest / _SPAN_OF_A_THIRD))


def _centres(edges: Floats) -> Floats:
    return (edges[1:] + edges[:-1]) / 2


def _kernel(edges: Floats, width: float) -> Floats:
    """The Gaussian weight of each cell at each other."""
    steps = np.arange(len(edges) - 1)
    width_in_cells = max(width / (edges[1] - edges[0]), _NARROWEST_KERNEL)
    return np.exp(-0.5 * ((steps[:, None] - steps) / width_in_cells) ** 2)
