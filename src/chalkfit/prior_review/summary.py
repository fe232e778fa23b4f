"""What a model's priors say: each on its own, and together about the measurements."""

from collections.abc import Iterator

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.leaves import take
from chalkfit.distributions.distribution import Distribution, Member, Truncated, expressions_in, untruncated
from chalkfit.errors import listing
from chalkfit.expressions import Expr
from chalkfit.language import Model, Parameter, parameters_in
from chalkfit.language.source import Span
from chalkfit.prior_review.drawing import PriorDraws, draw_what_can_be, needs_data
from chalkfit.prior_review.predictive import expect, judge, range_of, share_text
from chalkfit.prior_review.result import Finding, Prior, PriorsResult, Range

# The share of a prior's mass on impossible values from which it is worth a warning.
_NOTICEABLE = 0.01
_DRAWS_FOR_ARGUMENTS = 2_000
_ROWS_FOR_ARGUMENTS = 1_000


def examine_priors(model: Model, bound: BoundModel | None, level: float, seed: int) -> PriorsResult:
    rng = np.random.default_rng(seed)
    drawn = draw_what_can_be(model, bound, rng)
    priors: dict[str, Prior] = {}
    derived: dict[str, Range] = {}
    draws: dict[str, Floats] = {}
    for item in model.reported:
        own = drawn.of(item)
        draws |= own
        if isinstance(item, Parameter):
            priors |= {name: _echo(model, item, own.get(name), level) for name in own or [item.name]}
        else:
            derived |= {name: range_of(values, level) for name, values in own.items()}

    findings = [
        *_improper(model),
        *_not_logarithms(priors),
        *_cut_off(model, priors),
        *_invalid_arguments(model, bound, drawn),
    ]
    findings += _undefined(derived, draws)
    notes, predictive = list(model.notes), {}
    is_whole = drawn.bound is bound
    for seen in bound.observations if bound and is_whole else ():
        predictive[seen.name] = expect(drawn.bound, seen, drawn.parameters, level, rng)
        findings += judge(seen, predictive[seen.name], level)
        if seen.sides.any():
            notes.append(f"The censored rows of {seen.name} count at their limits in what was measured.")
    if unknown := [name for name, prior in priors.items() if prior.is_proper and name not in draws]:
        reason = "an improper prior" + " or on the data" * (bound is None)
        notes.append(f"No range can be given for {listing(unknown)}, since it depends on {reason}.")
    if bound and not is_whole:
        notes.append("Nothing can be simulated from an improper prior, so there is no prior predictive check.")
    elif model.likelihoods and not bound:
        notes.append("Give the data after the model to see what it expects beside what was measured.")
    parameters = drawn.parameters if is_whole else None
    return PriorsResult(
        model, bound, level, seed, priors, derived, predictive, tuple(findings), tuple(notes), draws, parameters
    )


