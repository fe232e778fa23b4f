"""Users' text as labels: wrapped, shortened only by whole words, and never read as mathematics.

Widths count average letters, so "WWW" is wider than "ill". `letters_in` gives the number that fit into a length.
"""

import functools
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import takewhile
from typing import NamedTuple

from matplotlib import font_manager

from chalkfit.printable import printable

_LETTER = 0.55  # the average width, as a share of the font's size
POINTS_AN_INCH = 72
_LONGEST_NAME = 1000  # letters. Of a longer text, only the two ends are looked at.
_GAP = "…"
# A word, with what parts it from the next. A number keeps its unit, since 10 alone could be 10 nM or 10 µM.
_WORD = re.compile(
    r"""(?: [^\s_\[]*\d \ (?: [^\W\d_]{1,3}(?:/[^\W\d_]{1,3})? | % | °[CF] ) (?![^\s,;)\]]) [,;)\]]*
          | (?: \d[eE]-\d | [^\s_\[] )+? (?: (?<=\w)-(?=\w) | (?![^\s_\[]) )
          | . ) [\s_\[]*""",
    re.VERBOSE,
)
_ENDS_OF_A_WORD = " _-[],;:"


class Labels(NamedTuple):
    texts: list[str]
    shared: str  # the words that were dropped from all of them, to be shown once; as plain text


def letters_in(inches: float, font_size: float) -> float:
    return inches * POINTS_AN_INCH / (_LETTER * font_size)


def inches_of(label: str, font_size: float) -> float:
    """The width of its longest line."""
    return max(map(width_of, label.split("\n"))) / letters_in(1, font_size)


def width_of(text: str) -> float:
    return sum(map(_width_of_letter, text))


def literal(text: str, width: float = 60, lines: int = 2) -> str:
    """One label. If it is too long, words are left out of its middle."""
    words = _words(text, width)
    return _escaped(_shortened(words, _from_both_ends(len(words)), width, lines))


def tell_apart(names: Sequence[str], width: float, lines: int = 2, has_heading: bool = True) -> Labels:
    """Labels that differ if the names do, on as few lines as will do.

    If the figure `has_heading` in which to show them, words that all the names share may move there.
    Of names that are still too long, the words that tell them apart are kept.
    """
    whole = [_words(name, width) for name in names]
    worded, shared = _without_shared_ends(whole) if has_heading else (whole, "")
    if _lines_for(whole, width) <= min(lines, _lines_for(worded, width)):
        worded, shared = whole, ""
    if has_heading and _lines_for(worded, width) > lines and len(set(map(len, whole))) == 1:
        worded, shared = _without_shared_words(whole)
    holders: dict[str, set[int]] = defaultdict(set)
    for n, words in enumerate(worded):
        for word in words:
            holders[_bare(word)].add(n)

    def shortened(words: list[str]) -> str:
        return _shortened(words, _by_worth([holders[_bare(word)] for word in words]), width, lines)

    texts = [shortened(words) for words in worded]
    if len(set(texts)) < len(set(names)):
        texts = [shortened([f"({n}) ", *words]) for n, words in enumerate(worded, 1)]
    return Labels([_escaped(text) for text in texts], shared)


def can_hold(names: Sequence[str], width: float, lines: int) -> bool:
    """Whether `tell_apart` need neither cut a word nor lose one."""
    worded, _ = _without_shared_ends([_words(name, math.inf) for name in names])
    widest = max((width_of(word.rstrip()) for words in worded for word in words), default=0)
    return widest <= width and _lines_for(worded, width) <= lines


