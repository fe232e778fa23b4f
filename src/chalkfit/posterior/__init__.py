"""A model and its data to a `Posterior`."""

from chalkfit.posterior.base import Posterior, Quantity, Slope
from chalkfit.posterior.bound import BoundModel, bind
from chalkfit.posterior.of_model import ModelPosterior
from chalkfit.posterior.selection import select_rows

__all__ = ["BoundModel", "ModelPosterior", "Posterior", "Quantity", "Slope", "bind", "select_rows"]