def _echo(model: Model, parameter: Parameter, draws: Floats | None, level: float) -> Prior:
    prior, statement = parameter.prior, next(s for s in model.statements if s.kind == "~" and s.name == parameter.name)
    is_fixed = all(expr.is_constant for expr in expressions_in(prior))
    is_exact = is_fixed and not any(parameter.name in ordering for ordering in model.orderings)
    found = Range() if draws is None else range_of(draws, level)
    if is_exact and prior.is_proper:
        shares = np.array([0.5, (1 - level) / 2, (1 + level) / 2])
        found = Range(*prior.quantile(shares, _constant_value).tolist())
    truncation = mass_cut = None
    if isinstance(prior, Truncated) and prior.lower.is_constant and prior.upper.is_constant:
        truncation = prior.lower.value, prior.upper.value
        if is_fixed and prior.base.is_proper:
            mass_cut = float(-np.expm1(prior.log_mass().value)) + 0.0
    return Prior(
        parameter.name,
        model.source.quote(statement.value.span),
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
    return expr.value if expr.is_constant else _text(model, expr)


def _text(model: Model, expr: Expr) -> str:
    if expr in model.spans:
        return model.source.quote(model.spans[expr])
    return f"from {listing(dict.fromkeys([*parameters_in(expr), *model.columns_in(expr)]))}"


def _improper(model: Model) -> Iterator[Finding]:
    for family, kind in (("Flat", "is improper"), ("Jeffreys", "is often improper")):
        names = [name for name, item in model.parameters.items() if item.prior.name == family]
        if names := [name for name in names if not model.parameters[name].prior.is_proper]:
            yield Finding(
                "improper",
                names[0],
                f"{family}(), the prior of {listing(names)}, {kind}: the data alone must confine "
                f"{'them' if len(names) > 1 else 'it'}, nothing can be drawn from it, and a fit gives no log evidence. "
                "To turn a plausible range into a prior, use chalkfit suggest.",
            )


def _not_logarithms(priors: dict[str, Prior]) -> Iterator[Finding]:
    for name, prior in priors.items():
        mu = prior.arguments.get("mu")
        if prior.family == "LogNormal" and isinstance(mu, float) and "to" not in prior.written.split():
            sigma = prior.arguments["sigma"]
            if isinstance(sigma, float) and (mu > 70 or (mu > 15 and sigma > 4)):
                yield Finding(
                    "vague",
                    name,
                    f"The arguments of {prior.written} are those of the logarithm of {name}, so its median is "
                    f"e^{mu:g}. For a typical value of {mu:g}, write LogNormal(median={mu:g}, sigma=0.5), or a range.",
                )


def _cut_off(model: Model, priors: dict[str, Prior]) -> Iterator[Finding]:
    """Truncation that the model implies. What a `where` clause cuts off is meant."""
    stated = {statement.name for statement in model.statements if statement.clause("where")}
    for name, prior in priors.items():
        if prior.parameter not in stated and prior.truncation and (prior.mass_cut or 0) > _NOTICEABLE:
            assert prior.mass_cut
            lower, upper = prior.truncation
            where = f"below {lower:g}" if upper == np.inf else f"outside {lower:g} to {upper:g}"
            yield Finding(
                "impossible",
                name,
                f"{share_text(prior.mass_cut)} of {prior.written} lies {where}, where {name} cannot be. That part is "
                "cut off, and the range shown is of the rest. To say so yourself, use "
                f"{'a HalfNormal, a LogNormal' if upper == np.inf else 'a Beta'} or a 'where' clause.",
            )


def _invalid_arguments(model: Model, bound: BoundModel | None, drawn: PriorDraws) -> Iterator[Finding]:
    part, parameters = drawn.bound, drawn.parameters[:_DRAWS_FOR_ARGUMENTS]

    def shares(name: str, span: Span, written: Distribution, index: tuple[str, ...] | None) -> Iterator[Finding]:
        seen = next((seen for seen in bound.observations if seen.name == name), None) if bound else None
        for family, argument, expr in written.arguments():
            used = parameters_in(expr)
            if not used or not set(used) <= set(part.model.parameters) or (bound is None and needs_data(expr)):
                continue
            if index is not None:
                size, (on_rows,) = len(part.layout.levels[index]), part.binder.bind_levels([expr], index, span)
            else:
                rows = seen.rows if seen else np.zeros(1, np.intp)
                size, (on_rows,) = len(rows), part.binder.bind([expr], rows)
            sample = np.unique(np.linspace(0, size - 1, _ROWS_FOR_ARGUMENTS).astype(np.intp))
            values = part.valuation(parameters, len(sample))(take([on_rows], sample)[0])
            # Overflow, and rounding onto a bound, are the arithmetic's doing and not the prior's.
            bad = np.isnan(values) | (values < argument.domain.lower) | (values > argument.domain.upper)
            if (share := bad.any(axis=1).mean()) > _NOTICEABLE:
                yield Finding(
                    "impossible",
                    name,
                    f"In {share_text(share)} of the draws from the priors, the {argument.name} of {name}'s {family}, "
                    f"{_text(model, expr)}, is not {argument.domain.description}. A fit rules those values out. "
                    f"To say so yourself, narrow the prior of {listing(used, last='or')}.",
                )

    for parameter in part.model.parameters.values():
        yield from shares(parameter.name, parameter.span, parameter.prior, parameter.index)
    for likelihood in model.likelihoods:
        yield from shares(likelihood.name, likelihood.span, likelihood.distribution, None)


def _undefined(derived: dict[str, Range], draws: dict[str, Floats]) -> Iterator[Finding]:
    shares = {name: float(np.isnan(draws[name]).mean()) for name in derived}
    if names := [name for name, share in shares.items() if share > _NOTICEABLE]:
        yield Finding(
            "impossible",
            names[0],
            f"{listing(names, most=4)} cannot be computed in {'up to ' * (len(names) > 1)}"
            f"{share_text(max(shares.values()))} of the draws from the priors. The range shown is of the rest. "
            "Narrow the priors to where the formula is defined.",
        )
