"""Posteriors in closed form, recognised from the model's structure.

Each row may involve one parameter, and each parameter's prior must be conjugate to all the rows that involve it.
"""

from collections.abc import Callable

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.distributions import FAMILIES
from chalkfit.distributions.distribution import Member
from chalkfit.expressions import ZERO, Expr, constant, derivative, leaves, substitute
from chalkfit.inference.peaks.importance import Evidence
from chalkfit.inference.summaries import CHAINS, DRAWS_PER_CHAIN, Computed, summarise_draws
from chalkfit.posterior import ModelPosterior, Posterior
from chalkfit.posterior.binding.bound import BoundParameter
from chalkfit.posterior.binding.leaves import known_values, uncertain
from chalkfit.posterior.binding.terms import Term

# A family, and two numbers to which each row adds: Beta's a and b, Gamma's shape and rate, or a Normal's
# precision times its mean, and its precision.
_Counts = tuple[str, Floats, Floats]


def closed_form(posterior: Posterior, level: float, rng: np.random.Generator) -> Computed | None:
    if not isinstance(posterior, ModelPosterior) or posterior.bound.model.orderings or not posterior.is_smooth:
        return None
    bound = posterior.bound
    families, totals = {}, np.zeros((2, posterior.dimension))
    for name, parameter in bound.parameters.items():
        if not (prior := _prior_counts(parameter)):
            return None
        families[name], totals[:, parameter.positions] = prior[0], prior[1:]
    for term in bound.likelihoods:
        if slots := leaves("slot", term.formula):
            rows = _row_counts(term, slots[0]) if len(slots) == 1 else None
            if not rows or rows[0] != families[slots[0].value.name]:
                return None
            for total, added in zip(totals, rows[1:], strict=True):
                np.add.at(total, np.broadcast_to(slots[0].value.array, len(term)), added)

    kinds = [families[name] for name, parameter in bound.parameters.items() for _ in parameter.positions]
    args = [(a / b, b**-0.5) if kind == "Normal" else (a, b) for kind, a, b in zip(kinds, *totals, strict=True)]
    return _describe(posterior, kinds, args, level, rng)


def _prior_counts(parameter: BoundParameter) -> _Counts | None:
    prior = parameter.prior
    if not isinstance(prior, Member) or uncertain(*prior.args):
        return None
    args = [known_values(arg, len(parameter.positions)) for arg in prior.args]
    ones = np.ones(len(parameter.positions))
    match prior.name:
        case "Beta" | "Gamma":
            return prior.name, args[0], args[1]
        case "Uniform" if (args[0] == 0).all() and (args[1] == 1).all():
            return "Beta", ones, ones
        case "Exponential":
            return "Gamma", ones, args[0]
        case "Normal":
            return "Normal", args[0] / args[1] ** 2, args[1] ** -2.0
    return None


def _row_counts(term: Term, own: Expr) -> _Counts | None:
    member = term.distribution
    if term.side or not isinstance(member, Member):
        return None
    open_args = [n for n, arg in enumerate(member.args) if uncertain(arg)]
    if len(open_args) != 1 or uncertain(slope := derivative(member.args[open_args[0]], own)):
        return None

    def known(expr: Expr) -> Floats:
        return known_values(expr, len(term))

    argument = member.args[open_args[0]]
    x, factor, offset = known(term.variable), known(slope), known(substitute(argument, {own: ZERO}))
    is_scaled = not offset.any() and (factor >= 0).all()
    match member.name, member.family.arguments[open_args[0]].name:
        case "Binomial", "p" if argument is own:
            return "Beta", x, known(member.args[0]) - x
        case "Bernoulli", _ if argument is own:
            return "Beta", x, 1 - x
        case "Poisson", _ if is_scaled:
            return "Gamma", x, factor
        case "Exponential", _ if is_scaled:
            return "Gamma", np.ones(len(term)), factor * x
        case "Gamma", "rate" if is_scaled:
            return "Gamma", known(member.args[0]), factor * x
        case "Normal", "mu":
            weight = factor / known(member.args[1]) ** 2
            return "Normal", weight * (x - offset), weight * factor
    return None


def _describe(
    posterior: ModelPosterior, kinds: list[str], args: list[tuple[float, float]], level: float, rng: np.random.Generator
) -> Computed:
    size = posterior.dimension
    # Derived quantities have no closed form, so they get many more draws than are kept.
    count = CHAINS * DRAWS_PER_CHAIN
    count = max(count, 400_000 // size) if len(posterior.quantities) > size else count
    members = [Member(FAMILIES[kind], tuple(map(constant, pair))) for kind, pair in zip(kinds, args, strict=True)]
    parameters = np.stack([member.draw(rng, (count,), _number) for member in members], axis=1)
    values = posterior.bound.with_derived(parameters)
    summaries = summarise_draws(values, posterior.quantities, level)
    for n, (member, (a, b)) in enumerate(zip(members, args, strict=True)):
        summaries.mean[n], summaries.sd[n] = _MOMENTS[member.name](a, b)
        for p, quantile in summaries.quantiles.items():
            quantile[n] = member.quantile(np.asarray(p), _number)

    # The joint density at any point, over the posterior's there.
    point = summaries.mean[:size]
    joint = posterior.log_density(posterior.free(point[None]), jacobian=False)[0]
    own = sum(member.log_density(constant(x)).value for member, x in zip(members, point, strict=True))
    kept = values[: CHAINS * DRAWS_PER_CHAIN]
    points = np.nan_to_num(posterior.free(kept[:, :size]), posinf=36.0, neginf=-700.0)
    return Computed(
        "exact",
        "a closed form",
        summaries,
        points.reshape(CHAINS, DRAWS_PER_CHAIN, -1),
        kept.reshape(CHAINS, DRAWS_PER_CHAIN, -1),
        Evidence(float(joint - own), 0.0),
        closed_forms={
            name: f"{kind}({a:.8g}, {b:.8g})" for name, kind, (a, b) in zip(posterior.names, kinds, args, strict=False)
        },
    )


def _number(expr: Expr) -> Floats:
    return np.asarray(expr.value)


_MOMENTS: dict[str, Callable[[float, float], tuple[float, float]]] = {
    "Normal": lambda mu, sigma: (mu, sigma),
    "Gamma": lambda shape, rate: (shape / rate, shape**0.5 / rate),
    "Beta": lambda a, b: (a / (a + b), (a * b / (a + b + 1)) ** 0.5 / (a + b)),
}
