"""The words that a user searches for: where they stand in a text, and how well it suits them."""

import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import regex

# Scripts that put no space between words or, in Korean, between a word and its particle.
# The view crawler_unspaced lists the documents that hold any of them.
_SCRIPTS = (
    r"[\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30ff\u3400-\u9fff"
    r"\uac00-\ud7a3\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]"
)
_LETTER = r"[\p{L}\p{M}\p{N}]"
_SPACED, _UNSPACED = f"[{_LETTER}--{_SCRIPTS}]", f"[{_LETTER}&&{_SCRIPTS}]"
# A word begins with no mark: the one that follows an emoji is not a word.
_WORD = regex.compile(rf"(?V1)(?!\p{{M}})(?:{_SPACED}+|(?P<unspaced>{_UNSPACED}+))")

USUAL_LENGTH = 2000  # characters
MOST_PLACES = 200  # of one word in one text; more add nothing to its score
SNIPPET_LENGTH, SNIPPET_LEAD = 200, 50

Span = tuple[int, int]


@dataclass(frozen=True)
class Word:
    text: str
    is_unspaced: bool

    @property
    def spellings(self) -> list[str]:
        """The indexes do not know that é is e with an accent, and differ on Σ and İ."""
        cases = self.text, self.text.replace("İ", "i").lower()
        return sorted({unicodedata.normalize(f, case) for f in ("NFC", "NFD") for case in cases})

    def places(self, text: str) -> list[Span]:
        return [match.span() for match in islice(self._pattern.finditer(text), MOST_PLACES)]

    @cached_property
    def _pattern(self) -> regex.Pattern[str]:
        word = regex.escape(self.text)
        alone = word if self.is_unspaced else f"(?<!{_SPACED}){word}(?!{_SPACED})"
        return regex.compile(f"(?V1i-f){alone}")


class SearchWords:
    def __init__(self, typed: str) -> None:
        """Whatever is not a letter or a digit only parts one word from the next."""
        found = [Word(word[0], bool(word["unspaced"])) for word in _WORD.finditer(composed(typed))]
        self.words = list({word.text.lower(): word for word in found}.values())

    def score(self, title: str, text: str) -> float | None:
        """Returns a score, or None unless every word is there.

        Words in the title or close together score more. Repeats count less and less, as in BM25.
        """
        damping = 0.5 + len(text) / USUAL_LENGTH
        score, places = 0.0, []
        for word in self.words:
            in_title, in_text = word.places(title), word.places(text)
            if not in_title and not in_text:
                return None
            score += len(in_text) / (len(in_text) + damping)
            score += 1 + len(word.text) / len(title) if in_title else 0
            places.append(in_text)
        return (score + _neighbours(places)) / len(self.words)

    def snippet(self, text: str) -> tuple[str, list[Span]]:
        """The passage that holds most of the words, and where they stand in it."""
        text = " ".join(text.split())
        places = sorted((span, word.text) for word in self.words for span in word.places(text))
        start, end = _passage(text, _densest(places))
        before, after = "…" * (start > 0), "…" * (end < len(text))
        shift, spans = len(before) - start, list[Span]()
        for (first, last), _ in places:
            if start <= first < end and (not spans or spans[-1][1] <= first + shift):
                spans.append((first + shift, min(last, end) + shift))
        return before + text[start:end] + after, spans


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _neighbours(places: list[list[Span]]) -> int:
    """How many words stand, somewhere, right after the word typed before them."""
    starts = [{start for start, _ in spans} for spans in places[1:]]
    return sum(
        any(end + gap in following for _, end in spans for gap in range(3))
        for spans, following in zip(places, starts, strict=False)
    )


def _densest(places: list[tuple[Span, str]]) -> int:
    """Where the first stretch with the most different words begins."""
    inside: Counter[str] = Counter()
    best = most = first = 0
    for (start, _), word in places:
        inside[word] += 1
        while start - places[first][0][0] > SNIPPET_LENGTH - 2 * SNIPPET_LEAD:
            inside -= Counter([places[first][1]])
            first += 1
        if len(inside) > most:
            best, most = places[first][0][0], len(inside)
    return best


def _passage(text: str, at: int) -> Span:
    """Cut at spaces, where there are any near."""
    start = max(0, min(at - SNIPPET_LEAD, len(text) - SNIPPET_LENGTH))
    end = start + SNIPPET_LENGTH
    if start:
        start = text.find(" ", start - 1, min(at, start + 20)) + 1 or start
    if end < len(text) and (space := text.rfind(" ", end - 20, end + 1)) > 0:
        end = space
    return start, end
