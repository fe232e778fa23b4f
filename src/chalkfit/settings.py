"""What the user chooses about a fit, with the defaults. This imports nothing heavy, so `--help` stays quick."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Method = Literal["auto", "map", "mcmc", "grid", "exact"]
LEVEL = 0.95
SEED = 1
# Of a figure for a paper. Journals ask for this many where it has lines and text.
DOTS_AN_INCH = 600
# Of a calibration, and at most of a design in a plan. Chance then moves a coverage of 95% by up to about 3 points.
SIMULATIONS = 200
# Of a plan: the chance of success that is customary for an experiment, and what a new day costs, in rows.
CHANCE = 0.8
COST_OF_A_LEVEL = 10.0
# Sampling starts with this many, and goes on if they are not enough. Batches of fits ask for no more.
FEWEST_DRAWS = 2_000


@dataclass(frozen=True)
class Settings:
    method: Method = "auto"
    mass: float = LEVEL  # of the intervals; users know it as `level`
    seed: int = SEED
    axes: Mapping[str, ArrayLike] | None = None
    draws: int | None = None  # the least that a sampler makes; None for a few thousand, the more where they are cheap


@dataclass(frozen=True)
class Selection:
    """The options by which the data were read and their rows chosen."""

    where: str | None = None
    missing: tuple[str, ...] = ()
    sheet: str | None = None
    range: str | None = None
    transpose: bool = False
    # The files' names, with only the folders that tell them apart. A frame has none.
    join: tuple[str, ...] = ()
    files: tuple[str, ...] = ()

    def as_options(self) -> list[str]:
        """As words of a command. The files themselves are its arguments, and are not among them."""
        words = []
        for name in self.join:
            words += ["--join", name]
        if self.sheet is not None:
            words += ["--sheet", self.sheet]
        if self.range is not None:
            words += ["--range", self.range]
        if self.transpose:
            words.append("--transpose")
        for marker in self.missing:
            words += ["--missing", marker]
        if self.where is not None:
            words += ["--where", self.where]
        return words
