"""Sizes past which input is refused. Those for tables stand beside their reader."""

MODEL_CHARACTERS = 200_000
STATEMENTS = 2_000
NESTING = 150  # operations inside one another in one statement
OPERATIONS = 20_000  # in one expression, with its functions and definitions written out
PARAMETERS = 5_000  # counting each level
CORRELATED = 8  # parameters in one line
ROWS_IN_SERIES = 100_000  # of a likelihood with random curves
STATES = 100  # in differential equations and reactions
LISTED_DOSES = 200  # times that are written out, where a range with `every` counts as one
DOSES = 10_000  # in one trajectory
TRAJECTORIES = 10_000  # of one likelihood
SUMMANDS = 5_000  # in a mean, sd or sum that holds parameters
JEFFREYS_PARAMETERS = 24
JEFFREYS_GROUPS = 200  # combinations of levels in the likelihoods of a model with such a prior
DRAWS = 64_000
DRAWN_VALUES = 40_000_000  # draws times quantities
QUANTITIES_WITH_DRAWS = 20_000  # which leaves each the 2,000 draws that sampling starts with
GRID_PARAMETERS = 4
GRID_POINTS = 30_000_000
