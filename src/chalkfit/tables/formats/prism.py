"""The data tables of GraphPad Prism's .pzfx files."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from xml.parsers import expat

import numpy as np

from chalkfit.errors import DataError, counted, listing
from chalkfit.tables import capacity
from chalkfit.tables.finding.candidates import Candidate
from chalkfit.tables.headings import Heading, Headings
from chalkfit.tables.places import CellOrigin, Places
from chalkfit.tables.sheet import Sheet
from chalkfit.tables.spelling import label, quoted
from chalkfit.tables.table import Table

_OPENING = re.compile(rb"(?s)(?:\xef\xbb\xbf)?\s*<.{0,2000}?GraphPadPrismFile")
_TABLES = ("Table", "HugeTable")
_COLUMNS = ("RowTitlesColumn", "XColumn", "XAdvancedColumn", "YColumn")
# By a table's YFormat: what the subcolumns after the mean hold.
_STATISTICS = {
    "SD": ("SD",),
    "SE": ("SEM",),
    "CV": ("CV",),
    "SDN": ("SD", "N"),
    "SEN": ("SEM", "N"),
    "CVN": ("CV", "N"),
    "low-high": ("plus", "minus"),
    "upper-lower-limits": ("upper", "lower"),
}
_DEEPEST = 100


@dataclass
class _DataSet:
    kind: str
    title: str = ""
    subcolumns: list[list[str]] = field(default_factory=list)
    excluded: int = 0

    @property
    def height(self) -> int:
        return max((row for cells in self.subcolumns for row, text in enumerate(cells, 1) if text), default=0)


@dataclass
class _DataTable:
    x_format: str
    y_format: str
    title: str = ""
    sets: list[_DataSet] = field(default_factory=list)


def is_prism(content: bytes) -> bool:
    return bool(_OPENING.match(content))


def prism_tables(content: bytes, source: str, markers: frozenset[str]) -> dict[str, Candidate]:
    """By title, those that are not empty."""
    tables = _PrismParser(source).read(content)
    uses = Counter(table.title for table in tables)
    found = {}
    for number, table in enumerate(tables, 1):
        title = table.title if table.title and uses[table.title] == 1 else f"{table.title} (table {number})".strip()
        if height := max((one.height for one in table.sets), default=0):
            found[title] = _candidate(table, source, title, height, markers)
    return found


def _candidate(table: _DataTable, source: str, title: str, height: int, markers: frozenset[str]) -> Candidate:
    named = _named_columns(table)
    capacity.check_shape(source, height, len(named))
    headings = Headings(replace(heading, place=place) for place, (heading, _, _) in enumerate(named, 1))

    def build() -> Table:
        columns = [
            np.array([*map(_cell, cells), *[""] * (height - len(cells))][:height], object) for *_, cells in named
        ]
        sheet, rows = f"{source}, sheet {quoted(title)}", np.arange(1, height + 1)
        places = [Places((CellOrigin(sheet, header),), rows) for _, header, _ in named]
        return Table.of(source, Sheet(columns, places, markers), headings).with_notes(_notes(table))

    filled = sum(bool(text) for _, _, cells in named for text in cells)
    return Candidate(headings, build, rows=height, numbers=filled, sheet=title)


def _named_columns(table: _DataTable) -> list[tuple[Heading, str, list[str]]]:
    """Each subcolumn that holds anything: its heading, what messages call it, and its cells."""
    named = []
    for one in _shown_sets(table):
        title = one.title
        if one.kind == "YColumn" and table.y_format == "replicates":
            for n, cells in enumerate(one.subcolumns, 1):
                header = f"{title}:Y{n}" if len(one.subcolumns) > 1 else title
                heading = Heading(header, header, others=(title,), groups=(title,))
                named += [(heading, header, cells)] if any(cells) or n == 1 else []
            continue
        # A format that is not known here is never taken for replicates.
        words = _STATISTICS.get(table.y_format, ()) if one.kind == "YColumn" else ("error",)
        for n, cells in enumerate(one.subcolumns):
            header = f"{title} {words[n - 1] if n <= len(words) else n + 1}" if n else title
            heading = replace(Heading.named(header), is_statistic=n > 0)
            is_mean = not n and bool(words) and one.kind == "YColumn"
            named.append((replace(heading, others=(f"{title} mean",)) if is_mean else heading, header, cells))
    return named


def _shown_sets(table: _DataTable) -> list[_DataSet]:
    """With a title each. Dates and times are taken as they were typed: the file does not give their numbers' unit."""
    typed = next((one for one in table.sets if one.kind == "XAdvancedColumn" and one.height), None)
    is_typed = typed is not None and table.x_format in ("date", "time")
    shown = []
    for one in table.sets:
        if one.kind == "XColumn" and one.height:
            subcolumns = typed.subcolumns if typed and is_typed else one.subcolumns
            shown.append(replace(one, title=one.title or "X", subcolumns=subcolumns))
        elif one.kind == "RowTitlesColumn" and one.height:
            shown.append(replace(one, title=one.title or "row title"))
        elif one.kind == "YColumn" and (one.height or one.title):
            shown.append(replace(one, title=one.title or f"data set {len(shown) + 1}"))
    return shown


