"""Whether the computation reached what it set out to."""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.checks.check import Check
from chalkfit.checks.resolution import judge_resolution
from chalkfit.inference.mode.mode import Mode
from chalkfit.inference.record import Inference
from chalkfit.inference.samplers.mixing import EFFECTIVE_DRAWS, WORST_R_HAT, is_enough
from chalkfit.inference.summaries import Computed

# Even a few in ten thousand steps can mark the neck of a funnel that holds some percent of the posterior.
_MOST_DIVERGENT = 3
_LEAST_ENERGY_RATIO = 0.2


def check_convergence(inference: Inference) -> Check | None:
    computed, rounding = inference.computed, judge_resolution(inference)
    found = _judge_method(inference, computed)
    # Rounding comes first, as it may be why a method failed.
    if rounding and (rounding.status == "fail" or not found or found.status == "ok"):
        return rounding
    return found


def _judge_method(inference: Inference, computed: Computed | None) -> Check | None:
    if not computed:
        if not isinstance(inference.mode, Mode) and not inference.endless:
            message = f"The density has no finite mode: {inference.mode.reason}. Leave out --method map, to sample it."
            return Check("fail", message)
        return None
    if computed.failure:
        return Check("fail", computed.failure)
    if computed.mixing:
        return _judge_chains(inference, computed)
    if computed.method == "grid":
        return Check("ok", "The grid covers the posterior, and a coarser one gives the same numbers.")
    return None


def _judge_chains(inference: Inference, computed: Computed) -> Check:
    mixing, statistics, names = computed.mixing, computed.statistics, inference.posterior.readout.names
    assert mixing
    count = computed.values[..., 0].size
    slowest = int(np.argmin(np.nan_to_num(mixing.effective, nan=np.inf)))
    farthest = int(np.argmax(np.nan_to_num(mixing.r_hat)))
    least, r_hat = np.nan_to_num(mixing.effective[slowest]), mixing.r_hat[farthest]
    diverged = statistics.get("diverging", np.zeros(1)).astype(bool)
    capped = int(statistics.get("reached_max_treedepth", np.zeros(1)).sum())
    energy = _energy_ratio(statistics["energy"]) if "energy" in statistics else None
    figures = {
        "draws": count,
        "ess": float(least),
        "r_hat": float(r_hat),
        "divergences": int(diverged.sum()),
        "tree_depth_reached": capped,
        "e_bfmi": energy,
    }
    other_way = "try --method grid" if inference.posterior.dimension <= 4 else "simplify the model"

    def failure(name: str, finding: str) -> Check:
        remedy = f"Narrow the prior of {name}, or the vaguest of those it trades off against, or {other_way}."
        return Check("fail", f"{finding} {remedy}", figures)

    displaced = names[_most_displaced(computed.points, diverged)] if diverged.any() else ""
    divergence = f"{diverged.sum():,} of {count:,} steps diverged despite careful settings"
    divergence += f", mostly at extreme values of {displaced}"
    if diverged.sum() > _MOST_DIVERGENT:
        return failure(displaced, f"{divergence}, so part of the posterior is missed.")
    if r_hat > WORST_R_HAT:
        return failure(names[farthest], f"The chains disagree about {names[farthest]} (R-hat {r_hat:.3f}).")
    if not is_enough(mixing):
        ridge = " The sampler ran out of steps along a long ridge." * (capped > 0.05 * count)
        shortfall = f"has only {least:,.0f} effective draws of the {EFFECTIVE_DRAWS:,} needed"
        return failure(names[slowest], f"{names[slowest]} {shortfall}, and sampling reached its cap.{ridge}")
    if diverged.any():
        return Check("warn", f"{divergence}. Its far tail is less certain; see if another --seed agrees.", figures)
    if energy is not None and energy < _LEAST_ENERGY_RATIO:
        message = (
            f"The sampler moves slowly between the bulk and the tails (E-BFMI {energy:.2f}), "
            f"most so for {names[slowest]}. Prefer a prior with lighter tails for it."
        )
        return Check("warn", message, figures)
    return Check("ok", f"The chains agree (R-hat {r_hat:.3f}), with at least {least:,.0f} effective draws.", figures)


def _energy_ratio(energy: Floats) -> float:
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(np.square(np.diff(energy)).mean(axis=1) / energy.var(axis=1)).min())


def _most_displaced(points: Floats, diverged: np.ndarray) -> int:
    with np.errstate(all="ignore"):
        standard = (points[diverged] - points.mean(axis=(0, 1))) / points.std(axis=(0, 1))
    return int(np.argmax(np.nan_to_num(np.abs(standard.mean(axis=0)))))
