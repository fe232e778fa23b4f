"""The peaks of a model with angles, in windows that do not cut through them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.windows import Window
from chalkfit.inference.grids.around import windows_for_axes
from chalkfit.inference.mode.climbing import climb
from chalkfit.inference.mode.gaussian import from_fisher
from chalkfit.inference.mode.hessian import from_hessian
from chalkfit.inference.mode.rounds import choose_quickly
from chalkfit.inference.policy import MOST_FOR_A_HESSIAN
from chalkfit.inference.record import Located
from chalkfit.posterior import ModelPosterior
from chalkfit.posterior.of_model.starts import propose_starts
from chalkfit.transforms.angles import find_angles
from chalkfit.transforms.coordinates import Coordinates
from chalkfit.transforms.seams import Peaks, windows_around

# As in the first round of a search, but fewer: a wrong glimpse costs only a second search.
_SCREENED, _CLIMBED = 100, 4
# After a search, the first move is nearly always the last. The second is for a peak that only the next search finds.
_MOST_MOVES = 2
# Peaks are climbed with so many more turns on each side, from where the ends no longer push them.
_SPARE_TURNS = 5
# Most climbs end within so many. A seam needs only a rough place.
_CLIMBING_STEPS = 50
# As a share of a turn. A window that moves by less has only been rounded.
_SAME_WINDOW = 1e-9

# From a posterior, and any points to climb from as well, to its peaks.
Locate = Callable[[ModelPosterior, Floats | None], Located[ModelPosterior]]


def locate_on_circles(
    posterior: ModelPosterior, locate: Locate, axes: Mapping[str, ArrayLike] | None
) -> Located[ModelPosterior]:
    """The posterior that is returned has the windows in its `bound`. Without angles it is what `locate` gives."""
    bound = posterior.bound
    if not (windows := find_angles(bound, partial(propose_starts, bound))):
        return locate(posterior, None)
    bound = replace(bound, windows=windows)
    if not posterior.is_hierarchical and (glimpsed := _glimpse(bound)):
        bound = replace(bound, windows=windows_around(bound, glimpsed))
    located = locate(posterior.in_coordinates(Coordinates(bound)), None)
    for _ in range(_MOST_MOVES):
        peaks = _peaks_without_seams(located)
        windows = windows_for_axes(bound, windows_around(bound, peaks), axes or {})
        if _are_same(windows, bound.windows):
            break
        bound = replace(bound, windows=windows)
        moved = posterior.in_coordinates(Coordinates(bound))
        located = locate(moved, moved.readout.free(bound.in_windows(peaks.values)))
    return located


def _glimpse(bound: BoundModel) -> Peaks | None:
    """A likely peak, from a few climbs. A seam near it would trap climbs level by level, and make the search long."""
    rng = np.random.default_rng(0)
    unrolled = ModelPosterior.of(_unrolled(bound))
    cheap = unrolled.thinned(rng)
    proposed = unrolled.readout.free(propose_starts(bound, rng, _SCREENED))
    starts = choose_quickly(cheap, proposed, _CLIMBED)
    if not len(starts):
        return None
    ends = climb(cheap, starts, iterations=_CLIMBING_STEPS).best_first()
    return _peaks_at(unrolled, ends.points[:1], np.ones(1))


def _peaks_without_seams(located: Located[ModelPosterior]) -> Peaks:
    """The two halves of a peak that a seam has cut both climb to its top."""
    posterior, peaks = located.posterior, located.search.peaks
    unrolled = posterior.in_coordinates(replace(posterior.coordinates, bound=_unrolled(posterior.bound)))
    starts = posterior.readout.parameters(np.array([peak.gaussian.centre for peak in peaks]))
    ends = climb(unrolled, unrolled.readout.free(starts), iterations=_CLIMBING_STEPS)
    return _peaks_at(unrolled, ends.points, np.array([peak.weight for peak in peaks]))


def _peaks_at(unrolled: ModelPosterior, ends: Floats, weights: Floats) -> Peaks:
    # The Fisher information makes a peak too narrow if the wave in the data is weaker than the model's.
    gaussian_at = from_hessian if unrolled.dimension <= MOST_FOR_A_HESSIAN else from_fisher
    tops = [gaussian_at(unrolled, end) for end in ends]
    values = unrolled.readout.parameters(np.array([top.centre for top in tops]))
    sd = np.array([top.sd * unrolled.coordinates.stretch(top.centre) for top in tops])
    return Peaks(weights, values, sd)


def _unrolled(bound: BoundModel) -> BoundModel:
    windows = {}
    for name, window in bound.windows.items():
        starts = tuple(start - _SPARE_TURNS * window.turn for start in window.starts)
        windows[name] = Window(starts, (2 * _SPARE_TURNS + 1) * window.turn)
    return replace(bound, windows=windows)


def _are_same(one: Mapping[str, Window], other: Mapping[str, Window]) -> bool:
    return all(
        np.allclose(window.starts, other[name].starts, rtol=0, atol=_SAME_WINDOW * window.turn)
        for name, window in one.items()
    )
