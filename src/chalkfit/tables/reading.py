"""The way in: from a path, standard input, bytes or a frame to a table."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from chalkfit.errors import DataError, OptionError, did_you_mean
from chalkfit.tables import capacity
from chalkfit.tables.frames import SOURCE, read_columns
from chalkfit.tables.spelling import marker_texts, quoted
from chalkfit.tables.table import Table

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(data: Any, *, missing: Sequence[str] = (), sheet: str | None = None) -> Table:
    """Read a path, "-" for standard input, a data frame or a dict of columns.

    `missing` lists further spellings of a missing cell, and `sheet` names a sheet of a workbook.
    """
    if isinstance(data, Table):
        return data
    if isinstance(data, str | os.PathLike):
        path = os.fsdecode(data)
        return read_bytes(_content(path), "standard input" if path == "-" else path, missing=missing, sheet=sheet)
    _refuse_sheet(SOURCE, sheet)
    return read_columns(data, marker_texts(missing))


def read_bytes(content: bytes, name: str, *, missing: Sequence[str] = (), sheet: str | None = None) -> Table:
    """Read a file's content. Its kind is told from the content; `name` is for messages."""
    capacity.check_size(name, len(content), capacity.MAX_BYTES, "bytes")
    if content.startswith(_WORKBOOK_SIGNATURES):
        from chalkfit.tables.workbooks import read_workbook

        return read_workbook(content, name, marker_texts(missing), sheet)
    from chalkfit.tables.delimited import read_text

    _refuse_sheet(name, sheet)
    return read_text(decode_text(content, name), name, marker_texts(missing))


def sheet_names(content: bytes) -> list[str]:
    """Empty for anything but a readable workbook."""
    if not content.startswith(_WORKBOOK_SIGNATURES):
        return []
    from chalkfit.tables.workbooks import opened

    with suppress(DataError), opened(content, "") as book:
        return book.sheet_names
    return []


def _refuse_sheet(source: str, sheet: str | None) -> None:
    if sheet is not None:
        raise OptionError(f"--sheet {quoted(str(sheet))} is for workbooks, and {source} is not one. Leave it out.")


def _content(path: str) -> bytes:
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
