"""The outcome of a fit, as plain data that every display renders."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding.hidden import hidden_names
from chalkfit.checks import Check, Status, standing, worst_status
from chalkfit.results.goodness import Goodness, goodness_of
from chalkfit.settings import Method, Selection, Settings
from chalkfit.version import __version__

if TYPE_CHECKING:
    from chalkfit.binding import BoundModel
    from chalkfit.inference.grids.grid import Grid


@dataclass(frozen=True)
class Estimate:
    """What does not exist, or was not computed, is None."""

    unit: str = ""
    is_derived: bool = False
    map: float | None = None
    map_sd: float | None = None
    mean: float | None = None
    sd: float | None = None
    median: float | None = None
    lower: float | None = None
    upper: float | None = None
    # Where the data give only a limit: the value that the quantity is below, or above, with probability `level`.
    upper_limit: float | None = None
    lower_limit: float | None = None
    # For a contrast between levels.
    p_positive: float | None = None
    p_above_one: float | None = None
    ess: float | None = None  # the lesser of the bulk and the tail effective draws
    r_hat: float | None = None


@dataclass(frozen=True)
class RowCount:
    used: int
    dropped: int  # for a missing cell
    censored_left: int = 0
    censored_right: int = 0
    censored_between: int = 0


@dataclass(frozen=True)
class Asked:
    """What it takes to repeat a fit, beyond its level, its seed and its selection."""

    method: Method
    draws: int | None = None
    has_axes: bool = False

    @classmethod
    def of(cls, settings: Settings) -> Asked:
        return cls(settings.method, settings.draws, settings.axes is not None)


@dataclass(frozen=True, repr=False)
class Result:
    method: Literal["map", "mcmc", "grid", "exact"]
    description: str  # how the numbers were computed, such as "4 chains of 500 NUTS draws"
    level: float
    seed: int
    estimates: Mapping[str, Estimate]  # the parameters, then the derived quantities
    checks: Mapping[str, Check]
    # Of the Gaussian approximation at the mode, for the parameters that have error bars.
    covariance: Mapping[str, Mapping[str, float]] | None
    rows: RowCount | None = None
    rows_by_response: Mapping[str, RowCount] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    draws: Mapping[str, Floats] = field(default_factory=dict)  # each chains × draws
    sampler_statistics: Mapping[str, Floats] = field(default_factory=dict)  # likewise, under ArviZ's names
    log_evidence: float | None = None
    log_evidence_error: float | None = None
    closed_forms: Mapping[str, str] = field(default_factory=dict)
    # The model with its data, if it is in chalkfit's language.
    bound: BoundModel | None = None
    make_grid: Callable[[], Grid | None] | None = None
    selection: Selection = field(default_factory=Selection)
    asked: Asked | None = None  # None for a fit that was saved without it
    read: str = ""  # which cells of which files were read, and how they were stacked and joined
    language: Literal["chalkfit", "stan", "python"] = "chalkfit"
    source_name: str = ""
    source_text: str = ""  # the model, the Stan program or the Python function, as far as its text is known
    stan_data: Mapping[str, Any] = field(default_factory=dict)  # of a Stan program, in Stan's JSON format

    @property
    def status(self) -> Status:
        """The worst of the checks that count."""
        return worst_status(self.counted_checks)

    @property
    def counted_checks(self) -> dict[str, Check]:
        """Those that bear on the estimates."""
        return standing.counted_checks(self.checks, self.method)

    @property
    def objections(self) -> dict[str, Check]:
        """The checks to read before the estimates, failures first."""
        return standing.objections(self.checks, self.method)

    @property
    def verdict(self) -> str:
        flagged = [name for name, check in self.objections.items() if check.status == self.status]
        if self.status == "fail":
            checks = "checks" if len(flagged) > 1 else "check"
            return f"Do not trust these numbers: the {' and '.join(flagged)} {checks} failed."
        if self.status == "ok":
            return "These numbers can be trusted: every check passed."
        warnings = "warnings" if len(flagged) > 1 else "warning"
        return f"The numbers are computed correctly, but read the {warnings} before quoting them."

    @property
    def correlation(self) -> dict[str, dict[str, float]] | None:
        if not (covariance := self.covariance):
            return None
        sd = {name: math.sqrt(row[name]) for name, row in covariance.items()}
        return {a: {b: value / sd[a] / sd[b] for b, value in row.items()} for a, row in covariance.items()}

    @cached_property
    def goodness_of_fit(self) -> Mapping[str, Goodness]:
        """R² and χ² by response, for those of which either means something."""
        return goodness_of(self)

    @property
    def grid(self) -> Grid | None:
        """After the method "grid": the density on a rectangular grid, unless it is too correlated for one."""
        return self.make_grid() if self.make_grid else None

    def parameter_draws(self) -> Floats:
        """All chains in one array of shape (draws, parameters), as `bound` takes them."""
        assert self.bound
        return np.stack([self.draws[name].ravel() for name in self.bound.parameter_names], axis=1)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        rows = asdict(self.rows) if self.rows else None
        if rows and len(self.rows_by_response) > 1:
            rows["likelihoods"] = {name: asdict(count) for name, count in self.rows_by_response.items()}
        checks = {name: check.to_dict() for name, check in self.checks.items()}
        per_row = hidden_names(self.bound.model) if self.bound else []
        return strict(
            {
                "status": self.status,
                "verdict": self.verdict,
                "method": self.method,
                "description": self.description,
                "level": self.level,
                "seed": self.seed,
                "read": self.read or None,
                "rows": rows,
                "estimates": {name: vars(estimate) for name, estimate in self.estimates.items()},
                **({"per_row": per_row} if per_row else {}),
                "closed_forms": self.closed_forms or None,
                "covariance": self.covariance,
                "correlation": self.correlation,
                "goodness_of_fit": {name: vars(found) for name, found in self.goodness_of_fit.items()},
                "log_evidence": self.log_evidence,
                "log_evidence_error": self.log_evidence_error,
                "checks": checks,
                "notes": self.notes,
                "version": __version__,
            }
        )


def strict(value: Any) -> Any:
    """The same in the types of strict JSON, with None for what is not finite."""
    if isinstance(value, Mapping):
        return {key: strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [strict(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value
