"""The outcome of a comparison, as plain data that every display renders."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from chalkfit.arrays import Floats
from chalkfit.checks import Status
from chalkfit.results import Result, strict
from chalkfit.version import __version__


@dataclass(frozen=True)
class Score:
    """How well one model predicts rows that it has not seen. Higher is better."""

    fit: Result
    elpd_loo: float  # the sum over rows of the log density of each, given all others
    elpd_se: float
    p_loo: float  # the effective number of parameters
    # Against the best model, so zero or negative, with the standard error of the row-by-row differences.
    elpd_difference: float
    difference_se: float
    is_worse: bool  # whether the difference is clear
    log_evidence: float | None
    log_evidence_error: float | None
    log_bayes_factor: float | None  # against the model with the highest evidence
    # By response, one value for each of its fitted rows, in the order of the fit's `bound.observations`.
    pointwise: Mapping[str, Floats]
    pareto_k: Mapping[str, Floats]
    pareto_k_limit: float  # above this, a row's value is unreliable
    unreliable_rows: tuple[str, ...]  # the places in the data of up to 100 of them, the worst first


@dataclass(frozen=True, repr=False)
class ComparisonResult:
    models: Mapping[str, Score]  # the best first
    rows: int  # counting each response's
    status: Status  # "fail" if a fit failed, "warn" if there are warnings
    verdict: str  # the conclusion, in plain sentences
    evidence: str  # what the Bayes factor says, with its caveat, or why there is none
    warnings: tuple[str, ...]

    @property
    def best(self) -> str:
        """The model with the highest score, however small its lead."""
        return next(iter(self.models))

    @property
    def is_decisive(self) -> bool:
        """Whether every other model is clearly worse, and no fit failed."""
        return self.status != "fail" and sum(not score.is_worse for score in self.models.values()) == 1

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        bulky = ("fit", "pointwise", "pareto_k")
        models = {
            name: {key: value for key, value in vars(score).items() if key not in bulky}
            | {"pareto_k_max": max(k.max() for k in score.pareto_k.values()), "status": score.fit.status}
            for name, score in self.models.items()
        }
        return strict(
            {
                "status": self.status,
                "verdict": self.verdict,
                "best": self.best,
                "decisive": self.is_decisive,
                "rows": self.rows,
                "models": models,
                "evidence": self.evidence,
                "warnings": self.warnings,
                "version": __version__,
            }
        )
