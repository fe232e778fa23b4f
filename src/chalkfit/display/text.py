"""What the text displays share. Users' text is always wrapped in `plain`, so it is never read as markup."""

import io
from collections.abc import Iterable, Mapping, Sequence

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from chalkfit.checks import Check
from chalkfit.printable import printable

STYLES = {"ok": "green", "warn": "yellow", "fail": "red"}
# Of text that goes to a file or a notebook, which have no width of their own.
WIDTH = 100
COLUMN_GAP = 3
_INDENT = 2


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text, keeps_lines=True), style=style)


def columns(
    headers: Sequence[str] | None, rows: Iterable[Sequence[str | Text]], wraps_last: bool = False
) -> RenderableType:
    """An indented table without rules. No cell is ever cut short."""
    padding = (0, COLUMN_GAP, 0, 0)
    table = Table(box=None, show_header=headers is not None, header_style="dim", pad_edge=False, padding=padding)
    rows = list(rows)
    count = len(headers or rows[0])
    for n in range(count):
        table.add_column(plain(headers[n]) if headers else "", overflow="fold", no_wrap=wraps_last and n < count - 1)
    for row in rows:
        table.add_row(*(plain(cell) if isinstance(cell, str) else cell for cell in row))
    return Padding(table, (0, 0, 0, _INDENT), expand=False)


def check_lines(checks: Mapping[str, Check]) -> RenderableType:
    rows = [(plain(check.status, STYLES[check.status]), name, check.message) for name, check in checks.items()]
    return columns(None, rows, wraps_last=True)


def as_text(renderable: RenderableType, width: int = WIDTH) -> str:
    file = io.StringIO()
    Console(file=file, width=width, color_system=None, force_jupyter=False, legacy_windows=False).print(renderable)
    return "\n".join(line.rstrip() for line in file.getvalue().splitlines())
