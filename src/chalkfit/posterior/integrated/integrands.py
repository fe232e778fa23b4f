"""What depends on a row's hidden value: its prior, and the likelihoods of that row."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.backends.numpy.slopes import Factor, information_factors
from chalkfit.binding.bound import BoundModel, BoundParameter
from chalkfit.binding.hidden import measurements_of
from chalkfit.binding.leaves import SlotLeaf, data, data_values, slot, take, uncertain
from chalkfit.binding.terms import Term
from chalkfit.distributions import Axis
from chalkfit.distributions.distribution import Distribution, Member, Truncated, untruncated
from chalkfit.expressions import (
    INFINITY,
    MINUS_INFINITY,
    ONE,
    ZERO,
    Expr,
    add_up,
    call,
    constant,
    depending_on,
    derivative,
    ifelse,
    leaves,
    log,
    substitute_all,
)
from chalkfit.transforms.bounds import Bounds

# The variable of integration: the hidden value, or its logarithm or logit. It has no place among the parameters.
PLACE = slot("the hidden value", -1)
# The standard deviation of the logit of a value that is uniform between its bounds.
_SD_OF_A_LOGIT = 1.8
# A count of zero is taken for this, to have a logarithm.
_FOR_NO_COUNT = 0.5


@dataclass(frozen=True)
class HiddenAxis:
    """How a hidden parameter is integrated over."""

    bounds: Bounds  # the map from the place to the value
    ends: tuple[float, float]  # of the places
    # Roughly where the prior lies among the places, and its precision there. An improper prior has none.
    centre: Expr
    precision: Expr


def axis_of(prior: Distribution) -> HiddenAxis | None:
    """None for a prior that gives no hold on where its mass lies."""
    base = untruncated(prior)
    lower, upper = prior.support()
    if not isinstance(base, Member):
        return None
    is_cut = isinstance(prior, Truncated) or base.traits.has_chosen_edges
    if is_cut and not (lower.is_constant and upper.is_constant):
        is_flat = base.traits.flat_on and not isinstance(prior, Truncated)
        whole_line = (-np.inf, np.inf)
        return HiddenAxis(Bounds(lower, upper), whole_line, ZERO, constant(_SD_OF_A_LOGIT**-2)) if is_flat else None

    # A fixed edge is the end of a panel. A logit would turn it into a long tail.
    bounds = Bounds(*base.support())
    if base.traits.has_chosen_edges:
        bounds = Bounds(ZERO if base.traits.flat_on is Axis.LOG else MINUS_INFINITY, INFINITY)
    with np.errstate(all="ignore"):
        low, high = (bounds.unbounded(end).value for end in (lower, upper)) if is_cut else (-np.inf, np.inf)
    if base.family.spread:
        centre, width = map(constant, base.family.spread(*base.args))
        return HiddenAxis(bounds, (low, high), centre, 1 / width**2)
    if np.isfinite([low, high]).all():
        return HiddenAxis(bounds, (low, high), constant((low + high) / 2), constant(12 / (high - low) ** 2))
    return HiddenAxis(bounds, (low, high), constant(np.clip(0, low, high)), ZERO)


@dataclass(frozen=True)
class RowIntegrand:
    """For rows that have the same terms. The expressions have a row for each, and are in `PLACE` and shared slots."""

    levels: Ints  # of the hidden parameter
    ends: tuple[float, float]  # of the places
    value: Expr  # the hidden value
    start: Expr  # a place near the mass
    # For the prior and each likelihood: the log density, and the factors of its information.
    formulas: tuple[Expr, ...]
    factors: tuple[tuple[Factor, ...], ...]
    penalty: Expr  # minus infinity where a likelihood has no meaning
    # Of those, the prior and the measurements of the value itself. They have one peak, which confines the mass.
    anchors: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.levels)

    @property
    def is_measured(self) -> bool:
        return len(self.anchors) > 1

    @cached_property
    def formula(self) -> Expr:
        return add_up(self.formulas)

    @cached_property
    def is_smooth(self) -> bool:
        return all(part.is_smooth for part in _depending_on_place(self.formula))

    def is_quadratic(self, which: Sequence[int]) -> bool:
        """Whether these terms add up to the logarithm of a Gaussian."""
        formula = add_up(self.formulas[n] for n in which)
        is_smooth = all(part.is_smooth and not part.is_test for part in _depending_on_place(formula))
        return is_smooth and not has_place(derivative(derivative(formula, PLACE), PLACE))

    @cached_property
    def is_gaussian(self) -> bool:
        is_unbounded = not np.isfinite(self.ends).any() and not has_place(self.penalty)
        return is_unbounded and self.is_quadratic(range(len(self.formulas)))

    def information(self, which: Sequence[int]) -> Expr:
        """On the place, from these terms."""
        return add_up(
            (1 if a is b else 2) * weight * derivative(a, PLACE) * derivative(b, PLACE)
            for n in which
            for weight, a, b in self.factors[n]
        )

    def on_rows(self, rows: Ints) -> "RowIntegrand":
        return replace(self.rewritten(lambda exprs: take(exprs, rows)), levels=self.levels[rows])

    def rewritten(self, change: Callable[[list[Expr]], list[Expr]]) -> "RowIntegrand":
        in_factors = [expr for own in self.factors for factor in own for expr in factor]
        exprs = [self.value, self.start, self.penalty, *self.formulas, *in_factors]
        new = dict(zip(exprs, change(exprs), strict=True))
        return replace(
            self,
            value=new[self.value],
            start=new[self.start],
            penalty=new[self.penalty],
            formulas=tuple(new[formula] for formula in self.formulas),
            factors=tuple(tuple((new[w], new[a], new[b]) for w, a, b in own) for own in self.factors),
        )


def has_place(expr: Expr) -> bool:
    return PLACE in leaves(SlotLeaf, expr)


def _depending_on_place(root: Expr) -> set[Expr]:
    return depending_on(lambda node: node is PLACE, root) - {PLACE}


def slots_of(term: Term, name: str) -> list[SlotLeaf]:
    return [leaf for leaf in leaves(SlotLeaf, term.log_density) if leaf.name == name]


def integrands_of(bound: BoundModel, parameter: BoundParameter, axis: HiddenAxis) -> Iterator[RowIntegrand]:
    """Rows have different terms where a cell is missing or censored."""
    terms = [term for term in bound.likelihoods if slots_of(term, parameter.name)]
    # For each term and each level, the term's row, or -1.
    rows = np.full((len(terms), len(parameter.positions)), -1)
    for own, term in zip(rows, terms, strict=True):
        own[slots_of(term, parameter.name)[0].positions - parameter.positions[0]] = np.arange(len(term))
    kinds, kind_of_level = np.unique(rows >= 0, axis=1, return_inverse=True)
    for kind, has_term in enumerate(kinds.T):
        levels = np.flatnonzero(kind_of_level.ravel() == kind)
        own_terms = [terms[n].on_rows(rows[n, levels]) for n in np.flatnonzero(has_term)]
        yield _integrand(bound, parameter, axis, levels, own_terms)


def _integrand(
    bound: BoundModel, parameter: BoundParameter, axis: HiddenAxis, levels: Ints, terms: list[Term]
) -> RowIntegrand:
    prior = next(term for term in bound.priors if term.name == parameter.name).on_rows(levels)
    lower, upper, centre, precision = take([axis.bounds.lower, axis.bounds.upper, axis.centre, axis.precision], levels)
    bounds = Bounds(lower, upper)
    value, log_jacobian = bounds.bounded(PLACE)

    measuring = {likelihood.name for likelihood in measurements_of(bound.model, parameter.declared)}
    measurements = [n for n, term in enumerate(terms) if term.name in measuring and not term.side]
    start = _start_near(terms[measurements[0]], bounds, centre) if measurements else centre
    written = RowIntegrand(
        levels=levels,
        ends=axis.ends,
        value=value,
        start=_within(start, axis.ends),
        formulas=(prior.formula + log_jacobian, *(term.formula for term in terms)),
        factors=(_factors_of_prior(centre, precision), *map(_factors_of_likelihood, terms)),
        penalty=add_up(term.penalty for term in (prior, *terms)),
        anchors=(0, *(n + 1 for n in measurements)),
    )

    def in_place(exprs: list[Expr]) -> list[Expr]:
        own = [leaf for leaf in leaves(SlotLeaf, *exprs) if leaf.name == parameter.name]
        return substitute_all(exprs, dict.fromkeys(own, value))

    return written.rewritten(in_place)


def _start_near(measurement: Term, bounds: Bounds, otherwise: Expr) -> Expr:
    """The place of the measured value, if the hidden value can have that."""
    measured: Floats = data_values(measurement.variable)
    if measurement.distribution.is_discrete:
        measured = np.maximum(measured, _FOR_NO_COUNT)
    value = data(measurement.name, measured)
    if not bounds.sides:
        return value
    return ifelse(value > bounds.lower, ifelse(value < bounds.upper, bounds.unbounded(value), otherwise), otherwise)


def _within(place: Expr, ends: tuple[float, float]) -> Expr:
    if np.isfinite(ends[0]):
        place = call("max", place, ends[0])
    return call("min", place, ends[1]) if np.isfinite(ends[1]) else place


def _factors_of_prior(centre: Expr, precision: Expr) -> tuple[Factor, ...]:
    """Those of a Normal on the axis of integration."""
    distance, log_width = PLACE - centre, -log(precision) / 2
    of_width = [(constant(2), log_width, log_width)] if uncertain(precision) else []
    return (precision, distance, distance), *of_width


def _factors_of_likelihood(term: Term) -> tuple[Factor, ...]:
    # A censored row says nothing once it is certain to lie past its limit.
    share = -call("expm1", term.formula) if term.side else ONE
    return tuple(information_factors(untruncated(term.distribution), term.variable, share))
