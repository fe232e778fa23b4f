"""Programs that stanli gets wrong unless it is handled with care."""

import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from chalkfit.backends.stan.runtime import Evaluator, compile_program

ROWS = 24
DATA = {"N": ROWS, "x": [0.5] * ROWS, "k": [2] * ROWS, "n": [7] * ROWS}
STORED = """data { int N; vector[N] x; array[N] int k, n; } parameters { real p; }
model { vector[N] t = rep_vector(0, N); for (i in 1:N) t[i] = %s; target += sum(t); }"""
# The fault needs an argument that is computed inside the loop.
TERMS = {
    "std_normal_lcdf(p - x[i])": lambda p: stats.norm.logcdf(p - 0.5),
    "lognormal_lcdf(x[i] | log(p), 2)": lambda p: stats.lognorm.logcdf(0.5, 2, scale=p),
    "exponential_lcdf(x[i] | exp(p))": lambda p: stats.expon.logcdf(0.5 * np.exp(p)),
    "poisson_lccdf(k[i] | exp(p))": lambda p: stats.poisson.logsf(2, np.exp(p)),
    "binomial_lpmf(k[i] | n[i], square(p))": lambda p: stats.binom.logpmf(2, 7, p**2),
}


@pytest.mark.parametrize("term", TERMS)
def test_a_loop_stores_equal_terms(term, monkeypatch):
    truth, code = TERMS[term], STORED % term
    slope = (truth(0.4 + 1e-6) - truth(0.4 - 1e-6)) / 2e-6
    for evaluate in (
        lambda: Evaluator(code, DATA).density(np.array([[0.4]]))[:2],
        lambda: compile_program(code, DATA).log_prob_grad([0.4]),
    ):
        monkeypatch.delenv("STANLI_NO_PARTITION", raising=False)
        value, gradient = evaluate()
        np.testing.assert_allclose(value, ROWS * truth(0.4), rtol=1e-12)
        # Stan approximates the slope of the Normal's log CDF.
        np.testing.assert_allclose(gradient, ROWS * slope, rtol=1e-4)


def test_stanli_may_have_compiled_before_chalkfit_is_imported():
    script = f"""
import stanli
code, data = {STORED % "poisson_lccdf(k[i] | exp(p))"!r}, {DATA!r}
print(stanli.Model(stan_code=code, data=data).log_prob_grad([0.4])[0])
from chalkfit.backends.stan.runtime import compile_program
print(compile_program(code, data).log_prob_grad([0.4])[0])
"""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("STANLI_")}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True)
    alone, through_chalkfit = map(float, done.stdout.split())
    truth = ROWS * stats.poisson.logsf(2, np.exp(0.4))
    assert through_chalkfit == pytest.approx(truth, rel=1e-12)
    assert alone != pytest.approx(truth), "stanli is mended, so the partition pass may be allowed again."


def test_a_kernel_that_needs_a_tape_runs_in_another_thread():
    """In a process of its own, since the fault is a crash."""
    script = """
from concurrent.futures import ThreadPoolExecutor
import stanli, chalkfit, chalkfit.backends.stan.runtime
from chalkfit.parallel import single_threaded
def fit():
    with single_threaded():
        text = "data x, y\\nk ~ LogNormal(0, 1)\\ny ~ Weibull(2, k * x) censored left if y < 1"
        return chalkfit.fit(text, {"x": [1, 2, 3, 4, 5, 6], "y": [0.5, 0.7, 2.1, 5.3, 3.2, 7.7]}).description
print(ThreadPoolExecutor(1).submit(fit).result())
"""
    assert "NUTS" in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
