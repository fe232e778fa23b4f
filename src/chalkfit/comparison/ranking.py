"""Which of several fitted models predicts best, and whether the data can tell."""

import math
from collections.abc import Iterator, Mapping

from scipy.special import stdtrit

from chalkfit.arrays import Floats
from chalkfit.checks import Status
from chalkfit.comparison import questions
from chalkfit.comparison.folds import Folds
from chalkfit.comparison.ownership import find_owners
from chalkfit.comparison.result import ComparisonResult, LeftOut, Score
from chalkfit.comparison.validation import Validation, by_fold, by_measurement
from chalkfit.errors import listing
from chalkfit.prediction.curves import sampled_model
from chalkfit.results import Result
from chalkfit.rounding import with_error

# A lead is clear beyond two standard errors. Under 4 it is not, whatever its error: between models that predict
# nearly alike, the standard error comes out too small.
_STANDARD_ERRORS = 2
_LEAST_LEAD = 4
_FEW = 20  # A standard deviation of fewer values is itself uncertain by a sixth or more.
_CONFIDENCE = 0.975  # With few levels, Student's t for this takes the place of the two standard errors.
_WEAK_BAYES_FACTOR = 3  # By convention, a smaller one is hardly worth a mention.
_LOG_OF_A_LONG_FACTOR = 13  # Past about 440,000, a Bayes factor is written as a power of ten.


def compare_fits(fits: Mapping[str, Result], folds: Folds | None, most_refits: int, seed: int) -> ComparisonResult:
    """The fits must be comparable. Without `folds`, one measurement is left out at a time."""
    bounds = {name: sampled_model(fit, name) for name, fit in fits.items()}
    measurements = sum(map(len, next(iter(bounds.values())).observations))
    left_out = folds.left_out if folds else LeftOut("measurement", measurements)
    ownerships = {name: find_owners(name, bound, folds) for name, bound in bounds.items()} if folds else {}
    validations = {
        name: by_fold(fit, ownerships[name], most_refits, seed) if folds else by_measurement(fit, bounds[name])
        for name, fit in fits.items()
    }
    scores = _scores(fits, validations, left_out)

    warnings = []
    for name, score in scores.items():
        own = [*_objections(score), *validations[name].warnings]
        if folds:
            own += questions.fixed_prior_warnings(ownerships[name])
        warnings += [f"{name}: {warning}" for warning in own]
    if left_out.count < _FEW:
        warnings.append(
            f"With only {left_out.several(left_out.count)} the standard errors are rough, and tend to be too small."
        )
    notes = list(questions.known_level_note(bounds, left_out))
    notes += questions.neighbour_note(bounds, left_out)
    notes += questions.integration_note(ownerships)
    notes += _refit_notes(scores, left_out)
    status, verdict = _conclusion(scores, left_out, len(warnings))
    return ComparisonResult(
        scores, measurements, status, verdict, _evidence(scores), tuple(warnings), left_out, tuple(notes)
    )


def _scores(fits: Mapping[str, Result], validations: Mapping[str, Validation], left_out: LeftOut) -> dict[str, Score]:
    """The best first."""
    ranked = sorted(fits, key=lambda name: -validations[name].elpd.sum())
    best = validations[ranked[0]]
    evidences = [fit.log_evidence for fit in fits.values() if fit.log_evidence is not None]

    scores = {}
    for name in ranked:
        fit, found = fits[name], validations[name]
        difference = found.elpd - best.elpd
        # An unreliable value tends to flatter its model, so the best one's lead must hold without them too.
        is_worse = _is_behind(difference, left_out) and _is_behind(difference[best.is_reliable], left_out)
        log_bayes_factor = None
        if fit.log_evidence is not None and len(evidences) > 1:
            log_bayes_factor = fit.log_evidence - max(evidences)
        scores[name] = Score(
            fit=fit,
            elpd_loo=float(found.elpd.sum()),
            elpd_se=_error_of_sum(found.elpd),
            p_loo=found.p_loo,
            elpd_difference=float(difference.sum()),
            difference_se=_error_of_sum(difference),
            is_worse=is_worse,
            log_evidence=fit.log_evidence,
            log_evidence_error=fit.log_evidence_error,
            log_bayes_factor=log_bayes_factor,
            pointwise=found.pointwise,
            pareto_k=found.pareto_k,
            pareto_k_limit=found.pareto_k_limit,
            unreliable_rows=() if left_out.unit == "level" else found.unreliable,
            unreliable_levels=found.unreliable if left_out.unit == "level" else (),
            refits=found.refits,
        )
    return scores


def _conclusion(scores: Mapping[str, Score], left_out: LeftOut, warnings: int) -> tuple[Status, str]:
    if failed := [name for name, score in scores.items() if score.fit.status == "fail"]:
        return "fail", f"Do not trust this comparison: the fit of {listing(failed)} failed a check."
    verdict = _verdict(scores, left_out)
    if warnings:
        return "warn", f"{verdict} Read the {'warning' if warnings == 1 else 'warnings'} before quoting this."
    return "ok", verdict


