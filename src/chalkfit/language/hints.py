"""Advice on a line that the grammar cannot take."""

import re

ON_RATES = "Write a rate as dX/dt = ..., for a state X and a column t. A state takes no brackets, even in a hierarchy."
# Lines of a mechanism that the grammar cannot take, and how each is written.
_MECHANISMS = {
    r"^\s*solve\s+\w": "Write solve x in 0 to 100: left side = right side.",
    r"^\s*d(\^?2|²)\s*\w+\s*/\s*d\w+(\^?2|²)|^\s*\w+''": (
        "Write a second derivative as two states: dX/dt = v, and dv/dt = ..."
    ),
    r"^[^=~∼]*[-+*]=|^\s*\w+\s*=[^\"]*\sat\s": (
        "Write a dose as X += 5 at 0, 12, 24, or at 0 to 72 every 12, or at t within id. An amount below 0 takes away."
    ),
    r"^[^=~∼]*(<-|->|<=>|=>|[→⟶←↔⇌⇄⇋⇆])|^[^~∼]*\s=+>|^[\w\s+]+=[\w\s+]+:": (
        "Write a reaction as A + B -> C : k, or A + B <-> C : kon, koff. Each side needs a species, or 0 for nothing."
    ),
    r"^[^=~∼]*(/\s*[d∂]\w|'\s*(\(\w*\))?\s*=)": ON_RATES,
}
_HINTS = {
    ";": "A statement ends with its line; remove the semicolon.",
    "{": "Use round brackets.",
    "&": "Write 'and'.",
    "|": "Write 'or', or abs(x) for an absolute value.",
    "%": "Write a percentage as a fraction, such as 0.05. A comment starts with #.",
    "=": "To compare, write ==.",
    ",": "Write decimals with a point, such as 0.5.",
    **dict.fromkeys("\"'“”‘’`", "This quote is never closed."),
}


def remedy_for_mechanism(start: str, line: str) -> str:
    """How to write the line, if it looks like one of a mechanism."""
    if start != "statement" or line.split()[:1] == ["data"]:
        return ""
    return next((advice for pattern, advice in _MECHANISMS.items() if re.search(pattern, line)), "")


def remedy_for_syntax(start: str, before: str, found: str, expected: set[str]) -> str:
    """Advice on a syntax error, given the text before it, what was `found`, and the tokens that could have come."""
    if before.split()[:1] == ["data"] and "~" not in before:
        return _remedy_for_data(f"{before} {found}")
    if before.split()[:1] == ["correlated"] and not re.search("[~=∼]", before):
        return "Write correlated a, b   or   correlated a, b ~ LKJ(2)."
    if start == "statement" and re.fullmatch(r"[^~=∼]*\bto\b[^~=∼]*", f"{before} {found}".rstrip("~=∼")):
        return "For a value between two columns, write their names: first to last ~ Family(...)."
    if start == "statement" and not re.search("[~=∼]|^\\s*ordered", before):
        return "A statement reads: data x, y   or   name ~ Family(...)   or   name = expression."
    if expected == {"TEXT"}:
        return 'A unit goes in quotes: unit "µm".'
    if expected in ({"SIDE"}, {"AT", "IF"}) or re.search(r"\bcensored +\w+ +at\b(?!.*\bif\b)", before):
        return 'Write censored left if y <= 0.05, or censored right at 40 if y == "Undetermined".'
    if start == "expression" and found == ":":
        return "Write a time as a number, and compare the name that its data line gives it: t >= 2."
    if found in _HINTS:
        return _HINTS[found]
    if found[:1].isalnum() or found == "(":
        if start == "expression":
            return 'Write each header as the file has it, and put text in quotes: strain == "wild type".'
        clauses = "where, censored, unit, start, along and within"
        return f"Is a * or a comma missing? After a statement only {clauses} may follow."
    return "A number or a name is missing before it." if found else ""


def _remedy_for_data(text: str) -> str:
    last_column = (
        re.sub(r'"[^"]*"|\([^()]*\)', "", text).rpartition(",")[2] if text.count("(") <= text.count(")") else text
    )
    if re.search(r"\b(in|as)\b", last_column):
        return 'For times, write data t = "Time" in hours, or data t = "Time" as "mm:ss" in minutes.'
    if re.search(r"= *columns?\b|\bby\b", last_column):
        return 'Write data y = columns("A1" to "H12") by well, columns("WT", "mutant") or columns("Rep *").'
    return 'Write data x, y. A header with spaces or signs needs a short name: data t = "time (s)".'
