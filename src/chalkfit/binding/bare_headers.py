"""Headers in a condition on rows, written as they stand in the file rather than in backticks."""

import re
from collections.abc import Iterator

from chalkfit.language.parser import QUOTES
from chalkfit.tables import Table
from chalkfit.tables.spelling import header_key

_QUOTED = "|".join(f"{opening}[^{closing}]*{closing}" for opening, closing in QUOTES)
_COMPARISON = re.compile(r"\s*(?:[<>≤≥≠]|[=!]=)")
# What stands before a comparison, back to the start of its part of the condition.
_LEFT_SIDE = re.compile(r"(?:^|\b(?:and|or)\b)(?:[\s(]|not\b)*([^<>≤≥≠=!]+?)\s*(?:[<>≤≥≠=]|!=)")


def with_backticks(condition: str, table: Table) -> str:
    """Around each header that is no plain name, and in place of the quotes around one that is being compared."""
    letters = _letters(condition)
    headers = [header for header in _spellings(table) if _needs_backticks(header) and _letters(header) in letters]
    patterns = [r"\s*".join(map(re.escape, header.split())) for header in sorted(headers, key=len, reverse=True)]
    bare = rf"(?<![\w.])(?i:{'|'.join(patterns)})(?!\w)" if patterns else "(?!)"
    by_letters = {_letters(header): header for header in headers}

    def enclosed(found: re.Match[str]) -> str:
        if found["bare"]:
            respelt = by_letters.get(_letters(found[0]), found[0])  # Its spaces may have been left out.
            return f"`{found[0] if table.has(found[0]) else respelt}`"
        inner = found[0][1:-1]
        is_compared = found["quoted"] and _COMPARISON.match(condition, found.end())
        return f"`{inner}`" if is_compared and table.has(inner) else found[0]

    return re.sub(rf"`[^`]*`|(?P<quoted>{_QUOTED})|(?P<bare>{bare})", enclosed, condition)


def misspelt_headers(condition: str, table: Table) -> Iterator[tuple[str, str]]:
    """Each left side of a comparison that is no plain name and is much like a header, with that header."""
    for side in _LEFT_SIDE.findall(condition):
        written = side.strip("\"'“”‘’")
        is_meant_as_a_header = "`" not in side and (written != side or _needs_backticks(written))
        if is_meant_as_a_header and (near := table.nearest_header(written)):
            yield written, near


def _spellings(table: Table) -> Iterator[str]:
    for heading in table.headings:
        yield heading.name
        if heading.unit:  # from a row of units
            yield from (f"{heading.own} ({heading.unit})", f"{heading.own} [{heading.unit}]")


def _needs_backticks(header: str) -> bool:
    """One that starts like a number could be meant as that number."""
    is_wordy = bool(re.match(r"[^\d.+-]|[\d.]+\s*[^\W\de]", header)) and any(map(str.isalpha, header))
    return is_wordy and not header.isidentifier() and "`" not in header


def _letters(header: str) -> str:
    return header_key(header).replace(" ", "")
