"""Time and peak memory of whole fits with a hidden value for each row, on simulated data. Needs Linux.

    python benchmarks/hidden_values.py [--rows 2000] [--out] [NAME ...]

With --out each fit also writes its folder: the report, the figures and the saved fit.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from processes import run

import chalkfit

MEASURED = "data x, dx, y, dy\nx ~ Normal(true_x[row], dx)\n"
ERRORS = {"dx": [0.3, 0.6], "dy": [0.1, 0.3]}
# Each model with its true values, and the columns that are given. Each design has four rows.
CASES = {
    "line": (
        MEASURED + "a ~ Normal(0, 10)\nslope ~ Normal(0, 5)\nm ~ Normal(0, 10)\ns ~ HalfNormal(5)\n"
        "true_x[row] ~ Normal(m, s)\ny ~ Normal(a + slope * true_x[row], dy)",
        {"a": 1, "slope": 1.5, "m": 5, "s": 2},
        ERRORS,
    ),
    "decay": (
        MEASURED + "A ~ LogNormal(1 to 100)\ntau ~ LogNormal(0.1 to 100)\nc ~ Normal(0, 10)\n"
        "true_x[row] ~ Uniform(0, 10)\ny ~ Normal(c + A * exp(-true_x[row] / tau), dy)",
        {"A": 10, "tau": 2.5, "c": 1},
        ERRORS,
    ),
    "peak": (
        MEASURED + "A ~ LogNormal(1 to 100)\ncentre ~ Normal(5, 3)\nwidth ~ LogNormal(0.1 to 10)\n"
        "true_x[row] ~ Uniform(0, 10)\ny ~ Normal(A * exp(-((true_x[row] - centre) / width)^2 / 2), dy)",
        {"A": 10, "centre": 5, "width": 0.8},
        ERRORS,
    ),
    "counts": (
        "data x, count\na ~ Normal(0, 3)\nb ~ Normal(0, 3)\ns ~ HalfNormal(1)\n"
        "rate[row] ~ LogNormal(a + b * x, s)\ncount ~ Poisson(rate[row])",
        {"a": 0.5, "b": 0.8, "s": 0.6},
        {"x": [0, 0.5, 1, 2]},
    ),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(CASES)}")
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--out", action="store_true")
    options = parser.parse_args()

    print("| Model | Seconds | Processor seconds | Peak MB | Status | Worst miss in sd |\n|---|---|---|---|---|---|")
    for name in options.names or CASES:
        text, truth, design = CASES[name]
        with tempfile.TemporaryDirectory() as folder:
            model, data, printed = (Path(folder, file) for file in ("fit.model", "data.csv", "fit.json"))
            model.write_text(text)
            chalkfit.simulate(model, set=truth, at=design, replicates=options.rows // 4, out=data)
            command = [sys.executable, "-m", "chalkfit", "fit", model, data, "--json"]
            command += ["--out", Path(folder, "out")] * options.out
            with printed.open("w") as output:
                _, seconds, processor, megabytes = run(command, stdout=output)
            found = json.loads(printed.read_text())
        estimates = found["estimates"]
        miss = max(abs(estimates[key]["mean"] - value) / estimates[key]["sd"] for key, value in truth.items())
        cells = [name, f"{seconds:.1f}", f"{processor:.1f}", f"{megabytes:.0f}", found["status"], f"{miss:.1f}"]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
