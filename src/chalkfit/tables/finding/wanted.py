"""The names by which a table is known."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from chalkfit.tables.headings import Headings, as_pattern, loose_key, place_named
from chalkfit.tables.spelling import is_number


@dataclass(frozen=True)
class Wanted:
    """Headers, patterns such as "Rep *", and places such as "column 2". A table need not have them all."""

    names: tuple[str, ...] = ()
    # Those that it may have instead, such as the names of its columns once they are stacked. They only break ties.
    also: tuple[str, ...] = ()
    # Text that the model compares cells with, which therefore is no header and no unit.
    cell_texts: frozenset[str] = frozenset()
    # Pairs of a name that a column goes by once it is read, and one of `names` that it is read from.
    stand_ins: frozenset[tuple[str, str]] = frozenset()

    @property
    def is_by_place(self) -> bool:
        return any(map(place_named, self.names))

    @property
    def spans_columns(self) -> bool:
        """Whether it names a place beyond the first."""
        return any((place_named(name) or 1) > 1 for name in self.names)

    @property
    def every(self) -> tuple[str, ...]:
        return (*self.names, *self.also)

    def held_by(self, headings: Headings) -> list[str]:
        """A stand-in counts only in place of its original: a column "Well" is of no use beside the wells to stack."""
        held = [name for name in self.names if headings.holds(name)]
        needless = {loose_key(stand_in) for stand_in, original in self.stand_ins if original in held}
        return held + [name for name in self.also if loose_key(name) not in needless and headings.holds(name)]

    def worth(self, held: Collection[str]) -> tuple[int, int]:
        """Greater for the table, or the row, that is likelier to be meant."""
        return sum(name in held for name in self.names), len(held)

    def among(self, texts: Iterable[str]) -> set[str]:
        """Those that a row with these cells would have, if it were the header."""
        if not self.every:
            return set()
        cells = set(texts)
        keys = set(map(loose_key, cells))
        found = {name for key, name in self._by_key.items() if key in keys}
        words = [text for text in cells if not is_number(text)] if self._patterns else []
        return found | {name for name, fits in self._patterns.items() if any(map(fits, words))}

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {loose_key(name): name for name in reversed(self.every)}

    @cached_property
    def _patterns(self) -> dict[str, Callable[[str], bool]]:
        """A bare * fits any row, so it finds none."""
        return {name: fits for name in self.names if name.strip("* ") and (fits := as_pattern(name))}
