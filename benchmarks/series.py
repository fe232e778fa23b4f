"""Long series with random curves, as whole processes, beside the tubulin fit. Needs Linux.

python benchmarks/series.py [--rows 10000] [--rounds 3]
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
from processes import measure
from tubulin_study import DATA, MODEL

import chalkfit

TEXT = """
data t, well, y
a ~ Normal(0, 20)
b ~ Normal(0, 1)
size ~ LogNormal(0.1 to 10)
length ~ LogNormal(0.1 to 100)
sigma ~ HalfNormal(1)
curve ~ {kind}(size, length) along t within well
y ~ Normal(a + b * t + curve, sigma)
"""
# The kind of curve, its true length in a series that is 100 long, and the number of series.
CASES = {
    "Drift": ("Drift", 1, 1),
    "Drift that lasts a third of the series": ("Drift", 30, 1),
    "Drift in each of 100 wells": ("Drift", 3, 100),
    "Smooth": ("Smooth", 5, 1),
    "Smooth that bends three times": ("Smooth", 30, 1),
}


def write_case(folder, number, rows, kind, length, wells):
    """Simulated, at uneven times."""
    model, data = Path(folder, f"{number}.model"), Path(folder, f"{number}.csv")
    model.write_text(TEXT.format(kind=kind))
    design = {"t": np.random.default_rng(0).uniform(0, 100, rows), "well": np.arange(rows) % wells}
    chalkfit.simulate(model, design, set={"a": 5, "b": 0.05, "size": 1, "length": length, "sigma": 0.3}, out=data)
    return model, data


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    fit = [Path(sys.executable).with_name("chalkfit"), "fit"]
    print("| Random curve | Seconds | Times the tubulin fit | Peak MB |\n" + "|---" * 4 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for number, (name, case) in enumerate(CASES.items()):
            files = write_case(folder, number, options.rows, *case)
            runs = [(*measure([*fit, *files]), measure([*fit, MODEL, DATA])[0]) for _ in range(options.rounds)]
            seconds, megabytes, tubulin = map(statistics.median, zip(*runs, strict=True))
            print(f"| {name} | {seconds:.1f} | {seconds / tubulin:.0f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
