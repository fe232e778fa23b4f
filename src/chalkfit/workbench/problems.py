"""An error as the page shows it: what is wrong and, where it has one, its place in the model."""

import re
from typing import Any

from chalkfit.errors import ChalkfitError


def problem(error: ChalkfitError) -> dict[str, Any]:
    if place := error.place:
        return {"message": place.reason, "line": place.line, "column": place.column, "length": place.length}
    return {"message": re.sub(r"\n    .*\n +\^+$", "", str(error))}  # Carets line up only in a terminal.
