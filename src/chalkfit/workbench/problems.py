"""An error as the page shows it: what is wrong and, where it has one, its place in the model."""

import re
from typing import Any

from chalkfit.errors import ChalkfitError, ModelError


def problem(error: ChalkfitError, model_name: str = "") -> dict[str, Any]:
    # Errors about data point into the model in the same form as its own: place, reason, the line, and carets.
    located = re.fullmatch(rf"{re.escape(model_name)}, line (\d+): (.*)\n    .*\n +(\^+)", str(error), re.DOTALL)
    if not located:
        return {"message": re.sub(r"\n    .*\n +\^+$", "", str(error))}  # Carets line up only in a terminal.
    line, reason, carets = located.groups()
    column = error.column if isinstance(error, ModelError) else None
    return {"message": reason, "line": int(line), "column": column, "length": len(carets)}
