"""Where each measurement falls among its replicates, as a normal score.

If the model is right, these residuals are independent and standard Normal at a draw from the posterior, whatever
the likelihood. So one set of tests serves every family, and replicates seldom need to be drawn.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding import BoundModel
from chalkfit.binding.hidden import hidden_parameters, measurements_of
from chalkfit.binding.leaves import SlotLeaf, take
from chalkfit.binding.neighbours import scores_given_earlier
from chalkfit.binding.observations import Observations
from chalkfit.distributions import BETA_BINOMIAL, Axis
from chalkfit.distributions.distribution import Distribution, Member, expressions_in, untruncated
from chalkfit.expressions import Expr, Program, leaves, symbol
from chalkfit.language.leaves import ColumnLeaf
from chalkfit.normal import normal_score

# A sample of so many rows shows any misfit that is large enough to be reported.
MOST_ROWS = 5_000
# Each adds two tests, which share the chance of a false alarm with all the others.
_MOST_PREDICTORS = 8
# A BetaBinomial's tails are sums over every count. With more trials in all, so many real replicates are cheaper.
_MOST_TRIALS, _REPLICATES = 20_000, 40
# So that sums of the scores' squares stay finite.
_LARGEST_SCORE = 1e6
# So that a random place within a stretch of probability has a logarithm.
_LEAST_PLACE = 1e-12

_X = symbol("x")


@dataclass(frozen=True)
class Residuals:
    seen: Observations
    rows: Ints  # positions in `seen`: all of them, or a sample
    scores: Floats  # draws × rows
    predictors: dict[str, Floats]  # the numeric columns that the distribution uses, where they vary
    centre: Floats | None  # each row's fitted value, where it varies
    chance_of_zero: Floats | None  # draws × rows, for counts
    hidden: dict[str, Floats] = field(default_factory=dict)  # draws × rows: the values that each row has to itself

    @property
    def freedom(self) -> float:
        """The rows, less what the fit uses up: a row's residual varies between draws by its leverage."""
        return len(self.rows) - float(np.minimum(self.scores.var(axis=0, ddof=1), 1).sum())


class _Tails(NamedTuple):
    """Logs of the chance below and above a measurement: for a count or an interval, at both ends of its stretch."""

    below: list[Floats]
    above: list[Floats]


class _Fitted:
    """A likelihood's distribution, with its arguments computed once for some draws and rows."""

    def __init__(self, bound: BoundModel, seen: Observations, parameters: Floats, rows: Ints) -> None:
        self.shape = (len(parameters), len(rows))
        exprs = [expr for expr in expressions_in(seen.distribution) if not expr.is_constant]
        value = bound.valuation(parameters, len(rows))
        names = {expr: symbol(f"argument {n}") for n, expr in enumerate(exprs)}
        self._inputs = {names[expr]: value(part) for expr, part in zip(exprs, take(exprs, rows), strict=True)}
        self.distribution = seen.distribution.map(lambda expr: names.get(expr, expr))

    def evaluate(self, expr: Expr, x: Floats | None = None, part: Ints | slice = slice(None)) -> Floats:
        """Draws × rows, or × a `part` of them, for an expression in the arguments and `_X`."""
        found = Program([expr]).run(lambda leaf: self._inputs[leaf][:, part] if leaf in self._inputs else x)[0]
        draws, rows = self.shape
        return np.broadcast_to(found, (draws, np.arange(rows)[part].size))


def residuals_of(bound: BoundModel, seen: Observations, parameters: Floats, rng: np.random.Generator) -> Residuals:
    rows = np.arange(len(seen)) if len(seen) <= MOST_ROWS else np.sort(rng.choice(len(seen), MOST_ROWS, replace=False))
    fitted = _Fitted(bound, seen, parameters, rows)
    scores = scores_in_series(bound, seen, parameters)[:, rows] if seen.series else _scores(fitted, seen, rows, rng)
    chance_of_zero = None
    if fitted.distribution.is_discrete:
        chance_of_zero = np.exp(fitted.evaluate(fitted.distribution.log_cdf(_X), np.zeros(len(rows))))
    return Residuals(
        seen,
        rows,
        np.clip(np.nan_to_num(scores), -_LARGEST_SCORE, _LARGEST_SCORE),
        _predictors(seen, rows),
        _varying_centre(fitted),
        chance_of_zero,
        _hidden_values(bound, seen, parameters, rows),
    )


def _hidden_values(bound: BoundModel, seen: Observations, parameters: Floats, rows: Ints) -> dict[str, Floats]:
    """Those that the response follows by a curve. One that it only measures has no curve to miss."""
    hidden = hidden_parameters(bound.model)
    names = {own.name for own in hidden if seen.likelihood not in measurements_of(bound.model, own)}
    slots = [leaf for leaf in leaves(SlotLeaf, *expressions_in(seen.distribution)) if leaf.name in names]
    return {leaf.name: parameters[:, leaf.positions[rows]] for leaf in slots if leaf.has_rows}


