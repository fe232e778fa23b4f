"""The ways in which an operation can be written: in Stan, and as mathematics in LaTeX and MathML."""

from dataclasses import dataclass
from enum import IntEnum, auto


class Precedence(IntEnum):
    """How tightly Stan code binds. A part that binds less than its place demands gets brackets."""

    OR = auto()
    AND = auto()
    COMPARISON = auto()
    SUM = auto()
    PRODUCT = auto()
    SIGN = auto()
    ATOM = auto()


@dataclass(frozen=True)
class StanCall:
    # Such as "fmin({0}, {1})". The arguments come without brackets. None if Stan has the same name for it.
    template: str | None = None
    takes_vectors: bool = True  # whether it gives one value for each element


@dataclass(frozen=True)
class StanOperator:
    """A sign between two operands, or before one."""

    sign: str
    precedence: Precedence
    takes_vectors: bool = True


@dataclass(frozen=True)
class StanConstruct:
    """It branches or sums, so the Stan writer has code of its own for it."""

    takes_vectors: bool


StanSpelling = StanCall | StanOperator | StanConstruct


@dataclass(frozen=True)
class AsTyped:
    """The name or sign that the user typed."""


@dataclass(frozen=True)
class Glyph:
    """A sign that keyboards lack, such as ≤."""

    character: str


@dataclass(frozen=True)
class Radical:
    degree: int


@dataclass(frozen=True)
class Fenced:
    fences: str  # the left one and the right one


@dataclass(frozen=True)
class Subscripted:
    word: str
    subscript: str


MathSpelling = AsTyped | Glyph | Radical | Fenced | Subscripted
