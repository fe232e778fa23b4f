"""The sizes at which the designs of a plan are looked at: those that were stated, or ladders for what was left open."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from chalkfit.errors import OptionError
from chalkfit.planning.ladders import Ladder, Scalable
from chalkfit.planning.prospect import DesignSize, Prospect

_MOST_DESIGNS = 24  # Each takes its own refits, so this bounds the time.
# The replicates that are set against more levels, unless the user names others.
_USUAL_REPLICATES = (1, 2, 4, 8)
_OPEN = (None,)


@dataclass(frozen=True)
class Sizing:
    designs: Sequence[Scalable]
    levels: Sequence[int]
    replicates: Sequence[int]

    @property
    def counted(self) -> str | None:
        """The column whose levels are counted."""
        return next((design.new[0] for design in self.designs if design.new), None)

    @property
    def sizes(self) -> list[DesignSize]:
        return [DesignSize(*size) for size in itertools.product(self.levels or _OPEN, self.replicates or _OPEN)]

    @property
    def is_open(self) -> bool:
        """Whether a number is left to search for."""
        return not self.replicates or self._adds_levels

    @property
    def _adds_levels(self) -> bool:
        return not self.levels and all(design.new for design in self.designs)

    def require_few(self, is_suggesting: bool) -> None:
        count = len(self.designs) * len(self.sizes)
        if is_suggesting and count > 1:
            raise OptionError("--suggest works on one design at one size. Give one of each, and compare the results.")
        if count > _MOST_DESIGNS:
            raise OptionError(f"That asks for {count:,} designs, and the limit is {_MOST_DESIGNS}. Ask for fewer.")

    def require_counts(self, unstated: Sequence[str]) -> None:
        """Without a pilot, nothing says how many levels these columns have."""
        if unstated and not self.levels:
            raise OptionError(
                f"Say how many levels of {unstated[0]} there will be, as in --new {unstated[0]}=6, "
                "or let a --goal decide."
            )

    def prospects(self) -> list[Prospect]:
        """Each is named by what sets it apart."""
        found = []
        for design in self.designs:
            for size in self.sizes:
                levels = size.levels if len(self.levels) > 1 else None
                telling = DesignSize(levels, size.replicates if len(self.replicates) > 1 else None)
                found.append(Prospect(design.brief, design.name_at(telling), design.rows_at(size), size))
        return found

    def ladders(self) -> list[list[Ladder]]:
        """For each design."""
        fixed = self.sizes
        if self._adds_levels:
            fixed = [DesignSize(replicates=own) for own in self.replicates or _USUAL_REPLICATES]
        designs = [design.in_fine_steps() for design in self.designs]
        return [[Ladder(design, size, self._adds_levels) for size in fixed] for design in designs]
