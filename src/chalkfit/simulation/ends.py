"""The cells of simulated values that are known only between two ends."""

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding.binder import Binder
from chalkfit.binding.ends import as_limits, read_ends, stretches
from chalkfit.binding.leaves import data, known_values
from chalkfit.expressions import Expr, substitute
from chalkfit.simulation.responses import DRAWN, Response
from chalkfit.simulation.visits import Visits, on_steps

# Sums of steps such as 0.1 leave noise in the last digits, which a cell should not show. A measurement keeps them.
_DIGITS = 14


def cells_of_ends(
    response: Response, drawn: Floats, rows: Ints, original: Binder, simulated: Binder, has_ends: bool
) -> dict[str, Floats]:
    """By column, on these rows. `has_ends` says whether the original table holds intervals to imitate."""
    likelihood = response.likelihood
    assert likelihood.ends and response.cell
    first, last = likelihood.ends
    is_discrete = likelihood.distribution.is_discrete

    def cells(formula: Expr, ends: Floats) -> Floats:
        (bound,) = simulated.bind([substitute(formula, {DRAWN: data("ends", ends)})], rows)
        found = np.where(np.isfinite(ends), known_values(bound, len(rows)), np.nan)
        return np.where(ends == drawn, found, [float(f"{cell:.{_DIGITS}g}") for cell in found.tolist()])

    if not response.last_end:
        # Both ends come from one reading, which is so rounded. A table's own readings say where the marks lie.
        column = simulated.columns.model.columns[response.column].expr
        readings = original.columns.numbers(response.column, rows) if has_ends else np.zeros(len(rows))
        at_readings = [substitute(end.expr, {column: data("readings", readings)}) for end in (first, last)]
        lows, highs = (known_values(end, len(rows)) for end in simulated.bind(at_readings, rows))
        steps = np.floor(highs) - np.ceil(lows) + 1 if is_discrete else highs - lows
        _, new_highs = on_steps(drawn, highs, steps)
        return {response.column: cells(response.cell, lows + (new_highs - highs))}

    lows = highs = drawn
    if has_ends:
        limits = as_limits(*read_ends(original, likelihood, rows), is_discrete)
        lows, highs = Visits.like(*stretches(*limits)).around(drawn)
        if is_discrete:  # A count above a visit starts at the next.
            lows = np.where(lows < highs, lows + 1, lows)
    last_column, last_cell = response.last_end
    return {response.column: cells(response.cell, lows), last_column: cells(last_cell, highs)}
