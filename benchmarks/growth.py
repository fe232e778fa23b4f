"""How whole commands grow with their size, with all the checks. Needs Linux.

    python benchmarks/growth.py                              every problem, in about two minutes
    python benchmarks/growth.py means report --beside SRC    those, in turn with the chalkfit in another folder `src`

A problem grows no faster than its size if its last column does not rise.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from processes import run
from scaling import HIERARCHY, lines

SOURCE = Path(__file__).resolve().parent.parent / "src"
LEVELS = "data group, y\nmu ~ Normal(0, 5)\ntau ~ HalfNormal(2)\na[group] ~ Normal(mu, tau)\n"
CURVE = "data x, y\ntop ~ LogNormal(2, 1)\nk ~ LogNormal(0, 1)\nsigma ~ HalfNormal(2)\n"
MODELS = {
    "means.model": LEVELS + "sigma ~ HalfNormal(2)\ny ~ Normal(a[group], sigma)",
    "counts.model": LEVELS + "y ~ Poisson(exp(a[group]))",
    "lines.model": HIERARCHY,
    "hyperbola.model": CURVE + "y ~ Normal(top * x / (k + x), sigma)",
    "exponential.model": CURVE + "y ~ Normal(top * (1 - exp(-k * x)), sigma)",
}


def means(levels):
    """Five rows a level."""
    rng, group = np.random.default_rng(0), np.repeat(np.arange(levels), 5)
    return {"group": group, "y": rng.normal(rng.normal(1, 0.7, levels)[group], 1)}


def counts(levels):
    """Five rows a level."""
    rng, group = np.random.default_rng(0), np.repeat(np.arange(levels), 5)
    return {"group": group, "y": rng.poisson(np.exp(rng.normal(1, 0.7, levels)[group]))}


def curve(rows):
    rng = np.random.default_rng(0)
    x = rng.uniform(0.1, 10, rows)
    return {"x": x, "y": rng.normal(8 * x / (2 + x), 0.5)}


# Each has its data, its sizes, their unit, and the command up to the data's file.
PROBLEMS = {
    "means": (means, (500, 1_500, 4_900), "level", "fit means.model"),
    "counts": (counts, (500, 1_500, 4_900), "level", "fit counts.model"),
    "lines": (lines, (500, 1_500, 4_900), "level", "fit lines.model"),
    "compare": (curve, (10_000, 30_000, 100_000), "row", "compare hyperbola.model exponential.model --data"),
    "report": (means, (50, 500, 1_500), "level", "fit --out report means.model"),
}


def measured(words, columns, source, limit):
    """In a folder of its own, so that no run finds what another has written."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in MODELS.items():
            Path(folder, name).write_text(text)
        table = np.column_stack(list(columns.values()))
        np.savetxt(Path(folder, "data.csv"), table, fmt="%.6g", delimiter=",", header=",".join(columns), comments="")
        environment = os.environ | {"PYTHONPATH": str(source)}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
        return run([sys.executable, "-m", "chalkfit", *words, "data.csv"], limit, cwd=folder, env=environment)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("problems", nargs="*", metavar="PROBLEM", help=", ".join(PROBLEMS))
    parser.add_argument("--beside", metavar="SRC", type=Path, action="append", default=[], help="can be repeated")
    parser.add_argument("--limit", type=float, default=120, help="wall seconds after which a run is stopped")
    options = parser.parse_args()
    if unknown := set(options.problems) - set(PROBLEMS):
        parser.error(f"no such problem: {', '.join(unknown)}")
    sources = [*(source.resolve() for source in options.beside), SOURCE]
    for source in sources:
        if not (source / "chalkfit").is_dir():
            parser.error(f"{source} holds no folder chalkfit")
        measured(PROBLEMS["report"][-1].split(), means(5), source, options.limit)  # fills the caches

    print(f"{'':24}{'processor s':>12}{'wall s':>8}{'peak MB':>9}{'processor ms a unit':>21}")
    for name in options.problems or PROBLEMS:
        simulate, sizes, unit, command = PROBLEMS[name]
        for size in sizes:
            for source in sources:
                usage = measured(command.split(), simulate(size), source, options.limit)
                figures = f"{usage.processor:12.1f}{usage.wall:8.1f}{usage.megabytes:9.0f}"
                outcome = "stopped" if usage.status < 0 else f"status {usage.status}" if usage.status else ""
                remarks = f"  {source if options.beside else ''} {outcome}".rstrip()
                print(
                    f"{f'{name}, {size:,} {unit}s':24}{figures}{1e3 * usage.processor / size:21.3f}{remarks}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
