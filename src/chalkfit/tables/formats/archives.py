"""The size of a zipped workbook, measured before it is opened.

The workbook library lays out every cell between a sheet's corners and ends the process when memory runs out, so a few
kilobytes with one far cell or one much repeated row must be refused first.
"""

import io
import re
import zipfile
import zlib
from collections import Counter
from xml.etree.ElementTree import ParseError
from xml.parsers import expat

from chalkfit.errors import DataError
from chalkfit.tables.areas import column_number
from chalkfit.tables.capacity import MAX_UNPACKED_BYTES, MAX_WORKBOOK_CELLS, check_size

# What zipfile and the XML parsers raise for bytes that are not what they should be.
DAMAGE = (zipfile.BadZipFile, zlib.error, expat.ExpatError, ParseError, EOFError, LookupError, RuntimeError, ValueError)

# Cells that close at once hold only formatting, which often runs to the end of a sheet.
_FILLED_CELL = re.compile(rb"""[<:]c (?:[^<>]{0,200} )?r=["']([A-Za-z]{1,7})(\d{1,12})["'][^<>]*(?<!/)>(?!</)""")
_SHARED_TEXT = re.compile(rb"""t=["']s["'][^<>]{0,200}>\s*<(?:\w+:)?v>(\d{1,12})""")


def check_archive(content: bytes, source: str) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.infolist()
            unpacked = sum(member.file_size for member in members)
            check_size(source, unpacked, MAX_UNPACKED_BYTES, "bytes when unpacked")
            parts = {member.filename.lower(): _unpack(archive, member) for member in members}
        if "content.xml" in parts:
            _OpenDocument(source).measure(parts["content.xml"])
        elif any(name.endswith("workbook.xml") for name in parts):
            _check_excel(parts, source)
        else:
            raise DataError(f"{source} is a zip archive, but not an xlsx or ods workbook. Unpack it or save it as one.")
    except DAMAGE as error:
        raise damaged(source, error) from None


def damaged(source: str, reason: BaseException) -> DataError:
    return DataError(
        f"{source} cannot be read as a workbook ({ascii(str(reason))[1:-1][:100]}). "
        "Open it in a spreadsheet and save it again, as xlsx or CSV and without a password."
    )


def check_extent(source: str, cells: int) -> None:
    if cells > MAX_WORKBOOK_CELLS:
        raise DataError(
            f"{source} spans {cells:,} cells, counting the empty ones up to its last row and column, and the limit "
            f"for a workbook is {MAX_WORKBOOK_CELLS:,}. Delete stray cells far from the table, or save it as CSV."
        )


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile("unusual compression")
    # Asking for no more than the stated size makes a false one fail its checksum.
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _check_excel(parts: dict[str, bytes], source: str) -> None:
    shared = next((part for name, part in parts.items() if name.endswith("sharedstrings.xml")), b"")
    lengths = [len(text) for text in re.split(rb"[<:]si[ />](?<!/si>)", shared)[1:]]
    for name, part in parts.items():
        if not name.endswith(".xml") or b"sheetData" not in part:
            continue
        rows, columns = 0, {b"A"}
        for match in _FILLED_CELL.finditer(part):
            columns.add(match[1])
            rows = max(rows, int(match[2]))
        check_extent(source, rows * max(column_number(letters.decode()) for letters in columns))
        # Each cell gets its own copy of a text that the file stores once.
        uses = Counter(int(match[1]) for match in _SHARED_TEXT.finditer(part))
        text = sum(lengths[index] * count for index, count in uses.items() if index < len(lengths))
        check_size(source, text, MAX_UNPACKED_BYTES, "bytes when unpacked")


class _OpenDocument:
    """Adds up all sheets, since the library loads them all at once."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.earlier_cells = self.cells = self.text = 0
        self.row = self.column = self.width = 0
        self.row_repeats = self.copies = 1

    def measure(self, content: bytes) -> None:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.CharacterDataHandler = lambda text: self._add_text(len(text.strip()))
        parser.Parse(content, True)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if name in ("table:table-cell", "table:covered-table-cell"):
            repeats = abs(int(attributes.get("table:number-columns-repeated", 1)))
            self.column += repeats
            self.copies = repeats * self.row_repeats
            if any(key.startswith(("office:", "table:formula")) for key in attributes):
                self.width = max(self.width, self.column)
                self.cells = self.row * self.width
                check_extent(self.source, self.earlier_cells + self.cells)
                self._add_text(len(attributes.get("office:string-value", "") + attributes.get("table:formula", "")))
        elif name == "table:table-row":
            self.row_repeats = abs(int(attributes.get("table:number-rows-repeated", 1)))
            self.row += self.row_repeats
            self.column = 0
        elif name == "table:table":
            self.earlier_cells += self.cells
            self.cells = self.row = self.width = 0
        elif name == "text:s":
            self._add_text(abs(int(attributes.get("text:c", 1))))

    def _add_text(self, length: int) -> None:
        self.text += length * self.copies
        check_size(self.source, self.text, MAX_UNPACKED_BYTES, "bytes when unpacked")
