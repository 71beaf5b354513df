"""Learns the shortest query that a site takes, from what it does and not from what it says."""

import unicodedata
from collections import defaultdict

LONGEST_REFUSED = 3  # letters; MySQL's four is the highest minimum in common use
REFUSALS_THAT_SHOW = 2  # different words, since one may be a stop word


class ShortWords:
    """Scripts of wide characters, such as Chinese, are judged apart: one of those is a word."""

    def __init__(self) -> None:
        self._shortest_found = dict.fromkeys((False, True), LONGEST_REFUSED + 1)
        self._refused: defaultdict[bool, set[str]] = defaultdict(set)
        self.longest_refused = dict.fromkeys((False, True), 0)  # by whether the script is wide

    def note_hits(self, word: str) -> None:
        if word.isalpha():  # a number may be taken for a document's own
            wide = _is_wide(word)
            self._shortest_found[wide] = min(self._shortest_found[wide], len(word))
            self._judge(wide)

    def note_refusal(self, word: str) -> None:
        if self.may_be_too_short(word):
            self._refused[_is_wide(word)].add(word)
            self._judge(_is_wide(word))

    def may_be_too_short(self, word: str) -> bool:
        """Whether it is shorter than every word that has had hits."""
        return word.isalnum() and len(word) < self._shortest_found[_is_wide(word)]

    def is_too_short(self, word: str) -> bool:
        return len(word) <= LONGEST_REFUSED and len(word) <= self.longest_refused[_is_wide(word)]

    def _judge(self, wide: bool) -> None:
        lengths = sorted(len(word) for word in self._refused[wide] if self.may_be_too_short(word))
        is_shown = len(lengths) >= REFUSALS_THAT_SHOW
        self.longest_refused[wide] = lengths[-REFUSALS_THAT_SHOW] if is_shown else 0


def _is_wide(word: str) -> bool:
    return bool(word) and unicodedata.east_asian_width(word[0]) == "W"
