"""The report of a fit."""

import math
from collections import Counter
from dataclasses import fields
from pathlib import Path

import numpy as np

from chalkfit import figures
from chalkfit.arrays import in_blocks
from chalkfit.binding.hidden import main_responses
from chalkfit.binding.quantity import base_name
from chalkfit.display import wording
from chalkfit.display.hidden import shown_names
from chalkfit.figures.of_fit.arranging import can_be_arranged
from chalkfit.figures.over_time import WantedStates
from chalkfit.figures.quantities import is_drawable
from chalkfit.prediction.fitted_table import fitted_columns, fitted_row_count
from chalkfit.report.contents import FIT
from chalkfit.report.data_summary import data_summary
from chalkfit.report.document import Album, Document, Folded, Formulas, Part, Verbatim
from chalkfit.report.folder import Folder, write_results
from chalkfit.report.methods import data_hash, file_name, methods
from chalkfit.report.summary import check_notice, estimates, verdict
from chalkfit.results import Estimate, Result
from chalkfit.storage import FILE_NAME, fit_bytes
from chalkfit.tables import csv_text

# Each figure takes time to draw, and makes the report longer.
MOST_FIGURES_OF_A_KIND = 6
# About 40 MB of text, which a spreadsheet still opens.
_MOST_NUMBERS_IN_DRAWS = 2_000_000
# All that a sheet of Excel holds, below its header.
_MOST_FITTED_ROWS = 1_048_575
# Text is made for so many cells at a time, since each is an object until its line is joined.
_CELLS_IN_A_BLOCK = 500_000


def fit_html(result: Result, *, states: WantedStates = False) -> str:
    """A fit's whole report.

    Args:
        result: A fit, from `chalkfit.fit`, `fit_function` or `load`.
        states: Whether to draw the model's states over time; or the names of those to draw.

    Returns:
        An HTML page that holds its figures, and needs no other file.
    """
    return _document(result, Album(["svg"]), states).html()


def fit_files(result: Result, *, pdf: bool = False, states: WantedStates = False) -> dict[str, bytes]:
    """A fit's report, figures and tables, without writing them.

    Args:
        result: A fit, from `chalkfit.fit`, `fit_function` or `load`.
        pdf: Whether to write the figures as PDF too, besides SVG and PNG.
        states: Whether to draw the model's states over time; or the names of those to draw.

    Returns:
        The content of each file, by its name in a folder of results. The saved fit is not among
        them.
    """
    album = Album.for_folder(pdf)
    tables = {"estimates.csv": _estimates_csv(result)}
    if result.draws:
        tables["draws.csv"] = _draws_csv(result)
    if result.bound and fitted_row_count(result.bound) <= _MOST_FITTED_ROWS:
        tables["fitted.csv"] = _fitted_csv(result)
    document = _document(result, album, states)
    as_json = result.to_dict() | {"data_sha256": data_hash(result)}
    return album.files(document, as_json, tables)


def write_fit(result: Result, folder: Folder, *, pdf: bool = False, states: WantedStates = False) -> tuple[Path, ...]:
    """Write a fit's report, figures and tables and the saved fit, as the option `out` does.

    Args:
        result: A fit, from `chalkfit.fit`, `fit_function` or `load`.
        folder: Where to write. Earlier results of the same command there are replaced, and no other
            file is.
        pdf: Whether to write the figures as PDF too, besides SVG and PNG.
        states: Whether to draw the model's states over time; or the names of those to draw.

    Returns:
        The paths of the files.

    Raises:
        OptionError: The folder cannot be written, or holds files that would be lost.
    """
    return write_results(folder, FIT, fit_files(result, pdf=pdf, states=states) | {FILE_NAME: fit_bytes(result)})


def fit_figures(result: Result, album: Album) -> list[Part]:
    """One for each likelihood, and one more if it has random curves."""
    bound = result.bound
    names = [name for name in main_responses(bound.model) if can_be_arranged(bound, name)] if bound else []
    parts: list[Part] = [album.add("fit", figures.fit, result, name) for name in names[:MOST_FIGURES_OF_A_KIND]]
    if len(parts) < len(names):
        parts.append(f"Shown are {len(parts)} of the {len(names)} responses. chalkfit.figures.fit draws any of them.")
    with_curves = [seen.name for seen in result.bound.observations if seen.series] if result.bound else []
    if result.draws or result.covariance:
        parts += [
            album.add("random-curves", figures.random_curves, result, name)
            for name in with_curves[:MOST_FIGURES_OF_A_KIND]
        ]
    return parts


