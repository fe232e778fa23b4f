"""Which fitted curves are flat against the scatter.

A curve's signal is what is left of it without its level and its background terms. The size of that signal is its root
sum of squares over the rows, in units of the scatter: the number of standard errors by which data would show it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding import BoundModel
from chalkfit.binding.leaves import DataLeaf, SlotLeaf
from chalkfit.checks.curves import ModelCurve, Role
from chalkfit.checks.predictive_residuals import Residuals, residuals_of
from chalkfit.expressions import derivative, leaves

# These are in standard errors, and were chosen on simulated data like those of benchmarks/no_signal.py.
# The posterior's median curve must have a smaller signal than this.
_LARGEST_SIGNAL = 2.5
# Priors can flatten a curve against the data, so the data must not show the curves' shapes at any amplitude either.
# Noise matches the best of many shapes better than it does the median one.
_MOST_SHOWN_OF_THE_MEDIAN, _MOST_SHOWN_OF_THE_BEST = 2.2, 3.4
_BEST = 0.98  # the quantile among the draws, which is steadier than their maximum
# Most curves are plainly not flat, as a few draws show. If half of all draws are flat, one of so many surely is.
_DRAWS_FOR_A_GLANCE = 20

# With fewer distinct conditions there is no curve to see, and with no rows to spare no scatter.
_FEWEST_CONDITIONS, _FEWEST_SPARE_ROWS = 3, 3
# Each takes a column of a least-squares fit.
_MOST_BACKGROUND_TERMS = 100
_ROUNDING = 1e-8  # as a share of what was fitted


@dataclass(frozen=True)
class Stretch:
    """The rows that share one set of amplitudes and shapes, such as those of one well."""

    curve: ModelCurve
    rows: Ints
    roles: dict[int, Role]  # of its parameters, by their positions
    levels: list[int]  # the positions that tell it from the curve's other stretches


@dataclass(frozen=True)
class Flat:
    stretch: Stretch
    changes: Floats  # for each draw: from the lowest point of the signal to its highest
    background_errors: dict[int, float]  # by position: what they would be if no other term were fitted


class _Values(NamedTuple):
    """Of a curve, on all of its rows."""

    centres: Floats  # draws × rows
    widths: Floats
    background_slopes: dict[SlotLeaf, Floats]


def stretches_of(curve: ModelCurve) -> list[Stretch]:
    count = len(curve.seen)
    positions = {slot: np.broadcast_to(slot.positions, count) for slot in curve.roles}
    by_level = [slot for slot, role in curve.roles.items() if slot.has_rows and role is not Role.BACKGROUND]
    groups = [np.arange(count)]
    if by_level:
        _, group_of_row = np.unique([positions[slot] for slot in by_level], axis=1, return_inverse=True)
        order = np.argsort(group_of_row.ravel(), kind="stable")
        groups = np.split(order, np.cumsum(np.bincount(group_of_row.ravel()))[:-1])
    found = []
    for rows in groups:
        roles = {n: role for slot, role in curve.roles.items() for n in np.unique(positions[slot][rows]).tolist()}
        found.append(Stretch(curve, rows, roles, [int(positions[slot][rows[0]]) for slot in by_level]))
    return found


def flat_stretches(bound: BoundModel, stretches: list[Stretch], parameters: Floats) -> Iterator[Flat]:
    """Those of one curve's stretches that are flat. `parameters` holds draws, or only the peak."""
    curve = stretches[0].curve
    glance = _values(bound, curve, parameters[:: math.ceil(len(parameters) / _DRAWS_FOR_A_GLANCE)])
    stretches = [stretch for stretch in stretches if _could_be_flat(stretch, glance)]
    if not stretches:
        return
    values = _values(bound, curve, parameters)
    residuals = None
    for stretch in stretches:
        if not (fitted := _without_background(stretch, values)):
            continue
        signals, flat = fitted
        if not np.median(np.linalg.norm(signals, axis=1)) < _LARGEST_SIGNAL:
            continue
        residuals = residuals or residuals_of(bound, curve.seen, parameters, np.random.default_rng(0))
        shown = _shown_by_data(stretch, signals, residuals)
        if np.median(shown) < _MOST_SHOWN_OF_THE_MEDIAN and np.quantile(shown, _BEST) < _MOST_SHOWN_OF_THE_BEST:
            yield flat


