"""How the entries of this package are written, and the patterns that they become.

Each line of an entry has a language's code, and then regular expressions for lower-case text with
spaces between them. A language may take several lines. Two codes are no languages: `name` is for
names in markup and data, and `sign` is for symbols.

    _      is a space that may be missing
    '      is a straight or a curly apostrophe
    ~such  also matches inside a longer word. Without the tilde, only whole words match
"""

import re
from collections.abc import Iterable
from functools import cached_property

# These have no spaces between words, join particles to them, or have vowels that `\w` lacks.
_NO_WORD_EDGES = ("ja", "zh", "ko", "th", "hi", "bn", "ta", "sign")


class Words:
    """A part of a sentence, from which a reader builds a pattern. A language may lack it."""

    def __init__(self, table: str) -> None:
        self._table = table

    @cached_property
    def anywhere(self) -> str:
        """A pattern for any of the words, whatever stands beside them."""
        return either(" ".join(word for word, _ in self._words()))

    @property
    def choices(self) -> str:
        """The same without its brackets. A search is quickest where no choice opens with one."""
        return self.anywhere.removeprefix("(?:").removesuffix(")")

    @cached_property
    def pattern(self) -> str:
        """A pattern for any of the words, where they stand as the entry says."""
        return self.between(r"(?<!\w)", r"\b")  # `\b` would try them at each word's end too

    @property
    def as_set(self) -> frozenset[str]:
        """The words of an entry that has only plain ones."""
        return frozenset(word for word, _ in self._words())

    def between(self, start: str, end: str) -> str:
        """Returns a pattern in which a whole word is one with `start` and `end` round it."""
        whole = " ".join(word for word, is_whole in self._words() if is_whole)
        stems = " ".join(word for word, is_whole in self._words() if not is_whole)
        choices = [whole and f"{start}{either(whole)}{end}", stems and either(stems)]
        return f"(?:{'|'.join(filter(None, choices))})"

    def _words(self) -> Iterable[tuple[str, bool]]:
        for code, *words in map(str.split, self._table.strip().splitlines()):
            for word in words:
                yield word.removeprefix("~"), code not in _NO_WORD_EDGES and word[0] != "~"


class Phrase(Words):
    """One meaning, in at least English, German, French, Spanish, Russian and Japanese."""

    def search(self, text: str) -> re.Match[str] | None:
        """Returns the first place where the text, in lower case, has this meaning."""
        return self._compiled.search(text.lower())

    def fullmatch(self, text: str) -> re.Match[str] | None:
        return self._compiled.fullmatch(text.lower())

    def removed_from(self, text: str) -> str:
        """Returns the text in lower case, without the places that have this meaning."""
        return self._compiled.sub(" ", text.lower())

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern)  # on first use, since a process needs few of them


def either(words: str) -> str:
    """Returns a pattern for any of the expressions in `words`, which have spaces between them."""
    choices = "|".join(dict.fromkeys(words.split()))
    return "(?:" + choices.replace("_", " ?").replace("'", "['’]") + ")"


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())
