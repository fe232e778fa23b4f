"""Where each measurement falls among its replicates, as a normal score.

If the model is right, these residuals are independent and standard Normal at a draw from the posterior, whatever
the likelihood. So one set of tests serves every family, and replicates seldom need to be drawn.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding import BoundModel
from chalkfit.binding.leaves import take
from chalkfit.binding.observations import Observations
from chalkfit.distributions.distribution import Distribution, Member, expressions_in, untruncated
from chalkfit.expressions import Expr, Program, leaves, symbol
from chalkfit.inference.record import Inference

MOST_ROWS = 5_000
_MOST_PREDICTORS = 8
_MOST_TRIALS = 20_000
_REPLICATES = 40


@dataclass(frozen=True)
class Residuals:
    seen: Observations
    rows: Ints  # positions in `seen`: all of them, or a sample
    scores: Floats  # draws × rows
    predictors: dict[str, Floats]  # the numeric columns that the distribution uses, where they vary
    centre: Floats | None  # each row's fitted value, where it varies
    chance_of_zero: Floats | None  # draws × rows, for counts

    @property
    def freedom(self) -> float:
        """The rows, less what the fit uses up: a row's residual varies between draws by its leverage."""
        return len(self.rows) - float(np.minimum(self.scores.var(axis=0, ddof=1), 1).sum())


def trusted_draws(inference: Inference, most: int) -> Floats | None:
    """Evenly spaced draws × quantities, or None if there are none that stand for the posterior."""
    computed = inference.computed
    if inference.bound is None or computed is None or computed.failure:
        return None
    if computed.mixing and (computed.mixing.r_hat > 1.05).any():
        return None
    values = computed.values.reshape(-1, computed.values.shape[-1])
    return values[np.linspace(0, len(values) - 1, min(most, len(values))).astype(np.intp)]


def residuals_of(bound: BoundModel, seen: Observations, parameters: Floats, rng: np.random.Generator) -> Residuals:
    rows = np.arange(len(seen)) if len(seen) <= MOST_ROWS else np.sort(rng.choice(len(seen), MOST_ROWS, replace=False))
    exprs = [expr for expr in expressions_in(seen.distribution) if not expr.is_constant]
    value = bound.valuation(parameters, len(rows))
    names = {expr: symbol(f"argument {n}") for n, expr in enumerate(exprs)}
    inputs = {names[expr]: value(part) for expr, part in zip(exprs, take(exprs, rows), strict=True)}
    distribution = seen.distribution.map(lambda expr: names.get(expr, expr))

    def evaluate(expr: Expr, x: Floats | None = None, part: Ints | slice = slice(None)) -> Floats:
        found = Program([expr]).run(lambda leaf: inputs[leaf][:, part] if leaf in inputs else x)[0]
        return np.broadcast_to(found, (len(parameters), len(rows[part])))

    values, sides, x = seen.values[rows], seen.sides[rows], symbol("x")
    scores = np.empty((len(parameters), len(rows)))
    is_plain = np.zeros(len(rows), bool)
    if isinstance(distribution, Member) and distribution.name in ("Normal", "LogNormal"):
        is_plain = sides == 0
        mu, sigma = map(evaluate, distribution.args)
        with np.errstate(all="ignore"):
            scores[:] = ((values if distribution.name == "Normal" else np.log(values)) - mu) / sigma
    trials = [n for family, argument, n in distribution.arguments() if (family, argument.name) == ("BetaBinomial", "n")]
    if sum(evaluate(n)[0].sum() for n in trials) > _MOST_TRIALS:
        # Its tails are sums over every count, so real replicates are cheaper.
        drawn = (distribution.draw(rng, scores.shape, evaluate) for _ in range(_REPLICATES))
        scores = _scores(*_tails_among(drawn, values), sides, rng)
    elif len(rest := np.flatnonzero(~is_plain)):
        below, above = (
            [evaluate(tail, values[rest] - step, rest) for step in ((1, 0) if distribution.is_discrete else (0,))]
            for tail in (distribution.log_cdf(x), distribution.log_sf(x))
        )
        scores[:, rest] = _scores(below, above, sides[rest], rng)

    centre = _centre(distribution)
    fitted = evaluate(centre).mean(axis=0) if centre else None
    return Residuals(
        seen,
        rows,
        np.clip(np.nan_to_num(scores), -1e6, 1e6),
        _predictors(bound, seen, rows),
        fitted if fitted is not None and np.ptp(fitted) > 0 else None,
        np.exp(evaluate(distribution.log_cdf(x), np.zeros(len(rows)))) if distribution.is_discrete else None,
    )


def _tails_among(replicates: Iterable[Floats], values: Floats) -> tuple[list[Floats], list[Floats]]:
    """As `_scores` takes them. With the measurement counted among the replicates, its place is exactly uniform."""
    counts = sum(np.array([drawn < values, drawn <= values], dtype=float) for drawn in replicates)
    shares = (counts + np.array([0, 1])[:, None, None]) / (_REPLICATES + 1)
    with np.errstate(divide="ignore"):
        return list(np.log(shares)), list(np.log1p(-shares))


def _scores(below: list[Floats], above: list[Floats], sides: Ints, rng: np.random.Generator) -> Floats:
    """From the logs of both tails at the ends of what was recorded.

    A count, or a limit, stands for a stretch of probability, within which a place is chosen at random.
    """
    place = rng.uniform(1e-12, 1, len(sides))

    def between(tail: list[Floats], at_bottom: float, at_top: float) -> Floats:
        start = np.where(sides < 0, at_bottom, np.where(sides > 0, tail[-1], tail[0]))
        return np.logaddexp(np.log1p(-place) + start, np.log(place) + np.where(sides > 0, at_top, tail[-1]))

    with np.errstate(all="ignore"):
        low, high = between(below, -np.inf, 0), between(above, 0, -np.inf)
        # A measurement right on a bound, such as a waiting time of 0, has been rounded onto it.
        lesser = np.minimum(low, high)
        lesser = np.where(np.isneginf(lesser), -np.log(2 * len(sides)), lesser)
        return np.where(low < high, -1, 1) * normal_score(lesser)


def normal_score(log_tail: Floats) -> Floats:
    """The z with this much above it, for tails up to a half. Hastings' fit is within 0.0005 and needs no SciPy."""
    t = np.sqrt(-2 * log_tail)
    return t - (2.515517 + t * (0.802853 + t * 0.010328)) / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308)))


def _centre(distribution: Distribution) -> Expr | None:
    base = untruncated(distribution)
    if isinstance(base, Member):
        by_name = {argument.name: value for _, argument, value in base.arguments()}
        return by_name.get("mu") or by_name.get("p") or base.mean()
    return base.mean()


def _predictors(bound: BoundModel, seen: Observations, rows: Ints) -> dict[str, Floats]:
    written = expressions_in(seen.likelihood.distribution)
    on_rows = bound.model.columns_in(*written)
    names = [leaf.value for leaf in leaves("column", *written) if leaf.value in on_rows][:_MOST_PREDICTORS]
    found = {name: bound.layout.columns.numbers(name, seen.rows[rows], limits_allowed=True) for name in names}
    return {name: values for name, values in found.items() if np.ptp(values) > 0}
