"""Fits many dose-response curves with `by`, and with a loop of bare stanli fits at Stan's defaults.

    python benchmarks/many_fits.py [--curves 1000]

Each contender runs in a fresh process and is timed whole, with its imports. Memory is the peak resident size of the
main process and of the largest worker, sampled ten times a second, for a tenth of the curves and for all of them.
"""

import argparse
import csv
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

MODEL = """
data dose, response
bottom ~ Normal(0, 20)
top ~ Normal(100, 20)
ec50 ~ LogNormal(0, 2)
slope ~ LogNormal(0, 0.5)
sigma ~ HalfNormal(10)
response ~ Normal(bottom + (top - bottom) / (1 + (ec50 / dose)^slope), sigma)
"""

PROGRAM = """
data { int N; vector[N] dose; vector[N] response; }
transformed data { vector[N] log_dose = log(dose); }
parameters { real bottom; real top; real<lower=0> ec50; real<lower=0> slope; real<lower=0> sigma; }
model {
  bottom ~ normal(0, 20);
  top ~ normal(100, 20);
  ec50 ~ lognormal(0, 2);
  slope ~ lognormal(0, 0.5);
  sigma ~ normal(0, 10);
  response ~ normal(bottom + (top - bottom) * inv_logit(slope * (log_dose - log(ec50))), sigma);
}
"""


def write_curves(path: Path, count: int) -> None:
    """Eight doses in triplicate for each simulated compound."""
    rng, dose = np.random.default_rng(1), np.repeat(np.geomspace(0.01, 100, 8), 3)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["compound", "dose", "response"])
        for n in range(count):
            bottom, top, ec50, slope = rng.normal(0, 5), rng.normal(100, 8), rng.lognormal(0, 1), rng.lognormal(0, 0.25)
            response = rng.normal(bottom + (top - bottom) / (1 + (ec50 / dose) ** slope), 5)
            writer.writerows((f"c{n}", f"{x:.4g}", f"{y:.2f}") for x, y in zip(dose, response, strict=True))


def with_chalkfit(path: str) -> dict[str, object]:
    import chalkfit

    fits = chalkfit.fit(MODEL, path, by="compound")
    least = [min(e.ess or 0 for e in fit.estimates.values()) for fit in fits.values() if fit.estimates]
    medians = [fit.estimates["ec50"].median if fit.estimates else None for fit in fits.values()]
    return {"troubled": fits.counts["fail"] + fits.counts["error"], "least_ess": least, "ec50": medians}


def with_stanli(path: str) -> dict[str, object]:
    import stanli

    troubled, least, medians = 0, [], []
    with open(path, newline="") as file:
        for _, group in itertools.groupby(csv.DictReader(file), key=lambda row: row["compound"]):
            dose, response = np.array([[row["dose"], row["response"]] for row in group], float).T
            model = stanli.Model(stan_code=PROGRAM, data={"N": len(dose), "dose": dose, "response": response})
            fit = model.sample(seed=1, refresh=0)
            summary = fit.summary()
            diverged = fit.sampler_stats[..., list(stanli.SAMPLER_COLUMNS).index("divergent__")].any()
            troubled += bool(diverged or summary.r_hat.max() > 1.01)
            least.append(float(min(summary.ess_bulk.min(), summary.ess_tail.min())))
            medians.append(float(np.median(fit.draws()[..., 2])))
    return {"troubled": troubled, "least_ess": least, "ec50": medians}


CONTENDERS = {"chalkfit": with_chalkfit, "stanli": with_stanli}


def measure(contender: str, curves: int, folder: Path) -> dict:
    data, answer = folder / f"{curves}.csv", folder / "answer.json"
    write_curves(data, curves)
    began, main, worker = time.perf_counter(), 0, 0
    process = psutil.Popen([sys.executable, __file__, "--run", contender, data, answer], stdout=subprocess.DEVNULL)
    while True:
        try:
            process.wait(0.1)
            break
        except psutil.TimeoutExpired:
            pass
        try:
            main = max(main, process.memory_info().rss)
            worker = max([worker, *(child.memory_info().rss for child in process.children())])
        except psutil.Error:
            continue  # A process ended while it was being looked at.
    seconds, found = time.perf_counter() - began, json.loads(answer.read_text())
    answer.unlink()
    print(
        f"| {contender} | {curves:,} | {seconds:.1f} | {main / 1e6:.0f} | {f'{worker / 1e6:.0f}' * bool(worker)} "
        f"| {np.median(found['least_ess']):,.0f} | {found['troubled']} |",
        flush=True,
    )
    return {**found, "seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--curves", type=int, default=1000)
    parser.add_argument("--run", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.run:
        contender, data, answer = options.run
        Path(answer).write_text(json.dumps(CONTENDERS[contender](data)))
        return
    print(f"{os.cpu_count()} cores. Troubled: chalkfit's failed groups; stanli's with a divergence or R-hat over 1.01.")
    print("\n| | curves | seconds | main MB | worker MB | median least ESS | troubled |\n" + "|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        measure("chalkfit", max(options.curves // 10, 1), Path(folder))
        ours, theirs = (measure(contender, options.curves, Path(folder)) for contender in CONTENDERS)
    gap = np.nanmax(np.abs(np.array(ours["ec50"], float) / theirs["ec50"] - 1))
    print(f"\nchalkfit is {theirs['seconds'] / ours['seconds']:.1f} times as fast.")
    print(f"The two medians of ec50 differ by at most {gap:.1%}.")


if __name__ == "__main__":
    main()
