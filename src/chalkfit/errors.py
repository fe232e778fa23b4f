"""What chalkfit raises. Every message names the place, the value and the remedy."""

import difflib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

# The likeness, from 0 to 1, at which a name counts as a misspelling. This is difflib's own default.
_SIMILAR = 0.6
# The time to compare two texts grows with the square of their length.
_CHARACTERS_COMPARED = 200
# About as many names as fill a line.
_MOST_LISTED = 12


@dataclass(frozen=True)
class Place:
    """Where in a model a fault lies, counting from 1, and what is wrong there."""

    reason: str
    line: int
    column: int = 1
    length: int = 1


class ChalkfitError(Exception):
    """Base of the errors that are shown to users without a traceback."""

    exit_status = 2

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message)
        self.place = place


class ModelError(ChalkfitError):
    """The model is wrong."""


class DataError(ChalkfitError):
    """The data are wrong, or do not suit the model."""


class OptionError(ChalkfitError):
    """An option is wrong, or does not suit the model."""


class FitError(ChalkfitError):
    """The input is valid, but no result could be computed."""

    exit_status = 1


def describe_bug(error: Exception) -> str:
    """For any error but a `ChalkfitError`."""
    return f"chalkfit itself failed, which is worth reporting: {type(error).__name__}: {error}"


def nearest(name: str, known: Iterable[str], cutoff: float = _SIMILAR) -> str | None:
    """The known name that `name` is most likely a misspelling of."""

    def folded(text: str) -> str:
        return unicodedata.normalize("NFKC", text[:_CHARACTERS_COMPARED]).casefold()

    by_folded = {folded(candidate): candidate for candidate in known}
    found = difflib.get_close_matches(folded(name), by_folded, n=1, cutoff=cutoff)
    return by_folded[found[0]] if found else None


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, with its leading space, or nothing."""
    near = nearest(name, known)
    return f" Did you mean '{near}'?" if near else ""


def listing(items: Iterable[str], most: int = _MOST_LISTED, last: str = "and") -> str:
    """'a, b and c', cut short after `most` items."""
    shown = list(items)
    if len(shown) > most:
        shown = [*shown[:most], f"{len(shown) - most} more"]
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """'1 row' or '1,200 rows'."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
