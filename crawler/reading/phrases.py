"""Lists of names in markup, written as text. What a site says is in `crawler.phrases`."""

import re

from crawler.phrases.notation import either

__all__ = ["any_of", "either", "word_set"]


def any_of(whole_words: str, stems: str) -> re.Pattern[str]:
    """Finds whole words, and stems inside any word."""
    return re.compile(rf"\b{either(whole_words)}\b|{either(stems)}")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())
