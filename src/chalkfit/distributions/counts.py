"""Families of whole numbers."""

import math

import numpy as np

from chalkfit.distributions.bounded import BETA_SHAPES, CONCENTRATION, beta_shapes
from chalkfit.distributions.counting import draw_binomial, draw_poisson, quantile_by_search
from chalkfit.distributions.family import (
    COUNT,
    FRACTION,
    NON_NEGATIVE,
    POSITIVE,
    PROBABILITY,
    REAL,
    Alternative,
    Argument,
    Family,
    Story,
)
from chalkfit.distributions.formulas import (
    POSITIVE_MEAN,
    SD,
    lbeta,
    lgamma,
    log1p,
    log_beta_tail,
    renamed,
    variance_of,
    xlogy,
)
from chalkfit.distributions.traits import Conjugacy, Traits
from chalkfit.expressions import Expr, call, ifelse, log

_N = Argument("n", COUNT, "the number of trials")
_P = Argument("p", PROBABILITY, "the probability of a success")
_LOG_ODDS = Argument("log_odds", REAL, "logit(p)")
_RATE = Argument("rate", NON_NEGATIVE, "the expected count")
_MEAN_AND_PHI = (
    Argument("mean", NON_NEGATIVE, "the expected count"),
    Argument("phi", POSITIVE, "the variance is mean + mean²/phi, so a large phi gives a Poisson"),
)


def _log_multisets(kinds: Expr, count: Expr) -> Expr:
    """log C(kinds + count - 1, count). A difference of lgammas would lose its digits for huge `kinds`."""
    return -lbeta(kinds, count + 1) - log(kinds + count)


def _complement(p: Expr) -> Expr:
    """1 - p, without losing the digits of a p near 1 that is given by its log odds."""
    return call("inv_logit", -p.args[0]) if p.op == "inv_logit" else 1 - p


def _binomial_log_cdf(x: Expr, n: Expr, p: Expr) -> Expr:
    return ifelse(x < n, log_beta_tail(call("max", n - x, 1), x + 1, _complement(p), p), 0)


def _binomial_log_sf(x: Expr, n: Expr, p: Expr) -> Expr:
    return ifelse(x < n, log_beta_tail(x + 1, call("max", n - x, 1), p, _complement(p)), -math.inf)


def _beta_binomial_log_cdf(x: Expr, n: Expr, a: Expr, b: Expr) -> Expr:
    return call("log_beta_binomial_p", x, n, a, b)


def _beta_binomial_log_sf(x: Expr, n: Expr, a: Expr, b: Expr) -> Expr:
    return ifelse(x < n, call("log_beta_binomial_p", n - x - 1, n, b, a), -math.inf)


def _poisson_log_cdf(x: Expr, rate: Expr) -> Expr:
    return call("log_gamma_q", x + 1, rate)


def _poisson_log_sf(x: Expr, rate: Expr) -> Expr:
    return call("log_gamma_p", x + 1, rate)


def _neg_binomial_log_cdf(x: Expr, mean: Expr, phi: Expr) -> Expr:
    return log_beta_tail(phi, x + 1, phi / (mean + phi), mean / (mean + phi))


def _neg_binomial_log_sf(x: Expr, mean: Expr, phi: Expr) -> Expr:
    return log_beta_tail(x + 1, phi, mean / (mean + phi), phi / (mean + phi))


BERNOULLI = Family(
    name="Bernoulli",
    kind="counts",
    arguments=(Argument("p", PROBABILITY, "the probability of a 1"),),
    alternatives=(Alternative((_LOG_ODDS,), lambda log_odds: (call("inv_logit", log_odds),)),),
    traits=Traits(conjugacy=Conjugacy("p", "Beta", lambda x: (x, 1 - x))),
    story=Story(
        arises="One trial succeeds (1) or fails (0).",
        suits="A yes or no in each row: alive or dead, bound or free.",
        tails="None: there are only two values.",
    ),
    example=(0.3,),
    support=lambda p: (0, 1),
    log_density=lambda x, p: xlogy(x, p) + xlogy(1 - x, 1 - p),
    log_cdf=lambda x, p: ifelse(x < 1, log(1 - p), 0),
    log_sf=lambda x, p: ifelse(x < 1, log(p), -math.inf),
    mean=lambda p: p,
    information=lambda p: {(0, 0): 1 / (p * _complement(p))},
    stan=lambda *args: ("bernoulli", args),
    quantile=lambda share, p: np.where((share > 1 - p) | ((share == 1) & (p > 0)), 1.0, 0.0),
    draw=lambda rng, size, p: np.where(rng.random(size) < p, 1.0, 0.0),
)

