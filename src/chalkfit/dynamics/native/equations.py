"""How the integrator sees a system. `writing.py` writes a file with these names for each, to be compiled in its place.

If the rates hold the time outside their comparisons, it is one more state, called the clock. Those functions that
write a vector take the number of directions to fill in.
"""

from chalkfit.arrays import Floats
from chalkfit.dynamics.native.work import Work

SIZE = 0  # the states, with the clock
CLOCK = 0  # its place, or -1
INPUTS = 0
EVENTS = 0  # kinds of event: first the doses, then the switches
DOSES = 0
ONSETS = 0  # as in `System`
MAY_HIDE_PULSES = 0
START = 0.0
# Of a small linear system: its states, and one more if it has a constant term. Otherwise 0.
COLUMNS = 0


def start_values(work: Work, vector: Floats, directions: int, out: Floats) -> None:
    """They do not depend on the vector."""


def rates(work: Work, vector: Floats, directions: int, out: Floats) -> None:
    """How fast the vector changes."""


def column_of_rates(work: Work, column: int, vector: Floats, directions: int, out: Floats) -> None:
    """Of a linear system: the coefficients of one state or, after those, the constant terms."""


def outcomes(work: Work, vector: Floats) -> float:
    """A number that changes if any comparison of a state does."""
    return 0.0


def jacobian(work: Work, vector: Floats, out: Floats) -> None:
    """Writes those derivatives of the states' rates by the states that are not always zero, as a matrix."""


def add_bends(work: Work, vector: Floats, directions: int, out: Floats) -> None:
    """Adds to each direction of `out` how much its rates change as the states move by those of `out`."""


def event_time(work: Work, event: int, vector: Floats, directions: int, out: Floats) -> None:
    """When this kind of event is next due, in the place of the first state. Infinite or NaN if never."""


def give_dose(work: Work, event: int, vector: Floats, directions: int, out: Floats) -> None:
    """Adds the next dose of this kind to `out`."""
