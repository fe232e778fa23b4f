"""The check `independence`: its false alarms, its power, whether its factor is right, and what it costs.

Run: python benchmarks/independence.py {alarms,power,factors,cost}
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import chalkfit
from chalkfit.binding import bind
from chalkfit.checks import Check
from chalkfit.checks.independence import check_independence
from chalkfit.inference.settling import settled
from chalkfit.inference.sources.model import infer_model
from chalkfit.posterior import ModelPosterior
from chalkfit.settings import FEWEST_DRAWS, Settings
from chalkfit.tables import csv_text, read_table

Data = dict[str, Any]
Rng = np.random.Generator

SIGMA = "sigma ~ HalfNormal(5)\n"
MEAN = f"data y\nm ~ Normal(0, 50)\n{SIGMA}y ~ Normal(m, sigma)"
COEFFICIENTS = "a ~ Normal(0, 50)\nb ~ Normal(0, 50)\n"
LINE = f"data x, y\n{COEFFICIENTS}{SIGMA}y ~ Normal(a + b * x, sigma)"
GROUPS = f'data group, y\nm[group] ~ Normal(0, 50)\n{SIGMA}effect = m["1"] - m["0"]\ny ~ Normal(m[group], sigma)'
HILL = f"""data x, y
bottom ~ Normal(0, 20)
top ~ Normal(20, 20)
EC50 ~ LogNormal(0.01 to 100)
n ~ LogNormal(0.4 to 3)
{SIGMA}y ~ Normal(bottom + (top - bottom) / (1 + (EC50 / x)^n), sigma)"""
COUNTS = "data y\nrate ~ LogNormal(0.1 to 100)\ny ~ Poisson(rate)"
CHANCE = "data y\np ~ Beta(2, 2)\ny ~ Bernoulli(p)"
WAITS = "data y\nshape ~ LogNormal(0.5 to 20)\nrate ~ LogNormal(0.01 to 100)\ny ~ Gamma(shape, rate)"
CENSORED = f"data y\nm ~ Normal(0, 5)\n{SIGMA}y ~ Normal(m, sigma) censored left if y < -0.5"
LITTERS = f"""data litter, y
m ~ Normal(0, 50)
tau ~ HalfNormal(3)
level[litter] ~ Normal(m, tau)
{SIGMA}y ~ Normal(level[litter], sigma)"""
HIDDEN_RATES = """data x, y
a ~ Normal(0, 3)
b ~ Normal(0, 3)
s ~ HalfNormal(1)
rate[row] ~ LogNormal(a + b * x, s)
y ~ Poisson(rate[row])"""
HIDDEN_X = f"""data x, y
{COEFFICIENTS}true_x[row] ~ Normal(0, 2)
x ~ Normal(true_x[row], 0.5)
y ~ Normal(a + b * true_x[row], 1)"""


def drift(rng: Rng, rows: int, correlation: float) -> np.ndarray:
    values = rng.normal(size=rows)
    for n in range(1, rows):
        values[n] = correlation * values[n - 1] + np.sqrt(1 - correlation**2) * values[n]
    return values


def series(rows: int, correlation: float = 0) -> Callable[[Rng], Data]:
    return lambda rng: {"x": (x := np.linspace(0, 1, rows)), "y": 3 * x + drift(rng, rows, correlation)}


def wells(correlation: float) -> Callable[[Rng], Data]:
    def simulate(rng: Rng) -> Data:
        x, well = np.repeat(np.linspace(0, 1, 20), 6), np.tile(np.arange(6), 20)
        noise = np.column_stack([drift(rng, 20, correlation) for _ in range(6)]).ravel()
        return {"x": x, "well": well, "y": 3 * x + noise}

    return simulate


def litters(count: int, size: int, spread: float) -> Callable[[Rng], Data]:
    def simulate(rng: Rng) -> Data:
        litter = np.repeat(np.arange(count), size)
        y = spread * rng.normal(size=count)[litter] + rng.normal(size=len(litter))
        return {"group": litter % 2, "litter": litter, "y": y}

    return simulate


def mice(rng: Rng) -> Data:
    data = litters(6, 8, 1)(rng)
    return {"group": data["group"], "mouse": data["litter"] // 2 + 1, "y": data["y"]}


def cages(rng: Rng) -> Data:
    data = litters(32, 4, 0.7)(rng)
    cage = data["litter"] // 4
    return {"litter": data["litter"], "cage": cage, "y": data["y"] + 1.5 * rng.normal(size=8)[cage]}


def slopes(rng: Rng) -> Data:
    x, plate = np.tile(np.linspace(-1, 1, 8), 8), np.repeat(np.arange(8), 8)
    return {"x": x, "plate": plate, "y": (3 + rng.normal(size=8)[plate]) * x + rng.normal(size=64)}


def doses(shared: float = 0, ratio: float = 1, noise: float = 1) -> Callable[[Rng], Data]:
    def simulate(rng: Rng) -> Data:
        place, drug = np.repeat(np.arange(10), 4), np.tile(["parent", "analogue"], 20)
        x = np.geomspace(0.01, 100, 10)[place]
        curve = 20 / (1 + np.where(drug == "parent", 1, ratio) / x)
        y = curve + shared * rng.normal(size=10)[place] + noise * rng.normal(size=40)
        return {"x": x, "y": y} | ({"drug": drug} if ratio != 1 else {})

    return simulate


def missed_peak(rng: Rng) -> Data:
    x = np.linspace(0, 1, 200)
    return {"x": x, "y": 8 * np.exp(-(((x - 0.3) / 0.03) ** 2)) + rng.normal(size=200)}


def hidden_x(rng: Rng) -> Data:
    true_x = np.sort(2 * rng.normal(size=40))
    return sorted_by("x")({"x": true_x + 0.5 * rng.normal(size=40), "y": true_x + rng.normal(size=40)}, rng)


def hidden_rates(rng: Rng) -> Data:
    x = np.repeat([0, 0.5, 1, 2], 20)
    return {"x": x, "y": rng.poisson(rng.lognormal(0.5 + 0.8 * x, 0.6))}


def paired_days(rng: Rng) -> Data:
    day, group = np.repeat(np.arange(8), 12), np.tile(np.repeat([0, 1], 6), 8)
    return {"day": day, "group": group, "y": rng.normal(3 * rng.normal(size=8)[day] + group * rng.normal(size=8)[day])}


def shuffled(data: Data, rng: Rng) -> Data:
    order = rng.permutation(len(data["y"]))
    return {name: values[order] for name, values in data.items()}


def sorted_by(*names: str) -> Callable[[Data, Rng], Data]:
    def change(data: Data, _: Rng) -> Data:
        order = np.lexsort([data[name] for name in reversed(names)])
        return {name: values[order] for name, values in data.items()}

    return change


def unrelated(data: Data, rng: Rng) -> Data:
    """Twenty columns: labels at random, in blocks and in cycles, and rounded measurements."""
    rows, more = len(data["y"]), {}
    for levels in (2, 3, 5, 8, 12):
        more[f"random {levels}"] = rng.integers(levels, size=rows)
        more[f"blocks {levels}"] = np.array([f"b{n}" for n in np.arange(rows) * levels // rows])
        more[f"cycle {levels}"] = np.arange(rows) % levels
        more[f"measured {levels}"] = np.round(levels * rng.normal(size=rows))
    return data | more


def derived(data: Data, _: Rng) -> Data:
    y = data["y"]
    rank = np.argsort(np.argsort(y))
    of_group = np.array([np.median(y[data["group"] == n]) for n in data["group"]]) if "group" in data else 0
    return data | {
        "id": np.arange(len(y)),
        "rounded": np.round(y),
        "normalised": np.round(y - of_group, 1),
        "class": np.where(y > np.median(y), "high", "low"),
        "responder": y > of_group,
        "quartile": 4 * rank // len(y),
        "in range": np.abs(y - y.mean()) < y.std(),
    }


@dataclass(frozen=True)
class Case:
    name: str
    model: str
    simulate: Callable[[Rng], Data]
    changes: tuple[Callable[[Data, Rng], Data], ...] = ()
    kind: str | None = None  # of the finding that is right; None where the rows are independent
    truth: dict[str, float] | None = None  # to judge the factor by

    @property
    def is_hierarchy(self) -> bool:
        """It cannot be judged at a mode, and takes long to sample, so it gets a quarter of the data sets."""
        return self.model in (LITTERS, HIDDEN_X, HIDDEN_RATES)

    def data(self, seed: int) -> Data:
        rng = np.random.default_rng([seed, *self.name.encode()])
        data = self.simulate(rng)
        for change in self.changes:
            data = change(data, rng)
        return data


def only(draw: Callable[[Rng], np.ndarray]) -> Callable[[Rng], Data]:
    return lambda rng: {"y": draw(rng)}


def counts(rng: Rng) -> Data:
    litter = np.repeat(np.arange(12), 6)
    return {"litter": litter, "y": rng.poisson(5 * np.exp(0.4 * rng.normal(size=12))[litter])}


def survival(rng: Rng) -> Data:
    litter = np.repeat(np.arange(20), 10)
    return {"litter": litter, "y": (rng.random(200) < rng.beta(1.5, 1.5, 20)[litter]).astype(int)}


def fanning(rng: Rng) -> Data:
    x = np.repeat(np.geomspace(1, 100, 15), 4)
    return {"x": x, "y": x * (1 + 0.05 * rng.normal(size=60))}


def parabola(rng: Rng) -> Data:
    return {"x": (x := np.linspace(0, 1, 60)), "y": 20 * x**2 + rng.normal(size=60)}


def bent_replicates(rng: Rng) -> Data:
    return {"x": (x := np.repeat(np.linspace(0, 1, 8), 3)), "y": 25 * x**2 + rng.normal(size=24)}


ON_A_LINE, OF_GROUPS = {"a": 0.0, "b": 3.0}, {"m[0]": 0.0, "m[1]": 0.0, "effect": 0.0}
CASES = [
    Case("Line, 10 rows", LINE, series(10)),
    Case("Line, 100 rows", LINE, series(100)),
    Case("Line, 12 rows, 20 unrelated columns", LINE, series(12), (unrelated,)),
    Case("Line, 100 rows, 20 unrelated columns", LINE, series(100), (unrelated,)),
    Case("Hill curve, 10 doses × 4, 20 unrelated columns", HILL, doses(), (unrelated,)),
    Case("Poisson, 60 rows, 20 unrelated columns", COUNTS, only(lambda rng: rng.poisson(2, 60)), (unrelated,)),
    Case(
        "Bernoulli, 100 rows, 20 unrelated columns", CHANCE, only(lambda rng: rng.integers(2, size=100)), (unrelated,)
    ),
    Case("Gamma, 80 rows, 20 unrelated columns", WAITS, only(lambda rng: rng.gamma(2, size=80)), (unrelated,)),
    Case("A third censored, 20 unrelated columns", CENSORED, only(lambda rng: rng.normal(size=80)), (unrelated,)),
    Case("Hierarchy of 12 litters × 6, 20 unrelated columns", LITTERS, litters(12, 6, 1), (unrelated,)),
    Case("Errors in x, 40 rows sorted by x", HIDDEN_X, hidden_x),
    Case("A hidden rate behind each of 80 counts, 20 unrelated columns", HIDDEN_RATES, hidden_rates, (unrelated,)),
    Case("Two groups, sorted by the response within each", GROUPS, litters(2, 20, 0), (sorted_by("group", "y"),)),
    Case("Hill curve, sorted by the response", HILL, doses(), (sorted_by("y"),)),
    Case("Counts, sorted", COUNTS, only(lambda rng: rng.poisson(2, 60)), (sorted_by("y"), derived)),
    Case("Two groups, 7 columns made from the response", GROUPS, litters(2, 30, 1), (derived,)),
    Case("Line, 16 rows, 7 columns made from the response", LINE, series(16), (derived,)),
    Case("Line, 100 rows, 7 columns made from the response", LINE, series(100), (derived,)),
    Case("Scatter that grows 100 times, taken for constant", LINE, fanning, (unrelated,)),
    Case("Tails of a StudentT(3), taken for Normal", MEAN, only(lambda rng: rng.standard_t(3, 80)), (unrelated,)),
    Case("Series of 30, correlation 0.7", LINE, series(30, 0.7), (), "drift", ON_A_LINE),
    Case("Series of 100, correlation 0.3", LINE, series(100, 0.3), (), "drift"),
    Case("Series of 100, correlation 0.5", LINE, series(100, 0.5), (), "drift", ON_A_LINE),
    Case("Series of 200, correlation 0.8, shuffled", LINE, series(200, 0.8), (shuffled,), "drift", ON_A_LINE),
    Case("6 wells × 20 times, correlation 0.6, interleaved", LINE, wells(0.6), (), "drift", ON_A_LINE),
    Case("12 litters × 6, a fifth of the variance", GROUPS, litters(12, 6, 0.5), (shuffled,), "levels"),
    Case("12 litters × 6, half of the variance", GROUPS, litters(12, 6, 1), (), "levels", OF_GROUPS),
    Case("The same with 20 unrelated columns", GROUPS, litters(12, 6, 1), (shuffled, unrelated), "levels"),
    Case("Mouse 1 to 3 in each of two groups, × 8", GROUPS, mice, (), "levels", OF_GROUPS),
    Case("8 days that each hold both groups", GROUPS, paired_days, (), "levels"),
    Case("8 plates whose slopes differ", LINE, slopes, (), "levels", ON_A_LINE),
    Case("8 cages of 4 litters, with the litters modelled", LITTERS, cages, (), "levels"),
    Case("Poisson counts in 12 litters", COUNTS, counts, (), "levels", {"rate": 5 * np.exp(0.08)}),
    Case("Survival in 20 litters of 10", CHANCE, survival, (), "levels", {"p": 0.5}),
    Case("Technical replicates, 10 doses × 4", HILL, doses(shared=1, noise=0.5), (), "replicates"),
    Case("Two drugs pooled, with EC50s 2 times apart", HILL, doses(ratio=2), (), "conditions"),
    Case("Line for a parabola, 60 rows", LINE, parabola, (), "curve"),
    Case("Line for a parabola, 8 doses × 3", LINE, bent_replicates, (), "curve"),
    Case("Line for a narrow peak, 200 rows", LINE, missed_peak, (), "curve"),
]


judge = np.errstate(all="ignore")(check_independence)


def inferred(model: Any, data: Any, method: Any = "auto") -> Any:
    bound = bind(chalkfit.read_model(model), read_table(data))
    return settled(infer_model(ModelPosterior.of(bound), Settings(method, draws=FEWEST_DRAWS)))


def with_lines(model: str, check: Check) -> str:
    kept = [line for n, line in enumerate(model.split("\n"), 1) if n not in check.figures["replaced_lines"]]
    return "\n".join([*kept, *check.lines])


def rates(cases: list[Case], sets: int, method: Any) -> None:
    print("| Data | Sets | Warnings | With the right cause | Other causes |\n|---|---|---|---|---|")
    for case in cases:
        model, kinds = chalkfit.read_model(case.model), Counter[str]()
        for seed in range(sets // 4 if case.is_hierarchy else sets):
            inference = inferred(model, case.data(seed), "auto" if case.is_hierarchy else method)
            if check := judge(inference):
                findings = check.figures["findings"]
                kinds[findings[0]["kind"] if findings else "none"] += 1
        if not (judged := kinds.total()):
            print(f"| {case.name} | 0 | | | |")
            continue
        warned = judged - kinds.pop("none", 0)
        right = f"{kinds.pop(case.kind, 0) / judged:.0%}" if case.kind else ""
        others = ", ".join(f"{kind} {count / judged:.1%}" for kind, count in kinds.most_common())
        print(f"| {case.name} | {judged} | {warned / judged:.1%} | {right} | {others} |", flush=True)


def factors(cases: list[Case], sets: int, method: Any, refits: int) -> None:
    """The stated factor, against the estimates' true scatter over all data sets and against a fit with the lines."""
    print("| Data | Stated (median) | True errors ÷ error bars | With the lines ÷ without |\n|---|---|---|---|")
    for case in (case for case in cases if case.truth and not case.is_hierarchy):
        assert case.truth
        stated, named, refitted = [], Counter[str](), []
        errors: dict[str, list[tuple[float, float]]] = {name: [] for name in case.truth}
        for seed in range(sets):
            data = case.data(seed)
            fit = chalkfit.fit(case.model, data, method=method)
            for name, truth in case.truth.items():
                estimate = fit.estimates[name]
                errors[name].append(((estimate.mean or estimate.map) - truth, estimate.sd or estimate.map_sd))
            check = fit.checks.get("independence")
            if not check or check.status == "ok" or (finding := check.figures["findings"][0])["kind"] != case.kind:
                continue
            stated.append(finding["error_factor"])
            named[name := finding["quantity"]] += 1
            if len(refitted) < refits and name in errors:
                better = chalkfit.fit(with_lines(case.model, check), data).estimates[name]
                refitted.append(better.sd / errors[name][-1][1] / stated[-1])
        worst = next(name for name, _ in named.most_common() if name in errors)
        error, bar = np.sqrt(np.mean(np.square(errors[worst]), axis=0))
        refit = f"{np.median(refitted) * np.median(stated):.1f}" if refitted else ""
        print(f"| {case.name} | {np.median(stated):.1f} | {error / bar:.1f} | {refit} |", flush=True)


