"""A comparison for the terminal: the scores, the warnings, and last the conclusion."""

from rich.console import Group, RenderableType

from chalkfit.comparison.questions import what_is_predicted
from chalkfit.comparison.result import ComparisonResult, Score
from chalkfit.display.text import STYLES, columns, plain
from chalkfit.display.wording import TextTable, log_evidence
from chalkfit.rounding import with_error


def render_comparison(comparison: ComparisonResult) -> RenderableType:
    parts = [columns(*scores_table(comparison)), "", *map(plain, on_scores(comparison))]
    if comparison.warnings:
        flagged = [(plain("warn", STYLES["warn"]), warning) for warning in comparison.warnings]
        parts += ["", columns(None, flagged, wraps_last=True)]
    return Group(*parts, "", plain(comparison.verdict, f"bold {STYLES[comparison.status]}"))


def scores_table(comparison: ComparisonResult) -> TextTable:
    title = "model (not to be trusted)" if comparison.status == "fail" else "model"
    headers = [title, "score (elpd)", "against the best", "effective parameters", "log evidence"]
    return headers, [_row(name, score, name == comparison.best) for name, score in comparison.models.items()]


def on_scores(comparison: ComparisonResult) -> list[str]:
    return [what_scores_mean(comparison), *comparison.notes, comparison.evidence]


def what_scores_mean(comparison: ComparisonResult) -> str:
    return (
        f"The score says how well a model predicts {what_is_predicted(comparison.left_out)} (PSIS-LOO). "
        "Higher is better, and ± is one standard error."
    )


def _row(name: str, score: Score, is_best: bool) -> list[str]:
    evidence = "none" if score.log_evidence is None else log_evidence(score.log_evidence, score.log_evidence_error)
    difference = "best" if is_best else with_error(score.elpd_difference, score.difference_se)
    return [name, f"{score.elpd_loo:.1f} ± {score.elpd_se:.1f}", difference, f"{score.p_loo:.1f}", evidence]
