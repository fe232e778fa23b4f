"""The three questions of a plan: which design, how many, and where."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from chalkfit.arrays import Floats, evenly_from
from chalkfit.binding.quantity import base_name
from chalkfit.planning import verdicts
from chalkfit.planning.chances import Chance
from chalkfit.planning.forecast import chance_of, planned_design, refit_enough
from chalkfit.planning.goals import Goal
from chalkfit.planning.judging import judge_refits, notes_on, of_the_pilot
from chalkfit.planning.ladders import Ladder, Scalable
from chalkfit.planning.prospect import Brief, DesignSize, Prospect
from chalkfit.planning.refit import RefitEstimate, interval_shares
from chalkfit.planning.result import EVEN, REPEAT, SUGGESTED, TESTING, PlanResult, SizeChance
from chalkfit.planning.sizes import Climbed, climb_ladders
from chalkfit.planning.suggesting.exchange import best_places
from chalkfit.planning.suggesting.losses import Losses, Siting, SummedLosses, WholeLosses, suits_sums
from chalkfit.planning.suggesting.places import (
    Allowed,
    candidate_places,
    even_places,
    in_order,
    pilot_places,
    with_places_between,
    within_reach,
)
from chalkfit.planning.suggesting.slots import slots_for
from chalkfit.simulation.blueprint import renewable_columns

# Where each candidate costs a posterior of its own, there are so many times fewer.
_THINNING_FOR_WHOLE_LOSSES = 4


@dataclass(frozen=True)
class Aims:
    """What the user wants of the experiment."""

    brief: Brief
    shown: Sequence[str]  # the quantities that matter
    are_named: bool  # whether the user has chosen them
    goals: Sequence[Goal]
    goal_texts: tuple[str, ...]
    wanted_chance: float
    cost_of_a_level: float  # in rows
    counted: str | None  # the column whose levels are counted
    notes: Sequence[str]

    def cost(self, prospect: Prospect) -> float:
        levels = prospect.rows.count_of(self.counted) if self.counted else 0
        return prospect.rows.measurements + self.cost_of_a_level * levels


def which_design(aims: Aims, prospects: Sequence[Prospect]) -> PlanResult:
    plan = _forecast(aims, prospects)
    if aims.goals:
        chances = {prospect: plan.designs[prospect.name].chance or 0 for prospect in prospects}
        enough = [prospect for prospect in prospects if chances[prospect] >= aims.wanted_chance]
        chosen = min(enough, key=aims.cost) if enough else max(prospects, key=chances.__getitem__)
        plan = replace(plan, chosen=chosen.name)
        return replace(plan, verdict=verdicts.on_chances(plan))
    plan = replace(plan, chosen=min(plan.designs, key=lambda name: verdicts.log_width(plan, name)))
    return replace(plan, verdict=verdicts.on_widths(plan))


def how_many(aims: Aims, ladders_of_designs: Sequence[Sequence[Ladder]]) -> PlanResult:
    climbs = (climb_ladders(ladders, aims.goals, aims.wanted_chance, aims.cost) for ladders in ladders_of_designs)
    found = [one for climb in climbs for one in climb]
    enough = [one for one in found if one.is_enough]
    if enough:
        best = min(enough, key=lambda one: aims.cost(one.prospect))
        refit_enough([best.prospect], aims.shown)
    else:
        best = max(found, key=lambda one: one.chance(one.rung).value)
    tried = [prospect for ladders in ladders_of_designs for prospect in ladders[0].design.prospects.values()]
    plan = replace(
        _assembled(aims, {best.prospect: best.chance(best.rung)}, tried),
        chosen=best.prospect.name if enough else None,
        ladders=tuple(map(_sizes, found)),
    )
    size = _sizes(best)[best.rungs.index(best.rung)]
    if enough:
        plan = replace(plan, least_between=best.open_range)
        return replace(plan, verdict=verdicts.on_least_size(plan, size, aims.cost_of_a_level))
    addable = [] if best.ladder.adds_levels else renewable_columns(aims.brief.knowledge.model)
    return replace(plan, verdict=verdicts.on_no_size(plan, size, best.ceiling, best.stuck(), addable))


def _sizes(found: Climbed) -> tuple[SizeChance, ...]:
    sizes = []
    for rung in found.rungs:
        prospect = found.ladder.at(rung)
        is_least = found.is_enough and rung == found.rung
        name, rows = found.ladder.design.name, prospect.rows.measurements
        sizes.append(SizeChance(name, *prospect.size, rows, *found.chance(rung), is_least))
    return tuple(sizes)


def where(aims: Aims, base: Scalable, size: DesignSize, ranges: Sequence[Allowed], count: int) -> PlanResult:
    """`base` has the rows at one place."""
    brief, fitted = aims.brief, aims.brief.knowledge.fitted
    model, columns = brief.knowledge.model, [allowed.name for allowed in ranges]
    parameters = [name for name in aims.shown if base_name(name) in model.parameters]
    slots = slots_for(base, size, columns, count)
    siting = Siting(brief, slots, aims.shown if aims.are_named else parameters, is_joint=not aims.are_named)

    candidates = siting.usable(candidate_places(ranges, fitted))
    losses: Losses
    if suits_sums(siting, candidates):
        losses = SummedLosses(siting, candidates, slots.count / count)
    else:
        candidates = siting.usable(candidate_places(ranges, fitted, _THINNING_FOR_WHOLE_LOSSES))
        losses = WholeLosses(siting, candidates, slots.count / count)
    best = candidates[best_places(losses, count)]

    usual = pilot_places(fitted, ranges) if fitted else siting.usable(even_places(model, ranges, slots.count))
    testing = with_places_between(best, within_reach(candidates, np.vstack([best, usual])))
    places = {
        SUGGESTED: _shared_out(best, slots.count),
        TESTING: _shared_out(testing, max(slots.count, len(testing))),
        REPEAT if fitted else EVEN: evenly_from(in_order(usual), slots.count),
    }
    prospects = [Prospect(brief, name, siting.rows(own), size) for name, own in places.items()]
    plan = _forecast(aims, prospects)
    plan = replace(
        plan,
        chosen=verdicts.best_with_places(plan, prospects[-1].name),
        suggested=tuple(_named(columns, in_order(best))),
        places={name: _named(columns, own) for name, own in places.items()},
        gain=float(np.exp(verdicts.log_width(plan, prospects[-1].name) - verdicts.log_width(plan, SUGGESTED))),
    )
    return replace(plan, verdict=verdicts.on_places(plan))


def _shared_out(places: Floats, slots: int) -> Floats:
    """Each as often as the others, and the first ones once more if that does not come out even."""
    return in_order(places[np.arange(slots) % len(places)])


def _named(columns: Sequence[str], places: Floats) -> list[dict[str, float]]:
    return [dict(zip(columns, place, strict=True)) for place in places.tolist()]


def _forecast(aims: Aims, prospects: Sequence[Prospect]) -> PlanResult:
    refit_enough(prospects, aims.shown, aims.goals)
    chances = {prospect: chance_of(prospect, aims.goals) if aims.goals else None for prospect in prospects}
    return _assembled(aims, chances, prospects)


def _assembled(aims: Aims, chances: Mapping[Prospect, Chance | None], tried: Sequence[Prospect]) -> PlanResult:
    """A plan that has yet to choose. `tried` are all the prospects that may have refits."""
    brief, fit = aims.brief, aims.brief.knowledge.fit
    designs = {prospect.name: planned_design(prospect, aims.shown, chance) for prospect, chance in chances.items()}
    quantities = [quantity for prospect in chances for quantity in prospect.linearised.bound.quantities]
    of_columns = {name: column.unit for name, column in brief.knowledge.model.columns.items()}
    draws = {name: fit.draws[name] for name in aims.shown if name in fit.draws} if fit else {}
    shares = interval_shares(brief.mass)
    now = {name: RefitEstimate(*np.nanquantile(own, shares).tolist()) for name, own in draws.items()}
    return PlanResult(
        verdict="",
        level=brief.mass,
        seed=brief.seed,
        pilot_rows=fit.rows.used if fit and fit.rows else None,
        is_pooled=brief.is_pooled,
        shown=tuple(aims.shown),
        units=of_columns | {quantity.name: quantity.unit for quantity in quantities},
        widths_now={name: own.upper - own.lower for name, own in now.items()},
        designs=designs,
        chosen=None,
        refits=sum(len(prospect.refits) for prospect in tried),
        checks={**of_the_pilot(fit), "refits": judge_refits(tried)},
        notes=tuple(dict.fromkeys([*aims.notes, *notes_on(list(chances), designs, aims.shown)])),
        goals=aims.goal_texts,
        wanted_chance=aims.wanted_chance if aims.goals else None,
        is_met_now=bool(aims.goals) and all(goal.name in now and goal.is_met(now[goal.name]) for goal in aims.goals),
        counted=aims.counted,
    )
