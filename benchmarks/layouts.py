"""A plate reader's export is read, stacked and joined to its map, each size in a process of its own. Needs Linux."""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from chalkfit import read_model
from chalkfit.api.data import DataOptions, read_for_fitting
from chalkfit.tables.areas import column_letters

MODEL = """
data t = "Time" in hours, strain
data od = columns("A1" to "{last}") by well
rate[strain] ~ Flat()
od ~ Normal(rate[strain] * t, 1)
"""
# The rows and columns of wells, and the times.
SIZES = [(8, 12, 1000), (16, 24, 1000), (32, 48, 500), (32, 48, 1000)]


def write(folder, rows, columns, times):
    wells = [f"{column_letters(row + 1)}{column + 1}" for row in range(rows) for column in range(columns)]
    readings = np.random.default_rng(1).uniform(0.05, 1.5, (times, len(wells)))
    lines = ["Reader\tsimulated", "", "\t".join(["Time", "Temperature", *wells])]
    for step, values in enumerate(readings):
        lines.append("\t".join([f"{step // 12}:{step % 12 * 5:02}:00", "30.0", *(f"{value:.3f}" for value in values)]))
    (folder / "export.txt").write_text("\n".join(lines))
    (folder / "map.csv").write_text("\n".join(["well,strain", *(f"{well},s{n % 8}" for n, well in enumerate(wells))]))
    (folder / "plate.model").write_text(MODEL.format(last=wells[-1]))


def read(folder):
    model = read_model(folder / "plate.model")
    began = time.process_time()
    table, _ = read_for_fitting(model, folder / "export.txt", DataOptions(join=folder / "map.csv"))
    cells = len(table.column("od").numbers())
    seconds = time.process_time() - began
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{cells:10,} cells {seconds:6.2f} s {1e6 * seconds / cells:5.1f} µs a cell {megabytes:5.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--read", type=Path, metavar="FOLDER", help="read what was written there")
    options = parser.parse_args()
    if options.read:
        read(options.read)
        return
    for rows, columns, times in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder), rows, columns, times)
            print(f"{rows * columns:5,} wells × {times:5,} times", end="", flush=True)
            subprocess.run([sys.executable, __file__, "--read", folder], check=True)


if __name__ == "__main__":
    main()
