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
    album, models = Album.for_folder(pdf), comparison.models
    lead = [Notice(comparison.status, comparison.verdict, is_verdict=True)]
    lead += [Notice("warn", warning) for warning in comparison.warnings]
    headers = ["model", "score (elpd)", "against the best", "effective parameters", "log evidence"]
    sections: dict[str, list[Part]] = {
        "Scores": [
            Rows(headers, [_cells(name, score, name == comparison.best) for name, score in models.items()]),
            f"The score says how well a model predicts each of the {comparison.rows:,} measurements from the others. "
            "Higher is better, and ± is one standard error.",
            album.add("comparison", figures.comparison, comparison),
            comparison.evidence,
        ]
    }
    for n, (name, score) in enumerate(models.items()):
        drawn = fit_figures(score.fit, album) if n < MOST_FIGURES_OF_A_KIND else []
        sections[f"Model {n + 1}: {name}"] = [
            *verdict(score.fit),
            *model_parts(score.fit),
            *estimates(score.fit),
            *drawn,
        ]
    paragraph = (
        f"The models {listing(models)} were fitted with chalkfit {__version__}, and compared on {comparison.rows:,} "
        "measurements by their expected log predictive density (elpd), estimated by leave-one-out cross-validation "
        "with Pareto-smoothed importance sampling. Standard errors of differences come from the differences row by row."
    )
    sections["Methods"] = [
        "A paragraph to adapt for a paper:",
        Quotation(paragraph),
        record(models[comparison.best].fit),
    ]
    columns = {key: [getattr(score, key) for score in models.values()] for key in _COLUMNS}
    table = csv_text({"model": list(models), **columns, "status": [score.fit.status for score in models.values()]})
    document = Document(f"Comparison of {listing(models, most=4)}", lead, sections)
    return write_results(folder, COMPARISON, album.files(document, comparison.to_dict(), {"comparison.csv": table}))


def _cells(name: str, score: Score, is_best: bool) -> list[str]:
    difference = "best" if is_best else with_error(score.elpd_difference, score.difference_se)
    evidence = "none" if score.log_evidence is None else f"{score.log_evidence:.2f}"
    return [name, f"{score.elpd_loo:.1f} ± {score.elpd_se:.1f}", difference, f"{score.p_loo:.1f}", evidence]
