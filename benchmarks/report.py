"""The time and size of the tubulin report, and the time of single figures. Run: python benchmarks/report.py

The report is timed as a whole process: imports, the fit, and every file of the folder. A figure is timed from the
call to its SVG, once Matplotlib is loaded.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import chalkfit
from chalkfit import figures

TUBULIN = [Path(__file__).parent.parent / "examples" / "tubulin" / f"tubulin.{kind}" for kind in ("model", "csv")]
LINE = "data x, y\na ~ Normal(0, 5)\nb ~ Normal(0, 5)\nsigma ~ HalfNormal(2)\ny ~ Normal(a + b * x, sigma)"
LINES = "data x, y, g\na[g] ~ Normal(0, 5)\nb ~ Normal(0, 5)\nsigma ~ HalfNormal(2)\ny ~ Normal(a[g] + b * x, sigma)"


def median_seconds(work, repeats):
    work()  # The first run fills caches, such as Matplotlib's list of fonts.
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats

    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "chalkfit", "fit", *TUBULIN, "--out", folder]
        seconds = median_seconds(lambda: subprocess.run(command, check=True, capture_output=True), repeats)
        size = (Path(folder) / "report.html").stat().st_size
    print(f"tubulin, fit --out: {seconds:.2f} s, report.html {size / 1e6:.2f} MB")

    rng = np.random.default_rng(1)
    x, group = rng.uniform(0, 10, 1_000_000), np.arange(198).repeat(6)
    y = x + rng.normal(size=len(x))
    grouped = {"x": x[: len(group)], "y": y[: len(group)] + rng.normal(size=198)[group], "g": group}
    fits = {
        "tubulin": chalkfit.fit(*TUBULIN),
        "a million rows": chalkfit.fit(LINE, {"x": x, "y": y}, method="map"),
        "200 parameters": chalkfit.fit(LINES, grouped),
    }
    for name, result in fits.items():
        for draw in (figures.fit, figures.corner):
            seconds = median_seconds(lambda draw=draw, result=result: figures.render(draw(result)), repeats)
            print(f"{name}, figures.{draw.__name__}: {seconds:.2f} s")


if __name__ == "__main__":
    main()
