"""What a fit hands to its user."""

from chalkfit.results.assembly import assemble
from chalkfit.results.goodness import Goodness
from chalkfit.results.of_model import assemble_model
from chalkfit.results.result import Asked, Estimate, Result, RowCount, strict

__all__ = ["Asked", "Estimate", "Goodness", "Result", "RowCount", "assemble", "assemble_model", "strict"]
