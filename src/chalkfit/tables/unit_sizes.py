"""What a written unit measures, and how large it is. That tells µM from nM, and knows hr for h.

A library of units would take longer to load than a small fit takes, and refuses the words of a lab, such as cells/mL.
"""

import math
import re
from collections.abc import Hashable
from dataclasses import dataclass

from chalkfit.tables.time_spelling import seconds_in

_ROUNDING = 1e-9


@dataclass(frozen=True)
class UnitSize:
    powers: frozenset[tuple[Hashable, float]] = frozenset()  # of each base, such as the metre
    decades: float = 0.0  # the logarithm of its size in those bases, which no power can overflow

    @classmethod
    def of_base(cls, base: Hashable, decades: float = 0.0) -> "UnitSize":
        return cls(frozenset({(base, 1)}), decades)

    def __mul__(self, other: "UnitSize") -> "UnitSize":
        powers = dict(self.powers)
        for base, power in other.powers:
            powers[base] = powers.get(base, 0) + power
        return UnitSize(frozenset(item for item in powers.items() if item[1]), self.decades + other.decades)

    def __pow__(self, exponent: float) -> "UnitSize":
        return UnitSize(frozenset((base, power * exponent) for base, power in self.powers), self.decades * exponent)

    def is_other_size_of(self, other: "UnitSize") -> bool:
        return self.powers == other.powers and abs(self.decades - other.decades) > _ROUNDING


_PREFIXES = {
    "f": -15,
    "p": -12,
    "n": -9,
    "u": -6,
    "µ": -6,
    "μ": -6,
    "m": -3,
    "c": -2,
    "d": -1,
    "": 0,
    "k": 3,
    "M": 6,
    "G": 9,
}
_LITRE = UnitSize.of_base("m", -1) ** 3
_TAKE_PREFIXES = {
    **{base: UnitSize.of_base(base) for base in ("s", "m", "g", "mol", "V", "A", "W", "J", "N", "F", "S", "U")},
    **{base: UnitSize.of_base(base) for base in ("Pa", "eV", "Da", "Ω", "bar", "cal", "bp", "OD")},
    "L": _LITRE,
    "l": _LITRE,
    "M": UnitSize.of_base("mol") * _LITRE**-1,
    "Hz": UnitSize.of_base("s") ** -1,
}
_FACTOR = re.compile(r"([^\W\d_]+|%)\^?(-?[1-4])?")
_PLAIN_POWERS = str.maketrans("⁻¹²³", "-123")
# Of units whose size is unknown, uT is still µT, and ml is mL.
_ONE_SPELLING = str.maketrans("µμL", "uul", " ")


def size_of(unit: str) -> UnitSize | None:
    """None if it cannot be read, or can be read in two ways, as J/mol K can."""
    above, *below = (part.strip() for part in unit.translate(_PLAIN_POWERS).split("/"))
    factors = [(text, 1) for text in re.split("[ *·]+", above) if text != "1"] + [(text, -1) for text in below]
    found = UnitSize()
    for text, sign in factors:
        if not (match := _FACTOR.fullmatch(text)):
            return None
        found *= _size_of_word(match[1]) ** (sign * int(match[2] or 1))
    return found


def are_same_unit(first: str, second: str) -> bool:
    one, other = size_of(first), size_of(second)
    if one is None or other is None:
        return first.translate(_ONE_SPELLING) == second.translate(_ONE_SPELLING)
    return one.powers == other.powers and not one.is_other_size_of(other)


def _size_of_word(word: str) -> UnitSize:
    for prefix, decades in _PREFIXES.items():
        if word.startswith(prefix) and (base := _TAKE_PREFIXES.get(word.removeprefix(prefix))):
            return UnitSize(base.powers, base.decades + decades)
    seconds = seconds_in(word)
    return UnitSize.of_base("s", math.log10(seconds)) if seconds else UnitSize.of_base(word.translate(_ONE_SPELLING))
