"""How often the checks `predictive` and `prior_sensitivity` warn, on correct models and on wrong ones.

Each data set is simulated from one model and given a default fit. Run: python benchmarks/check_rates.py
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import chalkfit
from chalkfit.binding import bind
from chalkfit.fitting import infer_and_check
from chalkfit.settings import Method, Settings
from chalkfit.tables import read_table

PREDICTIVE, SENSITIVITY = CHECKS = ("predictive", "prior_sensitivity")


@dataclass(frozen=True)
class Case:
    name: str
    model: str
    options: dict[str, Any] = field(default_factory=dict)  # of simulate
    truth: str | None = None  # the model that gives the data, where it is not the one that is fitted
    aim: str | None = None  # for a wrong model, the check that should notice


LOCATION = "data y\nmu ~ Normal(0 to 100)\nsigma ~ LogNormal(1 to 10)\n"
NORMAL = LOCATION + "y ~ Normal(mu, sigma)"
SPINDLE = """data d, l
phi ~ LogNormal(20 to 60)
gamma ~ Beta(0.4 to 0.95)
sigma ~ LogNormal(1 to 8)
l ~ Normal(gamma * d / cbrt(1 + (gamma * d / phi)^3), sigma)"""
ENZYME = "data S, v\nVmax ~ LogNormal(30 to 1000)\nKm ~ LogNormal(0.2 to 5)\nmu = Vmax * S / (Km + S)\n"
KINETICS = ENZYME + "sigma ~ LogNormal(0.5 to 10)\nv ~ Normal(mu, sigma)"
WAITS = "data t\nalpha ~ LogNormal(0.7 to 10)\nbeta ~ LogNormal(0.001 to 0.1)\nt ~ Gamma(alpha, beta)"
COUNTS = "data n\nrate ~ LogNormal(1 to 100)\n"
POISSON = COUNTS + "n ~ Poisson(rate)"
BURSTS = COUNTS + "phi ~ LogNormal(0.5 to 10)\nn ~ NegBinomial(rate, phi)"
LOGISTIC = "data x, k\na ~ Normal(0, 1.5)\nb ~ Normal(0, 1.5)\nk ~ Binomial(20, inv_logit(a + b * x))"
CENSORED = "data y\nmu ~ Normal(0.5, 0.7)\nsigma ~ LogNormal(0.5 to 2)\ny ~ LogNormal(mu, sigma) censored left if y < 1"
TRUNCATED = "data y\nmu ~ Normal(1 to 9)\nsigma ~ LogNormal(0.5 to 2)\ny ~ Normal(mu, sigma) where y > 1"
DAYS = """data day, y
mu ~ Normal(0, 20)
tau ~ LogNormal(0.5 to 10)
sigma ~ LogNormal(0.3 to 3)
m[day] ~ Normal(mu, tau)
y ~ Normal(m[day], sigma)"""
TWO = """data y
w ~ Beta(4, 4)
a ~ Normal(0, 2)
b ~ Normal(12, 2)
sigma ~ LogNormal(0.5 to 2)
y ~ Mixture(w, Normal(a, sigma), Normal(b, sigma))"""
LINE = "data S, v\na ~ Normal(0, 300)\nb ~ Normal(0, 100)\nsigma ~ LogNormal(0.5 to 100)\nv ~ Normal(a + b * S, sigma)"
WAIT = "data t\nrate ~ LogNormal(0.0001 to 0.1)\nt ~ Exponential(rate)"
SLIPS = LOCATION + "y ~ Mixture(0.95, Normal(mu, sigma), Normal(mu + 8 * sigma, sigma))"

_SUBSTRATE = {"at": "S=0.05 to 30 log", "count": 8, "replicates": 3}
_DAYS = {"at": "day=1 to 12", "replicates": 6}
_ENZYME = {"Vmax": 200, "Km": 1}


def rows(count: int, **values: float) -> dict[str, Any]:
    return {"count": count, "set": values}


CASES = [
    Case("Normal, 10 rows", NORMAL, rows(10)),
    Case("Normal, 100 rows", NORMAL, rows(100)),
    Case("Spindle curve, 200 rows", SPINDLE, {"at": "d=30 to 230", "count": 200}),
    Case("Michaelis-Menten, 24 rows", KINETICS, _SUBSTRATE),
    Case("Gamma, 200 rows", WAITS, rows(200)),
    Case("Poisson, 50 rows", POISSON, rows(50)),
    Case("NegBinomial, 80 rows", BURSTS, rows(80)),
    Case("Binomial dose-response, 15 rows", LOGISTIC, {"at": "x=-2 to 2", "count": 15}),
    Case("LogNormal with a detection limit, 80 rows", CENSORED, rows(80)),
    Case("Truncated Normal, 80 rows", TRUNCATED, rows(80)),
    Case("Hierarchy of 12 days, 72 rows", DAYS, _DAYS),
    Case("Mixture, 80 rows", TWO, rows(80)),
    Case(
        "Poisson for counts with 3 times its variance, 50 rows", POISSON, rows(50, rate=10, phi=5), BURSTS, PREDICTIVE
    ),
    Case(
        "Poisson for counts with 20% extra zeros, 100 rows",
        POISSON,
        rows(100, rate=3),
        COUNTS + "n ~ Mixture(0.2, Poisson(0), Poisson(rate))",
        PREDICTIVE,
    ),
    Case("Exponential for a Gamma of shape 2.5, 100 rows", WAIT, rows(100, alpha=2.5, beta=0.01), WAITS, PREDICTIVE),
    Case(
        "Normal for a LogNormal of sigma 0.5, 100 rows",
        NORMAL,
        rows(100, mu=3, sigma=0.5),
        LOCATION + "y ~ LogNormal(mu, sigma)",
        PREDICTIVE,
    ),
    Case(
        "Normal for a StudentT of nu 3, 200 rows",
        NORMAL,
        rows(200),
        LOCATION + "y ~ StudentT(3, mu, sigma)",
        PREDICTIVE,
    ),
    Case("Normal with 5% of slips at 8 sigma, 60 rows", NORMAL, rows(60), SLIPS, PREDICTIVE),
    Case(
        "Normal for two populations 4 sigma apart, 150 rows",
        NORMAL,
        rows(150, w=0.5, a=20, b=28, sigma=2),
        TWO,
        PREDICTIVE,
    ),
    Case(
        "Line for a saturating curve, 24 rows",
        LINE,
        _SUBSTRATE | {"set": _ENZYME | {"sigma": 10}},
        KINETICS,
        PREDICTIVE,
    ),
    Case(
        "Constant scatter for a 10% error, 80 rows",
        KINETICS,
        _SUBSTRATE | {"replicates": 10, "set": _ENZYME},
        ENZYME + "v ~ Normal(mu, 0.1 * mu)",
        PREDICTIVE,
    ),
    Case(
        "Prior 5 sd from the truth, 30 rows",
        NORMAL.replace("Normal(0 to 100)", "Normal(40, 2)"),
        rows(30, mu=50, sigma=5),
        aim=SENSITIVITY,
    ),
    Case(
        "Prior in mm for data in µm, 30 rows",
        NORMAL.replace("0 to 100", "0 to 0.1"),
        rows(30, mu=50, sigma=5),
        aim=SENSITIVITY,
    ),
    Case(
        "Michaelis-Menten measured only below Km / 20, 24 rows",
        KINETICS,
        _SUBSTRATE | {"at": "S=0.005 to 0.05 log", "set": _ENZYME | {"sigma": 1}},
        aim=SENSITIVITY,
    ),
]


def warnings(case: Case, seed: int, method: Method) -> list[bool | None]:
    """For each check, whether it warns; None if it did not run."""
    data = chalkfit.simulate(case.truth or case.model, seed=seed, **case.options)
    bound = bind(chalkfit.read_model(case.model), read_table(data))
    _, checks = infer_and_check(bound, Settings(method))
    return [checks[name].status == "warn" if name in checks else None for name in CHECKS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=200, help="data sets for each case")
    parser.add_argument("--only", default="", help="run only the cases whose name holds this text")
    parser.add_argument("--workers", type=int, default=None)
    parser.add_argument("--method", default="auto", choices=["auto", "map"])
    arguments = parser.parse_args()

    print(f"| Model | Kind | {' | '.join(CHECKS)} | Not judged | Seconds |\n|---|---|---|---|---|---|")
    with ProcessPoolExecutor(arguments.workers) as pool:
        for case in (case for case in CASES if arguments.only in case.name):
            began = time.monotonic()
            seeds = range(arguments.sets)
            judged = pool.map(partial(warnings, case, method=arguments.method), seeds, chunksize=10)
            found = [pair for pair in judged if None not in pair]
            rates = [f"{sum(map(bool, column)) / len(found):.1%}" for column in zip(*found, strict=True)]
            kind = f"wrong, for {case.aim}" if case.aim else "correct"
            cells = [case.name, kind, *rates, str(len(seeds) - len(found)), f"{time.monotonic() - began:.0f}"]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
