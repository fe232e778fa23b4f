"""Which checks run for which source of a posterior. A new check is one function, and one line here."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from chalkfit.checks.boundary import check_boundary, check_model_boundary
from chalkfit.checks.causes import told_once
from chalkfit.checks.check import Check
from chalkfit.checks.convergence import check_convergence, check_model_convergence
from chalkfit.checks.gaussian import check_gaussian
from chalkfit.checks.identifiability import check_identifiability, check_model_identifiability
from chalkfit.checks.independence import check_independence
from chalkfit.checks.modes import check_model_modes, check_modes
from chalkfit.checks.population import check_population
from chalkfit.checks.predictive import check_predictive
from chalkfit.checks.prior_sensitivity import check_prior_sensitivity
from chalkfit.checks.row_prior import check_row_prior
from chalkfit.checks.units import check_units
from chalkfit.inference.record import Inference
from chalkfit.posterior import ModelPosterior, Posterior


class _Versions(NamedTuple):
    """Each returns None if the fit gives it nothing to judge."""

    for_model: Callable[[Inference[ModelPosterior]], Check | None]
    # For a Stan program or a Python function. A check that needs a model has none.
    general: Callable[[Inference[Posterior]], Check | None] | None = None
    # Whether it judges the search, the mode or the sampler, from which hidden values may be integrated out.
    is_of_shared: bool = False


def _check_solver(inference: Inference[ModelPosterior]) -> Check | None:
    """Most models solve nothing, and so need not import it."""
    if not inference.accuracy:
        return None
    from chalkfit.checks.solver import judge_solutions

    return judge_solutions(inference, inference.accuracy)


# In the order in which they are shown.
CHECKS = {
    "convergence": _Versions(check_model_convergence, general=check_convergence, is_of_shared=True),
    "units": _Versions(check_units),
    "solver": _Versions(_check_solver),
    "identifiability": _Versions(check_model_identifiability, general=check_identifiability, is_of_shared=True),
    "modes": _Versions(check_model_modes, general=check_modes, is_of_shared=True),
    "boundary": _Versions(check_model_boundary, general=check_boundary, is_of_shared=True),
    "predictive": _Versions(check_predictive),
    "independence": _Versions(check_independence),
    "population": _Versions(check_population),
    "prior_sensitivity": _Versions(check_prior_sensitivity),
    "row_prior": _Versions(check_row_prior),
    "gaussian": _Versions(check_gaussian, general=check_gaussian, is_of_shared=True),
}


# The checks meet errors that are zero, infinite or missing, and each allows for that itself.
@np.errstate(all="ignore")
def run_model_checks(inference: Inference[ModelPosterior]) -> dict[str, Check]:
    shared = inference.of_shared
    found = {name: one.for_model(shared if one.is_of_shared else inference) for name, one in CHECKS.items()}
    return told_once(shared, {name: check for name, check in found.items() if check})


@np.errstate(all="ignore")
def run_general_checks(inference: Inference[Posterior]) -> dict[str, Check]:
    found = {name: versions.general(inference) for name, versions in CHECKS.items() if versions.general}
    return {name: check for name, check in found.items() if check}
