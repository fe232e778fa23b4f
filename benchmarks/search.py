"""How often the search finds the best fit of generated curves, from wide boxes and without starting values.

The best fit is SciPy's, started at the truth. Run: python benchmarks/search.py
"""

import argparse
import sys
import time
from pathlib import Path

import chalkfit

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from inference.curves import KINDS, Curve, generated

# The scatter at the mode may exceed the least by this share, which is far less than any other fit's does.
TOLERANCE = 1e-4


def outcome(curve: Curve) -> str:
    try:
        fit = chalkfit.fit(curve.model, {"x": curve.x, "y": curve.y}, method="map")
    except chalkfit.FitError:
        return "refused"
    scatter = fit.estimates["s"].map
    if scatter is not None and scatter < (1 + TOLERANCE) * curve.least_scatter():
        return "found"
    return f"missed, with the status {fit.status}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(KINDS), help=f"some of {', '.join(KINDS)}")
    parser.add_argument("--seeds", type=int, default=20, help="curves of each kind")
    options = parser.parse_args()
    for kind in options.kinds:
        began = time.process_time()
        outcomes = [outcome(generated(kind, seed)) for seed in range(options.seeds)]
        seconds = (time.process_time() - began) / options.seeds
        print(f"{kind:22} {outcomes.count('found')} of {options.seeds} found, {seconds:.2f} s each", flush=True)
        for seed, result in enumerate(outcomes):
            if result != "found":
                print(f"    seed {seed}: {result}", flush=True)


if __name__ == "__main__":
    main()
