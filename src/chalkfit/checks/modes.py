"""Separate modes: their weights, whether the draws cover them, and how widely others have been looked for."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from chalkfit.checks.check import Check
from chalkfit.checks.mode_table import WORTH_MENTION, ModeTable, of_basins, of_peaks
from chalkfit.checks.symmetries import model_symmetry_remedy, symmetry_remedy
from chalkfit.errors import listing
from chalkfit.inference import policy
from chalkfit.inference.basins import Origin
from chalkfit.inference.mode.peaks import Search, missed_weight
from chalkfit.inference.record import Inference
from chalkfit.posterior import ModelPosterior, Posterior
from chalkfit.rounding import within

# These keep the message readable.
_MOST_MODES_LISTED = 4
_MOST_PARAMETERS_SHOWN = 3
_MOST_NAMED = 4
# Light modes merge with their neighbours, so from so many on the count is rough, and it is rounded to this.
_MANY, _ROUND_COUNT = 10, 5

# Advice if the modes are one solution.
_Remedy = Callable[[ModeTable], str | None]


def check_modes(inference: Inference[Posterior]) -> Check | None:
    return _judge(inference, partial(symmetry_remedy, inference.posterior))


def check_model_modes(inference: Inference[ModelPosterior]) -> Check | None:
    return _judge(inference, partial(model_symmetry_remedy, inference.posterior))


def _judge(inference: Inference[Posterior], remedy_for_symmetry: _Remedy) -> Check | None:
    posterior, search, drawn = inference.posterior, inference.search, inference.widest_draws
    if drawn and drawn.method == "exact":
        return Check("ok", "A closed form has one mode.")
    if inference.endless:
        return None
    origin = drawn.origin if drawn else None
    # A population has weighed the search's peaks for itself, and better.
    missed = missed_weight(search.peaks, drawn.points.reshape(-1, posterior.dimension)) if drawn and not origin else 0
    if drawn and inference.basins and not missed:
        modes = of_basins(inference.basins, drawn.values)
    else:
        modes = of_peaks(posterior, search.peaks)
    if modes.weights[0] > 1 - WORTH_MENTION:
        return _judge_one_mode(search, origin)

    names, differing = posterior.readout.names, modes.differing()
    shown = _telling_parameters(modes, differing, posterior.dimension)
    found = _listed(modes, names, shown)
    remedy = remedy_for_symmetry(modes) or f"If you know which is right, narrow the prior of {names[shown[0]]}."
    figures = {"count": modes.count, "modes": modes.as_figures(names)}
    if missed:
        message = f"{found} The draws miss {missed:.0%} of the posterior{_past_limit(posterior)}. {remedy}"
        return Check("fail", message, figures)
    if not inference.computed:
        return Check("warn", f"{found} The numbers describe {_which(inference, modes, shown)} alone. {remedy}", figures)
    split = tuple(names[n] for n in differing)
    no_mean = f"No mean is given for {listing(split, _MOST_NAMED)}: it would fall between them."
    return Check("warn", f"{found} {no_mean} {remedy}", figures, split=split)


def _judge_one_mode(search: Search, origin: Origin | None) -> Check | None:
    """Each sentence claims only what has been looked for."""
    if origin is Origin.PRIOR:
        return Check("ok", "One mode holds the posterior; walkers from all over the prior came to it.")
    if origin is Origin.AFAR:
        return Check("ok", "Walkers from a wide region around the peak found no second mode.")
    if search.starts < 2:
        return None
    if search.arrivals < 2:
        message = (
            f"Only one of {search.starts} searches reached the best mode, so a better one may exist. "
            "Narrow the priors, or give a start."
        )
        return Check("warn", message)
    return Check("ok", f"{search.arrivals} of {search.starts} searches reached the same mode, and none found a rival.")


def _past_limit(posterior: Posterior) -> str:
    most = policy.MOST_FOR_A_POPULATION
    return f", as modes can be sampled together only with up to {most} parameters" if posterior.dimension > most else ""


def _telling_parameters(modes: ModeTable, differing: list[int], dimension: int) -> list[int]:
    parameters = [n for n in differing if n < dimension]
    return sorted(parameters[:_MOST_PARAMETERS_SHOWN]) or differing[:1]


def _which(inference: Inference[Posterior], modes: ModeTable, shown: list[int]) -> str:
    """Words for the mode that the search's peak lies in. Of two that weigh about the same, it may be the second."""
    at_peak = inference.posterior.readout.values(inference.search.best.centre[None])[0, shown]
    nearest = np.square((modes.values[:, shown] - at_peak) / modes.sd[:, shown]).sum(axis=1).argmin()
    return "the first" if nearest == 0 else "one of them"


def _listed(modes: ModeTable, names: Sequence[str], shown: list[int]) -> str:
    """A sentence with the weights of the heaviest modes, and their values of the quantities `shown`."""
    parts = []
    for weight, values, sd in zip(modes.weights[:_MOST_MODES_LISTED], modes.values, modes.sd, strict=False):
        place = ", ".join(f"{names[n]} = {within(values[n], sd[n], least_digits=4)}" for n in shown)
        parts.append(f"{weight:.0%} at {place}" if weight > WORTH_MENTION else f"under 1% at {place}")
    if modes.count > len(parts):
        parts.append(f"and {max(1 - modes.weights[: len(parts)].sum(), 0.01):.0%} in the rest")
    return f"The posterior has {_how_many(modes)} separate modes: {'; '.join(parts)}."


def _how_many(modes: ModeTable) -> str:
    if modes.may_be_more:
        return f"at least {modes.count}"
    if modes.count < _MANY:
        return str(modes.count)
    return f"about {_ROUND_COUNT * round(modes.count / _ROUND_COUNT)}"
