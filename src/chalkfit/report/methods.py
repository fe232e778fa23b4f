"""A paragraph for a paper's methods, and what it takes to repeat the fit."""

import hashlib
import json
import platform
import textwrap
from importlib.metadata import version
from pathlib import PureWindowsPath

import numpy as np

from chalkfit.binding import BoundModel
from chalkfit.display import wording
from chalkfit.errors import counted, listing
from chalkfit.language import Likelihood, Model
from chalkfit.language.correlations import written_prior
from chalkfit.language.syntax import Statement
from chalkfit.report.columns import in_words
from chalkfit.report.document import Part, Quotation, Rows
from chalkfit.report.repeating import how_to_repeat
from chalkfit.results import Result, strict
from chalkfit.rounding import percent
from chalkfit.version import __version__

# A longer list is no longer a sentence. The report shows the whole model elsewhere.
_MOST_STATEMENTS = 20
# A hash is written in groups, so that it wraps on a phone.
_DIGITS_IN_A_GROUP = 16
_FLAGGED = {"fail": "These checks failed, so the results are not reliable", "warn": "These checks gave warnings"}


def methods(result: Result) -> list[Part]:
    sentences = [f"Parameters were estimated by Bayesian inference with chalkfit {__version__}."]
    if result.bound:
        sentences += _model(result.bound.model)
        sentences += _solving(result.bound, is_checked="solver" in result.checks)
        sentences.append(_data(result))
    else:
        form = "Stan program" if result.language == "stan" else "Python function"
        sentences.append(f"The model was written as a {form}.")
    sentences += _computation(result) if result.draws else _approximation(result)
    for status, words in _FLAGGED.items():
        if names := [name.replace("_", " ") for name, check in result.counted_checks.items() if check.status == status]:
            sentences.append(f"{words}: {listing(names)}.")
    return ["A paragraph to adapt for a paper:", Quotation(" ".join(sentences)), *how_to_repeat(result), record(result)]


def record(result: Result) -> Rows:
    """What must be the same for the numbers to repeat."""
    rows = [["software", software()]]
    if digest := data_hash(result):
        rows.append(["data hash", "SHA-256 " + " ".join(textwrap.wrap(digest, _DIGITS_IN_A_GROUP))])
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
    columns = result.bound.layout.columns
    by_header = {columns[name].header: columns[name] for name in columns.model.file_columns}
    digest = hashlib.sha256()
    for header, column in sorted(by_header.items()):
        digest.update(json.dumps([header, len(column)]).encode())
        if column.is_numeric:
            values, marks = column.measurements()
            # Equal values need equal bytes. NaN has many, and adding zero turns -0.0 into 0.0.
            canonical = np.where(column.missing, np.inf, values + 0.0).astype("<f8")
            digest.update(canonical.tobytes() + marks.tobytes())
        else:
            digest.update(json.dumps(column.labels().tolist()).encode())
    return digest.hexdigest()


def _model(model: Model) -> list[str]:
    quote = model.source.quote
    likelihoods: list[str] = []
    priors: list[str] = []
    definitions: list[str] = []
    for statement in model.statements:
        clauses = [quote(clause.span) for clause in statement.clauses if clause.kind not in ("unit", "start")]
        text = " ".join([quote(statement.target.span), statement.kind, quote(statement.value.span), *clauses])
        if statement.kind == "correlated":
            names = listing(part.text for part in statement.target.parts)
            priors.append(f"{written_prior(model.source, statement)} for the correlations of {names}")
        elif statement.kind == "solve":
            definitions.append(
                f"{quote(statement.target.span)} as the root of {quote(statement.value.span)} {clauses[0]}"
            )
        elif statement.kind == "=" or statement.clause("along"):
            definitions.append(text)
        elif statement.kind == "~" and statement.name in model.parameters:
            priors.append(text)
        elif statement.kind == "~":
            likelihoods.append(text)
    priors += [f"the order {' < '.join(names)}" for names in model.orderings]
    named = [f"{name} is {what}" for name, column in model.file_columns.items() if (what := in_words(column))]
    sentence = "The likelihoods were " if len(likelihoods) > 1 else "The likelihood was "
    sentence += listing(likelihoods, _MOST_STATEMENTS)
    if definitions:
        sentence += f", with {listing(definitions, _MOST_STATEMENTS)}"
    if named:
        sentence += f", where {listing(named, _MOST_STATEMENTS)}"
    return [
        f"{sentence}.",
        *_mechanism(model),
        *(_between_ends(likelihood) for likelihood in model.likelihoods if likelihood.ends),
        f"The {'priors were' if len(priors) > 1 else 'prior was'} {listing(priors, _MOST_STATEMENTS)}.",
        *(
            f"{curve.name} was a Gaussian process with {curve.kernel.in_words}, integrated out exactly."
            for curve in model.curves
        ),
        *model.notes,
    ]


