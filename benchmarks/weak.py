"""Posteriors that the data barely constrain: whether they are right, and how long they take.

    python benchmarks/weak.py calibrate [--simulations 200] [NAME ...]
    python benchmarks/weak.py time [--repeats 3] [--cases FILE.json] [NAME ...]

`calibrate` fits data that are simulated from each model's own priors, and prints a Markdown table. Its exit status is 1
if any ranks are not uniform, or if 1% of a model's fits fail.

`time` fits two simulated tables of each kind as whole processes, in random order with the tubulin example, and gives
each median as a multiple of that one's. With --cases it runs a list of {"name", "args"} in that file's folder instead.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from calibration import Case, calibration_table

import chalkfit

BEYOND_THE_DOSES = """
data x, y
top ~ Normal(100, 15)
bottom ~ Normal(10, 30)
IC50 ~ LogNormal(1 to 10000)
n ~ LogNormal(0.5 to 3)
sigma ~ LogNormal(3 to 15)
y ~ Normal(bottom + (top - bottom) / (1 + (x / IC50)^n), sigma)
"""
CLOSE_DECAYS = """
data x, y
a ~ LogNormal(1 to 30)
b ~ LogNormal(1 to 30)
fast ~ LogNormal(0.3 to 10)
slow ~ LogNormal(0.3 to 10)
ordered fast < slow
sigma ~ LogNormal(0.3 to 2)
y ~ Normal(a * exp(-x / fast) + b * exp(-x / slow), sigma)
"""
FAINT_LINE = """
data x, y
background ~ LogNormal(3 to 20)
height ~ LogNormal(1 to 30)
centre ~ Uniform(0, 50)
width ~ LogNormal(0.7 to 5)
y ~ Poisson(background + height / (1 + ((x - centre) / width)^2))
"""
RHYTHM = """
data x, y
A ~ LogNormal(0.5 to 5)
phase ~ Uniform(0, 2 * pi)
period ~ LogUniform(3, 50)
mean ~ Normal(0, 2)
y ~ Normal(mean + A * cos(2 * pi * x / period + phase), 1)
"""
ORAL_DOSE = """
data x, y
ka ~ LogNormal(0.1 to 5)
ke ~ LogNormal(0.05 to 1)
V ~ LogNormal(2 to 100)
sigma ~ LogNormal(0.08 to 0.4)
y ~ LogNormal(log(100 / V * ka / (ka - ke) * (exp(-ke * x) - exp(-ka * x))), sigma)
"""
CHANGE_POINT = """
data x, y
before ~ Normal(0, 1)
after ~ Normal(0, 1)
change ~ Uniform(0, 30)
sigma ~ LogNormal(0.5 to 2)
y ~ Normal(ifelse(x < change, before, after), sigma)
"""
LAG_PHASE = """
data x, y
start ~ Normal(0, 1)
rate ~ LogNormal(0.05 to 1)
lag ~ Uniform(0, 12)
ceiling ~ LogNormal(1 to 20)
sigma ~ LogNormal(0.1 to 0.6)
y ~ Normal(start + min(rate * max(x - lag, 0), ceiling), sigma)
"""
UNLABELLED_MIXTURE = """
data y
w ~ Beta(2, 2)
one ~ Normal(0, 2)
other ~ Normal(0, 2)
sigma ~ LogNormal(0.4 to 1.5)
y ~ Mixture(w, Normal(one, sigma), Normal(other, sigma))
"""
RARE_RESPONSES = """
data x, y
natural ~ Beta(1, 9)
LD50 ~ LogNormal(0.1 to 3000)
slope ~ LogNormal(0.4 to 4)
y ~ Binomial(6, natural + (1 - natural) * inv_logit(slope * log(x / LD50)))
"""
THREE_BATCHES = """
data g, x, y
typical ~ LogNormal(0.05 to 5)
spread ~ HalfNormal(0.5)
k[g] ~ LogNormal(log(typical), spread)
plateau ~ LogNormal(3 to 100)
sigma ~ LogNormal(0.5 to 3)
y ~ Normal(plateau * (1 - exp(-k[g] * x)), sigma)
"""

KINDS = {
    "IC50 beyond the doses": Case(BEYOND_THE_DOSES, {"x": np.repeat(np.geomspace(0.1, 100, 6), 2)}),
    "two close decays": Case(CLOSE_DECAYS, {"x": np.linspace(0, 10, 25)}),
    "a faint line in counts": Case(FAINT_LINE, {"x": np.linspace(0, 50, 40)}),
    "an unknown period and phase": Case(RHYTHM, {"x": np.sort(np.random.default_rng(0).uniform(0, 100, 18)).round(1)}),
    "an oral dose": Case(ORAL_DOSE, {"x": [0.25, 0.5, 1, 2, 4, 6, 9, 12]}),
    "a change point": Case(CHANGE_POINT, {"x": np.arange(30) + 0.5}),
    "a lag and a ceiling": Case(LAG_PHASE, {"x": np.arange(16.0)}),
    "an unlabelled mixture": Case(UNLABELLED_MIXTURE, {"y": np.ones(30)}),
    "rare responses": Case(RARE_RESPONSES, {"x": np.geomspace(1, 100, 6)}),
    "three batches": Case(THREE_BATCHES, {"g": np.repeat(["a", "b", "c"], 4), "x": np.tile([0.5, 1, 2, 4], 3)}),
}
COMMAND = [sys.executable, "-m", "chalkfit"]


def simulated_cases(kinds, folder):
    """Each name, with the arguments that fit it."""
    cases = {}
    for number, (name, case) in enumerate(kinds.items()):
        model = folder / f"{number}.model"
        model.write_text(case.model, encoding="utf-8")
        for seed in (1, 2):
            table = folder / f"{number}_{seed}.csv"
            chalkfit.simulate(case.model, case.design, seed=seed, out=table)
            cases[f"{name} {seed}"] = ["fit", str(model), str(table)]
    return cases


def time_cases(cases, folder, scratch, repeats):
    subprocess.run([*COMMAND, "example", "tubulin"], cwd=scratch, check=True, capture_output=True)
    tubulin = ["fit", *(str(next(scratch.rglob(name))) for name in ("tubulin.model", "tubulin.csv"))]
    # The yardstick runs more often, since every ratio rests on it.
    runs = [*cases.items(), *[("tubulin", tubulin)] * 4] * repeats
    random.Random(0).shuffle(runs)
    seconds = {name: [] for name in ("tubulin", *cases)}
    for name, args in runs:
        began = time.perf_counter()
        subprocess.run([*COMMAND, *args, "--json"], cwd=folder, capture_output=True, check=False)
        seconds[name].append(time.perf_counter() - began)

    yardstick = statistics.median(seconds.pop("tubulin"))
    ratios = {name: statistics.median(times) / yardstick for name, times in seconds.items()}
    for name, ratio in ratios.items():
        print(f"{ratio * yardstick:5.2f} s {ratio:4.1f} x  {name}")
    median, slowest = statistics.median(ratios.values()), max(ratios.values())
    print(f"Tubulin takes {yardstick:.2f} s. The median is {median:.1f} times that, and the slowest {slowest:.1f}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=["calibrate", "time"])
    parser.add_argument("names", nargs="*", metavar="NAME", help="part of the name of each kind to run")
    parser.add_argument("--simulations", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cases", type=Path)
    options = parser.parse_intermixed_args()
    kinds = {name: case for name, case in KINDS.items() if any(part in name for part in options.names or [""])}
    if options.task == "calibrate":
        sys.exit(calibration_table(kinds, options.simulations, options.seed) > 0)
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        if options.cases:
            listed = {case["name"]: case["args"] for case in json.loads(options.cases.read_text(encoding="utf-8"))}
            time_cases(listed, options.cases.parent, scratch, options.repeats)
        else:
            time_cases(simulated_cases(kinds, scratch), scratch, scratch, options.repeats)


if __name__ == "__main__":
    main()
