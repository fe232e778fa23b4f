"""What a fit hands to its user."""

from chalkfit.results.assembly import assemble
from chalkfit.results.of_model import assemble_model
from chalkfit.results.result import Estimate, Result, RowCount, strict

__all__ = ["Estimate", "Result", "RowCount", "assemble", "assemble_model", "strict"]
