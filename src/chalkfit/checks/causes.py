"""One story for one cause: what `identifiability` explains, the other checks do not say again.

A warning that it explains wholly keeps its status and its words, and is marked as following from it. One that it
explains in part keeps only the words on the rest. A failure always stands.

A trend in the residuals is told either by `predictive`, as a wrong curve, or by `independence`, as what causes it.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from chalkfit.checks.boundary import boundary_message
from chalkfit.checks.check import Check
from chalkfit.checks.gaussian import gaussian_message
from chalkfit.checks.prior_sensitivity import sensitivity_message
from chalkfit.checks.standing import is_counted
from chalkfit.inference.mode.peaks import LEAST_APART
from chalkfit.inference.record import Inference
from chalkfit.posterior import Posterior

_CAUSE = "identifiability"
# A few levels that hold more of the variance than this give the residuals whatever shape they happen to have.
_SHARE_THAT_SETS_THE_SHAPE = 0.3


def told_once(inference: Inference[Posterior], checks: Mapping[str, Check]) -> dict[str, Check]:
    found = {**checks, **_misfit_told_once(checks)}
    if not (cause := checks.get(_CAUSE)):
        return found
    method = inference.computed.method if inference.computed else "map"
    for name, explained in cause.explains.items():
        check = checks.get(name)
        if not check or check.status != "warn" or not is_counted(name, method):
            continue
        one_sided = {quantity: side for quantity, side in check.one_sided.items() if quantity not in explained}
        if rest := _rest(inference, name, check, set(explained)):
            found[name] = replace(check, message=rest, one_sided=one_sided)
        else:
            found[name] = replace(check, follows_from=_CAUSE, one_sided=one_sided)
    return found


def _misfit_told_once(checks: Mapping[str, Check]) -> dict[str, Check]:
    """The check that gives way, if one does."""
    predictive, independence = checks.get("predictive"), checks.get("independence")
    if not predictive or not independence or independence.status == "ok":
        return {}
    misfits, likeness = predictive.figures["findings"], independence.figures["findings"][0]
    own = [misfit for misfit in misfits if misfit["response"] == likeness["of"]]
    if likeness["kind"] == "curve":
        has_trend = any(misfit["kind"] == "trend" for misfit in own)
        return {"independence": replace(independence, follows_from="predictive")} if has_trend else {}

    kinds = ["trend"] if likeness["explains_trend"] else []
    if likeness["share"] > _SHARE_THAT_SETS_THE_SHAPE:
        kinds += ["skew", "tails"]
    if not (explained := [misfit for misfit in own if misfit["kind"] in kinds]):
        return {}
    if len(explained) == len(misfits):
        return {"predictive": replace(predictive, follows_from="independence")}
    rest = predictive.message
    for misfit in explained:
        rest = rest.replace(misfit["message"], "")
    return {"predictive": replace(predictive, message=" ".join(rest.split()))}


def _rest(inference: Inference[Posterior], name: str, check: Check, explained: Collection[str]) -> str:
    """The words that are left once some quantities are explained."""
    match name:
        case "boundary":
            return boundary_message(check.figures, explained)
        case "prior_sensitivity":
            return sensitivity_message(check.figures, explained)
        case "gaussian":
            return gaussian_message(check, explained)
        case "modes":
            return "" if _are_modes_explained(inference, check, explained) else check.message
    return check.message


def _are_modes_explained(inference: Inference[Posterior], check: Check, explained: Collection[str]) -> bool:
    """Whether the modes differ in nothing else."""
    if check.split:
        return all(name in explained for name in check.split)
    places = [mode["at"] for mode in check.figures.get("modes", ())]
    if not places or not inference.at_mode:
        return False  # A doubt about the search stands, since a mode that was missed could hold a signal.
    errors = dict(zip(inference.posterior.readout.names, inference.at_mode.sd, strict=True))
    others = [name for name in errors if name not in explained]
    return all(np.ptp([at[name] for at in places]) <= LEAST_APART * errors[name] for name in others)