def _mechanism(model: Model) -> list[str]:
    quote = model.source.quote

    def equations(kind: str) -> list[str]:
        own = (statement for statement in model.statements if statement.kind == kind)
        return [f"{quote(statement.target.span)} = {quote(statement.value.span)}" for statement in own]

    laws = equations("rate")
    if reactions := [_reaction(model, statement) for statement in model.statements if statement.kind == "reaction"]:
        laws.append(f"mass action for {listing(reactions, _MOST_STATEMENTS)}")
    if not laws:
        return []
    sentence = f"The {'states' if len(model.states) > 1 else 'state'} followed {listing(laws, _MOST_STATEMENTS)}"
    if starts := equations("start"):
        sentence += f", from {listing(starts, _MOST_STATEMENTS)}"
    doses = [_dose(model, statement) for statement in model.statements if statement.kind == "dose"]
    return [f"{sentence}.", *doses[:_MOST_STATEMENTS]]


def _reaction(model: Model, statement: Statement) -> str:
    constants = [model.source.quote(constant.span) for constant in statement.value.parts]
    named = "rate constants" if len(constants) > 1 else "rate constant"
    return f"{model.source.quote(statement.target.span)} ({named} {listing(constants, len(constants))})"


def _dose(model: Model, statement: Statement) -> str:
    quote = model.source.quote
    when = " ".join(quote(clause.span) for clause in statement.clauses)
    is_from_table = any(table.span == statement.span for table in model.dose_tables)
    source = ", as listed in the data" if is_from_table else ""
    return f"Doses of {quote(statement.value.span)} were added to {statement.name} {when}{source}."


def _solving(bound: BoundModel, is_checked: bool) -> list[str]:
    """How what has no formula was computed."""
    model, sentences = bound.model, []
    if solving := bound.layout.solving:
        tolerance = solving.precision.tolerance
        checked = ", which was checked against a tighter one" if is_checked else ""
        sentences.append(
            "The differential equations were solved by the Dormand–Prince 5(4) method, changing to the Rosenbrock "
            f"method Rodas5P where they were stiff, at a relative tolerance of {tolerance:g}{checked}."
        )
    if any(statement.kind == "solve" for statement in model.statements):
        sentences.append(
            "Roots were found within their ranges by Chandrupatla's bracketing method, to machine precision."
        )
    return sentences


def _between_ends(likelihood: Likelihood) -> str:
    assert likelihood.ends
    first, last = (end.name for end in likelihood.ends)
    included = ", both included" if likelihood.distribution.is_discrete else ""
    return (
        f"Each value was known to lie between {first} and {last}{included} (interval censoring); "
        "a missing end was taken as open, and equal ends as an exact value."
    )


def _data(result: Result) -> str:
    counts = result.rows_by_response
    if len(counts) > 1:
        rows = [f"{wording.row_counts(count)} for {name}" for name, count in counts.items()]
    else:
        rows = [wording.row_counts(count) for count in counts.values()]
    where = f", selected by {result.selection.where}" if result.selection.where else ""
    return f"The data were {'; '.join(rows)}{where}."


def _approximation(result: Result) -> list[str]:
    """For a fit without draws."""
    if not result.covariance:
        return ["The posterior's mode was searched for; no error bars are given."]
    mass = percent(result.level)
    return [
        "The posterior was approximated by a Gaussian at its mode, with the inverse Hessian as its covariance.",
        f"Estimates are the mode ± one standard deviation of that Gaussian, with its central {mass} interval.",
    ]


def _computation(result: Result) -> list[str]:
    """For a fit with draws."""
    are_all_means = all(
        estimate.sd is not None and estimate.upper_limit is None and estimate.lower_limit is None
        for estimate in result.estimates.values()
    )
    unless = "" if are_all_means else ", unless marked as a median or a limit"
    mass = percent(result.level)
    return [
        f"The posterior was computed from {result.description} (seed {result.seed}).",
        *_convergence(result),
        f"Estimates are posterior means ± standard deviations{unless}, with central {mass} credible intervals.",
    ]


def _convergence(result: Result) -> list[str]:
    """A sentence, if the draws come from chains."""
    effective = [estimate.ess for estimate in result.estimates.values() if estimate.ess is not None]
    r_hats = [estimate.r_hat for estimate in result.estimates.values() if estimate.r_hat is not None]
    if not effective or not r_hats:
        return []
    sentence = f"Every quantity had at least {min(effective):,.0f} effective draws"
    sentence += f", and R-hat was at most {max(r_hats):.3f}"
    if "diverging" in result.sampler_statistics:
        count = int(result.sampler_statistics["diverging"].sum())
        divergences = counted(count, "divergent transition") if count else "no divergent transitions"
        sentence += f", with {divergences}"
    return [f"{sentence}."]
