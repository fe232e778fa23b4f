"""Writes the data of examples/growth: a simulated plate reader's export, and the plate's map."""

from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent.parent / "examples" / "growth"
RATES = {"wild type": 0.62, "mutant": 0.41, "rescue": 0.58}  # per hour
SPREAD, BLANK, INOCULUM, CAPACITY, SIGMA = 0.04, 0.085, 0.006, 1.1, 0.008
MINUTES = np.arange(0, 26 * 60 + 1, 60)
# The strains take turns, so that none has a row or a column to itself.
STRAINS = {
    f"{row}{column}": list(RATES)[(number + column) % len(RATES)]
    for number, row in enumerate("BCD")
    for column in range(2, 6)
}


def export(rng):
    rates = np.array([RATES[strain] for strain in STRAINS.values()]) * rng.lognormal(0, SPREAD, len(STRAINS))
    growth = CAPACITY / (1 + (CAPACITY / INOCULUM - 1) * np.exp(-np.outer(MINUTES / 60, rates)))
    readings = rng.normal(BLANK + growth, SIGMA)
    rows = [["Reader", "Simulated, not measured"], ["Date", "2026-03-02"], ["Time", "09:15:02"], []]
    rows += [["Read", "Absorbance, 600 nm"], ["Interval", "1:00:00"], [], ["Time", "T° 600", *STRAINS]]
    for minute, values in zip(MINUTES, readings, strict=True):
        rows.append([f"{minute // 60}:{minute % 60:02}:00", "30.0", *(f"{value:.3f}" for value in values)])
    # The run was stopped early, and the reader then adds results of its own.
    rows += [["0:00:00"]] * 3 + [[], ["Results"], ["Well", *STRAINS]]
    rows += [["Max OD", *(f"{value:.3f}" for value in readings.max(axis=0))]]
    return "".join("\t".join(row) + "\n" for row in rows)


def plate_map():
    rows = [["strain", *map(str, range(1, 13))]]
    rows += [[row, *(STRAINS.get(f"{row}{column}", "") for column in range(1, 13))] for row in "ABCDEFGH"]
    return "".join(",".join(row) + "\n" for row in rows)


if __name__ == "__main__":
    (FOLDER / "growth.txt").write_text(export(np.random.default_rng(1)), encoding="utf-8", newline="\n")
    (FOLDER / "growth_map.csv").write_text(plate_map(), encoding="utf-8", newline="\n")
