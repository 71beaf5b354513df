"""Long lists of words, written as text and compiled to patterns and sets."""

import re


def either(words: str) -> str:
    """A pattern for any of the patterns in `words`, where an underscore is an optional space."""
    return "(?:" + "|".join(words.split()).replace("_", " ?") + ")"


def any_of(whole_words: str, stems: str) -> re.Pattern[str]:
    """Finds whole words, and stems inside any word, as scripts with no spaces need."""
    return re.compile(rf"\b{either(whole_words)}\b|{either(stems)}")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())
