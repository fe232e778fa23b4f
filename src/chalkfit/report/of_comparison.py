"""The report of a comparison of models."""

from pathlib import Path

from chalkfit import figures
from chalkfit.comparison.result import ComparisonResult
from chalkfit.display.comparison import scores_table, what_scores_mean
from chalkfit.errors import listing
from chalkfit.report.contents import COMPARISON
from chalkfit.report.data_summary import data_summary
from chalkfit.report.document import Album, Document, Notice, Part, Quotation, Rows
from chalkfit.report.folder import Folder, write_results
from chalkfit.report.methods import record
from chalkfit.report.of_fit import MOST_FIGURES_OF_A_KIND, fit_figures, model_parts
from chalkfit.report.repeating import how_to_repeat
from chalkfit.report.summary import estimates, verdict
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
    files = album.files(_document(comparison, album), comparison.to_dict(), {"comparison.csv": _csv(comparison)})
    return write_results(folder, COMPARISON, files)


def comparison_html(comparison: ComparisonResult) -> str:
    return _document(comparison, Album(["svg"])).html()


def _document(comparison: ComparisonResult, album: Album) -> Document:
    lead = [Notice(comparison.status, comparison.verdict, is_verdict=True)]
    lead += [Notice("warn", warning) for warning in comparison.warnings]
    sections = {"Scores": _scores(comparison, album), "Data": data_summary(comparison.models[comparison.best].fit)}
    for number, (name, score) in enumerate(comparison.models.items(), 1):
        parts = [*verdict(score.fit), *model_parts(score.fit), *estimates(score.fit)]
        if number <= MOST_FIGURES_OF_A_KIND:
            parts += fit_figures(score.fit, album)
        parts += how_to_repeat(score.fit)
        sections[f"Model {number}: {name}"] = parts
    sections["Methods"] = _methods(comparison)
    return Document(f"Comparison of {listing(comparison.models, most=4)}", lead, sections)


def _scores(comparison: ComparisonResult, album: Album) -> list[Part]:
    return [
        Rows(*scores_table(comparison)),
        what_scores_mean(comparison),
        *comparison.notes,
        album.add("comparison", figures.comparison, comparison),
        comparison.evidence,
    ]


def _methods(comparison: ComparisonResult) -> list[Part]:
    models = comparison.models
    paragraph = (
        f"The models {listing(models)} were fitted with chalkfit {__version__}, and compared on {comparison.rows:,} "
        f"measurements by their expected log predictive density (elpd), estimated by {_cross_validation(comparison)}"
    )
    return ["A paragraph to adapt for a paper:", Quotation(paragraph), record(models[comparison.best].fit)]


def _cross_validation(comparison: ComparisonResult) -> str:
    left_out = comparison.left_out
    if left_out.unit == "measurement":
        return (
            "leave-one-out cross-validation with Pareto-smoothed importance sampling, leaving out one measurement at "
            "a time. Standard errors of differences come from the differences row by row."
        )
    unit = left_out.unit
    refitted = [f"{name} ({len(score.refits)})" for name, score in comparison.models.items() if score.refits]
    sentences = [
        f"cross-validation that left out all measurements of each of the {left_out.several(left_out.count)} in turn.",
        f"Any parameters of the {unit} left out were integrated over their prior distribution given the others, and "
        "the posterior draws were reweighted by Pareto-smoothed importance sampling.",
    ]
    if refitted:
        sentences.append(f"For some {unit}s that was unreliable, and a refit took its place: {listing(refitted)}.")
    sentences.append(f"Standard errors of differences come from the differences {unit} by {unit}.")
    return " ".join(sentences)


def _csv(comparison: ComparisonResult) -> str:
    scores = comparison.models.values()
    columns = {key: [getattr(score, key) for score in scores] for key in _COLUMNS}
    statuses = [score.fit.status for score in scores]
    left_out = [comparison.left_out.column or comparison.left_out.unit] * len(scores)
    return csv_text({"model": list(comparison.models), **columns, "status": statuses, "left_out": left_out})
