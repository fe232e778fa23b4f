"""Facts about a bound model that inference can exploit."""

import numpy as np

from chalkfit.arrays import Bools, Ints
from chalkfit.backends.stan.tails import TAIL_FUNCTIONS
from chalkfit.binding.bound import BoundModel, BoundParameter
from chalkfit.binding.leaves import SlotLeaf, per_row, uncertain
from chalkfit.distributions import NORMAL
from chalkfit.distributions.correlation import CORRELATION
from chalkfit.distributions.distribution import Distribution, Member, Mixture, untruncated
from chalkfit.distributions.family import PROBABILITY, REAL, Argument
from chalkfit.expressions import ZERO, Expr, constant, derivative, leaves, walk
from chalkfit.posterior.structure import Structure

# In standard deviations: far above the errors of an integrator, and too short to feel a posterior's skew.
_STEP_FOR_SOLVED_GRADIENTS = 0.02


def structure_of(bound: BoundModel, sides: Ints, cost: int, solving_cost: int, blur: float) -> Structure:
    is_improper = np.array([not p.prior.is_proper for p in bound.parameters.values() for _ in p.positions])
    is_smooth = _is_smooth(bound)
    is_integrated = solving_cost and bound.model.mechanisms
    return Structure(
        sides=sides,
        has_improper_prior=is_improper,
        has_heavy_prior=is_improper | _heavy_tailed_coordinates(bound),
        is_linear=_linear_coordinates(bound) & is_smooth,
        is_noise=_noise_coordinates(bound),
        is_scatter=_scatter_coordinates(bound),
        is_stepwise=_stepwise_coordinates(bound),
        cost=cost,
        solving_cost=solving_cost,
        is_smooth=is_smooth,
        is_regression=not solving_cost and _is_regression(bound),
        has_series=bool(bound.model.curves),
        has_slow_functions=_has_slow_functions(bound),
        is_known_to_stan=not solving_cost,
        is_plain_formula=not (solving_cost or bound.model.curves),
        difference_step=_STEP_FOR_SOLVED_GRADIENTS if is_integrated else Structure.difference_step,
        blur=blur,
    )


def _linear_coordinates(bound: BoundModel) -> Bools:
    """Parameters in which the mean of every likelihood is jointly linear, if all of those are Normal."""
    members = _normal_members(bound)
    means = [member.argument("mu") for member in members]
    in_scales = _names(*(member.argument("sigma") for member in members), *_of_curves(bound))
    chosen: set[str] = set()
    for name in bound.parameters:
        slopes = [derivative(mean, leaf) for mean in means for leaf in leaves(SlotLeaf, mean) if leaf.name == name]
        if slopes and name not in in_scales and _names(*slopes).isdisjoint({name, *chosen}):
            chosen.add(name)
    return _mask(bound, chosen)


def _noise_coordinates(bound: BoundModel) -> Bools:
    """Parameters that are just the scale of a Normal likelihood."""
    members = _normal_members(bound)
    scales = [member.argument("sigma") for member in members]
    alone = {scale.name for scale in scales if isinstance(scale, SlotLeaf)}
    positive = {name for name in alone if bound.parameters[name].lower is ZERO}
    with_curves = [term.formula for term in bound.likelihoods if term.series]
    return _mask(bound, positive - _names(*(member.argument("mu") for member in members), *with_curves))


def _scatter_coordinates(bound: BoundModel) -> Bools:
    """Parameters of the likelihoods that do not move their centres."""
    members = [member for term in bound.likelihoods for member in components(untruncated(term.distribution))]
    centres = [constant(m.family.spread(*m.args)[0]) if m.family.spread else m.mean() or ZERO for m in members]
    arguments = [arg for member in members for arg in member.args]
    return _mask(bound, _names(*arguments, *_of_curves(bound)) - _names(*centres))


def _of_curves(bound: BoundModel) -> list[Expr]:
    """The sizes and lengths of the random curves."""
    return [expr for term in bound.likelihoods if term.series for expr in term.series.uncertain_parts]


