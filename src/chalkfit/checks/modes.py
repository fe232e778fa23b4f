"""Separate modes: their weights, and whether the draws cover them."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from chalkfit import capacity
from chalkfit.arrays import Floats
from chalkfit.checks.check import Check
from chalkfit.checks.symmetries import model_symmetry_remedy, symmetry_remedy
from chalkfit.errors import listing
from chalkfit.inference.mode.peaks import Peak, Search, missed_weight, shares_of
from chalkfit.inference.plateaus import Plateau
from chalkfit.inference.record import Inference
from chalkfit.posterior import ModelPosterior, Posterior
from chalkfit.rounding import within

# Shares of the posterior, both set against the 2.5% that lies beyond each end of a 95% interval.
_WORTH_MENTION = 0.005
_WORTH_FAILING = 0.015
# In standard deviations within a mode. A quantity that differs by less has overlapping peaks, so its mean is of use.
_LEAST_APART = 3
# Likewise, the step over which errors are carried from the coordinates to the quantities.
_STEP = 0.1
# These keep the message readable.
_MOST_MODES_LISTED = 4
_MOST_PARAMETERS_SHOWN = 3
_MOST_NAMED = 4

# From the parameters at each mode, and their errors, to advice if the modes are one solution.
_Remedy = Callable[[Floats, Floats], str | None]


def check_modes(inference: Inference[Posterior]) -> Check | None:
    return _judge(inference, partial(symmetry_remedy, inference.posterior.readout.names))


def check_model_modes(inference: Inference[ModelPosterior]) -> Check | None:
    return _judge(inference, partial(model_symmetry_remedy, inference.posterior))


def _judge(inference: Inference[Posterior], remedy_for_symmetry: _Remedy) -> Check | None:
    search, computed = inference.search, inference.computed
    if computed and computed.method == "exact":
        return Check("ok", "A closed form has one mode.")
    if inference.endless or search.starts < 2:
        return None
    if inference.plateau:
        return _judge_plateau(inference.posterior, inference.plateau)
    peaks = [peak for peak in search.peaks if peak.weight > _WORTH_MENTION]
    if len(peaks) < 2:
        return _judge_one_mode(search)
    return _judge_several(inference, peaks, remedy_for_symmetry)


def _judge_plateau(posterior: Posterior, plateau: Plateau) -> Check:
    other_way = ", or try --method grid" if posterior.dimension <= capacity.GRID_PARAMETERS else ""
    message = (
        f"The draws miss a broad plateau of at least {plateau.share:.2%} of the posterior, as at "
        f"{posterior.readout.describe(plateau.example)}, so the errors are too small. "
        f"If such values are absurd, narrow the priors{other_way}."
    )
    return Check("fail" if plateau.share > _WORTH_FAILING else "warn", message, {"missed": plateau.share})


def _judge_one_mode(search: Search) -> Check:
    if search.arrivals < 2:
        message = (
            f"Only one of {search.starts} searches reached the best mode, so a better one may exist. "
            "Narrow the priors, or give a start."
        )
        return Check("warn", message)
    return Check("ok", f"One mode holds the posterior; {search.arrivals} of {search.starts} searches reached it.")


def _judge_several(inference: Inference[Posterior], peaks: list[Peak], remedy_for_symmetry: _Remedy) -> Check:
    posterior, names, size = inference.posterior, inference.posterior.readout.names, inference.posterior.dimension
    values = posterior.readout.values(np.array([peak.gaussian.centre for peak in peaks]))
    sd = _errors(posterior, peaks[0])
    differing = _differing(values, sd)
    parameters = [n for n in differing if n < size]
    shown = sorted(parameters[:_MOST_PARAMETERS_SHOWN]) or differing[:1]

    found = _listed(peaks, [names[n] for n in shown], values[:, shown], sd[shown])
    remedy = remedy_for_symmetry(values[:, :size], sd[:size])
    remedy = remedy or f"If you know which is right, narrow the prior of {names[shown[0]]}."
    modes = [
        {"weight": float(peak.weight), "at": dict(zip(names, row, strict=True))}
        for peak, row in zip(peaks, values.tolist(), strict=True)
    ]
    figures = {"modes": modes}

    if inference.computed:
        points = inference.computed.points.reshape(-1, size)
        visits_others = (shares_of(peaks, points)[1:] > _WORTH_MENTION).any()
        split = tuple(names[n] for n in differing) if visits_others else ()
        if missed := missed_weight(peaks, points):
            message = f"{found} The draws miss {missed:.0%} of the posterior. {remedy}"
            return Check("fail", message, figures, split=split)
        if split:
            no_mean = f"No mean is given for {listing(split, _MOST_NAMED)}: it would fall between them."
            return Check("warn", f"{found} {no_mean} {remedy}", figures, split=split)
    return Check("warn", f"{found} The numbers describe the first alone. {remedy}", figures)


@np.errstate(all="ignore")
def _errors(posterior: Posterior, peak: Peak) -> Floats:
    """Of every quantity, within this one peak."""
    centre, steps = peak.gaussian.centre, _STEP * peak.gaussian.root.T
    changes = posterior.readout.offsets(centre + steps) - posterior.readout.offsets(centre - steps)
    return np.linalg.norm(changes, axis=0) / (2 * _STEP)


@np.errstate(all="ignore")
def _differing(values: Floats, sd: Floats) -> list[int]:
    """The quantities that tell the modes apart, the clearest first. There is always one."""
    apart = np.nan_to_num(np.ptp(values, axis=0) / sd)
    return [int(n) for n in np.argsort(-apart) if apart[n] > _LEAST_APART] or [int(apart.argmax())]


def _listed(peaks: list[Peak], names: Sequence[str], values: Floats, sd: Floats) -> str:
    """A sentence with each mode's weight and its values of the quantities `names`."""
    parts = []
    for peak, row in zip(peaks[:_MOST_MODES_LISTED], values, strict=False):
        place = ", ".join(f"{name} = {within(row[k], sd[k], least_digits=4)}" for k, name in enumerate(names))
        parts.append(f"{peak.weight:.0%} at {place}")
    if len(peaks) > _MOST_MODES_LISTED:
        parts.append("and more")
    return f"The posterior has {len(peaks)} separate modes: {'; '.join(parts)}."
