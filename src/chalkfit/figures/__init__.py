"""Figures for a paper. Each function returns a Matplotlib figure and changes no global setting."""

from chalkfit.figures.canvas import Plot, render
from chalkfit.figures.fitted import fit
from chalkfit.figures.pairs import contours, corner

__all__ = ["Plot", "contours", "corner", "fit", "render"]
