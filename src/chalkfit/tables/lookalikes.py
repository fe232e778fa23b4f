"""Labels that are spelt differently but may mean the same."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from chalkfit.tables.spelling import header_key

# A + or a - at the end of a label has a meaning, as in CD4+, and so has a prime.
_LOOSE_ENDS = '.,;:!?*_"“” '
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u200e\u200f\u00ad\ufeff"))
_BETWEEN_LETTERS = re.compile(r"(?<=[^\W\d])[ ._-]+(?=[^\W\d])|(?<=[^\W\d]) (?=\d)|(?<=\d) (?=[^\W\d])")
# Shorter words that differ by a letter, such as "wet" and "west", are usually different words.
_SHORTEST_WITH_A_TYPO = 5


def meaning(label: str) -> str | float:
    """Equal for 5 and 5.0, and for True and TRUE."""
    try:
        return float(label)
    except ValueError:
        return label.casefold() if label.casefold() in ("true", "false") else label


def likeness(label: str) -> str | float:
    """Equal also for labels that differ only in case, spacing or stray punctuation."""
    if isinstance(number := meaning(label), float):
        return number
    return _BETWEEN_LETTERS.sub("", header_key(label).translate(_INVISIBLE).strip(_LOOSE_ENDS)) or label


def alike_pairs(keys: Iterable[tuple[str, ...]]) -> Iterator[tuple[tuple[str, ...], tuple[str, ...]]]:
    """Each combination of labels that looks like an earlier one, after that earlier one."""
    first: dict[tuple[str | float, ...], tuple[str, ...]] = {}
    for key in keys:
        earlier = first.setdefault(tuple(map(likeness, key)), key)
        if earlier != key:
            yield earlier, key


def is_typo(word: str, other: str) -> bool:
    """Whether one letter is wrong, lacking, added or swapped. Ends tell real labels apart: drugA, (m)ethanol."""
    if min(len(word), len(other)) < _SHORTEST_WITH_A_TYPO or abs(len(word) - len(other)) > 1:
        return False
    if word.removesuffix("s") == other.removesuffix("s"):
        return word != other
    if word[0] != other[0] or word[-1] != other[-1]:
        return False
    changes = [change for change in SequenceMatcher(None, word, other).get_opcodes() if change[0] != "equal"]
    letters = "".join(word[start:end] + other[first:last] for _, start, end, first, last in changes)
    is_one_change = len(changes) == 1 or (len(changes) == 2 and sorted(word) == sorted(other))
    return is_one_change and len(letters) <= 2 and letters.isalpha() and letters.islower()
