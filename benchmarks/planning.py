"""Plans for the examples beside one fit of each, as whole processes, interleaved. Needs Linux."""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from processes import measure

CHALKFIT = Path(sys.executable).with_name("chalkfit")
EXAMPLES = Path(__file__).parent.parent / "examples"
DOSES = {
    "decades": [0, 1, 10, 100, 1000, 10000],
    "half decades": [0, 10, 30, 100, 300, 1000],
    "twofold": [25, 50, 100, 200, 400, 800],
    "low": [0, 1, 3, 10, 30, 100],
    "high": [100, 300, 1000, 3000, 10000, 30000],
}


def designs_in(folder):
    """The options that name five tables, each with three wells at six doses of both compounds."""
    options = []
    for name, doses in DOSES.items():
        file = folder / f"{name}.csv"
        file.write_text("Dose (nM)\n" + "".join(f"{dose}\n" for dose in doses))
        options += ["--design", file]
    return [*options, "--replicates", 3]


def report(example, plans, folder, rounds):
    fit = [CHALKFIT, "fit", *(EXAMPLES / example / f"{example}.{kind}" for kind in ("model", "csv"))]
    pilot = folder / example
    measure([*fit, "--out", pilot])
    commands = {"one fit": fit} | {name: [CHALKFIT, "plan", pilot, *options] for name, options in plans.items()}
    runs = [[measure([*command, "--seed", seed])[0] for command in commands.values()] for seed in range(1, rounds + 1)]
    one_fit = statistics.median(run[0] for run in runs)
    for name, seconds in zip(commands, zip(*runs, strict=True), strict=True):
        middle, spread = statistics.median(seconds), f"{min(seconds):.1f} to {max(seconds):.1f}"
        print(f"{example:15}{name:20}{middle:6.1f} s  ({spread})  {middle / one_fit:5.1f} fits", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        plans = {
            "five designs": designs_in(folder),
            "how many": ["--goal", "IC50 within 10%"],
            "where": ["--suggest", 4, "--within", "dose=0:10000"],
        }
        report("dose_response", plans, folder, options.rounds)
        report("replicates", {"days against wells": ["--goal", "typical_effect within 2.5"]}, folder, options.rounds)


if __name__ == "__main__":
    main()
