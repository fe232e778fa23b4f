"""Large problems, one a process so that its peak memory is its own: python scaling.py grid|rows|hierarchy|derived."""

import argparse
import resource
import time
import timeit
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from tubulin_study import HEADERS, MODEL, bare_stanli, least_effective, measurements, simulated

import chalkfit
from chalkfit.binding import bind
from chalkfit.inference.mode.hierarchy import tune
from chalkfit.posterior import ModelPosterior
from chalkfit.tables import read_table

HIERARCHY = """
data group, x, y
mu ~ Normal(0, 5)
tau ~ HalfNormal(2)
slope ~ Normal(0, 5)
sigma ~ HalfNormal(2)
a[group] ~ Normal(mu, tau)
y ~ Normal(a[group] + slope * x, sigma)
"""


def timed(work):
    began = time.perf_counter()
    return work(), time.perf_counter() - began


def megabytes():
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"


def posterior_of(model, data):
    return ModelPosterior.of(bind(chalkfit.read_model(model), read_table(data)))


def grid():
    diameter, length = measurements()
    data = dict(zip(HEADERS, (diameter, length), strict=True))
    axes = {
        "phi": np.linspace(36, 41, 100),
        "gamma": np.linspace(0.76, 0.96, 100),
        "sigma_0": np.linspace(0.08, 0.12, 100),
    }
    posterior = posterior_of(MODEL, data)
    seconds = np.median(
        timeit.repeat(lambda: posterior.log_density_as_written(np.ix_(*axes.values())), number=1, repeat=7)
    )
    whole = np.median(timeit.repeat(lambda: chalkfit.fit(MODEL, data, axes=axes), number=1, repeat=5))
    print(f"100³ points: {seconds:.3f} s for the density, {whole:.2f} s for the whole fit, {megabytes()}")

    from scipy import stats

    def log_posterior(phi, gamma, sigma_0):
        mu = gamma * diameter / np.cbrt(1 + (gamma * diameter / phi) ** 3)
        prior = stats.lognorm.logpdf(phi, 0.75, scale=20) + stats.beta.logpdf(gamma, 2, 2)
        return prior + stats.gamma.logpdf(sigma_0, 2, scale=0.1) + stats.norm.logpdf(length, mu, sigma_0 * phi).sum()

    sample = np.random.default_rng(0).integers(100, size=(3, 5000))
    points = np.transpose([axis[chosen] for axis, chosen in zip(axes.values(), sample, strict=True)])
    expected, loop = timed(lambda: [log_posterior(*point) for point in points])
    np.testing.assert_allclose(posterior.log_density_as_written(np.ix_(*axes.values()))[tuple(sample)], expected)
    loop *= 100**3 / len(points)
    print(
        f"a loop over scipy.stats: {loop:.0f} s, which is {loop / seconds:,.0f} and {loop / whole:,.0f} times as long"
    )


def rows():
    for count in (1_000, 100_000, 1_000_000):
        data = dict(zip(HEADERS, simulated(count), strict=True))
        fit, seconds = timed(lambda data=data: chalkfit.fit(MODEL, data))
        print(
            f"{count:,} rows: {seconds:.2f} s, {least_effective(fit):.0f} effective draws, {fit.status}, {megabytes()}"
        )
    effective, seconds = timed(lambda: bare_stanli(*simulated(100_000)))
    print(f"stanli, 100,000 rows: {seconds:.0f} s for {effective:.0f} effective draws")


def lines(groups):
    """Data for `HIERARCHY`, with twenty rows a group."""
    rng = np.random.default_rng(0)
    group, x = np.repeat(np.arange(groups), 20), rng.uniform(0, 1, 20 * groups)
    return {"group": group, "x": x, "y": rng.normal(rng.normal(1, 0.7, groups)[group] + 2 * x, 1)}


def hierarchy():
    for groups in (100, 1_000):
        data = lines(groups)
        fit, seconds = timed(lambda data=data: chalkfit.fit(HIERARCHY, data))
        posterior, search = tune(posterior_of(HIERARCHY, data))
        nuts, point = posterior.nuts(), search.best.centre
        gradient = min(timeit.repeat(lambda n=nuts, p=point: n.log_density_and_gradient(p), number=200, repeat=5)) / 200
        verdict = f"convergence {fit.checks['convergence'].status}, {least_effective(fit):.0f} effective draws"
        print(f"{groups:,} groups: {seconds:.1f} s, {verdict}, {gradient * 1e6:.0f} µs a gradient, {megabytes()}")


def wells(count):
    """One rate, and a derived quantity for each well."""
    t = np.linspace(1, 3, count)
    model = "data well, t, k\nrate ~ Gamma(2, 1)\nexpected[well] = rate * t\nk ~ Poisson(rate * t)"
    return model, {"well": np.arange(count), "t": t, "k": np.random.default_rng(0).poisson(5 * t)}


def definitions(count):
    """Two parameters on four rows, and a statement for each derived quantity."""
    model = "data g, k\nrate[g] ~ Gamma(2, 1)\nk ~ Poisson(rate[g])\n"
    model += "\n".join(f'd{n} = rate["a"] + {n + 1} * rate["b"]' for n in range(count))
    return model, {"g": list("aabb"), "k": [31, 42, 50, 61]}


def contrasts(count):
    """A mean for each group, and its difference from the first."""
    model = "data g, y\nm[g] ~ Normal(0, 10)\nd[g] = m[g] - m[0]\ny ~ Normal(m[g], 1)"
    return model, {"g": np.repeat(np.arange(count), 3), "y": np.random.default_rng(0).normal(size=3 * count)}


def measure_derived(problem, count, method):
    fit, seconds = timed(lambda: chalkfit.fit(*problem(count), method=method))
    return f"{count:,} {problem.__name__}, {method}: {seconds:.1f} s, {fit.status}, {megabytes()}"


def derived():
    every_method = ("exact", "grid", "mcmc", "map")
    plans = [
        (wells, (1_536, 6_144), every_method),
        (wells, (19_999,), ("exact", "mcmc", "map")),
        (definitions, (200, 1_990), every_method),
        (contrasts, (300, 1_500, 5_000), ("exact",)),
    ]
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for problem, counts, methods in plans:
            for method in methods:
                for count in counts:
                    print(pool.submit(measure_derived, problem, count, method).result(), flush=True)


if __name__ == "__main__":
    problems = {"grid": grid, "rows": rows, "hierarchy": hierarchy, "derived": derived}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problem", choices=problems)
    problems[parser.parse_args().problem]()
