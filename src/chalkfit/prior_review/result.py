"""What a model's priors say, as plain data that every display renders."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from chalkfit.arrays import Floats, Ints
from chalkfit.binding import BoundModel
from chalkfit.language import Model
from chalkfit.results import strict
from chalkfit.version import __version__


@dataclass(frozen=True)
class Range:
    """A median and a central interval; None where they cannot be known, as for an improper prior."""

    median: float | None = None
    lower: float | None = None
    upper: float | None = None


@dataclass(frozen=True)
class PriorSummary:
    """One prior as it was understood, with the range that it gives."""

    parameter: str  # its name in the model, without a level
    written: str  # the distribution as typed, such as "LogNormal(5 to 90)"
    family: str
    # The family's standard arguments. One that depends on other parameters is given as text.
    arguments: Mapping[str, float | str]
    range: Range  # after truncation and ordering
    unit: str = ""
    is_proper: bool = True
    is_simulated: bool = False  # whether `range` comes from draws, as for a hierarchical or an ordered prior
    truncation: tuple[float, float] | None = None  # the bounds, where they are fixed numbers
    mass_cut: float | None = None  # the share of the family's mass that truncation removes


@dataclass(frozen=True)
class Expectation:
    """The prior predictive check of one response: what the model expects before fitting, beside what was measured."""

    unit: str
    expected: Range  # of simulated measurements, over all rows together
    measured: Range
    share_outside: float  # of the rows: the measurement is outside the row's own expected interval
    share_negative: float  # of the simulated measurements
    # Positions in the response's `Observations`: all of them, or a sample of a large table.
    rows: Ints = field(repr=False)
    # One simulated data set for each of the first `parameter_draws`, as draws × rows. NaN where the model is undefined.
    replicates: Floats = field(repr=False)


@dataclass(frozen=True)
class PriorFinding:
    """A warning about the priors."""

    kind: Literal["improper", "impossible", "conflict", "vague"]
    name: str  # of the parameter, derived quantity or response
    message: str  # what was found, and the next step


@dataclass(frozen=True, repr=False)
class PriorsResult:
    model: Model
    bound: BoundModel | None  # None without data
    level: float
    seed: int
    # Levels that share a prior have one entry, under the parameter's name. Otherwise each has its own: "m[A]".
    priors: Mapping[str, PriorSummary]
    derived: Mapping[str, Range]  # what the priors imply, named likewise
    predictive: Mapping[str, Expectation]  # by response; empty without data, or with an improper prior
    findings: tuple[PriorFinding, ...]
    notes: tuple[str, ...]
    # A flat array for each entry of `priors` and `derived` that can be drawn.
    draws: Mapping[str, Floats]
    # Draws × parameters, as `bound` takes them. None without data, or with an improper prior.
    parameter_draws: Floats | None

    @property
    def status(self) -> Literal["ok", "warn"]:
        return "warn" if self.findings else "ok"

    @property
    def verdict(self) -> str:
        if self.findings:
            warnings = "warnings" if len(self.findings) > 1 else "warning"
            return f"Read the {warnings} before fitting with these priors."
        if self.predictive:
            return "The priors are proper, and what they predict covers what was measured."
        return "The priors are proper. Check that each range says what you know."

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        priors = {
            name: {key: value for key, value in vars(prior).items() if key != "range"} | asdict(prior.range)
            for name, prior in self.priors.items()
        }
        predictive = {
            name: {
                "expected": asdict(found.expected),
                "measured": asdict(found.measured),
                "share_outside": found.share_outside,
                "share_negative": found.share_negative,
                "unit": found.unit,
            }
            for name, found in self.predictive.items()
        }
        return strict(
            {
                "status": self.status,
                "verdict": self.verdict,
                "level": self.level,
                "seed": self.seed,
                "priors": priors,
                "derived": {name: asdict(found) for name, found in self.derived.items()},
                "predictive": predictive or None,
                "findings": [asdict(finding) for finding in self.findings],
                "notes": self.notes,
                "version": __version__,
            }
        )
