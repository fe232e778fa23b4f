"""Users' text, made safe to show."""


def printable(text: str, keeps_lines: bool = False) -> str:
    """With a space for each character that a terminal would obey or a font lacks, so that columns stay aligned."""
    return "".join(c if c.isprintable() or (keeps_lines and c == "\n") else " " for c in text)
