"""The Stan backend, and the one place that talks to stanli.

What stanli 0.24 lacks or gets wrong, and what is done about it:

- The density always includes the Jacobian, and there is no Hessian. The search and the Hessian are our own.
- Its optimisation pass "partition" gives wrong values where a loop stores a CDF or a binomial term for equal data.
  `STANLI_NO_PARTITION=1` is set before each program is compiled.
- A compiled `while` loop can overlook that random numbers change its condition. Such generated quantities go to
  stanli's interpreter.
- The Python interface and the sampler drop run-time messages. Programs are evaluated through the library's BridgeStan C
  interface, and also at points all around the posterior (`inference/sources/program.py`). Errors are told from
  rejections by their words.
- A generated quantity that fails, or is a tuple or complex, takes the others with it. The block is cut by what each
  quantity depends on (`posterior/of_stan/statements.py`), which also tells which are random.
- No `fatal_error`. It becomes a marked `reject`.
- Far tails of `lognormal_lcdf` and `neg_binomial_2_lccdf` underflow. Tail functions are written out, in
  `backends/stan/tails.py`.
- `poisson(0)` has a NaN gradient, and `neg_binomial_2(0, phi)` is an error. Such rows use the formula.
- In a loop, the gradient of one element of a vector costs as much as the whole vector. The Kalman filter takes columns
  of matrices.
- Some kernels, such as `fmin` of a vector, crash in a thread that did not load the library. There, gradients go through
  the BridgeStan interface, and chains run in the sampler's own threads.
- A whole row of an array cannot be assigned within a branch. States are stored one by one.
- No Voigt profile. A trapezoid rule, in `backends/stan/voigt.py`.
- `fast_math` takes 19 s and 2.7 GB to set up a million rows. It is off; small powers are written as products instead.
"""
