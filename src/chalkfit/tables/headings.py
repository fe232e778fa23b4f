"""What a table's columns are called, and which of them a name in a model means."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from chalkfit.tables.areas import Area
from chalkfit.tables.spelling import header_key, read_number
from chalkfit.tables.wells import well_name

_BY_PLACE = re.compile(r"column +(\d{1,6})", re.IGNORECASE)


@dataclass(frozen=True)
class Heading:
    name: str  # no other column has it
    own: str = ""  # its cell in the header
    place: int = 0  # as in "column 3"; 0 for a column that is not from the file
    unit: str = ""
    others: tuple[str, ...] = ()  # its cells in the further rows of the head, and what else it goes by
    # For each row of the head, the header's first: its cell there, or the one that spans it.
    groups: tuple[str, ...] = ()
    is_statistic: bool = False  # whether it holds the SD, the count or the like of another column
    is_spanned: bool = False  # whether it is taken for a replicate only because it has no header
    area: Area | None = None  # the part of the file that it is from, if the table has several

    @classmethod
    def named(cls, name: str, unit: str = "") -> "Heading":
        return cls(name, name, unit=unit, groups=(name,))


def loose_key(text: str) -> str:
    """Equal for "# X" and "x", A01 and A1, and 0.50 and 0,5. The # may be a comment sign or a part of the name."""
    key = header_key(text).lstrip("# ")
    number = read_number(key) if key[-1:].isdigit() else None
    if number and not number.mark and not number.is_ambiguous:
        return repr(number.readings[0] + 0.0)
    return well_name(key) or key


# From the strictest to the loosest: "t" and "T" are two columns where a table has both.
KEYS: tuple[Callable[[str], str], ...] = (str.strip, header_key, loose_key)


def place_named(text: str) -> int | None:
    match = _BY_PLACE.fullmatch(text.strip())
    return int(match[1]) if match else None


def as_pattern(text: str) -> Callable[[str], bool] | None:
    """A test of headers, if the text has a *, which stands for any characters."""
    if "*" not in text:
        return None
    first, *middle, last = map(re.escape, header_key(text).split("*"))
    # Taking each piece at its first chance keeps the time linear, however many stars there are.
    pattern = re.compile(first + "".join(f"(?>.*?{piece})" for piece in middle) + f".*{last}")
    return lambda header: bool(pattern.fullmatch(header_key(header)))


class Headings(Sequence[Heading]):
    def __init__(self, headings: Iterable[Heading]) -> None:
        self._all = tuple(_told_apart(list(headings)))
        self._indices: dict[tuple[int, int], dict[str, list[int]]] = {}

    def __len__(self) -> int:
        return len(self._all)

    def __getitem__(self, position):  # type: ignore[no-untyped-def]
        return self._all[position]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(heading.name for heading in self._all)

    def find(self, text: str) -> list[int]:
        """The columns that the text could mean."""
        if found := self._find_among(text, 0):
            return found
        place = place_named(text)
        at_place = [n for n, heading in enumerate(self._all) if heading.place == place] if place else []
        return at_place or self._find_among(text, 1)

    def holds(self, text: str) -> bool:
        """Whether it has a column of this name, or one that fits this pattern."""
        if self.find(text):
            return True
        fits = as_pattern(text)
        return fits is not None and any(fits(name) for heading in self._all for name in _all_names(heading))

    def _find_among(self, text: str, tier: int) -> list[int]:
        for strictness, key in enumerate(KEYS):
            if (tier, strictness) not in self._indices:
                index = self._indices[tier, strictness] = defaultdict(list)
                for n, heading in enumerate(self._all):
                    for name in set(map(key, _TIERS[tier](heading))):
                        index[name].append(n)
            if found := self._indices[tier, strictness].get(key(text)):
                return found
        return []


def _first_names(heading: Heading) -> list[str]:
    return [heading.name, heading.own] if heading.own else [heading.name]


def _other_names(heading: Heading) -> list[str]:
    with_unit = [f"{heading.own} ({heading.unit})", f"{heading.own} [{heading.unit}]"] if heading.unit else []
    return [*heading.others, *with_unit]


def _all_names(heading: Heading) -> list[str]:
    return [*_first_names(heading), *heading.others]


_TIERS = (_first_names, _other_names)


def _told_apart(headings: list[Heading]) -> Iterator[Heading]:
    uses = Counter(heading.name for heading in headings)
    for position, heading in enumerate(headings, 1):
        if uses[heading.name] == 1:
            yield heading
        else:
            yield replace(heading, name=f"{heading.name} (column {heading.place or position})")
