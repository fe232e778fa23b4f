"""Whether differential equations and roots were solved well enough, and everywhere that the posterior has mass."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from chalkfit.binding import BoundModel
from chalkfit.binding.changing import changing_columns
from chalkfit.checks.check import Check, Status
from chalkfit.dynamics.roots import Root
from chalkfit.errors import listing
from chalkfit.inference.record import Accuracy, Inference
from chalkfit.inference.sources.solving import MOST_ERROR, typical_points
from chalkfit.posterior import ModelPosterior
from chalkfit.posterior.of_model.solutions import arguments_at, calls_in, find_unsolved, in_density
from chalkfit.rounding import percent

# Each is looked at in five hundred places.
_POINTS_SCANNED, _ROWS_SCANNED = 20, 20_000

_Finding = tuple[Status, str]


def judge_solutions(inference: Inference[ModelPosterior], accuracy: Accuracy) -> Check:
    findings = [*_on_errors(accuracy), *_on_wall(accuracy), *_on_further_roots(inference), *_on_missing(inference)]
    findings += _on_changing_columns(inference.posterior.bound)
    figures: dict[str, Any] = {"missing": _missing_shares(inference)}
    message = "Every equation has one root in its range."
    if accuracy.tolerance:
        error = accuracy.error if np.isfinite(accuracy.error) else None
        figures |= {"tolerance": accuracy.tolerance, "error": error}
        message = "Solving the differential equations more closely would not change the estimates."
    if not findings:
        return Check("ok", message, figures)
    status: Status = "fail" if any(status == "fail" for status, _ in findings) else "warn"
    return Check(status, " ".join(sentence for _, sentence in findings), figures)


def _on_errors(accuracy: Accuracy) -> Iterator[_Finding]:
    if accuracy.error > MOST_ERROR:
        yield (
            "fail",
            "The fit changes when the differential equations are solved more closely, even at the finest tolerance. "
            "If the solution is chaotic, fit a shorter time, with --where. If the data follow a state over dozens of "
            "decades, write the equation for its logarithm.",
        )
    elif accuracy.imprecise:
        yield (
            "warn",
            f"The estimate of {listing(accuracy.imprecise)} changes when the differential equations are solved more "
            "closely, so do not quote it. It may be far smaller than the states that it comes from.",
        )


def _on_wall(accuracy: Accuracy) -> Iterator[_Finding]:
    if not accuracy.wall:
        return
    unsolved = accuracy.wall
    cut = f"At values that fit the data well, {unsolved.problem}. Those count as impossible, which cuts the posterior."
    yield "warn" if unsolved.is_root else "fail", f"{cut} {unsolved.remedy}"


def _on_changing_columns(bound: BoundModel) -> Iterator[_Finding]:
    for mechanism in bound.model.mechanisms:
        if names := changing_columns(bound.layout.columns, mechanism, bound.layout.rows):
            time, start = mechanism.time, f"{mechanism.states[0].name}({mechanism.solver.system.start:g})"
            yield (
                "warn",
                f"Each row is solved as if its own {listing(names)} had held from the start, but that seems to change "
                f"with {time}. If it did so within one run, the estimates are wrong: write it as a formula of {time}, "
                f"such as ifelse({time} < 5, 20, 37) or 20 + 0.5 * {time}. If each value was a run of its own, say "
                f"so by giving each its start: first[{names[0]}] = ..., and {start} = first[{names[0]}].",
            )


def _on_further_roots(inference: Inference[ModelPosterior]) -> Iterator[_Finding]:
    """With three crossings the ends look as they do with one."""
    bound = inference.posterior.bound
    calls = calls_in([*in_density(bound), *bound.derived.values()])
    count = int(np.clip(_ROWS_SCANNED / inference.posterior.structure.cost, 1, _POINTS_SCANNED))
    parameters = inference.posterior.readout.parameters(typical_points(inference, count))
    ambiguous = [
        call.routine.name
        for call in calls
        if isinstance(call.routine, Root) and (call.routine.crossings(arguments_at(call, parameters)) > 2).any()
    ]
    if ambiguous:
        names = listing(dict.fromkeys(ambiguous))
        yield "fail", f"The equation for {names} has several roots in its range. Narrow that to hold the one you mean."


def _missing_shares(inference: Inference[ModelPosterior]) -> dict[str, float]:
    """Of the draws, for each derived quantity that is solved for and is sometimes missing."""
    if not inference.computed:
        return {}
    bound, names = inference.posterior.bound, inference.posterior.readout.names
    solved = [item for item in bound.model.derived if calls_in([item.expr])]
    wanted = {label for item in solved for label in bound.layout.labels(item)}
    shares = {
        name: float(np.isnan(inference.computed.values[..., n]).mean())
        for n, name in enumerate(names)
        if name in wanted
    }
    return {name: share for name, share in shares.items() if share}


def _on_missing(inference: Inference[ModelPosterior]) -> Iterator[_Finding]:
    posterior, computed = inference.posterior, inference.computed
    names, bound = posterior.readout.names, posterior.bound
    if computed:
        shares = _missing_shares(inference)
        lost = [name for name in shares if np.isnan(computed.summaries.quantiles[0.5][names.index(name)])]
        if not lost:
            return
        worst = max(lost, key=shares.__getitem__)
        values = computed.values.reshape(-1, len(names))
        point = values[np.isnan(values[:, names.index(worst)]).argmax(), : posterior.dimension]
        where = f"{worst} is missing in {percent(round(shares[worst], 3))} of the draws"
    elif inference.at_mode:
        point, where = inference.at_mode.values[: posterior.dimension], "A derived quantity is missing at the mode"
    else:
        return
    if unsolved := find_unsolved(bound, list(bound.derived.values()), point):
        yield "warn", f"{where}: for one, {unsolved.problem}. {unsolved.remedy} The other estimates are not affected."
