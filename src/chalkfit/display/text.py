"""What the text displays share. Users' text is always wrapped in `plain`, so it is never read as markup."""

import io
import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from chalkfit.checks import Check
from chalkfit.display.wording import LINES_TO_ADD
from chalkfit.printable import printable

STYLES = {"ok": "green", "warn": "yellow", "fail": "red"}
# Of text that goes to a file or a notebook, which have no width of their own.
WIDTH = 100
COLUMN_GAP = 3
_INDENT = 2
_TEXT_OR_COMMENT = re.compile(r""""[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’|`[^`]*`|#.*""")
_DEFINITION = re.compile(r"(?!data )[^=~]*= *(?P<formula>.*?)(?: +unit +_+)?")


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
    remedies = [ModelLines(check.lines) for check in checks.values() if check.lines]
    return Group(columns(None, rows, wraps_last=True), *remedies)


@dataclass(frozen=True)
class ModelLines:
    """Model text to copy. A statement goes on only while a bracket is open, so a long one is broken only there."""

    lines: Sequence[str]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield plain(f"\n{' ' * _INDENT}{LINES_TO_ADD}")
        for line in self.lines:
            first, *others = _broken(line, options.max_width - 3 * _INDENT)
            yield plain(" " * 2 * _INDENT + first, "cyan")
            yield from (plain(" " * 3 * _INDENT + piece, "cyan") for piece in others)


def _broken(line: str, width: int) -> list[str]:
    if len(line) <= width:
        return [line]
    code = _TEXT_OR_COMMENT.sub(lambda found: "_" * len(found[0]), line)
    # A whole definition can be put in brackets, so that it can be broken anywhere.
    if (found := _DEFINITION.fullmatch(code)) and "#" not in line:
        start, end = found.span("formula")
        line, code = (f"{text[:start]}({text[start:end]}){text[end:]}" for text in (line, code))
    depths = itertools.accumulate((sign in "([") - (sign in ")]") for sign in code)
    gaps = [n for n, (sign, depth) in enumerate(zip(code, depths, strict=True)) if sign == " " and depth > 0]
    pieces, start = [], 0
    while len(line) - start > width and (later := [gap for gap in gaps if gap > start]):
        end = max((gap for gap in later if gap - start <= width), default=later[0])
        pieces.append(line[start:end])
        start = end + 1
    return [*pieces, line[start:]]


def as_text(renderable: RenderableType, width: int = WIDTH) -> str:
    file = io.StringIO()
    Console(file=file, width=width, color_system=None, force_jupyter=False, legacy_windows=False).print(renderable)
    return "\n".join(line.rstrip() for line in file.getvalue().splitlines())
