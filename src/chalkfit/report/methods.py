"""A paragraph for a paper's methods, and what it takes to repeat the fit."""

import hashlib
import json
import platform
from importlib.metadata import version
from pathlib import PureWindowsPath

import numpy as np

from chalkfit.display import wording
from chalkfit.errors import listing
from chalkfit.language import Model
from chalkfit.report.document import Part, Quotation, Rows
from chalkfit.results import Result, strict
from chalkfit.version import __version__

_MOST_STATEMENTS = 20


def methods(result: Result) -> list[Part]:
    sentences = [f"Parameters were estimated by Bayesian inference with chalkfit {__version__}."]
    if result.bound:
        sentences += _model(result.bound.model)
        counts = result.rows_by_response
        rows = [wording.row_counts(count) + f" for {name}" * (len(counts) > 1) for name, count in counts.items()]
        where = f", selected by {result.selection.where}" * bool(result.selection.where)
        sentences.append(f"The data were {'; '.join(rows)}{where}.")
    else:
        sentences.append(
            f"The model was written as a {'Stan program' if result.language == 'stan' else 'Python function'}."
        )
    sentences += _computation(result)
    for status, words in (
        ("fail", "These checks failed, so the results are not reliable"),
        ("warn", "These checks gave warnings"),
    ):
        if names := [name.replace("_", " ") for name, check in result.checks.items() if check.status == status]:
            sentences.append(f"{words}: {listing(names)}.")
    return ["A paragraph to adapt for a paper:", Quotation(" ".join(sentences)), "To repeat the fit:", record(result)]


def record(result: Result) -> Rows:
    rows = [["seed", str(result.seed)], ["software", software()]]
    if result.bound:
        chosen = {"--where": result.selection.where, "--sheet": result.selection.sheet}
        options = [f"{option} {value}" for option, value in chosen.items() if value]
        options += [f"--missing {marker}" for marker in result.selection.missing]
        rows.append(["data", "; ".join([file_name(result.bound.table.source), *options])])
    if digest := data_hash(result):
        # In groups, so that it wraps on a phone.
        rows.append(["data hash", "SHA-256 " + " ".join(digest[n : n + 16] for n in range(0, len(digest), 16))])
    return Rows(["", ""], rows)


def software() -> str:
    libraries = [f"{name} {version(name)}" for name in ("stanli", "NumPy", "SciPy", "Matplotlib")]
    return ", ".join([f"chalkfit {__version__}", f"Python {platform.python_version()}", *libraries])


def file_name(path: str) -> str:
    """A report is for sending, so it leaves out the folders of the machine that made it."""
    return PureWindowsPath(path).name or path


def data_hash(result: Result) -> str | None:
    """Of the values in the model's columns and the selected rows, whichever kind of file they were read from."""
    if not result.bound:
        text = json.dumps(strict(result.stan_data), sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest() if result.stan_data else None
    digest, columns = hashlib.sha256(), result.bound.layout.columns
    for header, column in sorted({columns[name].header: columns[name] for name in columns.model.columns}.items()):
        digest.update(json.dumps([header, len(column)]).encode())
        if column.is_numeric:
            values, marks = column.measurements()
            digest.update(np.where(column.missing, np.inf, values + 0.0).astype("<f8").tobytes() + marks.tobytes())
        else:
            digest.update(json.dumps(column.labels().tolist()).encode())
    return digest.hexdigest()


def _model(model: Model) -> list[str]:
    likelihoods: list[str] = []
    priors: list[str] = []
    definitions: list[str] = []
    for statement in model.statements:
        text = (
            f"{model.source.quote(statement.target.span)} {statement.kind} {model.source.quote(statement.value.span)}"
        )
        text += "".join(f" {model.source.quote(c.span)}" for c in statement.clauses if c.kind not in ("unit", "start"))
        if statement.kind == "=":
            definitions.append(text)
        elif statement.kind == "~":
            (priors if statement.name in model.parameters else likelihoods).append(text)
    priors += [f"the order {' < '.join(names)}" for names in model.orderings]
    named = [f"{name} is “{column.header}”" for name, column in model.columns.items() if name != column.header]
    sentence = "The likelihoods were " if len(likelihoods) > 1 else "The likelihood was "
    sentence += listing(likelihoods, _MOST_STATEMENTS)
    sentence += f", with {listing(definitions, _MOST_STATEMENTS)}" * bool(definitions)
    sentence += f", where {listing(named, _MOST_STATEMENTS)}" * bool(named)
    return [
        f"{sentence}.",
        f"The {'priors were' if len(priors) > 1 else 'prior was'} {listing(priors, _MOST_STATEMENTS)}.",
        *model.notes,
    ]


def _computation(result: Result) -> list[str]:
    level = f"{result.level * 100:g}%"
    if not result.draws:
        return (
            [
                "The posterior was approximated by a Gaussian at its mode, with the inverse Hessian as its covariance.",
                f"Estimates are the mode ± one standard deviation of that Gaussian, with its central {level} interval.",
            ]
            if result.covariance
            else ["The posterior's mode was searched for; no error bars are given."]
        )
    found = [f"The posterior was computed from {result.description} (seed {result.seed})."]
    effective = [estimate.ess for estimate in result.estimates.values() if estimate.ess is not None]
    r_hats = [estimate.r_hat for estimate in result.estimates.values() if estimate.r_hat is not None]
    if effective and r_hats:
        sentence = f"Every quantity had at least {min(effective):,.0f} effective draws, and R-hat was at most "
        sentence += f"{max(r_hats):.3f}"
        if "diverging" in result.sampler_statistics and "NUTS" in result.description:
            count = int(result.sampler_statistics["diverging"].sum())
            sentence += f", with {f'{count:,}' if count else 'no'} divergent transition{'s' * (count != 1)}"
        found.append(f"{sentence}.")
    unless = ", unless marked as a median or a limit" * any(
        estimate.sd is None or estimate.upper_limit is not None or estimate.lower_limit is not None
        for estimate in result.estimates.values()
    )
    return [
        *found,
        f"Estimates are posterior means ± standard deviations{unless}, with central {level} credible intervals.",
    ]