def _could_be_flat(stretch: Stretch, glance: _Values) -> bool:
    if not (fitted := _without_background(stretch, glance)):
        return False
    signals, _ = fitted
    return bool(np.linalg.norm(signals, axis=1).min() < _LARGEST_SIGNAL) and _has_conditions(stretch)


def _values(bound: BoundModel, curve: ModelCurve, parameters: Floats) -> _Values:
    value = bound.valuation(parameters, len(curve.seen))
    background = [slot for slot, role in curve.roles.items() if role is Role.BACKGROUND]
    slopes = {slot: value(derivative(curve.centre, slot)).mean(axis=0) for slot in background}
    return _Values(value(curve.centre), np.median(value(curve.width), axis=0), slopes)


def _without_background(stretch: Stretch, values: _Values) -> tuple[Floats, Flat] | None:
    """The signals, as draws × rows in units of the scatter, and what to say if they are small."""
    rows = stretch.rows
    background = [n for n, role in stretch.roles.items() if role is Role.BACKGROUND]
    if len(background) > min(_MOST_BACKGROUND_TERMS, len(rows) - _FEWEST_SPARE_ROWS):
        return None
    terms = np.zeros((len(rows), len(background)))
    for slot, slopes in values.background_slopes.items():
        positions = np.broadcast_to(slot.positions, len(slopes))[rows]
        terms += slopes[rows, None] * (positions[:, None] == background)

    widths = values.widths[rows]
    scaled = values.centres[:, rows] / widths
    basis = np.column_stack([np.ones(len(rows)), terms]) / widths[:, None]
    lengths = np.linalg.norm(basis, axis=0)
    if not (np.isfinite(scaled).all() and np.isfinite(lengths).all() and lengths.all()):
        return None
    basis /= lengths
    if _follows_any_curve(stretch, basis, widths):
        return None
    signals = scaled - scaled @ np.linalg.pinv(basis).T @ basis.T

    errors = np.linalg.norm(np.linalg.pinv(basis[:, 1:]), axis=1) / lengths[1:]
    changes = np.ptp(signals * widths, axis=1)
    return signals, Flat(stretch, changes, dict(zip(background, errors.tolist(), strict=True)))


def _follows_any_curve(stretch: Stretch, basis: Floats, widths: Floats) -> bool:
    """Whether the background alone could give each condition any value, as a shift for each animal at one dose can."""
    columns = [leaf.values[stretch.rows] for leaf in leaves(DataLeaf, stretch.curve.centre)]
    if not columns:
        return False
    conditions = np.unique(columns, axis=1, return_inverse=True)[1].ravel()
    arbitrary = np.random.default_rng(0).normal(size=conditions.max() + 1)[conditions] / widths
    left = arbitrary - basis @ np.linalg.lstsq(basis, arbitrary)[0]
    return bool(np.linalg.norm(left) < _ROUNDING * np.linalg.norm(arbitrary))


def _has_conditions(stretch: Stretch) -> bool:
    columns = [leaf.values[stretch.rows] for leaf in leaves(DataLeaf, stretch.curve.centre)]
    return any(len(np.unique(column)) >= _FEWEST_CONDITIONS for column in columns)


def _shown_by_data(stretch: Stretch, signals: Floats, residuals: Residuals) -> Floats:
    """For each draw: by how many standard errors the data show its shape, if the amplitude is left free."""
    sizes = np.linalg.norm(signals, axis=1)
    _, in_stretch, in_sample = np.intersect1d(stretch.rows, residuals.rows, return_indices=True)
    left_in_residuals = (signals[:, in_stretch] * residuals.scores[:, in_sample]).sum(axis=1) / sizes
    return sizes + np.where(sizes > 0, left_in_residuals, 0)
