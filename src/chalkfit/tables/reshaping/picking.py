"""Which columns a list, a range or a pattern in `columns(...)` means."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from chalkfit.errors import DataError, listing
from chalkfit.tables.headings import KEYS, as_pattern, place_named
from chalkfit.tables.spelling import quoted
from chalkfit.tables.strays.outline import stem
from chalkfit.tables.strays.words import names_an_axis, summary_wording
from chalkfit.tables.summary_columns import summary_columns
from chalkfit.tables.table import Table

# One header or pattern, or the first and the last header of a range.
Item = tuple[str, ...]

_NEVER_MEASURED = {"mean", "geometric mean", "median", "sd", "standard error", "variance", "cv", "count", "interval"}


class Pick(NamedTuple):
    position: int
    label: str


def pick(table: Table, items: Sequence[Item], spared: Collection[int] = ()) -> list[Pick]:
    """In the order written. No range or pattern takes the columns `spared`, which the model reads otherwise."""
    picker = _Picker(table)
    picked = [one for item in items for one in picker.of_item(item, spared)]
    for position, count in Counter(one.position for one in picked).items():
        if count > 1:
            raise DataError(f"{quoted(table.headers[position])} is named twice, so it would count twice. Name it once.")
    _refuse_doubtful_spans(table, picked)
    return picked


def require_same_picks(tables: Sequence[Table], items: Sequence[Item]) -> None:
    """Where files have their columns in different orders, a range would leave out in one what it takes in another."""
    for item in [item for item in items if len(item) == 2 and not place_named(item[0])]:
        holders = [table for table in tables if all(map(table.has, item))]
        taken = [{table.headers[one.position] for one in _Picker(table).of_item(item, ())} for table in holders]
        for table, own in zip(holders, taken, strict=True):
            for header in sorted(set().union(*taken).intersection(table.headers) - own):
                raise DataError(
                    f"In {table.source}, {quoted(header)} stands outside {quoted(item[0])} to {quoted(item[1])}, but "
                    "in another file it stands within. Name the columns in a list, or with a pattern."
                )


class _Picker:
    def __init__(self, table: Table) -> None:
        self._table = table
        depth = max(len(heading.groups) for heading in table.headings)
        # What each column is called: in each row of the head, and then in full.
        self._levels = [[(*heading.groups, *[""] * depth)[n] for heading in table.headings] for n in range(depth)]
        self._levels.append(list(table.headers))
        self._indices: dict[tuple[int, int], dict[str, list[int]]] = {}

    def of_item(self, item: Item, spared: Collection[int]) -> list[Pick]:
        if len(item) == 2:
            return self._screened(self._range(*item), spared)
        level, positions = self._named(item[0])
        if positions:
            picked = self._without_statistics([Pick(position, self._label(level, position)) for position in positions])
            self._refuse_other_quantities(picked, level)
            return picked
        if fits := as_pattern(item[0]):
            for labels in self._levels:
                if found := [Pick(position, text) for position, text in enumerate(labels) if text and fits(text)]:
                    return self._screened(found, spared)
        raise self._not_found(item[0])

    def _named(self, text: str) -> tuple[int, list[int]]:
        for strictness, key in enumerate(KEYS):
            for level, labels in enumerate(self._levels):
                if (level, strictness) not in self._indices:
                    index = self._indices[level, strictness] = {}
                    for position, own in enumerate(labels):
                        index.setdefault(key(own), []).append(position)
                if text.strip() and (found := self._indices[level, strictness].get(key(text))):
                    return level, found
        return len(self._levels) - 1, self._table.headings.find(text)

    def _range(self, first: str, last: str) -> list[Pick]:
        (level, starts), (_, ends) = self._named(first), self._named(last)
        for text, positions in ((first, starts), (last, ends)):
            if not positions:
                raise self._not_found(text)
            if positions[-1] - positions[0] >= len(positions):
                self._table.position(text)
        if starts[0] > ends[-1]:
            raise DataError(
                f"In {self._table.source}, {quoted(last)} stands before {quoted(first)}. "
                f"Write {quoted(last)} to {quoted(first)}."
            )
        return [Pick(position, self._label(level, position)) for position in range(starts[0], ends[-1] + 1)]

    def _label(self, level: int, position: int) -> str:
        return self._levels[level][position] or self._table.headers[position]

    def _not_found(self, text: str) -> DataError:
        try:
            self._table.position(text)
        except DataError as error:
            return error
        raise AssertionError(text)

    def _without_statistics(self, picked: list[Pick]) -> list[Pick]:
        return [one for one in picked if not self._table.headings[one.position].is_statistic] or picked

    def _refuse_other_quantities(self, span: Sequence[Pick], level: int) -> None:
        """A header may span a small table of its own, with a dose beside each reading."""
        for labels in self._levels[:level] + self._levels[level + 1 : -1]:
            texts = [labels[one.position] for one in span]
            odd = [text for text in texts if names_an_axis(text) or "%" in text]
            if odd and len(set(map(stem, texts))) > 1 and len(odd) < len(texts):
                names = listing(quoted(self._table.headers[one.position]) for one in span)
                raise DataError(
                    f"In {self._table.source}, {quoted(span[0].label)} spans {names}. {quoted(odd[0])} seems to be no "
                    "replicate of the others. Name the columns to stack one by one."
                )

    def _screened(self, picked: list[Pick], spared: Collection[int]) -> list[Pick]:
        """Columns that are not named one by one may hold a mean or an SD unnoticed."""
        picked = self._without_statistics([one for one in picked if one.position not in spared] or picked)
        statistics = [_statistics_in(self._table.headings[one.position].own) for one in picked]
        places = [n for n, own in enumerate(statistics) if own] if len(set(statistics)) > 1 else []
        if places := places or summary_columns(self._table, [one.position for one in picked]):
            summaries = [quoted(picked[n].label) for n in places]
            raise DataError(
                f"In {self._table.source}, this takes in {listing(summaries)}, which may sum up other columns and "
                "would then count as further measurements. Name the columns to stack in a list, or in several ranges."
            )
        return picked


def _statistics_in(header: str) -> frozenset[str]:
    """ "Std 1" is a standard, and "N2" a well."""
    wording = summary_wording(header)
    if wording is None or wording.may_be_a_name or (not wording.is_whole and header[-1].isdigit()):
        return frozenset()
    return frozenset(_NEVER_MEASURED.intersection(wording.statistics))


def _refuse_doubtful_spans(table: Table, picked: Sequence[Pick]) -> None:
    """A header that is not merged may stand over the middle of its replicates, and a last column may be a mean."""
    headings = table.headings
    sizes = list(Counter(one.label for one in picked).values())
    spanned = [one for one in picked if headings[one.position].is_spanned and one.label != table.headers[one.position]]
    if not spanned or len(set(sizes)) == 1:
        return
    before = picked[0].position - 1
    is_centred = before >= 0 and headings[before].is_spanned
    if is_centred or set(sizes[:-1]) == {1}:
        doubtful = spanned[-1] if not is_centred else Pick(before, picked[0].label)
        name = quoted(table.headers[doubtful.position])
        raise DataError(
            f"In {table.source}, {name} has no header. It could be a replicate of {quoted(doubtful.label)}, or "
            "something else, such as a mean. Name the columns by their places, as in "
            'columns("column 2" to "column 4"), or '
            "give each a header."
        )
