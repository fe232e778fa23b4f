"""Whether the computation reached what it set out to."""

import numpy as np

from chalkfit import capacity
from chalkfit.arrays import Bools, Floats
from chalkfit.checks.check import Check
from chalkfit.checks.resolution import judge_model_resolution, judge_resolution
from chalkfit.inference.mode.mode import Mode
from chalkfit.inference.record import Inference
from chalkfit.inference.samplers.mixing import EFFECTIVE_DRAWS, WORST_R_HAT, Mixing, is_enough
from chalkfit.inference.summaries import Computed
from chalkfit.posterior import ModelPosterior, Posterior

# Even a few in ten thousand steps can mark the neck of a funnel that holds some percent of the posterior.
_MOST_DIVERGENT = 3
# Of E-BFMI, the change in energy from step to step against its whole spread. This is a customary threshold.
_LEAST_ENERGY_RATIO = 0.2
# If a larger share of its paths is cut short, that is likely why the sampler is slow. It only adds a sentence.
_MOST_CUT_SHORT = 0.05


def check_convergence(inference: Inference[Posterior]) -> Check | None:
    return _more_telling(judge_resolution(inference), _judge_method(inference))


def check_model_convergence(inference: Inference[ModelPosterior]) -> Check | None:
    return _more_telling(judge_model_resolution(inference), _judge_method(inference))


def _more_telling(of_rounding: Check | None, of_method: Check | None) -> Check | None:
    """A failure by rounding comes first, as it may be why the method failed."""
    if of_rounding and of_rounding.status == "fail":
        return of_rounding
    if of_method and of_method.status != "ok":
        return of_method
    return of_rounding or of_method


def _judge_method(inference: Inference[Posterior]) -> Check | None:
    computed = inference.computed
    if not computed:
        if isinstance(inference.mode, Mode) or inference.endless:
            return None
        message = f"The density has no finite mode: {inference.mode.reason}. Leave out --method map, to sample it."
        return Check("fail", message)
    if computed.failure:
        return Check("fail", computed.failure)
    if computed.mixing:
        return _judge_chains(inference.posterior, computed, computed.mixing)
    if computed.method == "grid":
        return Check("ok", "The grid covers the posterior, and a coarser one gives the same numbers.")
    return None


def _judge_chains(posterior: Posterior, computed: Computed, mixing: Mixing) -> Check:
    statistics, names = computed.statistics, posterior.readout.names
    count = computed.values[..., 0].size
    slowest = int(np.argmin(np.nan_to_num(mixing.effective, nan=np.inf)))
    effective = np.nan_to_num(mixing.effective[slowest])
    farthest = int(np.argmax(np.nan_to_num(mixing.r_hat)))
    r_hat = mixing.r_hat[farthest]
    has_diverged = statistics.get("diverging", np.zeros(1)).astype(bool)
    divergences = int(has_diverged.sum())
    cut_short = int(statistics.get("reached_max_treedepth", np.zeros(1)).sum())
    energy_ratio = _energy_ratio(statistics["energy"]) if "energy" in statistics else None
    figures = {
        "draws": count,
        "ess": float(effective),
        "r_hat": float(r_hat),
        "divergences": divergences,
        "tree_depth_reached": cut_short,
        "e_bfmi": energy_ratio,
    }

    def failure(name: str, finding: str) -> Check:
        other_way = "try --method grid" if posterior.dimension <= capacity.GRID_PARAMETERS else "simplify the model"
        remedy = f"Narrow the prior of {name}, or the vaguest of those it trades off against, or {other_way}."
        return Check("fail", f"{finding} {remedy}", figures)

    displaced = names[_most_displaced(computed.points, has_diverged)] if divergences else ""
    diverged = f"{divergences:,} of {count:,} steps diverged despite careful settings"
    diverged += f", mostly at extreme values of {displaced}"
    if divergences > _MOST_DIVERGENT:
        return failure(displaced, f"{diverged}, so part of the posterior is missed.")
    if r_hat > WORST_R_HAT:
        return failure(names[farthest], f"The chains disagree about {names[farthest]} (R-hat {r_hat:.3f}).")
    if not is_enough(mixing):
        shortfall = f"has only {effective:,.0f} effective draws of the {EFFECTIVE_DRAWS:,} needed"
        finding = f"{names[slowest]} {shortfall}, and sampling reached its cap."
        if cut_short > _MOST_CUT_SHORT * count:
            finding += " The sampler ran out of steps along a long ridge."
        return failure(names[slowest], finding)
    if divergences:
        return Check("warn", f"{diverged}. Its far tail is less certain; see if another --seed agrees.", figures)
    if energy_ratio is not None and energy_ratio < _LEAST_ENERGY_RATIO:
        message = (
            f"The sampler moves slowly between the bulk and the tails (E-BFMI {energy_ratio:.2f}), "
            f"most so for {names[slowest]}. Prefer a prior with lighter tails for it."
        )
        return Check("warn", message, figures)
    message = f"The chains agree (R-hat {r_hat:.3f}), with at least {effective:,.0f} effective draws."
    return Check("ok", message, figures)


@np.errstate(all="ignore")
def _energy_ratio(energy: Floats) -> float:
    """The E-BFMI of the worst chain."""
    ratios = np.square(np.diff(energy)).mean(axis=1) / energy.var(axis=1)
    return float(np.nan_to_num(ratios).min())


@np.errstate(all="ignore")
def _most_displaced(points: Floats, has_diverged: Bools) -> int:
    """The parameter in which the divergent steps lie furthest from the others."""
    standardised = (points[has_diverged] - points.mean(axis=(0, 1))) / points.std(axis=(0, 1))
    return int(np.argmax(np.nan_to_num(np.abs(standardised.mean(axis=0)))))
