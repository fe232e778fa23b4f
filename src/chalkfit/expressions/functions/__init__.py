"""One record for each operation that an expression can hold. A new function for models goes in `public`."""

from chalkfit.expressions.functions import arithmetic, comparisons, internal, public, series

__all__ = ["arithmetic", "comparisons", "internal", "public", "series"]
