"""Separate modes: their weights, whether the draws cover them, and how widely others have been looked for."""

from collections.abc import Callable, Sequence
from functools import partial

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

# A little less than the 2.5% that lies beyond each end of a 95% interval.
_WORTH_FAILING = 0.02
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
    if missed := _missed_peaks(inference):
        modes = of_peaks(posterior, search.peaks, least_weight=0)
    elif drawn and inference.basins:
        modes = of_basins(inference.basins, drawn.values)
    else:
        modes = of_peaks(posterior, search.peaks)
    if not missed and modes.weights[0] > 1 - WORTH_MENTION:
        return _judge_one_mode(search, drawn.origin if drawn else None)

    names, differing = posterior.readout.names, modes.differing()
    shown = _telling_parameters(differing, posterior.dimension)
    found = _listed(modes, names, shown)
    remedy = remedy_for_symmetry(modes) or f"If you know which is right, narrow the prior of {names[shown[0]]}."
    figures = {"count": modes.count, "modes": modes.as_figures(names)}
    if missed:
        return Check("fail", f"{found} {missed} {remedy}", figures)
    if not inference.computed:
        return Check("warn", f"{found} The numbers describe {_mode_given(inference)} alone. {remedy}", figures)
    split = tuple(names[n] for n in differing)
    no_mean = f"No mean is given for {listing(split, _MOST_NAMED)}: it would fall between them."
    return Check("warn", f"{found} {no_mean} {remedy}", figures, split=split)


def _mode_given(inference: Inference[Posterior]) -> str:
    """Words for the one whose top is reported. A heavier one may have no top."""
    if not (inference.basins and inference.at_mode):
        return "the first"
    own = inference.basins.labels[inference.draw_nearest(inference.at_mode.mode.gaussian.centre)]
    return f"the one with {inference.basins.weights[own]:.0%}" if own else "the first"


def _missed_peaks(inference: Inference[Posterior]) -> str | None:
    """A sentence, if the draws stay away from peaks of the search. A population has weighed those for itself."""
    drawn, size = inference.widest_draws, inference.posterior.dimension
    if not drawn or drawn.origin:
        return None
    missed = missed_weight(inference.search.peaks, drawn.points.reshape(-1, size))
    if missed and size > policy.MOST_FOR_A_POPULATION:
        return (
            "The draws miss some of them, and these weights are only guesses: modes can be weighed with up to "
            f"{policy.MOST_FOR_A_POPULATION} parameters."
        )
    return f"The draws miss {missed:.0%} of the posterior." if missed > _WORTH_FAILING else None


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
    return Check("ok", f"{search.arrivals} of {search.starts} searches came to one region, and none found a rival.")


def _telling_parameters(differing: list[int], dimension: int) -> list[int]:
    parameters = [n for n in differing if n < dimension]
    return sorted(parameters[:_MOST_PARAMETERS_SHOWN]) or differing[:1]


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