def model_parts(result: Result) -> list[Part]:
    if result.bound:
        model = result.bound.model
        return [Formulas(model), Folded("The model as it was typed", [Verbatim(model.source.text)])]
    return [Verbatim(result.source_text)] if result.source_text else []


def _states(result: Result, album: Album, wanted: WantedStates) -> list[Part]:
    if wanted is False:
        return []
    return [album.add("states", figures.states, result, None if wanted is True else wanted)]


def _document(result: Result, album: Album, states: WantedStates) -> Document:
    has_posterior = any(is_drawable(result, name) for name, e in result.estimates.items() if not e.is_derived)
    has_priors = has_posterior and result.bound is not None
    sections: dict[str, list[Part]] = {
        "Estimates": estimates(result),
        "Fit": fit_figures(result, album),
        "Data": [*data_summary(result), *_without_fitted_csv(result)],
        "States": _states(result, album, states),
        "Model": model_parts(result),
        "Priors": [album.add("prior-posterior", figures.prior_posterior, result)] if has_priors else [],
        "Posterior": _posterior(result, album) if has_posterior else [],
        "Checks": [check_notice(result, name) for name in wording.listed_checks(result)],
        "Methods": methods(result),
    }
    if result.method == "mcmc" and has_posterior:
        sections["Checks"] += [album.add("trace", figures.trace, result), album.add("ranks", figures.ranks, result)]
    return Document(_title(result), verdict(result), sections)


def _title(result: Result) -> str:
    if result.bound:
        return f"Fit of {file_name(result.bound.model.source.name)} to {file_name(result.bound.table.source)}"
    return f"Fit of {file_name(result.source_name or 'the model')}"


def _posterior(result: Result, album: Album) -> list[Part]:
    shown = {name: result.estimates[name] for name in shown_names(result)}
    known = (name for name, e in shown.items() if e.lower is not None and e.upper is not None)
    with_levels = [base for base, count in Counter(map(base_name, known)).items() if count > 1]
    parts: list[Part] = [album.add("corner", figures.corner, result)]
    parts += [album.add("intervals", figures.intervals, result, base) for base in with_levels[:MOST_FIGURES_OF_A_KIND]]
    if len(with_levels) > MOST_FIGURES_OF_A_KIND:
        parts.append("chalkfit.figures.intervals draws the levels of the other quantities.")
    return parts


def _estimates_csv(result: Result) -> str:
    columns = {field.name: [getattr(e, field.name) for e in result.estimates.values()] for field in fields(Estimate)}
    # A file is opened without its report, so each row carries the verdict.
    every: dict[str, list[object]] = {
        "level": [result.level] * len(result.estimates),
        "status": [result.status] * len(result.estimates),
    }
    return csv_text({"name": list(result.estimates), **columns, **every})


def _fitted_csv(result: Result) -> str:
    columns = fitted_columns(result)
    header = csv_text(dict.fromkeys(columns, ()))
    blocks = in_blocks(len(columns["fitted"]), len(columns), _CELLS_IN_A_BLOCK)
    texts = (csv_text({name: cells[block] for name, cells in columns.items()}) for block in blocks)
    return "".join([header, *(text.removeprefix(header) for text in texts)])


def _without_fitted_csv(result: Result) -> list[Part]:
    if not result.bound or (count := fitted_row_count(result.bound)) <= _MOST_FITTED_ROWS:
        return []
    return [f"There is no fitted.csv, as no spreadsheet holds {count:,} rows. In Python, use fit.fitted_frame()."]


def _draws_csv(result: Result) -> str:
    """Thinned if it would be too large for a spreadsheet. The saved fit has every draw."""
    chains, length = next(iter(result.draws.values())).shape
    step = math.ceil(chains * length * len(result.draws) / _MOST_NUMBERS_IN_DRAWS)
    kept = np.arange(0, length, step)
    columns = {".chain": np.arange(1, chains + 1).repeat(len(kept)), ".draw": np.tile(kept + 1, chains)}
    return csv_text(columns | {name: draws[:, kept].ravel() for name, draws in result.draws.items()})
