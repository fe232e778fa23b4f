"""A model and its data to a `Posterior`."""

from chalkfit.posterior.base import Posterior, Quantity, Slope
from chalkfit.posterior.binding.bound import BoundModel, bind
from chalkfit.posterior.binding.selection import select_rows
from chalkfit.posterior.of_model.posterior import ModelPosterior

__all__ = ["BoundModel", "ModelPosterior", "Posterior", "Quantity", "Slope", "bind", "select_rows"]
