"""Reading an unknown x off a standard curve.

The interval holds every x whose prediction band contains the readings. So it carries both the noise of the readings
and the uncertainty of the curve, needs no prior for x, and is the same whether x or log(x) is on the axis. For a
straight line with Normal scatter and flat priors it is Fieller's interval.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special
from scipy.optimize import brentq

from chalkfit.arrays import Floats
from chalkfit.binding.leaves import data, known_values, uncertain
from chalkfit.errors import DataError, OptionError
from chalkfit.prediction.curves import Curve
from chalkfit.prediction.design import Design
from chalkfit.prediction.result import Outcome, Unknown
from chalkfit.prediction.samples import Sample

_POINTS = 25  # on each of three scales
_VALUES_IN_A_BLOCK = 1_000_000
_DRAWS_FOR_NEW_LEVELS = 16_000
_DRAWS_FOR_THE_SHAPE = 500
_DOUBT_OF_A_SLOPE = 0.025
_LEAST_TURN = 0.01  # of the curve's height
_FAR = 37.0  # in standard deviations: beyond this a probability underflows
_BEYOND_DOUBT = 3.0
_SUSPECT_SCATTER = 0.002


def read_off(design: Design, column: str, sample: Sample, parameters: Floats, level: float, seed: int) -> Unknown:
    standards = design.measured(column, sample.rows[0])
    if len(standards) < 2:
        raise OptionError(f"Every fitted row has {column} = {standards[0]:g}, so there is no curve to read it off.")
    rng, curve = np.random.default_rng(seed), design.curve([row | {column: standards[0]} for row in sample.rows])
    repeats = math.ceil(_DRAWS_FOR_NEW_LEVELS / len(parameters)) if curve.new_levels else 1
    draws = np.concatenate([curve.with_new_levels(parameters, rng) for _ in range(repeats)])
    if standards[0] == 0 and not curve.is_defined(draws).any():  # As under LogNormal(log(k * x), sigma).
        standards = np.concatenate([standards[1:2] / 1000, standards[1:]])
    search = _Search(design, column, sample, draws, _grid(standards))
    _require_possible(search.curve(search.grid), sample)

    # Readings that are all beyond a limit bound x on one side only, so all the doubt goes there.
    is_limit = sample.side != 0
    margin = float(special.ndtri(level if is_limit else (1 + level) / 2))
    unknown = _interpreted(search, search.stretches(_widened_at_a_blank(search, margin)))
    notes = [unknown.note]
    if is_limit:
        side = "below" if sample.side < 0 else "above"
        notes.insert(0, f"The reading is {'zero' if sample.is_zero_count else f'{side} the detection limit'}.")
        if unknown.outcome in ("open", "below_range", "above_range"):
            unknown, notes[1] = replace(unknown, outcome="at_limit"), "So there is only a one-sided limit."
    if unknown.estimate is not None and search.chance_of_scatter(unknown.estimate) < _SUSPECT_SCATTER:
        notes.append("The replicates differ more than the standards' do, so the interval is too narrow. Check them.")
    if not search.is_monotonic and unknown.outcome not in ("ambiguous", "off_curve", "undetermined"):
        notes.append(
            f"The curve is not monotonic, so values of {column} beyond the standards may give the same reading."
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


def _widened_at_a_blank(search: "_Search", margin: float) -> float:
    """A reading that noise has carried beyond the blank would squeeze its interval to nothing.

    So its chance at each x counts relative to its chance at zero, as in the CLs limits of particle physics.
    """
    distances = search.on_grid * np.sign(search.on_grid[0])
    if search.grid[0] != 0 or distances[0] > _BEYOND_DOUBT or distances[0] > distances.min() + 0.01:
        return margin
    return float(-special.ndtri(special.ndtr(-margin) * 2 * special.ndtr(-distances[0])))


def _grid(standards: Floats) -> Floats:
    """Evenly spaced, evenly in the logarithm, and as the standards are."""
    low, high = standards[0], standards[-1]
    parts = [np.linspace(low, high, _POINTS), np.quantile(standards, np.linspace(0, 1, _POINTS), method="nearest")]
    if low >= 0:
        parts.append(np.geomspace(low or standards[1] / 100, high, _POINTS)[1:-1])
    return np.unique(np.concatenate(parts))


@dataclass(frozen=True)
class _Search:
    design: Design
    column: str
    sample: Sample
    draws: Floats
    grid: Floats

    def surprise(self, xs: Sequence[float] | Floats) -> Floats:
        """At each x, by how many standard deviations the readings lie above what is predicted."""
        step = max(1, _VALUES_IN_A_BLOCK // (len(self.draws) * len(self.sample.rows)))
        blocks = [self._surprise(xs[start : start + step]) for start in range(0, len(xs), step)]
        return np.clip(np.concatenate(blocks), -_FAR, _FAR)

    def _surprise(self, xs: Sequence[float] | Floats) -> Floats:
        below, above = self._tails(xs)
        if side := self.sample.side:
            # The chance that every reading is beyond its limit. No x makes that too likely.
            chance = _average(np.exp((above if side > 0 else below)[int(side < 0)].sum(axis=2)))
            return -side * np.minimum(special.ndtri(chance), 0)
        combined = _scores(below, above).sum(axis=2) / math.sqrt(len(self.sample.rows))
        under, over = _average(special.ndtr(combined)), _average(special.ndtr(-combined))
        return np.where(under < over, special.ndtri(under), -special.ndtri(over))

    def curve(self, xs: Sequence[float] | Floats) -> Curve:
        return self.design.curve([row | {self.column: float(x)} for x in xs for row in self.sample.rows])

    def _tails(self, xs: Sequence[float] | Floats) -> tuple[list[Floats], list[Floats]]:
        """The log chances of lying below, and above, each end of each reading: draws × xs × readings."""
        curve, sample = self.curve(xs), self.sample
        is_defined = curve.is_defined(self.draws)

        def tail(function: Callable[..., object], ends: Floats, at_infinity: float) -> Floats:
            tiled, finite = np.tile(ends, len(xs)), np.where(np.isfinite(ends), ends, sample.values)
            found = curve.value(function(data("end", np.tile(finite, len(xs)))), self.draws)  # type: ignore[arg-type]
            found = np.where(np.isfinite(tiled), found, np.where(tiled == at_infinity, 0.0, -np.inf))
            return np.where(is_defined, found, np.nan).reshape(len(self.draws), len(xs), -1)

        ends = [sample.lows] if sample.is_exact else [sample.lows, sample.highs]
        return (
            [tail(curve.distribution.log_cdf, end, np.inf) for end in ends],
            [tail(curve.distribution.log_sf, end, -np.inf) for end in ends],
        )

    @cached_property
    def on_grid(self) -> Floats:
        found = self.surprise(self.grid)
        if np.isnan(found).any():
            raise OptionError(
                f"The model has no meaning at {self.column} = {self.grid[np.isnan(found)][0]:g}, which lies between "
                f"the standards, so {self.column} cannot be read off it. Write a curve that holds throughout."
            )
        return found

    def crossings(self, height: float) -> list[float]:
        is_above = self.on_grid > height
        return [
            brentq(
                lambda x: self.surprise([x])[0] - height,
                self.grid[n],
                self.grid[n + 1],
                xtol=1e-9 * (self.grid[n + 1] - self.grid[n]),
            )
            for n in np.flatnonzero(is_above[1:] != is_above[:-1])
        ]

    def stretches(self, margin: float) -> list[tuple[float, float]]:
        """Where the surprise is within the margin. Each crossing of it enters such a stretch or leaves one."""
        edges = sorted([*self.crossings(margin), *self.crossings(-margin)])
        edges = [float(self.grid[0])] * bool(-margin < self.on_grid[0] <= margin) + edges
        edges += [float(self.grid[-1])] * (len(edges) % 2)
        return list(zip(edges[::2], edges[1::2], strict=True))

    @cached_property
    def _curves(self) -> Floats:
        thinned = self.draws[:: max(1, len(self.draws) // _DRAWS_FOR_THE_SHAPE)]
        values = self.curve(self.grid).expected(thinned).reshape(len(thinned), len(self.grid), -1)
        return values.mean(axis=2)

    @cached_property
    def shape(self) -> Floats:
        """The typical curve on the grid."""
        return np.nanmedian(self._curves, axis=0)

    @property
    def is_flat(self) -> bool:
        """Whether it is in doubt that the curve's highest point is above its lowest."""
        is_reversed = self._curves[:, self.shape.argmax()] <= self._curves[:, self.shape.argmin()]
        return bool(is_reversed.mean() > _DOUBT_OF_A_SLOPE)

    def turns_within(self, low: float, high: float) -> bool:
        steps = np.diff(self.shape)[(self.grid[1:] >= low) & (self.grid[:-1] <= high)]
        return bool(min(steps[steps > 0].sum(), -steps[steps < 0].sum()) > _LEAST_TURN * np.ptp(self.shape))

    @property
    def is_monotonic(self) -> bool:
        return not self.turns_within(-np.inf, np.inf)

    def chance_of_scatter(self, x: float) -> float:
        """That replicates differ as much as these."""
        scores = _scores(*self._tails([x]))[:, 0]
        if (count := scores.shape[1]) == 1:
            return 1.0
        return float(np.nanmean(special.chdtrc(count - 1, count * scores.var(axis=1))))


