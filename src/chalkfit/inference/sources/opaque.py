"""The search where a source hides its priors and its rows, as a Stan program and a Python function do."""

from typing import TypeVar

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.errors import ModelError
from chalkfit.inference.mode.climbing import climb
from chalkfit.inference.mode.mode import peaks_and_mode
from chalkfit.inference.mode.peaks import Search
from chalkfit.inference.mode.search import find_peaks
from chalkfit.inference.mode.weighing import NEGLIGIBLE_HEIGHT
from chalkfit.inference.record import Located
from chalkfit.inference.sources.hills import has_valley_between, other_hills
from chalkfit.posterior import Posterior

Opaque = TypeVar("Opaque", bound=Posterior)

# A log density whose rounding would hide a standard deviation.
_ABSURD = 1e15
# Enough to tell whether a hill is high. The search climbs the rest.
_STEPS_UP_A_HILL = 40


def search_opaque(posterior: Opaque, rounds: int, known: Floats | None = None) -> Located[Opaque]:
    search = find_peaks(posterior, known, rounds)
    if search.peaks and len(missed := _missed_hills(posterior, search)):
        search = find_peaks(posterior, np.vstack([search.others, missed]), rounds)
    if not search.peaks or search.best.value > _ABSURD:
        raise ModelError(
            "The log density rises without limit. Check its sign: it must be the log posterior, not its negative."
        )
    return Located(posterior, *peaks_and_mode(posterior, search))


def _missed_hills(posterior: Posterior, search: Search) -> Floats:
    """The tops of those that are high enough to matter, and that the search has not reached."""
    hills = other_hills(posterior, search.best, range(posterior.dimension))
    if not len(hills):
        return hills
    ends = climb(posterior, hills, iterations=_STEPS_UP_A_HILL)
    tops = ends.points[ends.values > search.best.value - NEGLIGIBLE_HEIGHT - posterior.dimension]
    is_new = [all(has_valley_between(posterior, top, reached) for reached in search.others) for top in tops]
    return tops[is_new]
