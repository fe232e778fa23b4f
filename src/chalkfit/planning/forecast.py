"""What designs of a given size will give. Each is refitted until that is known well enough."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from chalkfit.binding.quantity import base_name
from chalkfit.planning.chances import CHANCE_ERROR, Chance, Odds
from chalkfit.planning.goals import Goal
from chalkfit.planning.prospect import Prospect
from chalkfit.planning.result import ExpectedEstimate, PlannedDesign
from chalkfit.planning.widths import foresee_widths
from chalkfit.simulation.cells import without_point
from chalkfit.simulation.design import outcome_columns

# Enough to confirm the screen, or to tell how many more it takes.
FIRST_REFITS = 16
# Refits go on until the expected widths are known to the first share on average, and each to the second. The width of
# a spread between days varies most, and would take hundreds of refits to be as precise as the rest.
_MEAN_WIDTH_ERROR, _WORST_WIDTH_ERROR = 0.025, 0.04
# A round adds at least so many, to keep the workers busy, and at most so many times those that there are.
_FEWEST_IN_A_ROUND, _MOST_GROWTH = 4, 2
_NUMBERING = "measurement number"


def refit_enough(prospects: Sequence[Prospect], shown: Sequence[str], goals: Sequence[Goal] = ()) -> None:
    for prospect in prospects:  # A design that cannot give a quantity is refused before any refit.
        prospect.screened(shown)
    while more := [prospect for prospect in prospects for _ in range(_lacking(prospect, shown, goals))]:
        prospects[0].brief.refit(more)


def _lacking(prospect: Prospect, shown: Sequence[str], goals: Sequence[Goal]) -> int:
    """How many refits the next round should add."""
    count = len(prospect.refits)
    if count < FIRST_REFITS:
        return FIRST_REFITS - count
    errors = defaultdict(list)
    for name, found in foresee_widths(prospect, shown).items():
        errors[base_name(name)].append(found.width.error_of_refits)
    by_quantity = np.array([np.mean(own) for own in errors.values()])
    excess = max(by_quantity.mean() / _MEAN_WIDTH_ERROR, by_quantity.max() / _WORST_WIDTH_ERROR)
    if goals:
        excess = max(excess, chance_of(prospect, goals).error / CHANCE_ERROR)
    excess /= prospect.brief.slack
    if excess <= 1:
        return 0
    wanted = max(math.ceil(count * min(excess**2 - 1, _MOST_GROWTH)), _FEWEST_IN_A_ROUND)
    return max(min(wanted, prospect.brief.most_refits - count), 0)


def chance_of(prospect: Prospect, goals: Sequence[Goal]) -> Chance:
    return Odds.learnt(goals, [prospect]).chance(prospect)


def planned_design(prospect: Prospect, shown: Sequence[str], chance: Chance | None) -> PlannedDesign:
    is_positive = {quantity.name: quantity.is_positive for quantity in prospect.linearised.bound.quantities}
    foreseen = foresee_widths(prospect, prospect.names)
    estimates = {
        name: ExpectedEstimate(
            sd=sd.median,
            width=width.median,
            width_low=width.low,
            width_high=width.high,
            relative=relative.median if is_positive[name] else None,
            error=math.hypot(width.error_of_refits, width.error_of_truths),
        )
        for name, (sd, width, relative) in foreseen.items()
    }
    return PlannedDesign(
        rows=prospect.rows.measurements,
        levels=prospect.size.levels,
        replicates=prospect.size.replicates,
        estimates=estimates,
        chance=chance.value if chance else None,
        chance_error=chance.error if chance else None,
        refits=len(prospect.refits),
        failed=len(prospect.problems),
        is_gaussian=all(foreseen[name].width.is_gaussian for name in shown),
        columns=_for_the_bench(prospect),
    )


def _for_the_bench(prospect: Prospect) -> dict[str, list[Any]]:
    """Every column that a fit will ask for, with those to fill in last."""
    rows, model = prospect.rows, prospect.rows.model
    given = {name: cells.tolist() for name, cells in rows.cells.items() if name not in outcome_columns(model)}
    blank = {name: [None] * len(rows) for name in model.file_columns if name not in given}
    ordered = {name: list(map(without_point, given[name])) for name in model.file_columns if name in given} | blank
    # Rows that had no cell at all would not show.
    numbered = {} if given else {_NUMBERING: list(range(1, len(rows) + 1))}
    return numbered | {model.columns[name].header: cells for name, cells in ordered.items()}
