"""What a user should know before relying on a plan."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from chalkfit.checks import Check
from chalkfit.errors import listing
from chalkfit.language import Model
from chalkfit.planning.prospect import Prospect
from chalkfit.planning.result import PlannedDesign
from chalkfit.results import Result
from chalkfit.simulation.blueprint import Blueprint, renewable_columns
from chalkfit.simulation.design import setting_columns

# Shares of failed fits. The first hardly moves a chance, the second spoils a design, and the third decides its median.
_FEW_FAILURES, _MANY_FAILURES, _MOST_FAILURES = 0.05, 0.25, 0.5
_FEWEST_FOR_A_SHARE = 8  # refits of one design
# Where the priors leave a width open by this factor, its median is no guide to any one experiment.
_WIDEST_SPREAD = 30
_MOST_NAMED = 4


def of_the_pilot(fit: Result | None) -> dict[str, Check]:
    """The checks that its fit did not pass."""
    objections = fit.objections if fit else {}
    return {name: Check(check.status, f"In the pilot's fit: {check.message}") for name, check in objections.items()}


def judge_refits(prospects: Sequence[Prospect]) -> Check:
    refits, failed = sum(len(own.refits) for own in prospects), sum(len(own.problems) for own in prospects)
    if not failed:
        return Check("ok", "No simulated fit failed.")
    worst = max(prospects, key=lambda own: len(own.problems))
    message = (
        f"{failed:,} of {refits:,} simulated fits failed their checks, most for '{worst.name}'. Each counts as the "
        f"widest interval, and as missing any goal. One of them: {worst.problems[0]}"
    )
    shares = [len(own.problems) / len(own.refits) for own in prospects if len(own.refits) >= _FEWEST_FOR_A_SHARE]
    if min(shares, default=failed / refits) > _MOST_FAILURES:
        return Check("fail", message)
    is_telling = failed / refits > _FEW_FAILURES or max(shares, default=0) > _MANY_FAILURES
    return Check("warn" if is_telling else "ok", message)


def notes_on(
    prospects: Sequence[Prospect], designs: Mapping[str, PlannedDesign], shown: Sequence[str]
) -> Iterator[str]:
    for prospect in prospects:
        if fitted := prospect.brief.knowledge.fitted:
            yield from _on_levels(prospect, fitted)
            yield from _on_ranges(prospect.rows, fitted)
            yield from _on_summaries(fitted.model)
            yield from _on_replicates(prospect)
        else:
            yield from prospect.experiment.design.notes
    if not prospects[0].brief.knowledge.pilot:
        found = [(name, design.estimates[name]) for design in designs.values() for name in shown]
        if vague := dict.fromkeys(name for name, own in found if own.width_high > _WIDEST_SPREAD * own.width_low):
            yield (
                f"The priors allow very different outcomes for {listing(vague, _MOST_NAMED)}. "
                "For a plan to rely on, narrow them, or start from the fit of a small pilot."
            )


def _on_levels(prospect: Prospect, fitted: Blueprint) -> Iterator[str]:
    knowledge = prospect.brief.knowledge
    assert knowledge.fit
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


def _on_ranges(rows: Blueprint, fitted: Blueprint) -> Iterator[str]:
    model = rows.model
    for name in setting_columns(model):
        cells = [own.measured.cells.get(name, np.empty(0)) for own in (rows, fitted)]
        planned, known = (own[np.isfinite(own)] if own.dtype == float else own[:0] for own in cells)
        has_range = len(planned) and len(known) and known.min() < known.max()
        if has_range and (planned.min() < known.min() or planned.max() > known.max()):
            yield (
                f"The pilot has {name} only from {known.min():g} to {known.max():g}. "
                "Beyond that, the plan rests on a model that has not been tried there."
            )


def _on_summaries(model: Model) -> Iterator[str]:
    if model.summaries:
        values = listing(f"{value.value:.6g}" for value in model.summaries.values())
        yield (
            f"The model's mean(), sd() or sum() of data stays at the pilot's {values}, so that the quantities keep "
            "their meaning. Write that number in the model before you fit the new rows."
        )


def _on_replicates(prospect: Prospect) -> Iterator[str]:
    rows, replicates = prospect.rows, prospect.size.replicates
    varying = [name for name in setting_columns(rows.model) if name in rows.cells and rows.count_of(name) > 1]
    if replicates and varying and rows.count_of(*varying) * replicates == rows.measurements:
        yield f"A replicate is one row for each {listing(varying)}."
