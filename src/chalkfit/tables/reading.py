"""The way in: from a path, standard input, bytes or a frame to a table."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from chalkfit.errors import DataError, OptionError, did_you_mean
from chalkfit.tables import capacity
from chalkfit.tables.areas import Area, parse_area
from chalkfit.tables.finding.candidates import Candidate, candidates_of
from chalkfit.tables.finding.choosing import choose, read_chosen
from chalkfit.tables.finding.hints import hints_for
from chalkfit.tables.finding.page import Page
from chalkfit.tables.finding.wanted import Wanted
from chalkfit.tables.formats import prism
from chalkfit.tables.formats.delimited import text_page
from chalkfit.tables.formats.sheets import named_sheet
from chalkfit.tables.formats.unreadable import refusal_by_ending, refuse_by_content
from chalkfit.tables.frames import SOURCE, read_columns
from chalkfit.tables.spelling import marker_texts, quoted
from chalkfit.tables.table import Table

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_NOTHING = Wanted()


class FileContent(NamedTuple):
    """A file that is in memory. Its kind is told from the content, and its name is for messages."""

    name: str
    content: bytes
    part: str = ""  # what would follow a # in its path, for a table to join

    @property
    def with_part(self) -> str:
        return f"{self.name}#{self.part}" if self.part else self.name


@dataclass(frozen=True)
class Whereabouts:
    """What the user has said of where the table is."""

    sheet: str | None = None
    area: Area | None = None
    is_transposed: bool = False


def read_table(
    data: Any, *, missing: Sequence[str] = (), at: Whereabouts | None = None, wanted: Wanted = _NOTHING
) -> Table:
    """Read a path, "-" for standard input, a `FileContent`, a data frame or a dict of columns.

    `missing` lists further spellings of a missing cell. Of a file's tables, that with the `wanted` names is read.
    """
    at = at or Whereabouts()
    if isinstance(data, Table):
        return data
    if isinstance(data, str | os.PathLike):
        path = os.fsdecode(data)
        data = FileContent("standard input" if path == "-" else path, content_of(path))
    if isinstance(data, FileContent):
        return _read_file(data, marker_texts(missing), at, wanted)
    _refuse_sheet(SOURCE, at)
    _refuse_cells(SOURCE, at, "Select and turn a frame before you pass it.")
    return read_columns(data, marker_texts(missing))


def split_whereabouts(data: Any) -> tuple[Any, Whereabouts]:
    """A path may end in #SHEET, #RANGE or #SHEET#RANGE, unless that is a part of the file's name."""
    if isinstance(data, FileContent):
        return data._replace(part=""), whereabouts_of(data.part)
    if not isinstance(data, str | os.PathLike):
        return data, Whereabouts()
    parts = os.fsdecode(data).split("#")
    for end in range(len(parts), 0, -1):
        path = "#".join(parts[:end])
        if os.path.isfile(os.path.expanduser(path)):
            return path, whereabouts_of("#".join(parts[end:]))
    return data, Whereabouts()


def whereabouts_of(part: str) -> Whereabouts:
    """From SHEET, RANGE or SHEET#RANGE. No sheet has a colon in its name."""
    sheet, _, last = part.rpartition("#")
    return Whereabouts(sheet or None, parse_area(last)) if ":" in last else Whereabouts(part or None)


def read_pages(file: FileContent, missing: Sequence[str], at: Whereabouts, wanted: Wanted) -> list[Page]:
    """All cells of the sheets on which `read_table` would look for a table. A Prism file has none."""
    capacity.check_size(file.name, len(file.content), capacity.MAX_BYTES, "bytes")
    return [] if prism.is_prism(file.content) else _pages(file, marker_texts(missing), at, wanted)


def sheet_names(content: bytes) -> list[str]:
    """Empty for anything but a readable workbook or Prism file."""
    with suppress(DataError):
        if prism.is_prism(content):
            return list(prism.prism_tables(content, "", frozenset()))
        if content.startswith(_WORKBOOK_SIGNATURES):
            from chalkfit.tables.formats.workbooks import opened

            with opened(content, "") as book:
                return book.sheet_names
    return []


