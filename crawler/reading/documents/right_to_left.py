"""Puts a PDF's line of Arabic or Hebrew in the order in which it is read.

PDFium gives some such words backwards and others not, by how the file was made. The places of
their letters on the page are always right.
"""

import re
import unicodedata
from itertools import groupby
from typing import NamedTuple

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_SHAPED = re.compile("[\ufb1d-\ufdff\ufe70-\ufefc]+")  # a letter's form for one place in a word
_LEFTWARD, _RIGHTWARD = ("R", "AL"), ("L",)  # Unicode's classes of letters
_INSET = re.compile(r"\d+(?:[.,:/-]\d+)*|[A-Za-z\u00c0-\u024f]+")


class Glyph(NamedTuple):
    character: str
    x: float | None  # of its middle; None where the line is not level


def has_right_to_left(text: str) -> bool:
    return bool(_RIGHT_TO_LEFT.search(text))


def in_reading_order(line: list[Glyph]) -> str:
    text = _text(line)
    words = [list(w) for is_gap, w in groupby(line, lambda g: g.character.isspace()) if not is_gap]
    if has_right_to_left(text) and all(glyph.x is not None for word in words for glyph in word):
        is_leftward = _count(line, _LEFTWARD) >= _count(line, _RIGHTWARD)
        words.sort(key=lambda word: _x(word[0]), reverse=is_leftward)
        text = " ".join(map(_spelled, _with_insets_turned(words, is_leftward)))
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return _SHAPED.sub(lambda shaped: unicodedata.normalize("NFKC", shaped[0]), text)


def _with_insets_turned(words: list[list[Glyph]], is_leftward: bool) -> list[list[Glyph]]:
    """Returns the words with each run that goes against its line turned round."""
    ordered: list[list[Glyph]] = []
    start = None  # of the open run, which takes in the numbers between its words
    end = 0
    for word in words:
        leftward, rightward = _count(word, _LEFTWARD), _count(word, _RIGHTWARD)
        if (leftward or rightward) and bool(leftward) != is_leftward:
            start = len(ordered) if start is None else start
            ordered[start:] = [word, *reversed(ordered[max(start, end) :]), *ordered[start:end]]
            end = len(ordered)
        else:
            start = None if leftward or rightward else start
            ordered.append(word)
    return ordered


def _spelled(word: list[Glyph]) -> str:
    places = [_x(glyph) for glyph in word if _count([glyph], _LEFTWARD)]
    if places == sorted(places, reverse=True):
        return _text(word)
    text = _text(sorted(word, key=_x, reverse=True))
    return _INSET.sub(lambda inset: inset[0][::-1], text)


def _count(glyphs: list[Glyph], classes: tuple[str, ...]) -> int:
    return sum(unicodedata.bidirectional(glyph.character) in classes for glyph in glyphs)


def _x(glyph: Glyph) -> float:
    return glyph.x or 0


def _text(glyphs: list[Glyph]) -> str:
    return "".join(glyph.character for glyph in glyphs)
