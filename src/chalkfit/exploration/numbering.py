"""Headers that end in a number or a letter, and what that counts."""

import re
from collections.abc import Sequence

from chalkfit.exploration.headers import CLUSTERS, Meaning, read_header

# As "Rep 1", "mouse_b" and "Run #2 (mV)". No such header is longer.
_NUMBERED = re.compile(r"(.*?)[\s_.#-]*(\d+|(?<=[\s_])[A-Za-z])\s*(?:[(\[][^()\[\]]*[)\]])?")
_LONGEST_NUMBERED = 80
_SHORT_FOR_REPLICATE = ("r", "n")


def replicate_noun(header: str) -> str:
    """What each of "Mouse 1" and "Mouse 2" is, given "Mouse". Empty if that is no kind of repeat."""
    clue = read_header(header)
    if header.casefold() in _SHORT_FOR_REPLICATE or (clue.meaning is Meaning.REPLICATE and clue.word != "sample"):
        return "replicate"
    is_a_time = clue.is_step and clue.word != "trial"
    return clue.word if clue.meaning in CLUSTERS and not is_a_time and clue.word != "id" else ""


def counts_time(header: str) -> bool:
    """Whether it is a word for a time with a number behind it."""
    stem = stem_of(header)
    clue = read_header(stem)
    is_a_time = (clue.is_step or clue.meaning is Meaning.TIME) and clue.word == stem.casefold()
    return is_a_time and stem != header and len(stem) > 1 and not replicate_noun(stem)


def stem_of(header: str) -> str:
    """Without the number or the letter that counts it."""
    parts = numbered(header)
    return parts[0] if parts else header


def numbered(header: str) -> tuple[str, str] | None:
    match = _NUMBERED.fullmatch(header) if len(header) <= _LONGEST_NUMBERED else None
    return (match[1], match[2]) if match else None


def count_up(headers: Sequence[str]) -> bool:
    return all((parts := numbered(header)) and parts[1] == str(n) for n, header in enumerate(headers, 1))
