"""Reading an unknown x off a standard curve.

The interval holds every x whose prediction band contains the readings. So it carries both the noise of the readings
and the uncertainty of the curve, needs no prior for x, and is the same whether x or log(x) is on the axis. For a
straight line with Normal scatter and flat priors it is Fieller's interval.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from chalkfit.arrays import Floats
from chalkfit.binding.leaves import known_values, uncertain
from chalkfit.errors import DataError, OptionError
from chalkfit.normal import normal_half_width, normal_quantile
from chalkfit.prediction.curves import Curve
from chalkfit.prediction.design import Design
from chalkfit.prediction.landmarks import find_landmarks
from chalkfit.prediction.random_curves import columns_along
from chalkfit.prediction.result import Outcome, Unknown
from chalkfit.prediction.samples import Sample
from chalkfit.prediction.scan import Scan

_POINTS = 25  # of the grid, on each of three scales; crossings are then found exactly between them
_DRAWS_FOR_NEW_LEVELS = 16_000  # Their spread is sampled, not integrated, so it takes more draws than a fit has.
# A blank has no logarithm. These say how many times below the next standard the grid's log scale starts, and the
# grid itself if the model has no meaning at zero.
_LOG_SCALE_BELOW = 100
_STAND_IN_BELOW = 1000
_BEYOND_DOUBT = 3.0  # standard deviations
_SUSPECT_SCATTER = 0.002  # Good replicates are then doubted in one sample of 500.
_TIE_OF_SURPRISES = 0.01  # standard deviations
_TIE_OF_HEIGHTS = 1e-6  # of the curve's height
_RANGES_TO_A_PLATEAU = 100  # So many times the standards' range beyond them, a curve that levels off has done so.


def read_off(design: Design, column: str, sample: Sample, parameters: Floats, mass: float, seed: int) -> Unknown:
    """The sample's value of `column`, with an interval of this mass."""
    return read_scan(scan_of(design, column, sample, parameters, seed), mass)


def read_scan(scan: Scan, mass: float) -> Unknown:
    sample = scan.sample
    _require_possible(scan.curve(scan.grid), sample)
    # Readings that are all beyond a limit bound x on one side only, so all the doubt goes there.
    margin = normal_quantile(mass) if sample.side else normal_half_width(mass)
    stretches = scan.stretches(_widened_at_a_blank(scan, margin))
    return _with_cautions(scan, _interpreted(scan, stretches))


def scan_of(design: Design, column: str, sample: Sample, parameters: Floats, seed: int) -> Scan:
    if column in columns_along(design.bound, design.seen):
        raise OptionError(
            f"{column} cannot be read off a random curve that runs along it. Fit the standards with a formula instead."
        )
    standards = design.measured(column, sample.rows[0])
    if len(standards) < 2:
        raise OptionError(f"Every fitted row has {column} = {standards[0]:g}, so there is no curve to read it off.")
    rng = np.random.default_rng(seed)
    curve = design.curve([row | {column: standards[0]} for row in sample.rows])
    is_drawn = curve.new_levels or design.unaveraged
    repeats = math.ceil(_DRAWS_FOR_NEW_LEVELS / len(parameters)) if is_drawn else 1
    draws = np.concatenate([curve.completed(parameters, rng) for _ in range(repeats)])
    if standards[0] == 0 and not curve.is_defined(draws).any():  # As under LogNormal(log(k * x), sigma).
        standards = np.concatenate([standards[1:2] / _STAND_IN_BELOW, standards[1:]])
    scan = Scan(design, column, sample, draws, _grid(standards))
    return _with_landmarks(scan) if design.bound.model.mechanisms else scan


def _with_landmarks(scan: Scan) -> Scan:
    typical = np.median(scan.draws, axis=0, keepdims=True)

    def curve(xs: Floats) -> Floats:
        rows = [scan.sample.rows[0] | {scan.column: x} for x in xs.tolist()]
        return scan.design.curve(rows).expected(typical)[0]

    points, jumps = find_landmarks(curve, *_ends(scan))
    return replace(scan, grid=np.union1d(scan.grid, points), jumps=tuple(jumps.tolist()))


def _with_cautions(scan: Scan, unknown: Unknown) -> Unknown:
    """Adds what the note must say of limits, of poor replicates, and of a curve that turns."""
    sample = scan.sample
    notes = [unknown.note]
    if sample.side:
        if unknown.outcome in ("open", "below_range", "above_range"):
            unknown = replace(unknown, outcome="at_limit")
            notes = ["So there is only a one-sided limit."]
        side = "below" if sample.side < 0 else "above"
        reading = "zero" if sample.is_zero_count else f"{side} the detection limit"
        notes.insert(0, f"The reading is {reading}.")
    if unknown.estimate is not None and scan.chance_of_scatter(unknown.estimate) < _SUSPECT_SCATTER:
        notes.append("The replicates differ more than the standards' do, so the interval is too narrow. Check them.")
    if not scan.is_monotonic and unknown.outcome not in ("ambiguous", "off_curve", "undetermined"):
        notes.append(
            f"The curve is not monotonic, so values of {scan.column} beyond the standards may give the same reading."
        )
    return replace(unknown, note=" ".join(filter(None, notes)))


def _require_possible(curve: Curve, sample: Sample) -> None:
    """Against bounds that other columns set, as the number of trials does."""
    for end, side in zip(curve.distribution.support(), (-1, 1), strict=True):
        if not uncertain(end):
            bounds = known_values(end, curve.size).reshape(-1, len(sample.rows))
            is_beyond = (side * (sample.values - bounds) > 0).all(axis=0) & (sample.sides != -side)
            if is_beyond.any():
                n = int(is_beyond.argmax())
                raise DataError(
                    f"Sample {sample.name} reads {sample.texts[n]}, but this {curve.distribution.name} cannot go "
                    f"{'above' if side > 0 else 'below'} {bounds[0, n]:g}. Correct the reading."
                )


