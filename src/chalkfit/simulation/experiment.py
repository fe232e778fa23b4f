"""An experiment that is yet to be done: what may be true, what would be measured, and the table that is then fitted."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.hidden import hidden_names
from chalkfit.errors import ChalkfitError, OptionError
from chalkfit.simulation.blueprint import Blueprint, renewable_columns
from chalkfit.simulation.cells import Cells, is_blank, stacked_cells
from chalkfit.simulation.design import SimulationDesign, design_from_table, outcome_columns
from chalkfit.simulation.knowledge import Knowledge
from chalkfit.simulation.table import simulate_cells

# Multiples of this spread evenly between 0 and 1, however many are taken.
_GOLDEN_STEP = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Experiment:
    knowledge: Knowledge
    design: SimulationDesign
    # The design may start with the pilot's rows, so that its levels and its detection limits hold for the new ones.
    first_new: int = 0
    is_pooled: bool = False  # whether the pilot's measurements are fitted together with the new ones

    @classmethod
    def of(cls, knowledge: Knowledge, rows: Blueprint, is_pooled: bool) -> Experiment:
        pilot, fitted = knowledge.pilot, knowledge.fitted
        if pilot is None or fitted is None:
            return cls(knowledge, design_from_table(knowledge.model, rows.table))
        earlier = Blueprint.of_values(pilot.model, knowledge.pilot_cells)
        if is_pooled:
            _require_own_curves(rows, fitted)
        rows = _with_outcomes_like(_without_given_doses(rows, fitted), pilot, earlier.cells)
        try:
            design = design_from_table(knowledge.model, earlier.followed_by(rows).table)
        except ChalkfitError as error:
            raise type(error)(f"{error}\n{_on_joining(rows, fitted, len(earlier))}", error.place) from None
        return cls(knowledge, design, len(earlier), is_pooled)

    def true_values(self, rng: np.random.Generator, count: int) -> Floats:
        """As the design's `bound` takes them."""
        # A hidden value is known by its row's number, which only the pilot's own rows keep.
        anew = () if self.first_new else hidden_names(self.knowledge.model)
        return self.knowledge.draw(self.design.bound, rng, count, anew)

    def outcome(self, parameters: Floats, rng: np.random.Generator) -> Cells:
        """The rows to fit. Raises ModelError where the model has no meaning at these values."""
        counting = f"That counts the pilot's {self.first_new:,} rows. " if self.first_new else ""
        remedy = f"{counting}Check the values in the rows, or give priors that rule these out."
        cells = simulate_cells(self.design, parameters, rng, remedy)
        if not self.first_new:
            return cells
        new = {name: own[self.first_new :] for name, own in cells.items()}
        return stacked_cells([self._pilot_cells, new], [self.first_new, len(self.design.bound.table) - self.first_new])

    @cached_property
    def _pilot_cells(self) -> Cells:
        """Without pooling they lack the measurements. The rows stay, since the new ones may rely on their doses."""
        dropped = () if self.is_pooled else outcome_columns(self.knowledge.model)
        return {name: own for name, own in self.knowledge.pilot_cells.items() if name not in dropped}


def _on_joining(rows: Blueprint, fitted: Blueprint, earlier: int) -> str:
    """For an error in the table of both."""
    shared = [name for name in renewable_columns(rows.model) if _shares_levels(rows, fitted, (name,))]
    remedy = f" If its levels of {shared[-1]} are other ones than the pilot's, give them other names." if shared else ""
    return f"The design's rows are counted after the pilot's {earlier:,}.{remedy}"


def _with_outcomes_like(rows: Blueprint, pilot: BoundModel, fitted: Cells) -> Blueprint:
    """A response that the rows lack gets some of the pilot's cells, whose limits and visits the simulation imitates."""
    model = pilot.model
    sampled = np.flatnonzero(~rows.is_dose)
    shares = np.arange(len(sampled)) * _GOLDEN_STEP % 1
    outcomes = set(outcome_columns(model))
    borrowed = {}
    for seen in pilot.observations:
        likelihood = seen.likelihood
        own = outcomes.intersection(model.columns_in(likelihood.response))
        if any(name in rows.cells and not is_blank(rows.cells[name]).all() for name in own):
            continue
        lenders = seen.rows[(shares * len(seen)).astype(np.intp)]
        flags = outcomes.intersection(model.columns_in(*(rule.condition for rule in likelihood.censoring)))
        for name in own | flags:
            borrowed[name] = np.full(len(rows), np.nan, fitted[name].dtype)
            borrowed[name][sampled] = fitted[name][lenders]
    return rows.with_cells(borrowed)


def _require_own_curves(rows: Blueprint, fitted: Blueprint) -> None:
    model = rows.model
    for curve in model.curves:
        if _shares_levels(rows, fitted, curve.within):
            remedy = f"Add --new {curve.within[0]}" if curve.within else _give_each_run(curve.name)
            raise OptionError(
                f"Pooled with the pilot's rows, the new ones would share its random curve {curve.name}. {remedy}, "
                "or plan for a fit of the new rows on their own, with --alone."
            )


def _without_given_doses(rows: Blueprint, fitted: Blueprint) -> Blueprint:
    """Rows that get the pilot's doses in any case must not get them twice."""
    model = rows.model
    shared = [doses for doses in model.dose_tables if _shares_levels(rows, fitted, doses.within)]
    if not shared or not rows.is_dose.any():
        return rows
    names = [name for doses in model.dose_tables for name in (*doses.within, *model.columns_in(*doses.cells))]
    both = fitted.doses.followed_by(rows.doses)
    given, planned = np.split(both.kinds(names), [len(fitted.doses)])
    within = shared[0].within
    old_levels, new_levels = np.split(both.kinds(within), [len(fitted.doses)])
    is_old = np.isin(new_levels, old_levels)
    if set(planned[is_old]) != set(given[np.isin(old_levels, new_levels)]):
        remedy = f"Add --new {within[0]}" if within else _give_each_run("the doses")
        raise OptionError(f"The design has other doses than the pilot, and nothing tells its rows apart. {remedy}.")
    return rows.doses.take(np.flatnonzero(~is_old)).followed_by(rows.measured)


def _shares_levels(rows: Blueprint, fitted: Blueprint, within: tuple[str, ...]) -> bool:
    old, new = np.split(fitted.followed_by(rows).kinds(within), [len(fitted)])
    return bool(np.isin(new, old).any())


def _give_each_run(what: str) -> str:
    return f"Give the data a column such as run, write 'within run' after {what}, and fit again"
