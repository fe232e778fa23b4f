"""The peaks of a hierarchy that has too many parameters for a population to explore."""

from dataclasses import replace

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference.mode.levels import LEAST_SHARE, LevelPeaks, bulk_of, other_accounts, search_levels
from chalkfit.inference.mode.peaks import LEAST_APART, Peak, Search
from chalkfit.inference.mode.tuning import Top, climb_roughly, climb_tuned, same_point
from chalkfit.posterior import ModelPosterior
from chalkfit.posterior.of_model.levels import Levels

# Levels that find a better peak change the spreads and the noise, under which others may find one.
_MOST_LEVEL_SEARCHES = 5
# A few show that there are several modes, and each takes an eigendecomposition.
_MOST_RIVALS = 8
# So many starts show how far the priors let a level range.
_STARTS_FOR_A_RANGE = 50


def search_by_level(posterior: ModelPosterior, pooled: Floats) -> tuple[ModelPosterior, Search]:
    """As `tune`, from the pooled fit."""
    coordinates, structure = replace(posterior.coordinates, joins_siblings=True), posterior.structure
    joined = posterior.in_coordinates(coordinates)
    top = climb_tuned(joined, same_point(pooled, posterior, joined))
    # A regression's levels have one peak each. Solutions and random curves cost too much for hundreds of climbs.
    is_searched = not (structure.is_regression or structure.solving_cost or structure.has_series)
    levels = Levels.of(coordinates) if is_searched else None
    if not levels:
        return top.posterior, Search.of_one_climb(top.gaussian)

    search = _LevelSearch(posterior.in_coordinates(coordinates.centred()), levels)
    top, rivals = search.heaviest_from(top)
    return top.posterior, _weighed(top, rivals)


class _LevelSearch:
    """Its points are in centred coordinates."""

    def __init__(self, centred: ModelPosterior, levels: Levels) -> None:
        self._centred, self._levels = centred, levels
        # A seed of its own: where the peak lies must not depend on the user's.
        self._rng = np.random.default_rng(0)

    def heaviest_from(self, top: Top) -> tuple[Top, list[Floats]]:
        """The heaviest peak, and its rivals in its own coordinates."""
        # If no level had found its peak, the spreads have collapsed, and would hold them all where they are.
        unpooled = search_levels(self._levels, top.centred, self._prior_ranges(), self._rng)
        top, rivals = self._settled(self._heavier(top, unpooled))

        if others := [self._climbed(point) for point in other_accounts(self._levels, top.centred, self._rng)]:
            heaviest, *others = sorted([top, *others], key=lambda each: -each.log_mass)
            if heaviest is not top:
                top, rivals = self._settled(heaviest)
            rivals = [*(other.centred for other in others), *rivals]
        return top, [same_point(rival, self._centred, top.posterior) for rival in rivals[:_MOST_RIVALS]]

    def _prior_ranges(self) -> tuple[Floats, Floats]:
        """The centres and widths of the levels' values before any data."""
        drawn = self._centred.guide.starts(self._rng, _STARTS_FOR_A_RANGE)[:, self._levels.places]
        centres, widths = bulk_of(np.nan_to_num(drawn), np.zeros(drawn.shape))
        return centres[0], widths[0]

    def _settled(self, top: Top) -> tuple[Top, list[Floats]]:
        """With each level on its heaviest peak; and the rivals."""
        for _ in range(_MOST_LEVEL_SEARCHES):
            found = search_levels(self._levels, top.centred, self._levels.spreads(top.centred), self._rng)
            heavier = self._heavier(top, found)
            if heavier is top:
                break
            top = heavier
        return top, found.rivals

    def _heavier(self, top: Top, found: LevelPeaks) -> Top:
        if not found.has_moved:
            return top
        moved = self._climbed(found.point)
        return moved if moved.log_mass > top.log_mass else top

    def _climbed(self, point: Floats) -> Top:
        """The shared parameters follow the levels first. Spreads that are too narrow would pull them back."""
        is_level = np.isin(np.arange(self._centred.dimension), self._levels.places)
        return climb_tuned(self._centred, climb_roughly(self._centred, point, fixed=is_level).points[0])


def _weighed(top: Top, rivals: list[Floats]) -> Search:
    """With those of the rivals that are apart from the peaks before them, and heavy enough to matter."""
    gaussians = [top.gaussian]
    for rival in rivals:
        if all((np.abs(rival - other.centre) > LEAST_APART * other.sd).any() for other in gaussians):
            peak = Top(top.posterior, rival)
            if peak.log_mass > top.log_mass + np.log(LEAST_SHARE):
                gaussians.append(peak.gaussian)
    log_masses = np.array([gaussian.log_mass for gaussian in gaussians])
    weights = np.exp(log_masses - np.logaddexp.reduce(log_masses))
    peaks = sorted(map(Peak, gaussians, weights.tolist()), key=lambda peak: -peak.weight)
    return Search(tuple(peaks), np.array([peak.gaussian.centre for peak in peaks]), starts=1, arrivals=1)
