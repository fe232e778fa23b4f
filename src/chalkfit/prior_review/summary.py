"""What a model's priors say: each on its own, and together about the measurements."""

from collections.abc import Iterator

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.distributions.distribution import Distribution, Member, Truncated, expressions_in, untruncated
from chalkfit.errors import listing
from chalkfit.expressions import Expr
from chalkfit.language import Model, Parameter
from chalkfit.language.correlations import written_prior
from chalkfit.prior_review.drawing import draw_what_can_be, needs_data
from chalkfit.prior_review.findings import (
    implied_truncations,
    improper_priors,
    invalid_arguments,
    mistaken_logarithms,
    undefined_quantities,
)
from chalkfit.prior_review.predictive import expect, judge, range_of
from chalkfit.prior_review.result import Expectation, PriorsResult, PriorSummary, Range
from chalkfit.prior_review.wording import expression_text

_ROUNDING = 1e-14  # as a share of the median


def examine_priors(model: Model, bound: BoundModel | None, mass: float, seed: int) -> PriorsResult:
    if bound:
        model = bound.model  # It knows what the data settle, such as a mean.
    rng = np.random.default_rng(seed)
    drawn = draw_what_can_be(model, bound, rng)
    priors: dict[str, PriorSummary] = {}
    derived: dict[str, Range] = {}
    draws: dict[str, Floats] = {}
    for item in model.reported:
        own = drawn.of(item)
        draws |= own
        if isinstance(item, Parameter):
            priors |= {name: _summarise(model, item, own.get(name), mass) for name in own or [item.name]}
        else:
            derived |= {name: range_of(values, mass) for name, values in own.items()}

    findings = [
        *improper_priors(model),
        *mistaken_logarithms(priors),
        *implied_truncations(model, priors),
        *invalid_arguments(model, bound, drawn),
        *undefined_quantities({name: draws[name] for name in derived}),
    ]
    notes = list(model.notes)
    if bound and bound.layout.solving:
        notes += [note for schedules in bound.layout.solving.schedules.values() for note in schedules.notes]
    predictive: dict[str, Expectation] = {}
    can_simulate = drawn.bound is bound
    if can_simulate:
        for seen in drawn.bound.observations:
            predictive[seen.name] = expect(drawn.bound, seen, drawn.parameters, mass, rng)
            findings += judge(seen, predictive[seen.name], mass)
            if seen.is_between.any():
                notes.append(
                    f"In what was measured of {seen.name}, an interval counts at its middle or, if open, at its end."
                )
            elif seen.sides.any():
                notes.append(f"The censored rows of {seen.name} count at their limits in what was measured.")
    without_range = [name for name, prior in priors.items() if prior.is_proper and name not in draws]
    if not bound:
        without_range += [item.name for item in model.derived if needs_data(item.expr)]
    notes += _notes_on_gaps(model, without_range, has_data=bound is not None, can_simulate=can_simulate)
    parameters = drawn.parameters if can_simulate else None
    return PriorsResult(
        model, bound, mass, seed, priors, derived, predictive, tuple(findings), tuple(notes), draws, parameters
    )


def _notes_on_gaps(model: Model, without_range: list[str], *, has_data: bool, can_simulate: bool) -> Iterator[str]:
    """Why a part of the review is missing."""
    if without_range:
        reason = "an improper prior" if has_data else "an improper prior or on the data"
        yield f"No range can be given for {listing(without_range)}, since it depends on {reason}."
    if has_data and not can_simulate:
        yield "Nothing can be simulated from an improper prior, so there is no prior predictive check."
    elif model.likelihoods and not has_data:
        yield "Give the data after the model to see what it expects beside what was measured."


def _summarise(model: Model, parameter: Parameter, draws: Floats | None, mass: float) -> PriorSummary:
    """The range comes from the quantiles of the prior itself where they are known, and else from the draws."""
    prior = parameter.marginal or parameter.prior
    statement = next(statement for statement in model.statements if statement.span == parameter.span)
    is_fixed = all(expr.is_constant for expr in expressions_in(prior))
    is_exact = is_fixed and not any(parameter.name in ordering for ordering in model.orderings)
    found = Range() if draws is None else range_of(draws, mass)
    if is_exact and prior.is_proper:
        shares = np.array([0.5, (1 - mass) / 2, (1 + mass) / 2])
        quantiles = prior.quantile(shares, _constant_value)
        if prior.traits.location:  # Normal(0 to 30) starts at 0 only to within rounding.
            quantiles = np.where(np.abs(quantiles) < _ROUNDING * abs(quantiles[0]), 0, quantiles)
        found = Range(*quantiles.tolist())
    truncation = mass_cut = None
    if isinstance(prior, Truncated) and prior.lower.is_constant and prior.upper.is_constant:
        truncation = prior.lower.value, prior.upper.value
        if is_fixed and prior.base.is_proper:
            mass_cut = float(-np.expm1(prior.log_mass().value)) + 0.0
    return PriorSummary(
        parameter.name,
        written_prior(model.source, statement),
        prior.name,
        _arguments(model, prior),
        found,
        parameter.unit,
        prior.is_proper,
        draws is not None and not is_exact,
        truncation,
        mass_cut,
    )


def _constant_value(expr: Expr) -> Floats:
    return np.asarray(expr.value)


def _arguments(model: Model, prior: Distribution) -> dict[str, float | str]:
    """Those of a mixture's components are named like "first.mu"."""
    base = untruncated(prior)
    if isinstance(base, Member):
        return {argument.name: _shown(model, expr) for _, argument, expr in base.arguments()}
    found = {"w": _shown(model, base.weight)}
    for place, part in (("first", base.first), ("second", base.second)):
        found |= {f"{place}.{name}": value for name, value in _arguments(model, part).items()}
    return found


def _shown(model: Model, expr: Expr) -> float | str:
    return expr.value if expr.is_constant else expression_text(model, expr)
