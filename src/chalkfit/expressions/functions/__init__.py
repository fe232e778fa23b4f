"""One record for each operation that an expression can hold. A new function for models goes in `public`."""

from chalkfit.expressions.functions import arithmetic, comparisons, internal, public
from chalkfit.expressions.operation import OPERATIONS

TESTS = frozenset(name for name, operation in OPERATIONS.items() if operation.is_test)

__all__ = ["TESTS", "arithmetic", "comparisons", "internal", "public"]