def _stepwise_coordinates(bound: BoundModel) -> Bools:
    """Parameters that the likelihoods use only in comparisons."""
    formulas = [term.formula for term in bound.likelihoods]
    outside = walk(*formulas, stop=lambda current: current.is_test)
    return _mask(bound, _names(*formulas) - {leaf.name for leaf in outside if isinstance(leaf, SlotLeaf)})


def _heavy_tailed_coordinates(bound: BoundModel) -> Bools:
    """Parameters at the top of the model whose priors fall off as a power."""
    parameters = bound.parameters.values()
    return np.array([p.declared.is_at_top and p.prior.traits.has_power_tail for p in parameters for _ in p.positions])


def _is_regression(bound: BoundModel) -> bool:
    """Heavy tails and mixtures do not count, since they can side with either of two groups of rows."""
    own_priors = (_before_correlation(bound, parameter) for parameter in bound.parameters.values())
    priors = [untruncated(prior) for prior in own_priors if prior.family is not CORRELATION]
    likelihoods = [term.distribution for term in bound.likelihoods]
    if any(each.traits.has_power_tail for each in likelihoods):
        return False
    return all(
        isinstance(each, Member) and all(_is_linked(argument, value) for _, argument, value in each.arguments())
        for each in (*priors, *likelihoods)
    )


def _before_correlation(bound: BoundModel, parameter: BoundParameter) -> Distribution:
    """Its prior as it was written."""
    declared = parameter.declared
    if not declared.marginal:
        return parameter.prior
    return declared.marginal.map(lambda expr: bound.binder.bind_levels([expr], declared.index, declared.span)[0])


def _is_linked(argument: Argument, value: Expr) -> bool:
    """Whether it is a weighted sum of parameters, under a link that lets the density keep falling on both sides.

    An exponential is one for a rate, but not for a centre: there it levels off, and the likelihood with it.
    """
    if argument.domain is PROBABILITY and value.op == "inv_logit":
        return _is_weighted_sum(value.args[0])
    open_nodes = uncertain(value)
    while value.op in ("*", "xtimes") and len(factors := [arg for arg in value.args if arg in open_nodes]) == 1:
        value = factors[0]
    if argument.domain is REAL:
        is_link = value.op == "log"
    else:
        is_link = value.op in ("exp", "sqrt") or (value.op == "/" and value.args[0] not in open_nodes)
    return _is_weighted_sum(value.args[-1] if is_link else value)


def _is_weighted_sum(expr: Expr) -> bool:
    slopes = [derivative(expr, leaf) for leaf in leaves(SlotLeaf, expr)]
    return not _names(*slopes) and all(current.is_smooth for current in uncertain(expr))


def _is_smooth(bound: BoundModel) -> bool:
    formulas = [term.formula for term in (*bound.priors, *bound.likelihoods)]
    return all(current.is_smooth for current in uncertain(*formulas))


def _has_slow_functions(bound: BoundModel) -> bool:
    formulas = [term.formula for term in bound.likelihoods]
    return any(current.op in TAIL_FUNCTIONS for current in per_row(*formulas) & uncertain(*formulas))


def components(distribution: Member | Mixture) -> list[Member]:
    if isinstance(distribution, Member):
        return [distribution]
    return components(distribution.first) + components(distribution.second)


def _normal_members(bound: BoundModel) -> list[Member]:
    """The likelihoods' distributions, or nothing unless all are plain Normals."""
    members = [term.distribution for term in bound.likelihoods if not term.side]
    normal = [member for member in members if isinstance(member, Member) and member.family is NORMAL]
    return normal if len(normal) == len(bound.likelihoods) else []


def _names(*exprs: Expr) -> set[str]:
    return {leaf.name for leaf in leaves(SlotLeaf, *exprs)}


def _mask(bound: BoundModel, names: set[str]) -> Bools:
    """Without parameters whose coordinates are tied to others."""
    tied = {name for p in bound.parameters.values() if p.declared.parents for name in (p.name, *p.declared.parents)}
    tied |= {name for ordering in bound.model.orderings for name in ordering}
    return np.array([p.name in names - tied for p in bound.parameters.values() for _ in p.positions])
