"""One answer for a sample that was read at one or more dilutions.

Each dilution is first read off the curve alone, which shows whether it is in range. Those that are then share one
undiluted value, and each draw of the curve. So the curve's uncertainty does not average away.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.errors import listing
from chalkfit.normal import normal_half_width
from chalkfit.prediction.design import Design
from chalkfit.prediction.dilution.factors import factor_name
from chalkfit.prediction.dilution.scale import ConcentrationScale
from chalkfit.prediction.dilution.series import SeriesScan
from chalkfit.prediction.inverse import read_scan, scan_of, unanswered
from chalkfit.prediction.result import AtDilution, Unknown
from chalkfit.prediction.samples import Sample
from chalkfit.prediction.scan import Scan
from chalkfit.rounding import three_digits

# If agreeing dilutions would differ so much with less than the first chance, the interval is widened. With less than
# the second there is no answer, which costs more, and so must be rarer.
_DOUBTFUL, _SUSPECT = 0.025, 0.002
# Assays are commonly accepted if their dilutions agree to 20%. Pipetting alone can show in a precise one.
_TOLERATED_RATIO = 1.2
_GROSS_RATIO = 2.0  # An interval that spanned more would hide a fault, rather than allow for it.
_DRAWS_FOR_THE_TEST = 1000
_STEPS_BETWEEN_MARKS = 4  # Half an interval is then crossed in steps of half a standard deviation.
_POINTS_TO_COMBINE = 5  # Crossings are found exactly between them.


@dataclass(frozen=True)
class _Dilution:
    factor: float
    readings: Ints  # which of the sample's
    scan: Scan
    found: Unknown  # by these readings alone, for the undiluted sample

    @property
    def name(self) -> str:
        return factor_name(self.factor)

    @property
    def is_in_range(self) -> bool:
        return self.found.outcome == "ok"

    @property
    def marks(self) -> list[float]:
        """Every number that it gives."""
        found = self.found
        numbers = [found.lower, found.estimate, found.upper, *(end for ends in found.candidates for end in ends)]
        return [number for number in numbers if number is not None]

    def reaches(self, low: float, high: float) -> bool:
        """Whether it allows some value between these."""
        stretches = self.found.candidates or [(self.found.lower, self.found.upper)]
        return any((start is None or start <= high) and (end is None or end >= low) for start, end in stretches)


def read_diluted(
    design: Design, column: str, sample: Sample, parameters: Floats, mass: float, seed: int, scale: ConcentrationScale
) -> Unknown:
    """As `read_off`, for the sample before it was diluted."""
    assert sample.factors is not None
    dilutions = []
    for factor in np.unique(sample.factors).tolist():
        readings = np.flatnonzero(sample.factors == factor)
        scan = scan_of(design, column, sample.of_readings(readings), parameters, seed)
        dilutions.append(_Dilution(factor, readings, scan, _undiluted(read_scan(scan, mass), scale, factor)))

    def series(chosen: Sequence[_Dilution]) -> SeriesScan:
        readings = np.concatenate([one.readings for one in chosen])
        # New levels are drawn afresh, since one dilution may lack a plate that another has.
        whole = scan_of(design, column, sample.of_readings(readings), parameters, seed)
        return _series_of(whole, scale, chosen)

    answer = unanswered(design, sample)
    telling = [one for one in dilutions if one.marks]
    used = [one for one in dilutions if one.is_in_range]
    chance = _chance_of_disagreement(series(telling), telling) if len(telling) > 1 else 1.0
    if _conflict(telling, chance, scale):
        answer = _in_conflict(answer, telling)
    elif len(used) > 1 and chance < _DOUBTFUL:
        answer = _spanning(answer, used)
    elif len(used) > 1:
        answer = _combined(answer, series(used), used, mass)
    else:
        used = used or _nearest_to_the_range(dilutions)
        answer = _as_found(answer, used)
    factors_used = [] if answer.outcome == "dilutions_disagree" else [one.factor for one in used]
    return replace(answer, dilutions=tuple(_record(one, one.factor in factors_used) for one in dilutions))


def _undiluted(found: Unknown, scale: ConcentrationScale, factor: float) -> Unknown:
    def scaled(x: float) -> float:
        return float(scale.times(x, factor))

    estimate, lower, upper = (x if x is None else scaled(x) for x in (found.estimate, found.lower, found.upper))
    candidates = tuple((scaled(low), scaled(high)) for low, high in found.candidates)
    return replace(found, estimate=estimate, lower=lower, upper=upper, candidates=candidates)


def _series_of(whole: Scan, scale: ConcentrationScale, chosen: Sequence[_Dilution]) -> SeriesScan:
    scans = [one.scan for one in chosen]
    return SeriesScan(
        whole.design,
        whole.column,
        whole.sample,
        whole.draws,
        whole.grid,
        scale=scale,
        dilution_of=np.repeat(np.arange(len(chosen)), [len(one.readings) for one in chosen]),
        factors=np.array([one.factor for one in chosen]),
        ends=np.array([scan.grid[[0, -1]] for scan in scans]),
        slopes=np.array([np.sign(scan.shape[-1] - scan.shape[0]) * scan.is_monotonic for scan in scans]),
    )


def _chance_of_disagreement(series: SeriesScan, dilutions: Sequence[_Dilution]) -> float:
    """Those out of range count too: a hook shows as a sample that is too high only once it is diluted."""
    range_ends = series.scale.times(series.ends, series.factors[:, None])
    marks = np.union1d(range_ends, [mark for one in dilutions for mark in one.marks])
    grid = np.unique([np.linspace(low, high, _STEPS_BETWEEN_MARKS + 1) for low, high in pairwise(marks)])
    draws = series.draws[:: max(1, len(series.draws) // _DRAWS_FOR_THE_TEST)]
    is_in_range = np.array([one.is_in_range for one in dilutions])
    return replace(series, draws=draws, grid=grid).chance_of_disagreement(is_in_range)


def _conflict(dilutions: Sequence[_Dilution], chance: float, scale: ConcentrationScale) -> bool:
    """Whether they disagree by more than a wider interval could answer for."""
    if chance >= _DOUBTFUL:
        return False
    in_range = [one for one in dilutions if one.is_in_range]
    if not in_range:
        return chance < _SUSPECT
    lowers, estimates, uppers = np.array([one.marks for one in in_range]).T
    if any(not one.reaches(lowers.min(), uppers.max()) for one in dilutions):
        return True
    if len(in_range) == 1:
        return chance < _SUSPECT
    return bool(estimates.max() > scale.times(estimates.min(), _TOLERATED_RATIO if chance < _SUSPECT else _GROSS_RATIO))


def _combined(answer: Unknown, series: SeriesScan, used: Sequence[_Dilution], mass: float) -> Unknown:
    """The interval lies within the span of the dilutions' own, so only that is searched."""
    lowers, estimates, uppers = np.array([one.marks for one in used]).T
    middle = float(np.average(estimates, weights=(uppers - lowers) ** -2))
    weights = series.best_weights(estimates, middle, (uppers - lowers).min() / _STEPS_BETWEEN_MARKS)
    series = replace(series, weights=weights, grid=np.linspace(lowers.min(), uppers.max(), _POINTS_TO_COMBINE))
    margin = normal_half_width(mass)
    lower = min(series.crossings(margin), default=float(lowers.min()))
    upper = max(series.crossings(-margin), default=float(uppers.max()))
    estimate = next(iter(series.crossings(0)), middle)
    return replace(answer, outcome="ok", estimate=estimate, lower=lower, upper=upper, note=_notes_of(used))


