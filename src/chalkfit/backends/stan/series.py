"""The Kalman filter of `chalkfit.series`, as Stan functions."""

from collections.abc import Sequence

from chalkfit.series import Kernel

# In stanli, taking one element of a vector costs as much as the whole vector. So the loops take arrays.
_DRIFT = """
real {name}(array[] real residual, array[] real noise, array[] real goes_on, array[] real load_1, array[] real gap_1) {{
  // A Kalman filter for a drift of variance 1. Gaps are in units of tau.
  real total = 0;
  real state = 0;
  real explained = 0;
  for (n in 1:size(residual)) {{
    real decay = goes_on[n] * exp(-gap_1[n]);
    state *= decay;
    explained *= square(decay);
    real covariance = load_1[n] * (1 - explained);
    real row_variance = square(noise[n]) + load_1[n] * covariance;
    real miss = residual[n] - load_1[n] * state;
    real gain = covariance / row_variance;
    state += gain * miss;
    explained += gain * covariance;
    total += square(miss) / row_variance + log(row_variance);
  }}
  return -0.5 * total;
}}
"""

_GENERAL = """
real {name}(array[] real residual, array[] real noise, array[] real goes_on, {arguments}) {{
  // A Kalman filter for random curves of variance 1. Gaps are in units of each curve's length.
  real total = 0;
  vector[{size}] state = rep_vector(0, {size});
  matrix[{size}, {size}] explained = rep_matrix(0, {size}, {size});
  for (n in 1:size(residual)) {{
{decays}
    matrix[{size}, {size}] transition = [{transition}];
    vector[{size}] reading = [{reading}]';
    state = transition * state;
    explained = transition * explained * transition';
    vector[{size}] covariance = [{covariance}]' - explained * reading;
    real row_variance = square(noise[n]) + dot_product(reading, covariance);
    real miss = residual[n] - dot_product(reading, state);
    vector[{size}] gain = covariance / row_variance;
    state += gain * miss;
    explained += gain * covariance';
    total += square(miss) / row_variance + log(row_variance);
  }}
  return -0.5 * total;
}}
"""


def filter_function(name: str, kernels: Sequence[Kernel]) -> str:
    """It gives the log density up to a constant. After its first three arguments come each curve's loads and gaps."""
    size = sum(kernel.order for kernel in kernels)
    if size == 1:  # Without matrices it is four times as quick.
        return _DRIFT.format(name=name)
    decays: list[str] = []
    transition: list[list[str]] = []
    reading: list[str] = []
    covariance: list[str] = []
    for k, kernel in enumerate(kernels, 1):
        entries = [f"decay_{k}_{j}" for j in range(kernel.order)]
        decays += [f"real x_{k} = {kernel.rate!r} * gap_{k}[n];", f"real {entries[0]} = goes_on[n] * exp(-x_{k});"]
        decays += [f"real {entries[j]} = {entries[j - 1]} * x_{k} / {j};" for j in range(1, kernel.order)]
        for j, coefficient in enumerate(kernel.coefficients):
            row = ["0"] * len(transition) + entries[: kernel.order - j]
            transition.append(row + ["0"] * (size - len(row)))
            reading.append("0" if j else f"load_{k}[n]")
            covariance.append(f"load_{k}[n]" if coefficient == 1 else f"{coefficient!r} * load_{k}[n]")
    return _GENERAL.format(
        name=name,
        arguments=", ".join(f"array[] real load_{k}, array[] real gap_{k}" for k in range(1, len(kernels) + 1)),
        size=size,
        decays="\n".join(f"    {line}" for line in decays),
        transition=", ".join(f"[{', '.join(row)}]" for row in transition),
        reading=", ".join(reading),
        covariance=", ".join(covariance),
    )
