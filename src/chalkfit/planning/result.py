"""A plan, as plain data that every display renders."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from chalkfit.checks import Check, Status, worst_status
from chalkfit.errors import OptionError, listing
from chalkfit.results import strict
from chalkfit.tables import csv_text
from chalkfit.version import __version__

# The designs of `--suggest`: the best, one that can test the curve's shape, and their rivals with and without a pilot.
SUGGESTED, TESTING, REPEAT, EVEN = "suggested", "testing", "repeat", "even"


@dataclass(frozen=True)
class ExpectedEstimate:
    """Each is a median over the outcomes, unless it says otherwise. It is infinite where failed fits decide it."""

    sd: float
    width: float  # of the interval
    width_low: float  # One outcome in ten is narrower,
    width_high: float  # and one in ten is wider.
    relative: float | None  # half the width as a share of the estimate, for a quantity that must be positive
    error: float  # of `width`, as a share of it, from the limited number of simulations


@dataclass(frozen=True)
class PlannedDesign:
    rows: int  # that are measured
    levels: int | None  # of the column that is counted, such as day
    replicates: int | None
    estimates: Mapping[str, ExpectedEstimate]
    chance: float | None  # of meeting the goals
    chance_error: float | None
    refits: int
    failed: int
    is_gaussian: bool  # whether the refits confirmed the Fisher information, whose widths then stand
    # By header: the cells that say what to measure, and then empty ones for the measurements.
    columns: Mapping[str, list[Any]] = field(repr=False)


@dataclass(frozen=True)
class SizeChance:
    design: str
    levels: int | None
    replicates: int | None
    rows: int
    chance: float
    chance_error: float
    is_least: bool  # whether no smaller size on its ladder reaches the wanted chance, and it does


@dataclass(frozen=True, repr=False)
class PlanResult:
    verdict: str
    level: float
    seed: int
    pilot_rows: int | None  # None if the plan starts from priors
    is_pooled: bool
    shown: tuple[str, ...]  # the quantities that the plan is about
    units: Mapping[str, str]
    widths_now: Mapping[str, float]  # of the pilot's intervals
    designs: Mapping[str, PlannedDesign]
    chosen: str | None  # the name of the design to take to the bench; None if no size is enough
    refits: int
    checks: Mapping[str, Check]
    notes: tuple[str, ...]
    goals: tuple[str, ...] = ()
    wanted_chance: float | None = None
    is_met_now: bool = False  # whether the pilot's own intervals meet the goals
    counted: str | None = None  # the column whose levels are counted
    ladders: tuple[tuple[SizeChance, ...], ...] = ()  # each with sizes that differ in one number
    least_between: tuple[int, int] | None = None  # what the simulations leave open of the number that was searched for
    # After `suggest`: by design, its places in ascending order, each with a value for every column that was chosen.
    places: Mapping[str, list[dict[str, float]]] = field(default_factory=dict)
    suggested: tuple[dict[str, float], ...] = ()
    gain: float | None = None  # how many times narrower the suggested design's intervals are than the usual one's

    @property
    def status(self) -> Status:
        return worst_status(self.checks)

    @property
    def sizes(self) -> list[SizeChance]:
        return [size for ladder in self.ladders for size in ladder]

    @property
    def has_rival_ladders(self) -> bool:
        """Whether the sizes are those of several designs, so that each needs its design's name."""
        return len({size.design for size in self.sizes}) > 1

    def to_csv(self, design: str | None = None) -> str:
        """A design as a table to fill in at the bench: the chosen one, or another by its name."""
        name = design or self.chosen
        if name is None or name not in self.designs:
            problem = f"There is no design {name!r}" if design else "No size is enough, so none was chosen"
            raise OptionError(f"{problem}. Name one: {listing(map(repr, self.designs), last='or')}.")
        comment = f"Planned by chalkfit: {name}. Fill in the empty cells. Measure the rows in random order if you can."
        return csv_text(self.designs[name].columns, [comment])

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        designs = {
            name: vars(design) | {"estimates": {key: vars(found) for key, found in design.estimates.items()}}
            for name, design in self.designs.items()
        }
        return strict(
            {
                "status": self.status,
                "verdict": self.verdict,
                "level": self.level,
                "seed": self.seed,
                "pilot_rows": self.pilot_rows,
                "pooled": self.is_pooled,
                "widths_now": self.widths_now,
                "designs": designs,
                "chosen": self.chosen,
                "goals": self.goals,
                "wanted_chance": self.wanted_chance,
                "met_now": self.is_met_now,
                "counted": self.counted,
                "sizes": list(map(vars, self.sizes)),
                "least_between": self.least_between,
                "suggested": self.suggested,
                "gain": self.gain,
                "refits": self.refits,
                "checks": {name: check.to_dict() for name, check in self.checks.items()},
                "notes": self.notes,
                "version": __version__,
            }
        )
