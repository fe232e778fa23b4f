"""Figures for a paper. Each function returns a Matplotlib figure and changes no global setting."""

from chalkfit.figures.canvas import Plot
from chalkfit.figures.chains import ranks, trace
from chalkfit.figures.components import random_curves
from chalkfit.figures.forest import comparison, intervals
from chalkfit.figures.of_fit.fitted import fit
from chalkfit.figures.of_groups.group_intervals import by_group
from chalkfit.figures.of_groups.plate_maps import plate_map
from chalkfit.figures.of_groups.sheets import sheet
from chalkfit.figures.over_time import states
from chalkfit.figures.pairs import contours, corner
from chalkfit.figures.prior_data import prior_curves, prior_ecdfs
from chalkfit.figures.prior_densities import prior_posterior, priors
from chalkfit.figures.raw_data import ecdf, scatter
from chalkfit.figures.rendering import render

__all__ = [
    "Plot",
    "by_group",
    "comparison",
    "contours",
    "corner",
    "ecdf",
    "fit",
    "intervals",
    "plate_map",
    "prior_curves",
    "prior_ecdfs",
    "prior_posterior",
    "priors",
    "random_curves",
    "ranks",
    "render",
    "scatter",
    "sheet",
    "states",
    "trace",
]
