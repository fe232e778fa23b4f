"""Warnings about the priors themselves. Those that compare them with the measurements are in predictive.py."""

from collections.abc import Iterator

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.leaves import take
from chalkfit.distributions import FLAT, JEFFREYS, LOG_NORMAL, Argument
from chalkfit.errors import listing
from chalkfit.expressions import Expr
from chalkfit.language import Likelihood, Model, Parameter, parameters_in
from chalkfit.prior_review.drawing import PriorDraws, needs_data
from chalkfit.prior_review.result import PriorFinding, PriorSummary
from chalkfit.prior_review.wording import expression_text, share_text

# The share of a prior's mass on impossible values from which it is worth a warning.
_NOTICEABLE = 0.01
# A share of that size is then 20 draws. Each is tried on at most this many rows, evenly spaced.
_DRAWS_FOR_ARGUMENTS = 2_000
_ROWS_FOR_ARGUMENTS = 1_000

# A LogNormal's mu was probably meant as the median itself if it gives one above 1e30, or one above 3 million
# together with a sigma that spreads the 95% range over about seven factors of ten.
_ABSURD_MU = 70
_LARGE_MU = 15
_LARGE_SIGMA = 4


def improper_priors(model: Model) -> Iterator[PriorFinding]:
    for family, verdict in ((FLAT, "is improper"), (JEFFREYS, "is often improper")):
        names = [
            name for name, item in model.parameters.items() if item.prior.family is family and not item.prior.is_proper
        ]
        if names:
            yield PriorFinding(
                "improper",
                names[0],
                f"{family.name}(), the prior of {listing(names)}, {verdict}: the data alone must confine "
                f"{'them' if len(names) > 1 else 'it'}, nothing can be drawn from it, and a fit gives no log evidence. "
                "To turn a plausible range into a prior, use chalkfit suggest.",
            )


def mistaken_logarithms(priors: dict[str, PriorSummary]) -> Iterator[PriorFinding]:
    """LogNormals whose arguments look like values of the parameter, and not of its logarithm."""
    for name, prior in priors.items():
        is_from_range = "to" in prior.written.split()
        if prior.family != LOG_NORMAL.name or is_from_range:
            continue
        mu, sigma = prior.arguments["mu"], prior.arguments["sigma"]
        if not (isinstance(mu, float) and isinstance(sigma, float)):
            continue
        if mu > _ABSURD_MU or (mu > _LARGE_MU and sigma > _LARGE_SIGMA):
            yield PriorFinding(
                "vague",
                name,
                f"The arguments of {prior.written} are those of the logarithm of {name}, so its median is "
                f"e^{mu:g}. For a typical value of {mu:g}, write LogNormal(median={mu:g}, sigma=0.5), or a range.",
            )


def implied_truncations(model: Model, priors: dict[str, PriorSummary]) -> Iterator[PriorFinding]:
    """Priors that the model cuts noticeably. What a `where` clause cuts off is meant, and passes."""
    stated = {statement.name for statement in model.statements if statement.clause("where")}
    for name, prior in priors.items():
        if prior.parameter in stated or prior.truncation is None or prior.mass_cut is None:
            continue
        if prior.mass_cut > _NOTICEABLE:
            lower, upper = prior.truncation
            where = f"below {lower:g}" if upper == np.inf else f"outside {lower:g} to {upper:g}"
            families = "a HalfNormal, a LogNormal" if upper == np.inf else "a Beta"
            yield PriorFinding(
                "impossible",
                name,
                f"{share_text(prior.mass_cut)} of {prior.written} lies {where}, where {name} cannot be. That part is "
                f"cut off, and the range shown is of the rest. To say so yourself, use {families} or a 'where' clause.",
            )


def invalid_arguments(model: Model, bound: BoundModel | None, drawn: PriorDraws) -> Iterator[PriorFinding]:
    """Arguments of distributions that the priors often take outside their domains."""
    drawable = drawn.bound.model.parameters
    owners: list[Parameter | Likelihood] = [*drawable.values(), *model.likelihoods]
    for owner in owners:
        distribution = owner.prior if isinstance(owner, Parameter) else owner.distribution
        for family, argument, expr in distribution.arguments():
            used = parameters_in(expr)
            if not used or not set(used) <= set(drawable) or (bound is None and needs_data(expr)):
                continue
            share = _share_invalid(argument, _values_of(expr, owner, bound, drawn))
            if share > _NOTICEABLE:
                yield PriorFinding(
                    "impossible",
                    owner.name,
                    f"In {share_text(share)} of the draws from the priors, the {argument.name} of {owner.name}'s "
                    f"{family}, {expression_text(model, expr)}, is not {argument.domain.description}. A fit rules "
                    f"those values out. To say so yourself, narrow the prior of {listing(used, last='or')}.",
                )


def _values_of(expr: Expr, owner: Parameter | Likelihood, bound: BoundModel | None, drawn: PriorDraws) -> Floats:
    """Draws × some of the levels of a parameter, or some of the rows of a likelihood."""
    part = drawn.bound
    if isinstance(owner, Parameter):
        size = len(part.layout.levels[owner.index])
        on_rows = part.binder.bind_levels([expr], owner.index, owner.span)
    else:
        observations = bound.observations if bound else ()
        rows = next((seen.rows for seen in observations if seen.name == owner.name), np.zeros(1, np.intp))
        size = len(rows)
        on_rows = part.binder.bind([expr], rows)
    sample = np.unique(np.linspace(0, size - 1, _ROWS_FOR_ARGUMENTS).astype(np.intp))
    value = part.valuation(drawn.parameters[:_DRAWS_FOR_ARGUMENTS], len(sample))
    return value(take(on_rows, sample)[0])


def _share_invalid(argument: Argument, values: Floats) -> float:
    """The share of the draws in which any row is invalid."""
    # A value on an end of the domain passes: overflow and rounding put it there, not the prior.
    is_invalid = np.isnan(values) | (values < argument.domain.lower) | (values > argument.domain.upper)
    return float(is_invalid.any(axis=1).mean())


def undefined_quantities(draws: dict[str, Floats]) -> Iterator[PriorFinding]:
    """Derived quantities that are NaN in many of their draws."""
    shares = {name: float(np.isnan(values).mean()) for name, values in draws.items()}
    if names := [name for name, share in shares.items() if share > _NOTICEABLE]:
        amount = share_text(max(shares.values()))
        if len(names) > 1:
            amount = f"up to {amount}"
        yield PriorFinding(
            "impossible",
            names[0],
            f"{listing(names, most=4)} cannot be computed in {amount} of the draws from the priors. "
            "The range shown is of the rest. Narrow the priors to where the formula is defined.",
        )
