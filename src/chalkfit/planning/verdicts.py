"""A plan's answer, in a few plain sentences."""

import math
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from chalkfit.errors import counted, listing
from chalkfit.planning.result import EVEN, REPEAT, SUGGESTED, TESTING, PlanResult, SizeChance
from chalkfit.rounding import percent, rounded

# A smaller difference between widths is no reason to prefer a design, even if the simulations can tell it.
_LEAST_DIFFERENCE = 0.03
_ERRORS_BY_CHANCE = 2
# In the log of a width, this stands for one that failed fits make infinite. It ranks such a design last.
_ENDLESS = 300
_WIDE_RANGE = 1.5  # as a factor between its ends
_MOST_NAMED = 4


def log_width(plan: PlanResult, design: str) -> float:
    """Averaged over the quantities that matter. One that is constant has no width to compare."""
    widths = np.array([plan.designs[design].estimates[name].width for name in plan.shown])
    return float(np.log(widths[widths > 0]).clip(max=_ENDLESS).mean()) if widths.any() else 0.0


def chance_text(chance: float) -> str:
    """Simulations cannot show that anything is certain."""
    shown = round(100 * chance)
    return "over 99%" if shown > 99 else "under 1%" if shown < 1 else f"{shown}%"


def half_width_text(width: float, unit: str = "") -> str:
    return f"± {two_digits(width / 2)} {unit}".rstrip() if math.isfinite(width) else "no interval"


def two_digits(value: float) -> str:
    (shown,), power = rounded([value], value)
    return shown + power


def on_widths(plan: PlanResult) -> str:
    best, *others = sorted(plan.designs, key=lambda name: log_width(plan, name))
    if not others:
        return _on_one_design(plan, best)
    if not _is_narrower(plan, best, others[0], plan.shown):
        alike = [best, *(other for other in others if not _is_narrower(plan, best, other, plan.shown))]
        verdict = f"The designs {_names(alike)} give about equally narrow intervals{_on_average(plan)}."
    else:
        verdict = f"The design {_names([best])} is best. {_against(plan, best, others[0], _names(others[:1]))}"
    for other in others:
        if better := [name for name in plan.shown if _is_narrower(plan, other, best, [name])]:
            return f"{verdict} For {listing(better, _MOST_NAMED)}, {_names([other])} is better than {_names([best])}."
    return verdict


def _on_one_design(plan: PlanResult, name: str) -> str:
    design, now = plan.designs[name], plan.widths_now
    after = f"After {counted(design.rows, 'new row')}"
    if _would_fail(plan, name):
        return f"{after}, most fits would fail."
    subject = next((own for own in plan.shown if own not in now), plan.shown[0])
    ratios = [design.estimates[own].width / now[own] for own in plan.shown if now.get(own)]
    if subject in now and len(ratios) > 1:
        ratio = statistics.geometric_mean(ratios)
        return f"{after}, expect intervals that are on average {_change(ratio)} than the pilot's."
    verdict = f"{after}, expect {subject} to {half_width_text(design.estimates[subject].width, plan.units[subject])}"
    if subject in now:
        verdict += f", where the pilot gives {half_width_text(now[subject], plan.units[subject])}"
    return f"{verdict}."


def _change(ratio: float) -> str:
    if ratio >= 2:
        return f"{two_digits(ratio)} times wider"
    return f"{1 - ratio:.0%} narrower" if ratio < 1 else f"{ratio - 1:.0%} wider"


def _is_narrower(plan: PlanResult, one: str, other: str, names: Sequence[str]) -> bool:
    """Beyond what the simulations leave open."""
    first, second = ([plan.designs[design].estimates[name] for name in names] for design in (one, other))
    pairs = [(a, b) for a, b in zip(first, second, strict=True) if a.width > 0 and a.width != b.width]
    gain = np.mean([min(math.log(b.width), _ENDLESS) - min(math.log(a.width), _ENDLESS) for a, b in pairs] or [0])
    error = np.mean([math.hypot(a.error, b.error) for a, b in pairs] or [0])
    return bool(gain > max(_LEAST_DIFFERENCE, _ERRORS_BY_CHANCE * error))


def _would_fail(plan: PlanResult, design: str) -> bool:
    return any(math.isinf(plan.designs[design].estimates[name].width) for name in plan.shown)


def _against(plan: PlanResult, one: str, other: str, called: str) -> str:
    if _would_fail(plan, other):
        return f"With {called}, most fits would fail."
    if len(plan.shown) == 1:
        (name,) = plan.shown
        own, theirs = (half_width_text(plan.designs[d].estimates[name].width, plan.units[name]) for d in (one, other))
        return f"Expect {name} to {own}, against {theirs} with {called}."
    ratio = math.exp(log_width(plan, one) - log_width(plan, other))
    return f"The intervals are on average {_change(ratio)} than with {called}."


def _on_average(plan: PlanResult) -> str:
    return ", on average" if len(plan.shown) > 1 else ""


def _names(designs: Sequence[str]) -> str:
    return listing((f"'{name}'" for name in designs), _MOST_NAMED)


def _goals(plan: PlanResult) -> str:
    return f"the goal{'s' if len(plan.goals) > 1 else ''} {_names(plan.goals)}"


def on_chances(plan: PlanResult) -> str:
    assert plan.chosen and plan.wanted_chance
    design, name, wanted = plan.designs[plan.chosen], _names([plan.chosen]), percent(plan.wanted_chance)
    chance = design.chance or 0
    found = f"The design {name} has a chance of {chance_text(chance)} to meet {_goals(plan)}."
    if chance < plan.wanted_chance:
        short = "just short" if chance_text(chance) == wanted else "short"
        return f"{found} That is {'the highest, but ' if len(plan.designs) > 1 else ''}{short} of {wanted}."
    return f"{found} Of those that reach {wanted}, it is the least work." if len(plan.designs) > 1 else found


