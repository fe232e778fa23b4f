"""What inference works on, from a model, a Stan program or a Python function."""

from chalkfit.posterior.base import Posterior, Slope
from chalkfit.posterior.of_model.posterior import ModelPosterior

__all__ = ["ModelPosterior", "Posterior", "Slope"]
