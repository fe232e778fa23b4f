"""One model's cross-validation in the form that ranking takes, whatever was left out, with its warnings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.binding import BoundModel
from chalkfit.comparison.loo import draw_efficiency, leave_one_out
from chalkfit.comparison.ownership import Ownership
from chalkfit.comparison.result import LeftOut
from chalkfit.comparison.rules import in_common_order
from chalkfit.comparison.whole_folds import FoldScores, leave_out_folds
from chalkfit.errors import counted
from chalkfit.results import Result

_MOST_NAMED = 100  # unreliable rows or levels in the result, to bound its size
_NAMED_IN_A_WARNING = 3  # to keep it short


@dataclass(frozen=True)
class Validation:
    # One value for each thing left out, in the same order for every model.
    elpd: Floats
    is_reliable: Bools
    # These are as in `Score`.
    p_loo: float
    pointwise: Mapping[str, Floats]
    pareto_k: Mapping[str, Floats]
    pareto_k_limit: float
    unreliable: tuple[str, ...]
    refits: tuple[str, ...]
    warnings: tuple[str, ...]


def by_measurement(fit: Result, bound: BoundModel) -> Validation:
    loo = leave_one_out(bound, fit.parameter_draws(), draw_efficiency(fit))
    responses, limit = in_common_order(bound), loo.pareto_k_limit
    elpd, k = (np.concatenate([values[seen.name] for seen in responses]) for values in (loo.elpd, loo.pareto_k))
    found = [
        (loo.pareto_k[seen.name][row], seen, int(row))
        for seen in bound.observations
        for row in np.flatnonzero(loo.pareto_k[seen.name] > limit)
    ]
    found.sort(key=lambda item: -item[0])
    places = [seen.place(row) for _, seen, row in found[:_MOST_NAMED]]
    warnings = []
    if found:
        warnings.append(
            f"{_leans(counted(len(found), 'row'), limit, k.max(), places)} Check for typing errors. "
            "Otherwise outliers call for a StudentT, and levels with one or two rows for more replicates."
        )
    return Validation(elpd, k <= limit, loo.p_loo, loo.elpd, loo.pareto_k, limit, tuple(places), (), tuple(warnings))


def by_fold(fit: Result, ownership: Ownership, most_refits: int, seed: int) -> Validation:
    left_out = ownership.left_out
    # After a failed fit no score can be trusted, and no refit is worth its time.
    has_failed = fit.status == "fail"
    scores = leave_out_folds(fit, ownership, 0 if has_failed else most_refits, seed)
    key = left_out.column or left_out.unit
    return Validation(
        elpd=scores.elpd,
        is_reliable=~scores.is_unreliable,
        p_loo=float((scores.fitted - scores.elpd).sum()),
        pointwise={key: scores.elpd},
        pareto_k={key: scores.pareto_k},
        pareto_k_limit=scores.pareto_k_limit,
        unreliable=tuple(left_out.labels[fold] for fold in scores.worst_first()[:_MOST_NAMED]),
        refits=tuple(left_out.labels[fold] for fold in np.flatnonzero(scores.is_refitted)),
        warnings=() if has_failed else tuple(_fold_warnings(scores, left_out)),
    )


def _fold_warnings(scores: FoldScores, left_out: LeftOut) -> Iterator[str]:
    def names(is_meant: Bools) -> list[str]:
        return [left_out.name_of(fold) for fold in scores.worst_first() if is_meant[fold]]

    if unsettled := names(scores.is_tried):
        yield (
            f"its score is rough for {left_out.several(len(unsettled))}: {_first_few(unsettled)}. The fit leans "
            "heavily on each, and fitting again without it failed or gave no accurate score. Check for typing errors. "
            "Otherwise the rest of the data say too little about it."
        )
    untried = int((scores.is_unreliable & ~scores.is_tried).sum())
    remedy = f"To fit again without each, add --refits {untried + int(scores.is_tried.sum())}."
    if rough := names(scores.is_rough & ~scores.is_tried):
        yield (
            f"its score may be too high for {left_out.several(len(rough))}, whose own parameters could not be "
            f"integrated out accurately: {_first_few(rough)}. {remedy}"
        )
    is_heavy = scores.is_unreliable & ~scores.is_rough & ~scores.is_tried
    if heavy := names(is_heavy):
        leaning = _leans(left_out.several(len(heavy)), scores.pareto_k_limit, scores.pareto_k[is_heavy].max(), heavy)
        yield f"{leaning} {remedy}"


def _leans(what: str, limit: float, largest_k: float, names: list[str]) -> str:
    largest = f"{largest_k:.2f}" if np.isfinite(largest_k) else "infinity"
    return (
        f"its score may be too high, because the fit leans heavily on {what} "
        f"(Pareto k above {limit:.2g}, up to {largest}): {_first_few(names)}."
    )


def _first_few(names: list[str]) -> str:
    return "; ".join(names[:_NAMED_IN_A_WARNING]) + ("; and more" if len(names) > _NAMED_IN_A_WARNING else "")
