"""What a user should know before relying on a plan."""

from collections.abc import Iterator, Mapping, Sequence

from chalkfit.arrays import Floats
from chalkfit.checks import Check
from chalkfit.errors import listing
from chalkfit.planning.prospect import Prospect
from chalkfit.planning.result import PlannedDesign
from chalkfit.results import Result
from chalkfit.simulation.blueprint import Blueprint, renewable_columns

# Judgements. Up to the first share, failed fits hardly move a chance; past the second, they decide the median.
_FEW_FAILURES, _MOST_FAILURES = 0.05, 0.5
# Where the priors leave a width open by this factor, its median is no guide to any one experiment.
_WIDEST_SPREAD = 30
_MOST_NAMED = 4


def of_the_pilot(fit: Result | None) -> dict[str, Check]:
    """The checks that its fit did not pass."""
    objections = fit.objections if fit else {}
    return {name: Check(check.status, f"In the pilot's fit: {check.message}") for name, check in objections.items()}


def judge_refits(prospects: Sequence[Prospect]) -> Check:
    refits = [refit for prospect in prospects for refit in prospect.refits]
    problems = [refit.problem for refit in refits if refit.problem is not None]
    share = len(problems) / len(refits)
    if not problems:
        return Check("ok", "No simulated fit failed.")
    message = (
        f"{len(problems):,} of {len(refits):,} simulated fits failed. Each counts as the widest interval, and as "
        f"missing any goal. The first: {problems[0]}"
    )
    return Check("fail" if share > _MOST_FAILURES else "warn" if share > _FEW_FAILURES else "ok", message)


def notes_on(
    prospects: Sequence[Prospect], designs: Mapping[str, PlannedDesign], shown: Sequence[str]
) -> Iterator[str]:
    for prospect in prospects:
        if prospect.brief.knowledge.pilot:
            yield from _on_levels(prospect)
        else:
            yield from prospect.experiment.design.notes
    if not prospects[0].brief.knowledge.pilot:
        found = [(name, design.estimates[name]) for design in designs.values() for name in shown]
        if vague := dict.fromkeys(name for name, own in found if own.width_high > _WIDEST_SPREAD * own.width_low):
            yield (
                f"The priors allow very different outcomes for {listing(vague, _MOST_NAMED)}. "
                "For a plan to rely on, narrow them, or start from the fit of a small pilot."
            )


def _on_levels(prospect: Prospect) -> Iterator[str]:
    knowledge = prospect.brief.knowledge
    assert knowledge.pilot and knowledge.fit
    fitted = Blueprint.of_fitted(knowledge.pilot)
    for column in renewable_columns(knowledge.model):
        if same := set(prospect.rows.measured.cells[column]).intersection(fitted.cells[column]):
            yield (
                f"The design measures again {len(same):,} of the pilot's levels of {column}. "
                f"If they will be new ones, add --new {column}."
            )
    bound = prospect.experiment.design.bound
    unpooled = [item for item in bound.model.parameters.values() if item.is_at_top]
    if unknown := [name for item in unpooled for name in bound.layout.labels(item) if name not in knowledge.fit.draws]:
        yield f"The pilot says nothing of {listing(unknown, _MOST_NAMED)}, so the plan rests on the prior there."


def beyond_the_pilot(columns: Sequence[str], chosen: Floats, measured: Floats) -> Iterator[str]:
    """Both are places × columns."""
    for name, own, known in zip(columns, chosen.T, measured.T, strict=True):
        if own.min() < known.min() or own.max() > known.max():
            yield (
                f"The pilot has {name} only from {known.min():g} to {known.max():g}. Beyond that the plan rests on the "
                "model alone. If you doubt it there, narrow --within."
            )
