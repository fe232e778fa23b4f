"""The report of a model's priors."""

from pathlib import Path

from chalkfit import figures
from chalkfit.display.priors import derived_unit
from chalkfit.figures.of_fit.arranging import arrange, can_be_arranged
from chalkfit.prior_review.result import PriorsResult, Range
from chalkfit.prior_review.wording import range_cells
from chalkfit.report.contents import PRIORS
from chalkfit.report.document import Album, Document, Folded, Formulas, Notice, Part, Rows, Verbatim
from chalkfit.report.folder import Folder, write_results
from chalkfit.report.methods import file_name, software
from chalkfit.report.of_fit import MOST_FIGURES_OF_A_KIND
from chalkfit.rounding import percent
from chalkfit.tables import csv_text

_MOST_DERIVED_DRAWN = 6


def write_priors(priors: PriorsResult, folder: Folder, *, pdf: bool = False) -> tuple[Path, ...]:
    """Write the report of a model's priors, with its figures and tables.

    Args:
        priors: What `chalkfit.priors` returned.
        folder: Where to write. Earlier results of the same command there are replaced, and no other
            file is.
        pdf: Whether to write the figures as PDF too, besides SVG and PNG.

    Returns:
        The paths of the files.

    Raises:
        OptionError: The folder cannot be written, or holds files that would be lost.
    """
    album = Album.for_folder(pdf)
    model = priors.model
    interval = f"{percent(priors.level)} interval"
    lead = [Notice(priors.status, priors.verdict, is_verdict=True)]
    lead += [Notice("warn", finding.message, finding.name) for finding in priors.findings]
    sections: dict[str, list[Part]] = {
        "Priors": _stated(priors, album, interval),
        "What they imply": _implied(priors, album, interval),
        "What they predict": _predictions(priors, album, interval),
        "Model": [Formulas(model), Folded("The model as it was typed", [Verbatim(model.source.text)])],
        "Methods": [Rows(["", ""], [["seed", str(priors.seed)], ["software", software()]])],
    }
    document = Document(f"Priors of {file_name(model.source.name)}", lead, sections)
    return write_results(folder, PRIORS, album.files(document, priors.to_dict(), {"priors.csv": _csv(priors)}))


def _stated(priors: PriorsResult, album: Album, interval: str) -> list[Part]:
    rows = [[name, prior.written, *_cells(prior.range, prior.unit)] for name, prior in priors.priors.items()]
    parts: list[Part] = [Rows(["parameter", "prior", "median", interval], rows)]
    parts += [f"Note: {note}" for note in priors.notes]
    if priors.priors:
        parts.append(album.add("priors", figures.priors, priors))
    return parts


def _implied(priors: PriorsResult, album: Album, interval: str) -> list[Part]:
    if not priors.derived:
        return []
    rows = [[name, *_cells(found, derived_unit(priors, name))] for name, found in priors.derived.items()]
    parts: list[Part] = [Rows(["quantity", "median", interval], rows)]
    drawable = [name for name in priors.derived if name in priors.draws]
    if drawable:
        parts.append(album.add("derived", figures.priors, priors, drawable[:_MOST_DERIVED_DRAWN]))
    return parts


def _predictions(priors: PriorsResult, album: Album, interval: str) -> list[Part]:
    if not priors.bound or not priors.predictive:
        return []
    rows = [
        [f"{name}, {word}", *_cells(found, expectation.unit)]
        for name, expectation in priors.predictive.items()
        for word, found in (("expected", expectation.expected), ("measured", expectation.measured))
    ]
    parts: list[Part] = [Rows(["response", "median", interval], rows)]
    for name in list(priors.predictive)[:MOST_FIGURES_OF_A_KIND]:
        if not can_be_arranged(priors.bound, name):
            continue
        if arrange(priors.bound, name).x:
            parts.append(album.add("prior-curves", figures.prior_curves, priors, name))
        parts.append(album.add("prior-ecdfs", figures.prior_ecdfs, priors, name))
    return parts


def _cells(found: Range, unit: str) -> list[str]:
    if found.median is None:
        return ["none", ""]
    median, ends = range_cells(found, unit)
    return [median, "" if found.lower == found.upper else ends]


def _csv(priors: PriorsResult) -> str:
    ranges = {name: prior.range for name, prior in priors.priors.items()} | dict(priors.derived)
    columns = {key: [getattr(found, key) for found in ranges.values()] for key in ("median", "lower", "upper")}
    written = {"prior": [p.written for p in priors.priors.values()], "unit": [p.unit for p in priors.priors.values()]}
    written["unit"] += [derived_unit(priors, name) for name in priors.derived]
    return csv_text({"name": list(ranges), **written, **columns, "level": [priors.level] * len(ranges)})
