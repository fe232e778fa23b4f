"""Which responses are times until something happens, and what a figure of their distribution cannot show."""

from chalkfit.binding.roles import predictors
from chalkfit.distributions.distribution import untruncated
from chalkfit.errors import OptionError
from chalkfit.exploration.headers import Meaning, read_header
from chalkfit.figures.ecdfs import known_ends
from chalkfit.figures.of_fit.arrangement import Arrangement, View


def are_censored_times(plan: Arrangement) -> bool:
    """A reading beyond a detector's range is censored too. So its header, or a column of events, must speak of time."""
    seen = plan.seen
    family = untruncated(seen.distribution).family
    is_lost, is_early = seen.sides > 0, (seen.sides < 0) & ~seen.is_between
    if not (family and family.kind == "positive" and is_lost.any()) or (is_early.any() and not seen.likelihood.ends):
        return False
    has_events = any(rule.side == "right" and rule.threshold is None for rule in seen.likelihood.censoring)
    return has_events or read_header(plan.y_title).meaning is Meaning.TIME


def require_lifetimes(plan: Arrangement, x: str | None) -> None:
    """`x` is what the user has chosen for that axis, other than the response."""
    if x is not None:
        raise OptionError(f"Survival curves run along {plan.y_title}. In place of --x, write --colour {x}.")
    if known_ends(plan.seen).min() < 0:
        raise OptionError(f"{plan.y_title} has negative values, so it is no time to an event. Leave out --survival.")


def require_every_outcome(plan: Arrangement, names: list[str]) -> None:
    """`names` are the columns by which rows are chosen or divided."""
    model, likelihood = plan.bound.model, plan.seen.likelihood
    outcomes = model.columns_in(likelihood.response, *(rule.condition for rule in likelihood.censoring))
    tested = [name for name in names if name in outcomes and name not in predictors(model, likelihood)]
    if tested and plan.view in (View.ECDF, View.SURVIVAL):
        raise OptionError(
            f"Rows that are picked by their own outcome, {plan.title(tested[0])}, would seem to miss the model's "
            "curve, which is for all outcomes. To show a part of the axis, use --x-range."
        )
