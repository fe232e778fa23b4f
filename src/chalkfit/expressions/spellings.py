"""The ways in which an operation can be written: in Stan, and as mathematics in LaTeX and MathML."""

from enum import IntEnum, auto
from typing import NamedTuple


class Precedence(IntEnum):
    """How tightly Stan code binds. A part that binds less than its place demands gets brackets."""

    OR = auto()
    AND = auto()
    COMPARISON = auto()
    SUM = auto()
    PRODUCT = auto()
    SIGN = auto()
    ATOM = auto()


class StanCall(NamedTuple):
    # Such as "fmin({0}, {1})". The arguments come without brackets. None if Stan has the same name for it.
    template: str | None = None
    takes_vectors: bool = True  # whether it gives one value for each element
    # Whether reals and vectors may stand in any mix. If not, a vector after the first makes all arguments vectors.
    takes_any_mix: bool = True


class StanOperator(NamedTuple):
    """A sign between two operands, or before one."""

    sign: str
    precedence: Precedence
    takes_vectors: bool = True


class StanConstruct(NamedTuple):
    """It branches or sums, so the Stan writer has code of its own for it."""

    takes_vectors: bool


StanSpelling = StanCall | StanOperator | StanConstruct


class AsTyped(NamedTuple):
    """The name or sign that the user typed."""


class Glyph(NamedTuple):
    """A sign that keyboards lack, such as ≤."""

    character: str


class Radical(NamedTuple):
    degree: int


class Fenced(NamedTuple):
    fences: str  # the left one and the right one


class Subscripted(NamedTuple):
    word: str
    subscript: str


MathSpelling = AsTyped | Glyph | Radical | Fenced | Subscripted
