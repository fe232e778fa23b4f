"""Which figures each tab shows, the most telling first. None is drawn until it is asked for."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from chalkfit import figures
from chalkfit.batch.fits import FitsResult
from chalkfit.binding.hidden import main_responses
from chalkfit.binding.quantity import base_name
from chalkfit.display.hidden import shown_names
from chalkfit.exploration.summary import ExplorationResult
from chalkfit.figures.of_fit.arranging import arrange, can_be_arranged
from chalkfit.figures.quantities import is_drawable
from chalkfit.prior_review.result import PriorsResult
from chalkfit.results import Result

_MOST_OF_A_KIND = 3  # The report has more.
_FEWEST_LEVELS_DRAWN = 3  # Two are as easily compared in the table.


class PlannedFigure(NamedTuple):
    name: str  # of its file
    title: str
    draw: Callable[[], Any]


def of_data(found: ExplorationResult, response: str | None = None) -> Iterator[PlannedFigure]:
    """`response` is the header for the vertical axis, where the order of the columns does not tell it."""
    if len(found.measured) > 1:
        y = response if response in found.measured else None
        yield PlannedFigure("scatter", "Scatter plot", partial(figures.scatter, found, y=y))
    if found.measured:
        yield PlannedFigure("ecdf", "Distribution of the values", partial(figures.ecdf, found))


def of_priors(result: PriorsResult) -> Iterator[PlannedFigure]:
    if result.priors:
        yield PlannedFigure("priors", "The priors", partial(figures.priors, result))
    for n, name in enumerate(list(result.predictive)[:_MOST_OF_A_KIND], 1):
        if result.bound and not can_be_arranged(result.bound, name):
            continue
        has_x = result.bound and arrange(result.bound, name).x
        draw = partial(figures.prior_curves if has_x else figures.prior_ecdfs, result, name)
        yield PlannedFigure(f"prior-predictive-{n}", f"What the priors expect of {name}", draw)


def of_fit(result: Result) -> Iterator[PlannedFigure]:
    assert result.bound
    responses = [name for name in main_responses(result.bound.model) if can_be_arranged(result.bound, name)]
    for n, name in enumerate(responses[:_MOST_OF_A_KIND], 1):
        title = f"The fit to {name}" if len(responses) > 1 else "The fit"
        yield PlannedFigure(f"fit-{n}", title, partial(figures.fit, result, name))
        if result.bound.observations[n - 1].series and (result.draws or result.covariance):
            draw = partial(figures.random_curves, result, name)
            yield PlannedFigure(f"random-curves-{n}", f"The random curves in {name}", draw)
    if result.bound.model.states:
        yield PlannedFigure("states", "The states", partial(figures.states, result))
    if not any(is_drawable(result, name) for name, estimate in result.estimates.items() if not estimate.is_derived):
        return
    if result.method == "mcmc" and result.status == "fail":
        yield PlannedFigure("trace", "The sampler's chains", partial(figures.trace, result))
    yield PlannedFigure("corner", "The posterior", partial(figures.corner, result))
    levels = Counter(base_name(name) for name in shown_names(result) if result.estimates[name].lower is not None)
    with_levels = [base for base, count in levels.items() if count >= _FEWEST_LEVELS_DRAWN]
    for n, base in enumerate(with_levels[:_MOST_OF_A_KIND], 1):
        yield PlannedFigure(f"intervals-{n}", f"The levels of {base}", partial(figures.intervals, result, base))
    yield PlannedFigure("prior-posterior", "What the data added", partial(figures.prior_posterior, result))


def of_groups(fits: FitsResult) -> Iterator[PlannedFigure]:
    if any(flag != "no fit" for flag in fits.flags.values()):
        yield PlannedFigure("sheet", "The curves", partial(figures.sheet, fits))
