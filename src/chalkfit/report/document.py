"""A report as plain parts, and the one template that turns them into HTML. All text in the parts is escaped."""

import base64
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import jinja2

from chalkfit import progress
from chalkfit.checks import Status
from chalkfit.display.wording import LINES_TO_ADD
from chalkfit.language import Model
from chalkfit.report.contents import figure_formats
from chalkfit.report.encoding import result_files
from chalkfit.report.notations import MathML
from chalkfit.report.typesetting import Line, typeset
from chalkfit.version import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from chalkfit.figures.rendering import Format

# A table with more columns is set closer, so that it fits across a page.
_MOST_ROOMY_COLUMNS = 6
# A cell with more characters, or a longer word, gives way to the others, and may break anywhere. Numbers stay whole.
_LONGEST_HANDY_CELL, _LONGEST_HANDY_WORD = 50, 22


@dataclass(frozen=True)
class Notice:
    status: Status
    text: str
    topic: str = ""
    is_verdict: bool = False
    lines: Sequence[str] = ()  # model text to copy


@dataclass(frozen=True)
class Rows:
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]

    @property
    def used(self) -> list[int]:
        """The positions of the columns that are not empty."""
        return [n for n in range(len(self.headers)) if any(row[n] for row in self.rows)]

    @property
    def is_wide(self) -> bool:
        return len(self.used) > _MOST_ROOMY_COLUMNS


@dataclass(frozen=True)
class Picture:
    name: str  # of its files
    caption: str
    inches: tuple[float, float]
    files: Mapping[str, bytes]  # by format

    @property
    def address(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.files["svg"]).decode()


@dataclass(frozen=True)
class Formulas:
    model: Model

    @property
    def lines(self) -> list[Line]:
        """In MathML, in which the model's text is escaped already."""
        return typeset(self.model, MathML())


@dataclass(frozen=True)
class Verbatim:
    text: str


@dataclass(frozen=True)
class Quotation:
    text: str


@dataclass(frozen=True)
class Folded:
    summary: str
    parts: Sequence["Part"]


Part = str | Notice | Rows | Picture | Formulas | Verbatim | Quotation | Folded


@dataclass(frozen=True)
class Document:
    title: str
    lead: Sequence[Part]
    sections: Mapping[str, Sequence[Part]]  # by heading; an empty one is left out

    def html(self) -> str:
        return _templates().get_template("report.html").render(document=self, version=__version__)


@dataclass
class Album:
    """Renders a report's figures, and keeps them for the folder."""

    formats: Sequence["Format"]
    pictures: list[Picture] = field(default_factory=list)

    @classmethod
    def for_folder(cls, pdf: bool) -> "Album":
        return cls(figure_formats(pdf))

    def add(self, name: str, draw: Callable[..., "Figure"], *arguments: Any) -> Picture:
        """A second figure of one name is numbered. No file is named after a user's text."""
        from chalkfit.figures import Plot, render

        progress.report("Drawing the figures")
        figure = draw(*arguments)
        assert isinstance(figure, Plot)
        earlier = sum(picture.name.rstrip("-0123456789") == name for picture in self.pictures)
        size = figure.get_figwidth(), figure.get_figheight()
        numbered = f"{name}-{earlier + 1}" if earlier else name
        picture = Picture(numbered, figure.caption, size, render(figure, self.formats))
        self.pictures.append(picture)
        return picture

    def files(self, document: Document, results: Any, tables: Mapping[str, str]) -> dict[str, bytes]:
        """All that goes into the folder."""
        figures = {picture.name: picture.files for picture in self.pictures}
        return {"report.html": document.html().encode(errors="replace"), **result_files(results, tables, figures)}


def fragment(parts: Sequence[Part]) -> str:
    """HTML for a notebook's cell."""
    return _templates().get_template("fragment.html").render(parts=parts)


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("chalkfit.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["lines_to_add"] = LINES_TO_ADD
    environment.filters["kind"] = lambda part: type(part).__name__
    environment.tests["unwieldy"] = _is_unwieldy
    return environment


def _is_unwieldy(cell: str) -> bool:
    return len(cell) > _LONGEST_HANDY_CELL or any(len(word) > _LONGEST_HANDY_WORD for word in cell.split())
