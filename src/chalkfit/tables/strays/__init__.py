"""Rows that stand among the data without being measurements: summaries, settings and rows that are commented out."""

from chalkfit.tables.strays.screen import Screen
from chalkfit.tables.strays.stray import Stray

__all__ = ["Screen", "Stray"]