def _widened_at_a_blank(scan: Scan, margin: float) -> float:
    """A reading that noise has carried beyond the blank would squeeze its interval to nothing.

    So its chance at each x counts relative to its chance at zero, as in the CLs limits of particle physics.
    """
    distances = scan.on_grid * np.sign(scan.on_grid[0])
    is_nearest_at_the_start = distances[0] <= distances.min() + _TIE_OF_SURPRISES
    if scan.grid[0] != 0 or distances[0] > _BEYOND_DOUBT or not is_nearest_at_the_start:
        return margin
    return float(-special.ndtri(special.ndtr(-margin) * 2 * special.ndtr(-distances[0])))


def _grid(standards: Floats) -> Floats:
    """Evenly spaced, evenly in the logarithm, and as the standards are."""
    low, high = standards[0], standards[-1]
    parts = [np.linspace(low, high, _POINTS), np.quantile(standards, np.linspace(0, 1, _POINTS), method="nearest")]
    if low >= 0:
        parts.append(np.geomspace(low or standards[1] / _LOG_SCALE_BELOW, high, _POINTS)[1:-1])
    return np.unique(np.concatenate(parts))


def _interpreted(scan: Scan, stretches: list[tuple[float, float]]) -> Unknown:
    """What the stretches of x that suit the readings say about the sample."""
    column, is_limit = scan.column, scan.sample.side != 0
    least, most = _ends(scan)
    if scan.is_flat:
        response = scan.design.seen.name
        return _answer(scan, "undetermined", f"The standards do not show that {response} changes with {column}.")
    if not stretches:
        return _without_a_stretch(scan)
    low, high = stretches[0]
    if (low, high) == (least, most):
        return _answer(scan, "undetermined", f"Every {column} from {least:g} to {most:g} suits the reading.")
    estimates = [] if is_limit else [x for x in scan.crossings(0) if x not in scan.jumps]
    if len(stretches) > 1 or len(estimates) > 1 or (scan.turns_within(low, high) and not is_limit):
        reason = "is too flat there" if scan.is_monotonic else "is not monotonic there"
        note = f"The curve {reason}, so the reading does not settle {column}."
        return _answer(scan, "ambiguous", note, candidates=tuple(stretches))
    return _within_one_stretch(scan, low, high, estimates[0] if estimates else None)


def _without_a_stretch(scan: Scan) -> Unknown:
    """No x among the standards suits the readings, so they lie beyond one end, or off the curve altogether."""
    least, most = _ends(scan)
    if jumps := scan.jumps_past(0):
        note = f"The curve jumps past the reading at {scan.column} = {jumps[0]:g}, and meets it nowhere."
        return _answer(scan, "off_curve", note)
    direction = 1 if scan.on_grid[0] > 0 else -1
    towards_reading = direction * scan.shape
    is_nearest = towards_reading >= towards_reading.max() - _TIE_OF_HEIGHTS * np.ptp(towards_reading)
    if is_nearest[-1] and not is_nearest[0]:
        unknown = _above_range(scan, most)
        far_out = most + _RANGES_TO_A_PLATEAU * (most - least)
        if direction * scan.surprise([far_out])[0] > _BEYOND_DOUBT:
            note = f"{unknown.note} The fitted curve levels off short of this reading, so check it."
            return replace(unknown, note=note)
        return unknown
    # Nothing lies below a blank, so a reading far beyond it is a fault rather than a limit.
    if is_nearest[0] and not is_nearest[-1] and least != 0:
        return _below_range(scan, least)
    side = "higher" if direction > 0 else "lower"
    note = f"The reading is {side} than the curve gives for any {scan.column} from {least:g} to {most:g}."
    return _answer(scan, "off_curve", note)


def _within_one_stretch(scan: Scan, low: float, high: float, estimate: float | None) -> Unknown:
    least, most = _ends(scan)
    if low == least:
        if estimate is None and least != 0:
            return _below_range(scan, high)
        note = f"It cannot be told from the lowest standard, {least:g}."
        return _answer(scan, "open", note, estimate=estimate, upper=high)
    if high == most:
        if estimate is None:
            return _above_range(scan, low)
        note = f"It cannot be told from the highest standard, {most:g}."
        return _answer(scan, "open", note, estimate=estimate, lower=low)
    if estimate is None:
        note = f"The reading comes near the curve only here, without meeting it, so it does not settle {scan.column}."
        return _answer(scan, "ambiguous", note, candidates=((low, high),))
    return _answer(scan, "ok", "", estimate=estimate, lower=low, upper=high)


def _ends(scan: Scan) -> tuple[float, float]:
    return float(scan.grid[0]), float(scan.grid[-1])


def _below_range(scan: Scan, upper: float) -> Unknown:
    note = f"It lies below the range of the standards, which starts at {scan.grid[0]:g}."
    return _answer(scan, "below_range", note, upper=upper)


def _above_range(scan: Scan, lower: float) -> Unknown:
    note = f"It lies above the range of the standards, which ends at {scan.grid[-1]:g}."
    return _answer(scan, "above_range", note, lower=lower)


def _answer(scan: Scan, outcome: Outcome, note: str, **found: Any) -> Unknown:
    return replace(unanswered(scan.design, scan.sample), outcome=outcome, note=note, **found)


def unanswered(design: Design, sample: Sample) -> Unknown:
    """With only what says which sample it is."""
    shared = {name: cell for name, cell in sample.rows[0].items() if all(row[name] == cell for row in sample.rows)}
    return Unknown(sample.name, sample.texts, design.shown(shared), "undetermined", labels=sample.labels)
