"""Writes the simulated data of the example lifespans. Run: python scripts/lifespans_example.py"""

from pathlib import Path

import numpy as np

FILE = Path(__file__).parent.parent / "examples" / "lifespans" / "lifespans.csv"
SHAPE = 4
SCALES = {"wild type": 18, "mutant": 27}
WORMS = 60
# A worm crawls off its plate after this many days, on average. So about a sixth are lost.
MEAN_DAYS_TO_LOSS = 110
LAST_DAY = 30


def main():
    rng = np.random.default_rng(1)
    scales = ", ".join(f"scale[{strain}] = {scale}" for strain, scale in SCALES.items())
    lines = ["# Simulated, not measured.", f"# True values: shape = {SHAPE}, {scales}", "strain,Time (days),died"]
    for strain, scale in SCALES.items():
        deaths = scale * rng.weibull(SHAPE, WORMS)
        last_seen = np.minimum(rng.exponential(MEAN_DAYS_TO_LOSS, WORMS), LAST_DAY)
        for death, end in zip(deaths, last_seen, strict=True):
            lines.append(f"{strain},{min(death, end):.3g},{int(death <= end)}")
    FILE.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
