"""What a fit hands to its user."""

from chalkfit.results.assembly import assemble
from chalkfit.results.result import Estimate, Result, RowCount, Selection, strict

__all__ = ["Estimate", "Result", "RowCount", "Selection", "assemble", "strict"]
