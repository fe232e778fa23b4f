"""Every number of parameters at which inference changes its way, and the choice of method.

These say what is tried. The constants that tune one method stand beside that method. None is a sharp edge: each marks
where a cost grows past about a second, or where a method stopped working in trials.
"""

# Up to so many parameters, a grid is cheap enough to be computed unasked: where sampling is in doubt, and to judge the
# Gaussian under the method "map". Its points grow by a factor of about 30 with each parameter.
MOST_FOR_A_SPARE_GRID = 3

# Up to so many, weighing draws from one fixed distribution works: from the peak's Gaussian, or from the prior. With
# more, a few draws carry all the weight.
MOST_FOR_PLAIN_WEIGHTS = 12
# Between separate peaks, more uneven weights are borne, since no other sampler crosses the valleys.
MOST_BETWEEN_PEAKS = 30
# An ensemble needs twice as many walkers as parameters, and its steps shorten as they grow.
MOST_FOR_ENSEMBLES = 20
# A dense metric costs the square of the parameters in every step of NUTS, and is estimated from a few thousand draws.
MOST_FOR_A_DENSE_METRIC = 150

# Up to so many, a function or a Stan program, whose curvature is taken by differences, gets one more round of search.
MOST_FOR_A_LONG_FUNCTION_SEARCH = 6
MOST_FOR_A_LONG_PROGRAM_SEARCH = 12
# So many parameters' tails are followed, each by a dozen climbs. The widest come first.
MOST_TAILS_FOLLOWED = 30
# Up to so many, every bounded parameter is tried against its bound. With more, only those that ran towards it.
MOST_FOR_PROBING_EVERY_BOUND = 50
# A larger hierarchy is climbed from its pooled fit alone.
MOST_FOR_A_HIERARCHY_SEARCH = 100
# A Hessian takes two gradients for each parameter, several times over. With more, no peaks are weighed, a Stan
# program's mode is not looked for, and no covariance is reported.
MOST_FOR_A_HESSIAN = 300
# Beyond, nearly all parameters are levels, and sparse solves are quicker.
MOST_FOR_DENSE_SOLVES = 600
# Telling what the data measure takes an eigendecomposition, which costs the cube of the parameters.
MOST_FOR_IDENTIFIABILITY = 1500