def on_least_size(plan: PlanResult, best: SizeChance, cost_of_a_level: float) -> str:
    assert plan.wanted_chance
    wanted = percent(plan.wanted_chance)
    verdict = f"Measure {size_text(plan, best)}, for a chance of {chance_text(best.chance)} to meet {_goals(plan)}."
    if len(plan.ladders) == 1:
        return f"{verdict} That is the least size that reaches {wanted}."
    counting = f", if each {plan.counted} costs as much as {cost_of_a_level:g} rows" if plan.counted else ""
    verdict += f" That is the least work that reaches {wanted}{counting}."
    least = [size for size in plan.sizes if size.is_least]
    if others := [size_text(plan, size) for size in dict.fromkeys([least[0], least[-1]]) if size != best]:
        verdict += f" {listing(others, last='or')} would do too."
    return verdict


def on_open_range(plan: PlanResult) -> Iterator[str]:
    """A sentence, if the chance rises so slowly that the least size is in doubt."""
    if plan.least_between and plan.least_between[1] > _WIDE_RANGE * plan.least_between[0]:
        low, high = plan.least_between
        yield (
            f"The chance rises slowly, so the least number is known only roughly: about {low:,} to {high:,}. "
            "More --simulations narrow that."
        )


def on_no_size(
    plan: PlanResult, largest: SizeChance, ceiling: float, stuck: Sequence[str], addable: Sequence[str]
) -> str:
    """`ceiling` is the chance with endless data. More rows would not help the `stuck`, but `addable` levels might."""
    assert plan.wanted_chance
    verdict = (
        f"No size is enough for a chance of {percent(plan.wanted_chance)} to meet {_goals(plan)}. The largest that was "
        f"tried, {size_text(plan, largest)}, gives {chance_text(largest.chance)}."
    )
    if ceiling < plan.wanted_chance:
        return f"{verdict} More would not help: by what is known, the chance that it is true is {chance_text(ceiling)}."
    if not stuck:
        return f"{verdict} Still more might do. Or relax the goal, lower the scatter, or measure at better places."
    remedy = f"more levels: --new {addable[0]}, without a number, finds how many" if addable else "another design"
    return f"{verdict} More would not help, since {listing(stuck, _MOST_NAMED)} no longer narrows. It takes {remedy}."


def size_text(plan: PlanResult, size: SizeChance) -> str:
    levels = [f"{counted(size.levels, 'level')} of {plan.counted}"] if size.levels else []
    replicates = [counted(size.replicates, "replicate")] if size.replicates else []
    design = f" of {_names([size.design])}" if plan.has_rival_ladders else ""
    if size.replicates == size.rows and not levels:
        return f"{counted(size.rows, 'row')}{design}"
    return f"{' with '.join([*levels, *replicates])}{design} ({counted(size.rows, 'row')})"


def best_with_places(plan: PlanResult, usual: str) -> str:
    """The suggested design, unless its places are too few for the model."""
    if _would_fail(plan, SUGGESTED) or _is_narrower(plan, usual, SUGGESTED, plan.shown):
        return min(plan.designs, key=lambda name: log_width(plan, name))
    return SUGGESTED


def on_places(plan: PlanResult) -> str:
    assert plan.chosen
    if plan.chosen != SUGGESTED:
        return (
            f"So few places are not enough. The best would be {_places(plan, SUGGESTED)}, but the design "
            f"{_names([plan.chosen])} does better. {_against(plan, plan.chosen, SUGGESTED, 'those places')}"
        )
    usual, called = (REPEAT, "the pilot's design") if REPEAT in plan.designs else (EVEN, "even spacing")
    verdict = f"Measure at {_places(plan, SUGGESTED)}. "
    if any(plan.suggested.count(place) > 1 for place in plan.suggested):
        verdict += "Repeats there teach more than further places would. "
    if _is_narrower(plan, SUGGESTED, usual, plan.shown):
        return verdict + _against(plan, SUGGESTED, usual, f"as many rows in {called}" if usual == REPEAT else called)
    return f"{verdict}That is no clear gain over {called}."


def on_shape(plan: PlanResult) -> str:
    return (
        "The suggested places suit the model's curve, and cannot show whether that is the right one. "
        f"To test its shape too, take the design '{TESTING}': {_places(plan, TESTING)}."
    )


def _places(plan: PlanResult, design: str) -> str:
    """Each once, and then how many rows they get."""
    places, rows = plan.places[design], plan.designs[design].rows
    columns = list(places[0])
    slots = Counter(", ".join(f"{value:.12g}" for value in place.values()) for place in places)
    if len(columns) > 1:
        text = f"({', '.join(columns)}) = {listing((f'({place})' for place in slots), len(slots))}"
    else:
        text = f"{columns[0]} = {listing(slots, len(slots))} {plan.units[columns[0]]}".rstrip()
    shares = [count * rows // len(places) for count in slots.values()]
    if len(slots) > _MOST_NAMED and max(slots.values()) - min(slots.values()) == 1:
        return f"{text}, with {min(shares):,} or {max(shares):,} rows each"
    if len(set(shares)) > 1:
        return f"{text}, with {listing((f'{share:,}' for share in shares), len(shares))} rows"
    return f"{text}, with {counted(shares[0], 'row')}{' each' if len(shares) > 1 else ''}"
