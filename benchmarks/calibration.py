"""Simulation-based calibration of chalkfit itself, on one model of each kind, with controls that must fail.

    python benchmarks/calibration.py [--simulations 200] [--seed 1] [NAME ...]

Prints a Markdown table. The exit status is 1 if a model is miscalibrated or a control is not, or if 1% of fits fail.
"""

import argparse
import sys
import time
from dataclasses import dataclass, field

import numpy as np

import chalkfit


@dataclass(frozen=True)
class Case:
    model: str
    design: dict
    options: dict = field(default_factory=dict)
    is_control: bool = False


def visits(count):
    """Intervals of uneven widths. Every fifth row is lost after its first end."""
    first = 1.25 * np.arange(count)
    last = np.where(np.arange(count) % 5 == 2, np.nan, first + 3 + np.arange(count) % 6)
    return {"g": np.tile(["a", "b"], count // 2), "first": first, "last": last}


def groups(count, size):
    return {"g": np.repeat([f"g{n}" for n in range(count)], size)}


CURVE = """
data x, y
Vmax ~ LogNormal(50 to 400)
Km ~ LogNormal(0.02 to 0.5)
sigma ~ LogNormal(3 to 20)
efficiency = Vmax / Km
y ~ Normal(Vmax * x / (Km + x), sigma)
"""
COUNTS = """
data x, y
a ~ Normal(2, 0.7)
b ~ Normal(0, 0.5)
phi ~ LogNormal(1 to 20)
y ~ NegBinomial(exp(a + b * x), phi)
"""
BINOMIAL = """
data n, y
p ~ Beta(2, 5)
odds = p / (1 - p)
y ~ Binomial(n, p)
"""
WAITING = """
data y
shape ~ LogNormal(0.7 to 6)
rate ~ LogNormal(0.1 to 10)
mean = shape / rate
y ~ Gamma(shape, rate)
"""
HILL = """
data x, y
bottom ~ Normal(0, 10)
top ~ Normal(100, 20)
ec50 ~ LogNormal(0.05 to 20)
n ~ LogNormal(0.5 to 3)
sigma ~ LogNormal(2 to 12)
y ~ Normal(bottom + (top - bottom) / (1 + (ec50 / x)^n), sigma)
"""
CENSORED = """
data y
mu ~ Normal(0, 0.7)
sigma ~ LogNormal(0.4 to 1.5)
y ~ LogNormal(mu, sigma) censored left if y <= 0.6 censored right if y >= 4
"""
TRUNCATED = """
data y
mu ~ Normal(1, 1)
sigma ~ LogNormal(0.5 to 2)
y ~ Normal(mu, sigma) where y > 0.5
"""
MIXTURE = """
data y
w ~ Beta(4, 4)
low ~ Normal(-1.5, 1.5)
high ~ Normal(1.5, 1.5)
ordered low < high
sigma ~ LogNormal(0.4 to 1.2)
y ~ Mixture(w, Normal(low, sigma), Normal(high, sigma))
"""
HIERARCHY = """
data g, y
mu ~ Normal(0, 5)
tau ~ HalfNormal(2)
sigma ~ LogNormal(NOISE)
m[g] ~ Normal(mu, tau)
y ~ Normal(m[g], sigma)
"""
LOGISTIC = """
data x, y
a ~ Normal(0, 1)
b ~ Normal(0, 1)
y ~ Bernoulli(inv_logit(a + b * x))
"""
DRIFT = """
data t, y
base ~ Normal(0, 5)
effect ~ Normal(0, 2)
size ~ LogNormal(0.2 to 3)
tau ~ LogNormal(2 to 50)
sigma ~ LogNormal(0.1 to 1)
wander ~ Drift(size, tau) along t
y ~ Normal(base + effect * (t > 30) + wander, sigma)
"""
BASELINE = """
data x, y
height ~ LogNormal(2 to 20)
centre ~ Normal(40 to 60)
size ~ LogNormal(0.5 to 5)
length ~ LogNormal(15 to 100)
sigma ~ LogNormal(0.1 to 0.6)
baseline ~ Smooth(size, length) along x
y ~ Normal(height * exp(-((x - centre) / 3)^2 / 2) + baseline, sigma)
"""
GROWTH = """
data g, x, y
rate ~ Normal(0, 1)
size ~ LogNormal(0.05 to 0.5)
tau ~ LogNormal(0.3 to 5)
sigma ~ LogNormal(0.02 to 0.2)
wander ~ Drift(size, tau) along x within g
y ~ LogNormal(rate * x + wander, sigma)
"""
BETWEEN_VISITS = """
data g, first, last
shape ~ LogNormal(0.7 to 4)
scale[g] ~ LogNormal(8 to 60)
first to last ~ Weibull(shape, scale[g])
"""
THRESHOLD = """
data y
shape ~ LogNormal(0.5 to 4)
scale ~ LogNormal(3 to 30)
threshold ~ Normal(20, 5)
y ~ Weibull(shape, scale, shift=threshold)
"""
VOIGT_PEAK = """
data x, y
base ~ Normal(1, 0.5)
area ~ LogNormal(10 to 40)
centre ~ Normal(0, 1)
gaussian ~ LogNormal(0.4 to 1.5)
lorentzian ~ LogNormal(0.2 to 1.5)
sigma ~ LogNormal(0.05 to 0.3)
y ~ Normal(base + area * voigt(x - centre, gaussian, lorentzian), sigma)
"""
ERRORS_IN_X = """
data x, dx, y, dy
a ~ Normal(0, 3)
slope ~ Normal(1, 1)
m ~ Normal(4, 2)
s ~ LogNormal(1 to 4)
true_x[row] ~ Normal(m, s)
x ~ Normal(true_x[row], dx)
y ~ Normal(a + slope * true_x[row], dy)
"""
DECAY_WITH_ERRORS_IN_X = """
data x, dx, y, dy
A ~ LogNormal(5 to 20)
tau ~ LogNormal(1 to 5)
m ~ Normal(4, 0.5)
s ~ LogNormal(1 to 3)
true_x[row] ~ Normal(m, s)
x ~ Normal(true_x[row], dx)
y ~ Normal(A * exp(-true_x[row] / tau), dy)
"""
BOTH_ERRORS = {"dx": np.repeat([0.3, 0.6], 12), "dy": np.tile(np.repeat([0.1, 0.3], 6), 2)}
CORRELATED = """
data g, x, y
a0 ~ Normal(0, 5)
b0 ~ Normal(0, 2)
a_sd ~ HalfNormal(2)
b_sd ~ HalfNormal(1)
sigma ~ LogNormal(NOISE)
a[g] ~ Normal(a0, a_sd)
b[g] ~ Normal(b0, b_sd)
correlated a, b
y ~ Normal(a[g] + b[g] * x, sigma)
"""
LINES = groups(10, 6) | {"x": np.tile(np.arange(6.0), 10)}
CONCENTRATIONS = {"x": np.repeat([0.02, 0.06, 0.11, 0.22, 0.56, 1.1], 2)}

CASES = {
    "nonlinear curve": Case(CURVE, CONCENTRATIONS),
    "counts": Case(COUNTS, {"x": np.linspace(-1.5, 1.5, 30)}),
    "closed form": Case(BINOMIAL, {"n": np.full(4, 10)}),
    "grid": Case(WAITING, {"y": np.ones(15)}, {"method": "grid"}),
    "Hill with zero doses": Case(HILL, {"x": np.repeat([0, *np.geomspace(0.01, 100, 7)], 3)}),
    "censoring": Case(CENSORED, {"y": np.ones(30)}),
    "truncation": Case(TRUNCATED, {"y": np.ones(30)}),
    "ordered mixture": Case(MIXTURE, {"y": np.ones(60)}),
    "hierarchy, weak data": Case(HIERARCHY.replace("NOISE", "3 to 8"), groups(8, 2)),
    "hierarchy, strong data": Case(HIERARCHY.replace("NOISE", "0.1 to 0.5"), groups(8, 15)),
    "a step on a drift": Case(DRIFT, {"t": np.arange(60.0)}),
    "a peak on a smooth baseline": Case(BASELINE, {"x": np.linspace(0, 100, 60)}),
    "a drift in each level": Case(GROWTH, LINES),
    "correlated, weak data": Case(CORRELATED.replace("NOISE", "3 to 8"), LINES),
    "correlated, strong data": Case(CORRELATED.replace("NOISE", "0.1 to 0.5"), LINES),
    "between visits": Case(BETWEEN_VISITS, visits(40)),
    "shifted to a threshold": Case(THRESHOLD, {"y": np.ones(30)}),
    "Voigt peak": Case(VOIGT_PEAK, {"x": np.linspace(-8, 8, 60)}),
    "a line with errors in x": Case(ERRORS_IN_X, BOTH_ERRORS),
    "a decay with errors in x": Case(DECAY_WITH_ERRORS_IN_X, BOTH_ERRORS),
    "a curve on 120 rows": Case(CURVE, {"x": np.repeat(CONCENTRATIONS["x"], 10)}),
    "counts on 300 rows": Case(COUNTS, {"x": np.linspace(-1.5, 1.5, 300)}),
    "2,500 rows": Case(LOGISTIC, {"x": np.linspace(-2, 2, 2500)}),
    "control: Poisson for overdispersed counts": Case(
        COUNTS.replace("phi ~ LogNormal(1 to 20)", "").replace("NegBinomial", "Poisson").replace(", phi", ""),
        {"x": np.linspace(-1.5, 1.5, 30)},
        {"simulate_from": COUNTS},
        is_control=True,
    ),
    "control: the mode's error bars on 12 rows": Case(CURVE, CONCENTRATIONS, {"method": "map"}, is_control=True),
}


def spread(values):
    low, high = (f"{100 * end(values):.0f}" for end in (min, max))
    return f"{low}%" if low == high else f"{low}–{high}%"


def calibration_table(cases, simulations, seed):
    """Prints it, and returns the number of cases that did not go as they should."""
    print("| Model | Fitted by | Failed | In 50% | In 95% | Least p | Ranks | Seconds |\n" + "|---" * 8 + "|")
    surprises = 0
    for name, case in cases.items():
        began = time.perf_counter()
        found = chalkfit.calibrate(case.model, case.design, simulations=simulations, seed=seed, **case.options)
        scores = [score for score in found.quantities.values() if score.coverage_50 is not None]
        p, is_wrong = min(score.p_value for score in found.quantities.values()), found.checks["ranks"].status == "fail"
        surprises += is_wrong != case.is_control or len(found.failures) >= simulations / 100
        cells = [
            name,
            ", ".join(f"{engine} ({n})" if len(found.engines) > 1 else engine for engine, n in found.engines.items()),
            str(len(found.failures)),
            spread([score.coverage_50 for score in scores]),
            spread([score.coverage_95 for score in scores]),
            "< 0.001" if p < 0.001 else f"{p:.2g}",
            "**not uniform**" if is_wrong else "uniform",
            f"{time.perf_counter() - began:.0f}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
    return surprises


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="part of the name of each case to run")
    parser.add_argument("--simulations", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    cases = {name: case for name, case in CASES.items() if any(part in name for part in options.names or [""])}
    sys.exit(calibration_table(cases, options.simulations, options.seed) > 0)


if __name__ == "__main__":
    main()
