"""A contrast that does not vary is reported with its one value, and no spread."""

import numpy as np

from chalkfit.inference.constants import constant_contrasts, rounded_contrasts
from chalkfit.inference.mode.mode import Mode
from chalkfit.inference.record import Inference
from chalkfit.inference.summaries import Computed

# A standard deviation below this share of the value comes from adding up equal numbers.
_ROUNDING_OF_SUMS = 1e-12


def settle_constant_contrasts(inference: Inference) -> None:
    """In place, and before the checks, which would take rounding errors for a fault of the fit."""
    posterior, mode, computed = inference.posterior, inference.mode, inference.computed
    if isinstance(mode, Mode) and not mode.is_singular:
        for n, value in rounded_contrasts(posterior, mode.gaussian).items():
            mode.values[n], mode.sd[n] = value, 0
    if computed:
        points = computed.points.reshape(-1, posterior.dimension)
        values = computed.values.reshape(len(points), -1)
        for n, value in constant_contrasts(posterior, points, values).items():
            # A grid can see a spread that is too rare to be among its draws.
            has_rare_spread = not np.ptp(values[:, n]) and computed.summaries.sd[n] > _ROUNDING_OF_SUMS * abs(value)
            if not has_rare_spread:
                _settle(computed, n, value)


def _settle(computed: Computed, n: int, value: float) -> None:
    computed.values[..., n] = value
    computed.summaries.mean[n], computed.summaries.sd[n] = value, 0
    for quantiles in computed.summaries.quantiles.values():
        quantiles[n] = value
    if mixing := computed.mixing:
        mixing.bulk[n] = mixing.tail[n] = mixing.r_hat[n] = np.nan
