"""Lists of words in many languages, compiled to patterns."""

import re


def either(words: str) -> str:
    """A pattern for any of the patterns in `words`, where an underscore is an optional space."""
    return "(?:" + "|".join(words.split()).replace("_", " ?") + ")"


def any_of(whole_words: str, stems: str) -> re.Pattern[str]:
    """Finds whole words, and stems inside any word, as scripts with no spaces need."""
    return re.compile(rf"\b{either(whole_words)}\b|{either(stems)}")