@functools.cache
def _width_of_letter(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF":
        return 1 / _LETTER
    font = font_manager.get_font(font_manager.findfont("DejaVu Sans"))
    if not font.get_char_index(ord(letter)):
        return 1.0
    font.set_size(10, POINTS_AN_INCH)  # Until it has some size, every width is 0.
    # The long dash is as wide as the font's size.
    own, whole = (font.load_char(ord(one)).linearHoriAdvance for one in (letter, "\N{EM DASH}"))
    return own / whole / _LETTER


def _words(text: str, width: float) -> list[str]:
    """None is wider than a line."""
    if len(text) > _LONGEST_NAME:
        text = f"{text[: _LONGEST_NAME // 2]} {_GAP} {text[-_LONGEST_NAME // 2 :]}"
    words = _WORD.findall(" ".join(printable(text).split()))
    return [piece for word in words for piece in _pieces(word, width)]


def _pieces(word: str, width: float) -> list[str]:
    """A word that is too wide is cut, if possible not between digits."""
    if width_of(word.rstrip()) <= width:
        return [word]
    parts = re.findall(r"\d+(?:\.\d+)?|.", word)
    letters = [piece for part in parts for piece in (part if width_of(part) > width - 1 else [part])]
    return _filled(letters, width - 2 * width_of(f"{_GAP} "))


def _filled(words: Sequence[str], width: float) -> list[str]:
    lines = [""]
    for word in words:
        if lines[-1] and width_of((lines[-1] + word).rstrip()) > width:
            lines.append("")
        lines[-1] += word
    return lines


def _wrapped(words: Sequence[str], width: float) -> list[str]:
    return [line.strip() for line in _filled(words, width)]


def _lines_for(worded: list[list[str]], width: float) -> int:
    return max((len(_filled(words, width)) for words in worded), default=0)


def _from_both_ends(count: int) -> list[int]:
    """Positions: the first, the last, the second, and so on. Units and the names of levels tend to come last."""
    return sorted(range(count), key=lambda n: min(n, count - 0.5 - n))


def _by_worth(holders: list[set[int]]) -> list[int]:
    """The positions of a name's words, from the one that matters most. `holders` are the names that have each.

    The first says what kind of thing it is. Each next one rules out the most names that are still alike.
    """
    if not holders:
        return []
    found, alike = [0], holders[0]
    rest = sorted(_from_both_ends(len(holders))[1:], key=lambda n: len(holders[n]))
    while rest and len(alike) > 1:
        best = min(rest, key=lambda n: len(holders[n] & alike))
        if alike <= holders[best]:
            break
        alike = alike & holders[best]
        found.append(best)
        rest.remove(best)
    return found + rest


def _shortened(words: list[str], by_worth: list[int], width: float, lines: int) -> str:
    """With as many of the words as fit. `by_worth` lists their positions, from the one that matters most."""

    def keeping(positions: Sequence[int]) -> list[str]:
        return _wrapped(_with_gaps(words, set(positions)), width)

    if len(found := keeping(by_worth)) <= lines:
        return "\n".join(found)
    count = 1
    while len(keeping(by_worth[: count + 1])) <= lines:
        count += 1
    found = keeping(by_worth[:count])
    return "\n".join(found) if len(found) <= lines else words[by_worth[0]].strip()


def _with_gaps(words: list[str], kept: Collection[int]) -> list[str]:
    """The words at these positions, and a mark for each stretch of the others."""
    starts_of_gaps = {n for n in range(len(words)) if n not in kept and (n == 0 or n - 1 in kept)}
    return [words[n] if n in kept else f"{_GAP} " for n in sorted({*kept, *starts_of_gaps})]


def _without_shared_words(worded: list[list[str]]) -> tuple[list[list[str]], str]:
    """Of names that are one sentence, filled in differently."""
    same = {n for n, words in enumerate(zip(*worded, strict=True)) if len(set(words)) == 1}
    if not same or not (differing := sorted(set(range(len(worded[0]))) - same)):
        return worded, ""
    first, last = differing[0], differing[-1]
    kept = [_with_gaps(words[first : last + 1], [n - first for n in differing]) for words in worded]
    return kept, "".join(_with_gaps(worded[0], same)).strip()


def _without_shared_ends(worded: list[list[str]]) -> tuple[list[list[str]], str]:
    """Each name keeps at least one word."""
    if len(worded) < 2:
        return worded, ""
    spare = min(map(len, worded)) - 1
    bare = [list(map(_bare, words)) for words in worded]
    first = min(_shared_at_start(bare), spare)
    last = min(_shared_at_start([words[::-1] for words in bare]), spare - first)
    if first + last <= 0:
        return worded, ""
    kept = [words[first : len(words) - last] for words in worded]
    count = len(worded[0])
    shared = "".join(_with_gaps(worded[0], {*range(first), *range(count - last, count)})).strip()
    return [[*words[:-1], _bare(words[-1]) or words[-1]] for words in kept], shared


def _shared_at_start(worded: list[list[str]]) -> int:
    return sum(1 for _ in takewhile(lambda words: len(set(words)) == 1, zip(*worded, strict=False)))


def _bare(word: str) -> str:
    return word.rstrip(_ENDS_OF_A_WORD)


def _escaped(label: str) -> str:
    return label.replace("$", r"\$")
