"""Text to terms: the words that can be typed into a search box one at a time."""

import unicodedata
from collections import Counter

import regex
from icu4py.breakers import WordBreaker

MAX_TERMS = 50_000  # distinct terms of one document; the most frequent are kept
MAX_TERM_LENGTH = 40

_ASCII_WORDS = bytes(code if bytes([code]).isalnum() else ord(" ") for code in range(256)).lower()
_WORD = regex.compile(r"[\p{L}\p{Nd}][\p{L}\p{M}\p{Nd}]*")
# Scripts written with no spaces between words, which ICU breaks by dictionary.
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}]")


def count_terms(text: str) -> dict[str, int]:
    """How often each lower-cased word occurs in `text`."""
    counts = Counter(split_words(text))
    if counts and max(map(len, counts)) > MAX_TERM_LENGTH:
        counts = Counter({term: n for term, n in counts.items() if len(term) <= MAX_TERM_LENGTH})
    return dict(counts.most_common(MAX_TERMS) if len(counts) > MAX_TERMS else counts)


def split_words(text: str) -> list[str]:
    """The lower-cased runs of letters, marks and digits, in order."""
    if text.isascii():
        return text.encode().translate(_ASCII_WORDS).decode().split()
    # A soft hyphen is inside a word, and lower() would leave a loose dot after the Turkish İ.
    plain = unicodedata.normalize("NFC", text.replace("\xad", "")).replace("İ", "i")
    words: list[str] = []
    for chunk in unicodedata.normalize("NFC", plain.lower()).split():
        if chunk.isascii() and chunk.isalnum():
            words.append(chunk)
        elif _UNSPACED.search(chunk):
            for run in _WORD.findall(chunk):
                words += _WORD.findall(" ".join(WordBreaker(run, "und")))
        else:
            words += _WORD.findall(chunk)
    return words
