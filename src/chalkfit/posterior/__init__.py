"""What inference works on, from a model, a Stan program or a Python function."""

from chalkfit.posterior.base import Posterior
from chalkfit.posterior.density import Density
from chalkfit.posterior.of_model.posterior import ModelPosterior
from chalkfit.posterior.structure import Structure

__all__ = ["Density", "ModelPosterior", "Posterior", "Structure"]
