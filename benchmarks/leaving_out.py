"""How accurate and how costly `compare` is when it leaves out whole levels or rows. All data are simulated.

    python benchmarks/leaving_out.py [levels] [rows]

`levels` holds each level's score against brute force: the ratio of the evidences of fits with and without its rows.
`rows` measures the scoring of 2,000 rows with errors in x, without the fit.
"""

import sys
import time
import tracemalloc

import numpy as np

import chalkfit

COUNTS = """
data g, y
m ~ Normal(0, 2)
tau ~ HalfNormal(2)
u[g] ~ Normal(m, tau)
y ~ Poisson(exp(u[g]))
"""
DECAY = """
data g, x, y
A0 ~ LogNormal(1 to 100)
k0 ~ LogNormal(0.1 to 10)
sA ~ HalfNormal(1)
sk ~ HalfNormal(1)
sigma ~ HalfNormal(1)
A[g] ~ LogNormal(log(A0), sA)
k[g] ~ LogNormal(log(k0), sk)
y ~ Normal(A[g] * exp(-k[g] * x), sigma)
"""
ERRORS_IN_X = """
data x, y
a ~ Normal(0, 5)
b ~ Normal(0, 5)
s ~ HalfNormal(5)
true_x[row] ~ Normal(0, s)
x ~ Normal(true_x[row], 0.3)
y ~ Normal(a + b * true_x[row], 0.5)
"""
ROWS = 2000


def counts(rng, levels):
    g = np.repeat(np.arange(levels), 4)
    return {"g": g, "y": rng.poisson(np.exp(rng.normal(0.5, 1.5, levels))[g])}


def decays(rng, levels, noise):
    g, x = np.repeat(np.arange(levels), 8), np.tile(np.linspace(0, 4, 8), levels)
    height, rate = rng.lognormal([[2], [0]], 0.4, (2, levels))
    return {"g": g, "x": x, "y": rng.normal(height[g] * np.exp(-rate[g] * x), noise)}


def scored(fit, **options):
    """The fit's score, and the processor time for it."""
    start = time.process_time()
    comparison = chalkfit.compare({"fit": fit, "same": fit}, **options)
    return comparison.models["fit"], (time.process_time() - start) / 2


def levels():
    rng = np.random.default_rng(1)
    cases = {
        "Poisson, 10 levels": (COUNTS, counts(rng, 10)),
        "Poisson, 3 levels": (COUNTS, counts(rng, 3)),
        "Decay, 8 levels, weak data": (DECAY, decays(rng, 8, 1.5)),
        "Decay, 5 levels, strong data": (DECAY, decays(rng, 5, 0.02)),
    }
    print("| Hierarchy | Score | By brute force | Largest difference in a level | Refits | Unreliable | Seconds |")
    print("|---|---|---|---|---|---|---|")
    for name, (model, data) in cases.items():
        fit = chalkfit.fit(model, data)
        score, seconds = scored(fit, leave_out="g")
        without = [chalkfit.fit(model, data, where=f"g != {level}").log_evidence for level in np.unique(data["g"])]
        exact = fit.log_evidence - np.array(without, float)
        worst = np.abs(score.pointwise["g"] - exact).max()
        print(
            f"| {name} | {score.elpd_loo:.2f} | {exact.sum():.2f} | {worst:.2f} | {len(score.refits)} "
            f"| {len(score.unreliable_levels)} | {seconds:.1f} |"
        )


def rows():
    rng = np.random.default_rng(1)
    true_x = rng.normal(0, 2, ROWS)
    fit = chalkfit.fit(ERRORS_IN_X, {"x": rng.normal(true_x, 0.3), "y": rng.normal(1 + true_x, 0.5)})
    _, seconds = scored(fit)
    tracemalloc.start()
    scored(fit)
    print(f"{ROWS:,} rows: {seconds:.1f} s, and {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB beyond the fit")


if __name__ == "__main__":
    for part in (levels, rows):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
