"""Which of several fitted models predicts best, and whether the data can tell."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.checks import Status
from chalkfit.comparison.loo import LeaveOneOut, leave_one_out
from chalkfit.comparison.result import ComparisonResult, Score
from chalkfit.comparison.rules import in_common_order, require_comparable
from chalkfit.errors import counted, listing
from chalkfit.prediction.curves import sampled_model
from chalkfit.results import Result
from chalkfit.rounding import with_error

# A lead is clear beyond two standard errors. Under 4 it is not, whatever its error: between models that predict
# nearly alike, the standard error comes out too small.
_STANDARD_ERRORS = 2
_LEAST_LEAD = 4
_FEW_ROWS = 20  # A standard deviation of fewer values is itself uncertain by a sixth or more.
_MOST_ROWS_NAMED = 100  # in the result, to bound its size
_ROWS_IN_A_WARNING = 3  # to keep it short
# Effective draws per draw are not taken to be fewer than this, since a low estimate of them is itself rough.
_LEAST_EFFICIENCY = 0.1
_WEAK_BAYES_FACTOR = 3  # By convention, a smaller one is hardly worth a mention.
_LOG_OF_A_LONG_FACTOR = 13  # Past about 440,000, a Bayes factor is written as a power of ten.


def compare_fits(fits: Mapping[str, Result]) -> ComparisonResult:
    bounds = {name: sampled_model(fit, name) for name, fit in fits.items()}
    require_comparable(bounds)
    loos = {name: leave_one_out(bounds[name], fit.parameter_draws(), _efficiency(fit)) for name, fit in fits.items()}
    elpd = {name: _in_one_row(bounds[name], loo.elpd) for name, loo in loos.items()}
    ranked = sorted(fits, key=lambda name: -elpd[name].sum())
    best = ranked[0]
    # An unreliable value tends to flatter its model, so the best one's lead must hold without them too.
    is_reliable = _in_one_row(bounds[best], loos[best].pareto_k) <= loos[best].pareto_k_limit
    evidences = [fit.log_evidence for fit in fits.values() if fit.log_evidence is not None]

    scores = {}
    for name in ranked:
        fit, loo = fits[name], loos[name]
        difference = elpd[name] - elpd[best]
        log_bayes_factor = None
        if fit.log_evidence is not None and len(evidences) > 1:
            log_bayes_factor = fit.log_evidence - max(evidences)
        scores[name] = Score(
            fit=fit,
            elpd_loo=float(elpd[name].sum()),
            elpd_se=_error_of_sum(elpd[name]),
            p_loo=loo.p_loo,
            elpd_difference=float(difference.sum()),
            difference_se=_error_of_sum(difference),
            is_worse=_is_behind(difference) and _is_behind(difference[is_reliable]),
            log_evidence=fit.log_evidence,
            log_evidence_error=fit.log_evidence_error,
            log_bayes_factor=log_bayes_factor,
            pointwise=loo.elpd,
            pareto_k=loo.pareto_k,
            pareto_k_limit=loo.pareto_k_limit,
            unreliable_rows=_unreliable_rows(bounds[name], loo),
        )
    return _concluded(scores, rows=len(elpd[best]))


def _concluded(scores: Mapping[str, Score], rows: int) -> ComparisonResult:
    warnings = tuple(_warnings(scores, rows))
    failed = [name for name, score in scores.items() if score.fit.status == "fail"]
    status: Status = "ok"
    verdict = _verdict(scores)
    if failed:
        status = "fail"
        verdict = f"Do not trust this comparison: the fit of {listing(failed)} failed a check."
    elif warnings:
        status = "warn"
        verdict += f" Read the {'warning' if len(warnings) == 1 else 'warnings'} before quoting this."
    return ComparisonResult(scores, rows, status, verdict, _evidence(scores), warnings)


def _efficiency(fit: Result) -> float:
    """Effective draws per draw, for the median quantity."""
    effective = [estimate.ess for estimate in fit.estimates.values() if estimate.ess]
    if not effective:
        return 1.0
    draws = next(iter(fit.draws.values())).size
    return float(np.clip(np.median(effective) / draws, _LEAST_EFFICIENCY, 1))


def _in_one_row(bound: BoundModel, by_response: Mapping[str, Floats]) -> Floats:
    return np.concatenate([by_response[seen.name] for seen in in_common_order(bound)])


def _error_of_sum(values: Floats) -> float:
    return math.sqrt(len(values) * values.var(ddof=1)) if len(values) > 1 else math.nan


def _is_clear(lead: float, error: float) -> bool:
    return bool(lead > _STANDARD_ERRORS * error and lead > _LEAST_LEAD)


def _is_behind(differences: Floats) -> bool:
    """Whether a model's row-by-row differences from the best add up to a clear lead of the best."""
    return _is_clear(-differences.sum(), _error_of_sum(differences))


def _unreliable_rows(bound: BoundModel, loo: LeaveOneOut) -> tuple[str, ...]:
    found = [
        (loo.pareto_k[seen.name][row], seen, int(row))
        for seen in bound.observations
        for row in np.flatnonzero(loo.pareto_k[seen.name] > loo.pareto_k_limit)
    ]
    found.sort(key=lambda item: -item[0])
    return tuple(seen.place(row) for _, seen, row in found[:_MOST_ROWS_NAMED])


def _warnings(scores: Mapping[str, Score], rows: int) -> Iterator[str]:
    for name, score in scores.items():
        # It is no news that a worse model fits poorly.
        ignored = ("predictive", "prior_sensitivity") if score.is_worse else ()
        for title, check in score.fit.objections.items():
            if title not in ignored:
                yield f"{name}: the {title} check {'failed' if check.status == 'fail' else 'warns'}. {check.message}"
        if score.unreliable_rows:
            k = np.concatenate(list(score.pareto_k.values()))
            count = int((k > score.pareto_k_limit).sum())
            places = "; ".join(score.unreliable_rows[:_ROWS_IN_A_WARNING])
            if count > _ROWS_IN_A_WARNING:
                places += "; and more"
            yield (
                f"{name}: its score may be too high, because the fit leans heavily on {counted(count, 'row')} "
                f"(Pareto k above {score.pareto_k_limit:.2g}, up to {k.max():.2f}): {places}. Check for typing errors. "
                "Otherwise outliers call for a StudentT, and levels with one or two rows for more replicates."
            )
    if rows < _FEW_ROWS:
        yield f"With only {counted(rows, 'row')} the standard errors are rough, and tend to be too small."


def _verdict(scores: Mapping[str, Score]) -> str:
    best, *others = scores
    tied = [name for name in others if not scores[name].is_worse]
    worse = [name for name in others if scores[name].is_worse]
    next_best = scores[(tied or worse)[0]]
    lead = -next_best.elpd_difference + 0.0  # Adding zero takes the sign off -0.
    error = next_best.difference_se
    if not tied:
        by = "by at least" if len(worse) > 1 else "by"
        return (
            f"{best} predicts these data clearly better than {listing(worse)}: it leads {by} {with_error(lead, error)}."
        )
    if _is_clear(lead, error):
        reason = "rests on rows whose scores are unreliable"
    else:
        reason = "is too small to matter" if lead <= _LEAST_LEAD else "is within two standard errors"
    sentences = []
    if worse:
        sentences.append(f"{listing(worse)} {'is' if len(worse) == 1 else 'are'} clearly worse.")
    sentences.append(f"The lead of {best} over {tied[0]}, {with_error(lead, error)}, {reason}.")
    if len(tied) > 1:
        sentences.append(f"Nor is it clear over {listing(tied[1:])}.")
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
