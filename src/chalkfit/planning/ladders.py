"""A design at any size: with more replicates, or with more levels of a column such as day."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from chalkfit.binding.hidden import hidden_parameters
from chalkfit.binding.roles import level_columns
from chalkfit.errors import counted
from chalkfit.planning.prospect import Brief, DesignSize, Prospect
from chalkfit.simulation.blueprint import Blueprint
from chalkfit.simulation.completing import MOST_CONDITIONS

# A search for the size goes up to these. Larger refits take seconds each, and such experiments are seldom done.
MOST_ROWS, MOST_LEVELS = 10_000, 100
_MOST_ROWS_WITH_HIDDEN_VALUES = 400  # Each is then a parameter.
_FEWEST_LEVELS = 2  # One day says nothing of how days differ.
_FEWEST_IN_A_SAMPLE = 5  # Fewer rows do not span the pilot's.
# The least size is no more precise than this factor between neighbouring ones.
_RUNG = 1.05


@dataclass(frozen=True, eq=False)
class Scalable:
    brief: Brief
    name: str
    rows: Blueprint
    new: Sequence[str] = ()  # the columns whose levels are new. The first is the one whose levels are counted.
    # Whether replicates take the place of those that the rows have, as for the pilot's design. Otherwise they multiply.
    replaces_replicates: bool = False
    has_rivals: bool = False  # whether other designs are compared with it, so that its sizes need its name
    is_sample: bool = False  # whether a replicate is a single row like one of these, rather than all of them
    prospects: dict[DesignSize, Prospect] = field(default_factory=dict)

    def rows_at(self, size: DesignSize) -> Blueprint:
        rows, pilot = self.rows, self.brief.knowledge.pilot
        if size.replicates and self.is_sample:
            rows = rows.sample(size.replicates)
        elif size.replicates:
            rows = (rows.distinct() if self.replaces_replicates else rows).repeated(size.replicates)
        for column in reversed(self.new):
            rows = rows.with_new_levels(column, size.levels if column == self.new[0] else None, pilot)
        return rows

    def in_fine_steps(self) -> Scalable:
        """A pilot of 670 droplets, each of its own size, is repeated by the droplet, and not only as a whole."""
        model = self.rows.model
        are_rows_free = not (level_columns(model) or model.curves or model.dose_tables or len(model.likelihoods) > 1)
        has_many = self.replaces_replicates and self.rows.distinct().measurements > MOST_CONDITIONS
        return replace(self, is_sample=are_rows_free and has_many)

    def at(self, size: DesignSize) -> Prospect:
        """For a search, in which each size meets other truths."""
        if size not in self.prospects:
            first = zlib.crc32(repr(size).encode())
            self.prospects[size] = Prospect(self.brief, self.name_at(size), self.rows_at(size), size, first)
        return self.prospects[size]

    def name_at(self, size: DesignSize) -> str:
        levels = [f"{counted(size.levels, 'level')} of {self.new[0]}"] if size.levels else []
        replicates = [counted(size.replicates, "row" if self.is_sample else "replicate")] if size.replicates else []
        own = [self.name] if self.has_rivals or not any(size) else []
        return ", ".join([*own, *levels, *replicates])


@dataclass(frozen=True, eq=False)
class Ladder:
    """Sizes that differ in one number."""

    design: Scalable
    fixed: DesignSize  # the other number
    adds_levels: bool

    @cached_property
    def counts(self) -> list[int]:
        design = self.design
        rows = design.rows_at(self._size(1) if not self.adds_levels else self.fixed)
        most_rows = _MOST_ROWS_WITH_HIDDEN_VALUES if hidden_parameters(rows.model) else MOST_ROWS
        least, step, most = _FEWEST_IN_A_SAMPLE if design.is_sample else 1, 1, most_rows // rows.measurements
        if self.adds_levels:
            levels, step = rows.sets_of_levels(design.new[0])
            least = 1 if design.brief.is_pooled or step > 1 else _FEWEST_LEVELS
            most = min(MOST_LEVELS, most_rows * len(levels) // rows.measurements) // step
        most = max(most, least)
        rungs = np.geomspace(least, most, 2 + int(np.log(most / least) / np.log(_RUNG)))
        return (step * np.unique(rungs.round().astype(int))).tolist()

    def at(self, rung: int) -> Prospect:
        return self.design.at(self._size(self.counts[rung]))

    def refits_at(self, rung: int) -> int:
        prospect = self.design.prospects.get(self._size(self.counts[rung]))
        return len(prospect.refits) if prospect else 0

    def rung_at(self, factor: float, rung: int) -> int:
        """The one whose count is nearest to so many times that of `rung`."""
        return int(np.abs(np.log(np.array(self.counts) / (factor * self.counts[rung]))).argmin())

    def _size(self, count: int) -> DesignSize:
        return self.fixed._replace(levels=count) if self.adds_levels else self.fixed._replace(replicates=count)
