"""The posterior of the parameters that all rows share, with each row's hidden value integrated out.

integrands.py   each row's density as a function of its hidden value
rules.py        the integral of that: in closed form, or by quadrature
information.py  the curvature that is left for the shared parameters
posterior.py    the sum over the rows, and which models allow all this
"""
