"""Judgement: whether to trust what inference computed."""

from collections.abc import Callable

from chalkfit.checks.boundary import check_boundary
from chalkfit.checks.check import Check, Status, worst_status
from chalkfit.checks.convergence import check_convergence
from chalkfit.checks.gaussian import check_gaussian
from chalkfit.checks.identifiability import check_identifiability
from chalkfit.checks.modes import check_modes
from chalkfit.checks.predictive import check_predictive
from chalkfit.checks.prior_sensitivity import check_prior_sensitivity
from chalkfit.inference.record import Inference

__all__ = ["Check", "Status", "run_checks", "worst_status"]

# A check that does not apply returns None.
_CHECKS: dict[str, Callable[[Inference], Check | None]] = {
    "convergence": check_convergence,
    "identifiability": check_identifiability,
    "modes": check_modes,
    "boundary": check_boundary,
    "predictive": check_predictive,
    "prior_sensitivity": check_prior_sensitivity,
    "gaussian": check_gaussian,
}


def run_checks(inference: Inference) -> dict[str, Check]:
    return {name: check for name, run in _CHECKS.items() if (check := run(inference))}