def _scores(below: list[Floats], above: list[Floats]) -> Floats:
    """Each reading as the standard Normal value of the same rank. For a count or a limit, the mean of such values."""
    ends = [
        np.clip(np.where(under < over, 1, -1) * special.ndtri_exp(np.minimum(under, over)), -_FAR, _FAR)
        for under, over in zip(below, above, strict=True)
    ]
    if len(ends) == 1:
        return ends[0]
    low, high = ends
    with np.errstate(all="ignore"):
        mass = np.where(low > 0, special.ndtr(-low) - special.ndtr(-high), special.ndtr(high) - special.ndtr(low))
        mean = (np.exp(-(low**2) / 2) - np.exp(-(high**2) / 2)) / math.sqrt(2 * math.pi) / mass
    return np.where(high - low > 1e-6, mean, low)


def _average(values: Floats) -> Floats:
    """Over the draws at which the model has a meaning."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0)


def _interpreted(search: _Search, stretches: list[tuple[float, float]]) -> Unknown:
    sample, column, least, most = search.sample, search.column, float(search.grid[0]), float(search.grid[-1])
    shared = {name: cell for name, cell in sample.rows[0].items() if all(row[name] == cell for row in sample.rows)}

    def answer(outcome: Outcome, note: str, **found: object) -> Unknown:
        return Unknown(sample.name, sample.texts, search.design.shown(shared), outcome, note=note, **found)  # type: ignore[arg-type]

    below = f"It lies below the range of the standards, which starts at {least:g}."
    above = f"It lies above the range of the standards, which ends at {most:g}."
    if search.is_flat:
        response = search.design.seen.name
        return answer("undetermined", f"The standards do not show that {response} changes with {column}.")
    if not stretches:
        is_high = search.on_grid[0] > 0
        shape = search.shape if is_high else -search.shape
        is_nearest = shape >= shape.max() - 1e-6 * np.ptp(shape)
        if is_nearest[-1] and not is_nearest[0]:
            if search.surprise([most + 100 * (most - least)])[0] * (1 if is_high else -1) > _BEYOND_DOUBT:
                above += " The fitted curve levels off short of this reading, so check it."
            return answer("above_range", above, lower=most)
        # Nothing lies below a blank, so a reading far beyond it is a fault rather than a limit.
        if is_nearest[0] and not is_nearest[-1] and least != 0:
            return answer("below_range", below, upper=least)
        side = "higher" if is_high else "lower"
        return answer(
            "off_curve", f"The reading is {side} than the curve gives for any {column} from {least:g} to {most:g}."
        )
    low, high = stretches[0]
    if (low, high) == (least, most):
        return answer("undetermined", f"Every {column} from {least:g} to {most:g} suits the reading.")
    estimates = [] if sample.side else search.crossings(0)
    if len(stretches) > 1 or len(estimates) > 1 or (search.turns_within(low, high) and not sample.side):
        reason = "is too flat there" if search.is_monotonic else "is not monotonic there"
        note = f"The curve {reason}, so the reading does not settle {column}."
        return answer("ambiguous", note, candidates=tuple(stretches))
    estimate = estimates[0] if estimates else None
    if low == least:
        if estimate is None and least != 0:
            return answer("below_range", below, upper=high)
        return answer("open", f"It cannot be told from the lowest standard, {least:g}.", estimate=estimate, upper=high)
    if high == most:
        if estimate is None:
            return answer("above_range", above, lower=low)
        return answer("open", f"It cannot be told from the highest standard, {most:g}.", estimate=estimate, lower=low)
    if estimate is None:
        note = f"The reading comes near the curve only here, without meeting it, so it does not settle {column}."
        return answer("ambiguous", note, candidates=tuple(stretches))
    return answer("ok", "", estimate=estimate, lower=low, upper=high)
