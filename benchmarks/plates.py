"""A hierarchy over a plate of 96 wells at 100 times, as whole processes, on simulated data. Needs Linux.

    python benchmarks/plates.py [--all] [--seed 0] [--keep FOLDER] [NAME ...]

"Covered" is the share of the wells' true values that lie in their 95% intervals. "Worst miss" is the furthest that any
well's median lies from its true value, in standard deviations; of 300 values, about 3 is to be expected.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from processes import run

WELLS = [f"{row}{column}" for row in "ABCDEFGH" for column in range(1, 13)]
TIMES = np.linspace(0, 24, 100)
STRAINS = 4
BLANK = 0.09
SDS_IN_AN_INTERVAL = 3.92


@dataclass(frozen=True)
class Varied:
    """A parameter that each well draws from a LogNormal population, or else from a Normal one."""

    typical: float
    spread: float
    prior: str  # of the typical value
    is_log: bool = True


@dataclass(frozen=True)
class Curve:
    formula: str
    function: Callable
    parameters: dict[str, Varied]  # the first is the size of the signal


CAPACITY = Varied(1.2, 0.15, "LogNormal(0.1 to 10)")
LOGISTIC = Curve(
    "K[well] / (1 + (K[well] / N0[well] - 1) * exp(-r[well] * t))",
    lambda t, K, r, N0: K / (1 + (K / N0 - 1) * np.exp(-r * t)),
    {
        "K": CAPACITY,
        "r": Varied(0.6, 0.15, "LogNormal(0.05 to 5)"),
        "N0": Varied(0.01, 0.4, "LogNormal(0.0001 to 0.5)"),
    },
)
GOMPERTZ = Curve(
    "K[well] * exp(-exp(r[well] * exp(1) / K[well] * (lag[well] - t) + 1))",
    lambda t, K, r, lag: K * np.exp(-np.exp(r * np.e / K * (lag - t) + 1)),
    {"K": CAPACITY, "r": Varied(0.2, 0.15, "LogNormal(0.01 to 5)"), "lag": Varied(5, 1, "Normal(5, 5)", is_log=False)},
)
DECAY = Curve(
    "A[well] * exp(-t / tau[well])",
    lambda t, A, tau: A * np.exp(-t / tau),
    {"A": CAPACITY, "tau": Varied(8, 0.3, "LogNormal(0.5 to 100)")},
)
SATURATION = Curve(
    "top[well] * t / (half[well] + t)",
    lambda t, top, half: top * t / (half + t),
    {"top": CAPACITY, "half": Varied(15, 0.3, "LogNormal(0.5 to 100)")},
)


@dataclass(frozen=True)
class Plate:
    curve: Curve
    noise: float  # as a share of the signal
    has_strains: bool = False
    has_own_blanks: bool = False
    has_relative_noise: bool = False
    empty_wells: int = 0  # in which nothing grows, though the model does not know it


CASES = {
    "logistic": Plate(LOGISTIC, 0.01),
    "logistic-noisy": Plate(LOGISTIC, 0.1),
    "logistic-strains": Plate(LOGISTIC, 0.01, has_strains=True, has_own_blanks=True),
    "logistic-relative": Plate(LOGISTIC, 0.03, has_strains=True, has_relative_noise=True),
    "logistic-empty": Plate(LOGISTIC, 0.01, empty_wells=8),
    "gompertz": Plate(GOMPERTZ, 0.01, has_strains=True),
    "gompertz-noisy": Plate(GOMPERTZ, 0.1, has_own_blanks=True),
    "gompertz-empty": Plate(GOMPERTZ, 0.01, empty_wells=8),
    "decay": Plate(DECAY, 0.01, has_own_blanks=True),
    "saturation": Plate(SATURATION, 0.01),
    "saturation-noisy": Plate(SATURATION, 0.1, has_strains=True, has_own_blanks=True),
}
USUAL = ("logistic", "logistic-noisy", "logistic-strains", "gompertz", "decay")


def parameters_of(plate):
    blank = {"blank": Varied(BLANK, 0.01, "Normal(0.1, 0.1)", is_log=False)}
    return plate.curve.parameters | (blank if plate.has_own_blanks else {})


def model_text(plate):
    lines = ["data t, well, strain, y" if plate.has_strains else "data t, well, y"]
    for name, varied in parameters_of(plate).items():
        typical = f"{name}_typical[strain]" if plate.has_strains and name != "blank" else f"{name}_typical"
        population = f"LogNormal(log({typical})" if varied.is_log else f"Normal({typical}"
        lines.append(f"{typical} ~ {varied.prior}")
        lines.append(f"{name}_sd ~ HalfNormal({3 * varied.spread:.2g})")
        lines.append(f"{name}[well] ~ {population}, {name}_sd)")
    if not plate.has_own_blanks:
        lines.append("blank ~ LogNormal(0.01 to 1)")
    lines.append(f"curve = {'blank[well]' if plate.has_own_blanks else 'blank'} + {plate.curve.formula}")
    lines.append("sigma ~ HalfNormal(0.2)")
    lines.append("y ~ LogNormal(log(curve), sigma)" if plate.has_relative_noise else "y ~ Normal(curve, sigma)")
    return "\n".join(lines) + "\n"


def simulate(plate, seed):
    """The table as columns, and the true parameters of each well."""
    rng = np.random.default_rng(seed)
    strain = np.arange(len(WELLS)) % STRAINS
    truth = {}
    for name, varied in parameters_of(plate).items():
        scores = rng.standard_normal(len(WELLS))
        if plate.has_strains and name != "blank":
            scores += rng.normal(0, 2, STRAINS)[strain]
        shifts = varied.spread * scores
        truth[name] = varied.typical * np.exp(shifts) if varied.is_log else varied.typical + shifts

    signal = plate.curve.function(TIMES[:, None], *(truth[name] for name in plate.curve.parameters))
    empty = rng.choice(len(WELLS), plate.empty_wells, replace=False)
    signal[:, empty] = 0
    curves = truth.get("blank", BLANK) + signal
    errors = plate.noise * rng.standard_normal(curves.shape)
    readings = curves * np.exp(errors) if plate.has_relative_noise else curves + CAPACITY.typical * errors
    for values in truth.values():
        values[empty] = np.nan
    table = {
        "t": np.tile(TIMES, len(WELLS)),
        "well": np.repeat(WELLS, len(TIMES)),
        "strain": np.repeat([f"strain {number + 1}" for number in strain], len(TIMES)),
        "y": readings.T.ravel(),
    }
    return table, truth


def write_case(folder, name, seed):
    """The model file, the data file and the truth."""
    table, truth = simulate(CASES[name], seed)
    model, data = Path(folder, f"{name}.model"), Path(folder, f"{name}.csv")
    model.write_text(model_text(CASES[name]))
    rows = [",".join(map(str, row)) for row in zip(*table.values(), strict=True)]
    data.write_text("\n".join([",".join(table), *rows]) + "\n")
    return model, data, truth


def misses(estimates, truth):
    """For each true value of a well that grows: its miss in standard deviations, and whether it is covered."""
    found = []
    for name, values in truth.items():
        for well, value in zip(WELLS, values, strict=True):
            estimate = estimates[f"{name}[{well}]"]
            if np.isfinite(value):
                low, high = estimate["lower"], estimate["upper"]
                sd = (high - low) / SDS_IN_AN_INTERVAL  # An estimate with two modes has no mean or sd of its own.
                found.append((abs(estimate["median"] - value) / sd, low < value < high))
    return np.transpose(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(CASES)}")
    parser.add_argument("--all", action="store_true", help="also the slower plates")
    parser.add_argument("--seed", type=int, default=0, help="of the data")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for the models, the data and the fits' JSON")
    options = parser.parse_args()

    columns = ["Plate", "Seconds", "Processor seconds", "Peak MB", "Objections", "R-hat", "Effective draws"]
    columns += ["Covered", "Worst miss"]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or scratch
        Path(folder).mkdir(exist_ok=True)
        for name in options.names or (CASES if options.all else USUAL):
            model, data, truth = write_case(folder, name, options.seed)
            printed = Path(folder, f"{name}.json")
            with printed.open("w") as output:
                _, *costs = run([sys.executable, "-m", "chalkfit", "fit", model, data, "--json"], stdout=output)
            found = json.loads(printed.read_text())
            checks, (distances, is_covered) = found["checks"], misses(found["estimates"], truth)
            objections = [f"{key}: {check['status']}" for key, check in checks.items() if check["status"] != "ok"]
            cells = [name, *(f"{cost:.0f}" for cost in costs), ", ".join(objections) or "none"]
            cells += [f"{checks['convergence'].get('r_hat', np.nan):.3f}", f"{checks['convergence'].get('ess', 0):.0f}"]
            cells += [f"{is_covered.mean():.0%}", f"{distances.max():.1f}"]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
