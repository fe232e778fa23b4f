"""A model and its rows as terms."""

from chalkfit.binding.bound import BoundModel, bind
from chalkfit.binding.quantity import Quantity
from chalkfit.binding.selection import select_rows

__all__ = ["BoundModel", "Quantity", "bind", "select_rows"]