def _read_file(file: FileContent, markers: frozenset[str], at: Whereabouts, wanted: Wanted) -> Table:
    capacity.check_size(file.name, len(file.content), capacity.MAX_BYTES, "bytes")
    pages: list[Page] = []
    if prism.is_prism(file.content):
        candidates = _prism_tables(file, markers, at)
    else:
        pages = _pages(file, markers, at, wanted)
        candidates = list(_candidates(pages, markers, at, wanted))
    if not candidates:
        where = f" in {at.area}" if at.area and at.area.bottom + at.area.right < sys.maxsize else ""
        raise DataError(f"{file.name} is empty{where}. It needs a header row with the data below it.")
    table = read_chosen(file.name, choose(file.name, candidates, wanted), candidates)
    lacking = [name for name in wanted.names if not table.headings.holds(name)]
    return replace(table, hints=hints_for(lacking, pages, at.is_transposed))


def _prism_tables(file: FileContent, markers: frozenset[str], at: Whereabouts) -> list[Candidate]:
    _refuse_cells(file.name, at, "Its tables are chosen with --sheet.")
    tables = prism.prism_tables(file.content, file.name, markers)
    return list(tables.values()) if at.sheet is None else [tables[named_sheet(list(tables), file.name, at.sheet)]]


def _pages(file: FileContent, markers: frozenset[str], at: Whereabouts, wanted: Wanted) -> list[Page]:
    refuse_by_content(file.content, file.name)
    try:
        if file.content.startswith(_WORKBOOK_SIGNATURES):
            from chalkfit.tables.formats.workbooks import workbook_pages

            return workbook_pages(file.content, file.name, at.sheet)
        _refuse_sheet(file.name, at)
        text = decode_text(file.content, file.name)
        return [text_page(text, file.name, markers, wanted, at.area.top if at.area else 1)]
    except DataError as error:
        raise refusal_by_ending(file.name) or error from None


def _candidates(pages: list[Page], markers: frozenset[str], at: Whereabouts, wanted: Wanted) -> Iterator[Candidate]:
    for page in pages:
        yield from candidates_of(page.within(at.area) if at.area else page, markers, wanted, at.is_transposed)


def _refuse_sheet(source: str, at: Whereabouts) -> None:
    if at.sheet is not None:
        raise OptionError(f"--sheet {quoted(at.sheet)} is for workbooks, and {source} is not one. Leave it out.")


def _refuse_cells(source: str, at: Whereabouts, remedy: str) -> None:
    if at.area or at.is_transposed:
        option = "--range" if at.area else "--transpose"
        raise OptionError(f"{option} is for text files and workbooks, not for {source}. {remedy}")


def content_of(path: str) -> bytes:
    if path == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise DataError('"-" reads the data from standard input, but nothing is piped in. Give a file instead.')
        return sys.stdin.buffer.read(capacity.MAX_BYTES + 1)
    if "\n" in path or "\0" in path:
        raise DataError(f"{quoted(path)} is not a file's path. Save the table in a file, or pass a dict of columns.")
    try:
        with open(os.path.expanduser(path), "rb") as file:
            capacity.check_size(path, os.fstat(file.fileno()).st_size, capacity.MAX_BYTES, "bytes")
            return file.read(capacity.MAX_BYTES + 1)
    except FileNotFoundError:
        folder, name = os.path.split(path)
        neighbours = next(os.walk(folder or "."), ("", [], []))[2]
        raise DataError(f"There is no data file {path}.{did_you_mean(name, neighbours)}") from None
    except OSError as error:
        raise DataError(
            f"{path} cannot be read: {error.strerror}. Give the path of a CSV file or a workbook."
        ) from None


def decode_text(content: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    # A table has too little prose for statistics, which turn a lone µ into Cyrillic or Chinese. With a sample of one
    # byte they have no say, and the first encoding that decodes it all wins: the byte-order mark's, UTF-8, Windows'.
    match = from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=100,
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise DataError(f"{name} is not text in a known encoding. Save it as CSV UTF-8 or as an Excel workbook.")
    return str(match)
