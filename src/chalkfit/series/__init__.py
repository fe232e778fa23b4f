"""Measurements that share random curves, in time linear in the rows. This is plain numerics, on arrays.

The curves are Gaussian processes that carry all their past in a few numbers, their state. So a Kalman filter gives
what the Cholesky factor of the full covariance matrix would.

`kernels.py` has the kinds of curve, `process.py` the record of a problem, and `lanes.py` its layout in memory.
`filtering.py` judges each row given those before it, and `smoothing.py` given all the others. Both take the steps
in `steps.py`. `joining.py` lets a long series run in several lanes, and `drawing.py` makes new curves.

Choices, and their reasons:

- The filter is our own, in NumPy. A population needs thousands of points in one call. celerite2 takes one, and has no
  Matérn 5/2; tinygp needs JAX.
- A long series is cut into lanes, which are filtered side by side and then joined exactly. A loop in Python over 10,000
  rows takes 0.2 s, however few the points. The lanes take 0.01 s.
"""

from chalkfit.series.drawing import draw_curve
from chalkfit.series.filtering import Errors, given_earlier, log_density
from chalkfit.series.kernels import KERNELS, Kernel
from chalkfit.series.process import Component, Process
from chalkfit.series.smoothing import given_others

__all__ = [
    "KERNELS",
    "Component",
    "Errors",
    "Kernel",
    "Process",
    "draw_curve",
    "given_earlier",
    "given_others",
    "log_density",
]