def cost() -> None:
    """In processor time, against all of `chalkfit.fit` from a file, in a process that has done its imports."""
    rng = np.random.default_rng(0)
    example = Path(__file__).parent.parent / "examples" / "tubulin"
    tubulin = (example / "tubulin.model").read_text(encoding="utf-8")
    table = read_table(example / "tubulin.csv")
    spindles = {header: table.column(header).numbers() for header in table.headers}
    long = {"x": (x := rng.random(200_000)), "y": x + rng.normal(size=len(x))}
    day = rng.integers(30, size=len(x))
    wide = series(200)(rng) | {f"gene {n}": rng.poisson(20, 200) for n in range(900)}
    tables = {
        "The tubulin example": (tubulin, spindles),
        "The same with 20 unrelated columns": (tubulin, unrelated(spindles | {"y": np.zeros(len(table))}, rng)),
        "200 rows with 900 columns of counts": (LINE, wide),
        "1,000 rows that drift, with 20 unrelated columns": (LINE, unrelated(series(1000, 0.8)(rng), rng)),
        "200,000 rows": (LINE, long),
        "200,000 rows with 20 unrelated columns": (LINE, unrelated(long, rng)),
        "The same with a day that matters": (LINE, unrelated(long | {"day": day, "y": long["y"] + day % 3}, rng)),
    }
    print("| Table | Fit (ms) | Check (ms) | Share |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        for name, (model, data) in tables.items():
            path.write_text(csv_text({header: values.tolist() for header, values in data.items()}), encoding="utf-8")
            whole = _least_time(chalkfit.fit, model, path)
            part = _least_time(judge, inferred(model, path))
            print(f"| {name} | {1000 * whole:,.0f} | {1000 * part:.1f} | {part / whole:.1%} |", flush=True)


def _least_time(work: Callable[..., object], *arguments: object) -> float:
    times = []
    for _ in range(3):
        began = time.process_time()
        work(*arguments)
        times.append(time.process_time() - began)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["alarms", "power", "factors", "cost"])
    parser.add_argument("--sets", type=int, default=200, help="data sets for each case")
    parser.add_argument("--refits", type=int, default=10, help="of those, how many to fit again with the lines")
    parser.add_argument("--method", choices=["auto", "map"], default="auto")
    parser.add_argument("--only", default="", help="run only the cases whose name holds this text")
    arguments = parser.parse_args()
    cases = [case for case in CASES if arguments.only in case.name]
    if arguments.study in ("alarms", "power"):
        rates(
            [case for case in cases if bool(case.kind) == (arguments.study == "power")],
            arguments.sets,
            arguments.method,
        )
    elif arguments.study == "factors":
        factors(cases, arguments.sets, arguments.method, arguments.refits)
    else:
        cost()


if __name__ == "__main__":
    main()