def scores_in_series(bound: BoundModel, seen: Observations, parameters: Floats) -> Floats:
    """Each row is judged given those before it along its random curve, which makes the scores independent."""
    term = bound.series_term(seen)
    scores = np.empty((len(parameters), len(seen)))
    scores[:, term.rows] = scores_given_earlier(term, parameters)
    return scores


def _scores(fitted: _Fitted, seen: Observations, rows: Ints, rng: np.random.Generator) -> Floats:
    distribution = fitted.distribution
    values, is_between = seen.values[rows], seen.is_between[rows]
    # An interval holds a stretch of probability from its floor to its value, as a count does from the count before.
    starts = np.where(is_between, seen.floors[rows], values - distribution.is_discrete)
    sides = np.where(is_between, 0, seen.sides[rows])
    if _count_of_trials(fitted) > _MOST_TRIALS:
        replicates = (distribution.draw(rng, fitted.shape, fitted.evaluate) for _ in range(_REPLICATES))
        return _scores_from(_tails_among(replicates, starts, values), sides, rng)

    scores = np.empty(fitted.shape)
    needs_tails = np.arange(len(values))
    if isinstance(distribution, Member) and distribution.traits.normal_on:
        # Here the score of an uncensored row is plain, and needs no SciPy.
        mu, sigma = map(fitted.evaluate, distribution.args)
        with np.errstate(all="ignore"):
            on_axis = values if distribution.traits.normal_on is Axis.LINEAR else np.log(values)
            scores[:] = (on_axis - mu) / sigma
        needs_tails = np.flatnonzero(seen.sides[rows])
    if len(needs_tails):
        tails = _exact_tails(fitted, starts, values, needs_tails)
        scores[:, needs_tails] = _scores_from(tails, sides[needs_tails], rng)
    return scores


def _count_of_trials(fitted: _Fitted) -> float:
    """Of the BetaBinomials in the distribution, over all rows."""
    return sum(
        fitted.evaluate(value)[0].sum()
        for family, argument, value in fitted.distribution.arguments()
        if family == BETA_BINOMIAL.name and argument.name == "n"
    )


def _exact_tails(fitted: _Fitted, starts: Floats, values: Floats, part: Ints) -> _Tails:
    distribution = fitted.distribution
    ends = [starts[part], values[part]] if (starts < values).any() else [values[part]]
    log_cdf, log_sf = distribution.log_cdf(_X), distribution.log_sf(_X)
    return _Tails(
        below=[fitted.evaluate(log_cdf, end, part) for end in ends],
        above=[fitted.evaluate(log_sf, end, part) for end in ends],
    )


@np.errstate(divide="ignore")
def _tails_among(replicates: Iterable[Floats], starts: Floats, values: Floats) -> _Tails:
    """With the measurement counted among the replicates, its place is exactly uniform."""
    counts = sum(np.array([drawn <= starts, drawn <= values], dtype=float) for drawn in replicates)
    itself = np.array([0, 1])[:, None, None]
    shares = (counts + itself) / (_REPLICATES + 1)
    return _Tails(list(np.log(shares)), list(np.log1p(-shares)))


@np.errstate(all="ignore")
def _scores_from(tails: _Tails, sides: Ints, rng: np.random.Generator) -> Floats:
    """A count, a limit or an interval stands for a stretch of probability, in which a place is chosen at random."""
    place = rng.uniform(_LEAST_PLACE, 1, len(sides))

    def at_place(tail: list[Floats], at_bottom: float, at_top: float) -> Floats:
        """The last two are the log of this tail at the ends of the support, where a limit's stretch reaches."""
        start = np.select([sides < 0, sides > 0], [at_bottom, tail[-1]], tail[0])
        end = np.where(sides > 0, at_top, tail[-1])
        return np.logaddexp(np.log1p(-place) + start, np.log(place) + end)

    below = at_place(tails.below, -np.inf, 0)
    above = at_place(tails.above, 0, -np.inf)
    lesser = np.minimum(below, above)
    # A measurement right on a bound, such as a waiting time of 0, has been rounded onto it.
    lesser = np.where(np.isneginf(lesser), -np.log(2 * len(sides)), lesser)
    return np.where(below < above, -1, 1) * normal_score(lesser)


def _varying_centre(fitted: _Fitted) -> Floats | None:
    if not (centre := _centre(fitted.distribution)):
        return None
    values = fitted.evaluate(centre).mean(axis=0)
    return values if np.ptp(values) > 0 else None


def _centre(distribution: Distribution) -> Expr | None:
    base = untruncated(distribution)
    if isinstance(base, Member) and not base.family.unshifted:
        by_name = {argument.name: value for _, argument, value in base.arguments()}
        return by_name.get("mu") or by_name.get("p") or base.mean()
    return base.mean()


def _predictors(seen: Observations, rows: Ints) -> dict[str, Floats]:
    written = expressions_in(seen.likelihood.distribution)
    on_rows = seen.columns.model.columns_in(*written)
    names = [leaf.name for leaf in leaves(ColumnLeaf, *written) if leaf.name in on_rows][:_MOST_PREDICTORS]
    found = {name: seen.columns.numbers(name, seen.rows[rows], limits_allowed=True) for name in names}
    return {name: values for name, values in found.items() if np.ptp(values) > 0}