def _error_of_sum(values: Floats) -> float:
    return math.sqrt(len(values) * values.var(ddof=1)) if len(values) > 1 else math.nan


def _margin(left_out: LeftOut, count: int) -> float:
    """The standard errors beyond which a lead over `count` values is clear. Experiments often have few levels."""
    if left_out.unit == "level" and count < _FEW:
        return float(stdtrit(count - 1, _CONFIDENCE))
    return _STANDARD_ERRORS


def _is_behind(differences: Floats, left_out: LeftOut) -> bool:
    """Whether a model's differences from the best add up to a clear lead of the best."""
    lead = -differences.sum()
    return bool(lead > _LEAST_LEAD and lead > _margin(left_out, len(differences)) * _error_of_sum(differences))


def _objections(score: Score) -> Iterator[str]:
    # It is no news that a worse model fits poorly.
    ignored = ("predictive", "independence", "prior_sensitivity") if score.is_worse else ()
    for title, check in score.fit.objections.items():
        if title not in ignored:
            yield f"the {title} check {'failed' if check.status == 'fail' else 'warns'}. {check.message}"


def _refit_notes(scores: Mapping[str, Score], left_out: LeftOut) -> Iterator[str]:
    for name, score in scores.items():
        if count := len(score.refits):
            yield (
                f"{name} leans heavily on {left_out.several(count)}, "
                f"so it was fitted again without {'it' if count == 1 else 'each'}."
            )


def _verdict(scores: Mapping[str, Score], left_out: LeftOut) -> str:
    best, *others = scores
    tied = [name for name in others if not scores[name].is_worse]
    worse = [name for name in others if scores[name].is_worse]
    next_best = scores[(tied or worse)[0]]
    lead = -next_best.elpd_difference + 0.0  # Adding zero takes the sign off -0.
    error = next_best.difference_se
    is_by_level = left_out.unit == "level"
    if not tied:
        by = "by at least" if len(worse) > 1 else "by"
        what = f"a new {left_out.singular}" if is_by_level else "these data"
        return f"{best} predicts {what} clearly better than {listing(worse)}: it leads {by} {with_error(lead, error)}."
    margin = _margin(left_out, left_out.count)
    if lead <= _LEAST_LEAD:
        reason = "is too small to matter"
    elif lead > margin * error:
        reason = f"rests on {'levels' if is_by_level else 'rows'} whose scores are unreliable"
    elif margin == _STANDARD_ERRORS:
        reason = "is within two standard errors"
    else:
        reason = f"is within {margin:.1f} standard errors, the margin for {left_out.count} levels"
    sentences = []
    if worse:
        sentences.append(f"{listing(worse)} {'is' if len(worse) == 1 else 'are'} clearly worse.")
    sentences.append(f"The lead of {best} over {tied[0]}, {with_error(lead, error)}, {reason}.")
    if len(tied) > 1:
        sentences.append(f"Nor is it clear over {listing(tied[1:])}.")
    if is_by_level:
        sentences.append(f"These {left_out.several(left_out.count)} cannot tell which predicts a new one better.")
    else:
        sentences.append("These data cannot tell them apart.")
    return " ".join(sentences)


def _written_factor(log_factor: float) -> str:
    if log_factor >= _LOG_OF_A_LONG_FACTOR:
        return f"10^{log_factor / math.log(10):.0f}"
    to_two_digits = float(f"{math.exp(log_factor):.2g}")
    return f"{to_two_digits:,g}"


def _evidence(scores: Mapping[str, Score]) -> str:
    factors = {name: s.log_bayes_factor for name, s in scores.items() if s.log_bayes_factor is not None}
    sentences = []
    if factors:
        first, second = sorted(factors, key=lambda name: -factors[name])[:2]
        log_factor = -factors[second]
        size = _written_factor(log_factor)
        leaning = "hardly favours" if log_factor < math.log(_WEAK_BAYES_FACTOR) else "favours"
        sentences.append(
            f"The evidence {leaning} {first} over {second}, by a Bayes factor of {size}. It depends on the priors, "
            "however many rows there are: a prior ten times as wide can cost its model a factor of ten."
        )
        best = next(iter(scores))
        if first != best and best in factors:
            sentences.append("So it can rank the models otherwise than their predictions do, as it does here.")
    if lacking := [name for name, score in scores.items() if score.log_evidence is None]:
        sentences.append(
            f"There is no evidence, and so no Bayes factor, for {listing(lacking)}: that takes proper priors, "
            "a fit that passes its checks, and an integral that can be computed accurately."
        )
    return " ".join(sentences)
