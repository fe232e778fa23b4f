"""Facts about a bound model that inference can exploit."""

from collections.abc import Sequence

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.binding.bound import BoundModel
from chalkfit.binding.leaves import at_points, per_row, uncertain
from chalkfit.binding.scatter import spread_of
from chalkfit.binding.terms import Term
from chalkfit.distributions.distribution import Member, Mixture, expressions_in, untruncated
from chalkfit.expressions import ZERO, Expr, Program, constant, derivative, leaves, log, walk
from chalkfit.expressions.functions import TESTS


def linear_coordinates(bound: BoundModel) -> Bools:
    """Parameters in which the mean of every likelihood is jointly linear, if all of those are Normal."""
    members = _normal_members(bound)
    chosen: set[str] = set()
    for name in bound.parameters if members else ():
        means, scales = zip(*(member.args for member in members), strict=True)
        slopes = [derivative(mean, leaf) for mean in means for leaf in leaves("slot", mean) if leaf.value.name == name]
        if slopes and name not in _names(*scales) and _names(*slopes).isdisjoint({name, *chosen}) and is_smooth(bound):
            chosen.add(name)
    return _mask(bound, chosen)


def noise_coordinates(bound: BoundModel) -> Bools:
    """Parameters that are just the scale of a Normal likelihood."""
    members = _normal_members(bound)
    scales = {member.args[1].value.name for member in members if member.args[1].op == "slot"}
    positive = {name for name in scales if bound.parameters[name].lower is ZERO}
    return _mask(bound, positive - _names(*(member.args[0] for member in members)))


def scatter_coordinates(bound: BoundModel) -> Bools:
    """Parameters of the likelihoods that do not move their centres."""
    members = [member for term in bound.likelihoods for member in _components(untruncated(term.distribution))]
    centres = [constant(m.family.spread(*m.args)[0]) if m.family.spread else m.mean() or ZERO for m in members]
    return _mask(bound, _names(*(arg for member in members for arg in member.args)) - _names(*centres))


def stepwise_coordinates(bound: BoundModel) -> Bools:
    """Parameters that the likelihoods use only in comparisons."""
    formulas = [term.formula for term in bound.likelihoods]
    outside = walk(*formulas, stop=lambda current: current.op in TESTS)
    return _mask(bound, _names(*formulas) - {leaf.value.name for leaf in outside if leaf.op == "slot"})


def heavy_tailed_coordinates(bound: BoundModel) -> Bools:
    """Parameters at the top of the model whose priors fall off as a power."""
    heavy = {"Cauchy", "HalfCauchy", "StudentT", "HalfStudentT", "InvGamma", "Pareto"}
    return np.array(
        [p.declared.is_at_top and p.prior.name in heavy for p in bound.parameters.values() for _ in p.positions]
    )


def is_smooth(bound: BoundModel) -> bool:
    formulas = [term.formula for term in (*bound.priors, *bound.likelihoods)]
    open_nodes = uncertain(*formulas)
    return not any(current.op in ("abs", "min", "max", *TESTS) and current in open_nodes for current in walk(*formulas))


def switches_between(bound: BoundModel, parameters: Floats) -> bool:
    """Whether a comparison in the model comes out differently at these points, as that of a change point does."""
    written = [expr for term in bound.likelihoods for expr in expressions_in(term.distribution)]
    tests = [current for current in uncertain(*written) if current.op in TESTS]
    return any((outcomes != outcomes[:1]).any() for outcomes in Program(tests).run(at_points(parameters)))


def is_spike(bound: BoundModel, parameters: Floats) -> bool:
    """Whether the scatter has collapsed onto some of the measurements, as a mixture's component can onto ties."""
    for term in bound.likelihoods:
        centre, width = spread_of(term)
        if width in per_row(width) and uncertain(width):
            centres, widths = np.broadcast_arrays(*Program([centre, width]).run(at_points(parameters[None])))
            if (widths < 1e-7 * np.minimum(np.median(widths), np.abs(centres))).any():
                return True
    for seen in bound.observations:
        base = untruncated(seen.distribution)
        if isinstance(base, Mixture) and not base.is_discrete:
            distinct, value = np.unique(seen.values), bound.valuation(parameters[None], len(seen))
            for member in _components(base):
                if member.family.spread and len(distinct) > 1 and uncertain(*member.args):
                    narrow = value(constant(member.family.spread(*member.args)[1]))
                    gaps = np.diff(distinct) / (1 if member.family.kind == "real" else np.abs(distinct[1:]) + 1e-300)
                    if narrow.max() < 0.2 * gaps.min():
                        return True
    return False


def has_patterned_residuals(terms: Sequence[Term], parameters: Floats) -> bool:
    """Whether neighbours along some predictor miss the curve on the same side."""
    for term in terms:
        centre, width = spread_of(term)
        if term.side or len(term) < 12 or not leaves("data", centre):
            continue
        measured = log(term.variable) if untruncated(term.distribution).support()[0] is ZERO else term.variable
        residuals = Program([(measured - centre) / width]).run(at_points(parameters))[0].ravel()
        for leaf in leaves("data", centre)[:4]:
            ordered = residuals[np.argsort(leaf.value.array, kind="stable")]
            if ordered[1:] @ ordered[:-1] > 2.5 / np.sqrt(len(term)) * (ordered @ ordered):
                return True
    return False


def exactly_fitted(terms: Sequence[Term], parameters: Floats) -> Term | None:
    """A likelihood whose scatter has shrunk to the rounding of its values."""
    for term in terms:
        centre, width = spread_of(term)
        if uncertain(width) and not term.side:
            centres, widths = Program([centre, width]).run(at_points(parameters))
            if np.max(widths) <= 2e-15 * np.max(np.abs(centres)) + 1e-150:
                return term
    return None


def differ_only_in_last_digits(term: Term) -> bool:
    """Whether the measurements have so many digits in common that rounding may have taken their scatter."""
    values = term.variable.value.array
    size, extent = np.abs(values).max(), np.ptp(values)
    # Values that are all equal are more likely just that, unless they are so large that whole numbers barely differ.
    return bool(extent < 1e-13 * size and (extent > 0 or size > 1e13))


def _components(distribution: Member | Mixture) -> list[Member]:
    if isinstance(distribution, Member):
        return [distribution]
    return _components(distribution.first) + _components(distribution.second)


def _normal_members(bound: BoundModel) -> list[Member]:
    """The likelihoods' distributions, or nothing unless all are plain Normals."""
    members = [term.distribution for term in bound.likelihoods if not term.side]
    normal = [member for member in members if isinstance(member, Member) and member.name == "Normal"]
    return normal if len(normal) == len(bound.likelihoods) else []


def _names(*exprs: Expr) -> set[str]:
    return {leaf.value.name for leaf in leaves("slot", *exprs)}


def _mask(bound: BoundModel, names: set[str]) -> Bools:
    """Without parameters whose coordinates are tied to others."""
    tied = {name for p in bound.parameters.values() if p.declared.parents for name in (p.name, *p.declared.parents)}
    tied |= {name for ordering in bound.model.orderings for name in ordering}
    return np.array([p.name in names - tied for p in bound.parameters.values() for _ in p.positions])
