"""The mode that is reported is that of the heaviest basin, even if only the draws have found it."""

from dataclasses import replace

import numpy as np

from chalkfit.inference.mode.climbing import climb
from chalkfit.inference.mode.hessian import from_hessian
from chalkfit.inference.mode.mode import Mode, mode_near
from chalkfit.inference.mode.peaks import Peak
from chalkfit.inference.record import Inference, Source

# The search's peak stays if it lies in that basin, and no draw there is higher by this in the log density.
_CLEARLY_HIGHER = 1
_CLIMBING_STEPS = 100


def at_heaviest_mode(inference: Inference[Source]) -> Inference[Source]:
    posterior, search, drawn = inference.posterior, inference.search, inference.widest_draws
    if not (drawn and drawn.origin and isinstance(inference.mode, Mode) and inference.basins):
        return inference
    points, heights = drawn.points.reshape(-1, posterior.dimension), drawn.statistics["lp"].ravel()
    is_in_first = inference.basins.labels == 0
    highest = points[np.where(is_in_first, heights, -np.inf).argmax()]
    is_higher = posterior.log_density(highest[None])[0] > search.best.value + _CLEARLY_HIGHER
    if is_in_first[inference.draw_nearest(search.best.centre)] and not is_higher:
        return inference

    top = climb(posterior, highest[None], iterations=_CLIMBING_STEPS).points[0]
    mode = mode_near(posterior, top)
    # A broad basin may have no top of its own, and then the climb leads back.
    if not isinstance(mode, Mode) or not is_in_first[inference.draw_nearest(mode.gaussian.centre)]:
        return inference
    peak = Peak(from_hessian(posterior, top), float(is_in_first.mean()))
    return replace(inference, search=replace(search, peaks=(peak,)), mode=mode)