def _spanning(answer: Unknown, used: Sequence[_Dilution]) -> Unknown:
    lowers, estimates, uppers = np.array([one.marks for one in used]).T
    note = (
        f"The dilutions differ by more than is usual for noise: {_each_alone(used)}. So the estimate is their median, "
        f"and the interval spans all of theirs. {_notes_of(used)}"
    )
    estimate, lower, upper = float(np.median(estimates)), float(lowers.min()), float(uppers.max())
    return replace(answer, outcome="ok", estimate=estimate, lower=lower, upper=upper, note=note.strip())


def _in_conflict(answer: Unknown, dilutions: Sequence[_Dilution]) -> Unknown:
    note = (
        f"The dilutions disagree, so they are not combined: {_each_alone(dilutions)}. Look for a wrong dilution or a "
        "bad well. Values that rise with the dilution suggest a hook effect, or interference by the sample's matrix."
    )
    return replace(answer, outcome="dilutions_disagree", note=note)


def _nearest_to_the_range(dilutions: Sequence[_Dilution]) -> list[_Dilution]:
    """Of those that are too high, the most diluted; and of those that are too low, the least."""
    too_high = [one for one in dilutions if one.found.lower is not None]
    too_low = [one for one in dilutions if one.found.upper is not None]
    ambiguous = [one for one in dilutions if one.found.candidates]
    return [*too_high[-1:], *too_low[:1]] or ambiguous[-1:] or [dilutions[0]]


def _as_found(answer: Unknown, used: Sequence[_Dilution]) -> Unknown:
    """By one dilution, or by two that lie on either side of the range."""
    first, last = used[0].found, used[-1].found
    if len(used) == 1:
        return replace(first, measured=answer.measured, at=answer.at, note=_notes_of(used))
    assert first.lower is not None and last.upper is not None
    if first.lower >= last.upper:
        return _in_conflict(answer, used)
    estimates = (x for x in (first.estimate, last.estimate) if x is not None and first.lower < x < last.upper)
    note = f"It is too high to measure at {used[0].name}, and too low at {used[1].name}. Try a dilution between them."
    found = replace(answer, outcome="between_dilutions", lower=first.lower, upper=last.upper)
    return replace(found, estimate=next(estimates, None), note=note)


def _each_alone(dilutions: Sequence[_Dilution]) -> str:
    def value(found: Unknown) -> str:
        if found.candidates:
            return " or ".join(f"{three_digits(low)} to {three_digits(high)}" for low, high in found.candidates)
        if found.outcome == "ok" and found.estimate is not None:
            return three_digits(found.estimate)
        limits = {"over": found.lower, "under": found.upper}
        return next(f"{word} {three_digits(limit)}" for word, limit in limits.items() if limit is not None)

    return listing((f"{one.name} gives {value(one.found)}" for one in dilutions), most=len(dilutions))


def _notes_of(used: Sequence[_Dilution]) -> str:
    """Their numbers are those of the diluted sample, so each says which dilution it is about."""
    names: dict[str, list[str]] = {}
    for one in used:
        if one.found.note:
            names.setdefault(one.found.note, []).append(one.name)
    return " ".join(f"At {listing(own)}: {note}" for note, own in names.items())


def _record(one: _Dilution, is_used: bool) -> AtDilution:
    found = one.found
    return AtDilution(one.factor, found.measured, found.outcome, found.estimate, found.lower, found.upper, is_used)
