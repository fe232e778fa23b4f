"""Hamiltonian Monte Carlo on our own gradient, for a density that Stan is not given.

All chains take the same number of steps, so that they share the overhead of each call.

- `paths.py`: one move of every chain.
- `tuning.py`: the warm-up, which finds the metric, the step size and the length of a path.
- `sampler.py`: attempts, the budget, and the draws as four chains.
"""
