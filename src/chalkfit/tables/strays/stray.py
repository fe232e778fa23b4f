"""What is said of a row that seems not to be a measurement."""

from typing import NamedTuple


class Stray(NamedTuple):
    description: str  # follows "is in"
    if_measured: str  # what to do if it is a measurement after all
