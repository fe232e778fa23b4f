"""The report of a comparison of models."""

from pathlib import Path

from chalkfit import figures
from chalkfit.comparison.result import ComparisonResult, Score
from chalkfit.errors import listing
from chalkfit.report.contents import COMPARISON
from chalkfit.report.document import Album, Document, Notice, Part, Quotation, Rows
from chalkfit.report.folder import Folder, write_results
from chalkfit.report.methods import record
from chalkfit.report.of_fit import MOST_FIGURES_OF_A_KIND, fit_figures, model_parts
from chalkfit.report.summary import estimates, verdict
from chalkfit.rounding import with_error
from chalkfit.tables import csv_text
from chalkfit.version import __version__

_COLUMNS = ("elpd_loo", "elpd_se", "elpd_difference", "difference_se", "p_loo", "log_evidence", "log_bayes_factor")


def write_comparison(comparison: ComparisonResult, folder: Folder, *, pdf: bool = False) -> tuple[Path, ...]:
    """Write the report of a comparison, with its figures and tables.

    Args:
        comparison: What `chalkfit.compare` returned.
        folder: Where to write. Earlier results of the same command there are replaced, and no other
            file is.
        pdf: Whether to write the figures as PDF too, besides SVG and PNG.

    Returns:
        The paths of the files.

    Raises:
        OptionError: The folder cannot be written, or holds files that would be lost.
    """
    album = Album.for_folder(pdf)
    lead = [Notice(comparison.status, comparison.verdict, is_verdict=True)]
    lead += [Notice("warn", warning) for warning in comparison.warnings]
    sections = {"Scores": _scores(comparison, album)}
    for number, (name, score) in enumerate(comparison.models.items(), 1):
        parts = [*verdict(score.fit), *model_parts(score.fit), *estimates(score.fit)]
        if number <= MOST_FIGURES_OF_A_KIND:
            parts += fit_figures(score.fit, album)
        sections[f"Model {number}: {name}"] = parts
    sections["Methods"] = _methods(comparison)
    document = Document(f"Comparison of {listing(comparison.models, most=4)}", lead, sections)
    files = album.files(document, comparison.to_dict(), {"comparison.csv": _csv(comparison)})
    return write_results(folder, COMPARISON, files)


def _scores(comparison: ComparisonResult, album: Album) -> list[Part]:
    headers = ["model", "score (elpd)", "against the best", "effective parameters", "log evidence"]
    rows = [_cells(name, score, name == comparison.best) for name, score in comparison.models.items()]
    return [
        Rows(headers, rows),
        f"The score says how well a model predicts each of the {comparison.rows:,} measurements from the others. "
        "Higher is better, and ± is one standard error.",
        album.add("comparison", figures.comparison, comparison),
        comparison.evidence,
    ]


def _methods(comparison: ComparisonResult) -> list[Part]:
    models = comparison.models
    paragraph = (
        f"The models {listing(models)} were fitted with chalkfit {__version__}, and compared on {comparison.rows:,} "
        "measurements by their expected log predictive density (elpd), estimated by leave-one-out cross-validation "
        "with Pareto-smoothed importance sampling. Standard errors of differences come from the differences row by row."
    )
    return ["A paragraph to adapt for a paper:", Quotation(paragraph), record(models[comparison.best].fit)]


def _csv(comparison: ComparisonResult) -> str:
    scores = comparison.models.values()
    columns = {key: [getattr(score, key) for score in scores] for key in _COLUMNS}
    return csv_text({"model": list(comparison.models), **columns, "status": [score.fit.status for score in scores]})


def _cells(name: str, score: Score, is_best: bool) -> list[str]:
    difference = "best" if is_best else with_error(score.elpd_difference, score.difference_se)
    evidence = "none" if score.log_evidence is None else f"{score.log_evidence:.2f}"
    return [name, f"{score.elpd_loo:.1f} ± {score.elpd_se:.1f}", difference, f"{score.p_loo:.1f}", evidence]
