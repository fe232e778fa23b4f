"""What a zipped workbook says of a sheet besides its values, which is all that the workbook library reports."""

import io
import posixpath
import re
import zipfile
from collections import Counter
from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.parsers import expat

from chalkfit.tables.areas import column_number

# A row and a column, counted from 0.
Place = tuple[int, int]

_WORTH_PARSING = re.compile(rb"[<:]f[ >/]|hidden=")
# Programs that write formulas without calculating them store 0. So many, in a column of nothing else, show it.
_FEWEST_IDLE_ZEROS = 3


@dataclass
class Markup:
    # By place, the result that is stored for each formula, if any.
    results: dict[Place, str | None] = field(default_factory=dict)
    asks_for_calculation: bool = False
    hidden: list[range] = field(default_factory=list)  # rows
    merged: list[tuple[Place, Place]] = field(default_factory=list)  # corners, where the library does not give them

    @property
    def uncalculated(self) -> list[Place]:
        calculated = {column for (_, column), result in self.results.items() if result not in (None, "0")}
        zeros = Counter(column for (_, column), result in self.results.items() if result == "0")
        fewest = 1 if self.asks_for_calculation else _FEWEST_IDLE_ZEROS
        idle = {column for column, count in zeros.items() if count >= fewest} - calculated
        return [place for place, result in self.results.items() if result is None or place[1] in idle]


def read_markup(content: bytes, sheet: str) -> Markup:
    """`content` has passed `check_archive`, if it is an archive. The old binary format yields nothing."""
    if not content.startswith(b"PK"):
        return Markup()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = {name.lower(): name for name in archive.namelist()}
        if "content.xml" in names:
            return _OpenDocumentSheet(sheet).read(archive.read(names["content.xml"]))
        book_path = next(name for name in names if name.endswith("workbook.xml"))
        folder = posixpath.dirname(book_path)
        book = ElementTree.fromstring(archive.read(names[book_path]))
        links = ElementTree.fromstring(archive.read(names[posixpath.join(folder, "_rels/workbook.xml.rels")]))
        path = posixpath.normpath(posixpath.join(folder, _target(book, links, sheet))).lstrip("/")
        part = archive.read(names[path.lower()])
    if not _WORTH_PARSING.search(part):
        return Markup()
    markup = _ExcelSheet().read(part)
    markup.asks_for_calculation = any(_is_set(item.get("fullCalcOnLoad")) for item in book.findall("{*}calcPr"))
    return markup


def _target(book: ElementTree.Element, links: ElementTree.Element, sheet: str) -> str:
    listed = {item.get("name"): item for item in book.findall("{*}sheets/{*}sheet")}[sheet]
    attributes = {key.rpartition("}")[2]: value for key, value in listed.attrib.items()}
    return {link.get("Id"): link.attrib["Target"] for link in links}[attributes["id"]]


def _is_set(flag: str | None) -> bool:
    return flag in ("1", "true")


class _ExcelSheet:
    def __init__(self) -> None:
        self.markup = Markup()
        self.row = self.column = -1
        self.is_text = self.is_in_result = False

    def read(self, part: bytes) -> Markup:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        parser.Parse(part, True)
        return self.markup

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        results, place = self.markup.results, (self.row, self.column)
        match name.rpartition(":")[2]:
            case "row":
                self.row = int(attributes["r"]) - 1 if "r" in attributes else self.row + 1
                if _is_set(attributes.get("hidden")):
                    self.markup.hidden.append(range(self.row, self.row + 1))
            case "c":
                letters = attributes.get("r", "").rstrip("0123456789")
                self.column = column_number(letters) - 1 if letters else self.column + 1
                self.is_text = attributes.get("t") in ("str", "inlineStr")
            # After the cells come rules for formats and validation, which have formulas too.
            case "f" if self.column >= 0:
                results[place] = None
            case "v" | "is" if place in results:
                self.is_in_result = True
                # An empty text is a result like any other, as of =IF(A2="", "", 2*A2).
                results[place] = "" if self.is_text else None

    def _text(self, text: str) -> None:
        if self.is_in_result:
            place = self.row, self.column
            self.markup.results[place] = (self.markup.results[place] or "") + text

    def _end(self, name: str) -> None:
        match name.rpartition(":")[2]:
            case "v" | "is":
                self.is_in_result = False
            case "row":
                self.column = -1


class _OpenDocumentSheet:
    def __init__(self, name: str) -> None:
        self.name = name
        self.markup = Markup()
        self.is_wanted = False
        self.rows = range(0)
        self.column = 0
        self.without_result: list[Place] = []

    def read(self, content: bytes) -> Markup:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.Parse(content, True)
        return self.markup

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        def count(what: str) -> int:
            return abs(int(attributes.get(f"table:number-{what}", 1)))

        if name == "table:table":
            self.is_wanted = attributes.get("table:name") == self.name
        elif self.is_wanted and name == "table:table-row":
            self.rows = range(self.rows.stop, self.rows.stop + count("rows-repeated"))
            self.column = 0
            if attributes.get("table:visibility", "visible") != "visible":
                self.markup.hidden.append(self.rows)
        elif self.is_wanted and name in ("table:table-cell", "table:covered-table-cell"):
            columns = range(self.column, self.column + count("columns-repeated"))
            self.column = columns.stop
            self.without_result = []
            if "table:formula" in attributes:
                places = [(row, column) for row in self.rows for column in columns]
                result = attributes.get("office:value", attributes.get("office:value-type"))
                self.markup.results |= dict.fromkeys(places, result)
                self.without_result = places if result is None else []
            height, width = count("rows-spanned"), count("columns-spanned")
            if height * width > 1:
                top, left = self.rows.start, columns.start
                self.markup.merged.append(((top, left), (top + height - 1, left + width - 1)))
        elif self.is_wanted and name == "text:p":
            # LibreOffice stores an empty text as an empty paragraph in a cell that has no type.
            self.markup.results |= dict.fromkeys(self.without_result, "")
