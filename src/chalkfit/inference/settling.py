"""The last step of inference: a derived quantity that does not vary gets its one value, and no spread.

It comes before the checks, which would take rounding errors for a fault of the fit.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference.constants import constant_quantities, rounded_constants
from chalkfit.inference.mode.mode import Mode
from chalkfit.inference.record import Inference, Source
from chalkfit.inference.summaries import Computed, Summaries
from chalkfit.posterior import Posterior

# A standard deviation below this share of the value comes from adding up equal numbers.
_ROUNDING_OF_SUMS = 1e-12


@np.errstate(all="ignore")
def settled(inference: Inference[Source]) -> Inference[Source]:
    posterior, mode, computed = inference.posterior, inference.mode, inference.computed
    if isinstance(mode, Mode) and not mode.is_singular:
        inference = replace(inference, constant_at_mode=rounded_constants(posterior, mode.gaussian))
    if computed and (constants := _constant_in(computed, posterior)):
        inference = replace(inference, computed=_with_constants(computed, constants))
    return inference


def _constant_in(computed: Computed, posterior: Posterior) -> dict[int, float]:
    points = computed.points.reshape(-1, posterior.dimension)
    values = computed.values.reshape(len(points), -1)
    found = {}
    readout = posterior.readout
    for n, value in constant_quantities(readout.quantities, readout.values, points, values).items():
        # A grid can see a spread that is too rare to be among its draws.
        has_rare_spread = not np.ptp(values[:, n]) and computed.summaries.sd[n] > _ROUNDING_OF_SUMS * abs(value)
        if not has_rare_spread:
            found[n] = value
    return found


def _with_constants(computed: Computed, constants: Mapping[int, float]) -> Computed:
    columns, fixed = list(constants), np.array(list(constants.values()))

    def filled(array: Floats, filling: Floats | float) -> Floats:
        if (array[..., columns] == filling).all():
            return array  # Most constants are exact, and a copy of the draws can be large.
        copy = array.copy()
        copy[..., columns] = filling
        return copy

    before = computed.summaries
    quantiles = {p: filled(found, fixed) for p, found in before.quantiles.items()}
    summaries = Summaries(filled(before.mean, fixed), filled(before.sd, 0), quantiles)
    if mixing := computed.mixing:
        bulk, tail, r_hat = (filled(figures, np.nan) for figures in (mixing.bulk, mixing.tail, mixing.r_hat))
        mixing = replace(mixing, bulk=bulk, tail=tail, r_hat=r_hat)
    return replace(computed, values=filled(computed.values, fixed), summaries=summaries, mixing=mixing)
