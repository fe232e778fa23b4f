"""From parameters as written to free coordinates, which run over all real numbers.

Choices, and their reasons:

- `correlated` becomes ordinary priors, each given the ones before (`language/correlations.py`). Prior draws, new levels
  and Stan then need no case of their own.
- Correlated parameters get their coordinates together (`transforms/joint.py`). One at a time, an intercept and a slope
  diverged wherever x lay far from zero.

In a hierarchy the sampler moves each level's distance from its expected value, in units of its expected spread, given
the parameters above it (`transforms/coordinates.py`). That is the non-centred form where a level has little data, and
the centred form where it has much.
"""
