"""A command as text that can be pasted into this computer's terminal."""

import math
import os
import re
import shlex
from collections.abc import Iterable


def command_line(words: Iterable[str], width: float = math.inf) -> str:
    """Past the width it goes on in further lines, which a terminal takes as one."""
    quote, goes_on = (quoted_for_windows, " ^") if os.name == "nt" else (shlex.quote, " \\")
    lines: list[str] = []
    is_value = False
    for word in words:
        if lines and (is_value or len(lines[-1]) + len(word) < width):
            lines[-1] += f" {quote(word)}"
        else:
            lines.append(quote(word))
        is_value = word.startswith("--")
    return f"{goes_on}\n  ".join(lines)


def terminal_name() -> str:
    """The one whose rules for quoting `command_line` follows."""
    return "the Command Prompt" if os.name == "nt" else "a terminal"


def quoted_for_windows(word: str) -> str:
    """subprocess.list2cmdline leaves dose>0 bare, which the Command Prompt takes for output to a file named 0."""
    if re.fullmatch(r"[\w.:\\-]+", word):
        return word
    # Backslashes are special only before a quotation mark, the closing one included.
    escaped = re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""')
    return f'"{escaped}"'
