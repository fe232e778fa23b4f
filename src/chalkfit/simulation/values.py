"""The true values for a simulation: those that are set, and the rest from the priors."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.prior import draw_prior, is_in_order
from chalkfit.binding.quantity import base_name
from chalkfit.errors import OptionError, did_you_mean, listing
from chalkfit.tables.spelling import quoted

# Text such as "phi=38" or "Vmax[treated]=200", several such texts, or the value of each name.
TrueValues = str | Sequence[str] | Mapping[str, float]

# Values are drawn until they are in the model's order. Two million numbers in all bound the time that this takes.
_NUMBERS_IN_A_BATCH = 20_000
_MOST_BATCHES = 100


def read_true_values(bound: BoundModel, stated: TrueValues) -> Floats:
    """The parameter vector, with NaN where nothing is set. A level's own value beats one for all levels."""
    labels = [label for item in bound.model.parameters.values() for label in bound.layout.labels(item)]
    places: dict[str, Any] = {level_key(label): n for n, label in enumerate(labels)}
    places |= {name: bound.layout.positions[name] for name in bound.model.parameters}
    given = np.full(len(labels), np.nan)
    seen = set()
    for name, value in sorted(_pairs(stated), key=lambda pair: "[" in pair[0]):
        if level_key(name) not in places:
            base = base_name(name).strip()
            if base in bound.model.definitions:
                raise OptionError(f"--set: {base} is defined by a formula. Set the parameters in it instead.")
            known = [label for label in labels if label.startswith(f"{base}[")] or list(bound.model.parameters)
            raise OptionError(
                f"--set: the model has no parameter {quoted(name)}. It has {listing(known)}.{did_you_mean(name, known)}"
            )
        if level_key(name) in seen:
            raise OptionError(f"--set gives {name} twice. Keep one.")
        seen.add(level_key(name))
        given[places[level_key(name)]] = _number(name, value)
    return given


def draw_the_rest(bound: BoundModel, given: Floats, rng: np.random.Generator, remedy: str | None = None) -> Floats:
    """`given` holds points that all have NaN in the same places. Each of those is drawn from its prior.

    That takes account of the values above it in a hierarchy, and of any order. `remedy` is for an improper prior.
    """
    model, is_set = bound.model, ~np.isnan(given[0])
    for name, parameter in bound.parameters.items():
        if not parameter.prior.is_proper and not is_set[parameter.positions].all():
            problem = f"{name} has an improper prior, from which nothing can be drawn."
            remedy = remedy or f"Give its value: --set {name}=VALUE"
            raise model.source.error(parameter.declared.span, f"{problem} {remedy}")
    if not is_set.any():
        found = draw_prior(bound, rng, len(given))
        _require_finite(bound, found[0])
        return found
    # The first attempt is on its own, so that the values do not depend on the size of a batch.
    found = _completed(bound, given, rng)
    _require_finite(bound, found[0])
    for _ in range(_MOST_BATCHES):
        waiting = np.flatnonzero(~is_in_order(bound, found))
        if not len(waiting):
            return found
        attempts = np.repeat(waiting, max(1, _NUMBERS_IN_A_BATCH // given[waiting].size))
        drawn = _completed(bound, given[attempts], rng)
        holds = np.flatnonzero(is_in_order(bound, drawn))
        points, firsts = np.unique(attempts[holds], return_index=True)
        found[points] = drawn[holds[firsts]]
    orders = listing(" < ".join(names) for names in model.orderings)
    raise OptionError(f"--set: with these values, {orders} never or almost never holds. Set them all, in that order.")


def _completed(bound: BoundModel, given: Floats, rng: np.random.Generator) -> Floats:
    """A copy in which the values that are NaN are drawn from their priors."""
    found = given.copy()
    for parameter in bound.parameters.values():
        is_open = np.isnan(given[0, parameter.positions])
        if is_open.any():
            drawn = parameter.prior.draw(rng, (len(given), len(is_open)), bound.valuation(found, len(is_open)))
            found[:, parameter.positions[is_open]] = drawn[:, is_open]
    return found


def _require_finite(bound: BoundModel, parameters: Floats) -> None:
    for name, parameter in bound.parameters.items():
        if not np.isfinite(parameters[parameter.positions]).all():
            above = [n for parent in parameter.declared.parents for n in bound.parameters[parent].positions]
            problem = f"this prior gives no finite {name}"
            if above:
                problem += " with " + listing(f"{bound.quantities[n].name} = {parameters[n]:.4g}" for n in above)
            raise bound.model.source.error(parameter.declared.span, f"{problem}. Set other values with --set.")


def outside_priors(bound: BoundModel, parameters: Floats) -> list[str]:
    """The names of the values that their priors rule out, so that no fit could find them."""
    found: list[str] = []
    for parameter in bound.parameters.values():
        own = parameters[parameter.positions]
        value = bound.valuation(parameters[None], len(own))
        lower, upper = (value(end)[0] for end in parameter.prior.support())
        found += itertools.compress(bound.layout.labels(parameter.declared), (own < lower) | (own > upper))
    return found


def _pairs(stated: TrueValues) -> list[tuple[str, Any]]:
    if isinstance(stated, Mapping):
        return [(str(name), value) for name, value in stated.items()]
    parts = [str(text).rpartition("=") for text in ([stated] if isinstance(stated, str) else stated)]
    for name, sign, value in parts:
        if not name or ("=" in name and "[" not in name):
            raise OptionError(
                f"--set takes one parameter and its value, as in --set phi=38, not {quoted(name + sign + value)}."
            )
    return [(name.strip(), value) for name, _, value in parts]


def level_key(name: str) -> str:
    """The same for b["A", 1] and b[A,1]."""
    base, bracket, levels = name.partition("[")
    return base.strip() + bracket + ",".join(level.strip(" \"'") for level in levels.removesuffix("]").split(","))


def _number(name: str, value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise OptionError(f"--set: {name} needs a number with a decimal point, such as 0.5, not {quoted(str(value))}.")
    return number