def _cell(text: str) -> object:
    """Prism writes the computer's decimal mark, and never groups thousands."""
    with suppress(ValueError):
        if re.fullmatch(r"[-+.,\deE]+", text):
            return float(text.replace(",", "."))
    return text


def _notes(table: _DataTable) -> list[str]:
    notes = []
    if excluded := [one for one in _shown_sets(table) if one.excluded]:
        counts = (f"{counted(one.excluded, 'value')} of {quoted(one.title)}" for one in excluded)
        notes.append(f"Left out, as excluded in Prism: {listing(counts)}.")
    if words := _STATISTICS.get(table.y_format):
        notes.append(f"The table holds means, not replicates. Each has its {listing(words)} in a column of its own.")
    return notes


class _PrismParser:
    """Keeps only the text of the tables' cells and titles, so the memory is bounded by the number of cells."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._tables: list[_DataTable] = []
        self._path: list[str] = []
        self._text: list[str] | None = None
        self._text_depth = 0
        self._is_excluded = False
        self._cells = 0

    def read(self, content: bytes) -> list[_DataTable]:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._add_text
        # Entities, which can expand without end or name other files, are declared there. Prism writes none.
        parser.StartDoctypeDeclHandler = lambda *_: self._refuse("it has a DOCTYPE")
        try:
            parser.Parse(content, True)
        except (expat.ExpatError, LookupError, ValueError) as error:
            self._refuse(str(error))
        return self._tables

    def _refuse(self, reason: str) -> None:
        raise DataError(
            f"{self._source} cannot be read as a Prism file ({reason}). Open it in Prism, and save it again as .pzfx."
        ) from None

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._path.append(name.rpartition(":")[2])
        if len(self._path) > _DEEPEST:
            self._refuse("its elements are nested too deeply")
        match self._path[1:]:
            case [table] if table in _TABLES:
                self._tables.append(_DataTable(attributes.get("XFormat", ""), attributes.get("YFormat", "replicates")))
            case [table, column] if table in _TABLES and column in _COLUMNS:
                self._tables[-1].sets.append(_DataSet(column))
            case [table, column, "Subcolumn"] if table in _TABLES and column in _COLUMNS:
                self._tables[-1].sets[-1].subcolumns.append([])
            case [table, "Title"] if table in _TABLES:
                self._begin_text()
            case [table, column, "Title"] | [table, column, "Subcolumn", "d"] if (
                table in _TABLES and column in _COLUMNS
            ):
                self._begin_text()
                self._is_excluded = attributes.get("Excluded") == "1"
            case [*_, "BR"]:
                self._add_text(" ")
        self._cells += 1
        capacity.check_size(self._source, self._cells, capacity.MAX_WORKBOOK_CELLS, "cells")

    def _begin_text(self) -> None:
        self._text, self._text_depth = [], len(self._path)

    def _add_text(self, text: str) -> None:
        if self._text is not None:
            self._text.append(text)

    def _end(self, _: str) -> None:
        if self._text is not None and len(self._path) == self._text_depth:
            self._store(label(" ".join("".join(self._text).split())))
            self._text = None
        self._path.pop()

    def _store(self, text: str) -> None:
        table = self._tables[-1]
        if self._path[-1] == "d":
            table.sets[-1].subcolumns[-1].append("" if self._is_excluded else text)
            table.sets[-1].excluded += self._is_excluded and bool(text)
        elif self._path[-2] in _TABLES:
            table.title = text
        else:
            table.sets[-1].title = text