BINOMIAL = Family(
    name="Binomial",
    kind="counts",
    arguments=(_N, _P),
    alternatives=(Alternative((_N, _LOG_ODDS), lambda n, log_odds: (n, call("inv_logit", log_odds))),),
    traits=Traits(has_trials=True, wider=("BetaBinomial",), conjugacy=Conjugacy("p", "Beta", lambda x, n: (x, n - x))),
    story=Story(
        arises="The successes among n independent trials that share one probability.",
        suits="Counts out of a known total, such as the cells that divided among those watched.",
        tails="Light, and the mean fixes the variance. If replicates differ by more, use BetaBinomial.",
    ),
    example=(12.0, 0.3),
    support=lambda n, p: (0, n),
    log_density=lambda x, n, p: xlogy(x, p) + xlogy(n - x, 1 - p) + _log_multisets(n - x + 1, x),
    log_cdf=_binomial_log_cdf,
    log_sf=_binomial_log_sf,
    mean=lambda n, p: n * p,
    information=lambda n, p: {(1, 1): n / (p * _complement(p))},
    stan=lambda *args: ("binomial", args),
    quantile=quantile_by_search(_binomial_log_cdf, _binomial_log_sf, lambda n, p: np.where(p > 0, n, 0)),
    draw=draw_binomial,
)

BETA_BINOMIAL = Family(
    name="BetaBinomial",
    kind="counts",
    arguments=(_N, *BETA_SHAPES),
    alternatives=(
        Alternative(
            (_N, Argument("p", FRACTION, "the mean probability of a success"), CONCENTRATION),
            lambda n, p, concentration: (n, *beta_shapes(p, concentration)),
        ),
        renamed((_N, *BETA_SHAPES), "n", "alpha", "beta"),
    ),
    traits=Traits(has_trials=True),
    story=Story(
        arises="The successes among n trials, when each row draws its own probability from Beta(a, b).",
        suits="Counts out of a known total that differ between dishes, litters or days by more than chance.",
        tails="Wider than a Binomial's, which it approaches as a + b grows.",
    ),
    example=(12.0, 2.0, 4.0),
    support=lambda n, a, b: (0, n),
    log_density=lambda x, n, a, b: _log_multisets(a, x) + _log_multisets(b, n - x) - _log_multisets(a + b, n),
    log_cdf=_beta_binomial_log_cdf,
    log_sf=_beta_binomial_log_sf,
    mean=lambda n, a, b: n * a / (a + b),
    stan=lambda *args: ("beta_binomial", args),
    quantile=quantile_by_search(_beta_binomial_log_cdf, _beta_binomial_log_sf, lambda n, a, b: n),
    draw=lambda rng, size, n, a, b: draw_binomial(rng, size, n, rng.beta(a, b, size)),
)

POISSON = Family(
    name="Poisson",
    kind="counts",
    arguments=(_RATE,),
    alternatives=(renamed((_RATE,), "mean"), renamed((_RATE,), "mu"), renamed((_RATE,), "lambda")),
    traits=Traits(counts_events=True, wider=("NegBinomial",), conjugacy=Conjugacy("rate", "Gamma", lambda x: (x, 1))),
    story=Story(
        arises="Events that happen independently, at a steady rate, are counted in a fixed window.",
        suits="Photons, decays, colonies on a plate and other counts with no ceiling.",
        tails="Light, and the variance equals the mean. If the counts vary more than that, use NegBinomial.",
    ),
    example=(4.0,),
    support=lambda rate: (0, math.inf),
    log_density=lambda x, rate: xlogy(x, rate) - rate - lgamma(x + 1),
    log_cdf=_poisson_log_cdf,
    log_sf=_poisson_log_sf,
    mean=lambda rate: rate,
    information=lambda rate: {(0, 0): 1 / rate},
    stan=lambda *args: ("poisson", args),
    quantile=quantile_by_search(_poisson_log_cdf, _poisson_log_sf, lambda rate: np.where(rate > 0, np.inf, 0)),
    draw=draw_poisson,
)

NEG_BINOMIAL = Family(
    name="NegBinomial",
    kind="counts",
    arguments=_MEAN_AND_PHI,
    alternatives=(
        renamed(_MEAN_AND_PHI, "mu", "phi"),
        Alternative((POSITIVE_MEAN, SD), lambda mean, sd: (mean, mean**2 / (variance_of(sd) - mean))),
    ),
    traits=Traits(counts_events=True),
    story=Story(
        arises="Poisson counts whose rate differs from row to row as a Gamma does, or events that come in bursts.",
        suits="Transcripts per cell, sequencing reads and other counts that vary more than a Poisson allows.",
        tails="Exponential above, so heavier than a Poisson's. A small phi also gives many zeros.",
    ),
    example=(4.0, 2.5),
    support=lambda mean, phi: (0, math.inf),
    log_density=lambda x, mean, phi: (
        xlogy(x, mean) - x * log(mean + phi) - phi * log1p(mean / phi) + _log_multisets(phi, x)
    ),
    log_cdf=_neg_binomial_log_cdf,
    log_sf=_neg_binomial_log_sf,
    mean=lambda mean, phi: mean,
    information=lambda mean, phi: {(0, 0): phi / (mean * (mean + phi)), (0, 1): 0},
    stan=lambda *args: ("neg_binomial_2", args),
    quantile=quantile_by_search(
        _neg_binomial_log_cdf, _neg_binomial_log_sf, lambda mean, phi: np.where(mean > 0, np.inf, 0)
    ),
    draw=lambda rng, size, mean, phi: draw_poisson(rng, size, mean * (rng.standard_gamma(phi, size) / phi)),
)
