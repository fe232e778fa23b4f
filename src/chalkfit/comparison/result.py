"""The outcome of a comparison, as plain data that every display renders."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from chalkfit.arrays import Floats
from chalkfit.checks import Status
from chalkfit.errors import counted
from chalkfit.results import Result, strict
from chalkfit.version import __version__


@dataclass(frozen=True)
class LeftOut:
    """What was left out at a time, and predicted from the rest."""

    # One response of one row; a row with all its responses; or all rows that have one level of a column.
    unit: Literal["measurement", "row", "level"]
    count: int
    column: str | None = None  # that has the levels
    labels: tuple[str, ...] = ()  # of the levels, or the places of the rows

    @property
    def singular(self) -> str:
        """As in 'one level of day'."""
        return f"level of {self.column}" if self.column else "row"

    def several(self, count: int) -> str:
        """As in '3 levels of day'."""
        return f"{counted(count, 'level')} of {self.column}" if self.column else counted(count, "row")

    def name_of(self, fold: int) -> str:
        return f"{self.column} '{self.labels[fold]}'" if self.column else self.labels[fold]


@dataclass(frozen=True)
class Score:
    """How well one model predicts rows or levels that it has not seen. Higher is better."""

    fit: Result
    elpd_loo: float  # the sum, over what is left out, of the log density of each given all others
    elpd_se: float
    p_loo: float  # the effective number of parameters, without those that were integrated out
    # Against the best model, so zero or negative, with the standard error of the differences one by one.
    elpd_difference: float
    difference_se: float
    is_worse: bool  # whether the difference is clear
    log_evidence: float | None
    log_evidence_error: float | None
    log_bayes_factor: float | None  # against the model with the highest evidence
    # By response, one value for each of its fitted rows, in the order of the fit's `bound.observations`.
    # If levels or whole rows are left out, the one key is the column or "row", with a value for each of `labels`.
    pointwise: Mapping[str, Floats]
    pareto_k: Mapping[str, Floats]
    pareto_k_limit: float  # above this, a value is unreliable unless it comes from a refit
    unreliable_rows: tuple[str, ...]  # the places in the data of up to 100 of them, the worst first
    unreliable_levels: tuple[str, ...]  # likewise their labels, if levels are left out
    refits: tuple[str, ...]  # the labels of those that were scored by fitting again without them


@dataclass(frozen=True, repr=False)
class ComparisonResult:
    models: Mapping[str, Score]  # the best first
    rows: int  # counting each response's
    status: Status  # "fail" if a fit failed, "warn" if there are warnings
    verdict: str  # the conclusion, in plain sentences
    evidence: str  # what the Bayes factor says, with its caveat, or why there is none
    warnings: tuple[str, ...]
    left_out: LeftOut
    notes: tuple[str, ...]  # what question the scores answer, where that needs saying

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
        left_out = self.left_out
        return strict(
            {
                "status": self.status,
                "verdict": self.verdict,
                "best": self.best,
                "decisive": self.is_decisive,
                "rows": self.rows,
                "left_out": {"unit": left_out.unit, "column": left_out.column, "count": left_out.count},
                "models": models,
                "evidence": self.evidence,
                "warnings": self.warnings,
                "notes": self.notes,
                "version": __version__,
            }
        )
