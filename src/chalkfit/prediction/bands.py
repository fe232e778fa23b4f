"""The expected curve with its credible band, and new measurements with their prediction band."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from chalkfit import progress
from chalkfit.arrays import Floats
from chalkfit.binding.observations import Observations
from chalkfit.distributions.distribution import Truncated
from chalkfit.errors import listing
from chalkfit.prediction.curves import Curve
from chalkfit.prediction.design import Design
from chalkfit.prediction.parts import adds_up, sign_in_sum, unit_of_part
from chalkfit.prediction.random_curves import affordable_draws
from chalkfit.prediction.result import Band, Predicted
from chalkfit.prediction.values import Row, require_few

_VALUES_IN_A_BLOCK = 2_000_000  # 16 MB an array
# With this many measurements a row, the ends of a Normal's 95% band are good to 0.013 standard deviations.
_MEASUREMENTS = 40_000
# Past 500 rows each gets fewer, to bound the time.
_MEASUREMENTS_IN_ALL = 20_000_000
# A few draws at which the model has no meaning are left out. More would bend the band.
_MOST_UNDEFINED = 0.005
# Draws from a prior or a Gaussian often have no meaning. A figure and its table show the band of the rest, up to this.
MOST_UNDEFINED_IN_A_FIGURE = 0.5


def predict_response(
    design: Design, asked: Sequence[Row], parameters: Floats, mass: float, seed: int
) -> tuple[Predicted, list[str]]:
    """With notes on what was assumed."""
    rows, notes = _completed(design, asked)
    if most := affordable_draws(design.seen):
        parameters = parameters[:: math.ceil(len(parameters) / most)]
    measurements_a_row = min(_MEASUREMENTS, _MEASUREMENTS_IN_ALL // len(rows))
    repeats = max(1, measurements_a_row // len(parameters))
    rows_in_a_block = max(1, _VALUES_IN_A_BLOCK // (repeats * len(parameters)))
    limits = _detection_limits(design.seen)
    expected, measurement, beyond = [], [], []
    of_parts: dict[str, list[Floats]] = {name: [] for name in design.parts}
    for start in range(0, len(rows), rows_in_a_block):
        progress.report("Predicting", start / len(rows))
        curve = design.curve(rows[start : start + rows_in_a_block])
        completed, measurements = _draws(curve, parameters, repeats, seed)
        band = band_of(measurements, mass, curve.distribution.is_discrete)
        expected.append(band_of(curve.expected(completed), mass))
        for name, part in curve.parts.items():
            of_parts[name].append(band_of(curve.value(part, completed), mass))
        measurement.append(band)
        beyond.append(np.where(np.isnan(band[0]), np.nan, _chances_beyond(measurements, limits)))

    shown = [design.shown(row) for row in rows]
    outside = [_outside(design, row) for row in rows]
    levels_first = sorted(rows[0], key=lambda name: name not in design.levels)
    chance_names = ["p_below_limit" if side < 0 else "p_above_limit" for side in limits]
    predicted = Predicted(
        unit=unit_of(design),
        is_count=curve.distribution.is_discrete,
        at={name: [row[name] for row in shown] for name in levels_first},
        centre=curve.centre,
        expected=Band(*np.hstack(expected)),
        measurement=Band(*np.hstack(measurement)),
        is_extrapolated=np.array(list(map(bool, outside))),
        chances=dict(zip(chance_names, np.hstack(beyond), strict=True)),
        parts={name: Band(*np.hstack(blocks)) for name, blocks in of_parts.items()},
        part_units={name: unit_of_part(design.bound.model, design.seen.likelihood, name) for name in design.parts},
    )
    if ranges := dict.fromkeys(text for texts in outside for text in texts):
        notes.append(
            f"Some rows are extrapolated: the data have {listing(ranges, most=4)}. "
            "Beyond that the bands hold only if the model does, which these data cannot show."
        )
    return predicted, [*notes, *_notes(design, predicted)]


def unit_of(design: Design) -> str:
    return design.bound.model.unit_of(design.seen.likelihood)


def _completed(design: Design, asked: Sequence[Row]) -> tuple[list[Row], list[str]]:
    """The rows with every level and number that they leave open, and notes on what was chosen for them."""
    lacking = [name for name in design.continuous if name not in asked[0]]
    groups, is_cut = design.with_levels(asked)
    # Level by level, so that each curve is in one piece.
    rows = [group[n] for n in range(max(map(len, groups))) for group in groups if n < len(group)]
    notes = []
    if is_cut:
        notes.append("Only the first levels are predicted. Name others with --at.")
    for name in lacking:
        values = design.default_values(name, vary=name == design.continuous[0])
        require_few(len(rows) * len(values))
        rows = [row | {name: value} for row in rows for value in values]
        if len(values) == 1 and len(set(design.fitted(name))) > 1:
            notes.append(f"{name} is held at its median in the data. Choose other values with --at {name}=...")
    return rows, notes


def _draws(curve: Curve, parameters: Floats, repeats: int, seed: int) -> tuple[Floats, Floats]:
    """Of the parameters, completed by any new levels and random curves, and of new measurements."""
    # Every block starts from the same numbers, so that a new level is the same one all along its curve.
    for_levels, for_noise = np.random.default_rng(seed).spawn(2)
    completed, measurements = [], []
    for repeat in range(repeats):
        # Random curves are slow to draw, so all the repeats share them.
        if not repeat or (curve.new_levels and not curve.random_curves):
            completed.append(curve.completed(parameters, for_levels))
        measurements.append(curve.measurements(completed[-1], for_noise))
    return np.concatenate(completed), np.concatenate(measurements)


def band_of(draws: Floats, mass: float, is_count: bool = False, most_undefined: float = _MOST_UNDEFINED) -> Floats:
    """The median and the ends of the central interval of each column of draws, as three rows.

    Draws that are NaN are left out. A column is NaN if their share is above `most_undefined`.
    """
    found = np.full((3, draws.shape[1]), np.nan)
    if not len(draws):
        return found
    shares = [0.5, (1 - mass) / 2, (1 + mass) / 2]
    method: Literal["inverted_cdf", "linear"] = "inverted_cdf" if is_count else "linear"
    undefined = np.isnan(draws).mean(axis=0)
    is_whole = undefined == 0
    has_gaps = ~is_whole & (undefined <= most_undefined)
    # nanquantile goes column by column, which is slow for a million rows, so it gets only those that need it.
    for columns, quantile in ((is_whole, np.quantile), (has_gaps, np.nanquantile)):
        if columns.any():
            # Sorting first is quicker than leaving NumPy to select among unsorted values.
            ordered = np.sort(draws.T[columns])
            with np.errstate(invalid="ignore"):
                found[:, columns] = quantile(ordered, shares, axis=1, method=method, overwrite_input=True)
    return np.where(np.isfinite(found), found, np.nan)


def _chances_beyond(measurements: Floats, limits: dict[int, float]) -> Floats:
    """For each limit and each row, the share of the measurements that would be censored."""
    chances = np.empty((len(limits), measurements.shape[1]))
    for n, (side, limit) in enumerate(limits.items()):
        is_beyond = measurements <= limit if side < 0 else measurements > limit
        chances[n] = is_beyond.mean(axis=0)
    return chances


def _detection_limits(seen: Observations) -> dict[int, float]:
    """By side, the limit that all censored rows share. Times at which subjects left a study are no such limit."""
    by_cell = {rule.side for rule in seen.likelihood.censoring if rule.threshold is None}
    if seen.likelihood.ends:  # Nor are visits.
        return {}
    limits = {}
    for side, word in ((-1, "left"), (1, "right")):
        values = np.unique(seen.values[seen.sides == side])
        if len(values) == 1 and word not in by_cell:
            limits[side] = float(values[0])
    return limits


def _outside(design: Design, row: Row) -> list[str]:
    """The fitted ranges that the row leaves."""
    found = design.ranges_left_by_doses(row)
    for name in design.columns:
        if name not in design.levels:
            values = design.measured(name, row)
            if not values[0] <= row[name] <= values[-1]:
                found.append(f"{name} from {values[0]:g} to {values[-1]:g}")
    return found


def _notes(design: Design, predicted: Predicted) -> Iterator[str]:
    seen, model = design.seen, design.bound.model
    if seen.name in model.definitions:
        yield f"The numbers are on the scale of {model.source.quote(model.definitions[seen.name].span)}."
    if len(design.parts) > 1 and adds_up(model, seen.likelihood, list(design.parts)):
        terms = (f"{'-' if sign_in_sum(model, seen.likelihood, name) < 0 else '+'} {name}" for name in design.parts)
        total = " ".join(terms).removeprefix("+ ")
        yield f"The curve of {seen.name} is {total}. The medians of its parts need not add up exactly."
    if predicted.centre == "median":
        reason = "is truncated" if isinstance(seen.distribution, Truncated) else "need not have a mean"
        yield f"The expected {seen.name} is the median of its measurements, because their distribution {reason}."
    if seen.likelihood.censoring or seen.likelihood.stated_limits or seen.sides.any():
        yield f"New measurements of {seen.name} are as they would be without censoring."
    if np.isnan(predicted.measurement.median).any():
        yield (
            f"Some rows have no prediction: for plausible values of the parameters, an argument of "
            f"{seen.distribution.name} is undefined there, or outside its range."
        )
