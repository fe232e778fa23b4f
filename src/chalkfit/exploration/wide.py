"""Whether a table is wide, and the `columns(...)` line that stacks it. `explore` and `new` both ask here."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from chalkfit.errors import DataError, ModelError, OptionError, counted, listing
from chalkfit.exploration.clues import clues_in
from chalkfit.exploration.data_lines import Unshaped, columns_call, model_of
from chalkfit.exploration.headers import CLUSTERS, ERRORS, VARIED, Meaning, read_header
from chalkfit.exploration.numbering import replicate_noun, stem_of
from chalkfit.exploration.side_by_side import Across, Purpose, Run, Signs, across_of
from chalkfit.exploration.timing import is_time
from chalkfit.tables import Table
from chalkfit.tables.headings import as_pattern, loose_key
from chalkfit.tables.reshaping.picking import Item, Pick, pick
from chalkfit.tables.spelling import header_key, quoted

# The model's names for the stacked readings, and for their headers where those are the x of a curve.
Y, X = "y", "x"
_MOST_IN_A_LIST = 4  # More are written as a range.
_OTHER_NAMES = ("condition", "series", "header")  # for `by`, where the table has a column of the fitting name
_ROWS_OF_A_HEAD = 4


@dataclass(frozen=True)
class Wide:
    across: Across
    items: Sequence[Item]
    picks: Sequence[Pick]
    by: str
    axes: Sequence[str]  # the headers, in the stacked table, of what the readings may be drawn against
    are_means: bool = False
    asked_as: str | None = None  # the user's own words for the columns, such as "Rep *"

    @property
    def call(self) -> str:
        return columns_call(self.items)

    @property
    def line(self) -> str:
        return f"data {Y} = {self.call} by {self.by}"

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(one.label for one in self.picks))

    @property
    def description(self) -> str:
        """Such as: 96 wells, "A1" to "H12"."""
        labels = list(map(quoted, self.labels))
        named = listing(labels) if len(labels) <= _MOST_IN_A_LIST else f"{labels[0]} to {labels[-1]}"
        if len(labels) < len(self.picks):
            return f"{counted(len(self.picks), 'column')} of replicates, under {named}"
        if self.across is Across.SETTINGS:
            kind = "times" if is_time(self.labels[-1]) else "numbers"
            return f"{len(labels):,} columns with {kind} as headers, {named}"
        return f"{len(labels):,} {self.across.value}, {named}"


def find_wide(
    data: Unshaped,
    purpose: Purpose,
    x: str | None = None,
    y: str | None = None,
    others: Sequence[str] = (),
    across: Across | None = None,
) -> Wide | None:
    """All after the purpose is what the user has said. A `y` that is one column leaves nothing to stack."""
    table = data.tables[0]
    is_x_given = x is not None and table.has(x)
    named = {position for header in filter(None, [x, *others]) for position in table.headings.find(header)}
    signs = Signs(table, [column for column in clues_in(table) if column.place not in named], purpose, is_x_given)
    if y is not None and (y != Y or table.has(Y)):
        items = items_named(table, y)
        picks = pick(table, items, named) if items else []
        run = Run(_across(picks, across), picks) if picks else None
    else:
        run = None if runs_down(table) else signs.clearest()
        items = items_for(table, run) if run else []
    if not (run and items) or Y in set(table.headers) - {table.headers[one.position] for one in run.picks}:
        return None
    by = _name_for(data, run, signs, x)
    side = [table.column(x)] if x and is_x_given else signs.side
    axes = [X] if by == X else [column.header for column in side]
    return Wide(run.across, items, run.picks, by, axes, _are_means(table, run.picks), y)


def _across(picks: Sequence[Pick], said: Across | None) -> Across:
    """Conditions that are numbers, such as doses, may still be the x of a curve."""
    seen = across_of([one.label for one in picks], is_asked_for=True)
    return seen if said is None or (said, seen) == (Across.CONDITIONS, Across.SETTINGS) else said


def items_named(table: Table, text: str) -> list[Item]:
    """Of an option that means several columns: a pattern, a header that spans some, or a whole `columns(...)`."""
    matches = table.headings.find(text)
    is_a_span = sum(loose_key(text) in map(loose_key, heading.groups) for heading in table.headings) > 1
    if is_a_span or (not matches and as_pattern(text) and not text.startswith("columns(")):
        return [(text,)]
    if matches or not text.startswith("columns("):
        return []
    try:
        return list(model_of([f"data {Y} = {' '.join(text.split())}"], Y, "--y").columns[Y].stack)
    except ModelError as error:
        raise OptionError(str(error).replace("--y, line 1", "--y", 1)) from None


def runs_down(table: Table) -> bool:
    """Whether the headers seem to stand in the first column: it holds names, and a time or the like comes early."""
    first = table.column_at(0)
    if len(table.headers) < _ROWS_OF_A_HEAD or len(table) < 2 or np.isfinite(first.readable()[0]).any():
        return False
    texts = [first.text_at(row) for row in range(min(len(table), _ROWS_OF_A_HEAD))]
    clues = {row: read_header(text) for row, text in enumerate(texts) if stem_of(text) == text}
    axes = [row for row, clue in clues.items() if clue.meaning in VARIED and clue.word]
    if not axes or len(axes) == len(table):
        return False
    # What is varied moves on from one column to the next.
    cells = [column.text_at(axes[0]) for column in table.columns[1:_ROWS_OF_A_HEAD]]
    is_headed = any(heading.own and not heading.own.isdigit() for heading in table.headings[1:])
    return not is_headed and len(set(cells)) == len(cells)


def items_for(table: Table, run: Run) -> list[Item]:
    """The shortest way to name just these columns. Empty if a model could not."""
    for items in _spellings(run):
        with suppress(DataError):
            columns_call(items)
            if pick(table, items) == list(run.picks):
                return items
    return []


def _spellings(run: Run) -> Iterator[list[Item]]:
    labels = list(dict.fromkeys(one.label for one in run.picks))
    start = labels[0].rstrip("0123456789")
    if run.across is Across.REPLICATES and len(labels) > 1 and len(start) > 1:
        yield [(f"{start}*",)]  # It also suits a file with more of them.
    if len(labels) > _MOST_IN_A_LIST:
        neighbours = groupby(enumerate(run.picks), lambda pair: pair[1].position - pair[0])
        stretches = [[one.label for _, one in own] for _, own in neighbours]
        yield [(own[0], own[-1]) if own[0] != own[-1] else (own[0],) for own in stretches]
    yield [(label,) for label in labels]


def _name_for(data: Unshaped, run: Run, signs: Signs, x: str | None) -> str:
    """The model's name for the headers. A map is joined by it, and the table's own columns keep theirs."""
    if run.across is Across.SETTINGS and ((x == X and not signs.is_x_given) or _are_x(run, signs)):
        return X
    if key := _key_in_maps(data.maps, run):
        return key
    noun = replicate_noun(stem_of(run.picks[0].label)) or "replicate"
    fitting = {Across.WELLS: "well", Across.REPLICATES: noun}.get(run.across, "group")
    if run.across is Across.WELLS and not signs.table.has(fitting):
        return fitting
    names = (fitting, *_OTHER_NAMES)
    return next((name for name in names if not any(t.has(name) for t in (signs.table, *data.maps))), "stacked")


def _are_x(run: Run, signs: Signs) -> bool:
    """Whether numbers as headers are the x of a curve. Otherwise a column is, and they are conditions."""
    purpose = signs.purpose
    if purpose.has_x is False or signs.is_x_given or signs.table.has(X):
        return False
    side = [column for column in signs.side if (column.distinct > 1 and not column.counts_rows) or column.words.word]
    if not side:
        return True
    down = {column.meaning if column.is_quantity and not column.words.is_step else Meaning.TIME for column in side}
    if is_time(run.picks[-1].label):
        return Meaning.TIME not in down and purpose.usual_x not in (Meaning.DOSE, Meaning.SETTING)
    if any(column.repeats for column in side):
        return True
    return purpose.usual_x is not None and down.isdisjoint({purpose.usual_x, Meaning.X, Meaning.UNKNOWN})


def _key_in_maps(maps: Sequence[Table], run: Run) -> str | None:
    """The header of a map's column that lists the stacked headers, if a model can have it as a name."""
    labels = {loose_key(one.label) for one in run.picks}
    for column in (column for table in maps for column in table.columns):
        name = header_key(column.header)
        is_a_label = read_header(name).meaning in (*CLUSTERS, Meaning.CONDITION) or name in ("name", "label", "header")
        listed = set(map(loose_key, column.labels()[~column.missing].tolist()))
        if is_a_label and name.isidentifier() and 2 * len(labels & listed) > min(len(labels), len(listed)):
            return name
    return None


def _are_means(table: Table, picks: Sequence[Pick]) -> bool:
    """Whether each is followed by its error."""
    following = [table.headings[one.position + 1] for one in picks if one.position + 1 < len(table.headers)]
    errors = [heading for heading in following if heading.is_statistic or read_header(heading.name).meaning in ERRORS]
    return len(errors) == len(picks) > 1
