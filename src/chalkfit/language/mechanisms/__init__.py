"""Rates, reactions, start values and doses, as systems to solve. Only a model that has them imports this.

states.py       which names are states, and in which time
rates.py        their rates, from equations and from reactions, and their start values
doses.py        the lines with +=
systems.py      those that bear on each other, as one `Mechanism`
slips.py        equations that are surely not the ones that were meant
resolving.py    these steps in order
differences.py  a difference of states as the argument of a distribution
"""

from chalkfit.language.mechanisms.resolving import resolve_mechanisms

__all__ = ["resolve_mechanisms"]
